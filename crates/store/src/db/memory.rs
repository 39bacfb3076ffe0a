//! What the writer holds in memory, so that it need not ask its own store. A reader holds nothing.

use foldhash::HashMap;
use std::any::{Any, TypeId};
use std::hash::{Hash, Hasher};
use std::panic::Location;

use crate::db::content::Recent;
use crate::db::ledger::Tail;
use crate::db::live::Held;
use crate::db::statement::Tables;
use crate::{Db, Result};

const MAX_KEPT: usize = 2048;

/// Counts the changes that a connection has made, in memory or in SQL.
pub type Tick = u64;

pub(crate) struct Memory {
    pub tick: Tick,
    /// The live rows are written up to this change.
    pub flushed: Tick,
    /// The tables with changes that are not written yet.
    pub unwritten: Tables,
    pub rows: Vec<(TypeId, Box<dyn Held>)>,
    pub tail: Option<Tail>,
    pub texts: Recent,
    /// The tables that have been read since the innermost [`Db::watch`] began.
    pub read: Tables,
    changed: [Tick; Tables::BITS as usize],
    kept: HashMap<Key, (Box<dyn Any + Send>, Watch)>,
    /// Nothing that was read before this change holds any more.
    forgotten: Tick,
}

/// Tells whether what some code has read is still as it was.
#[derive(Clone, Copy)]
pub struct Watch {
    tables: Tables,
    since: Tick,
}

/// All the bytes that a value hashes.
#[derive(Default, PartialEq, Eq, Hash)]
struct Key(Vec<u8>);

impl Hasher for Key {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("a key is compared whole")
    }
}

fn bits(tables: Tables) -> impl Iterator<Item = usize> {
    let rest = |set: &Tables| Some(set & (set - 1)).filter(|rest| *rest != 0);
    std::iter::successors(Some(tables).filter(|set| *set != 0), rest).map(|set| set.trailing_zeros() as usize)
}

impl Memory {
    pub fn after(tick: Tick) -> Self {
        let (rows, tail, texts, kept) = Default::default();
        let (tick, changed) = (tick + 1, [0; _]);
        Self { tick, flushed: tick, unwritten: 0, rows, tail, texts, read: 0, changed, kept, forgotten: tick }
    }

    pub fn note_change(&mut self, tables: Tables) -> Tick {
        self.tick += 1;
        bits(tables).for_each(|bit| self.changed[bit] = self.tick);
        self.tick
    }

    pub fn forget_readings(&mut self) {
        self.forgotten = self.note_change(0);
        self.kept.clear();
        self.texts = Recent::default();
    }

    fn holds(&self, Watch { tables, since }: Watch) -> bool {
        self.forgotten <= since && bits(tables).all(|bit| self.changed[bit] <= since)
    }
}

impl Db {
    /// Nothing, on a connection that only reads.
    pub(crate) fn memory<T>(&self, work: impl FnOnce(&mut Memory) -> T) -> Option<T> {
        self.memory.as_ref().map(|memory| work(&mut memory.borrow_mut()))
    }

    /// It grows with every change, so a caller can tell whether there has been one.
    pub fn tick(&self) -> Tick {
        self.memory(|memory| memory.tick).unwrap_or_default()
    }

    pub fn watch<T>(&self, read: impl FnOnce() -> T) -> (T, Watch) {
        let (outer, since) = self.memory(|it| (std::mem::take(&mut it.read), it.tick)).unwrap_or_default();
        let value = read();
        let tables = self.memory(|memory| {
            let tables = memory.read;
            memory.read |= outer;
            tables
        });
        (value, Watch { tables: tables.unwrap_or_default(), since })
    }

    pub fn is_unchanged(&self, watch: Watch) -> bool {
        self.memory(|memory| memory.holds(watch)) == Some(true)
    }

    /// What `read` gives, from memory until a table that it has read is changed. `key` holds all else that it depends on.
    #[track_caller]
    pub fn kept<T>(&self, key: impl Hash, read: impl FnOnce() -> Result<T>) -> Result<T>
    where
        T: Clone + PartialEq + Send + 'static,
    {
        if self.memory.is_none() {
            return read();
        }
        let (place, mut bytes) = (Location::caller(), Key(Vec::with_capacity(64)));
        (std::ptr::from_ref(place), key).hash(&mut bytes);
        let known = self.memory(|memory| {
            let (value, watch) = memory.kept.get(&bytes).filter(|(_, watch)| memory.holds(*watch))?;
            memory.read |= watch.tables;
            value.downcast_ref::<T>().cloned()
        });
        if let Some(value) = known.flatten() {
            assert!(
                !self.doubts.get() || value == read()?,
                "what is kept at {place} is not what the store has"
            );
            return Ok(value);
        }
        let (value, watch) = self.watch(read);
        let value = value?;
        self.memory(|memory| {
            if memory.kept.len() >= MAX_KEPT {
                memory.kept.clear();
            }
            memory.kept.insert(bytes, (Box::new(value.clone()), watch));
        });
        Ok(value)
    }

    /// For a table that is mostly empty, this saves a statement.
    pub fn has_rows(&self, table: &'static str) -> Result<bool> {
        self.kept(table, || self.exists(&format!("SELECT 1 FROM {table}"), ()))
    }

    /// For a simulation: from now on each kept reading is made again, and must be the same.
    pub fn doubt_memory(&self, doubts: bool) {
        self.doubts.set(doubts);
    }

    /// Between transactions, the first thing in memory that a fresh load does not give.
    pub fn memory_differs(&self) -> Result<Option<String>> {
        let rows = self.memory(|memory| std::mem::take(&mut memory.rows)).unwrap_or_default();
        let found = rows.iter().find_map(|(_, held)| held.differs(self).transpose());
        self.memory(|memory| memory.rows = rows);
        found
            .or_else(|| self.tail_differs().transpose())
            .or_else(|| self.texts_differ().transpose())
            .transpose()
    }
}
