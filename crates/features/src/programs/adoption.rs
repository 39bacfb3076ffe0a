//! The one way in which a name comes to be bound to another artifact.

use std::collections::BTreeSet;

use engine::prelude::*;
use kernel::artifact::{Kind, MAIN, Manifest};

use super::declared::{self, Conversion};
use super::{NameBound, builds, jobs, providers, trust};
use crate::mcp::tools;

const MAX_PROGRAMS: usize = 64;

table! {
    struct Adoption in "adoptions" {
        seq: Seq,
        holder: Scope,
        name: String,
        artifact: Option<ArtifactId>,
        previous: Option<Seq>,
        author: Who,
        run: Option<RunId>,
        t: Millis,
        undone: bool,
    }
}

/// The arguments of `adopt_program`.
#[derive(Debug, Clone, Deserialize)]
pub struct Asked {
    #[serde(default)]
    action: Action,
    pub artifact: Option<ArtifactId>,
    pub evaluation: Option<kernel::EvaluationId>,
    name: Option<String>,
    /// An address.
    mind: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    #[default]
    Adopt,
    Rollback,
    Remove,
}

/// What would be bound.
#[derive(Debug, Clone, PartialEq)]
pub struct Switch {
    holder: Scope,
    name: String,
    pub artifact: Option<ArtifactId>,
    /// The adoption that a rollback undoes, and the one that it goes back to.
    pub undoes: Option<(Seq, Option<Seq>)>,
    /// The state that must be converted first.
    pub conversions: Vec<Conversion>,
}

fn get(db: &Db, seq: Option<Seq>) -> Result<Option<Adoption>> {
    db.find("WHERE seq = ?1", (seq,))
}

/// The adoption that is bound under a name or, with none, the latest that is bound.
fn current(db: &Db, agent: &AgentId, holder: &Scope, name: Option<&str>) -> Result<Option<Adoption>> {
    let bound =
        "SELECT max(adoption) FROM bindings WHERE agent = ?1 AND holder = ?2 AND (?3 IS NULL OR name = ?3)";
    get(db, db.value(bound, (agent, holder, name))?.flatten())
}

/// What a rollback of this name would bind.
pub(super) fn previous(db: &Db, agent: &AgentId, holder: &Scope, name: &str) -> Result<Option<ArtifactId>> {
    let before = current(db, agent, holder, Some(name))?.and_then(|now| now.previous);
    Ok(get(db, before)?.and_then(|before| before.artifact))
}

/// An artifact is adopted under a name that it was built with, which by default is the latest.
fn name_for(db: &Db, agent: &AgentId, id: &ArtifactId, wanted: Option<String>) -> Result<String> {
    let latest = super::package(db, agent, id)?.name;
    match wanted {
        Some(name) if name == latest || builds::was_named(db, agent, id, &name)? => Ok(name),
        Some(name) => fail!(
            Invalid,
            "{id} was built as {latest}, not as {name:.64}. Leave `name` out, or build it with that name."
        ),
        None => Ok(latest),
    }
}

pub fn switch(db: &Db, agent: &AgentId, asked: &Asked) -> Result<Switch> {
    let holder = match asked.mind.as_deref().map(|address| minds::at(db, Some(address))).transpose()? {
        Some(mind) if mind.agent != *agent => fail!(NotFound, "{} is no mind of this agent.", mind.address),
        Some(mind) if !mind.is_lead() => Scope::Mind(mind.id),
        _ => Scope::Agent(agent.clone()),
    };
    let named = asked.name.as_ref().map(|name| name.trim().to_lowercase());
    let (name, artifact, undoes) =
        match (asked.action, &asked.artifact, current(db, agent, &holder, named.as_deref())?) {
            (Action::Adopt, Some(id), _) => (name_for(db, agent, id, named)?, Some(id.clone()), None),
            (Action::Adopt, None, _) => fail!(Invalid, "Give the `artifact` that a build has made."),
            (Action::Rollback, _, Some(now)) => (
                now.name,
                get(db, now.previous)?.and_then(|before| before.artifact),
                Some((now.seq, now.previous)),
            ),
            (Action::Remove, _, Some(now)) if named.is_some() && now.artifact.is_some() => {
                (now.name, None, None)
            }
            (Action::Rollback, ..) if named.as_deref().is_none_or(|name| name == MAIN) => {
                fail!(
                    Conflict,
                    "This agent already runs the default program, so there is nothing to roll back."
                )
            }
            _ => fail!(
                NotFound => Remedy::See(Things::Programs),
                "There is no program {:?}.",
                named.unwrap_or_default()
            ),
        };
    if name != MAIN && matches!(holder, Scope::Mind(_)) {
        fail!(Invalid, "All of an agent's minds share its tools. Name the agent alone.");
    }
    let manifest = artifact.as_ref().map(|id| super::manifest(db, agent, id)).transpose()?;
    let conversions =
        manifest.map_or(Ok(Vec::new()), |manifest| declared::conversions(db, agent, &manifest))?;
    Ok(Switch { holder, name, artifact, undoes, conversions })
}

/// Refuses a switch that this run may not make, or that is no longer what was asked for.
pub(crate) fn check(cx: &Cx, run: &Run, asked: &Asked, planned: &Switch) -> Result<()> {
    if !run.is_owners_call() {
        minds::must_lead(cx, run)?;
    }
    if switch(cx, &run.agent, asked)? == *planned { Ok(()) } else { Err(jobs::overtaken()) }
}

/// The artifact that a rollback takes away.
pub(crate) fn undone_by(db: &Db, switch: &Switch) -> Result<Option<ArtifactId>> {
    Ok(get(db, switch.undoes.map(|(adoption, _)| adoption))?.and_then(|it| it.artifact))
}

/// `converted` has a JSON text for each value of each conversion. The program and its state change
/// together, or not at all. Returns what to say of it, and whether another artifact is bound.
pub(crate) fn adopt(
    cx: &Cx,
    run: &Run,
    planned: &Switch,
    converted: &[Vec<String>],
) -> Result<(String, bool)> {
    let (agent, by_owner) = (&run.agent, run.is_owners_call());
    let Switch { holder, name, artifact, undoes, conversions } = planned;
    let before = function_ids(cx, agent, name)?;
    let place = run.place(if by_owner { Who::Person } else { run.who() });
    for (conversion, values) in conversions.iter().zip(converted) {
        declared::convert(cx, &place, agent, conversion, values)?;
    }

    let adoption = match *undoes {
        Some((adoption, previous)) => {
            cx.append(place.clone(), &Record::ProgramRolledBack { adoption })?;
            cx.run("UPDATE adoptions SET undone = true WHERE seq = ?1", (adoption,))?;
            previous
        }
        None => match current(cx, agent, holder, Some(name))? {
            Some(now) if now.artifact == *artifact => {
                return Ok((format!("{name} is that artifact already."), false));
            }
            _ => Some(record(cx, &place, agent, holder, name, artifact)?),
        },
    };
    bind(cx, &place, agent, (holder, name), adoption)?;

    let now = match artifact {
        Some(artifact) => format!("{name} is {artifact}, from its next call on."),
        None if name == MAIN => "main is the default program, from the next step on.".into(),
        None => format!("{name} is removed."),
    };
    let gone = Vec::from_iter(&before - &function_ids(cx, agent, name)?);
    Ok((if gone.is_empty() { now } else { format!("{now} No longer offered: {}.", gone.join(", ")) }, true))
}

fn function_ids(db: &Db, agent: &AgentId, name: &str) -> Result<BTreeSet<String>> {
    let bound = super::readable(db, agent)?.into_iter().filter(|it| it.name == name);
    Ok(bound.flat_map(|it| it.manifest.functions.clone()).map(|function| function.id).collect())
}

pub(super) fn bind_new(cx: &Cx, agent: &AgentId, name: &str, artifact: &ArtifactId) -> Result<()> {
    let (place, holder) = (Place::home(Who::Host), Scope::Agent(agent.clone()));
    let adoption = record(cx, &place, agent, &holder, name, &Some(artifact.clone()))?;
    bind(cx, &place, agent, (&holder, name), Some(adoption))
}

fn record(
    cx: &Cx,
    place: &Place,
    agent: &AgentId,
    holder: &Scope,
    name: &str,
    artifact: &Option<ArtifactId>,
) -> Result<Seq> {
    let previous = current(cx, agent, holder, Some(name))?.map(|now| now.seq);
    let adopted =
        Record::ProgramAdopted { holder: holder.clone(), name: name.into(), artifact: artifact.clone() };
    let seq = cx.append(place.clone(), &adopted)?;
    let row = (seq, agent, holder, name, artifact, previous, &place.author, &place.run, cx.now);
    cx.run("INSERT INTO adoptions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, false)", row)?;
    artifact.iter().try_for_each(|artifact| trust::publish(cx, agent, name, artifact)).map(|()| seq)
}

fn bind(
    cx: &Cx,
    place: &Place,
    agent: &AgentId,
    (holder, name): (&Scope, &str),
    adoption: Option<Seq>,
) -> Result<()> {
    cx.run("DELETE FROM bindings WHERE agent = ?1 AND holder = ?2 AND name = ?3", (agent, holder, name))?;
    let artifact = get(cx, adoption)?.and_then(|adoption| adoption.artifact);
    let package = artifact.as_ref().map(|id| super::package(cx, agent, id)).transpose()?;
    if let Some(package) = &package {
        check_names(cx, agent, name, &package.manifest)?;
        declared::note_versions(cx, agent, &package.manifest)?;
    }
    if matches!(holder, Scope::Agent(_)) {
        cx.fire(NameBound, |handle| handle(cx, agent, name, package.as_ref(), place.run.as_ref()))?;
    }
    providers::bind(cx, agent, name, package.as_ref().filter(|it| it.manifest.kind == Kind::Provider))?;
    if let Some(adoption) = adoption {
        cx.run("INSERT INTO bindings VALUES (?1, ?2, ?3, ?4)", (agent, holder, name, adoption))?;
    }
    cx.append(place.clone(), &Record::ProgramBound { holder: holder.clone(), name: name.into(), artifact })
        .map(drop)
}

/// No function hides another tool, and no two programs disagree about a key of state.
fn check_names(cx: &Cx, agent: &AgentId, name: &str, new: &Manifest) -> Result<()> {
    let others = super::bindings(cx, agent)?;
    if others.len() >= MAX_PROGRAMS {
        fail!(TooLarge, "An agent may have {MAX_PROGRAMS} programs. Remove one first.");
    }
    for id in new.functions.iter().map(|function| &function.id) {
        let rival =
            others.iter().find(|it| it.name != name && it.manifest.functions.iter().any(|it| it.id == *id));
        if let Some(rival) = rival {
            fail!(
                Conflict,
                "The program {} has a function {id} already. Give this one another id.",
                rival.name
            );
        }
        if id == kernel::artifact::MODEL
            || catalogue::built_in(cx.facts, id).is_some()
            || tools::find(cx, id)?.is_some()
        {
            fail!(Conflict, "There is a tool named {id} already. Give the function another id.");
        }
    }
    for other in &others {
        let clashes = |theirs: &&kernel::artifact::Declared| {
            new.state.iter().any(|ours| ours.key == theirs.key && (other.name != name || ours != *theirs))
        };
        if let Some(theirs) = other.manifest.state.iter().find(clashes) {
            fail!(
                Conflict,
                "The program {} declares the state {} already. Use another key.",
                other.name,
                theirs.key
            );
        }
    }
    Ok(())
}

pub(super) fn latest(db: &Db, agent: &AgentId) -> Result<Vec<wire::Adoption>> {
    let shown = |Adoption { seq, holder, name, artifact, previous, author, run, t, undone }| {
        let (mind, replaced) =
            (super::address_of(db, &holder)?, get(db, previous)?.and_then(|it| it.artifact));
        Ok(wire::Adoption { seq, t, run, author, name, mind, artifact, replaced, rolled_back: undone })
    };
    db.list("WHERE agent = ?1 ORDER BY seq DESC LIMIT 50", (agent,))?.into_iter().map(shown).collect()
}
