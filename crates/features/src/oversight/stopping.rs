//! `control`: an agent stops or holds its own work or, with a grant that names it, that of another.

use engine::flow::control::{self, Order};
use engine::policy::catalogue::Planned;
use engine::policy::ruling;
use engine::prelude::*;

#[derive(Deserialize)]
struct Args {
    action: String,
    target: Option<String>,
    reason: Option<String>,
}

pub(super) fn tool() -> HostTool {
    let actions = ["list", "shift_attention", "interrupt", "abort", "block", "pause", "mute", "lift"];
    let input = json!({
        "type": "object",
        "properties": { "action": { "type": "string", "enum": actions }, "target": { "type": "string" }, "reason": { "type": "string" } },
        "required": ["action"],
    });
    let description = "Stops or holds your own work. `list` shows your runs, operations and controls. The target is the id of your agent, or of one of \
                       its runs or operations; by default, this run. For `lift` it is the id of a control that you made.";
    HostTool::new("control", description, Effect::Govern, input)
        .needing(Right::Control)
        .about("action")
        .performed(perform)
        .planned(plan)
}

/// Whose work a target is, if it is one agent's.
pub(super) fn agent_of(cx: &Cx, target: &Scope) -> Result<Option<AgentId>> {
    let scopes = refusable(family::scopes_around(cx, cx.facts, target))?.unwrap_or_default();
    Ok(scopes.into_iter().rev().find_map(|scope| if let Scope::Agent(id) = scope { Some(id) } else { None }))
}

fn is_own(cx: &Cx, run: &Run, target: &Scope) -> bool {
    family::scopes_around(cx, cx.facts, target)
        .is_ok_and(|scopes| scopes.contains(&Scope::Agent(run.agent.clone())))
}

/// Another agent's work takes the right to control that agent. Whoever may not even audit it is not told that it exists.
fn plan(cx: &Cx, run: &Run, call: &mut Planned) -> Result<()> {
    let target =
        call.args["target"].as_str().and_then(Scope::parse).filter(|target| !is_own(cx, run, target));
    let Some(agent) = target.map(|target| agent_of(cx, &target)).transpose()?.flatten() else {
        return Ok(());
    };
    let [control, audit] = [Right::Control, Right::Audit].map(|right| Need::new(right, &agent.0));
    if ruling::mode(cx, run, &control)?.is_some() || ruling::mode(cx, run, &audit)?.is_some() {
        call.intent.needs = vec![control];
    }
    Ok(())
}

fn perform(cx: &Cx, call: Call) -> Result<String> {
    let (Args { action, target, reason }, run) = (call.args()?, call.run);
    if action == "list" {
        return list(cx, run);
    }
    if action == "lift" {
        return control::lift_own(cx, &target.unwrap_or_default().into(), run).map(|()| "Lifted.".into());
    }
    let admitted = operations::get(cx, call.operation)?;
    let names_another = admitted.tool().is_some_and(|plan| plan.needs.iter().any(|need| need.object != "*"));
    let target = target.as_deref().map_or(Some(Scope::Run(run.id.clone())), Scope::parse);
    let Some(target) = target.filter(|target| names_another || is_own(cx, run, target)) else {
        fail!(NotFound, "You have nothing of that id. The action `list` shows what you have.");
    };
    let (action, reason) = (kernel::from_name(&action)?, reason.as_deref());
    // A reason is read by the runs that it reaches, and by their chats.
    if reason.is_some()
        && family::active_within(cx, &target)?.iter().any(|other| other.audience != run.audience)
    {
        fail!(NotAllowed, "That work is for other people than this chat's. Leave the reason out.");
    }
    let order = Order {
        target: &target,
        action,
        source: run.who(),
        reason,
        requested: cx.now,
        from: Some(call.operation),
    };
    Ok(format!("Accepted as {}.", control::apply(cx, &order)?))
}

fn list(cx: &Cx, run: &Run) -> Result<String> {
    let own = Scope::Agent(run.agent.clone());
    let mut text = format!("{own} (you)\n");
    for other in family::active_within(cx, &own)? {
        if other.id == run.id {
            text += &format!("{} (this run)\n", run.id);
        } else {
            text += &format!("{}\n", other.id);
        }
        for operation in operations::live_in(cx, &other.id)? {
            let name = if let Plan::Tool(plan) = &operation.plan { &plan.capability } else { "model" };
            text += &format!("  {} ({name})\n", operation.id);
        }
    }
    for (id, action, target) in controls::given_by(cx, &run.mind)? {
        text += &format!("{id} (your {} on {target})\n", kernel::name_of(&action));
    }
    Ok(text)
}
