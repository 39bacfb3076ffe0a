//! What servers have listed. It is kept, so that the catalogue needs no server to be running.

use std::collections::HashSet;
use std::sync::Arc;

use engine::policy::catalogue::{Listed, Planned};
use engine::prelude::*;
use globset::{Glob, GlobSet};
use kernel::capability::{Contract, Descriptor, Intent, RenderIntent};
use kernel::mcp::{Server as Config, Tool, Transport, own_tool};

use super::{MAX_CALL_SECONDS, Server};

/// The longest name that every vendor takes.
const MAX_NAME_BYTES: usize = 64;
const CHANGES_QUOTED: usize = 5;

table! {
    struct Row in "server_tools" {
        name: String,
        server: String,
        tool: Tool,
        gone: bool,
    }
}

/// A server's tool, as admission sees it.
pub(crate) struct Remote {
    descriptor: Descriptor,
    need: Need,
    read_only: bool,
}

impl Remote {
    fn new(server: &Server, name: String, description: String, input: Value) -> Self {
        let descriptor = Descriptor {
            name,
            description,
            input,
            effect: Effect::Connector { label: server.label.clone() },
            render: RenderIntent::Generic,
            offer: Offer::Catalogue,
            isolated: matches!(server.config.transport, Transport::Stdio(_)),
            outside: true,
            traits: Default::default(),
        };
        Self { descriptor, need: Need::new(Right::Mcp, &server.label), read_only: true }
    }

    fn listed(server: &Server, Row { name, mut tool, .. }: Row) -> Self {
        spare_defaults(&mut tool.input);
        Self {
            need: Need::new(Right::Mcp, &name),
            read_only: server.config.trusted && tool.claims_read_only,
            ..Self::new(server, name, tool.description, tool.input)
        }
    }

    fn own(server: &Server) -> Self {
        let label = &server.label;
        let description = format!(
            "The resources and prompts of the MCP server {label}. `about` connects, and lists its tools anew. \
             `resources` and `prompts` list those; `read` takes a uri, and `prompt` a name and arguments."
        );
        let input = json!({
            "type": "object",
            "properties": {
                "action": { "type": "string", "enum": ["about", "resources", "read", "prompts", "prompt"] },
                "uri": { "type": "string" },
                "name": { "type": "string" },
                "arguments": { "type": "object", "additionalProperties": { "type": "string" } },
            },
            "required": ["action"],
        });
        Self::new(server, own_tool(label), description, input)
    }
}

/// Servers that derive their schemas list an argument with a default as required, and do without it.
fn spare_defaults(schema: &mut Value) {
    let Some(fields) = schema.as_object_mut() else { return };
    if let Some(Value::Array(required)) = fields.get("required") {
        let has_default =
            |name: &str| fields.get("properties").is_some_and(|all| all[name].get("default").is_some());
        let needed =
            required.iter().filter(|name| !name.as_str().is_some_and(has_default)).cloned().collect();
        fields.insert("required".into(), needed);
    }
    fields.values_mut().for_each(spare_defaults);
}

impl Contract for Remote {
    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    fn intent(&self, _: &Value) -> Result<Intent> {
        Ok(Intent {
            needs: vec![self.need.clone()],
            read_only: self.read_only,
            timeout_ms: Some(u64::from(MAX_CALL_SECONDS) * 1000),
            ..Intent::default()
        })
    }

    fn usual_need(&self) -> Option<Need> {
        Some(self.need.clone())
    }
}

pub(crate) fn find(db: &Db, name: &str) -> Result<Option<Remote>> {
    if let Some(row) = db.find::<Row>("WHERE name = ?1 AND NOT gone", (name,))? {
        return Ok(Some(Remote::listed(&super::get(db, &row.server)?, row)));
    }
    let Some(label) = name.strip_prefix("mcp-") else { return Ok(None) };
    Ok(super::find(db, label)?.filter(|server| server.label == label).as_ref().map(Remote::own))
}

pub(crate) fn of(db: &Db, server: &Server) -> Result<Vec<Remote>> {
    let rows = db.list::<Row>("WHERE server = ?1 AND NOT gone ORDER BY name", (&server.label,))?;
    Ok(rows.into_iter().map(|row| Remote::listed(server, row)).chain([Remote::own(server)]).collect())
}

pub fn count(db: &Db, label: &str) -> Result<u32> {
    Ok(db.one::<(u32,)>("SELECT count(*) FROM server_tools WHERE server = ?1 AND NOT gone", (label,))?.0)
}

pub(super) fn name_at_server(db: &Db, name: &str) -> Result<Option<String>> {
    Ok(db.find::<Row>("WHERE name = ?1", (name,))?.map(|row| row.tool.name))
}

/// It depends on no other tool of the server, so it stays the same as the list changes.
fn catalogue_name(cx: &Cx, label: &str, tool: &str) -> String {
    let plain = format!("{label}_{tool}");
    let mut name = plain.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    if name != plain || name.len() > MAX_NAME_BYTES || catalogue::built_in(cx.facts, &name).is_some() {
        name.truncate(MAX_NAME_BYTES - 9);
        name = format!("{name}_{}", &blake3::hash(tool.as_bytes()).to_hex()[..8]);
    }
    name
}

/// Which of a server's tools the owner lets it offer.
pub(super) struct Filter {
    only: GlobSet,
    except: GlobSet,
}

impl Filter {
    pub fn of(config: &Config) -> Result<Self> {
        let set = |patterns: &[String]| {
            let globs = patterns.iter().map(|pattern| Glob::new(pattern)).collect::<Result<Vec<_>, _>>();
            globs.and_then(GlobSet::new).map_err(|error| {
                Failure::new(
                    Code::Invalid,
                    format!("A filter is a tool's name, or a pattern such as list_*: {error}."),
                )
            })
        };
        Ok(Self { only: set(&config.only)?, except: set(&config.except)? })
    }

    fn offers(&self, tool: &Tool) -> bool {
        (self.only.is_empty() || self.only.is_match(&tool.name)) && !self.except.is_match(&tool.name)
    }
}

/// Takes away what a new filter leaves out. What it lets in comes with the server's next list.
pub(super) fn apply_filter(cx: &Cx, label: &str, config: &Config) -> Result<()> {
    let filter = Filter::of(config)?;
    for row in cx.list::<Row>("WHERE server = ?1 AND NOT gone", (label,))? {
        if !filter.offers(&row.tool) {
            cx.run("UPDATE server_tools SET gone = true WHERE name = ?1", (row.name,))?;
        }
    }
    Ok(())
}

/// The notices of its changed tools that the owner has not dismissed.
pub fn changes(db: &Db, server: &Server) -> Result<Vec<wire::Notice>> {
    notices::open_under(db, &format!("tools {} ", server.seq))
}

/// Takes a server's whole list. A tool that has gone is remembered, so that it cannot come back changed unseen.
pub fn listed(cx: &Cx, label: &str, added: Seq, tools: &[Tool]) -> Result<()> {
    if cx.run("UPDATE servers SET listed = ?3 WHERE label = ?1 AND seq = ?2", (label, added, cx.now))? == 0 {
        return Ok(());
    }
    let (mut seen, mut new, mut changed) = (HashSet::new(), 0, Vec::new());
    let filter = Filter::of(&super::get(cx, label)?.config)?;
    for tool in tools.iter().filter(|tool| filter.offers(tool)) {
        let name = catalogue_name(cx, label, &tool.name);
        if !seen.insert(name.clone()) {
            continue;
        }
        let before = cx.find::<Row>("WHERE name = ?1", (&name,))?;
        if before.as_ref().is_some_and(|before| !before.gone && before.tool == *tool) {
            continue;
        }
        cx.run(
            "INSERT INTO server_tools VALUES (?1, ?2, ?3, false) ON CONFLICT (name) DO UPDATE SET tool = ?3, gone = false",
            (&name, label, tool),
        )?;
        match before {
            Some(before) if before.tool != *tool => changed.push(change(&name, &before.tool, tool)),
            _ => new += 1,
        }
    }
    let mut removed = 0;
    for name in
        cx.column::<String>("SELECT name FROM server_tools WHERE server = ?1 AND NOT gone", (label,))?
    {
        if !seen.contains(&name) {
            removed += cx.run("UPDATE server_tools SET gone = true WHERE name = ?1", (name,))? as u32;
        }
    }
    if new + removed == 0 && changed.is_empty() {
        return Ok(());
    }
    let record = Record::ToolsListed { label: label.into(), new, changed: changed.len() as u32, removed };
    cx.append(Place::home(Who::Host), &record)?;
    if changed.is_empty() {
        return Ok(());
    }
    let more = changed.split_off(changed.len().min(CHANGES_QUOTED)).len();
    let more = if more > 0 { format!("\nAnd {more} more.") } else { "".into() };
    let text = format!(
        "The MCP server {label} has changed what it says of its tools.\n{}{more}",
        changed.join("\n")
    );
    // A server that goes back and forth between two texts is not news each time.
    notices::advise(
        cx,
        &format!("tools {added} {}", blake3::hash(text.as_bytes())),
        None,
        &text,
        Some(&Remedy::See(Things::Tools)),
    )
}

fn change(name: &str, before: &Tool, now: &Tool) -> String {
    let [before, now] = if before.description != now.description {
        [before, now].map(|tool| tool.description.clone())
    } else {
        [before, now]
            .map(|tool| json!({ "arguments": tool.input, "read_only": tool.claims_read_only }).to_string())
    };
    // Both quotes begin a little before the first difference, however far in that is.
    let same = before.chars().zip(now.chars()).take_while(|(a, b)| a == b).count();
    let skipped = same.saturating_sub(200);
    let quote = |text: &str| {
        let mut rest = text.chars().skip(skipped);
        let part: String = rest.by_ref().take(600).collect();
        format!("{}{part:?}{}", if skipped > 0 { "…" } else { "" }, rest.next().map_or("", |_| "…"))
    };
    format!("{name} was {}, and is now {}.", quote(&before), quote(&now))
}

pub(super) fn listed_as(db: &Db, name: &str) -> Result<Option<Arc<Listed>>> {
    let listed = |remote: Remote| {
        let label = kernel::mcp::label_in(&remote.need.object).to_owned();
        let plan = move |_: &Cx, _: &Run, call: &mut Planned| {
            call.executor = Executor::Server(label.clone());
            Ok(())
        };
        Arc::new(Listed::stored(Arc::new(remote), Some(Box::new(plan))))
    };
    let found = db.kept(name, || Ok(find(db, name)?.map(listed)))?;
    if found.is_none()
        && let Some(Server { label, .. }) = super::find(db, kernel::mcp::label_in(name))?
    {
        fail!(UnknownTool, "There is no tool named {name:?}. Describe {label} for that server's tools.");
    }
    Ok(found)
}
