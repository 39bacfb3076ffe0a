//! From a tool's call as it was asked for to its plan.

use std::borrow::Cow;
use std::sync::Arc;

use kernel::capability::{Intent, RenderIntent};
use kernel::executor::Route;
use kernel::failure::Origin;
use kernel::record::ToolCalled;
use store::prelude::*;

use super::hooks::{Completing, Planning};
use crate::policy::catalogue::{self, Caller, Listed, Planned, names};
use crate::policy::suspicion;
use crate::state::conversations;
use crate::state::operations::{Plan, ToolPlan};
use crate::state::runs::Run;
use crate::{Cx, refusable};

const DEFAULT_TIMEOUT_MS: u64 = 120_000;
/// Room for `ID@ARTIFACT`.
const MAX_NAME_CHARS: usize = 112;

/// A call as it was asked for.
pub struct Asked {
    caller: Caller,
    name: String,
    args: Value,
    proposal: Option<(u32, u32)>,
    flaw: Option<Failure>,
    /// Set by the host alone. Anyone else's message goes where its run's replies go.
    route: Option<Route>,
}

impl Asked {
    pub fn by(caller: Caller, name: &str, args: &Value, route: Option<Route>) -> Self {
        Self { caller, name: name.into(), args: args.clone(), proposal: None, flaw: None, route }
    }

    pub fn proposed(cx: &Cx, run: &Run, operation: &OperationId, place: (u32, u32)) -> Result<Self> {
        let (proposal, cut) = conversations::claim(cx, &run.conversation, place, operation)?;
        let flaw = match (&proposal.malformed, cut) {
            (_, true) => Some("The reply was cut off, so none of its calls ran. Ask for less in one reply."),
            (Some(_), _) => {
                Some("The arguments were not a whole JSON object, so nothing ran. Send the call again.")
            }
            (None, false) => None,
        };
        let args = match proposal.malformed {
            Some(text) => Value::String(text),
            None => serde_json::from_str(&proposal.arguments).unwrap_or_default(),
        };
        let flaw = flaw.map(|message| Failure::new(Code::MalformedCall, message).by(Origin::Model));
        Ok(Self {
            caller: Caller::Model,
            name: names::own(&proposal.name).into(),
            args,
            proposal: Some(place),
            flaw,
            route: None,
        })
    }
}

/// Records the call, and says why it cannot be made, if it cannot.
pub(super) fn plan(
    cx: &Cx,
    run: &Run,
    operation: &OperationId,
    asked: Asked,
) -> Result<(Plan, Option<Failure>)> {
    let Asked { caller, name, args, proposal, flaw, route } = asked;
    // The host sends a direct run's messages, and asks for all the work of one that no person began.
    let by_person = run.direct && !run.is_background() && route.is_none();
    let tool: String = name.chars().take(MAX_NAME_CHARS).collect();
    let meant = |name| if caller == Caller::Model { catalogue::meant(cx, run, name) } else { name };
    let (capability, mut reached) = match meant(&tool) {
        name if catalogue::built_in(cx.facts, name)
            .is_some_and(|it| it.descriptor().traits.works_on == WorksOn::AnotherTool) =>
        {
            unwrap(name, &args)
        }
        name => (name, Cow::Borrowed(&args)),
    };
    let capability = meant(capability);
    let listed = catalogue::find_for(cx, run, capability, caller);
    let mending = listed.as_ref().ok().filter(|_| caller == Caller::Model && flaw.is_none());
    let flaw = mending.and_then(|listed| listed.mend(reached.to_mut()).err()).or(flaw);
    let traits = listed.as_ref().map(|listed| listed.descriptor().traits).unwrap_or_default();
    cx.fire(Completing, |complete| complete(cx, run, traits, reached.to_mut()))?;
    let (intent, executor, later) = Default::default();
    let mut planned = Planned { args: &reached, traits, route, intent, executor, later, cleared: false };
    let planning = |listed: &Arc<Listed>| {
        planned.intent = listed.intent(&reached)?;
        planned.executor = if listed.perform.is_some() { Executor::Host } else { Executor::Worker };
        listed.planner.iter().try_for_each(|plan| plan(cx, run, &mut planned))?;
        cx.fire(Planning, |plan| plan(cx, run, &mut planned))
    };
    let refusal =
        refusable(flaw.map_or_else(|| listed.as_ref().map_err(Failure::clone).and_then(planning), Err))?
            .err();
    let Planned { intent, executor, later, cleared, .. } = planned;
    let (Intent { subject, needs, read_only, shareable, background, timeout_ms }, executor) =
        if refusal.is_none() { (intent, executor) } else { Default::default() };
    let subject = if capability == tool {
        subject
    } else {
        Some(format!("{capability} {}", subject.unwrap_or_default()).trim_end().into())
    };
    let descriptor = listed.as_ref().ok().map(|listed| listed.descriptor());
    let called = ToolCalled {
        operation: operation.clone(),
        subject: subject.map(|subject| cx.put(&run.conversation, &subject)).transpose()?,
        arguments: cx.put(&run.conversation, &json(&args))?,
        effect: descriptor.map(|descriptor| descriptor.effect.clone()),
        render: descriptor.map_or(RenderIntent::Generic, |descriptor| descriptor.render),
        tool: tool.clone(),
        reached: (capability != tool).then(|| capability.chars().take(MAX_NAME_CHARS).collect()),
        skill: if let Executor::Skill(used) = &executor { Some(used.clone()) } else { None },
    };
    let plan = ToolPlan {
        capability: capability.into(),
        arguments: if *reached == args {
            called.arguments.clone()
        } else {
            cx.put(&run.conversation, &json(&reached))?
        },
        needs: needs.into_iter().map(coarse).collect(),
        read_only,
        shareable,
        background,
        subject: called.subject.clone(),
        timeout_ms: timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS),
        proposal,
        executor,
        later,
        cleared,
    };
    let author = match caller {
        Caller::Owner if by_person => Who::Person,
        Caller::Owner => Who::Host,
        Caller::Program | Caller::Model => run.who(),
    };
    cx.append(run.place(author), &Record::ToolCalled(called))?;
    Ok((Plan::Tool(plan), refusal))
}

/// Rights cover the whole workspace, since a command could reach any of it. Only its instructions are told apart.
fn coarse(need: Need) -> Need {
    let file = need.object.rsplit('/').next().unwrap_or_default();
    match need.right {
        Right::Write
            if [suspicion::STANDING_INSTRUCTIONS, "CLAUDE.md"]
                .iter()
                .any(|name| file.eq_ignore_ascii_case(name)) =>
        {
            Need::new(need.right, suspicion::STANDING_INSTRUCTIONS)
        }
        Right::Read | Right::Write => Need::new(need.right, "*"),
        _ => need,
    }
}

/// The tool that a call reaches, and its arguments. A model may also write those beside the name.
fn unwrap<'a>(name: &'a str, args: &'a Value) -> (&'a str, Cow<'a, Value>) {
    let first = |keys: &[&'static str]| keys.iter().copied().find(|key| !args[key].is_null());
    let named = first(&["tool", "tool_name", "name"]);
    let Some((key, reached)) = named.and_then(|key| Some((key, args[key].as_str()?))) else {
        return (name, Cow::Borrowed(args));
    };
    if let Some(key) = first(&["args", "arguments", "parameters"]) {
        return (reached, Cow::Borrowed(&args[key]));
    }
    let beside =
        args.as_object().into_iter().flatten().filter(|(name, value)| *name != key && !value.is_null());
    (reached, Cow::Owned(beside.map(|(name, value)| (name.clone(), value.clone())).collect()))
}
