//! From queued to entered. Only this transition leads to a dispatch.

use kernel::control::ControlAction;
use kernel::record::{OperationEntered, Record};
use kernel::run::{Completion, Who};
use kernel::{AgentId, Code, Millis, OperationId};
use store::Db;

use super::gate::{self, Stage, Verdict};
use super::{Hold, Operation, Plan, State, model, tool};
use crate::grants::approvals;
use crate::runs::{self, Run};
use crate::{Action, Cx, Dispatch, Job, Result, control};

pub(crate) fn enter_ready(cx: &Cx) -> Result<()> {
    if !cx.exists("SELECT 1 FROM operations WHERE settled IS NULL AND state = 'queued'", ())? {
        return Ok(());
    }
    cx.run("UPDATE operations SET hold = NULL WHERE settled IS NULL AND state = 'queued' AND hold = 'retry' AND retry_at <= ?1", (cx.now,))?;
    // Those that have waited go first, in order. When one of an agent's must wait on, so must the rest.
    for hold in [Hold::Worker, Hold::Budget] {
        let mut full: Vec<AgentId> = Vec::new();
        let waiting = "SELECT id, agent FROM operations WHERE settled IS NULL AND state = 'queued' AND hold = ?1 ORDER BY seq";
        for (id, agent) in cx.all::<(OperationId, AgentId)>(waiting, (hold,))? {
            if !full.contains(&agent) && try_enter(cx, &id)? == Some(hold) {
                // Learning has a share of its own, and holds nothing else up.
                if runs::get(cx, &super::get(cx, &id)?.run)?.cause != kernel::growth::Cause::Learning {
                    full.push(agent);
                }
            }
        }
    }
    let next = "SELECT id FROM operations WHERE settled IS NULL AND state = 'queued' AND hold IS NULL ORDER BY seq LIMIT 1";
    while let Some(id) = cx.value(next, ())? {
        try_enter(cx, &id)?;
    }
    Ok(())
}

pub(crate) fn next_retry(db: &Db) -> Result<Option<Millis>> {
    Ok(db.value("SELECT min(retry_at) FROM operations WHERE settled IS NULL AND state = 'queued' AND hold = 'retry'", ())?.flatten())
}

/// The clock has gone back by so much. Each wait keeps what was left of it.
pub(crate) fn bring_forward(cx: &Cx, by: Millis) -> Result<()> {
    let shift =
        "UPDATE operations SET retry_at = retry_at - ?1, detach_at = detach_at - ?1 WHERE settled IS NULL";
    cx.run(shift, (by,)).map(drop)
}

/// Returns what the operation now waits for, if it does.
fn try_enter(cx: &Cx, id: &OperationId) -> Result<Option<Hold>> {
    let operation = super::get(cx, id)?;
    if operation.state != State::Queued {
        return Ok(None);
    }
    let run = runs::get(cx, &operation.run)?;
    let outcome = match gate::check(cx, &run, &operation, Stage::Entry)? {
        Verdict::Refuse(failure) => Err(failure),
        Verdict::Wait(hold) => Ok(Some(hold)),
        Verdict::Ask { questions, .. } => {
            approvals::request(cx, &operation, questions).map(|()| Some(Hold::Approval))
        }
        Verdict::Pass(clearance) => cx
            .atomically(|| match &operation.plan {
                Plan::Model(plan) => model::enter(cx, &run, operation.clone(), plan, *clearance),
                Plan::Tool(plan) => tool::enter(cx, &run, operation.clone(), plan, &clearance),
            })?
            .map(|()| None),
    };
    match outcome {
        Ok(hold) => {
            if hold.is_some() && hold != operation.hold {
                super::set_hold(cx, id, hold)?;
            }
            Ok(hold)
        }
        // No program is asked whether a limit should hold.
        Err(failure) if failure.code == Code::Limit => {
            runs::end(cx, &run, Completion::Limit, Some(&failure.message)).map(|()| None)
        }
        Err(failure) => super::refuse(cx, &operation, failure).map(|()| None),
    }
}

/// `operation` says which execution it joins, and under which turn and share key.
pub(super) fn begin_attempt(
    cx: &Cx,
    operation: &mut Operation,
    entered: impl FnOnce(OperationEntered) -> OperationEntered,
) -> Result<()> {
    operation.attempts += 1;
    operation.state = State::Entered;
    let Operation { id, attempts, turn, execution, share_key, .. } = &*operation;
    cx.run(
        "UPDATE operations SET state = 'entered', hold = NULL, retry_at = NULL, attempts = ?2, turn = ?3, execution = ?4, share_key = ?5
         WHERE id = ?1 AND state = 'queued'",
        (id, attempts, turn, execution.as_ref().unwrap_or(id), share_key),
    )?;
    let bare = OperationEntered {
        operation: id.clone(),
        attempt: *attempts,
        environment: None,
        reuse: None,
        model: None,
    };
    cx.append(operation.place(Who::Host), &Record::OperationEntered(entered(bare))).map(drop)
}

pub(super) fn dispatch(cx: &Cx, run: &Run, operation: Operation, job: Job) -> Result<()> {
    let muted = control::in_force(cx, run, &[ControlAction::Mute])?.is_some();
    let typing = if muted || !matches!(job, Job::Model(_)) {
        None
    } else {
        crate::channels::route_of(cx, &run.conversation)?
    };
    cx.act(Action::Dispatch(Box::new(Dispatch {
        operation: operation.id,
        attempt: operation.attempts,
        run: operation.run,
        muted,
        typing,
        job,
    })));
    Ok(())
}
