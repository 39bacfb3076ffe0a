//! `abide checkpoint`.

use kernel::checkpoint::{FileChange, How, Preview};
use kernel::{GitOid, fail, name_of};
use runtime::Result;
use wire::{Answer, Checkpoint, Command as Wire, Query, Reversible};

use super::session::Session;
use super::{ask, input, view};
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
    /// Reverse what an agent did in one change or a whole run, and keep later work
    Undo {
        /// The checkpoint after that change, or a run
        what: String,
        /// Do not ask first, at a terminal
        #[arg(long, short)]
        yes: bool,
    },
    /// Make the workspace as it was at a checkpoint; this too can be undone
    Restore {
        oid: String,
        /// Do not ask, and take your own later work too. With neither this nor a terminal, that work stays
        #[arg(long, short)]
        yes: bool,
    },
}

impl Command {
    pub async fn run(self, session: &mut Session) -> Result<()> {
        let oid = |text: String| GitOid(text.trim().to_lowercase());
        match self {
            Self::List { run, before } => {
                session.show(Query::Checkpoints { run: run.map(Into::into), before }, list).await
            }
            Self::Restore { oid: to, yes } => {
                let (to, mut from) = (oid(to), None);
                if yes || input::is_keyboard() {
                    from = Some(preview(session, Reversible::Restore(to.clone()), yes).await?);
                }
                let is_confirmed = from.is_some();
                ask::direct(session, Wire::RestoreCheckpoint { oid: to.clone(), from }).await?;
                let left = Query::Preview(Reversible::Restore(to));
                if !is_confirmed
                    && matches!(session.query(left).await, Ok(Answer::Preview(left)) if !left.yours.is_empty())
                {
                    terminal::remark("To take your own later work too, add --yes.");
                }
                Ok(())
            }
            Self::Undo { what, yes } => {
                let (what, undo) = match oid(what) {
                    GitOid(run) if run.starts_with("run_") => {
                        (Reversible::Run(run.clone().into()), Wire::UndoRun { run: run.into() })
                    }
                    oid => (Reversible::Change(oid.clone()), Wire::UndoCheckpoint { oid }),
                };
                if !yes && input::is_keyboard() {
                    preview(session, what, false).await?;
                }
                ask::direct(session, undo).await
            }
            Self::Show { what, since, patch } => {
                let (before, head) = span(session, oid(what)).await?;
                show(session, since.map_or(before, oid), head, patch).await
            }
        }
    }
}

/// Lists what would change, and asks. Returns the folder as it was listed.
async fn preview(session: &mut Session, what: Reversible, yes: bool) -> Result<GitOid> {
    let preview = answer!(session.query(Query::Preview(what)).await?, Answer::Preview(preview) => preview);
    confirm(&preview, yes).map(|()| preview.from)
}

pub fn confirm(Preview { files, yours, conflicts, unsaved, .. }: &Preview, yes: bool) -> Result<()> {
    for FileChange { how, path, .. } in files {
        let verb = match how {
            How::Added => "bring back",
            How::Modified => "change",
            How::Deleted => "delete",
        };
        terminal::remark(format!(
            "  {verb:10} {path}{}",
            if yours.contains(path) { "  (holds your own later work)" } else { "" }
        ));
    }
    for (paths, why) in
        [(conflicts, "has been changed since"), (unsaved, "is in no checkpoint")].iter().filter(|_| !yes)
    {
        paths.iter().for_each(|path| terminal::remark(format!("  leave      {path}  ({why})")));
    }
    if !yes && !files.is_empty() {
        input::confirm("Go ahead? It can be undone.")?;
    }
    Ok(())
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
            let rows = files.into_iter().map(|file| match file.unsaved {
                true => [
                    name_of(&file.how),
                    String::new(),
                    String::new(),
                    format!("{} (too large to save: this cannot be undone)", file.path),
                ],
                false => [name_of(&file.how), count(file.added), count(file.removed), file.path],
            });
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
