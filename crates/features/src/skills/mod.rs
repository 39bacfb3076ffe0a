//! Which versions of skills are on which shelf. Their files are the runtime's.

pub mod audits;
pub mod calls;
pub mod outside;
pub(crate) mod pins;

use std::path::PathBuf;

use engine::flow::hooks::{Briefing, Equipping, Planning, Removing, RunStarting};
use engine::prelude::*;
use engine::state::hooks::{FolderChosen, Reserved};
use kernel::program::Work;
use kernel::skill::{Audit, Shelf, Skill};
use wire::{Answer, ShelvedSkill, SkillsAnswer};

engine::hooks! {
    /// Refuses a folder that is to be linked as a shelf.
    pub Linking: fn(&Cx, &str) -> Result<()>;
    /// Refuses a skill that an agent installs.
    pub Installing: fn(&Cx, &Run, &Skill, &Audit) -> Result<()>;
    /// Describes whatever else has a skill's name.
    pub Namesakes: fn(&Cx, &Run, &str) -> Result<Option<String>>;
}

/// It holds each version, under its digest.
pub const FOLDER: &str = "skills";

pub fn folder(facts: &Facts) -> PathBuf {
    facts.beside.join(FOLDER)
}

pub(crate) fn register(registry: &mut Registry) {
    registry.on(Reserved, ("skills in", folder));
    registry.on(FolderChosen, |cx, path| outside::off_shelves(cx, path));
    registry.on(Removing, |cx, scope| {
        if let Scope::Agent(agent) = scope { clear(cx, &Shelf::Agent(agent.clone())) } else { Ok(()) }
    });
    registry.on(RunStarting, |cx, run, started| pins::fix(cx, run).map(|pins| started.skills = pins));
    registry.on(Briefing, |cx, run, context| {
        pins::for_program(cx, &run.id).map(|skills| context.skills = skills)
    });
    registry.on(Planning, calls::plan);
    registry.on(Equipping, calls::equip);
}

pub const INSTALL: &str = "install_skill";
/// Each is a folder that every command's environment must open.
const MAX_SKILLS: u32 = 1000;

table! {
    pub struct Held in "skills" {
        pub name: String,
        pub shelf: Shelf,
        pub digest: String,
        source: Option<Locator>,
        since: Millis,
    }
}

fn shelf_of(db: &Db, agent: Option<&str>) -> Result<Shelf> {
    Ok(match agent {
        Some(agent) => Shelf::Agent(agents::named(db, Some(agent))?.id),
        None => Shelf::Home,
    })
}

/// The arguments of [`INSTALL`].
#[derive(Serialize, Deserialize)]
pub struct Asked {
    pub source: String,
    agent: Option<String>,
}

/// Fetching may take long and use the network, so it is an operation.
pub fn request(cx: &Cx, source: &str, agent: Option<&str>) -> Result<Answer> {
    shelf_of(cx, agent)?;
    let work = Work::Tool {
        name: INSTALL.into(),
        args: json!(Asked { source: source.into(), agent: agent.map(Into::into) }),
    };
    requests::direct(cx, &format!("Install the skills in {source}"), &work)
}

/// The owner may name any source. An agent names one on the web or in its workspace.
pub fn is_owners(db: &Db, operation: &OperationId) -> Result<bool> {
    Ok(runs::get(db, &operations::run_and_turn(db, operation)?.0)?.is_owners_call())
}

/// An agent's go on its own shelf. Returns the digest that each name had on that shelf before.
pub fn install(
    cx: &Cx,
    operation: &OperationId,
    Asked { source, agent }: &Asked,
    skills: &[(Skill, Audit)],
) -> Result<Vec<Option<String>>> {
    let operation = operations::still_wanted(cx, operation)?;
    let run = runs::get(cx, &operation.run)?;
    let (by, shelf) = match run.is_owners_call() {
        true => (Who::Person, shelf_of(cx, agent.as_deref())?),
        false => (run.who(), Shelf::Agent(run.agent.clone())),
    };
    if by != Who::Person {
        minds::must_lead(cx, &run)?;
        skills
            .iter()
            .try_for_each(|(skill, audit)| cx.fire(Installing, |check| check(cx, &run, skill, audit)))?;
    }
    let (place, source) = (operation.place(by), cx.put(&Scope::Home, source)?);
    let install = |(skill, audit): &(Skill, Audit)| {
        let before = shelve(cx, &place, &shelf, skill, Some(&source))?;
        audits::record(cx, &skill.name, audit).map(|()| before)
    };
    skills.iter().map(install).collect()
}

/// Puts one version on an agent's own shelf.
pub(crate) fn give(cx: &Cx, by: Who, agent: &AgentId, skill: &Skill) -> Result<()> {
    shelve(cx, &Place::home(by), &Shelf::Agent(agent.clone()), skill, None).map(drop)
}

fn shelve(
    cx: &Cx,
    place: &Place,
    shelf: &Shelf,
    skill: &Skill,
    from: Option<&Locator>,
) -> Result<Option<String>> {
    let Skill { name, description, digest, .. } = skill.clone();
    let before = cx.value("SELECT digest FROM skills WHERE shelf = ?1 AND name = ?2", (shelf, &name))?;
    if before.as_ref() == Some(&digest) {
        return Ok(before);
    }
    if before.is_none() && cx.one::<(u32,)>("SELECT count(*) FROM skills", ())?.0 >= MAX_SKILLS {
        fail!(Limit, "A home may have {MAX_SKILLS} skills. Remove some first.");
    }
    cx.run("INSERT INTO skill_descriptions VALUES (?1, ?2) ON CONFLICT DO NOTHING", (&digest, description))?;
    cx.run(
        "INSERT INTO skills VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (shelf, name) DO UPDATE SET digest = ?3, source = ?4, since = ?5",
        (shelf, &name, &digest, from, cx.now),
    )?;
    cx.append(
        place.clone(),
        &Record::SkillShelved { name, digest, shelf: shelf.clone(), from: from.cloned() },
    )?;
    Ok(before)
}

/// A run that has pinned it keeps it.
pub fn remove(cx: &Cx, name: &str, agent: Option<&str>) -> Result<()> {
    let (shelf, held) = (shelf_of(cx, agent)?, named(cx, name)?);
    let name = &held[0].name;
    if held.iter().any(|held| held.shelf == shelf) {
        return unshelve(cx, Who::Person, &shelf, name);
    }
    match &held[0].shelf {
        Shelf::Home => fail!(NotFound, "{name} is on the home's shelf. Name no agent to remove it."),
        Shelf::Agent(agent) => {
            fail!(NotFound, "{name} is on the shelf of {}. Name that agent.", agents::get(cx, agent)?.name)
        }
        Shelf::Outside(path) => fail!(
            NotFound,
            "{name} is in {path}, which Abide only reads. Take it out of that folder, or unlink the folder."
        ),
    }
}

fn unshelve(cx: &Cx, by: Who, shelf: &Shelf, name: &str) -> Result<()> {
    cx.run("DELETE FROM skills WHERE shelf = ?1 AND name = ?2", (shelf, name))?;
    cx.append(Place::home(by), &Record::SkillRemoved { name: name.into(), shelf: shelf.clone() }).map(drop)
}

fn names_on(db: &Db, shelf: &Shelf) -> Result<Vec<String>> {
    db.column("SELECT name FROM skills WHERE shelf = ?1 ORDER BY name", (shelf,))
}

fn clear(cx: &Cx, shelf: &Shelf) -> Result<()> {
    names_on(cx, shelf)?.iter().try_for_each(|name| unshelve(cx, Who::Person, shelf, name))
}

/// By name, and then in the order in which the shelves count.
pub fn all(db: &Db) -> Result<Vec<Held>> {
    let mut all: Vec<Held> = db.kept((), || db.list("", ()))?;
    all.sort_by(|a, b| (&a.name, &a.shelf).cmp(&(&b.name, &b.shelf)));
    Ok(all)
}

/// At least one.
fn named(db: &Db, name: &str) -> Result<Vec<Held>> {
    let (mut held, wanted) = (all(db)?, name.trim().to_lowercase());
    held.retain(|held| held.name == wanted);
    if held.is_empty() {
        fail!(NotFound => Remedy::See(Things::Skills), "There is no skill {name:?}.");
    }
    Ok(held)
}

pub(crate) fn description(db: &Db, digest: &str) -> Result<String> {
    db.kept(digest, || {
        Ok(db.one::<(String,)>("SELECT description FROM skill_descriptions WHERE digest = ?1", (digest,))?.0)
    })
}

pub fn list(db: &Db) -> Result<SkillsAnswer> {
    let shown = |held: Held| {
        Ok(ShelvedSkill {
            audit: audits::state(db, &held)?,
            findings: audits::findings(db, &held)?,
            description: description(db, &held.digest)?,
            source: held.source.map(|source| db.text(&source)).transpose()?,
            name: held.name,
            shelf: held.shelf,
            digest: held.digest,
            since: held.since,
        })
    };
    Ok(SkillsAnswer {
        skills: all(db)?.into_iter().map(shown).collect::<Result<_>>()?,
        outside: outside::list(db)?,
    })
}
