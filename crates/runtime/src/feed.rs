//! Pushes for one client. Nothing is queued for it: it is only told that something changed, and reads
//! from where it left off when it is ready. So a slow client holds up no one and misses nothing.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use kernel::{OperationId, RunId, Seq, fail};
use tokio::sync::Notify;
use wire::Push;

use crate::drafts::Seen;
use crate::{Result, Runtime, lock};

const MAX_WATCHES: usize = 256;

#[derive(Default)]
pub(crate) struct Watchers(Mutex<HashMap<RunId, Vec<Arc<Notify>>>>);

impl Watchers {
    pub fn notify<'a>(&self, runs: impl IntoIterator<Item = &'a RunId>) {
        let watchers = lock(&self.0);
        runs.into_iter()
            .filter_map(|run| watchers.get(run))
            .flatten()
            .for_each(|watcher| watcher.notify_one());
    }
}

pub struct Feed {
    runtime: Arc<Runtime>,
    changed: Arc<Notify>,
    watches: HashMap<RunId, Watch>,
}

struct Watch {
    after: Seq,
    drafts: HashMap<OperationId, Seen>,
}

impl Feed {
    pub fn new(runtime: Arc<Runtime>) -> Self {
        Self { runtime, changed: Arc::default(), watches: HashMap::new() }
    }

    pub fn watch(&mut self, run: RunId, after: Seq) -> Result<()> {
        self.unwatch(&run);
        if self.watches.len() >= MAX_WATCHES {
            fail!(TooLarge, "A connection may watch {MAX_WATCHES} runs. Unwatch one first.");
        }
        lock(&self.runtime.watchers.0).entry(run.clone()).or_default().push(self.changed.clone());
        self.watches.insert(run, Watch { after, drafts: HashMap::new() });
        self.changed.notify_one();
        Ok(())
    }

    pub fn unwatch(&mut self, run: &RunId) {
        self.watches.remove(run);
        let mut all = lock(&self.runtime.watchers.0);
        if let Some(watchers) = all.get_mut(run) {
            watchers.retain(|other| !Arc::ptr_eq(other, &self.changed));
            if watchers.is_empty() {
                all.remove(run);
            }
        }
    }

    /// Returns when a watched run may have changed. It is safe to cancel.
    pub async fn changed(&self) {
        self.changed.notified().await;
    }

    /// A run that cannot be read gives its failure once, and is watched no more.
    pub async fn pushes(&mut self) -> Vec<Result<Push>> {
        let (mut pushes, mut broken) = (Vec::new(), Vec::new());
        for (run, watch) in &mut self.watches {
            // Drafts are taken first and sent last, so each follows the turn that it belongs to.
            let drafts = self.runtime.drafts.since(run, &mut watch.drafts);
            let (id, after) = (run.clone(), watch.after);
            match self
                .runtime
                .read(move |_, db| Ok((views::rounds::changes(db, &id, after)?, db.head()?)))
                .await
            {
                Ok((answers, head)) => {
                    watch.after = head;
                    pushes.extend(answers.into_iter().map(|answer| Ok(Push::Rounds(Box::new(answer)))));
                    pushes.extend(drafts.into_iter().map(|draft| Ok(Push::Draft(draft))));
                }
                Err(failure) => {
                    pushes.push(Err(failure));
                    broken.push(run.clone());
                }
            }
        }
        broken.iter().for_each(|run| self.unwatch(run));
        pushes
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.watches.keys().cloned().collect::<Vec<_>>().iter().for_each(|run| self.unwatch(run));
    }
}
