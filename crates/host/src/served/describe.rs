//! `describe`: the catalogue in brief, or one tool in full.

use kernel::capability::{Effect, Offer};
use serde_json::json;

use super::{Call, Served, descriptor};
use crate::catalogue::Caller;
use crate::{Cx, Result};

pub(super) fn tool() -> Served {
    let input = json!({ "type": "object", "properties": { "name": { "type": "string" } } });
    let description = "The full contract of a tool in the catalogue. With no name, lists them all.";
    Served {
        descriptor: descriptor("describe", description, Offer::Always, Effect::Read, input),
        right: None,
        subject: "name",
        perform,
    }
}

fn perform(cx: &Cx, call: Call) -> Result<String> {
    let catalogue = &cx.facts.catalogue;
    if let Some(name) = call.args["name"].as_str().filter(|name| !name.is_empty()) {
        return Ok(store::sql::json(&catalogue.find(name, Caller::Model)?.for_model()));
    }
    let lines = catalogue.offered(Caller::Model).map(|tool| {
        format!(
            "{}: {}\n",
            tool.name,
            tool.description.split_inclusive(". ").next().unwrap_or_default().trim_end()
        )
    });
    Ok(lines.collect())
}
