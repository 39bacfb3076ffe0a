//! Packs: the routine lines of the ledger, compressed some at a time once they are no longer the newest.
//!
//! Pack N covers the seqs from `N * SPAN + 1` on. It is zlib, of one entry on each text line: a line's envelope as
//! JSON, a tab and its payload, or a finished row's id, a tab and its JSON. An envelope has the hash before it only where
//! that line is not in the pack. The other hashes are computed again, so the chain is as it was.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::sync::Arc;

use flate2::Compression;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;
use kernel::run::Who;
use kernel::{Millis, RunId, Seq};

use super::ledger::{Bytes, Line};
use super::live::{BATCH, placeholders};
use crate::sql::{Param, damaged, json};
use crate::{Db, Result, Tx};

pub const SPAN: Seq = 128;
/// So many of the newest lines stay as they are.
const FRESH: Seq = 32;
/// Nearly all lines are of these kinds. The others stay rows of `ledger`, where SQL may join them.
pub const ROUTINE: [&str; 7] = [
    "step_committed",
    "operation_admitted",
    "operation_entered",
    "model_called",
    "model_returned",
    "tool_called",
    "tool_result",
];

type Envelope = (Seq, u32, Millis, RunId, u32, Who, String, Option<String>);

/// A row that will not change again. It is packed beside the line `near`, which says much the same.
pub struct Finished {
    pub id: String,
    pub near: Seq,
    pub json: String,
}

/// The pack that a connection opened last.
#[derive(Default)]
pub(super) struct Opened(Vec<u8>, Arc<str>);

impl Db {
    pub(super) fn count_packs(&self) -> Result<i64> {
        self.kept((), || {
            Ok(self.value("SELECT number + 1 FROM packs ORDER BY number DESC LIMIT 1", ())?.unwrap_or(0))
        })
    }

    fn opened(&self, number: i64) -> Result<Arc<str>> {
        let (Bytes(bytes),) = self.one("SELECT bytes FROM packs WHERE number = ?1", (number,))?;
        let last = &mut *self.opened.borrow_mut();
        if last.0 != bytes {
            let mut text = String::with_capacity(64 << 10);
            ZlibDecoder::new(&bytes[..])
                .read_to_string(&mut text)
                .map_err(|cause| unreadable(number, cause))?;
            *last = Opened(bytes, text.into());
        }
        Ok(last.1.clone())
    }

    /// In order. Only with `hashes` are those filled in, and then no line is left out for its `run`.
    pub(super) fn unpack(&self, number: i64, run: Option<&RunId>, hashes: bool) -> Result<Vec<Line>> {
        let (text, mut lines) = (self.opened(number)?, Vec::<Line>::new());
        let entries = text.split('\n').filter_map(|entry| entry.split_once('\t'));
        let wanted = |envelope: &str| hashes || run.is_none_or(|run| envelope.contains(&run.0));
        for (envelope, payload) in entries.filter(|(it, _)| it.starts_with('[') && wanted(it)) {
            let (seq, v, t, run, turn, author, kind, prev): Envelope =
                serde_json::from_str(envelope).map_err(|cause| unreadable(number, cause))?;
            let (run, payload, [none, hash]) =
                (Some(run), Bytes(payload.into()), [(); 2].map(|()| Bytes(Vec::new())));
            let mut line = Line { seq, v, t, run, turn, author, kind, payload, prev: none, hash };
            if hashes {
                let given =
                    prev.and_then(|hex| blake3::Hash::from_hex(hex).ok()).map(|it| it.as_bytes().to_vec());
                line.prev.0 = given.or_else(|| Some(lines.last()?.hash.0.clone())).unwrap_or_default();
                line.hash.0 = line.computed_hash();
            }
            lines.push(line);
        }
        Ok(lines)
    }

    /// The JSON of a row that has been packed.
    pub fn packed_row(&self, id: &str) -> Result<Option<String>> {
        let Some(number) = self.value("SELECT pack FROM packed_rows WHERE id = ?1", (id,))? else {
            return Ok(None);
        };
        let text = self.opened(number)?;
        let found = text.split('\n').find_map(|entry| entry.strip_prefix(id)?.strip_prefix('\t'));
        found.map(|json| Some(json.into())).ok_or_else(|| unreadable(number, format_args!("{id} is missing")))
    }
}

fn unreadable(number: i64, cause: impl std::fmt::Display) -> kernel::Failure {
    damaged(format_args!("the pack of lines {} to {}: {cause}", number * SPAN + 1, (number + 1) * SPAN))
}

impl Tx<'_> {
    /// The last seq of the next pack and when to make it, if enough lines have gathered. A transaction makes only one.
    pub fn next_pack(&self) -> Result<Option<(Millis, Seq)>> {
        let through = (self.count_packs()? + 1) * SPAN;
        if self.head()? < through + FRESH {
            return Ok(None);
        }
        let just_now =
            self.exists("SELECT 1 FROM packs WHERE number = ?1 AND t = ?2", (through / SPAN - 2, self.now))?;
        Ok(Some((self.now + Millis::from(just_now), through)))
    }

    /// Makes the next pack. The caller removes `rows` from their table.
    pub fn pack(&self, rows: &[Finished]) -> Result<()> {
        let number = self.count_packs()?;
        let span = (number * SPAN, (number + 1) * SPAN);
        let mut lines: Vec<Line> = self.list("WHERE seq > ?1 AND seq <= ?2 ORDER BY seq", span)?;
        // A damaged line stays as it is, for `verify` to find.
        lines.retain(|line| {
            let is_plain = str::from_utf8(&line.payload.0).is_ok_and(|it| !it.contains('\n'));
            ROUTINE.contains(&&*line.kind)
                && line.run.is_some()
                && is_plain
                && line.prev.0.len() == 32
                && line.hash.0 == line.computed_hash()
        });
        let mut entries: Vec<(Seq, String)> = Vec::new();
        let (mut turns, mut before) = (BTreeMap::<&Option<RunId>, (u32, u32)>::new(), None);
        for Line { seq, v, t, run, turn, author, kind, payload, prev, hash } in &lines {
            let prev = (before.replace(hash) != Some(prev)).then(|| prev.hex());
            entries.push((
                *seq,
                format!("{}\t{}\n", json(&(seq, v, t, run, turn, author, kind, prev)), payload.text()),
            ));
            let (first, last) = turns.entry(run).or_insert((*turn, *turn));
            (*first, *last) = (*turn.min(first), *turn.max(last));
        }
        entries.extend(rows.iter().map(|Finished { id, near, json }| (*near, format!("{id}\t{json}\n"))));
        entries.sort_by_key(|(seq, _)| *seq);
        let mut bytes = ZlibEncoder::new(Vec::new(), Compression::new(4));
        bytes
            .write_all(entries.into_iter().map(|(_, text)| text).collect::<String>().as_bytes())
            .map_err(damaged)?;
        self.run(
            "INSERT INTO packs VALUES (?1, ?2, ?3)",
            (number, self.now, bytes.finish().map_err(damaged)?),
        )?;

        let runs = turns.iter().map(|(run, (first, last))| [*run as &dyn Param, &number, first, last]);
        self.in_batches(|rows| format!("INSERT INTO packed_runs VALUES {}", placeholders(rows, 4)), runs)?;
        let ids = rows.iter().map(|row| [&row.id as &dyn Param, &number]);
        self.in_batches(|rows| format!("INSERT INTO packed_rows VALUES {}", placeholders(rows, 2)), ids)?;
        for stretch in lines.chunk_by(|a, b| a.seq + 1 == b.seq) {
            self.run(
                "DELETE FROM ledger WHERE seq >= ?1 AND seq <= ?2",
                (stretch[0].seq, stretch[stretch.len() - 1].seq),
            )?;
        }
        Ok(())
    }

    fn in_batches<'a, const N: usize>(
        &self,
        sql: impl Fn(usize) -> String,
        rows: impl Iterator<Item = [&'a dyn Param; N]>,
    ) -> Result<()> {
        Vec::from_iter(rows)
            .chunks(BATCH)
            .try_for_each(|rows| self.run(&sql(rows.len()), rows.as_flattened()).map(drop))
    }
}
