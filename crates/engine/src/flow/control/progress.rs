//! What became of the work that a control covers. Stopped is recorded only on a worker's evidence.

use kernel::ControlId;
use store::prelude::*;

use crate::Cx;
use crate::agenda::{self, ItemKind};
use crate::state::controls::{self, Control};

/// A worker saw its work end at this time, which may be long before its report can be filed.
pub fn witness(cx: &Cx, operation: &OperationId, ended: Millis) -> Result<()> {
    if !any_running(cx)? {
        return Ok(());
    }
    cx.run("UPDATE covered SET ended = ?2 WHERE operation = ?1 AND seen = 'running'", (operation, ended))
        .map(drop)
}

/// An operation is no longer in flight. Whether anyone saw it stop is another fact.
pub(crate) fn observe(cx: &Cx, operation: &OperationId, seen: bool) -> Result<()> {
    if !any_running(cx)? {
        return Ok(());
    }
    let seen = if seen { "stopped" } else { "unknown" };
    cx.run(
        "UPDATE covered SET seen = ?2, ended = coalesce(ended, ?3) WHERE operation = ?1 AND seen = 'running'",
        (operation, seen, cx.now),
    )
    .map(drop)
}

fn any_running(db: &Db) -> Result<bool> {
    db.kept((), || db.exists("SELECT 1 FROM covered WHERE seen = 'running'", ()))
}

/// The controls of whose work none is still running.
pub(crate) const FINISHED: ItemKind = ItemKind {
    what: "record the end of the control",
    due: |cx, most| {
        let finished = "SELECT 0, id FROM controls c WHERE cleaned IS NULL
                        AND NOT EXISTS (SELECT 1 FROM covered WHERE control = c.id AND seen = 'running') ORDER BY seq";
        agenda::listed(cx, finished, most)
    },
    perform: |cx, id| close(cx, id.to_owned().into()),
};

/// The agenda does this too, but not where no work may start.
pub(crate) fn follow_up(cx: &Cx) -> Result<()> {
    agenda::finish(cx, &FINISHED)
}

fn close(cx: &Cx, id: ControlId) -> Result<()> {
    let requested = controls::get(cx, &id)?.requested;
    if !cx.exists("SELECT 1 FROM covered WHERE control = ?1 AND seen = 'unknown'", (&id,))? {
        let (last,): (Option<Millis>,) =
            cx.one("SELECT max(ended) FROM covered WHERE control = ?1", (&id,))?;
        let at = last.unwrap_or(cx.now).max(requested);
        cx.run("UPDATE controls SET stopped = ?2 WHERE id = ?1", (&id, at))?;
        cx.append(Place::home(Who::Host), &Record::ControlStopped { control: id.clone(), at })?;
    }
    cx.run("UPDATE controls SET cleaned = ?2 WHERE id = ?1", (&id, cx.now))?;
    cx.append(Place::home(Who::Host), &Record::ControlCleaned { control: id }).map(drop)
}

pub fn describe(db: &Db, id: &ControlId) -> Result<wire::Control> {
    shown(db, controls::get(db, id)?)
}

pub fn holds(db: &Db) -> Result<Vec<wire::Control>> {
    controls::all_in_force(db)?.into_iter().map(|control| shown(db, control)).collect()
}

pub fn list(db: &Db) -> Result<Vec<wire::Control>> {
    let others = db.list("WHERE NOT in_force ORDER BY seq DESC LIMIT 50", ())?;
    controls::all_in_force(db)?.into_iter().chain(others).map(|control| shown(db, control)).collect()
}

fn shown(db: &Db, control: Control) -> Result<wire::Control> {
    let Control {
        id,
        target,
        action,
        source,
        grant,
        reason,
        requested,
        accepted,
        stopped,
        cleaned,
        lifted,
        ..
    } = control;
    let covered =
        |seen: &str| db.column("SELECT operation FROM covered WHERE control = ?1 AND seen = ?2", (&id, seen));
    let (running, unknown, reason) =
        (covered("running")?, covered("unknown")?, reason.map(|reason| db.text(&reason)).transpose()?);
    Ok(wire::Control {
        id,
        target,
        action,
        source,
        grant,
        reason,
        requested,
        accepted,
        stopped,
        cleaned,
        lifted,
        running,
        unknown,
    })
}
