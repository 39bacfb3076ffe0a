//! Text from bytes, and back into the same encoding.

use encoding_rs::{UTF_16BE, UTF_16LE, WINDOWS_1252};

/// A NUL this near the start makes a file binary. Further on it may be a log's damage.
const SNIFFED_BYTES: usize = 64 << 10;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Encoding {
    Utf8,
    Utf8Marked,
    Utf16Le,
    Utf16Be,
    Utf32Le,
    Utf32Be,
    /// What is not Unicode. Each byte is one character, so the bytes of any other encoding survive an edit too.
    Windows1252,
}

/// UTF-32 LE comes first, since its mark begins with that of UTF-16 LE.
const MARKS: [(&[u8], Encoding); 5] = [
    (b"\xff\xfe\0\0", Encoding::Utf32Le),
    (b"\0\0\xfe\xff", Encoding::Utf32Be),
    (b"\xff\xfe", Encoding::Utf16Le),
    (b"\xfe\xff", Encoding::Utf16Be),
    (b"\xef\xbb\xbf", Encoding::Utf8Marked),
];

pub struct Decoded {
    /// Without the byte-order mark, and with the file's own line endings.
    pub text: String,
    pub encoding: Encoding,
    /// Some bytes were no character, so `text` would not give them back.
    pub damaged: bool,
}

/// `None` for what is not text.
pub fn decode(bytes: &[u8]) -> Option<Decoded> {
    let marked = MARKS.iter().find_map(|(mark, encoding)| Some((*encoding, bytes.strip_prefix(*mark)?)));
    let (encoding, bytes) = marked.unwrap_or_else(|| (unmarked(bytes), bytes));
    let by = |decoder: &'static encoding_rs::Encoding| {
        let (text, damaged) = decoder.decode_without_bom_handling(bytes);
        (text.into_owned(), damaged)
    };
    let utf32 = |number: fn([u8; 4]) -> u32| {
        let each = || bytes.chunks(4).map(|unit| char::from_u32(number(unit.try_into().ok()?)));
        (each().map(|it| it.unwrap_or(char::REPLACEMENT_CHARACTER)).collect(), each().any(|it| it.is_none()))
    };
    let (text, damaged): (String, bool) = match encoding {
        Encoding::Utf8 | Encoding::Utf8Marked => by(encoding_rs::UTF_8),
        Encoding::Utf16Le => by(UTF_16LE),
        Encoding::Utf16Be => by(UTF_16BE),
        Encoding::Utf32Le => utf32(u32::from_le_bytes),
        Encoding::Utf32Be => utf32(u32::from_be_bytes),
        Encoding::Windows1252 => by(WINDOWS_1252),
    };
    let is_binary = text.as_bytes()[..text.len().min(SNIFFED_BYTES)].contains(&0);
    (!is_binary).then_some(Decoded { text, encoding, damaged })
}

/// A log with one broken character is still UTF-8.
fn unmarked(bytes: &[u8]) -> Encoding {
    if str::from_utf8(bytes).is_ok() {
        return Encoding::Utf8;
    }
    let (mut whole, mut broken) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        whole += chunk.valid().chars().filter(|it| !it.is_ascii()).count();
        broken += usize::from(!chunk.invalid().is_empty());
    }
    if whole > broken { Encoding::Utf8 } else { Encoding::Windows1252 }
}

impl Decoded {
    /// Why its letters may be wrong, and the cure.
    pub fn doubt(&self) -> Option<&'static str> {
        match self.encoding {
            Encoding::Windows1252 => Some(
                "[This file is not UTF-8, so it is read as Windows-1252. If its letters look wrong, convert it: iconv -f ITS_ENCODING -t UTF-8]",
            ),
            _ if self.damaged => Some(
                "[Some bytes of this file are damaged, and are shown as \u{fffd}. To drop them, convert it with iconv -c.]",
            ),
            _ => None,
        }
    }
}

impl Encoding {
    /// With the byte-order mark. The error is the first character that this encoding lacks.
    pub fn encode(self, text: &str) -> Result<Vec<u8>, char> {
        let mark = MARKS.iter().find(|(_, encoding)| *encoding == self).map(|(mark, _)| *mark);
        let text = if self == Self::Utf8 { text } else { text.trim_start_matches('\u{feff}') };
        let mut bytes = mark.unwrap_or_default().to_vec();
        match self {
            Self::Utf8 | Self::Utf8Marked => bytes.extend(text.as_bytes()),
            Self::Utf16Le => bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes)),
            Self::Utf16Be => bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes)),
            Self::Utf32Le => bytes.extend(text.chars().map(u32::from).flat_map(u32::to_le_bytes)),
            Self::Utf32Be => bytes.extend(text.chars().map(u32::from).flat_map(u32::to_be_bytes)),
            Self::Windows1252 => match WINDOWS_1252.encode(text) {
                (encoded, _, false) => bytes.extend(&*encoded),
                _ => {
                    let is_lacking = |it: &char| WINDOWS_1252.encode(it.encode_utf8(&mut [0; 4])).2;
                    return Err(text.chars().find(is_lacking).unwrap_or_default());
                }
            },
        }
        Ok(bytes)
    }
}
