//! `abide forget`.

use runtime::Result;
use wire::{Answer, Command};

use crate::cli::input;
use crate::cli::session::Session;
use crate::{answer, terminal};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  abide forget memory_…\n  abide forget chat_…      from `abide conversation list`\n  abide forget person_…    from `abide people`"
)]
pub struct Args {
    id: String,
    /// Do not ask first, at a terminal
    #[arg(long, short)]
    yes: bool,
}

pub async fn run(session: &mut Session, Args { id, yes }: Args) -> Result<()> {
    session.tell_consequences(wire::Thing::Kept(id.trim().into())).await?;
    if !yes {
        input::confirm(&format!("Erase {id} for good?"))?;
    }
    let forgotten = session.command(Command::Forget { id }).await?;
    session.print(forgotten, |forgotten| {
        let forgotten = answer!(forgotten, Answer::Forgotten(forgotten) => forgotten);
        terminal::remark(format!(
            "Erased. Stored texts changed: {}. Runs that held them: {}.",
            forgotten.texts,
            forgotten.runs.len()
        ));
        if !forgotten.review.is_empty() {
            terminal::remark(format!(
                "Memories that rested on it: {}. See: abide memory list --review",
                forgotten.review.len()
            ));
        }
        Ok(())
    })?;
    super::provider::catch_up(session).await
}
