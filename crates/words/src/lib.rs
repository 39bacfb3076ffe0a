//! What a text is found by, and what a query looks for.
//!
//! No text's language is guessed, since a few words seldom tell it. A word has a key for each language that its script
//! could be, and a query weighs a key by how much of its word that keeps. Scripts without spaces are cut into
//! overlapping groups of characters, which needs no dictionary.

pub mod dates;
mod english;
mod korean;
mod pieces;
mod query;
mod stems;

use std::collections::BTreeSet;
use std::ops::Range;

use pieces::{Piece, Script, folded, pieces};
pub use query::{Key, Probe, Term, required, terms};

/// Raise it when [`keys`] gives other keys, as after an update of the stemmers. Every index is then made anew.
pub const VERSION: u32 = 1;

/// A key holds letters, digits and these marks, and no other ASCII.
pub const MARKS: &str = "~^@#";
/// Before a stem in another language than English, so that `care` does not find `car`.
const STEM: char = '~';
/// Before the end of a long word, which may be the last part of a compound.
const TAIL: char = '^';
/// In characters. As much of a tail is kept.
const TAIL_LENGTH: usize = 8;
const LEAST_PART: usize = 3;

/// The keys of one text.
#[derive(Debug, Default)]
pub struct Keys(BTreeSet<String>);

impl Keys {
    /// For a key of the caller's own, which begins with `@` or `#`.
    pub fn add(&mut self, key: String) {
        self.0.insert(key);
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// By the surest way in which the text has the term, or else nothing.
    pub fn worth(&self, term: &Term) -> f32 {
        let met = term.probes.iter().filter(|probe| self.meet(probe));
        met.map(|probe| probe.weight * term.weight).fold(0.0, f32::max)
    }

    fn meet(&self, probe: &Probe) -> bool {
        let has = |Key { text, prefix }: &Key| {
            let next = self.0.range::<String, _>(text..).next();
            next.is_some_and(|key| if *prefix { key.starts_with(text) } else { key == text })
        };
        if probe.all { probe.keys.iter().all(has) } else { probe.keys.iter().any(has) }
    }
}

pub fn keys(text: &str) -> Keys {
    let mut keys = Vec::new();
    read(text, |piece, is_english| of_piece(&piece, is_english, &mut keys));
    Keys(keys.into_iter().collect())
}

/// Visits each piece, with whether its sentence is surely English.
fn read(text: &str, mut visit: impl FnMut(Piece, bool)) {
    let mut start = 0;
    for sentence in text.split_inclusive(['.', '!', '?', '\n']) {
        let all: Vec<_> = pieces(sentence).collect();
        let is_english = all.iter().any(|piece| english::is_sure(&piece.text));
        for piece in all {
            visit(Piece { span: start + piece.span.start..start + piece.span.end, ..piece }, is_english);
        }
        start += sentence.len();
    }
}

/// Where a text has any of the terms, in order and in characters.
pub fn spans(text: &str, terms: &[Term]) -> Vec<Range<usize>> {
    let (mut spans, mut counted): (Vec<Range<usize>>, _) = (Vec::new(), (0, 0));
    read(text, |piece, is_english| {
        let mut keys = Vec::new();
        of_piece(&piece, is_english, &mut keys);
        let (keys, length) = (Keys(keys.into_iter().collect()), text[piece.span.clone()].chars().count());
        let start = counted.1 + text[counted.0..piece.span.start].chars().count();
        counted = (piece.span.end, start + length);
        let (characters, mut found) = (piece.chars(), Vec::new());
        for term in terms.iter().filter(|term| keys.worth(term) > 0.0) {
            let word: Vec<char> = term.word.chars().collect();
            let places = characters.windows(word.len().max(1)).enumerate().filter(|(_, it)| *it == word);
            let within: Vec<_> = places.map(|(at, _)| start + at..start + at + word.len()).collect();
            // Without spaces a piece may be a whole sentence.
            let is_exact =
                matches!(piece.script, Script::Ideographs | Script::Thai) && characters.len() == length;
            found.extend(if is_exact { within } else { Vec::from_iter(Some(start..start + length)) });
        }
        found.sort_by_key(|it| it.start);
        for next in found {
            match spans.last_mut().filter(|last| last.end >= next.start) {
                Some(last) => last.end = last.end.max(next.end),
                None => spans.push(next),
            }
        }
    });
    spans
}

fn of_piece(piece: &Piece, is_english: bool, keys: &mut Vec<String>) {
    let characters: Vec<char> = if piece.script.has_spaces() { Vec::new() } else { piece.chars() };
    match piece.script {
        Script::Ideographs => {
            let alone = characters.iter().filter(|it| pieces::is_han(**it) || characters.len() == 1);
            keys.extend(alone.map(char::to_string));
            keys.extend(characters.windows(2).map(String::from_iter));
        }
        Script::Thai => {
            keys.extend((0..characters.len()).map(|at| String::from_iter(characters[at..].iter().take(3))))
        }
        Script::Hangul => {
            keys.extend(characters.windows(2).map(String::from_iter));
            keys.extend(korean::stems(&characters).iter().map(|stem| format!("{STEM}{stem}")));
        }
        _ => of_word(&piece.text, piece.script, is_english, keys),
    }
}

fn of_word(word: &str, script: Script, is_english: bool, keys: &mut Vec<String>) {
    let plain = folded(word);
    if script == Script::Latin {
        keys.push(english::stem(&plain));
    }
    if script != Script::Code && !(is_english && word.is_ascii()) {
        let stems = stems::of(word, script);
        keys.extend(stems.iter().map(|stem| format!("{STEM}{stem}")));
        if script == Script::Latin {
            // A short last part is found only whole, so it is also taken from the word without its ending.
            let ends = stems.iter().filter_map(|stem| tails(stem).last());
            keys.extend(tails(&plain).chain(ends).map(tail_key));
        }
    }
    keys.push(plain);
}

/// What may be a compound's later parts, longest first.
fn tails(word: &str) -> impl Iterator<Item = &str> {
    let count = word.chars().count().saturating_sub(2 * LEAST_PART - 1);
    word.char_indices().skip(LEAST_PART).take(count).map(|(at, _)| &word[at..])
}

fn tail_key(tail: &str) -> String {
    format!("{TAIL}{tail:.TAIL_LENGTH$}")
}

/// The text without those of its words, as [`Term::word`] spells them.
pub fn without(text: &str, words: &[String]) -> String {
    let (mut left, mut from) = (String::new(), 0);
    for piece in pieces(text).filter(|piece| words.contains(&folded(&piece.text))) {
        left += text.get(from..piece.span.start).unwrap_or_default();
        let rest = &text[piece.span.end..];
        from =
            piece.span.end + ["'s", "’s"].iter().find(|it| rest.starts_with(**it)).map_or(0, |it| it.len());
    }
    left + &text[from..]
}
