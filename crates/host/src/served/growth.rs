//! The tools of the migration program and the learner. They refuse any other run.

use kernel::RunId;
use kernel::capability::{Effect, Offer};
use serde::Deserialize;
use serde_json::json;

use super::{Served, descriptor};
use crate::growth::{history, migration};

#[derive(Deserialize)]
struct Studied {
    run: RunId,
    expect: String,
    calls: Option<u64>,
}

pub(super) fn tools() -> [Served; 3] {
    let served = |name, description, effect, (properties, required), perform| {
        let input = json!({ "type": "object", "properties": properties, "required": required });
        Served {
            descriptor: descriptor(name, description, Offer::Program, effect, input),
            subject: "item",
            perform: Some(perform),
            ..Served::plain()
        }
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
