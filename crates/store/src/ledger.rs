//! The hash chain. A line's hash covers its envelope and the digest of its payload.

use kernel::record::{Place, Record};
use kernel::run::Who;
use kernel::{Millis, RunId, Seq};

use crate::sql::{Column, ValueRef, damaged, json};
use crate::{Db, Result, Tx, table};

const LINE_V: u32 = 1;
pub(crate) const BEFORE_FIRST: [u8; 32] = [0; 32];

table! {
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

impl Db {
    /// The seq of the last line.
    pub fn head(&self) -> Result<Seq> {
        Ok(self.value("SELECT seq FROM ledger_head", ())?.unwrap_or(0))
    }
}

impl Tx<'_> {
    pub fn append(&self, place: Place, record: &Record) -> Result<Seq> {
        let head: Option<(Seq, Bytes)> = self.optional("SELECT seq, hash FROM ledger_head", ())?;
        let update = match head {
            Some(_) => "UPDATE ledger_head SET seq = ?1, hash = ?2",
            None => "INSERT INTO ledger_head VALUES (?1, ?2)",
        };
        let (last, prev) = head.unwrap_or((0, Bytes(BEFORE_FIRST.to_vec())));
        let (kind, payload) = record.split();
        let Place { run, turn, author } = place;
        let (payload, hash) = (Bytes(payload.into_bytes()), Bytes(Vec::new()));
        let line =
            Line { seq: last + 1, v: LINE_V, t: self.now, run, turn, author, kind, payload, prev, hash };
        let hash = line.computed_hash();
        self.run(
            "INSERT INTO ledger VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)",
            (
                line.seq,
                line.v,
                line.t,
                &line.run,
                turn,
                &line.author,
                &line.kind,
                &*line.payload.text(),
                &line.prev.0,
                &hash,
            ),
        )?;
        self.run(update, (line.seq, &hash))?;
        Ok(line.seq)
    }
}
