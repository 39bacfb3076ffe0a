//! `edit`: replaces passages of a file and leaves every other byte alone.

mod indent;
mod loose;
mod nearest;

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use futures_util::future::BoxFuture;
use kernel::authority::{Need, Right};
use kernel::capability::{Contract, Descriptor, Effect, Intent, Offer, RenderIntent, ToolOutput};
use kernel::capability::{Traits, WorksOn};
use kernel::text::plain;
use kernel::{Failure, fail};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::contents::{changeable, encoded_like};
use super::workspace::Workspace;
use crate::{Capability, Invocation, arguments};

const MAX_RESULT_BYTES: usize = 64 << 20;

pub struct Edit;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Args<'a> {
    path: &'a str,
    old: Option<&'a str>,
    new: Option<&'a str>,
    all: Option<bool>,
    #[serde(borrow)]
    edits: Option<Vec<Change<'a>>>,
    /// For programs: the `revision` that the file must still have, or "absent".
    if_revision: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Change<'a> {
    old: &'a str,
    new: &'a str,
}

impl<'a> Args<'a> {
    fn changes(&self) -> Result<Vec<Change<'a>>, Failure> {
        let mut changes = self.edits.clone().unwrap_or_default();
        match (self.old, self.new) {
            // Beside `edits`, a model may fill these with nothing, or repeat one of them.
            (None | Some(""), None | Some("")) if !changes.is_empty() => {}
            (Some(old), Some(new)) if changes.contains(&Change { old, new }) => {}
            (Some(old), Some(new)) => changes.insert(0, Change { old, new }),
            _ => fail!(Invalid, "Give both old and new, or edits. To delete old, give an empty new."),
        }
        Ok(changes)
    }
}

impl Contract for Edit {
    fn descriptor(&self) -> &Descriptor {
        static DESCRIPTOR: LazyLock<Descriptor> = LazyLock::new(|| {
            Descriptor {
            name: "edit".into(),
            description: "Replace old with new in a file. old must occur once, unless all is true. For several changes, give edits.".into(),
            input: arguments::schema::<Args>(),
            effect: Effect::Write { domain: "workspace".into() },
            render: RenderIntent::Diff,
            offer: Offer::Always,
            isolated: false,
            outside: false, traits: Traits::local(WorksOn::FileChange),
        }
        });
        &DESCRIPTOR
    }

    fn intent(&self, args: &Value) -> Result<Intent, Failure> {
        let args: Args = arguments::parse(args)?;
        args.changes()?;
        super::intent(Right::Write, args.path)
    }

    fn usual_need(&self) -> Option<Need> {
        Some(Need::new(Right::Write, "*"))
    }

    fn usual_input(&self) -> Value {
        super::without_precondition(&self.descriptor().input)
    }
}

impl Capability for Edit {
    fn invoke(&self, call: Invocation) -> BoxFuture<'_, Result<ToolOutput, Failure>> {
        let seen = call.seen.clone();
        super::in_workspace(call, move |workspace, args| edit(&workspace, args, seen))
    }
}

fn edit(workspace: &Workspace, args: &Value, seen: Option<String>) -> Result<ToolOutput, Failure> {
    let args: Args = arguments::parse(args)?;
    let (path, changes) = (workspace.locate(args.path)?, args.changes()?);
    super::nearest::require(workspace, &path, Path::new(""))?;
    let writer = workspace.writer();
    super::must_be_at(args.if_revision, workspace.stamp(&path).as_deref(), args.path)?;
    let seen = seen.or(args.if_revision.map(Into::into));
    let before = changeable(workspace, &path)?;
    let (mut text, mut places) = (before.text.clone(), Vec::new());
    for (change, number) in changes.iter().zip(1..) {
        workspace.still_wanted()?;
        match replace(&mut text, change, &args) {
            Ok(place) => places.push(place),
            Err(failure) if changes.len() == 1 => return Err(failure),
            Err(failure) => fail!(Invalid, "No edit was made, since number {number} fails: {failure}"),
        }
    }
    // An edit shows the caller nothing of what others have changed.
    let was_current = seen == workspace.stamp(&path);
    writer.replace(&path, &encoded_like(&before, &text, args.path)?[..])?;
    let stamp = workspace.stamp(&path).filter(|_| was_current);
    Ok(ToolOutput { stamp, ..format!("Edited {} {}.", args.path, places.join(", ")).into() })
}

/// Says where the text has changed. CRLF and LF match each other.
fn replace(text: &mut String, change: &Change, Args { path, all, .. }: &Args) -> Result<String, Failure> {
    let (old, new, unix) = (plain(change.old), plain(change.new), text.replace("\r\n", "\n"));
    if old.is_empty() {
        fail!(Invalid, "old is empty. Give the text to replace. To add to the end, use write with append.");
    }
    let line_at = |offset: usize| unix[..offset].matches('\n').count() + 1;
    let several = |first: usize, last: usize, cure: &str| {
        let (first, last) = (line_at(first), line_at(last));
        let [one, other] = [first, last].map(|number| unix.lines().nth(number - 1).unwrap_or_default());
        fail!(
            Invalid,
            "old occurs more than once in {path}, first at line {first} and last at line {last}:\n{one:.200}\n{other:.200}\n{cure}"
        )
    };
    let exact: Vec<_> = unix.match_indices(&old).map(|(at, _)| at..at + old.len()).collect();
    let (ranges, new, place) = match (&exact[..], unix.rfind(&old)) {
        ([first, _, ..], _) if *all == Some(true) => {
            let place = format!("in {} places from line {}", exact.len(), line_at(first.start));
            (exact, new, place)
        }
        ([first, ..], Some(last)) if first.start != last => {
            return several(
                first.start,
                last,
                "Give as old the whole line that is meant, or more. Set all only if every one is to change.",
            );
        }
        // A line that is deleted leaves no blank one.
        ([only, ..], _) if new.is_empty() && !old.ends_with('\n') && is_whole_lines(&unix, only) => (
            std::iter::once(only.start..only.end + 1).collect(),
            new,
            format!("at line {}", line_at(only.start)),
        ),
        ([only, ..], _) => {
            let (range, new) =
                loose::deepened(&unix, only.clone(), &old, &new).unwrap_or((only.clone(), new));
            (vec![range], new, format!("at line {}", line_at(only.start)))
        }
        ([], _) => match &loose::find(&unix, &old)[..] {
            [] => fail!(Invalid, "old does not occur in {path}. {}", nearest::advice(&unix, &old)),
            [only] => {
                let (range, new) = loose::fit(&unix, only.clone(), &old, &new);
                (
                    vec![range],
                    new,
                    format!("at line {} (where spacing or quotes differed)", line_at(only.start)),
                )
            }
            [first, .., last] => {
                let cure = format!("Copy it exactly, with more around it. {}", nearest::advice(&unix, &old));
                return several(first.start, last.start, &cure);
            }
        },
    };
    if text.len() + ranges.len().saturating_mul(new.len()) > MAX_RESULT_BYTES {
        fail!(TooLarge, "{path} would grow past {} MiB. Use a command to change it.", MAX_RESULT_BYTES >> 20);
    }
    *text = splice(text, &ranges, &new);
    Ok(place)
}

fn is_whole_lines(text: &str, range: &Range<usize>) -> bool {
    (range.start == 0 || text[..range.start].ends_with('\n')) && text[range.end..].starts_with('\n')
}

/// `ranges` count each CRLF as one byte.
fn splice(text: &str, ranges: &[Range<usize>], new: &str) -> String {
    let breaks: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    let pairs = text.match_indices("\r\n").enumerate();
    let pairs: Vec<usize> = pairs.map(|(removed, (at, _))| at - removed).collect();
    let in_original = |offset: usize| offset + pairs.partition_point(|&at| at < offset);
    let (mut edited, mut done, windows) = (String::new(), 0, new.replace('\n', "\r\n"));
    for range in ranges {
        let start = in_original(range.start);
        // In a file with both endings, the edited line decides.
        let nearest_break = breaks.get(breaks.partition_point(|&at| at < start)).or(breaks.last());
        let crlf = nearest_break.is_some_and(|&at| text[..at].ends_with('\r'));
        edited.extend([&text[done..start], if crlf { &windows } else { new }]);
        done = in_original(range.end);
    }
    edited + &text[done..]
}
