//! `operation`: a run looks at its background calls, reads from a command or writes to it, or cancels one.

use engine::flow::settle;
use engine::policy::catalogue::Planned;
use engine::prelude::*;
use engine::state::operations::Role;
use kernel::capability::ToolOutput;
use kernel::hosts::{covers_host, host_pattern};
use kernel::name_of;

pub(super) fn tool() -> HostTool {
    let input = json!({
        "type": "object",
        "properties": {
            "action": { "type": "string", "enum": ["list", "output", "input", "cancel"] },
            "operation": { "type": "string", "description": "Its id. With one in the background, you may leave it out" },
            "text": { "type": "string", "description": "For input. A line break is added" },
            "close": { "type": "boolean", "description": "For input: there is no more" },
            "wait": { "type": "number", "minimum": 0, "maximum": 60, "description": "Seconds to wait for new output, default 2" },
        },
        "required": ["action"],
    });
    let description =
        "Lists background calls, reads a command's new output, writes to its input, or cancels it.";
    HostTool::new("operation", description, Effect::Govern, input)
        .needing(Right::Control)
        .about("action")
        .performed(perform)
        .planned(plan)
}

/// A run has its own. Its owner's runs also have those of the agent's other conversations with the owner.
fn within_reach(db: &Db, run: &Run) -> Result<Vec<Operation>> {
    let (mut all, is_owners) =
        (Vec::new(), |run: &Run| run.audience.is_owner() && run.guests.is_empty() && run.parent().is_none());
    for operation in operations::all_live(db)?
        .into_iter()
        .filter(|it| it.role == Role::Background && it.agent == run.agent)
    {
        if operation.run == run.id || (is_owners(run) && is_owners(&runs::get(db, &operation.run)?)) {
            all.push(operation);
        }
    }
    Ok(all)
}

fn named(db: &Db, run: &Run, args: &Value) -> Result<Operation> {
    let mut all = within_reach(db, run)?;
    all.retain(|operation| {
        args["operation"].as_str().map_or(operation.run == run.id, |id| id.trim() == operation.id.0)
    });
    match <[_; 1]>::try_from(all) {
        Ok([operation]) => Ok(operation),
        Err(_) if args["operation"].is_null() => {
            fail!(Invalid, "Give the call's id as `operation`. The action `list` shows them.")
        }
        Err(_) => {
            fail!(NotFound, "No background call of that id is in flight. The action `list` shows them.")
        }
    }
}

fn plan(cx: &Cx, run: &Run, call: &mut Planned) -> Result<()> {
    let is_input = call.args["action"] == "input";
    if is_input || call.args["action"] == "output" {
        let command = named(cx, run, call.args)?;
        // A command does as it is told, so telling it takes all that it has been given.
        call.intent
            .needs
            .extend(command.tool().filter(|_| is_input).into_iter().flat_map(|plan| plan.needs.clone()));
        (call.intent.read_only, call.executor) = (!is_input, Executor::Command(command.id));
    }
    Ok(())
}

fn perform(cx: &Cx, call: Call) -> Result<String> {
    if call.args["action"] == "cancel" {
        return settle::cancel(cx, &named(cx, call.run, call.args)?.id)
            .map(|()| "It has been told to stop. You will be told when it has.".into());
    }
    let line = |operation: &Operation| {
        let subject = operation
            .tool()
            .and_then(|plan| plan.subject.as_ref())
            .map(|subject| cx.text(subject))
            .transpose()?;
        Ok(format!(
            "{} is {}: {}\n",
            operation.id,
            name_of(&operation.state),
            wire::reading::title_in(&subject.unwrap_or_default())
        ))
    };
    let all: String = within_reach(cx, call.run)?.iter().map(line).collect::<Result<_>>()?;
    Ok(if all.is_empty() { "Nothing runs in the background.".into() } else { all })
}

/// What a command has printed may be outside text, to whoever reads it.
pub(super) fn pass_mark_on(
    cx: &Cx,
    run: &Run,
    operation: &Operation,
    _: &Result<ToolOutput>,
) -> Result<Option<Result<ToolOutput>>> {
    if let Executor::Command(id) = operation.executor() {
        let command = operations::get(cx, id)?;
        if command.tool().is_some_and(|plan| plan.needs(Right::Network))
            || marks::is_marked(cx, &runs::get(cx, &command.run)?)?
        {
            marks::mark(cx, run, Some(&operation.id))?;
        }
    }
    Ok(None)
}

/// A read of `localhost` that nobody has approved or named reaches only a command of the agent's own, so nothing can leave by it.
pub(super) fn is_of_own_server(cx: &Cx, run: &Run, need: &Need) -> Result<bool> {
    let is_local = need.right == Right::Fetch
        && host_pattern(&need.object).is_some_and(|host| covers_host("localhost", &host));
    Ok(is_local
        && within_reach(cx, run)?.iter().any(|it| it.tool().is_some_and(|plan| plan.needs(Right::Exec))))
}
