//! Skills, as they are on the shelves now.

use kernel::skill::{Finding, Shelf, Unloadable, Verdict};
use kernel::{Millis, Seq};

use crate::values;

values! {
    pub struct SkillsAnswer {
        /// By name. Of those with one name, the one that counts first comes first.
        pub skills: Vec<ShelvedSkill>,
        pub outside: Vec<OutsideShelf>,
    }

    pub struct ShelvedSkill {
        pub name: String,
        pub description: String,
        pub shelf: Shelf,
        pub digest: String,
        /// What it was installed from. Absent on an outside shelf.
        pub source: Option<String>,
        /// When this version came onto this shelf.
        pub since: Millis,
        pub audit: SkillAudit,
        /// Of this version's audit, the gravest first.
        pub findings: Vec<Finding>,
    }

    #[serde(tag = "state")]
    pub enum SkillAudit {
        Unaudited,
        Audited { verdict: Verdict, at: Seq },
        /// The content has changed since the version `audited` was audited.
        Stale { audited: String },
    }

    pub struct OutsideShelf {
        pub path: String,
        pub unloadable: Vec<Unloadable>,
    }

    pub struct SkillFileAnswer {
        /// Its first 256 KiB.
        pub text: String,
        /// The paths of all the files of that version.
        pub files: Vec<String>,
    }
}
