//! What is looked at now and then: folders that are kept in step, and conversations past their retention.
//! While nothing is due, nothing is written.

use features::erasure;
use features::memory::materials;
use std::sync::Arc;
use std::time::Duration;

use crate::{Result, Runtime, blocking};

const EVERY: Duration = Duration::from_secs(60);
/// An erasure rewrites the store, so retention is applied once in this many rounds.
const ROUNDS_IN_A_DAY: u32 = 24 * 60;

pub(crate) async fn run(runtime: Arc<Runtime>) {
    for round in (0..ROUNDS_IN_A_DAY).cycle() {
        if let Err(failure) = follow_folders(&runtime).await.and(expire(&runtime, round == 0).await) {
            tracing::error!("{failure}");
        }
        runtime.sweep_trials().await;
        if runtime.listeners.closing.run_until_cancelled(tokio::time::sleep(EVERY)).await.is_none() {
            return;
        }
    }
}

async fn follow_folders(runtime: &Arc<Runtime>) -> Result<()> {
    for (id, mut reading) in runtime.read(|_, db| materials::followed(db)).await? {
        reading.known.retain(|_, stamp| !stamp.is_empty());
        let stamps = blocking(move || capabilities::documents::stamps(&reading.source)).await;
        if stamps.is_ok_and(|stamps| stamps != reading.known) {
            runtime.write(move |cx| materials::follow(cx, &id)).await?;
        }
    }
    Ok(())
}

async fn expire(runtime: &Arc<Runtime>, due: bool) -> Result<()> {
    while due && !runtime.read(|runtime, db| erasure::expired(db, runtime.now())).await?.is_empty() {
        runtime.write(erasure::expire).await?;
    }
    Ok(())
}
