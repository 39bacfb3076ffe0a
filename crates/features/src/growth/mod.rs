//! Maintenance runs, in which a fixed program works on the agent itself: its birth, migration, repair and learning.

pub mod adopting;
pub mod birth;
pub mod changes;
pub(crate) mod history;
pub mod learning;
pub(crate) mod migration;
pub(crate) mod release;
pub(crate) mod repair;
pub(crate) mod tools;

use engine::ProgramRef;
use engine::flow::control::{self, Order};
use engine::flow::hooks::{Entering, Equipping, Programs, Recovered, RunEnded, StepGivenUp, Stepped};
use engine::flow::lifecycle::Start;
use engine::policy::hooks::{Checks, Holds, Shares, Waives};
use engine::prelude::*;
use engine::state::agents::Agent;
use engine::state::operations::Hold;
use engine::state::saved;
use engine::state::settings;
use engine::state::settings::definitions::AGENT;
use engine::state::settings::keys::{
    BUDGET_MAINTENANCE_CALLS, BUDGET_MAINTENANCE_USD, BUDGET_RUN_CALLS, BUDGET_RUN_USD, MODEL_DEFAULT,
};
use kernel::artifact::LEARNER;
use kernel::control::ControlAction;
use kernel::growth::{Cause, Level, UndertakingKind as Kind};
use wire::{Answer, Standing};

use crate::evaluations::{self, Comparing};
use crate::programs::{self, NameBound, Renewing, StateMended, declared, library};
use crate::skills::Installing;

engine::settings! {
    pub LEARNING_LEVEL: Level = preference("learning.level", ValueKind::Choice(&["off", "low", "medium", "high"]), r#""off""#, AGENT, "How much an agent may do by itself to improve.").titled(SettingGroup::Learning, "Learning by itself");
    pub MAINTENANCE_MIGRATE: String = preference("maintenance.migrate", ValueKind::Choice(&["ask", "auto"]), r#""ask""#, AGENT, "Whether an upgrade that changes the program interface begins a migration by itself.").titled(SettingGroup::Learning, "Migration after an upgrade");
    pub MAINTENANCE_DEFAULT_PROGRAM: String = preference("maintenance.default_program", ValueKind::Choice(&["follow", "keep"]), r#""follow""#, AGENT, "Whether an agent on the default program gets that of a new release.").titled(SettingGroup::Learning, "Default program after an upgrade");
    pub ADOPTION_GATE: Vec<String> = limit("adoption.gate", ValueKind::Set(&["program", "skill", "instructions", "know_how", "setting", "model"]), "[]", AGENT, "The kinds of change that need a verdict of meets before they are adopted.").titled(SettingGroup::Learning, "Changes that must pass an evaluation");
}

pub(crate) fn register(registry: &mut Registry) {
    registry.on(Definitions, SETTINGS);
    registry.tools(tools::tools());
    registry.tools([tools::instructions()]);
    [UNBLOCKED, learning::OVER, learning::DUE].into_iter().for_each(|kind| registry.on(Agenda, kind));
    registry.on(Recovered, release::note);
    registry.on(Programs, program_for);
    registry.on(Stepped, |cx, run, revision| {
        if revision == cx.facts.default_program { Ok(()) } else { repair::forgive(cx, &run.agent, revision) }
    });
    registry.on(StepGivenUp, |cx, run, revision, failure| {
        repair::failed(cx, run, &revision.to_owned().into(), failure)
    });
    registry.on(StateMended, repair::forgive_all);
    registry.on(Renewing, |cx, run| Ok(led_by(cx, run)?.is_some_and(|it| it.kind == Kind::Migration)));
    registry.on(NameBound, |cx, agent, name, package, by| {
        migration::note_bound(cx, agent, name, package)?;
        program_bound(cx, agent, (name, package.is_some()), by)
    });
    // The owner's command, or the level of learning, is what lets a maintenance run adopt.
    registry.on(Waives, |_, run, _, need| Ok(run.fixed && *need == Need::new(Right::Program, "*")));
    registry.on(Checks, learning::permits);
    registry.on(Holds, |cx, run, operation| {
        Ok((!learning::has_free_worker(cx, run, operation)?).then_some(Hold::Worker))
    });
    registry.on(Shares, |settings, run, day| {
        (run.cause == Cause::Learning).then(|| learning::share(settings, &run.agent, day))
    });
    registry.on(Entering, learning::begin_practice);
    registry.on(Equipping, adopting::equip);
    registry.on(Installing, adopting::admit_skill);
    registry.on(Comparing, |cx, run, change| {
        if learning::must_meet(cx, run)? { changes::must_spare(cx, &run.agent, change) } else { Ok(()) }
    });
    registry.on(RunEnded, |cx, run, _| run_ended(cx, run));
}

table! {
    pub(crate) struct Maintenance in "undertakings" {
        pub run: RunId,
        agent: AgentId,
        pub kind: Kind,
        terms: Locator,
        started: Millis,
        seq: Seq,
        active: bool,
    }
}

fn of(db: &Db, run: &RunId) -> Result<Option<Maintenance>> {
    db.find("WHERE run = ?1", (run,))
}

/// The maintenance run whose program this run is.
fn led_by(db: &Db, run: &Run) -> Result<Option<Maintenance>> {
    if run.fixed { of(db, &run.id) } else { Ok(None) }
}

fn program_for(cx: &Cx, run: &Run) -> Result<Option<(ProgramRef, String, Value)>> {
    let (program, settings) = choose(cx, run)?;
    let revision = match &program {
        ProgramRef::Default => return Ok(None),
        ProgramRef::Own(artifact) => artifact.0.clone(),
        ProgramRef::Fixed(file) => library::fixed_revision(file),
    };
    Ok(Some((program, revision, settings)))
}

/// With what `host.settings` gives it.
fn choose(cx: &Cx, run: &Run) -> Result<(ProgramRef, Value)> {
    let settings_of = |id| declared::settings(cx, &run.agent, &*programs::manifest(cx, &run.agent, id)?);
    if let Some(undertaking) = led_by(cx, run)? {
        let file = match undertaking.kind {
            Kind::Birth => "birth.ts",
            Kind::Migration => "migration.ts",
            Kind::Repair => "repair.ts",
            Kind::Study | Kind::Learning | Kind::Practice => "learner.ts",
        };
        let own = programs::bound(cx, &run.agent, &run.mind, LEARNER)?.filter(|_| file == "learner.ts");
        return Ok((own.map_or(ProgramRef::Fixed(file), ProgramRef::Own), cx.parsed(&undertaking.terms)?));
    }
    let Some(artifact) = programs::main_of(cx, &run.agent, &run.mind)? else {
        return birth::must_be_born(cx, &run.agent).map(|()| (ProgramRef::Default, json!({})));
    };
    if !repair::is_broken(cx, &run.agent, &artifact)? {
        match settings_of(&artifact) {
            Ok(settings) => return Ok((ProgramRef::Own(artifact), settings)),
            Err(failure) if !repair::failed(cx, run, &artifact, &failure)? => return Err(failure),
            Err(_) => {}
        }
    }
    Ok((ProgramRef::Fixed("stand-in.ts"), json!({})))
}

/// The owner's entrance.
pub fn undertake(cx: &Cx, address: Option<&str>, kind: Kind, review: bool) -> Result<Answer> {
    let (agent, mind) = (programs::agent_at(cx, address)?, minds::at(cx, address)?);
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
        lifecycle::start(
            cx,
            start,
            |run| if cause == Cause::Maintenance { give_budget(cx, run) } else { Ok(()) },
        )?;
    record(cx, &runs::get(cx, &run.id)?, kind, terms).map(|()| run)
}

fn record(cx: &Cx, run: &Run, kind: Kind, terms: &Value) -> Result<()> {
    runs::change(cx, &run.id, |run| run.fixed = kind != Kind::Practice)?;
    let terms = cx.put(&run.conversation, &json(terms))?;
    let seq = cx.append(run.place(Who::Host), &Record::Undertaken { kind, terms: terms.clone() })?;
    let row = (&run.id, &run.agent, kind, terms, cx.now, seq, run.phase != Phase::Ended);
    cx.run("INSERT INTO undertakings VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)", row).map(drop)
}

/// Gives a run the budget of maintenance, unless that of every run is tighter.
fn give_budget(cx: &Cx, run: &Run) -> Result<()> {
    for (own, of_run) in
        [(&BUDGET_MAINTENANCE_USD, &BUDGET_RUN_USD), (&BUDGET_MAINTENANCE_CALLS, &BUDGET_RUN_CALLS)]
    {
        let most = Settings::load(cx)?.get(own, &run.scopes()).into();
        match settings::set_by(cx, Who::Host, &Scope::Run(run.id.clone()), of_run.0.key, Some(most)) {
            Err(failure) if failure.code == Code::Conflict => {}
            other => other?,
        }
    }
    Ok(())
}

/// Newest first.
fn latest(db: &Db, agent: &AgentId, kinds: &[Kind]) -> Result<Vec<Maintenance>> {
    let kinds: Vec<String> = kinds.iter().map(|kind| format!("'{}'", kernel::name_of(kind))).collect();
    let clause = format!("WHERE agent = ?1 AND kind IN ({}) ORDER BY seq DESC LIMIT 20", kinds.join(", "));
    db.kept((agent, &clause), || db.list(&clause, (agent,)))
}

fn going(db: &Db, agent: &AgentId, kinds: &[Kind]) -> Result<Vec<Maintenance>> {
    Ok(latest(db, agent, kinds)?.into_iter().filter(|it| it.active).collect())
}

/// The last program that it built, if it came to its end. That one has passed its check.
fn outcome(db: &Db, run: &RunId) -> Result<Option<(Seq, String, ArtifactId)>> {
    let last = "SELECT b.seq, b.name, b.artifact FROM builds b JOIN runs r ON r.id = b.run
                WHERE b.run = ?1 AND b.artifact IS NOT NULL AND r.completion = 'done' ORDER BY b.seq DESC LIMIT 1";
    db.optional(last, (run,))
}

/// What it has left for the owner to adopt, until that or another program takes the place.
fn candidate(db: &Db, it: &Maintenance) -> Result<Option<ArtifactId>> {
    let reviewed = db.parsed::<Value>(&it.terms).is_ok_and(|terms| terms["review"] == true);
    let Some((built, name, artifact)) = outcome(db, &it.run)?.filter(|_| reviewed) else { return Ok(None) };
    let since = "SELECT 1 FROM adoptions WHERE agent = ?1 AND name = ?2 AND seq > ?3";
    let outdated = db.exists(since, (&it.agent, name, built))?
        || (it.kind == Kind::Birth && birth::is_born(db, &it.agent)?);
    Ok((!outdated).then_some(artifact))
}

/// Called when a run ends.
fn run_ended(cx: &Cx, run: &Run) -> Result<()> {
    if run.request.is_some() {
        cx.run("INSERT INTO unstudied VALUES (?1) ON CONFLICT DO NOTHING", (&run.agent,))?;
    }
    // What a run has started may outlast it, and is still a part of its maintenance run.
    if run.cause == Cause::Learning && !family::active_within(cx, &Scope::Run(run.root().clone()))?.is_empty()
    {
        return Ok(());
    }
    let ended = if run.cause == Cause::Learning { run.root() } else { &run.id };
    cx.run("UPDATE undertakings SET active = false WHERE run = ?1", (ended,)).map(drop)
}

fn abort(cx: &Cx, undertaking: &Maintenance, reason: &str) -> Result<()> {
    let target = Scope::Run(undertaking.run.clone());
    control::apply(cx, &Order::new(&target, ControlAction::Abort, Who::Host, Some(reason), cx.now)).map(drop)
}

/// Called when a name is bound to a program of the agent's `own`, or to none. Whatever else was at work on one is outdated.
fn program_bound(cx: &Cx, agent: &AgentId, (name, own): (&str, bool), by: Option<&RunId>) -> Result<()> {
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
    Ok(Settings::load(db)?.get(&MODEL_DEFAULT, &run.scopes()).is_some())
}

fn describe(db: &Db, undertaking: Maintenance) -> Result<wire::Undertaking> {
    let candidate = candidate(db, &undertaking)?;
    let mind =
        db.parsed::<Value>(&undertaking.terms).ok().and_then(|terms| terms["mind"].as_str().map(Into::into));
    let (Maintenance { run, kind, started, .. }, mut log) = (undertaking, Vec::new());
    for line in db.lines(Lines::of(&run).of_kinds(&["step_committed", "run_ended"]))? {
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
        mind,
    })
}

pub fn is_ready(db: &Db, agent: &Agent) -> Result<bool> {
    match programs::main_of(db, &agent.id, &agent.lead)? {
        Some(artifact) => repair::is_broken(db, &agent.id, &artifact).map(|broken| !broken),
        None => birth::is_born(db, &agent.id),
    }
}

pub fn standing(db: &Db, facts: &Facts, address: Option<&str>) -> Result<Standing> {
    let agent = agents::get(db, &minds::at(db, address)?.agent)?;
    let undertakings = latest(db, &agent.id, &[Kind::Birth, Kind::Migration, Kind::Repair])?;
    Ok(Standing {
        birth: birth::describe(db, &agent.id)?,
        broken: repair::broken(db, &agent.id)?,
        unreadable: saved::unreadable(db, &agent.id)?,
        interface: facts.interface(),
        programs: migration::report(db, facts, &agent.id)?,
        undertakings: undertakings.into_iter().map(|it| describe(db, it)).collect::<Result<_>>()?,
    })
}

fn active(cx: &Cx) -> Result<Vec<Maintenance>> {
    if cx.facts.is_trial { Ok(Vec::new()) } else { cx.kept((), || cx.list("WHERE active ORDER BY seq", ())) }
}

/// Those that have waited for a model to be set up.
const UNBLOCKED: ItemKind = ItemKind {
    what: "go on with the maintenance run",
    due: |cx, _| {
        let waits = |it: &Maintenance| matches!(it.kind, Kind::Birth | Kind::Migration | Kind::Repair);
        Ok(active(cx)?.into_iter().filter(waits).map(|it| (0, it.run.0)).collect())
    },
    perform: |cx, id| match runs::get(cx, &id.to_owned().into())? {
        run if run.phase == Phase::Listening && has_model(cx, &run)? => {
            runs::set_phase(cx, &run.id, Phase::Ready)
        }
        _ => Ok(()),
    },
};
