//! The owner's own reading and writing of a workspace's files.

use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

use capabilities::checkpoints::Tree;
use capabilities::{attachments, browsing};
use engine::state::conversations::choices;
use engine::state::{agents, minds, runs};
use kernel::RunId;
use kernel::files::Looked;
use store::Db;

use crate::{Result, Runtime, blocking};

/// The folder that a run works in, or else an agent's workspace.
pub struct Whose {
    pub run: Option<RunId>,
    pub agent: Option<String>,
}

fn folder(runtime: &Runtime, db: &Db, Whose { run, agent }: &Whose) -> Result<PathBuf> {
    let Some(run) = run.as_ref().map(|run| runs::get(db, run)).transpose()? else {
        return Ok(agents::get(db, &minds::at(db, agent.as_deref())?.agent)?.workspace.into());
    };
    Ok(match run.worktree.as_ref().filter(|_| run.completion.is_none()) {
        Some(name) => Tree::worktree(runtime.checkpoints.clone(), name).folder,
        None => choices::workspace_of_run(db, &run)?.into(),
    })
}

pub(super) fn look(runtime: &Runtime, db: &Db, whose: &Whose, path: &str, text: bool) -> Result<Looked> {
    let mut looked = browsing::look(folder(runtime, db, whose)?, path, text)?;
    match (&mut looked.text, looked.more) {
        (Some(text), true) => runtime.vault.scrubber().cut_off(text),
        (Some(text), false) => runtime.vault.scrubber().in_place(text),
        (None, _) => {}
    }
    Ok(looked)
}

impl Runtime {
    async fn folder(self: &Arc<Self>, whose: Whose) -> Result<PathBuf> {
        self.read(move |runtime, db| folder(runtime, db, &whose)).await
    }

    pub async fn open_file(self: &Arc<Self>, whose: Whose, path: String) -> Result<File> {
        let root = self.folder(whose).await?;
        blocking(move || browsing::open(root, &path)).await
    }

    pub async fn put_file(
        self: &Arc<Self>,
        whose: Whose,
        path: String,
        content: File,
        replace: bool,
    ) -> Result<()> {
        let root = self.folder(whose).await?;
        blocking(move || browsing::put(root, &path, content, replace)).await
    }

    pub async fn remove_file(self: &Arc<Self>, whose: Whose, path: String) -> Result<()> {
        let root = self.folder(whose).await?;
        blocking(move || browsing::remove(root, &path)).await
    }

    /// Keeps a file for a message, and returns what the message is to say of it.
    pub async fn attach(self: &Arc<Self>, whose: Whose, name: String, content: File) -> Result<String> {
        attachments::keep_spooled(&self.folder(whose).await?, name, content).await
    }
}
