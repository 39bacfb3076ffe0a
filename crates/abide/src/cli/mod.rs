//! The command line. It knows the host through the wire alone.

mod accept;
mod acp;
mod agent;
mod ask;
mod attach;
mod backup;
mod bridge;
mod catalogue;
mod channel;
pub(crate) mod channel_setup;
mod chat;
mod checkpoint;
mod choices;
mod completion;
pub mod config;
mod control;
mod conversation;
mod doctor;
mod eval;
mod first_run;
mod follow;
mod frames;
mod grant;
mod growth;
pub mod help;
mod import;
mod input;
mod keyboard;
mod login;
mod logs;
mod material;
mod mcp;
mod mcp_server;
mod memory;
mod model;
mod news;
mod program;
mod promise;
mod schedule;
mod secret;
mod service;
mod session;
mod setup;
mod skill;
mod token;
mod trial;
mod view;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use etcetera::BaseStrategy;
use kernel::authority::Decision;
use runtime::Result;
use runtime::home::Home;
use session::Session;

use crate::{client, server, terminal};

const EXAMPLES: &str = "Examples:
  abide --local                     Chat with a model on this machine
  abide model add --preset anthropic
  abide ask 'What is in notes.txt?'
  abide view rounds                 See what the last run did
  abide stop --all";

/// A self-hosted host for AI agents that stay on for months. With no command, it sets itself up and opens a chat.
#[derive(Parser)]
#[command(name = "abide", version, after_help = EXAMPLES)]
pub struct Cli {
    /// The home's folder [default: abide/home in the platform's data folder]
    #[arg(long, global = true, env = "ABIDE_HOME", value_name = "DIR", help_heading = "Global options")]
    home: Option<PathBuf>,
    /// Print data as JSON
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
    /// Pick a model that runs on this machine, without questions
    #[arg(long)]
    local: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Set up a home: with questions, or with none if the flags name a model
    Init(setup::Init),
    /// Run the host
    Serve {
        /// Where to listen; port 0 picks a free one [default: the setting server.listen]
        #[arg(long, value_name = "ADDR")]
        listen: Option<SocketAddr>,
        #[arg(long, hide = true)]
        background: bool,
    },
    /// Print the host's log: its starts, stops, warnings and errors
    Logs(logs::Args),
    /// Open the workbench in a browser
    Open {
        /// Only print the one-time link
        #[arg(long)]
        print: bool,
    },
    /// Talk with the agent
    Chat(chat::Args),
    /// Send one message in a new conversation, and print the reply
    Ask(ask::Args),
    /// List, search, rename, pin and export conversations
    #[command(subcommand)]
    Conversation(conversation::Command),
    /// Wait for a run to end, and print its reply
    Wait { run: String },
    /// Abort a run and all that it started
    Stop(control::Stop),
    /// Show what runs now, what needs you, and today's spending
    Status {
        /// Then dismiss the notices
        #[arg(long)]
        dismiss: bool,
    },
    /// Read runs, costs and the ledger
    #[command(subcommand)]
    View(view::Command),
    /// List what waits for your approval
    Approvals,
    /// Allow an operation that waits for approval
    Approve {
        operation: String,
        /// Also allow the same need until this run and its delegates have ended
        #[arg(long, conflicts_with = "always")]
        for_run: bool,
        /// Also give a grant, so that it is not asked again
        #[arg(long)]
        always: bool,
    },
    /// Deny an operation that waits for approval
    Deny { operation: String },
    /// Interrupt, block, pause or mute work, and lift such controls
    #[command(subcommand)]
    Control(control::Command),
    /// Alarms, schedules, file watches and webhooks
    #[command(subcommand)]
    Schedule(schedule::Command),
    /// What the agent has promised, and what is still open
    #[command(subcommand)]
    Promise(promise::Command),
    /// Reach the agent through a chat service or email, and let it reach you
    #[command(subcommand)]
    Channel(channel::Command),
    /// List or search the tools and skills, and see which are set up, allowed and working
    Catalogue(catalogue::Args),
    /// Add MCP servers, the browser among them
    #[command(subcommand)]
    Mcp(mcp::Command),
    /// Install, audit and remove skills
    #[command(subcommand)]
    Skill(skill::Command),
    /// What was sent, and what nobody knows the outcome of
    #[command(subcommand)]
    Effect(promise::EffectCommand),
    /// Keep the host running, with systemd or launchd
    #[command(subcommand)]
    Service(service::Command),
    /// Add, test, price and select models
    #[command(subcommand)]
    Model(model::Command),
    /// Create, change, pause and remove agents and their minds
    #[command(subcommand)]
    Agent(agent::Command),
    /// See what runs have changed on disk, and undo it
    #[command(subcommand)]
    Checkpoint(checkpoint::Command),
    /// Accept files and instructions that outside text may have written
    Accept(accept::Args),
    /// Search, import, correct and export what agents remember
    #[command(subcommand)]
    Memory(memory::Command),
    /// Give an agent documents to search and read
    #[command(subcommand)]
    Material(material::Command),
    /// List the people who can reach the agents, and their accounts
    People,
    /// Erase a memory, a material, a conversation or a person, with every copy
    Forget(memory::forget::Args),
    /// Write tools, blueprints and whole programs, and adopt them while the host runs
    Program(program::Command),
    /// Try things on a copy of an agent, and replay runs; nothing real is touched
    #[command(subcommand)]
    Trial(trial::Command),
    /// Run suites of cases, and compare a change with the agent as it is
    #[command(subcommand)]
    Eval(eval::Command),
    /// See what learning has tried and adopted, ask for a study, or undo a change
    #[command(subcommand)]
    Learning(growth::Learning),
    /// Read and change settings, budgets among them
    #[command(subcommand)]
    Config(config::Command),
    /// Say what agents may do, and when they must ask
    #[command(subcommand)]
    Grant(grant::Command),
    /// Store keys that agents can use and never see
    #[command(subcommand)]
    Secret(secret::Command),
    /// Let a chat app, another agent or a monitor in, and nowhere else
    #[command(subcommand)]
    Token(token::Command),
    /// Be an editor's agent, over the Agent Client Protocol on standard input and output
    Acp {
        /// An agent, or AGENT/MIND [default: the first agent]
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
    },
    /// Bring an agent over from OpenClaw or Hermes
    Import(import::Args),
    /// Send a wire query, and print the answer
    #[command(after_help = "Example:\n  abide query '{\"rounds\":{\"run\":\"run_…\"}}'")]
    Query {
        /// The query as JSON; - reads standard input
        #[arg(value_name = "JSON")]
        frame: String,
    },
    /// Send a wire command, and print the answer
    #[command(name = "command", after_help = "Example:\n  abide command '{\"say\":{\"text\":\"hi\"}}'")]
    Send {
        /// The command as JSON; - reads standard input
        #[arg(value_name = "JSON")]
        frame: String,
    },
    /// Print the wire's JSON Schema
    Schema,
    /// Save the home to one file, also while the host runs
    Backup(backup::Backup),
    /// Make a home from a backup
    Restore(backup::Restore),
    /// Release or drop the work that a restore holds
    #[command(subcommand)]
    Held(backup::HeldCommand),
    /// Check the ledger's hash chain, and name the first bad line
    Verify,
    /// Rebuild the indexes from the ledger
    Reindex,
    /// Check the set-up, and say what this machine can enforce
    Doctor,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

impl Cli {
    pub fn is_host(&self) -> bool {
        matches!(self.command, Some(Command::Serve { .. }))
    }

    pub async fn run(self) -> Result<ExitCode> {
        if self.local && self.command.is_some() {
            usage_error("--local goes with no command. To add a local model, run `abide model pull`.");
        }
        let path = match self.home {
            Some(path) => path,
            None => etcetera::choose_base_strategy()
                .map_err(server::failed("Set ABIDE_HOME"))?
                .data_dir()
                .join("abide/home"),
        };
        let mut session = Session::new(Home::at(&path)?, self.json);
        let result = match self.command {
            Some(command) => command.run(&mut session).await,
            None => setup::start(&mut session, self.local).await,
        };
        session.close().await;
        result.map(|()| session.status)
    }
}

impl Command {
    async fn run(self, session: &mut Session) -> Result<()> {
        match self {
            Self::Init(init) => setup::init(session, init).await,
            Self::Serve { listen, background } => {
                let lock = if background {
                    client::inherited_lock()?
                } else {
                    client::lock_for_serving(&session.home).await?
                };
                server::log::begin(&session.home, background);
                let served = server::serve(session.home.clone(), lock, listen, background).await;
                // A background host's standard error is the log.
                served.inspect_err(|failure| {
                    if !background {
                        server::log::note(&format!("error: {}", terminal::told(failure)))
                    }
                })
            }
            Self::Logs(args) => logs::run(session, args).await,
            Self::Open { print } => setup::open(session, print).await,
            Self::Chat(args) => setup::chat(session, args).await,
            Self::Ask(args) => ask::ask(session, args).await,
            Self::Conversation(command) => command.run(session).await,
            Self::Wait { run } => ask::wait(session, run.into()).await,
            Self::Stop(stop) => control::stop(session, stop).await,
            Self::Status { dismiss } => view::status(session, dismiss).await,
            Self::View(command) => command.run(session).await,
            Self::Approvals => grant::approvals(session).await,
            Self::Approve { operation, for_run, always } => {
                grant::decide(session, operation, grant::allowing(for_run, always)).await
            }
            Self::Deny { operation } => grant::decide(session, operation, Decision::Deny).await,
            Self::Control(command) => command.run(session).await,
            Self::Schedule(command) => command.run(session).await,
            Self::Promise(command) => command.run(session).await,
            Self::Channel(command) => command.run(session).await,
            Self::Catalogue(args) => catalogue::run(session, args).await,
            Self::Mcp(command) => command.run(session).await,
            Self::Skill(command) => command.run(session).await,
            Self::Effect(command) => command.run(session).await,
            Self::Service(command) => command.run(session),
            Self::Model(command) => command.run(session).await,
            Self::Agent(command) => command.run(session).await,
            Self::Checkpoint(command) => command.run(session).await,
            Self::Accept(args) => accept::run(session, args).await,
            Self::Memory(command) => command.run(session).await,
            Self::Material(command) => command.run(session).await,
            Self::People => channel::people(session).await,
            Self::Forget(args) => memory::forget::run(session, args).await,
            Self::Program(command) => command.run(session).await,
            Self::Trial(command) => command.run(session).await,
            Self::Eval(command) => command.run(session).await,
            Self::Learning(command) => command.run(session).await,
            Self::Config(command) => command.run(session).await,
            Self::Grant(command) => command.run(session).await,
            Self::Secret(command) => command.run(session).await,
            Self::Token(command) => command.run(session).await,
            Self::Acp { agent } => acp::serve(session, agent).await,
            Self::Import(args) => import::run(session, args).await,
            Self::Query { frame } => frames::query(session, frame).await,
            Self::Send { frame } => frames::command(session, frame).await,
            Self::Backup(args) => backup::backup(session, args).await,
            Self::Restore(args) => backup::restore(session, args).await,
            Self::Held(command) => command.run(session).await,
            Self::Verify => doctor::verify(session).await,
            Self::Reindex => session.change(wire::Command::Reindex, "The indexes are rebuilt.").await,
            Self::Doctor => doctor::run(session).await,
            Self::Schema => {
                terminal::write(wire::schema());
                Ok(())
            }
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "abide", &mut script);
                terminal::write(String::from_utf8_lossy(&script));
                Ok(())
            }
        }
    }
}

fn usage_error(message: &str) -> ! {
    terminal::error(message);
    std::process::exit(2)
}

/// Reads an enum of the wire as people type it: in any letter case, with hyphens or underscores.
fn named<T: serde::de::DeserializeOwned>(text: &str) -> Result<T> {
    let name = text.trim().to_lowercase();
    kernel::from_name(&name.replace('_', "-")).or_else(|_| kernel::from_name(&name.replace('-', "_")))
}
