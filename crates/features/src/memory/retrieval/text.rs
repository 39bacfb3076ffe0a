//! The built-in full text: which passages hold each word of a query.

use engine::prelude::*;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use kernel::memory::Corpus;
use store::words::Words;
use words::{Probe, Term};

use super::Passage;

const INDEX: Words = store::words::PASSAGES;
pub(super) const INDEXED_CHARACTERS: u32 = 16 << 10;
/// Of a word that is in more passages than this, only the newest count. So common a word tells little anyway.
const MAX_POSTINGS: u32 = 5000;
/// Above one, a rare word outweighs several common ones.
const RARITY: f32 = 1.3;
/// A longer time is looked up by its months.
const MAX_DAYS: usize = 20;
const MAX_DATES: usize = 240;

/// What speaks for each of some passages, in falling order of their ids.
#[derive(Default)]
pub struct Clue(Vec<(i64, f32)>);

impl Clue {
    /// A passage that is there several times gets what `join` makes of its worths.
    pub(super) fn of(mut all: Vec<(i64, f32)>, join: fn(f32, f32) -> f32) -> Self {
        all.sort_by_key(|(id, _)| std::cmp::Reverse(*id));
        all.dedup_by(|(id, more), (kept, worth)| {
            *worth = if id == kept { join(*worth, *more) } else { *worth };
            id == kept
        });
        Self(all)
    }

    pub(super) fn worth(&self, id: i64) -> f32 {
        self.0.binary_search_by(|(other, _)| id.cmp(other)).map_or(0.0, |at| self.0[at].1)
    }

    pub(super) fn each(&self) -> impl Iterator<Item = (i64, f32)> {
        self.0.iter().copied()
    }
}

/// The speaker and the date are keys of a passage too. The index holds no copy of the text.
pub(super) fn index(cx: &Cx, passage: &Passage) -> Result<()> {
    let mut keys = words::keys(&cx.text_start(&passage.text, INDEXED_CHARACTERS)?.unwrap_or_default());
    for part in passage.speaker.iter().flat_map(|name| words::terms(name)) {
        keys.add(speaker_key(&part.word));
    }
    if let Some(day) = day_of(passage.at).filter(|_| is_dated(passage)) {
        keys.add(day_key(day));
        keys.add(month_key(day));
    }
    INDEX.set(cx, passage.id, &keys)
}

/// When a material was read says nothing of what it holds.
pub(super) fn is_dated(passage: &Passage) -> bool {
    matches!(passage.corpus, Corpus::Memory | Corpus::Conversations)
}

/// In UTC, so that the index outlasts a change of time zone.
fn day_of(at: Millis) -> Option<Date> {
    Timestamp::from_millisecond(at).ok().map(|at| TimeZone::UTC.to_datetime(at).date())
}

fn month_key(day: Date) -> String {
    format!("#{}m{}", day.year().unsigned_abs(), day.month())
}

fn day_key(day: Date) -> String {
    format!("{}d{}", month_key(day), day.day())
}

fn speaker_key(word: &str) -> String {
    format!("@{word}")
}

pub(super) fn remove(cx: &Cx, id: i64) -> Result<()> {
    INDEX.remove(cx, id)
}

pub(super) fn is_empty(db: &Db) -> Result<bool> {
    INDEX.is_empty(db)
}

pub(super) fn rebuild(cx: &Cx) -> Result<()> {
    INDEX.clear(cx)?;
    let mut after = 0;
    loop {
        let page: Vec<Passage> =
            cx.list("WHERE id > ?1 AND /*unindexed*/ \"current\" ORDER BY id LIMIT 4096", (after,))?;
        let Some(last) = page.last() else { return Ok(()) };
        after = last.id;
        page.iter().try_for_each(|passage| index(cx, passage))?;
    }
}

fn having(db: &Db, keys: impl IntoIterator<Item = String>, most: u32) -> Result<Clue> {
    let ids = INDEX.holding(db, &Probe::any(1.0, keys), most)?;
    Ok(Clue(ids.into_iter().map(|id| (id, 1.0)).collect()))
}

pub(super) fn has_spoken(db: &Db, word: &str) -> Result<bool> {
    Ok(!having(db, [speaker_key(word)], 1)?.0.is_empty())
}

pub(super) fn spoken_by(db: &Db, names: &[String]) -> Result<Clue> {
    having(db, names.iter().map(|word| speaker_key(word)), MAX_POSTINGS)
}

/// It may have some from just outside those times too.
pub(super) fn dated(db: &Db, times: impl Iterator<Item = (Millis, Millis)>) -> Result<Clue> {
    let mut keys = Vec::new();
    for (first, last) in times.filter_map(|(from, to)| day_of(from).zip(day_of(to - 1))) {
        let each = |first: Date, step| first.series(step).take_while(move |day| *day <= last);
        match each(first, 1.day()).nth(MAX_DAYS) {
            None => keys.extend(each(first, 1.day()).map(day_key)),
            Some(_) => keys.extend(each(first.first_of_month(), 1.month()).map(month_key)),
        }
    }
    having(db, keys.into_iter().take(MAX_DATES), MAX_POSTINGS)
}

/// What a word is worth that so many of all passages have.
pub(super) fn rarity(count: usize, all: i64) -> f32 {
    (1.0 + ((all as f32 - count as f32).max(0.0) + 0.5) / (count as f32 + 0.5)).ln().powf(RARITY)
}

pub(super) fn last_id(db: &Db) -> Result<i64> {
    Ok(db.value("SELECT id FROM passages ORDER BY id DESC LIMIT 1", ())?.unwrap_or(0))
}

/// A looser way to have the term is never worth more than a surer one, however rare it is.
pub(super) fn clue(db: &Db, term: &Term, last: i64) -> Result<Clue> {
    let (mut all, mut most) = (Vec::new(), f32::MAX);
    for probe in &term.probes {
        let ids = INDEX.holding(db, probe, MAX_POSTINGS)?;
        let oldest = ids.get(MAX_POSTINGS as usize - 1);
        let worth = rarity(ids.len(), oldest.map_or(last, |oldest| last - oldest + 1)).min(most);
        most = if all.is_empty() && !ids.is_empty() { worth } else { most };
        all.extend(ids.iter().map(|id| (*id, worth * probe.weight * term.weight)));
        if oldest.is_some() {
            break;
        }
    }
    Ok(Clue::of(all, f32::max))
}
