//! Sources that go unanswered, fail or cannot go on, and what the owner is told of them.

use engine::prelude::*;

use super::{Source, find, pause};
use crate::events::BUDGET_UNANSWERED_WAKES;

/// A source that keeps waking the agent, with no word from anyone, is paused.
pub(crate) fn count_wake(cx: &Cx, source: &Source) -> Result<()> {
    let limit: u32 =
        Settings::load(cx)?.get(&BUDGET_UNANSWERED_WAKES, &[Scope::Home, Scope::Agent(source.agent.clone())]);
    cx.run("UPDATE sources SET unanswered = unanswered + 1 WHERE id = ?1", (&source.id,))?;
    if source.gone || source.paused.is_some() || source.unanswered + 1 < limit {
        return Ok(());
    }
    give_up(
        cx,
        &source.id,
        &format!("It woke the agent {limit} times with no message from anyone (budget.unanswered.wakes)."),
    )
}

/// Pauses a source that cannot go on, and tells the owner.
pub fn give_up(cx: &Cx, id: &SourceId, reason: &str) -> Result<()> {
    pause(cx, Who::Host, id, Some(reason))?;
    let text = format!("{} is paused. {reason}", find(cx, id)?.label(cx)?);
    notices::advise(
        cx,
        &format!("paused {}", cx.head()?),
        None,
        &text,
        Some(&Remedy::ResumeSource { source: id.clone() }),
    )
}

/// Called for each message from a person.
pub(crate) fn answered(cx: &Cx, agent: &AgentId) -> Result<()> {
    cx.run("UPDATE sources SET unanswered = 0 WHERE agent = ?1 AND NOT gone AND unanswered > 0", (agent,))
        .map(drop)
}

/// The owner is told of the first failure, and of no more until a run has gone well.
pub(crate) fn run_ended(
    cx: &Cx,
    id: &SourceId,
    run: &Run,
    completion: Completion,
    (reason, remedy): (Option<&str>, Option<&Remedy>),
) -> Result<()> {
    let (source, failed) = (find(cx, id)?, matches!(completion, Completion::Failed | Completion::Limit));
    // A check that goes well says nothing about the runs that it wakes.
    if completion == Completion::Stopped
        || failed == source.failing
        || (run.direct && !failed && source.unanswered > 0)
    {
        return Ok(());
    }
    cx.run("UPDATE sources SET failing = ?2 WHERE id = ?1", (id, failed))?;
    if failed {
        notices::advise(
            cx,
            &run.id.0,
            Some(run),
            &format!("{} fired, and its run failed. {}", source.label(cx)?, reason.unwrap_or_default()),
            remedy,
        )?;
    }
    Ok(())
}
