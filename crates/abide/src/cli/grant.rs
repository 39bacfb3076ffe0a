//! `abide grant`, and answering approvals.

use std::path::Path;

use kernel::authority::{Decision, Mode, Right, Terms};
use kernel::{Millis, name_of};
use runtime::Result;
use wire::{Answer, Command as Wire, Grant, GrantPreset, Query};

use super::session::Session;
use super::{agent, named};
use crate::{answer, terminal};

const RIGHTS: &str = "Rights, and their objects:
  read, write, exec    The workspace, and isolated commands in it
  network              A host that commands may reach, as pypi.org or *.example.org
  fetch ORIGIN         Reading from the web; * covers public addresses only
  send ORIGIN          HTTP calls that carry a body or may change something
  folder_read DIR      A folder outside the workspace, for commands; also folder_write
  secret_proxy NAME@ORIGIN   The host puts the secret in a header for that origin
  secret_release NAME  The value goes to one command's environment
  model NAME           Sending prompts to a model
  schedule             Alarms, schedules, watches, webhooks and concerns
  message CHANNEL      Replies and files through a channel
  recall, remember, forget   Searching memory, adding to it, and erasing from it
  remember profile     Only the memories that are in every prompt
  retrieval NAME       Sending queries to a retrieval provider outside
  mcp LABEL            An MCP server, or by its name one of its tools
  program              Adopting, rolling back and removing its own programs
  program instructions, program skill   Only changing its standing instructions, or its skills
  control              Stopping its own work
  control AGENT        Stopping that agent's work
  audit AGENT          Seeing what that agent has called, and reporting findings

Examples:
  abide grant add fetch http://localhost:3000
  abide grant add exec --ask
  abide grant add fetch https://tracker.example --deny
  abide grant add secret_proxy GITHUB_TOKEN@https://api.github.com --until 2h";

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the grants
    List,
    /// Give a grant
    #[command(after_help = RIGHTS)]
    Add {
        #[arg(value_parser = named::<Right>)]
        right: Right,
        #[arg(default_value = "*")]
        object: String,
        /// Ask each time
        #[arg(long)]
        ask: bool,
        /// Refuse this use, whatever else allows it
        #[arg(long, conflicts_with_all = ["ask", "when_marked", "no_delegates"])]
        deny: bool,
        /// Do not pass it on to delegates, or to runs that a signal starts
        #[arg(long)]
        no_delegates: bool,
        /// Do not ask even after the run has read outside text
        #[arg(long, conflicts_with = "ask")]
        when_marked: bool,
        /// When it ends: a span such as 2h or 7d, or an RFC 3339 time
        #[arg(long, value_name = "TIME", value_parser = super::input::time)]
        until: Option<Millis>,
        /// The agent, AGENT/MIND or person's id that holds it; with --deny, also a run [default: every agent]
        #[arg(long = "for", alias = "agent", value_name = "AGENT")]
        holder: Option<String>,
        /// What it is for
        #[arg(long)]
        purpose: Option<String>,
    },
    /// Take a grant back; it binds at once
    Revoke { grant: String },
    /// Replace the preset's grants with those of cautious, standard or trusting
    Preset {
        #[arg(value_parser = named::<GrantPreset>)]
        name: GrantPreset,
    },
}

impl Command {
    pub async fn run(self, session: &mut Session) -> Result<()> {
        match self {
            Self::List => session.show(Query::Grants, list).await,
            Self::Add { right, object, ask, deny, no_delegates, when_marked, until, holder, purpose } => {
                let object = if matches!(right, Right::FolderRead | Right::FolderWrite) {
                    agent::absolute(Path::new(&object))?
                } else {
                    object
                };
                let (holder, mode) = (
                    session.scope(holder.as_deref()).await?,
                    if deny {
                        Mode::Deny
                    } else if ask {
                        Mode::Ask
                    } else {
                        Mode::Allow
                    },
                );
                let granted = session
                    .command(Wire::Grant {
                        terms: Terms { holder, right, object, mode, when_marked, until, no_delegates },
                        purpose,
                    })
                    .await?;
                session.print(granted, |granted| {
                    terminal::line(answer!(granted, Answer::Granted { grant } => grant.0));
                    Ok(())
                })
            }
            Self::Revoke { grant } => {
                session.change(Wire::RevokeGrant { grant: grant.into() }, "Revoked.").await
            }
            Self::Preset { name } => {
                session
                    .change(
                        Wire::ApplyPreset { preset: name },
                        "Applied. `abide grant list` shows what it allows.",
                    )
                    .await
            }
        }
    }
}

fn list(answer: Answer) -> Result<()> {
    let row = |Grant { id, terms, purpose, preset, parent, .. }| {
        let mode = name_of(&terms.mode)
            + if terms.when_marked { ", even when marked" } else { "" }
            + if terms.no_delegates { ", not for delegates" } else { "" };
        let purpose = purpose.or(parent.map(|parent| format!("a part of {parent}")));
        let why = preset.map(|preset| format!("preset {}", name_of(&preset))).or(purpose).unwrap_or_default();
        [
            id.0,
            name_of(&terms.right),
            terms.object,
            mode,
            terms.holder.to_string(),
            terms.until.map(terminal::time).unwrap_or_default(),
            why,
        ]
    };
    let grants = answer!(answer, Answer::Grants(all) => all.grants);
    terminal::table(
        ["id", "right", "object", "mode", "holder", "until", "purpose"],
        grants.into_iter().map(row),
        "No grants. Start with `abide grant preset standard`.",
    );
    Ok(())
}

pub async fn approvals(session: &mut Session) -> Result<()> {
    let show = |answer| {
        let approvals = answer!(answer, Answer::Approvals { approvals } => approvals);
        for approval in &approvals {
            terminal::line(format!("{} in {}\n{}\n", approval.operation, approval.run, approval.question()));
        }
        terminal::remark(if approvals.is_empty() {
            "Nothing waits for approval."
        } else {
            "Answer with `abide approve OPERATION [--for-run | --always]` or `abide deny OPERATION`."
        });
        Ok(())
    };
    session.show(Query::Approvals, show).await
}

pub fn allowing(for_run: bool, always: bool) -> Decision {
    match (for_run, always) {
        (_, true) => Decision::AllowAlways,
        (true, false) => Decision::AllowForRun,
        (false, false) => Decision::AllowOnce,
    }
}

pub async fn decide(session: &mut Session, operation: String, decision: Decision) -> Result<()> {
    session
        .change(
            Wire::Decide { operation: operation.into(), decision },
            if decision == Decision::Deny { "Denied." } else { "Allowed." },
        )
        .await
}
