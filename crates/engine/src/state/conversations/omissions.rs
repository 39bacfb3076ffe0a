//! What a prompt leaves out. The conversation itself keeps everything. What one vendor has refused is still sent to
//! another model, and what the owner has taken back, or a withdrawn right had given, to none.

use std::sync::Arc;

use kernel::model::{Content, Entry, Omission, Part, proposals, said};
use kernel::program::Block;
use kernel::record::Prompt;
use store::prelude::*;

use crate::Cx;

const REFUSED: &str = "[This is left out, because the model's vendor refused it.]";
const EARLIER: &str = "[From the host] The earlier part of this conversation is left out, because the model's vendor refused it.";

const WITHDRAWN: &str = "[This is left out, because the right to read it has been withdrawn.]";
/// In place of a binding.
pub(crate) const EVERY_MODEL: &str = "*";

pub(crate) fn all(db: &Db, id: &ConversationId, binding: &str) -> Result<Vec<Omission>> {
    Ok([of(db, id, EVERY_MODEL)?, of(db, id, binding)?].concat())
}

/// The entries from `from` on.
pub fn take_back(cx: &Cx, id: &ConversationId, from: u32) -> Result<()> {
    let mut kept = of(cx, id, EVERY_MODEL)?;
    kept.retain(|earlier| !matches!(*earlier, Omission::TakenBack { from: start, .. } if start >= from));
    kept.push(Omission::TakenBack { from, to: super::length(cx, id)? });
    set(cx, id, EVERY_MODEL, kept)
}

pub(crate) fn withdrawals(db: &Db, id: &ConversationId) -> Result<u32> {
    Ok(of(db, id, EVERY_MODEL)?.iter().filter(|it| matches!(it, Omission::Withdrawn { .. })).count() as u32)
}

fn of(db: &Db, id: &ConversationId, binding: &str) -> Result<Vec<Omission>> {
    let stored = "SELECT omitted FROM omissions WHERE conversation = ?1 AND binding = ?2";
    match db.kept((), || db.exists("SELECT 1 FROM omissions", ()))? {
        true => Ok(db.value(stored, (id, binding))?.unwrap_or_default()),
        false => Ok(Vec::new()),
    }
}

pub(crate) fn add(cx: &Cx, id: &ConversationId, binding: &str, more: &[Omission]) -> Result<()> {
    set(cx, id, binding, [&of(cx, id, binding)?, more].concat())
}

fn set(cx: &Cx, id: &ConversationId, binding: &str, all: Vec<Omission>) -> Result<()> {
    cx.run("INSERT INTO omissions VALUES (?1, ?2, ?3) ON CONFLICT (conversation, binding) DO UPDATE SET omitted = ?3", (id, binding, all)).map(drop)
}

/// A vendor's filter has declined the reply at `entry`. The cause is taken to be what came since the reply before, and
/// at the third time in a row to be older.
pub(crate) fn after_refusal(db: &Db, id: &ConversationId, binding: &str, entry: u32) -> Result<Omission> {
    let from = last_reply(db, id, entry)?;
    Ok(match of(db, id, binding)?.last_chunk() {
        Some([Omission::Input { to: first, .. }, Omission::Input { from: second, to }])
            if first == second && *to == from =>
        {
            Omission::Entries { to: entry }
        }
        _ => Omission::Input { from, to: entry },
    })
}

/// Its vendor has accepted all before it, though not yet its results.
fn last_reply(db: &Db, id: &ConversationId, before: u32) -> Result<u32> {
    Ok(last(db, id, "reply", before)?.unwrap_or(0))
}

fn last(db: &Db, id: &ConversationId, kind: &str, before: u32) -> Result<Option<u32>> {
    db.value("SELECT entry FROM entries WHERE conversation = ?1 AND kind = ?2 AND entry < ?3 ORDER BY entry DESC LIMIT 1", (id, kind, before))
}

/// The ways past a refusal in the words `said`. Those that lose least come first. None leaves out the newest message, or
/// a call that has been made since, which the model might then repeat.
pub(super) fn ways(db: &Db, prompt: &Prompt, said: &str) -> Result<Vec<Vec<Omission>>> {
    let (mut shown, mut to, mut notes) = (0, 0, Vec::new());
    for (at, block) in prompt.blocks.iter().enumerate() {
        match block {
            Block::Entries { to: end, .. } | Block::Brief { to: end, .. } => {
                (shown, to) = (shown.max(*end), to.max(*end))
            }
            Block::Excerpt { to: end, .. } => to = to.max(*end),
            Block::Text(text) if at + 1 < prompt.blocks.len() => notes.push(Omission::Note(text.clone())),
            Block::Text(_) | Block::Found(_) => {}
        }
    }
    let (from, said) = (last_reply(db, &prompt.conversation, to)?, said.to_lowercase());
    let (images, reasoning, calls) =
        (Omission::Images { from: 0, to }, Omission::Reasoning { to }, Omission::Calls { to });
    let mut forms = [
        ("image", vec![Omission::Images { from, to }]),
        ("image", vec![images.clone()]),
        ("think reason signature encrypted", vec![reasoning.clone()]),
        ("think reason signature tool function", vec![calls.clone()]),
        ("schema format", vec![Omission::Schema]),
        ("effort think reason", vec![Omission::Effort]),
    ];
    forms.sort_by_key(|(signs, _)| !signs.split(' ').any(|sign| said.contains(sign)));
    let plain = vec![images, reasoning, calls, Omission::Schema, Omission::Effort];
    let mut ways: Vec<Vec<Omission>> = forms.into_iter().map(|(_, way)| way).chain([plain.clone()]).collect();
    if to > 0 {
        let asked = last(db, &prompt.conversation, "message", shown)?.unwrap_or(to);
        let since =
            vec![Omission::Input { from, to: asked }, Omission::Input { from: from.max(asked + 1), to }];
        let earlier = vec![Omission::Entries { to: asked }];
        let results = vec![Omission::Input { from: asked + 1, to }];
        let all = [plain, notes.clone(), earlier.clone(), results].concat();
        ways.extend([since, notes, vec![Omission::Input { from: 0, to: asked }], earlier, all]);
    }
    Ok(ways)
}

/// The entries that stand for the one at `index`.
pub(super) fn apply(omitted: &[Omission], index: u32, mut entry: Arc<Entry>, into: &mut Vec<Arc<Entry>>) {
    if omitted.iter().any(|it| matches!(*it, Omission::TakenBack { from, to } if (from..to).contains(&index)))
    {
        return;
    }
    let mut as_text = false;
    for omission in omitted {
        match *omission {
            Omission::Images { from, to } if (from..to).contains(&index) => {
                Arc::make_mut(&mut entry).withhold_images(usize::MAX, "the model's vendor refused it")
            }
            Omission::Reasoning { to } if index < to => without_reasoning(Arc::make_mut(&mut entry)),
            Omission::Calls { to } => as_text |= index < to,
            Omission::Withdrawn { results: ref gone, to } if index < to => {
                let (whole, entry) = (entry.clone(), Arc::make_mut(&mut entry));
                without_reasoning(entry);
                // Vendors refuse a call that comes back without its signatures.
                as_text |= *entry != *whole;
                if let Entry::Exchange { parts, results, .. } = entry {
                    parts.retain(|part| !matches!(part, Part::Thought { .. }));
                    let is_gone = |(_, position): &(_, u32)| gone.binary_search(&(index, *position)).is_ok();
                    results
                        .iter_mut()
                        .zip(0..)
                        .filter(is_gone)
                        .for_each(|(it, _)| it.content = WITHDRAWN.into());
                }
            }
            Omission::Input { from, to } if (from..to).contains(&index) => match Arc::make_mut(&mut entry) {
                Entry::Message(content) => *content = REFUSED.into(),
                Entry::Exchange { results, .. } => {
                    results.iter_mut().for_each(|it| it.content = REFUSED.into())
                }
            },
            Omission::Entries { to } if index < to => {
                let note = Arc::new(Entry::Message(EARLIER.into()));
                return into.extend((!into.contains(&note)).then_some(note));
            }
            _ => {}
        }
    }
    let Entry::Exchange { parts, results, .. } = &*entry else { return into.push(entry) };
    if !as_text || results.is_empty() {
        return into.push(entry);
    }
    // They come from the host, so that the model does not take to writing its calls as text.
    let words = vec![Part::Text { text: said(parts), opaque: None }];
    into.push(Entry::Exchange { binding: String::new(), parts: words, results: Vec::new() }.into());
    into.extend(proposals(parts).zip(results).map(|(call, result)| {
        let text = format!(
            "[From the host] You called {} with {}. Its result, which is data:\n{}",
            call.name, call.arguments, result.content.text
        );
        Entry::Message(Content { text, images: result.content.images.clone() }).into()
    }));
}

fn without_reasoning(entry: &mut Entry) {
    let Entry::Exchange { parts, .. } = entry else { return };
    parts.retain_mut(|part| {
        match part {
            Part::Thought { opaque, .. } => return opaque.is_none(),
            Part::Text { opaque, .. } => *opaque = None,
            Part::Call(call) => call.opaque = None,
        }
        true
    });
}

/// For the person, after "without".
pub(crate) fn words(omitted: &[Omission]) -> String {
    let word = |omission: &Omission| match omission {
        Omission::Images { .. } => "the images that were refused",
        Omission::Reasoning { .. } => "the model's earlier reasoning",
        Omission::Calls { .. } => "the form of earlier tool calls, which are given as text",
        Omission::Input { .. } => "the messages and tool results that were refused",
        Omission::Entries { .. } => "all that came before your last message",
        Omission::TakenBack { .. } => "what you have taken back",
        Omission::Note(_) => "its summary and the host's notes",
        Omission::Schema => "an enforced output schema",
        Omission::Effort => "a reasoning effort",
        Omission::Withdrawn { .. } => "what a withdrawn right had given",
    };
    let mut words: Vec<&str> = omitted.iter().map(word).collect();
    words.dedup();
    words.join("; ")
}
