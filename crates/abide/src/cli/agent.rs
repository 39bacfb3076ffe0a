//! `abide agent`.

use std::path::{Path, PathBuf};

use kernel::control::ControlAction;
use kernel::fail;
use runtime::Result;
use runtime::home::cannot_use;
use wire::{Agent, Answer, Command as Wire, Query};

use super::session::Session;
use super::{control, input};
use crate::{answer, terminal};

const EXAMPLES: &str = "Examples:
  abide agent create ada --instructions 'You keep the books.'
  abide agent create ada/auditor
  abide config set model.default small --for ada/auditor
  abide ask --agent ada 'What did we spend in May?'";

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the agents and their minds
    List,
    /// Create an agent or, as AGENT/MIND, another mind of one
    #[command(after_help = EXAMPLES)]
    Create {
        name: String,
        #[command(flatten)]
        traits: Traits,
    },
    /// Change a name, standing instructions or a workspace
    #[command(group = clap::ArgGroup::new("change").args(["name", "instructions", "workspace"]).required(true).multiple(true))]
    Set {
        /// An agent, or AGENT/MIND [default: the first agent]
        agent: Option<String>,
        #[arg(long)]
        name: Option<String>,
        #[command(flatten)]
        traits: Traits,
    },
    /// Stop its work in flight, and keep its messages waiting
    Pause { agent: String },
    /// Lift its pauses
    Resume { agent: String },
    /// Stop its work, and take its schedules, promises, grants and settings away; its runs and files stay
    Remove { agent: String },
}

#[derive(clap::Args)]
pub struct Traits {
    /// What it is told in every conversation; - reads standard input
    #[arg(long, value_name = "TEXT")]
    instructions: Option<String>,
    /// An agent's folder [default: one beside the home]
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
}

impl Traits {
    fn read(self) -> Result<(Option<String>, Option<String>)> {
        Ok((
            self.instructions.map(input::argument).transpose()?,
            self.workspace.as_deref().map(absolute).transpose()?,
        ))
    }
}

impl Command {
    pub async fn run(self, session: &mut Session) -> Result<()> {
        match self {
            Self::List => session.show(Query::Agents, list).await,
            Self::Create { name, traits } => {
                let ((instructions, workspace), done) =
                    (traits.read()?, format!("Created. To talk with it: abide chat --agent {}", name.trim()));
                session.change(Wire::CreateAgent { name, instructions, workspace }, done).await
            }
            Self::Set { agent, name, traits } => {
                let (instructions, workspace) = traits.read()?;
                session.change(Wire::SetAgent { agent, name, instructions, workspace }, "Changed.").await
            }
            Self::Pause { agent } => {
                let target = session.scope(Some(&agent)).await?;
                control::apply(session, target, ControlAction::Pause, None).await?;
                terminal::remark(format!("Paused, until: abide agent resume {agent}"));
                Ok(())
            }
            Self::Resume { agent } => resume(session, &agent).await,
            Self::Remove { agent } => session.change(Wire::RemoveAgent { agent }, "Removed.").await,
        }
    }
}

async fn resume(session: &mut Session, agent: &str) -> Result<()> {
    let target = session.scope(Some(agent)).await?;
    let mut pauses = answer!(session.query(Query::Status).await?, Answer::Status(status) => status.holds);
    pauses.retain(|hold| hold.target == target && hold.action == ControlAction::Pause);
    if pauses.is_empty() {
        fail!(Conflict, "{agent} is not paused. `abide control list` shows what else may hold it.");
    }
    for pause in pauses {
        session.command(Wire::Lift { control: pause.id }).await?;
    }
    terminal::remark("Resumed.");
    Ok(())
}

fn list(answer: Answer) -> Result<()> {
    let rows = |Agent { program, workspace, minds, .. }| {
        let program = if program.is_some() { "its own" } else { "default" };
        minds.into_iter().map(move |mind| {
            let (program, workspace) = if mind.lead { (program, workspace.as_str()) } else { ("", "") };
            [mind.address, mind.model.unwrap_or_else(|| "none".into()), program.into(), workspace.into()]
        })
    };
    let agents = answer!(answer, Answer::Agents { agents } => agents);
    terminal::table(["name", "model", "program", "workspace"], agents.into_iter().flat_map(rows), "");
    Ok(())
}

/// The host has another working folder than this command.
pub fn absolute(path: &Path) -> Result<String> {
    Ok(std::path::absolute(path).map_err(cannot_use(path))?.to_string_lossy().into())
}
