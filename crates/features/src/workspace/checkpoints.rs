//! Which folder a call works in, and which checkpoints each run has made. The commits are the runtime's.

use engine::flow::enter::Entered;
use engine::prelude::*;
use engine::state::conversations::choices;
use engine::state::operations::Role;
use engine::state::settings::definitions::Switch;
use engine::{Changeable, Files, ToolJob};
use kernel::GitOid;
use kernel::checkpoint::{Checkpoints, Reversal};
use kernel::program::Work;
use wire::{Answer, Checkpoint, CheckpointsAnswer, CommitAt};

use super::{CHECKPOINTS, CHECKPOINTS_DAYS, CHECKPOINTS_MEGABYTES};

pub(crate) const OPEN_WORKTREE: &str = "open_worktree";
pub(crate) const CLOSE_WORKTREE: &str = "close_worktree";
const PAGE: usize = 100;
const UNSAVED_NAMED: usize = 10;

pub(super) fn files_for(
    db: &Db,
    &Entered { run, operation, plan, .. }: &Entered,
    job: &ToolJob,
) -> Result<Files> {
    let parent =
        run.parent().filter(|_| matches!(job.traits.works_on, WorksOn::NewWorktree | WorksOn::Worktree));
    let worktree =
        parent.map_or(Ok(run.worktree.clone()), |parent| runs::get(db, parent).map(|it| it.worktree))?;
    let branch = branch_of(db, run, &job.workspace)?;
    if job.is_far() && worktree.is_some() {
        fail!(
            NotSupported,
            "This agent's files are on another machine, where a delegate gets no copy of them. Leave the work on files to the mind that delegated."
        );
    }
    let wanted = (worktree.is_some() || are_on(db, run)?) && !job.is_far();
    let after = match job.args["path"].as_str() {
        _ if !wanted
            || plan.executor.runs_code()
            || !(plan.needs(Right::Write) || plan.needs(Right::Exec)) =>
        {
            None
        }
        Some(path) if job.traits.works_on == WorksOn::FileChange => Some(Changeable::File(path.into())),
        _ if plan.background => Some(Changeable::AmongOthers),
        _ => Some(Changeable::Anything),
    };
    // What a check leaves behind is no part of the work that it checks.
    let before = after.is_some() || job.traits.works_on == WorksOn::Checkpoint;
    let (after, latest) = (
        after.filter(|_| operation.role != Role::Upkeep),
        before.then(|| latest(db, &run.id)).transpose()?.flatten(),
    );
    Ok(Files { branch, worktree, before, latest, after, doubted: Vec::new() })
}

/// For a call that may change the workspace with no right that says so. It does not reach a delegate's copy.
pub(crate) fn around_any_change(db: &Db, run: &Run, files: &mut Files) -> Result<()> {
    if files.worktree.is_none() && are_on(db, run)? {
        (files.before, files.latest, files.after) = (true, latest(db, &run.id)?, Some(Changeable::Anything));
    }
    Ok(())
}

fn are_on(db: &Db, run: &Run) -> Result<bool> {
    Ok(!run.direct && Settings::load(db)?.get(&CHECKPOINTS, &run.scopes()) == Switch::On)
}

/// Each folder has a line of checkpoints of its own.
fn branch_of(db: &Db, run: &Run, workspace: &str) -> Result<String> {
    let agent = agents::get(db, &runs::get(db, run.root())?.agent)?;
    Ok(match workspace == agent.workspace {
        true => agent.id.0,
        false => format!("{}-{:.16}", agent.id, blake3::hash(workspace.as_bytes()).to_hex().as_str()),
    })
}

/// A merge changes the parent's files, so its checkpoints are the parent's.
pub fn record(cx: &Cx, operation: &OperationId, made: &Checkpoints) -> Result<()> {
    let (Checkpoints { own, changed, discarded, unsaved, failure }, operation) =
        (made, operations::get(cx, operation)?);
    let run = &runs::get(cx, &operation.run)?;
    own.iter().try_for_each(|oid| announce(cx, &run.id, operation.place(Who::Host), oid, None))?;
    if let Some([before, after]) = changed {
        let is_merge = operation
            .tool()
            .is_some_and(|plan| catalogue::traits(cx.facts, plan).works_on == WorksOn::Worktree);
        let (run, place) = match run.parent().filter(|_| is_merge) {
            Some(parent) => (parent, runs::get(cx, parent)?.place(Who::Host)),
            None => (&run.id, operation.place(Who::Host)),
        };
        if is_merge {
            announce(cx, run, place.clone(), before, None)?;
        }
        announce(cx, run, place, after, Some(before))?;
    }
    if *discarded > 0 {
        cx.append(operation.place(Who::Host), &Record::ChangesDiscarded { count: *discarded })?;
    }
    if !unsaved.is_empty() && run.worktree.is_none() {
        let more = if unsaved.len() > UNSAVED_NAMED {
            format!(", and {} more", unsaved.len() - UNSAVED_NAMED)
        } else {
            String::new()
        };
        let names = unsaved[..unsaved.len().min(UNSAVED_NAMED)].join(", ");
        let text = format!(
            "This change cannot be undone, because no checkpoint holds what is ignored or over 10 MiB: {names}{more}"
        );
        match lifecycle::is_awaited(cx, run)? && run.audience.is_owner() {
            true => lifecycle::remark(cx, run, &text, false)?,
            false => notices::tell(cx, &format!("unsaved {}", operation.id), Some(run), &text)?,
        }
    }
    let Some(failure) = failure else { return Ok(()) };
    notices::advise(
        cx,
        &format!("checkpoints {} {}", run.agent, Settings::load(cx)?.day(cx.now).0),
        Some(run),
        &failure.message,
        failure.remedy(),
    )
}

fn announce(cx: &Cx, run: &RunId, place: Place, oid: &GitOid, base: Option<&GitOid>) -> Result<()> {
    let record = match base {
        None if latest(cx, run)?.as_ref() == Some(oid) => return Ok(()),
        None => Record::CheckpointOpened { oid: oid.clone() },
        Some(_) => Record::CheckpointCommitted { oid: oid.clone() },
    };
    cx.run("INSERT INTO checkpoints VALUES (?1, ?2, ?3, ?4)", (cx.append(place, &record)?, run, oid, base))
        .map(drop)
}

fn latest(db: &Db, run: &RunId) -> Result<Option<GitOid>> {
    db.value("SELECT oid FROM checkpoints WHERE run = ?1 ORDER BY seq DESC LIMIT 1", (run,))
}

/// What is to be reversed, and the run whose files those are.
pub fn reversal(db: &Db, what: &wire::Reversible) -> Result<(Reversal, Run)> {
    let (reversal, run) = match what {
        wire::Reversible::Restore(oid) => {
            (Reversal { oid: Some(oid.clone()), ..Reversal::default() }, announced(db, oid)?.0)
        }
        wire::Reversible::Change(oid) => {
            let (run, _, Some(before)) = announced(db, oid)? else {
                fail!(Invalid, "{oid} is the folder as a run found it, and no change of an agent's.")
            };
            (Reversal { undo: vec![[before.oid, oid.clone()]], ..Reversal::default() }, run)
        }
        wire::Reversible::Run(run) => {
            let changes = db.all(
                "SELECT base, oid FROM checkpoints WHERE run = ?1 AND base IS NOT NULL ORDER BY seq DESC",
                (run,),
            )?;
            if let Some(start) = opened_at(db, run)?.filter(|_| changes.is_empty()) {
                fail!(
                    NotFound => Remedy::RestoreCheckpoint { oid: start },
                    "{run} has made no change that can be undone. What a command does in the background cannot be told from your own work. The folder can be put back as the run found it."
                );
            }
            if changes.is_empty() {
                fail!(NotFound, "{run} has changed no file, or its checkpoints have been pruned.");
            }
            (
                Reversal {
                    undo: changes.into_iter().map(|(before, after)| [before, after]).collect(),
                    ..Reversal::default()
                },
                run.clone(),
            )
        }
    };
    Ok((reversal, runs::get(db, &run)?))
}

/// A reversal goes to the workspace that the run has worked in, or that its worktree was a copy of. This is its line of
/// checkpoints, and its folder.
pub fn place_of(db: &Db, run: &Run) -> Result<(String, String)> {
    let workspace = choices::workspace_of_run(db, run)?;
    Ok((branch_of(db, run, &workspace)?, workspace))
}

pub fn reverse(cx: &Cx, what: &wire::Reversible, from: Option<&GitOid>) -> Result<Answer> {
    let (reversal, run) = reversal(cx, what)?;
    let conversation = choices::create_beside(cx, &runs::get(cx, run.root())?.conversation)?;
    let task = match what {
        wire::Reversible::Restore(_) => "Restore the workspace",
        wire::Reversible::Change(_) => "Undo a change",
        wire::Reversible::Run(_) => "Undo a run's changes",
    };
    let work = Work::Tool {
        name: "restore_checkpoint".into(),
        args: json!(Reversal { from: from.cloned(), ..reversal }),
    };
    requests::direct_in(cx, &conversation, task, &work)
}

/// For how many days, and in how many bytes, checkpoints are kept.
pub fn bounds(db: &Db) -> Result<(i64, u64)> {
    let settings = Settings::load(db)?;
    Ok((
        settings.get(&CHECKPOINTS_DAYS, &[Scope::Home]),
        settings.get(&CHECKPOINTS_MEGABYTES, &[Scope::Home]) * 1_000_000,
    ))
}

/// Those of the active runs, and those that a kept case begins from.
pub fn pinned(db: &Db) -> Result<Vec<GitOid>> {
    let mut all: Vec<GitOid> =
        db.column("SELECT oid FROM runs r JOIN checkpoints c ON c.run = r.id WHERE phase <> 'ended'", ())?;
    db.each(
        "SELECT content.text FROM cases JOIN content ON locator = cases.text",
        (),
        |(case,): (String,)| {
            all.extend(
                serde_json::from_str::<Value>(&case)
                    .ok()
                    .and_then(|case| Some(case["start"]["checkpoint"].as_str()?.to_owned().into())),
            )
        },
    )?;
    Ok(all)
}

/// A run that has lost some of its checkpoints could be undone only in part, so none of them is listed any more.
pub fn pruned(cx: &Cx, before: Millis, pinned: &[GitOid]) -> Result<()> {
    for (run, first) in
        cx.all::<(RunId, Seq)>("SELECT run, min(seq) FROM checkpoints GROUP BY run ORDER BY 2", ())?
    {
        if cx.time_of(first)?.is_some_and(|t| t >= before) {
            break;
        }
        if runs::get(cx, &run)?.completion.is_some()
            && !opened_at(cx, &run)?.is_some_and(|oid| pinned.contains(&oid))
        {
            cx.run("DELETE FROM checkpoints WHERE run = ?1", (&run,))?;
        }
    }
    Ok(())
}

/// A run's first checkpoint.
pub fn opened_at(db: &Db, run: &RunId) -> Result<Option<GitOid>> {
    db.value("SELECT oid FROM checkpoints WHERE run = ?1 ORDER BY seq LIMIT 1", (run,))
}

/// The run and the line that announced a commit and, if it is that run's change, the checkpoint before it.
pub fn announced(db: &Db, oid: &GitOid) -> Result<(RunId, Seq, Option<CommitAt>)> {
    let first = "SELECT run, seq, base FROM checkpoints WHERE oid = ?1 ORDER BY base IS NULL, seq LIMIT 1";
    let Some((run, seq, base)) = db.optional::<(RunId, Seq, Option<GitOid>)>(first, (oid,))? else {
        fail!(
            NotFound => Remedy::See(Things::Checkpoints),
            "There is no checkpoint {oid}, or it has been pruned."
        );
    };
    let line = db.value(
        "SELECT seq FROM checkpoints WHERE oid = ?1 AND run = ?2 ORDER BY seq LIMIT 1",
        (&base, &run),
    )?;
    Ok((run, seq, base.map(|oid| CommitAt { oid, seq: line.unwrap_or(seq) })))
}

pub fn list(db: &Db, run: Option<&RunId>, before: Option<Seq>) -> Result<CheckpointsAnswer> {
    let of_run = if run.is_some() { "run = ?1 AND" } else { "" };
    let page = format!(
        "SELECT oid, run, seq, base FROM checkpoints WHERE {of_run} seq < ?2 ORDER BY seq DESC LIMIT ?3"
    );
    let shown = |(oid, run, at, previous)| {
        Ok(Checkpoint { oid, run, at, t: db.line(at)?.map_or(0, |line| line.t), previous })
    };
    let checkpoints: Vec<Checkpoint> = db
        .all(&page, (run, before.unwrap_or(Seq::MAX), PAGE as u32))?
        .into_iter()
        .map(shown)
        .collect::<Result<_>>()?;
    Ok(CheckpointsAnswer { before: checkpoints.get(PAGE - 1).map(|last| last.at), checkpoints })
}
