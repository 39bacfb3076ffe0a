//! The tools that read and change the workspace.

mod collect;
mod edit;
mod instructions;
mod listing;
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
pub use instructions::Instructions;
pub use listing::Listing;
pub use read::{Read, lines};
pub(crate) use workspace::Workspace;
pub use write::Write;

const BOM: char = '\u{feff}';

fn intent(right: Right, path: &str) -> Result<Intent, Failure> {
    let normal = workspace::normalise(path)?;
    let object = if path.starts_with('/') { path.to_owned() } else { normal };
    Ok(Intent {
        subject: Some(object.clone()),
        needs: vec![Need::new(right, object)],
        read_only: right == Right::Read,
        ..Intent::default()
    })
}

async fn on_thread<T: Send + 'static>(
    call: Invocation,
    work: impl FnOnce(&Workspace, &Value) -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    let deadline = Instant::now().checked_add(call.timeout);
    let job = move || work(&Workspace::open(call.workspace, call.cancel, deadline)?, &call.args);
    crate::blocking(job).await
}

fn in_workspace<T: Into<ToolOutput> + Send + 'static>(
    call: Invocation,
    work: impl FnOnce(&Workspace, &Value) -> Result<T, Failure> + Send + 'static,
) -> BoxFuture<'static, Result<ToolOutput, Failure>> {
    Box::pin(async move { on_thread(call, work).await.map(Into::into) })
}

fn plain(bytes: &[u8]) -> String {
    kernel::text::plain(&String::from_utf8_lossy(bytes))
}
