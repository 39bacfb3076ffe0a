//! `write`: makes, replaces or adds to a file.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use futures_util::future::BoxFuture;
use kernel::authority::{Need, Right};
use kernel::capability::{Contract, Descriptor, Effect, Intent, Offer, RenderIntent, ToolOutput};
use kernel::capability::{Traits, WorksOn};
use kernel::memory::Media;
use kernel::{Code, Failure, fail};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::contents::{changeable, encoded_like};
use super::workspace::Workspace;
use crate::documents::{self, Decoded};
use crate::{Capability, Invocation, arguments};

pub struct Write;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Args<'a> {
    path: &'a str,
    content: &'a str,
    append: Option<bool>,
    /// For programs: the `revision` that the file must still have, or "absent".
    if_revision: Option<&'a str>,
}

impl Contract for Write {
    fn descriptor(&self) -> &Descriptor {
        static DESCRIPTOR: LazyLock<Descriptor> = LazyLock::new(|| Descriptor {
            name: "write".into(),
            description: "Create or replace a workspace file. To add to its end, set append.".into(),
            input: arguments::schema::<Args>(),
            effect: Effect::Write { domain: "workspace".into() },
            render: RenderIntent::Diff,
            offer: Offer::Always,
            isolated: false,
            outside: false,
            traits: Traits::local(WorksOn::FileChange),
        });
        &DESCRIPTOR
    }

    fn intent(&self, args: &Value) -> Result<Intent, Failure> {
        super::intent(Right::Write, arguments::parse::<Args>(args)?.path)
    }

    fn usual_need(&self) -> Option<Need> {
        Some(Need::new(Right::Write, "*"))
    }

    fn usual_input(&self) -> Value {
        super::without_precondition(&self.descriptor().input)
    }
}

impl Capability for Write {
    fn invoke(&self, call: Invocation) -> BoxFuture<'_, Result<ToolOutput, Failure>> {
        let seen = call.seen.clone();
        super::in_workspace(call, move |workspace, args| write(&workspace, arguments::parse(args)?, seen))
    }
}

fn write(workspace: &Workspace, args: Args, seen: Option<String>) -> Result<ToolOutput, Failure> {
    let Args { path, content, append, if_revision } = args;
    if path.ends_with('/') {
        fail!(Invalid, "{path} names a folder. Name a file in it, and the folder will be made.");
    }
    if documents::media_named(path) == Some(Media::Office) {
        fail!(
            NotSupported,
            "Text would not open as {path}. Write a .md or .csv file, or make it with a command."
        );
    }
    let (writer, file) = (workspace.writer(), workspace.locate(path)?);
    let (now, size) = (workspace.stamp(&file), content.len());
    super::must_be_at(if_revision, now.as_deref(), path)?;
    let seen = seen.or(if_revision.map(Into::into));
    let (bytes, said, is_known) = match (&now, append) {
        (None, _) => (content.into(), format!("Wrote {size} bytes to {path}."), true),
        (Some(_), Some(true)) => {
            let before = changeable(workspace, &file)?;
            let bytes = encoded_like(&before, &appended(&before.text, content), path)?;
            // Adding shows the caller nothing of what others have changed.
            (bytes, format!("Added {size} bytes to the end of {path}."), seen == now)
        }
        (Some(_), _) if seen.is_some() && seen != now => fail!(
            Conflict,
            "{path} has changed since you last saw it, so nothing was written. Read it again first."
        ),
        (Some(_), _) => {
            let (bytes, remark) = replacing(workspace, &file, content)?;
            (bytes, format!("Wrote {size} bytes to {path}, replacing what it held.{remark}"), true)
        }
    };
    writer.replace(&file, &bytes[..])?;
    Ok(ToolOutput { stamp: workspace.stamp(&file).filter(|_| is_known), ..said.into() })
}

/// The place for a file that is dear to make, and so is checked first. Both of its functions block.
pub struct NewFile(Workspace, PathBuf);

impl NewFile {
    pub fn at(folder: PathBuf, path: &str, cancel: CancellationToken) -> Result<Self, Failure> {
        let workspace = Workspace::open(folder, cancel, None)?;
        let file = workspace.locate(path)?;
        let new = Self(workspace, file);
        new.must_be_free().map(|()| new)
    }

    fn must_be_free(&self) -> Result<(), Failure> {
        if self.0.dir.symlink_metadata(&self.1).is_ok() {
            fail!(Conflict, "{} exists already. Choose another name.", self.1.display());
        }
        Ok(())
    }

    pub fn write(&self, bytes: &[u8]) -> Result<(), Failure> {
        let writer = self.0.writer();
        self.must_be_free().and_then(|()| writer.replace(&self.1, bytes))
    }
}

/// The new content in the old one's encoding, or else a remark on that.
fn replacing(workspace: &Workspace, file: &Path, content: &str) -> Result<(Vec<u8>, String), Failure> {
    match changeable(workspace, file).map(|Decoded { encoding, .. }| encoding.encode(content)) {
        Ok(Ok(bytes)) => Ok((bytes, String::new())),
        Ok(Err(lacking)) => {
            Ok((content.into(), format!(" It is UTF-8 now, since Windows-1252 has no {lacking:?}.")))
        }
        // `read` shows a PDF as text, so a caller may take it for text.
        Err(failure)
            if failure.code == Code::NotSupported && documents::media_named(file) == Some(Media::Pdf) =>
        {
            Err(failure)
        }
        Err(_) => Ok((content.into(), String::new())),
    }
}

/// It starts on a new line, and the file keeps its line endings and its last one.
fn appended(text: &str, content: &str) -> String {
    let mut added = kernel::text::plain(content);
    if added.is_empty() || text.is_empty() {
        return [text, content].concat();
    }
    match text.ends_with('\n') {
        true if !added.ends_with('\n') => added.push('\n'),
        false if !added.starts_with('\n') => added.insert(0, '\n'),
        _ => {}
    }
    let crlf = text.rfind('\n').is_some_and(|at| text[..at].ends_with('\r'));
    [text, &if crlf { added.replace('\n', "\r\n") } else { added }].concat()
}
