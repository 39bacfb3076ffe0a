//! Going back to an earlier conversation.

use console::style;
use kernel::{ConversationId, Remedy, Things, fail};
use runtime::Result;
use wire::{Answer, Conversation, Query, RunFilter};

use super::{runs, see_through};
use crate::cli::follow;
use crate::cli::keyboard::{self, Typed};
use crate::cli::session::Session;
use crate::{answer, terminal};

const LISTED: usize = 10;

/// Lists the latest conversations that have all of `words`, and asks which. Nothing, if none is chosen.
pub async fn pick(session: &mut Session, words: &str) -> Result<Option<ConversationId>> {
    if words.starts_with("chat_") {
        return by_id(session, words.into()).await.map(Some);
    }
    let mut found = matching(session, words).await?;
    let chosen = match found.len() {
        0 if words.is_empty() => fail!(NotFound, "There is no earlier conversation."),
        0 => fail!(NotFound, "No conversation has {words:?} in it."),
        1 if !words.is_empty() => 0,
        count => {
            for (it, number) in found.iter().zip(1..) {
                let when = terminal::time(it.latest.started);
                terminal::write(format_args!(
                    "{number:2}  {}  {}\n",
                    style(when).dim(),
                    terminal::brief(&it.title, 50)
                ));
            }
            terminal::remark("Type its number, or nothing to stay here.");
            let Typed::Line(typed) = keyboard::line()? else { return Ok(None) };
            match typed.parse::<usize>() {
                _ if typed.is_empty() => return Ok(None),
                Ok(number) if (1..=count).contains(&number) => number - 1,
                _ => fail!(Invalid, "That is not one of the numbers, so this conversation goes on."),
            }
        }
    };
    let Conversation { id, title, .. } = found.swap_remove(chosen);
    terminal::remark(format!("Back in: {}\n", terminal::brief(&title, 70)));
    by_id(session, id.0).await.map(Some)
}

/// A guest's conversation is not one for the owner to go on with by chance.
async fn matching(session: &mut Session, words: &str) -> Result<Vec<Conversation>> {
    let search = (!words.is_empty()).then(|| words.into());
    let page = session.query(Query::Conversations { before: None, search, id: None }).await?;
    let all = answer!(page, Answer::Conversations(page) => page.conversations);
    Ok(all.into_iter().filter(|it| it.latest.for_owner).take(LISTED).collect())
}

/// Shows how the conversation last went, and joins its run if that is still active. With no id, it is the latest.
pub async fn by_id(session: &mut Session, id: String) -> Result<ConversationId> {
    let id = match id.is_empty() {
        true => {
            let latest = runs(session, RunFilter::default()).await?;
            latest.into_iter().find(|run| run.requested).map(|run| run.conversation)
        }
        false => Some(id.into()),
    };
    let recent =
        runs(session, RunFilter { conversation: id.clone(), limit: Some(3), ..RunFilter::default() }).await?;
    let Some(id) = id.filter(|_| !recent.is_empty()) else {
        fail!(NotFound => Remedy::See(Things::Conversations), "There is no such conversation.")
    };
    // The last run may be one that this chat has shown already.
    session.shown = None;
    for run in recent.iter().rev().filter(|run| run.requested || run.ended.is_none()) {
        terminal::write(format_args!("{} {}\n", style("›").dim(), terminal::inert(&run.task)));
        if let Err(failure) = see_through(session, run.run.clone(), id.clone(), follow::interrupts()).await {
            terminal::remark(format!("{failure}\n"));
        }
    }
    Ok(id)
}
