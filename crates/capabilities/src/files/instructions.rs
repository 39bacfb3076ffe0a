//! `workspace_instructions`: the workspace's `AGENTS.md`, for a program's prompt.

use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use futures_util::future::BoxFuture;
use kernel::Failure;
use kernel::authority::Right;
use kernel::capability::{Contract, Descriptor, Effect, Intent, Offer, RenderIntent, ToolOutput};
use schemars::JsonSchema;
use serde_json::Value;

use super::workspace::{Workspace, explain};
use crate::{Capability, Invocation, arguments};

/// The first that is there is read.
const NAMES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];
const MAX_BYTES: usize = 32 << 10;

pub struct Instructions;

#[derive(JsonSchema)]
struct Args {}

impl Contract for Instructions {
    fn descriptor(&self) -> &Descriptor {
        static DESCRIPTOR: LazyLock<Descriptor> = LazyLock::new(|| Descriptor {
            name: "workspace_instructions".into(),
            description: "The workspace's AGENTS.md or else its CLAUDE.md, or empty text.".into(),
            input: arguments::schema::<Args>(),
            effect: Effect::Read,
            render: RenderIntent::Generic,
            offer: Offer::Program,
            isolated: false,
            outside: false,
        });
        &DESCRIPTOR
    }

    fn intent(&self, _: &Value) -> Result<Intent, Failure> {
        super::intent(Right::Read, NAMES[0])
    }
}

impl Capability for Instructions {
    fn invoke(&self, call: Invocation) -> BoxFuture<'_, Result<ToolOutput, Failure>> {
        super::in_workspace(call, |workspace, _| instructions(workspace))
    }
}

fn instructions(workspace: &Workspace) -> Result<String, Failure> {
    let entries = workspace.dir.entries().map_err(|error| explain(Path::new("."), error))?;
    let found = entries
        .filter_map(|entry| entry.ok()?.file_name().into_string().ok())
        .filter_map(|name| Some((NAMES.iter().position(|it| it.eq_ignore_ascii_case(&name))?, name)))
        .filter(|(_, name)| !workspace.dir.is_dir(name))
        .min_by_key(|(rank, name)| (*rank, name != NAMES[*rank], name.clone()));
    let Some((_, name)) = found else { return Ok(String::new()) };
    let mut bytes = Vec::new();
    // The bound is on the normalised text, which is at least half as long as the file.
    let mut file = workspace.open_file(name.as_ref())?.take(3 * MAX_BYTES as u64);
    file.read_to_end(&mut bytes).map_err(|error| explain(name.as_ref(), error))?;
    let mut text = super::plain(&bytes);
    if text.len() > MAX_BYTES {
        text.truncate(text.floor_char_boundary(MAX_BYTES));
        text += &format!("\n[{name} is cut here, at 32 KiB. Read the file for the rest.]");
    }
    Ok(text)
}
