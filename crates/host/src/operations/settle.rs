//! How operations end: by a report, a refusal, a cancel or a crash.

use kernel::failure::Status;
use kernel::model::AttemptFailure;
use kernel::program::Outcome;
use kernel::record::Record;
use kernel::run::{Completion, Timing, Who};
use kernel::{Code, Failure, OperationId, Seq};

use super::{Operation, Plan, Role, Settled, State, ToolPlan, model};
use crate::grants::approvals;
use crate::inputs::{self, Body};
use crate::runs::{self, Phase};
use crate::{Cx, Report, Result, Signal, channels, control, effects, events};

/// Crashes may be the operation's own doing, so even a safe one is not tried for ever.
const MAX_READ_ATTEMPTS: u32 = 5;
/// Together these outlast an hour's outage.
const MAX_SEND_ATTEMPTS: u32 = 24;
const MAX_SEND_BACKOFF_MS: i64 = 300_000;

/// Files a worker's report. Only the attempt that is in flight counts, and only once.
pub fn finish(cx: &Cx, execution: &OperationId, attempt: u32, report: &Report) -> Result<()> {
    let worker = super::get(cx, execution)?;
    if worker.attempts != attempt {
        return Ok(());
    }
    for operation in waiters(cx, &worker, execution)? {
        match (&operation.plan, report) {
            (Plan::Model(plan), Report::Model { result: Ok(reply), first_us, took_us }) => {
                model::returned(cx, &operation, plan, reply, (*first_us, *took_us))?
            }
            (Plan::Model(plan), Report::Model { result: Err(attempt), .. }) => {
                model::attempt_failed(cx, &operation, plan, attempt, Timing::Measured)?
            }
            (Plan::Tool(plan), Report::Tool { result: Err(failure), .. })
                if may_resend(cx, &operation, plan, failure)? =>
            {
                resend(cx, &operation, failure)?;
            }
            (Plan::Tool(plan), Report::Tool { result: Err(failure), took_us })
                if failure.code == Code::Timeout && !plan.read_only =>
            {
                let unknown = unknown(&format!(
                    "{}\nSo it may have done all, part or none of its work",
                    failure.message.trim_end()
                ));
                super::result::record(cx, &operation, plan, &Err(unknown), Some(*took_us), Timing::Measured)?;
            }
            (Plan::Tool(plan), Report::Tool { result, took_us }) => {
                super::result::record(cx, &operation, plan, result, Some(*took_us), Timing::Measured)?
            }
            (Plan::Model(_), Report::Tool { .. }) | (Plan::Tool(_), Report::Model { .. }) => {
                kernel::fail!(Invalid, "That report is of another kind of work.")
            }
        }
    }
    Ok(())
}

/// A message is sent again only if it certainly did not arrive, or its receiver drops a repeat.
fn may_resend(cx: &Cx, operation: &Operation, plan: &ToolPlan, failure: &Failure) -> Result<bool> {
    let Some(route) =
        plan.route.as_ref().filter(|_| !operation.stopping && operation.attempts < MAX_SEND_ATTEMPTS)
    else {
        return Ok(false);
    };
    Ok(match failure.code {
        Code::OutcomeUnknown | Code::Timeout => {
            plan.read_only || channels::find(cx, &route.channel)?.is_some_and(|channel| channel.idempotent)
        }
        _ => failure.retry,
    })
}

fn resend(cx: &Cx, operation: &Operation, failure: &Failure) -> Result<()> {
    let retry_at = cx.now + (500 << operation.attempts).min(MAX_SEND_BACKOFF_MS);
    let error = cx.fault(&runs::get(cx, &operation.run)?.conversation, failure)?;
    cx.append(
        operation.place(Who::Host),
        &Record::AttemptFailed {
            operation: operation.id.clone(),
            attempt: operation.attempts,
            error,
            retry_at,
        },
    )?;
    if failure.status == Status::Unknown {
        effects::doubt(cx, operation)?;
    }
    cx.run(
        "UPDATE operations SET state = 'queued', hold = 'retry', retry_at = ?2 WHERE id = ?1",
        (&operation.id, retry_at),
    )
    .map(drop)
}

/// The entered operations that wait for one execution. `member` is, or was, one of them.
fn waiters(cx: &Cx, member: &Operation, execution: &OperationId) -> Result<Vec<Operation>> {
    match &member.share_key {
        Some(key) => {
            cx.list("WHERE share_key = ?1 AND state = 'entered' AND execution = ?2", (key, execution))
        }
        None => Ok(Vec::from_iter((member.state == State::Entered).then(|| member.clone()))),
    }
}

/// Closes an operation that no worker has.
pub(crate) fn refuse(cx: &Cx, operation: &Operation, failure: Failure) -> Result<()> {
    match &operation.plan {
        Plan::Model(_) => model::failed(cx, operation, &failure, None, None, Timing::Measured),
        Plan::Tool(plan) => super::result::record(cx, operation, plan, &Err(failure), None, Timing::Measured),
    }
}

/// Tells the worker to stop, unless an operation that is not `doomed` shares it. Says whether it did.
/// It writes nothing, so it works when nothing can be written.
pub(crate) fn signal_stop(
    cx: &Cx,
    operation: &Operation,
    doomed: impl Fn(&Operation) -> bool,
) -> Result<bool> {
    let Some(execution) = operation.execution.as_ref().filter(|_| operation.state == State::Entered) else {
        return Ok(false);
    };
    let last = waiters(cx, operation, execution)?.iter().all(|other| other.stopping || doomed(other));
    if last {
        cx.signal(Signal::Cancel(execution.clone()));
    }
    Ok(last)
}

/// Closes a queued operation. For an entered one this is a request, and its worker's report closes it.
pub(crate) fn cancel(cx: &Cx, id: &OperationId) -> Result<()> {
    let operation = super::get(cx, id)?;
    if signal_stop(cx, &operation, |other| other.id == *id)? {
        cx.run("UPDATE operations SET stopping = true WHERE id = ?1", (id,))?;
    } else if operation.is_live() {
        refuse(cx, &operation, cancelled())?;
    }
    Ok(())
}

pub(super) fn cancelled() -> Failure {
    Failure::new(Code::Cancelled, "This was stopped before it finished.")
}

fn unknown(cause: &str) -> Failure {
    Failure::new(
        Code::OutcomeUnknown,
        format!("{cause}. It was not run again. Check what it did before you repeat it."),
    )
}

/// Nobody saw the end of what was in flight. Only what is safe to repeat is tried again.
pub(crate) fn recover(cx: &Cx) -> Result<()> {
    for operation in cx.list::<Operation>("WHERE settled IS NULL AND state = 'entered' ORDER BY seq", ())? {
        control::observe(cx, &operation.id, false)?;
        let lost = Failure::new(Code::Failed, "The host stopped while this was in flight.");
        match &operation.plan {
            Plan::Model(plan) => {
                // A trial's request was lost with the process. Its driver asks anew.
                let failure = if plan.relayed.is_some() { lost } else { lost.retryable() };
                let attempt = AttemptFailure { failure, retry_after_ms: None, rejected: false };
                model::attempt_failed(cx, &operation, plan, &attempt, Timing::Unmeasured)?;
            }
            Plan::Tool(plan)
                if (plan.read_only || plan.program.is_some())
                    && !operation.stopping
                    && operation.attempts < MAX_READ_ATTEMPTS =>
            {
                let run = runs::get(cx, &operation.run)?;
                crate::retrieval::errands::charge(cx, &run, &operation, kernel::memory::Spent::Tokens(None))?;
                cx.run(
                    "UPDATE operations SET state = 'queued', execution = NULL WHERE id = ?1",
                    (&operation.id,),
                )?;
            }
            Plan::Tool(plan) => {
                let failure = if plan.read_only {
                    lost
                } else {
                    unknown("The host stopped while this ran, so nobody knows whether it took effect")
                };
                match may_resend(cx, &operation, plan, &failure)? {
                    true => resend(cx, &operation, &failure)?,
                    false => {
                        super::result::record(cx, &operation, plan, &Err(failure), None, Timing::Unmeasured)?
                    }
                }
            }
        }
    }
    Ok(())
}

pub(super) fn state_after(failure: &Failure) -> State {
    match failure.status {
        Status::Refused | Status::Failed => State::Failed,
        Status::Cancelled => State::Cancelled,
        Status::Unknown => State::Unknown,
    }
}

/// The one place where an operation gets its result. `line` has recorded it.
pub(super) fn settle(cx: &Cx, operation: &Operation, state: State, result: Settled, line: Seq) -> Result<()> {
    let id = &operation.id;
    cx.run(
        "UPDATE operations SET state = ?2, result = ?3, settled = ?4, hold = NULL, detach_at = NULL WHERE id = ?1",
        (id, state, result, cx.now),
    )?;
    approvals::close(cx, operation)?;
    super::inner::cancel_all(cx, operation)?;
    control::observe(cx, id, state != State::Unknown)?;
    cx.run("DELETE FROM dependencies WHERE operation = ?1", (id,))?;
    for next in
        cx.column::<OperationId>("DELETE FROM dependencies WHERE needs = ?1 RETURNING operation", (id,))?
    {
        if !cx.exists("SELECT 1 FROM dependencies WHERE operation = ?1", (&next,))? {
            super::release_hold(cx, &next)?;
        }
    }

    let run = runs::get(cx, &operation.run)?;
    effects::operation_settled(cx, &run, operation, state, line)?;
    if run.phase == Phase::Ended || operation.role.is_message() || operation.role == Role::Inner {
        return Ok(());
    }
    if operation.role == Role::Upkeep {
        let outcome = super::result(cx, &super::get(cx, id)?)?.outcome;
        return crate::delegation::handback::upkeep_ended(cx, &run, outcome, operation.stopping);
    }
    if operation.role == Role::Background {
        return super::background::tell_result(cx, &run, id, line);
    }
    if let (true, Some(source), None) = (run.direct, &run.source, operation.pinned()) {
        return events::sources::check_ended(
            cx,
            source,
            &run,
            super::result(cx, &super::get(cx, id)?)?.outcome,
        );
    }
    if run.direct {
        return match (super::result(cx, &super::get(cx, id)?)?.outcome, &operation.plan) {
            (Outcome::Failure(failure), _) => runs::end(cx, &run, Completion::Failed, Some(&failure.message)),
            (Outcome::Reply { text, .. }, Plan::Model(plan)) if plan.purpose.is_audio() => {
                crate::voice::returned(cx, &run, plan, &text)
            }
            // What an event's call returns is in its run, and is no message for the owner.
            _ if run.source.is_some() => runs::end_if_idle(cx, &run),
            (Outcome::Reply { text, .. } | Outcome::Output { text, .. }, _) => {
                runs::output(cx, &run, &text)?;
                runs::end_if_idle(cx, &run)
            }
        };
    }
    inputs::add(cx, &run, line, &Body::Result(id.clone()))?;
    wake_if_free(cx, &run)
}

pub(super) fn wake_if_free(cx: &Cx, run: &runs::Run) -> Result<()> {
    if run.phase == Phase::Waiting
        && !cx
            .exists("SELECT 1 FROM operations WHERE run = ?1 AND settled IS NULL AND awaited", (&run.id,))?
    {
        runs::set_phase(cx, &run.id, Phase::Ready)?;
    }
    Ok(())
}
