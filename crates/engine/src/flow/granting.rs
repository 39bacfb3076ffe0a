//! Giving and revoking grants. What waits for approval is then looked at again.

use kernel::authority::{Mode, Terms};
use kernel::name_of;
use store::prelude::*;

use super::approvals;
use super::hooks::{Objects, SecretRevoked};
use crate::state::grants::Grant;
use crate::state::runs::family;
use crate::state::settings::values;
use crate::state::{agents, grants, models, secrets};
use crate::{Action, Cx, Sealed};

/// The grants go too, so that none attaches to a later secret of the same name.
pub fn revoke_secret(cx: &Cx, name: &str) -> Result<()> {
    let Sealed { id, name, .. } = secrets::get(cx, name)?;
    secrets::retire(cx, &id)?;
    cx.run("DELETE FROM secrets WHERE id = ?1", (&id,))?;
    cx.act(Action::Listen);
    let is_of_it =
        |object: &str| object.split('@').next().is_some_and(|named| named.eq_ignore_ascii_case(&name));
    revoke_where(cx, &[Right::SecretProxy, Right::SecretRelease], is_of_it)?;
    cx.fire(SecretRevoked, |handle| handle(cx, &name))?;
    cx.append(Place::home(Who::Person), &Record::SecretRevoked { secret: id, name }).map(drop)
}

/// A folder's path has had its links resolved by the caller.
pub fn give(cx: &Cx, terms: Terms, purpose: Option<&str>) -> Result<GrantId> {
    if !matches!(terms.holder, Scope::Home | Scope::Agent(_) | Scope::Mind(_) | Scope::Person(_)) {
        fail!(Invalid, "A grant is held by the home, an agent, a mind or a person.");
    }
    family::scopes_around(cx, cx.facts, &terms.holder)?;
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
    let newest = grants::of_right(cx, terms.right)?
        .iter()
        .rev()
        .find(|it| (&it.holder, &it.object) == (&terms.holder, &terms.object))
        .cloned();
    if let Some(same) = newest.filter(|it| it.preset.is_none() && it.terms() == terms) {
        return Ok(same.id);
    }
    let id = grants::insert(cx, terms, purpose, None)?;
    approvals::reconsider(cx).map(|()| id)
}

pub fn checked_object(cx: &Cx, right: Right, object: &str) -> Result<String> {
    let origin = |text: &str| match values::origin_of(text) {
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
        (Right::Message | Right::Mcp | Right::Retrieval, name) => {
            let (_, spelled) =
                cx.facts.registry.all(Objects).iter().find(|(of, _)| *of == right).expect("its feature");
            spelled(cx, name)
        }
        (Right::Model, name) => Ok(models::get(cx, name)?.name),
        (Right::Fetch | Right::Send, text) => origin(text),
        (Right::Network, text) => match kernel::isolation::host_pattern(text) {
            Some(host) => Ok(host),
            None => fail!(
                Invalid,
                "{text:?} is no host. Give one such as pypi.org, *.example.com or 192.168.1.5:8080."
            ),
        },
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

/// The same grant may have been given again, for another time, and goes too.
pub fn revoke(cx: &Cx, id: &GrantId) -> Result<()> {
    let Some(grant) = cx.find::<Grant>("WHERE id = ?1", (id,))? else {
        fail!(NotFound => Remedy::See(Things::Grants), "There is no grant {id}.");
    };
    let is_same = |it: &&Grant| {
        it.preset == grant.preset && Terms { until: grant.until, ..it.terms() } == grant.terms()
    };
    grants::of_right(cx, grant.right)?
        .iter()
        .filter(is_same)
        .try_for_each(|it| grants::remove(cx, &it.id))?;
    approvals::reconsider(cx)
}

/// So that none attaches to a later object of the same name.
pub fn revoke_where(cx: &Cx, rights: &[Right], is_gone: impl Fn(&str) -> bool) -> Result<()> {
    for right in rights {
        grants::of_right(cx, *right)?
            .iter()
            .filter(|it| is_gone(&it.object))
            .try_for_each(|it| grants::remove(cx, &it.id))?;
    }
    approvals::reconsider(cx)
}
