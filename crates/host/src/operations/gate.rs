//! The one door. Whatever costs something or touches the world passes here, whoever asked for it:
//! once when it is admitted, and again before each attempt.

use kernel::authority::{Need, Question, Right};
use kernel::isolation::EnvironmentKind;
use kernel::{Failure, GrantId};

use super::{Hold, Operation, Plan, Role, model};
use crate::budgets::{self, Reservation, Room};
use crate::catalogue::Caller;
use crate::cx::refusable;
use crate::grants::ruling::{self, Ruling};
use crate::growth::{self, learning};
use crate::models::Model;
use crate::programs::jobs::Pinned;
use crate::runs::Run;
use crate::settings::Settings;
use crate::{Cx, Result, channels, control, delegation, isolation, requests, restores, secrets};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    Admission,
    /// Workers and budget are taken only now, so they are checked only now.
    Entry,
}

pub(super) enum Verdict {
    Pass(Box<Clearance>),
    Ask { grants: Vec<GrantId>, questions: Vec<Question> },
    Wait(Hold),
    Refuse(Failure),
}

pub(super) struct Clearance {
    pub settings: Settings,
    pub grants: Vec<GrantId>,
    pub environment: Option<EnvironmentKind>,
    /// With the output cap that the budget allows.
    pub model: Option<(Model, Reservation)>,
}

pub(super) fn check(cx: &Cx, run: &Run, operation: &Operation, stage: Stage) -> Result<Verdict> {
    Ok(refusable(pass(cx, run, operation, stage))?.unwrap_or_else(Verdict::Refuse))
}

fn pass(cx: &Cx, run: &Run, operation: &Operation, stage: Stage) -> Result<Verdict> {
    if operation.role != Role::Report {
        control::permits(cx, run, operation)?;
    }
    channels::outbound::permits(cx, run, operation)?;
    let settings = Settings::load(cx)?;
    requests::permits(&settings, run, operation)?;
    delegation::permits(cx, run, operation)?;
    learning::permits(cx, &settings, run, operation)?;
    let (mut needs, model, tool) = match &operation.plan {
        Plan::Model(plan) => {
            let model = model::choose(cx, &settings, run, plan, operation.attempts + 1)?;
            (vec![Need::new(Right::Model, &model.name)], Some(model), None)
        }
        Plan::Tool(plan) => {
            let embedder = plan.needs.iter().find(|need| need.right == Right::Model);
            let embedder = embedder.map(|need| crate::models::get(cx, &need.object)).transpose()?;
            // A call of a function keeps its artifact, whatever is bound by now.
            let listed =
                plan.program.is_none().then(|| cx.facts.catalogue.find(cx, &plan.capability, Caller::Owner));
            (plan.needs.clone(), embedder, listed.transpose()?)
        }
    };

    // The owner's command, or the level of learning, is what lets an undertaking adopt.
    let adopts = |need: &Need| need.right == Right::Program && need.object == "*";
    if needs.iter().any(adopts) && growth::led_by(cx, run)?.is_some() {
        needs.retain(|need| !adopts(need));
    }
    // The owner and the host need no grant, but are held to everything else. A function that the owner calls does.
    let is_inner = operation.role == Role::Inner;
    let Ruling { grants, questions } =
        if (run.is_owners_call() && !is_inner) || operation.role == Role::Report {
            Ruling::default()
        } else {
            ruling::rule(cx, run, operation, &super::inner::needs_of_agent(cx, operation, needs.clone())?)?
        };
    let isolated = tool.as_ref().is_some_and(|tool| tool.descriptor().isolated)
        || needs.iter().any(|need| need.right == Right::Exec);
    let choose = || isolation::choose(cx.facts, &settings, &run.scopes());
    let environment = match operation.pinned() {
        Some(Pinned::Build { tsc: true }) => choose().ok(),
        _ => isolated.then(choose).transpose()?,
    };
    let key = model.as_ref().and_then(|model| model.secret.as_deref());
    for name in needs.iter().filter_map(secret_in).map(|(name, _)| name).chain(key) {
        secrets::get(cx, name)?;
    }
    if stage == Stage::Entry && restores::holds(cx, run, operation)? {
        return Ok(Verdict::Wait(Hold::Restore));
    }
    if !questions.is_empty() {
        return Ok(Verdict::Ask { grants, questions });
    }

    let mut reserved = None;
    if stage == Stage::Entry {
        // An inner operation takes the place of the function that waits for it.
        if tool.is_none_or(|tool| tool.perform.is_none())
            && !((is_inner || budgets::has_free_worker(cx, &settings, run)?)
                && learning::has_free_worker(cx, &settings, run, operation)?)
        {
            return Ok(Verdict::Wait(Hold::Worker));
        }
        if let Some(mut model) = model {
            match budgets::room(cx, &settings, run, model::estimate(cx, &model, &operation.plan)?)? {
                Room::Reserved => return Ok(Verdict::Wait(Hold::Budget)),
                Room::Enough { reservation, max_output } => {
                    model.endpoint.max_output = max_output;
                    reserved = Some((model, reservation));
                }
            }
        }
    }
    Ok(Verdict::Pass(Box::new(Clearance { settings, grants, environment, model: reserved })))
}

/// The secret that a need is about, and where it would go.
pub(super) fn secret_in(need: &Need) -> Option<(&str, &str)> {
    match need.right {
        Right::SecretRelease => Some((&need.object, "process")),
        Right::SecretProxy => need.object.split_once('@'),
        _ => None,
    }
}
