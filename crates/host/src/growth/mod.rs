//! Undertakings: runs in which a fixed program works on the agent itself.

pub mod birth;
pub mod changes;
pub(crate) mod history;
pub mod learning;
pub mod migration;
pub(crate) mod release;
pub(crate) mod repair;

use kernel::artifact::LEARNER;
use kernel::control::ControlAction;
use kernel::growth::{Cause, UndertakingKind as Kind};
use kernel::record::Record;
use kernel::run::Who;
use kernel::{AgentId, ArtifactId, Code, Locator, Millis, RunId, Scope, Seq, fail};
use serde_json::{Value, json};
use store::ledger::Line;
use store::sql::json;
use store::{Db, table};
use wire::{Answer, Standing};

use crate::agents::{self, Agent};
use crate::control::{self, Order};
use crate::runs::{self, Phase, Run, Start};
use crate::settings::{self, Settings};
use crate::{Cx, Facts, Result, conversations, evaluations, programs, requests};

table! {
    pub(crate) struct Undertaking in "undertakings" {
        pub run: RunId,
        agent: AgentId,
        pub kind: Kind,
        terms: Locator,
        started: Millis,
        seq: Seq,
        active: bool,
    }
}

/// What a step runs.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Thinker {
    Default,
    Own(ArtifactId),
    /// By its file in `programs/fixed`.
    Fixed(&'static str),
}

pub(crate) fn of(db: &Db, run: &RunId) -> Result<Option<Undertaking>> {
    db.find("WHERE run = ?1", (run,))
}

/// The undertaking whose program this run is.
pub(crate) fn led_by(db: &Db, run: &Run) -> Result<Option<Undertaking>> {
    Ok(of(db, &run.id)?.filter(|it| it.kind != Kind::Practice))
}

/// With what `host.settings` gives it.
pub(crate) fn thinker(cx: &Cx, run: &Run) -> Result<(Thinker, Value)> {
    let settings_of =
        |id| programs::declared::settings(cx, &run.agent, &programs::manifest(cx, &run.agent, id)?);
    if let Some(undertaking) = led_by(cx, run)? {
        let file = match undertaking.kind {
            Kind::Birth => "birth.ts",
            Kind::Migration => "migration.ts",
            Kind::Repair => "repair.ts",
            Kind::Study | Kind::Learning | Kind::Practice => "learner.ts",
        };
        let own = programs::bound(cx, &run.agent, &run.mind, LEARNER)?.filter(|_| file == "learner.ts");
        return Ok((own.map_or(Thinker::Fixed(file), Thinker::Own), cx.parsed(&undertaking.terms)?));
    }
    let Some(artifact) = programs::main_of(cx, &run.agent, &run.mind)? else {
        return birth::must_be_born(cx, &run.agent).map(|()| (Thinker::Default, json!({})));
    };
    if !repair::is_broken(cx, &run.agent, &artifact)? {
        match settings_of(&artifact) {
            Ok(settings) => return Ok((Thinker::Own(artifact), settings)),
            Err(failure) if !repair::failed(cx, run, &artifact, &failure)? => return Err(failure),
            Err(_) => {}
        }
    }
    Ok((Thinker::Fixed("stand-in.ts"), json!({})))
}

/// The owner's entrance.
pub fn undertake(cx: &Cx, address: Option<&str>, kind: Kind, review: bool) -> Result<Answer> {
    let (agent, mind) = (programs::agent_at(cx, address)?, crate::minds::at(cx, address)?);
    if let Some(going) = going(cx, &agent.id, &[kind])?.pop() {
        return Ok(requests::started(runs::get(cx, &going.run)?, false));
    }
    let mut terms = match kind {
        Kind::Birth => birth::terms(cx, &agent)?,
        Kind::Migration => migration::terms(cx, &agent)?,
        Kind::Repair => repair::asked(cx, &mind)?,
        Kind::Study if review => fail!(Invalid, "A study takes no review. What it adopts can be undone."),
        Kind::Study => {
            // Two learners at once would share one suite of cases.
            for round in going(cx, &agent.id, &[Kind::Learning])? {
                abort(cx, &round, "a study has taken its place.")?;
            }
            learning::terms(cx, &agent, kind)?
        }
        Kind::Learning | Kind::Practice => {
            fail!(Invalid, "Learning begins by itself, by learning.level. Ask for a study.")
        }
    };
    terms["review"] = review.into();
    begin(cx, &agent, kind, Who::Person, &terms).map(|run| requests::started(run, false))
}

fn begin(cx: &Cx, agent: &Agent, kind: Kind, by: Who, terms: &Value) -> Result<Run> {
    // A birth that is taken up again finds its last draft in its conversation.
    let earlier = latest(cx, &agent.id, &[Kind::Birth])?.into_iter().next().filter(|_| kind == Kind::Birth);
    let earlier =
        earlier.map(|it| conversations::open(cx, Some(&runs::get(cx, &it.run)?.conversation), None));
    let conversation =
        earlier.and_then(Result::ok).map_or_else(|| conversations::create(cx, &agent.id), Ok)?;
    let (task, cause) = match kind {
        Kind::Birth => ("Birth", Cause::Maintenance),
        Kind::Migration => ("Migration", Cause::Maintenance),
        Kind::Repair => ("Repair", Cause::Maintenance),
        Kind::Study => ("Study", Cause::Person),
        Kind::Learning | Kind::Practice => ("Learning", Cause::Learning),
    };
    let start = Start {
        by,
        cause,
        ..Start::of(&conversation, cx.put(&conversation.id, &format!("{task} of {}", agent.name))?)
    };
    let run =
        runs::start(cx, start, |run| if cause == Cause::Maintenance { limit(cx, run) } else { Ok(()) })?;
    record(cx, &runs::get(cx, &run.id)?, kind, terms).map(|()| run)
}

fn record(cx: &Cx, run: &Run, kind: Kind, terms: &Value) -> Result<()> {
    let terms = cx.put(&run.conversation, &json(terms))?;
    let seq = cx.append(run.place(Who::Host), &Record::Undertaken { kind, terms: terms.clone() })?;
    let row = (&run.id, &run.agent, kind, terms, cx.now, seq, run.phase != Phase::Ended);
    cx.run("INSERT INTO undertakings VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)", row).map(drop)
}

/// Gives a run the budget of maintenance, unless that of every run is tighter.
fn limit(cx: &Cx, run: &Run) -> Result<()> {
    for meter in ["usd", "calls"] {
        let most: Value = Settings::load(cx)?.get(&format!("budget.maintenance.{meter}"), &run.scopes());
        match settings::set_by(
            cx,
            Who::Host,
            &Scope::Run(run.id.clone()),
            &format!("budget.run.{meter}"),
            Some(most),
        ) {
            Err(failure) if failure.code == Code::Conflict => {}
            other => other?,
        }
    }
    Ok(())
}

/// Newest first.
fn latest(db: &Db, agent: &AgentId, kinds: &[Kind]) -> Result<Vec<Undertaking>> {
    let kinds: Vec<String> = kinds.iter().map(|kind| format!("'{}'", kernel::name_of(kind))).collect();
    db.list(
        &format!("WHERE agent = ?1 AND kind IN ({}) ORDER BY seq DESC LIMIT 20", kinds.join(", ")),
        (agent,),
    )
}

fn going(db: &Db, agent: &AgentId, kinds: &[Kind]) -> Result<Vec<Undertaking>> {
    Ok(latest(db, agent, kinds)?.into_iter().filter(|it| it.active).collect())
}

/// The last program that it built, if it came to its end. That one has passed its check.
fn outcome(db: &Db, run: &RunId) -> Result<Option<(Seq, String, ArtifactId)>> {
    let last = "SELECT b.seq, b.name, b.artifact FROM builds b JOIN runs r ON r.id = b.run
                WHERE b.run = ?1 AND b.artifact IS NOT NULL AND r.completion = 'done' ORDER BY b.seq DESC LIMIT 1";
    db.optional(last, (run,))
}

/// What it has left for the owner to adopt, until that or another program takes the place.
fn candidate(db: &Db, it: &Undertaking) -> Result<Option<ArtifactId>> {
    let reviewed = db.parsed::<Value>(&it.terms).is_ok_and(|terms| terms["review"] == true);
    let Some((built, name, artifact)) = outcome(db, &it.run)?.filter(|_| reviewed) else { return Ok(None) };
    let since = "SELECT 1 FROM adoptions WHERE agent = ?1 AND name = ?2 AND seq > ?3";
    let outdated = db.exists(since, (&it.agent, name, built))?
        || (it.kind == Kind::Birth && birth::is_born(db, &it.agent)?);
    Ok((!outdated).then_some(artifact))
}

/// Called when a run ends.
pub(crate) fn run_ended(cx: &Cx, run: &Run) -> Result<()> {
    // What a run has started may outlast it, and is still a part of its undertaking.
    if run.cause == Cause::Learning && !runs::active_within(cx, &Scope::Run(run.root().clone()))?.is_empty() {
        return Ok(());
    }
    let ended = if run.cause == Cause::Learning { run.root() } else { &run.id };
    cx.run("UPDATE undertakings SET active = false WHERE run = ?1", (ended,)).map(drop)
}

fn abort(cx: &Cx, undertaking: &Undertaking, reason: &str) -> Result<()> {
    let target = Scope::Run(undertaking.run.clone());
    control::apply(cx, &Order::new(&target, ControlAction::Abort, Who::Host, Some(reason), cx.now)).map(drop)
}

/// Called when a name is bound to a program of the agent's `own`, or to none. Whatever else was at work on one is outdated.
pub(crate) fn program_bound(
    cx: &Cx,
    agent: &AgentId,
    (name, own): (&str, bool),
    by: Option<&RunId>,
) -> Result<()> {
    let mut others = going(cx, agent, &[Kind::Migration])?;
    if name == kernel::artifact::MAIN {
        birth::note_born(cx, agent)?;
        if !own {
            birth::keep_description(cx, agent)?;
        }
        others.extend(going(cx, agent, &[Kind::Birth, Kind::Repair])?);
    }
    others.retain(|it| Some(&it.run) != by);
    others.iter().try_for_each(|other| abort(cx, other, "the agent has been given another program."))
}

fn has_model(db: &Db, run: &Run) -> Result<bool> {
    Ok(Settings::load(db)?.text("model.default", &run.scopes()).is_some())
}

/// Returns when there may be more to do.
pub(crate) fn advance(cx: &Cx) -> Result<Option<Millis>> {
    if cx.facts.is_trial {
        return Ok(None);
    }
    let active: Vec<Undertaking> = cx.list("WHERE active ORDER BY seq", ())?;
    for undertaking in active
        .iter()
        .filter(|it| it.kind != Kind::Practice && it.kind != Kind::Learning && it.kind != Kind::Study)
    {
        let run = runs::get(cx, &undertaking.run)?;
        if run.phase == Phase::Listening && has_model(cx, &run)? {
            runs::set_phase(cx, &run.id, Phase::Ready)?;
        }
    }
    learning::advance(cx, &active)
}

fn describe(db: &Db, undertaking: Undertaking) -> Result<wire::Undertaking> {
    let candidate = candidate(db, &undertaking)?;
    let (Undertaking { run, kind, started, .. }, mut log) = (undertaking, Vec::new());
    for line in db.list::<Line>(
        "WHERE run = ?1 AND +kind IN ('step_committed', 'run_ended') ORDER BY turn, seq",
        (&run,),
    )? {
        match line.record() {
            Ok(Record::StepCommitted { note: Some(text), .. }) => log.push(db.text(&text)?),
            Ok(Record::RunEnded { reply, reason, .. }) => {
                log.extend(reason.or(reply).map(|text| db.text(&text)).transpose()?)
            }
            _ => {}
        }
    }
    Ok(wire::Undertaking {
        completion: runs::get(db, &run)?.completion,
        evaluations: evaluations::list(db, Some(&run))?,
        run,
        kind,
        started,
        log,
        candidate,
    })
}

pub fn is_ready(db: &Db, agent: &Agent) -> Result<bool> {
    match programs::main_of(db, &agent.id, &agent.lead)? {
        Some(artifact) => repair::is_broken(db, &agent.id, &artifact).map(|broken| !broken),
        None => birth::is_born(db, &agent.id),
    }
}

pub fn standing(db: &Db, facts: &Facts, address: Option<&str>) -> Result<Standing> {
    let agent = agents::get(db, &crate::minds::at(db, address)?.agent)?;
    let undertakings = latest(db, &agent.id, &[Kind::Birth, Kind::Migration, Kind::Repair])?;
    Ok(Standing {
        birth: birth::describe(db, &agent.id)?,
        broken: repair::broken(db, &agent.id)?,
        unreadable: crate::state::unreadable(db, &agent.id)?,
        interface: facts.interface(),
        programs: migration::report(db, facts, &agent.id)?,
        undertakings: undertakings.into_iter().map(|it| describe(db, it)).collect::<Result<_>>()?,
    })
}
