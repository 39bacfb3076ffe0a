//! From a delegate's "done" to its handback: the check or the review, then the merge.
//! Meanwhile the run is attended by the host, and its program takes no step.

use engine::flow::admit;
use engine::prelude::*;
use engine::state::inputs;
use kernel::name_of;
use kernel::program::{Outcome, Work};
use kernel::run::Timing;
use kernel::team::{Admit, HandbackNote, RunMode, RunPolicy, WorkLanding};
use store::ledger::Line;

use super::delegation::{self, Delegation, Stage, Terms};
use super::{signals, tasks};
use crate::workspace::checkpoints;

const MAX_RETURNS: u32 = 3;
/// In case it is the check that brings the host down.
const MAX_LOST_CHECKS: usize = 5;
const CHECK_SECONDS: u32 = 1800;
const APPROVAL: &str = "APPROVED";

/// Called in place of ending a delegate as done.
pub(super) fn submit(cx: &Cx, run: &Run, delegation: &Delegation) -> Result<()> {
    let run = &runs::get(cx, &run.id)?;
    runs::set_phase(cx, &run.id, Phase::Attended)?;
    match delegation.policy(cx)?.admit {
        Admit::Standing => verified(cx, run, "standing"),
        Admit::Check(_) => set_stage(cx, &run.id, Stage::Checking).and_then(|()| attend(cx, run)),
        Admit::Review => {
            set_stage(cx, &run.id, Stage::Reviewing)?;
            let task = format!(
                "Review another mind's work; the files are as it left them. Begin your reply with a line that says only {APPROVAL} if the task is met, and otherwise say what is wrong.\n\n# Its task\n{}\n\n# Its report\n{}",
                cx.text(&run.task)?,
                report(cx, run)?,
            );
            let terms = Terms {
                policy: RunPolicy { mode: RunMode::Chat, ..RunPolicy::default() },
                ..Terms::default()
            };
            match refusable(cx.atomically(|| delegation::begin(cx, run, &task, &terms))?)? {
                Ok(reviewer) => tasks::share_claim(cx, run, &reviewer),
                Err(failure) => lifecycle::end(
                    cx,
                    run,
                    Completion::Failed,
                    Some(&format!("Nobody could review it. {failure}")),
                ),
            }
        }
    }
}

/// Asks for the operation of a delegate's stage, unless it has one or is held. Called too when a control is
/// lifted, so what a pause has cut short is done again.
pub(super) fn attend(cx: &Cx, run: &Run) -> Result<()> {
    let run = &runs::get(cx, &run.id)?;
    // A message about it, such as a request for approval, may be on its way for an hour.
    let idle = run.phase == Phase::Attended
        && operations::live_in(cx, &run.id)?.iter().all(|it| it.role.is_message());
    let Some(delegation) = delegation::find(cx, &run.id)?.filter(|_| idle) else { return Ok(()) };
    let policy = delegation.policy(cx)?;
    let (name, args) = match (delegation.stage, &policy.admit) {
        _ if controls::in_force(cx, run, controls::HOLDS)?.is_some() => return Ok(()),
        (Stage::Opening, _) => (checkpoints::OPEN_WORKTREE, json!({ "worktree": run.id })),
        (Stage::Checking, Admit::Check(command)) => {
            ("exec", json!({ "command": command, "timeout": CHECK_SECONDS }))
        }
        (Stage::Closing, _) => return close_worktree(cx, run, &delegation, true),
        _ => return Ok(()),
    };
    admit::admit_upkeep(cx, run, &Work::Tool { name: name.into(), args })
}

/// Called when an operation that the host asked for has settled. A check that was told to stop passes nothing.
pub(super) fn upkeep_ended(cx: &Cx, run: &Run, outcome: Outcome, stopped: bool) -> Result<()> {
    let Some(delegation) = delegation::find(cx, &run.id)? else { return Ok(()) };
    match (delegation.stage, outcome) {
        (Stage::Checking, _) if stopped => attend(cx, run),
        (_, Outcome::Failure(failure)) if failure.code == Code::Cancelled => attend(cx, run),
        (Stage::Checking, Outcome::Failure(_)) if was_lost(cx, run)? => attend(cx, run),
        (Stage::Checking, Outcome::Output { exit_code: Some(0), .. }) => verified(cx, run, "check"),
        (Stage::Checking, Outcome::Output { text, .. }) => {
            send_back(cx, run, &delegation, &format!("The check failed:\n{text}"))
        }
        (Stage::Checking, Outcome::Failure(failure)) => {
            send_back(cx, run, &delegation, &format!("The check gave no verdict. {failure}"))
        }
        (_, Outcome::Failure(failure)) => lifecycle::end_by(cx, run, Completion::Failed, &failure),
        (Stage::Closing, Outcome::Output { text, exit_code, .. }) => {
            set_stage(cx, &run.id, Stage::Closed)?;
            if exit_code.is_some() {
                return lifecycle::end(cx, run, Completion::Failed, Some(&text));
            }
            lifecycle::output(cx, run, &format!("{}\n\n{text}", report(cx, run)?))?;
            lifecycle::end(cx, run, Completion::Done, None)
        }
        _ => resume(cx, run),
    }
}

/// Whether the host stopped while the last check ran, which says nothing of the work.
fn was_lost(db: &Db, run: &Run) -> Result<bool> {
    let results =
        db.lines(Lines::of(&run.id).of_kinds(&["tool_result"]).newest(MAX_LOST_CHECKS as u32 + 1))?;
    let is_lost =
        |line: &&Line| matches!(line.record(), Ok(Record::ToolResult(it)) if it.timing == Timing::Unmeasured);
    Ok((1..=MAX_LOST_CHECKS).contains(&results.iter().take_while(is_lost).count()))
}

fn send_back(cx: &Cx, run: &Run, delegation: &Delegation, why: &str) -> Result<()> {
    if delegation.returned >= MAX_RETURNS {
        return lifecycle::end(
            cx,
            run,
            Completion::Failed,
            Some(&format!("Its work was sent back {MAX_RETURNS} times, and still does not pass. {why}")),
        );
    }
    cx.run("UPDATE delegations SET returned = returned + 1 WHERE run = ?1", (&run.id,))?;
    lifecycle::steer(
        cx,
        run,
        Speaker::Host,
        Who::Host,
        cx.put(&run.conversation, &format!("[From the host] Your work is not accepted yet. {why}"))?,
    )?;
    resume(cx, run)
}

fn resume(cx: &Cx, run: &Run) -> Result<()> {
    set_stage(cx, &run.id, Stage::Working)?;
    if run.phase == Phase::Interrupted { Ok(()) } else { runs::set_phase(cx, &run.id, Phase::Ready) }
}

/// A message that came meanwhile may change everything, so it is read first.
fn verified(cx: &Cx, run: &Run, by: &str) -> Result<()> {
    if inputs::unread_messages(cx, &run.id)? > 0 {
        return resume(cx, run);
    }
    cx.run("UPDATE delegations SET verified_by = ?2, stage = 'closing' WHERE run = ?1", (&run.id, by))?;
    match delegation::find(cx, &run.id)?.filter(Delegation::has_own_worktree) {
        Some(_) => attend(cx, run),
        None => lifecycle::end(cx, run, Completion::Done, None),
    }
}

fn close_worktree(cx: &Cx, run: &Run, delegation: &Delegation, verified: bool) -> Result<()> {
    let RunPolicy { write, admit, landing, .. } = delegation.policy(cx)?;
    let (merge, checked) =
        (verified && landing == WorkLanding::Ordinary, verified && admit != Admit::Standing);
    let args = json!({ "worktree": run.id, "base": checkpoints::opened_at(cx, &run.id)?, "write": write, "merge": merge, "checked": checked });
    admit::admit_upkeep(cx, run, &Work::Tool { name: checkpoints::CLOSE_WORKTREE.into(), args })
}

/// Called when any run ends. Its delegates end with it, and if it is one itself, it hands back.
pub(super) fn run_ended(cx: &Cx, run: &Run, completion: Completion, reason: Option<&str>) -> Result<()> {
    let delegation = delegation::find(cx, &run.id)?;
    // Whatever a delegate has started works in its worktree, or on its terms.
    let doomed = match delegation {
        Some(_) => family::active_within(cx, &Scope::Run(run.id.clone()))?
            .into_iter()
            .map(|descendant| descendant.id)
            .collect(),
        None => delegation::children(cx, &run.id)?,
    };
    for child in doomed {
        lifecycle::end(
            cx,
            &runs::get(cx, &child)?,
            Completion::Stopped,
            Some("The run that started it has ended."),
        )?;
    }
    let Some(delegation) = delegation else { return signals::run_ended(cx, run, reason) };
    if delegation.has_own_worktree() && delegation.stage != Stage::Closed {
        close_worktree(cx, run, &delegation, false)?;
    }
    let (parent, report) = (runs::get(cx, &delegation.parent)?, report(cx, run)?);
    let (note, text) = match delegation.verified_by.as_ref().filter(|_| completion == Completion::Done) {
        Some(verified_by) => (
            HandbackNote::Finished { verified_by: verified_by.clone() },
            format!("{report}\n\nFinished, and verified by: {verified_by}."),
        ),
        None => {
            let because = reason.map_or_else(|| name_of(&completion), Into::into);
            let kept = match delegation.has_own_worktree() {
                true => format!(
                    " Nothing was merged. The owner can see its work among the changes of {}.",
                    run.id
                ),
                false => String::new(),
            };
            let text = format!("It stopped without finishing: {because}\n\nIts last words: {report}\n{kept}");
            (HandbackNote::Stopped { because }, text.trim_end().into())
        }
    };
    let reviewed = delegation::find(cx, &parent.id)?
        .filter(|reviewed| reviewed.stage == Stage::Reviewing && parent.phase != Phase::Ended);
    match (reviewed, &note) {
        (Some(_), HandbackNote::Finished { .. })
            if report
                .trim_start()
                .lines()
                .next()
                .is_some_and(|line| line.trim_matches(['*', '#', ' ', '.', '!']) == APPROVAL) =>
        {
            verified(cx, &parent, &run.address)
        }
        (Some(_), HandbackNote::Stopped { because }) => lifecycle::end(
            cx,
            &parent,
            Completion::Failed,
            Some(&format!("Nobody could review it. {because}")),
        ),
        (Some(reviewed), _) => {
            send_back(cx, &parent, &reviewed, &format!("{} reviewed it:\n{text}", run.address))
        }
        (None, _) => {
            if matches!(note, HandbackNote::Finished { .. }) {
                tasks::delegate_finished(cx, run, &text)?;
            }
            signals::hand_back(cx, run, &parent, &text, &note)
        }
    }
}

fn report(cx: &Cx, run: &Run) -> Result<String> {
    runs::get(cx, &run.id)?.reply.map_or_else(|| Ok("It gave no report.".into()), |reply| cx.text(&reply))
}

fn set_stage(cx: &Cx, run: &RunId, stage: Stage) -> Result<()> {
    cx.run("UPDATE delegations SET stage = ?2 WHERE run = ?1", (run, stage)).map(drop)
}
