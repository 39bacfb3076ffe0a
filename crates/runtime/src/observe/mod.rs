//! What a monitor is told: health, metrics and traces. Nearly all of it is read from the store, so it is right
//! across restarts and costs a run nothing.

mod metrics;
mod otlp;
mod spans;
pub(crate) mod traces;

use std::sync::Arc;
use std::time::Duration;

use crate::Runtime;

const LEAST_FREE_BYTES: u64 = 16 << 20;
const PATIENCE: Duration = Duration::from_secs(10);

impl Runtime {
    /// Why the host cannot be relied on to take work, in words that give nothing away.
    pub async fn ailment(self: &Arc<Self>) -> Option<&'static str> {
        if self.free_bytes().is_some_and(|free| free < LEAST_FREE_BYTES) {
            return Some("The home's disk is full, or nearly.");
        }
        // It writes nothing, but shares the fate of any result that is waiting to be recorded.
        match tokio::time::timeout(PATIENCE, self.write(|cx| engine::agenda::is_stuck(cx))).await {
            Err(_) => Some("The store does not answer."),
            Ok(Err(_)) => Some("The store cannot be written."),
            Ok(Ok(true)) => Some("No new work can start, of one kind at least. The owner's notices say why."),
            Ok(Ok(false)) => None,
        }
    }

    fn free_bytes(&self) -> Option<u64> {
        rustix::fs::statvfs(&self.home.path).ok().map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize))
    }
}
