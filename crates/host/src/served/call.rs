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
        subject: "name",
        perform: Some(|_, _| fail!(Invalid, "`call` cannot call itself. Name the tool that you want.")),
        ..Served::plain()
    }
}

/// The tool that a call reaches, and its arguments. A model may also write those beside the name.
pub(crate) fn unwrap<'a>(name: &'a str, args: &'a Value) -> (&'a str, Cow<'a, Value>) {
    let first = |keys: &[&'static str]| keys.iter().copied().find(|key| !args[key].is_null());
    let named = first(&["tool", "tool_name", "name"]).filter(|_| name == "call");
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
