//! An episode's plan: a tree of tasks, with what each comes after and who has claimed it.

pub mod due;

use engine::flow::control::{self, Order};
use engine::prelude::*;
use engine::state::spending;
use kernel::EpisodeId;
use kernel::team::{NodeId, TaskState};

use super::delegation::{self, Terms};
use crate::episodes;

const MAX_TASKS: usize = 200;

table! {
    pub struct Task in "tasks" {
        pub node: NodeId,
        pub episode: EpisodeId,
        pub title: Locator,
        /// With these, the host delegates it as soon as it is ready.
        terms: Option<Locator>,
        /// The run that the host delegates it for.
        planner: RunId,
        pub not_before: Option<Millis>,
        pub deadline: Option<Millis>,
        /// Ready is not stored: it follows from the other tasks and the time.
        state: TaskState,
        pub evidence: Option<Locator>,
    }
}

pub(crate) struct NewTask<'a> {
    pub title: &'a str,
    pub under: Option<&'a NodeId>,
    /// Tasks that exist already, so there can be no cycle among them.
    pub after: &'a [NodeId],
    pub not_before: Option<Millis>,
    pub deadline: Option<Millis>,
    pub terms: Option<&'a Terms>,
}

impl Task {
    fn is_closed(&self) -> bool {
        matches!(self.state, TaskState::Finished | TaskState::Dropped)
    }

    fn holds(&self, other: &NodeId) -> bool {
        other.0.strip_prefix(&self.node.0).is_some_and(|rest| rest.starts_with('.'))
    }

    pub fn after(&self, db: &Db) -> Result<Vec<NodeId>> {
        db.column("SELECT needs FROM task_order WHERE node = ?1", (&self.node,))
    }

    /// `plan` is all the tasks of its episode. A part waits for whatever its whole comes after.
    pub fn state(&self, db: &Db, plan: &[Task], now: Millis) -> Result<TaskState> {
        let mut waits = self.not_before.is_some_and(|at| at > now)
            || plan.iter().any(|part| self.holds(&part.node) && !part.is_closed());
        for whole in plan.iter().filter(|task| task.node == self.node || task.holds(&self.node)) {
            let after = whole.after(db)?;
            waits |= plan
                .iter()
                .any(|earlier| after.contains(&earlier.node) && earlier.state != TaskState::Finished);
        }
        Ok(if self.state == TaskState::Waiting && !waits { TaskState::Ready } else { self.state })
    }
}

pub(super) fn add(cx: &Cx, run: &Run, new: &NewTask) -> Result<NodeId> {
    let episode = episodes::accept(cx, run)?.id;
    if new.title.trim().is_empty() {
        fail!(Invalid, "A task needs a title. For a delegate it is the whole task.");
    }
    let plan = of(cx, &episode)?;
    if plan.len() >= MAX_TASKS {
        fail!(TooLarge, "A plan may have {MAX_TASKS} tasks.");
    }
    for node in new.after.iter().chain(new.under) {
        if plan.iter().all(|task| task.node != *node)
            || (new.under == Some(node) && plan.iter().any(|task| task.node == *node && task.is_closed()))
        {
            fail!(NotFound, "This plan has no open task {node}.");
        }
    }
    let last: Option<u32> = cx.value(
        "SELECT number FROM tasks WHERE under = ?1 ORDER BY number DESC LIMIT 1",
        (new.under.map_or("", |under| &under.0),),
    )?;
    let number = last.unwrap_or(0) + 1;
    let node = numbered(new.under.map_or(number.to_string(), |under| format!("{under}.{number}")))?;
    if leads_to(cx, &plan, new.after, &node)? {
        fail!(Invalid, "That task would come after something that waits for it, and could never start.");
    }
    let (title, terms) = (
        cx.put(&run.conversation, new.title)?,
        new.terms.map(|terms| cx.put(&run.conversation, &json(terms))).transpose()?,
    );
    cx.run(
        "INSERT INTO tasks VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, 'waiting', NULL, ?10)",
        (
            &node,
            new.under.map_or("", |under| &under.0),
            number,
            &episode,
            &title,
            terms,
            &run.id,
            new.not_before,
            new.deadline,
            cx.now,
        ),
    )?;
    for earlier in new.after {
        cx.run("INSERT INTO task_order VALUES (?1, ?2) ON CONFLICT DO NOTHING", (&node, earlier))?;
    }
    cx.append(
        run.place(run.who()),
        &Record::TaskAdded { node: node.clone(), episode, title, after: new.after.to_vec() },
    )?;
    Ok(node)
}

/// Whether any of `from` waits, however indirectly, for a whole that `node` would be a part of.
fn leads_to(db: &Db, plan: &[Task], from: &[NodeId], node: &NodeId) -> Result<bool> {
    let (mut seen, mut next) = (from.to_vec(), 0);
    while let Some(task) = seen.get(next).and_then(|id| plan.iter().find(|task| task.node == *id)) {
        if task.holds(node) {
            return Ok(true);
        }
        let mut needs: Vec<NodeId> =
            plan.iter().filter(|part| task.holds(&part.node)).map(|part| part.node.clone()).collect();
        for whole in plan.iter().filter(|whole| whole.node == task.node || whole.holds(&task.node)) {
            needs.extend(whole.after(db)?);
        }
        needs.retain(|need| !seen.contains(need));
        seen.extend(needs);
        next += 1;
    }
    Ok(false)
}

/// A run claims at most one task.
pub(super) fn claim(cx: &Cx, run: &Run, node: &NodeId) -> Result<()> {
    let (task, plan) = in_plan(cx, run, node)?;
    if let Some(held) = claimed_by(cx, &run.id)? {
        fail!(
            Conflict,
            "A run claims one task, and this one has claimed {held}. Finish others without claiming them, or delegate them."
        );
    }
    let state = task.state(cx, &plan, cx.now)?;
    if !matches!(state, TaskState::Ready | TaskState::Stopped) {
        fail!(Conflict, "Task {node} is {}, so it cannot be claimed.", kernel::name_of(&state));
    }
    set_state(cx, &task, TaskState::Claimed)?;
    record_claim(cx, run, node, true)
}

/// What is done for a claimant, such as a review, counts toward its task.
pub(super) fn share_claim(cx: &Cx, claimant: &Run, helper: &Run) -> Result<()> {
    runs::get(cx, &claimant.id)?.node.map_or(Ok(()), |node| record_claim(cx, helper, &node, false))
}

fn record_claim(cx: &Cx, run: &Run, node: &NodeId, holds: bool) -> Result<()> {
    spending::carry_over(cx, &Scope::Run(run.id.clone()), &Scope::Task(node.clone()))?;
    runs::change(cx, &run.id, |run| run.node = Some(node.clone()))?;
    cx.run("INSERT INTO claims VALUES (?1, ?2, ?3)", (&run.id, node, holds))?;
    cx.append(run.place(run.who()), &Record::TaskClaimed { node: node.clone() }).map(drop)
}

pub(super) fn finish(cx: &Cx, run: &Run, node: &NodeId, evidence: &str) -> Result<()> {
    let (task, plan) = in_plan(cx, run, node)?;
    let (state, own) = (task.state(cx, &plan, cx.now)?, held_by(cx, &run.id)?.as_ref() == Some(node));
    if !(matches!(state, TaskState::Ready | TaskState::Stopped) || (own && state == TaskState::Claimed)) {
        fail!(Conflict, "Task {node} is {}, so you cannot finish it.", kernel::name_of(&state));
    }
    if own {
        // The task's limits no longer bind it, or what it goes on to start.
        runs::change(cx, &run.id, |run| run.node = None)?;
    }
    record_finish(cx, run, &task, evidence)
}

pub(super) fn delegate_finished(cx: &Cx, run: &Run, evidence: &str) -> Result<()> {
    let task = held_by(cx, &run.id)?.map(|node| get(cx, &node)).transpose()?;
    task.filter(|task| task.state == TaskState::Claimed)
        .map_or(Ok(()), |task| record_finish(cx, run, &task, evidence))
}

fn record_finish(cx: &Cx, run: &Run, task: &Task, evidence: &str) -> Result<()> {
    let evidence = cx.put(&run.conversation, evidence)?;
    cx.run("UPDATE tasks SET evidence = ?2 WHERE node = ?1", (&task.node, &evidence))?;
    cx.append(run.place(run.who()), &Record::TaskFinished { node: task.node.clone(), evidence })?;
    set_state(cx, task, TaskState::Finished)
}

/// Its parts go with it. That is not success, and what comes after it waits for ever unless it is dropped too.
pub(super) fn drop_task(cx: &Cx, run: &Run, node: &NodeId) -> Result<()> {
    let (task, plan) = in_plan(cx, run, node)?;
    for part in plan.iter().filter(|part| (part.node == *node || task.holds(&part.node)) && !part.is_closed())
    {
        stop_claimant(cx, part, run.who(), "Its task was dropped.")?;
        cx.append(run.place(run.who()), &Record::TaskDropped { node: part.node.clone() })?;
        set_state(cx, part, TaskState::Dropped)?;
    }
    Ok(())
}

fn stop_claimant(cx: &Cx, task: &Task, by: Who, reason: &str) -> Result<()> {
    for run in claimants(cx, &task.node)? {
        if task.state == TaskState::Claimed
            && delegation::find(cx, &run)?.is_some()
            && runs::get(cx, &run)?.phase != Phase::Ended
        {
            let (target, action) = (&Scope::Run(run), kernel::control::ControlAction::Abort);
            control::apply(cx, &Order::new(target, action, by.clone(), Some(reason), cx.now))?;
        }
    }
    Ok(())
}

fn stop(cx: &Cx, run: &Run, task: &Task) -> Result<()> {
    cx.append(run.place(Who::Host), &Record::TaskStopped { node: task.node.clone() })?;
    set_state(cx, task, TaskState::Stopped)
}

/// Any change may make other tasks ready, so the plan is looked at again.
fn set_state(cx: &Cx, task: &Task, state: TaskState) -> Result<()> {
    cx.run("UPDATE tasks SET state = ?2 WHERE node = ?1", (&task.node, state))?;
    look_again(cx, &task.episode)
}

fn look_again(cx: &Cx, episode: &EpisodeId) -> Result<()> {
    cx.run(
        "UPDATE tasks SET due = ?2 WHERE episode = ?1 AND state IN ('waiting', 'claimed')",
        (episode, cx.now),
    )
    .map(drop)
}

/// The plans that a run may see: the one that it works on, then those that its conversation has left unfinished, then those
/// of the mind's other conversations with the same people. The latest comes first. Another's brings its mark with it.
pub(super) fn in_sight(cx: &Cx, run: &Run) -> Result<Vec<Vec<Task>>> {
    let own =
        runs::get(cx, &run.id)?.episode.map(|episode| of(cx, &episode)).transpose()?.unwrap_or_default();
    if !own.is_empty() {
        return Ok(vec![own]);
    }
    let open = if run.parent().is_none() { episodes::open_around } else { episodes::open_of };
    let (mut open, mut plans) = (open(cx, &run.conversation)?, Vec::new());
    open.sort_by_key(|episode| {
        std::cmp::Reverse((episode.conversation == run.conversation, episode.id.clone()))
    });
    for episode in open {
        let plan = of(cx, &episode.id)?;
        if plan.is_empty() {
            continue;
        }
        if episode.conversation != run.conversation && marks::is_on(cx, &episode.conversation)? {
            marks::mark(cx, run, None)?;
        }
        plans.push(plan);
    }
    Ok(plans)
}

/// A run takes up the plan that has that task, or the nearest. What was stopped is tried anew, and delegated for this run.
pub(super) fn resume(cx: &Cx, run: &Run, node: Option<&NodeId>) -> Result<()> {
    let mut tasks = in_sight(cx, run)?.into_iter().flatten().filter(|_| run.parent().is_none());
    let Some(Task { episode, .. }) = &tasks.find(|task| node.is_none_or(|node| task.node == *node)) else {
        fail!(NotFound, "There is no such plan to resume. The action `list` shows those that are open.");
    };
    episodes::take_up(cx, run, episode)?;
    cx.append(run.place(run.who()), &Record::PlanResumed { episode: episode.clone() })?;
    cx.run("UPDATE tasks SET planner = ?2, state = CASE state WHEN 'stopped' THEN 'waiting' ELSE state END WHERE episode = ?1", (episode, &run.id))?;
    look_again(cx, episode)
}

/// Called when a run that was held or interrupted goes on: what became ready meanwhile is delegated now.
pub(super) fn release(cx: &Cx, run: &Run) -> Result<()> {
    run.episode.as_ref().map_or(Ok(()), |episode| look_again(cx, episode))
}

/// Called when a run ends.
pub(super) fn run_ended(cx: &Cx, run: &Run) -> Result<()> {
    if let Some(task) = held_by(cx, &run.id)?
        .map(|node| get(cx, &node))
        .transpose()?
        .filter(|task| task.state == TaskState::Claimed)
    {
        stop(cx, run, &task)?;
    }
    if run.episode.is_some() {
        cx.run("UPDATE tasks SET due = NULL WHERE episode = ?1 AND planner = ?2", (&run.episode, &run.id))?;
    }
    run.episode.as_ref().filter(|_| run.parent().is_some()).map_or(Ok(()), |episode| look_again(cx, episode))
}

/// The tasks that keep an episode open, each in words.
pub(super) fn unfinished(db: &Db, episode: &EpisodeId) -> Result<Vec<String>> {
    let words =
        |task: Task| Ok(format!("task {}: {}", task.node, wire::reading::title_in(&db.text(&task.title)?)));
    of(db, episode)?.into_iter().filter(|task| !task.is_closed()).map(words).collect()
}

/// A run that works for another has a say only in the tasks that it has planned itself.
pub(super) fn must_own(db: &Db, run: &Run, node: &NodeId) -> Result<()> {
    if run.parent().is_some() && in_plan(db, run, node)?.0.planner != run.id {
        fail!(
            NotAllowed,
            "Task {node} is another run's to manage. Your own is finished by your handback: reply with your report."
        );
    }
    Ok(())
}

/// No number reaches another episode's plan.
fn in_plan(db: &Db, run: &Run, node: &NodeId) -> Result<(Task, Vec<Task>)> {
    let plan =
        runs::get(db, &run.id)?.episode.map(|episode| of(db, &episode)).transpose()?.unwrap_or_default();
    match plan.iter().find(|task| task.node == *node).cloned() {
        Some(task) => Ok((task, plan)),
        None => fail!(
            NotFound,
            "The plan that you work on has no task {node}. To take an earlier plan up again, use the action `resume`."
        ),
    }
}

fn numbered(number: String) -> Result<NodeId> {
    number.try_into().map_err(|why| Failure::new(Code::Invalid, why))
}

pub(super) fn get(db: &Db, node: &NodeId) -> Result<Task> {
    match db.find("WHERE node = ?1", (node,))? {
        Some(task) => Ok(task),
        None => fail!(NotFound => Remedy::See(Things::Plans), "There is no task {node}."),
    }
}

pub fn of(db: &Db, episode: &EpisodeId) -> Result<Vec<Task>> {
    let mut plan: Vec<Task> = db.list("WHERE episode = ?1", (episode,))?;
    plan.sort_by_cached_key(|task| {
        task.node.0.split('.').filter_map(|part| part.parse().ok()).collect::<Vec<u32>>()
    });
    Ok(plan)
}

fn claimed_by(db: &Db, run: &RunId) -> Result<Option<NodeId>> {
    db.value("SELECT node FROM claims WHERE run = ?1", (run,))
}

fn held_by(db: &Db, run: &RunId) -> Result<Option<NodeId>> {
    db.value("SELECT node FROM claims WHERE run = ?1 AND holds", (run,))
}

pub fn claimants(db: &Db, node: &NodeId) -> Result<Vec<RunId>> {
    db.column("SELECT run FROM claims WHERE node = ?1 ORDER BY run", (node,))
}

/// The episodes that have a plan, the latest first.
pub fn planned(db: &Db, limit: u32) -> Result<Vec<EpisodeId>> {
    db.column("SELECT DISTINCT episode FROM tasks ORDER BY episode DESC LIMIT ?1", (limit,))
}
