//! The folder beside a home, into a backup and out of one. Agents write there meanwhile, so no link is followed.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use cap_std::fs::{Dir, MetadataExt, OpenOptions, OpenOptionsExt};
use rustix::fs::OFlags;
use tar::EntryType;

use super::{Archive, BESIDE, header};

/// Trials can be run again. The others are caches, and whatever a command or a server has kept of a secret.
const LEFT_BEHIND: [&str; 3] = ["trials", "private", "servers"];
const MAX_DEPTH: usize = 128;

/// `left_out` gets what cannot be read.
pub(super) fn pack(
    archive: &mut Archive<impl Write>,
    folder: &Path,
    left_out: &mut Vec<String>,
) -> io::Result<()> {
    match Dir::open_ambient_dir(folder, cap_std::ambient_authority()) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        dir => pack_within(archive, &dir?, BESIDE.as_ref(), left_out),
    }
}

fn pack_within(
    archive: &mut Archive<impl Write>,
    dir: &Dir,
    at: &Path,
    left_out: &mut Vec<String>,
) -> io::Result<()> {
    let mut names = dir.entries()?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
    names.retain(|name| at != Path::new(BESIDE) || !LEFT_BEHIND.iter().any(|behind| name == behind));
    // Git writes an object before whatever names it, so a repository is whole if its objects are read last.
    names.sort_by_key(|name| (name == "objects", name.clone()));
    for name in names {
        let path = at.join(&name);
        match open(dir, name.as_ref(), path.components().count()) {
            Ok(Some((header, Found::File(file)))) => archive.add(header, &path, file)?,
            Ok(Some((mut header, Found::Link(target)))) => {
                archive.0.append_link(&mut header, &path, target)?
            }
            Ok(Some((header, Found::Folder(inner)))) => {
                archive.add(header, &path, io::empty())?;
                pack_within(archive, &inner, &path, left_out)?;
            }
            Ok(None) => {}
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => left_out.push(format!("{}: {error}", path.display())),
        }
    }
    Ok(())
}

enum Found {
    File(cap_std::fs::File),
    Folder(Dir),
    Link(std::path::PathBuf),
}

/// Nothing for a pipe, a socket or a device.
fn open(dir: &Dir, name: &Path, depth: usize) -> io::Result<Option<(tar::Header, Found)>> {
    let found = dir.symlink_metadata(name)?;
    let header = |kind, mode: u32, size| header(kind, mode & 0o777, size, found.mtime());
    Ok(Some(if found.is_symlink() {
        (header(EntryType::Symlink, 0o777, 0), Found::Link(dir.read_link_contents(name)?))
    } else if found.is_dir() && depth > MAX_DEPTH {
        return Err(io::Error::other("it is nested too deeply"));
    } else if found.is_dir() {
        (header(EntryType::Directory, found.mode() | 0o700, 0), Found::Folder(dir.open_dir(name)?))
    } else if found.is_file() {
        // It may have become a pipe since.
        let file =
            dir.open_with(name, OpenOptions::new().read(true).custom_flags(OFlags::NONBLOCK.bits() as i32))?;
        (header(EntryType::Regular, found.mode(), file.metadata()?.len()), Found::File(file))
    } else {
        return Ok(None);
    }))
}

/// Moves in what is missing, and overwrites nothing. A folder that an agent works in is newer than its backup,
/// so one that is there stays exactly as it is.
pub(super) fn merge(from: &Path, to: &Path, within: &Path) -> io::Result<()> {
    let worked_in = within == Path::new("workspace")
        || ["workspaces", "checkpoints/worktrees"]
            .iter()
            .any(|parent| within.parent() == Some(parent.as_ref()));
    match to.symlink_metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => std::fs::rename(from, to),
        Ok(_) if worked_in || !to.is_dir() || !from.symlink_metadata()?.is_dir() => Ok(()),
        Ok(_) => std::fs::read_dir(from)?.try_for_each(|entry| {
            let name = entry?.file_name();
            merge(&from.join(&name), &to.join(&name), &within.join(&name))
        }),
        Err(error) => Err(error),
    }
}
