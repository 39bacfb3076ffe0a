//! One attempt at a tool call.

use std::sync::Arc;
use std::time::Duration;

use capabilities::{Invocation, Sandbox};
use engine::{Part, ToolJob};
use features::chats::outbound::Recipient;
use kernel::capability::{Effect, ToolOutput, WorksOn};
use kernel::executor::Executor;
use kernel::{OperationId, RunId};
use tokio_util::sync::CancellationToken;

use super::checkpointed;
use super::commands::{self, Running};
use super::doubted::Doubted;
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
    match &mut result {
        Ok(output) => runtime.vault.scrubber().in_place(&mut output.text),
        Err(failure) => runtime.vault.scrubber().cut_off(&mut failure.message),
    }
    result
}

async fn invoke(
    runtime: &Arc<Runtime>,
    mut job: ToolJob,
    (operation, run): (OperationId, RunId),
    draft: Arc<Drafting>,
    cancel: CancellationToken,
) -> Result<ToolOutput> {
    if let Some(part) = job.take_part() {
        return crate::skills::read(runtime.skills(), part, job.args, cancel).await;
    }
    let (route, is_far) = (job.take_part::<Recipient>(), job.is_far());
    if let Some(locator) = job.stored.clone().filter(|_| route.is_none()) {
        return runtime.read(move |_, db| capabilities::lines(&db.text(&locator)?, &job.args)).await;
    }
    let ToolJob {
        capability,
        executor,
        part,
        args,
        workspace,
        mut files,
        traits,
        timeout_ms,
        stored,
        mut confinement,
        reach,
        secrets,
        seen,
        background,
    } = job;
    let tree = checkpointed::tree(runtime, &files, &workspace);
    let workspace = tree.folder.clone();
    if files.worktree.is_none() && !workspace.is_dir() {
        std::fs::create_dir_all(&workspace).map_err(cannot_use(&workspace))?;
    }
    let worker = runtime.assembly.capabilities.iter().find(|it| it.descriptor().name == capability);
    let effect = worker.map(|it| &it.descriptor().effect);
    let is_command = effect == Some(&Effect::Spawn);
    let marked = confinement.as_mut().map(|it| std::mem::take(&mut it.marked)).unwrap_or_default();
    let (running, input) = is_command.then(|| Running::begin(runtime, &operation, background)).unzip();
    let sandbox = confinement.map(|confinement| Sandbox {
        environment: confinement.environment,
        private: runtime.home.private_folder(&confinement.private),
        readable: confinement.readable.into_iter().map(Into::into).collect(),
        writable: confinement.writable.into_iter().map(Into::into).collect(),
        hidden: runtime.assembly.real_home.as_ref().unwrap_or(&runtime.home.path).clone(),
        network: confinement.network,
        memory_bytes: confinement.memory_bytes,
        processes: confinement.processes,
        elsewhere: confinement.elsewhere,
        time_zone: confinement.time_zone,
        clock_shift: clock_shift(runtime),
        committer: (confinement.is_owners && is_command)
            .then(capabilities::isolation::owners_git_identity)
            .flatten(),
    });
    let route = route.map(|Recipient { channel, address, keys, again }| {
        let channel = crate::chats::line(runtime, channel, &keys)?;
        let speech = stored.map(|audio| super::model::stored_audio(runtime, &audio)).transpose()?;
        Ok(capabilities::messages::Route {
            channel,
            since: store::minted(&operation.0),
            again,
            address,
            operation: operation.clone(),
            run: run.clone(),
            speech,
        })
    });
    let only = args["path"].as_str().filter(|_| traits.works_on == WorksOn::FileChange).map(String::from);
    #[cfg_attr(not(target_os = "linux"), expect(unused_mut))]
    let mut doubted = match marked.is_empty() {
        true => Doubted::begin(runtime, &operation, std::mem::take(&mut files.doubted)).await?,
        false => Some(Doubted::in_case(runtime, &operation, &workspace).await?),
    };
    let folder = tree.clone();
    let progress = draft.clone();
    let invocation = Invocation {
        operation: operation.clone(),
        secrets: secrets
            .iter()
            .map(|secret| Ok((secret.name.clone(), runtime.vault.unseal(secret)?)))
            .collect::<Result<_>>()?,
        input: input.flatten(),
        output: Arc::new(move |piece| {
            draft.add(Strand::Said, piece);
            running.iter().for_each(|running| running.add(piece));
        }),
        progress: Arc::new(move |what, done, total| progress.progress(wire::Progress { what, done, total })),
        timeout: Duration::from_millis(timeout_ms),
        origins: reach.origins,
        named: reach.named,
        denied: reach.denied,
        route: route.transpose()?,
        run,
        args,
        workspace,
        tree,
        cancel,
        sandbox,
        seen,
    };
    let work = |invocation: Invocation| async move {
        match executor {
            Executor::Program(_) => {
                crate::programs::run(runtime, operation, prepared(part)?, invocation).await
            }
            Executor::Retrieval(..) => super::retrieval::run(runtime, prepared(part)?, invocation).await,
            Executor::Image(_) => super::image::make(runtime, prepared(part)?, invocation).await,
            Executor::Erasure => {
                let id = invocation.args["id"].as_str().unwrap_or_default().into();
                crate::erasing::for_run(runtime, invocation.run, id, invocation.cancel).await.map(Into::into)
            }
            Executor::Server(_) => crate::servers::call(runtime, prepared(part)?, invocation).await,
            Executor::Command(id) => commands::talk(runtime, &id, invocation).await.map(Into::into),
            Executor::Worker | Executor::Chat(_) | Executor::Host | Executor::Skill(_) => match worker {
                Some(worker) if is_far => {
                    capabilities::far::invoke(
                        &worker.descriptor().name,
                        effect != Some(&Effect::Read),
                        invocation,
                    )
                    .await
                }
                Some(worker) => worker.invoke(invocation).await,
                None => Err(bug("an admitted capability has no executor")),
            },
        }
    };
    let watched = |invocation| async {
        // It is as large as the largest executor, and each wrapper would hold it several times on the stack.
        let work = Box::pin(work(invocation));
        #[cfg(target_os = "linux")]
        if let Some(doubted) = &mut doubted {
            return doubted.if_it_reads(runtime, &marked, work).await;
        }
        work.await
    };
    let result =
        checkpointed::invoke(runtime, (&capability, traits.works_on), invocation, files, watched).await;
    if let Some(doubted) = doubted {
        doubted.end(runtime, folder, only).await?;
    }
    result
}

/// In seconds, rounded up, so that no command sees a time before its trial's.
fn clock_shift(runtime: &Runtime) -> i64 {
    match runtime.facts.is_trial {
        true => (runtime.now() - jiff::Timestamp::now().as_millisecond() + 999).div_euclid(1000),
        false => 0,
    }
}

fn prepared<T: 'static>(part: Option<Part>) -> Result<T> {
    part.and_then(|part| part.downcast().ok())
        .map(|part| *part)
        .ok_or_else(|| bug("a call was not prepared for its executor"))
}
