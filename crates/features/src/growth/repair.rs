//! When a program counts as broken, and the repair that then begins.

use engine::prelude::*;
use engine::state::minds::Mind;
use engine::state::saved;
use kernel::growth::UndertakingKind as Kind;
use wire::Broken;

use super::history;
use crate::programs;

/// One failure must not unseat a program.
const FAILED_RUNS: u32 = 3;

pub(super) fn is_broken(db: &Db, agent: &AgentId, artifact: &ArtifactId) -> Result<bool> {
    db.exists(
        "SELECT 1 FROM faults WHERE agent = ?1 AND artifact = ?2 AND runs >= ?3",
        (agent, artifact, FAILED_RUNS),
    )
}

/// Called when it has committed a step, or is adopted again.
pub(super) fn forgive(cx: &Cx, agent: &AgentId, artifact: &str) -> Result<()> {
    cx.run("UPDATE faults SET runs = 0 WHERE agent = ?1 AND artifact = ?2 AND runs > 0", (agent, artifact))
        .map(drop)
}

/// Called when the owner has mended state that could not be read, which may be all that was wrong.
pub(super) fn forgive_all(cx: &Cx, agent: &AgentId) -> Result<()> {
    cx.run("UPDATE faults SET runs = 0 WHERE agent = ?1", (agent,)).map(drop)
}

/// Called when a run is about to fail by its program. Says whether the repair program takes that run over.
pub(super) fn failed(cx: &Cx, run: &Run, artifact: &ArtifactId, failure: &Failure) -> Result<bool> {
    if cx.facts.is_trial || programs::main_of(cx, &run.agent, &run.mind)?.as_ref() != Some(artifact) {
        return Ok(false);
    }
    // What cannot be read or compiled will not do better with the next input.
    let count = if failure.code == Code::Program { 1 } else { FAILED_RUNS };
    let counted = "INSERT INTO faults VALUES (?1, ?2, ?3, NULL) ON CONFLICT (agent, artifact) DO UPDATE SET runs = faults.runs + ?3 RETURNING runs, cause";
    let (runs, repaired): (u32, Option<Locator>) = cx.one(counted, (&run.agent, artifact, count))?;
    if runs < FAILED_RUNS {
        return Ok(false);
    }
    let (agent, cause) = (agents::get(cx, &run.agent)?, cx.put(&run.conversation, &failure.message)?);
    cx.run("UPDATE faults SET cause = ?3 WHERE agent = ?1 AND artifact = ?2", (&agent.id, artifact, &cause))?;
    let line = cx.append(
        Place::home(Who::Host),
        &Record::ProgramBroke { agent: agent.id.clone(), artifact: artifact.clone(), cause },
    )?;
    let name = &agent.name;
    let text =
        format!("The program of {name} cannot run, so the repair program answers in its place. {failure}");
    notices::advise(
        cx,
        &format!("broken {line}"),
        Some(run),
        &text,
        Some(&Remedy::RollBackProgram { agent: name.clone() }),
    )?;
    // Each artifact gets one repair unasked, or each failure would bring a new budget.
    if repaired.is_none()
        && super::going(cx, &agent.id, &[Kind::Repair])?.is_empty()
        && !came_of_repair(cx, &agent.id, artifact)?
    {
        super::begin(cx, &agent, Kind::Repair, Who::Host, &asked(cx, &minds::get(cx, &run.mind)?)?)?;
    }
    Ok(true)
}

fn came_of_repair(db: &Db, agent: &AgentId, artifact: &ArtifactId) -> Result<bool> {
    let made = "SELECT 1 FROM builds b JOIN undertakings u ON u.run = b.run WHERE b.agent = ?1 AND b.artifact = ?2 AND u.kind = 'repair'";
    db.exists(made, (agent, artifact))
}

/// The terms of a repair of the program that this mind thinks with.
pub(super) fn asked(db: &Db, mind: &Mind) -> Result<Value> {
    let Some(artifact) = programs::main_of(db, &mind.agent, &mind.id)? else {
        fail!(Conflict, "{} runs no program of its own, so there is nothing to repair.", mind.address);
    };
    let cause = db.value::<Option<Locator>>(
        "SELECT cause FROM faults WHERE agent = ?1 AND artifact = ?2",
        (&mind.agent, &artifact),
    )?;
    let lead = agents::get(db, &mind.agent)?.lead;
    let shared = programs::main_of(db, &mind.agent, &lead)?.as_ref() == Some(&artifact);
    let adopted = "SELECT coalesce(max(seq), 0) FROM adoptions WHERE agent = ?1 AND artifact = ?2";
    let (adopted,) = db.one(adopted, (&mind.agent, &artifact))?;
    Ok(json!({
        "failed": history::failed_tasks(db, &mind.agent, adopted, FAILED_RUNS)?,
        "artifact": artifact,
        "mind": (!shared).then_some(&mind.address),
        "cause": cause.flatten().map(|cause| db.text(&cause)).transpose()?,
        "unreadable": saved::unreadable(db, &mind.agent)?,
    }))
}

pub(super) fn broken(db: &Db, agent: &AgentId) -> Result<Vec<Broken>> {
    let bound = "SELECT DISTINCT f.artifact, f.cause FROM faults f JOIN adoptions a ON a.agent = f.agent AND a.artifact = f.artifact
                 JOIN bindings b ON b.adoption = a.seq WHERE f.agent = ?1 AND f.runs >= ?2";
    let shown = |(artifact, cause): (ArtifactId, Locator)| Ok(Broken { artifact, cause: db.text(&cause)? });
    db.all(bound, (agent, FAILED_RUNS))?.into_iter().map(shown).collect()
}
