//! Agents and their minds.

use std::path::Path;

use kernel::record::{Place, Record};
use kernel::run::Who;
use kernel::{AgentId, Locator, MindId, Scope, fail};
use store::{Db, table};

use crate::settings::Settings;
use crate::{Cx, Result, programs};

const MAX_INSTRUCTIONS: usize = 64 << 10;

table! {
    pub struct Agent in "agents" {
        pub id: AgentId,
        pub name: String,
        pub instructions: Locator,
        pub workspace: String,
        pub lead: MindId,
    }
}

pub(crate) fn create(cx: &Cx, name: &str, workspace: &str) -> Result<AgentId> {
    let id: AgentId = cx.mint();
    let agent = Agent {
        name: checked_name(cx, name, &id)?,
        instructions: cx.put(&id, "")?,
        workspace: outside_home(cx, workspace)?,
        lead: cx.mint(),
        id,
    };
    let seq = record(cx, &agent)?;
    let Agent { id, name, instructions, workspace, lead } = agent;
    cx.run(
        "INSERT INTO agents VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
        (&id, name, instructions, workspace, &lead, seq),
    )?;
    cx.run("INSERT INTO minds VALUES (?1, ?2)", (lead, &id))?;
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
        if text.len() > MAX_INSTRUCTIONS {
            fail!(
                TooLarge,
                "Standing instructions may hold {} KiB. Put the rest in workspace files.",
                MAX_INSTRUCTIONS >> 10
            );
        }
        agent.instructions =
            cx.put(&agent.id, text.trim_start_matches('\u{feff}').replace("\r\n", "\n").trim())?;
    }
    if let Some(path) = workspace {
        agent.workspace = outside_home(cx, path)?;
    }
    record(cx, &agent)?;
    let Agent { id, name, instructions, workspace, .. } = agent;
    cx.run(
        "UPDATE agents SET name = ?2, instructions = ?3, workspace = ?4 WHERE id = ?1",
        (id, name, instructions, workspace),
    )?;
    Ok(())
}

fn record(cx: &Cx, agent: &Agent) -> Result<kernel::Seq> {
    let Agent { id, name, instructions, workspace, .. } = agent.clone();
    cx.append(Place::home(Who::Person), &Record::AgentSet { agent: id, name, instructions, workspace })
}

/// A name is also an address, so it cannot be one that means someone else.
fn checked_name(db: &Db, name: &str, of: &AgentId) -> Result<String> {
    let name = name.trim();
    if !(1..=32).contains(&name.chars().count()) || !name.chars().all(|c| c.is_alphanumeric() || c == '-') {
        fail!(Invalid, "An agent's name is 1 to 32 letters, digits or hyphens, and {name:?} is not.");
    }
    let taken = db.exists("SELECT 1 FROM agents WHERE lower(name) = lower(?1) AND id <> ?2", (name, of))?;
    if taken || ["person", "host", "home"].contains(&name.to_lowercase().as_str()) {
        fail!(Conflict, "The name {name:?} is taken. Choose another.");
    }
    Ok(name.to_owned())
}

/// `path` has had its links resolved by the caller.
pub(crate) fn outside_home(cx: &Cx, path: &str) -> Result<String> {
    let home = &cx.facts.home;
    if Path::new(path).starts_with(home) || home.starts_with(path) {
        fail!(
            NotAllowed,
            "{path} overlaps the home {}, which no agent may reach. Choose a folder beside it.",
            home.display()
        );
    }
    Ok(path.to_owned())
}

pub fn get(db: &Db, id: &AgentId) -> Result<Agent> {
    named(db, Some(&id.0))
}

/// By name or id. With neither, the home's first agent.
pub fn named(db: &Db, name: Option<&str>) -> Result<Agent> {
    match db.find("WHERE ?1 IS NULL OR id = ?1 OR lower(name) = lower(?1) ORDER BY seq", (name,))? {
        Some(agent) => Ok(agent),
        None => fail!(
            NotFound,
            "There is no agent {:?}. `abide agent list` shows them.",
            name.unwrap_or_default()
        ),
    }
}

pub fn all(db: &Db) -> Result<Vec<Agent>> {
    db.list("ORDER BY seq", ())
}

pub(crate) fn minds(db: &Db) -> Result<Vec<MindId>> {
    db.column("SELECT id FROM minds", ())
}

pub(crate) fn of_mind(db: &Db, mind: &MindId) -> Result<AgentId> {
    match db.value("SELECT agent FROM minds WHERE id = ?1", (mind,))? {
        Some(agent) => Ok(agent),
        None => fail!(NotFound, "There is no mind {mind}."),
    }
}

pub fn list(db: &Db) -> Result<Vec<wire::Agent>> {
    let settings = Settings::load(db)?;
    let describe = |agent: Agent| {
        let model = settings
            .text("model.default", &[Scope::Home, Scope::Agent(agent.id.clone()), Scope::Mind(agent.lead)]);
        Ok(wire::Agent {
            ready: model.is_some(),
            instructions: db.text(&agent.instructions)?,
            program: programs::bound(db, &agent.id)?.map(|(_, source)| source),
            id: agent.id,
            name: agent.name,
            workspace: agent.workspace,
            model,
        })
    };
    all(db)?.into_iter().map(describe).collect()
}
