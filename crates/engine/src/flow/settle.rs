//! How operations end: by a report, a refusal, a cancel or a crash.

use kernel::failure::Status;
use kernel::model::AttemptFailure;
use kernel::program::Outcome;
use kernel::run::Timing;
use store::prelude::*;

use super::control::progress;
use super::hooks::{Answered, DropsRepeats, Retrying, Settling};
use super::{approvals, background, charges, lifecycle, model, rechecks, result, retries};

use crate::state::operations::{self, Hold, Operation, Plan, Role, Settled, State, ToolPlan};
use crate::state::runs::{self, Phase, Run};
use crate::state::{notices, spending};
use crate::{Cx, Halt, Report};

/// Crashes may be the operation's own doing, so even a safe one is not tried for ever.
const MAX_READ_ATTEMPTS: u32 = 5;
/// Together these outlast an hour's outage.
const MAX_SEND_ATTEMPTS: u32 = 24;
const MAX_SEND_BACKOFF_MS: i64 = 300_000;
/// A service that takes no message until its receiver writes is asked seldom, and so for about a week.
const BLOCKED_SEND_BACKOFF_MS: i64 = kernel::DAY / 3;

/// Files a worker's report. Only the attempt that is in flight counts, and only once.
pub fn finish(cx: &Cx, execution: &OperationId, attempt: u32, report: &Report) -> Result<()> {
    let worker = operations::get(cx, execution)?;
    if worker.attempts != attempt {
        return Ok(());
    }
    for operation in waiters(cx, &worker, execution)? {
        if let Err(refusal) = cx.atomically(|| file(cx, &operation, report))? {
            give_up(cx, &operation, &refusal)?;
        }
    }
    Ok(())
}

/// A report that cannot be filed still ends its operation, with as little as that takes.
fn give_up(cx: &Cx, operation: &Operation, refusal: &Failure) -> Result<()> {
    let (run, cause) =
        (runs::get(cx, &operation.run)?, format!("Its result could not be recorded. {refusal}"));
    let failure = match operation.tool().is_some_and(|plan| !plan.read_only) {
        true => unknown(cause.trim_end_matches('.')),
        false => Failure::new(Code::Failed, cause),
    };
    notices::tell(
        cx,
        &format!("unfiled {}", operation.id),
        Some(&run),
        &format!("{} has ended. {failure}", operation.id),
    )?;
    let charge = spending::is_reserved(cx, &operation.id)?
        .then(|| charges::settle(cx, &run, &operation.id, None, &charges::last_known(cx, &operation.id)?))
        .transpose()?;
    match &operation.plan {
        Plan::Model(_) => model::failed(cx, operation, &failure, charge, None, Timing::Unmeasured),
        Plan::Tool(plan) => result::record(cx, operation, plan, &Err(failure), None, Timing::Unmeasured),
    }
}

fn file(cx: &Cx, operation: &Operation, report: &Report) -> Result<()> {
    match (&operation.plan, report) {
        (Plan::Model(plan), Report::Model { result: Ok(reply), meter, first_us, took_us }) => {
            model::returned(cx, operation, plan, (reply, meter), (*first_us, *took_us))?
        }
        (Plan::Model(plan), Report::Model { result: Err(attempt), meter, took_us, .. }) => {
            retries::attempt_failed(cx, operation, plan, (attempt, meter), Some(*took_us))?
        }
        (Plan::Tool(plan), Report::Tool { result: Err(failure), .. })
            if may_resend(cx, operation, plan, failure)? =>
        {
            resend(cx, operation, failure)?;
        }
        (Plan::Tool(plan), Report::Tool { result: Err(failure), took_us })
            if failure.code == Code::Timeout && !plan.read_only =>
        {
            let unknown = unknown(&format!(
                "{}\nSo it may have done all, part or none of its work",
                failure.message.trim_end()
            ));
            result::record(cx, operation, plan, &Err(unknown), Some(*took_us), Timing::Measured)?;
        }
        (Plan::Tool(plan), Report::Tool { result, took_us }) => {
            result::record(cx, operation, plan, result, Some(*took_us), Timing::Measured)?
        }
        (Plan::Model(_), Report::Tool { .. }) | (Plan::Tool(_), Report::Model { .. }) => {
            kernel::fail!(Invalid, "That report is of another kind of work.")
        }
    }
    Ok(())
}

/// A message is sent again only if it certainly did not arrive, or its receiver drops a repeat.
fn may_resend(cx: &Cx, operation: &Operation, plan: &ToolPlan, failure: &Failure) -> Result<bool> {
    let Some(route) =
        plan.executor.route().filter(|_| !operation.stopping && operation.attempts < MAX_SEND_ATTEMPTS)
    else {
        return Ok(false);
    };
    Ok(match failure.code {
        Code::OutcomeUnknown | Code::Timeout => {
            plan.read_only || cx.any(DropsRepeats, |drops| drops(cx, route))?
        }
        _ => failure.retry,
    })
}

fn resend(cx: &Cx, operation: &Operation, failure: &Failure) -> Result<()> {
    let retry_at = cx.now
        + match failure.code {
            Code::Blocked => BLOCKED_SEND_BACKOFF_MS,
            _ => (500 << operation.attempts).min(MAX_SEND_BACKOFF_MS),
        };
    let run = runs::get(cx, &operation.run)?;
    let error = cx.fault(&run.conversation, failure)?;
    cx.append(
        operation.place(Who::Host),
        &Record::AttemptFailed {
            operation: operation.id.clone(),
            attempt: operation.attempts,
            error,
            retry_at,
        },
    )?;
    cx.fire(Retrying, |handle| handle(cx, &run, operation, failure))?;
    self::retry_at(cx, &operation.id, retry_at)
}

pub(super) fn retry_at(cx: &Cx, id: &OperationId, at: Millis) -> Result<()> {
    operations::change(cx, id, |it| {
        (it.state, it.hold, it.retry_at) = (State::Queued, Some(Hold::Retry), Some(at))
    })
}

/// The entered operations that wait for one execution. `member` is, or was, one of them.
fn waiters(cx: &Cx, member: &Operation, execution: &OperationId) -> Result<Vec<Operation>> {
    match &member.share_key {
        Some(_) => operations::entered(cx, |it| {
            it.share_key == member.share_key && it.execution.as_ref() == Some(execution)
        }),
        None => Ok(Vec::from_iter((member.state == State::Entered).then(|| member.clone()))),
    }
}

/// Closes an operation that no worker has.
pub fn refuse(cx: &Cx, operation: &Operation, failure: Failure) -> Result<()> {
    match &operation.plan {
        Plan::Model(_) => model::failed(cx, operation, &failure, None, None, Timing::Measured),
        Plan::Tool(plan) => result::record(cx, operation, plan, &Err(failure), None, Timing::Measured),
    }
}

/// Tells the worker to stop, unless an operation that is not `doomed` shares it. Says whether it did.
/// It writes nothing, so it works when nothing can be written.
pub(super) fn signal_stop(
    cx: &Cx,
    operation: &Operation,
    doomed: impl Fn(&Operation) -> bool,
) -> Result<bool> {
    let Some(execution) = operation.execution.as_ref().filter(|_| operation.state == State::Entered) else {
        return Ok(false);
    };
    let last = waiters(cx, operation, execution)?.iter().all(|other| other.stopping || doomed(other));
    if last {
        cx.halt(Halt::Cancel(execution.clone()));
    }
    Ok(last)
}

/// Closes a queued operation. For an entered one this is a request, and its worker's report closes it.
pub fn cancel(cx: &Cx, id: &OperationId) -> Result<()> {
    let operation = operations::get(cx, id)?;
    if signal_stop(cx, &operation, |other| other.id == *id)? {
        operations::change(cx, id, |it| it.stopping = true)?;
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
    for Operation { id, .. } in operations::entered(cx, |_| true)? {
        let operation = operations::get(cx, &id)?;
        if operation.state == State::Entered
            && let Err(refusal) = cx.atomically(|| lose(cx, &operation))?
        {
            // One that cannot even be given up stays as it is, and must not keep the host from starting.
            let _ = cx.atomically(|| give_up(cx, &operation, &refusal))?;
        }
    }
    Ok(())
}

fn lose(cx: &Cx, operation: &Operation) -> Result<()> {
    progress::observe(cx, &operation.id, false)?;
    let lost = Failure::new(Code::Failed, "The host stopped while this was in flight.");
    match &operation.plan {
        Plan::Model(plan) => {
            // A trial's request was lost with the process. Its driver asks anew.
            let failure = if plan.relayed.is_some() { lost } else { lost.retryable() };
            let meter = charges::last_known(cx, &operation.id)?;
            retries::attempt_failed(cx, operation, plan, (&AttemptFailure::charged(failure), &meter), None)?;
        }
        Plan::Tool(plan)
            if (plan.read_only || plan.executor.runs_code())
                && !operation.stopping
                && operation.attempts < MAX_READ_ATTEMPTS =>
        {
            let run = runs::get(cx, &operation.run)?;
            cx.fire(Retrying, |handle| handle(cx, &run, operation, &lost))?;
            operations::change(cx, &operation.id, |it| (it.state, it.execution) = (State::Queued, None))?;
        }
        Plan::Tool(plan) => {
            let failure = if plan.read_only {
                lost
            } else {
                unknown("The host stopped while this ran, so nobody knows whether it took effect")
            };
            match may_resend(cx, operation, plan, &failure)? {
                true => resend(cx, operation, &failure)?,
                false => result::record(cx, operation, plan, &Err(failure), None, Timing::Unmeasured)?,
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
    let (id, result, settled) = (&operation.id, Some(result), Some(cx.now));
    let operation =
        &Operation { state, result, settled, hold: None, detach_at: None, ..operations::get(cx, id)? };
    cx.save(operation.clone())?;
    let run = runs::get(cx, &operation.run)?;
    notices::announce(cx, &run, Settling, |handle| handle(cx, &run, operation, line))?;
    approvals::close(cx, operation)?;
    if operation.executor().makes_calls() {
        let mut inner = operations::live_in(cx, &run.id)?
            .into_iter()
            .filter(|it| it.role == Role::Inner && it.step.as_ref() == Some(&id.0));
        inner.try_for_each(|inner| cancel(cx, &inner.id))?;
    }
    progress::observe(cx, id, state != State::Unknown)?;
    release_dependants(cx, id)?;
    let run = runs::get(cx, &run.id)?;
    match operation.role {
        _ if run.phase == Phase::Ended => Ok(()),
        Role::Delivery | Role::Report | Role::Inner => Ok(()),
        Role::Background => background::tell_result(cx, &run, id, line),
        Role::Call if !run.direct => rechecks::settled(cx, &run, operation, line),
        Role::Call | Role::Upkeep => answer(cx, &run, operation),
    }
}

fn release_dependants(cx: &Cx, id: &OperationId) -> Result<()> {
    if !cx.has_rows("dependencies")? {
        return Ok(());
    }
    cx.run("DELETE FROM dependencies WHERE operation = ?1", (id,))?;
    for next in
        cx.column::<OperationId>("DELETE FROM dependencies WHERE needs = ?1 RETURNING operation", (id,))?
    {
        if !cx.exists("SELECT 1 FROM dependencies WHERE operation = ?1", (&next,))? {
            operations::release_hold(cx, &next)?;
        }
    }
    Ok(())
}

/// No program is given this result. Unless a feature has asked for it, it is the run's reply.
fn answer(cx: &Cx, run: &Run, operation: &Operation) -> Result<()> {
    let outcome = operations::outcome(cx, operation)?;
    match (cx.atomically(|| cx.any(Answered, |take| take(cx, run, operation, &outcome)))?, outcome) {
        (Ok(true), _) => Ok(()),
        (Err(failure), _) | (_, Outcome::Failure(failure)) => {
            lifecycle::end_by(cx, run, Completion::Failed, &failure)
        }
        (_, Outcome::Reply { text, .. } | Outcome::Output { text, .. }) => {
            lifecycle::output(cx, run, &text).and_then(|()| lifecycle::end_if_idle(cx, run))
        }
    }
}

pub(super) fn wake_if_free(cx: &Cx, run: &runs::Run) -> Result<()> {
    if run.phase == Phase::Waiting
        && cx.pick(&["run"], (&run.id,), 1, |it: &Operation| it.awaited.then_some(()))?.is_empty()
    {
        runs::set_phase(cx, &run.id, Phase::Ready)?;
    }
    Ok(())
}
