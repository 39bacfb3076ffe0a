//! Finds `old` where only white space and the style of quotes differ, and fits `new` into that place.

use std::ops::Range;

use super::indent::{Indents, before, of_line};

fn is_word(character: char) -> bool {
    (character.is_alphanumeric() && !kernel::text::is_ideograph(character)) || character == '_'
}

/// The characters that count, with their offsets. White space counts only where it parts two words.
fn bare(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut after_word, mut gap) = (false, None);
    text.char_indices()
        .flat_map(move |(at, character)| {
            if character.is_whitespace() {
                gap = Some((at, ' '));
                return [None, None];
            }
            let space = gap.take().filter(|_| after_word && is_word(character));
            after_word = is_word(character);
            [space, Some((at, if "'‘’‚“”„".contains(character) { '"' } else { character }))]
        })
        .flatten()
}

/// Each place, without the white space around it.
pub fn find(text: &str, old: &str) -> Vec<Range<usize>> {
    let wanted: String = bare(old).map(|(_, character)| character).collect();
    let Some(first) = wanted.chars().next() else { return Vec::new() };
    let (mut all, mut offsets) = (String::new(), Vec::new());
    for (at, character) in bare(text) {
        all.push(character);
        offsets.resize(all.len(), at as u32);
    }
    let (lead, trail) = margins(old);
    let (mut found, mut from) = (Vec::new(), 0);
    // Matches may overlap. Two are enough to refuse the edit.
    while let Some(at) = all[from..].find(&wanted).map(|at| from + at).filter(|_| found.len() < 2) {
        from = at + first.len_utf8();
        let start = offsets[at] as usize;
        let end = text.ceil_char_boundary(offsets[at + wanted.len() - 1] as usize + 1);
        let in_word = |at: usize| text[..at].ends_with(is_word) && text[at..].starts_with(is_word);
        let begins_line = || before(text, start).is_some();
        let ends_line =
            || text[end..].chars().find(|&it| it == '\n' || !it.is_whitespace()).is_none_or(|it| it == '\n');
        // `x = 1` must not match in `max=10`, nor a whole line in a part of one.
        if !in_word(start)
            && !in_word(end)
            && (matches!(lead, "" | " ") || begins_line())
            && (!trail.contains('\n') || ends_line())
        {
            found.push(start..end);
        }
    }
    found
}

/// The white space before and after a text.
fn margins(text: &str) -> (&str, &str) {
    (&text[..text.len() - text.trim_start().len()], &text[text.trim_end().len()..])
}

/// An indented line also occurs exactly inside one that is indented further, where new lines must go deeper too.
pub fn deepened(text: &str, exact: Range<usize>, old: &str, new: &str) -> Option<(Range<usize>, String)> {
    let (lead, trail) = margins(old);
    let is_one_line = !old.trim().is_empty() && !old.trim_end().contains('\n');
    (is_one_line && !lead.is_empty() && new.trim().contains('\n') && !before(text, exact.start)?.is_empty())
        .then(|| fit(text, exact.start + lead.len()..exact.end - trail.len(), old, new))
}

/// What to replace, which takes in the line breaks that `old` has around it, and with what.
pub fn fit(text: &str, found: Range<usize>, old: &str, new: &str) -> (Range<usize>, String) {
    let places = bare(old).zip(bare(&text[found.clone()])).filter(|((_, character), _)| *character != ' ');
    let pairs = places.map(|((said, _), (at, _))| before(old, said).zip(before(text, found.start + at)));
    let indents = Indents::new(pairs);

    let ((lead, trail), is_space) = (margins(old), |it: char| it.is_whitespace() && it != '\n');
    let own_line = before(text, found.start);
    let (mut start, mut end) = (found.start - own_line.map_or(0, str::len), found.end);
    for _ in lead.matches('\n') {
        start = text[..start].trim_end_matches(is_space).strip_suffix('\n').map_or(start, str::len);
    }
    for _ in trail.matches('\n') {
        end = text[end..]
            .trim_start_matches(is_space)
            .strip_prefix('\n')
            .map_or(end, |rest| text.len() - rest.len());
    }
    let new = if trail.ends_with(is_space) { new.trim_end_matches(is_space) } else { new };
    let line = |(line, place): (&str, usize)| {
        let (indent, words) = line.split_at(of_line(line).len());
        match own_line {
            None if place == 0 => line.strip_prefix(lead).unwrap_or(line).to_owned(),
            _ if words.is_empty() => String::new(),
            Some(own) if place == 0 && indent == lead => format!("{own}{words}"),
            _ => indents.fit(indent) + words,
        }
    };
    (start..end, new.split('\n').zip(0..).map(line).collect::<Vec<_>>().join("\n"))
}
