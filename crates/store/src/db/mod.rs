//! A connection that runs plain SQL.

pub(crate) mod content;
pub mod ledger;
mod lines;
pub mod live;
pub(crate) mod memory;
pub mod packs;
pub(crate) mod statement;
pub(crate) mod tx;

use crate::db::memory::Memory;
use crate::db::statement::Statements;
use crate::db::tx::Savepoint;
use crate::failures::{damaged, storage};
use rusqlite::{CachedStatement, Connection};
use std::cell::{Cell, RefCell};

pub use lines::Lines;

use crate::Result;
use crate::sql::{Column, Params, Row, Table};

pub struct Db {
    pub(crate) connection: Connection,
    pub(crate) statements: RefCell<Statements>,
    /// Only the writer has one.
    pub(crate) memory: Option<RefCell<Memory>>,
    pub(crate) savepoints: RefCell<Vec<Savepoint>>,
    pub(crate) doubts: Cell<bool>,
    executed: Cell<u64>,
    opened: RefCell<packs::Opened>,
}

impl Db {
    pub(crate) fn new(connection: Connection) -> Self {
        let (statements, memory, savepoints, doubts, executed, opened) = Default::default();
        Self { connection, statements, memory, savepoints, doubts, executed, opened }
    }

    pub fn has_table(&self, name: &str) -> Result<bool> {
        self.exists("SELECT 1 FROM sqlite_schema WHERE name = ?1", (name,))
    }

    /// How many statements this connection has run.
    pub fn executed(&self) -> u64 {
        self.executed.get()
    }

    pub fn one<T: Row>(&self, sql: &str, params: impl Params) -> Result<T> {
        self.optional(sql, params)?.ok_or_else(|| damaged(format_args!("a row is missing for `{sql}`")))
    }

    pub fn optional<T: Row>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        self.in_step(sql, |sql| self.first(sql, params))
    }

    /// For a row that memory has no change of, so none need be written first.
    pub(crate) fn find_unchanged<T: Row>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        let statement = self.statements.borrow_mut().get(sql);
        self.first(&statement.sql, params)
    }

    fn first<T: Row>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        self.bound(sql, params)?.raw_query().next().map_err(storage)?.map(T::read).transpose()
    }

    pub fn all<T: Row>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.each(sql, params, |row| all.push(row)).map(|()| all)
    }

    /// For more rows than should be held at once.
    pub fn each<T: Row>(&self, sql: &str, params: impl Params, mut visit: impl FnMut(T)) -> Result<()> {
        self.in_step(sql, |sql| {
            let mut statement = self.bound(sql, params)?;
            let mut rows = statement.raw_query();
            while let Some(row) = rows.next().map_err(storage)? {
                visit(T::read(row)?);
            }
            Ok(())
        })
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
        if !self.connection.is_autocommit() {
            self.write("ROLLBACK", ())?;
        }
        result
    }

    /// Runs a statement on a store that agrees with memory, and lets memory know what it has read and changed.
    pub(crate) fn in_step<T>(&self, sql: &str, run: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        let statement = self.statements.borrow_mut().get(sql);
        if self.memory(|memory| memory.unwritten & statement.touches != 0) == Some(true) {
            self.flush()?;
        }
        self.memory(|memory| memory.read |= statement.touches);
        if statement.writes == 0 {
            return run(&statement.sql);
        }
        self.open_savepoint()?;
        let (before, result) = (self.connection.total_changes(), run(&statement.sql));
        if self.connection.total_changes() != before {
            self.memory(|memory| memory.note_change(statement.writes));
        }
        result
    }

    /// Writes what memory has already.
    pub(crate) fn write_held(&self, sql: &str, params: impl Params) -> Result<()> {
        self.write(sql, params).map(drop)
    }

    pub(crate) fn write(&self, sql: &str, params: impl Params) -> Result<usize> {
        self.bound(sql, params)?.raw_execute().map_err(storage)
    }

    pub(crate) fn batch(&self, sql: &str) -> Result<()> {
        self.connection.execute_batch(sql).map_err(storage)
    }

    fn bound(&self, sql: &str, params: impl Params) -> Result<CachedStatement<'_>> {
        self.executed.set(self.executed.get() + 1);
        let mut statement = self.connection.prepare_cached(sql).map_err(storage)?;
        params.with(|params| crate::sql::bind(params, &mut statement)).map_err(storage)?;
        Ok(statement)
    }
}
