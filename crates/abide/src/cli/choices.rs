//! A conversation's own folder and model.

use std::path::{Path, PathBuf};

use kernel::ConversationId;
use runtime::Result;
use wire::{Answer, Command};

use super::input;
use super::session::Session;
use crate::{answer, terminal};

const SIGNS_OF_A_PROJECT: [&str; 8] = [
    "AGENTS.md",
    "CLAUDE.md",
    "Cargo.toml",
    "package.json",
    "pyproject.toml",
    "go.mod",
    "pom.xml",
    "Makefile",
];

#[derive(clap::Args, Default)]
pub struct Choices {
    /// Work in the current folder, in this conversation
    #[arg(long)]
    pub here: bool,
    /// Think with this model, in this conversation; default is the agent's again
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
}

/// Where a conversation works, and what it thinks with.
#[derive(PartialEq)]
pub struct Place {
    pub workspace: String,
    pub model: Option<String>,
}

impl Choices {
    pub fn any(&self) -> bool {
        self.here || self.model.is_some()
    }

    /// With no conversation, it begins one.
    pub async fn apply(
        &self,
        session: &mut Session,
        conversation: &mut Option<ConversationId>,
        agent: &Option<String>,
    ) -> Result<Place> {
        let workspace = self.here.then(|| input::whole(Path::new("."))).transpose()?;
        set(session, conversation, agent, workspace, self.model.clone()).await
    }

    /// The next conversation of a chat keeps what was chosen for the last.
    pub async fn begin_anew(
        session: &mut Session,
        conversation: &mut Option<ConversationId>,
        agent: &Option<String>,
    ) -> Result<()> {
        let Some(last) = conversation.take() else { return Ok(()) };
        // One that has been erased has nothing to hand on.
        let Ok(before) = set(session, &mut Some(last), &None, None, None).await else { return Ok(()) };
        let usual = set(session, conversation, agent, None, None).await?;
        let workspace = Some(before.workspace).filter(|own| *own != usual.workspace);
        let model = before.model.filter(|own| Some(own) != usual.model.as_ref());
        set(session, conversation, agent, workspace, model).await.map(drop)
    }
}

async fn set(
    session: &mut Session,
    conversation: &mut Option<ConversationId>,
    agent: &Option<String>,
    workspace: Option<String>,
    model: Option<String>,
) -> Result<Place> {
    let set = Command::SetConversation {
        conversation: conversation.clone(),
        agent: agent.clone(),
        workspace,
        model,
    };
    let (id, place) = answer!(session.command(set).await?, Answer::Conversation { conversation, workspace, model } => (conversation, Place { workspace, model }));
    *conversation = Some(id);
    Ok(place)
}

fn current_folder() -> PathBuf {
    std::env::current_dir().unwrap_or_default()
}

pub fn is_in_a_project() -> bool {
    let here = current_folder();
    // A repository of dotfiles makes no project of all that lies in the user's home.
    let within = here.ancestors().take_while(|folder| Some(*folder) != std::env::home_dir().as_deref());
    within.into_iter().any(|folder| folder.join(".git").exists())
        || SIGNS_OF_A_PROJECT.iter().any(|sign| here.join(sign).exists())
}

impl Place {
    pub fn announce(&self) {
        terminal::remark(format!("The agent works in {}.", self.workspace));
        let here = current_folder();
        if !here.starts_with(&self.workspace) && is_in_a_project() {
            terminal::remark(format!(
                "To work in {} instead, type /here or start with --here.",
                here.display()
            ));
        }
    }
}
