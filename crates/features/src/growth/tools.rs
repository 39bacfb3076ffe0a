//! `instructions`, and the tools of the migration program and the learner, which refuse any other run.

use engine::prelude::*;
use wire::Change;

use super::adopting::{self, Staged};
use super::{history, migration};

#[derive(Deserialize)]
struct Studied {
    run: RunId,
    expect: String,
    calls: Option<u64>,
}

pub(super) fn tools() -> [HostTool; 3] {
    let served = |name, description, effect, (properties, required), perform| {
        let input = json!({ "type": "object", "properties": properties, "required": required });
        HostTool::new(name, description, effect, input)
            .offered(Offer::Program)
            .about("item")
            .performed(perform)
    };
    let (text, count) =
        (json!({ "type": "string", "minLength": 1, "maxLength": 200 }), json!({ "type": "integer" }));
    [
        served(
            "mark_item",
            "Records the state of an item of a migration, and says whether it is settled.",
            Effect::Govern,
            (
                json!({ "program": text, "version": count, "item": text, "state": text }),
                json!(["program", "version", "item", "state"]),
            ),
            |cx, call| migration::mark(cx, call.run, call.args()?).map(|settled| settled.to_string()),
        ),
        served(
            "history",
            "The agent's runs that have ended after a line of the ledger, those with trouble first.",
            Effect::Read,
            (json!({ "since": count }), json!(["since"])),
            |cx, call| {
                history::read(cx, call.run, call.args["since"].as_i64().unwrap_or(0))
                    .map(|runs| runs.to_string())
            },
        ),
        served(
            "study_run",
            "Makes a case of a run, and gives the names of the agent's suites.",
            Effect::Govern,
            (json!({ "run": text, "expect": text, "calls": count }), json!(["run", "expect"])),
            |cx, call| {
                let Studied { run, expect, calls } = call.args()?;
                history::study(cx, call.run, &run, (&expect, calls)).map(|suites| json!(suites).to_string())
            },
        ),
    ]
}

pub(super) fn instructions() -> HostTool {
    let text = json!({ "type": "string", "minLength": 1 });
    HostTool { object: |_| "instructions", ..HostTool::new("instructions", "Changes your standing instructions, once the owner approves. `add` puts text at their end, and `replace` takes the place of all of them. With `old`, it takes the place of that passage alone.", Effect::Govern, json!({ "type": "object", "properties": { "add": text, "old": text, "replace": { "type": "string" } } })).needing(Right::Program).about("add").performed(instruct) }
}

fn instruct(cx: &Cx, call: Call) -> Result<String> {
    let standing = cx.text(&agents::get(cx, &call.run.agent)?.instructions)?;
    let text = match ["add", "old", "replace"].map(|name| call.args[name].as_str()) {
        [Some(more), None, None] => format!("{standing}\n\n{more}"),
        [None, None, Some(whole)] => whole.into(),
        [None, Some(old), Some(new)] if standing.matches(old).count() == 1 => standing.replace(old, new),
        [None, Some(_), Some(_)] => {
            fail!(Invalid, "`old` must occur exactly once in your standing instructions.")
        }
        _ => fail!(Invalid, "Give either `add`, or `replace` with or without `old`."),
    };
    adopting::apply_for(cx, call.run, &Staged::of(Change::Instructions(text)))?;
    Ok("Changed, for this and every later conversation.".into())
}
