//! The model that an attempt goes to, and what the attempt may cost.

use kernel::run::Purpose;
use store::prelude::*;

use super::budgets::Estimate;
use crate::Cx;
use crate::state::conversations::{self, prompt};
use crate::state::models::{self, Model};
use crate::state::operations::{ModelPlan, Operation, Plan};
use crate::state::runs::Run;
use crate::state::settings::Settings;
use crate::state::settings::keys::{MODEL_ATTEMPTS, MODEL_DEFAULT, MODEL_FALLBACK};

/// The models that a call may go to, in order, and how many attempts each gets.
pub(crate) fn in_order(settings: &Settings, run: &Run, plan: &ModelPlan) -> (Vec<String>, u32) {
    let scopes = run.scopes();
    let first = plan.model.clone().or_else(|| settings.get(&MODEL_DEFAULT, &scopes));
    if let Some(relayed) = &plan.relayed {
        // A fallback would answer in the name of the model that is on trial. A test is not tried again.
        let attempts = if relayed.style.is_some() { 1 } else { settings.get(&MODEL_ATTEMPTS, &scopes) };
        return (Vec::from_iter(first), attempts);
    }
    // What the owner asks of one model goes to that model alone.
    let fallback = settings
        .get(&MODEL_FALLBACK, &scopes)
        .filter(|fallback| !run.direct && Some(fallback) != first.as_ref());
    (
        first.into_iter().chain(fallback).collect(),
        if run.direct && !plan.purpose.is_audio() { 1 } else { settings.get(&MODEL_ATTEMPTS, &scopes) },
    )
}

pub(super) fn choose(
    cx: &Cx,
    settings: &Settings,
    run: &Run,
    plan: &ModelPlan,
    attempt: u32,
) -> Result<Model> {
    let (names, attempts) = in_order(settings, run, plan);
    match names.get(((attempt - 1) / attempts) as usize).or(names.last()) {
        Some(name) => models::get(cx, name),
        None => fail!(
            NotFound,
            "No model is set up. Run `abide --local` for one on this machine, or `abide model add`."
        ),
    }
}

pub(super) fn estimate(cx: &Cx, model: &Model, operation: &Operation) -> Result<Estimate> {
    let cap = |plan: &ModelPlan| plan.max_output.unwrap_or(u32::MAX).clamp(1, model.endpoint.max_output);
    let (input, max_output) = match &operation.plan {
        Plan::Tool(plan) => (plan.executor.tokens(), 0),
        Plan::Model(plan) if plan.purpose == Purpose::Transcript => (cap(plan).into(), cap(plan)),
        Plan::Model(plan @ ModelPlan { relayed: Some(relayed), .. }) => (relayed.tokens, cap(plan)),
        Plan::Model(plan) => (conversations::tokens_in(prompt::size(cx, &plan.prompt)?), cap(plan)),
    };
    Ok(Estimate {
        operation: operation.id.clone(),
        model: model.name.clone(),
        binding: model.endpoint.binding(),
        price: models::price_of(cx, cx.facts, model)?.map(|(price, _)| price),
        input,
        max_output,
    })
}
