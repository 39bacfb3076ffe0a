//! The recorded facts that close responsibilities. Each comes with the line that records it.

use engine::prelude::*;
use kernel::EpisodeId;
use kernel::episode::{Duty, EpisodeState};

use super::{Responsibility, Undelivered, Unfinished};

pub(super) fn call_succeeded(cx: &Cx, run: &Run, plan: &ToolPlan, line: Seq) -> Result<()> {
    let needs = |right| plan.needs(right);
    if needs(Right::Write) || needs(Right::Exec) || needs(Right::Send) {
        runs::note_change(cx, run)?;
    }
    // The reply to an earlier message may have promised what this run does.
    let mut episodes: Vec<EpisodeId> =
        super::open_of(cx, &run.conversation)?.into_iter().map(|episode| episode.id).collect();
    episodes.extend(run.episode.clone().filter(|own| !episodes.contains(own)));
    // A delegate's file is made only once it is merged, which the parent sees by reading it.
    let copy = run.worktree.is_some();
    for open in
        episodes.iter().map(|episode| super::open_in(cx, episode)).collect::<Result<Vec<_>>>()?.concat()
    {
        let Some(subject) = &open.subject else { continue };
        let about_it = match &plan.subject {
            Some(called) => same_subject(&cx.text(called)?, &cx.text(subject)?),
            None => false,
        };
        match open.duty {
            // That a file can be read shows that it was made only if something ran that could have made it.
            Duty::Make
                if about_it
                    && !copy
                    && (needs(Right::Write) || (needs(Right::Read) && open.run.is_some())) =>
            {
                close(cx, &open, Some(line))?
            }
            Duty::Make if needs(Right::Exec) || (copy && needs(Right::Write)) => {
                _ = cx.run("UPDATE responsibilities SET run = ?2 WHERE id = ?1", (open.id, &run.id))?
            }
            Duty::Observe if about_it && (needs(Right::Read) || needs(Right::Fetch)) => {
                close(cx, &open, Some(line))?
            }
            Duty::Make | Duty::Observe | Duty::Deliver => {}
        }
    }
    Ok(())
}

pub(super) fn event_arrived(cx: &Cx, run: &Run, source: &SourceId, line: Seq) -> Result<()> {
    for open in cx.list::<Responsibility>("WHERE source = ?1 AND closed_by IS NULL", (source,))? {
        let episode = super::get(cx, &open.episode)?;
        if episode.closed.is_some() || episode.conversation != run.conversation {
            continue;
        }
        if runs::get(cx, &run.id)?.episode.is_none() && run.request.is_none() {
            runs::bind(cx, &run.id, &episode.id)?;
        }
        match open.duty {
            Duty::Deliver => {
                _ = cx.run(
                    "UPDATE responsibilities SET run = ?2, answered = false, since = ?3 WHERE id = ?1",
                    (open.id, &run.id, line),
                )?
            }
            Duty::Observe | Duty::Make => close(cx, &open, Some(line))?,
        }
    }
    Ok(())
}

/// A run that is stopped or fails leaves its responsibilities open.
pub(super) fn run_ended(cx: &Cx, run: &Run, completion: Completion, line: Seq) -> Result<()> {
    if run.reply.is_some()
        && (completion == Completion::Done || (run.woken && completion != Completion::Stopped))
    {
        // The host may have sent a reminder for a run that has failed.
        let answer = "UPDATE responsibilities SET answered = true WHERE run = ?1 AND closed_by IS NULL AND duty = 'deliver' AND since < ?2 AND (?3 OR source IS NOT NULL)";
        cx.run(answer, (&run.id, run.replied, completion == Completion::Done))?;
        delivered(cx, &run.id, line)?;
    }
    // The owner knows of a stop, and is told of a source's failed run anyway.
    if completion == Completion::Done || (completion != Completion::Stopped && run.source.is_none()) {
        for owed in cx
            .list::<Responsibility>("WHERE run = ?1 AND closed_by IS NULL AND duty = 'deliver'", (&run.id,))?
        {
            let sent = |source| {
                cx.exists(
                    "SELECT 1 FROM firings WHERE source = ?1 AND run = ?2 AND outcome = 'sent_by_host'",
                    (source, &run.id),
                )
            };
            if !owed.answered && owed.source.as_ref().map(sent).transpose()? == Some(false) {
                let text = format!("This was due, and the agent has said nothing: {}", cx.text(&owed.what)?);
                notices::tell(cx, &format!("unsaid {} {}", owed.id, run.id), Some(run), &text)?;
            }
        }
    }
    run.episode.as_ref().map_or(Ok(()), |episode| conclude(cx, episode))
}

/// Called when a run has ended, and again whenever one of its messages is confirmed.
pub(crate) fn delivered(cx: &Cx, run: &RunId, line: Seq) -> Result<()> {
    let owed: Vec<Responsibility> = cx.list("WHERE run = ?1 AND closed_by IS NULL AND answered", (run,))?;
    if !owed.is_empty() && !cx.any(Undelivered, |pending| pending(cx, run))? {
        owed.iter().try_for_each(|open| close(cx, open, Some(line)))?;
    }
    Ok(())
}

pub(super) fn source_removed(cx: &Cx, source: &SourceId) -> Result<()> {
    cx.list::<Responsibility>(
        "WHERE source = ?1 AND closed_by IS NULL AND /*unindexed*/ run IS NULL",
        (source,),
    )?
    .iter()
    .try_for_each(|open| close(cx, open, None))
}

/// With no fact, it is withdrawn.
fn close(cx: &Cx, open: &Responsibility, fact: Option<Seq>) -> Result<()> {
    let line =
        cx.append(Place::home(Who::Host), &Record::ResponsibilityClosed { responsibility: open.id, fact })?;
    cx.run(
        "UPDATE responsibilities SET closed_by = ?2, withdrawn = ?3 WHERE id = ?1",
        (open.id, fact.unwrap_or(line), fact.is_none()),
    )?;
    conclude(cx, &open.episode)
}

/// Closes an episode that has nothing open, and no run that could still promise more.
pub(super) fn conclude(cx: &Cx, id: &EpisodeId) -> Result<()> {
    let (episode, all) = (super::get(cx, id)?, super::responsibilities(cx, id)?);
    let worked_on = runs::active_in(cx, &episode.conversation)?
        .is_some_and(|run| run.episode.as_ref() == Some(id))
        || super::leader(cx, id)?.is_some();
    if episode.closed.is_some()
        || worked_on
        || all.iter().any(|it| it.closed_by.is_none())
        || cx.any(Unfinished, |more| Ok(!more(cx, id)?.is_empty()))?
    {
        return Ok(());
    }
    let handed_over =
        all.iter().all(|it| it.is_reply) && cx.exists("SELECT 1 FROM episodes WHERE parent = ?1", (id,))?;
    let state = match (all.iter().any(|it| it.withdrawn), handed_over) {
        (true, _) => EpisodeState::Withdrawn,
        (false, true) => EpisodeState::HandedOver,
        (false, false) => EpisodeState::Done,
    };
    super::close(cx, Who::Host, &episode, state, None)
}

/// A call's subject may have the name of a tool before it, and a path or an address may be spelled loosely.
fn same_subject(called: &str, promised: &str) -> bool {
    let promised = promised.trim_start_matches("./").trim_end_matches('/');
    called
        .trim_end_matches('/')
        .strip_suffix(promised)
        .is_some_and(|before| before.is_empty() || before.ends_with(' '))
}
