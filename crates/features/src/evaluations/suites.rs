//! The suites that are kept for each agent. No capability reads them.

use engine::prelude::*;
use wire::{Case, Suite};

use super::from_run;
use crate::trials::{OWNER, checked_name};

const MAX_CASES: usize = 1000;

pub fn missing(name: &str) -> Failure {
    Failure::new(Code::NotFound, format!("There is no suite {name:?}.")).cured_by(Remedy::See(Things::Suites))
}

/// Its cases have been checked by the caller. One that was made of a run stays that run's, however it is edited.
pub fn set(cx: &Cx, agent: &AgentId, suite: &Suite) -> Result<()> {
    let name = checked_name(&suite.name)?;
    let before = cases(cx, agent, &name)?;
    let put = |case: &Case| {
        let old = before.iter().find(|(old, _)| old.name == case.name).map(|(_, text)| text);
        let owner = cx.value::<String>("SELECT owner FROM content WHERE locator = ?1", (old,))?;
        cx.put(&owner.as_deref().unwrap_or(OWNER), &json(case))
    };
    write(cx, Who::Person, agent, &name, suite.cases.iter().map(put).collect::<Result<_>>()?)
}

pub fn remove(cx: &Cx, agent: &AgentId, name: &str) -> Result<()> {
    let name = checked_name(name)?;
    if !names(cx, agent)?.contains(&name) {
        return Err(missing(&name));
    }
    write(cx, Who::Person, agent, &name, Vec::new())
}

pub(crate) fn empty(cx: &Cx, agent: &AgentId, name: &str) -> Result<()> {
    if names(cx, agent)?.iter().any(|kept| kept == name) {
        write(cx, Who::Host, agent, name, Vec::new())
    } else {
        Ok(())
    }
}

/// The case belongs to the run's conversation, and is erased with it. If another case has its name, it is numbered.
pub fn add_run(cx: &Cx, suite: &str, run: &RunId, name: Option<&str>) -> Result<Case> {
    let (mut case, run) = (from_run::case(cx, cx.facts, run)?, runs::get(cx, run)?);
    let name = name.map(str::trim).filter(|name| !name.is_empty()).map_or(case.name.clone(), Into::into);
    let (kept, mut number) = (cases(cx, &run.agent, &checked_name(suite)?)?, 1);
    case.name.clone_from(&name);
    while kept.iter().any(|(other, _)| other.name == case.name && *other != case) {
        number += 1;
        case.name = format!("{name} ({number})");
    }
    add_text(cx, Who::Person, &run.agent, suite, (&case.name, cx.put(&run.conversation, &json(&case))?))?;
    Ok(case)
}

/// It takes the place of the case of that name. The suite is made if there is none.
pub(crate) fn add_text(
    cx: &Cx,
    by: Who,
    agent: &AgentId,
    suite: &str,
    (name, text): (&str, Locator),
) -> Result<()> {
    let suite = checked_name(suite)?;
    let others = cases(cx, agent, &suite)?.into_iter().filter(|(other, _)| other.name != name);
    write(cx, by, agent, &suite, others.map(|(_, text)| text).chain([text]).collect())
}

fn write(cx: &Cx, by: Who, agent: &AgentId, name: &str, cases: Vec<Locator>) -> Result<()> {
    if cases.len() > MAX_CASES {
        fail!(TooLarge, "A suite may have {MAX_CASES} cases. Begin another.");
    }
    cx.run("DELETE FROM cases WHERE agent = ?1 AND suite = ?2", (agent, name))?;
    for (text, place) in cases.iter().zip(0u32..) {
        cx.run("INSERT INTO cases VALUES (?1, ?2, ?3, ?4)", (agent, name, place, text))?;
    }
    cx.append(Place::home(by), &Record::SuiteSet { agent: agent.clone(), name: name.into(), cases }).map(drop)
}

pub fn names(db: &Db, agent: &AgentId) -> Result<Vec<String>> {
    db.column("SELECT DISTINCT suite FROM cases WHERE agent = ?1 ORDER BY suite", (agent,))
}

/// Without those that have been erased.
pub fn cases(db: &Db, agent: &AgentId, suite: &str) -> Result<Vec<(Case, Locator)>> {
    let mut cases = Vec::new();
    for text in
        db.column("SELECT text FROM cases WHERE agent = ?1 AND suite = ?2 ORDER BY place", (agent, suite))?
    {
        cases.extend(super::readable(db, &text)?.map(|case| (case, text)));
    }
    Ok(cases)
}

/// Of every case that is kept for an agent.
pub(super) fn texts(db: &Db, agent: &AgentId) -> Result<Vec<Locator>> {
    let all =
        names(db, agent)?.into_iter().map(|suite| cases(db, agent, &suite)).collect::<Result<Vec<_>>>()?;
    Ok(all.into_iter().flatten().map(|(_, text)| text).collect())
}
