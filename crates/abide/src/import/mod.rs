//! Reading the home of another agent host, and bringing it over through the wire. The command line and the workbench
//! both use this, so no note here names a command or a page.

mod accounts;
mod chats;
mod database;
mod files;
mod hermes;
mod keys;
mod model;
mod notes;
mod openclaw;
mod persona;
mod plan;
mod schedules;
mod servers;
mod skills;

use std::path::{Path, PathBuf};

use kernel::fail;
pub use plan::{Kind, Plan, State};
use runtime::Result;
use runtime::home::{Home, cannot_use};
use serde::{Deserialize, Serialize};
use wire::{Answer, Closing, Command, Query};

const CONVERSATIONS: &str = "Past conversations are not imported.";
const CODE: &str = "This is code that only that program can run.";
const SETTINGS: &str = "They do not carry over. Abide has grants and settings of its own.";

/// The host that takes an import in. Its errors are never answers.
pub trait Target {
    async fn query(&mut self, query: Query) -> Result<Answer>;
    async fn command(&mut self, command: Command) -> Result<Answer>;
    /// Starts a run, and waits for its end.
    async fn run(&mut self, command: Command) -> Result<Closing>;
}

#[derive(Clone, Copy, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Openclaw,
    Hermes,
}

#[derive(Serialize, Deserialize)]
pub struct Source {
    pub from: Origin,
    pub folder: PathBuf,
}

impl Origin {
    pub fn program(self) -> &'static str {
        match self {
            Self::Openclaw => "OpenClaw",
            Self::Hermes => "Hermes",
        }
    }
}

/// The folders that those programs have on this machine.
pub fn found() -> Vec<Source> {
    let places = [
        (Origin::Openclaw, "OPENCLAW_STATE_DIR", "~/.openclaw"),
        (Origin::Hermes, "HERMES_HOME", "~/.hermes"),
    ];
    let source = |(from, variable, usual): (Origin, &str, &str)| {
        let named = std::env::var(variable).ok().filter(|path| !path.trim().is_empty());
        Source { from, folder: files::untilde(named.as_deref().unwrap_or(usual)).into() }
    };
    places.into_iter().map(source).filter(|it| !files::children(&it.folder).is_empty()).collect()
}

/// What would come over. It changes nothing.
pub async fn plan(
    target: &mut impl Target,
    home: &Home,
    Source { from, folder }: Source,
    agent: Option<String>,
) -> Result<Plan> {
    let named = folder.to_str().map_or_else(|| folder.clone(), |path| files::untilde(path).into());
    let (program, folder) = (from.program(), Path::new(&named).canonicalize().map_err(cannot_use(&named))?);
    if !folder.is_dir() {
        fail!(Invalid, "{} is not a folder. Name the folder that {program} keeps.", folder.display());
    }
    let mut plan = Plan::new(target, home, program, folder, agent).await?;
    let read = tokio::task::spawn_blocking(move || -> Result<Plan> {
        match from {
            Origin::Openclaw => openclaw::read(&mut plan)?,
            Origin::Hermes => hermes::read(&mut plan)?,
        }
        plan.items.sort_by_key(|item| item.kind);
        Ok(plan)
    });
    read.await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
