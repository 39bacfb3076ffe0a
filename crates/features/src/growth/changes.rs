//! What learning has adopted, or the owner has from an evaluation, with what each change replaced, so that the owner can undo it.

use engine::prelude::*;
use engine::state::settings::definitions;
use kernel::skill::{Shelf, Skill};
use wire::{Answer, Change, LearnedChange};

use super::adopting::{self, Staged};
use super::history;
use crate::programs::{self, jobs, library};
use crate::{evaluations, memory, skills};

table! {
    struct Learned in "learned" {
        seq: Seq,
        agent: AgentId,
        run: RunId,
        t: Millis,
        change: Locator,
        before: Option<Locator>,
        undone: bool,
    }
}

/// What the agent has now in the place that a change is for.
pub(super) fn present(cx: &Cx, agent: &AgentId, change: &Change) -> Result<Option<Change>> {
    in_place(cx, cx.facts, agent, change)
}

fn in_place(db: &Db, facts: &Facts, agent: &AgentId, change: &Change) -> Result<Option<Change>> {
    let agent = agents::get(db, agent)?;
    let setting = |key: &str| {
        let now = Settings::load(db)?
            .describe(definitions::find(facts, key)?, &minds::get(db, &agent.lead)?.scopes());
        Ok(Some(Change::Setting {
            key: now.key,
            value: now.origin.filter(|origin| *origin != Scope::Home).map(|_| now.value),
        }))
    };
    match change {
        Change::Model(_) => setting("model.default"),
        Change::Setting { key, .. } => setting(key),
        Change::Instructions(_) => Ok(Some(Change::Instructions(db.text(&agent.instructions)?))),
        Change::KnowHow(_) => Ok(None),
        Change::Program(artifact) => Ok(programs::bound(
            db,
            &agent.id,
            &agent.lead,
            &programs::package(db, &agent.id, artifact)?.name,
        )?
        .map(Change::Program)),
        Change::Skill { name, .. } => {
            let own = |it: &skills::Held| {
                it.name.eq_ignore_ascii_case(name) && it.shelf == Shelf::Agent(agent.id.clone())
            };
            Ok(skills::all(db)?.into_iter().find(own).map(|it| Change::Skill {
                name: it.name,
                text: None,
                digest: Some(it.digest),
            }))
        }
    }
}

/// Learning adds to what an agent has. It replaces no skill but its own, and drops nothing that a program declares.
pub(super) fn must_spare(cx: &Cx, agent: &AgentId, change: &Change) -> Result<()> {
    match (change, present(cx, agent, change)?) {
        (Change::Program(new), Some(Change::Program(old))) => {
            let [old, new] = [&old, new].map(|id| programs::manifest(cx, agent, id));
            let lost = library::removed(&*old?, &*new?);
            if !lost.is_empty() {
                fail!(
                    Invalid,
                    "A program has that name, and would lose: {}. Choose another name.",
                    lost.join(", ")
                );
            }
        }
        (Change::Skill { name, .. }, _) => {
            let learned = cx.list::<Learned>(
                "WHERE agent = ?1 AND NOT undone AND run IN (SELECT id FROM runs WHERE NOT direct)",
                (agent,),
            )?;
            let own: Vec<String> = learned
                .iter()
                .filter_map(|it| match cx.parsed(&it.change) {
                    Ok(Change::Skill { digest, .. }) => digest,
                    _ => None,
                })
                .collect();
            let is_seen = |it: &skills::Held| !matches!(&it.shelf, Shelf::Agent(other) if other != agent);
            if skills::all(cx)?
                .iter()
                .any(|it| it.name.eq_ignore_ascii_case(name) && is_seen(it) && !own.contains(&it.digest))
            {
                fail!(Invalid, "The owner has a skill named {name}. Choose another name.");
            }
        }
        _ => {}
    }
    Ok(())
}

/// What an evaluation's change would replace or has replaced, and the number by which it can be undone.
pub fn replaced(
    db: &Db,
    facts: &Facts,
    evaluation: &wire::Evaluation,
    change: &Change,
) -> Result<(Option<Change>, Option<Seq>)> {
    let adopted = db
        .find::<Learned>("WHERE run = ?1 AND t = ?2 AND NOT undone", (&evaluation.run, evaluation.adopted))?;
    match adopted {
        Some(Learned { seq, before, .. }) => Ok((before.map(|it| db.parsed(&it)).transpose()?, Some(seq))),
        None => Ok((in_place(db, facts, &evaluation.agent, change)?, None)),
    }
}

/// Called once a change has been made.
pub(super) fn note(cx: &Cx, run: &Run, change: &Change, before: Option<Change>) -> Result<()> {
    let agent = &run.agent;
    let change = match (change.clone(), present(cx, agent, change)?) {
        (Change::Skill { text, .. }, Some(Change::Skill { name, digest, .. })) => {
            Change::Skill { name, text, digest }
        }
        (Change::KnowHow(text), _) => Change::KnowHow(text),
        (change, now) => now.unwrap_or(change),
    };
    let (change, before) =
        (cx.put(&run.conversation, &json(&change))?, before.map(|it| cx.put(agent, &json(&it))).transpose()?);
    let learned =
        Record::ChangeLearned { agent: agent.clone(), change: change.clone(), before: before.clone() };
    let row = (cx.append(run.place(Who::Host), &learned)?, agent, &run.id, cx.now, change, before);
    cx.run("INSERT INTO learned VALUES (?1, ?2, ?3, ?4, ?5, ?6, false)", row)?;
    if run.direct { Ok(()) } else { history::keep_studied(cx, agent) }
}

/// Nothing, if its conversation has been erased.
fn shown(
    db: &Db,
    Learned { seq, run, t, change, before, undone, .. }: Learned,
) -> Result<Option<LearnedChange>> {
    let before = before.map(|it| db.parsed(&it)).transpose()?;
    Ok(serde_json::from_str(&db.text(&change)?).ok().map(|change| LearnedChange {
        id: seq,
        t,
        run,
        change,
        before,
        undone,
    }))
}

pub(super) fn latest(db: &Db, agent: &AgentId) -> Result<Vec<LearnedChange>> {
    db.list("WHERE agent = ?1 ORDER BY seq DESC LIMIT 20", (agent,))?
        .into_iter()
        .filter_map(|it| shown(db, it).transpose())
        .collect()
}

/// Called when a program is rolled back, by whichever entrance.
pub(super) fn program_undone(cx: &Cx, agent: &AgentId, artifact: &kernel::ArtifactId) -> Result<()> {
    let change = Change::Program(artifact.clone());
    evaluations::unmark_adopted(cx, agent, &change, None)?;
    let same = latest(cx, agent)?.into_iter().find(|it| !it.undone && it.change == change);
    same.map_or(Ok(()), |it| mark_undone(cx, it.id))
}

fn mark_undone(cx: &Cx, change: Seq) -> Result<()> {
    cx.run("UPDATE learned SET undone = true WHERE seq = ?1", (change,))?;
    cx.append(Place::home(Who::Person), &Record::ChangeUndone { change }).map(drop)
}

pub fn undo(cx: &Cx, id: Seq) -> Result<Answer> {
    let learned = cx.find::<Learned>("WHERE seq = ?1 AND NOT undone", (id,))?;
    let Some((agent, Some(LearnedChange { mut change, before, t, .. }))) =
        learned.map(|it| Ok((it.agent.clone(), shown(cx, it)?))).transpose()?
    else {
        fail!(NotFound => Remedy::See(Things::Changes), "There is no change {id} to undo.");
    };
    if let Change::Skill { text, .. } = &mut change {
        *text = None;
    }
    if !matches!(change, Change::KnowHow(_)) && present(cx, &agent, &change)?.as_ref() != Some(&change) {
        fail!(Conflict, "That has been changed again since. Undo the later change first.");
    }
    match (&change, before) {
        (Change::Program(artifact), _) => {
            let name = programs::package(cx, &agent, artifact)?.name;
            return jobs::request_switch(cx, Some(&agent.0), "rollback", None, Some(&name));
        }
        (Change::KnowHow(text), _) => memory::lapse(cx, &agent, text)?,
        (Change::Skill { .. }, Some(Change::Skill { name, digest: Some(digest), .. })) => {
            let skill =
                Skill { description: skills::description(cx, &digest)?, name, digest, place: ".".into() };
            skills::give(cx, Who::Person, &agent, &skill)?
        }
        (Change::Skill { name, .. }, _) => skills::remove(cx, name, Some(&agent.0))?,
        (_, before) => {
            before.map_or(Ok(()), |change| adopting::make(cx, Who::Person, &agent, &Staged::of(change)))?
        }
    }
    evaluations::unmark_adopted(cx, &agent, &change, Some(t))?;
    mark_undone(cx, id).map(|()| Answer::Done)
}
