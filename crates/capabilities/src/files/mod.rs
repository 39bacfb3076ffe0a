//! The tools that read and change the workspace.

pub mod browsing;
mod collect;
mod contents;
mod edit;
mod grep;
mod instructions;
mod lines;
mod listing;
pub(crate) mod nearest;
mod place;
mod read;
pub(crate) mod walk;
mod workspace;
mod write;

use std::time::Instant;

use futures_util::future::BoxFuture;
use kernel::Failure;
use kernel::authority::{Need, Right};
use kernel::capability::{Intent, ToolOutput};
use serde_json::Value;

use crate::Invocation;
pub use collect::Collect;
pub use edit::Edit;
pub use grep::Grep;
pub use instructions::{Instructions, instructions_in};
pub use lines::lines;
pub use listing::Listing;
pub use read::{Read, read_in};
pub(crate) use workspace::{Workspace, explain};
pub use write::{NewFile, Write};

fn intent(right: Right, path: &str) -> Result<Intent, Failure> {
    let normal = match crate::paths::normalise(path) {
        // It may lead to a granted folder, which only the call itself can tell.
        Err(outside) if right == Right::Read && outside.code == kernel::Code::NotAllowed => path.into(),
        normal => normal?,
    };
    let object = if path.starts_with('/') { path.to_owned() } else { normal };
    Ok(Intent {
        subject: Some(object.clone()),
        needs: vec![Need::new(right, object)],
        read_only: right == Right::Read,
        ..Intent::default()
    })
}

/// In place of a revision, for a file that does not exist.
const ABSENT: &str = "absent";

/// A write's precondition. `now` must have been taken with the workspace's writer in hand.
fn must_be_at(wanted: Option<&str>, now: Option<&str>, path: &str) -> Result<(), Failure> {
    match (wanted, now.unwrap_or(ABSENT)) {
        (Some(wanted), now) if wanted != now => {
            kernel::fail!(
                Conflict,
                "{path} is not at the revision that was given, so nothing was written. Read it again."
            )
        }
        _ => Ok(()),
    }
}

/// A model names no revision: the host knows what it has seen.
fn without_precondition(input: &Value) -> Value {
    let mut input = input.clone();
    input["properties"].as_object_mut().map(|arguments| arguments.shift_remove("if_revision"));
    input
}

fn in_workspace<T: Into<ToolOutput> + Send + 'static>(
    call: Invocation,
    work: impl FnOnce(Workspace, &Value) -> Result<T, Failure> + Send + 'static,
) -> BoxFuture<'static, Result<ToolOutput, Failure>> {
    let deadline = Instant::now().checked_add(call.timeout);
    let job = move || work(Workspace::open(call.workspace, call.cancel, deadline)?, &call.args);
    Box::pin(async move { crate::blocking(job).await.map(Into::into) })
}

/// About `bytes` of a line, around the offset `at`.
fn excerpt(line: &str, at: usize, bytes: usize) -> String {
    let start = line.floor_char_boundary(at.saturating_sub(bytes / 3).min(line.len().saturating_sub(bytes)));
    let end = line.floor_char_boundary(start + bytes);
    let dots = |cut| if cut { "…" } else { "" };
    [dots(start > 0), &line[start..end], dots(end < line.len())].concat()
}

/// Makes all that has been written to that path's disk durable. That is far quicker than a sync of each of many files.
pub fn sync_disk(path: &std::path::Path) -> std::io::Result<()> {
    let within = std::fs::File::open(path)?;
    #[cfg(target_os = "linux")]
    rustix::fs::syncfs(&within)?;
    #[cfg(not(target_os = "linux"))]
    rustix::fs::sync();
    within.sync_all()
}
