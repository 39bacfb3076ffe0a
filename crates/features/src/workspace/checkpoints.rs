//! Which folder a call works in, and which checkpoints each run has made. The commits are the runtime's.

use engine::flow::enter::Entered;
use engine::prelude::*;
use engine::state::conversations::choices;
use engine::state::operations::Role;
use engine::state::settings::definitions::Switch;
use engine::{Changeable, Files, ToolJob};
use kernel::GitOid;
use kernel::checkpoint::Checkpoints;
use kernel::program::Work;
use wire::{Answer, Checkpoint, CheckpointsAnswer, CommitAt};

use super::CHECKPOINTS;

pub(crate) const OPEN_WORKTREE: &str = "open_worktree";
pub(crate) const CLOSE_WORKTREE: &str = "close_worktree";
const PAGE: usize = 100;

pub(super) fn files_for(
    db: &Db,
    &Entered { run, operation, plan, .. }: &Entered,
    job: &ToolJob,
) -> Result<Files> {
    let parent =
        run.parent().filter(|_| matches!(job.traits.works_on, WorksOn::NewWorktree | WorksOn::Worktree));
    let worktree =
        parent.map_or(Ok(run.worktree.clone()), |parent| runs::get(db, parent).map(|it| it.worktree))?;
    let agent = agents::get(db, &runs::get(db, run.root())?.agent)?;
    // Each folder has a line of checkpoints of its own.
    let branch = match job.workspace == agent.workspace {
        true => agent.id.0,
        false => format!("{}-{:.16}", agent.id, blake3::hash(job.workspace.as_bytes()).to_hex().as_str()),
    };
    let wanted = worktree.is_some()
        || (!run.direct && Settings::load(db)?.get(&CHECKPOINTS, &run.scopes()) == Switch::On);
    let after = match job.args["path"].as_str() {
        _ if !wanted
            || plan.executor.runs_code()
            || !(plan.needs(Right::Write) || plan.needs(Right::Exec)) =>
        {
            None
        }
        Some(path) if job.traits.works_on == WorksOn::FileChange => Some(Changeable::File(path.into())),
        _ => Some(Changeable::Anything),
    };
    // What a check leaves behind is no part of the work that it checks.
    let before = after.is_some() && (operation.role == Role::Upkeep || latest(db, &run.id)?.is_none());
    Ok(Files { branch, worktree, before, after: after.filter(|_| operation.role != Role::Upkeep) })
}

/// A merge changes the parent's files, so its checkpoints are the parent's.
pub fn record(cx: &Cx, operation: &OperationId, made: &Checkpoints) -> Result<()> {
    let (Checkpoints { own, changed, discarded, failure }, operation) =
        (made, operations::get(cx, operation)?);
    let run = &runs::get(cx, &operation.run)?;
    own.iter().try_for_each(|oid| announce(cx, &run.id, operation.place(Who::Host), oid))?;
    if let Some([before, after]) = changed {
        let owner = runs::get(cx, run.parent().unwrap_or(&run.id))?;
        if latest(cx, &owner.id)?.is_none() {
            announce(cx, &owner.id, owner.place(Who::Host), before)?;
        }
        announce(cx, &owner.id, owner.place(Who::Host), after)?;
    }
    if *discarded > 0 {
        cx.append(operation.place(Who::Host), &Record::ChangesDiscarded { count: *discarded })?;
    }
    let Some(failure) = failure else { return Ok(()) };
    notices::tell(
        cx,
        &format!("checkpoints {} {}", run.agent, Settings::load(cx)?.day(cx.now).0),
        Some(run),
        failure,
    )
}

fn announce(cx: &Cx, run: &RunId, place: Place, oid: &GitOid) -> Result<()> {
    let record = match latest(cx, run)? {
        Some(latest) if latest == *oid => return Ok(()),
        Some(_) => Record::CheckpointCommitted { oid: oid.clone() },
        None => Record::CheckpointOpened { oid: oid.clone() },
    };
    cx.run("INSERT INTO checkpoints VALUES (?1, ?2, ?3)", (cx.append(place, &record)?, run, oid)).map(drop)
}

fn latest(db: &Db, run: &RunId) -> Result<Option<GitOid>> {
    Ok(previous(db, run, Seq::MAX)?.map(|latest| latest.oid))
}

/// It goes to the workspace that the checkpoint is of, or that its worktree was a copy of.
pub fn restore(cx: &Cx, oid: &GitOid) -> Result<Answer> {
    let root = runs::get(cx, runs::get(cx, &announced(cx, oid)?.0)?.root())?;
    let conversation = choices::create_beside(cx, &root.conversation)?;
    let work = Work::Tool { name: "restore_checkpoint".into(), args: json!({ "oid": oid }) };
    requests::direct_in(cx, &conversation, &format!("Restore {oid}"), &work)
}

/// A run's first checkpoint.
pub fn opened_at(db: &Db, run: &RunId) -> Result<Option<GitOid>> {
    db.value("SELECT oid FROM checkpoints WHERE run = ?1 ORDER BY seq LIMIT 1", (run,))
}

/// The run and the line that first announced a commit, and that run's checkpoint before it.
pub fn announced(db: &Db, oid: &GitOid) -> Result<(RunId, Seq, Option<CommitAt>)> {
    let Some((run, seq)) = db.optional::<(RunId, Seq)>(
        "SELECT run, seq FROM checkpoints WHERE oid = ?1 ORDER BY seq LIMIT 1",
        (oid,),
    )?
    else {
        fail!(NotFound, "There is no checkpoint {oid}. `abide checkpoint list` shows them.");
    };
    let previous = previous(db, &run, seq)?;
    Ok((run, seq, previous))
}

fn previous(db: &Db, run: &RunId, seq: Seq) -> Result<Option<CommitAt>> {
    let found = db.optional(
        "SELECT oid, seq FROM checkpoints WHERE run = ?1 AND seq < ?2 ORDER BY seq DESC LIMIT 1",
        (run, seq),
    )?;
    Ok(found.map(|(oid, seq)| CommitAt { oid, seq }))
}

pub fn list(db: &Db, run: Option<&RunId>, before: Option<Seq>) -> Result<CheckpointsAnswer> {
    let of_run = if run.is_some() { "c.run = ?1 AND" } else { "" };
    let page = format!(
        "SELECT c.oid, c.run, c.seq, l.t FROM checkpoints c JOIN ledger l ON l.seq = c.seq WHERE {of_run} c.seq < ?2 ORDER BY c.seq DESC LIMIT ?3"
    );
    let shown = |(oid, run, at, t): (GitOid, RunId, Seq, _)| {
        Ok(Checkpoint { previous: previous(db, &run, at)?.map(|it| it.oid), oid, run, at, t })
    };
    let checkpoints: Vec<Checkpoint> = db
        .all(&page, (run, before.unwrap_or(Seq::MAX), PAGE as u32))?
        .into_iter()
        .map(shown)
        .collect::<Result<_>>()?;
    Ok(CheckpointsAnswer { before: checkpoints.get(PAGE - 1).map(|last| last.at), checkpoints })
}
