//! The questions of a first run at a terminal: an import, a model, the time zone, a budget and a chat service.

use channels::{Ability, KINDS};
use kernel::model::Api;
use kernel::{Code, fail};
use runtime::{Mode, Result};
use tokio::sync::oneshot;
use wire::{Answer, Command, ModelsAnswer, NewModel, Query};

use super::session::Session;
use super::{ask, channel_setup, config, doctor, follow, import, input, model};
use crate::{answer, terminal};

/// A longer list of models is narrowed by typing.
const LISTED: usize = 30;

/// With a `server`, the model is one of its own.
pub async fn run(session: &mut Session, server: Option<NewModel>) -> Result<()> {
    session.client(Mode::Serve).await?;
    let before = models(session).await?.selected;
    for source in crate::import::found() {
        let (program, folder) = (source.from.program(), source.folder.display());
        if agrees(&format!("{program} has a folder here, {folder}. See what would come over?"), true)? {
            forgiven(import::bring(session, source, None, false).await)?;
        }
    }
    let is_imported = models(session).await?.selected != before;
    find_model(session, server, is_imported).await?;

    let _leaves = leave_on_ctrl_c();
    set(session, "time_zone", "Your time zone, for reminders and schedules").await?;
    set(session, "budget.day.usd", "The most to spend on models in a day, in dollars").await?;
    if answer!(session.query(Query::Channels).await?, Answer::Channels(all) => all.channels.is_empty()) {
        while !forgiven(add_channel(session).await)? {}
    }
    doctor::say_how_commands_run(session).await
}

async fn models(session: &mut Session) -> Result<ModelsAnswer> {
    Ok(answer!(session.query(Query::Models).await?, Answer::Models(all) => all))
}

async fn find_model(session: &mut Session, mut server: Option<NewModel>, has_one: bool) -> Result<()> {
    let mut keeps = has_one && server.is_none();
    loop {
        if !std::mem::take(&mut keeps) && !forgiven(add_model(session, server.take()).await)? {
            continue;
        }
        terminal::remark("Testing it. Ctrl-C cancels the test.");
        let tested = ask::direct(session, Command::TestModel { name: None }).await;
        let _leaves = leave_on_ctrl_c();
        if forgiven(tested)? || !agrees("Choose again?", true)? {
            return Ok(());
        }
    }
}

async fn add_model(session: &mut Session, server: Option<NewModel>) -> Result<()> {
    let leaves = leave_on_ctrl_c();
    let server = match server {
        Some(server) => Some(server),
        None => choose_server(session).await?,
    };
    let Some(server) = server else {
        drop(leaves);
        return ask::direct(session, Command::PullModel { model: None }).await;
    };
    let usual = server.preset.as_deref().and_then(::models::presets::named).and_then(|preset| preset.model);
    let listed = served(session, &server).await.unwrap_or_else(|failure| {
        terminal::remark(format!("The server gave no list of models. {failure}"));
        Vec::new()
    });
    let id = choose_id(&listed, usual)?;
    if model::add(session, NewModel { model: Some(id.clone()), ..server }).await?.as_ref() != Some(&id) {
        model::select(session, id).await?;
    }
    Ok(())
}

/// Nothing stands for this machine.
async fn choose_server(session: &mut Session) -> Result<Option<NewModel>> {
    let presets = ::models::presets::ALL;
    let own = ["A model on this machine, with no key", "Another server that speaks OpenAI's chat API"];
    terminal::line("Where should your agent's model come from?\n");
    let titles = Vec::from_iter(presets.iter().map(|preset| preset.title).chain(own));
    let number = loop {
        if let Some(number) = choose(&titles, "Number or name:")? {
            break number;
        }
    };
    let Some(preset) = presets.get(number) else {
        if number == presets.len() {
            return Ok(None);
        }
        let url = Some(input::ask("Its address, such as http://localhost:8000/v1:")?);
        let key = Some(input::secret("API key (not shown), or nothing:")?);
        return Ok(Some(NewModel { api: Some(Api::OpenaiChat), url, key, ..NewModel::default() }));
    };
    let url = if preset.blank_in(preset.url).is_some() && !preset.habits.service_account {
        Some(input::ask(&format!("Your address, such as {}:", preset.url))?)
    } else if preset.key_env.is_none() && preset.sign_in.is_none() {
        Some(input::ask(&format!("Its address [{}]:", preset.url))?).filter(|url| !url.is_empty())
    } else {
        None
    };
    let new = NewModel { url, preset: Some(preset.name.into()), ..NewModel::default() };
    model::with_preset_key(session, new).await.map(Some)
}

pub async fn served(session: &mut Session, server: &NewModel) -> Result<Vec<String>> {
    let answer = session.command(Command::ListServedModels(server.clone())).await?;
    Ok(answer!(answer, Answer::ServedModels { models } => models.into_iter().map(|it| it.id).collect()))
}

fn choose_id(listed: &[String], usual: Option<&str>) -> Result<String> {
    let usual = usual.filter(|usual| listed.is_empty() || listed.iter().any(|id| id == usual));
    let usual = usual.or(listed.first().map(String::as_str));
    let mut shown = Vec::from_iter(listed.iter().map(String::as_str));
    loop {
        list(&shown[..shown.len().min(LISTED)]);
        if shown.len() > LISTED {
            terminal::line(format!(
                "There are {} more. Type part of a name to find one.",
                shown.len() - LISTED
            ));
        }
        let what = if listed.is_empty() { "The model's id" } else { "Number or id" };
        let typed = input::ask(&usual.map_or(format!("{what}:"), |usual| format!("{what} [{usual}]:")))?;
        let lower = typed.to_lowercase();
        let numbered = number_in(&typed, shown.len().min(LISTED)).map(|number| shown[number]);
        let named = listed.iter().map(String::as_str).find(|id| id.to_lowercase() == lower);
        if let Some(id) = numbered.or(named).or(usual.filter(|_| typed.is_empty())) {
            return Ok(id.into());
        } else if typed.is_empty() {
            fail!(Invalid, "No model was named.");
        }
        let alike = listed.iter().map(String::as_str).filter(|id| id.to_lowercase().contains(&lower));
        match Vec::from_iter(alike) {
            alike if !alike.is_empty() => shown = alike,
            _ if listed.is_empty() || agrees("The server does not list that. Use it anyway?", false)? => {
                return Ok(typed);
            }
            _ => {}
        }
    }
}

async fn set(session: &mut Session, key: &str, question: &str) -> Result<()> {
    let all = answer!(session.query(Query::Settings { scope: None }).await?, Answer::Settings { settings } => settings);
    let now = all.iter().find(|it| it.key == key).map(|it| config::typed(&it.value)).unwrap_or_default();
    loop {
        let typed = input::ask(&format!("{question} [{now}]:"))?;
        let change = Command::SetSetting { key: key.into(), value: Some(typed.clone().into()), scope: None };
        if typed.is_empty() || forgiven(session.command(change).await.map(drop))? {
            return Ok(());
        }
    }
}

async fn add_channel(session: &mut Session) -> Result<()> {
    let kinds = Vec::from_iter(KINDS.iter().filter(|kind| kind.can(Ability::Listens)));
    terminal::line("\nDo you want to reach your agent through a chat service too?\n");
    let titles = Vec::from_iter(kinds.iter().map(|kind| kind.title));
    let Some(number) = choose(&titles, "Number or name [not now]:")? else { return Ok(()) };
    let name = kinds[number].name;
    channel_setup::set(session, kinds[number], None, Default::default()).await?;
    let pairing = session.command(Command::PairChannel { name: name.into(), person: None }).await?;
    terminal::remark(
        "Within 15 minutes, send this to the agent in a private chat. That account then speaks as you.",
    );
    terminal::line(answer!(pairing, Answer::Pairing { message, .. } => message));
    input::ask("Press Enter once you have sent it.")?;
    let all = answer!(session.query(Query::Channels).await?, Answer::Channels(all) => all.channels);
    let added = all.into_iter().find(|channel| channel.name == name);
    terminal::remark(match added.map(|it| (it.accounts.into_iter().next(), it.health)) {
        Some((Some(account), _)) => format!("{} now speaks as you.", account.name),
        Some((_, Some(wire::Health::Degraded { reason, .. }))) => {
            format!("It cannot listen: {reason} To enter its settings again: abide channel add {name}")
        }
        _ => format!("The code has not arrived yet. For a new one: abide channel pair {name}"),
    });
    session.warn_unless_lasting();
    Ok(())
}

fn list(titles: &[&str]) {
    titles.iter().zip(1..).for_each(|(title, number)| terminal::line(format!("  {number:>2}  {title}")));
}

fn number_in(typed: &str, count: usize) -> Option<usize> {
    typed.parse::<usize>().ok().filter(|number| (1..=count).contains(number)).map(|number| number - 1)
}

/// By its number, or the start of its title. An empty answer chooses nothing.
fn choose(titles: &[&str], question: &str) -> Result<Option<usize>> {
    list(titles);
    loop {
        let typed = input::ask(&format!("\n{question}"))?.to_lowercase();
        let named = || titles.iter().position(|title| title.to_lowercase().starts_with(&typed));
        match number_in(&typed, titles.len()).or_else(named) {
            _ if typed.is_empty() => return Ok(None),
            None => terminal::remark("Type one of the numbers, or Ctrl-C to leave."),
            found => return Ok(found),
        }
    }
}

fn agrees(question: &str, usually: bool) -> Result<bool> {
    let typed = input::ask(&format!("{question} {}", if usually { "[Y/n]" } else { "[y/N]" }))?;
    Ok(if typed.is_empty() { usually } else { typed.to_lowercase().starts_with('y') })
}

/// Whether a step went well. A mistake in one costs none of the earlier answers.
fn forgiven(outcome: Result<()>) -> Result<bool> {
    match outcome {
        Err(failure) if ![Code::Cancelled, Code::Storage].contains(&failure.code) => {
            terminal::error(&failure.message);
            Ok(false)
        }
        outcome => outcome.map(|()| true),
    }
}

/// Once a run has been followed, Ctrl-C no longer ends the process by itself. It does again until this is dropped.
fn leave_on_ctrl_c() -> oneshot::Sender<()> {
    let ((kept, dropped), (listening, listens)) = (oneshot::channel(), std::sync::mpsc::channel::<()>());
    std::thread::spawn(move || {
        let Ok(own) = tokio::runtime::Builder::new_current_thread().enable_all().build() else { return };
        own.block_on(async {
            let mut interrupts = follow::interrupts();
            drop(listening);
            tokio::select! {
                biased;
                _ = dropped => {}
                _ = interrupts.recv() => std::process::exit(130),
            }
        });
    });
    let _ = listens.recv();
    kept
}
