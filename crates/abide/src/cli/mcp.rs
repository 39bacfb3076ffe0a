//! `abide mcp`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use kernel::mcp::{Local, Reply, Server, Transport};
use kernel::run::Completion;
use kernel::{Code, Failure, fail};
use runtime::Result;
use serde_json::{Map, Value};
use wire::{
    Answer, Command as Wire, LoginTo, McpServer, NewLogin, NewServer, Query, ServerHealth, ServerLogin,
    ServerQuestion,
};

use super::input::{self, whole};
use super::session::Session;
use super::{follow, login};
use crate::{answer, terminal};

const EXAMPLES: &str = "Examples:
  abide mcp add notes --write ~/notes -- npx -y @modelcontextprotocol/server-filesystem ~/notes
  abide mcp add tracker --url https://example.com/mcp --header 'Authorization: Bearer ${TRACKER_TOKEN}'";

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the servers, their health and their open questions
    List,
    /// Add a server and grant it, or replace the one with that label
    #[command(after_help = EXAMPLES)]
    Add {
        /// Lowercase letters and digits; its tools are named LABEL_TOOL
        label: String,
        /// The address of a remote server
        #[arg(long, required_unless_present = "command", conflicts_with = "command")]
        url: Option<String>,
        #[command(flatten)]
        options: Options,
        /// Grant it to this agent alone
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
        /// The program and its arguments; the server may read the paths among them
        #[arg(last = true)]
        command: Vec<String>,
    },
    /// Add the servers of another program's mcpServers file
    Import {
        /// - reads standard input
        file: PathBuf,
        /// Grant them to this agent alone
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
    },
    /// Give agents a browser, through Playwright's server
    Browser {
        /// [default: Chromium or Chrome on PATH]
        #[arg(long, value_name = "PROGRAM")]
        executable: Option<String>,
        /// Grant it to this agent alone
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
    },
    /// Change the options that are given, and keep the rest
    Change {
        label: String,
        #[command(flatten)]
        options: Options,
    },
    /// Sign in at a remote server through a browser
    Login {
        label: String,
        /// An app that you have registered with the service, or the URL of its metadata document [default: Abide registers itself]
        #[arg(long, value_name = "ID")]
        client_id: Option<String>,
        /// The environment variable that holds that app's secret
        #[arg(long, value_name = "VAR", requires = "client_id")]
        client_secret_env: Option<String>,
        #[command(flatten)]
        browser: login::Browser,
    },
    /// Connect to a server, and list its tools anew
    Check { label: String },
    /// Print the end of what a server has logged since the host started
    Log { label: String },
    /// Answer a server's question; with no fields, at a terminal, it asks for each
    Answer {
        question: i64,
        #[arg(value_name = "FIELD=VALUE", value_parser = pair::<'='>)]
        fields: Vec<(String, String)>,
        #[arg(long, conflicts_with = "fields")]
        decline: bool,
    },
    /// Stop a server, and remove its tools and grants
    Remove { label: String },
    /// Be an MCP server on standard input and output, so that other agents and editors can ask yours
    Serve {
        /// An agent, or AGENT/MIND [default: the first agent]
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
    },
}

#[derive(clap::Args)]
pub struct Options {
    /// A variable for a local server; ${NAME} in a value stands for that secret
    #[arg(long, short, value_name = "NAME=VALUE", value_parser = pair::<'='>)]
    env: Vec<(String, String)>,
    /// A header for a remote server; ${NAME} in a value stands for that secret
    #[arg(long, short = 'H', value_name = "NAME: VALUE", value_parser = pair::<':'>)]
    header: Vec<(String, String)>,
    /// Another path that a local server may read
    #[arg(long, value_name = "PATH")]
    read: Vec<PathBuf>,
    /// A path that a local server may change
    #[arg(long, value_name = "PATH")]
    write: Vec<PathBuf>,
    /// Where a local server starts, and may read [default: a private folder]
    #[arg(long, value_name = "DIR")]
    folder: Option<PathBuf>,
    /// Give a local server no network
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    offline: Option<bool>,
    /// Believe the server when it says that a tool only reads
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    trust: Option<bool>,
    /// How long a call may go with no answer and no progress [default: 60]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u32>,
    /// Offer only these tools, by the server's own names, in which * is any text; '' clears the list
    #[arg(long, value_name = "TOOL", value_delimiter = ',')]
    only: Option<Vec<String>>,
    /// Never offer these tools; '' clears the list
    #[arg(long, value_name = "TOOL", value_delimiter = ',')]
    except: Option<Vec<String>>,
}

fn pair<const BETWEEN: char>(text: &str) -> Result<(String, String), String> {
    let (name, value) =
        text.split_once(BETWEEN).ok_or(format!("put `{BETWEEN}` between the name and the value"))?;
    Ok((name.trim().into(), value.trim().into()))
}

impl Command {
    pub async fn run(self, session: &mut Session) -> Result<()> {
        match self {
            Self::Serve { agent } => super::mcp_server::serve(session, agent).await,
            Self::List => session.show(Query::McpHealth { server: None }, list).await,
            Self::Add { label, url, options, agent, command } => {
                session
                    .confirm_replacing(
                        wire::Thing::Server(label.clone()),
                        &format!("There is a server {label} already. Replace it?"),
                    )
                    .await?;
                let transport = match url {
                    Some(url) => Transport::Http { url, headers: BTreeMap::new() },
                    None => {
                        let command = command.into_iter().map(whole_if_path).collect::<Result<_>>()?;
                        Transport::Stdio(Local { command, ..Local::default() })
                    }
                };
                let config = options.apply(Server::new(transport))?;
                let new = NewServer { label: label.clone(), config, agent, ask_when_marked: false };
                session.command(Wire::SetServer(new)).await?;
                welcome(session, &label).await
            }
            Self::Import { file, agent } => {
                // One server that does not start is no reason to call the whole file a failure.
                for label in added(session, Wire::ImportServers { json: input::file(&file)?, agent }).await? {
                    welcome(session, &label)
                        .await
                        .unwrap_or_else(|failure| terminal::remark(terminal::told(&failure)));
                }
                Ok(())
            }
            Self::Browser { executable, agent } => {
                let executable = executable.map(whole_if_path).transpose()?;
                let labels = added(session, Wire::AddBrowser { executable, agent }).await?;
                welcome(session, &labels[0]).await
            }
            Self::Change { label, options } => {
                let refilters = options.only.is_some() || options.except.is_some();
                let config = options.apply(server(session, &label).await?.config)?;
                let new = NewServer { label: label.clone(), config, agent: None, ask_when_marked: false };
                session.change(Wire::SetServer(new), "Changed. Its next call starts it anew.").await?;
                if refilters { check(session, &label).await } else { Ok(()) }
            }
            Self::Login { label, client_id, client_secret_env, browser } => {
                let client_secret = client_secret_env.map(|variable| {
                    std::env::var(&variable).or_else(|_| {
                        fail!(
                            Invalid,
                            "Export the app's secret in the variable that --client-secret-env names."
                        )
                    })
                });
                let at = login::to(LoginTo::Server(label.clone()));
                login::run(
                    session,
                    NewLogin { client_id, client_secret: client_secret.transpose()?, ..at },
                    browser,
                )
                .await?;
                check(session, &label).await
            }
            Self::Check { label } => check(session, &label).await,
            Self::Log { label } => {
                let show = |answer| {
                    let servers = answer!(answer, Answer::McpHealth { servers } => servers);
                    match servers.into_iter().find_map(|server| server.log.filter(|log| !log.is_empty())) {
                        Some(log) => terminal::line(log.trim_end()),
                        None => terminal::remark("It has logged nothing since the host started."),
                    }
                    Ok(())
                };
                session.show(Query::McpHealth { server: Some(label) }, show).await
            }
            Self::Answer { question, fields, decline } => {
                let reply = if decline { Reply::Decline } else { accept(session, question, fields).await? };
                session.change(Wire::AnswerServer { question, reply }, "Answered.").await
            }
            Self::Remove { label } => {
                session
                    .remove(wire::Thing::Server(label.clone()), Wire::RemoveServer { label }, "Removed.")
                    .await
            }
        }
    }
}

impl Options {
    fn apply(self, mut server: Server) -> Result<Server> {
        let paths = |paths: Vec<PathBuf>| paths.iter().map(|path| whole(path)).collect::<Result<Vec<_>>>();
        let is_local = self.env.len() + self.read.len() + self.write.len() > 0
            || self.folder.is_some()
            || self.offline.is_some();
        match &mut server.transport {
            Transport::Stdio(_) if !self.header.is_empty() => {
                super::usage_error("--header is for a server with --url. A local one takes --env.")
            }
            Transport::Http { .. } if is_local => {
                super::usage_error("--env, --read, --write, --folder and --offline are for a local server.")
            }
            Transport::Stdio(local) => {
                local.env.extend(self.env);
                local.readable.extend(paths(self.read)?);
                local.writable.extend(paths(self.write)?);
                local.folder = self.folder.as_deref().map(whole).transpose()?.or(local.folder.take());
                local.offline = self.offline.unwrap_or(local.offline);
            }
            Transport::Http { headers, .. } => headers.extend(self.header),
        }
        server.trusted = self.trust.unwrap_or(server.trusted);
        server.timeout_seconds = self.timeout.or(server.timeout_seconds);
        for (given, kept) in [(self.only, &mut server.only), (self.except, &mut server.except)] {
            if let Some(names) = given {
                *kept = names.iter().map(|name| name.trim().to_owned()).filter(|it| !it.is_empty()).collect();
            }
        }
        Ok(server)
    }
}

/// The server starts elsewhere. A bare word such as `run` is left alone, even if a file here has that name.
fn whole_if_path(word: String) -> Result<String> {
    let path = Path::new(&word);
    if word.contains(['/', '.']) && path.is_relative() && path.exists() { whole(path) } else { Ok(word) }
}

async fn server(session: &mut Session, label: &str) -> Result<McpServer> {
    let query = Query::McpHealth { server: Some(label.trim().into()) };
    Ok(answer!(session.query(query).await?, Answer::McpHealth { mut servers } => servers.remove(0)))
}

/// Returns at least one label.
async fn added(session: &mut Session, command: Wire) -> Result<Vec<String>> {
    let added = answer!(session.command(command).await?, Answer::ServersAdded(added) => added);
    for (name, why) in &added.skipped {
        terminal::remark(format!("{name} is left out. {why}"));
    }
    if added.labels.is_empty() {
        fail!(Invalid, "No server was added.");
    }
    session.print(Answer::ServersAdded(added.clone()), |_| Ok(())).map(|()| added.labels)
}

/// Fails if the server does not start. It is kept all the same: it may only lack a secret, or be down for now.
async fn welcome(session: &mut Session, label: &str) -> Result<()> {
    let McpServer { label, config, .. } = server(session, label).await?;
    terminal::remark(format!("Added {label}."));
    if let Transport::Stdio(Local { readable, writable, offline, .. }) = config.transport {
        terminal::remark(format!(
            "It runs isolated, {} the network.",
            if offline { "without" } else { "with" }
        ));
        for (verb, paths) in [("read", readable), ("change", writable)] {
            paths.iter().for_each(|path| terminal::remark(format!("It may {verb} {path}")));
        }
    }
    let mut checked = check(session, &label).await;
    if checked.is_err()
        && input::is_keyboard()
        && server(session, &label).await?.login == Some(ServerLogin::Wanted)
    {
        checked =
            login::run(session, login::to(LoginTo::Server(label.clone())), login::Browser::default()).await;
        if checked.is_ok() {
            checked = check(session, &label).await;
        }
    }
    checked.map_err(|failure| Failure {
        message: format!("{}\nIt is kept. To try again: abide mcp check {label}", failure.message),
        ..failure
    })
}

async fn check(session: &mut Session, label: &str) -> Result<()> {
    let closing = follow::direct(session, Wire::CheckServer { label: label.into() }).await?.1;
    if closing.completion != Completion::Done {
        return Err(closing.failure());
    }
    let McpServer { label, tools, .. } = server(session, label).await?;
    terminal::remark(format!(
        "{label} has {}: abide catalogue --server {label}",
        terminal::counted(tools, "tool")
    ));
    Ok(())
}

async fn accept(session: &mut Session, id: i64, mut given: Vec<(String, String)>) -> Result<Reply> {
    let servers = answer!(session.query(Query::McpHealth { server: None }).await?, Answer::McpHealth { servers } => servers);
    let question = servers.into_iter().flat_map(|server| server.questions).find(|question| question.id == id);
    let question = question.ok_or_else(|| {
        Failure::new(
            Code::NotFound,
            format!("No server waits for an answer to {id}. `abide mcp list` shows the open questions."),
        )
    })?;
    if given.is_empty() && input::is_keyboard() {
        terminal::line(&question.message);
        for (name, about) in fields(&question) {
            let typed = input::ask(&terminal::inert(&format!("{name} {about}:")))?;
            given.extend((!typed.is_empty()).then_some((name, typed)));
        }
    }
    let typed = |(name, text): (String, String)| {
        let value = match question.form["properties"][&name]["type"].as_str() {
            Some("string") => text.into(),
            Some("array") => text.split(',').map(str::trim).collect(),
            Some("boolean") if ["y", "yes", "n", "no"].contains(&&*text.to_lowercase()) => {
                text.starts_with(['y', 'Y']).into()
            }
            _ => serde_json::from_str(&text.to_lowercase()).unwrap_or(text.into()),
        };
        (name, value)
    };
    Ok(Reply::Accept(given.into_iter().map(typed).collect::<Map<_, _>>()))
}

/// Each field's name, and what it takes.
fn fields(ServerQuestion { form, .. }: &ServerQuestion) -> Vec<(String, String)> {
    let about = |(name, field): (&String, &Value)| {
        let mut notes =
            Vec::from_iter(field["description"].as_str().or(field["title"].as_str()).map(String::from));
        let choices = ["enum", "oneOf", "items", "type"].iter().find_map(|key| field.get(key));
        notes.extend(choices.map(|it| it.as_str().map_or_else(|| it.to_string(), Into::into)));
        notes.extend(field.get("default").map(|default| format!("default {default}")));
        let is_required = form["required"].as_array().is_some_and(|all| all.contains(&name.as_str().into()));
        notes.extend(is_required.then(|| "required".into()));
        (name.clone(), format!("({})", notes.join("; ")))
    };
    form["properties"].as_object().into_iter().flatten().map(about).collect()
}

fn list(answer: Answer) -> Result<()> {
    let servers = answer!(answer, Answer::McpHealth { servers } => servers);
    let row = |server: &McpServer| {
        let health = match &server.health {
            _ if !server.missing_secrets.is_empty() => {
                format!("needs the secret {}", server.missing_secrets.join(", "))
            }
            _ if matches!(server.login, Some(ServerLogin::Wanted | ServerLogin::Lapsed)) => {
                format!("needs `abide mcp login {}`", server.label)
            }
            ServerHealth::Idle => "idle".into(),
            ServerHealth::Starting => "starting".into(),
            ServerHealth::Running { name } => format!("running {name}"),
            ServerHealth::Down { reason, .. } => format!("down: {reason}"),
        };
        let place = match &server.config.transport {
            Transport::Stdio(local) => local.command.join(" "),
            Transport::Http { url, .. } => url.clone(),
        };
        let tools = server.listed.map_or("unknown".into(), |_| server.tools.to_string());
        [server.label.clone(), tools, if server.config.trusted { "yes" } else { "" }.into(), health, place]
    };
    let none = "No servers. Add one with `abide mcp add` or `abide mcp import`.";
    terminal::table(["label", "tools", "trusted", "health", "server"], servers.iter().map(row), none);
    for change in servers.iter().flat_map(|server| &server.changes) {
        terminal::line(format!("\n{}", change.text));
    }
    for (label, question) in
        servers.iter().flat_map(|it| it.questions.iter().map(|question| (&it.label, question)))
    {
        terminal::line(format!("\n{label} asks: {:?}", question.message));
        fields(question).iter().for_each(|(name, about)| terminal::line(format!("  {name} {about}")));
        terminal::line(format!("To answer: abide mcp answer {} FIELD=VALUE…", question.id));
    }
    Ok(())
}
