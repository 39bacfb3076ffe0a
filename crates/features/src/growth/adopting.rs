//! Making a change to an agent, real or in a trial, and the gate before it.

use engine::ToolJob;
use engine::flow::enter::Entered;
use engine::prelude::*;
use engine::state::settings::{self, definitions};
use kernel::growth::UndertakingKind;
use kernel::memory::MemoryKind;
use kernel::skill::{Audit, Skill, Verdict};
use wire::Change;

use super::{ADOPTION_GATE, changes, learning, repair};
use crate::programs::adoption::{self, Switch};
use crate::programs::jobs::{ProgramJob, ProgramWork};
use crate::programs::{self, Package};
use crate::skills::{self, audits};
use crate::trials::copy::{memory_of, runs_in_a_trial};
use crate::{evaluations, memory};

/// A change whose files are in place.
#[derive(Debug, Clone)]
pub struct Staged {
    pub change: Change,
    /// Present for a skill.
    pub skill: Option<(Skill, Audit)>,
    /// Present for a program.
    pub program: Option<Package>,
}

impl Staged {
    /// For a change that has no files.
    pub(crate) fn of(change: Change) -> Self {
        Self { change, skill: None, program: None }
    }
}

fn kind(change: &Change) -> &'static str {
    match change {
        Change::Model(_) => "model",
        Change::Setting { key, .. } if key.trim().eq_ignore_ascii_case("model.default") => "model",
        Change::Setting { .. } => "setting",
        Change::Instructions(_) => "instructions",
        Change::Skill { .. } => "skill",
        Change::Program(_) => "program",
        Change::KnowHow(_) => "know_how",
    }
}

/// Refuses a change of a kind that `adoption.gate` names, unless it has met. Learning must `always` have met.
fn gate(cx: &Cx, agent: &AgentId, change: &Change, always: bool) -> Result<()> {
    let gated: Vec<String> =
        Settings::load(cx)?.get(&ADOPTION_GATE, &[Scope::Home, Scope::Agent(agent.clone())]);
    if always {
        changes::must_spare(cx, agent, change)?;
    }
    match evaluations::note_adopted(cx, agent, change)? {
        false if always || gated.iter().any(|gated| gated == kind(change)) => fail!(
            NotAllowed,
            "A change of the kind `{}` needs a verdict of meets (adoption.gate, or learning), for exactly this change and the \
             agent as it is now. Compare it first, on all of the agent's suites.",
            kind(change)
        ),
        _ => Ok(()),
    }
}

/// The owner makes an evaluation's change to the real agent, whatever its verdict, and can undo that. A program is
/// adopted by `adopt_program`, which passes the same gate.
pub fn apply(cx: &Cx, evaluation: &kernel::EvaluationId, staged: &Staged) -> Result<()> {
    let wire::Evaluation { agent, run, .. } = evaluations::get(cx, evaluation)?;
    let before = changes::present(cx, &agent, &staged.change)?;
    apply_gated(cx, Who::Person, &agent, staged, false)?;
    changes::note(cx, &runs::get(cx, &run)?, &staged.change, before)?;
    evaluations::mark_adopted(cx, evaluation)
}

/// The change that a run adopts. What learning adopts is noted, so that it can be undone.
pub fn apply_for(cx: &Cx, run: &Run, staged: &Staged) -> Result<()> {
    minds::must_lead(cx, run)?;
    let (learns, before) = (learning::must_meet(cx, run)?, changes::present(cx, &run.agent, &staged.change)?);
    apply_gated(cx, run.who(), &run.agent, staged, learns)?;
    if learns { changes::note(cx, run, &staged.change, before) } else { Ok(()) }
}

/// Only the owner may change a limit, or the rules of evaluation.
fn apply_gated(cx: &Cx, by: Who, agent: &AgentId, staged: &Staged, always: bool) -> Result<()> {
    if let (Change::Setting { key, .. }, false) = (&staged.change, by == Who::Person) {
        let setting = definitions::find(cx.facts, key)?;
        if setting.limit
            || ["evaluation.", "isolation.", "learning.", "maintenance.", "checkpoints"]
                .iter()
                .any(|it| setting.key.starts_with(it))
        {
            fail!(NotAllowed, "Only the owner can change {}.", setting.key);
        }
    }
    if staged.program.is_some() {
        fail!(Invalid, "A program's state may have to be converted. Adopt it with `adopt_program`.");
    }
    staged.skill.iter().try_for_each(|(skill, audit)| check_audit(cx, &by, skill, audit))?;
    gate(cx, agent, &staged.change, always)?;
    make(cx, by.clone(), agent, staged)?;
    let adopted = Record::ChangeAdopted { agent: agent.clone(), change: evaluations::digest(&staged.change) };
    cx.append(Place::home(by), &adopted).map(drop)
}

/// For a skill that an agent installs, from a source that the owner has approved.
pub(super) fn admit_skill(cx: &Cx, run: &Run, skill: &Skill, audit: &Audit) -> Result<()> {
    check_audit(cx, &Who::Person, skill, audit)?;
    let change = Change::Skill { name: skill.name.clone(), text: None, digest: Some(skill.digest.clone()) };
    gate(cx, &run.agent, &change, learning::must_meet(cx, run)?)
}

/// Passing cases says nothing of what else a skill does, and its author may be a model.
fn check_audit(cx: &Cx, by: &Who, Skill { name, .. }: &Skill, audit: &Audit) -> Result<()> {
    let gravest = audit.findings.first().map(ToString::to_string).unwrap_or_default();
    let found =
        format!("The audit of the skill {name} says {} ({gravest}).", kernel::name_of(&audit.verdict));
    match audit.verdict {
        Verdict::Dangerous => {
            fail!(NotAllowed => Remedy::InstallSkill, "{found} If you want it all the same, install it yourself.")
        }
        Verdict::Caution if *by != Who::Person => fail!(NotAllowed, "{found} Only the owner can adopt it."),
        Verdict::Caution => {
            let text = format!("{found} It has been adopted.");
            notices::advise(
                cx,
                &format!("adopted skill {}", audit.digest),
                None,
                &text,
                Some(&Remedy::OpenSkill { name: name.to_string() }),
            )
        }
        Verdict::Clean => Ok(()),
    }
}

/// With no gate, as a trial needs it.
pub fn make(cx: &Cx, by: Who, agent: &AgentId, staged: &Staged) -> Result<()> {
    let agent = agents::named(cx, Some(&agent.0))?;
    let set = |key: &str, value| {
        // The lead's own value would hide the agent's.
        let lead = Scope::Mind(agent.lead.clone());
        let origin =
            Settings::load(cx)?.origin(definitions::find(cx.facts, key)?, &[Scope::Home, lead.clone()]);
        let scope = if origin.as_ref() == Some(&lead) { lead } else { Scope::Agent(agent.id.clone()) };
        settings::set_by(cx, by.clone(), &scope, key, value)
    };
    match (&staged.change, &staged.skill) {
        (Change::Model(name), _) => set("model.default", Some(name.as_str().into())),
        (Change::Setting { key, value }, _) => set(key, value.clone()),
        (Change::Instructions(text), _) => agents::change(cx, agent.clone(), None, Some(text), None),
        (Change::KnowHow(text), _) => {
            memory::import(cx, Some(&agent.id.0), &[memory_of(text, Some(MemoryKind::KnowHow))]).map(drop)
        }
        (Change::Skill { .. }, Some((skill, audit))) => {
            skills::give(cx, by.clone(), &agent.id, skill)?;
            audits::record(cx, &skill.name, audit)
        }
        (Change::Program(_), _) => match &staged.program {
            Some(package) if runs_in_a_trial(package) => programs::install(cx, &agent.id, package),
            _ => fail!(NotSupported, "This provider needs the network or a secret, so no trial can run it."),
        },
        (Change::Skill { name, .. }, None) => fail!(Invalid, "The files of the skill {name} are not stored."),
    }
}

/// For learning, returns the change and what it replaces.
fn pass_gate(cx: &Cx, run: &Run, switch: &Switch) -> Result<Option<(Change, Option<Change>)>> {
    let learns = learning::must_meet(cx, run)?;
    let Switch { artifact: Some(artifact), undoes: None, .. } = switch else {
        if learns {
            fail!(
                NotAllowed,
                "Learning adopts only what has met the gate, so it cannot roll back or remove."
            );
        }
        return Ok(None);
    };
    // An agent that is being born or repaired has no baseline that runs.
    if super::led_by(cx, run)?
        .is_some_and(|it| matches!(it.kind, UndertakingKind::Birth | UndertakingKind::Repair))
    {
        return Ok(None);
    }
    let change = Change::Program(artifact.clone());
    gate(cx, &run.agent, &change, learns)?;
    learns.then(|| Ok((change.clone(), changes::present(cx, &run.agent, &change)?))).transpose()
}

/// Binds a program, through the same gate.
pub fn apply_program(
    cx: &Cx,
    run: &Run,
    asked: &adoption::Asked,
    switch: &Switch,
    converted: &[Vec<String>],
) -> Result<String> {
    adoption::check(cx, run, asked, switch)?;
    let learned = pass_gate(cx, run, switch)?;
    asked.evaluation.iter().try_for_each(|id| evaluations::mark_adopted(cx, id))?;
    switch.artifact.iter().try_for_each(|artifact| repair::forgive(cx, &run.agent, &artifact.0))?;
    adoption::undone_by(cx, switch)?
        .iter()
        .try_for_each(|undone| changes::program_undone(cx, &run.agent, undone))?;
    let (said, changed) = adoption::adopt(cx, run, switch, converted)?;
    learned
        .filter(|_| changed)
        .map_or(Ok(()), |(change, before)| changes::note(cx, run, &change, before))
        .map(|()| said)
}

/// An adoption that names an evaluation is of its candidate.
pub(super) fn equip(cx: &Cx, _: &Entered, job: &mut ToolJob) -> Result<()> {
    let Some(ProgramJob { agent, work }) = job.part.as_mut().and_then(|part| part.downcast_mut()) else {
        return Ok(());
    };
    let ProgramWork::Adopt(adoption::Asked { evaluation: Some(id), artifact, .. }) = work else {
        return Ok(());
    };
    match evaluations::change_of(cx, id)? {
        (whose, _) if whose != *agent => fail!(NotFound, "There is no evaluation {id}."),
        (_, Change::Program(candidate)) => *artifact = Some(candidate),
        (_, change) => *work = ProgramWork::Change(change),
    }
    Ok(())
}
