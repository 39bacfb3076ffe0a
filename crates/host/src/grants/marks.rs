//! Which conversations have read outside text, and where they had been before.
//!
//! The mark is on the conversation, because its later runs read the same text.

use kernel::OperationId;
use kernel::authority::{Need, Right};
use kernel::record::Record;
use kernel::run::Who;
use store::Db;

use crate::runs::Run;
use crate::{Cx, Result};

pub(crate) const STANDING_INSTRUCTIONS: &str = "AGENTS.md";

pub(crate) fn mark(cx: &Cx, run: &Run, operation: Option<&OperationId>) -> Result<()> {
    if cx.run("INSERT INTO marks VALUES (?1) ON CONFLICT DO NOTHING", (&run.conversation,))? > 0 {
        cx.append(run.place(Who::Host), &Record::RunMarked { operation: operation.cloned() })?;
    }
    Ok(())
}

/// Work that a marked run hands on carries the mark with it.
pub(crate) fn pass_on(cx: &Cx, run: &Run, to: &kernel::ConversationId) -> Result<()> {
    if is_marked(cx, run)? {
        cx.run("INSERT INTO marks VALUES (?1) ON CONFLICT DO NOTHING", (to,))?;
    }
    Ok(())
}

pub(crate) fn is_marked(db: &Db, run: &Run) -> Result<bool> {
    is_on(db, &run.conversation)
}

pub(crate) fn is_on(db: &Db, conversation: &kernel::ConversationId) -> Result<bool> {
    db.exists("SELECT 1 FROM marks WHERE conversation = ?1", (conversation,))
}

/// Whether outside text could be behind this need, so that the owner must be asked.
pub(super) fn is_suspect(db: &Db, run: &Run, need: &Need) -> Result<bool> {
    let guarded = match need.right {
        Right::Fetch | Right::Send | Right::Network | Right::Schedule | Right::Mcp | Right::Program => true,
        Right::Write => need.object == STANDING_INSTRUCTIONS,
        _ => false,
    };
    Ok(guarded
        && is_marked(db, run)?
        && !db.exists(
            "SELECT 1 FROM reached WHERE conversation = ?1 AND need = ?2",
            (&run.conversation, place_of(need)),
        )?)
}

/// An origin or a server that was used without asking is not new to this conversation.
pub(crate) fn note_reached(cx: &Cx, run: &Run, need: &Need) -> Result<()> {
    if matches!(need.right, Right::Fetch | Right::Send | Right::Mcp) && !is_marked(cx, run)? {
        cx.run(
            "INSERT INTO reached VALUES (?1, ?2) ON CONFLICT DO NOTHING",
            (&run.conversation, place_of(need)),
        )?;
    }
    Ok(())
}

fn place_of(need: &Need) -> String {
    match need.right {
        Right::Mcp => Need::new(need.right, kernel::mcp::label_in(&need.object)).to_string(),
        _ => need.to_string(),
    }
}
