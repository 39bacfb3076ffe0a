//! A conversation whose changes the owner has reversed is told so. Its model would otherwise go on believing in them.

use engine::prelude::*;
use kernel::capability::{Effect, ToolOutput};
use kernel::checkpoint::Reversal;

use super::checkpoints;

/// A restore reaches back through so many changes, and a note names so many calls.
const MAX_CHANGES: u32 = 200;
const MAX_CALLS: usize = 10;

/// Called when a call has succeeded.
pub(super) fn tell(cx: &Cx, by: &Run, plan: &ToolPlan, output: &ToolOutput) -> Result<()> {
    if output.checkpoints.changed.is_none()
        || catalogue::traits(cx.facts, plan).works_on != WorksOn::Checkpoint
    {
        return Ok(());
    }
    let (place, mut undone) = (checkpoints::place_of(cx, by)?, Vec::<(Run, Vec<String>)>::new());
    for (run, line) in reversed(cx, &cx.parsed(&plan.arguments)?)? {
        let run = runs::get(cx, &run)?;
        if run.direct
            || run.parent().is_some()
            || !run.audience.is_owner()
            || checkpoints::place_of(cx, &run)? != place
        {
            continue;
        }
        let calls = calls_beside(cx, &run.id, line)?;
        match undone.iter_mut().find(|(other, _)| other.id == run.id) {
            Some((_, earlier)) => earlier.extend(calls),
            None => undone.push((run, calls)),
        }
    }
    for (run, mut calls) in undone {
        if conversations::get(cx, &run.conversation)?.erased {
            continue;
        }
        calls.dedup();
        calls.truncate(MAX_CALLS);
        let calls = calls.join("; ");
        let note = format!(
            "[From the host] Your owner has undone changes to the workspace that came of these calls: {calls}. Read a file before you rely on it, and do not redo that unasked."
        );
        conversations::add_message(cx, &run.conversation, &cx.put(&run.conversation, &note)?, None)?;
        lifecycle::remark(cx, &run, &format!("You have undone changes that came of: {calls}"), false)?;
    }
    Ok(())
}

/// Each change by its run and its line.
fn reversed(db: &Db, reversal: &Reversal) -> Result<Vec<(RunId, Seq)>> {
    let Some(oid) = &reversal.oid else {
        let of = "SELECT run, seq FROM checkpoints WHERE base = ?1 AND oid = ?2 ORDER BY seq DESC LIMIT 1";
        return reversal
            .undo
            .iter()
            .filter_map(|[base, oid]| db.optional(of, (base, oid)).transpose())
            .collect();
    };
    let later =
        "SELECT run, seq FROM checkpoints WHERE seq > (SELECT min(seq) FROM checkpoints WHERE oid = ?1)
                 AND base IS NOT NULL ORDER BY seq DESC LIMIT ?2";
    db.all(later, (oid, MAX_CHANGES))
}

/// The calls in that line's turn that may have changed files.
fn calls_beside(db: &Db, run: &RunId, line: Seq) -> Result<Vec<String>> {
    let (turn, mut calls) = (db.line(line)?.map_or(0, |line| line.turn), Vec::new());
    for line in db.lines(Lines::of(run).in_turn(turn).of_kinds(&["tool_called"]))? {
        if let Ok(Record::ToolCalled(call)) = line.record()
            && call.effect != Some(Effect::Read)
        {
            let subject = call.subject.map(|it| db.text_start(&it, 100)).transpose()?.flatten();
            calls.push(kernel::text::one_line(&format!("{} {}", call.tool, subject.unwrap_or_default())));
        }
    }
    Ok(calls)
}
