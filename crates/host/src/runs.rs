//! Runs: when they start, what they wait for, and how they end.

use kernel::control::ControlAction;
use kernel::record::{Place, Record, RunStarted};
use kernel::run::{Completion, FrozenNames, Speaker, Who};
use kernel::{AgentId, ConversationId, EpisodeId, Locator, MindId, RequestId, RunId, Scope, SourceId, fail};
use serde::{Deserialize, Serialize};
use store::{Db, table};
use wire::Held;

use crate::conversations::Conversation;
use crate::inputs::{self, Body};
use crate::operations::{Operation, Role};
use crate::settings::{self, Settings};
use crate::{
    Cx, Result, agents, budgets, channels, control, episodes, events, notices, operations, questions,
    requests, state, steps,
};

const MAX_UNREAD_MESSAGES: usize = 100;

table! {
    pub struct Run in "(SELECT runs.*, agents.name AS address FROM runs JOIN agents ON agents.id = runs.agent) AS runs" {
        pub id: RunId,
        pub agent: AgentId,
        pub mind: MindId,
        pub address: String,
        pub conversation: ConversationId,
        pub request: Option<RequestId>,
        pub direct: bool,
        pub phase: Phase,
        pub turns: u32,
        pub steps: u32,
        /// The last output that was delivered.
        pub reply: Option<Locator>,
        pub episode: Option<EpisodeId>,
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
    Ended,
}

store::as_name!(Phase);

impl Run {
    pub(crate) fn scopes(&self) -> Vec<Scope> {
        let mut scopes = vec![Scope::Home, Scope::Agent(self.agent.clone()), Scope::Mind(self.mind.clone())];
        scopes.extend(self.request.clone().map(Scope::Request));
        scopes.push(Scope::Run(self.id.clone()));
        scopes
    }

    pub(crate) fn place(&self, author: Who) -> Place {
        Place { run: Some(self.id.clone()), turn: self.turns, author }
    }

    pub(crate) fn who(&self) -> Who {
        Who::Address(self.address.clone())
    }
}

pub(crate) struct Start<'a> {
    pub conversation: &'a Conversation,
    pub request: Option<RequestId>,
    pub task: Locator,
    pub direct: bool,
    pub by: Who,
    pub source: Option<SourceId>,
}

impl<'a> Start<'a> {
    /// A person's run, with a program and no request.
    pub fn of(conversation: &'a Conversation, task: Locator) -> Self {
        Self { conversation, request: None, task, direct: false, by: Who::Person, source: None }
    }
}

/// `first` gives the run its first input or operation. A run that may not go on is still recorded, and
/// ends at once with the reason.
pub(crate) fn start(cx: &Cx, start: Start, first: impl FnOnce(&Run) -> Result<()>) -> Result<Run> {
    let Start { conversation, request, task, direct, by, source } = start;
    let (id, agent): (RunId, _) = (cx.mint(), agents::get(cx, &conversation.agent)?);
    let phase = if direct { Phase::Waiting } else { Phase::Ready };
    cx.run(
        "INSERT INTO runs VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, 0, 0, NULL, NULL, ?9, false)",
        (&id, &agent.id, &agent.lead, &conversation.id, &request, direct, phase, cx.head()?, source),
    )?;
    let (run, settings) = (get(cx, &id)?, Settings::load(cx)?);
    let started = RunStarted {
        agent: agent.id,
        conversation: conversation.id.clone(),
        request,
        task,
        dispatched_by: by,
        effort: settings.get("model.effort", &run.scopes()),
        names: FrozenNames { agent: agent.name },
    };
    cx.append(run.place(Who::Host), &Record::RunStarted(started))?;

    if let Some(block) = control::in_force(cx, &run, &[ControlAction::Block])? {
        end(cx, &run, Completion::Stopped, Some(&control::refusal(&block).message))?;
    } else if let Some(reason) = budgets::queue_overflow(cx, &settings, &run)? {
        end(cx, &run, Completion::Limit, Some(&reason))?;
    } else {
        first(&run)?;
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
    let from = if let Who::Address(address) = &author { Some(address.clone()) } else { None };
    let seq = cx.append(run.place(author), &Record::SteerReceived { source, from, text: text.clone() })?;
    if source == Speaker::User {
        questions::close(cx, run)?;
    }
    give(cx, run, seq, &Body::Message { text, from: source })?;
    events::batches::unpark(cx)
}

/// Gives a run an input that ends any wait.
pub(crate) fn give(cx: &Cx, run: &Run, cause: kernel::Seq, body: &Body) -> Result<()> {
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
    events::batches::unpark(cx)
}

pub(crate) fn bind(cx: &Cx, id: &RunId, episode: &EpisodeId) -> Result<()> {
    cx.run("UPDATE runs SET episode = ?2 WHERE id = ?1", (id, episode)).map(drop)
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
    if let Some(mute) = control::in_force(cx, run, &[ControlAction::Mute])? {
        return cx.append(place, &Record::OutputWithheld { text, control: mute.id }).map(drop);
    }
    cx.run("UPDATE runs SET reply = ?2 WHERE id = ?1", (&run.id, &text))?;
    if let Some(route) = channels::route_for(cx, run)? {
        cx.append(place, &Record::OutputQueued { text, channel: route.channel.clone() })?;
        return channels::outbound::deliver(cx, run, route, said);
    }
    let line = cx.append(place, &Record::OutputDelivered { text })?;
    if run.source.is_some() {
        notices::tell(cx, &format!("output {line}"), Some(run), said)?;
    }
    Ok(())
}

/// Whatever the run still has in flight is cancelled. A late result is filed, and triggers nothing.
pub(crate) fn end(cx: &Cx, run: &Run, completion: Completion, reason: Option<&str>) -> Result<()> {
    if cx.run("UPDATE runs SET phase = 'ended' WHERE id = ?1 AND phase <> 'ended'", (&run.id,))? == 0 {
        return Ok(());
    }
    let run = get(cx, &run.id)?;
    steps::drop_open(cx, &run)?;
    // What it has said is still delivered, unless it was stopped.
    let doomed = |operation: &Operation| {
        operation.role.is_work() || (operation.role == Role::Delivery && completion == Completion::Stopped)
    };
    for operation in operations::live_in(cx, &run.id)?.into_iter().filter(doomed) {
        operations::cancel(cx, &operation.id)?;
    }
    questions::close(cx, &run)?;
    inputs::clear(cx, &run)?;
    state::clear(cx, &run)?;
    requests::close(cx, &run, completion)?;
    for scope in run.scopes().iter().filter(|scope| matches!(scope, Scope::Request(_) | Scope::Run(_))) {
        settings::forget_scope(cx, scope)?;
        control::forget_scope(cx, scope)?;
    }
    let stored = reason.map(|reason| cx.put(&run.conversation, reason)).transpose()?;
    let line = cx.append(
        run.place(Who::Host),
        &Record::RunEnded { completion, reply: run.reply.clone(), reason: stored },
    )?;
    episodes::facts::run_ended(cx, &run, completion, line)?;
    events::batches::unpark(cx)?;
    match (&run.source, reason) {
        (Some(source), _) => events::sources::run_ended(cx, source, &run, completion, reason),
        (None, Some(reason)) => channels::outbound::report_on(cx, &run, reason),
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

pub(crate) fn active_within(db: &Db, scope: &Scope) -> Result<Vec<Run>> {
    let mut runs: Vec<Run> = match scope {
        Scope::Run(id) => db.list("WHERE id = ?1 AND phase <> 'ended'", (id,))?,
        _ => db.list("WHERE phase <> 'ended' ORDER BY conversation", ())?,
    };
    runs.retain(|run| run.scopes().contains(scope));
    Ok(runs)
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

/// Whether anything could go on with no word from a person.
pub fn any_working(db: &Db) -> Result<bool> {
    let active: Vec<Run> = db.list("WHERE phase <> 'ended' ORDER BY conversation", ())?;
    Ok(!operations::all_live(db)?.is_empty()
        || active.iter().any(|run| !matches!(run.phase, Phase::Held | Phase::Listening)))
}

/// What an active run cannot go on without.
pub fn held(db: &Db, id: &RunId) -> Result<Option<Held>> {
    let run = get(db, id)?;
    match run.phase {
        Phase::Held => {
            Ok(control::in_force(db, &run, control::HOLDS)?.map(|control| Held::Control(control.id)))
        }
        Phase::Listening => Ok(Some(Held::Message)),
        Phase::Waiting => Ok(operations::live_in(db, id)?.iter().find_map(operations::Operation::held)),
        Phase::Ready | Phase::Stepping | Phase::Ended => Ok(None),
    }
}

/// A scope and those around it, widest first. A scope that names nothing is not found.
pub(crate) fn scopes_around(db: &Db, scope: &Scope) -> Result<Vec<Scope>> {
    let mut scopes = match scope {
        Scope::Home => return Ok(vec![Scope::Home]),
        Scope::Agent(id) if agents::get(db, id)?.id == *id => vec![Scope::Home],
        Scope::Agent(name) => {
            fail!(NotFound, "{name} is a name. Give the agent's id, which `abide agent list` shows.")
        }
        Scope::Mind(id) => vec![Scope::Home, Scope::Agent(agents::of_mind(db, id)?)],
        Scope::Request(id) => match db.find::<Run>("WHERE request = ?1 AND phase <> 'ended'", (id,))? {
            Some(run) => vec![Scope::Home, Scope::Agent(run.agent), Scope::Mind(run.mind)],
            None => fail!(NotFound, "No active run serves the request {id}."),
        },
        Scope::Run(id) => return Ok(get(db, id)?.scopes()),
        Scope::Operation(id) | Scope::Attempt { operation: id, .. } => {
            get(db, &operations::get(db, id)?.run)?.scopes()
        }
    };
    scopes.push(scope.clone());
    Ok(scopes)
}
