//! `call`: any tool in the catalogue. Admission sees the tool that it reaches.

use std::borrow::Cow;

use kernel::capability::{Effect, Offer};
use kernel::fail;
use serde_json::{Value, json};

use super::{Served, descriptor};

pub(super) fn tool() -> Served {
    let input = json!({
        "type": "object",
        "properties": { "name": { "type": "string" }, "args": { "type": "object" } },
        "required": ["name"],
    });
    Served {
        descriptor: descriptor(
            "call",
            "Calls a tool of the catalogue by name.",
            Offer::Always,
            Effect::Govern,
            input,
        ),
        right: None,
        subject: "name",
        perform: Some(|_, _| fail!(Invalid, "`call` cannot call itself. Name the tool that you want.")),
    }
}

/// The tool that a call reaches, and its arguments.
pub(crate) fn unwrap<'a>(name: &'a str, args: &'a Value) -> (&'a str, Cow<'a, Value>) {
    match args["name"].as_str().filter(|_| name == "call") {
        Some(reached) => (reached, args.get("args").map_or_else(|| Cow::Owned(json!({})), Cow::Borrowed)),
        None => (name, Cow::Borrowed(args)),
    }
}
