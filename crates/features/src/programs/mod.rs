//! Programs: what has been built, and which artifact each name of an agent is bound to.

pub mod adoption;
pub mod blueprints;
pub mod builds;
pub mod declared;
pub(crate) mod functions;
pub mod inner;
pub mod jobs;
pub mod library;
pub mod providers;
mod queue;
pub(crate) mod tools;
pub mod trust;

use engine::flow::hooks::{Briefing, Entering, Equipping, Removing, Saving, SecretRevoked, Situating};
use engine::policy::hooks::{OwnTools, Waives};
use engine::prelude::*;
use engine::state::hooks::Reserved;
use kernel::artifact::{MAIN, Manifest, Source};
use kernel::capability::Contract;
use kernel::program::ToolContext;
use std::sync::Arc;
use wire::{ArtifactAnswer, BoundProgram, ProgramsAnswer};

use crate::events::sources;
use crate::mcp;

engine::hooks! {
    /// A name of the agent's is bound to that package, or to none, by that run.
    pub NameBound: fn(&Cx, &AgentId, &str, Option<&Package>, Option<&RunId>) -> Result<()>;
    /// The owner has replaced state that could not be read.
    pub StateMended: fn(&Cx, &AgentId) -> Result<()>;
    /// Whether a run's builds take today's default program, and not the copy in their base.
    pub Renewing: fn(&Cx, &Run) -> Result<bool>;
}

pub(crate) fn register(registry: &mut Registry) {
    registry.tools(tools::tools());
    registry.tools([tools::script()]);
    registry.on(Reserved, ("providers in", providers::folder));
    registry.on(OwnTools, functions::listed_as);
    registry.on(Removing, forget_scope);
    registry.on(SecretRevoked, trust::forget_secret);
    registry.on(Saving, |cx, run, change| declared::check_write(cx, run, MAIN, change));
    registry.on(Waives, inner::rests_on_trust);
    registry.on(Entering, |cx, _, operation| {
        operation.executor().server().map_or(Ok(()), |label| providers::permits(cx, &mcp::get(cx, label)?))
    });
    registry.on(engine::flow::hooks::Admitted, queue::join);
    registry.on(Equipping, jobs::equip);
    registry.on(Briefing, |cx, run, context| {
        let own = functions::all(cx, (&run.agent, &run.mind))?;
        let offered = own.iter().map(Contract::descriptor).filter(|it| Caller::Model.may_see(it));
        context.tools.extend(offered.map(|tool| ToolContext { name: tool.name.clone(), always: false }));
        Ok(())
    });
    registry.on(Situating, |cx, run, situation| {
        situation.functions =
            functions::all(cx, (&run.agent, &run.mind))?.into_iter().map(|it| it.function.id).collect();
        Ok(())
    });
}

/// An artifact, under the name that an agent has it by.
#[derive(Debug, Clone)]
pub struct Package {
    pub name: String,
    pub artifact: ArtifactId,
    pub source: Source,
    pub manifest: Manifest,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Binding {
    pub holder: Scope,
    pub name: String,
    pub artifact: ArtifactId,
    pub manifest: Arc<Manifest>,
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

pub(crate) fn manifest(db: &Db, agent: &AgentId, id: &ArtifactId) -> Result<Arc<Manifest>> {
    db.kept((agent, id), || db.parsed(&stored(db, agent, id)?.1).map(Arc::new))
}

pub fn package(db: &Db, agent: &AgentId, id: &ArtifactId) -> Result<Package> {
    let (source, manifest) = (source(db, agent, id)?, Arc::unwrap_or_clone(manifest(db, agent, id)?));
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
fn bindings(db: &Db, agent: &AgentId) -> Result<Vec<Binding>> {
    each_binding(db, agent)?.collect()
}

/// A damaged artifact must not keep the others, or a repair, from working.
pub(crate) fn readable(db: &Db, agent: &AgentId) -> Result<Vec<Binding>> {
    db.kept(agent, || Ok(each_binding(db, agent)?.flatten().collect()))
}

/// What one mind has: its own `main` stands before the agent's.
fn of_mind(db: &Db, agent: &AgentId, mind: &MindId) -> Result<Vec<Binding>> {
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
    let bound = || {
        format!("SELECT a.artifact {BOUND} AND b.name = ?2 AND b.holder IN (?1, ?3) ORDER BY b.holder = ?1")
    };
    db.kept((mind, name), || db.value(&bound(), (agent, name, mind)))
}

/// The agent's own programs, for [`install`] in another store.
pub(crate) fn copy(db: &Db, agent: &AgentId) -> Result<Vec<Package>> {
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

fn forget_scope(cx: &Cx, holder: &Scope) -> Result<()> {
    if let Scope::Agent(agent) = holder {
        providers::forget_agent(cx, agent)?;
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
            previous: adoption::previous(db, agent, &holder, &name)?,
            trusted: trust::of(db, agent, &artifact.0, false)?,
            policy: trust::of(db, agent, &name, true)?,
            name,
            artifact,
            manifest: Arc::unwrap_or_clone(manifest),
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
        manifest: Arc::unwrap_or_clone(manifest(db, agent, &artifact)?),
        artifact,
    })
}

/// From now on a source's events call a function or a blueprint.
pub fn route_to_call(cx: &Cx, source: &SourceId, name: &str) -> Result<()> {
    let agent = agents::get(cx, &sources::get(cx, source)?.agent)?;
    if functions::find(cx, (&agent.id, &agent.lead), name)?.is_none() {
        fail!(
            NotFound => Remedy::See(Things::Programs),
            "{} has no function or blueprint {name:?}.",
            agent.name
        );
    }
    sources::set_call(cx, source, name)
}
