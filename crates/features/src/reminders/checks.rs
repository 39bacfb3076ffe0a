//! A schedule's check is approved once, with its command shown, and then runs unasked until it is changed.

use engine::policy::catalogue::Planned;
use engine::policy::ruling;
use engine::prelude::*;
use engine::state::operations::{Role, State};
use kernel::event::Trigger;

use crate::events::sources::{self, Source};

/// A check runs with nobody there to ask, so its rights are settled when its schedule is made.
pub(super) fn plan(_: &Cx, _: &Run, call: &mut Planned) -> Result<()> {
    let network = (call.args["network"] == true).then(|| Need::new(Right::Network, "*"));
    call.intent.needs.extend(network.clone());
    if call.args["check"].as_str().is_some_and(|check| !check.is_empty()) {
        call.later = network.into_iter().chain([Need::new(Right::Exec, "*")]).collect();
    }
    Ok(())
}

/// The schedule whose check, as it is now, this call runs.
pub(super) fn fired_by(db: &Db, run: &Run, operation: &Operation) -> Result<Option<Source>> {
    let (Some(source), true, Some(plan)) = (&run.source, run.direct, operation.tool()) else {
        return Ok(None);
    };
    if !plan.needs(Right::Exec) || plan.executor != Executor::Worker || operation.role != Role::Call {
        return Ok(None);
    }
    let (source, args): (_, Value) =
        (sources::find(db, source)?, db.parsed(&plan.arguments).unwrap_or_default());
    let same = matches!(source.trigger(db)?, Trigger::Schedule { check: Some(command), network, .. }
        if args["command"] == command && args["network"] == network);
    Ok(same.then_some(source))
}

pub(super) fn is_approved(cx: &Cx, run: &Run, operation: &Operation, need: &Need) -> Result<bool> {
    Ok(matches!(need.right, Right::Exec | Right::Network)
        && fired_by(cx, run, operation)?.is_some_and(|it| it.check_approved))
}

/// A check that the owner has allowed once, as it fired, is approved from then on.
pub(super) fn approve_if_allowed(cx: &Cx, run: &Run, operation: &Operation) -> Result<()> {
    match fired_by(cx, run, operation)? {
        Some(source)
            if operation.state == State::Succeeded && !ruling::allowed(cx, &operation.id)?.is_empty() =>
        {
            sources::approve_check(cx, &source.id)
        }
        _ => Ok(()),
    }
}
