//! Backups, and what a restore leaves for the owner to decide.

use kernel::{Millis, OperationId, RunId, Seq};

use crate::{Verification, values};

values! {
    pub struct Backup {
        pub path: String,
        pub bytes: u64,
        pub taken: Millis,
        /// Of the ledger in the backup.
        pub verification: Verification,
        /// The first 20 files beside the home that could not be read.
        pub left_out: Vec<String>,
    }

    pub struct BackupsAnswer {
        /// When the latest backup was taken, and its path.
        pub latest: Option<(Millis, String)>,
        /// The size of that file, if it is still there. `GET /api/backup` sends it.
        pub bytes: Option<u64>,
        /// One for each restore, newest first.
        pub gaps: Vec<Gap>,
        pub held: Vec<HeldWork>,
    }

    /// The time between a backup and its restore. The home knows nothing of what happened in it.
    pub struct Gap {
        pub from: Millis,
        pub to: Millis,
        /// The last line that the backup had.
        pub after: Seq,
    }

    /// A run that had work pending in a backup, or was due in the gap, with all that it has started.
    pub struct HeldWork {
        pub run: RunId,
        pub task: String,
        pub operations: Vec<HeldOperation>,
    }

    pub struct HeldOperation {
        pub operation: OperationId,
        /// A tool's name, or `model`.
        pub tool: String,
        pub subject: Option<String>,
    }
}
