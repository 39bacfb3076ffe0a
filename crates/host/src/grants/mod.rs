//! Grants: what agents may do, and when they must ask.

mod addresses;
pub mod approvals;
mod checks;
mod given;
pub(crate) mod marks;
pub mod presets;
pub(crate) mod ruling;

use kernel::authority::{Mode, Right, Terms};
use kernel::record::{Place, Record};
use kernel::run::Who;
use kernel::{GrantId, Millis, Scope, Seq, fail, name_of};
use store::{Db, table};
use wire::{GrantPreset, GrantsAnswer};

use crate::{Cx, Result, agents, models, runs, secrets};

table! {
    struct Grant in "grants" {
        id: GrantId,
        holder: Scope,
        right: Right,
        object: String,
        mode: Mode,
        when_marked: bool,
        until: Option<Millis>,
        purpose: Option<String>,
        preset: Option<String>,
        given_by: Who,
        given: Millis,
        seq: Seq,
    }
}

/// A folder's path has had its links resolved by the caller.
pub fn give(cx: &Cx, terms: Terms, purpose: Option<&str>) -> Result<GrantId> {
    if !matches!(terms.holder, Scope::Home | Scope::Agent(_) | Scope::Mind(_) | Scope::Person(_)) {
        fail!(Invalid, "A grant is held by the home, an agent, a mind or a person.");
    }
    runs::scopes_around(cx, &terms.holder)?;
    if terms.until.is_some_and(|until| until <= cx.now) {
        fail!(Invalid, "That grant would have ended already. Give a later time.");
    }
    if purpose.is_some_and(|purpose| purpose.len() > 1024) {
        fail!(TooLarge, "A grant's purpose may hold 1 KiB.");
    }
    if terms.mode == Mode::Ask && matches!(terms.right, Right::FolderRead | Right::FolderWrite) {
        fail!(
            NotSupported,
            "A command cannot pause to ask about a folder. Allow the folder, or ask about `exec`."
        );
    }
    let terms = Terms { object: checked_object(cx, terms.right, terms.object.trim())?, ..terms };
    let id = insert(cx, terms, purpose, None)?;
    approvals::reconsider(cx).map(|()| id)
}

pub(crate) fn checked_object(cx: &Cx, right: Right, object: &str) -> Result<String> {
    let origin = |text: &str| match origin_of(text) {
        Some(origin) => Ok(origin),
        None => fail!(
            Invalid,
            "{text:?} is not an origin. Give one such as https://example.com or https://*.example.com, with no path."
        ),
    };
    match (right, object) {
        (
            Right::Model
            | Right::Read
            | Right::Write
            | Right::Exec
            | Right::Network
            | Right::Fetch
            | Right::Send
            | Right::Control
            | Right::Schedule
            | Right::Message
            | Right::Recall
            | Right::Remember
            | Right::Forget
            | Right::Retrieval
            | Right::Mcp
            | Right::Program,
            "*",
        ) => Ok("*".into()),
        (Right::Remember, part) if part.eq_ignore_ascii_case("profile") => Ok(part.to_lowercase()),
        (Right::Remember, _) => fail!(Invalid, "The right `remember` takes * or profile."),
        (Right::Program, part) if ["instructions", "skill"].contains(&&*part.to_lowercase()) => {
            Ok(part.to_lowercase())
        }
        (Right::Program, _) => fail!(Invalid, "The right `program` takes *, instructions or skill."),
        (Right::Message, name) => Ok(crate::channels::get(cx, name)?.name),
        (Right::Mcp, name) if name.contains('_') => {
            Ok(cx.facts.catalogue.find(cx, name, crate::catalogue::Caller::Model)?.descriptor().name.clone())
        }
        (Right::Mcp, label) => Ok(crate::mcp::get(cx, label)?.label),
        (Right::Retrieval, name) => Ok(crate::retrieval::providers::get(cx, name)?.name),
        (Right::Model, name) => Ok(models::get(cx, name)?.name),
        (Right::Fetch | Right::Send, text) => origin(text),
        (Right::FolderRead | Right::FolderWrite, path) => agents::outside_home(cx, path),
        (Right::SecretRelease, name) => Ok(secrets::get(cx, name)?.name),
        (Right::SecretProxy, text) => match text.split_once('@') {
            Some((name, target)) => Ok(format!("{}@{}", secrets::get(cx, name)?.name, origin(target)?)),
            None => fail!(
                Invalid,
                "Name the secret and where it may go, such as GITHUB_TOKEN@https://api.github.com."
            ),
        },
        (
            Right::Read
            | Right::Write
            | Right::Exec
            | Right::Network
            | Right::Control
            | Right::Schedule
            | Right::Recall
            | Right::Forget,
            _,
        ) => {
            fail!(Invalid, "The right `{}` has no narrower object than *.", name_of(&right))
        }
    }
}

/// An origin or an origin pattern, spelled as needs are. A bare host means HTTPS.
pub(crate) fn origin_of(text: &str) -> Option<String> {
    let (scheme, host) = text.split_once("://").unwrap_or(("https", text));
    let (wildcard, host) = host.strip_prefix("*.").map_or(("", host), |domain| ("*.", domain));
    let url = url::Url::parse(&format!("{scheme}://{host}")).ok()?;
    let origin = url.origin().ascii_serialization();
    let bare = ["http", "https"].contains(&url.scheme())
        && url.as_str() == format!("{origin}/")
        && !origin.contains('*');
    bare.then(|| origin.replacen("://", &format!("://{wildcard}"), 1))
}

fn insert(cx: &Cx, terms: Terms, purpose: Option<&str>, preset: Option<GrantPreset>) -> Result<GrantId> {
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

pub fn revoke(cx: &Cx, id: &GrantId) -> Result<()> {
    remove(cx, id)?;
    approvals::reconsider(cx)
}

fn remove(cx: &Cx, id: &GrantId) -> Result<()> {
    if cx.run("DELETE FROM grants WHERE id = ?1", (id,))? == 0 {
        fail!(NotFound, "There is no grant {id}. `abide grant list` shows them.");
    }
    cx.append(Place::home(Who::Person), &Record::GrantRevoked { grant: id.clone() }).map(drop)
}

pub(crate) fn forget_scope(cx: &Cx, holder: &Scope) -> Result<()> {
    cx.column::<GrantId>("SELECT id FROM grants WHERE holder = ?1", (holder,))?
        .iter()
        .try_for_each(|id| remove(cx, id))
}

pub(crate) fn revoke_for_secret(cx: &Cx, name: &str) -> Result<()> {
    cx.list::<Grant>("WHERE \"right\" IN (?1, ?2)", (Right::SecretProxy, Right::SecretRelease))?
        .iter()
        .filter(|grant| grant.object.split('@').next().is_some_and(|named| named.eq_ignore_ascii_case(name)))
        .try_for_each(|grant| revoke(cx, &grant.id))
}

pub(crate) fn revoke_for_server(cx: &Cx, label: &str) -> Result<()> {
    cx.list::<Grant>("WHERE \"right\" = ?1", (Right::Mcp,))?
        .iter()
        .filter(|grant| kernel::mcp::label_in(&grant.object) == label)
        .try_for_each(|grant| revoke(cx, &grant.id))
}

pub fn list(db: &Db, now: Millis) -> Result<GrantsAnswer> {
    let describe = |grant: Grant| {
        let Grant { id, holder, right, object, mode, when_marked, until, purpose, given_by, given, .. } =
            grant;
        let preset = grant.preset.and_then(|name| kernel::from_name(&name).ok());
        wire::Grant {
            id,
            terms: Terms { holder, right, object, mode, when_marked, until },
            purpose,
            preset,
            given_by,
            given,
        }
    };
    let grants: Vec<wire::Grant> = db
        .list("WHERE until IS NULL OR until > ?1 ORDER BY seq", (now,))?
        .into_iter()
        .map(describe)
        .collect();
    Ok(GrantsAnswer { preset: grants.iter().find_map(|grant| grant.preset), grants })
}
