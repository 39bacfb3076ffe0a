//! Runs: when they start, what they wait for, and how they end.

mod family;
mod waiting;

pub(crate) use family::{active_within, scopes_around};
use kernel::control::ControlAction;
use kernel::growth::Cause;
use kernel::record::{Place, Record, RunStarted};
use kernel::run::{Completion, FrozenNames, Speaker, Who};
use kernel::team::{NodeId, ReplyEnd};
use kernel::{
    AgentId, ConversationId, EpisodeId, Locator, MindId, RequestId, RunId, Scope, Seq, SourceId, fail,
};
use serde::{Deserialize, Serialize};
use store::{Db, table};
pub use waiting::{any_working, held};

use crate::conversations::Conversation;
use crate::inputs::{self, Body};
use crate::operations::{Operation, Role};
use crate::settings::Settings;
use crate::{
    Cx, Result, agents, budgets, channels, control, delegation, episodes, events, minds, notices, operations,
    questions, requests, signals, state, steps, tasks,
};

const MAX_UNREAD_MESSAGES: usize = 100;

table! {
    pub struct Run in "(SELECT runs.*, address, audience, guests FROM runs CROSS JOIN addressed_minds m ON m.id = runs.mind CROSS JOIN conversations c ON c.id = conversation) AS runs" {
        pub id: RunId,
        pub agent: AgentId,
        pub mind: MindId,
        pub address: String,
        pub conversation: ConversationId,
        pub request: Option<RequestId>,
        pub audience: kernel::memory::Audience,
        /// The people besides the owner whose rights bind it.
        pub guests: Vec<kernel::PersonId>,
        pub direct: bool,
        pub phase: Phase,
        pub turns: u32,
        pub steps: u32,
        /// The last output that was delivered.
        pub reply: Option<Locator>,
        pub replied: Seq,
        pub task: Locator,
        pub episode: Option<EpisodeId>,
        /// The task that it works on.
        pub node: Option<NodeId>,
        /// The scopes of the runs that it descends from, as they were when it began.
        lineage: Vec<Scope>,
        pub cause: Cause,
        /// An event has reached it.
        pub woken: bool,
        pub completion: Option<Completion>,
        /// What woke it, if no person did.
        pub source: Option<SourceId>,
        pub changed: bool,
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// It will step as soon as its mind is free.
    Ready,
    /// It would be ready, but for a block or a pause.
    Held,
    Stepping,
    /// For operations, or a message.
    Waiting,
    /// For a message alone.
    Listening,
    /// Only a person's word lets it go on.
    Interrupted,
    /// The host prepares, checks or merges this delegate's work.
    Attended,
    Ended,
}

store::as_name!(Phase);

impl Run {
    pub(crate) fn is_owners_call(&self) -> bool {
        self.direct && self.source.is_none()
    }

    pub(crate) fn place(&self, author: Who) -> Place {
        Place { run: Some(self.id.clone()), turn: self.turns, author }
    }

    pub(crate) fn who(&self) -> Who {
        Who::Address(self.address.clone())
    }

    /// No person's message started its family, and it has no budget of its own.
    pub(crate) fn is_background(&self) -> bool {
        matches!(self.cause, Cause::Event | Cause::Learning)
    }

    /// It has ended, and not as done.
    pub(crate) fn is_cut_short(&self) -> bool {
        self.completion.is_some_and(|completion| completion != Completion::Done)
    }
}

pub(crate) struct Start<'a> {
    pub conversation: &'a Conversation,
    pub request: Option<RequestId>,
    pub task: Locator,
    pub direct: bool,
    pub by: Who,
    pub source: Option<SourceId>,
    /// It counts only for a run with no parent and no source.
    pub cause: Cause,
    /// Its rights, budgets and controls bind the new run too.
    pub parent: Option<&'a Run>,
}

impl<'a> Start<'a> {
    /// A person's run, with a program and no request.
    pub fn of(conversation: &'a Conversation, task: Locator) -> Self {
        Self {
            conversation,
            request: None,
            task,
            direct: false,
            by: Who::Person,
            source: None,
            cause: Cause::Person,
            parent: None,
        }
    }
}

/// `first` gives the run its first input or operation. A run that may not go on is still recorded, and
/// ends at once with the reason.
pub(crate) fn start(cx: &Cx, start: Start, first: impl FnOnce(&Run) -> Result<()>) -> Result<Run> {
    let Start { conversation, request, task, direct, by, source, cause, parent } = start;
    let (id, mind): (RunId, _) = (cx.mint(), minds::get(cx, &conversation.mind)?);
    // A family spends as one episode, so the parent must have one first.
    let parent =
        parent.map(|parent| episodes::accept(cx, parent).and_then(|_| get(cx, &parent.id))).transpose()?;
    let parent = parent.as_ref();
    crate::conversations::run_began(cx, &conversation.id, parent.map(|parent| &parent.conversation))?;
    let row: &[&dyn store::sql::Param] = &[
        &id,
        &mind.agent,
        &mind.id,
        &conversation.id,
        &request,
        &direct,
        if direct { &Phase::Waiting } else { &Phase::Ready },
        &cx.head()?,
        &task,
        &source,
        &parent.and_then(|parent| parent.episode.as_ref()),
        &parent.map_or_else(Vec::new, |parent| parent.scopes().split_off(1)),
        &parent.map_or(&id, Run::root),
        &parent.map_or(if source.is_some() { Cause::Event } else { cause }, |parent| parent.cause),
    ];
    cx.run(
        "INSERT INTO runs (id, agent, mind, conversation, request, direct, phase, since, task, source, episode, lineage, root, cause, woken)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?10 IS NOT NULL)",
        row,
    )?;
    let run = get(cx, &id)?;
    crate::conversations::choices::apply(cx, &run, conversation, parent)?;
    let settings = Settings::load(cx)?;
    let started = RunStarted {
        agent: mind.agent.clone(),
        conversation: conversation.id.clone(),
        request,
        task,
        dispatched_by: by,
        effort: settings.get("model.effort", &run.scopes()),
        names: FrozenNames { agent: agents::get(cx, &mind.agent)?.name, resident: mind.address },
        parent: run.parent().cloned(),
        skills: crate::skills::pins::fix(cx, &run)?,
    };
    cx.append(run.place(Who::Host), &Record::RunStarted(started))?;

    if let Some(block) = control::in_force(cx, &run, &[ControlAction::Block])? {
        end(cx, &run, Completion::Stopped, Some(&control::refusal(&block).message))?;
    } else if let Some(reason) = budgets::queue_overflow(cx, &settings, &run)? {
        end(cx, &run, Completion::Limit, Some(&reason))?;
    } else {
        first(&run)?;
        if !direct && get(cx, &id)?.phase != Phase::Ended {
            signals::read_notes(cx, &run)?;
        }
    }
    Ok(run)
}

pub(crate) fn steer(cx: &Cx, run: &Run, source: Speaker, author: Who, text: Locator) -> Result<()> {
    if inputs::unread_messages(cx, &run.id)? >= MAX_UNREAD_MESSAGES {
        fail!(
            Limit,
            "This run has {MAX_UNREAD_MESSAGES} messages that it has not read yet. Wait for it, or stop it."
        );
    }
    let by_host = author == Who::Host;
    let from = if let Who::Address(address) = &author { Some(address.clone()) } else { None };
    let seq = cx.append(run.place(author), &Record::SteerReceived { source, from, text: text.clone() })?;
    if source == Speaker::User {
        questions::close(cx, run)?;
        note_change(cx, run)?;
    }
    signals::end_wait(cx, run, ReplyEnd::Left)?;
    give(cx, run, seq, &Body::Message { text, from: source })?;
    if !by_host {
        family::resume(cx, run)?;
    }
    events::batches::unpark(cx)
}

/// Gives a run an input that ends any wait.
pub(crate) fn give(cx: &Cx, run: &Run, cause: Seq, body: &Body) -> Result<()> {
    inputs::add(cx, run, cause, body)?;
    if matches!(get(cx, &run.id)?.phase, Phase::Waiting | Phase::Listening) {
        set_phase(cx, &run.id, Phase::Ready)?;
    }
    Ok(())
}

pub(crate) fn set_phase(cx: &Cx, id: &RunId, phase: Phase) -> Result<()> {
    cx.run(
        "UPDATE runs SET phase = ?2, since = ?3 WHERE id = ?1 AND phase <> 'ended'",
        (id, phase, cx.head()?),
    )
    .map(drop)
}

/// Called when a control is lifted. Each run is checked again before it steps.
pub(crate) fn release_held(cx: &Cx) -> Result<()> {
    cx.run("UPDATE runs SET phase = 'ready' WHERE phase <> 'ended' AND phase = 'held'", ())?;
    for run in active_within(cx, &Scope::Home)? {
        delegation::handback::attend(cx, &run)?;
        tasks::release(cx, &run)?;
    }
    signals::release(cx)?;
    events::batches::unpark(cx)
}

pub(crate) fn bind(cx: &Cx, id: &RunId, episode: &EpisodeId) -> Result<()> {
    if get(cx, id)?.episode.is_none() {
        budgets::carry_over(cx, &Scope::Run(id.clone()), &Scope::Episode(episode.clone()))?;
    }
    cx.run("UPDATE runs SET episode = ?2 WHERE id = ?1", (id, episode)).map(drop)
}

pub(crate) fn bind_task(cx: &Cx, id: &RunId, node: &NodeId) -> Result<()> {
    budgets::carry_over(cx, &Scope::Run(id.clone()), &Scope::Task(node.clone()))?;
    cx.run("UPDATE runs SET node = ?2 WHERE id = ?1", (id, node)).map(drop)
}

/// The task's limits no longer bind it, or what it goes on to start.
pub(crate) fn leave_task(cx: &Cx, id: &RunId) -> Result<()> {
    cx.run("UPDATE runs SET node = NULL WHERE id = ?1", (id,)).map(drop)
}

pub(crate) fn bind_to_learning(cx: &Cx, root: &RunId) -> Result<()> {
    cx.run("UPDATE runs SET cause = 'learning' WHERE (root = ?1 AND phase <> 'ended') OR id = ?1", (root,))
        .map(drop)
}

pub(crate) fn note_woken(cx: &Cx, id: &RunId) -> Result<()> {
    cx.run("UPDATE runs SET woken = true WHERE id = ?1", (id,)).map(drop)
}

pub(crate) fn note_change(cx: &Cx, run: &Run) -> Result<()> {
    if run.source.is_some() && !run.changed {
        cx.run("UPDATE runs SET changed = true WHERE id = ?1", (&run.id,))?;
    }
    Ok(())
}

pub(crate) fn count_step(cx: &Cx, id: &RunId) -> Result<()> {
    cx.run("UPDATE runs SET steps = steps + 1, phase = 'stepping' WHERE id = ?1", (id,)).map(drop)
}

pub(crate) fn open_turn(cx: &Cx, id: &RunId) -> Result<u32> {
    Ok(cx.one::<(u32,)>("UPDATE runs SET turns = turns + 1 WHERE id = ?1 RETURNING turns", (id,))?.0)
}

/// An output goes to the conversation's chat. One that nobody waits for goes wherever the owner is told things.
pub(crate) fn output(cx: &Cx, run: &Run, said: &str) -> Result<()> {
    let (text, place) = (cx.put(&run.conversation, said)?, run.place(run.who()));
    // What a run with a parent says reaches no person, so there is nothing to mute.
    if let Some(mute) = control::in_force(cx, run, &[ControlAction::Mute])?.filter(|_| run.parent().is_none())
    {
        return cx.append(place, &Record::OutputWithheld { text, control: mute.id }).map(drop);
    }
    cx.run("UPDATE runs SET reply = ?2, replied = ?3 WHERE id = ?1", (&run.id, &text, cx.head()? + 1))?;
    crate::memory::witness(cx, run, None, &text)?;
    if let Some(route) = channels::route_for(cx, run)? {
        cx.append(place, &Record::OutputQueued { text, channel: route.channel.clone() })?;
        channels::outbound::deliver(cx, run, route.clone(), said)?;
        return crate::voice::answer_in_kind(cx, run, &route, said);
    }
    let line = cx.append(place, &Record::OutputDelivered { text })?;
    if run.woken {
        notices::tell(cx, &format!("output {line}"), Some(run), said)?;
    }
    Ok(())
}

/// A run with no program is done once its last operation is. The calls that this one has left behind do not hold it.
pub(crate) fn end_if_idle(cx: &Cx, run: &Run) -> Result<()> {
    match operations::live_in(cx, &run.id)?.iter().any(|live| live.role.is_work() && live.role != Role::Inner)
    {
        true => Ok(()),
        false => end(cx, run, Completion::Done, None),
    }
}

/// Whatever the run still has in flight is cancelled. A late result is filed, and triggers nothing.
pub(crate) fn end(cx: &Cx, run: &Run, completion: Completion, reason: Option<&str>) -> Result<()> {
    if cx.run(
        "UPDATE runs SET phase = 'ended', completion = ?2 WHERE id = ?1 AND phase <> 'ended'",
        (&run.id, completion),
    )? == 0
    {
        return Ok(());
    }
    let run = get(cx, &run.id)?;
    steps::drop_open(cx, &run)?;
    // What it has said is still delivered, unless it was stopped.
    let doomed = |operation: &Operation| {
        !operation.role.is_message()
            || (operation.role == Role::Delivery && completion == Completion::Stopped)
    };
    for operation in operations::live_in(cx, &run.id)?.into_iter().filter(doomed) {
        operations::cancel(cx, &operation.id)?;
    }
    questions::close(cx, &run)?;
    signals::end_wait(cx, &run, ReplyEnd::Left)?;
    inputs::clear(cx, &run)?;
    state::clear(cx, &run)?;
    requests::close(cx, &run, completion)?;
    let stored = reason.map(|reason| cx.put(&run.conversation, reason)).transpose()?;
    let line = cx.append(
        run.place(Who::Host),
        &Record::RunEnded { completion, reply: run.reply.clone(), reason: stored },
    )?;
    delegation::handback::run_ended(cx, &run, completion, reason)?;
    signals::end_waits_on(cx, &run)?;
    tasks::run_ended(cx, &run)?;
    crate::growth::run_ended(cx, &run)?;
    family::forget_scopes(cx, &run)?;
    episodes::facts::run_ended(cx, &run, completion, line)?;
    run.episode.iter().try_for_each(|episode| episodes::release(cx, episode))?;
    events::batches::unpark(cx)?;
    match (&run.source, reason) {
        (Some(source), _) => events::sources::run_ended(cx, source, &run, completion, reason),
        (None, Some(reason)) => channels::outbound::report_on(cx, &run, completion, reason),
        (None, None) => Ok(()),
    }
}

pub fn get(db: &Db, id: &RunId) -> Result<Run> {
    match db.find("WHERE id = ?1", (id,))? {
        Some(run) => Ok(run),
        None => fail!(NotFound, "There is no run {id}. `abide view runs` shows them."),
    }
}

pub(crate) fn active_in(db: &Db, conversation: &ConversationId) -> Result<Option<Run>> {
    db.find("WHERE conversation = ?1 AND phase <> 'ended'", (conversation,))
}

pub(crate) fn is_busy(db: &Db, mind: &MindId) -> Result<bool> {
    db.exists("SELECT 1 FROM runs WHERE phase <> 'ended' AND +mind = ?1", (mind,))
}

pub(crate) fn minds_with_ready(db: &Db) -> Result<Vec<MindId>> {
    db.column("SELECT DISTINCT mind FROM runs WHERE phase = 'ready'", ())
}

pub(crate) fn next_ready(db: &Db, mind: &MindId) -> Result<Option<Run>> {
    db.find("WHERE mind = ?1 AND phase = 'ready' ORDER BY since LIMIT 1", (mind,))
}

pub(crate) fn count_active(db: &Db, agent: Option<&AgentId>) -> Result<i64> {
    Ok(db
        .one::<(i64,)>(
            "SELECT count(*) FROM runs WHERE phase <> 'ended' AND (?1 IS NULL OR agent = ?1)",
            (agent,),
        )?
        .0)
}

pub fn of_episode(db: &Db, episode: &EpisodeId) -> Result<Vec<RunId>> {
    db.column("SELECT id FROM runs WHERE episode = ?1", (episode,))
}
