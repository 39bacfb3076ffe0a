//! A run as turns. A page and a push are made by the same fold.

use engine::state::controls;
use engine::state::conversations::standing;
use engine::state::runs::{self, Phase};
use features::workspace::checkpoints;
use kernel::record::Record;
use kernel::run::Completion;
use kernel::{Failure, Locator, RunId, Seq};
use std::collections::{BTreeMap, BTreeSet};
use store::Lines;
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
    let near = db.head()?.saturating_sub(after) < 256;
    let lines = db.lines(Lines { run: (!near).then_some(run), after, ..Lines::ALL })?;
    let changed = lines.iter().filter(|line| line.run.as_ref() == Some(run)).map(|line| line.turn);
    let changed = Vec::from_iter(BTreeSet::from_iter(changed));
    let batches =
        changed.chunks(PUSH).map(|turns| fold(db, run, last, turns.iter().copied().filter(|&turn| turn > 0)));
    let mut answers: Vec<RoundsAnswer> = batches.collect::<Result<_>>()?;
    for earlier in answers.iter_mut().rev().skip(1) {
        (earlier.head, earlier.closing) = (after, None);
    }
    Ok(answers)
}

pub(crate) fn last_turn(db: &Db, run: &RunId) -> Result<u32> {
    match db.last_turn(run)? {
        Some(turn) => Ok(turn),
        None => runs::get(db, run).and(Err(damaged(format_args!("the lines of {run} are missing")))),
    }
}

fn fold(db: &Db, run: &RunId, last: u32, numbers: impl Iterator<Item = u32>) -> Result<RoundsAnswer> {
    let erased = standing::is_erased(db, run)?;
    let (numbers, mut lines) = (Vec::from_iter(numbers), BTreeMap::<u32, Vec<Line>>::new());
    for stretch in [&[0], &numbers[..]].concat().chunk_by(|a, b| a + 1 == *b) {
        for line in db.lines(Lines { turns: stretch[0]..=stretch[stretch.len() - 1], ..Lines::of(run) })? {
            lines.entry(line.turn).or_default().push(line);
        }
    }
    let turn = |number: u32| {
        let mut fold = Fold::of(db, number, lines.get(&number).map_or(&[], Vec::as_slice));
        for note in fold.turn.notes.iter_mut().filter(|_| erased) {
            if let Note::Unreadable { at, .. } = *note {
                *note = Note::Erased { at };
            }
        }
        fold
    };
    let Fold { opening, worktree, turn: before_first, .. } = turn(0);
    Ok(RoundsAnswer {
        run: run.clone(),
        opening,
        prelude: Prelude { calls: before_first.calls, notes: before_first.notes },
        turns: numbers.iter().map(|number| turn(*number).turn).collect(),
        opened_at: checkpoints::opened_at(db, run)?,
        worktree,
        closing: closing(db, run, last)?,
        muted: controls::is_muted(db, run)?,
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
        code: Some(cause.code),
        remedy: cause.remedy.map(|it| *it),
    };
    if let Some(line) = db.lines(Lines::of(run).in_turn(last).of_kinds(&["run_ended"]))?.pop() {
        return Ok(Some(closing_in(db, &line).unwrap_or_else(|cause| unreadable(line.t, line.seq, cause))));
    }
    if runs::get(db, run)?.phase != Phase::Ended {
        return Ok(None);
    }
    let (t, at) = db.lines(Lines::of(run).newest(1))?.pop().map_or((0, 0), |line| (line.t, line.seq));
    Ok(Some(unreadable(t, at, damaged("the run's last line is missing"))))
}

fn closing_in(db: &Db, line: &Line) -> Result<Closing> {
    let Record::RunEnded { completion, reply, reason, code, remedy } = line.record().map_err(damaged)? else {
        return Err(damaged(format_args!("line {} ends no run", line.seq)));
    };
    let text = |locator: Option<Locator>| locator.map(|locator| db.text(&locator)).transpose();
    let remedy = wire::reading::remedy_in(remedy, |it| db.text(it))?;
    Ok(Closing {
        completion,
        t: line.t,
        at: line.seq,
        reply: text(reply)?,
        reason: text(reason)?,
        code,
        remedy,
    })
}
