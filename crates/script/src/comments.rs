//! Structured comments: a description, and then tags.

use oxc::ast::ast::{Comment, Program};

#[derive(Default)]
pub struct Doc<'a> {
    pub text: String,
    pub tags: Vec<Tag<'a>>,
}

pub struct Tag<'a> {
    pub name: &'a str,
    pub value: &'a str,
    pub offset: u32,
}

impl<'a> Tag<'a> {
    pub fn words(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.value.split([',', ' ', '\t']).filter(|word| !word.is_empty())
    }
}

/// Tags that only document, and may stand anywhere.
pub const PROSE: &[&str] =
    &["param", "returns", "return", "throws", "example", "see", "remarks", "deprecated"];

impl<'a> Doc<'a> {
    /// The comment right before what starts at `offset`.
    pub fn before(program: &Program<'a>, offset: u32) -> Self {
        let earlier = &program.comments[..program.comments.partition_point(|it| it.span.end <= offset)];
        let attached =
            earlier.iter().rev().take_while(|it| it.attached_to == offset).find(|it| it.is_block());
        attached.map(|comment| Self::of(program, comment)).unwrap_or_default()
    }

    /// A tag starts a line, or follows another tag on its line or the text of a comment of one line.
    pub fn of(program: &Program<'a>, comment: &Comment) -> Self {
        let (span, mut doc) = (comment.content_span(), Self::default());
        let content = span.source_text(program.source_text);
        let (mut start, single) = (span.start as usize, !content.contains('\n'));
        for line in content.split_inclusive('\n') {
            let body = line.trim_start().trim_start_matches('*').trim_start();
            let body_start = start + line.len() - body.len();
            start += line.len();
            let is_tag = |at: &usize| {
                (*at == 0 || body[..*at].ends_with(' ')) && body[at + 1..].starts_with(char::is_alphabetic)
            };
            let mut marks: Vec<usize> = body.match_indices('@').map(|(at, _)| at).filter(is_tag).collect();
            if !single && marks.first() != Some(&0) {
                marks.clear();
            }
            let prose = body[..marks.first().copied().unwrap_or(body.len())].trim();
            if doc.tags.is_empty() && !prose.is_empty() {
                doc.text += if doc.text.is_empty() { "" } else { " " };
                doc.text += prose;
            }
            for (index, &at) in marks.iter().enumerate() {
                let tag = body[at + 1..marks.get(index + 1).copied().unwrap_or(body.len())].trim();
                let (name, value) = tag.split_once(char::is_whitespace).unwrap_or((tag, ""));
                doc.tags.push(Tag { name, value: value.trim(), offset: (body_start + at) as u32 });
            }
        }
        doc
    }

    pub fn tag(&self, name: &str) -> Option<&Tag<'a>> {
        self.tags.iter().find(|tag| tag.name.eq_ignore_ascii_case(name))
    }

    pub fn all<'d>(&'d self, name: &'d str) -> impl Iterator<Item = &'d Tag<'a>> {
        self.tags.iter().filter(move |tag| tag.name.eq_ignore_ascii_case(name))
    }

    /// The first tag that does not belong here, and what to say of it.
    pub fn stray(&self, known: &[&str]) -> Option<(u32, String)> {
        let is_known = |tag: &&Tag| known.iter().chain(PROSE).any(|name| tag.name.eq_ignore_ascii_case(name));
        let tag = self.tags.iter().find(|tag| !is_known(tag))?;
        Some((tag.offset, format!("Unknown tag @{}; the tags here are @{}.", tag.name, known.join(", @"))))
    }
}
