//! Opening a store, and bringing its format up to date.

use crate::db::memory::Memory;
use crate::db::statement::for_sqlite;
use crate::{gaps, words};
use std::path::Path;
use std::time::Duration;

use kernel::{Millis, fail};
use rusqlite::{Connection, OpenFlags};

use crate::failures::storage;
use crate::{Db, Result, Tx};

const SCHEMA: &str = include_str!("../schema.sql");
/// Each leads from a released format to the next, from format 1 on. A released one never changes.
const MIGRATIONS: &[&str] = &[include_str!("../migrations/0002.sql")];

pub struct Store {
    db: Db,
    /// It changes when another connection has written.
    data_version: std::cell::Cell<i64>,
}

impl Store {
    pub const FORMAT: usize = MIGRATIONS.len() + 1;

    /// Opens the one writing connection, and creates or migrates the store.
    pub fn open(path: &Path) -> Result<Self> {
        let version = Self::version(path)?;
        if version > 0 && Self::reader(path)?.one::<(u32,)>("PRAGMA auto_vacuum", ())?.0 != 0 {
            fail!(
                NotSupported,
                "Another program has turned `auto_vacuum` on in {}. Turn it off with sqlite3: PRAGMA auto_vacuum = NONE; VACUUM",
                path.display()
            );
        }
        let mut db = writing(path, OpenFlags::SQLITE_OPEN_CREATE)?;
        // A commit changes a few bytes in each of many pages. Their size can be set only in a new file.
        db.batch(
            "PRAGMA page_size = 2048; PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 2000; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;
             PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 16777216",
        )?;
        if version == 1 {
            // Its free pages and gaps hold old bytes, which no erasure would reach.
            db.batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")?;
        }
        db.batch(&format!("PRAGMA temp_store = MEMORY; PRAGMA max_page_count = {}", gaps::MAX_PAGES))?;
        let apply = |script: &str, format| {
            db.batch(&format!("BEGIN IMMEDIATE; {script}; PRAGMA user_version = {format}; COMMIT"))
        };
        match version {
            0 => apply(&for_sqlite(SCHEMA), Self::FORMAT)?,
            _ => {
                MIGRATIONS.iter().zip(2..).skip(version - 1).try_for_each(|(it, format)| apply(it, format))?
            }
        }
        // The rules fill an index that they find empty.
        if !words::PASSAGES.is_usable(&db)? {
            apply(&words::PASSAGES.script(), Self::FORMAT)?;
        }
        let references = "SELECT t.name, k.\"table\", k.on_delete = 'CASCADE' FROM sqlite_schema t, pragma_foreign_key_list(t.name) k";
        db.statements.get_mut().references = db.all(references, ())?;
        db.memory = Some(Memory::after(0).into());
        Ok(Self { db, data_version: 0.into() })
    }

    /// Refuses a store of a newer format. It only reads: closing a writing connection would change the file.
    pub fn version(path: &Path) -> Result<usize> {
        // A kill as the log was first turned on leaves a journal, which only a writer can roll back.
        if path.exists() && path.with_extension("db-journal").exists() {
            return version_of(&writing(path, OpenFlags::empty())?);
        }
        if path.exists() { version_of(&Self::reader(path)?) } else { Ok(0) }
    }

    /// Opens a connection that cannot write, to a store whose format is up to date.
    pub fn reader(path: &Path) -> Result<Db> {
        connect(path, OpenFlags::SQLITE_OPEN_READ_ONLY)
    }

    /// Ids and salts derive from `entropy`, so the same inputs make the same store.
    pub fn begin(&self, now: Millis, entropy: [u8; 32]) -> Result<Tx<'_>> {
        let tx = Tx::begin(&self.db, now, entropy)?;
        let (version,) = tx.one("PRAGMA data_version", ())?;
        if self.data_version.replace(version) != version {
            tx.forget_all();
        }
        Ok(tx)
    }

    pub fn db(&self) -> &Db {
        &self.db
    }
}

/// For a store that is in use.
pub(crate) fn writing(path: &Path, more: OpenFlags) -> Result<Db> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX | more;
    prepared(Connection::open_with_flags_and_vfs(path, flags, gaps::layer()).map_err(storage)?)
}

pub(crate) fn connect(path: &Path, flags: OpenFlags) -> Result<Db> {
    prepared(Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX).map_err(storage)?)
}

fn prepared(connection: Connection) -> Result<Db> {
    connection.busy_timeout(Duration::from_secs(10)).map_err(storage)?;
    connection.set_prepared_statement_cache_capacity(512);
    Ok(Db::new(connection))
}

fn version_of(db: &Db) -> Result<usize> {
    let (version,): (u32,) = db.one("PRAGMA user_version", ())?;
    if version as usize > Store::FORMAT {
        fail!(
            NotSupported,
            "This home has format {version}, from a newer Abide; this one reads up to format {}. \
             Nothing was changed. Upgrade Abide to open it.",
            Store::FORMAT
        );
    }
    Ok(version as usize)
}
