//! `workspace_listing`: where the workspace is and what it holds, for a program's prompt.

use std::sync::LazyLock;

use futures_util::future::BoxFuture;
use kernel::Failure;
use kernel::authority::Right;
use kernel::capability::{Contract, Descriptor, Effect, Intent, Offer, RenderIntent, ToolOutput};
use kernel::capability::{Traits, WorksOn};
use schemars::JsonSchema;
use serde_json::Value;

use super::walk::{Next, Walk, shown};
use super::workspace::Workspace;
use crate::{Capability, Invocation, arguments};

const MAX_ENTRIES: usize = 40;
const MAX_BYTES: usize = 1200;
/// It runs before every run, so it stops counting here.
const MAX_COUNTED: usize = 2000;

pub struct Listing;

#[derive(JsonSchema)]
struct Args {}

impl Contract for Listing {
    fn descriptor(&self) -> &Descriptor {
        static DESCRIPTOR: LazyLock<Descriptor> = LazyLock::new(|| Descriptor {
            name: "workspace_listing".into(),
            description: "The workspace's absolute path, and then its first files and folders, one a line."
                .into(),
            input: arguments::schema::<Args>(),
            effect: Effect::Read,
            render: RenderIntent::Generic,
            offer: Offer::Program,
            isolated: false,
            outside: false,
            traits: Traits::local(WorksOn::Listing),
        });
        &DESCRIPTOR
    }

    fn intent(&self, _: &Value) -> Result<Intent, Failure> {
        super::intent(Right::Read, ".")
    }
}

impl Capability for Listing {
    fn invoke(&self, call: Invocation) -> BoxFuture<'_, Result<ToolOutput, Failure>> {
        super::in_workspace(call, |workspace, _| listing(&workspace))
    }
}

fn listing(workspace: &Workspace) -> Result<String, Failure> {
    let (mut lines, mut bytes, mut more) = (Vec::new(), 0, 0);
    Walk { width: 2 * MAX_COUNTED, ..Walk::of(workspace) }.each(|entry| {
        if entry.is_hidden() {
            return Ok(Next::Pass);
        }
        let line = entry.shown_under("".as_ref());
        bytes += line.len() + 1;
        if lines.len() < MAX_ENTRIES && bytes <= MAX_BYTES {
            lines.push(line);
        } else {
            more += 1;
        }
        Ok(if more > MAX_COUNTED { Next::Stop } else { Next::Go })
    })?;
    lines.sort();
    lines.insert(0, shown(&workspace.root));
    match more {
        0 => {}
        1..=MAX_COUNTED => lines.push(format!("… and {more} more")),
        _ => lines.push(format!("… and {MAX_COUNTED}+ more")),
    }
    Ok(lines.join("\n"))
}
