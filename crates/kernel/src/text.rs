//! Text as a file or a message needs it.

/// A text reads the same however its editor saved it.
pub fn plain(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

/// A line or a key, without what an editor or a terminal puts around it.
pub fn entered(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim()
}

/// Chinese and Japanese have no spaces between their words.
pub fn is_ideograph(character: char) -> bool {
    matches!(character, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

/// A message may quote text of any length, with any characters.
pub fn one_line(text: &str) -> String {
    let mut chars = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let mut line: String = chars.by_ref().take(1000).collect();
    line.extend(chars.next().map(|_| '…'));
    line
}

/// A spreadsheet would run a cell that begins like a formula.
pub fn inert_cell(text: &str) -> String {
    let is_plain = text.chars().next().is_none_or(|first| first.is_alphanumeric() || "._/".contains(first));
    if is_plain { text.into() } else { format!("'{text}") }
}

/// From the line that begins so, a message has what was attached or piped in, and no longer its sender's own words.
pub const ATTACHED: &str = "[The attached";

/// Cuts after a sentence where there is one, and otherwise after a word. The sizes are in characters.
pub fn pieces(text: &str, (first, later): (usize, usize)) -> impl Iterator<Item = &str> {
    let (mut rest, mut size) = (text.trim(), first);
    std::iter::from_fn(move || {
        let end =
            rest.char_indices().nth(std::mem::replace(&mut size, later)).map_or(rest.len(), |(most, _)| {
                let after = |marks: &[&str]| {
                    marks.iter().filter_map(|mark| Some(rest[..most].rfind(mark)? + mark.len())).max()
                };
                after(&[". ", "? ", "! ", "\n", "。", "？", "！"]).or_else(|| after(&[" "])).unwrap_or(most)
            });
        let piece = rest[..end].trim_end();
        rest = rest[end..].trim_start();
        (end > 0).then_some(piece)
    })
}
