//! Conversations: lists of entries that only grow.
//!
//! A reply's place is taken when its call is admitted, and the results of its proposals hang from it.
//! So a message that comes in the meantime lands after them, and no selection can hold half of a pair.

pub mod choices;
pub mod omissions;
pub mod prompt;
pub mod standing;

use std::borrow::Cow;

use kernel::media::{self, Image};
use kernel::memory::Audience;
use kernel::model::{Part, Proposal, proposals};
use store::prelude::*;

use super::agents;
use super::minds::{self, Mind};
use super::settings::Settings;
use crate::Cx;

/// In place of a binding, for what a reply had said when it was stopped.
pub(crate) const STOPPED: &str = "stopped";

const NO_RESULT: &str =
    "E_CANCELLED: This call was stopped before it gave a result. It may have done part of its work.";
const NOT_RUN: &str = "E_CANCELLED: This call was not run.";

table! {
    pub struct Conversation in "conversations" {
        pub id: ConversationId,
        pub agent: AgentId,
        pub mind: MindId,
        pub began: String,
        pub audience: Audience,
        pub erased: bool,
        pub workspace: Option<String>,
        pub model: Option<String>,
        pub instructions: Option<Locator>,
    }
}

/// With the agent's lead.
pub fn create(cx: &Cx, agent: &AgentId) -> Result<Conversation> {
    create_with(cx, &minds::get(cx, &agents::get(cx, agent)?.lead)?)
}

pub fn create_with(cx: &Cx, mind: &Mind) -> Result<Conversation> {
    let (id, began) = (cx.mint(), Settings::load(cx)?.day(cx.now).0);
    let audience = Audience::of(None);
    cx.run(
        "INSERT INTO conversations VALUES (?1, ?2, ?3, ?4, ?5, '[]', ?1, ?6, false, NULL, NULL, NULL)",
        (&id, &mind.agent, &mind.id, &began, &audience, cx.now),
    )?;
    get(cx, &id)
}

/// The one that is named, if it can go on. With none, a new one with the mind at `address`.
pub fn open(cx: &Cx, id: Option<&ConversationId>, address: Option<&str>) -> Result<Conversation> {
    let Some(id) = id else { return create_with(cx, &minds::at(cx, address)?) };
    let conversation = get(cx, id)?;
    let mind = minds::get(cx, &conversation.mind)?;
    if conversation.erased {
        fail!(Conflict, "That conversation has been erased. Begin a new one.");
    }
    if mind.gone {
        fail!(
            Conflict,
            "That conversation was with {}, which has been removed. Begin a new one.",
            mind.address
        );
    }
    if address
        .map(|address| minds::at(cx, Some(address)))
        .transpose()?
        .is_some_and(|named| named.id != mind.id)
    {
        fail!(
            Conflict,
            "That conversation is with {}. Leave the agent out, or begin a new one.",
            mind.address
        );
    }
    Ok(conversation)
}

pub fn get(db: &Db, id: &ConversationId) -> Result<Conversation> {
    match db.kept(id, || db.find("WHERE id = ?1", (id,)))? {
        Some(conversation) => Ok(conversation),
        None => fail!(NotFound => Remedy::See(Things::Conversations), "There is no conversation {id}."),
    }
}

pub fn length(db: &Db, id: &ConversationId) -> Result<u32> {
    Ok(end(db, id)?.0)
}

/// The number of entries, and their size.
fn end(db: &Db, id: &ConversationId) -> Result<(u32, u64)> {
    let last =
        "SELECT entry + 1, bytes_through FROM entries WHERE conversation = ?1 ORDER BY entry DESC LIMIT 1";
    db.kept(id, || Ok(db.optional(last, (id,))?.unwrap_or_default()))
}

/// The size of the entries from `from` up to `to`.
pub fn bytes(db: &Db, id: &ConversationId, from: u32, to: u32) -> Result<u64> {
    let (length, whole) = end(db, id)?;
    let before = |end: u32| match end {
        0 => Ok(0),
        end if end >= length => Ok(whole),
        end => db
            .one("SELECT bytes_through FROM entries WHERE conversation = ?1 AND entry = ?2", (id, end - 1))
            .map(|(bytes,)| bytes),
    };
    Ok(before(to)?.saturating_sub(before(from)?))
}

/// An estimate that errs high for English and code, and is about right for Chinese.
pub fn tokens_in(bytes: u64) -> u64 {
    bytes.div_ceil(3)
}

/// A model reads the time at which it was `said` on a line before it.
pub fn add_message(cx: &Cx, id: &ConversationId, text: &Locator, said: Option<Millis>) -> Result<u32> {
    let said = said.map(|t| Settings::load(cx).map(|settings| settings.minute(t))).transpose()?;
    let entry = push(cx, id, "message", Some(text), said)?;
    grow(cx, id, entry, text)?;
    Ok(entry)
}

/// Stores images in a conversation, and names each on a line after `text`.
pub fn with_images<'a>(
    cx: &Cx,
    id: &ConversationId,
    place: Place,
    operation: Option<&OperationId>,
    text: &'a str,
    images: &[Image],
) -> Result<Cow<'a, str>> {
    let mut text = Cow::Borrowed(text);
    for image in images {
        let stored = cx.put(id, &image.url())?;
        text = format!("{text}\n{}", media::mention(&stored)).trim_start().to_owned().into();
        cx.append(
            place.clone(),
            &Record::ImageStored {
                operation: operation.cloned(),
                image: stored,
                picture: image.picture.clone(),
            },
        )?;
    }
    Ok(text)
}

pub fn await_reply(cx: &Cx, id: &ConversationId) -> Result<u32> {
    push(cx, id, "awaited", None, None)
}

fn push(
    cx: &Cx,
    id: &ConversationId,
    kind: &str,
    content: Option<&Locator>,
    said: Option<String>,
) -> Result<u32> {
    let (entry, bytes) = end(cx, id)?;
    cx.run(
        "INSERT INTO entries VALUES (?1, ?2, ?3, ?4, NULL, ?5, ?6)",
        (id, entry, kind, content, bytes, said),
    )?;
    Ok(entry)
}

fn grow(cx: &Cx, id: &ConversationId, entry: u32, text: &Locator) -> Result<()> {
    // Vendors wrap each piece in a few tokens of their own.
    let bytes = prompt::weight(cx, id, text)? + 24;
    cx.run(
        "UPDATE entries SET bytes_through = bytes_through + ?3 WHERE conversation = ?1 AND entry >= ?2",
        (id, entry, bytes),
    )
    .map(drop)
}

/// Gives each proposal an id that every vendor accepts, and that the conversation has not had.
pub(crate) fn mint_call_ids(cx: &Cx, id: &ConversationId, parts: &mut [Part]) -> Result<()> {
    let mut seen = std::collections::HashSet::new();
    for part in parts {
        let Part::Call(Proposal { id: call, .. }) = part else { continue };
        let used =
            cx.exists("SELECT 1 FROM proposals WHERE conversation = ?1 AND call_id = ?2", (id, &*call))?;
        if call.is_empty() || used || !seen.insert(call.clone()) {
            // Nine letters and digits: the one form that Mistral takes.
            *call = cx.code::<9>();
        }
    }
    Ok(())
}

/// Fills an awaited entry, unless a prompt has already shown it as empty. Says whether it did.
pub fn add_reply(
    cx: &Cx,
    id: &ConversationId,
    entry: u32,
    binding: &str,
    parts: &[Part],
    cut: bool,
) -> Result<bool> {
    let content = cx.put(id, &json(&parts))?;
    let fill = "UPDATE entries SET kind = 'reply', content = ?3, binding = ?4 WHERE conversation = ?1 AND entry = ?2 AND kind = 'awaited'";
    if cx.run(fill, (id, entry, &content, binding))? == 0 {
        return Ok(false);
    }
    for (proposal, position) in proposals(parts).zip(0u32..) {
        cx.run(
            "INSERT INTO proposals VALUES (?1, ?2, ?3, ?4, ?5, NULL, NULL, false, NULL)",
            (id, entry, position, &proposal.id, cut),
        )?;
    }
    grow(cx, id, entry, &content)?;
    Ok(true)
}

/// A proposal becomes an operation at most once. Also says whether its reply was cut off.
pub(crate) fn claim(
    cx: &Cx,
    id: &ConversationId,
    (entry, position): (u32, u32),
    operation: &OperationId,
) -> Result<(Proposal, bool)> {
    let claim = "UPDATE proposals SET operation = ?4 WHERE conversation = ?1 AND entry = ?2 AND position = ?3
                 AND operation IS NULL AND result IS NULL
                 RETURNING cut, (SELECT content FROM entries WHERE conversation = ?1 AND entry = ?2)";
    let Some((cut, content)) = cx.optional(claim, (id, entry, position, operation))? else {
        fail!(
            Invalid,
            "Entry {entry} has no open proposal {position}: there is none, or it was dealt with already."
        );
    };

    let proposal = proposals(&cx.parsed::<Vec<Part>>(&content)?).nth(position as usize).cloned();
    Ok((proposal.ok_or_else(|| store::sql::damaged("a reply lacks one of its proposals"))?, cut))
}

pub fn add_result(
    cx: &Cx,
    id: &ConversationId,
    (entry, position): (u32, u32),
    text: &Locator,
    failed: bool,
    exit_code: Option<i32>,
) -> Result<()> {
    let fill = "UPDATE proposals SET result = ?4, failed = ?5, exit_code = ?6
                WHERE conversation = ?1 AND entry = ?2 AND position = ?3 AND result IS NULL";
    if cx.run(fill, (id, entry, position, text, failed, exit_code.map(i64::from)))? > 0 {
        grow(cx, id, entry, text)?;
    }
    Ok(())
}

/// Closes whatever is open in a range that is about to go to a model. Those entries never change again.
pub(crate) fn seal(cx: &Cx, id: &ConversationId, from: u32, to: u32) -> Result<()> {
    cx.run("UPDATE entries /*by entries_awaited index*/ SET kind = 'empty' WHERE conversation = ?1 AND entry >= ?2 AND entry < ?3 AND kind = 'awaited'", (id, from, to))?;
    let open = "SELECT entry, position, operation IS NULL FROM proposals /*by proposals_open index*/ WHERE conversation = ?1 AND entry >= ?2 AND entry < ?3 AND result IS NULL";
    for (entry, position, unclaimed) in cx.all::<(u32, u32, bool)>(open, (id, from, to))? {
        add_result(
            cx,
            id,
            (entry, position),
            &cx.put(id, if unclaimed { NOT_RUN } else { NO_RESULT })?,
            true,
            None,
        )?;
    }
    Ok(())
}
