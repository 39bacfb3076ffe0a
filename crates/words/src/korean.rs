//! Korean words without their particles and endings. Pairs of syllables find the longer ones, so this is for the short.

use unicode_normalization::UnicodeNormalization;

/// The syllables that particles and endings are made of.
const ENDINGS: &str =
    "은는이가을를에의도만과와로으부터까지랑하한할해했합었았였어아다고게기면니습요서던네세겠죠며들께입";
const LAST_OF_A_VERB: &str = "다요고서면까죠지니는며어아";

pub fn is_ending(syllable: char) -> bool {
    ENDINGS.contains(syllable)
}

pub fn stems(word: &[char]) -> Vec<String> {
    let is_verb = word.last().is_some_and(|last| LAST_OF_A_VERB.contains(*last));
    let stem = |length: usize| {
        let (last, next) = (*word.get(length - 1)?, word.get(length).copied());
        let last = match next {
            Some(next) if is_verb && is_ending(next) => uninflected(last, next),
            _ if length == 1 && next.is_none_or(is_ending) => last,
            _ => return None,
        };
        // Every verb that is made of a noun ends so, and the noun is the stem.
        (length == 1 || last != '하').then(|| word[..length - 1].iter().chain([&last]).collect())
    };
    (1..=2).filter_map(stem).collect()
}

/// The syllable without the ending that has merged into it: `봤` is `보`.
fn uninflected(syllable: char, next: char) -> char {
    let mut letters: Vec<char> = [syllable].into_iter().nfd().collect();
    let is_merged = match (letters.get(2), next) {
        (Some('ᆻ'), _) => syllable != '있',
        (None, '요' | '서') => true,
        (Some('ᆫ'), '다') | (Some('ᆸ'), '니') => letters.pop().is_none(),
        _ => false,
    };
    if is_merged && letters.len() > 1 {
        letters.truncate(2);
        letters[1] = match letters[1] {
            'ᅧ' => 'ᅵ',
            'ᅯ' => 'ᅮ',
            'ᅪ' => 'ᅩ',
            'ᅫ' => 'ᅬ',
            'ᅢ' if letters[0] == 'ᄒ' => 'ᅡ',
            vowel => vowel,
        };
    }
    letters.into_iter().nfc().next().unwrap_or(syllable)
}
