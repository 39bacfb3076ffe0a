//! How each file was when a model last saw it, so that its write does not undo a change made since.

use store::Db;

use super::ToolPlan;
use crate::runs::Run;
use crate::{Cx, Result};

/// Code that calls these tools decides for itself what it may overwrite.
fn path(plan: &ToolPlan) -> Option<&kernel::Locator> {
    let is_file_tool = ["read", "write", "edit"].contains(&&*plan.capability);
    plan.subject.as_ref().filter(|_| is_file_tool && plan.proposal.is_some())
}

pub(super) fn last(db: &Db, run: &Run, plan: &ToolPlan) -> Result<Option<String>> {
    let Some(path) = path(plan).filter(|_| !plan.read_only) else { return Ok(None) };
    db.value("SELECT stamp FROM sightings WHERE conversation = ?1 AND path = ?2", (&run.conversation, path))
}

pub(super) fn note(cx: &Cx, run: &Run, plan: &ToolPlan, stamp: &str) -> Result<()> {
    let Some(path) = path(plan) else { return Ok(()) };
    let note =
        "INSERT INTO sightings VALUES (?1, ?2, ?3) ON CONFLICT (conversation, path) DO UPDATE SET stamp = ?3";
    cx.run(note, (&run.conversation, path, stamp)).map(drop)
}
