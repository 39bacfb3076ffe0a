//! `abide agent` and `abide program`.

use std::path::{Path, PathBuf};

use runtime::Result;
use runtime::home::cannot_use;
use wire::{Agent, Answer, Command as Wire, Query};

use super::input;
use super::session::Session;
use crate::{answer, terminal};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the agents
    List,
    /// Change the agent's name, standing instructions or workspace
    #[command(group = clap::ArgGroup::new("change").required(true).multiple(true))]
    Set {
        #[arg(long, group = "change")]
        name: Option<String>,
        /// What the agent is told in every conversation; - reads standard input
        #[arg(long, group = "change", value_name = "TEXT")]
        instructions: Option<String>,
        #[arg(long, group = "change", value_name = "DIR")]
        workspace: Option<PathBuf>,
    },
}

#[derive(clap::Subcommand)]
pub enum ProgramCommand {
    /// Make a TypeScript file the agent's program, from its next step on
    Adopt { file: PathBuf },
    /// Go back to the program before
    Rollback,
}

impl Command {
    pub async fn run(self, session: &mut Session) -> Result<()> {
        match self {
            Self::List => session.show(Query::Agents, list).await,
            Self::Set { name, instructions, workspace } => {
                let (instructions, workspace) = (
                    instructions.map(input::argument).transpose()?,
                    workspace.as_deref().map(absolute).transpose()?,
                );
                session
                    .change(Wire::SetAgent { agent: None, name, instructions, workspace }, "Changed.")
                    .await
            }
        }
    }
}

impl ProgramCommand {
    pub async fn run(self, session: &mut Session) -> Result<()> {
        match self {
            Self::Adopt { file } => {
                let adopt = Wire::AdoptProgram {
                    agent: None,
                    source: input::file(&file)?,
                    file: file.display().to_string(),
                };
                session.change(adopt, "Adopted. To undo it: abide program rollback").await
            }
            Self::Rollback => session.change(Wire::RollbackProgram { agent: None }, "Rolled back.").await,
        }
    }
}

fn list(answer: Answer) -> Result<()> {
    let row = |agent: Agent| {
        let program = if agent.program.is_some() { "its own" } else { "default" };
        [agent.name, agent.model.unwrap_or_else(|| "none".into()), program.into(), agent.workspace]
    };
    terminal::table(
        ["name", "model", "program", "workspace"],
        answer!(answer, Answer::Agents { agents } => agents).into_iter().map(row),
        "",
    );
    Ok(())
}

/// The host has another working folder than this command.
pub fn absolute(path: &Path) -> Result<String> {
    Ok(std::path::absolute(path).map_err(cannot_use(path))?.to_string_lossy().into())
}
