//! The list of conversations, and the search of it.

use std::collections::HashSet;

use engine::state::conversations;
use features::threads::{self, Label};
use kernel::{ConversationId, Locator, RunId, Seq, fail};
use store::{Db, Result};
use wire::{Conversation, ConversationsAnswer};

use crate::{page_size, runs, search};

/// An excerpt has so many characters before what was found, and so many in all.
const EXCERPT: (usize, usize) = (30, 140);

/// Absent if it is not listed: it has been erased, or nobody has written in it and no source has woken it.
pub(crate) fn describe(db: &Db, id: &ConversationId) -> Result<Option<Conversation>> {
    let listed = "SELECT c.title, r.run FROM view_conversations c JOIN view_runs r ON r.seq = c.latest WHERE c.id = ?1";
    let (conversation, Label { title, pinned, .. }) =
        (conversations::get(db, id)?, threads::label_of(db, id)?);
    let Some((first, latest)) =
        db.optional::<(Locator, RunId)>(listed, (id,))?.filter(|_| !conversation.erased)
    else {
        return Ok(None);
    };
    Ok(Some(Conversation {
        id: id.clone(),
        title: title.map_or_else(|| runs::title(db, &first), |title| db.text(&title))?,
        pinned,
        model: conversation.model,
        excerpt: None,
        latest: runs::one(db, &latest)?,
    }))
}

pub fn list(
    db: &Db,
    before: Option<Seq>,
    typed: Option<&str>,
    id: Option<&ConversationId>,
) -> Result<ConversationsAnswer> {
    if let Some(id) = id {
        if conversations::get(db, id)?.erased {
            fail!(NotFound, "That conversation has been erased.");
        }
        return Ok(ConversationsAnswer { conversations: Vec::from_iter(describe(db, id)?), before: None });
    }
    if let Some(typed) = typed.filter(|typed| !typed.trim().is_empty()) {
        return find(db, typed, before);
    }
    let size = page_size(None) as usize;
    let pinned = "SELECT c.id FROM labels l JOIN view_conversations c ON c.id = l.conversation WHERE l.pinned ORDER BY c.latest DESC";
    let pinned: Vec<ConversationId> = if before.is_none() { db.column(pinned, ())? } else { Vec::new() };
    let page = "SELECT c.id, c.latest FROM view_conversations c WHERE c.latest < ?1 AND NOT (SELECT erased FROM conversations WHERE id = c.id)
                AND NOT EXISTS (SELECT 1 FROM labels WHERE conversation = c.id AND pinned) ORDER BY c.latest DESC LIMIT ?2";
    let mut rows: Vec<(ConversationId, Seq)> = db.all(page, (before.unwrap_or(Seq::MAX), size as u32 + 1))?;
    let more = rows.drain(rows.len().min(size)..).next().is_some();
    let all = pinned.iter().chain(rows.iter().map(|row| &row.0));
    Ok(ConversationsAnswer {
        conversations: all.filter_map(|id| describe(db, id).transpose()).collect::<Result<_>>()?,
        before: rows.last().filter(|_| more).map(|row| row.1),
    })
}

/// Those with the words in their titles come first. The others are in the order of their latest runs that have them.
fn find(db: &Db, typed: &str, before: Option<Seq>) -> Result<ConversationsAnswer> {
    let (size, terms) = (page_size(None) as usize, words::required(typed));
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    let titled = "SELECT c.id, t.text FROM labels l JOIN content t ON t.locator = l.title
                  JOIN view_conversations c ON c.id = l.conversation ORDER BY c.latest DESC";
    for (id, title) in db.all::<(ConversationId, String)>(titled, ())? {
        let (keys, lower) = (words::keys(&title), title.to_lowercase());
        let has_terms = !terms.is_empty() && terms.iter().all(|term| keys.worth(term) > 0.0);
        if seen.len() < size && (has_terms || lower.contains(&typed.trim().to_lowercase())) {
            found.extend(describe(db, &id)?.filter(|_| before.is_none()));
            seen.insert(id);
        }
    }
    let (mut next, most) = (before.unwrap_or(Seq::MAX), found.len() + size);
    while let matches = search::INDEX.holding_all(db, &terms, next, 512)?
        && !matches.is_empty()
    {
        for seq in matches {
            if found.len() == most {
                return Ok(ConversationsAnswer { conversations: found, before: Some(next) });
            }
            next = seq;
            let of_run = "SELECT conversation, run FROM view_runs WHERE seq = ?1";
            if let Some((id, run)) = db.optional::<(ConversationId, RunId)>(of_run, (seq,))?
                && seen.insert(id.clone())
                && let Some(conversation) = describe(db, &id)?
            {
                found.push(Conversation { excerpt: excerpt(db, &run, &terms)?, ..conversation });
            }
        }
    }
    Ok(ConversationsAnswer { conversations: found, before: None })
}

fn excerpt(db: &Db, run: &RunId, terms: &[words::Term]) -> Result<Option<String>> {
    for text in search::texts_of(db, run, Seq::MAX)? {
        let text = db.text(&text)?;
        let Some(at) = words::spans(&text, terms).first().map(|span| span.start) else { continue };
        let start = at.saturating_sub(EXCERPT.0);
        let around: String = text.chars().skip(start).take(EXCERPT.1).collect();
        return Ok(Some(format!("{}{}", if start > 0 { "…" } else { "" }, kernel::text::one_line(&around))));
    }
    Ok(None)
}
