//! The one door. Whatever costs something or touches the world passes here, whoever asked for it: when it is
//! admitted, and again before each attempt. The gate only answers: it writes nothing, and tells nobody.

use kernel::authority::Question;
use kernel::isolation::EnvironmentKind;
use store::prelude::*;

use super::budgets::{self, Room, capacity};
use super::catalogue::{self, Caller};
use super::hooks::{Checks, Holds};
use super::ruling::{self, Ruling};
use super::{acceptance, candidates, holds, isolation};
use crate::Cx;
use crate::state::models::{self, Model};
use crate::state::operations::{Hold, Operation, Plan, Role};
use crate::state::runs::Run;
use crate::state::secrets;
use crate::state::settings::Settings;
use crate::state::spending::Reservation;

/// What controls, grants and checks allow an operation.
#[derive(Clone, PartialEq)]
pub struct Permit {
    pub grants: Vec<GrantId>,
    /// What the owner must still be asked.
    pub questions: Vec<Question>,
    pub environment: Option<EnvironmentKind>,
    pub model: Option<Model>,
}

pub enum Verdict {
    /// With the model that it may use, at the output cap that the budget allows.
    Pass(Option<Box<(Model, Reservation)>>),
    Ask,
    Wait(Hold),
    Exhausted {
        topic: String,
        failure: kernel::Failure,
    },
}

/// The answer at admission stands at entry too, if that is in the same transaction and nothing that it rests on has changed.
pub(crate) fn permit(cx: &Cx, run: &Run, operation: &Operation) -> Result<Permit> {
    let before = cx.tick();
    let asked = (
        &operation.id,
        operation.attempts,
        cx.now,
        run.turns,
        &run.episode,
        &run.node,
        run.guests.len(),
        run.cause as u8,
    );
    let permit = cx.kept(asked, || decide(cx, run, operation));
    debug_assert_eq!(cx.tick(), before, "the gate has changed something");
    permit
}

fn decide(cx: &Cx, run: &Run, operation: &Operation) -> Result<Permit> {
    if operation.role != Role::Report {
        holds::permits(cx, run, operation)?;
    }
    let settings = Settings::load(cx)?;
    acceptance::permits(&settings, run, operation)?;
    cx.fire(Checks, |check| check(cx, run, operation))?;
    let (needs, model, tool) = match &operation.plan {
        Plan::Model(plan) => {
            let model = candidates::choose(cx, &settings, run, plan)?;
            (vec![Need::new(Right::Model, &model.name)], Some(model), None)
        }
        Plan::Tool(plan) => {
            if operation.role.is_work() {
                capacity::permits_payload(cx, &settings, run, &plan.arguments)?;
            }
            let embedder = plan.needs.iter().find(|need| need.right == Right::Model);
            let embedder = embedder.map(|need| models::get(cx, &need.object)).transpose()?;
            // A call of a function keeps its artifact, whatever is bound by now.
            let listed = (!plan.executor.runs_code())
                .then(|| catalogue::find(cx, cx.facts, &plan.capability, Caller::Owner));
            (plan.needs.clone(), embedder, listed.transpose()?)
        }
    };
    // The owner and the host need no grant, but are held to everything else. A function that the owner calls does.
    let Ruling { grants, questions } =
        if (run.is_owners_call() && operation.role != Role::Inner) || operation.role == Role::Report {
            Ruling::default()
        } else {
            ruling::rule(cx, run, operation, &needs)?
        };
    let isolated = tool.is_some_and(|tool| tool.descriptor().isolated)
        || needs.iter().any(|need| need.right == Right::Exec);
    let choose = || match operation.executor() {
        Executor::Worker | Executor::Command(_) => {
            isolation::for_commands(cx.facts, &settings, &run.scopes())
        }
        _ => isolation::choose(cx.facts, &settings, &run.scopes()).map(|it| it.kind),
    };
    let environment = if operation.executor().would_use_isolation() {
        choose().ok()
    } else {
        isolated.then(choose).transpose()?
    };
    let key = model.as_ref().and_then(|model| model.secret.as_deref());
    for name in needs.iter().filter_map(secret_in).map(|(name, _)| name).chain(key) {
        secrets::get(cx, name)?;
    }
    Ok(Permit { grants, questions, environment, model })
}

/// Workers and budget are taken only at entry, so they are checked only then.
pub(crate) fn entry(cx: &Cx, run: &Run, operation: &Operation, permit: &Permit) -> Result<Verdict> {
    if let Some(hold) = cx.ask(Holds, |holds| holds(cx, run, operation))? {
        return Ok(Verdict::Wait(hold));
    }
    if !permit.questions.is_empty() {
        return Ok(Verdict::Ask);
    }
    // An inner operation takes the place of the function that waits for it.
    let (settings, takes_worker) =
        (Settings::load(cx)?, *operation.executor() != Executor::Host && operation.role != Role::Inner);
    if takes_worker && !capacity::has_free_worker(cx, &settings, run)? {
        return Ok(Verdict::Wait(Hold::Worker));
    }
    let Some(mut model) = permit.model.clone() else { return Ok(Verdict::Pass(None)) };
    Ok(match budgets::room(cx, &settings, run, candidates::estimate(cx, &model, operation)?)? {
        Room::Reserved => Verdict::Wait(Hold::Budget),
        Room::Exhausted { topic, failure } => Verdict::Exhausted { topic, failure },
        Room::Enough { reservation, max_output } => {
            model.endpoint.max_output = max_output;
            Verdict::Pass(Some(Box::new((model, *reservation))))
        }
    })
}

/// The secret that a need is about, and where it would go.
pub fn secret_in(need: &Need) -> Option<(&str, &str)> {
    match need.right {
        Right::SecretRelease => Some((&need.object, "process")),
        Right::SecretProxy => need.object.split_once('@'),
        _ => None,
    }
}
