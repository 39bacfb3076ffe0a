//! The model calls of a trial, or of a model's test. Each is an operation of the real run that drives it, so that
//! run's grants, budgets and stops bind it.

use kernel::model::{Reply, Stop};
use kernel::program::{Block, ModelCall, Work};
use kernel::run::Purpose;
use store::prelude::*;

use super::admit;
use crate::Cx;
use crate::policy::catalogue::Caller;
use crate::state::operations::{self, ModelPlan, Plan, Relayed, Settled};
use crate::state::runs;

/// `driver` is the operation whose worker asks.
pub fn admit(
    cx: &Cx,
    driver: &OperationId,
    (model, max_output): (&str, u32),
    relayed: &Relayed,
) -> Result<OperationId> {
    let driver = operations::get(cx, driver)?;
    if !driver.is_wanted() {
        fail!(Cancelled, "The run that drives this trial has been stopped.");
    }
    let call = ModelCall {
        blocks: vec![Block::Text(
            if relayed.style.is_some() { "A test of the model." } else { "A call for a trial." }.into(),
        )],
        purpose: Purpose::Aside,
        model: Some(model.into()),
        max_output: Some(max_output),
        ..ModelCall::default()
    };
    let run = runs::get(cx, &driver.run)?;
    let id =
        admit::admit_inner(cx, &run, &driver.id, (&relayed.ticket, Caller::Program), &Work::Model(call))?;
    if let Plan::Model(plan) = operations::get(cx, &id)?.plan {
        let plan = Plan::Model(ModelPlan { relayed: Some(relayed.clone()), ..plan });
        operations::change(cx, &id, |it| it.plan = plan)?;
    }
    Ok(id)
}

pub fn is_a_trials(db: &Db, id: &OperationId) -> Result<bool> {
    Ok(matches!(
        operations::get(db, id)?.plan,
        Plan::Model(ModelPlan { relayed: Some(Relayed { style: None, .. }), .. })
    ))
}

/// Nothing, until it has settled.
pub fn outcome(db: &Db, id: &OperationId) -> Result<Option<Result<Reply>>> {
    let reply = |parts, stop: Stop, usage| Reply { parts, stop, usage, raw_usage: None, answered_by: None };
    Ok(match operations::get(db, id)?.result {
        None => None,
        Some(Settled::Reply { parts, stop, used, .. }) => Some(Ok(reply(db.parsed(&parts)?, stop, used))),
        Some(Settled::Failure(detail)) => Some(Err(db.parsed(&detail)?)),
        Some(Settled::Output { .. }) => return Err(store::sql::damaged("a model call has a tool's result")),
    })
}
