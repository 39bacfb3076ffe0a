//! Grants: what agents may do, and when they must ask.

use kernel::authority::{Mode, Terms};
use kernel::name_of;
use store::prelude::*;
use wire::GrantPreset;

use crate::Cx;

table! {
    pub struct Grant in "grants" {
        pub id: GrantId,
        pub holder: Scope,
        pub right: Right,
        pub object: String,
        pub mode: Mode,
        pub when_marked: bool,
        pub until: Option<Millis>,
        pub purpose: Option<String>,
        pub preset: Option<String>,
        pub given_by: Who,
        pub given: Millis,
        pub seq: Seq,
        pub no_delegates: bool,
        pub parent: Option<GrantId>,
    }
}

impl Grant {
    pub(crate) fn terms(&self) -> Terms {
        let Self { holder, right, object, mode, when_marked, until, no_delegates, .. } = self.clone();
        Terms { holder, right, object, mode, when_marked, until, no_delegates }
    }
}

pub(crate) fn insert(
    cx: &Cx,
    terms: Terms,
    purpose: Option<&str>,
    preset: Option<GrantPreset>,
) -> Result<GrantId> {
    add(cx, terms, (purpose, preset), (Who::Person, None))
}

/// A part of `parent`, for a delegate.
pub(crate) fn pass_on(cx: &Cx, by: Who, parent: &GrantId, terms: Terms) -> Result<GrantId> {
    add(cx, terms, (None, None), (by, Some(parent)))
}

fn add(
    cx: &Cx,
    terms: Terms,
    (purpose, preset): (Option<&str>, Option<GrantPreset>),
    (by, parent): (Who, Option<&GrantId>),
) -> Result<GrantId> {
    let id: GrantId = cx.mint();
    let given = Record::GrantGiven { grant: id.clone(), terms: terms.clone(), parent: parent.cloned() };
    let seq = cx.append(Place::home(by.clone()), &given)?;
    let Terms { holder, right, object, mode, when_marked, until, no_delegates } = terms;
    cx.run(
        "INSERT INTO grants VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, false, NULL)",
        (
            &id,
            holder,
            right,
            object,
            mode,
            when_marked,
            until,
            purpose,
            preset.as_ref().map(name_of),
            by,
            cx.now,
            seq,
        ),
    )?;
    if no_delegates || parent.is_some() {
        cx.run(
            "UPDATE grants SET no_delegates = ?2, parent = ?3 WHERE id = ?1",
            (&id, no_delegates, parent),
        )?;
    }
    Ok(id)
}

/// A delegate's only ends, and keeps its row, so that taking its last one does not give it all of its parent's.
pub(crate) fn remove(cx: &Cx, id: &GrantId) -> Result<()> {
    cx.run("DELETE FROM grants WHERE id = ?1 AND parent IS NULL", (id,))?;
    cx.run("UPDATE grants SET until = 0 WHERE id = ?1", (id,))?;
    cx.append(Place::home(Who::Person), &Record::GrantRevoked { grant: id.clone() }).map(drop)
}

/// Whether a run has only the grants that were passed on to it.
pub(crate) fn is_narrowed(db: &Db, run: &RunId) -> Result<bool> {
    db.kept(run, || {
        db.exists("SELECT 1 FROM grants WHERE holder = ?1 AND parent IS NOT NULL", (Scope::Run(run.clone()),))
    })
}

/// Called when a run and all that descend from it have ended.
pub(crate) fn forget_run(cx: &Cx, run: &RunId) -> Result<()> {
    let holders: Vec<Scope> =
        cx.kept((), || cx.column("SELECT DISTINCT holder FROM grants ORDER BY holder", ()))?;
    let run = Scope::Run(run.clone());
    if holders.contains(&run) {
        cx.run("DELETE FROM grants WHERE holder = ?1", (run,))?;
    }
    Ok(())
}

/// How many have run out. With the grants themselves, that decides which of them hold.
pub(crate) fn lapsed(db: &Db, now: Millis) -> Result<usize> {
    let ends: Vec<Millis> =
        db.kept((), || db.column("SELECT until FROM grants WHERE until IS NOT NULL ORDER BY until", ()))?;
    Ok(ends.partition_point(|until| *until <= now))
}

pub fn forget_scope(cx: &Cx, holder: &Scope) -> Result<()> {
    cx.column::<GrantId>("SELECT id FROM grants WHERE holder = ?1", (holder,))?
        .iter()
        .try_for_each(|id| remove(cx, id))
}

pub fn list(db: &Db, now: Millis) -> Result<Vec<wire::Grant>> {
    let describe = |grant: Grant| {
        let (terms, Grant { id, purpose, preset, given_by, given, parent, .. }) = (grant.terms(), grant);
        wire::Grant {
            id,
            terms,
            purpose,
            preset: preset.and_then(|name| kernel::from_name(&name).ok()),
            given_by,
            given,
            parent,
        }
    };
    Ok(db.list("WHERE until IS NULL OR until > ?1 ORDER BY seq", (now,))?.into_iter().map(describe).collect())
}

pub(crate) fn of_right(db: &Db, right: Right) -> Result<std::sync::Arc<[Grant]>> {
    db.kept(right, || Ok(db.list("WHERE \"right\" = ?1 ORDER BY seq", (right,))?.into()))
}
