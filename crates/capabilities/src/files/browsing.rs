//! The owner's look at a workspace. No path leads out of it, so a link that an agent has made shows nothing else.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use cap_std::fs::{Metadata, MetadataExt};
use kernel::files::{FileEntry, Looked};
use kernel::{Code, Failure, fail};
use tokio_util::sync::CancellationToken;

use super::contents::{Contents, contents};
use super::workspace::{Workspace, explain};

const MAX_ENTRIES: usize = 10_000;
const TEXT_BYTES: usize = 256 << 10;

fn place(root: PathBuf, path: &str) -> Result<(Workspace, PathBuf), Failure> {
    // If it cannot be made, opening it says why.
    let _ = std::fs::create_dir_all(&root);
    let files = Workspace::open(root, CancellationToken::new(), None)?;
    files.locate(path).map(|path| (files, path))
}

fn metadata(files: &Workspace, path: &Path) -> Result<Metadata, Failure> {
    files.dir.metadata(path).map_err(|error| match explain(path, error) {
        missing if missing.code == Code::NotFound => Failure::new(
            Code::NotFound,
            format!("{} is not in the workspace. It may have been moved or removed.", path.display()),
        ),
        other => other,
    })
}

fn entry(name: &Path, found: &Metadata) -> FileEntry {
    FileEntry {
        name: name.to_string_lossy().into(),
        bytes: (!found.is_dir()).then(|| found.len()),
        modified: found.mtime().saturating_mul(1000),
    }
}

/// It blocks. A document is converted only if its `text` is wanted.
pub fn look(root: PathBuf, path: &str, text: bool) -> Result<Looked, Failure> {
    let (files, path) = place(root, path)?;
    let (about, failed) = (metadata(&files, &path)?, |error| explain(&path, error));
    let mut found = Looked { entry: entry(&path, &about), entries: Vec::new(), text: None, more: false };
    if about.is_dir() {
        for child in files.dir.read_dir(&path).map_err(failed)?.take(MAX_ENTRIES + 1) {
            let (child, name) = child.map(|it| (it.metadata(), it.file_name())).map_err(failed)?;
            // A link is shown as what it leads to, if that is inside.
            let about = files.dir.metadata(path.join(&name)).or(child);
            found.entries.extend(about.ok().map(|about| entry(name.as_ref(), &about)));
        }
        found.more = found.entries.len() > MAX_ENTRIES;
        found.entries.truncate(MAX_ENTRIES);
        found.entries.sort_by_cached_key(|it| (it.bytes.is_some(), it.name.to_lowercase()));
    } else if text {
        found.text = match contents(&files, &path, |_| Ok(())) {
            Ok(Contents::Text(text)) => Some(text.with_note()),
            Ok(Contents::Long(file)) => {
                let mut start = Vec::new();
                file.take(TEXT_BYTES as u64 + 4).read_to_end(&mut start).map_err(failed)?;
                Some(String::from_utf8_lossy(&start).into())
            }
            Ok(Contents::Image(_)) | Err(_) => None,
        };
        if let Some(text) = &mut found.text {
            found.more = text.len() > TEXT_BYTES;
            text.truncate(text.floor_char_boundary(TEXT_BYTES));
        }
    }
    Ok(found)
}

pub fn open(root: PathBuf, path: &str) -> Result<File, Failure> {
    let (files, path) = place(root, path)?;
    metadata(&files, &path)?;
    files.open_file(&path).map(cap_std::fs::File::into_std)
}

pub fn put(root: PathBuf, path: &str, content: File, replace: bool) -> Result<(), Failure> {
    let (files, path) = place(root, path)?;
    let writer = files.writer();
    if !replace && files.dir.symlink_metadata(&path).is_ok() {
        fail!(Conflict, "{} is there already, and has been left as it is.", path.display());
    }
    writer.replace(&path, content)
}

/// A file or a link, or a folder that is empty.
pub fn remove(root: PathBuf, path: &str) -> Result<(), Failure> {
    let (files, path) = place(root, path)?;
    let (_turn, failed) = (files.writer(), |error| explain(&path, error));
    match files.dir.symlink_metadata(&path).map_err(failed)?.is_dir() {
        true => files.dir.remove_dir(&path).map_err(failed),
        false => files.dir.remove_file(&path).map_err(failed),
    }
}
