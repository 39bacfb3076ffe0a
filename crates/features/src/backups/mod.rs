//! Backups, and carrying on from one. Whatever was pending in it may have happened since, so it waits for the owner.
//!
//! A whole family of runs is held, and only at the gate: a step can do nothing without an operation.

use engine::prelude::*;
use std::path::Path;

use engine::cycle;
use engine::flow::control::{self, Order};
use engine::flow::settle;
use engine::policy::hooks::Holds;
use engine::state::operations::{Hold, Role};
use engine::state::settings::definitions::HOME;
use kernel::control::ControlAction;
use store::copy::Mark;
use store::ledger::Line;
use store::sql::damaged;
use wire::{BackupsAnswer, Gap, HeldOperation, HeldWork};

use crate::events::batches;
use crate::events::sources::firing;

engine::settings! {
    pub BACKUP_FOLDER: Option<String> = preference("backup.folder", ValueKind::Folder, "null", HOME, "Where a running host keeps scheduled backups. With none, it makes none.").listened_to().titled(SettingGroup::Storage, "Folder for automatic backups");
    pub BACKUP_HOURS: i64 = preference("backup.hours", ValueKind::Count { min: 1, max: 8760 }, "24", HOME, "The time from one scheduled backup to the next.").listened_to().titled(SettingGroup::Storage, "Hours between backups");
    pub BACKUP_KEEP: usize = preference("backup.keep", ValueKind::Count { min: 1, max: 10_000 }, "7", HOME, "How many scheduled backups are kept. Older ones are deleted.").listened_to().titled(SettingGroup::Storage, "Backups to keep");
}

pub(crate) fn register(registry: &mut Registry) {
    registry.on(Definitions, SETTINGS);
    registry.on(Holds, |cx, run, operation| Ok(holds(cx, run, operation)?.then_some(Hold::Restore)));
}

pub fn backed_up(cx: &Cx, by: Who, path: &str, taken: Millis) -> Result<()> {
    cx.append(Place::home(by), &Record::BackedUp { path: path.into(), taken }).map(drop)
}

/// Takes the place of the engine's recovery when the store is a copy.
pub fn recover(cx: &Cx, mark: &Mark) -> Result<()> {
    let beside = &cx.facts.beside;
    let line = cx.append(Place::home(Who::Person), &Record::Restored { taken: mark.taken })?;
    for agent in agents::all(cx)? {
        if let Ok(within) = Path::new(&agent.workspace).strip_prefix(&mark.beside)
            && beside != Path::new(&mark.beside)
        {
            let moved = beside.join(within);
            agents::change(cx, agent, None, None, Some(&moved.to_string_lossy()))?;
        }
    }
    // Before recovery, so that what it tells the owner does not queue behind a message that is held.
    hold_pending(cx, line, mark.taken)?;
    cycle::recover(cx)?;
    // What fell due in the gap may have been done too. It becomes a run now, to be held like the rest.
    [firing::DUE, batches::DUE].iter().try_for_each(|kind| agenda::finish(cx, kind))?;
    hold_pending(cx, line, mark.taken)?;

    let (settings, held) = (Settings::load(cx)?, held(cx)?.len());
    let mut text = format!(
        "This home was restored from a backup. It knows nothing of the time from {} to {}: what was spent, stopped, revoked or erased then does not count.",
        settings.local(mark.taken),
        settings.local(cx.now)
    );
    if held > 0 {
        text += " Work that was pending is held, because it may have been done since.";
    }
    notices::advise(
        cx,
        &format!("restored {line}"),
        None,
        &text,
        (held > 0).then_some(&Remedy::See(Things::Held)),
    )
}

fn hold_pending(cx: &Cx, line: Seq, taken: Millis) -> Result<()> {
    let mut pending = family::active_within(cx, &Scope::Home)?;
    for operation in operations::all_live(cx)? {
        pending.push(runs::get(cx, &operation.run)?);
    }
    let hold =
        "INSERT INTO held_families VALUES (?1, ?2, ?3) ON CONFLICT (root) DO UPDATE SET seq = ?2, taken = ?3";
    pending.iter().try_for_each(|run| cx.run(hold, (run.root(), line, taken)).map(drop))
}

/// The time of the backup, if the run's family is held.
pub fn held_since(db: &Db, run: &Run) -> Result<Option<Millis>> {
    db.value("SELECT taken FROM held_families WHERE root = ?1", (run.root(),))
}

/// What the host itself has to say after the restore cannot have been said before, so it passes.
fn holds(db: &Db, run: &Run, operation: &Operation) -> Result<bool> {
    match operation.role {
        _ if !db.has_rows("held_families")? => Ok(false),
        Role::Report => {
            db.exists("SELECT 1 FROM held_families WHERE root = ?1 AND seq > ?2", (run.root(), operation.seq))
        }
        _ => Ok(held_since(db, run)?.is_some()),
    }
}

/// The first run of each held family that has anything left to do, with its held operations.
fn held(db: &Db) -> Result<Vec<(RunId, Vec<Operation>)>> {
    let roots: Vec<RunId> = db.column("SELECT root FROM held_families ORDER BY root", ())?;
    let mut operations: std::collections::HashMap<RunId, Vec<Operation>> = Default::default();
    for operation in if roots.is_empty() { Vec::new() } else { operations::all_live(db)? } {
        let run = runs::get(db, &operation.run)?;
        if holds(db, &run, &operation)? {
            operations.entry(run.root().clone()).or_default().push(operation);
        }
    }
    let mut held = Vec::new();
    for root in roots {
        let operations = operations.remove(&root).unwrap_or_default();
        if !operations.is_empty() || !family::active_within(db, &Scope::Run(root.clone()))?.is_empty() {
            held.push((root, operations));
        }
    }
    Ok(held)
}

/// Ends the hold on one run's family, or with none on all.
fn take(cx: &Cx, run: Option<&RunId>, released: bool) -> Result<Vec<(RunId, Vec<Operation>)>> {
    let mut chosen = held(cx)?;
    if let Some(run) = run.map(|run| runs::get(cx, run)).transpose()? {
        chosen.retain(|(root, _)| root == run.root());
    }
    if chosen.is_empty() {
        fail!(NotFound => Remedy::See(Things::Held), "No such work is held.");
    }
    for (root, _) in &chosen {
        cx.run("DELETE FROM held_families WHERE root = ?1", (root,))?;
        cx.append(runs::get(cx, root)?.place(Who::Person), &Record::HoldEnded { released })?;
    }
    Ok(chosen)
}

/// The work goes to the gate again, as after a crash.
pub fn release(cx: &Cx, run: Option<&RunId>) -> Result<()> {
    let operations = take(cx, run, true)?.into_iter().flat_map(|(_, operations)| operations);
    operations
        .filter(|it| it.hold == Some(Hold::Restore))
        .try_for_each(|it| operations::release_hold(cx, &it.id))
}

/// The runs are aborted. An action that was pending is not taken, and its outcome is unknown.
pub fn abandon(cx: &Cx, run: Option<&RunId>) -> Result<()> {
    for (root, pending) in take(cx, run, false)? {
        for Operation { id, .. } in pending {
            let operation = operations::get(cx, &id)?;
            let acts = matches!(&operation.plan, Plan::Tool(plan) if !plan.read_only);
            if acts && operation.is_live() {
                let message =
                    "This was pending in a backup, and may have been done since. The owner has dropped it.";
                settle::refuse(cx, &operation, Failure::new(Code::OutcomeUnknown, message))?;
            } else {
                settle::cancel(cx, &id)?;
            }
        }
        let (family, reason) = (Scope::Run(root), "it was pending in a backup, and was dropped.");
        if !family::active_within(cx, &family)?.is_empty() {
            control::apply(
                cx,
                &Order::new(&family, ControlAction::Abort, Who::Person, Some(reason), cx.now),
            )?;
        }
    }
    Ok(())
}

pub fn count_held(db: &Db) -> Result<usize> {
    held(db).map(|held| held.len())
}

pub fn latest_backup(db: &Db) -> Result<Option<(Millis, String)>> {
    let line = db.lines(Lines::ALL.of_kinds(&["backed_up"]).newest(1))?.pop();
    line.map(|line| match line.record() {
        Ok(Record::BackedUp { path, taken }) => Ok((taken, path)),
        _ => Err(damaged(format_args!("line {} is no backup", line.seq))),
    })
    .transpose()
}

pub fn describe(db: &Db) -> Result<BackupsAnswer> {
    let gap = |line: Line| match line.record() {
        Ok(Record::Restored { taken }) => Ok(Gap { from: taken, to: line.t, after: line.seq - 1 }),
        _ => Err(damaged(format_args!("line {} is no restore", line.seq))),
    };
    let operation = |operation: Operation| {
        let (tool, subject) = match operation.plan {
            Plan::Model(_) => ("model".into(), None),
            Plan::Tool(plan) => (plan.capability, plan.subject),
        };
        let subject = subject.map(|subject| db.text_start(&subject, 300)).transpose()?.flatten();
        Ok(HeldOperation { operation: operation.id, tool, subject })
    };
    let work = |(run, operations): (RunId, Vec<Operation>)| {
        let task = db.text_start(&runs::get(db, &run)?.task, 1000)?.unwrap_or_default();
        let operations = operations.into_iter().map(operation).collect::<Result<_>>()?;
        Ok(HeldWork { run, task: wire::reading::title_in(&task), operations })
    };
    let restores = db.list("WHERE kind = 'restored' ORDER BY seq DESC LIMIT 100", ())?;
    Ok(BackupsAnswer {
        bytes: None,
        latest: latest_backup(db)?,
        gaps: restores.into_iter().map(gap).collect::<Result<_>>()?,
        held: held(db)?.into_iter().map(work).collect::<Result<_>>()?,
    })
}
