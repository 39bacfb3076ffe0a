//! Trust belongs to one artifact of one agent. No grant of the agent's stands in for it, and no replacement inherits it.

use engine::flow::granting;
use engine::prelude::*;
use kernel::authority::covers_origin;

use super::builds;

pub fn set(
    cx: &Cx,
    agent: &AgentId,
    artifact: &ArtifactId,
    need: &Need,
    (trusted, policy): (bool, bool),
) -> Result<()> {
    if !matches!(need.right, Right::SecretProxy | Right::SecretRelease | Right::Network) {
        fail!(
            Invalid,
            "An artifact is trusted with a secret or, if it is a provider, with the network. All else is a grant."
        );
    }
    if need.right == Right::Network && need.object.trim() != "*" {
        fail!(Invalid, "A provider is trusted with the whole network or with none of it.");
    }
    let name = super::package(cx, agent, artifact)?.name;
    let need = Need::new(need.right, granting::checked_object(cx, need.right, need.object.trim())?);
    if (policy || !trusted) && write(cx, (agent, &name, true), &need, trusted)? {
        let record = Record::PublisherTrusted { agent: agent.clone(), name, need: need.clone(), trusted };
        cx.append(Place::home(Who::Person), &record)?;
    }
    give(cx, Who::Person, agent, artifact, need, trusted)
}

fn give(cx: &Cx, by: Who, agent: &AgentId, artifact: &ArtifactId, need: Need, trusted: bool) -> Result<()> {
    if write(cx, (agent, &artifact.0, false), &need, trusted)? {
        cx.act(Action::Listen);
        cx.append(
            Place::home(by),
            &Record::ArtifactTrusted { agent: agent.clone(), artifact: artifact.clone(), need, trusted },
        )?;
    }
    Ok(())
}

/// Says whether anything changed.
fn write(
    cx: &Cx,
    (agent, subject, publisher): (&AgentId, &str, bool),
    need: &Need,
    trusted: bool,
) -> Result<bool> {
    let sql = match trusted {
        true => "INSERT INTO trusts VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO NOTHING",
        false => "DELETE FROM trusts WHERE agent = ?1 AND subject = ?2 AND publisher = ?3 AND need = ?4",
    };
    Ok(cx.run(sql, (agent, subject, publisher, need))? > 0)
}

/// Called at an adoption. A policy covers only what the owner has built.
pub(super) fn publish(cx: &Cx, agent: &AgentId, name: &str, artifact: &ArtifactId) -> Result<()> {
    if builds::is_owners(cx, agent, artifact, name)? {
        of(cx, agent, name, true)?
            .into_iter()
            .try_for_each(|need| give(cx, Who::Host, agent, artifact, need, true))?;
    }
    Ok(())
}

pub(super) fn of(db: &Db, agent: &AgentId, subject: &str, publisher: bool) -> Result<Vec<Need>> {
    db.column(
        "SELECT need FROM trusts WHERE agent = ?1 AND subject = ?2 AND publisher = ?3 ORDER BY need",
        (agent, subject, publisher),
    )
}

pub(super) fn require(db: &Db, agent: &AgentId, artifact: &ArtifactId, need: &Need) -> Result<()> {
    let parts = |need: &Need| {
        need.object
            .split_once('@')
            .map_or((need.object.clone(), "*".into()), |(name, to)| (name.into(), to.to_owned()))
    };
    let covers = |given: &Need| {
        let ((trusted, pattern), (name, origin)) = (parts(given), parts(need));
        given.right == need.right && trusted.eq_ignore_ascii_case(&name) && covers_origin(&pattern, &origin)
    };
    if !of(db, agent, &artifact.0, false)?.iter().any(covers) {
        let agent = agents::get(db, agent)?.name;
        fail!(NotAllowed => Remedy::Trust { agent, artifact: artifact.clone(), need: need.clone() }, "{artifact} is not trusted with `{need}`.");
    }
    Ok(())
}

/// So that none attaches to a later secret of the same name.
pub(super) fn forget_secret(cx: &Cx, name: &str) -> Result<()> {
    for need in cx.column::<Need>("SELECT DISTINCT need FROM trusts", ())? {
        if need.object.split('@').next().is_some_and(|named| named.eq_ignore_ascii_case(name)) {
            cx.run("DELETE FROM trusts WHERE need = ?1", (need,))?;
        }
    }
    Ok(())
}
