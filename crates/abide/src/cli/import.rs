//! `abide import`: shows what would come over from another agent host, asks, and sends it.

use std::path::PathBuf;
use std::process::ExitCode;

use runtime::{Mode, Result};
use wire::{Answer, Closing, Command, Query};

use super::session::Session;
use super::{follow, input};
use crate::import::{self, Kind, Origin, Plan, Source, State, Target};
use crate::terminal;

const EXAMPLES: &str = "Examples:
  abide import openclaw ~/.openclaw
  abide import hermes ~/.hermes --agent ada --yes";

/// What to do next, if the import has a thing of that kind in that state.
const NEXT: &[(Kind, State, &str)] = &[
    (Kind::Agent, State::Left, "To import into another agent, add: --agent NAME"),
    (Kind::Secret, State::Left, "To enter a key yourself: abide secret set NAME"),
    (Kind::Model, State::New, "To choose the model that agents think with: abide model use NAME"),
    (
        Kind::Model,
        State::Left,
        "To add a model, with a key that has come over: abide model add --secret NAME",
    ),
    (
        Kind::Channel,
        State::New,
        "To pair an account: abide channel pair NAME, with --person NAME for a guest",
    ),
    (Kind::Channel, State::Left, "For the steps that add a channel: abide channel kinds KIND"),
    (
        Kind::Instructions,
        State::New,
        "The instructions may name files and tools that are not here. To change them: abide agent set",
    ),
    (
        Kind::Server,
        State::New,
        "No server has been started. To try one: abide mcp check LABEL. To sign in: abide mcp login LABEL",
    ),
    (
        Kind::Schedule,
        State::New,
        "The schedules are paused. Turn one off over there, and then: abide schedule resume ID",
    ),
    (Kind::Schedule, State::Left, "To make a schedule yourself: abide schedule add"),
];

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(ignore_case = true)]
    from: Origin,
    /// That program's folder, which is only read
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The agent that takes it in, which is created if need be [default: the first agent]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Import without asking; with no terminal and without this, it only shows the plan
    #[arg(long, short)]
    yes: bool,
}

impl Target for Session {
    async fn query(&mut self, query: Query) -> Result<Answer> {
        Session::query(self, query).await
    }

    async fn command(&mut self, command: Command) -> Result<Answer> {
        Session::command(self, command).await
    }

    async fn run(&mut self, command: Command) -> Result<Closing> {
        Ok(follow::direct(self, command).await?.1)
    }
}

pub async fn run(session: &mut Session, Args { from, folder, agent, yes }: Args) -> Result<()> {
    bring(session, Source { from, folder }, agent, yes).await
}

pub async fn bring(session: &mut Session, source: Source, agent: Option<String>, yes: bool) -> Result<()> {
    let home = session.home.clone();
    let mut plan = import::plan(session, &home, source, agent).await?;
    if !yes {
        show(session, &plan, false);
        if !plan.items.iter().any(|item| item.state == State::New) {
            return Ok(());
        }
        how_to_start(&plan);
        // An answer may take long, and the home's lock is not held for it.
        session.close().await;
        if !input::is_keyboard() {
            terminal::remark("Nothing was changed. To import this, add --yes.");
            return Ok(());
        }
        if !["y", "yes"].contains(&input::ask("Import this? [y/N]")?.to_lowercase().as_str()) {
            terminal::remark("Nothing was changed.");
            return Ok(());
        }
    }
    session.client(Mode::Manage).await?;
    plan.apply(session).await?;
    show(session, &plan, true);
    if plan.items.iter().any(|item| item.state == State::Failed) {
        session.status = ExitCode::FAILURE;
    }
    for (kind, state, next) in NEXT {
        if plan.items.iter().any(|item| item.kind == *kind && item.state == *state) {
            terminal::remark(next);
        }
    }
    how_to_start(&plan);
    Ok(())
}

fn how_to_start(plan: &Plan) {
    let new = plan.items.iter().filter(|item| item.kind == Kind::Channel && item.state == State::New);
    let commands = String::from_iter(new.map(|item| format!("\n  abide channel start {}", item.name)));
    if !commands.is_empty() {
        let program = plan.program;
        terminal::remark(format!(
            "Imported channels are paused. Stop {program} first, or the two will compete for messages. Then:{commands}"
        ));
    }
}

fn show(session: &Session, plan: &Plan, applied: bool) {
    if session.json {
        return terminal::json(&serde_json::json!({ "applied": applied, "items": plan.items }));
    }
    let agent = plan.agent.as_deref().unwrap_or("the first agent");
    for (state, heading) in [
        (State::New, format!("{} to {agent}", if applied { "Brought" } else { "To bring" })),
        (State::Here, "Here already".into()),
        (State::Left, "Left behind".into()),
        (State::Failed, "Failed".into()),
    ] {
        let mut items = plan.items.iter().filter(|item| item.state == state).peekable();
        if items.peek().is_some() {
            terminal::line(format!("{heading}:"));
        }
        for item in items {
            let (kind, name) = (kernel::name_of(&item.kind), terminal::brief(&item.name, 60));
            let note = if item.note.is_empty() { String::new() } else { format!(": {}", item.note) };
            let told = format!("  {kind:<14}{name}{}", note.replace('\n', " "));
            terminal::line(terminal::cured(&told, item.remedy.as_ref()));
        }
    }
}
