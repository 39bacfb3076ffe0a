//! Read-only connections. A reader never waits for the writer, nor the writer for a reader.

use std::path::PathBuf;
use std::sync::Mutex;

use store::{Db, Store};
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::{Result, lock};

const QUERIES_AT_ONCE: usize = 4;

pub(crate) struct Readers {
    path: PathBuf,
    idle: Mutex<Vec<Db>>,
    turns: Semaphore,
}

impl Readers {
    pub fn new(path: PathBuf) -> Self {
        Self { path, idle: Mutex::default(), turns: Semaphore::new(QUERIES_AT_ONCE) }
    }

    /// Clients' queries take turns. Workers do not, so a slow query holds up no run.
    pub async fn turn(&self) -> Option<SemaphorePermit<'_>> {
        self.turns.acquire().await.ok()
    }

    pub fn with<T>(&self, read: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        self.unbegun(|db| db.snapshot(read))
    }

    /// With no transaction, so each statement sees the latest commit.
    pub fn unbegun<T>(&self, read: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        let idle = lock(&self.idle).pop();
        let db = idle.map_or_else(|| Store::reader(&self.path), Ok)?;
        let result = read(&db);
        lock(&self.idle).push(db);
        result
    }

    pub fn clear(&self) {
        lock(&self.idle).clear();
    }
}
