//! Indexes of full text. Each finds numbered rows by their words, and holds no copy of the text.

use words::{Key, Keys, Probe, Term};

use crate::{Db, Result, Tx};

pub struct Words {
    pub table: &'static str,
    /// It also lists rows by their words' first letters. A search for one letter would otherwise read every word that begins so.
    pub initials: bool,
}

/// Of all that recall searches.
pub const PASSAGES: Words = Words { table: "passage_words", initials: false };

/// In pages of the index.
const MERGED_AT_ONCE: i64 = 48;

/// A key holds no quote and nothing that SQLite would split it at, so none of it is query syntax.
fn expression(probe: &Probe) -> String {
    let quoted = |Key { text, prefix }: &Key| format!("\"{text}\"{}", if *prefix { "*" } else { "" });
    let keys: Vec<String> = probe.keys.iter().map(quoted).collect();
    format!("({})", keys.join(if probe.all { " AND " } else { " OR " }))
}

/// An index says by its column's name which version of the keys it holds.
fn column() -> String {
    format!("keys_{}", words::VERSION)
}

impl Words {
    /// Makes an empty index, in the place of any of that name.
    pub fn create(&self, tx: &Tx) -> Result<()> {
        tx.run_script(&self.script())
    }

    /// With `deletemerge` on, SQLite would write the index anew each time that a tenth more of its rows has gone.
    /// An erasure merges it once, at its end.
    pub(crate) fn script(&self) -> String {
        let (name, column, marks) = (self.table, column(), words::MARKS);
        let prefix = if self.initials { " prefix = 1," } else { "" };
        format!(
            "DROP TABLE IF EXISTS {name};
             CREATE VIRTUAL TABLE {name} USING fts5 ({column},{prefix} content = '', contentless_delete = 1, detail = none, tokenize = \"ascii tokenchars '{marks}'\");
             INSERT INTO {name} ({name}, rank) VALUES ('deletemerge', 0)"
        )
    }

    /// Whether it is there, and holds the keys that this release looks for.
    pub(crate) fn is_usable(&self, db: &Db) -> Result<bool> {
        db.exists("SELECT 1 FROM pragma_table_info(?1) WHERE name = ?2", (self.table, column()))
    }

    pub fn is_empty(&self, db: &Db) -> Result<bool> {
        Ok(!db.exists(&format!("SELECT 1 FROM {}", self.table), ())?)
    }

    pub fn set(&self, tx: &Tx, row: i64, keys: &Keys) -> Result<()> {
        let set = format!("INSERT OR REPLACE INTO {} (rowid, {}) VALUES (?1, ?2)", self.table, column());
        tx.run(&set, (row, keys.iter().collect::<Vec<_>>().join(" "))).map(drop)
    }

    pub fn remove(&self, tx: &Tx, row: i64) -> Result<()> {
        tx.run(&format!("DELETE FROM {} WHERE rowid = ?1", self.table), (row,)).map(drop)
    }

    /// Words that were removed or replaced stay in the index until it is merged anew. This does a piece of that, and says
    /// whether there is more. Only the `first` piece takes in all that the index has by then.
    pub fn merge(&self, tx: &Tx, first: bool) -> Result<bool> {
        let changes = || tx.one::<(i64,)>("SELECT total_changes()", ()).map(|it| it.0);
        let (merge, before) =
            (format!("INSERT INTO {0} ({0}, rank) VALUES ('merge', ?1)", self.table), changes()?);
        tx.run(&merge, (if first { -MERGED_AT_ONCE } else { MERGED_AT_ONCE },))?;
        Ok(changes()? - before > 1)
    }

    pub fn clear(&self, tx: &Tx) -> Result<()> {
        tx.run(&format!("INSERT INTO {0} ({0}) VALUES ('delete-all')", self.table), ()).map(drop)
    }

    /// The highest rows first.
    pub fn holding(&self, db: &Db, probe: &Probe, most: u32) -> Result<Vec<i64>> {
        if probe.keys.is_empty() {
            Ok(Vec::new())
        } else {
            self.matching(db, &expression(probe), i64::MAX, most)
        }
    }

    /// The rows below `before` that have each of the terms, the highest first. With no terms there are none.
    pub fn holding_all(&self, db: &Db, terms: &[Term], before: i64, most: u32) -> Result<Vec<i64>> {
        let any = |term: &Term| {
            format!("({})", term.probes.iter().map(expression).collect::<Vec<_>>().join(" OR "))
        };
        let all: Vec<String> = terms.iter().map(any).collect();
        if all.is_empty() { Ok(Vec::new()) } else { self.matching(db, &all.join(" AND "), before, most) }
    }

    fn matching(&self, db: &Db, query: &str, before: i64, most: u32) -> Result<Vec<i64>> {
        let rows = format!(
            "SELECT rowid FROM {0} WHERE {0} MATCH ?1 AND rowid < ?2 ORDER BY rowid DESC LIMIT ?3",
            self.table
        );
        db.column(&rows, (query, before, most))
    }
}
