//! Another program's SQLite file, which may be in use.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags};
use tempfile::TempDir;

use super::files::unreadable;

pub struct Database {
    connection: Connection,
    _copy: Option<TempDir>,
}

impl Database {
    /// Even a read-only connection writes beside a file that has a log, so such a file is read from a copy.
    pub fn open(path: &Path) -> Result<Self, String> {
        let log = PathBuf::from(format!("{}-wal", path.display()));
        if log.metadata().is_ok_and(|log| log.len() > 0) {
            let mut private = tempfile::Builder::new();
            private.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
            let copy = private.tempdir().map_err(unreadable)?;
            for (from, to) in [(path, "copy"), (&log, "copy-wal")] {
                std::fs::copy(from, copy.path().join(to)).map_err(unreadable)?;
            }
            let connection = Connection::open(copy.path().join("copy")).map_err(unreadable)?;
            return Ok(Self { connection, _copy: Some(copy) });
        }
        let uri = url::Url::from_file_path(path).map_err(|()| unreadable("its path is not absolute"))?;
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let connection = Connection::open_with_flags(format!("{uri}?immutable=1"), flags);
        Ok(Self { connection: connection.map_err(unreadable)?, _copy: None })
    }

    /// Two columns of text. A table that this version does not have is empty.
    pub fn pairs(&self, table: &str, columns: &str, only: &str) -> Result<Vec<(String, String)>, String> {
        let read = || {
            if !self.connection.table_exists(None, table)? {
                return Ok(Vec::new());
            }
            let mut query =
                self.connection.prepare(&format!("SELECT {columns} FROM {table} WHERE {only}"))?;
            query.query_map((), |row| row.try_into())?.collect::<rusqlite::Result<_>>()
        };
        read().map_err(unreadable)
    }
}
