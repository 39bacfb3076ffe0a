//! Full-text search over what was asked and answered in each run.

use kernel::record::Record;
use kernel::text::spaced;
use kernel::{Locator, RunId, Seq};
use store::ledger::Line;
use store::{Db, Result, Tx};

const INDEXED_CHARACTERS: u32 = 32 << 10;

pub(crate) fn index(tx: &Tx, run_seq: Seq, texts: &[Locator]) -> Result<()> {
    let mut words = String::new();
    for text in texts {
        words += &spaced(&tx.text_start(text, INDEXED_CHARACTERS)?.unwrap_or_default());
        words.push('\n');
    }
    tx.run("INSERT OR REPLACE INTO view_search (rowid, text) VALUES (?1, ?2)", (run_seq, words)).map(drop)
}

/// Words that were replaced stay in the index until this merges them away.
pub(crate) fn compact(tx: &Tx) -> Result<()> {
    tx.run("INSERT INTO view_search (view_search) VALUES ('optimize')", ()).map(drop)
}

pub(crate) fn texts_of(db: &Db, run: &RunId, through: Seq) -> Result<Vec<Locator>> {
    let lines: Vec<Line> = db.list(
        "WHERE run = ?1 AND +seq <= ?2 AND +kind IN ('run_started', 'steer_received', 'output_delivered', 'output_queued')",
        (run, through),
    )?;
    let text = |line: &Line| match line.record().ok()? {
        Record::RunStarted(started) => Some(started.task),
        Record::SteerReceived { text, .. }
        | Record::OutputDelivered { text }
        | Record::OutputQueued { text, .. } => Some(text),
        _ => None,
    };
    Ok(lines.iter().filter_map(text).collect())
}

/// Each word becomes a quoted prefix, so nothing that a person types is query syntax.
pub(crate) fn query(words: &str) -> String {
    let phrases: Vec<String> = words
        .split(|c: char| c.is_whitespace() || "，。、；：！？".contains(c))
        .filter(|word| !word.is_empty())
        .take(32)
        .map(|word| format!("\"{}\"*", spaced(word).replace(['"', '\0'], " ")))
        .collect();
    phrases.join(" ")
}
