//! A connection that runs plain SQL.

use kernel::{Code, Failure};
use rusqlite::{CachedStatement, Connection, ErrorCode};

use crate::Result;
use crate::sql::{Column, Params, Row, Table};

const FILE_DAMAGED: &str = "The store cannot be read: its file is damaged";

pub struct Db(pub(crate) Connection);

impl Db {
    pub fn one<T: Row>(&self, sql: &str, params: impl Params) -> Result<T> {
        self.optional(sql, params)?.ok_or_else(|| damaged(format_args!("a row is missing for `{sql}`")))
    }

    pub fn optional<T: Row>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        let mut statement = self.bound(sql, params)?;
        let mut rows = statement.raw_query();
        rows.next().map_err(storage)?.map(T::read).transpose()
    }

    pub fn all<T: Row>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.each(sql, params, |row| all.push(row)).map(|()| all)
    }

    /// For more rows than should be held at once.
    pub fn each<T: Row>(&self, sql: &str, params: impl Params, mut visit: impl FnMut(T)) -> Result<()> {
        let mut statement = self.bound(sql, params)?;
        let mut rows = statement.raw_query();
        while let Some(row) = rows.next().map_err(storage)? {
            visit(T::read(row)?);
        }
        Ok(())
    }

    /// The first column of every row.
    pub fn column<T: Column>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        Ok(self.all::<(T,)>(sql, params)?.into_iter().map(|(value,)| value).collect())
    }

    /// The first column of the first row.
    pub fn value<T: Column>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        Ok(self.optional::<(T,)>(sql, params)?.map(|(value,)| value))
    }

    pub fn exists(&self, sql: &str, params: impl Params) -> Result<bool> {
        Ok(self.optional::<()>(sql, params)?.is_some())
    }

    /// The first row of a table that the clause selects.
    pub fn find<T: Table>(&self, clause: &str, params: impl Params) -> Result<Option<T>> {
        self.optional(&[T::SELECT, clause].concat(), params)
    }

    pub fn list<T: Table>(&self, clause: &str, params: impl Params) -> Result<Vec<T>> {
        self.all(&[T::SELECT, clause].concat(), params)
    }

    /// Runs reads that must all see the same commit.
    pub fn snapshot<T>(&self, read: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        self.write("BEGIN", ())?;
        let result = read(self);
        if !self.0.is_autocommit() {
            self.write("ROLLBACK", ())?;
        }
        result
    }

    pub(crate) fn write(&self, sql: &str, params: impl Params) -> Result<usize> {
        self.bound(sql, params)?.raw_execute().map_err(storage)
    }

    pub(crate) fn batch(&self, sql: &str) -> Result<()> {
        self.0.execute_batch(sql).map_err(storage)
    }

    fn bound(&self, sql: &str, params: impl Params) -> Result<CachedStatement<'_>> {
        let mut statement = self.0.prepare_cached(sql).map_err(storage)?;
        params.bind(&mut statement).map_err(storage)?;
        Ok(statement)
    }
}

pub(crate) fn storage(error: rusqlite::Error) -> Failure {
    match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => Failure::new(
            Code::Storage,
            format!("The store cannot be written ({error}). Free some disk space."),
        )
        .retryable(),
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Failure::new(
            Code::Storage,
            format!("{FILE_DAMAGED} ({error}). Restore a backup: abide restore FILE --replace"),
        ),
        _ => damaged(error),
    }
}

pub fn damaged(cause: impl std::fmt::Display) -> Failure {
    Failure::new(Code::Storage, format!("The store cannot be read: {cause}. Run `abide verify`."))
}

/// Whether SQLite has found the file itself unsound, and not only a row in it.
pub fn is_file_damage(failure: &Failure) -> bool {
    failure.code == Code::Storage && failure.message.starts_with(FILE_DAMAGED)
}
