//! Outside shelves: folders of skills that the owner or another program keeps.

use std::path::Path;

use engine::prelude::*;
use kernel::skill::{Audit, Found, Shelf, Unloadable};
use wire::OutsideShelf;

use super::audits;

const MAX_SHELVES: usize = 16;

/// `path` has had its links resolved by the caller. There is an audit for each skill, in their order.
pub fn add(cx: &Cx, path: &str, found: &Found, audited: &[Audit]) -> Result<()> {
    agents::outside_home(cx, path)?;
    if let Some(agent) = agents::all(cx)?.into_iter().find(|agent| overlap(path, &agent.workspace)) {
        fail!(
            NotAllowed,
            "{path} overlaps the workspace of {}, so a run could rewrite the skills of every agent. Install from it instead.",
            agent.name
        );
    }
    cx.fire(super::Linking, |check| check(cx, path))?;
    if paths(cx)?.iter().filter(|other| *other != path).count() >= MAX_SHELVES {
        fail!(Limit, "A home may have {MAX_SHELVES} outside shelves. Remove one first.");
    }
    for (skill, audit) in found.skills.iter().zip(audited) {
        audits::record(cx, &skill.name, audit)?;
    }
    cx.act(Action::Listen);
    take(cx, Who::Person, path, found)
}

pub(crate) fn overlap(one: &str, other: &str) -> bool {
    Path::new(one).starts_with(other) || Path::new(other).starts_with(one)
}

/// Refuses a folder to work in from which a run could rewrite the skills of every agent.
pub(super) fn off_shelves(db: &Db, folder: &str) -> Result<()> {
    if let Some(shelf) = paths(db)?.iter().find(|shelf| overlap(folder, shelf)) {
        fail!(
            NotAllowed,
            "{folder} overlaps the linked skills in {shelf}, which no run may change. Use another folder."
        );
    }
    Ok(())
}

/// What a later look has found. The shelf may have been removed meanwhile.
pub fn seen(cx: &Cx, path: &str, found: &Found) -> Result<()> {
    if unloadable(cx, path)?.is_some() { take(cx, Who::Host, path, found) } else { Ok(()) }
}

fn take(cx: &Cx, by: Who, path: &str, found: &Found) -> Result<()> {
    let (shelf, place, mut flaws) =
        (Shelf::Outside(path.into()), Place::home(by.clone()), found.unloadable.clone());
    for name in super::names_on(cx, &shelf)? {
        if found.skills.iter().all(|skill| skill.name != name) {
            super::unshelve(cx, by.clone(), &shelf, &name)?;
        }
    }
    for skill in &found.skills {
        match refusable(super::shelve(cx, &place, &shelf, skill, None))? {
            Ok(Some(before)) if before == skill.digest => {}
            Ok(_) => audits::tell_if_stale(cx, &skill.name, &skill.digest)?,
            Err(failure) => {
                flaws.push(Unloadable { place: skill.place.clone(), line: None, cause: failure.message })
            }
        }
    }
    let flaws = cx.put(&Scope::Home, &json(&flaws))?;
    if unloadable(cx, path)?.as_ref() != Some(&flaws) {
        cx.run(
            "INSERT INTO outside_shelves VALUES (?1, ?2) ON CONFLICT (path) DO UPDATE SET unloadable = ?2",
            (path, &flaws),
        )?;
        cx.append(place, &Record::ShelfSet { path: path.into(), unloadable: flaws })?;
    }
    Ok(())
}

pub fn remove(cx: &Cx, path: &str) -> Result<()> {
    if cx.run("DELETE FROM outside_shelves WHERE path = ?1", (path,))? == 0 {
        fail!(NotFound => Remedy::See(Things::Skills), "{path} is no outside shelf.");
    }
    super::clear(cx, &Shelf::Outside(path.into()))?;
    cx.act(Action::Listen);
    cx.append(Place::home(Who::Person), &Record::ShelfRemoved { path: path.into() }).map(drop)
}

fn unloadable(db: &Db, path: &str) -> Result<Option<Locator>> {
    db.value("SELECT unloadable FROM outside_shelves WHERE path = ?1", (path,))
}

pub fn paths(db: &Db) -> Result<Vec<String>> {
    db.column("SELECT path FROM outside_shelves ORDER BY path", ())
}

pub(super) fn list(db: &Db) -> Result<Vec<OutsideShelf>> {
    let shown = |(path, flaws): (String, Locator)| Ok(OutsideShelf { path, unloadable: db.parsed(&flaws)? });
    db.all("SELECT path, unloadable FROM outside_shelves ORDER BY path", ())?.into_iter().map(shown).collect()
}
