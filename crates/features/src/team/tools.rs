//! `signal`, `delegate` and `plan`: how a mind works with others.

use engine::policy::catalogue::host_tool;
use engine::prelude::*;
use kernel::capability::{ForDelegate, RenderIntent};
use kernel::name_of;
use kernel::program::Situation;
use kernel::team::{Landing, NodeId, SignalKind};
use serde_json::Map;

use super::DELEGATION_DEPTH;
use super::delegation::{self, Terms};
use super::signals::{self, Send};
use super::tasks::{self, NewTask};
use crate::events::timing;

const SIGNAL: &str = "signal";
const DELEGATE: &str = "delegate";
const WAIT_SECONDS: u32 = 600;

#[derive(Deserialize)]
struct SignalArgs {
    to: String,
    text: String,
    #[serde(default)]
    kind: SignalKind,
    #[serde(default)]
    wait: bool,
    timeout: Option<u32>,
}

#[derive(Deserialize)]
struct Delegate {
    task: String,
    node: Option<NodeId>,
    #[serde(flatten)]
    terms: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
enum PlanArgs {
    List,
    Resume { node: Option<NodeId> },
    Add { tasks: Vec<Added> },
    Claim { node: NodeId },
    Finish { node: NodeId, evidence: String },
    Drop { node: NodeId },
}

#[derive(Deserialize)]
struct Added {
    title: String,
    under: Option<Earlier>,
    #[serde(default)]
    after: Vec<Earlier>,
    wait_minutes: Option<f64>,
    deadline_minutes: Option<f64>,
    delegate: Option<Map<String, Value>>,
}

/// A task of the same list, counted from 1, or one that has its number.
#[derive(Deserialize)]
#[serde(untagged)]
enum Earlier {
    Place(usize),
    Node(NodeId),
}

pub(super) fn tools() -> [HostTool; 3] {
    let (text, number) = (json!({ "type": "string" }), json!({ "type": "number" }));
    let one_of = |names: &[&str]| json!({ "type": "string", "enum": names });
    let check = json!({ "type": "object", "properties": { "check": text }, "required": ["check"] });
    let terms = json!({
        "to": text,
        "mode": one_of(&["work", "chat"]),
        "write": one_of(&["full", "create", "none"]),
        "admit": { "anyOf": [one_of(&["standing", "review"]), check] },
        "landing": one_of(&["ordinary", "experiment"]),
        "budget_usd": number,
        "budget_tokens": { "type": "integer" },
        "grants": { "type": "array", "items": text, "description": "The only rights that it gets, such as \"read\" or \"fetch https://example.com\". By default, all of yours" },
    });
    let object = |properties: Value, required: &[&str]| json!({ "type": "object", "properties": properties, "required": required });
    let tool = |name, description, offer, render, input, subject, perform: host_tool::Perform| {
        let rare = &["action", "mode", "landing", "budget_tokens", "grants", "node", "policy"];
        let tool = HostTool::new(name, description, Effect::Govern, input)
            .offered(offer)
            .about(subject)
            .performed(perform);
        HostTool {
            rare: if offer == Offer::Always { rare } else { &[] },
            ..tool.with(|it| it.render = render)
        }
    };

    let signal_input = json!({
        "action": one_of(&["send"]), "to": text, "text": text, "kind": one_of(&["message", "note"]),
        "wait": { "type": "boolean" }, "timeout": { "type": "integer", "description": "Seconds" },
    });
    let mut delegate_input = terms.clone();
    (delegate_input["task"], delegate_input["node"]) = (text.clone(), text.clone());
    delegate_input["policy"] = json!({ "type": "object", "description": "The same terms" });
    let earlier = json!({ "anyOf": [{ "type": "integer" }, text], "description": "A place in this list, from 1, or a task's number as a string" });
    let planned = json!({
        "title": text, "under": earlier, "after": { "type": "array", "items": earlier },
        "wait_minutes": number, "deadline_minutes": number, "delegate": object(terms, &[]),
    });
    let plan_input = json!({
        "action": one_of(&["list", "add", "claim", "finish", "drop", "resume"]),
        "tasks": { "type": "array", "items": object(planned, &["title"]) }, "node": text, "evidence": { "type": "string", "minLength": 1 },
    });
    [
        tool(
            SIGNAL,
            "Writes to another mind. With wait, you wait for its reply. A note wakes nobody.",
            Offer::Always,
            RenderIntent::Signal,
            object(signal_input, &["to", "text"]),
            "to",
            signal,
        )
        .for_delegate(ForDelegate::Always),
        tool(
            DELEGATE,
            "Gives a task to a helper, which sees only the task, works in a copy of the files, and hands back later. Its work is merged once it passes `admit`: its word, a review, or a check command.",
            Offer::Always,
            RenderIntent::Delegate,
            object(delegate_input, &["task"]),
            "task",
            delegate,
        ),
        tool(
            "plan",
            "Keeps a tree of tasks for a big job. A task with `delegate` is given to a helper as soon as it is ready, side by side with others. Finish the rest yourself, with evidence. `resume` starts again what was stopped, also in another conversation: the latest plan, or the one with `node`.",
            Offer::Catalogue,
            RenderIntent::Generic,
            object(plan_input, &["action"]),
            "action",
            plan,
        ),
    ]
}

fn signal(cx: &Cx, call: Call) -> Result<String> {
    let SignalArgs { to, text, kind, wait, timeout } = call.args()?;
    let wait_ms = wait.then(|| i64::from(timeout.unwrap_or(WAIT_SECONDS).clamp(1, 86_400)) * 1000);
    let send = Send { to: &minds::at(cx, Some(&to))?, kind, text: &text, wait_ms, operation: call.operation };
    Ok(match signals::send(cx, &runs::get(cx, &call.run.id)?, &send)? {
        Landing::Delivered => "Delivered into its live run.",
        Landing::Queued => "Queued. It will be read later.",
        Landing::Knocked => "It has started a run on this.",
    }
    .into())
}

/// A policy that is misspelt must not become the widest one. Its fields may also lie under `policy`.
fn terms_in(mut given: Map<String, Value>) -> Result<Terms> {
    given.retain(|_, value| !value.is_null());
    if let Some(Value::Object(nested)) = given.get("policy").cloned() {
        given.remove("policy");
        given.extend(nested);
    }
    let known = json!(Terms::default());
    if let Some(name) = given.keys().find(|name| known.get(name).is_none()) {
        fail!(Invalid, "A delegate has no term `{name}`. The terms and their defaults are {known}.");
    }
    serde_json::from_value(given.into()).or_else(|error| fail!(Invalid, "The terms are wrong: {error}."))
}

fn delegate(cx: &Cx, call: Call) -> Result<String> {
    let Delegate { task, node, terms } = call.args()?;
    node.iter().try_for_each(|node| tasks::must_own(cx, call.run, node))?;
    let child = delegation::start(cx, call.run, &task, &terms_in(terms)?)?;
    node.map_or_else(|| tasks::share_claim(cx, call.run, &child), |node| tasks::claim(cx, &child, &node))?;
    Ok(format!("{} is working on it, as {}. Its handback will come as a message.", child.address, child.id))
}

fn plan(cx: &Cx, call: Call) -> Result<String> {
    let run = call.run;
    let action = call.args()?;
    if let PlanArgs::Claim { node } | PlanArgs::Finish { node, .. } | PlanArgs::Drop { node } = &action {
        tasks::must_own(cx, run, node)?;
    }
    match action {
        PlanArgs::List => {}
        PlanArgs::Resume { node } => tasks::resume(cx, run, node.as_ref())?,
        PlanArgs::Claim { node } => tasks::claim(cx, run, &node)?,
        PlanArgs::Finish { node, evidence } => tasks::finish(cx, run, &node, &evidence)?,
        PlanArgs::Drop { node } => tasks::drop_task(cx, run, &node)?,
        PlanArgs::Add { tasks: planned } => {
            let mut added: Vec<NodeId> = Vec::new();
            for Added { title, under, after, wait_minutes, deadline_minutes, delegate } in planned {
                let resolve = |earlier: Earlier| match earlier {
                    Earlier::Node(node) => Ok(node),
                    Earlier::Place(place) if (1..=added.len()).contains(&place) => {
                        Ok(added[place - 1].clone())
                    }
                    Earlier::Place(place) => fail!(
                        Invalid,
                        "A task can name only those before it in the list, and {place} is not one."
                    ),
                };
                let (under, after) = (
                    under.map(resolve).transpose()?,
                    after.into_iter().map(resolve).collect::<Result<Vec<_>>>()?,
                );
                let [not_before, deadline] = [wait_minutes, deadline_minutes]
                    .map(|minutes| minutes.map(|minutes| timing::after(cx, minutes)));
                added.push(tasks::add(
                    cx,
                    run,
                    &NewTask {
                        title: &title,
                        under: under.as_ref(),
                        after: &after,
                        not_before,
                        deadline,
                        terms: delegate.map(terms_in).transpose()?.as_ref(),
                    },
                )?);
            }
        }
    }
    let mut plans = Vec::new();
    for all in tasks::in_sight(cx, run)? {
        let line = |task: &tasks::Task| {
            let (state, title) =
                (name_of(&task.state(cx, &all, cx.now)?), wire::reading::title_in(&cx.text(&task.title)?));
            Ok(format!("{} {state}: {title}\n", task.node))
        };
        plans.push(all.iter().map(line).collect::<Result<String>>()?);
    }
    Ok(plans.join("\nAnother plan:\n"))
}

pub(super) fn note_useless(cx: &Cx, run: &Run, situation: &mut Situation) -> Result<()> {
    let (depth, deepest) =
        (run.ancestors().count(), Settings::load(cx)?.get(&DELEGATION_DEPTH, &run.scopes()));
    situation
        .unusable
        .extend((depth == 0 && minds::others(cx, &run.mind)?.is_empty()).then(|| SIGNAL.into()));
    situation.unusable.extend((depth >= deepest).then(|| DELEGATE.into()));
    Ok(())
}
