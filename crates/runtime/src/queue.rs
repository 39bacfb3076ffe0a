//! The commands and reports that wait for the writer.

use std::collections::VecDeque;
use std::sync::atomic::AtomicU64;
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use engine::Cx;
use kernel::{Code, Failure};
use tokio::sync::{oneshot, watch};

use crate::{Result, bug, lock};

/// Keeps a batch short, so that a control never waits long for the next one.
const MAX_BATCH: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Priority {
    /// It goes first. If it cannot be committed its caller is told, and it is kept until it can be.
    Control,
    /// What has happened in the world must be recorded, so it is kept until it can be committed.
    Report,
    Ordinary,
}

pub(crate) trait Job: Send {
    fn run(&mut self, cx: &Cx) -> Result<()>;
    fn answer(&mut self, committed: Result<()>);
}

struct Waiting<F, T> {
    rule: F,
    result: Option<Result<T>>,
    caller: Option<oneshot::Sender<Result<T>>>,
}

impl<T: Send, F: Fn(&Cx) -> Result<T> + Send> Job for Waiting<F, T> {
    fn run(&mut self, cx: &Cx) -> Result<()> {
        cx.atomically(|| (self.rule)(cx)).map(|result| self.result = Some(result))
    }

    fn answer(&mut self, committed: Result<()>) {
        if let Some(caller) = self.caller.take() {
            // A caller that has gone needs no answer.
            let _ = caller.send(
                committed.and_then(|()| self.result.take().unwrap_or_else(|| Err(bug("a job did not run")))),
            );
        }
    }
}

pub(crate) type Queued = (Priority, Box<dyn Job>);

#[derive(Default)]
struct Queue {
    jobs: VecDeque<Queued>,
    closing: bool,
}

#[derive(Default)]
pub(crate) struct Writer {
    queue: Mutex<Queue>,
    wake: Condvar,
    pub closed: watch::Sender<bool>,
    pub counts: Counts,
    /// Set once a transaction has met damage in the store's file.
    pub damage: watch::Sender<Option<Failure>>,
}

#[derive(Default)]
pub(crate) struct Counts {
    pub commits: AtomicU64,
    pub failures: AtomicU64,
    pub busy_us: AtomicU64,
    pub statements: AtomicU64,
}

impl Writer {
    /// The rule is queued at once, whether or not the answer is awaited.
    pub fn submit<T: Send + 'static, F: Fn(&Cx) -> Result<T> + Send + 'static>(
        &self,
        priority: Priority,
        rule: F,
    ) -> impl Future<Output = Result<T>> + use<T, F> {
        let (caller, answer) = oneshot::channel();
        let mut queue = lock(&self.queue);
        if !queue.closing {
            let place = match priority {
                Priority::Control => {
                    queue.jobs.iter().take_while(|(other, _)| *other == Priority::Control).count()
                }
                Priority::Report | Priority::Ordinary => queue.jobs.len(),
            };
            queue
                .jobs
                .insert(place, (priority, Box::new(Waiting { rule, result: None, caller: Some(caller) })));
        }
        drop(queue);
        self.wake.notify_one();
        async {
            answer.await.unwrap_or_else(|_| {
                Err(Failure::new(Code::Cancelled, "The host is shutting down. Try again.").retryable())
            })
        }
    }

    /// Records what has happened, for a worker that does not wait. So a refusal goes to the log, unless the work
    /// has only been taken away, or the rule is to be tried again.
    pub fn record(&self, what: &'static str, rule: impl Fn(&Cx) -> Result<()> + Send + 'static) {
        let log = move |failure: &Failure| {
            if failure.code != Code::Cancelled && !failure.retry {
                tracing::error!("{what} was not recorded: {failure}");
            }
        };
        drop(self.submit(Priority::Report, move |cx| rule(cx).inspect_err(log)));
    }

    pub async fn close(&self) {
        lock(&self.queue).closing = true;
        self.wake.notify_one();
        // The sender is ours, so the wait cannot fail.
        let _ = self.closed.subscribe().wait_for(|closed| *closed).await;
    }

    /// Waits for jobs or for the timer. Returns nothing once the writer is closing and has no more.
    pub fn next(&self, timer: Option<Duration>) -> Option<Vec<Queued>> {
        let idle = |queue: &mut Queue| queue.jobs.is_empty() && !queue.closing;
        let mut queue = match timer {
            Some(timer) => self.wake.wait_timeout_while(lock(&self.queue), timer, idle).ok()?.0,
            None => self.wake.wait_while(lock(&self.queue), idle).ok()?,
        };
        let size = queue.jobs.len().min(MAX_BATCH);
        (size > 0 || !queue.closing).then(|| queue.jobs.drain(..size).collect())
    }
}

/// A command, once its slow part is done.
pub type Rule = Box<dyn Fn(&Cx) -> Result<wire::Answer> + Send>;
