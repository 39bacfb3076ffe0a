//! `evaluate`: runs cases in pairs of trials, and comes to a verdict.

mod attempt;
pub mod estimate;
mod judge;
pub mod verdict;

use std::collections::HashSet;
use std::sync::Mutex;

use engine::Cx;
use engine::state::settings::Settings;
use features::evaluations::{
    self, Begun, EVALUATION_ATTEMPT_CALLS, EVALUATION_ATTEMPT_SECONDS, EVALUATION_PARALLEL,
};
use features::growth::adopting::Staged;
use features::trials;
use futures_util::StreamExt;
use kernel::Scope;
use runtime::{Result, lock};
use serde_json::{Value, json};
use wire::{CaseAttempt, CaseResult, Conclusion, Evaluation, EvaluationVerdict, NewEvaluation, TrialKind};

use crate::making::{self, Plan};
use crate::suite;
use crate::trial::drive::Driver;

const REASONS_TOLD: usize = 3;

struct Running<'a> {
    driver: &'a Driver,
    begun: Begun,
    change: Option<Staged>,
    caps: attempt::Caps,
    judge: Option<(String, u32)>,
    /// The cases that have left a pair of trials to be looked at.
    shown: Mutex<HashSet<usize>>,
    /// Once it is set, no more pairs begin.
    halted: Mutex<bool>,
}

pub async fn run(driver: &Driver, new: NewEvaluation) -> Result<String> {
    let (real, operation) = (&driver.real, driver.operation.clone());
    let change = making::stage(real, &driver.agent().await?, new.candidate.clone()).await?;
    let begun = real.write(move |cx| evaluations::begin(cx, &operation, &new, &*suite::SHIPPED)).await?;
    let (id, agent) = (begun.id.clone(), begun.agent.clone());
    let read = move |_: &_, db: &store::Db| {
        let (settings, scopes) = (Settings::load(db)?, [Scope::Home, Scope::Agent(agent.clone())]);
        let caps = attempt::Caps {
            calls: settings.get(&EVALUATION_ATTEMPT_CALLS, &scopes),
            seconds: settings.get(&EVALUATION_ATTEMPT_SECONDS, &scopes),
        };
        Ok((settings.get(&EVALUATION_PARALLEL, &scopes), caps, judge::model(db, &agent)?))
    };
    let (parallel, caps, judge) = real.read(read).await?;
    let running =
        Running { driver, begun, change, caps, judge, shown: Mutex::default(), halted: Mutex::default() };
    let so_far = running.so_far().await?;
    if so_far.conclusion.is_none() {
        let result = running.attempt_all(&so_far, parallel).await;
        if driver.cancel.is_cancelled() || real.is_closing() {
            return result
                .and(Err(kernel::Failure::new(kernel::Code::Cancelled, "The evaluation was stopped.")));
        }
        let conclusion = match &result {
            Err(failure) => invalid(failure.message.clone()),
            Ok(()) if running.is_outdated().await? => {
                invalid("The agent was changed while it was compared.".into())
            }
            Ok(()) => verdict::of(&running.begun.rules, &running.so_far().await?.cases),
        };
        real.write(move |cx| evaluations::conclude(cx, &id, &conclusion)).await?;
        result?;
    }
    Ok(summary(&running.so_far().await?).to_string())
}

fn invalid(reason: String) -> Conclusion {
    Conclusion { verdict: EvaluationVerdict::Invalid, reason, difference: None }
}

impl Running<'_> {
    async fn so_far(&self) -> Result<Evaluation> {
        let id = self.begun.id.clone();
        self.driver.real.read(move |_, db| evaluations::get(db, &id)).await
    }

    async fn is_outdated(&self) -> Result<bool> {
        let agent = self.begun.agent.clone();
        let now = self.driver.real.read(move |_, db| evaluations::baseline(db, &agent)).await?;
        Ok(self.begun.rules.compare && now != self.begun.baseline)
    }

    /// What was judged before a crash is not run again.
    async fn attempt_all(&self, so_far: &Evaluation, parallel: usize) -> Result<()> {
        let mut pairs = Vec::new();
        for repeat in 0..self.begun.rules.repeats {
            for (place, case) in so_far.cases.iter().enumerate() {
                let has = |side: &[CaseAttempt]| side.iter().any(|attempt| attempt.repeat == repeat);
                pairs.extend((!has(&case.candidate)).then_some((place, repeat)));
            }
        }
        // Every pair that has begun is seen to its end, so that no trial is left running.
        let results = futures_util::stream::iter(pairs).map(|pair| self.unless_halted(pair));
        results.buffer_unordered(parallel).collect::<Vec<_>>().await.into_iter().collect()
    }

    async fn unless_halted(&self, (place, repeat): (usize, u32)) -> Result<()> {
        if *lock(&self.halted) || self.driver.cancel.is_cancelled() {
            return Ok(());
        }
        let result = self.pair(place, repeat).await;
        let hopeless = match result {
            Ok(true) => verdict::is_spoiled(&self.begun.rules, &self.so_far().await?.cases),
            Ok(false) => false,
            Err(_) => true,
        };
        *lock(&self.halted) |= hopeless;
        result.map(drop)
    }

    /// Both sides start from the same copy, at the same time of day. Says whether a fault spoiled either.
    async fn pair(&self, place: usize, repeat: u32) -> Result<bool> {
        let (Driver { keeper, real, .. }, (case, text)) = (self.driver, &self.begun.cases[place]);
        let (agent, fixture) = (&self.begun.agent, &case.start);
        let mut plan = Plan {
            agent,
            copy: making::copy(real, agent, fixture).await?,
            fixture,
            change: None,
            now: real.now(),
        };
        // The candidate's trial is made first, so that one that cannot be made costs nothing.
        let mut sides = Vec::new();
        for candidate in [true, false].into_iter().take(1 + usize::from(self.begun.rules.compare)) {
            plan.change = self.change.as_ref().filter(|_| candidate);
            sides.push((candidate, making::make(keeper, real, &plan).await?, CaseAttempt::default()));
        }
        // They take turns at going first, so that neither always finds a vendor's cache warm.
        if (place + repeat as usize).is_multiple_of(2) {
            sides.reverse();
        }
        for (_, trial, result) in &mut sides {
            *result = CaseAttempt {
                repeat,
                ..attempt::run(self.driver, trial, case, self.caps, self.judge.as_ref()).await?
            };
        }
        let left = sides.iter().any(|(.., result)| !result.passed) && lock(&self.shown).insert(place);
        let mut records = Vec::new();
        for (candidate, trial, result) in &sides {
            let mut listing = making::listing(trial, &plan, TrialKind::Case);
            listing.copies.0.push(text.clone());
            listing.evaluation = Some(self.begun.id.clone());
            let result = CaseAttempt { trial: left.then(|| trial.id.clone()), ..result.clone() };
            records.push((*candidate, left.then_some(listing), result));
        }
        let (id, spoiled) =
            (self.begun.id.clone(), records.iter().any(|(.., result)| result.fault.is_some()));
        let record = move |cx: &Cx| {
            records.iter().try_for_each(|(candidate, listing, result)| {
                listing.iter().try_for_each(|listing| trials::add(cx, listing))?;
                evaluations::attempted(cx, &id, place as u32, *candidate, result)
            })
        };
        real.write(record).await?;
        for (_, trial, _) in sides {
            keeper.release(real, trial, left).await?;
        }
        Ok(spoiled)
    }
}

/// What the caller is told. Of a kept suite's cases, that is only how often each passed.
fn summary(evaluation: &Evaluation) -> Value {
    let Evaluation { id, conclusion, cases, rules, .. } = evaluation;
    let score = |side: &[CaseAttempt]| json!({ "passed": side.iter().filter(|it| it.passed).count(), "of": side.len() });
    let case = |CaseResult { name, suite, baseline, candidate }: &CaseResult| {
        let mut told = json!({ "passed": !candidate.is_empty() && candidate.iter().all(|it| it.passed), "candidate": score(candidate) });
        if rules.compare {
            told["baseline"] = score(baseline);
        }
        if candidate.iter().any(|attempt| attempt.model_labelled) {
            told["model_labelled"] = true.into();
        }
        match (suite, candidate.iter().find(|attempt| !attempt.passed).or(candidate.first())) {
            (Some(suite), _) => told["suite"] = json!(suite),
            (None, attempt) => {
                let reasons =
                    attempt.iter().flat_map(|it| it.fault.iter().chain(&it.broken).chain(&it.failures));
                told["reasons"] = json!(reasons.take(REASONS_TOLD).collect::<Vec<_>>());
                told["reply"] = json!(attempt.and_then(|attempt| attempt.reply.as_ref()));
                told["name"] = json!(name);
            }
        }
        told
    };
    let mut told = json!(conclusion);
    told["evaluation"] = json!(id);
    told["cases"] = cases.iter().map(case).collect();
    told
}
