//! Agents: lasting identities, each with a workspace.

use std::path::Path;

use store::prelude::*;

use super::hooks::Reserved;
use super::{minds, runs};
use crate::Cx;

const MAX_AGENTS: usize = 256;
pub const MAX_INSTRUCTIONS: usize = 64 << 10;

table! {
    pub struct Agent in "agents" {
        pub id: AgentId,
        pub name: String,
        pub instructions: Locator,
        pub workspace: String,
        pub lead: MindId,
        /// All that it is told where a guest has spoken.
        pub public: Option<Locator>,
    }
}

pub fn create(cx: &Cx, name: &str, standing: &str, workspace: &str) -> Result<AgentId> {
    if all(cx)?.len() >= MAX_AGENTS {
        fail!(TooLarge, "A home may have {MAX_AGENTS} agents. Remove one first.");
    }
    let id: AgentId = cx.mint();
    let agent = Agent {
        name: checked_name(cx, name, &id)?,
        instructions: instructions(cx, &id, standing)?,
        workspace: outside_home(cx, workspace)?,
        lead: cx.mint(),
        public: None,
        id,
    };
    let seq = record(cx, &agent)?;
    let Agent { id, name, instructions, workspace, lead, .. } = agent;
    cx.run(
        "INSERT INTO agents VALUES (?1, ?2, ?3, ?4, ?5, ?6, false, NULL)",
        (&id, name, instructions, workspace, &lead, seq),
    )?;
    minds::create_lead(cx, &lead, &id)?;
    Ok(id)
}

pub fn change(
    cx: &Cx,
    mut agent: Agent,
    name: Option<&str>,
    instructions: Option<&str>,
    workspace: Option<&str>,
) -> Result<()> {
    if let Some(name) = name {
        agent.name = checked_name(cx, name, &agent.id)?;
    }
    if let Some(text) = instructions {
        agent.instructions = self::instructions(cx, &agent.id, text)?;
    }
    if let Some(path) = workspace {
        agent.workspace = outside_home(cx, path)?;
    }
    record(cx, &agent)?;
    let Agent { id, name, instructions, workspace, public, .. } = agent;
    cx.run(
        "UPDATE agents SET name = ?2, instructions = ?3, workspace = ?4, public = ?5 WHERE id = ?1",
        (&id, name, instructions, workspace, public),
    )?;
    runs::rejoin(cx, |run| run.agent == id)
}

pub fn set_public(cx: &Cx, id: &AgentId, text: &str) -> Result<()> {
    change(cx, Agent { public: Some(instructions(cx, id, text)?), ..get(cx, id)? }, None, None, None)
}

/// The standing instructions of a run's agent and mind, in order. The owner's own are not for a guest's eyes.
pub fn told(db: &Db, run: &runs::Run) -> Result<Vec<Locator>> {
    let agent = get(db, &run.agent)?;
    let own = [Some(agent.instructions), minds::get(db, &run.mind)?.instructions]
        .into_iter()
        .filter(|_| run.guests.is_empty());
    Ok([agent.public].into_iter().chain(own).flatten().collect())
}

pub fn instructions(cx: &Cx, agent: &AgentId, text: &str) -> Result<Locator> {
    if text.len() > MAX_INSTRUCTIONS {
        fail!(
            TooLarge,
            "Standing instructions may hold {} KiB. Put the rest in workspace files.",
            MAX_INSTRUCTIONS >> 10
        );
    }
    cx.put(agent, kernel::text::plain(text).trim())
}

fn record(cx: &Cx, agent: &Agent) -> Result<kernel::Seq> {
    let Agent { id, name, instructions, workspace, public, .. } = agent.clone();
    cx.append(
        Place::home(Who::Person),
        &Record::AgentSet { agent: id, name, instructions, workspace, public },
    )
}

pub(super) fn well_formed(name: &str) -> Result<String> {
    let name = name.trim();
    if !(1..=32).contains(&name.chars().count()) || !name.chars().all(|c| c.is_alphanumeric() || c == '-') {
        fail!(Invalid, "A name is 1 to 32 letters, digits or hyphens, and {name:?} is not.");
    }
    Ok(name.to_owned())
}

/// A name is also an address, so it cannot be one that means someone else.
fn checked_name(db: &Db, name: &str, of: &AgentId) -> Result<String> {
    let name = well_formed(name)?;
    let taken =
        all(db)?.iter().any(|other| other.id != *of && other.name.to_lowercase() == name.to_lowercase());
    if taken || ["person", "host", "home"].contains(&name.to_lowercase().as_str()) {
        fail!(Conflict, "The name {name:?} is taken. Choose another.");
    }
    Ok(name)
}

/// `path` has had its links resolved by the caller.
pub fn outside_home(cx: &Cx, path: &str) -> Result<String> {
    let reserved = cx.facts.registry.all(Reserved).iter().map(|(what, folder)| (*what, folder(cx.facts)));
    for (what, folder) in [("home", cx.facts.home.clone())].into_iter().chain(reserved) {
        if Path::new(path).starts_with(&folder) || folder.starts_with(path) {
            fail!(
                NotAllowed,
                "{path} overlaps the {what} {}, which no agent may reach. Choose a folder beside it.",
                folder.display()
            );
        }
    }
    Ok(path.to_owned())
}

/// It may have been removed.
pub fn get(db: &Db, id: &AgentId) -> Result<Agent> {
    db.kept(id, || db.find("WHERE id = ?1", (id,)))?
        .ok_or_else(|| store::sql::damaged(format!("{id} is missing")))
}

/// By name or id. With neither, the home's first agent.
pub fn named(db: &Db, name: Option<&str>) -> Result<Agent> {
    let wanted = name.map(|name| name.trim().to_lowercase());
    let fits = |agent: &Agent| {
        wanted.as_ref().is_none_or(|name| agent.id.0 == *name || agent.name.to_lowercase() == *name)
    };
    match all(db)?.into_iter().find(fits) {
        Some(agent) => Ok(agent),
        None => fail!(
            NotFound => Remedy::See(Things::Agents),
            "There is no agent {:?}.",
            name.unwrap_or_default()
        ),
    }
}

/// Also one that has been removed, by its id or by a name that no other has now.
pub fn ever_named(db: &Db, name: Option<&str>) -> Result<Agent> {
    named(db, name).or_else(|none| {
        db.find(
            "WHERE ?1 IN (id, lower(name)) ORDER BY seq DESC LIMIT 1",
            (name.map(|it| it.trim().to_lowercase()),),
        )?
        .ok_or(none)
    })
}

/// `usual`, or that with a number if another agent has ever worked there.
pub fn unused_workspace(db: &Db, usual: &str) -> Result<String> {
    let mut used = Vec::new();
    for line in db.lines(store::Lines::ALL.of_kinds(&["agent_set"]))? {
        if let Ok(Record::AgentSet { workspace, .. }) = line.record() {
            used.push(workspace);
        }
    }
    let mut names = [usual.to_owned()].into_iter().chain((2..).map(|number| format!("{usual}.{number}")));
    Ok(names.find(|name| !used.contains(name)).unwrap_or_default())
}

pub fn all(db: &Db) -> Result<Vec<Agent>> {
    db.kept((), || db.list("WHERE NOT removed ORDER BY seq", ()))
}

/// Of every agent that there has been.
pub fn names(db: &Db) -> Result<Vec<(AgentId, String)>> {
    db.all("SELECT id, name || CASE WHEN removed THEN ' (removed)' ELSE '' END FROM agents", ())
}
