//! Running a trial. Its clock stands still while it works, and jumps to what is due next when it is quiet.

use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use engine::flow::approvals;
use engine::state::{operations, runs};
use features::trials::inside;
use kernel::authority::Decision;
use kernel::model::{Reply, Request};
use kernel::{Failure, Millis, OperationId, fail};
use runtime::{Result, Runtime, lock};
use tokio_util::sync::CancellationToken;

use crate::trial::keeper::{Keeper, Trial};
use crate::trial::tape::Tape;

/// What is due this soon, such as a batch of events, is part of what has just happened.
const SETTLE_MS: Millis = 10_000;
/// A step that takes longer is taken to be awaiting an operation.
const LULL: Duration = Duration::from_millis(250);

/// The real operation on whose behalf trials run.
#[derive(Clone)]
pub struct Driver {
    pub keeper: Arc<Keeper>,
    pub real: Arc<Runtime>,
    pub operation: OperationId,
    pub cancel: CancellationToken,
}

impl Driver {
    pub async fn agent(&self) -> Result<kernel::AgentId> {
        let id = self.operation.clone();
        self.real.read(move |_, db| Ok(runs::get(db, &operations::run_and_turn(db, &id)?.0)?.agent)).await
    }

    /// A real model call, which the driver's run pays for.
    pub async fn ask(
        &self,
        model: (String, u32),
        request: (Request, u64),
        cancel: &CancellationToken,
    ) -> Result<Reply> {
        let reply = self.real.relay(&self.operation, model, request, None, cancel).await;
        if reply.is_err() && self.real.is_closing() {
            // A shutdown is no fault of the provider's, and must not be judged as one.
            cancel.cancelled().await;
        }
        reply
    }
}

/// One stretch of a trial's life, under one driver.
pub struct Sitting {
    pub driver: Driver,
    /// The answer to each request for approval. With none, they wait for the owner.
    pub approve: Option<bool>,
    pub tape: Option<Tape>,
    /// Its real model calls.
    pub calls: AtomicU32,
    pub max_calls: u32,
    /// The first of those that failed.
    pub fault: Mutex<Option<Failure>>,
}

impl Sitting {
    pub fn new(driver: &Driver) -> Self {
        let (approve, tape, calls, fault) = Default::default();
        Self { driver: driver.clone(), approve, tape, calls, max_calls: u32::MAX, fault }
    }
}

/// Returns once the trial is quiet, and its clock has reached `until`. If the driver is stopped, so is all that
/// runs in the trial.
pub async fn drive(trial: &Trial, sitting: &Arc<Sitting>, until: Option<Millis>) -> Result<()> {
    let Driver { real, cancel, .. } = &sitting.driver;
    let Some(_reins) = cancel.run_until_cancelled(trial.reins.lock()).await else { return stopped() };
    trial.runtime.scrub_as(real);
    *lock(&trial.world.sitting) = Some(sitting.clone());
    let mut result = cancel.run_until_cancelled(go_on(trial, sitting, until)).await.unwrap_or_else(stopped);
    if result.is_err() && !real.is_closing() {
        result = halt(trial, "The run that drove this trial was stopped.").await.and(result);
    }
    *lock(&trial.world.sitting) = None;
    result
}

fn stopped() -> Result<()> {
    fail!(Cancelled, "The trial was stopped.")
}

async fn go_on(trial: &Trial, sitting: &Sitting, until: Option<Millis>) -> Result<()> {
    let (runtime, mut head, mut lulled) = (&trial.runtime, trial.runtime.head(), false);
    let horizon = until.unwrap_or(0).max(runtime.now() + SETTLE_MS);
    loop {
        head.mark_unchanged();
        let pulse = runtime.write(|cx| inside::pulse(cx, true)).await?;
        if let (Some(approve), Some(id)) = (sitting.approve, pulse.approvals.first().cloned()) {
            let decision = if approve { Decision::AllowOnce } else { Decision::Deny };
            runtime.write(move |cx| approvals::decide(cx, &id, decision)).await?;
            continue;
        }
        if let Some(tape) = sitting.tape.as_ref().filter(|_| lulled || !pulse.stepping)
            && tape.play_next(trial, &pulse.in_flight).await?
        {
            lulled = false;
            continue;
        }
        if pulse.stepping || !pulse.in_flight.is_empty() {
            let parked = async {
                match &sitting.tape {
                    Some(tape) => tape.parked.notified().await,
                    None => std::future::pending().await,
                }
            };
            lulled = tokio::select! {
                _ = head.changed() => false,
                () = parked => false,
                () = tokio::time::sleep(LULL) => true,
            };
            continue;
        }
        match pulse.next.map(|next| next.max(runtime.now() + 1)).filter(|next| *next <= horizon) {
            Some(next) => trial.move_to(next),
            None => {
                trial.move_to(until.unwrap_or(0));
                return Ok(());
            }
        }
    }
}

/// Aborts every run, and returns once their work has really stopped.
pub async fn halt(trial: &Trial, reason: &'static str) -> Result<()> {
    let mut head = trial.runtime.head();
    trial.runtime.write(move |cx| inside::abort_all(cx, reason)).await?;
    while !trial.runtime.write(|cx| inside::pulse(cx, false)).await?.in_flight.is_empty() {
        let _ = tokio::time::timeout(LULL, head.changed()).await;
    }
    trial.runtime.stop_servers().await;
    Ok(())
}
