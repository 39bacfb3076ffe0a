//! Runs a program's code on a thread of its own, which neither a stop nor its limit of time waits for.
//!
//! A function may wait for hours, and a built-in of the VM may never look at its interrupt flag.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use kernel::failure::Origin;
use kernel::{Code, Failure, fail};
use script::Watch;
use tokio_util::sync::CancellationToken;

use super::LIMITS;
use crate::{Result, Runtime, bug};

/// A run that polls has ended by itself long before it is this late.
const GRACE: Duration = Duration::from_millis(500);

pub(crate) async fn run<T: Send + 'static>(
    runtime: &Arc<Runtime>,
    cancel: &CancellationToken,
    work: impl FnOnce(&Arc<Runtime>, Arc<AtomicBool>) -> Result<T> + Send + 'static,
) -> Result<T> {
    let ((tell, ended), interrupt) = (tokio::sync::oneshot::channel(), Arc::new(AtomicBool::new(false)));
    let (watch, thread) = (Watch::default(), Arc::new(Thread::default()));
    let (shared, flag, followed, own) = (runtime.clone(), interrupt.clone(), watch.clone(), thread.clone());
    let work = move || {
        followed.follow();
        own.begin();
        drop(tell.send(work(&shared, flag)));
    };
    std::thread::Builder::new().spawn(work).map_err(bug)?;
    let stuck = async {
        while watch.overdue() < GRACE {
            tokio::time::sleep(GRACE).await;
        }
    };
    let is_stuck = tokio::select! {
        biased;
        () = cancel.cancelled() => false,
        ending = ended => return ending.map_err(|_| bug("a program's thread panicked"))?,
        () = stuck => true,
    };
    interrupt.store(true, Ordering::Relaxed);
    if watch.is_computing() {
        thread.set_aside();
    }
    if is_stuck {
        let message = format!(
            "The program computed for more than {:?} inside one built-in, and was given up. Look for a vast array or text.",
            LIMITS.time
        );
        return Err(Failure::new(Code::Program, message).by(Origin::Program));
    }
    if runtime.draining.load(Ordering::Relaxed) {
        // With no report, the next start goes on with it.
        std::future::pending::<()>().await;
    }
    fail!(Cancelled, "This was stopped before it finished. What it had called by then stands.")
}

/// No thread can be ended safely. One that is given up can reach its host no more, and runs only on a processor that is idle.
#[derive(Default)]
struct Thread(#[cfg(target_os = "linux")] std::sync::OnceLock<rustix::process::Pid>);

impl Thread {
    fn begin(&self) {
        #[cfg(target_os = "linux")]
        self.0.get_or_init(rustix::thread::gettid);
    }

    fn set_aside(&self) {
        #[cfg(target_os = "linux")]
        if let Some(thread) = self.0.get() {
            let _ = rustix::process::setpriority_process(Some(*thread), 19);
        }
    }
}
