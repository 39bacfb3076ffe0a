//! The model that an attempt goes to, and what the attempt may cost.

use kernel::model::Sound;
use kernel::price::Price;
use kernel::run::Purpose;
use store::prelude::*;

use super::budgets::Estimate;
use crate::Cx;
use crate::state::conversations::{self, prompt};
use crate::state::models::{self, Model};
use crate::state::operations::{ModelPlan, Operation, Plan};
use crate::state::runs::Run;
use crate::state::settings::Settings;
use crate::state::settings::keys::{MODEL_DEFAULT, MODEL_FALLBACK};

/// The tokens that a call for audio reserves are also its length.
pub const AUDIO_MS_A_TOKEN: u64 = 100;

/// The models that a call may go to, in order.
pub(crate) fn in_order(settings: &Settings, run: &Run, plan: &ModelPlan) -> Vec<String> {
    let scopes = run.scopes();
    let first = plan.model.clone().or_else(|| settings.get(&MODEL_DEFAULT, &scopes));
    // What the owner asks of one model goes to that model alone, and so do the calls of one that is on trial.
    let fallback = settings
        .get(&MODEL_FALLBACK, &scopes)
        .filter(|fallback| !run.direct && plan.relayed.is_none() && Some(fallback) != first.as_ref());
    first.into_iter().chain(fallback).collect()
}

pub(super) fn choose(cx: &Cx, settings: &Settings, run: &Run, plan: &ModelPlan) -> Result<Model> {
    let names = in_order(settings, run, plan);
    let next = plan.tries.as_ref().and_then(|tries| tries.next(&names)).map(|(name, _)| name);
    match next.or(names.first()) {
        Some(name) => models::get(cx, name),
        None => fail!(
            NotFound => kernel::Remedy::AddModel, "No model is set up."
        ),
    }
}

pub(super) fn estimate(cx: &Cx, model: &Model, operation: &Operation) -> Result<Estimate> {
    let cap = |plan: &ModelPlan| {
        let lowered = plan.tries.as_ref().and_then(|tries| tries.of(&model.name)?.cap);
        lowered.or(plan.max_output).unwrap_or(u32::MAX).clamp(1, model.endpoint.max_output)
    };
    let (mut sound, mut assumed): (_, fn() -> Price) = (None, Price::assumed);
    let (input, max_output) = match &operation.plan {
        Plan::Tool(plan) if matches!(plan.executor, Executor::Image(_)) => {
            (plan.executor.tokens(), kernel::media::MADE_IMAGE_TOKENS)
        }
        Plan::Tool(plan) => {
            assumed = Price::assumed_for_embeddings;
            (plan.executor.tokens(), 0)
        }
        Plan::Model(plan) if plan.purpose.is_audio() => {
            let (tokens, spoken) = (u64::from(plan.max_output.unwrap_or(1)), plan.purpose == Purpose::Speech);
            let characters = if spoken { prompt::size(cx, &plan.prompt)? } else { 0 };
            sound = Some(Sound { ms: tokens * AUDIO_MS_A_TOKEN, characters });
            (if spoken { conversations::tokens_in(characters) } else { tokens }, cap(plan))
        }
        Plan::Model(plan @ ModelPlan { relayed: Some(relayed), .. }) => (relayed.tokens, cap(plan)),
        Plan::Model(plan) => (conversations::tokens_in(prompt::size(cx, &plan.prompt)?), cap(plan)),
    };
    let known = models::price_of(cx, cx.facts, model)?.map(|(price, _)| price);
    let is_assumed = known.is_none() && !(cx.facts.is_local)(&model.endpoint);
    Ok(Estimate {
        operation: operation.id.clone(),
        model: model.name.clone(),
        binding: model.endpoint.binding(),
        price: known.or_else(|| is_assumed.then(assumed)),
        assumed: is_assumed,
        input,
        max_output,
        sound,
        may_be_cut: operation.tool().is_none(),
    })
}
