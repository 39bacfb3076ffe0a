//! How a model finds the tools that are not on offer: `describe` lists, searches and explains them, and `call` reaches one.

pub mod listing;

use engine::flow::hooks::{Situating, Succeeded};
use engine::policy::holders::Holders;
use engine::prelude::*;
use kernel::artifact::{Function, Surface};
use kernel::authority::Mode;
use wire::{Callable, CatalogueEntry};

use crate::mcp;
use crate::programs::functions;
use crate::skills::{Namesakes, pins};

pub(crate) fn register(registry: &mut Registry) {
    let with = |tool: HostTool, works_on| tool.with(|it| it.traits.works_on = works_on);
    registry.tools([with(tool(), WorksOn::Catalogue), with(call_tool(), WorksOn::AnotherTool)]);
    registry.on(Namesakes, |cx, run, name| Ok(refusable(named(cx, run, name))?.ok()));
    registry.on(Succeeded, |cx, _, operation, _, _| {
        operation.tool().map_or(Ok(()), |plan| listing::worked(cx, plan))
    });
    registry.on(Situating, |cx, run, situation| {
        listing::unusable(cx, run).map(|names| situation.unusable.extend(names))
    });
}

const MAX_FOUND: usize = 20;
/// A longer list has names alone, so that it is not shortened on its way to the model.
const MAX_LIST_BYTES: usize = 20 << 10;

fn tool() -> HostTool {
    let input = json!({
        "type": "object",
        "properties": { "name": { "type": "string" }, "search": { "type": "string" } },
    });
    let description = "The full contract of a tool, the guide to a skill, or the tools of an MCP server. \
                       `search` finds them by a few words. With neither, lists them all.";
    HostTool::new("describe", description, Effect::Read, input)
        .offered(Offer::Always)
        .about("name")
        .performed(perform)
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
fn named(cx: &Cx, run: &Run, name: &str) -> Result<String> {
    let tool =
        catalogue::find_for(cx, run, name, Caller::Model).map(|tool| store::sql::json(&tool.for_model()));
    let Some(server) = mcp::find(cx, name)? else { return tool };
    let mut entries = listing::entries(cx, cx.facts, (&run.agent, &run.mind), Vec::new())?;
    entries.retain(|entry| entry.server.as_ref() == Some(&server.label));
    let tool = tool.map_or(String::new(), |tool| tool + "\n\n");
    Ok(format!("{tool}The MCP server {name} has:\n{}", list(cx, run, entries)?))
}

pub(crate) fn list(cx: &Cx, run: &Run, entries: Vec<listing::Entry>) -> Result<String> {
    Ok(lines(&listing::assess(cx, cx.facts, (&Holders::of(cx, run)?, cx.now), entries)?))
}

fn lines(entries: &[CatalogueEntry]) -> String {
    if entries.is_empty() {
        return "Nothing matches. Try other words, or list everything.".into();
    }
    let line = |entry: &CatalogueEntry| {
        let state = match (entry.configured, entry.allowed) {
            _ if entry.skill => " (skill)",
            (false, _) => " (not set up)",
            (true, None | Some(Mode::Deny)) => " (not allowed)",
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

fn call_tool() -> HostTool {
    let input = json!({
        "type": "object",
        "properties": { "name": { "type": "string" }, "args": { "type": "object" } },
        "required": ["name"],
    });
    HostTool::new("call", "Calls a tool of the catalogue by name.", Effect::Govern, input)
        .offered(Offer::Always)
        .about("name")
        .performed(|_, _| fail!(Invalid, "`call` cannot call itself. Name the tool that you want."))
}

pub fn callables(db: &Db, facts: &Facts, whose: (&AgentId, &MindId)) -> Result<Vec<Callable>> {
    let managed = functions::all(db, whose)?
        .into_iter()
        .map(|it| it.function)
        .filter(|it| it.surfaces.contains(&Surface::Blueprint));
    let mut all: Vec<Callable> = managed
        .map(|Function { id, description, input, output, .. }| Callable {
            name: id,
            description,
            input,
            output,
        })
        .collect();
    let fields = json!({ "text": { "type": "string" }, "exitCode": { "type": "number" } });
    let output = json!({ "type": "object", "properties": fields, "required": ["text"], "additionalProperties": false });
    let tools =
        listing::tools(db, facts)?.into_iter().filter(|tool| tool.traits.works_on != WorksOn::AnotherTool);
    all.extend(tools.map(|tool| Callable {
        name: tool.name,
        description: tool.description,
        input: tool.input,
        output: output.clone(),
    }));
    Ok(all)
}
