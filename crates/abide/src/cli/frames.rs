//! `abide query` and `abide command`: any frame of the wire.

use std::process::ExitCode;

use kernel::Code;
use runtime::{Mode, Result};
use wire::Answer;

use super::session::{Session, mode_for};
use super::{input, usage_error};
use crate::terminal;

pub async fn query(session: &mut Session, frame: String) -> Result<()> {
    let query = parse(frame)?;
    let answer = match session.client(Mode::Read).await {
        Err(failure) if failure.code == Code::Storage => {
            Answer::Unavailable { reason: failure.message, remedy: failure.remedy.map(|it| *it) }
        }
        client => client?.raw_query(query).await?,
    };
    print(session, &answer);
    Ok(())
}

pub async fn command(session: &mut Session, frame: String) -> Result<()> {
    let command = parse(frame)?;
    let answer = session.client(mode_for(&command)).await?.raw_command(command).await?;
    print(session, &answer);
    Ok(())
}

/// A frame with no fields is a JSON string, whose quotes a shell takes away.
fn parse<T: serde::de::DeserializeOwned>(frame: String) -> Result<T> {
    let frame = input::argument(frame)?;
    let bare = frame.chars().all(|c| c.is_ascii_lowercase() || c == '_');
    wire::parse(&if bare { format!("\"{frame}\"") } else { frame })
        .map_err(|failure| usage_error(&failure.message))
}

fn print(session: &mut Session, answer: &Answer) {
    terminal::json(answer);
    if let Answer::Error(kernel::Failure { message, .. }) | Answer::Unavailable { reason: message, .. } =
        answer
    {
        terminal::error(message);
        session.status = ExitCode::FAILURE;
    }
}
