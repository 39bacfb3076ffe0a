//! The controls that have been given, and which of them are in force.

use kernel::ControlId;
use kernel::control::ControlAction;
use store::prelude::*;

use super::minds;
use super::runs::Run;

/// The controls under which nothing starts.
pub const HOLDS: &[ControlAction] = &[ControlAction::Block, ControlAction::Pause];

table! {
    pub struct Control in "controls" {
        pub id: ControlId,
        pub target: Scope,
        pub action: ControlAction,
        pub source: Who,
        pub mind: Option<MindId>,
        pub grant: Option<GrantId>,
        pub reason: Option<Locator>,
        pub work: Option<String>,
        pub requested: Millis,
        pub accepted: Millis,
        pub stopped: Option<Millis>,
        pub cleaned: Option<Millis>,
        pub lifted: Option<Millis>,
        pub in_force: bool,
    }
}

pub(crate) fn get(db: &Db, id: &ControlId) -> Result<Control> {
    match db.find("WHERE id = ?1", (id,))? {
        Some(control) => Ok(control),
        None => fail!(NotFound => Remedy::See(Things::Controls), "There is no control {id}."),
    }
}

pub(crate) fn all_in_force(db: &Db) -> Result<Vec<Control>> {
    db.kept((), || db.list("WHERE in_force ORDER BY seq", ()))
}

pub fn in_force(db: &Db, run: &Run, actions: &[ControlAction]) -> Result<Option<Control>> {
    Ok(all_in_force(db)?
        .into_iter()
        .find(|control| actions.contains(&control.action) && run.scopes().contains(&control.target)))
}

/// Whether a block or a pause covers all of a mind's work.
pub fn holds_mind(db: &Db, mind: &minds::Mind) -> Result<bool> {
    let scopes = mind.scopes();
    Ok(all_in_force(db)?
        .iter()
        .any(|control| HOLDS.contains(&control.action) && scopes.contains(&control.target)))
}

pub fn given_by(db: &Db, mind: &MindId) -> Result<Vec<(ControlId, ControlAction, Scope)>> {
    db.all("SELECT id, action, target FROM controls WHERE in_force AND mind = ?1 ORDER BY seq", (mind,))
}

pub fn is_muted(db: &Db, run: &kernel::RunId) -> Result<bool> {
    Ok(in_force(db, &super::runs::get(db, run)?, &[ControlAction::Mute])?.is_some())
}
