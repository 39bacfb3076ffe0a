//! `abide checkpoint`.

use kernel::{GitOid, fail, name_of};
use runtime::Result;
use wire::{Answer, Checkpoint, Command as Wire, Query};

use super::session::Session;
use super::{ask, view};
use crate::{answer, terminal};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the checkpoints, newest first
    List {
        /// Only this run's
        run: Option<String>,
        #[arg(long, value_name = "SEQ")]
        before: Option<i64>,
    },
    /// Show the files that a checkpoint or a whole run has changed
    #[command(
        after_help = "Examples:\n  abide checkpoint show run_… --patch\n  abide checkpoint show OID --since OID"
    )]
    Show {
        /// A checkpoint, or a run
        what: String,
        /// Compare with this checkpoint [default: the one before it in its run]
        #[arg(long, value_name = "OID")]
        since: Option<String>,
        /// Print the differences too
        #[arg(long, short)]
        patch: bool,
    },
    /// Make the workspace as it was at a checkpoint; this too can be undone
    Restore { oid: String },
}

impl Command {
    pub async fn run(self, session: &mut Session) -> Result<()> {
        let oid = |text: String| GitOid(text.trim().to_lowercase());
        match self {
            Self::List { run, before } => {
                session.show(Query::Checkpoints { run: run.map(Into::into), before }, list).await
            }
            Self::Restore { oid: to } => ask::direct(session, Wire::RestoreCheckpoint { oid: oid(to) }).await,
            Self::Show { what, since, patch } => {
                let (before, head) = span(session, oid(what)).await?;
                show(session, since.map_or(before, oid), head, patch).await
            }
        }
    }
}

async fn span(session: &mut Session, what: GitOid) -> Result<(GitOid, GitOid)> {
    if !what.0.starts_with("run_") {
        let commit =
            answer!(session.query(Query::Commit { oid: what }).await?, Answer::Commit(commit) => commit);
        return Ok((commit.previous.map_or_else(|| commit.oid.clone(), |previous| previous.oid), commit.oid));
    }
    let run = kernel::RunId(what.0);
    let first = answer!(session.query(Query::Rounds { run: run.clone(), before: Some(1), limit: None }).await?, Answer::Rounds(rounds) => rounds.opened_at);
    let all = answer!(session.query(Query::Checkpoints { run: Some(run.clone()), before: None }).await?, Answer::Checkpoints(page) => page.checkpoints);
    match first.zip(all.into_iter().next()) {
        Some((first, last)) => Ok((first, last.oid)),
        None => fail!(NotFound, "{run} has changed no file."),
    }
}

async fn show(session: &mut Session, base: GitOid, head: GitOid, patch: bool) -> Result<()> {
    let changes = answer!(session.query(Query::Changes { base: base.clone(), head: head.clone() }).await?, Answer::Changes(changes) => changes);
    let files = changes.files.clone();
    if !patch || files.is_empty() {
        return session.print(Answer::Changes(changes), |_| {
            let count = |lines: Option<u32>| lines.map_or("binary".into(), |lines| lines.to_string());
            let rows = files
                .into_iter()
                .map(|file| [name_of(&file.how), count(file.added), count(file.removed), file.path]);
            terminal::table(["how", "added", "removed", "file"], rows, "No file changed.");
            Ok(())
        });
    }
    for file in files {
        let print = |answer| {
            terminal::write(terminal::inert(&answer!(answer, Answer::Patch { patch } => patch)));
            Ok(())
        };
        session.show(Query::Patch { base: base.clone(), head: head.clone(), path: file.path }, print).await?;
    }
    Ok(())
}

fn list(answer: Answer) -> Result<()> {
    let row = |Checkpoint { oid, run, t, previous, .. }| {
        [
            oid.0,
            terminal::time(t),
            run.0,
            if previous.is_some() { "after a change" } else { "as the run found it" }.into(),
        ]
    };
    let page = answer!(answer, Answer::Checkpoints(page) => page);
    terminal::table(
        ["checkpoint", "time", "run", ""],
        page.checkpoints.into_iter().map(row),
        "No checkpoints.",
    );
    view::older("checkpoints", page.before);
    Ok(())
}
