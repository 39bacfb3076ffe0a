//! Carries out the actions that a commit has released, and reports back to the writer.

mod model;
mod pull;
mod step;
mod tool;

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use futures_util::FutureExt;
use host::{Action, Dispatch, Job, Report, Signal};
use kernel::model::AttemptFailure;
use kernel::{Code, Failure};
pub(crate) use pull::PullModel;
pub(crate) use step::default_revision;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use crate::drafts::Drafting;
use crate::writer::Priority;
use crate::{Runtime, bug, lock};

pub(crate) struct Workers {
    tokio: Handle,
    stops: Mutex<HashMap<Signal, Stop>>,
    programs: step::Programs,
    entries: model::Recent,
}

/// The flag is for a VM, which cannot await the token.
#[derive(Clone, Default)]
struct Stop {
    token: CancellationToken,
    flag: Arc<AtomicBool>,
}

impl Workers {
    pub fn new() -> Self {
        Self {
            tokio: Handle::current(),
            stops: Mutex::default(),
            programs: step::Programs::default(),
            entries: model::Recent::default(),
        }
    }

    pub fn signal(&self, signal: &Signal) {
        if let Some(stop) = lock(&self.stops).get(signal) {
            stop.flag.store(true, Ordering::Relaxed);
            stop.token.cancel();
        }
    }

    fn listen(&self, signal: Signal) -> Stop {
        lock(&self.stops).entry(signal).insert_entry(Stop::default()).get().clone()
    }
}

/// Runs on the writer's thread, so a worker can be stopped before the next command is looked at.
pub(crate) fn perform(runtime: &Arc<Runtime>, action: Action) {
    let (workers, runtime) = (&runtime.workers, runtime.clone());
    match action {
        Action::Signal(signal) => workers.signal(&signal),
        Action::Step(step) => {
            let stop = workers.listen(Signal::Interrupt(step.token.clone()));
            workers.tokio.spawn_blocking(move || step::run(&runtime, *step, &stop));
        }
        Action::Dispatch(dispatch) => {
            let stop = workers.listen(Signal::Cancel(dispatch.operation.clone()));
            workers.tokio.spawn(work(runtime, *dispatch, stop.token));
        }
    }
}

async fn work(runtime: Arc<Runtime>, dispatch: Dispatch, cancel: CancellationToken) {
    let (draft, began) = (Arc::new(Drafting::begin(&runtime, &dispatch)), Instant::now());
    let Dispatch { operation, attempt, job, .. } = dispatch;
    let took_us = || began.elapsed().as_micros() as u64;
    let report = match job {
        Job::Model { endpoint, prompt, key } => {
            let mut first_us = None;
            let call = model::call(&runtime, (&endpoint, &prompt, key.as_ref()), &draft, &cancel, || {
                first_us = first_us.or_else(|| Some(took_us()))
            });
            let panicked = |_| {
                Err(AttemptFailure {
                    failure: bug("a model call panicked"),
                    retry_after_ms: None,
                    rejected: false,
                })
            };
            let result = AssertUnwindSafe(call).catch_unwind().await.unwrap_or_else(panicked);
            Report::Model { result, first_us, took_us: took_us() }
        }
        Job::Tool(job) => {
            let panicked = |_| Err(Failure::new(Code::OutcomeUnknown, bug("a tool panicked").message));
            let result = AssertUnwindSafe(tool::call(&runtime, job, draft.clone(), cancel))
                .catch_unwind()
                .await
                .unwrap_or_else(panicked);
            Report::Tool { result, took_us: took_us() }
        }
    };
    lock(&runtime.workers.stops).remove(&Signal::Cancel(operation.clone()));
    let id = operation.clone();
    if let Err(failure) = runtime
        .writer
        .submit(Priority::Report, move |cx| host::operations::finish(cx, &id, attempt, &report))
        .await
    {
        tracing::error!("The result of {operation} was not recorded: {failure}");
    }
}
