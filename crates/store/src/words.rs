//! Indexes of full text. Each finds numbered rows by their words, and holds no copy of the text.

use std::ops::Range;

use crate::failures::storage;
use crate::{Db, Result, Tx};

/// By its table, and whether a word also finds its other forms.
pub struct Words(pub &'static str, pub bool);

/// Of all that recall searches.
pub const PASSAGES: Words = Words("passage_words", true);

/// In pages of the index.
const MERGED_AT_ONCE: i64 = 48;

/// A phrase is matched word for word, and nothing in it is query syntax.
fn quoted(phrase: &str) -> String {
    format!("\"{}\"", phrase.replace(['"', '\0'], " "))
}

impl Words {
    /// Makes an empty index, in the place of any of that name.
    pub fn create(&self, tx: &Tx) -> Result<()> {
        tx.run_script(&format!("DROP TABLE IF EXISTS {}; {}", self.0, self.script()))
    }

    /// With `deletemerge` on, SQLite would write the index anew each time that a tenth more of its rows has gone.
    /// An erasure merges it once, at its end.
    pub(crate) fn script(&self) -> String {
        let tokenizer = self.tokenizer();
        format!(
            "CREATE VIRTUAL TABLE {0} USING fts5 (text, content = '', contentless_delete = 1, tokenize = '{tokenizer}');
             INSERT INTO {0} ({0}, rank) VALUES ('deletemerge', 0)",
            self.0
        )
    }

    fn tokenizer(&self) -> String {
        format!("{}unicode61 remove_diacritics 2", if self.1 { "porter " } else { "" })
    }

    /// Where this index would find the phrases in a text, in characters. A flagged phrase need only begin its words.
    pub fn spans(&self, phrases: &[(bool, String)], text: &str) -> Result<Vec<Range<usize>>> {
        const EDGE: char = '\u{1}';
        if phrases.is_empty() {
            return Ok(Vec::new());
        }
        let query: Vec<String> =
            phrases.iter().map(|(begins, phrase)| quoted(phrase) + if *begins { "*" } else { "" }).collect();
        let mark = || -> rusqlite::Result<Option<String>> {
            let scratch = rusqlite::Connection::open_in_memory()?;
            let tokenizer = self.tokenizer();
            scratch.execute_batch(&format!(
                "CREATE VIRTUAL TABLE t USING fts5 (text, tokenize = '{tokenizer}')"
            ))?;
            scratch.execute("INSERT INTO t VALUES (?1)", [text.replace([EDGE, '\0'], " ")])?;
            let marked = "SELECT (SELECT highlight(t, 0, char(1), char(1)) FROM t WHERE t MATCH ?1)";
            scratch.query_row(marked, [query.join(" OR ")], |row| row.get(0))
        };
        let (marked, mut at) = (mark().map_err(storage)?.unwrap_or_default(), 0);
        let pieces = marked.split(EDGE).map(|piece| {
            let start = at;
            at += piece.chars().count();
            start..at
        });
        Ok(pieces.skip(1).step_by(2).collect())
    }

    pub fn set(&self, tx: &Tx, row: i64, text: &str) -> Result<()> {
        tx.run(&format!("INSERT OR REPLACE INTO {} (rowid, text) VALUES (?1, ?2)", self.0), (row, text))
            .map(drop)
    }

    pub fn remove(&self, tx: &Tx, row: i64) -> Result<()> {
        tx.run(&format!("DELETE FROM {} WHERE rowid = ?1", self.0), (row,)).map(drop)
    }

    /// Words that were removed or replaced stay in the index until it is merged anew. This does a piece of that, and says
    /// whether there is more. Only the `first` piece takes in all that the index has by then.
    pub fn merge(&self, tx: &Tx, first: bool) -> Result<bool> {
        let changes = || tx.one::<(i64,)>("SELECT total_changes()", ()).map(|it| it.0);
        let (merge, before) =
            (format!("INSERT INTO {0} ({0}, rank) VALUES ('merge', ?1)", self.0), changes()?);
        tx.run(&merge, (if first { -MERGED_AT_ONCE } else { MERGED_AT_ONCE },))?;
        Ok(changes()? - before > 1)
    }

    pub fn clear(&self, tx: &Tx) -> Result<()> {
        tx.run(&format!("INSERT INTO {0} ({0}) VALUES ('delete-all')", self.0), ()).map(drop)
    }

    /// The rows that have a phrase, the highest first.
    pub fn holding(&self, db: &Db, phrase: &str, most: u32) -> Result<Vec<i64>> {
        self.matching(db, &quoted(phrase), i64::MAX, most)
    }

    /// The rows below `before` in which each of the phrases begins some words, the highest first.
    pub fn beginning(&self, db: &Db, phrases: &[String], before: i64, most: u32) -> Result<Vec<i64>> {
        let query: Vec<String> = phrases.iter().map(|phrase| quoted(phrase) + "*").collect();
        self.matching(db, &query.join(" "), before, most)
    }

    fn matching(&self, db: &Db, query: &str, before: i64, most: u32) -> Result<Vec<i64>> {
        let rows = format!(
            "SELECT rowid FROM {0} WHERE {0} MATCH ?1 AND rowid < ?2 ORDER BY rowid DESC LIMIT ?3",
            self.0
        );
        db.column(&rows, (query, before, most))
    }
}
