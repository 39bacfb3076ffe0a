//! `read`: the text of a file, an image, or the names in a folder.

use std::io::Read as _;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use futures_util::future::BoxFuture;
use kernel::authority::{Need, Right};
use kernel::capability::{Contract, Descriptor, Effect, Intent, Offer, RenderIntent, ToolOutput};
use kernel::capability::{Traits, WorksOn};
use kernel::media::{Image, MAX_PHOTO_BYTES};
use kernel::{Failure, fail};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::contents::{Contents, contents};
use super::lines::select;
use super::place::Place;
use super::walk::shown;
use super::workspace::{Workspace, explain};
use crate::documents::{self, Text};
use crate::{Capability, Invocation, arguments};

const MAX_ENTRIES: usize = 100_000;

pub struct Read;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Args {
    pub path: String,
    pub from_line: Option<NonZeroU64>,
    pub to_line: Option<NonZeroU64>,
    pub from_byte: Option<usize>,
}

impl Contract for Read {
    fn descriptor(&self) -> &Descriptor {
        static DESCRIPTOR: LazyLock<Descriptor> = LazyLock::new(|| {
            Descriptor {
            name: "read".into(),
            description:
                "Read a file (text, PDF, Office, image), a folder, SKILL/PATH or a cas: locator. Lines count from 1."
                    .into(),
            input: arguments::schema::<Args>(),
            effect: Effect::Read,
            render: RenderIntent::Generic,
            offer: Offer::Always,
            isolated: false,
            outside: false, traits: Traits { stored: Some("path"), ..Traits::local(WorksOn::FileText) },
        }
        });
        &DESCRIPTOR
    }

    fn intent(&self, args: &Value) -> Result<Intent, Failure> {
        super::intent(Right::Read, &arguments::parse::<Args>(args)?.path)
    }

    fn usual_need(&self) -> Option<Need> {
        Some(Need::new(Right::Read, "*"))
    }
}

impl Capability for Read {
    fn invoke(&self, mut call: Invocation) -> BoxFuture<'_, Result<ToolOutput, Failure>> {
        let beyond = call.sandbox.take();
        super::in_workspace(call, move |workspace, args| {
            let args: Args = arguments::parse(args)?;
            let Place { files, path, .. } = Place::find(workspace, beyond.as_ref(), &args.path)?;
            let stamp = files.stamp(&path);
            Ok(ToolOutput { stamp, ..read(&files, &path, &args)? })
        })
    }
}

/// A `read` of `path` in a folder that goes by `name`, such as a skill's.
pub async fn read_in(
    (folder, name): (PathBuf, String),
    path: String,
    args: Value,
    cancel: CancellationToken,
) -> Result<ToolOutput, Failure> {
    crate::blocking(move || {
        let files = Workspace::open(folder, cancel, None)?;
        let path = files.locate(&format!("./{path}"))?;
        super::nearest::require(&files, &path, name.as_ref())?;
        read(&files, &path, &arguments::parse(&args)?)
    })
    .await
}

fn read(files: &Workspace, path: &Path, args: &Args) -> Result<ToolOutput, Failure> {
    let still_wanted = || files.still_wanted();
    let contents = match files.dir.is_dir(path) {
        true => Contents::Text(Text { body: list(files, path)?, note: None }),
        false => contents(files, path, |_| Ok(()))?,
    };
    let text = match contents {
        Contents::Text(text) => {
            let chosen = select(text.body.as_bytes(), args, still_wanted)?;
            Text { body: String::from_utf8_lossy(&chosen).into_owned(), ..text }
        }
        Contents::Long(file) => documents::plain(&select(file, args, still_wanted)?)?,
        Contents::Image(file) => {
            let mut bytes = Vec::new();
            file.take(MAX_PHOTO_BYTES as u64 + 1)
                .read_to_end(&mut bytes)
                .map_err(|error| explain(path, error))?;
            return Ok(ToolOutput { images: vec![Image::fitted(&bytes)?], ..ToolOutput::default() });
        }
    };
    Ok(text.with_note().into())
}

fn list(workspace: &Workspace, path: &Path) -> Result<String, Failure> {
    let failed = |error| explain(path, error);
    let mut names = Vec::new();
    for entry in workspace.dir.read_dir(path).map_err(failed)? {
        if names.len() == MAX_ENTRIES {
            fail!(TooLarge, "{} has over {MAX_ENTRIES} entries. Use a command to search it.", path.display());
        }
        let entry = entry.map_err(failed)?;
        let mark = if entry.file_type().is_ok_and(|kind| kind.is_dir()) { "/" } else { "" };
        names.push(format!("{}{mark}\n", shown(entry.file_name().as_ref())));
    }
    names.sort();
    Ok(if names.is_empty() { "[The folder is empty.]".into() } else { names.concat() })
}
