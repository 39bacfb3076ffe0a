//! From queued to entered. Only this transition leads to a dispatch.

use std::collections::HashMap;

use kernel::growth::Cause;
use kernel::record::OperationEntered;
use store::prelude::*;

use super::hooks::Entering;
use super::{admit, approvals, dispatch, lifecycle, model, settle};
use crate::agenda::{Item, ItemKind};
use crate::policy::budgets::capacity;
use crate::policy::gate::{self, Permit, Verdict};
use crate::state::models::Model;
use crate::state::operations::{self, Hold, Operation, Plan, State, ToolPlan};
use crate::state::runs::{self, Phase, Run};
use crate::state::settings::Settings;
use crate::state::spending::Reservation;
use crate::state::{controls, notices};
use crate::{Cx, Dispatch, Job, refusable};

/// A tool's call that has just entered.
pub struct Entered<'a> {
    pub run: &'a Run,
    pub operation: &'a Operation,
    pub plan: &'a ToolPlan,
    /// The model that it may use, with what the budget has for that. Its executor makes the reservation.
    pub reserved: Option<&'a (Model, Reservation)>,
}

/// The time and the id of each queued operation with that hold.
fn queued(cx: &Cx, hold: Option<Hold>, most: usize) -> Result<Vec<Item>> {
    let item = |it: &Operation| Some((it.retry_at.filter(|_| hold.is_some()).unwrap_or(0), it.id.0.clone()));
    cx.pick(&["state", "hold"], (State::Queued, hold), most, item)
}

pub(crate) const RETRIES: ItemKind = ItemKind {
    what: "try again the operation",
    due: |cx, _| queued(cx, Some(Hold::Retry), usize::MAX),
    perform: |cx, id| operations::release_hold(cx, &id.to_owned().into()),
};

/// Those that have waited go before the new ones. While one of an agent's must wait on, so must the rest under the same limits.
pub(crate) const WAITING: ItemKind = ItemKind {
    what: "start the waiting operation",
    due: |cx, most| {
        let mut items = Vec::new();
        for hold in [Hold::Worker, Hold::Budget] {
            let mut ahead: HashMap<(AgentId, Vec<Scope>), usize> = HashMap::new();
            let named = |it: &Operation| Some((it.id.clone(), it.agent.clone(), it.run.clone()));
            for (id, agent, run) in cx.pick(&["state", "hold"], (State::Queued, hold), usize::MAX, named)? {
                let run = runs::get(cx, &run);
                let settings = Settings::load(cx)?;
                let line = run.as_ref().map_or(Vec::new(), |run| capacity::line_of(&settings, run));
                let ahead = ahead.entry((agent, line)).or_default();
                if *ahead < most {
                    // Learning has a share of its own, and holds nothing else up.
                    *ahead += usize::from(!run.is_ok_and(|run| run.cause == Cause::Learning));
                    items.push((0, id.0));
                }
            }
        }
        Ok(items)
    },
    perform: try_enter,
};

pub(crate) const QUEUED: ItemKind =
    ItemKind { what: "start the operation", due: |cx, most| queued(cx, None, most), perform: try_enter };

/// The clock has gone back by so much. Each wait keeps what was left of it.
pub(super) fn bring_forward(cx: &Cx, by: Millis) -> Result<()> {
    let sooner = |at: Option<Millis>| at.map(|at| at - by);
    let shift = |it: Operation| {
        cx.save(Operation { retry_at: sooner(it.retry_at), detach_at: sooner(it.detach_at), ..it })
    };
    operations::all_live(cx)?.into_iter().try_for_each(shift)
}

fn try_enter(cx: &Cx, id: &str) -> Result<()> {
    let operation = operations::get(cx, &id.to_owned().into())?;
    let run = runs::get(cx, &operation.run)?;
    let entered = admit::permit(cx, &run, &operation)?.map(|permit| enter(cx, &run, &operation, permit));
    match entered.map_or_else(|refusal| Ok(Err(refusal)), refusable)? {
        Ok(hold) => hold.map_or(Ok(()), |hold| operations::set_hold(cx, &operation.id, Some(hold))),
        // No program is asked whether a limit should hold.
        Err(failure) if failure.code == Code::Limit && run.phase != Phase::Ended => {
            lifecycle::end_by(cx, &run, Completion::Limit, &failure)
        }
        Err(failure) => settle::refuse(cx, &operation, failure),
    }
}

/// Returns what the operation now waits for, if it does.
fn enter(cx: &Cx, run: &Run, operation: &Operation, permit: Permit) -> Result<Option<Hold>> {
    let reserved = match gate::entry(cx, run, operation, &permit)? {
        Verdict::Wait(hold) => return Ok(Some(hold)),
        Verdict::Ask => {
            return approvals::request(cx, operation, permit.questions).map(|()| Some(Hold::Approval));
        }
        Verdict::Exhausted { topic, failure } => {
            notices::advise(cx, &topic, None, &failure.message, failure.remedy())?;
            return Err(failure);
        }
        Verdict::Pass(reserved) => reserved,
    };
    let attempt = || {
        cx.fire(Entering, |handle| handle(cx, run, operation))?;
        match (&operation.plan, reserved) {
            (Plan::Model(plan), Some(reserved)) => model::enter(cx, run, operation.clone(), plan, *reserved),
            (Plan::Model(_), None) => unreachable!("the gate reserves for a model call that enters"),
            (Plan::Tool(plan), reserved) => {
                dispatch::enter(cx, run, operation.clone(), plan, (permit.environment, reserved.as_deref()))
            }
        }
    };
    cx.atomically(attempt)?.map(|()| None)
}

/// `operation` says which execution it joins, and under which turn and share key.
pub(super) fn begin_attempt(
    cx: &Cx,
    operation: &mut Operation,
    entered: impl FnOnce(OperationEntered) -> OperationEntered,
) -> Result<()> {
    (operation.state, operation.hold, operation.retry_at) = (State::Entered, None, None);
    operation.attempts += 1;
    operation.execution.get_or_insert_with(|| operation.id.clone());
    cx.save(operation.clone())?;
    let (id, attempt) = (operation.id.clone(), operation.attempts);
    let bare = OperationEntered {
        operation: id,
        attempt,
        environment: None,
        reuse: None,
        model: None,
        omitted: Vec::new(),
    };
    cx.append(operation.place(Who::Host), &Record::OperationEntered(entered(bare))).map(drop)
}

pub(super) fn dispatch_of(cx: &Cx, run: &Run, operation: Operation, job: Job) -> Result<Box<Dispatch>> {
    let muted = controls::is_muted(cx, &run.id)?;
    let is_own = operation.role.is_work() && operation.share_key.is_none();
    let waiting =
        if muted { None } else { cx.ask(super::hooks::WhoWaits, |waits| waits(cx, run, &operation))? };
    Ok(Box::new(Dispatch {
        ends_with: run.ancestors().chain([&run.id]).filter(|_| is_own).cloned().collect(),
        operation: operation.id,
        attempt: operation.attempts,
        run: operation.run,
        muted,
        waiting,
        job,
    }))
}
