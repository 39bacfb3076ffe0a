//! Rows that change at every turn. The writer changes them in memory, and a commit writes what has changed.
//!
//! SQL may read such a table, which writes its changes first. Only [`Tx::save`] and [`Tx::remove`] may change it.

use std::any::{Any, TypeId};
use std::collections::BTreeSet;
use std::fmt::{Debug, Write};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use kernel::Failure;

use crate::db::memory::Tick;
use crate::db::statement::Tables;
use crate::sql::{Bound, Param, Params, RawRow, Row, Table};
use crate::{Db, Result, Tx};

/// The rows of one statement.
pub(crate) const BATCH: usize = 16;
/// Of a table with no live rows, about so much stays in memory.
const MAX_USED_BYTES: usize = 1 << 20;

pub trait Live: Table + Clone + Debug + PartialEq + Send + Sync + 'static {
    const TABLE: &'static str = Self::NAME;
    /// So many of its first columns are its key.
    const KEY: usize = 1;
    /// So many of its last columns come from other tables, and are not written.
    const JOINED: usize = 0;
    /// Selects the rows that are always in memory. With none, those that were used lately are.
    const LIVE: Option<&'static str> = Some("true");
    /// The column, of integers, that orders a group.
    const ORDER: Option<&'static str> = None;
    /// The sets of columns by which live rows are found.
    const GROUPS: &'static [&'static [&'static str]] = &[];
    /// Other live rows have a foreign key to it, so it is written first.
    const REFERRED_TO: bool = false;

    /// The same as [`Self::LIVE`].
    fn is_live(&self) -> bool {
        Self::LIVE.is_some()
    }
}

/// Statements with their values.
type Writes = Vec<Box<dyn FnOnce(&Db) -> Result<()>>>;

pub(crate) trait Held: Any + Send {
    /// Says whether the table stays in memory.
    fn undo_after(&mut self, tick: Tick) -> bool;
    fn writes_after(&self, tick: Tick) -> Writes;
    fn committed(&mut self);
    fn differs(&self, db: &Db) -> Result<Option<String>>;
}

struct Rows<T> {
    table: Tables,
    loaded: Tick,
    /// `None` is a row that is known not to be there.
    by_key: HashMap<String, Option<Arc<T>>>,
    /// The order and the key of each live row, under each of its groups.
    groups: HashMap<String, BTreeSet<(i64, String)>>,
    /// This transaction's changes, each with the row before it.
    journal: Vec<(Tick, String, Option<Arc<T>>)>,
    /// The keys of its changes that were undone.
    undone: Vec<String>,
    used_bytes: usize,
    unreadable: Vec<(String, Failure)>,
}

fn text_of(values: &[&dyn Param]) -> String {
    let mut text = String::with_capacity(32);
    for value in values {
        let _ = match value.bound() {
            Bound::Null => write!(text, "\u{1}"),
            Bound::Integer(number) => write!(text, "{number}"),
            Bound::Text(value) => text.write_str(&value),
            Bound::Bytes(bytes) => write!(text, "{bytes:?}"),
        };
        text.push('\0');
    }
    text
}

fn key_of<T: Live>(row: &T) -> String {
    text_of(&row.values()[..T::KEY])
}

fn group_of(columns: &[&str], values: &[&dyn Param]) -> String {
    columns.join(" ") + &text_of(values)
}

/// Its order, and its groups. The first is that of all live rows.
fn places<T: Live>(row: &T) -> (i64, Vec<String>) {
    let values = row.values();
    let value = |column: &&str| values[T::COLUMNS.iter().position(|it| it == column).expect("a column")];
    let group = |columns: &&[&str]| group_of(columns, &columns.iter().map(value).collect::<Vec<_>>());
    let order =
        if let Some(Bound::Integer(order)) = T::ORDER.map(|it| value(&it).bound()) { order } else { 0 };
    (order, [&[][..]].iter().chain(T::GROUPS).map(group).collect())
}

fn equal(columns: &[&str]) -> String {
    let each =
        columns.iter().zip(1..).map(|(column, at)| format!(" AND \"{column}\" IS NOT DISTINCT FROM ?{at}"));
    each.collect()
}

/// `(?1, ?2), (?3, ?4)`
pub(crate) fn placeholders(rows: usize, columns: usize) -> String {
    let mut text = String::from("(?1");
    for at in 1..rows * columns {
        let _ = write!(text, "{}?{}", if at % columns == 0 { "), (" } else { ", " }, at + 1);
    }
    text + ")"
}

/// A row, or its key and why it cannot be read.
struct Readable<T>(Result<T, (String, Failure)>);

impl<T: Row> Row for Readable<T> {
    fn read(row: &RawRow<'_>) -> Result<Self> {
        let key = || row.get::<_, String>(0).or_else(|_| row.get(0).map(|number: i64| number.to_string()));
        Ok(Self(T::read(row).map_err(|failure| (key().unwrap_or_default(), failure))))
    }
}

impl<T: Live> Rows<T> {
    fn load(db: &Db) -> Result<Self> {
        let (by_key, groups, journal, undone, unreadable) = Default::default();
        let table = db.statements.borrow_mut().bit(T::TABLE);
        let mut rows =
            Self { table, loaded: db.tick(), by_key, groups, journal, undone, used_bytes: 0, unreadable };
        if let Some(live) = T::LIVE {
            db.each(&format!("{} WHERE {live}", T::SELECT), (), |Readable::<T>(row)| match row {
                Ok(row) => _ = rows.set(key_of(&row), Some(Arc::new(row))),
                Err(unreadable) => rows.unreadable.push(unreadable),
            })?;
        }
        Ok(rows)
    }

    /// Returns the row that was there.
    fn set(&mut self, key: String, row: Option<Arc<T>>) -> Option<Arc<T>> {
        let placed =
            |row: &Option<Arc<T>>| row.as_deref().filter(|row| row.is_live()).map(places).unwrap_or_default();
        if T::LIVE.is_none() {
            self.used_bytes += 256 + row.as_ref().map_or(0, |row| text_of(&row.values()).len());
        }
        let ((order, groups), before) = (placed(&row), self.by_key.insert(key.clone(), row).flatten());
        let (old_order, old_groups) = placed(&before);
        for group in old_groups.iter().filter(|group| order != old_order || !groups.contains(group)) {
            let members = self.groups.get_mut(group).expect("a live row is in its groups");
            if members.remove(&(old_order, key.clone())) && members.is_empty() {
                self.groups.remove(group);
            }
        }
        for group in groups.into_iter().filter(|group| order != old_order || !old_groups.contains(group)) {
            self.groups.entry(group).or_default().insert((order, key.clone()));
        }
        before
    }
}

impl<T: Live> Held for Rows<T> {
    fn undo_after(&mut self, tick: Tick) -> bool {
        while let Some((_, key, before)) = self.journal.pop_if(|(at, ..)| *at > tick) {
            self.set(key.clone(), before);
            self.undone.push(key);
        }
        self.loaded <= tick
    }

    fn writes_after(&self, tick: Tick) -> Writes {
        let (mut seen, mut writes, mut saved) = (HashSet::default(), Writes::new(), Vec::new());
        let (columns, mut changed) = (&T::COLUMNS[..T::COLUMNS.len() - T::JOINED], 0);
        let new = &self.journal[self.journal.partition_point(|(at, ..)| *at <= tick)..];
        for (_, key, before) in new.iter().filter(|(_, key, _)| seen.insert(key)) {
            match (before.clone(), self.by_key[key].clone()) {
                (Some(row), None) => writes.push(Box::new(move |db| {
                    let delete = format!("DELETE FROM {} WHERE true{}", T::TABLE, equal(&columns[..T::KEY]));
                    db.write_held(&delete, &row.values()[..T::KEY])
                })),
                (Some(before), Some(row)) => {
                    let differing = before.differing(&row) & ((1 << columns.len()) - 1);
                    changed |= differing;
                    saved.extend((differing != 0).then_some(row));
                }
                (None, row) => saved.extend(row),
            }
        }
        // Setting a column that has not changed would still write the pages of its indexes.
        let set = columns.iter().enumerate().filter(|(at, _)| changed >> at & 1 == 1);
        let set: Vec<String> =
            set.map(|(_, column)| format!("\"{column}\" = excluded.\"{column}\"")).collect();
        for rows in saved.chunks(BATCH).map(<[_]>::to_vec) {
            let (names, key) = (columns.join("\", \""), columns[..T::KEY].join("\", \""));
            let mut insert = format!(
                "INSERT INTO {} (\"{names}\") VALUES {}",
                T::TABLE,
                placeholders(rows.len(), columns.len())
            );
            if !set.is_empty() {
                insert += &format!(" ON CONFLICT (\"{key}\") DO UPDATE SET {}", set.join(", "));
            }
            writes.push(Box::new(move |db| {
                let values = rows.iter().flat_map(|row| row.values().into_iter().take(columns.len()));
                db.write_held(&insert, &values.collect::<Vec<_>>()[..])
            }));
        }
        writes
    }

    fn committed(&mut self) {
        for key in self.journal.drain(..).map(|(_, key, _)| key).chain(self.undone.drain(..)) {
            if T::LIVE.is_some()
                && self.by_key.get(&key).is_some_and(|row| !row.as_deref().is_some_and(T::is_live))
            {
                self.by_key.remove(&key);
            }
        }
        if self.used_bytes > MAX_USED_BYTES {
            (self.by_key, self.used_bytes) = Default::default();
        }
    }

    fn differs(&self, db: &Db) -> Result<Option<String>> {
        let mut fresh = Self::load(db)?;
        if T::LIVE.is_none() {
            fresh
                .by_key
                .extend(db.list::<T>("", ())?.into_iter().map(|row| (key_of(&row), Some(Arc::new(row)))));
        }
        let stored = |key: &String| fresh.by_key.get(key).cloned().flatten();
        let stale = self.by_key.iter().find(|(key, row)| **row != stored(key));
        let stale = stale.map(|(key, row)| format!("{row:?} in memory is {:?} in the store", stored(key)));
        Ok(stale.or_else(|| (self.groups != fresh.groups).then(|| format!("the live rows of {}", T::TABLE))))
    }
}

impl Db {
    /// Nothing, on a connection that only reads. `work` must not use the store.
    fn held<T: Live, R>(&self, work: impl FnOnce(&mut Rows<T>) -> R) -> Result<Option<R>> {
        let Some(memory) = &self.memory else { return Ok(None) };
        let known = memory.borrow().rows.iter().position(|(id, _)| *id == TypeId::of::<T>());
        let at = known.map_or_else(|| self.hold::<T>(), Ok)?;
        let memory = &mut *memory.borrow_mut();
        let rows: &mut Rows<T> =
            (&mut *memory.rows[at].1 as &mut dyn Any).downcast_mut().expect("rows of that type");
        memory.read |= rows.table;
        Ok(Some(work(rows)))
    }

    fn hold<T: Live>(&self) -> Result<usize> {
        let rows: Box<dyn Held> = Box::new(Rows::<T>::load(self)?);
        let place = self.memory(|memory| {
            let at = if T::REFERRED_TO { 0 } else { memory.rows.len() };
            memory.rows.insert(at, (TypeId::of::<T>(), rows));
            at
        });
        Ok(place.unwrap_or_default())
    }

    /// By its key, live or not.
    pub fn row<T: Live>(&self, key: impl Params) -> Result<Option<T>> {
        key.with(|key| Ok(self.shared::<T>(key)?.map(Arc::unwrap_or_clone)))
    }

    fn shared<T: Live>(&self, key: &[&dyn Param]) -> Result<Option<Arc<T>>> {
        let text = text_of(key);
        let known = self.held(|rows: &mut Rows<T>| {
            let is_whole = T::LIVE == Some("true") && rows.unreadable.is_empty();
            rows.by_key.get(&text).cloned().or(is_whole.then_some(None))
        })?;
        if let Some(row) = known.flatten() {
            return Ok(row);
        }
        let row =
            self.find_unchanged(&format!("{} WHERE true{}", T::SELECT, equal(&T::COLUMNS[..T::KEY])), key)?;
        let row = row.map(Arc::new);
        if T::LIVE.is_none() {
            self.held(|rows| rows.set(text, row.clone()))?;
        }
        Ok(row)
    }

    /// The live rows that have those values in one of [`Live::GROUPS`], in order. With no columns, all.
    pub fn live<T: Live>(&self, columns: &[&str], values: impl Params) -> Result<Vec<T>> {
        self.pick(columns, values, usize::MAX, |row: &T| Some(row.clone()))
    }

    /// What `pick` makes of the first of those rows that it takes. It must not use the store.
    pub fn pick<T: Live, U>(
        &self,
        columns: &[&str],
        values: impl Params,
        most: usize,
        mut pick: impl FnMut(&T) -> Option<U>,
    ) -> Result<Vec<U>> {
        debug_assert!(columns.is_empty() || T::GROUPS.contains(&columns), "{columns:?} is no group");
        let held = self.held(|rows: &mut Rows<T>| {
            let members =
                rows.groups.get(&values.with(|values| group_of(columns, values))).into_iter().flatten();
            members.filter_map(|(_, key)| pick(rows.by_key[key].as_deref()?)).take(most).collect()
        })?;
        held.map_or_else(
            || {
                let (live, order) = (T::LIVE.unwrap_or("true"), T::ORDER.unwrap_or(T::COLUMNS[0]));
                let clause = format!("WHERE {live}{} ORDER BY /*unindexed*/ {order}", equal(columns));
                Ok(self.readable(&clause, &values)?.iter().filter_map(pick).take(most).collect())
            },
            Ok,
        )
    }

    pub fn count<T: Live>(&self, columns: &[&str], values: impl Params) -> Result<usize> {
        let group = values.with(|values| group_of(columns, values));
        let held = self.held(|rows: &mut Rows<T>| rows.groups.get(&group).map_or(0, BTreeSet::len))?;
        let count = || {
            format!("SELECT count(*) FROM {} WHERE {}{}", T::TABLE, T::LIVE.unwrap_or("true"), equal(columns))
        };
        held.map_or_else(|| Ok(self.one::<(u64,)>(&count(), values)?.0 as usize), Ok)
    }

    /// The rows that a clause selects, but for those that cannot be read.
    pub fn readable<T: Live>(&self, clause: &str, params: impl Params) -> Result<Vec<T>> {
        let rows = self.all::<Readable<T>>(&[T::SELECT, clause].concat(), params)?;
        Ok(rows.into_iter().filter_map(|row| row.0.ok()).collect())
    }

    /// The key of each live row that had to be left out, with the cause.
    pub fn unreadable<T: Live>(&self) -> Result<Vec<(String, Failure)>> {
        Ok(self.held(|rows: &mut Rows<T>| rows.unreadable.clone())?.unwrap_or_default())
    }
}

impl Tx<'_> {
    /// Adds a row that is not there.
    pub fn add<T: Live>(&self, row: T) -> Result<()> {
        self.replace(key_of(&row), None, Some(row))
    }

    /// Adds a row, or puts it in the place of the one that has its key.
    pub fn save<T: Live>(&self, row: T) -> Result<()> {
        let before = self.shared(&row.values()[..T::KEY])?;
        self.replace(key_of(&row), before, Some(row))
    }

    /// Returns the row as it is now, if there is one.
    pub fn change<T: Live>(&self, key: impl Params, change: impl FnOnce(&mut T)) -> Result<Option<T>> {
        let Some(before) = key.with(|key| self.shared::<T>(key))? else { return Ok(None) };
        let mut row = T::clone(&before);
        change(&mut row);
        self.replace(key_of(&row), Some(before), Some(row.clone())).map(|()| Some(row))
    }

    /// Returns the row that was there.
    pub fn remove<T: Live>(&self, key: impl Params) -> Result<Option<T>> {
        let before = key.with(|key| self.shared::<T>(key))?;
        self.replace(key.with(text_of), before.clone(), None)?;
        Ok(before.map(Arc::unwrap_or_clone))
    }

    /// They are as they were just read.
    pub fn remove_all<T: Live>(&self, rows: Vec<T>) -> Result<()> {
        rows.into_iter().try_for_each(|row| self.replace(key_of(&row), Some(Arc::new(row)), None))
    }

    /// Reads a live row again, after a change to the tables that it is joined with.
    pub fn rejoin<T: Live>(&self, row: &T) -> Result<()> {
        let key = &row.values()[..T::KEY];
        self.save(self.one::<T>(&format!("{} WHERE true{}", T::SELECT, equal(&T::COLUMNS[..T::KEY])), key)?)
    }

    fn replace<T: Live>(&self, key: String, before: Option<Arc<T>>, row: Option<T>) -> Result<()> {
        if before.as_deref() == row.as_ref() {
            return Ok(());
        }
        let table = self.held(|rows: &mut Rows<T>| rows.table)?.unwrap_or_default();
        let tick = self.note_unwritten(table);
        let change = |rows: &mut Rows<T>| {
            rows.set(key.clone(), row.map(Arc::new));
            rows.journal.push((tick, key, before));
        };
        self.held(change).map(drop)
    }
}
