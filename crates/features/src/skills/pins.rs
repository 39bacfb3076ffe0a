//! The skills that a run has. They are fixed when it starts, whatever happens to the shelves later.

use engine::prelude::*;
use kernel::program::SkillContext;
use kernel::skill::Shelf;

/// What a step is told of all descriptions together, in characters.
const DESCRIPTIONS: usize = 16 << 10;

#[derive(Serialize, Deserialize)]
pub(crate) struct Pin {
    pub name: String,
    pub digest: String,
    pub shelf: Shelf,
    pub since: Millis,
}

impl Pin {
    fn is_for(&self, agent: &AgentId) -> bool {
        !matches!(&self.shelf, Shelf::Agent(owner) if owner != agent)
    }
}

/// What a run of that agent would pin now, by name.
pub(crate) fn for_agent(db: &Db, agent: &AgentId) -> Result<Vec<Pin>> {
    let pin = |super::Held { name, digest, shelf, since, .. }| Pin { name, digest, shelf, since };
    let mut pins: Vec<Pin> = super::all(db)?.into_iter().map(pin).filter(|pin| pin.is_for(agent)).collect();
    pins.dedup_by(|later, first| later.name == first.name);
    Ok(pins)
}

/// A run that works for another has that run's versions, and no skill that either agent lacks.
pub(super) fn fix(cx: &Cx, run: &Run) -> Result<Option<Locator>> {
    let mut pins = match run.parent() {
        _ if run.direct => Vec::new(),
        Some(parent) => of(cx, parent)?,
        None => for_agent(cx, &run.agent)?,
    };
    pins.retain(|pin| pin.is_for(&run.agent));
    if pins.is_empty() {
        return Ok(None);
    }
    let pins = cx.put(&Scope::Home, &json(&pins))?;
    cx.run("INSERT INTO skill_pins VALUES (?1, ?2)", (&run.id, &pins)).map(|_| Some(pins))
}

pub(crate) fn of(db: &Db, run: &RunId) -> Result<Vec<Pin>> {
    db.kept(run, || db.value::<Locator>("SELECT pins FROM skill_pins WHERE run = ?1", (run,)))?
        .map_or(Ok(Vec::new()), |pins| db.parsed(&pins))
}

pub(super) fn for_program(db: &Db, run: &RunId) -> Result<Vec<SkillContext>> {
    let pins = of(db, run)?;
    let each = DESCRIPTIONS / pins.len().max(1);
    let told = |Pin { name, digest, .. }| {
        Ok(SkillContext { description: super::description(db, &digest)?.chars().take(each).collect(), name })
    };
    pins.into_iter().map(told).collect()
}
