//! Birth, migration, repair and learning.

use kernel::growth::{Caps, ItemState, Level, Note, UndertakingKind};
use kernel::run::Completion;
use kernel::{ArtifactId, Millis, RunId, Seq};

use crate::{Budget, Change, Evaluation, values};

values! {
    /// Where an agent stands. It needs no model and no program.
    pub struct Standing {
        /// Absent for an agent that began with the default program.
        pub birth: Option<Birth>,
        /// Its programs that cannot run. The repair program answers in their place.
        pub broken: Vec<Broken>,
        /// The keys of its own and its minds' state that cannot be read.
        pub unreadable: Vec<String>,
        /// The version of the program interface that this host has.
        pub interface: u32,
        pub programs: Vec<Compatibility>,
        /// Its latest births, migrations and repairs, newest first.
        pub undertakings: Vec<Undertaking>,
    }

    pub struct Birth {
        pub description: String,
        pub stage: BirthStage,
        /// What has passed its check, and waits for the owner to meet it in a trial and adopt it.
        pub candidate: Option<ArtifactId>,
    }

    #[derive(Copy, Eq)]
    pub enum BirthStage {
        /// It has not been started.
        Registered,
        WaitingForModel,
        Working,
        Candidate,
        Failed,
        Born,
    }

    pub struct Broken {
        pub artifact: ArtifactId,
        pub cause: String,
    }

    pub struct Compatibility {
        pub program: String,
        /// The version up to which nothing is left to do.
        pub at: u32,
        /// The members of the interface that its source names.
        pub uses: Vec<String>,
        /// In the order in which they are worked through.
        pub items: Vec<MigrationItem>,
    }

    pub struct MigrationItem {
        pub version: u32,
        pub note: Note,
        pub state: ItemState,
    }

    pub struct Undertaking {
        pub run: RunId,
        pub kind: UndertakingKind,
        pub started: Millis,
        /// Absent while it goes on.
        pub completion: Option<Completion>,
        /// What it has done so far, a line for each stage, and at last how it ended.
        pub log: Vec<String>,
        /// The program that has passed its check, while it waits for the owner to adopt it.
        pub candidate: Option<ArtifactId>,
        /// The address of the mind whose own program it repairs.
        pub mind: Option<String>,
        /// Without their cases.
        pub evaluations: Vec<Evaluation>,
    }

    pub struct Learning {
        pub level: Level,
        pub caps: Caps,
        /// Learning that has been stopped still has work in flight.
        pub winding_down: bool,
        /// Today's.
        pub spent: Vec<Budget>,
        /// No round begins by itself before this, or without new runs to learn from. Absent when it is off.
        pub next: Option<Millis>,
        /// The latest 20 of each, newest first.
        pub rounds: Vec<Undertaking>,
        pub changes: Vec<LearnedChange>,
    }

    pub struct LearnedChange {
        pub id: Seq,
        pub t: Millis,
        pub run: RunId,
        pub change: Change,
        /// What it replaced. A skill is named by its digest.
        pub before: Option<Change>,
        pub undone: bool,
    }
}
