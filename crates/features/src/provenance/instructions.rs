//! A folder's `AGENTS.md`, as the owner last had it.

use std::path::Path;

use engine::prelude::*;

table! {
    struct Watched in "instruction_files" {
        folder: String,
        accepted: Locator,
        /// What the file says instead, since a doubted call.
        held: Option<Locator>,
    }
}

fn topic(folder: &str, held: &Locator) -> String {
    format!("instructions {folder} {held}")
}

fn watched(db: &Db, folder: &str) -> Result<Option<Watched>> {
    db.kept(folder, || db.find("WHERE folder = ?1", (folder,)))
}

/// The file has this text now. A change is the owner's, unless a doubted call may have made it or one is still held.
pub(super) fn watch(cx: &Cx, folder: &str, text: &str) -> Result<()> {
    let text = cx.put(&Scope::Home, text)?;
    let Some(Watched { accepted, held, .. }) = watched(cx, folder)? else {
        return cx.insert(&Watched { folder: folder.into(), accepted: text, held: None });
    };
    let is_doubted = || {
        Ok::<_, Failure>(
            held.is_some()
                || cx.exists("SELECT 1 FROM doubted_calls WHERE ended IS NULL AND folder = ?1", (folder,))?,
        )
    };
    let (accepted, now) = match text != accepted && is_doubted()? {
        true => (accepted, Some(text)),
        false if text == accepted && held.is_none() => return Ok(()),
        false => (text, None),
    };
    if now != held {
        held.iter().try_for_each(|old| notices::withdraw(cx, &topic(folder, old)))?;
    }
    if let Some(now) = &now {
        let told = format!(
            "The instructions in {folder} (AGENTS.md or CLAUDE.md) were changed by a run that had read outside text. Agents keep to the earlier ones until you accept the change."
        );
        notices::advise(cx, &topic(folder, now), None, &told, Some(&Remedy::ReviewInstructions))?;
    }
    cx.run("UPDATE instruction_files SET accepted = ?2, held = ?3 WHERE folder = ?1", (folder, accepted, now))
        .map(drop)
}

/// Nobody has seen how the doubted calls of the last host left their folders, so the next change there is held.
pub(super) fn doubt_all(cx: &Cx) -> Result<()> {
    cx.run("UPDATE instruction_files SET held = accepted WHERE held IS NULL AND folder IN (SELECT folder FROM doubted_calls WHERE ended IS NULL)", ()).map(drop)
}

/// What a prompt gets for the file's text, if not that. A worktree's copy says nothing of the folder's own file.
pub(super) fn in_place_of(cx: &Cx, folder: &str, text: &str, is_copy: bool) -> Result<Option<String>> {
    if !is_copy && watched(cx, folder)?.is_some() {
        watch(cx, folder, text)?;
    }
    watched(cx, folder)?.filter(|it| it.held.is_some()).map(|it| cx.text(&it.accepted)).transpose()
}

pub fn is_file(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| ["AGENTS.md", "CLAUDE.md"].iter().any(|it| name.eq_ignore_ascii_case(it)))
}

/// `path` is the file, or a folder at or above it.
pub(super) fn accept(cx: &Cx, path: &Path, revision: Option<&str>) -> Result<()> {
    let is_file = is_file(path);
    for Watched { folder, held, .. } in cx.list::<Watched>("WHERE held IS NOT NULL", ())? {
        let Some(held) = held.filter(|_| {
            Path::new(&folder).starts_with(path) || (is_file && path.parent() == Some(folder.as_ref()))
        }) else {
            continue;
        };
        if revision.is_some_and(|seen| seen != held.0) {
            fail!(
                Conflict,
                "Those instructions have been changed again, so nothing was accepted. Look at them once more."
            );
        }
        notices::withdraw(cx, &topic(&folder, &held))?;
        cx.run("UPDATE instruction_files SET accepted = held, held = NULL WHERE folder = ?1", (folder,))?;
    }
    Ok(())
}

/// Each folder with its accepted text and its held one.
pub fn held(db: &Db) -> Result<Vec<(String, Locator, Locator)>> {
    db.all("SELECT folder, accepted, held FROM instruction_files WHERE held <> accepted ORDER BY folder", ())
}
