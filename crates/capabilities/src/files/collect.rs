//! `collect`: brings a file from the private folder of the agent's commands to the workspace.

use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use futures_util::future::BoxFuture;
use kernel::authority::{Need, Right};
use kernel::capability::{Contract, Descriptor, Effect, Intent, Offer, RenderIntent, ToolOutput};
use kernel::capability::{Traits, WorksOn};
use kernel::{Failure, fail};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::workspace::{Workspace, explain, in_private};
use crate::{Capability, Invocation, arguments};

/// A copy holds up other writes, and cannot be stopped half way.
const MAX_BYTES: u64 = 256 << 20;

pub struct Collect;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Args<'a> {
    /// Such as ~/out.pdf or $TMPDIR/out.pdf
    from: &'a str,
    /// Where it goes in the workspace
    path: &'a str,
}

impl Args<'_> {
    /// Relative to the private folder.
    fn source(&self) -> Result<String, Failure> {
        in_private(self.from).unwrap_or_else(|| fail!(Invalid, "from must begin with ~/ or $TMPDIR/."))
    }
}

impl Contract for Collect {
    fn descriptor(&self) -> &Descriptor {
        static DESCRIPTOR: LazyLock<Descriptor> = LazyLock::new(|| Descriptor {
            name: "collect".into(),
            description:
                "Copy a file from your commands' $HOME or $TMPDIR to the workspace. It runs nothing.".into(),
            input: arguments::schema::<Args>(),
            effect: Effect::Write { domain: "workspace".into() },
            render: RenderIntent::Generic,
            offer: Offer::Catalogue,
            isolated: true,
            outside: false,
            traits: Traits::local(WorksOn::Other),
        });
        &DESCRIPTOR
    }

    fn intent(&self, args: &Value) -> Result<Intent, Failure> {
        let args: Args = arguments::parse(args)?;
        args.source()?;
        super::intent(Right::Write, args.path)
    }

    fn usual_need(&self) -> Option<Need> {
        Some(Need::new(Right::Write, "*"))
    }
}

impl Capability for Collect {
    fn invoke(&self, mut call: Invocation) -> BoxFuture<'_, Result<ToolOutput, Failure>> {
        let (private, cancel) = (call.sandbox.take().map(|sandbox| sandbox.private), call.cancel.clone());
        super::in_workspace(call, move |workspace, args| {
            let args: Args = arguments::parse(args)?;
            let Some(private) = private.filter(|private| private.is_dir()) else {
                fail!(NotFound, "No command has run yet, so there is nothing to collect.");
            };
            let file = Workspace::open(private, cancel, None)?.open_file(Path::new(&args.source()?))?;
            let bytes = file.metadata().map_err(|error| explain(Path::new(args.from), error))?.len();
            if bytes > MAX_BYTES {
                fail!(TooLarge, "{} is over {} MiB. Move it with a command.", args.from, MAX_BYTES >> 20);
            }
            workspace.writer().replace(&workspace.locate(args.path)?, file.take(bytes))?;
            Ok(format!("Collected {bytes} bytes as {}.", args.path))
        })
    }
}
