//! An agent that has been described has no program until one is adopted, or it is given the default.

use engine::prelude::*;
use engine::state::agents::Agent;
use kernel::growth::UndertakingKind as Kind;
use wire::{Birth, BirthStage};

const MAX_DESCRIPTION_BYTES: usize = 16 << 10;
/// What the bootstrap is shown of all the materials together.
const MATERIAL_CHARS: u32 = 12_000;

pub fn begin_with(cx: &Cx, agent: &AgentId, description: &str) -> Result<()> {
    if !(1..=MAX_DESCRIPTION_BYTES).contains(&description.trim().len()) {
        fail!(Invalid, "Describe the agent in 1 byte to 16 KiB. Give longer texts as materials.");
    }
    let description = agents::instructions(cx, agent, description)?;
    cx.run("INSERT INTO births VALUES (?1, ?2, false)", (agent, &description))?;
    cx.append(Place::home(Who::Person), &Record::BirthRegistered { agent: agent.clone(), description })
        .map(drop)
}

pub(super) fn is_born(db: &Db, agent: &AgentId) -> Result<bool> {
    db.kept(agent, || Ok(!db.exists("SELECT 1 FROM births WHERE agent = ?1 AND NOT born", (agent,))?))
}

pub(super) fn must_be_born(db: &Db, agent: &AgentId) -> Result<()> {
    if !is_born(db, agent)? {
        let name = agents::get(db, agent)?.name;
        if let Some(candidate) = describe(db, agent)?.and_then(|birth| birth.candidate) {
            fail!(
                NotSupported => Remedy::AdoptProgram { agent: name, artifact: candidate },
                "The program of {name} waits for you to adopt it."
            );
        }
        fail!(
            NotSupported => Remedy::GiveProgram { agent: name },
            "{name} has no program yet."
        );
    }
    Ok(())
}

pub(super) fn note_born(cx: &Cx, agent: &AgentId) -> Result<()> {
    cx.run("UPDATE births SET born = true WHERE agent = ?1", (agent,)).map(drop)
}

fn description(db: &Db, agent: &Agent) -> Result<String> {
    match db.value("SELECT description FROM births WHERE agent = ?1 AND NOT born", (&agent.id,))? {
        Some(description) => db.text(&description),
        None => fail!(Conflict => Remedy::See(Things::Programs), "{} has a program already.", agent.name),
    }
}

/// The inputs are fixed here, and nothing that is added later reaches this birth.
pub(super) fn terms(db: &Db, agent: &Agent) -> Result<Value> {
    let fragments = "SELECT text FROM passages WHERE agent = ?1 AND corpus = 'materials' AND \"current\" ORDER BY fragment, id LIMIT 100";
    let mut materials = String::new();
    for text in db.column::<Locator>(fragments, (&agent.id,))? {
        let left = MATERIAL_CHARS.saturating_sub(materials.chars().count() as u32);
        materials.extend(db.text_start(&text, left)?.filter(|text| !text.is_empty()).map(|text| text + "\n"));
    }
    Ok(json!({ "description": description(db, agent)?, "materials": materials }))
}

pub fn forgo(cx: &Cx, agent: Agent) -> Result<()> {
    description(cx, &agent)?;
    cx.append(Place::home(Who::Person), &Record::BirthForgone { agent: agent.id.clone() })?;
    super::program_bound(cx, &agent.id, (kernel::artifact::MAIN, false), None)
}

/// The default program knows an agent by its instructions alone, so they take in its description.
pub(super) fn keep_description(cx: &Cx, agent: &AgentId) -> Result<()> {
    let Some(description) = cx.value("SELECT description FROM births WHERE agent = ?1", (agent,))? else {
        return Ok(());
    };
    let agent = agents::get(cx, agent)?;
    let (description, instructions) = (cx.text(&description)?, cx.text(&agent.instructions)?);
    match instructions.contains(&description) {
        true => Ok(()),
        false => agents::change(cx, agent, None, Some(&format!("{description}\n\n{instructions}")), None),
    }
}

pub(super) fn describe(db: &Db, agent: &AgentId) -> Result<Option<Birth>> {
    let Some((description, born)) =
        db.optional::<(Locator, bool)>("SELECT description, born FROM births WHERE agent = ?1", (agent,))?
    else {
        return Ok(None);
    };
    let last = super::latest(db, agent, &[Kind::Birth])?.into_iter().next();
    let candidate = last.as_ref().map(|it| super::candidate(db, it)).transpose()?.flatten();
    let run = last.map(|it| runs::get(db, &it.run)).transpose()?;
    let stage = match run {
        _ if born => BirthStage::Born,
        None => BirthStage::Registered,
        Some(_) if candidate.is_some() => BirthStage::Candidate,
        Some(run) if run.phase == Phase::Ended => BirthStage::Failed,
        Some(run) if super::has_model(db, &run)? => BirthStage::Working,
        Some(_) => BirthStage::WaitingForModel,
    };
    Ok(Some(Birth { description: db.text(&description)?, stage, candidate }))
}
