//! Checkpoints around a call that may change files. The call goes ahead even if none can be made.

use std::time::Duration;

use capabilities::checkpoints::Tree;
use capabilities::{Capability, Invocation};
use engine::{Changeable, Files};
use features::workspace::{self, checkpoints};
use futures_util::FutureExt;
use kernel::OperationId;
use kernel::capability::ToolOutput;
use kernel::checkpoint::Checkpoints;
use tokio_util::sync::CancellationToken;

use crate::queue::Priority;
use crate::{Result, Runtime, blocking};

/// How long a stop waits for the checkpoint of what its command had done.
const STOP_GRACE: Duration = Duration::from_millis(500);

pub(super) fn tree(runtime: &Runtime, files: &Files, workspace: &str) -> Tree {
    let store = workspace::checkpoints_folder(&runtime.facts);
    match &files.worktree {
        Some(name) => Tree::worktree(store, name),
        None => Tree::workspace(store, &files.branch, workspace.into()),
    }
}

/// Each checkpoint is recorded by itself, so none is lost with a call that fails, or with the host.
pub(super) async fn invoke(
    runtime: &Runtime,
    operation: &OperationId,
    capability: &dyn Capability,
    call: Invocation,
    files: Files,
) -> Result<ToolOutput> {
    let (tree, cancel) = (call.tree.clone(), call.cancel.clone());
    let checkpoint = async |only: Option<String>, message: String, stop: CancellationToken| {
        let tree = tree.clone();
        let made = blocking(move || tree.checkpoint(only.as_deref(), &message, &stop)).await;
        let failure = made.as_ref().err().filter(|_| !cancel.is_cancelled()).map(|it| it.message.clone());
        Checkpoints { own: made.ok(), failure, ..Checkpoints::default() }
    };
    if files.before {
        let (made, operation) =
            (checkpoint(None, "Before a change".into(), cancel.clone()).await, operation.clone());
        runtime.writer.submit(Priority::Report, move |cx| checkpoints::record(cx, &operation, &made)).await?;
    }
    let result = capability.invoke(call).await;
    let made = match (files.after, &result) {
        (None, Ok(output)) => output.checkpoints.clone(),
        (Some(Changeable::File(path)), Ok(_)) => {
            checkpoint(Some(path), format!("After {}", capability.descriptor().name), cancel.clone()).await
        }
        (Some(Changeable::Anything), _) => {
            let stop = CancellationToken::new();
            let mut after = std::pin::pin!(checkpoint(None, "After a command".into(), stop.clone()));
            tokio::select! {
                made = &mut after => made,
                () = cancel.cancelled().then(|()| tokio::time::sleep(STOP_GRACE)) => {
                    stop.cancel();
                    after.await
                }
            }
        }
        (_, Err(_)) => Checkpoints::default(),
    };
    if made != Checkpoints::default() {
        // It is queued at once, ahead of the call's result, and shares that commit if it can.
        let operation = operation.clone();
        runtime.writer.record("A checkpoint", move |cx| checkpoints::record(cx, &operation, &made));
    }
    result
}
