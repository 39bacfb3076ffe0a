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
    }
}

impl Grant {
    pub(crate) fn terms(&self) -> Terms {
        let Self { holder, right, object, mode, when_marked, until, .. } = self.clone();
        Terms { holder, right, object, mode, when_marked, until }
    }
}

pub(crate) fn insert(
    cx: &Cx,
    terms: Terms,
    purpose: Option<&str>,
    preset: Option<GrantPreset>,
) -> Result<GrantId> {
    let id: GrantId = cx.mint();
    let seq =
        cx.append(Place::home(Who::Person), &Record::GrantGiven { grant: id.clone(), terms: terms.clone() })?;
    let Terms { holder, right, object, mode, when_marked, until } = terms;
    cx.run(
        "INSERT INTO grants VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)",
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
            Who::Person,
            cx.now,
            seq,
        ),
    )?;
    Ok(id)
}

pub(crate) fn remove(cx: &Cx, id: &GrantId) -> Result<()> {
    cx.run("DELETE FROM grants WHERE id = ?1", (id,))?;
    cx.append(Place::home(Who::Person), &Record::GrantRevoked { grant: id.clone() }).map(drop)
}

pub fn forget_scope(cx: &Cx, holder: &Scope) -> Result<()> {
    cx.column::<GrantId>("SELECT id FROM grants WHERE holder = ?1", (holder,))?
        .iter()
        .try_for_each(|id| remove(cx, id))
}

pub fn list(db: &Db, now: Millis) -> Result<Vec<wire::Grant>> {
    let describe = |grant: Grant| {
        let (terms, Grant { id, purpose, preset, given_by, given, .. }) = (grant.terms(), grant);
        wire::Grant {
            id,
            terms,
            purpose,
            preset: preset.and_then(|name| kernel::from_name(&name).ok()),
            given_by,
            given,
        }
    };
    Ok(db.list("WHERE until IS NULL OR until > ?1 ORDER BY seq", (now,))?.into_iter().map(describe).collect())
}

pub(crate) fn of_right(db: &Db, right: Right) -> Result<std::sync::Arc<[Grant]>> {
    db.kept(right, || Ok(db.list("WHERE \"right\" = ?1 ORDER BY seq", (right,))?.into()))
}
