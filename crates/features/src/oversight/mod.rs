//! What an agent can see of its own work and spending, and how it stops that work.

pub mod audits;
pub(crate) mod environment;
pub(crate) mod running;
pub(crate) mod stopping;

use engine::flow::hooks::Filing;
use engine::policy::budgets;
use engine::policy::hooks::Familiar;
use engine::prelude::*;
use kernel::capability::ForDelegate;

pub(crate) fn register(registry: &mut Registry) {
    let description = "What you have spent, today and in this run, and the limits that bind you.";
    let budget =
        HostTool::new("budget", description, Effect::Read, json!({ "type": "object", "properties": {} }));
    let budget = budget.needing(Right::Control).performed(|cx, call| budgets::account_for(cx, call.run));
    registry.on(Familiar, running::is_of_own_server);
    registry.on(Filing, running::pass_mark_on);
    registry.tools([stopping::tool(), environment::tool(), audits::tool()]);
    registry.tools([running::tool(), budget].map(|tool| tool.for_delegate(ForDelegate::Always)));
}
