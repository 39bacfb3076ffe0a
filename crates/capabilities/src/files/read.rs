//! `read`: the lines of a file, or the names in a folder.

use std::io::{BufRead, BufReader, Read as _};
use std::num::NonZeroU64;
use std::path::Path;
use std::sync::LazyLock;

use futures_util::future::BoxFuture;
use kernel::authority::{Need, Right};
use kernel::capability::{Contract, Descriptor, Effect, Intent, Offer, RenderIntent, ToolOutput};
use kernel::media::{Image, MAX_IMAGE_BYTES};
use kernel::{Failure, fail};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::workspace::{Workspace, explain};
use crate::{Capability, Invocation, arguments, convert};

const MAX_BYTES: usize = 4 << 20;
const MAX_PDF_BYTES: u64 = 32 << 20;
const MAX_ENTRIES: usize = 100_000;

pub struct Read;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Args {
    path: String,
    from_line: Option<NonZeroU64>,
    to_line: Option<NonZeroU64>,
}

impl Contract for Read {
    fn descriptor(&self) -> &Descriptor {
        static DESCRIPTOR: LazyLock<Descriptor> = LazyLock::new(|| {
            Descriptor {
            name: "read".into(),
            description:
                "Read a workspace file, PDF or image, a folder, SKILL/PATH or a cas: locator. Lines count from 1."
                    .into(),
            input: arguments::schema::<Args>(),
            effect: Effect::Read,
            render: RenderIntent::Generic,
            offer: Offer::Always,
            isolated: false,
            outside: false,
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
    fn invoke(&self, call: Invocation) -> BoxFuture<'_, Result<ToolOutput, Failure>> {
        Box::pin(async move {
            let (args, cancel) = (call.args.clone(), call.cancel.clone());
            match super::on_thread(call, read).await? {
                Found::Output(output) => Ok(*output),
                Found::Pdf(pdf) => match cancel.run_until_cancelled(convert::pdf(&pdf)).await.transpose()? {
                    Some(text) if text.trim().is_empty() => {
                        Ok(String::from("[This PDF has no text. It may be a scan.]").into())
                    }
                    Some(text) => lines(text.trim(), &args),
                    None => fail!(Cancelled, "The call was cancelled."),
                },
            }
        })
    }
}

enum Found {
    Output(Box<ToolOutput>),
    /// Another process turns it into text.
    Pdf(Vec<u8>),
}

/// The part of `text` that the arguments of a `read` ask for.
pub fn lines(text: &str, args: &Value) -> Result<ToolOutput, Failure> {
    let bytes = select(text.as_bytes(), &arguments::parse(args)?, || Ok(()))?;
    Ok(ToolOutput { text: String::from_utf8_lossy(&bytes).into_owned(), ..ToolOutput::default() })
}

fn read(workspace: &Workspace, args: &Value) -> Result<Found, Failure> {
    let args: Args = arguments::parse(args)?;
    let path = workspace.locate(&args.path)?;
    let (still_wanted, failed) = (|| workspace.still_wanted(), |error| explain(&path, error));
    let stamp = workspace.stamp(&path);
    let found = |output: ToolOutput| Ok(Found::Output(Box::new(ToolOutput { stamp, ..output })));
    if workspace.dir.is_dir(&path) {
        return found(super::plain(&select(list(workspace, &path)?.as_bytes(), &args, still_wanted)?).into());
    }
    let mut file = BufReader::with_capacity(64 << 10, workspace.open_file(&path)?);
    let (start, mut bytes) = (file.fill_buf().map_err(failed)?, Vec::new());
    if convert::is_pdf(start) {
        if file.take(MAX_PDF_BYTES + 1).read_to_end(&mut bytes).map_err(failed)? as u64 > MAX_PDF_BYTES {
            fail!(TooLarge, "{} is a PDF of over 32 MiB. Use a command to split it.", args.path);
        }
        return Ok(Found::Pdf(bytes));
    }
    if !start.contains(&0) {
        return found(super::plain(&select(file, &args, still_wanted)?).into());
    }
    if Image::from_bytes(start).is_err() {
        fail!(
            NotSupported,
            "{} is binary or UTF-16, not UTF-8 text. Use a command to inspect it.",
            args.path
        );
    }
    file.take(MAX_IMAGE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(failed)?;
    found(ToolOutput { images: vec![Image::from_bytes(&bytes)?], ..ToolOutput::default() })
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
        names.push(format!("{}{mark}\n", entry.file_name().to_string_lossy().replace('\n', "\\n")));
    }
    names.sort();
    Ok(if names.is_empty() { "[The folder is empty.]".into() } else { names.concat() })
}

/// Holds only the chosen lines, however long the lines before them are.
fn select(
    mut source: impl BufRead,
    args: &Args,
    still_wanted: impl Fn() -> Result<(), Failure>,
) -> Result<Vec<u8>, Failure> {
    let from = args.from_line.map_or(1, NonZeroU64::get);
    let to = args.to_line.map_or(u64::MAX, NonZeroU64::get);
    if to < from {
        fail!(Invalid, "to_line ({to}) is before from_line ({from}). Give the number of the last line.");
    }
    let (mut chosen, mut line, mut last_seen) = (Vec::new(), 1, 0);
    loop {
        still_wanted()?;
        let block = source.fill_buf().map_err(|error| explain(args.path.as_ref(), error))?;
        if block.is_empty() {
            break;
        }
        for piece in block.split_inclusive(|&byte| byte == b'\n') {
            last_seen = line;
            if line >= from {
                let room = MAX_BYTES - chosen.len();
                chosen.extend(&piece[..piece.len().min(room)]);
                if piece.len() > room {
                    chosen.extend(format!("\n[Cut at 4 MiB, in line {line}. Go on with from_line.]").bytes());
                    return Ok(chosen);
                }
            }
            line += u64::from(piece.ends_with(b"\n"));
            if line > to {
                return Ok(chosen);
            }
        }
        let length = block.len();
        source.consume(length);
    }
    if from > last_seen.max(1) {
        fail!(Invalid, "from_line is {from}, but {} ends at line {last_seen}.", args.path);
    }
    Ok(chosen)
}
