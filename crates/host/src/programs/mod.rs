//! Programs: what has been built, and which artifact each name of an agent is bound to.

pub mod adoption;
pub mod blueprints;
pub mod builds;
pub mod declared;
pub(crate) mod functions;
pub mod jobs;
pub mod library;
pub mod trust;

use kernel::artifact::{MAIN, Manifest, Source};
use kernel::{AgentId, ArtifactId, Locator, MindId, Scope, fail};
use store::Db;
use store::sql::json;
use wire::{ArtifactAnswer, BoundProgram, ProgramsAnswer};

use crate::{Cx, Result, agents, minds};

/// An artifact, under the name that an agent has it by.
#[derive(Debug, Clone)]
pub struct Package {
    pub name: String,
    pub artifact: ArtifactId,
    pub source: Source,
    pub manifest: Manifest,
}

#[derive(Debug, Clone)]
pub struct Binding {
    pub holder: Scope,
    pub name: String,
    pub artifact: ArtifactId,
    pub manifest: Manifest,
}

/// `source` holds its dependencies too: a copy of the default program, or a provider's lock file.
pub fn artifact_id(source: &Source, interface: u32) -> ArtifactId {
    format!("artifact_{}", &blake3::hash(json(&(interface, source)).as_bytes()).to_hex()[..32]).into()
}

fn stored(db: &Db, agent: &AgentId, id: &ArtifactId) -> Result<(Locator, Locator)> {
    match db.optional("SELECT source, manifest FROM artifacts WHERE agent = ?1 AND id = ?2", (agent, id))? {
        Some(stored) => Ok(stored),
        None => fail!(NotFound, "This agent has no artifact {id}. Build the program first."),
    }
}

pub fn source(db: &Db, agent: &AgentId, id: &ArtifactId) -> Result<Source> {
    db.parsed(&stored(db, agent, id)?.0)
}

pub fn manifest(db: &Db, agent: &AgentId, id: &ArtifactId) -> Result<Manifest> {
    db.parsed(&stored(db, agent, id)?.1)
}

pub fn package(db: &Db, agent: &AgentId, id: &ArtifactId) -> Result<Package> {
    let (source, manifest) = (source(db, agent, id)?, manifest(db, agent, id)?);
    let name = match builds::name_of(db, agent, id)? {
        Some(name) => name,
        None => {
            db.one::<(String,)>("SELECT name FROM adoptions WHERE agent = ?1 AND artifact = ?2", (agent, id))?
                .0
        }
    };
    Ok(Package { name, artifact: id.clone(), source, manifest })
}

fn keep(cx: &Cx, agent: &AgentId, source: &Source, manifest: &Manifest) -> Result<ArtifactId> {
    let id = artifact_id(source, manifest.interface);
    let row = (agent, &id, cx.put(agent, &json(source))?, cx.put(agent, &json(manifest))?);
    cx.run(
        "INSERT INTO artifacts VALUES (?1, ?2, ?3, ?4) ON CONFLICT (agent, id) DO UPDATE SET manifest = ?4",
        row,
    )?;
    Ok(id)
}

const BOUND: &str =
    "FROM bindings b JOIN adoptions a ON a.seq = b.adoption WHERE b.agent = ?1 AND a.artifact IS NOT NULL";

fn each_binding(db: &Db, agent: &AgentId) -> Result<impl Iterator<Item = Result<Binding>>> {
    let binding = move |(holder, name, artifact)| {
        Ok(Binding { manifest: manifest(db, agent, &artifact)?, holder, name, artifact })
    };
    Ok(db
        .all(&format!("SELECT b.holder, b.name, a.artifact {BOUND} ORDER BY b.name, b.holder"), (agent,))?
        .into_iter()
        .map(binding))
}

/// Of the agent, and of each of its minds.
pub fn bindings(db: &Db, agent: &AgentId) -> Result<Vec<Binding>> {
    each_binding(db, agent)?.collect()
}

/// A damaged artifact must not keep the others, or a repair, from working.
pub(crate) fn readable(db: &Db, agent: &AgentId) -> Result<Vec<Binding>> {
    Ok(each_binding(db, agent)?.flatten().collect())
}

/// What one mind has: its own `main` stands before the agent's.
pub(crate) fn of_mind(db: &Db, agent: &AgentId, mind: &MindId) -> Result<Vec<Binding>> {
    let (mut all, own) = (readable(db, agent)?, Scope::Mind(mind.clone()));
    let has_own = all.iter().any(|it| it.holder == own);
    all.retain(|it| {
        it.holder == own || (matches!(it.holder, Scope::Agent(_)) && !(has_own && it.name == MAIN))
    });
    Ok(all)
}

/// Absent for the default program.
pub fn main_of(db: &Db, agent: &AgentId, mind: &MindId) -> Result<Option<ArtifactId>> {
    bound(db, agent, mind, MAIN)
}

pub(crate) fn bound(db: &Db, agent: &AgentId, mind: &MindId, name: &str) -> Result<Option<ArtifactId>> {
    db.value(
        &format!("SELECT a.artifact {BOUND} AND b.name = ?2 AND b.holder IN (?1, ?3) ORDER BY b.holder = ?1"),
        (agent, name, mind),
    )
}

/// The agent's own programs, for [`install`] in another store.
pub fn copy(db: &Db, agent: &AgentId) -> Result<Vec<Package>> {
    let own = readable(db, agent)?.into_iter().filter(|it| matches!(it.holder, Scope::Agent(_)));
    // One whose source is damaged is left out too, or no repair of it could be checked.
    Ok(own
        .flat_map(|it| package(db, agent, &it.artifact).map(|found| Package { name: it.name, ..found }))
        .collect())
}

/// Binds what another store has built. It brings no trust, and converts no state.
pub fn install(cx: &Cx, agent: &AgentId, package: &Package) -> Result<()> {
    let artifact = keep(cx, agent, &package.source, &package.manifest)?;
    adoption::bind_new(cx, agent, &package.name, &artifact)
}

pub(crate) fn forget_scope(cx: &Cx, holder: &Scope) -> Result<()> {
    if let Scope::Agent(agent) = holder {
        crate::mcp::providers::forget_agent(cx, agent)?;
    }
    cx.run("DELETE FROM bindings WHERE holder = ?1", (holder,)).map(drop)
}

fn address_of(db: &Db, holder: &Scope) -> Result<Option<String>> {
    let Scope::Mind(mind) = holder else { return Ok(None) };
    Ok(Some(minds::get(db, mind)?.address))
}

/// An agent by its name, or by the address of one of its minds.
pub fn agent_at(db: &Db, address: Option<&str>) -> Result<agents::Agent> {
    agents::get(db, &minds::at(db, address)?.agent)
}

pub fn list(db: &Db, agent: &AgentId) -> Result<ProgramsAnswer> {
    let shown = |Binding { holder, name, artifact, manifest }| {
        Ok(BoundProgram {
            mind: address_of(db, &holder)?,
            trusted: trust::of(db, agent, &artifact.0, false)?,
            policy: trust::of(db, agent, &name, true)?,
            name,
            artifact,
            manifest,
        })
    };
    Ok(ProgramsAnswer {
        programs: bindings(db, agent)?.into_iter().map(shown).collect::<Result<_>>()?,
        builds: builds::latest(db, agent)?,
        adoptions: adoption::latest(db, agent)?,
    })
}

pub fn describe(db: &Db, agent: &AgentId, artifact: ArtifactId) -> Result<ArtifactAnswer> {
    Ok(ArtifactAnswer {
        source: source(db, agent, &artifact)?,
        manifest: manifest(db, agent, &artifact)?,
        artifact,
    })
}
