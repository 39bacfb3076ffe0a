//! Minds: lines of thought inside an agent. The lead has the agent's own name as its address.

use store::prelude::*;

use super::{agents, runs};
use crate::Cx;

const MAX_MINDS: usize = 64;
pub const HELPER: &str = "helper-";

table! {
    pub struct Mind in "(SELECT m.*, a.name || CASE m.name WHEN '' THEN '' ELSE '/' || m.name END AS address,
        a.removed OR m.removed AS gone FROM minds m JOIN agents a ON a.id = m.agent) AS minds" {
        pub id: MindId,
        pub agent: AgentId,
        /// Empty for the lead.
        pub name: String,
        pub address: String,
        pub instructions: Option<Locator>,
        pub gone: bool,
    }
}

impl Mind {
    pub fn is_lead(&self) -> bool {
        self.name.is_empty()
    }

    pub fn scopes(&self) -> [Scope; 3] {
        [Scope::Home, Scope::Agent(self.agent.clone()), Scope::Mind(self.id.clone())]
    }
}

pub(super) fn create_lead(cx: &Cx, id: &MindId, agent: &AgentId) -> Result<()> {
    cx.run("INSERT INTO minds VALUES (?1, ?2, '', NULL, false)", (id, agent)).map(drop)
}

/// `address` is `AGENT/NAME`.
pub fn create(cx: &Cx, by: Who, address: &str, instructions: Option<&str>) -> Result<Mind> {
    let Some((agent, name)) = address.split_once('/') else {
        fail!(Invalid, "A mind's address is AGENT/NAME, such as abide/scout.")
    };
    let (agent, id): (_, MindId) = (agents::named(cx, Some(agent))?.id, cx.mint());
    if of(cx, &agent)?.len() >= MAX_MINDS {
        fail!(TooLarge, "An agent may have {MAX_MINDS} minds. Remove one first.");
    }
    cx.run("INSERT INTO minds VALUES (?1, ?2, ?1, NULL, false)", (&id, &agent))?;
    change(cx, by, &get(cx, &id)?, Some(name), instructions)?;
    get(cx, &id)
}

/// Not for the lead, which has its agent's name and instructions.
pub fn change(cx: &Cx, by: Who, mind: &Mind, name: Option<&str>, instructions: Option<&str>) -> Result<()> {
    let name = agents::well_formed(name.unwrap_or(&mind.name))?;
    if of(cx, &mind.agent)?
        .iter()
        .any(|other| other.id != mind.id && other.name.to_lowercase() == name.to_lowercase())
    {
        fail!(Conflict, "That agent has a mind named {name:?} already.");
    }
    let instructions = instructions
        .map(|text| agents::instructions(cx, &mind.agent, text))
        .transpose()?
        .or_else(|| mind.instructions.clone());
    cx.run("UPDATE minds SET name = ?2, instructions = ?3 WHERE id = ?1", (&mind.id, &name, &instructions))?;
    runs::rejoin(cx, |run| run.mind == mind.id)?;
    cx.append(
        Place::home(by),
        &Record::MindSet { mind: mind.id.clone(), agent: mind.agent.clone(), name, instructions },
    )
    .map(drop)
}

pub fn get(db: &Db, id: &MindId) -> Result<Mind> {
    match db.kept(id, || db.find("WHERE id = ?1", (id,)))? {
        Some(mind) => Ok(mind),
        None => fail!(NotFound, "There is no mind {id}."),
    }
}

/// By address or id. With neither, the lead of the home's first agent.
pub fn at(db: &Db, address: Option<&str>) -> Result<Mind> {
    let Some(address) = address else { return get(db, &agents::named(db, None)?.lead) };
    let (wanted, minds) = (address.trim().to_lowercase(), all(db)?);
    let fits = |mind: &&Mind| {
        mind.id.0 == wanted
            || mind.address.to_lowercase() == wanted
            || (mind.is_lead() && mind.agent.0 == wanted)
    };
    match minds.iter().find(fits) {
        Some(mind) => Ok(mind.clone()),
        None => {
            let addresses: Vec<&str> = minds.iter().take(50).map(|mind| mind.address.as_str()).collect();
            fail!(
                NotFound,
                "There is no agent or mind {address:?}. The addresses are: {}.",
                addresses.join(", ")
            )
        }
    }
}

pub(crate) fn all(db: &Db) -> Result<Vec<Mind>> {
    db.kept((), || db.list("WHERE NOT gone ORDER BY address", ()))
}

/// Whom a mind is told of. Helpers come and go, and would change its prompt when they do.
pub fn others(db: &Db, mind: &MindId) -> Result<Vec<String>> {
    let mut minds = all(db)?;
    minds.retain(|other| other.id != *mind && !other.name.starts_with(HELPER));
    Ok(minds.into_iter().map(|other| other.address).collect())
}

pub fn of(db: &Db, agent: &AgentId) -> Result<Vec<Mind>> {
    db.list("WHERE agent = ?1 AND NOT gone ORDER BY name", (agent,))
}

/// An agent's shared state changes through its lead, and not for another run.
pub fn must_lead(db: &Db, run: &runs::Run) -> Result<()> {
    if run.parent().is_some() || !get(db, &run.mind)?.is_lead() {
        fail!(
            NotAllowed,
            "What an agent's minds share is changed by its lead, in a run of its own. Send the lead a signal."
        );
    }
    Ok(())
}
