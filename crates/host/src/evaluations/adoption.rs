//! Making a change to an agent, real or in a trial, and the gate before it.

use kernel::memory::MemoryKind;
use kernel::record::{Place, Record};
use kernel::run::Who;
use kernel::skill::{Audit, Skill, Verdict};
use kernel::{AgentId, Scope, fail};
use wire::Change;

use super::{Terms, suites};
use crate::growth::{changes, learning};
use crate::programs::{self, Package};
use crate::runs::Run;
use crate::settings::{self, Settings};
use crate::trials::copy::{memory_of, runs_in_a_trial};
use crate::{Cx, Result, agents, memory, skills};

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

/// Refuses a change of a kind that `adoption.gate` names, unless it has met. An agent cannot pass with cases
/// of its own choosing: its comparison must have had every case that is kept for it. Learning
/// must `always` have met.
pub(crate) fn gate(cx: &Cx, agent: &AgentId, change: &Change, always: bool) -> Result<()> {
    let gated: Vec<String> =
        Settings::load(cx)?.get("adoption.gate", &[Scope::Home, Scope::Agent(agent.clone())]);
    if always {
        changes::must_spare(cx, agent, change)?;
    }
    let kept = suites::texts(cx, agent)?;
    let counts = |terms: &Terms| {
        terms.by_owner || kept.iter().all(|text| terms.cases.iter().any(|(.., used)| used == text))
    };
    match super::met_by(cx, agent, change, counts)? {
        Some(id) => cx.run("UPDATE evaluations SET adopted = ?2 WHERE id = ?1", (id, cx.now)).map(drop),
        None if always || gated.iter().any(|gated| gated == kind(change)) => fail!(
            NotAllowed,
            "A change of the kind `{}` needs a verdict of meets (adoption.gate, or learning), for exactly this change and the \
             agent as it is now. Compare it first, on all of the agent's suites.",
            kind(change)
        ),
        None => Ok(()),
    }
}

/// Makes a change to a real agent; a program is adopted by `adopt_program`, which passes the same gate.
/// Only the owner may change a limit, or the rules of evaluation.
pub fn apply(cx: &Cx, by: Who, agent: &AgentId, staged: &Staged) -> Result<()> {
    apply_gated(cx, by, agent, staged, false)
}

/// The change that a run adopts. What learning adopts is noted, so that it can be undone.
pub(crate) fn apply_for(cx: &Cx, run: &Run, staged: &Staged) -> Result<()> {
    crate::minds::must_lead(cx, run)?;
    let (learns, before) = (learning::must_meet(cx, run)?, changes::present(cx, &run.agent, &staged.change)?);
    apply_gated(cx, run.who(), &run.agent, staged, learns)?;
    if learns { changes::note(cx, run, &staged.change, before) } else { Ok(()) }
}

fn apply_gated(cx: &Cx, by: Who, agent: &AgentId, staged: &Staged, always: bool) -> Result<()> {
    if let (Change::Setting { key, .. }, false) = (&staged.change, by == Who::Person) {
        let setting = Settings::load(cx)?.describe(key, &[Scope::Home])?;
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
    let adopted = Record::ChangeAdopted { agent: agent.clone(), change: super::digest(&staged.change) };
    cx.append(Place::home(by), &adopted).map(drop)
}

/// For a skill that an agent installs, from a source that the owner has approved.
pub(crate) fn admit_skill(cx: &Cx, run: &Run, skill: &Skill, audit: &Audit) -> Result<()> {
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
            fail!(NotAllowed, "{found} If you want it all the same, use `abide skill install`.")
        }
        Verdict::Caution if *by != Who::Person => fail!(NotAllowed, "{found} Only the owner can adopt it."),
        Verdict::Caution => {
            let text = format!("{found} It has been adopted. To read it: abide skill show {name}");
            crate::notices::tell(cx, &format!("adopted skill {}", audit.digest), None, &text)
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
        let origin = Settings::load(cx)?.describe(key, &[Scope::Home, lead.clone()])?.origin;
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
            skills::audits::record(cx, &skill.name, audit)
        }
        (Change::Program(_), _) => match &staged.program {
            Some(package) if runs_in_a_trial(package) => programs::install(cx, &agent.id, package),
            _ => fail!(NotSupported, "This provider needs the network or a secret, so no trial can run it."),
        },
        (Change::Skill { name, .. }, None) => fail!(Invalid, "The files of the skill {name} are not stored."),
    }
}
