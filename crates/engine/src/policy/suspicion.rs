//! What a conversation that has read outside text must ask about.

use store::prelude::*;

use super::hooks::{Familiar, Given};
use crate::Cx;
use crate::state::marks;
use crate::state::operations::Operation;
use crate::state::runs::Run;

pub(crate) const STANDING_INSTRUCTIONS: &str = "AGENTS.md";

/// Whether outside text could be behind this need, so that the owner must be asked.
pub(super) fn is_suspect(cx: &Cx, run: &Run, operation: &Operation, need: &Need) -> Result<bool> {
    let guarded = match need.right {
        Right::Fetch | Right::Send | Right::Network | Right::Schedule | Right::Mcp | Right::Program => true,
        Right::Write => need.object == STANDING_INSTRUCTIONS,
        Right::Remember => need.object == "profile",
        _ => false,
    };
    Ok(guarded
        && marks::is_marked(cx, run)?
        && !is_cleared(cx, run, operation)?
        && !cx.any(Familiar, |knows| knows(cx, run, need))?)
}

/// Whether a whole call carries nothing that outside text could have chosen.
pub(super) fn is_cleared(cx: &Cx, run: &Run, operation: &Operation) -> Result<bool> {
    Ok(operation.tool().is_some_and(|plan| plan.cleared)
        || cx.any(Given, |was_given| was_given(cx, run, operation))?)
}
