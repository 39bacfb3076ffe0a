//! The one writer. Waiting commands share a transaction and a sync, each under a savepoint, and their
//! actions are released only after the commit.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use host::{Action, Cx};
use kernel::{Code, Failure, Millis, RunId};
use store::Store;
use tokio::sync::{oneshot, watch};

use crate::home::Lock;
use crate::{Mode, Result, Runtime, bug, lock, vault};

/// Keeps a batch short, so that a control never waits long for the next one.
const MAX_BATCH: usize = 64;
const RETRY_MS: Millis = 250;
/// The wall clock may jump, so a far timer is looked at again this often.
const MAX_SLEEP_MS: Millis = 30_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Priority {
    /// It goes first. If it cannot be committed its caller is told, and it is kept until it can be.
    Control,
    /// What has happened in the world must be recorded, so it is kept until it can be committed.
    Report,
    Ordinary,
}

trait Job: Send {
    fn run(&mut self, cx: &Cx) -> Result<()>;
    fn answer(&mut self, committed: Result<()>);
}

struct Rule<F, T> {
    rule: F,
    result: Option<Result<T>>,
    caller: Option<oneshot::Sender<Result<T>>>,
}

impl<T: Send, F: Fn(&Cx) -> Result<T> + Send> Job for Rule<F, T> {
    fn run(&mut self, cx: &Cx) -> Result<()> {
        match cx.atomically(|| (self.rule)(cx))? {
            Err(failure) if failure.code == Code::Storage && failure.retry => return Err(failure),
            Err(failure) if store::is_file_damage(&failure) => return Err(failure),
            result => self.result = Some(result),
        }
        Ok(())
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

type Queued = (Priority, Box<dyn Job>);

#[derive(Default)]
struct Queue {
    jobs: VecDeque<Queued>,
    closing: bool,
}

#[derive(Default)]
pub(crate) struct Writer {
    queue: Mutex<Queue>,
    wake: Condvar,
    closed: watch::Sender<bool>,
    pub counts: Counts,
    /// Set once a transaction has met damage in the store's file.
    pub damage: watch::Sender<Option<Failure>>,
}

#[derive(Default)]
pub(crate) struct Counts {
    pub commits: AtomicU64,
    pub failures: AtomicU64,
    pub busy_us: AtomicU64,
    /// The last attempt to start new work failed.
    pub stalled: AtomicBool,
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
            queue.jobs.insert(place, (priority, Box::new(Rule { rule, result: None, caller: Some(caller) })));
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
    fn next(&self, timer: Option<Duration>) -> Option<Vec<Queued>> {
        let idle = |queue: &mut Queue| queue.jobs.is_empty() && !queue.closing;
        let mut queue = match timer {
            Some(timer) => self.wake.wait_timeout_while(lock(&self.queue), timer, idle).ok()?.0,
            None => self.wake.wait_while(lock(&self.queue), idle).ok()?,
        };
        let size = queue.jobs.len().min(MAX_BATCH);
        (size > 0 || !queue.closing).then(|| queue.jobs.drain(..size).collect())
    }
}

pub(crate) fn spawn(runtime: Arc<Runtime>, store: Store, lock: Lock) -> Result<()> {
    let work = move || {
        if std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| serve(&runtime, store))).is_err() {
            // With no writer nothing can be stopped or recorded. A crash is what recovery is made for.
            std::process::abort();
        }
        drop(lock);
        runtime.writer.closed.send_replace(true);
    };
    std::thread::Builder::new().name("writer".into()).spawn(work).map(drop).map_err(bug)
}

struct Committed {
    actions: Vec<Action>,
    touched: Vec<RunId>,
    head: kernel::Seq,
    wake_at: Option<Millis>,
}

fn serve(runtime: &Arc<Runtime>, mut store: Store) {
    let (mut owed, mut wake_at): (Vec<Queued>, _) = (Vec::new(), (runtime.mode == Mode::Serve).then_some(0));
    if runtime.mode != Mode::Read {
        scrub(runtime, &mut store);
    }
    let timer =
        |at: Millis| Duration::from_millis(at.saturating_sub(runtime.now()).clamp(0, MAX_SLEEP_MS) as u64);
    while let Some(jobs) = runtime.writer.next(wake_at.map(timer)) {
        let failing = !owed.is_empty();
        let mut batch: Vec<Queued> = owed.drain(..).chain(jobs).collect();
        batch.sort_by_key(|(priority, _)| *priority != Priority::Control);
        let (began, counts) = (Instant::now(), &runtime.writer.counts);
        let result = commit(runtime, &mut store, &mut batch);
        counts.commits.fetch_add(1, Relaxed);
        counts.failures.fetch_add(result.is_err().into(), Relaxed);
        counts.busy_us.fetch_add(began.elapsed().as_micros() as u64, Relaxed);
        match result {
            Ok(committed) => {
                let (scrubs, others): (Vec<_>, Vec<_>) =
                    committed.actions.into_iter().partition(|it| matches!(it, Action::Scrub));
                let erased = !scrubs.is_empty();
                scrubs.into_iter().chain(others).for_each(|action| crate::workers::perform(runtime, action));
                if erased {
                    scrub(runtime, &mut store);
                }
                batch.iter_mut().for_each(|(_, job)| job.answer(Ok(())));
                runtime.watchers.notify(&committed.touched);
                runtime
                    .head
                    .send_if_modified(|head| std::mem::replace(head, committed.head) != committed.head);
                wake_at = committed.wake_at;
            }
            Err(failure) => {
                if store::is_file_damage(&failure) {
                    runtime.writer.damage.send_replace(Some(failure.clone()));
                } else if !failing {
                    tracing::error!("{failure}");
                }
                for (priority, job) in batch.iter_mut().filter(|(priority, _)| *priority != Priority::Report)
                {
                    let stop = "The stop has been signalled, and will be recorded as soon as it can be.";
                    let message = if *priority == Priority::Control {
                        format!("{failure} {stop}")
                    } else {
                        failure.message.clone()
                    };
                    job.answer(Err(Failure { message, ..failure.clone() }));
                }
                owed.extend(batch.into_iter().filter(|(priority, _)| *priority != Priority::Ordinary));
                wake_at = Some(runtime.now() + RETRY_MS);
            }
        }
    }
}

/// An erasure is answered only after this.
fn scrub(runtime: &Runtime, store: &mut Store) {
    if let Err(failure) = store.scrub_if_owed() {
        let text = format!(
            "Erased text may still lie in the store's file, until the next erasure or start. {failure}"
        );
        drop(runtime.writer.submit(Priority::Ordinary, move |cx| {
            host::notices::tell(cx, &format!("scrub {}", cx.now), None, &text)
        }));
    }
}

fn commit(runtime: &Runtime, store: &mut Store, batch: &mut [Queued]) -> Result<Committed> {
    let tx = store.begin(runtime.now(), vault::random()?)?;
    let urgent = |signal: &host::Signal| runtime.workers.signal(signal);
    let cx = Cx::new(&tx, &runtime.facts, &urgent);
    // Whatever is wrong there must not keep a stop from being signalled.
    let _ = cx.atomically(|| host::clock::check(&cx))?;
    for (_, job) in batch {
        job.run(&cx)?;
    }
    let mut wake_at = None;
    if runtime.mode == Mode::Serve && !runtime.draining.load(Relaxed) {
        // Whatever keeps new work from starting must not keep a stop or a result from being recorded.
        let advanced = cx.atomically(|| host::advance(&cx))?;
        if advanced.as_ref().is_err_and(store::is_file_damage) {
            advanced.clone()?;
        }
        runtime.writer.counts.stalled.store(advanced.is_err(), Relaxed);
        wake_at = advanced.unwrap_or_else(|failure| {
            tracing::error!("No new work can start: {failure}");
            Some(tx.now + 20 * RETRY_MS)
        });
    }
    let committed = Committed {
        touched: views::index::follow(&tx)?,
        head: tx.head()?,
        actions: cx.into_actions(),
        wake_at,
    };
    tx.commit().map(|()| committed)
}
