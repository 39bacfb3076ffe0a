//! From a folder to a git tree. A file is read again only if its size, times or inode have changed.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use cap_std::fs::{Metadata, MetadataExt};
use git2::build::TreeUpdateBuilder;
use git2::{Commit, FileMode, Index, IndexEntry, IndexTime, Oid};
use kernel::{Failure, fail};

use super::walk::{content, walk};
use super::{MAX_FILE_BYTES, Open, failed};

const MAX_FILES: usize = 200_000;
const MAX_NEW_BYTES: u64 = 2 << 30;
/// Some file systems keep times in whole seconds, so a file this fresh could change again unnoticed.
const FRESH_SECONDS: i64 = 2;

fn mode_of(found: &Metadata) -> Option<FileMode> {
    match (found.is_symlink(), found.is_file() && found.len() <= MAX_FILE_BYTES, found.mode() & 0o100) {
        (true, ..) => Some(FileMode::Link),
        (_, true, 0) => Some(FileMode::Blob),
        (_, true, _) => Some(FileMode::BlobExecutable),
        _ => None,
    }
}

fn times(found: &Metadata) -> (IndexTime, IndexTime) {
    let time = |seconds: i64, nanoseconds: i64| IndexTime::new(seconds as i32, nanoseconds as u32);
    (time(found.ctime(), found.ctime_nsec()), time(found.mtime(), found.mtime_nsec()))
}

fn is_unchanged(known: &IndexEntry, found: &Metadata) -> bool {
    ((known.ctime, known.mtime), known.file_size, known.ino)
        == (times(found), found.len() as u32, found.ino() as u32)
}

impl Open<'_> {
    fn store_file(&self, path: &Path, found: &Metadata) -> Result<Option<(Oid, FileMode)>, Failure> {
        self.files.still_wanted()?;
        let Some(mode) = mode_of(found) else { return Ok(None) };
        let bytes = match mode {
            FileMode::Link => {
                self.files.dir.read_link_contents(path).ok().map(|target| target.into_os_string().into_vec())
            }
            _ => content(&self.files, path),
        };
        bytes.map(|bytes| self.repository.blob(&bytes).map(|id| (id, mode)).map_err(failed)).transpose()
    }

    pub(super) fn scan(&self) -> Result<Oid, Failure> {
        let mut index = Index::open(&self.tree.index_file()).map_err(failed)?;
        let mut unseen: HashMap<Vec<u8>, IndexEntry> =
            index.iter().map(|mut entry| (std::mem::take(&mut entry.path), entry)).collect();
        let (mut changed, mut files, mut new_bytes) = (Vec::new(), 0, 0);
        walk(self, None, &mut |path, found| {
            files += 1;
            if unseen.remove(path.as_os_str().as_bytes()).is_none_or(|known| !is_unchanged(&known, found)) {
                new_bytes += mode_of(found).map_or(0, |_| found.len());
                changed.push((path.to_owned(), found.clone()));
            }
            if files > MAX_FILES || new_bytes > MAX_NEW_BYTES {
                fail!(
                    TooLarge,
                    "No checkpoint was made of {}: it holds over {MAX_FILES} files, or over {} GiB that is new. Leave some out with a .gitignore, or run: abide config set checkpoints off",
                    self.tree.folder.display(),
                    MAX_NEW_BYTES >> 30
                );
            }
            Ok(())
        })?;

        // As in git, a file that has a checkpoint is still followed once it is ignored.
        let mut dirty = false;
        for (path, known) in &unseen {
            let (path, dir) = (Path::new(OsStr::from_bytes(path)), &self.files.dir);
            let linked = path
                .ancestors()
                .skip(1)
                .any(|folder| dir.symlink_metadata(folder).is_ok_and(|found| found.is_symlink()));
            match dir.symlink_metadata(path).ok().filter(|found| !found.is_dir() && !linked) {
                Some(found) if is_unchanged(known, &found) => {}
                Some(found) => changed.push((path.to_owned(), found)),
                None => dirty |= index.remove(path, 0).is_ok(),
            }
        }

        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() as i64;
        // In order, each is added at the index's end.
        changed.sort_by(|(a, _), (b, _)| a.as_os_str().cmp(b.as_os_str()));
        for (path, found) in changed {
            let Some((id, mode)) = self.store_file(&path, &found)? else { continue };
            let (ctime, mtime) = if found.ctime() + FRESH_SECONDS < now {
                times(&found)
            } else {
                (IndexTime::new(0, 0), IndexTime::new(0, 0))
            };
            let (ino, file_size, path) =
                (found.ino() as u32, found.len() as u32, path.into_os_string().into_vec());
            let entry = IndexEntry {
                ctime,
                mtime,
                dev: 0,
                ino,
                mode: mode.into(),
                uid: 0,
                gid: 0,
                file_size,
                id,
                flags: 0,
                flags_extended: 0,
                path,
            };
            // Git refuses a few names, such as `git~1`. Those stay out.
            dirty |= index.add(&entry).is_ok();
        }
        let files = index.write_tree_to(&self.repository).map_err(failed)?;
        if dirty {
            index.write().map_err(failed)?;
        }
        Ok(files)
    }

    /// The files of `head`, with one of them as it is now. The next scan brings the index up to date.
    pub(super) fn scan_one(&self, head: &Commit, path: &str) -> Result<Oid, Failure> {
        let (path, files) = (
            self.files.dir.canonicalize(self.files.locate(path)?).map_err(failed)?,
            head.tree().map_err(failed)?,
        );
        let mut wanted = files.get_path(&path).is_ok();
        if !wanted {
            walk(self, Some(&path), &mut |_, _| {
                wanted = true;
                Ok(())
            })?;
        }
        let found = self.files.dir.symlink_metadata(&path).map_err(failed)?;
        match if wanted { self.store_file(&path, &found)? } else { None } {
            // That fails where a file has become a folder, or the other way round.
            Some((id, mode)) => TreeUpdateBuilder::new()
                .upsert(&path, id, mode)
                .and_then(|update| update.create_updated(&self.repository, &files))
                .or_else(|_| self.scan()),
            None => Ok(files.id()),
        }
    }
}
