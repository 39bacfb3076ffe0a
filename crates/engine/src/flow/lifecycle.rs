//! How a run starts, is steered, speaks and ends.

use kernel::control::ControlAction;
use kernel::growth::Cause;
use kernel::record::{Record, RunStarted};
use kernel::run::{Completion, FrozenNames, Speaker, Who};
use kernel::{Code, Failure, Locator, Remedy, RequestId, RunId, Scope, Seq, SourceId, fail};
use store::Result;

use super::hooks::{
    Accepting, Delivering, Lifted, Remarking, Repeats, Resumed, RunBegan, RunEnded, RunEnding, RunStarting,
    Spoken, Steered,
};
use super::{approvals, control, requests, settle, steps};
use crate::Cx;
use crate::policy::budgets::capacity;
use crate::policy::holds;
use crate::state::conversations::{self, Conversation, choices, standing};
use crate::state::inputs::{self, Body};
use crate::state::operations::{self, Operation, Role};
use crate::state::runs::{self, Phase, Run, family};
use crate::state::settings::keys::MODEL_EFFORT;
use crate::state::settings::{self, Settings};
use crate::state::{agents, controls, grants, minds, notices, saved};

const MAX_UNREAD_MESSAGES: usize = 100;

pub struct Start<'a> {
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
pub fn start(cx: &Cx, start: Start, first: impl FnOnce(&Run) -> Result<()>) -> Result<Run> {
    let Start { conversation, request, task, direct, by, source, cause, parent } = start;
    let (id, mind): (RunId, _) = (cx.mint(), minds::get(cx, &conversation.mind)?);
    // A family spends as one episode, so the parent must have one first.
    let parent = parent.map(|parent| accept(cx, parent)).transpose()?;
    let parent = parent.as_ref();
    standing::run_began(cx, &conversation.id, parent.map(|parent| &parent.conversation))?;
    let (audience, guests) =
        cx.one("SELECT audience, guests FROM conversations WHERE id = ?1", (&conversation.id,))?;
    let run = Run {
        agent: mind.agent.clone(),
        mind: mind.id,
        conversation: conversation.id.clone(),
        request: request.clone(),
        direct,
        phase: if direct { Phase::Waiting } else { Phase::Ready },
        since: cx.head()?,
        turns: 0,
        steps: 0,
        reply: None,
        replied: 0,
        task: task.clone(),
        episode: parent.and_then(|parent| parent.episode.clone()),
        node: None,
        lineage: parent.map_or_else(Vec::new, |parent| parent.scopes().split_off(1)),
        root: parent.map_or(&id, Run::root).clone(),
        cause: parent.map_or(if source.is_some() { Cause::Event } else { cause }, |parent| parent.cause),
        woken: source.is_some(),
        completion: None,
        source,
        changed: false,
        worktree: parent.and_then(|parent| parent.worktree.clone()),
        fixed: false,
        address: mind.address.clone(),
        audience,
        guests,
        id: id.clone(),
    };
    cx.add(run.clone())?;
    choices::apply(cx, &run, conversation, parent)?;
    let settings = Settings::load(cx)?;
    let mut started = RunStarted {
        agent: mind.agent.clone(),
        conversation: conversation.id.clone(),
        entry: request.as_ref().map(|_| conversations::length(cx, &conversation.id)).transpose()?,
        request,
        task,
        dispatched_by: by,
        effort: settings.get(&MODEL_EFFORT, &run.scopes()),
        names: FrozenNames { agent: agents::get(cx, &mind.agent)?.name, resident: mind.address },
        parent: run.parent().cloned(),
        skills: None,
    };
    cx.fire(RunStarting, |handle| handle(cx, &run, &mut started))?;
    cx.append(run.place(Who::Host), &Record::RunStarted(started))?;

    if let Some(block) = controls::in_force(cx, &run, &[ControlAction::Block])? {
        end_by(cx, &run, Completion::Stopped, &holds::refusal(&block))?;
    } else if let Some(full) = capacity::queue_overflow(cx, &settings, &run)? {
        end_by(cx, &run, Completion::Limit, &full)?;
    } else {
        first(&run)?;
        if !direct && runs::get(cx, &id)?.phase != Phase::Ended {
            cx.fire(RunBegan, |handle| handle(cx, &run))?;
        }
    }
    Ok(run)
}

pub fn steer(cx: &Cx, run: &Run, source: Speaker, author: Who, text: Locator) -> Result<()> {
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
        runs::note_change(cx, run)?;
    }
    cx.fire(Steered, |handle| handle(cx, run, source))?;
    runs::give(cx, run, seq, &Body::Message { text, from: source })?;
    if by_host { Ok(()) } else { resume(cx, run) }
}

/// Called when a control is lifted. Each run is checked again before it steps.
pub(super) fn release_held(cx: &Cx) -> Result<()> {
    for run in family::active_within(cx, &Scope::Home)? {
        let run = runs::change(cx, &run.id, |run| {
            if run.phase == Phase::Held {
                run.phase = Phase::Ready
            }
        })?;
        cx.fire(Resumed, |handle| handle(cx, &run))?;
    }
    cx.fire(Lifted, |handle| handle(cx))
}

/// An output that no feature delivers is read in the terminal or the workbench.
pub fn output(cx: &Cx, run: &Run, said: &str) -> Result<()> {
    output_as(cx, run, run.who(), said)
}

/// The host may speak in a run's place.
pub fn output_as(cx: &Cx, run: &Run, author: Who, said: &str) -> Result<()> {
    let (text, place) = (cx.put(&run.conversation, said)?, run.place(author));
    // What a run with a parent says reaches no person, so there is nothing to mute.
    if let Some(mute) =
        controls::in_force(cx, run, &[ControlAction::Mute])?.filter(|_| run.parent().is_none())
    {
        return cx.append(place, &Record::OutputWithheld { text, control: mute.id }).map(drop);
    }
    if place.author != Who::Host && cx.any(Repeats, |repeats| repeats(cx, run, &text))? {
        return Ok(());
    }
    let line = cx.head()? + 1;
    runs::change(cx, &run.id, |run| (run.reply, run.replied) = (Some(text.clone()), line))?;
    cx.fire(Spoken, |handle| handle(cx, run, None, &text))?;
    if cx.any(Delivering, |deliver| deliver(cx, run, &text))? {
        return Ok(());
    }
    let line = cx.append(place, &Record::OutputDelivered { text })?;
    if run.woken {
        notices::tell(cx, &format!("output {line}"), Some(run), said)?;
    }
    Ok(())
}

/// Whether a person waits for the run's family.
pub fn is_awaited(cx: &Cx, run: &Run) -> Result<bool> {
    let root = runs::get(cx, run.root())?;
    Ok(!root.is_background() || requests::is_open(cx, &root.conversation)?)
}

/// The host's own words to whoever waits for the run's family. `waiting` says that they may want to stop it.
pub fn remark(cx: &Cx, run: &Run, said: &str, waiting: bool) -> Result<()> {
    advise(cx, run, said, waiting, None)
}

/// A remark, with what the owner can do about it.
pub fn advise(cx: &Cx, run: &Run, said: &str, waiting: bool, remedy: Option<&Remedy>) -> Result<()> {
    let root = runs::get(cx, run.root())?;
    let heard = root.phase != Phase::Ended && is_awaited(cx, run)? && !controls::is_muted(cx, &root.id)?;
    let run = if heard && waiting { &root } else { run };
    let (text, stored) = (cx.put(&run.conversation, said)?, cx.put_remedy(&run.conversation, remedy)?);
    cx.append(run.place(Who::Host), &Record::Remarked { text, waiting, remedy: stored })?;
    let said = kernel::remedy::in_words(said, remedy.filter(|_| run.audience.is_owner()));
    notices::announce(
        cx,
        run,
        Remarking,
        |handle| if heard { handle(cx, run, &said, waiting) } else { Ok(()) },
    )
}

/// A run with no program is done once its last operation is. It does not wait for calls which that one has left in flight.
pub fn end_if_idle(cx: &Cx, run: &Run) -> Result<()> {
    match operations::live_in(cx, &run.id)?.iter().any(|live| live.role.is_work() && live.role != Role::Inner)
    {
        true => Ok(()),
        false => end(cx, run, Completion::Done, None),
    }
}

/// Whatever the run still has in flight is cancelled. A late result is filed, and triggers nothing.
pub fn end(cx: &Cx, run: &Run, completion: Completion, reason: Option<&str>) -> Result<()> {
    close(cx, run, completion, reason, None)
}

/// Ends a run because of a failure, whose code and remedy its closing then has.
pub fn end_by(cx: &Cx, run: &Run, completion: Completion, failure: &Failure) -> Result<()> {
    close(cx, run, completion, Some(&failure.message), Some(failure))
}

fn close(
    cx: &Cx,
    run: &Run,
    completion: Completion,
    reason: Option<&str>,
    cause: Option<&Failure>,
) -> Result<()> {
    let (code, remedy): (Option<Code>, _) = (cause.map(|it| it.code), cause.and_then(Failure::remedy));
    if runs::get(cx, &run.id)?.phase == Phase::Ended {
        return Ok(());
    }
    let run =
        runs::change(cx, &run.id, |run| (run.phase, run.completion) = (Phase::Ended, Some(completion)))?;
    steps::drop_open(cx, &run)?;
    // What it has said is still delivered, unless it was stopped.
    let doomed = |operation: &Operation| {
        !operation.role.is_message()
            || (operation.role == Role::Delivery && completion == Completion::Stopped)
    };
    for operation in operations::live_in(cx, &run.id)?.into_iter().filter(doomed) {
        settle::cancel(cx, &operation.id)?;
        // The model was told that it runs, and would otherwise go on believing that.
        if operation.role == Role::Background {
            let note =
                format!("[From the host] The background call {} was stopped with its run.", operation.id);
            conversations::add_message(cx, &run.conversation, &cx.put(&run.conversation, &note)?, None)?;
        }
    }
    notices::announce(cx, &run, RunEnding, |handle| handle(cx, &run, (reason, remedy)))?;
    let run = runs::get(cx, &run.id)?;
    inputs::clear(cx, &run)?;
    saved::clear(cx, &run.id.0)?;
    requests::close(cx, &run, completion)?;
    let stored = reason.map(|reason| cx.put(&run.conversation, reason)).transpose()?;
    let line = cx.append(
        run.place(Who::Host),
        &Record::RunEnded {
            completion,
            reply: run.reply.clone(),
            reason: stored,
            code,
            remedy: cx.put_remedy(&run.conversation, remedy)?,
        },
    )?;
    notices::announce(cx, &run, RunEnded, |handle| {
        handle(cx, &run, &Ending { completion, reason, remedy, line })
    })?;
    forget_scopes(cx, &run)
}

pub struct Ending<'a> {
    pub completion: Completion,
    pub reason: Option<&'a str>,
    pub remedy: Option<&'a Remedy>,
    /// The line that records it.
    pub line: Seq,
}

/// The run takes its work on, after which it may act. Returns it as it is then.
pub(super) fn accept(cx: &Cx, run: &Run) -> Result<Run> {
    cx.fire(Accepting, |handle| handle(cx, run))?;
    runs::get(cx, &run.id)
}

/// What was interrupted together with a run goes on with it.
pub(super) fn resume(cx: &Cx, run: &Run) -> Result<()> {
    for member in family::active_within(cx, &Scope::Run(run.id.clone()))? {
        if member.phase == Phase::Interrupted {
            runs::set_phase(cx, &member.id, Phase::Ready)?;
            cx.fire(Resumed, |handle| handle(cx, &runs::get(cx, &member.id)?))?;
        }
    }
    Ok(())
}

/// Called when a run ends. What was set for a run alone holds until the last of its descendants has ended too.
fn forget_scopes(cx: &Cx, run: &Run) -> Result<()> {
    for id in run.ancestors().chain([&run.id]).rev() {
        if !family::active_within(cx, &Scope::Run(id.clone()))?.is_empty() {
            break;
        }
        if id == run.root() {
            approvals::forget_family(cx, id)?;
        }
        grants::forget_run(cx, id)?;
        for scope in
            runs::get(cx, id)?.request.map(Scope::Request).into_iter().chain([Scope::Run(id.clone())])
        {
            settings::forget_scope(cx, &scope)?;
            control::forget_scope(cx, &scope)?;
        }
    }
    Ok(())
}
