//! Getting started: `abide`, `abide init` and `abide open`.

use std::path::PathBuf;

use kernel::fail;
use kernel::model::Api;
use runtime::{Mode, Result};
use wire::{Answer, Command, NewModel, Query};

use super::session::Session;
use super::{agent, ask, chat, doctor, first_run, input, login, model, named};
use crate::{answer, terminal};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  abide init\n  abide init --api anthropic --url https://api.anthropic.com/v1 --model MODEL --key-env ANTHROPIC_API_KEY"
)]
pub struct Init {
    /// openai-chat, anthropic or openai-responses; with none, openai-chat
    #[arg(long, value_parser = named::<Api>, requires = "url")]
    api: Option<Api>,
    /// The API's address, ending in /v1
    #[arg(long)]
    url: Option<String>,
    /// The vendor's id for the model; with none, you pick from the server's list
    #[arg(long, value_name = "NAME", requires = "url")]
    model: Option<String>,
    /// The agent's folder [default: beside the home]
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// The environment variable that holds the key, which is stored encrypted
    #[arg(long, value_name = "VAR", requires = "url")]
    key_env: Option<String>,
}

pub async fn init(session: &mut Session, init: Init) -> Result<()> {
    let key = init.key_env.as_deref().map(model::key_from).transpose()?;
    let api = init.api.or(Some(Api::OpenaiChat));
    let server = init.url.map(|url| NewModel { api, url: Some(url), key, ..NewModel::default() });
    if init.model.is_none() && !input::is_keyboard() {
        let Some(server) = server else {
            fail!(Invalid, "With no terminal to ask at, give --url and --model.");
        };
        let served = first_run::served(session, &server).await?;
        fail!(Invalid, "Give --model. The server has: {}", terminal::brief(&served.join(", "), 1000));
    }
    if let Some(workspace) = init.workspace {
        session
            .command(Command::SetAgent {
                agent: None,
                name: None,
                instructions: None,
                public_instructions: None,
                workspace: Some(agent::absolute(&workspace)?),
            })
            .await?;
    }
    match (server, init.model) {
        (Some(server), Some(id)) => {
            // A script may set a home up before its server runs.
            let new = NewModel { model: Some(id.clone()), unasked: Some(true), ..server };
            if model::add(session, new).await?.as_ref() != Some(&id) {
                model::select(session, id).await?;
            }
            doctor::say_how_commands_run(session).await?;
            terminal::remark(format!("The home is {}. Try: abide ask hello", session.home.path.display()));
            Ok(())
        }
        (server, _) => {
            first_run::run(session, server).await?;
            enter(session, chat::Args::default()).await
        }
    }
}

/// `abide` alone.
pub async fn start(session: &mut Session, local: bool) -> Result<()> {
    session.client(Mode::Serve).await?;
    let models = answer!(session.query(Query::Models).await?, Answer::Models(models) => models);
    let selected = models.models.iter().find(|model| Some(&model.name) == models.selected.as_ref());
    if local && selected.is_none_or(|model| model.endpoint.url.is_some()) {
        ask::direct(session, Command::PullModel { model: None }).await?;
        if selected.is_none() {
            doctor::say_how_commands_run(session).await?;
        }
    } else if selected.is_none() && input::is_keyboard() {
        first_run::run(session, None).await?;
    } else if selected.is_none() {
        fail!(
            NotFound,
            "No model is set up. Run `abide --local` for one on this machine, or `abide init --help` for a vendor's."
        );
    }
    enter(session, chat::Args::default()).await
}

pub async fn chat(session: &mut Session, args: chat::Args) -> Result<()> {
    session.client(Mode::Serve).await?;
    if input::is_keyboard()
        && answer!(session.query(Query::Models).await?, Answer::Models(all) => all.models.is_empty())
    {
        first_run::run(session, None).await?;
        return enter(session, args).await;
    }
    chat::run(session, args).await
}

async fn enter(session: &mut Session, args: chat::Args) -> Result<()> {
    let agents = answer!(session.query(Query::Agents).await?, Answer::Agents { agents } => agents);
    let link = answer!(session.command(Command::SignInLink).await?, Answer::Link { url, .. } => url);
    terminal::line(format!(
        "Workbench: {link}\nWorkspace: {}",
        agents.first().map_or("", |agent| &agent.workspace)
    ));
    chat::run(session, args).await
}

pub async fn open(session: &mut Session, print: bool) -> Result<()> {
    let link = answer!(session.command(Command::SignInLink).await?, Answer::Link { url, .. } => url);
    terminal::line(&link);
    if !print {
        login::open(&link);
    }
    keep_host(session).await
}

/// A background host would exit before its link is used, so a person's terminal stays as its client.
pub async fn keep_host(session: &mut Session) -> Result<()> {
    let client = session.client(Mode::Serve).await?;
    if !client.is_background_host() {
        return Ok(());
    }
    if !input::is_keyboard() {
        terminal::remark("No lasting host is running, so this link works only once `abide serve` is.");
        return Ok(());
    }
    terminal::remark("The host stays up until you press Ctrl-C. `abide serve` runs one that stays for good.");
    loop {
        client.push().await?;
    }
}
