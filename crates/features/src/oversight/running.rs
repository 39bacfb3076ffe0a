//! `operation`: a run looks at its background calls, or cancels one.

use engine::flow::settle;
use engine::prelude::*;
use engine::state::operations::Role;
use kernel::name_of;

pub(super) fn tool() -> HostTool {
    let input = json!({
        "type": "object",
        "properties": { "action": { "type": "string", "enum": ["list", "cancel"] }, "operation": { "type": "string" } },
        "required": ["action"],
    });
    let description = "Lists this run's background calls, or cancels one. To follow a long command's output, have it write to a file.";
    HostTool::new("operation", description, Effect::Govern, input)
        .needing(Right::Control)
        .about("action")
        .performed(perform)
}

fn perform(cx: &Cx, call: Call) -> Result<String> {
    let mut live = operations::live_in(cx, &call.run.id)?;
    live.retain(|operation| operation.role == Role::Background);
    if call.args["action"] == "list" {
        let line = |operation: &Operation| {
            let subject = if let Plan::Tool(plan) = &operation.plan {
                plan.subject.as_ref().map(|subject| cx.text(subject)).transpose()?
            } else {
                None
            };
            Ok(format!(
                "{} is {}: {}\n",
                operation.id,
                name_of(&operation.state),
                wire::reading::title_in(&subject.unwrap_or_default())
            ))
        };
        return live.iter().map(line).collect();
    }
    match live.iter().find(|operation| call.args["operation"] == operation.id.0) {
        Some(operation) => settle::cancel(cx, &operation.id)
            .map(|()| "It has been told to stop. You will be told when it has.".into()),
        None if call.args["operation"].is_null() => fail!(Invalid, "Give the call's id as `operation`."),
        None => fail!(
            NotFound,
            "This run has no background call of that id in flight. The action `list` shows them."
        ),
    }
}
