//! The hash chain. A line's hash covers its envelope and the digest of its payload.

use crate::db::live::{BATCH, placeholders};
use crate::db::memory::Tick;
use crate::sql::{Bound, Param};
use kernel::record::{Place, Record};
use kernel::run::Who;
use kernel::{Millis, RunId, Seq};

use crate::sql::{Column, ValueRef, damaged, json};
use crate::{Db, Result, Tx, table};

const LINE_V: u32 = 1;
pub(crate) const BEFORE_FIRST: [u8; 32] = [0; 32];

table! {
    /// [`Db::lines`] reads these, since not every one is a row.
    pub struct Line in "ledger" {
        pub seq: Seq,
        pub v: u32,
        pub t: Millis,
        pub run: Option<RunId>,
        pub turn: u32,
        pub author: Who,
        pub kind: String,
        pub payload: Bytes,
        pub prev: Bytes,
        pub hash: Bytes,
    }
}

/// A column as it is stored, so that a damaged one spoils its own line and not the whole query.
#[derive(Debug, Clone, PartialEq)]
pub struct Bytes(pub Vec<u8>);

impl Column for Bytes {
    fn from_sql(value: ValueRef<'_>) -> Result<Self> {
        value.as_bytes().map(|bytes| Self(bytes.to_vec())).map_err(damaged)
    }
}

impl Param for Bytes {
    fn bound(&self) -> Bound<'_> {
        Bound::Bytes(&self.0)
    }
}

impl Bytes {
    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.0)
    }

    pub fn hex(&self) -> String {
        self.0.iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

impl Line {
    pub fn record(&self) -> serde_json::Result<Record> {
        Record::join(&self.kind, &self.payload.text())
    }

    pub(crate) fn computed_hash(&self) -> Vec<u8> {
        let envelope = json(&(self.v, self.seq, self.t, &self.run, self.turn, &self.author, &self.kind));
        let mut hasher = blake3::Hasher::new();
        hasher
            .update(&self.prev.0)
            .update(blake3::hash(&self.payload.0).as_bytes())
            .update(envelope.as_bytes());
        hasher.finalize().as_bytes().to_vec()
    }
}

/// The end of the ledger, as the writer holds it.
pub(crate) struct Tail {
    /// The seq, hash and time of the last line before this transaction.
    end: (Seq, Bytes, Option<Millis>),
    lines: Vec<(Tick, Line)>,
}

impl Tail {
    fn load(db: &Db) -> Result<Self> {
        let head = db.optional(
            "SELECT seq, hash, (SELECT t FROM ledger l WHERE l.seq = h.seq) FROM ledger_head h",
            (),
        )?;
        Ok(Self { end: head.unwrap_or((0, Bytes(BEFORE_FIRST.to_vec()), None)), lines: Vec::new() })
    }

    fn last(&self) -> (Seq, &Bytes, Option<Millis>) {
        let (seq, hash, t) = &self.end;
        self.lines.last().map_or((*seq, hash, *t), |(_, line)| (line.seq, &line.hash, Some(line.t)))
    }

    pub fn undo_after(&mut self, tick: Tick) {
        self.lines.retain(|(at, _)| *at <= tick);
    }

    pub fn committed(&mut self) {
        let (seq, hash, t) = self.last();
        *self = Self { end: (seq, hash.clone(), t), lines: Vec::new() };
    }
}

impl Db {
    fn tail<T>(&self, work: impl FnOnce(&mut Tail) -> T) -> Result<T> {
        let held = self.memory(|memory| memory.tail.take()).flatten();
        let mut tail = held.map_or_else(|| Tail::load(self), Ok)?;
        let value = work(&mut tail);
        self.memory(|memory| memory.tail = Some(tail));
        Ok(value)
    }

    /// The seq of the last line.
    pub fn head(&self) -> Result<Seq> {
        self.tail(|tail| tail.last().0)
    }

    pub fn last_time(&self) -> Result<Option<Millis>> {
        self.tail(|tail| tail.last().2)
    }

    pub(crate) fn write_lines_after(&self, tick: Tick) -> Result<()> {
        self.tail(|Tail { lines, .. }| {
            let new = &lines[lines.partition_point(|(at, _)| *at <= tick)..];
            for lines in new.chunks(BATCH) {
                let payloads: Vec<String> =
                    lines.iter().map(|(_, line)| line.payload.text().into()).collect();
                let mut values: Vec<&dyn Param> = Vec::new();
                for ((_, Line { seq, v, t, run, turn, author, kind, prev, hash, .. }), payload) in
                    lines.iter().zip(&payloads)
                {
                    values.extend([seq as &dyn Param, v, t, run, turn, author, kind, payload, prev, hash]);
                }
                self.write_held(
                    &format!("INSERT INTO ledger VALUES {}", placeholders(lines.len(), 10)),
                    &values[..],
                )?;
            }
            let (Some((_, first)), Some((_, last))) = (new.first(), new.last()) else { return Ok(()) };
            let head = if first.seq == 1 {
                "INSERT INTO ledger_head VALUES (?1, ?2)"
            } else {
                "UPDATE ledger_head SET seq = ?1, hash = ?2"
            };
            self.write_held(head, (last.seq, &last.hash))
        })?
    }

    pub(crate) fn tail_differs(&self) -> Result<Option<String>> {
        let stored = Tail::load(self)?.end;
        self.tail(|tail| (tail.end != stored).then(|| "the head of the ledger".into()))
    }
}

impl Tx<'_> {
    pub fn append(&self, Place { run, turn, author }: Place, record: &Record) -> Result<Seq> {
        let ((kind, payload), (last, prev)) =
            (record.split(), self.tail(|it| (it.last().0, it.last().1.clone()))?);
        let (seq, payload, hash) = (last + 1, Bytes(payload.into_bytes()), Bytes(Vec::new()));
        let mut line = Line { seq, v: LINE_V, t: self.now, run, turn, author, kind, payload, prev, hash };
        line.hash = Bytes(line.computed_hash());
        let tables = ["ledger", "ledger_head"].map(|table| self.statements.borrow_mut().bit(table));
        let tick = self.note_unwritten(tables[0] | tables[1]);
        self.tail(|tail| tail.lines.push((tick, line))).map(|()| seq)
    }

    /// Those of this transaction.
    pub fn new_lines(&self) -> Result<Vec<Line>> {
        self.tail(|tail| tail.lines.iter().map(|(_, line)| line.clone()).collect())
    }

    /// Of the line at `seq`.
    pub fn time_of(&self, seq: Seq) -> Result<Option<Millis>> {
        match seq > self.tail(|tail| tail.end.0)? {
            true => Ok(Some(self.now)),
            false => match self.find_unchanged("SELECT t FROM ledger WHERE seq = ?1", (seq,))? {
                Some((t,)) => Ok(Some(t)),
                None => Ok(self.line(seq)?.map(|line| line.t)),
            },
        }
    }
}
