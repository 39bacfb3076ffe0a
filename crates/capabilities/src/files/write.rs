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
        let seen = call.seen.clone();
        super::in_workspace(call, move |workspace, args| {
            let Args { path, content } = arguments::parse(args)?;
            if path.ends_with('/') {
                fail!(Invalid, "{path} names a folder. Name a file in it, and the folder will be made.");
            }
            let (writer, file) = (workspace.writer(), workspace.locate(path)?);
            if seen.zip(workspace.stamp(&file)).is_some_and(|(seen, now)| seen != now) {
                fail!(
                    Conflict,
                    "{path} has changed since you last saw it, so nothing was written. Read it again first."
                );
            }
            writer.replace(&file, content.as_bytes())?;
            let text = format!("Wrote {} bytes to {path}.", content.len());
            Ok(ToolOutput { stamp: workspace.stamp(&file), ..text.into() })
        })
    }
}
