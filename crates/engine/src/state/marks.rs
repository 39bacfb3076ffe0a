//! Which conversations have read outside text. The mark is on the conversation, because its later runs read the same text.

use store::prelude::*;

use super::hooks::Marking;
use super::runs::Run;
use crate::Cx;

pub fn mark(cx: &Cx, run: &Run, operation: Option<&OperationId>) -> Result<()> {
    if operation.is_none() {
        cx.fire(Marking, |handle| handle(cx, &run.conversation, None))?;
    }
    let is_new = put_on(cx, &run.conversation)?;
    cx.run("UPDATE marks SET run = ?2 WHERE conversation = ?1", (&run.conversation, &run.id))?;
    if is_new {
        cx.append(run.place(Who::Host), &Record::RunMarked { operation: operation.cloned() })?;
    }
    Ok(())
}

/// Work that a marked run hands on carries the mark with it.
pub fn pass_on(cx: &Cx, run: &Run, to: &ConversationId) -> Result<()> {
    if is_marked(cx, run)? {
        cx.fire(Marking, |handle| handle(cx, to, Some(run)))?;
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

pub fn is_marked(db: &Db, run: &Run) -> Result<bool> {
    is_on(db, &run.conversation)
}

pub fn is_on(db: &Db, conversation: &ConversationId) -> Result<bool> {
    Ok(since(db, conversation)?.is_some())
}

/// The last line before the mark.
pub fn since(db: &Db, conversation: &ConversationId) -> Result<Option<Seq>> {
    db.kept(conversation, || db.value("SELECT since FROM marks WHERE conversation = ?1", (conversation,)))
}

/// Whether the last outside text was read by an earlier run than this.
pub fn is_from_earlier_run(db: &Db, run: &Run) -> Result<bool> {
    db.exists("SELECT 1 FROM marks WHERE conversation = ?1 AND run <> ?2", (&run.conversation, &run.id))
}
