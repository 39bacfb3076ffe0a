//! `/undo`: the changes that the last reply made to files. Typed again, it goes further back.

use std::collections::HashSet;

use kernel::checkpoint::Preview;
use kernel::{Code, ConversationId, RunId, fail};
use runtime::Result;
use wire::{Answer, Command, Query, Reversible, RunFilter};

use super::runs;
use crate::cli::session::Session;
use crate::cli::{ask, checkpoint};
use crate::{answer, terminal};

const RUNS_BACK: u32 = 100;

/// Returns what the agent is to be told with the next message, since it believes that its changes stand.
pub async fn last(
    session: &mut Session,
    conversation: ConversationId,
    undone: &mut HashSet<RunId>,
) -> Result<String> {
    let filter =
        RunFilter { conversation: Some(conversation), limit: Some(RUNS_BACK), ..RunFilter::default() };
    for run in runs(session, filter).await? {
        if undone.contains(&run.run) {
            continue;
        }
        let preview = match session.query(Query::Preview(Reversible::Run(run.run.clone()))).await {
            Err(failure) if failure.code == Code::NotFound => continue,
            answer => answer!(answer?, Answer::Preview(preview) => preview),
        };
        let Preview { files, conflicts, unsaved, .. } = &preview;
        if files.is_empty() && conflicts.is_empty() && unsaved.is_empty() {
            // It was undone before, and would look like a conflict once an earlier one is.
            undone.insert(run.run);
            continue;
        }
        terminal::remark(format!("To undo what was done for: {}", terminal::brief(&run.task, 70)));
        checkpoint::confirm(&preview, false)?;
        if files.is_empty() {
            undone.insert(run.run);
            fail!(Conflict, "None of that can be undone. Another /undo goes further back.");
        }
        ask::direct(session, Command::UndoRun { run: run.run.clone() }).await?;
        undone.insert(run.run);
        let paths = Vec::from_iter(files.iter().take(20).map(|file| file.path.as_str())).join(", ");
        let more = if files.len() > 20 { ", and more" } else { "" };
        return Ok(format!(
            "[I have undone the changes that you made for {:?}, in: {paths}{more}]",
            run.task
        ));
    }
    fail!(NotFound, "This conversation has no change to a file that can be undone.")
}
