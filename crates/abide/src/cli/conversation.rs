//! `abide conversation`.

use kernel::{ConversationId, Seq};
use runtime::Result;
use wire::{Answer, Command as Wire, Conversation, Query};

use super::session::Session;
use super::view;
use crate::{answer, terminal};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List conversations with their ids and titles: the pinned ones, then the latest
    List(List),
    /// Give a conversation a title; an empty one gives it that of its first message again
    Rename { id: String, title: String },
    /// Keep a conversation at the top of the list
    Pin { id: String },
    /// Let a conversation take its place by date again
    Unpin { id: String },
    /// Print a conversation as Markdown
    Export { id: String },
}

#[derive(clap::Args)]
pub struct List {
    /// Only those with these words in their titles or messages
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    /// Go on from where an earlier list ended
    #[arg(long, value_name = "SEQ")]
    before: Option<Seq>,
}

fn named(id: &str) -> ConversationId {
    id.trim().to_lowercase().into()
}

impl Command {
    pub async fn run(self, session: &mut Session) -> Result<()> {
        let label =
            |id: &str, title, pinned| Wire::LabelConversation { conversation: named(id), title, pinned };
        match self {
            Self::List(list) => list.run(session).await,
            Self::Rename { id, title } => session.change(label(&id, Some(title), None), "Renamed.").await,
            Self::Pin { id } => session.change(label(&id, None, Some(true)), "Pinned.").await,
            Self::Unpin { id } => session.change(label(&id, None, Some(false)), "Unpinned.").await,
            Self::Export { id } => export(session, named(&id)).await,
        }
    }
}

impl List {
    pub async fn run(self, session: &mut Session) -> Result<()> {
        let none =
            if self.search.is_some() { "No conversation has those words." } else { "No conversations." };
        let row = |it: Conversation| {
            let title =
                format!("{}{}", if it.pinned { "(pinned) " } else { "" }, terminal::brief(&it.title, 70));
            [it.id.0, terminal::time(it.latest.started), view::state(&it.latest), title]
        };
        let show = |answer| {
            let page = answer!(answer, Answer::Conversations(page) => page);
            terminal::table(
                ["conversation", "last run", "state", "title"],
                page.conversations.into_iter().map(row),
                none,
            );
            view::older("conversations", page.before);
            Ok(())
        };
        session.show(Query::Conversations { before: self.before, search: self.search, id: None }, show).await
    }
}

async fn export(session: &mut Session, conversation: ConversationId) -> Result<()> {
    let (mut whole, mut after) = (String::new(), None);
    loop {
        let page = session.query(Query::Transcript { conversation: conversation.clone(), after }).await?;
        let (markdown, next) = answer!(page, Answer::Transcript { markdown, after } => (markdown, after));
        whole += &markdown;
        after = next;
        if after.is_none() {
            break;
        }
    }
    session.print(Answer::Transcript { markdown: whole.clone(), after }, |_| {
        terminal::line(whole.trim_end());
        Ok(())
    })
}
