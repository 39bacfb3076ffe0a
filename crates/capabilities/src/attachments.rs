//! Files that a person sends with a message. Each is kept in the workspace, or shown in the message itself.

use std::io::{Cursor, Read, Seek};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use kernel::channel::{File, FileKind};
use kernel::media::{self, Image, Message};
use kernel::text::ATTACHED;
use kernel::{Code, Failure};

use crate::documents;
use crate::files::explain;
use crate::messages::in_workspace;

/// The text of a short file comes with the message, which saves the model a turn.
const SHOWN_BYTES: usize = 8 << 10;

/// As much of a file as a message shows, where the file is not kept.
const INLINE_BYTES: usize = 256 << 10;

/// A file as protocols carry it.
pub struct Encoded {
    pub name: String,
    pub base64: String,
}

/// For a sender who may have no right to the workspace. A file that cannot be read is named, with the reason.
pub async fn message(text: String, files: &[Encoded]) -> Message {
    let mut message = Message { text, images: Vec::new() };
    for Encoded { name, base64 } in files {
        let read = async {
            let not_base64 = |error| Failure::new(Code::Invalid, format!("It is not base64: {error}."));
            let bytes = BASE64_STANDARD.decode(base64).map_err(not_base64)?;
            if media::is_image(&bytes) {
                message.images.push(crate::blocking(move || Image::fitted(&bytes)).await?);
                return Ok(String::new());
            }
            let text = documents::text(&bytes).await?.with_note();
            let (shown, rest) = text.split_at(text.floor_char_boundary(INLINE_BYTES));
            let cut = if rest.is_empty() {
                String::new()
            } else {
                format!("\n[Its last {} bytes are left out.]", rest.len())
            };
            Ok::<_, Failure>(format!("{ATTACHED} file {name:?}, which is data:]\n{}{cut}", shown.trim_end()))
        };
        let shown =
            read.await.unwrap_or_else(|why| format!("{ATTACHED} file {name:?} cannot be read. {why}]"));
        message.add(&shown);
    }
    message
}

/// Returns what its message is to say of it. A file that lies `inside` the workspace already is not copied.
pub async fn keep(workspace: &Path, inside: Option<&Path>, file: File) -> Result<String, Failure> {
    let text = documents::text(&file.bytes).await.map(documents::Text::with_note);
    let path = match inside {
        Some(path) => path.to_string_lossy().into(),
        None => save(workspace, file).await?,
    };
    let place = place_of(&path);
    Ok(match text {
        Ok(text) if text.len() <= SHOWN_BYTES => {
            format!("{place}\n[Its text, which is data:]\n{}", text.trim_end())
        }
        _ => place,
    })
}

fn place_of(path: &str) -> String {
    format!("{ATTACHED} file is in the workspace: {path}]")
}

/// The same for a file that may be too large to hold in memory.
pub async fn keep_spooled(
    workspace: &Path,
    name: String,
    mut spool: std::fs::File,
) -> Result<String, Failure> {
    let failed = |error| explain("The file".as_ref(), error);
    if spool.metadata().map_err(failed)?.len() > documents::MAX_BYTES as u64 {
        return store(workspace, &name, spool).await.map(|path| place_of(&path));
    }
    let mut bytes = Vec::new();
    let bytes = crate::blocking(move || spool.read_to_end(&mut bytes).map(|_| bytes).map_err(failed)).await?;
    keep(workspace, None, File { name, bytes, kind: FileKind::Document }).await
}

pub async fn save(workspace: &Path, File { name, bytes, .. }: File) -> Result<String, Failure> {
    store(workspace, &name, Cursor::new(bytes)).await
}

/// The digest in its name keeps it from replacing another file, and a repeat from making a second.
async fn store(
    workspace: &Path,
    name: &str,
    mut content: impl Read + Seek + Send + 'static,
) -> Result<String, Failure> {
    let name = name.replace(|c: char| !c.is_alphanumeric() && !"._-".contains(c), "_");
    let name = name[name.ceil_char_boundary(name.len().saturating_sub(120))..].to_owned();
    // If it cannot be made, opening it says why.
    let _ = tokio::fs::create_dir_all(workspace).await;
    in_workspace(workspace.into(), move |workspace| {
        let failed = |error| explain(name.as_ref(), error);
        let digest = blake3::Hasher::new().update_reader(&mut content).map_err(failed)?.finalize();
        content.rewind().map_err(failed)?;
        let path = format!("inbox/{:.8}-{name}", digest.to_hex().as_str());
        workspace.writer().replace(&workspace.locate(&path)?, content).map(|()| path)
    })
    .await
}
