//! `describe`: the catalogue in brief, a search of it, or one tool in full. A skill's guide is read by a worker.

use kernel::authority::Mode;
use kernel::capability::{Effect, Offer};
use serde_json::json;
use wire::CatalogueEntry;

use super::{Call, Served, descriptor};
use crate::catalogue::{Caller, listing};
use crate::grants::ruling;
use crate::runs::Run;
use crate::skills::pins;
use crate::{Cx, Result, mcp};

const MAX_FOUND: usize = 20;
/// A longer list has names alone, so that it is not shortened on its way to the model.
const MAX_LIST_BYTES: usize = 20 << 10;

pub(super) fn tool() -> Served {
    let input = json!({
        "type": "object",
        "properties": { "name": { "type": "string" }, "search": { "type": "string" } },
    });
    let description = "The full contract of a tool, the guide to a skill, or the tools of an MCP server. \
                       `search` finds them by a few words. With neither, lists them all.";
    Served {
        descriptor: descriptor("describe", description, Offer::Always, Effect::Read, input),
        subject: "name",
        perform: Some(perform),
        ..Served::plain()
    }
}

fn perform(cx: &Cx, call: Call) -> Result<String> {
    let given = |key: &str| call.args[key].as_str().map(str::trim).filter(|text| !text.is_empty());
    if let Some(name) = given("name") {
        return named(cx, call.run, name);
    }
    let mut entries =
        listing::entries(cx, cx.facts, (&call.run.agent, &call.run.mind), pins::of(cx, &call.run.id)?)?;
    if let Some(query) = given("search") {
        entries = listing::search(entries, query);
        entries.truncate(MAX_FOUND);
    }
    list(cx, call.run, entries)
}

/// The tool and the server of that name. A server may have the label of a tool, such as `fetch`.
pub(crate) fn named(cx: &Cx, run: &Run, name: &str) -> Result<String> {
    let tool = cx
        .facts
        .catalogue
        .find_for(cx, run, name, Caller::Model)
        .map(|tool| store::sql::json(&tool.for_model()));
    let Some(server) = mcp::find(cx, name)? else { return tool };
    let mut entries = listing::entries(cx, cx.facts, (&run.agent, &run.mind), Vec::new())?;
    entries.retain(|entry| entry.server.as_ref() == Some(&server.label));
    let tool = tool.map_or(String::new(), |tool| tool + "\n\n");
    Ok(format!("{tool}The MCP server {name} has:\n{}", list(cx, run, entries)?))
}

pub(crate) fn list(cx: &Cx, run: &Run, entries: Vec<listing::Entry>) -> Result<String> {
    Ok(lines(&listing::assess(cx, cx.facts, (&ruling::holders(run), cx.now), entries)?))
}

fn lines(entries: &[CatalogueEntry]) -> String {
    if entries.is_empty() {
        return "Nothing matches. Try other words, or list everything.".into();
    }
    let line = |entry: &CatalogueEntry| {
        let state = match (entry.configured, entry.allowed) {
            _ if entry.skill => " (skill)",
            (false, _) => " (not set up)",
            (true, None) => " (not allowed)",
            (true, Some(Mode::Ask)) => " (asks the owner)",
            (true, Some(Mode::Allow)) => "",
        };
        format!("{}{state}: {}\n", entry.name, entry.brief)
    };
    let whole: String = entries.iter().map(line).collect();
    if whole.len() <= MAX_LIST_BYTES {
        return whole;
    }
    let names: String = entries.iter().map(|entry| format!("{}\n", entry.name)).collect();
    format!("There are {}, so here are their names alone. Search, or describe one.\n{names}", entries.len())
}
