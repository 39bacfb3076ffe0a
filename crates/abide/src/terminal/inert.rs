//! Untrusted text, made harmless for a terminal.

use std::borrow::Cow;

/// Shows controls (but newline and tab) and bidi overrides as visible stand-ins, and turns CRLF into LF.
/// No character is let through for its context, so a stream may be cut anywhere.
pub fn inert(text: &str) -> Cow<'_, str> {
    if !text.contains(acts) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        match c {
            _ if !acts(c) => shown.push(c),
            // Unicode's Control Pictures are in the order of the C0 controls.
            '\0'..='\x1f' => shown.extend(char::from_u32(0x2400 + u32::from(c))),
            '\x7f' => shown.push('␡'),
            _ => shown.push_str(&format!("<U+{:04X}>", u32::from(c))),
        }
    }
    Cow::Owned(shown)
}

pub(super) fn acts(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_become_visible() {
        assert_eq!(inert("\x1b[2J\x1b]0;a\x07b\x08\rc\r\n\x7f"), "␛[2J␛]0;a␇b␈␍c\n␡");
        assert_eq!(inert("\u{9b}1m\u{202e}a\u{2066}"), "<U+009B>1m<U+202E>a<U+2066>");
    }

    #[test]
    fn ordinary_text_is_borrowed() {
        assert!(matches!(inert("a\tb\né שלום 👩‍💻"), Cow::Borrowed(_)));
    }
}
