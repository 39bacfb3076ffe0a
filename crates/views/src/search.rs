//! Full-text search over what was asked and answered in each run.

use kernel::record::Record;
use kernel::{Locator, RunId, Seq};
use store::Lines;
use store::ledger::Line;
use store::words::Words;
use store::{Db, Result, Tx};

/// A row is its run's first line.
pub(crate) const INDEX: Words = Words { table: "view_search", initials: true };

pub(crate) fn index(tx: &Tx, run_seq: Seq, texts: &[Locator]) -> Result<()> {
    let mut all = String::new();
    for text in texts {
        all += &tx.find_text(text)?.unwrap_or_default();
        all.push('\n');
    }
    INDEX.set(tx, run_seq, &words::keys(&all))
}

pub(crate) fn texts_of(db: &Db, run: &RunId, through: Seq) -> Result<Vec<Locator>> {
    let kinds = ["run_started", "steer_received", "output_delivered", "output_queued"];
    let lines = db.lines(Lines { before: through.saturating_add(1), ..Lines::of(run).of_kinds(&kinds) })?;
    let text = |line: &Line| match line.record().ok()? {
        Record::RunStarted(started) => Some(started.task),
        Record::SteerReceived { text, .. }
        | Record::OutputDelivered { text }
        | Record::OutputQueued { text, .. } => Some(text),
        _ => None,
    };
    Ok(lines.iter().filter_map(text).collect())
}
