//! What the host does with a plan by itself, as its tasks become ready or overdue.

use engine::prelude::*;
use kernel::team::{NodeId, TaskState};

use super::{Task, claim, get, of, stop, stop_claimant};
use crate::episodes;
use crate::team::delegation::{self, Terms};

pub(crate) const DUE: ItemKind = ItemKind {
    what: "look at the task",
    due: |cx, most| {
        agenda::listed(cx, "SELECT due, node FROM tasks WHERE due IS NOT NULL ORDER BY due, number", most)
    },
    perform: |cx, node| advance(cx, super::numbered(node.into())?),
};

/// Delegates it if it is ready, and stops it if it is overdue.
pub fn advance(cx: &Cx, node: NodeId) -> Result<()> {
    let task = get(cx, &node)?;
    let (planner, state) = (runs::get(cx, &task.planner)?, task.state(cx, &of(cx, &task.episode)?, cx.now)?);
    let idle = planner.phase == Phase::Ended
        || episodes::bound(cx, &planner)?.is_none()
        || task.is_closed()
        || state == TaskState::Stopped;
    let later =
        [task.not_before, task.deadline].into_iter().flatten().filter(|&at| at > cx.now && !idle).min();
    cx.run("UPDATE tasks SET due = ?2 WHERE node = ?1", (&node, later))?;
    if idle {
        return Ok(());
    }
    if task.deadline.is_some_and(|deadline| deadline <= cx.now) {
        stop_claimant(cx, &task, Who::Host, "Its task's deadline has passed.")?;
        cx.run("UPDATE tasks SET deadline = NULL WHERE node = ?1", (&node,))?;
        if get(cx, &node)?.state != TaskState::Stopped {
            stop(cx, &planner, &task)?;
        }
        tell(cx, &planner, &format!("Task {node} was not finished by its deadline."))?;
    } else if let (Some(terms), TaskState::Ready) = (&task.terms, state)
        && planner.phase != Phase::Interrupted
        && controls::in_force(cx, &planner, controls::HOLDS)?.is_none()
    {
        delegate(cx, &planner, &task, &cx.parsed(terms)?)?;
    }
    Ok(())
}

fn delegate(cx: &Cx, planner: &Run, task: &Task, terms: &Terms) -> Result<()> {
    let mut text = cx.text(&task.title)?;
    for earlier in task.after(cx)? {
        text += &get(cx, &earlier)?.evidence.map_or(Ok(String::new()), |evidence| {
            cx.text(&evidence).map(|it| format!("\n\nThe report of task {earlier}, before this one:\n{it}"))
        })?;
    }
    match refusable(cx.atomically(|| claim(cx, &delegation::start(cx, planner, &text, terms)?, &task.node))?)?
    {
        // Too many are at work. The next handback has the plan looked at again.
        Err(failure)
            if failure.code == kernel::Code::Conflict
                && !delegation::children(cx, &planner.id)?.is_empty() =>
        {
            Ok(())
        }
        Err(failure) => {
            stop(cx, planner, task)?;
            tell(cx, planner, &format!("Task {} could not be delegated. {failure}", task.node))
        }
        Ok(()) => Ok(()),
    }
}

fn tell(cx: &Cx, planner: &Run, text: &str) -> Result<()> {
    refusable(lifecycle::steer(
        cx,
        planner,
        Speaker::Host,
        Who::Host,
        cx.put(&planner.conversation, &format!("[From the host] {text}"))?,
    ))
    .map(drop)
}

pub fn next_due(db: &Db) -> Result<Option<Millis>> {
    db.value("SELECT due FROM tasks WHERE due IS NOT NULL ORDER BY due LIMIT 1", ())
}

/// Whether the host will still delegate something for this run when its time comes.
pub(crate) fn pending_for(db: &Db, run: &Run) -> Result<bool> {
    let timed = "SELECT 1 FROM tasks WHERE episode = ?1 AND planner = ?2 AND state = 'waiting' AND terms IS NOT NULL AND due IS NOT NULL";
    Ok(run.episode.is_some()
        && db.kept((&run.episode, &run.id), || db.exists(timed, (&run.episode, &run.id)))?)
}
