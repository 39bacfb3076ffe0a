//! Memory files, as one memory for each entry, bullet or paragraph.

use std::collections::HashSet;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use kernel::memory::MemoryKind;
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag};
use sha2::{Digest, Sha256};
use wire::{Command, NewMemory};

use super::plan::{Kind, Plan};
use crate::terminal;

const MAX_BYTES: usize = 16 << 10;
/// This many of the longest fit in one frame.
const BATCH: usize = 100;
/// How OpenClaw's blank USER.md shows where a date goes.
const BLANK_DATE: &str = "observed: YYYY-MM-DD";

#[derive(Default)]
pub struct Note {
    /// The headings above it, and the words that lead into its list.
    pub context: Vec<String>,
    pub text: String,
    pub day: Option<Date>,
    /// It tells of that day, and is no standing fact.
    pub is_diary: bool,
    /// It is marked as superseded, or is part of a form that nobody has filled in.
    pub is_void: bool,
}

/// The date that a text begins with.
pub fn day(text: &str) -> Option<Date> {
    text.trim_start().get(..10)?.parse().ok()
}

enum Block {
    Heading(HeadingLevel),
    Paragraph,
    Bullet,
    Code,
    Comment,
}

fn blocks(markdown: &str) -> Vec<(Block, &str)> {
    let (mut blocks, mut end) = (Vec::new(), 0);
    for (event, range) in Parser::new(markdown).into_offset_iter() {
        let (Event::Start(tag), true) = (event, range.start >= end) else { continue };
        let mut text = markdown[range.clone()].trim();
        let block = match tag {
            Tag::List(_) => continue,
            Tag::Heading { level, .. } => Block::Heading(level),
            Tag::Item => Block::Bullet,
            Tag::CodeBlock(_) => Block::Code,
            Tag::HtmlBlock if text.starts_with("<!--") && text.ends_with("-->") => Block::Comment,
            _ => Block::Paragraph,
        };
        if let Block::Bullet = block {
            text = text.split_once(char::is_whitespace).map_or("", |(_, rest)| rest.trim());
        }
        blocks.push((block, text));
        end = range.end;
    }
    blocks
}

fn without_front_matter(markdown: &str) -> &str {
    match Parser::new_ext(markdown, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter().next() {
        Some((Event::Start(Tag::MetadataBlock(_)), range)) => &markdown[range.end..],
        _ => markdown,
    }
}

/// A bullet keeps the bullets below it, and code stays with the words before it.
pub fn split(markdown: &str) -> Vec<Note> {
    let blocks = blocks(without_front_matter(markdown));
    let (mut notes, mut headings) = (Vec::<Note>::new(), Vec::<(HeadingLevel, &str)>::new());
    for section in blocks.chunk_by(|_, (next, _)| !matches!(next, Block::Heading(_))) {
        let explains_form =
            section.iter().any(|(block, text)| matches!(block, Block::Code) && text.contains(BLANK_DATE));
        let (first, mut lead, mut mark) = (notes.len(), None, "");
        for (place, (block, text)) in section.iter().enumerate() {
            let next = section.get(place + 1);
            match (block, notes[first..].last_mut()) {
                (Block::Heading(level), _) => {
                    headings.retain(|(above, _)| above < level);
                    let title = text.lines().next().unwrap_or_default().trim_matches('#').trim();
                    // A title that names the file says nothing of what is in it.
                    if *level > HeadingLevel::H1 || !title.to_lowercase().contains(".md") {
                        headings.push((*level, title));
                    }
                }
                (Block::Comment, _) => mark = text,
                (Block::Code, Some(last)) => last.text += &format!("\n{text}"),
                (Block::Paragraph, _) if is_label(text) && matches!(next, Some((Block::Bullet, _))) => {
                    lead = Some(text.trim_matches(['*', '_', ':', '：']));
                }
                _ => {
                    lead = lead.filter(|_| matches!(block, Block::Bullet));
                    let mark = std::mem::take(&mut mark);
                    let day = mark.split_once("observed:").and_then(|(_, rest)| day(rest));
                    let leads_into_form = matches!(block, Block::Paragraph)
                        && matches!(next, Some((Block::Comment, next)) if next.contains(BLANK_DATE));
                    let is_form = explains_form || leads_into_form || mark.contains(BLANK_DATE);
                    notes.push(Note {
                        context: headings.iter().map(|(_, it)| *it).chain(lead).map(Into::into).collect(),
                        text: (*text).into(),
                        day,
                        is_diary: false,
                        is_void: mark.contains("status: superseded")
                            || day.is_none() && is_form
                            || is_blank(text),
                    });
                }
            }
        }
    }
    notes
}

fn is_label(text: &str) -> bool {
    text.len() < 200 && text.trim_end_matches(['*', '_']).ends_with([':', '：'])
}

/// A field with at most a hint for its value, such as `**Name:** _(optional)_`, or a link into a manual.
fn is_blank(text: &str) -> bool {
    let value = text.split_once(":**").map_or(text, |(_, value)| value).trim();
    let is_hint = ["_(", "*("].iter().any(|open| value.starts_with(open))
        && [")_", ")*"].iter().any(|close| value.ends_with(close));
    let is_link = text.starts_with('[') && text.contains("](/concepts/") && text.ends_with(')');
    value.is_empty() || is_hint || is_link
}

/// A memory's id comes from its text and its day, so it stays the same when entries are moved or added.
pub fn bring(plan: &mut Plan, name: &str, about: Option<&str>, notes: Vec<Note>) {
    let (void, notes): (Vec<_>, Vec<_>) = notes.into_iter().partition(|note| note.is_void);
    let (mut memories, mut ids) = (Vec::new(), HashSet::new());
    // Both programs put this file in every prompt.
    let profile = Some(name.to_lowercase().ends_with("user.md"));
    for note in notes {
        let context: Vec<_> = about.into_iter().chain(note.context.iter().map(String::as_str)).collect();
        let mut context = plan.keys.hide(&context.join(" > "));
        context.truncate(context.floor_char_boundary(400));
        let context = if context.is_empty() { context } else { context + ": " };
        // Noon is on the same day nearly everywhere.
        let at = note.day.and_then(|day| TimeZone::UTC.to_timestamp(day.at(12, 0, 0, 0)).ok());
        let at = at.map(jiff::Timestamp::as_millisecond);
        let kind = if note.is_diary { MemoryKind::Experience } else { MemoryKind::Assertion };
        for piece in pieces(&plan.keys.hide(&note.text), MAX_BYTES - context.len()) {
            let text = format!("{context}{piece}");
            let digest = Sha256::digest(format!("{} {text}", at.unwrap_or_default()));
            let digest: String = digest[..12].iter().map(|byte| format!("{byte:02x}")).collect();
            let id = format!("{}-{digest}", plan.program.to_lowercase());
            if ids.insert(id.clone()) {
                memories.push(NewMemory {
                    id: Some(id),
                    text,
                    at,
                    kind: Some(kind),
                    profile,
                    ..Default::default()
                });
            }
        }
    }
    let found = memories.len();
    memories.retain(|memory| memory.id.as_ref().is_none_or(|id| !plan.present.memories.contains(id)));
    if memories.len() < found {
        plan.keep(Kind::Memory, name, &terminal::counted((found - memories.len()) as u64, "note"));
    }
    let remember = |batch: &[NewMemory]| Command::Remember {
        agent: plan.agent.clone(),
        memories: batch.to_vec(),
        forgotten: None,
    };
    let commands: Vec<_> = memories.chunks(BATCH).map(remember).collect();
    if !commands.is_empty() {
        plan.bring(Kind::Memory, name, &terminal::counted(memories.len() as u64, "note"), commands);
    }
    if !void.is_empty() {
        let count = terminal::counted(void.len() as u64, "note");
        plan.leave(Kind::Memory, name, &format!("Superseded, or part of the blank form: {count}."));
    }
}

fn pieces(mut text: &str, room: usize) -> Vec<&str> {
    let mut pieces = Vec::new();
    while text.len() > room {
        let fits = &text[..text.floor_char_boundary(room)];
        let (piece, rest) = text.split_at(fits.rfind(char::is_whitespace).unwrap_or(fits.len()));
        pieces.push(piece);
        text = rest.trim_start();
    }
    pieces.push(text);
    pieces.retain(|piece| !piece.trim().is_empty());
    pieces
}
