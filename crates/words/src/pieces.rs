//! Cutting a text where a word or a script ends, and folding its letters.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// In characters. Anything longer between spaces is no word, and is known by its beginning.
const LONGEST_WORD: usize = 48;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Script {
    Latin,
    Cyrillic,
    Greek,
    Arabic,
    Hebrew,
    Devanagari,
    Tamil,
    /// Any other that has spaces.
    Other,
    /// It holds a digit, so it has no other forms.
    Code,
    /// Chinese and Japanese.
    Ideographs,
    /// With Lao, Burmese and Khmer.
    Thai,
    Hangul,
}

impl Script {
    /// Korean has spaces, but not between a word and its particles, nor within a compound.
    pub fn has_spaces(self) -> bool {
        !matches!(self, Self::Ideographs | Self::Thai | Self::Hangul)
    }

    fn of(letter: char) -> Self {
        match letter as u32 {
            _ if letter.is_numeric() && letter != '〇' => Self::Code,
            0..=0x2ff | 0x1e00..=0x1eff | 0xfb00..=0xfb06 | 0xff21..=0xff5a => Self::Latin,
            0x370..=0x3ff | 0x1f00..=0x1fff => Self::Greek,
            0x400..=0x52f => Self::Cyrillic,
            0x590..=0x5ff => Self::Hebrew,
            0x600..=0x77f | 0xfb50..=0xfdff | 0xfe70..=0xfeff => Self::Arabic,
            0x900..=0x97f => Self::Devanagari,
            0xb80..=0xbff => Self::Tamil,
            0xe00..=0xeff | 0x1000..=0x109f | 0x1780..=0x17ff => Self::Thai,
            0x1100..=0x11ff | 0x3130..=0x318f | 0xac00..=0xd7ff => Self::Hangul,
            0x3040..=0x30ff | 0xff66..=0xff9f => Self::Ideographs,
            _ if is_han(letter) => Self::Ideographs,
            _ => Self::Other,
        }
    }
}

pub fn is_han(letter: char) -> bool {
    matches!(letter as u32, 0x3005..=0x3007 | 0x3400..=0x9fff | 0xf900..=0xfaff | 0x2_0000..=0x3_ffff)
}

/// A word, or a stretch of a script without spaces.
pub struct Piece {
    pub span: Range<usize>,
    pub script: Script,
    /// In lower case, and composed.
    pub text: String,
}

impl Piece {
    /// The two Japanese syllabaries read as one.
    pub fn chars(&self) -> Vec<char> {
        let hiragana = |letter| match letter {
            'ァ'..='ヶ' => char::from_u32(letter as u32 - 0x60).unwrap_or(letter),
            _ => letter,
        };
        self.text.chars().map(hiragana).collect()
    }
}

pub fn pieces(text: &str) -> impl Iterator<Item = Piece> {
    let mut rest = text.char_indices().peekable();
    let next = move || {
        let (start, first) =
            rest.find(|(_, letter)| letter.is_alphanumeric() && !is_combining_mark(*letter))?;
        let mut script = Script::of(first);
        let is_part = |(_, letter): &(usize, char), script: Script| match letter {
            _ if letter.is_ascii() => letter.is_ascii_alphanumeric() && script.has_spaces(),
            '\u{ad}' | '\u{200d}' => true,
            _ if is_combining_mark(*letter) => true,
            _ if !letter.is_alphanumeric() => false,
            _ => Script::of(*letter) == script || (script.has_spaces() && Script::of(*letter).has_spaces()),
        };
        while let Some((_, letter)) = rest.next_if(|next| is_part(next, script)) {
            if letter.is_numeric() && script.has_spaces() {
                script = Script::Code;
            }
        }
        let span = start..rest.peek().map_or(text.len(), |(end, _)| *end);
        let most = if script.has_spaces() { LONGEST_WORD } else { usize::MAX };
        Some(Piece { text: lowered(&text[span.clone()], most), span, script })
    };
    std::iter::from_fn(next).filter(|piece| piece.text.contains(|it| !is_combining_mark(it)))
}

fn lowered(word: &str, most: usize) -> String {
    if word.is_ascii() {
        return word[..word.len().min(most)].to_ascii_lowercase();
    }
    let counts = |letter: &char| match *letter as u32 {
        // The dot of a Turkish capital I, Hebrew's points, Arabic's vowels and its stretching, and variants of a glyph.
        0x307 | 0x591..=0x5c7 | 0x640 | 0x64b..=0x65f | 0x670 | 0xfe00..=0xfe0f | 0xe_0100.. => false,
        _ => letter.is_alphanumeric() || is_combining_mark(*letter),
    };
    word.nfkc().flat_map(char::to_lowercase).filter(counts).take(most).collect()
}

/// As it is typed in haste, or on another keyboard.
pub fn folded(word: &str) -> String {
    if word.is_ascii() {
        return word.into();
    }
    let mut plain = String::with_capacity(word.len());
    for letter in word.nfd() {
        match letter {
            // Accents, the hamza on a letter, and the nukta.
            '\u{300}'..='\u{36f}' | '\u{653}'..='\u{655}' | '\u{93c}' => {}
            'ß' => plain += "ss",
            'æ' => plain += "ae",
            'œ' => plain += "oe",
            'þ' => plain += "th",
            _ => plain.push(match letter {
                'ø' => 'o',
                'ł' => 'l',
                'đ' | 'ð' => 'd',
                'ı' => 'i',
                'ς' => 'σ',
                'ة' => 'ه',
                'ٱ' => 'ا',
                'ى' | 'ی' => 'ي',
                'ک' => 'ك',
                'ך' => 'כ',
                'ם' => 'מ',
                'ן' => 'נ',
                'ף' => 'פ',
                'ץ' => 'צ',
                '\u{901}' => '\u{902}',
                '٠'..='٩' | '۰'..='۹' => char::from(b'0' + (letter as u32 & 0xf) as u8),
                _ => letter,
            }),
        }
    }
    plain.nfc().collect()
}
