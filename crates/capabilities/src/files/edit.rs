//! `edit`: replaces one passage of a file and leaves every other byte alone.

use std::io::Read;
use std::sync::LazyLock;

use futures_util::future::BoxFuture;
use kernel::authority::{Need, Right};
use kernel::capability::{Contract, Descriptor, Effect, Intent, Offer, RenderIntent, ToolOutput};
use kernel::{Failure, fail};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::BOM;
use super::workspace::{Workspace, explain};
use crate::{Capability, Invocation, arguments};

const MAX_BYTES: u64 = 16 << 20;

pub struct Edit;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Args<'a> {
    path: &'a str,
    old: &'a str,
    new: &'a str,
}

impl Contract for Edit {
    fn descriptor(&self) -> &Descriptor {
        static DESCRIPTOR: LazyLock<Descriptor> = LazyLock::new(|| Descriptor {
            name: "edit".into(),
            description: "Replace old with new in a file. old must occur exactly once.".into(),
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

impl Capability for Edit {
    fn invoke(&self, call: Invocation) -> BoxFuture<'_, Result<ToolOutput, Failure>> {
        let seen = call.seen.clone();
        super::in_workspace(call, move |workspace, args| edit(workspace, args, seen))
    }
}

fn edit(workspace: &Workspace, args: &Value, seen: Option<String>) -> Result<ToolOutput, Failure> {
    let args: Args = arguments::parse(args)?;
    let path = workspace.locate(args.path)?;
    let writer = workspace.writer();
    let mut bytes = Vec::new();
    let mut file = workspace.open_file(&path)?.take(MAX_BYTES + 1);
    file.read_to_end(&mut bytes).map_err(|error| explain(&path, error))?;
    if file.limit() == 0 {
        fail!(TooLarge, "{} is over 16 MiB. Use a command to change it.", args.path);
    }
    let Ok(text) = String::from_utf8(bytes) else {
        fail!(NotSupported, "{} is not UTF-8 text. Use a command to change it.", args.path);
    };
    let (edited, line) = replace(&text, &args)?;
    // An edit shows the caller nothing of what others have changed.
    let was_current = seen == workspace.stamp(&path);
    writer.replace(&path, edited.as_bytes())?;
    let stamp = workspace.stamp(&path).filter(|_| was_current);
    Ok(ToolOutput { stamp, ..format!("Edited {} at line {line}.", args.path).into() })
}

/// The new text, and the line where the change starts. CRLF and LF match each other.
fn replace(text: &str, Args { path, old, new }: &Args) -> Result<(String, usize), Failure> {
    let [old, new] = [old, new].map(|it| it.trim_start_matches(BOM).replace("\r\n", "\n"));
    if old.is_empty() {
        fail!(Invalid, "old is empty. Give the text to replace, or use write for a whole file.");
    }
    let unix = text.replace("\r\n", "\n");
    let line_at = |offset: usize| unix[..offset].matches('\n').count() + 1;
    let (Some(first), Some(last)) = (unix.find(&old), unix.rfind(&old)) else {
        fail!(Invalid, "old does not occur in {path}. Read the file, and copy the text with its spacing.");
    };
    if first != last {
        let (first, last) = (line_at(first), line_at(last));
        fail!(
            Invalid,
            "old occurs more than once in {path}, first at line {first} and last at line {last}. \
             Include more of the text around it."
        );
    }
    let in_original = |offset: usize| {
        let breaks = text.match_indices("\r\n").enumerate();
        offset + breaks.take_while(|(removed, (at, _))| at - removed < offset).count()
    };
    let (start, end) = (in_original(first), in_original(first + old.len()));
    // In a file with both endings, the edited line decides.
    let nearest_break = text[start..].find('\n').map(|at| start + at).or_else(|| text.rfind('\n'));
    let crlf = nearest_break.is_some_and(|at| text[..at].ends_with('\r'));
    let new = if crlf { new.replace('\n', "\r\n") } else { new };
    Ok(([&text[..start], &new, &text[end..]].concat(), line_at(first)))
}
