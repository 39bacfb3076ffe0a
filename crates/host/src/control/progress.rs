//! What became of the work that a control covers. Stopped is recorded only on a worker's evidence.

use kernel::record::{Place, Record};
use kernel::run::Who;
use kernel::{ControlId, Millis, OperationId};
use store::Db;

use super::Control;
use crate::{Cx, Result};

/// A worker saw its work end at this time, which may be long before its report can be filed.
pub fn witness(cx: &Cx, operation: &OperationId, ended: Millis) -> Result<()> {
    cx.run("UPDATE covered SET ended = ?2 WHERE operation = ?1 AND seen = 'running'", (operation, ended))
        .map(drop)
}

/// An operation is no longer in flight. Whether anyone saw it stop is another fact.
pub(crate) fn observe(cx: &Cx, operation: &OperationId, seen: bool) -> Result<()> {
    let seen = if seen { "stopped" } else { "unknown" };
    cx.run(
        "UPDATE covered SET seen = ?2, ended = coalesce(ended, ?3) WHERE operation = ?1 AND seen = 'running'",
        (operation, seen, cx.now),
    )
    .map(drop)
}

pub(crate) fn follow_up(cx: &Cx) -> Result<()> {
    for (id, requested) in cx.all::<(ControlId, Millis)>(
        "SELECT id, requested FROM controls WHERE cleaned IS NULL ORDER BY seq",
        (),
    )? {
        let any =
            |seen: &str| cx.exists("SELECT 1 FROM covered WHERE control = ?1 AND seen = ?2", (&id, seen));
        if any("running")? {
            continue;
        }
        if !any("unknown")? {
            let (last,): (Option<Millis>,) =
                cx.one("SELECT max(ended) FROM covered WHERE control = ?1", (&id,))?;
            let at = last.unwrap_or(cx.now).max(requested);
            cx.run("UPDATE controls SET stopped = ?2 WHERE id = ?1", (&id, at))?;
            cx.append(Place::home(Who::Host), &Record::ControlStopped { control: id.clone(), at })?;
        }
        cx.run("UPDATE controls SET cleaned = ?2 WHERE id = ?1", (&id, cx.now))?;
        cx.append(Place::home(Who::Host), &Record::ControlCleaned { control: id })?;
    }
    Ok(())
}

pub fn describe(db: &Db, id: &ControlId) -> Result<wire::Control> {
    shown(db, super::get(db, id)?)
}

pub fn holds(db: &Db) -> Result<Vec<wire::Control>> {
    super::all_in_force(db)?.into_iter().map(|control| shown(db, control)).collect()
}

pub fn list(db: &Db) -> Result<Vec<wire::Control>> {
    let others = db.list("WHERE NOT in_force ORDER BY seq DESC LIMIT 50", ())?;
    super::all_in_force(db)?.into_iter().chain(others).map(|control| shown(db, control)).collect()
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
