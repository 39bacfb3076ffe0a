//! One attempt at a tool call.

use std::sync::Arc;
use std::time::Duration;

use capabilities::{Invocation, Sandbox};
use host::ToolJob;
use kernel::capability::ToolOutput;
use kernel::{OperationId, RunId};
use tokio_util::sync::CancellationToken;

use super::checkpointed;
use crate::drafts::{Drafting, Strand};
use crate::home::cannot_use;
use crate::{Result, Runtime, bug};

pub(super) async fn call(
    runtime: &Arc<Runtime>,
    job: ToolJob,
    of: (OperationId, RunId),
    draft: Arc<Drafting>,
    cancel: CancellationToken,
) -> Result<ToolOutput> {
    let mut result = invoke(runtime, job, of, draft, cancel).await;
    runtime.vault.scrubber().in_place(match &mut result {
        Ok(output) => &mut output.text,
        Err(failure) => &mut failure.message,
    });
    result
}

async fn invoke(
    runtime: &Arc<Runtime>,
    job: ToolJob,
    (operation, run): (OperationId, RunId),
    draft: Arc<Drafting>,
    cancel: CancellationToken,
) -> Result<ToolOutput> {
    let ToolJob {
        capability,
        args,
        workspace,
        files,
        timeout_ms,
        stored,
        confinement,
        reach,
        route,
        secrets,
        connector,
        skill,
        seen,
        errand,
        program,
    } = job;
    if let Some(locator) = stored.clone().filter(|_| route.is_none()) {
        return runtime.read(move |_, db| capabilities::lines(&db.text(&locator)?, &args)).await;
    }
    if let Some(part) = skill {
        return crate::skills::read(runtime.skills(), part, args, cancel).await;
    }
    let tree = checkpointed::tree(runtime, &files, &workspace);
    let workspace = tree.folder.clone();
    if files.worktree.is_none() && !workspace.is_dir() {
        std::fs::create_dir_all(&workspace).map_err(cannot_use(&workspace))?;
    }
    let sandbox = confinement.map(|confinement| Sandbox {
        environment: confinement.environment,
        private: runtime.home.private_folder(&confinement.private),
        readable: confinement.readable.into_iter().map(Into::into).collect(),
        writable: confinement.writable.into_iter().map(Into::into).collect(),
        hidden: runtime.assembly.real_home.as_ref().unwrap_or(&runtime.home.path).clone(),
        network: confinement.network,
        memory_bytes: confinement.memory_bytes,
        processes: confinement.processes,
    });
    let route = route.map(|(channel, address, secret)| {
        let (channel, link) = crate::listeners::link(runtime, channel, &secret)?;
        let speech = stored.map(|audio| super::model::stored_audio(runtime, &audio)).transpose()?;
        Ok(capabilities::messages::Route {
            channel,
            link,
            address,
            operation: operation.clone(),
            run: run.clone(),
            speech,
        })
    });
    let progress = draft.clone();
    let invocation = Invocation {
        operation: operation.clone(),
        secrets: secrets
            .iter()
            .map(|secret| Ok((secret.name.clone(), runtime.vault.unseal(secret)?)))
            .collect::<Result<_>>()?,
        output: Arc::new(move |piece| draft.add(Strand::Said, piece)),
        progress: Arc::new(move |what, done, total| progress.progress(wire::Progress { what, done, total })),
        timeout: Duration::from_millis(timeout_ms),
        origins: reach.origins,
        named: reach.named,
        route: route.transpose()?,
        run,
        args,
        workspace,
        tree,
        cancel,
        sandbox,
        seen,
    };
    if let Some(job) = program {
        return crate::programs::run(runtime, operation, job, invocation).await;
    }
    if let Some(errand) = errand {
        return super::errands::run(runtime, errand, invocation).await;
    }
    if let Some(connector) = connector {
        return crate::servers::call(runtime, connector, invocation).await;
    }
    let capability = runtime.assembly.capabilities.iter().find(|it| it.descriptor().name == capability);
    checkpointed::invoke(
        runtime,
        &operation,
        &**capability.ok_or_else(|| bug("an admitted capability has no executor"))?,
        invocation,
        files,
    )
    .await
}
