//! `abide channel`.

use runtime::Result;
use wire::{Answer, Channel, Command as Wire, Health, Query};

use super::channel_setup::{self, Settings};
use super::session::Session;
use crate::{answer, terminal};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the channels, their health and who is paired
    List,
    /// List the kinds of channel, or show how one is set up
    Kinds { kind: Option<String> },
    /// Add a channel; its secrets come from standard input, one on each line
    #[command(
        after_help = "Examples:\n  abide channel add telegram\n  abide channel add webhook --url https://example.com/inbox < key.txt\n\n`abide channel kinds KIND` has the steps and the flags of each kind."
    )]
    Add {
        #[arg(help = channel_setup::names())]
        kind: String,
        /// [default: the kind]
        #[arg(long)]
        name: Option<String>,
        #[command(flatten)]
        settings: Settings,
    },
    /// Start a channel that is paused
    Start { name: String },
    /// Stop listening and sending, and keep its keys and pairings
    Pause { name: String },
    /// Pair an account with no code, by the service's id for it
    Allow {
        name: String,
        account: String,
        /// Whose account it is, if not yours. They get none of your rights or memories
        #[arg(long, value_name = "NAME")]
        person: Option<String>,
    },
    /// Print a code that pairs the account that sends it
    Pair {
        name: String,
        /// Whose account it is, if not yours. They get none of your rights or memories
        #[arg(long, value_name = "NAME")]
        person: Option<String>,
    },
    /// Say which agent its chats reach
    Route { name: String, agent: String },
    /// Make an account a stranger again
    Unpair { name: String, account: String },
    /// Remove a channel and its key
    Remove { name: String },
}

impl Command {
    pub async fn run(self, session: &mut Session) -> Result<()> {
        match self {
            Self::List => session.show(Query::Channels, list).await,
            Self::Kinds { kind } => channel_setup::show(session, kind).await,
            Self::Add { kind, name, settings } => channel_setup::add(session, &kind, name, settings).await,
            Self::Start { name } => {
                session.change(Wire::PauseChannel { name, paused: false }, "Started.").await?;
                session.warn_unless_lasting();
                Ok(())
            }
            Self::Pause { name } => {
                session.change(Wire::PauseChannel { name, paused: true }, "Paused.").await
            }
            Self::Allow { name, account, person } => {
                let done = format!("That account now speaks as {}.", person.as_deref().unwrap_or("you"));
                session.change(Wire::AllowAccount { name, account, person }, done).await
            }
            Self::Pair { name, person } => {
                let whom = person.clone().unwrap_or("you".into());
                let pairing = session.command(Wire::PairChannel { name, person }).await?;
                session.print(pairing, |pairing| {
                    terminal::remark(format!("Within 15 minutes, send this to the agent in a private chat. That account then speaks as {whom}."));
                    terminal::line(answer!(pairing, Answer::Pairing { message, .. } => message));
                    Ok(())
                })?;
                session.warn_unless_lasting();
                Ok(())
            }
            Self::Route { name, agent } => {
                session.change(Wire::RouteChannel { name, agent }, "Routed.").await
            }
            Self::Unpair { name, account } => {
                session.change(Wire::Unpair { name, account }, "Unpaired.").await
            }
            Self::Remove { name } => {
                session
                    .remove(wire::Thing::Channel(name.clone()), Wire::RemoveChannel { name }, "Removed.")
                    .await
            }
        }
    }
}

fn list(answer: Answer) -> Result<()> {
    let row = |Channel { name, kind, agent, notifies, accounts, health, paused, .. }| {
        let health = match health {
            Some(Health::Listening { name }) => format!("listening as {name}"),
            Some(Health::Degraded { reason, remedy }) => {
                format!("degraded: {}", terminal::cured(&reason, remedy.as_ref()))
            }
            None if paused => "paused".into(),
            None => "not listening".into(),
        };
        let accounts: Vec<String> =
            accounts.iter().map(|paired| format!("{} ({})", paired.name, paired.account)).collect();
        [name, kind, agent, if notifies { "yes" } else { "" }.into(), accounts.join(", "), health]
    };
    let channels = answer!(answer, Answer::Channels(all) => all.channels);
    terminal::table(
        ["name", "kind", "agent", "notices", "paired", "health"],
        channels.into_iter().map(row),
        "No channels. `abide channel kinds` lists those that can be added.",
    );
    Ok(())
}

pub async fn people(session: &mut Session) -> Result<()> {
    let row = |wire::Person { id, name, accounts, memories, .. }| {
        let accounts: Vec<String> =
            accounts.iter().map(|it| format!("{} {} ({})", it.channel, it.account, it.name)).collect();
        [name, id.map(|id| id.0).unwrap_or_default(), memories.to_string(), accounts.join(", ")]
    };
    let show = |answer| {
        let people = answer!(answer, Answer::People { people } => people);
        terminal::table(["name", "id", "memories", "accounts"], people.into_iter().map(row), "");
        Ok(())
    };
    session.show(Query::People, show).await
}
