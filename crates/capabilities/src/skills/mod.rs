//! Skills in the open Agent Skills format: folders with a SKILL.md.
//!
//! A [`Store`] keeps each version of a skill in a folder named by its digest, and never changes one.
//! Which versions are on which shelf, and under what name, is the host's to record.

mod archive;
mod audit;
mod files;
mod guide;
mod remote;
mod shelf;
mod source;
mod store;

use kernel::skill::{Audit, Found, Skill, Unloadable};
use kernel::{Code, Failure};
pub use source::Source;
pub use store::Store;

/// What one source may hold, packed or unpacked.
const MAX_SOURCE_BYTES: u64 = 128 << 20;
const MAX_SOURCE_ENTRIES: usize = 20_000;

/// Why one skill cannot be loaded.
struct Flaw {
    line: Option<usize>,
    cause: String,
}

impl Flaw {
    fn new(cause: impl Into<String>) -> Self {
        Self { line: None, cause: cause.into() }
    }

    fn at(line: usize, cause: impl Into<String>) -> Self {
        Self { line: Some(line), cause: cause.into() }
    }

    fn failure(self) -> Failure {
        Failure::new(Code::Invalid, self.cause)
    }
}

fn too_large() -> Failure {
    let message = format!(
        "A source of skills may hold {} MiB in {MAX_SOURCE_ENTRIES} files and folders, once unpacked. \
         Take only the skills that you need.",
        MAX_SOURCE_BYTES >> 20
    );
    Failure::new(Code::TooLarge, message)
}

fn unstored(error: std::io::Error) -> Failure {
    Failure::new(Code::Storage, format!("The store of skills cannot be written: {error}."))
}
