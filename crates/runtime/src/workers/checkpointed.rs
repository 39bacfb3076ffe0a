//! Checkpoints around a call that may change files. The call goes ahead even if none can be made.

use capabilities::checkpoints::Tree;
use capabilities::{Capability, Invocation};
use host::{Changeable, Files};
use kernel::GitOid;
use kernel::capability::ToolOutput;
use kernel::checkpoint::Checkpoints;

use crate::{Result, Runtime, blocking};

pub(super) fn tree(runtime: &Runtime, files: &Files, workspace: &str) -> Tree {
    let store = runtime.facts.checkpoints.clone();
    match &files.worktree {
        Some(name) => Tree::worktree(store, name),
        None => Tree::workspace(store, &files.agent.0, workspace.into()),
    }
}

pub(super) async fn invoke(
    capability: &dyn Capability,
    call: Invocation,
    files: Files,
) -> Result<ToolOutput> {
    let Some(changeable) = files.after else { return capability.invoke(call).await };
    let (tree, cancel) = (call.tree.clone(), call.cancel.clone());
    let checkpoint = async |only: Option<String>, message: String| -> Result<(GitOid, bool)> {
        let (tree, cancel) = (tree.clone(), cancel.clone());
        blocking(move || tree.checkpoint(only.as_deref(), &message, &cancel)).await
    };
    let before = match files.before {
        true => checkpoint(None, "Before a run".into()).await.map(|(oid, _)| Some(oid)),
        false => Ok(None),
    };
    let mut output = capability.invoke(call).await?;
    let made = async {
        let (before, only) =
            (before?, if let Changeable::File(path) = changeable { Some(path) } else { None });
        let (after, new) = checkpoint(only, format!("After {}", capability.descriptor().name)).await?;
        Result::Ok(Checkpoints { before, after: new.then_some(after), ..Checkpoints::default() })
    };
    output.checkpoints = made.await.unwrap_or_else(|failure: kernel::Failure| Checkpoints {
        failure: (!cancel.is_cancelled()).then_some(failure.message),
        ..Checkpoints::default()
    });
    Ok(output)
}
