//! What operations in flight have produced so far. It is scrubbed, lives in memory, and is never stored.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use engine::Dispatch;
use kernel::{OperationId, RunId};
use wire::{Draft, Progress};

use crate::{Runtime, lock};

const MAX_DRAFT_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct Drafts(Mutex<HashMap<RunId, Vec<Arc<Mutex<State>>>>>);

struct State {
    shown: Draft,
    /// Text that may be the start of a secret.
    held: [String; 2],
    audio: Vec<u8>,
}

#[derive(Clone, Copy)]
pub(crate) enum Strand {
    Said,
    Thought,
}

/// A worker's hold on its draft, which goes when this is dropped.
pub(crate) struct Drafting {
    runtime: Arc<Runtime>,
    run: RunId,
    state: Arc<Mutex<State>>,
}

/// How much of one draft a client has.
#[derive(Default, PartialEq)]
pub(crate) struct Seen {
    attempt: u32,
    said: usize,
    thought: usize,
    audio: usize,
    progress: Option<Progress>,
}

impl Drafts {
    pub fn hide(&self, run: &RunId) {
        lock(&self.0).remove(run);
    }

    /// Nothing, if it is hidden.
    pub fn said(&self, run: &RunId, operation: &OperationId) -> Option<String> {
        let said = |state: &Arc<Mutex<State>>| {
            Some(&lock(state).shown).filter(|it| it.operation == *operation).map(|it| it.said.clone())
        };
        lock(&self.0).get(run)?.iter().find_map(said)
    }

    /// What is new in a run's drafts. `seen` is brought up to date.
    pub fn since(&self, run: &RunId, seen: &mut HashMap<OperationId, Seen>) -> Vec<Draft> {
        let (mut before, mut new) = (std::mem::take(seen), Vec::new());
        for state in lock(&self.0).get(run).into_iter().flatten() {
            let State { shown: Draft { operation, attempt, said, thought, progress, .. }, audio, .. } =
                &*lock(state);
            let had = before.remove(operation).filter(|had| had.attempt == *attempt);
            let has = Seen {
                attempt: *attempt,
                said: said.len(),
                thought: thought.len(),
                audio: audio.len(),
                progress: progress.clone(),
            };
            if had.as_ref() != Some(&has) {
                let (reset, had) = (had.is_none(), had.unwrap_or_default());
                let (said, thought) = (said[had.said..].into(), thought[had.thought..].into());
                new.push(Draft {
                    run: run.clone(),
                    operation: operation.clone(),
                    attempt: *attempt,
                    reset,
                    said,
                    thought,
                    progress: progress.clone(),
                    audio: Some(&audio[had.audio..])
                        .filter(|new| !new.is_empty())
                        .map(|new| STANDARD.encode(new)),
                });
            }
            seen.insert(operation.clone(), has);
        }
        new
    }
}

impl Drafting {
    pub fn begin(runtime: &Arc<Runtime>, dispatch: &Dispatch) -> Self {
        let Dispatch { run, operation, attempt, muted, .. } = dispatch;
        let (said, thought) = Default::default();
        let shown = Draft {
            run: run.clone(),
            operation: operation.clone(),
            attempt: *attempt,
            reset: true,
            said,
            thought,
            progress: None,
            audio: None,
        };
        let state = Arc::new(Mutex::new(State { shown, held: Default::default(), audio: Vec::new() }));
        if !muted {
            lock(&runtime.drafts.0).entry(run.clone()).or_default().push(state.clone());
        }
        Self { runtime: runtime.clone(), run: run.clone(), state }
    }

    pub fn add(&self, strand: Strand, piece: &str) {
        let scrubber = self.runtime.vault.scrubber();
        {
            let State { shown, held, .. } = &mut *lock(&self.state);
            let text = match strand {
                Strand::Said => &mut shown.said,
                Strand::Thought => &mut shown.thought,
            };
            if text.len() > MAX_DRAFT_BYTES {
                return;
            }
            held[strand as usize].push_str(piece);
            text.push_str(&scrubber.take_safe(&mut held[strand as usize]));
        }
        self.runtime.watchers.notify([&self.run]);
    }

    pub fn add_audio(&self, bytes: &[u8]) {
        lock(&self.state).audio.extend(bytes);
        self.runtime.watchers.notify([&self.run]);
    }

    pub fn progress(&self, progress: Progress) {
        lock(&self.state).shown.progress = Some(progress);
        self.runtime.watchers.notify([&self.run]);
    }

    /// The words and the thoughts that have been shown.
    pub fn shown(&self) -> (String, String) {
        let Draft { said, thought, .. } = &lock(&self.state).shown;
        (said.clone(), thought.clone())
    }
}

impl Drop for Drafting {
    fn drop(&mut self) {
        let mut all = lock(&self.runtime.drafts.0);
        if let Some(drafts) = all.get_mut(&self.run) {
            drafts.retain(|other| !Arc::ptr_eq(other, &self.state));
            if drafts.is_empty() {
                all.remove(&self.run);
            }
        }
    }
}
