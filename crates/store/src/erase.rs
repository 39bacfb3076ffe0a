//! Erasing stored text. A locator stays, and stands for what is left.

use kernel::{Locator, Seq};

use crate::db::memory::Memory;
use crate::{Result, Store, Tx};

/// It takes the place of what was erased.
pub const ERASED: &str = "[erased]";

impl Tx<'_> {
    /// The salt goes, so the locator no longer confirms a guess at the old text. `line` has recorded the erasure.
    pub fn replace_text(&self, locator: &Locator, text: &str, line: Seq) -> Result<()> {
        let replace =
            "UPDATE content SET text = ?2, salt = ?3, fingerprint = 0, erased = ?4 WHERE locator = ?1";
        self.memory(Memory::forget_readings);
        self.run(replace, (locator, text, Vec::<u8>::new(), line)).map(drop)
    }

    /// Has [`Store::scrub_if_owed`] follow this transaction, even across a crash.
    pub fn owe_scrub(&self) -> Result<()> {
        self.run("UPDATE scrub SET owed = true", ()).map(drop)
    }
}

impl Store {
    /// Old bytes linger in the log, in free pages and in the gaps of others. So the file is written anew.
    pub fn scrub_if_owed(&mut self) -> Result<()> {
        let db = self.db();
        if !db.exists("SELECT 1 FROM scrub WHERE owed", ())? {
            return Ok(());
        }
        let rewritten = db.batch("PRAGMA temp_store = FILE; VACUUM");
        db.batch("PRAGMA temp_store = MEMORY").and(rewritten)?;
        if db.one::<(bool,)>("PRAGMA wal_checkpoint(TRUNCATE)", ())?.0 {
            kernel::fail!(Conflict, "A long reading still holds the store's log.");
        }
        db.batch("UPDATE scrub SET owed = false")
    }
}
