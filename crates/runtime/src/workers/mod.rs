//! Carries out the actions that a commit has released, and reports back to the writer.

mod checkpointed;
mod commands;
pub(crate) mod doubted;
mod image;
mod install;
mod model;
mod probe;
mod pull;
mod retrieval;
mod step;
mod tool;

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use engine::flow::control::progress;
use engine::flow::settle;
use engine::{Action, Dispatch, Halt, Job, Report};
use features::erasure::Begun;
use features::mcp::questions::OwnersAnswer;
use futures_util::FutureExt;
pub(crate) use install::InstallSkill;
use kernel::model::AttemptFailure;
use kernel::{Code, Failure, RunId};
pub(crate) use probe::TestModel;
pub(crate) use pull::PullModel;
pub(crate) use step::within as step_within;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::drafts::Drafting;
use crate::queue::Priority;
use crate::{Runtime, bug, lock};

/// How long a shutdown waits for tools to finish, and then for them to stop.
const GRACE: Duration = Duration::from_secs(3);

pub(crate) struct Workers {
    pub tokio: Handle,
    stops: Mutex<HashMap<Halt, Stop>>,
    models: TaskTracker,
    tools: TaskTracker,
    /// Stops every model call. Nothing is lost by that, as the next start asks again.
    hang_up: CancellationToken,
    entries: model::Recent,
    commands: commands::Commands,
}

#[derive(Clone)]
struct Stop {
    token: CancellationToken,

    ends_with: Arc<[RunId]>,
}

impl Workers {
    pub fn new() -> Self {
        Self {
            tokio: Handle::current(),
            stops: Mutex::default(),
            models: TaskTracker::new(),
            tools: TaskTracker::new(),
            hang_up: CancellationToken::new(),
            entries: model::Recent::default(),
            commands: commands::Commands::default(),
        }
    }

    pub fn signal(&self, signal: &Halt) {
        if let Some(stop) = lock(&self.stops).get(signal) {
            stop.token.cancel();
        }
    }

    /// Ends what a stop that has been queued is sure to end, since the writer may be waiting for the disk. With no run, it is of all.
    pub fn stop_ahead(&self, run: Option<&RunId>) {
        let is_ended = |stop: &&Stop| stop.ends_with.iter().any(|it| run.is_none_or(|run| run == it));
        lock(&self.stops).values().filter(is_ended).for_each(|stop| stop.token.cancel());
    }

    pub fn is_busy(&self) -> bool {
        !lock(&self.stops).is_empty()
    }

    pub async fn drain(&self) {
        self.hang_up.cancel();
        let _ = (self.models.close(), self.tools.close());
        if tokio::time::timeout(GRACE, self.tools.wait()).await.is_err() {
            lock(&self.stops).values().for_each(|stop| stop.token.cancel());
        }
        // What does not stop even then is left to recovery, as after a crash.
        let _ =
            tokio::time::timeout(GRACE, async { tokio::join!(self.tools.wait(), self.models.wait()) }).await;
    }

    /// Texts have changed, which they otherwise never do.
    pub fn forget_prompts(&self) {
        self.entries.clear();
    }

    fn listen(&self, signal: Halt, token: CancellationToken, ends_with: &[RunId]) -> Stop {
        lock(&self.stops)
            .entry(signal)
            .insert_entry(Stop { token, ends_with: ends_with.into() })
            .get()
            .clone()
    }
}

/// Runs on the writer's thread, so a worker can be stopped before the next command is looked at.
pub(crate) fn perform(runtime: &Arc<Runtime>, action: Action) {
    let (workers, runtime) = (&runtime.workers, runtime.clone());
    match action {
        Action::Halt(signal) => workers.signal(&signal),
        Action::Listen => runtime.listeners.changed.notify_one(),
        Action::Own(part) if part.is::<Begun>() => crate::erasing::begun(runtime),
        Action::Own(part) => part
            .downcast()
            .into_iter()
            .for_each(|it: Box<OwnersAnswer>| runtime.servers.answer(it.question, it.reply)),
        Action::HideDrafts(run) => runtime.drafts.hide(&run),
        Action::Step(step) => {
            let stop = workers.listen(Halt::Interrupt(step.token.clone()), CancellationToken::new(), &[]);
            workers.tokio.spawn(step::run(runtime, *step, stop.token));
        }
        Action::Dispatch(dispatch) => {
            let (tracker, token) = match dispatch.job {
                Job::Model(_) => (&workers.models, workers.hang_up.child_token()),
                Job::Tool(_) => (&workers.tools, CancellationToken::new()),
            };
            let stop = workers.listen(Halt::Cancel(dispatch.operation.clone()), token, &dispatch.ends_with);
            tracker.spawn_on(work(runtime, *dispatch, stop.token), &workers.tokio);
        }
    }
}

async fn work(runtime: Arc<Runtime>, dispatch: Dispatch, cancel: CancellationToken) {
    let (draft, began) = (Arc::new(Drafting::begin(&runtime, &dispatch)), Instant::now());
    let Dispatch { operation, attempt, run, waiting, job, .. } = dispatch;
    let shown =
        waiting.and_then(|waiting| crate::chats::show(&runtime, run.clone(), operation.clone(), waiting));
    let took_us = || began.elapsed().as_micros() as u64;

    let is_model = matches!(job, Job::Model(_));
    let attempting = async {
        if let Some(stand_in) = &runtime.assembly.stand_in
            && let Some(report) = stand_in.answer(&runtime, (&operation, &run, &job), &cancel).await
        {
            return report;
        }
        match job {
            Job::Model(job) => {
                let mut first_us = None;
                let on_content = || first_us = first_us.or_else(|| Some(took_us()));
                let gauge = models::Gauge::default();
                let result = tokio::select! {
                    result = model::call(&runtime, &job, (&draft, &gauge), &cancel, on_content) => result,
                    never = model::report_progress(&runtime, &operation, attempt, &gauge) => never,
                };
                Report::Model { result, meter: gauge.read(), first_us, took_us: took_us() }
            }
            Job::Tool(job) => {
                let result =
                    tool::call(&runtime, *job, (operation.clone(), run), draft.clone(), cancel).await;
                Report::Tool { result, took_us: took_us() }
            }
        }
    };
    let report = AssertUnwindSafe(attempting)
        .catch_unwind()
        .await
        .unwrap_or_else(|_| after_panic(is_model, took_us()));
    drop(shown);
    lock(&runtime.workers.stops).remove(&Halt::Cancel(operation.clone()));
    let (id, ended) = (operation.clone(), runtime.now());
    if let Err(failure) = runtime
        .writer
        .submit(Priority::Report, move |cx| {
            progress::witness(cx, &id, ended)?;
            settle::finish(cx, &id, attempt, &report)
        })
        .await
    {
        tracing::error!("The result of {operation} was not recorded: {failure}");
    }
}

/// Without a report the operation would stay in flight, and no stop could end it.
fn after_panic(is_model: bool, took_us: u64) -> Report {
    if is_model {
        let result = Err(AttemptFailure::charged(bug("a model call panicked")));
        return Report::Model { result, meter: Default::default(), first_us: None, took_us };
    }
    Report::Tool { result: Err(Failure::new(Code::OutcomeUnknown, bug("a tool panicked").message)), took_us }
}
