//! `budget` and `instructions`: what an agent can read and change of its own terms.

use kernel::authority::Right;
use kernel::capability::{Effect, Offer};
use kernel::fail;
use serde_json::json;
use wire::Change;

use super::{Call, Served, descriptor};
use crate::evaluations::adoption::{self, Staged};
use crate::{Cx, Result, agents, budgets};

pub(super) fn tools() -> [Served; 2] {
    let text = json!({ "type": "string", "minLength": 1 });
    [
        Served {
            descriptor: descriptor(
                "budget",
                "What you have spent, today and in this run, and the limits that bind you.",
                Offer::Catalogue,
                Effect::Read,
                json!({ "type": "object", "properties": {} }),
            ),
            right: Some(Right::Control),
            subject: "",
            perform: Some(|cx, call| budgets::account_for(cx, call.run)),
            ..Served::plain()
        },
        Served {
            descriptor: descriptor(
                "instructions",
                "Changes your standing instructions, once the owner approves. `add` puts text at their end, and `replace` takes the place of all of them. With `old`, it takes the place of that passage alone.",
                Offer::Catalogue,
                Effect::Govern,
                json!({ "type": "object", "properties": { "add": text, "old": text, "replace": { "type": "string" } } }),
            ),
            right: Some(Right::Program),
            object: |_| "instructions",
            subject: "add",
            perform: Some(instruct),
            ..Served::plain()
        },
    ]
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
    adoption::apply_for(cx, call.run, &Staged::of(Change::Instructions(text)))?;
    Ok("Changed, for this and every later conversation.".into())
}
