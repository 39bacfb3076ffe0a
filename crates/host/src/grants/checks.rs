//! A schedule's check is approved once, with its command shown, and then runs unasked until it is changed.

use kernel::authority::{Need, Right};
use kernel::event::Trigger;
use kernel::record::Record;
use store::Db;

use super::given::arguments;
use crate::events::sources::{self, Source};
use crate::operations::{self, Operation, Plan, State};
use crate::runs::Run;
use crate::{Cx, Result};

/// Whether a call would make a schedule with a check.
pub(super) fn is_made_by(db: &Db, operation: &Operation) -> Result<bool> {
    Ok(match &operation.plan {
        Plan::Tool(plan) if plan.capability == "schedule" => {
            arguments(db, &plan.arguments)?["check"].as_str().is_some_and(|check| !check.is_empty())
        }
        _ => false,
    })
}

/// The schedule whose check, as it is now, this call runs.
pub(super) fn fired_by(db: &Db, run: &Run, operation: &Operation) -> Result<Option<Source>> {
    let (Some(source), true, Plan::Tool(plan)) = (&run.source, run.direct, &operation.plan) else {
        return Ok(None);
    };
    if plan.capability != "exec" || operation.role != operations::Role::Call {
        return Ok(None);
    }
    let (source, args) = (sources::find(db, source)?, arguments(db, &plan.arguments)?);
    let same = matches!(source.trigger(db)?, Trigger::Schedule { check: Some(command), network, .. }
        if args["command"] == command && args["network"] == network);
    Ok(same.then_some(source))
}

pub(super) fn may_need(need: &Need) -> bool {
    matches!(need.right, Right::Exec | Right::Network)
}

/// Called when a call that the owner has allowed settles.
pub(super) fn approve(cx: &Cx, run: &Run, operation: &Operation) -> Result<()> {
    let operation = operations::get(cx, &operation.id)?;
    if operation.state != State::Succeeded {
        return Ok(());
    }
    if let Some(source) = fired_by(cx, run, &operation)? {
        return sources::approve_check(cx, &source.id);
    }
    // The call has made its schedule in this same transaction.
    let newest = "SELECT payload FROM ledger WHERE kind = 'source_set' ORDER BY seq DESC LIMIT 1";
    if is_made_by(cx, &operation)?
        && let Some(payload) = cx.value::<String>(newest, ())?
        && let Ok(Record::SourceSet { source, .. }) = Record::join("source_set", &payload)
    {
        sources::approve_check(cx, &source)?;
    }
    Ok(())
}
