//! The one way to write.

use std::cell::RefCell;
use std::ops::Deref;

use kernel::{Id, Millis};

use crate::sql::Params;
use crate::{Db, Result};

/// A transaction, with its time and its source of ids. Dropping it rolls it back.
pub struct Tx<'a> {
    db: &'a Db,
    pub now: Millis,
    entropy: RefCell<blake3::OutputReader>,
}

impl<'a> Tx<'a> {
    pub(crate) fn begin(db: &'a Db, now: Millis, entropy: [u8; 32]) -> Result<Self> {
        db.write("BEGIN IMMEDIATE", ())?;
        Ok(Self { db, now, entropy: RefCell::new(blake3::Hasher::new_keyed(&entropy).finalize_xof()) })
    }

    pub fn commit(self) -> Result<()> {
        self.db.write("COMMIT", ()).map(drop)
    }

    /// Returns the number of rows that changed.
    pub fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        self.db.write(sql, params)
    }

    pub fn run_script(&self, sql: &str) -> Result<()> {
        self.db.batch(sql)
    }

    /// Undoes what `work` wrote if it fails. The outer error means that the whole transaction is lost.
    pub fn savepoint<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<Result<T>> {
        self.run("SAVEPOINT part", ())?;
        let result = work();
        if let Err(failure) = &result {
            // After some errors, such as a full disk, SQLite has rolled everything back by itself.
            self.run("ROLLBACK TO part", ()).map_err(|_| failure.clone())?;
        }
        self.run("RELEASE part", ())?;
        Ok(result)
    }

    pub fn random<const N: usize>(&self) -> [u8; N] {
        let mut bytes = [0; N];
        self.entropy.borrow_mut().fill(&mut bytes);
        bytes
    }

    /// `N` letters and digits, of five random bits each.
    pub fn code<const N: usize>(&self) -> String {
        self.random::<N>().into_iter().map(|byte| digit(byte.into())).collect()
    }

    /// The time comes first, so that new rows lie together in an index.
    pub fn mint<T: Id>(&self) -> T {
        let time: String = (0..9).rev().map(|place| digit(self.now >> (5 * place))).collect();
        format!("{}_{time}{}", T::PREFIX, self.code::<9>()).into()
    }
}

fn digit(bits: i64) -> char {
    b"0123456789abcdefghjkmnpqrstvwxyz"[(bits & 31) as usize].into()
}

impl Deref for Tx<'_> {
    type Target = Db;

    fn deref(&self) -> &Db {
        self.db
    }
}

impl Drop for Tx<'_> {
    fn drop(&mut self) {
        if !self.db.0.is_autocommit() {
            // If this fails too, the next BEGIN reports it.
            let _ = self.db.write("ROLLBACK", ());
        }
    }
}
