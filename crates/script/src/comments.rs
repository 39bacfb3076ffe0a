//! Structured comments: a description, and then tags.

use oxc::ast::ast::{Comment, Program};

#[derive(Default)]
pub struct Doc<'a> {
    pub text: String,
    pub tags: Vec<Tag<'a>>,
}

pub struct Tag<'a> {
    pub name: &'a str,
    pub value: String,
    pub offset: u32,
}

/// What a declaration is to the host.
pub const ROLES: &[&str] = &["managed", "state", "settings", "convert"];
pub const FUNCTION_TAGS: &[&str] = &["managed", "expose", "needs", "pure"];
pub const STATE_TAGS: &[&str] = &["state", "scope", "version", "visibility", "edit"];
/// In the order in which they apply.
pub const FIELD_TAGS: &[&str] = &["integer", "minimum", "maximum", "default"];
/// Tags that only document, and may stand anywhere.
const PROSE: &[&str] = &["param", "returns", "return", "throws", "example", "see", "remarks", "deprecated"];

/// Of a default that spans lines, since each line has it parsed anew.
const MAX_DEFAULT_BYTES: usize = 2048;

fn among(names: &[&str], name: &str) -> bool {
    names.iter().any(|known| name.eq_ignore_ascii_case(known))
}

impl Tag<'_> {
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.value.split([',', ' ', '\t']).filter(|word| !word.is_empty())
    }

    pub fn is_one_of(&self, names: &[&str]) -> bool {
        among(names, self.name)
    }

    /// The role that this tag is a slip of the keyboard away from.
    pub fn misspelt_role(&self) -> Option<&'static str> {
        let name = self.name.get(..self.name.len().min(16))?.to_lowercase();
        ROLES.iter().copied().find(|role| (1..=role.len() / 3).contains(&strsim::osa_distance(role, &name)))
    }

    /// Whether the next line of the comment is more of this tag, and not of the description.
    fn goes_on(&self) -> bool {
        self.is_one_of(PROSE)
            || self.value.ends_with(',')
            || (self.is_one_of(&["default"]) && self.value.starts_with(['[', '{']) && !self.is_closed())
    }

    fn is_closed(&self) -> bool {
        self.value.len() > MAX_DEFAULT_BYTES
            || serde_json::from_str::<serde::de::IgnoredAny>(&self.value).is_ok()
    }
}

impl<'a> Doc<'a> {
    /// Of the comments right before what starts at `offset`, the nearest that has tags, or else the nearest.
    pub fn before(program: &Program<'a>, offset: u32) -> Self {
        let earlier = &program.comments[..program.comments.partition_point(|it| it.span.end <= offset)];
        let attached = earlier.iter().rev().take_while(|it| it.attached_to == offset);
        let docs = attached.filter(|it| it.is_block()).map(|comment| Self::of(program, comment));
        docs.min_by_key(|doc| doc.tags.is_empty()).unwrap_or_default()
    }

    /// Within the prose of a comment of several lines, such as "tell @dana", only a known name is a tag.
    pub fn of(program: &Program<'a>, comment: &Comment) -> Self {
        let (span, mut doc) = (comment.content_span(), Self::default());
        let (mut start, content) = (span.start as usize, span.source_text(program.source_text));
        let single = !content.contains('\n');
        for line in content.split_inclusive('\n') {
            let body = line.trim_start().trim_start_matches('*').trim_start();
            let body_start = start + line.len() - body.len();
            start += line.len();
            let marks = marks(body, !single && !body.starts_with('@'));
            doc.add_prose(body[..marks.first().copied().unwrap_or(body.len())].trim());
            for (index, &at) in marks.iter().enumerate() {
                let tag = body[at + 1..marks.get(index + 1).copied().unwrap_or(body.len())].trim();
                let (name, value) = tag.split_once(char::is_whitespace).unwrap_or((tag, ""));
                doc.tags.push(Tag { name, value: value.trim().into(), offset: (body_start + at) as u32 });
            }
        }
        doc
    }

    fn add_prose(&mut self, prose: &str) {
        if prose.is_empty() {
            return;
        }
        let text =
            self.tags.last_mut().filter(|tag| tag.goes_on()).map_or(&mut self.text, |tag| &mut tag.value);
        *text += if text.is_empty() { "" } else { " " };
        *text += prose;
    }

    pub fn tag(&self, name: &str) -> Option<&Tag<'a>> {
        self.tags.iter().find(|tag| tag.name.eq_ignore_ascii_case(name))
    }

    pub fn all<'d>(&'d self, name: &'d str) -> impl Iterator<Item = &'d Tag<'a>> {
        self.tags.iter().filter(move |tag| tag.name.eq_ignore_ascii_case(name))
    }

    /// The first tag that does not belong here, and what to say of it.
    pub fn stray(&self, known: &[&str]) -> Option<(u32, String)> {
        let tag = self.tags.iter().find(|tag| !tag.is_one_of(known) && !tag.is_one_of(PROSE))?;
        Some((tag.offset, format!("Unknown tag @{}; the tags here are @{}.", tag.name, known.join(", @"))))
    }
}

/// Where the tags of one line start.
fn marks(line: &str, mut in_prose: bool) -> Vec<usize> {
    let mut marks = Vec::new();
    for (at, _) in line.match_indices('@').filter(|(at, _)| *at == 0 || line[..*at].ends_with([' ', '\t'])) {
        let name = line[at + 1..].split(char::is_whitespace).next().unwrap_or_default();
        let is_known =
            [ROLES, FUNCTION_TAGS, STATE_TAGS, FIELD_TAGS, PROSE].iter().any(|tags| among(tags, name));
        if is_known || (!in_prose && name.starts_with(char::is_alphabetic)) {
            marks.push(at);
            in_prose = among(PROSE, name);
        }
    }
    marks
}
