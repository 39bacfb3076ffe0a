//! The level of learning, and what it lets begin, go on and adopt.

use engine::policy::budgets::Allowance;
use engine::prelude::*;
use engine::state::agents::Agent;
use engine::state::settings::keys::MODEL_DEFAULT;
use engine::state::spending::Account;
use kernel::executor::Pinned;
use kernel::growth::{Cause, Level, UndertakingKind as Kind};

use super::{LEARNING_LEVEL, Maintenance, changes, history};

const ROUNDS: &[Kind] = &[Kind::Learning, Kind::Practice];
const MINUTE: Millis = 60_000;

fn level(settings: &Settings, agent: &AgentId) -> Level {
    settings.get(&LEARNING_LEVEL, &[Scope::Home, Scope::Agent(agent.clone())])
}

fn is_evaluation(cx: &Cx, operation: &Operation) -> bool {
    operation.tool().is_some_and(|plan| catalogue::traits(cx.facts, plan).works_on == WorksOn::Trials)
}

/// A build, a trial or an adoption. No name that a program gives its work has a say in this.
fn is_experiment(cx: &Cx, operation: &Operation) -> bool {
    let tries = matches!(
        operation.executor(),
        Executor::Program(Pinned::Build { .. } | Pinned::Adopt | Pinned::Call { program: None, .. })
    );
    tries || is_evaluation(cx, operation)
}

/// An experiment that no person and no maintenance is behind makes its family a round of learning.
fn learns(cx: &Cx, run: &Run, operation: &Operation) -> bool {
    operation.role.is_work()
        && (run.cause == Cause::Learning || (run.cause == Cause::Event && is_experiment(cx, operation)))
}

/// The round begins only once the gate has let its first experiment pass.
pub(super) fn begin_practice(cx: &Cx, run: &Run, operation: &Operation) -> Result<()> {
    if !learns(cx, run, operation) || super::of(cx, run.root())?.is_some() {
        return Ok(());
    }
    let family = family::active_within(cx, &Scope::Run(run.root().clone()))?;
    for id in family.iter().map(|member| &member.id).chain([run.root()]) {
        runs::change(cx, id, |member| member.cause = Cause::Learning)?;
    }
    super::record(cx, &runs::get(cx, run.root())?, Kind::Practice, &json!({}))
}

/// The part of a day that goes to an agent's learning.
pub(super) fn share(settings: &Settings, agent: &AgentId, day: &str) -> Allowance {
    let caps = level(settings, agent).caps();
    let limits = [caps.day_usd, caps.day_tokens as f64, caps.day_calls as f64]
        .map(|limit| (&LEARNING_LEVEL.0, Some(limit)));
    Allowance {
        account: Account { share: "learning".into(), ..Account::of(&Scope::Agent(agent.clone()), day) },
        limits,
    }
}

/// The gate's check.
pub(super) fn permits(cx: &Cx, run: &Run, operation: &Operation) -> Result<()> {
    if !learns(cx, run, operation) {
        return Ok(());
    }
    let level = must_be_on(&Settings::load(cx)?, &run.agent)?;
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
    }
    if is_evaluation(cx, operation) && count_earlier(cx, run.root(), operation)? >= level.caps().branches {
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
pub(super) fn must_meet(db: &Db, run: &Run) -> Result<bool> {
    if run.cause == Cause::Learning {
        must_be_on(&Settings::load(db)?, &run.agent)?;
    }
    Ok(run.cause == Cause::Learning || super::of(db, run.root())?.is_some_and(|it| it.kind == Kind::Study))
}

pub(super) fn has_free_worker(cx: &Cx, run: &Run, operation: &Operation) -> Result<bool> {
    // These wait for operations of their own, which are what is counted.
    let only_waits = |it: &Operation| is_evaluation(cx, it) || it.executor().makes_calls();
    if run.cause != Cause::Learning
        || !operation.role.is_work()
        || *operation.executor() == Executor::Host
        || only_waits(operation)
    {
        return Ok(true);
    }
    let busy = in_flight(cx, &run.agent)?.iter().filter(|it| !only_waits(it)).count();
    Ok(busy < level(&Settings::load(cx)?, &run.agent).caps().workers as usize)
}

fn in_flight(db: &Db, agent: &AgentId) -> Result<Vec<Operation>> {
    db.list("WHERE settled IS NULL AND state = 'entered' AND agent = ?1 AND (SELECT cause FROM runs WHERE id = run) = 'learning'", (agent,))
}

fn next_start(level: Level, rounds: &[Maintenance]) -> Millis {
    rounds.first().map_or(0, |last| last.started + Millis::from(level.caps().gap_minutes) * MINUTE)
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
        spent: share(&settings, &agent, &settings.day(now).0).budgets(db)?.into(),
        next: (level != Level::Off).then_some(next),
        rounds: rounds.into_iter().map(|it| super::describe(db, it)).collect::<Result<_>>()?,
        changes: changes::latest(db, &agent)?,
    })
}

/// The calls of the same tool that a family has made before this one.
fn count_earlier(db: &Db, root: &RunId, operation: &Operation) -> Result<u32> {
    let Plan::Tool(plan) = &operation.plan else { return Ok(0) };
    let family = "SELECT id FROM runs WHERE root = ?1
        AND conversation IN (SELECT id FROM conversations WHERE root = (SELECT conversation FROM runs WHERE id = ?1))";
    let calls =
        db.lines_of_all(&db.column(family, (root,))?, Lines::ALL.of_kinds(&["operation_admitted"]))?;
    let calls = calls.into_iter().filter_map(|line| match line.record() {
        Ok(Record::OperationAdmitted { operation, capability, .. }) if capability == plan.capability => {
            Some(operation)
        }
        _ => None,
    });
    Ok(calls.take_while(|id| *id != operation.id).count() as u32)
}

/// The rounds that go on, each until the level allows no more of it.
pub(super) const OVER: ItemKind = ItemKind {
    what: "end the round of learning",
    due: |cx, _| {
        let rounds: Vec<Maintenance> =
            super::active(cx)?.into_iter().filter(|it| ROUNDS.contains(&it.kind)).collect();
        let end = |(at, round): (usize, &Maintenance)| {
            let caps = level(&Settings::load(cx)?, &round.agent).caps();
            let has_room =
                rounds[..at].iter().filter(|it| it.agent == round.agent).count() < caps.concurrency as usize;
            Ok((
                if has_room { round.started + Millis::from(caps.minutes) * MINUTE } else { 0 },
                round.run.0.clone(),
            ))
        };
        rounds.iter().enumerate().map(end).collect()
    },
    perform: |cx, id| {
        super::of(cx, &id.to_owned().into())?
            .iter()
            .try_for_each(|it| super::abort(cx, it, "learning.level allows no more of it."))
    },
};

/// The agents that learn, and have had runs since the learner last looked.
pub(super) const DUE: ItemKind = ItemKind {
    what: "begin a round of learning for",
    due: |cx, _| {
        let (settings, mut items) = (Settings::load(cx)?, Vec::new());
        for agent in cx.kept((), || {
            cx.column::<AgentId>(
                "SELECT u.agent FROM unstudied u JOIN agents ON id = u.agent WHERE NOT removed",
                (),
            )
        })? {
            let level = level(&settings, &agent);
            if level != Level::Off && !cx.facts.is_trial {
                items.push((next_start(level, &super::latest(cx, &agent, ROUNDS)?), agent.0));
            }
        }
        Ok(items)
    },
    perform: |cx, id| begin_round(cx, &agents::get(cx, &id.to_owned().into())?),
};

fn begin_round(cx: &Cx, agent: &Agent) -> Result<()> {
    let (settings, lead) = (Settings::load(cx)?, minds::get(cx, &agent.lead)?);
    let may = super::going(cx, &agent.id, ROUNDS)?.len()
        < level(&settings, &agent.id).caps().concurrency as usize
        && settings.get(&MODEL_DEFAULT, &lead.scopes()).is_some()
        && !controls::holds_mind(cx, &lead)?
        && super::going(cx, &agent.id, &[Kind::Learning, Kind::Study])?.is_empty()
        && super::is_ready(cx, agent)?;
    if may
        && cx.run("DELETE FROM unstudied WHERE agent = ?1", (&agent.id,))? > 0
        && history::has_news(cx, &agent.id, seen_until(cx, &agent.id)?)?
    {
        super::begin(cx, agent, Kind::Learning, Who::Host, &terms(cx, agent, Kind::Learning)?)?;
    }
    Ok(())
}
