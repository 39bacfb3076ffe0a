//! A copy of a store that is in use.
//!
//! A copy is marked as one, so whoever puts it in a home's place, by whatever means, cannot carry on from it
//! as if nothing had happened since.

use std::path::Path;

use kernel::Millis;
use rusqlite::OpenFlags;

use crate::open::connect;
use crate::{Result, Store, Tx, table};

table! {
    pub struct Mark in "copied" {
        /// Nothing that was committed before this time is missing.
        pub taken: Millis,
        /// The folder that lay beside the original's home.
        pub beside: String,
    }
}

impl Store {
    /// Writes one commit's state to a new or empty file. The writer is not held up, and free pages are left behind.
    pub fn copy(from: &Path, to: &Path, mark: &Mark) -> Result<()> {
        Self::reader(from)?.write("VACUUM INTO ?1", (&*to.to_string_lossy(),))?;
        let copy = connect(to, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        // The copy of a copy that has never been opened is as old as that one.
        let insert = "INSERT INTO copied SELECT ?1, ?2 WHERE NOT EXISTS (SELECT 1 FROM copied)";
        copy.write(insert, (mark.taken, &mark.beside)).map(drop)
    }
}

impl Tx<'_> {
    /// If this store is a copy, it is the original from now on.
    pub fn take_mark(&self) -> Result<Option<Mark>> {
        self.optional("DELETE FROM copied RETURNING taken, beside", ())
    }
}
