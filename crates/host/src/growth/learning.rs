//! The level of learning, and what it lets begin, go on and adopt.

use kernel::growth::{Cause, Level, UndertakingKind as Kind};
use kernel::run::Who;
use kernel::{AgentId, Millis, Scope, fail};
use serde_json::{Value, json};
use store::Db;

use super::{Undertaking, history};
use crate::agents::{self, Agent};
use crate::operations::{self, Operation, Plan};
use crate::programs::jobs::Pinned;
use crate::runs::{self, Run};
use crate::settings::Settings;
use crate::{Cx, Result, budgets, control, evaluations, minds};

const ROUNDS: &[Kind] = &[Kind::Learning, Kind::Practice];
const MINUTE: Millis = 60_000;

pub(crate) fn level(settings: &Settings, agent: &AgentId) -> Level {
    settings.get("learning.level", &[Scope::Home, Scope::Agent(agent.clone())])
}

fn is_evaluation(operation: &Operation) -> bool {
    matches!(&operation.plan, Plan::Tool(plan) if plan.capability == evaluations::EVALUATE)
}

/// A build, a trial or an adoption. No name that a program gives its work has a say in this.
fn is_experiment(operation: &Operation) -> bool {
    is_evaluation(operation)
        || operation
            .pinned()
            .is_some_and(|pinned| !matches!(pinned, Pinned::Call { program: Some(_), .. } | Pinned::Script))
}

/// The gate's check. An experiment that no person and no maintenance is behind makes its family a round of learning.
pub(crate) fn permits(cx: &Cx, settings: &Settings, run: &Run, operation: &Operation) -> Result<()> {
    let learns = run.cause == Cause::Learning || (run.cause == Cause::Event && is_experiment(operation));
    if !learns || !operation.role.is_work() {
        return Ok(());
    }
    let level = must_be_on(settings, &run.agent)?;
    if super::of(cx, run.root())?.is_none() {
        let rounds = super::latest(cx, &run.agent, ROUNDS)?;
        if next_start(level, &rounds) > cx.now
            || rounds.iter().filter(|it| it.active).count() >= level.caps().concurrency as usize
        {
            fail!(
                NotAllowed,
                "No person asked for this, so it is learning, and learning.level lets no other round begin yet."
            );
        }
        runs::bind_to_learning(cx, run.root())?;
        super::record(cx, &runs::get(cx, run.root())?, Kind::Practice, &json!({}))?;
    }
    if is_evaluation(operation)
        && operations::count_earlier(cx, run.root(), operation)? >= level.caps().branches
    {
        fail!(
            NotAllowed,
            "A round of learning may evaluate {} candidates at this learning.level.",
            level.caps().branches
        );
    }
    Ok(())
}

fn must_be_on(settings: &Settings, agent: &AgentId) -> Result<Level> {
    match level(settings, agent) {
        Level::Off => {
            fail!(NotAllowed, "No person asked for this, so it is learning, which is off (learning.level).")
        }
        level => Ok(level),
    }
}

/// Whether what this run adopts must have met the gate, whatever `adoption.gate` says. It is asked as the
/// adoption commits, so learning that has been turned off meanwhile adopts nothing.
pub(crate) fn must_meet(db: &Db, run: &Run) -> Result<bool> {
    if run.cause == Cause::Learning {
        must_be_on(&Settings::load(db)?, &run.agent)?;
    }
    Ok(run.cause == Cause::Learning || super::of(db, run.root())?.is_some_and(|it| it.kind == Kind::Study))
}

pub(crate) fn has_free_worker(
    db: &Db,
    settings: &Settings,
    run: &Run,
    operation: &Operation,
) -> Result<bool> {
    // These wait for operations of their own, which are what is counted.
    let only_waits = |it: &Operation| is_evaluation(it) || it.makes_calls();
    if run.cause != Cause::Learning || !operation.role.is_work() || only_waits(operation) {
        return Ok(true);
    }
    let busy = in_flight(db, &run.agent)?.iter().filter(|it| !only_waits(it)).count();
    Ok(busy < level(settings, &run.agent).caps().workers as usize)
}

fn in_flight(db: &Db, agent: &AgentId) -> Result<Vec<Operation>> {
    db.list("WHERE settled IS NULL AND state = 'entered' AND agent = ?1 AND (SELECT cause FROM runs WHERE id = run) = 'learning'", (agent,))
}

fn next_start(level: Level, rounds: &[Undertaking]) -> Millis {
    rounds.first().map_or(0, |last| last.started + Millis::from(level.caps().gap_minutes) * MINUTE)
}

/// Winds down what the levels no longer allow, and begins the rounds that are due.
pub(super) fn advance(cx: &Cx, active: &[Undertaking]) -> Result<Option<Millis>> {
    let on = "SELECT 1 FROM settings WHERE key = 'learning.level' AND value <> '\"off\"'";
    if active.is_empty() && !cx.exists(on, ())? {
        return Ok(None);
    }
    let (settings, mut times) = (Settings::load(cx)?, Vec::new());
    for agent in agents::all(cx)? {
        let (level, mut kept) = (level(&settings, &agent.id), 0);
        for round in active.iter().filter(|it| it.agent == agent.id && ROUNDS.contains(&it.kind)) {
            let end = round.started + Millis::from(level.caps().minutes) * MINUTE;
            if kept < level.caps().concurrency && cx.now < end {
                kept += 1;
                times.push(end);
            } else {
                super::abort(cx, round, "learning.level allows no more of it.")?;
            }
        }
        if kept >= level.caps().concurrency {
            continue;
        }
        match next_start(level, &super::latest(cx, &agent.id, ROUNDS)?) {
            later if later > cx.now => times.push(later),
            _ if can_learn(cx, &settings, &agent)? => {
                super::begin(cx, &agent, Kind::Learning, Who::Host, &terms(cx, &agent, Kind::Learning)?)?;
            }
            _ => {}
        }
    }
    Ok(times.into_iter().min())
}

fn can_learn(cx: &Cx, settings: &Settings, agent: &Agent) -> Result<bool> {
    let lead = minds::get(cx, &agent.lead)?;
    Ok(settings.text("model.default", &lead.scopes()).is_some()
        && history::has_news(cx, &agent.id, seen_until(cx, &agent.id)?)?
        && super::is_ready(cx, agent)?
        && !control::holds_mind(cx, &lead)?
        && super::going(cx, &agent.id, &[Kind::Learning, Kind::Study])?.is_empty())
}

/// The line at which the learner last looked.
fn seen_until(db: &Db, agent: &AgentId) -> Result<kernel::Seq> {
    Ok(super::latest(db, agent, &[Kind::Learning, Kind::Study])?.first().map_or(0, |last| last.seq))
}

/// It also sets aside the cases that the learner will not see.
pub(super) fn terms(cx: &Cx, agent: &Agent, kind: Kind) -> Result<Value> {
    let level = if kind == Kind::Study { Level::Medium } else { level(&Settings::load(cx)?, &agent.id) };
    history::prepare_suites(cx, &agent.id)?;
    // A person who asks again wants another look at the same runs.
    let since = if kind == Kind::Study { 0 } else { seen_until(cx, &agent.id)? };
    Ok(json!({ "branches": level.caps().branches, "since": since }))
}

pub fn describe(db: &Db, address: Option<&str>, now: Millis) -> Result<wire::Learning> {
    let (agent, settings) = (minds::at(db, address)?.agent, Settings::load(db)?);
    let (level, rounds) = (
        level(&settings, &agent),
        super::latest(db, &agent, &[Kind::Learning, Kind::Practice, Kind::Study])?,
    );
    let next = next_start(level, &super::latest(db, &agent, ROUNDS)?).max(now);
    let going = level == Level::Off && rounds.iter().any(|it| it.active && it.kind != Kind::Study);
    Ok(wire::Learning {
        level,
        caps: level.caps(),
        winding_down: going || in_flight(db, &agent)?.iter().any(|it| it.stopping),
        spent: budgets::of_learning(db, &settings, &agent, now)?,
        next: (level != Level::Off).then_some(next),
        rounds: rounds.into_iter().map(|it| super::describe(db, it)).collect::<Result<_>>()?,
        changes: super::changes::latest(db, &agent)?,
    })
}
