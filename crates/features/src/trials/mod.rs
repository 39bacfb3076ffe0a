//! The real home's record of its trials. Each trial has a store of its own, which these same rules run.

pub mod copy;
pub mod inside;
pub mod trace;

use std::path::PathBuf;

use engine::flow::settle;
use engine::prelude::*;
use engine::state::hooks::Reserved;
use kernel::program::Work;
use kernel::{EvaluationId, TrialId};
use wire::{Answer, NewReplay, ReplayReport, Substitute, TrialKind};

pub(crate) fn register(registry: &mut Registry) {
    registry.on(Reserved, ("trials in", folder));
}

pub const RUN: &str = "run_trial";
pub const REPLAY: &str = "replay_run";
const LASTS_MS: Millis = 7 * 24 * 3_600_000;

table! {
    pub struct Trial in "trials" {
        pub id: TrialId,
        pub name: String,
        kind: String,
        pub agent: AgentId,
        created: Millis,
        pub now: Millis,
        expires: Option<Millis>,
        evaluation: Option<EvaluationId>,
        substitutes: Locator,
        replay: Option<Locator>,
    }
}

impl Trial {
    pub fn substitutes(&self, db: &Db) -> Result<Vec<Substitute>> {
        db.parsed(&self.substitutes)
    }
}

pub struct New {
    pub id: TrialId,
    /// With none, it is known by its id.
    pub name: Option<String>,
    pub kind: TrialKind,
    pub agent: AgentId,
    pub now: Millis,
    pub evaluation: Option<EvaluationId>,
    pub substitutes: Vec<Substitute>,
    pub replay: Option<ReplayReport>,
    /// The texts that it holds a copy of, and the line up to which the store was read for them.
    pub copies: (Vec<Locator>, kernel::Seq),
}

/// No agent may reach it.
pub fn folder(facts: &Facts) -> PathBuf {
    facts.beside.join("trials")
}

/// A name of a trial or a suite.
pub fn checked_name(name: &str) -> Result<String> {
    let name = name.trim().to_lowercase();
    if !(1..=64).contains(&name.chars().count()) || !name.chars().all(|c| c.is_alphanumeric() || c == '-') {
        fail!(Invalid, "A name is 1 to 64 letters, digits or hyphens, and {name:?} is not.");
    }
    Ok(name)
}

/// Its files have been made.
pub fn add(cx: &Cx, new: &New) -> Result<()> {
    let New { id, kind, agent, now, evaluation, copies: (copies, read), .. } = new;
    let name = new.name.as_deref().map_or(Ok(id.0.clone()), checked_name)?;
    if cx.exists("SELECT 1 FROM trials WHERE name = ?1", (&name,))? {
        fail!(Conflict, "There is a trial named {name} already. Delete it, or choose another name.");
    }
    cx.append(Place::home(Who::Host), &Record::TrialCreated { trial: id.clone(), agent: agent.clone() })?;
    let substitutes = cx.put(&OWNER, &store::sql::json(&new.substitutes))?;
    let replay = match &new.replay {
        Some(report) => {
            Some(cx.put(&runs::get(cx, &report.original)?.conversation, &store::sql::json(report))?)
        }
        None => None,
    };
    let (kind, expires) = (kernel::name_of(kind), cx.now + LASTS_MS);
    cx.run(
        "INSERT INTO trials VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)",
        (id, name, kind, agent, cx.now, now, expires, evaluation, &substitutes, &replay, read),
    )?;
    for text in copies.iter().chain(&replay).chain([&substitutes]) {
        cx.run("INSERT INTO trial_copies VALUES (?1, ?2) ON CONFLICT DO NOTHING", (id, text))?;
    }
    Ok(())
}

pub fn paused_at(cx: &Cx, id: &TrialId, now: Millis) -> Result<()> {
    cx.run("UPDATE trials SET now = ?2 WHERE id = ?1", (id, now)).map(drop)
}

pub fn keep(cx: &Cx, name: &str, kept: bool) -> Result<()> {
    let trial = get(cx, name)?.id;
    cx.run("UPDATE trials SET expires = ?2 WHERE id = ?1", (&trial, (!kept).then_some(cx.now + LASTS_MS)))?;
    cx.append(Place::home(Who::Person), &Record::TrialKept { trial, kept }).map(drop)
}

/// Its files are the caller's to remove.
pub fn delete(cx: &Cx, name: &str) -> Result<()> {
    remove(cx, Who::Person, get(cx, name)?.id)
}

fn remove(cx: &Cx, by: Who, trial: TrialId) -> Result<()> {
    for driver in drivers(cx, cx.facts, &trial)? {
        settle::cancel(cx, &driver.id)?;
    }
    cx.run("DELETE FROM trials WHERE id = ?1", (&trial,))?;
    cx.append(Place::home(by), &Record::TrialDeleted { trial }).map(drop)
}

/// Those whose time is up, and those that were made of a conversation or a task which has since been erased.
pub fn stale(db: &Db, now: Millis) -> Result<Vec<TrialId>> {
    let stale = "SELECT id FROM trials WHERE expires <= ?1 OR EXISTS (SELECT 1 FROM trial_copies c
        LEFT JOIN content ON locator = c.text WHERE trial = id AND (locator IS NULL OR (erased > seq AND content.text = ?2 AND owner NOT LIKE 'memory%')))";
    db.column(stale, (now, store::erase::ERASED))
}

pub fn remove_stale(cx: &Cx) -> Result<()> {
    stale(cx, cx.now)?.into_iter().try_for_each(|trial| remove(cx, Who::Host, trial))
}

pub fn remove_unsearchable(cx: &Cx, id: &TrialId, failure: &Failure) -> Result<()> {
    let Some(trial) = cx.find::<Trial>("WHERE id = ?1", (id,))? else { return Ok(()) };
    let text = format!(
        "The trial {} was deleted, because it could not be searched for erased text. {failure}",
        trial.name
    );
    notices::tell(cx, &id.0, None, &text)?;
    remove(cx, Who::Host, trial.id)
}

pub fn ids(db: &Db) -> Result<Vec<TrialId>> {
    db.column("SELECT id FROM trials", ())
}

/// By id or name.
pub fn get(db: &Db, name: &str) -> Result<Trial> {
    match db.find("WHERE id = ?1 OR name = ?1", (name.trim().to_lowercase(),))? {
        Some(trial) => Ok(trial),
        None => fail!(NotFound => Remedy::See(Things::Trials), "There is no trial {name:?}."),
    }
}

/// A trial runs only while an operation of the real home drives it.
pub fn run(cx: &Cx, name: &str, until: Option<Millis>, step: bool) -> Result<Answer> {
    let trial = get(cx, name)?;
    if until.is_some_and(|until| until < trial.now) {
        fail!(Invalid, "A trial's clock does not go back. Give a later time, or make a new trial.");
    }
    let args = json!({ "trial": trial.id, "until": until, "step": step });
    let task = format!("Trial: run {}", trial.name);
    requests::direct_for(cx, &trial.agent, &task, &Work::Tool { name: RUN.into(), args })
}

pub fn replay(cx: &Cx, new: &NewReplay) -> Result<Answer> {
    let work = Work::Tool { name: REPLAY.into(), args: json!(new) };
    requests::direct_for(cx, &runs::get(cx, &new.run)?.agent, &format!("Trial: replay {}", new.run), &work)
}

fn drivers(db: &Db, facts: &Facts, trial: &TrialId) -> Result<Vec<operations::Operation>> {
    let mut drivers = Vec::new();
    for operation in operations::all_live(db)? {
        if let Plan::Tool(plan) = &operation.plan
            && catalogue::traits(facts, plan).works_on == WorksOn::Trials
            && db.text(&plan.arguments)?.contains(&trial.0)
        {
            drivers.push(operation);
        }
    }
    Ok(drivers)
}

pub fn describe(db: &Db, facts: &Facts, trial: Trial) -> Result<wire::Trial> {
    let Trial { id, name, kind, agent, created, now, expires, evaluation, replay, .. } = trial;
    Ok(wire::Trial {
        kind: kernel::from_name(&kind)?,
        running: drivers(db, facts, &id)?.pop().map(|driver| driver.run),
        replay: replay.and_then(|report| db.parsed(&report).ok()),
        id,
        name,
        agent,
        created,
        now,
        expires,
        evaluation,
    })
}

pub fn list(db: &Db, facts: &Facts) -> Result<Vec<wire::Trial>> {
    db.list("ORDER BY created DESC, seq DESC", ())?
        .into_iter()
        .map(|trial| describe(db, facts, trial))
        .collect()
}

/// Owns the text of the cases and the substitutes that come from no conversation.
pub(crate) const OWNER: &str = "suites";
