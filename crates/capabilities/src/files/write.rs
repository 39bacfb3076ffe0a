//! `write`: makes or replaces a whole file.

use std::sync::LazyLock;

use futures_util::future::BoxFuture;
use kernel::authority::{Need, Right};
use kernel::capability::{Contract, Descriptor, Effect, Intent, Offer, RenderIntent, ToolOutput};
use kernel::{Failure, fail};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::{Capability, Invocation, arguments};

pub struct Write;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Args<'a> {
    path: &'a str,
    content: &'a str,
}

impl Contract for Write {
    fn descriptor(&self) -> &Descriptor {
        static DESCRIPTOR: LazyLock<Descriptor> = LazyLock::new(|| Descriptor {
            name: "write".into(),
            description: "Create or replace a workspace file.".into(),
            input: arguments::schema::<Args>(),
            effect: Effect::Write { domain: "workspace".into() },
            render: RenderIntent::Diff,
            offer: Offer::Always,
            isolated: false,
            outside: false,
        });
        &DESCRIPTOR
    }

    fn intent(&self, args: &Value) -> Result<Intent, Failure> {
        super::intent(Right::Write, arguments::parse::<Args>(args)?.path)
    }

    fn usual_need(&self) -> Option<Need> {
        Some(Need::new(Right::Write, "*"))
    }
}

impl Capability for Write {
    fn invoke(&self, call: Invocation) -> BoxFuture<'_, Result<ToolOutput, Failure>> {
        super::in_workspace(call, |workspace, args| {
            let Args { path, content } = arguments::parse(args)?;
            if path.ends_with('/') {
                fail!(Invalid, "{path} names a folder. Name a file in it, and the folder will be made.");
            }
            workspace.writer().replace(&workspace.locate(path)?, content.as_bytes())?;
            Ok(format!("Wrote {} bytes to {path}.", content.len()))
        })
    }
}
