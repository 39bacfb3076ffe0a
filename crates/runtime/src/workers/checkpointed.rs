//! Checkpoints around a call that may change files. The call goes ahead even if none can be made.

use std::sync::Arc;
use std::time::Duration;

use capabilities::Invocation;
use capabilities::checkpoints::{Changed, Tree};
use engine::{Changeable, Files};
use features::workspace::checkpoints;
use futures_util::FutureExt;
use kernel::capability::{ToolOutput, WorksOn};
use kernel::checkpoint::Checkpoints;
use tokio_util::sync::CancellationToken;

use crate::queue::Priority;
use crate::{Result, Runtime, blocking};

/// How long a stop waits for the checkpoint of what its command had done.
const STOP_GRACE: Duration = Duration::from_millis(500);

pub(super) fn tree(runtime: &Runtime, files: &Files, workspace: &str) -> Tree {
    let store = runtime.checkpoints.clone();
    match &files.worktree {
        Some(name) => Tree::worktree(store, name),
        None => Tree::workspace(store, &files.branch, workspace.into()),
    }
}

/// Each checkpoint is recorded by itself, so none is lost with a call that fails, or with the host.
pub(super) async fn invoke<F: Future<Output = Result<ToolOutput>>>(
    runtime: &Arc<Runtime>,
    (name, works_on): (&str, WorksOn),
    call: Invocation,
    Files { before, latest, after, .. }: Files,
    work: impl FnOnce(Invocation) -> F,
) -> Result<ToolOutput> {
    let operation = &call.operation.clone();
    let (tree, cancel) = (call.tree.clone(), call.cancel.clone());
    let failed = |failure: kernel::Failure| Checkpoints {
        failure: (!cancel.is_cancelled()).then_some(failure),
        ..Checkpoints::default()
    };
    let (only, mut found) =
        (after.clone().and_then(|it| if let Changeable::File(path) = it { Some(path) } else { None }), None);
    if before {
        let (tree, only, stop, is_first) = (tree.clone(), only.clone(), cancel.clone(), latest.is_none());
        let made =
            blocking(
                move || if is_first { tree.as_found(&stop) } else { tree.before(only.as_deref(), &stop) },
            )
            .await;
        found = made.as_ref().ok().cloned();
        if found != latest || found.is_none() {
            let (made, operation) = (
                made.clone()
                    .map_or_else(failed, |oid| Checkpoints { own: Some(oid), ..Checkpoints::default() }),
                operation.clone(),
            );
            runtime
                .writer
                .submit(Priority::Report, move |cx| checkpoints::record(cx, &operation, &made))
                .await?;
        }
        // A restore goes ahead only if it can be undone.
        if works_on == WorksOn::Checkpoint {
            made?;
        }
    }
    let began = std::time::SystemTime::now();
    let result = work(call).await;
    let made = match (after.zip(found), &result) {
        (None, Ok(output)) => output.checkpoints.clone(),
        (None | Some((Changeable::File(_), _)), Err(_)) => Checkpoints::default(),
        (Some((Changeable::AmongOthers, _)), _) => {
            let unsaved = blocking(move || tree.lost_since(began)).await;
            unsaved.map_or_else(failed, |unsaved| Checkpoints { unsaved, ..Checkpoints::default() })
        }
        (Some((_, found)), _) => {
            let (stop, message) = (CancellationToken::new(), format!("After {name}"));
            let token = stop.clone();
            let mut after =
                std::pin::pin!(blocking(move || tree.after(&found, only.as_deref(), &message, &token)));
            let made = tokio::select! {
                made = &mut after => made,
                () = cancel.cancelled().then(|()| tokio::time::sleep(STOP_GRACE)) => {
                    stop.cancel();
                    after.await
                }
            };
            made.map_or_else(failed, |Changed { between, unsaved }| Checkpoints {
                changed: (between[0] != between[1]).then_some(between),
                unsaved,
                ..Checkpoints::default()
            })
        }
    };
    if made != Checkpoints::default() {
        // It is queued at once, ahead of the call's result, and shares that commit if it can.
        let operation = operation.clone();
        runtime.writer.record("A checkpoint", move |cx| checkpoints::record(cx, &operation, &made));
    }
    if before && runtime.checkpoints.is_crowded() {
        let runtime = runtime.clone();
        tokio::spawn(async move { runtime.tidy_if_due().await });
    }
    result
}
