//! Which conversations have read outside text, and what they must therefore ask about.
//!
//! The mark is on the conversation, because its later runs read the same text.

use kernel::authority::{Need, Right};
use kernel::record::Record;
use kernel::run::Who;
use kernel::{ConversationId, OperationId, Seq};
use store::Db;
use url::Url;

use super::{addresses, given};
use crate::operations::{Operation, Plan};
use crate::runs::Run;
use crate::{Cx, Result};

pub(crate) const STANDING_INSTRUCTIONS: &str = "AGENTS.md";

pub(crate) fn mark(cx: &Cx, run: &Run, operation: Option<&OperationId>) -> Result<()> {
    if operation.is_none() {
        given::note_forwarded(cx, &run.conversation)?;
    }
    let is_new = put_on(cx, &run.conversation)?;
    cx.run("UPDATE marks SET run = ?2 WHERE conversation = ?1", (&run.conversation, &run.id))?;
    if is_new {
        cx.append(run.place(Who::Host), &Record::RunMarked { operation: operation.cloned() })?;
    }
    Ok(())
}

/// Work that a marked run hands on carries the mark with it.
pub(crate) fn pass_on(cx: &Cx, run: &Run, to: &ConversationId) -> Result<()> {
    if is_marked(cx, run)? {
        given::note_forwarded(cx, to)?;
        given::note_handover(cx, run, to)?;
        put_on(cx, to)?;
    }
    Ok(())
}

/// Says whether the mark is new.
fn put_on(cx: &Cx, conversation: &ConversationId) -> Result<bool> {
    Ok(cx.run(
        "INSERT INTO marks (conversation, since) VALUES (?1, ?2) ON CONFLICT DO NOTHING",
        (conversation, cx.head()?),
    )? > 0)
}

pub(crate) fn is_marked(db: &Db, run: &Run) -> Result<bool> {
    is_on(db, &run.conversation)
}

pub(crate) fn is_on(db: &Db, conversation: &ConversationId) -> Result<bool> {
    Ok(since(db, conversation)?.is_some())
}

/// The last line before the mark.
pub(super) fn since(db: &Db, conversation: &ConversationId) -> Result<Option<Seq>> {
    db.value("SELECT since FROM marks WHERE conversation = ?1", (conversation,))
}

/// Whether outside text could be behind this need, so that the owner must be asked.
pub(super) fn is_suspect(cx: &Cx, run: &Run, operation: &Operation, need: &Need) -> Result<bool> {
    let guarded = match need.right {
        Right::Fetch | Right::Send | Right::Network | Right::Schedule | Right::Mcp | Right::Program => true,
        Right::Write => need.object == STANDING_INSTRUCTIONS,
        Right::Remember => need.object == "profile",
        _ => false,
    };
    if !guarded || !is_marked(cx, run)? {
        return Ok(false);
    }
    let cleared = match need.right {
        Right::Fetch => goes_where_told(cx, run, operation)? || given::is_named(cx, run, &need.object)?,
        Right::Send => given::is_named(cx, run, &need.object)?,
        Right::Schedule => is_plain_reminder(cx, run, operation)?,
        Right::Mcp => cx.exists(
            "SELECT 1 FROM reached WHERE conversation = ?1 AND need = ?2",
            (&run.conversation, server_of(need)),
        )?,
        _ => false,
    };
    Ok(!cleared)
}

/// One that fires once, for a person who has just asked to be reminded, by a run that has itself read no outside text.
/// It only wakes the same marked conversation, where nobody has then asked, so older text cannot keep itself going.
fn is_plain_reminder(cx: &Cx, run: &Run, operation: &Operation) -> Result<bool> {
    let Plan::Tool(plan) = &operation.plan else { return Ok(false) };
    let repeats =
        given::arguments(cx, &plan.arguments)?["at"].as_str().is_some_and(crate::settings::phrases::repeats);
    let read_earlier = "SELECT 1 FROM marks WHERE conversation = ?1 AND run <> ?2";
    Ok(plan.capability == "alarm"
        && !repeats
        && run.request.is_some()
        && cx.text(&run.task)?.to_lowercase().contains("remind")
        && cx.exists(read_earlier, (&run.conversation, &run.id))?)
}

/// A search goes to the owner's provider, and a plain read of a given address carries nothing of the model's.
pub(super) fn goes_where_told(cx: &Cx, run: &Run, operation: &Operation) -> Result<bool> {
    if matches!(&operation.plan, Plan::Tool(plan) if plan.capability == "search" && plan.program.is_none()) {
        return Ok(true);
    }
    plain_read(cx, operation)?.map_or(Ok(false), |address| given::has(cx, run, &address))
}

/// The address of a GET or a HEAD that has no body and no header of the caller's.
pub(super) fn plain_read(db: &Db, operation: &Operation) -> Result<Option<Url>> {
    let Plan::Tool(plan) = &operation.plan else { return Ok(None) };
    if plan.capability != "fetch" || !plan.read_only || plan.program.is_some() {
        return Ok(None);
    }
    let args = given::arguments(db, &plan.arguments)?;
    let bare = args["secret"].is_null() && args["headers"].as_object().is_none_or(|all| all.is_empty());
    Ok(args["url"].as_str().filter(|_| bare).and_then(addresses::as_sent))
}

/// A server that was used before the mark is not new to this conversation.
pub(crate) fn note_reached(cx: &Cx, run: &Run, need: &Need) -> Result<()> {
    if need.right == Right::Mcp && !is_marked(cx, run)? {
        cx.run(
            "INSERT INTO reached VALUES (?1, ?2) ON CONFLICT DO NOTHING",
            (&run.conversation, server_of(need)),
        )?;
    }
    Ok(())
}

fn server_of(need: &Need) -> String {
    Need::new(need.right, kernel::mcp::label_in(&need.object)).to_string()
}
