//! What a request may do before the agent has taken it on.

use store::prelude::*;

use crate::state::operations::{Operation, Plan};
use crate::state::runs::Run;
use crate::state::settings::Settings;
use crate::state::settings::keys::BUDGET_REQUEST_CALLS;

/// The model calls that are left to a request that has not been accepted.
pub(crate) fn calls_left(settings: &Settings, run: &Run) -> Option<u32> {
    let unaccepted = run.request.is_some() && run.episode.is_none();
    unaccepted.then(|| settings.get(&BUDGET_REQUEST_CALLS, &run.scopes()).saturating_sub(run.turns))
}

/// Before it is accepted, a request may be read about, thought about and answered, but not acted on.
pub(super) fn permits(settings: &Settings, run: &Run, operation: &Operation) -> Result<()> {
    match (calls_left(settings, run), &operation.plan) {
        (Some(0), Plan::Model(_)) if operation.attempts == 0 => {
            fail!(
                Limit,
                "This request has had all the model calls that it may before it is accepted (budget.request.calls)."
            )
        }
        (Some(_), Plan::Tool(plan)) if !plan.read_only && operation.role.is_work() => {
            fail!(
                NotAllowed,
                "This would act, and the request has not been accepted. The program must ask with `accept: true`."
            )
        }
        _ => Ok(()),
    }
}
