//! Runs a program's code on a thread of its own, which a stop does not wait for.
//!
//! A function may wait for hours, and a built-in of the VM may never look at its interrupt flag.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use kernel::fail;
use tokio_util::sync::CancellationToken;

use crate::{Result, Runtime, bug};

pub(super) async fn run<T: Send + 'static>(
    runtime: &Arc<Runtime>,
    cancel: &CancellationToken,
    work: impl FnOnce(&Arc<Runtime>, Arc<AtomicBool>) -> Result<T> + Send + 'static,
) -> Result<T> {
    let ((tell, ended), interrupt) = (tokio::sync::oneshot::channel(), Arc::new(AtomicBool::new(false)));
    let (shared, flag) = (runtime.clone(), interrupt.clone());
    std::thread::Builder::new().spawn(move || drop(tell.send(work(&shared, flag)))).map_err(bug)?;
    if let Some(ending) = cancel.run_until_cancelled(ended).await.filter(|_| !cancel.is_cancelled()) {
        return ending.map_err(bug)?;
    }
    interrupt.store(true, Ordering::Relaxed);
    if runtime.draining.load(Ordering::Relaxed) {
        // With no report, the next start goes on with it.
        std::future::pending::<()>().await;
    }
    fail!(Cancelled, "This was stopped before it finished. What it had called by then stands.")
}
