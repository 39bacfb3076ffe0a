//! `abide view` and `abide status`: the wire's readings, for people.

mod rounds;
mod spending;
mod team;
mod usage;

use kernel::run::Completion;
use kernel::{RunId, Seq, fail, name_of};
pub use rounds::{note, outcome};
use runtime::Result;
pub use spending::cost;
use wire::{Answer, Command as Wire, Held, Line, LineFilter, Query, RunFilter, RunSummary, Status};

use super::named;
use super::session::Session;
use crate::{answer, terminal};

#[derive(clap::Subcommand)]
pub enum Command {
    /// A run, turn by turn
    Rounds {
        /// [default: the latest run]
        run: Option<String>,
        /// Show the turns before this one
        #[arg(long, value_name = "TURN")]
        before: Option<u32>,
    },
    /// The latest runs
    Runs {
        /// Words in the task or the reply
        search: Vec<String>,
        #[arg(long)]
        active: bool,
        /// done, failed, stopped or limit
        #[arg(long, value_parser = named::<Completion>)]
        completion: Option<Completion>,
        #[arg(long, value_name = "ID")]
        conversation: Option<String>,
        /// Only the runs that this one started
        #[arg(long, value_name = "RUN")]
        parent: Option<String>,
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
        #[arg(long, default_value_t = 20)]
        limit: u32,
        #[arg(long, value_name = "SEQ")]
        before: Option<i64>,
    },
    /// The latest conversations
    Conversations(super::conversation::List),
    /// What was spent, by day, agent, model and run
    Cost {
        /// Show only what these runs cost
        runs: Vec<String>,
    },
    /// The latest plans, with each task's state and cost
    Plans,
    /// A run's screenshots, and what it finished its tasks with
    Evidence {
        /// [default: the latest run]
        run: Option<String>,
    },
    /// The signals between minds
    Inbox {
        /// Only those to this agent or mind
        address: Option<String>,
    },
    /// Today's limits, and how much of each is used
    Budgets,
    /// How each skill has been used
    Skills(usage::Args),
    /// How each MCP server has been used
    Mcp(usage::Args),
    /// How commands have fared
    Shells,
    /// Raw lines of the ledger, newest first
    Ledger {
        #[arg(long)]
        run: Option<String>,
        #[arg(long)]
        kind: Option<String>,
        #[arg(long, value_name = "SEQ")]
        before: Option<i64>,
    },
    /// Exactly what a model call sent
    Prompt { operation: String },
    /// Stored content, such as the original of a shortened output
    Content { locator: String },
}

impl Command {
    pub async fn run(self, session: &mut Session) -> Result<()> {
        match self {
            Self::Rounds { run, before } => {
                let run = or_latest(session, run).await?;
                session.show(Query::Rounds { run, before, limit: None }, rounds::show).await
            }
            Self::Runs { search, active, completion, conversation, parent, agent, limit, before } => {
                let (active, search, conversation) =
                    (active.then_some(true), Some(search.join(" ")), conversation.map(Into::into));
                let filter = RunFilter {
                    active,
                    completion,
                    search,
                    conversation,
                    limit: Some(limit),
                    before,
                    parent: parent.map(Into::into),
                    agent,
                };
                let show = |answer| {
                    let page = answer!(answer, Answer::Runs(page) => page);
                    runs(page.runs, "No runs.");
                    older("runs", page.before);
                    Ok(())
                };
                session.show(Query::Runs(filter), show).await
            }
            Self::Conversations(list) => list.run(session).await,
            Self::Cost { runs } if runs.is_empty() => session.show(Query::CostView, spending::totals).await,
            Self::Cost { runs } => {
                let runs = runs.into_iter().map(Into::into).collect();
                session.show(Query::RunCosts { runs }, spending::of_runs).await
            }
            Self::Plans => session.show(Query::Plans, team::plans).await,
            Self::Evidence { run } => {
                let run = or_latest(session, run).await?;
                session.show(Query::Evidence { run }, team::evidence).await
            }
            Self::Inbox { address } => session.show(Query::Inbox { address }, team::inbox).await,
            Self::Budgets => session.show(Query::Budgets, spending::budgets).await,
            Self::Skills(args) => usage::show(session, wire::UsageKind::Skills, args).await,
            Self::Mcp(args) => usage::show(session, wire::UsageKind::Mcp, args).await,
            Self::Shells => session.show(Query::Shells, spending::shells).await,
            Self::Ledger { run, kind, before } => {
                session
                    .show(Query::Ledger(LineFilter { run: run.map(Into::into), kind, before }), ledger)
                    .await
            }
            Self::Prompt { operation } => {
                let show = |answer| {
                    terminal::line(answer!(answer, Answer::Prompt(prompt) => prompt.body));
                    Ok(())
                };
                session.show(Query::Prompt { operation: operation.into() }, show).await
            }
            Self::Content { locator } => content(session, locator).await,
        }
    }
}

/// The latest run is one that no other run has started.
async fn or_latest(session: &mut Session, run: Option<String>) -> Result<RunId> {
    if let Some(run) = run {
        return Ok(run.into());
    }
    let filter = RunFilter { limit: Some(500), ..RunFilter::default() };
    let runs = answer!(session.query(Query::Runs(filter)).await?, Answer::Runs(all) => all.runs);
    match runs.into_iter().min_by_key(|run| run.parent.is_some()) {
        Some(latest) => Ok(latest.run),
        None => fail!(NotFound, "There are no runs yet. Try `abide ask hello`."),
    }
}

async fn content(session: &mut Session, locator: String) -> Result<()> {
    let mut offset = Some(0);
    while offset.is_some() {
        let page = answer!(session.query(Query::Content { locator: locator.clone().into(), offset }).await?, Answer::Content(page) => page);
        if session.json {
            terminal::json(&page)
        } else {
            terminal::write(terminal::inert(&page.text))
        }
        offset = page.next;
    }
    Ok(())
}

pub fn held(held: &Held) -> String {
    match held {
        Held::Approval => "waiting for approval".into(),
        Held::Message => "waiting for a message".into(),
        Held::Delegates => "waiting for its delegates".into(),
        Held::Control(control) => format!("held by {control}"),
        Held::Retry { at } => format!("retrying at {}", terminal::time(*at)),
        Held::Capacity => "waiting for a worker or for reserved budget".into(),
        Held::Background { .. } => "waiting for its background commands".into(),
        Held::Restore { .. } => "held since a restore".into(),
    }
}

pub fn state(run: &RunSummary) -> String {
    let waiting = run.waiting.as_ref().map(|reply| format!("waiting for {}", reply.on));
    run.completion
        .as_ref()
        .map(name_of)
        .or(run.held.as_ref().map(held))
        .or(waiting)
        .unwrap_or_else(|| "running".into())
}

fn runs(runs: Vec<RunSummary>, if_empty: &str) {
    let row = |run: RunSummary| {
        [
            run.run.to_string(),
            terminal::time(run.started),
            run.name.clone(),
            state(&run),
            run.turns.to_string(),
            spending::money(run.total.as_ref().unwrap_or(&run.cost)),
            terminal::brief(&run.task, 60),
        ]
    };
    terminal::table(
        ["run", "started", "by", "state", "turns", "cost", "task"],
        runs.into_iter().map(row),
        if_empty,
    );
}

fn ledger(answer: Answer) -> Result<()> {
    let page = answer!(answer, Answer::Ledger(page) => page);
    for Line { seq, t, author, kind, payload, .. } in page.lines {
        terminal::line(format!("{seq} {} {author} {kind} {payload}", terminal::time(t)));
    }
    older("lines", page.next);
    Ok(())
}

pub fn older(things: &str, cursor: Option<Seq>) {
    if let Some(cursor) = cursor {
        terminal::remark(format!("For older {things}, add --before {cursor}"));
    }
}

pub async fn status(session: &mut Session, dismiss: bool) -> Result<()> {
    let status = answer!(session.query(Query::Status).await?, Answer::Status(status) => status);
    session.print(Answer::Status(status.clone()), |_| {
        terminal::line(format!(
            "{} thinks with {}.",
            status.agent,
            status.model.as_deref().unwrap_or("no model yet")
        ));
        terminal::line(format!("Today: {}", cost(&status.today)));
        runs(status.active.clone(), "Nothing is running.");
        needs_you(&status);
        Ok(())
    })?;
    for notice in status.notices.iter().filter(|_| dismiss) {
        session.command(Wire::DismissNotice { notice: notice.id }).await?;
    }
    Ok(())
}

pub fn needs_you(status: &Status) {
    for hold in &status.holds {
        terminal::line(format!(
            "! A {} is in force on {}. To lift it: abide control lift {}",
            name_of(&hold.action),
            hold.target,
            hold.id
        ));
    }
    if let Some(held) = status.held {
        terminal::line(format!(
            "! Held since a restore: {}. See `abide held list`.",
            terminal::counted(held, "run")
        ));
    }
    if !status.approvals.is_empty() {
        terminal::line(format!(
            "! Waiting for your approval: {}. See `abide approvals`.",
            terminal::counted(status.approvals.len() as u64, "operation")
        ));
    }
    status.notices.iter().for_each(|notice| {
        terminal::line(format!(
            "! {} {}",
            terminal::time(notice.t),
            terminal::cured(&notice.text, notice.remedy.as_ref())
        ))
    });
}
