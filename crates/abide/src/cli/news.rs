//! Notices, reminders among them, shown in a chat as they come. The prompt blocks, so this has a thread.

use std::time::Duration;

use runtime::home::Home;
use runtime::{Mode, Result};
use rustyline::ExternalPrinter;
use wire::{Answer, Query, Status};

use super::keyboard;
use crate::client::Client;
use crate::server::failed;
use crate::server::presence::Presence;
use crate::{answer, terminal};

const RECONNECT_EVERY: Duration = Duration::from_secs(2);

/// `shown` holds the notices that the person has seen already.
pub fn show_as_it_comes(home: Home, shown: &Status) -> Result<()> {
    // A dumb terminal cannot print above its prompt. There, /status shows the notices.
    let Ok(mut printer) = keyboard::printer() else { return Ok(()) };
    let mut last = shown.notices.first().map_or(0, |notice| notice.id);
    let tokio = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(failed("Cannot watch for notices"))?;
    std::thread::spawn(move || {
        loop {
            // If the host has gone, the chat says so at the next message, and starts another.
            if Presence::read(&home).is_some() {
                let _ = tokio.block_on(follow(&home, &mut printer, &mut last));
            }
            std::thread::sleep(RECONNECT_EVERY);
        }
    });
    Ok(())
}

async fn follow(home: &Home, printer: &mut impl ExternalPrinter, last: &mut i64) -> Result<()> {
    let mut client = Client::connect(home, Mode::Read).await?;
    while matches!(client, Client::Host(_)) {
        let notices = answer!(client.query(Query::Status).await?, Answer::Status(status) => status.notices);
        let seen = *last;
        for notice in notices.iter().rev().filter(|notice| notice.id > seen) {
            printer
                .print(format!(
                    "! {}\n",
                    terminal::inert(&terminal::cured(&notice.text, notice.remedy.as_ref()))
                ))
                .map_err(failed("Cannot show a notice"))?;
            *last = notice.id;
        }
        client.push().await?;
    }
    client.close().await;
    Ok(())
}
