//! `abide catalogue`.

use kernel::authority::Mode;
use runtime::Result;
use wire::{Answer, CatalogueEntry, CatalogueFilter, Query};

use super::session::Session;
use crate::{answer, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// Words to search for
    search: Vec<String>,
    /// Only the tools of this MCP server
    #[arg(long, value_name = "LABEL")]
    server: Option<String>,
    /// Whose grants count [default: the first agent]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
}

pub async fn run(session: &mut Session, Args { search, server, agent }: Args) -> Result<()> {
    let filter = CatalogueFilter { search: Some(search.join(" ")), server, agent };
    session.show(Query::Catalogue(filter), show).await
}

fn show(answer: Answer) -> Result<()> {
    let entries = answer!(answer, Answer::Catalogue { entries } => entries);
    let row = |entry: &CatalogueEntry| {
        let allowed = match entry.allowed {
            Some(Mode::Allow) => "yes",
            Some(Mode::Ask) => "asks",
            None | Some(Mode::Deny) => "no",
        };
        [
            format!("{}{}", entry.name, if entry.skill { " (skill)" } else { "" }),
            entry.registered.map_or("built in".into(), terminal::time),
            if entry.configured { "yes" } else { "no" }.into(),
            allowed.into(),
            entry.last_worked.map_or("never".into(), terminal::time),
            terminal::brief(&entry.brief, 70),
        ]
    };
    let header = ["name", "registered", "configured", "allowed", "last worked", ""];
    terminal::table(header, entries.iter().map(row), "Nothing matches.");
    let lacks: std::collections::BTreeSet<&String> = entries.iter().flat_map(|entry| &entry.lacks).collect();
    let cures = std::collections::BTreeSet::from_iter(
        entries.iter().flat_map(|entry| &entry.remedies).map(terminal::advice),
    );
    lacks.into_iter().chain(&cures).for_each(terminal::remark);
    Ok(())
}
