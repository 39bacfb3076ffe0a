//! Giving and revoking grants. What waits for approval is then looked at again.

use std::path::Path;

use kernel::authority::{Mode, Terms};
use kernel::name_of;
use store::prelude::*;

use super::approvals;
use super::hooks::{Objects, SecretRevoked};
use crate::policy::holders::Holders;
use crate::state::grants::Grant;
use crate::state::runs::{Run, family};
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
    match &terms.holder {
        Scope::Home | Scope::Agent(_) | Scope::Mind(_) | Scope::Person(_) => {}
        Scope::Run(run) if terms.mode == Mode::Deny => {
            if family::active_within(cx, &terms.holder)?.is_empty() {
                fail!(Conflict, "{run} is not at work. To deny this to later runs, name their agent.");
            }
        }
        _ => fail!(
            Invalid,
            "A grant is held by the home, an agent, a mind or a person. A denial may also name a run."
        ),
    }
    if terms.mode == Mode::Deny && (terms.when_marked || terms.no_delegates) {
        fail!(
            Invalid,
            "A denial holds in every conversation and for every delegate, so it takes no exception."
        );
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
    if terms.mode == Mode::Deny && matches!(terms.right, Right::FolderRead | Right::FolderWrite) {
        must_be_closable(cx, &terms.object)?;
    }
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

/// A workspace is open to its agent by other rights, so a denial of a part of it would close nothing.
fn must_be_closable(db: &Db, folder: &str) -> Result<()> {
    if let Some(agent) = agents::all(db)?.iter().find(|agent| Path::new(folder).starts_with(&agent.workspace))
    {
        fail!(
            NotSupported,
            "{folder} lies in the workspace of {}, which cannot be closed in part. Move it out.",
            agent.name
        );
    }
    Ok(())
}

/// Gives a delegate only these of its parent's grants, and with no word on models all that the parent may think with.
/// A need of `*` stands for every grant of that right.
pub fn narrow(cx: &Cx, parent: &Run, delegate: &RunId, needs: &[Need]) -> Result<()> {
    let holders = Holders::of(cx, parent)?.passing_on();
    let model =
        Some(Need::new(Right::Model, "*")).filter(|_| needs.iter().all(|need| need.right != Right::Model));
    for Need { right, object } in needs.iter().chain(&model) {
        let object = if object == "*" { object.clone() } else { checked_object(cx, *right, object)? };
        let need = Need::new(*right, object);
        let parts = holders.parts_of(cx, &need, cx.now)?;
        if parts.is_empty() {
            fail!(
                NotAllowed,
                "You hold no grant of `{need}` that may be passed on, so no delegate was started."
            );
        }
        for (whole, need) in parts {
            let terms = Terms {
                mode: whole.mode,
                until: whole.until,
                ..Terms::allowing(Scope::Run(delegate.clone()), need)
            };
            grants::pass_on(cx, parent.who(), &whole.id, terms)?;
        }
    }
    Ok(())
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
            | Right::Audit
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
        (Right::Control | Right::Audit, name) => Ok(agents::named(cx, Some(name))?.id.0),
        (Right::Model, name) => Ok(models::get(cx, name)?.name),
        (Right::Fetch | Right::Send, text) => origin(text),
        (Right::Network, text) => match kernel::hosts::host_pattern(text) {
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
        (Right::Read | Right::Write | Right::Exec | Right::Schedule | Right::Recall | Right::Forget, _) => {
            fail!(Invalid, "The right `{}` has no narrower object than *.", name_of(&right))
        }
    }
}

/// The same grant may have been given again, for another time, and goes too.
pub fn revoke(cx: &Cx, id: &GrantId) -> Result<()> {
    let Some(grant) = cx.find::<Grant>("WHERE id = ?1 AND until IS DISTINCT FROM 0", (id,))? else {
        fail!(NotFound => Remedy::See(Things::Grants), "There is no grant {id}.");
    };
    let is_same = |it: &&Grant| {
        it.preset == grant.preset && Terms { until: grant.until, ..it.terms() } == grant.terms()
    };
    grants::of_right(cx, grant.right)?
        .iter()
        .filter(is_same)
        .try_for_each(|it| revoke_with_parts(cx, &it.id))?;
    approvals::reconsider(cx)
}

fn revoke_with_parts(cx: &Cx, id: &GrantId) -> Result<()> {
    grants::remove(cx, id)?;
    let parts = "SELECT id FROM grants WHERE parent = ?1 AND until IS DISTINCT FROM 0 ORDER BY seq";
    cx.column::<GrantId>(parts, (id,))?.iter().try_for_each(|part| revoke_with_parts(cx, part))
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
