//! The files of skills: reading them for a call, and looking at the outside shelves.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use capabilities::skills::Store;
use features::skills::calls::SkillPart;
use features::skills::{self, outside};
use kernel::capability::ToolOutput;
use kernel::skill::{Audit, FILE, Found, Unloadable};
use kernel::{Code, fail};
use serde_json::Value;
use tokio_util::sync::CancellationToken;
use wire::SkillFileAnswer;

use crate::{Result, Runtime, blocking};

const SCAN_EVERY: Duration = Duration::from_secs(60);
const FILES_NAMED: usize = 100;
const MAX_SHOWN_BYTES: usize = 256 << 10;

impl Runtime {
    pub(crate) fn skills(&self) -> Store {
        Store::new(skills::folder(&self.facts))
    }

    pub(crate) fn audit(&self, digest: &str) -> Result<Audit> {
        self.scrubbed(self.skills().audit(digest)?)
    }
}

pub(crate) async fn read(
    store: Store,
    part: SkillPart,
    args: Value,
    cancel: CancellationToken,
) -> Result<ToolOutput> {
    match part {
        SkillPart::Guide { name, digest, description, namesakes } => {
            let guide = blocking(move || guide(&store, &name, &digest, &description)).await?;
            Ok((namesakes.map_or(String::new(), |text| text + "\n\n") + &guide).into())
        }
        SkillPart::File { name, digest, path } => {
            let folder = (store.folder(&digest)?, name.clone());
            match capabilities::read_in(folder, path.clone(), args, cancel).await {
                Err(missing) if missing.code == Code::NotFound => {
                    fail!(NotFound, "In the skill, {missing}\nFor the workspace's, read ./{name}/{path}")
                }
                read => read,
            }
        }
    }
}

fn guide(store: &Store, name: &str, digest: &str, description: &str) -> Result<String> {
    let mut text = format!("The skill {name}: {description}\n");
    let mut files = store.files(digest)?;
    files.retain(|path| path != FILE);
    if !files.is_empty() {
        let more = files.split_off(files.len().min(FILES_NAMED));
        text += &format!(
            "Its folder is {}, where commands can read and run its files. To see one, read {name}/PATH: {}{}\n",
            store.folder(digest)?.display(),
            files.join(", "),
            if more.is_empty() { "" } else { ", and more" }
        );
    }
    Ok(format!("{text}\n{}", store.body(digest)?))
}

pub(crate) fn file(runtime: &Runtime, digest: &str, path: Option<&str>) -> Result<SkillFileAnswer> {
    let store = runtime.skills();
    let (text, files) = (store.read(digest, path.unwrap_or(FILE))?, store.files(digest)?);
    let mut answer = runtime.scrubbed(SkillFileAnswer { text, files })?;
    answer.text.truncate(answer.text.floor_char_boundary(MAX_SHOWN_BYTES));
    Ok(answer)
}

/// Records what the outside shelves hold now.
pub(crate) async fn scan(runtime: &Arc<Runtime>) -> Result<()> {
    // One look at a time, or an older one could be recorded over a newer.
    let _turn = runtime.scanning.lock().await;
    for path in runtime.read(|_, db| outside::paths(db)).await? {
        let (store, folder) = (runtime.skills(), path.clone());
        let found = runtime.scrubbed(match blocking(move || store.scan(Path::new(&folder))).await {
            Err(failure) if failure.code != Code::Storage => Found {
                skills: Vec::new(),
                unloadable: vec![Unloadable { place: ".".into(), line: None, cause: failure.message }],
            },
            found => found?,
        })?;
        runtime.write(move |cx| outside::seen(cx, &path, &found)).await?;
    }
    Ok(())
}

/// A run goes ahead with what was last seen, if the shelves cannot be looked at.
pub(crate) async fn try_scan(runtime: &Arc<Runtime>) {
    if let Err(failure) = scan(runtime).await {
        tracing::error!("The outside shelves of skills cannot be read: {failure}");
    }
}

pub(crate) async fn keep_scanning(runtime: Arc<Runtime>) {
    loop {
        try_scan(&runtime).await;
        tokio::time::sleep(SCAN_EVERY).await;
    }
}
