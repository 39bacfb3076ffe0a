//! `abide backup`, `abide restore` and `abide held`.

use std::path::PathBuf;

use runtime::home::cannot_use;
use runtime::{Mode, Result};
use wire::{Answer, BackupsAnswer, Command as Wire, HeldWork, Query, Verification};

use super::session::Session;
use crate::{answer, client, terminal};

#[derive(clap::Args)]
pub struct Backup {
    /// A new file, such as abide.tar.gz
    file: PathBuf,
    /// Include the key that opens the secrets, so that whoever has the file has them
    #[arg(long)]
    with_key: bool,
}

#[derive(clap::Args)]
pub struct Restore {
    file: PathBuf,
    /// The master.key of the home that was backed up
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// If there is a home already, set its store aside
    #[arg(long)]
    replace: bool,
}

#[derive(clap::Subcommand)]
pub enum HeldCommand {
    /// List the gap that each restore has left, and the work that is held
    List,
    /// Let held work go on; whatever of it was done in the gap is done again
    Release(Which),
    /// End held work without doing it
    Drop(Which),
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Which {
    run: Option<String>,
    /// All that is held
    #[arg(long)]
    all: bool,
}

pub async fn backup(session: &mut Session, Backup { file, with_key }: Backup) -> Result<()> {
    // A command would make a home where there is none.
    session.client(Mode::Read).await?;
    let path = std::path::absolute(&file).map_err(cannot_use(&file))?.to_string_lossy().into();
    let made = session.command(Wire::BackUp { path: Some(path), with_key: Some(with_key) }).await?;
    let backup = answer!(made, Answer::BackedUp(backup) => backup);
    session.print(Answer::BackedUp(backup.clone()), |_| {
        terminal::line(format!(
            "{} holds the home, in {}.",
            backup.path,
            indicatif::HumanBytes(backup.bytes)
        ));
        Ok(())
    })?;
    warn_if_bad(&backup.verification);
    backup.left_out.iter().for_each(|file| terminal::remark(format!("Left out {file}.")));
    if !with_key
        && answer!(session.query(Query::Secrets).await?, Answer::Secrets(all) => !all.secrets.is_empty())
    {
        let key = session.home.path.join("master.key");
        terminal::remark(format!(
            "Its secrets are sealed. To restore them, keep a copy of {} elsewhere.",
            key.display()
        ));
    }
    Ok(())
}

fn warn_if_bad(verification: &Verification) {
    if let Some(bad) = &verification.first_bad {
        terminal::remark(format!(
            "Line {} of its ledger is bad: {}.",
            bad.seq,
            bad.cause.trim_end_matches('.')
        ));
    }
}

pub async fn restore(session: &mut Session, Restore { file, key, replace }: Restore) -> Result<()> {
    let lock = client::lock_alone(&session.home).await?;
    let restored = runtime::backup::restore(&session.home, &lock, &file, key.as_deref(), replace)?;
    drop(lock);
    session.client(Mode::Manage).await?;
    terminal::remark(format!(
        "Restored to {}. The host that made the backup must stay stopped.",
        session.home.path.display()
    ));
    warn_if_bad(&restored.verification);
    if let Some(aside) = restored.replaced {
        terminal::remark(format!("The store that was here is now in {}.", aside.display()));
    }
    if restored.lacks_key {
        let key = session.home.path.join("master.key");
        terminal::remark(format!(
            "Its secrets cannot be opened. Copy the old home's key to {}, or set each secret again.",
            key.display()
        ));
    }
    for agent in answer!(session.query(Query::Agents).await?, Answer::Agents { agents } => agents) {
        let workspace = PathBuf::from(agent.workspace);
        if !workspace.is_dir() && !workspace.starts_with(session.home.beside()) {
            terminal::remark(format!(
                "{} works in {}, which is not here and was not in the backup.",
                agent.name,
                workspace.display()
            ));
        }
    }
    session.show(Query::Backups, list).await
}

impl HeldCommand {
    pub async fn run(self, session: &mut Session) -> Result<()> {
        match self {
            Self::List => session.show(Query::Backups, list).await,
            Self::Release(which) => {
                session.change(Wire::ReleaseHeld { run: which.run.map(Into::into) }, "Released.").await
            }
            Self::Drop(which) => {
                session.change(Wire::DropHeld { run: which.run.map(Into::into) }, "Dropped.").await
            }
        }
    }
}

fn list(answer: Answer) -> Result<()> {
    let BackupsAnswer { gaps, held, .. } = answer!(answer, Answer::Backups(backups) => backups);
    for gap in gaps {
        let (from, to) = (terminal::time(gap.from), terminal::time(gap.to));
        terminal::line(format!("Nothing is known from {from} to {to}, after line {}.", gap.after));
    }
    let row = |HeldWork { run, task, operations }: &HeldWork| {
        let pending =
            operations.iter().map(|it| format!("{} {}", it.tool, it.subject.as_deref().unwrap_or_default()));
        [
            run.to_string(),
            terminal::brief(task, 40),
            pending.map(|it| terminal::brief(&it, 60)).collect::<Vec<_>>().join("; "),
        ]
    };
    terminal::table(["held run", "task", "pending"], held.iter().map(row), "No work is held.");
    if !held.is_empty() {
        terminal::remark(
            "It may have been done in the gap. For each run, or with --all: abide held release, or abide held drop",
        );
    }
    Ok(())
}
