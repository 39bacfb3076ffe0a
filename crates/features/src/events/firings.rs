//! Each firing of an alarm or a schedule is followed to one outcome. A reminder that the agent does not give in time is
//! sent by the host, in its own words and with no model.

use std::collections::HashSet;

use engine::prelude::*;
use engine::state::inputs::{self, Body};
use engine::state::operations::State;
use engine::state::spending;
use kernel::event::{FiringOutcome, Trigger};
use store::live::Live;

use super::Promised;
use super::sources::{self, Source, health};

/// How long a reminder waits for a model that has failed, and for one that is silent or at other work.
const GRACE_MS: Millis = 5000;
const LONGEST_MS: Millis = 30_000;
/// A reply that is so much longer than its task has more to say than a reminder.
const REPEAT_BYTES: usize = 400;

table! {
    pub(super) struct Firing in "firings" {
        event: Seq,
        pub conversation: ConversationId,
        source: SourceId,
        pub due: Millis,
        pub run: Option<RunId>,
        turn: Option<u32>,
        worked: bool,
        check_at: Option<Millis>,
        pub outcome: Option<FiringOutcome>,
        pub reason: Option<Locator>,
        open: bool,
    }
}

impl Live for Firing {
    const KEY: usize = 2;
    const LIVE: Option<&str> = Some("open");
    const ORDER: Option<&str> = Some("event");
    const GROUPS: &[&[&str]] = &[&["run"]];

    fn is_live(&self) -> bool {
        self.open
    }
}

impl Firing {
    fn is_read_by(&self, run: &Run) -> bool {
        self.turn.is_none_or(|turn| run.turns > turn)
    }
}

pub(super) fn begin(cx: &Cx, event: Seq, conversation: &ConversationId, source: &SourceId) -> Result<()> {
    let (conversation, source, (run, turn, outcome, reason)) =
        (conversation.clone(), source.clone(), Default::default());
    let (due, check_at) = (cx.now, Some(cx.now + GRACE_MS));
    cx.add(Firing {
        event,
        conversation,
        source,
        due,
        run,
        turn,
        worked: false,
        check_at,
        outcome,
        reason,
        open: true,
    })
}

fn of(db: &Db, run: &Run) -> Result<Vec<Firing>> {
    db.live(&["run"], (&run.id,))
}

fn model_calls(db: &Db, run: &Run) -> Result<Vec<Operation>> {
    Ok(operations::live_in(db, &run.id)?.into_iter().filter(|it| it.tool().is_none()).collect())
}

/// These events have reached a run. One that was `active` may have a reply on its way that knows nothing of them.
pub(super) fn reached(cx: &Cx, run: &Run, events: &[Seq], active: bool) -> Result<()> {
    let unsent = model_calls(cx, run)?.iter().filter(|call| call.attempts == 0).count() as u32;
    let turn = active.then_some(runs::get(cx, &run.id)?.turns + unsent);
    for event in events {
        let Some(firing) = cx.row::<Firing>((event, &run.conversation))? else { continue };
        let check_at = firing.outcome.is_none().then_some(cx.now + if active { 0 } else { GRACE_MS });
        cx.save(Firing { run: Some(run.id.clone()), turn, check_at, ..firing })?;
    }
    Ok(())
}

/// The event will not reach that conversation.
pub(super) fn skipped(cx: &Cx, event: Seq, conversation: &ConversationId) -> Result<()> {
    cx.row::<Firing>((event, conversation))?
        .map_or(Ok(()), |it| end(cx, Firing { open: false, ..it }, FiringOutcome::Skipped, None))
}

pub(super) fn call_made(cx: &Cx, operation: &Operation) -> Result<()> {
    if operation.tool().is_none_or(|plan| plan.proposal.is_none()) {
        return Ok(());
    }
    for firing in cx.live::<Firing>(&["run"], (&operation.run,))? {
        if firing.turn.is_none_or(|turn| operation.turn > turn) {
            cx.save(Firing { worked: true, ..firing })?;
        }
    }
    Ok(())
}

/// Called for each output. Says whether it only repeats reminders that the host has sent, and is therefore kept back.
pub(super) fn take_output(cx: &Cx, run: &Run, text: &Locator) -> Result<bool> {
    let (mut read, run) = (of(cx, run)?, &runs::get(cx, &run.id)?);
    read.retain(|it| it.is_read_by(run));
    if read.is_empty() {
        return Ok(false);
    }
    let tasks: Vec<String> =
        read.iter().map(|it| cx.text(&sources::find(cx, &it.source)?.task)).collect::<Result<_>>()?;
    let repeats = read.iter().all(|it| it.outcome == Some(FiringOutcome::SentByHost) && !it.worked)
        && !requests::is_open(cx, &run.conversation)?
        && resembles(&cx.text(text)?, &tasks);
    for firing in read {
        end(cx, Firing { open: false, ..firing }, FiringOutcome::Answered, None)?;
    }
    if repeats {
        lifecycle::remark(cx, run, "The reminder had been sent by then, so this reply was not.", false)?;
    }
    Ok(repeats)
}

/// Whether a short reply has a quarter of some task's wording, in any language.
fn resembles(reply: &str, tasks: &[String]) -> bool {
    let reply = reply.to_lowercase();
    let has_part_of = |task: &String| {
        let (said, task): (HashSet<&[u8]>, _) = (reply.as_bytes().windows(4).collect(), task.to_lowercase());
        reply.contains(&task)
            || task.as_bytes().windows(4).filter(|piece| said.contains(piece)).count() * 4
                > task.len().saturating_sub(4)
    };
    reply.len() <= tasks.iter().map(|task| task.len() + REPEAT_BYTES).sum() && tasks.iter().any(has_part_of)
}

pub(super) const DUE: ItemKind = ItemKind {
    what: "see to the reminder of the event",
    due: |cx, _| {
        cx.pick(&[], (), usize::MAX, |it: &Firing| {
            Some((it.check_at?, format!("{} {}", it.event, it.conversation)))
        })
    },
    perform: |cx, name| {
        let (event, conversation) = name.split_once(' ').unwrap_or_default();
        cx.row((event.parse().unwrap_or(0 as Seq), conversation))?.map_or(Ok(()), |firing| check(cx, firing))
    },
};

/// The clock has gone back.
pub(super) fn bring_forward(cx: &Cx) -> Result<()> {
    let sooner = |it: Firing| {
        cx.save(Firing { check_at: it.check_at.min(Some(cx.now)), due: it.due.min(cx.now), ..it })
    };
    cx.live(&[], ())?.into_iter().try_for_each(sooner)
}

fn check(cx: &Cx, firing: Firing) -> Result<()> {
    let source = sources::find(cx, &firing.source)?;
    // With no run, a control holds its event. It is looked at again when that reaches one.
    let Some(run) = runs::active_in(cx, &firing.conversation)?.filter(|_| firing.outcome.is_none()) else {
        return cx.save(Firing { check_at: None, ..firing });
    };
    if !is_reminder(cx, &source)? || controls::in_force(cx, &run, controls::HOLDS)?.is_some() {
        return cx.save(Firing { check_at: None, ..firing });
    }
    let (calls, late) = (model_calls(cx, &run)?, cx.now - firing.due);
    let mut writes = false;
    for call in calls.iter().filter(|call| call.state == State::Entered && firing.is_read_by(&run)) {
        writes |= spending::reservation(cx, &call.id)?.meter.produced > 0;
    }
    let asks = operations::live_in(cx, &run.id)?.iter().any(|live| live.held() == Some(wire::Held::Approval));
    let why = match () {
        () if !firing.worked && (asks || run.phase == Phase::Interrupted) => {
            "the agent waits for an answer about other work"
        }
        () if late >= GRACE_MS && !writes && calls.iter().any(|call| call.tries().is_some()) => {
            "the model is not answering"
        }
        () if late >= LONGEST_MS && !writes && !firing.worked => "the agent has not come to it yet",
        () => return cx.save(Firing { check_at: Some(cx.now + GRACE_MS), ..firing }),
    };
    send(cx, &run, firing, &source, why)?;
    // A reply to a person is never kept back, so here the model has to know.
    if requests::is_open(cx, &run.conversation)? {
        let note = format!(
            "[From the host] The reminder of {} has been sent already. Do not repeat it. Do anything else that its task asks.",
            source.id
        );
        let (from, text) = (Speaker::Host, cx.put(&run.conversation, &note)?);
        let line = cx.append(
            run.place(Who::Host),
            &Record::SteerReceived { source: from, from: None, text: text.clone() },
        )?;
        inputs::add(cx, &run, line, &Body::Message { text, from })?;
    }
    Ok(())
}

/// Whether its text is worth sending as it is. A schedule whose last run made calls, or had nothing to tell, is work instead.
fn is_reminder(cx: &Cx, source: &Source) -> Result<bool> {
    let last = "WHERE source = ?1 AND outcome IN ('answered', 'quiet') ORDER BY event DESC LIMIT 1";
    Ok(match source.trigger(cx)? {
        Trigger::Alarm { .. } => true,
        Trigger::Schedule { check: None, .. } => {
            cx.text(&source.task)?.to_lowercase().contains("remind")
                || cx
                    .find::<Firing>(last, (&source.id,))?
                    .is_none_or(|it| !it.worked && it.outcome == Some(FiringOutcome::Answered))
        }
        _ => false,
    })
}

fn send(cx: &Cx, run: &Run, firing: Firing, source: &Source, why: &str) -> Result<()> {
    let task = cx.text(&source.task)?;
    let text = match matches!(source.trigger(cx)?, Trigger::Alarm { .. })
        || task.to_lowercase().contains("remind")
    {
        true => format!("Reminder: {task}\n\n(Abide sent this as it was written, because {why}.)"),
        false => format!("This is due now: {task}\n\n(The agent has not seen to it, because {why}.)"),
    };
    let reason = format!("The host sent its text, because {why}.");
    match controls::is_muted(cx, &run.id)? || run.completion == Some(Completion::Stopped) {
        true => {
            notices::tell(cx, &format!("unsaid {} {}", firing.event, firing.conversation), Some(run), &text)?
        }
        false => {
            lifecycle::output_as(cx, &runs::change(cx, &run.id, |run| run.woken = true)?, Who::Host, &text)?
        }
    }
    end(cx, firing, FiringOutcome::SentByHost, Some(&reason))
}

/// Called before a run's last line, and for one that was refused at its start.
pub(super) fn run_ending(
    cx: &Cx,
    run: &Run,
    (reason, remedy): (Option<&str>, Option<&Remedy>),
) -> Result<()> {
    let Some(completion) = run.completion else { return Ok(()) };
    for firing in of(cx, run)? {
        let (firing, source) = (Firing { open: false, ..firing.clone() }, sources::find(cx, &firing.source)?);
        cx.save(firing.clone())?;
        let is_alarm = matches!(source.trigger(cx)?, Trigger::Alarm { .. });
        // An alarm that the agent has set for itself, with nobody asking, may end in silence.
        let is_owed =
            is_alarm && (source.made_by == Who::Person || cx.any(Promised, |owed| owed(cx, &source.id))?);
        let cause = reason
            .filter(|_| run.audience.is_owner())
            .map_or(String::new(), |it| format!(": {}", it.trim_end_matches('.')));
        match completion {
            _ if firing.outcome.is_some() => {}
            Completion::Done if is_owed => send(cx, run, firing, &source, "the agent said nothing")?,
            Completion::Done => end(cx, firing, FiringOutcome::Quiet, None)?,
            Completion::Stopped if is_alarm => send(cx, run, firing, &source, "its run was stopped")?,
            Completion::Stopped => end(cx, firing, FiringOutcome::Stopped, reason)?,
            Completion::Limit if is_reminder(cx, &source)? => {
                send(cx, run, firing, &source, "a limit has been reached")?
            }
            Completion::Failed if is_reminder(cx, &source)? => {
                send(cx, run, firing, &source, &format!("its run failed{cause}"))?
            }
            Completion::Failed | Completion::Limit => {
                end(cx, firing, FiringOutcome::Failed, reason)?;
                health::run_ended(cx, &source.id, run, completion, (reason, remedy))?;
            }
        }
    }
    Ok(())
}

/// Only its first outcome counts.
fn end(cx: &Cx, mut firing: Firing, outcome: FiringOutcome, reason: Option<&str>) -> Result<()> {
    if firing.outcome.is_none() {
        (firing.outcome, firing.check_at) = (Some(outcome), None);
        firing.reason = reason.map(|reason| cx.put(&firing.conversation, reason)).transpose()?;
        let ended =
            Record::FiringEnded { event: firing.event, conversation: firing.conversation.clone(), outcome };
        cx.append(Place::home(Who::Host), &ended)?;
    }
    cx.save(firing)
}
