//! What came of a source's latest firings, as the owner reads it.

use engine::prelude::*;
use kernel::event::{EventState, FiringOutcome};

use super::Event;
use super::firings::Firing;

const SHOWN: u32 = 5;
const REPLY_CHARACTERS: u32 = 400;

pub(super) fn latest(db: &Db, source: &SourceId) -> Result<Vec<wire::Firing>> {
    let firings: Vec<Firing> = db.list("WHERE source = ?1 ORDER BY event DESC LIMIT ?2", (source, SHOWN))?;
    if !firings.is_empty() {
        return firings.into_iter().map(|it| of_firing(db, it)).collect();
    }
    let events = "WHERE source = ?1 ORDER BY sequence DESC LIMIT ?2";
    db.list(events, (source, SHOWN))?.into_iter().map(|it| of_event(db, it)).collect()
}

fn reply(db: &Db, run: Option<&Run>) -> Result<Option<String>> {
    run.and_then(|run| run.reply.as_ref()).map_or(Ok(None), |text| db.text_start(text, REPLY_CHARACTERS))
}

/// Why a run was cut short, and what cures that.
fn failure(db: &Db, run: Option<&Run>) -> Result<(Option<String>, Option<Remedy>)> {
    let Some(run) = run.filter(|run| run.is_cut_short()) else { return Ok((None, None)) };
    match db.lines(Lines::of(&run.id).of_kinds(&["run_ended"]))?.last().map(|line| line.record()) {
        Some(Ok(Record::RunEnded { reason, remedy, .. })) => Ok((
            reason.map(|it| db.text(&it)).transpose()?,
            wire::reading::remedy_in(remedy, |it| db.text(it))?,
        )),
        _ => Ok((None, None)),
    }
}

fn of_firing(
    db: &Db,
    Firing { due, run, outcome, reason, conversation, .. }: Firing,
) -> Result<wire::Firing> {
    let found = run.as_ref().map(|run| runs::get(db, run)).transpose()?;
    Ok(wire::Firing {
        reply: reply(db, found.as_ref().filter(|_| outcome == Some(FiringOutcome::Answered)))?,
        remedy: failure(db, found.as_ref())?.1,
        reason: reason.map(|reason| db.text(&reason)).transpose()?,
        conversation: run.is_some().then_some(conversation),
        due,
        run,
        outcome,
    })
}

/// The events of a watch or a webhook, and those that call a function, end as their runs do.
fn of_event(db: &Db, event: Event) -> Result<wire::Firing> {
    let run = event.run.as_ref().map(|run| runs::get(db, run)).transpose()?;
    let (reply, (reason, remedy)) = (reply(db, run.as_ref())?, failure(db, run.as_ref())?);
    let outcome = match &run {
        None => (event.state != EventState::Pending).then_some(FiringOutcome::Skipped),
        Some(run) => run.completion.map(|completion| match completion {
            Completion::Done if reply.is_some() => FiringOutcome::Answered,
            Completion::Done => FiringOutcome::Quiet,
            Completion::Stopped => FiringOutcome::Stopped,
            Completion::Failed | Completion::Limit => FiringOutcome::Failed,
        }),
    };
    let conversation = run.filter(|run| !run.direct).map(|run| run.conversation);
    Ok(wire::Firing { due: event.received, run: event.run, outcome, reason, remedy, reply, conversation })
}
