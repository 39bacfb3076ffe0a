//! A run as turns. A page and a push are made by the same fold.

use engine::state::conversations::standing;
use engine::state::runs::{self, Phase};
use features::workspace::checkpoints;
use kernel::record::Record;
use kernel::run::Completion;
use kernel::{Failure, Locator, RunId, Seq};
use store::ledger::Line;
use store::sql::damaged;
use store::{Db, Result};
use wire::{Closing, Note, Prelude, RoundsAnswer};

use crate::page_size;
use crate::turn::Fold;

/// The most turns in one push.
const PUSH: usize = 50;

pub fn page(db: &Db, run: &RunId, before: Option<u32>, limit: Option<u32>) -> Result<RoundsAnswer> {
    let last = last_turn(db, run)?;
    let end = before.unwrap_or(u32::MAX).min(last + 1).max(1);
    let start = end.saturating_sub(page_size(limit)).max(1);
    let answer = fold(db, run, last, start..end)?;
    Ok(RoundsAnswer { before: (start > 1).then_some(start), ..answer })
}

/// The turns that changed after the line `after`, in batches. Only the last batch moves the head on, or
/// closes the run, so a client that is cut off in between asks for the same again.
pub fn changes(db: &Db, run: &RunId, after: Seq) -> Result<Vec<RoundsAnswer>> {
    let last = last_turn(db, run)?;
    // A short gap is quicker to scan than a long run.
    let changed: Vec<u32> = match db.head()?.saturating_sub(after) < 1000 {
        true => db.column(
            "SELECT DISTINCT turn FROM ledger WHERE seq > ?2 AND /*unindexed*/ run = ?1 ORDER BY 1",
            (run, after),
        )?,
        false => db.column(
            "SELECT DISTINCT turn FROM ledger WHERE run = ?1 AND /*unindexed*/ seq > ?2 ORDER BY 1",
            (run, after),
        )?,
    };
    let batches =
        changed.chunks(PUSH).map(|turns| fold(db, run, last, turns.iter().copied().filter(|&turn| turn > 0)));
    let mut answers: Vec<RoundsAnswer> = batches.collect::<Result<_>>()?;
    for earlier in answers.iter_mut().rev().skip(1) {
        (earlier.head, earlier.closing) = (after, None);
    }
    Ok(answers)
}

pub(crate) fn last_turn(db: &Db, run: &RunId) -> Result<u32> {
    match db.value("SELECT turn FROM ledger WHERE run = ?1 ORDER BY turn DESC LIMIT 1", (run,))? {
        Some(turn) => Ok(turn),
        None => runs::get(db, run).and(Err(damaged(format_args!("the lines of {run} are missing")))),
    }
}

fn fold(db: &Db, run: &RunId, last: u32, numbers: impl Iterator<Item = u32>) -> Result<RoundsAnswer> {
    let erased = standing::is_erased(db, run)?;
    let turn = |number: u32| {
        let mut fold =
            Fold::of(db, number, &db.list("WHERE run = ?1 AND turn = ?2 ORDER BY seq", (run, number))?);
        for note in fold.turn.notes.iter_mut().filter(|_| erased) {
            if let Note::Unreadable { at, .. } = *note {
                *note = Note::Erased { at };
            }
        }
        Ok(fold)
    };
    let Fold { opening, worktree, turn: before_first, .. } = turn(0)?;
    Ok(RoundsAnswer {
        run: run.clone(),
        opening,
        prelude: Prelude { calls: before_first.calls, notes: before_first.notes },
        turns: numbers.map(|number| turn(number).map(|fold| fold.turn)).collect::<Result<_>>()?,
        opened_at: checkpoints::opened_at(db, run)?,
        worktree,
        closing: closing(db, run, last)?,
        before: None,
        head: db.head()?,
    })
}

/// A run whose end cannot be read is closed as failed, so that nobody waits for it or takes it for done.
fn closing(db: &Db, run: &RunId, last: u32) -> Result<Option<Closing>> {
    let unreadable = |t, at, cause: Failure| Closing {
        completion: Completion::Failed,
        t,
        at,
        reply: None,
        reason: Some(format!("This run has ended, and how it ended is unreadable. {cause}")),
    };
    if let Some(line) =
        db.find::<Line>("WHERE run = ?1 AND turn = ?2 AND /*unindexed*/ kind = 'run_ended'", (run, last))?
    {
        return Ok(Some(closing_in(db, &line).unwrap_or_else(|cause| unreadable(line.t, line.seq, cause))));
    }
    if runs::get(db, run)?.phase != Phase::Ended {
        return Ok(None);
    }
    let (t, at) = db.one(
        "SELECT t, seq FROM ledger WHERE run = ?1 AND turn = ?2 ORDER BY seq DESC LIMIT 1",
        (run, last),
    )?;
    Ok(Some(unreadable(t, at, damaged("the run's last line is missing"))))
}

fn closing_in(db: &Db, line: &Line) -> Result<Closing> {
    let Record::RunEnded { completion, reply, reason } = line.record().map_err(damaged)? else {
        return Err(damaged(format_args!("line {} ends no run", line.seq)));
    };
    let text = |locator: Option<Locator>| locator.map(|locator| db.text(&locator)).transpose();
    Ok(Closing { completion, t: line.t, at: line.seq, reply: text(reply)?, reason: text(reason)? })
}
