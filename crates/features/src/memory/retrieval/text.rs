//! The built-in full text: which passages hold each word of a query.

use engine::prelude::*;
use kernel::memory::Corpus;
use kernel::text::{is_ideograph, spaced};
use store::words::Words;

use super::Passage;
use super::rank::Clue;

const INDEX: Words = store::words::PASSAGES;
pub(super) const INDEXED_CHARACTERS: u32 = 16 << 10;
const MAX_TERMS: usize = 32;
/// Of a word that is in more passages than this, only the newest count. So common a word tells little anyway.
const MAX_POSTINGS: u32 = 5000;
const STOP_WORDS: &str = "a about after all also am an and any are as at be been before being both but by can could did do does doing \
    for from had has have having he her hers him his how i if in into is it its me my of on or our s she should so some t than that \
    the their them then there these they this those to up us was we were what when where which while who whom whose why will with \
    would you your";

/// The speaker and the date are words of a passage too. The index holds no copy of the text.
pub(super) fn index(cx: &Cx, passage: &Passage) -> Result<()> {
    let dated = matches!(passage.corpus, Corpus::Memory | Corpus::Conversations);
    let date = jiff::Timestamp::from_millisecond(passage.at).ok().filter(|_| dated);
    let words = [
        cx.text_start(&passage.text, INDEXED_CHARACTERS)?,
        passage.speaker.clone(),
        date.map(|date| date.strftime("%-d %B %Y").to_string()),
    ];
    let words = spaced(&words.into_iter().flatten().collect::<Vec<_>>().join("\n"));
    INDEX.set(cx, passage.id, &words)
}

pub(super) fn remove(cx: &Cx, id: i64) -> Result<()> {
    INDEX.remove(cx, id)
}

pub fn rebuild(cx: &Cx) -> Result<()> {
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

/// Words, and pairs of neighbouring characters where there are no spaces. None of it is query syntax.
fn terms(query: &str) -> Vec<String> {
    let mut all: Vec<String> = Vec::new();
    for word in query.to_lowercase().split(|c: char| !c.is_alphanumeric()) {
        let characters: Vec<char> = word.chars().collect();
        for part in characters.chunk_by(|a, b| is_ideograph(*a) == is_ideograph(*b)) {
            match is_ideograph(part[0]) && part.len() > 1 {
                true => all.extend(part.windows(2).map(|pair| format!("{} {}", pair[0], pair[1]))),
                false => all.push(part.iter().collect()),
            }
        }
    }
    let telling = |term: &String| STOP_WORDS.split_whitespace().all(|stop| stop != term);
    if all.iter().any(telling) {
        all.retain(telling);
    }
    let mut seen = std::collections::HashSet::new();
    all.into_iter().filter(|term| seen.insert(term.clone())).take(MAX_TERMS).collect()
}

/// One clue for each term, which weighs more the rarer it is.
pub(super) fn clues(db: &Db, query: &str) -> Result<Vec<Clue>> {
    let last: i64 = db.value("SELECT id FROM passages ORDER BY id DESC LIMIT 1", ())?.unwrap_or(0);
    let clue = |term: String| {
        let passages = INDEX.holding(db, &term, MAX_POSTINGS)?;
        let looked_at =
            passages.get(MAX_POSTINGS as usize - 1).map_or(last, |oldest| last - oldest + 1) as f32;
        let count = passages.len() as f32;
        Ok(Clue { weight: (1.0 + (looked_at - count + 0.5) / (count + 0.5)).ln(), passages })
    };
    terms(query).into_iter().map(clue).collect()
}

/// Whether a term also stands for the longer words that begin with it. One letter would stand for too many.
fn may_begin(term: &str) -> bool {
    term.chars().count() > 1
}

/// One clue for each term, in the passages with a word that it begins.
pub(super) fn beginnings(db: &Db, query: &str) -> Result<Vec<Clue>> {
    let clue =
        |term| Ok(Clue { weight: 1.0, passages: INDEX.beginning(db, &[term], i64::MAX, MAX_POSTINGS)? });
    terms(query).into_iter().filter(|term| may_begin(term)).map(clue).collect()
}

/// Where the words of `text` that a query finds begin and end, in code points.
pub(super) fn matched(query: &str, text: &str, beginnings: bool) -> Result<Vec<[u32; 2]>> {
    let phrases: Vec<_> =
        terms(query).into_iter().map(|term| (beginnings && may_begin(&term), term)).collect();
    // The place in `text` of each character of its spaced form.
    let places = text
        .chars()
        .zip(0..)
        .flat_map(|(it, at)| std::iter::repeat_n(at, if is_ideograph(it) { 3 } else { 1 }));
    let places: Vec<u32> = places.collect();
    let spans = INDEX.spans(&phrases, &spaced(text))?;
    Ok(spans
        .into_iter()
        .filter_map(|it| Some([*places.get(it.start)?, places.get(it.end.checked_sub(1)?)? + 1]))
        .collect())
}
