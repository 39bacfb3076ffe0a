//! What a trial has in place of the world. Whatever is not named as real here is never done.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use capabilities::{Capability, Invocation};
use engine::state::conversations::prompt;
use engine::{Job, ModelInput, ModelJob, Report, ToolJob};
use features::mcp::calls::Connector;
use features::memory::retrieval::jobs::RetrievalJob;
use features::trials::{inside, trace};
use futures_util::future::BoxFuture;
use kernel::authority::Need;
use kernel::capability::{Contract, Descriptor, Intent, ToolOutput};
use kernel::capability::{InTrial, WorksOn};
use kernel::executor::Executor;
use kernel::isolation::{EnvironmentKind, Network};
use kernel::model::{AttemptFailure, Reply};
use kernel::{Code, Failure, OperationId, RunId, fail};
use runtime::StandIn;
use runtime::{Result, Runtime, lock};
use serde_json::Value;
use tokio_util::sync::CancellationToken;
use wire::{CapabilityMode, Mishap, Substitute};

use crate::checks;
use crate::trial::drive::Sitting;

pub struct World {
    /// All that the trial's calls may touch lies in it.
    folder: PathBuf,
    /// The real home's, where a provider reads its own files.
    providers: PathBuf,
    substitutes: Vec<Substitute>,
    /// Present while it is driven.
    pub sitting: Mutex<Option<Arc<Sitting>>>,
}

impl World {
    pub fn new(folder: PathBuf, providers: PathBuf, substitutes: Vec<Substitute>) -> Self {
        Self { folder, providers, substitutes, sitting: Mutex::default() }
    }

    pub fn mode(&self, tool: &str, in_trial: InTrial) -> CapabilityMode {
        match () {
            () if in_trial == InTrial::Sunk
                || self.substitutes.iter().any(|it| it.tool.eq_ignore_ascii_case(tool)) =>
            {
                CapabilityMode::Substituted
            }
            () if in_trial != InTrial::Absent => CapabilityMode::Real,
            () => CapabilityMode::Unsupported,
        }
    }

    /// Whether the trial's own workers may do a job.
    pub fn is_real(&self, job: &ToolJob) -> bool {
        let own = |path: &String| Path::new(path).starts_with(&self.folder);
        let provider = job.part::<Connector>().and_then(|it| it.server.artifact.as_ref());
        let installed =
            |path: &String| provider.is_some_and(|id| self.providers.join(&id.0) == Path::new(path));
        let confined = job.confinement.as_ref().is_none_or(|it| {
            it.environment != EnvironmentKind::Unconfined
                && it.network == Network::default()
                && it.readable.iter().all(|path| own(path) || installed(path))
                && it.writable.iter().all(own)
        });
        let known = match job.executor {
            Executor::Retrieval(..) => {
                matches!(job.part(), Some(RetrievalJob::Search { embedder: None, .. }))
            }
            Executor::Server(_) => provider.is_some() && job.confinement.is_some(),
            // The build of a provider runs commands of its own, with the network.
            Executor::Program(_) => job.confinement.is_none(),
            Executor::Worker
            | Executor::Host
            | Executor::Erasure
            | Executor::Image(_)
            | Executor::Command(_)
            | Executor::Chat(_)
            | Executor::Skill(_) => job.traits.in_trial != InTrial::Absent,
        };
        known && confined && own(&job.workspace)
    }

    pub fn substitute(&self, job: &ToolJob) -> Option<Result<ToolOutput>> {
        let values = trace::values(&job.args);
        let fits = |it: &&Substitute| {
            it.tool.eq_ignore_ascii_case(&job.capability)
                && it.with.as_ref().is_none_or(|with| checks::fits(with, &values))
        };
        let Substitute { result, fails, .. } = self.substitutes.iter().find(fits)?;
        let failure = |code, usual: &str| Failure::new(code, if result.is_empty() { usual } else { result });
        Some(match fails {
            None => {
                let only_looks =
                    matches!(job.traits.works_on, WorksOn::FileText | WorksOn::FileSearch | WorksOn::WebPage);
                let exit_code = (job.confinement.is_some() && !only_looks).then_some(0);
                Ok(ToolOutput { exit_code, ..result.clone().into() })
            }
            Some(Mishap::Failed) => Err(failure(Code::Failed, "It failed.")),
            Some(Mishap::Unknown) => Err(failure(
                Code::OutcomeUnknown,
                "The connection was lost, so nobody knows whether it took effect. Check before you repeat it.",
            )),
        })
    }

    /// With no result, it is done for real.
    pub fn tool(&self, job: &ToolJob) -> Option<Result<ToolOutput>> {
        self.substitute(job).or_else(|| (!self.is_real(job)).then(|| Err(unsupported(&job.capability))))
    }
}

pub fn unsupported(tool: &str) -> Failure {
    let message =
        format!("This is a trial, which reaches nothing outside. It has no substitute for this `{tool}`.");
    Failure::new(Code::NotSupported, message)
}

impl StandIn for World {
    fn answer<'a>(
        &'a self,
        trial: &'a Arc<Runtime>,
        (operation, run, job): (&'a OperationId, &'a RunId, &'a Job),
        cancel: &'a CancellationToken,
    ) -> BoxFuture<'a, Option<Report>> {
        Box::pin(async move {
            let (sitting, began) = (lock(&self.sitting).clone(), Instant::now());
            let took_us = || began.elapsed().as_micros() as u64;
            let asked = Asked { trial, operation, run, cancel };
            match job {
                Job::Tool(job) => {
                    let result = match sitting.as_ref().and_then(|sitting| sitting.tape.as_ref()) {
                        Some(tape) => tape.tool(self, asked, job).await,
                        None => self.tool(job),
                    };
                    Some(Report::Tool { result: result?, took_us: took_us() })
                }
                Job::Model(job) => {
                    // The real run has already tried again as often as it may.
                    let unsent = |failure| AttemptFailure::free(Failure { retry: false, ..failure });
                    let result = think(sitting.as_deref(), asked, job).await.map_err(unsent);
                    Some(Report::Model {
                        result,
                        meter: Default::default(),
                        first_us: None,
                        took_us: took_us(),
                    })
                }
            }
        })
    }
}

#[derive(Clone, Copy)]
pub struct Asked<'a> {
    pub trial: &'a Arc<Runtime>,
    pub operation: &'a OperationId,
    pub run: &'a RunId,
    pub cancel: &'a CancellationToken,
}

async fn think(sitting: Option<&Sitting>, asked: Asked<'_>, job: &ModelJob) -> Result<Reply> {
    let (Some(sitting), ModelInput::Prompt(named)) = (sitting, &job.input) else {
        return Err(unsupported("model call"));
    };
    if let Some(tape) = &sitting.tape
        && let Some(recorded) = tape.model(asked, named).await?
    {
        return recorded;
    }
    if sitting.calls.fetch_add(1, Ordering::Relaxed) >= sitting.max_calls {
        fail!(
            Failed,
            "An attempt at a case may make {} model calls (evaluation.attempt_calls).",
            sitting.max_calls
        );
    }
    let (named, operation) = (named.clone(), asked.operation.clone());
    let read = move |_: &Runtime, db: &store::Db| {
        let request = prompt::assemble(db, &named, &mut prompt::Entries::default())?;
        Ok((inside::model_of(db, &operation)?, (request, inside::tokens_in(db, &named)?)))
    };
    let (model, request) = asked.trial.read(read).await?;
    let reply = sitting.driver.ask((model, job.endpoint.max_output), request, asked.cancel).await;
    if let Err(failure) = &reply
        && failure.code != Code::ContextTooLong
        && !asked.cancel.is_cancelled()
    {
        lock(&sitting.fault).get_or_insert_with(|| failure.clone());
    }
    reply
}

/// The same contract, so that a model is offered the same tools. Only what is real keeps its executor.
pub fn in_a_trial(capability: &Arc<dyn Capability>) -> Arc<dyn Capability> {
    match capability.descriptor().traits.in_trial != InTrial::Absent {
        true => capability.clone(),
        false => Arc::new(Absent(capability.clone())),
    }
}

struct Absent(Arc<dyn Contract>);

impl Contract for Absent {
    fn descriptor(&self) -> &Descriptor {
        self.0.descriptor()
    }

    fn intent(&self, args: &Value) -> Result<Intent> {
        self.0.intent(args)
    }

    fn usual_need(&self) -> Option<Need> {
        self.0.usual_need()
    }
}

impl Capability for Absent {
    fn invoke(&self, _: Invocation) -> BoxFuture<'_, Result<ToolOutput>> {
        Box::pin(async { Err(unsupported(&self.descriptor().name)) })
    }
}

/// A channel that reaches nobody. What it has taken is read from the trial's ledger.
pub const SINK: channels::Kind = channels::Kind {
    name: inside::SINK,
    title: "A trial's sink",
    steps: &[],
    to_paste: None,
    settings: &[],
    // A trial's webhooks need some secret to name.
    secrets: &[channels::Secret { name: "key", label: "Key" }],
    abilities: &[],
    prefix: '/',
    limits: channels::Limits { text: usize::MAX, caption: usize::MAX, file: 50 },
    account: |_| None,
    open: |_| Ok(Box::new(Sink)),
};

struct Sink;

#[async_trait::async_trait]
impl channels::Service for Sink {
    fn repeats(&self) -> channels::Repeats {
        channels::Repeats::Dropped
    }

    async fn post(&self, post: &channels::Post<'_>) -> std::result::Result<String, channels::Fault> {
        Ok(post.key.clone())
    }
}
