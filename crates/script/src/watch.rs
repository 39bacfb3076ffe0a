//! Lets another thread see that a run is overdue. Some built-ins never poll, so the run itself may not notice.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

thread_local!(static OWN: RefCell<Option<Watch>> = const { RefCell::new(None) });

/// When the time of a thread's run is up. There is none while it waits for its host.
#[derive(Clone, Default)]
pub struct Watch(Arc<Mutex<Option<Instant>>>);

impl Watch {
    /// From now on it follows the runs of the calling thread.
    pub fn follow(&self) {
        OWN.set(Some(self.clone()));
    }

    pub fn is_computing(&self) -> bool {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).is_some()
    }

    pub fn overdue(&self) -> Duration {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).map_or(Duration::ZERO, |due| due.elapsed())
    }
}

pub(crate) fn set(due: Option<Instant>) {
    OWN.with_borrow(|own| {
        own.iter().for_each(|watch| *watch.0.lock().unwrap_or_else(PoisonError::into_inner) = due)
    });
}
