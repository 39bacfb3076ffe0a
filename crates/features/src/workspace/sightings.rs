//! How each file was when a model last saw it, so that its write does not undo a change made since.

use std::path::{Path, PathBuf};

use engine::prelude::*;
use engine::state::conversations::choices;

/// Code that calls these tools decides for itself what it may overwrite.
fn path(cx: &Cx, run: &Run, plan: &ToolPlan) -> Result<Option<Locator>> {
    let is_file_tool =
        matches!(catalogue::traits(cx.facts, plan).works_on, WorksOn::FileText | WorksOn::FileChange);
    let Some(subject) = plan.subject.as_ref().filter(|_| is_file_tool && plan.proposal.is_some()) else {
        return Ok(None);
    };
    let named = cx.text(subject)?;
    if !named.starts_with('/') {
        return Ok(Some(subject.clone()));
    }
    // A model names one file now by its absolute path, and now from the workspace.
    let workspace = choices::workspace_of_run(cx, run)?;
    let inside: PathBuf =
        Path::new(&named).strip_prefix(workspace).unwrap_or(named.as_ref()).iter().collect();
    cx.put(&run.conversation, &inside.to_string_lossy()).map(Some)
}

pub(super) fn last(cx: &Cx, run: &Run, plan: &ToolPlan) -> Result<Option<String>> {
    if plan.read_only {
        return Ok(None);
    }
    let Some(path) = path(cx, run, plan)? else { return Ok(None) };
    cx.value("SELECT stamp FROM sightings WHERE conversation = ?1 AND path = ?2", (&run.conversation, path))
}

pub(super) fn note(cx: &Cx, run: &Run, plan: &ToolPlan, stamp: &str) -> Result<()> {
    let Some(path) = path(cx, run, plan)? else { return Ok(()) };
    let note =
        "INSERT INTO sightings VALUES (?1, ?2, ?3) ON CONFLICT (conversation, path) DO UPDATE SET stamp = ?3";
    cx.run(note, (&run.conversation, path, stamp)).map(drop)
}
