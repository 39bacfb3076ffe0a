//! `abide model`.

use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use kernel::model::{Api, ServedModel, ToolStyle};
use kernel::price::Price;
use kernel::{UsdMicros, fail, name_of};
use runtime::Result;
use serde_json::{Map, Value};
use wire::{Answer, Command as Wire, LoginTo, Model, NewLogin, NewModel, Query};

use super::session::Session;
use super::{ask, input, login, named};
use crate::{answer, terminal};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the models
    List,
    /// List the vendors and gateways that need no address
    Presets,
    /// Ask a server which models it has
    #[command(
        after_help = "Examples:\n  abide model available --preset ollama\n  abide model available mine"
    )]
    Available {
        /// A model that is at that server already
        #[arg(required_unless_present_any = ["preset", "url"], conflicts_with_all = ["preset", "url"])]
        name: Option<String>,
        #[command(flatten)]
        server: Server,
    },
    /// Add a model, or change the one of that name
    #[command(
        after_help = "Examples:\n  abide model add --preset anthropic\n  abide model add mine --api openai-chat --url http://127.0.0.1:8080/v1 --model qwen3"
    )]
    Add(Box<Add>),
    /// Sign in at a vendor through a browser, in place of a key
    #[command(after_help = "Example:\n  abide model login chatgpt\n  abide model add --preset chatgpt")]
    Login {
        /// chatgpt or openrouter
        preset: String,
        /// The API's address [default: the preset's]
        #[arg(long)]
        url: Option<String>,
        #[command(flatten)]
        browser: login::Browser,
    },
    /// Change how a model is called, and keep the rest
    Set {
        name: String,
        #[command(flatten)]
        traits: Traits,
    },
    /// Download a model that runs on this machine, and select it
    Pull {
        /// An Ollama model, or OWNER/NAME on Hugging Face [default: the best that this machine can hold]
        model: Option<String>,
    },
    /// Check that a model answers, and find the tool style that works for it
    Test { name: Option<String> },
    /// Select the model that agents think with
    #[command(visible_alias = "select")]
    Use { name: String },
    /// Say whether a model can see images
    Vision {
        name: String,
        #[arg(value_name = "on|off", action = clap::ArgAction::Set, value_parser = BoolishValueParser::new(), hide_possible_values = true)]
        sees: bool,
    },
    /// Set a model's price in dollars for a million tokens; with none, go back to the price tables
    Price {
        name: String,
        #[arg(long, value_name = "USD", requires = "output", value_parser = dollars)]
        input: Option<UsdMicros>,
        #[arg(long, value_name = "USD", requires = "input", value_parser = dollars)]
        output: Option<UsdMicros>,
        #[arg(long, value_name = "USD", requires = "input", value_parser = dollars)]
        cache_read: Option<UsdMicros>,
        #[arg(long, value_name = "USD", requires = "input", value_parser = dollars)]
        cache_write: Option<UsdMicros>,
        /// For a minute of audio
        #[arg(long, value_name = "USD", value_parser = dollars)]
        minute: Option<UsdMicros>,
        /// For a million characters that are spoken
        #[arg(long, value_name = "USD", value_parser = dollars)]
        characters: Option<UsdMicros>,
    },
    /// Import LiteLLM's model_prices_and_context_window.json
    ImportPrices { file: PathBuf },
    /// Remove a model
    Remove { name: String },
}

#[derive(clap::Args)]
pub struct Server {
    /// A vendor or gateway from `abide model presets`
    #[arg(long)]
    preset: Option<String>,
    /// openai-chat, anthropic or openai-responses
    #[arg(long, value_parser = named::<Api>)]
    api: Option<Api>,
    /// The API's address, ending in /v1
    #[arg(long)]
    url: Option<String>,
    /// The environment variable that holds the key [default: the preset's]
    #[arg(long, value_name = "VAR")]
    key_env: Option<String>,
}

impl Server {
    async fn of(self, session: &mut Session, rest: NewModel) -> Result<NewModel> {
        let Self { preset, api, url, key_env } = self;
        let key = key_env.as_deref().map(key_from).transpose()?;
        with_preset_key(session, NewModel { preset, api, url, key, ..rest }).await
    }
}

#[derive(clap::Args)]
#[command(mut_args(|arg| if arg.get_id() == "preset" { arg.required_unless_present("url") } else { arg }))]
pub struct Add {
    /// Your name for it [default: the vendor's id]
    name: Option<String>,
    #[command(flatten)]
    server: Server,
    /// The vendor's id for the model
    #[arg(long)]
    model: Option<String>,
    /// A stored secret that holds the key
    #[arg(long, value_name = "NAME", conflicts_with = "key_env")]
    secret: Option<String>,
    #[command(flatten)]
    traits: Traits,
}

#[derive(clap::Args)]
pub struct Traits {
    /// native, or json for a model with no tool calls
    #[arg(long, value_name = "STYLE", value_parser = named::<ToolStyle>)]
    tools: Option<ToolStyle>,
    /// Whether it can see images [default: on for the families that are known to]
    #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    vision: Option<bool>,
    /// The context length [default: from the server or the price tables, or 128000]
    #[arg(long, value_name = "TOKENS")]
    context: Option<u32>,
    /// The output cap of each call
    #[arg(long, value_name = "TOKENS")]
    max_output: Option<u32>,
    /// From 0 to 2, or none for the server's own
    #[arg(long, value_name = "NUMBER", value_parser = temperature)]
    temperature: Option<Value>,
    /// More fields for each request, such as '{"top_p": 0.9}'; a null removes one
    #[arg(long, value_name = "JSON", value_parser = fields)]
    extra: Option<Map<String, Value>>,
}

impl Traits {
    fn of(self, name: Option<String>) -> NewModel {
        let Self { tools, vision, context, max_output, temperature, extra } = self;
        let temperature = temperature.map(|value| ("temperature".to_owned(), value));
        let extra = Some(extra.into_iter().flatten().chain(temperature).collect());
        NewModel { name, tools, vision, context_tokens: context, max_output, extra, ..NewModel::default() }
    }
}

fn temperature(text: &str) -> Result<Value, &'static str> {
    match text.eq_ignore_ascii_case("none") {
        true => Ok(Value::Null),
        false => text
            .parse::<f64>()
            .ok()
            .filter(|it| it.is_finite())
            .map(Into::into)
            .ok_or("give a number such as 0.2, or none"),
    }
}

fn fields(text: &str) -> Result<Map<String, Value>, &'static str> {
    serde_json::from_str(text).map_err(|_| r#"give a JSON object, such as '{"top_p": 0.9}'"#)
}

fn dollars(text: &str) -> Result<UsdMicros, &'static str> {
    let amount =
        text.trim_start_matches('$').parse().ok().filter(|amount: &f64| amount.is_finite() && *amount >= 0.0);
    amount.map(UsdMicros::from_dollars).ok_or("give an amount of dollars, such as 2.50")
}

impl Command {
    pub async fn run(self, session: &mut Session) -> Result<()> {
        match self {
            Self::List => list(session).await,
            Self::Presets => {
                let row = |preset: &models::presets::Preset| {
                    [
                        preset.name.into(),
                        name_of(&preset.api),
                        preset.url.into(),
                        Vec::from_iter(preset.key_env.into_iter().chain(preset.sign_in.map(|_| "a sign-in")))
                            .join(" or "),
                    ]
                };
                terminal::table(
                    ["preset", "api", "url", "key from"],
                    models::presets::ALL.iter().map(row),
                    "",
                );
                Ok(())
            }
            Self::Add(args) => {
                let Add { name, server, model, secret, traits } = *args;
                let new = server.of(session, NewModel { model, secret, ..traits.of(name) }).await?;
                add(session, new).await.map(drop)
            }
            Self::Login { preset, url, browser } => {
                let new = NewLogin { url, ..login::to(LoginTo::Vendor(preset.clone())) };
                login::run(session, new, browser).await?;
                terminal::remark(format!("To add a model that uses it: abide model add --preset {preset}"));
                Ok(())
            }
            Self::Available { name, server } => {
                let server = server.of(session, NewModel { name, ..NewModel::default() }).await?;
                available(session, server).await
            }
            Self::Set { name, traits } => {
                session
                    .change(Wire::SetModel(traits.of(Some(name))), "That applies from the next call.")
                    .await
            }
            Self::Pull { model } => ask::direct(session, Wire::PullModel { model }).await,
            Self::Test { name } => ask::direct(session, Wire::TestModel { name }).await,
            Self::Use { name } => select(session, name).await,
            Self::Vision { name, sees } => {
                let change = NewModel { name: Some(name), vision: Some(sees), ..NewModel::default() };
                session.change(Wire::SetModel(change), "That applies from the next call.").await
            }
            Self::Price { name, input, output, cache_read, cache_write, minute, characters } => {
                let is_given = input.or(minute).or(characters).is_some();
                let (input, output) = input.zip(output).unwrap_or_default();
                let price = is_given.then(|| Price {
                    input,
                    output,
                    cache_read,
                    cache_write,
                    minute,
                    characters,
                    tiers: Vec::new(),
                });
                session.change(Wire::SetPrice { name, price }, "The price applies from the next call.").await
            }
            Self::ImportPrices { file } => {
                let count = answer!(session.command(Wire::ImportPrices { json: input::file(&file)? }).await?, Answer::Imported { count } => count);
                terminal::remark(format!("Imported the prices of {}.", terminal::counted(count, "model")));
                Ok(())
            }
            Self::Remove { name } => {
                session.remove(wire::Thing::Model(name.clone()), Wire::RemoveModel { name }, "Removed.").await
            }
        }
    }
}

pub fn key_from(variable: &str) -> Result<String> {
    match std::env::var(variable) {
        Ok(key) if !key.trim().is_empty() => Ok(key),
        _ => fail!(
            Invalid,
            "The environment variable that --key-env names is not set. Export the key in it, and give the variable's name, not its value."
        ),
    }
}

/// A preset that needs a key takes it from its usual variable, from the owner's sign-in, or from the keyboard.
pub async fn with_preset_key(session: &mut Session, mut new: NewModel) -> Result<NewModel> {
    let preset = new.preset.as_deref().and_then(models::presets::named);
    let Some(preset) = preset.filter(|_| new.key.is_none() && new.secret.is_none()) else { return Ok(new) };
    let (is_file, signs_in) = (preset.habits.service_account, preset.sign_in.is_some());
    new.key = match preset.key_env.map(|variable| (variable, key_from(variable))) {
        Some((_, Ok(path))) if is_file => Some(input::file(path.as_ref())?),
        Some((_, Ok(key))) => Some(key),
        _ if signs_in && is_signed_in(session, preset.name).await? => return Ok(new),
        None => None,
        Some((variable, Err(_))) if is_file => {
            fail!(Invalid, "This vendor needs a service account's key file. Export its path as {variable}.")
        }
        Some(_) if input::is_keyboard() && signs_in => {
            Some(input::secret("API key (not shown), or nothing to sign in:")?)
                .filter(|key| !key.trim().is_empty())
        }
        Some(_) if input::is_keyboard() => Some(input::secret("API key (not shown):")?),
        Some((variable, Err(_))) => {
            let or =
                if signs_in { format!(" Or sign in: abide model login {}", preset.name) } else { "".into() };
            fail!(
                Invalid,
                "This vendor needs a key. Export it as {variable}, or use --key-env or --secret.{or}"
            )
        }
    };
    if signs_in && new.key.is_none() && input::is_keyboard() {
        let at = NewLogin { url: new.url.clone(), ..login::to(LoginTo::Vendor(preset.name.into())) };
        login::run(session, at, login::Browser::default()).await?;
    }
    Ok(new)
}

async fn is_signed_in(session: &mut Session, preset: &str) -> Result<bool> {
    if !session.home.exists() {
        return Ok(false);
    }
    let secrets = answer!(session.query(Query::Secrets).await?, Answer::Secrets(all) => all.secrets);
    Ok(secrets.iter().any(|secret| secret.name == models::presets::login_secret(preset)))
}

/// Returns the model that agents think with.
pub async fn add(session: &mut Session, new: NewModel) -> Result<Option<String>> {
    let usual = new.preset.as_deref().and_then(models::presets::named).and_then(|preset| preset.model);
    let name = new.name.clone().or(new.model.clone()).or(usual.map(Into::into)).unwrap_or_default();
    let before = answer!(session.client(runtime::Mode::Manage).await?.query(Query::Models).await?, Answer::Models(all) => all.models);
    if let Some(Model { endpoint, .. }) = before.iter().find(|model| model.name == name.trim()) {
        let (url, is_named) = (endpoint.url.as_deref().unwrap_or("the local engine"), new.name.is_some());
        let usual = new.preset.as_deref().and_then(models::presets::named).map(|preset| preset.url);
        let moves = new.url.as_deref().or(usual).is_some_and(|new| new.trim().trim_end_matches('/') != url);
        // Its name came from the vendor's id, so nobody has asked for that one to change.
        if moves && !is_named && new.unasked.is_none() && !input::is_keyboard() {
            fail!(
                Conflict,
                "There is a model {name} already, at {url}. Give the new one a name of its own, or that name to replace it: abide model add NAME …"
            );
        }
        input::confirm(&format!("There is a model {name} already, at {url}. Replace it?"))?;
    }
    let asks_server = new.unasked.is_none();
    session.command(Wire::SetModel(new)).await?;
    let wire::ModelsAnswer { models, selected, .. } =
        answer!(session.query(Query::Models).await?, Answer::Models(answer) => answer);
    if let Some(Model { name, endpoint, assumed, .. }) = models.iter().find(|model| model.name == name.trim())
    {
        terminal::remark(format!("Added {name}, with a context of {} tokens.", endpoint.context_tokens));
        if let Some(assumed) = assumed {
            let ask = Wire::ListServedModels(NewModel { name: Some(name.clone()), ..NewModel::default() });
            if asks_server
                && let Ok(Answer::ServedModels { models: served }) = session.command(ask).await
                && !served.is_empty()
                && served.iter().all(|it| it.id != endpoint.model)
            {
                terminal::remark(format!(
                    "The server does not list {}, so its context is a guess. To see what it has: abide model available {name}",
                    endpoint.model
                ));
            }
            let remedy = kernel::Remedy::PriceModel { name: name.into() };
            terminal::remark(terminal::cured(&wire::reading::assumption(name, assumed), Some(&remedy)));
            offer_price(session, name).await?;
        }
    }
    selected.iter().for_each(|name| {
        terminal::remark(format!("Agents think with {name}. To change that: abide model use NAME"))
    });
    Ok(selected)
}

async fn offer_price(session: &mut Session, name: &str) -> Result<()> {
    while input::is_keyboard() {
        let typed = input::ask("Dollars for a million tokens in and out, such as `3 15` [leave it]:")?;
        match typed.split_whitespace().map(dollars).collect::<Result<Vec<_>, _>>().as_deref() {
            Ok([]) => break,
            Ok(&[input, output]) => {
                let price = Some(Price { input, output, ..Price::default() });
                return session
                    .change(Wire::SetPrice { name: name.into(), price }, "The price is set.")
                    .await;
            }
            _ => terminal::remark("Type two amounts with a space between them, or nothing."),
        }
    }
    Ok(())
}

async fn available(session: &mut Session, server: NewModel) -> Result<()> {
    let served = session.command(Wire::ListServedModels(server)).await?;
    session.print(served, |served| {
        let shown = |count: Option<u32>| count.map(|count| count.to_string()).unwrap_or_default();
        let row = |model: ServedModel| [model.id, shown(model.context_tokens), shown(model.max_output)];
        let models = answer!(served, Answer::ServedModels { models } => models);
        terminal::table(
            ["id", "context", "output"],
            models.into_iter().map(row),
            "The server lists no models.",
        );
        Ok(())
    })
}

pub async fn select(session: &mut Session, name: String) -> Result<()> {
    let done = format!("Agents think with {name}.");
    session
        .change(Wire::SetSetting { key: "model.default".into(), value: Some(name.into()), scope: None }, done)
        .await?;
    super::config::name_exceptions(session, "model.default").await
}

pub async fn list(session: &mut Session) -> Result<()> {
    session
        .show(Query::Models, |answer| {
            let all = answer!(answer, Answer::Models(all) => all);
            let row = |Model { name, endpoint, price, assumed, .. }: &Model| {
                [
                    if Some(name) == all.selected.as_ref() { "*".into() } else { String::new() },
                    name.clone(),
                    endpoint.url.clone().unwrap_or_else(|| "this machine".into()),
                    endpoint.context_tokens.to_string(),
                    name_of(&endpoint.tools),
                    if endpoint.vision { "yes" } else { "no" }.into(),
                    match (price, assumed) {
                        (Some(price), _) => price.to_string(),
                        (None, Some(assumed)) => format!("unknown; limits count {assumed}"),
                        (None, None) => "local".into(),
                    },
                ]
            };
            terminal::table(
                ["", "name", "where", "context", "tools", "images", "a million tokens"],
                all.models.iter().map(row),
                "No models. Add one with `abide model add` or `abide model pull`.",
            );
            Ok(())
        })
        .await
}
