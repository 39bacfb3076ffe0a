//! A word's stem in each language that is written in its script.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use frostem::Algorithm::{self, *};
use frostem::Stemmer;

use crate::pieces::{Script, folded};

const LATIN: &[Algorithm] = &[
    Czech, Danish, Dutch, Finnish, French, German, Hungarian, Indonesian, Italian, Norwegian, Polish,
    Portuguese, Romanian, Spanish, Swedish, Turkish,
];

/// Articles, conjunctions and prepositions, and then the endings of number, gender and owner, all folded.
const ARABIC: [&str; 2] =
    ["ال وال بال كال فال لل و ب ل", "ات ان ون ين ه ي ك ها هم نا تي ته تك تها تنا تان تين"];
const HEBREW: [&str; 2] = ["ה ו ב ל מ ש כ וה וב ול מה שה שב של כש", "ימ ות ה ת י ו נו תי יות"];

/// Most of a text is a few thousand words, and all those stemmers take time.
const REMEMBERED: usize = 2048;

thread_local! {
    static RECENT: RefCell<HashMap<String, Rc<[String]>>> = RefCell::default();
}

/// Folded, each once, and the longest first.
pub fn of(word: &str, script: Script) -> Rc<[String]> {
    RECENT.with_borrow_mut(|recent| {
        if let Some(stems) = recent.get(word) {
            return stems.clone();
        }
        if recent.len() == REMEMBERED {
            recent.clear();
        }
        recent.entry(word.into()).or_insert(find(word, script).into()).clone()
    })
}

fn find(word: &str, script: Script) -> Vec<String> {
    let plain = folded(word);
    let (languages, least, mut stems): (&[Algorithm], _, _) = match script {
        // The `z` of `luz` is a `c` in `luces`.
        Script::Latin => (LATIN, 3, Vec::from_iter(plain.strip_suffix('z').map(|rest| format!("{rest}c")))),
        Script::Cyrillic => (&[Russian, Ukrainian], 3, Vec::from_iter(without_fleeting_vowel(&plain))),
        Script::Greek => (&[Greek], 3, Vec::new()),
        Script::Arabic => (&[Arabic, Persian], 3, arabic(&plain)),
        Script::Hebrew => (&[], 3, bare(&plain, HEBREW)),
        Script::Devanagari => (&[Hindi], 2, Vec::new()),
        Script::Tamil => (&[Tamil], 2, Vec::new()),
        _ => return Vec::new(),
    };
    for form in [word].into_iter().chain((plain != word).then_some(plain.as_str())) {
        stems.extend(languages.iter().map(|language| folded(&Stemmer::new(*language).stem(form))));
    }
    // A stemmer may cut the base form itself shorter than it cuts the others.
    stems.push(plain);
    stems
        .retain(|stem| stem.chars().count() >= least && !stem.contains(|it: char| it.is_ascii_punctuation()));
    stems.sort_by(|a, b| (b.len(), b).cmp(&(a.len(), a)));
    stems.dedup();
    stems
}

/// The vowel of `подарок` is gone in `подарки`.
fn without_fleeting_vowel(word: &str) -> Option<String> {
    let mut rest = word.chars();
    let (last, vowel) = (rest.next_back()?, rest.next_back()?);
    ("кцнлр".contains(last) && "ое".contains(vowel)).then(|| format!("{}{last}", rest.as_str()))
}

/// The word with and without each prefix and each ending that it has.
fn bare(word: &str, [prefixes, endings]: [&str; 2]) -> Vec<String> {
    let rests = prefixes.split(' ').chain([""]).filter_map(|prefix| word.strip_prefix(prefix));
    let stems = rests.flat_map(|rest| endings.split(' ').chain([""]).filter_map(|it| rest.strip_suffix(it)));
    stems.map(Into::into).collect()
}

/// Many plurals change only a word's long vowels, so its consonants are a stem too.
fn arabic(word: &str) -> Vec<String> {
    let stems = bare(word, ARABIC);
    let each = |stem: &String| [stem.replace(['ا', 'و', 'ي'], ""), stem.replace(['ا', 'و'], "")];
    let consonants: Vec<String> = stems.iter().flat_map(each).collect();
    [stems, consonants].concat()
}
