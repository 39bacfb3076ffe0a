//! What follows a failed attempt at a model call: a wait, the fallback, a changed request, or the end.

use kernel::model::{AttemptFailure, Cure, Meter};
use kernel::record::Charge;
use kernel::run::{Purpose, Timing};
use store::prelude::*;

use super::{charges, lifecycle, model};
use crate::Cx;
use crate::policy::candidates;
use crate::state::models;
use crate::state::operations::{self, ModelPlan, Operation, Plan};
use crate::state::runs::{self, Run, family};
use crate::state::settings::Settings;
use crate::state::settings::keys::{MODEL_ATTEMPTS, MODEL_PATIENCE_MINUTES};
use crate::state::spending::{self, Reservation};
use crate::state::tries::{Tried, Tries};

const FIRST_BACKOFF_MS: Millis = 500;
const MAX_BACKOFF_MS: Millis = 60_000;
/// At one model, for failures that a wait does not mend. Each may be charged.
const ATTEMPTS: u32 = 5;
/// A person is told of a wait that will be longer than this, or of a vendor that has sent nothing for that.
const TELL_AFTER_MS: Millis = 10_000;
const TELL_OF_SILENCE_MS: u64 = 30_000;

/// How long a call goes on at one model.
#[derive(Clone, Copy)]
enum Bound {
    Attempts(u32),
    Patience(Millis),
}

fn bound(settings: &Settings, run: &Run, plan: &ModelPlan) -> Bound {
    let is_test =
        plan.relayed.as_ref().map_or(run.direct && !plan.purpose.is_audio(), |it| it.style.is_some());
    match settings.get(&MODEL_ATTEMPTS, &run.scopes()) {
        _ if is_test => Bound::Attempts(1),
        Some(attempts) => Bound::Attempts(attempts),
        // Late speech is of no use, and a trial is to show how its model does now.
        None if plan.relayed.is_some() || plan.purpose == Purpose::Speech => Bound::Attempts(ATTEMPTS),
        None => Bound::Patience(settings.get(&MODEL_PATIENCE_MINUTES, &run.scopes()) * 60_000),
    }
}

/// `took_us` is absent if nobody saw the attempt end.
pub(super) fn attempt_failed(
    cx: &Cx,
    operation: &Operation,
    plan: &ModelPlan,
    (attempt, meter): (&AttemptFailure, &Meter),
    took_us: Option<u64>,
) -> Result<()> {
    let (run, model) = (runs::get(cx, &operation.run)?, spending::reservation(cx, &operation.id)?.model);
    let charge = match attempt.rejected {
        true => charges::release(cx, &run, &operation.id).map(|()| None)?,
        false => Some(charges::settle(cx, &run, &operation.id, None, meter)?),
    };
    go_on(cx, operation, plan, (&model, attempt), charge, took_us)
}

pub(super) fn go_on(
    cx: &Cx,
    operation: &Operation,
    plan: &ModelPlan,
    (model, attempt): (&str, &AttemptFailure),
    charge: Option<Charge>,
    took_us: Option<u64>,
) -> Result<()> {
    let (run, settings, mut tries) =
        (runs::get(cx, &operation.run)?, Settings::load(cx)?, plan.tries.clone().unwrap_or_default());
    let (bound, failure) = (bound(&settings, &run, plan), &attempt.failure);
    let took = (took_us.unwrap_or(0) / 1000) as Millis;
    tries.waited += tries.last_failed.replace(cx.now).map_or(took, |last| (cx.now - last).max(0));
    let waited = tries.waited;
    let tried = tries.of_mut(model);
    tried.ready = ready(tried, attempt, bound, waited);

    // What is too long or not valid would be so for the fallback too, and is the program's to deal with.
    let is_models =
        failure.retry || matches!(failure.code, Code::ModelKey | Code::ModelUnknown | Code::ModelRejected);
    let names = candidates::in_order(&settings, &run, plan);
    let wait = tries.next(&names).filter(|_| is_models && !operation.stopping).map(|(_, wait)| wait);
    let timing = if took_us.is_some() { Timing::Measured } else { Timing::Unmeasured };
    let mut failure = failure.clone();
    failure.remedy.iter_mut().for_each(|remedy| remedy.name_model(model));
    if let (None, Some(ms)) = (wait, attempt.retry_after_ms) {
        failure.message += &format!(
            " It asks to wait until {}.",
            settings.minute_and_zone(cx.now.saturating_add_unsigned(ms.min(1 << 42)))
        );
    }
    if let Some(wait) = wait.filter(|wait| *wait > 0 && waited + wait > TELL_AFTER_MS) {
        let until = match bound {
            Bound::Patience(most) => {
                format!(" until {}", settings.minute_and_zone(cx.now + (most - waited).max(wait)))
            }
            Bound::Attempts(_) => String::new(),
        };
        let cause = if run.audience.is_owner() { format!("\n{failure}") } else { String::new() };
        tell(
            cx,
            &run,
            &mut tries,
            &format!(
                "The model is busy or out of reach, so the answer will be late. Abide keeps trying{until}. Waiting costs nothing.{cause}"
            ),
            failure.remedy(),
        )?;
    }
    keep(cx, operation, plan, tries)?;
    model::failed(cx, operation, &failure, charge, wait.map(|wait| cx.now + wait), timing)
}

/// When a model may be tried again after this failure.
fn ready(tried: &mut Tried, attempt: &AttemptFailure, bound: Bound, waited: Millis) -> Option<Millis> {
    match &attempt.cure {
        Some(Cure::Cap(cap)) if tried.cap.is_none_or(|last| *cap < last) && tried.breaks < ATTEMPTS => {
            (tried.cap, tried.breaks) = (Some(*cap), tried.breaks + 1);
            return Some(0);
        }
        Some(Cure::Omit(ways)) => {
            tried.omissions = tried.omissions.get(1..).unwrap_or(ways).to_vec();
            return (!tried.omissions.is_empty()).then_some(0);
        }
        _ => {}
    }
    let is_outage =
        attempt.rejected && matches!(attempt.failure.code, Code::ModelBusy | Code::ModelUnreachable);
    (tried.failures, tried.breaks) = (tried.failures + 1, tried.breaks + u32::from(!is_outage));
    let asked = attempt.retry_after_ms.unwrap_or(0).min(1 << 42) as Millis;
    let backoff = (FIRST_BACKOFF_MS << (tried.failures - 1).min(16)).min(MAX_BACKOFF_MS);
    let again = match bound {
        Bound::Attempts(most) => tried.failures < most,
        Bound::Patience(most) => tried.breaks < ATTEMPTS && (!is_outage || (waited < most && asked <= most)),
    };
    (again && attempt.failure.retry).then_some(waited + asked.max(backoff))
}

fn keep(cx: &Cx, operation: &Operation, plan: &ModelPlan, tries: Box<Tries>) -> Result<()> {
    let plan = Plan::Model(ModelPlan { tries: Some(tries), ..plan.clone() });
    operations::change(cx, &operation.id, |it| it.plan = plan)
}

/// Once for a family, however many of its calls wait.
fn tell(cx: &Cx, run: &Run, tries: &mut Tries, text: &str, remedy: Option<&Remedy>) -> Result<()> {
    if tries.told || !lifecycle::is_awaited(cx, run)? {
        return Ok(());
    }
    tries.told = true;
    for member in family::active_within(cx, &Scope::Run(run.root().clone()))? {
        if operations::live_in(cx, &member.id)?.iter().any(|it| it.tries().is_some_and(|tries| tries.told)) {
            return Ok(());
        }
    }
    lifecycle::advise(cx, run, text, true, remedy)
}

/// A worker's word on a call that is still in flight.
pub fn progress(cx: &Cx, id: &OperationId, attempt: u32, meter: &Meter) -> Result<()> {
    let operation = operations::get(cx, id)?;
    let Plan::Model(plan) = &operation.plan else { return Ok(()) };
    if !operation.is_wanted() || operation.attempts != attempt {
        return Ok(());
    }
    let held = spending::reservation(cx, id)?;
    let is_local = models::get(cx, &held.model).is_ok_and(|model| (cx.facts.is_local)(&model.endpoint));
    cx.save(Reservation { meter: meter.clone(), seen: cx.now, ..held })?;
    if meter.begun || meter.unseen_ms < TELL_OF_SILENCE_MS || is_local {
        return Ok(());
    }
    let mut tries = plan.tries.clone().unwrap_or_default();
    tell(
        cx,
        &runs::get(cx, &operation.run)?,
        &mut tries,
        "The model has not begun to answer yet. Abide keeps waiting for it.",
        None,
    )?;
    keep(cx, &operation, plan, tries)
}
