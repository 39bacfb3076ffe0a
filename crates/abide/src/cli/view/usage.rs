//! How skills and MCP servers have been used.

use std::io::IsTerminal;

use kernel::{Millis, Seq, name_of};
use runtime::Result;
use wire::{
    Answer, DayCount, ExportFormat, McpServerUsage, Query, SkillUsageLine, SkillUse, UsageKind, VersionAuthor,
};

use super::older;
use crate::cli::session::Session;
use crate::cli::{named, skill};
use crate::{answer, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// Show each use of this one
    name: Option<String>,
    #[arg(long, value_name = "SEQ")]
    before: Option<Seq>,
    /// Print every use, as csv or jsonl
    #[arg(long, value_name = "FORMAT", value_parser = named::<ExportFormat>, conflicts_with_all = ["name", "before"])]
    export: Option<ExportFormat>,
}

pub(super) async fn show(
    session: &mut Session,
    what: UsageKind,
    Args { name, before, export }: Args,
) -> Result<()> {
    let each = name.is_some();
    match (export, what) {
        (Some(format), _) => print_export(session, what, format).await,
        (None, UsageKind::Skills) => {
            skill::current(session).await?;
            session.show(Query::SkillUsage { skill: name, before }, |answer| skills(answer, each)).await
        }
        (None, UsageKind::Mcp) => {
            session.show(Query::McpUsage { server: name, before }, |answer| servers(answer, each)).await
        }
    }
}

async fn print_export(session: &mut Session, what: UsageKind, format: ExportFormat) -> Result<()> {
    let mut after = None;
    loop {
        let page = answer!(session.query(Query::UsageExport { what, format, after }).await?, Answer::UsageExport(page) => page);
        // A file gets the exact bytes.
        match std::io::stdout().is_terminal() {
            true => terminal::write(terminal::inert(&page.body.replace("\r\n", "\n"))),
            false => terminal::write(&page.body),
        }
        after = page.next;
        if after.is_none() {
            return Ok(());
        }
    }
}

/// The uses, how many of them failed, and the last one's time.
fn totals(days: &[DayCount], last: Option<Millis>) -> [String; 3] {
    let sum = |of: fn(&DayCount) -> u32| days.iter().map(of).sum::<u32>().to_string();
    [sum(|day| day.count), sum(|day| day.failed), last.map_or("never".into(), terminal::time)]
}

fn skills(answer: Answer, each: bool) -> Result<()> {
    let all = answer!(answer, Answer::SkillUsage(all) => all.skills);
    let row = |line: &SkillUsageLine| {
        let [uses, failed, last] = totals(&line.per_day, line.uses.last().map(|it| it.at));
        let audit = line.held.first().map_or("removed".into(), |held| skill::audit(&held.audit));
        [line.name.clone(), uses, failed, last, line.versions.len().to_string(), audit]
    };
    terminal::table(
        ["skill", "uses", "failed", "last used", "versions", "audit"],
        all.iter().map(row),
        "No skills.",
    );
    for line in all.into_iter().filter(|_| each) {
        let version = |it: wire::SkillVersion| {
            let author = match it.author {
                VersionAuthor::Shelved { from, .. } => format!("installed from {from}"),
                VersionAuthor::OutsideShelf => "changed on an outside shelf".into(),
                VersionAuthor::Unrecorded => "found on an outside shelf".into(),
            };
            [it.digest, terminal::time(it.at), author]
        };
        let used = |SkillUse { run, resident, at, part, digest, outcome, .. }| {
            [
                terminal::time(at),
                run.0,
                resident.unwrap_or_default(),
                name_of(&outcome),
                digest.chars().take(8).collect(),
                part,
            ]
        };
        terminal::line("");
        terminal::table(["version", "since", ""], line.versions.into_iter().map(version), "");
        terminal::line("");
        terminal::table(
            ["used", "run", "by", "outcome", "version", "part"],
            line.uses.into_iter().map(used),
            "No uses.",
        );
        older("uses", line.before);
    }
    Ok(())
}

fn servers(answer: Answer, each: bool) -> Result<()> {
    let (all, mut rows) = (answer!(answer, Answer::McpUsage(all) => all.servers), Vec::new());
    for McpServerUsage { server, configured, tools } in &all {
        let label = match server {
            Some(label) if *configured => label.clone(),
            Some(label) => format!("{label} (removed)"),
            None => "(no server)".into(),
        };
        let row =
            |tool: &str, [uses, failed, last]: [String; 3]| [label.clone(), tool.into(), uses, failed, last];
        rows.extend(tools.is_empty().then(|| row("", totals(&[], None))));
        rows.extend(
            tools.iter().map(|it| row(&it.tool, totals(&it.per_day, it.uses.last().map(|last| last.at)))),
        );
    }
    terminal::table(["server", "tool", "uses", "failed", "last used"], rows, "No servers.");
    for tool in all.into_iter().flat_map(|server| server.tools).filter(|_| each) {
        let used = |it: wire::McpUse| {
            [terminal::time(it.at), it.run.0, it.resident.unwrap_or_default(), name_of(&it.outcome)]
        };
        terminal::line(format!("\n{}", tool.tool));
        terminal::table(["used", "run", "by", "outcome"], tool.uses.into_iter().map(used), "No uses.");
        older("uses", tool.before);
    }
    Ok(())
}
