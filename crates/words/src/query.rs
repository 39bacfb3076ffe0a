//! The terms of a query, each with the ways in which a text can have it.

use std::collections::HashSet;

use crate::pieces::{Piece, Script, folded, is_han, pieces};
use crate::{LEAST_PART, STEM, english, korean, stems, tail_key, tails};

const MAX_TERMS: usize = 48;
/// What a term or a probe must be worth to count where every word has to be found.
const NEEDED: f32 = 0.5;
/// For a longer word that begins with this one, or a compound that holds it.
const WITHIN: f32 = 0.5;
/// For a part of the query's own word.
const PART: f32 = 0.3;
/// These characters are grammar in Chinese, and tell nothing alone.
const CHINESE_GRAMMAR: &str = "的了是在我你他她它们吗呢吧么什和有不这那个哪谁怎一也就都把被给";
/// Japanese endings, the longer before those that they hold.
const JAPANESE_GRAMMAR: &str = "ませんでした ください ましょう ています でしょう ました ません でした ている ていた かった ますか ですか ます です";

#[derive(Debug, Clone, PartialEq)]
pub struct Key {
    pub text: String,
    /// Any key that begins so will do.
    pub prefix: bool,
}

/// One way to have a term.
#[derive(Debug, Clone, PartialEq)]
pub struct Probe {
    pub keys: Vec<Key>,
    /// Otherwise one of the keys is enough.
    pub all: bool,
    pub weight: f32,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Term {
    /// The query's word or group of characters, folded.
    pub word: String,
    pub weight: f32,
    /// The surest first.
    pub probes: Vec<Probe>,
}

impl Term {
    /// It then also finds the longer words that begin with it, however short it is.
    pub fn take_as_unfinished(&mut self) {
        self.probes.push(beginning(WITHIN, self.word.clone()));
    }
}

impl Probe {
    pub fn any(weight: f32, keys: impl IntoIterator<Item = String>) -> Self {
        Self { keys: keys.into_iter().map(|text| Key { text, prefix: false }).collect(), all: false, weight }
    }
}

fn beginning(weight: f32, text: String) -> Probe {
    Probe { keys: vec![Key { text, prefix: true }], all: false, weight }
}

/// A text has these characters if it has each group of so many among them.
fn grouped(characters: &[char], size: usize) -> Probe {
    let groups = characters.windows(size.min(characters.len())).take(MAX_TERMS);
    Probe { all: true, ..Probe::any(1.0, groups.map(String::from_iter)) }
}

fn term(characters: &[char], weight: f32, probe: Probe) -> Term {
    Term { word: characters.iter().collect(), weight, probes: vec![probe] }
}

/// For a search that ranks. Words that tell nothing are left out, unless there are no others.
pub fn terms(query: &str) -> Vec<Term> {
    let mut all: Vec<Piece> = pieces(query).collect();
    let is_english = all.iter().any(|piece| english::is_sure(&piece.text));
    let grammar = if is_english { &[] } else { grammar_of(&all) };
    let tells = |it: &Piece| !english::is_stop_word(&it.text) && !grammar.contains(&it.text.as_str());
    if all.iter().any(tells) {
        all.retain(tells);
    }
    let mut terms = distinct(all.iter().flat_map(|piece| of_piece(piece, is_english)));
    terms.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    terms.truncate(MAX_TERMS);
    terms
}

/// For a search that filters as one types. A text must have every one of these, and a word may be unfinished.
pub fn required(query: &str) -> Vec<Term> {
    let of_piece = |piece: Piece| {
        let mut terms = of_piece(&piece, false);
        if terms.iter().any(|term| term.weight >= NEEDED) {
            terms.retain(|term| term.weight >= NEEDED);
        }
        for term in &mut terms {
            term.probes.retain(|probe| probe.weight >= NEEDED);
            if piece.script.has_spaces() {
                term.take_as_unfinished();
            }
        }
        terms
    };
    distinct(pieces(query).flat_map(of_piece).take(MAX_TERMS))
}

fn distinct(terms: impl Iterator<Item = Term>) -> Vec<Term> {
    let mut seen = HashSet::new();
    let with_keys = terms.filter_map(|mut term| {
        term.probes.retain(|probe| !probe.keys.is_empty() && probe.keys.iter().all(|it| !it.text.is_empty()));
        let surest: Vec<String> = term.probes.first()?.keys.iter().map(|key| key.text.clone()).collect();
        seen.insert(surest).then_some(term)
    });
    with_keys.collect()
}

/// The stop words of the language that has most of these words. One alone may mean something else: `dog` is Danish.
fn grammar_of(words: &[Piece]) -> &'static [&'static str] {
    let foreign = || words.iter().take(MAX_TERMS).filter(|it| !english::is_stop_word(&it.text));
    let count = |list: &[&str]| foreign().filter(|it| list.contains(&it.text.as_str())).count();
    let english = words.iter().take(MAX_TERMS).count() - foreign().count();
    // The lists that are left out hold words that do tell something.
    let languages =
        ["ar", "da", "de", "el", "es", "fi", "fr", "it", "nl", "no", "pt", "ro", "ru", "sv", "tr"];
    let lists = languages.into_iter().filter_map(stop_words::lookup).map(|list| (count(list), list));
    lists.max_by_key(|(count, _)| *count).filter(|(count, _)| *count > english.max(1)).map_or(&[], |it| it.1)
}

fn of_piece(piece: &Piece, is_english: bool) -> Vec<Term> {
    match piece.script {
        Script::Ideographs => of_ideographs(piece),
        Script::Hangul => of_hangul(&piece.chars()),
        Script::Thai => of_thai(&piece.chars()),
        Script::Code => {
            let word = folded(&piece.text);
            vec![Term { probes: vec![Probe::any(1.0, [word.clone()])], word, weight: 1.0 }]
        }
        script => of_word(&piece.text, script, is_english && piece.text.is_ascii()),
    }
}

fn of_word(typed: &str, script: Script, is_english: bool) -> Vec<Term> {
    let (word, length) = (folded(typed), |text: &str| text.chars().count());
    let (is_latin, stems) = (script == Script::Latin, stems::of(typed, script));
    let base = if is_latin { english::stem(&word) } else { word.clone() };
    let mut probes =
        vec![Probe::any(1.0, [base.clone()].into_iter().chain((base != word).then(|| word.clone())))];
    for alike in stems.chunk_by(|a, b| length(a) == length(b)) {
        let kept = (length(&alike[0]) as f32 / length(&word) as f32).min(1.0).sqrt();
        let weight = kept * if is_english { WITHIN } else { 0.9 };
        probes.push(Probe::any(weight, alike.iter().map(|stem| format!("{STEM}{stem}"))));
    }
    // A letter of the other scripts tells more.
    let least = LEAST_PART + usize::from(matches!(script, Script::Latin | Script::Cyrillic | Script::Greek));
    if length(&base) >= least {
        let kept = length(&base).saturating_sub(3).max(least + 1);
        // Only the whole word is sure enough for a search that filters.
        let weight = if kept < length(&base) { WITHIN - 0.01 } else { WITHIN };
        probes.push(beginning(weight, base.chars().take(kept).collect()));
    }
    let mut parts: Vec<Vec<String>> = Vec::new();
    let ends = || word.char_indices().skip(least).map(|(end, _)| end);
    if is_latin {
        // An ending has few letters, and a stem that has lost more would be in too many words.
        let stem = stems.iter().rfind(|stem| {
            word.starts_with(*stem) && length(stem) + 2 >= length(&word) && length(stem) >= least
        });
        let stem = stem.filter(|_| !is_english).unwrap_or(&word);
        probes.push(Probe {
            keys: vec![Key { text: tail_key(stem), prefix: length(stem) >= least }],
            ..Probe::any(WITHIN, [])
        });
        if !is_english {
            let heads = ends().filter(|end| length(&word[*end..]) >= LEAST_PART).map(|end| &word[..end]);
            parts.push(heads.map(|head| format!("{STEM}{head}")).collect());
            let tails = tails(&word).filter(|tail| length(tail) >= least);
            parts.push(tails.map(|tail| format!("{STEM}{tail}")).collect());
        }
    } else if script == Script::Other {
        // With no stemmer, any beginning may be the word itself.
        probes.push(Probe::any(WITHIN, ends().map(|end| word[..end].into())));
    }
    let parts = parts.into_iter().map(|keys| (PART, vec![Probe::any(1.0, keys)]));
    let all = [(1.0, probes)].into_iter().chain(parts);
    all.map(|(weight, probes)| Term { word: word.clone(), weight, probes }).collect()
}

fn of_thai(run: &[char]) -> Vec<Term> {
    if run.len() < 3 {
        return vec![term(run, 1.0, beginning(1.0, run.iter().collect()))];
    }
    let groups = run.windows(3).map(|group| term(group, PART, grouped(group, 3)));
    [term(run, 1.0, grouped(run, 3))].into_iter().chain(groups).collect()
}

fn of_hangul(word: &[char]) -> Vec<Term> {
    let mut probes = Vec::from_iter(word.get(..2).map(|pair| grouped(pair, 2)));
    for stem in korean::stems(word).into_iter().rev() {
        let weight = if word.len() == 1 { 1.0 } else { 0.4 + 0.2 * stem.chars().count() as f32 };
        probes.push(Probe::any(weight, [format!("{STEM}{stem}")]));
    }
    let later = word.windows(2).skip(1).filter(|pair| !pair.iter().all(|it| korean::is_ending(*it)));
    let first = Term { word: word.iter().take(2).collect(), weight: 1.0, probes };
    [first].into_iter().chain(later.map(|pair| term(pair, PART, grouped(pair, 2)))).collect()
}

/// Japanese writes its stems in ideographs or katakana, and its grammar in hiragana.
fn of_ideographs(piece: &Piece) -> Vec<Term> {
    let kind = |letter: char| (is_han(letter), ('ぁ'..='ゟ').contains(&letter));
    let (run, mut kinds): (_, Vec<_>) = (piece.chars(), piece.text.chars().map(kind).collect());
    // The sign of a long vowel is of both syllabaries.
    for at in (1..run.len()).filter(|at| run[*at] == 'ー') {
        kinds[at] = (false, kinds[at - 1].1);
    }
    let (mut terms, mut start) = (Vec::new(), 0);
    for same in kinds.chunk_by(|a, b| a == b) {
        let (part, before) = (&run[start..start + same.len()], start.checked_sub(1));
        match same[0] {
            (true, _) => {
                let tells = |it: &char| !CHINESE_GRAMMAR.contains(*it);
                let weight = |pair: &[char]| if pair.iter().all(tells) { 1.0 } else { NEEDED };
                terms.extend(part.windows(2).map(|pair| term(pair, weight(pair), grouped(pair, 2))));
                // Two ideographs are one word. Among more, there may be a word of one.
                let alone = part.chunks(1).filter(|it| part.len() == 1 || (part.len() > 2 && tells(&it[0])));
                let weight = if part.len() == 1 { 1.0 } else { PART };
                terms.extend(alone.map(|one| term(one, weight, grouped(one, 1))));
            }
            (_, true) => {
                if let Some(before) = before.filter(|at| kinds[*at].0) {
                    terms.push(term(&run[before..=start], PART, grouped(&run[before..=start], 2)));
                }
                terms.extend(of_hiragana(part, part.len() == run.len()));
            }
            _ => {
                terms.extend((part.len() > 1 || run.len() == 1).then(|| term(part, 1.0, grouped(part, 2))));
                terms.extend(part.windows(3).map(|three| term(three, PART, grouped(three, 2))));
            }
        }
        start += same.len();
    }
    terms
}

fn of_hiragana(part: &[char], is_alone: bool) -> Vec<Term> {
    let all = String::from_iter(part);
    let left = JAPANESE_GRAMMAR.split(' ').fold(all.clone(), |left, ending| left.replace(ending, " "));
    let left: Vec<char> = if is_alone && left.trim().is_empty() { all } else { left }.chars().collect();
    let mut terms = Vec::new();
    for stretch in left.split(|it| *it == ' ').filter(|it| !it.is_empty()) {
        if is_alone && terms.is_empty() {
            // Its last letter may be an ending.
            let stem = &stretch[..(stretch.len() - 1).max(2).min(stretch.len())];
            let probes = vec![grouped(stretch, 2), Probe { weight: 0.7, ..grouped(stem, 2) }];
            terms.push(Term { word: stretch.iter().collect(), weight: 1.0, probes });
        }
        terms.extend(stretch.windows(3).map(|three| term(three, PART, grouped(three, 2))));
    }
    terms
}
