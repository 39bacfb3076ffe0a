//! Changing a folder to match a checkpoint. Files are written through the folder's own handle, so no link
//! in it can lead a write outside.

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use cap_std::fs::{OpenOptions, OpenOptionsExt};
use git2::{Delta, DiffDelta, DiffFile, FileMode, Index, Oid, Repository};
use kernel::checkpoint::Checkpoints;
use kernel::team::WritePolicy;
use kernel::{Failure, GitOid, fail};
use tokio_util::sync::CancellationToken;

use super::walk::walk;
use super::{MAX_FILE_BYTES, Open, Tree, commit, failed, oid};

impl Tree {
    /// Makes this worktree a copy of `from` as that is now. Doing it again starts it afresh.
    pub(super) fn branch_from(&self, from: &Tree, cancel: &CancellationToken) -> Result<GitOid, Failure> {
        let (base, excludes) = from
            .open(cancel)
            .and_then(|from| Ok((from.checkpoint("Before a delegation")?, from.excludes())))?;
        self.remove_folder();
        std::fs::write(self.exclude_file(), excludes).map_err(failed)?;
        std::fs::create_dir_all(&self.folder).map_err(failed)?;
        let open = self.open(cancel)?;
        open.repository.reference(&self.reference(), oid(&base)?, true, "").map_err(failed)?;
        let files = commit(&open.repository, &base)?.tree().map_err(failed)?;
        open.write(None, files.id())?;
        // A file that is followed there is followed here, even if it has come to be ignored.
        Index::open(&self.index_file())
            .and_then(|mut index| index.read_tree(&files).and_then(|()| index.write()))
            .map_err(failed)?;
        Ok(base)
    }

    /// Writes the files of a checkpoint to a new folder, which has nothing more to do with this repository.
    pub fn export(&self, id: &GitOid, to: &Path, cancel: &CancellationToken) -> Result<(), Failure> {
        std::fs::create_dir_all(to).map_err(failed)?;
        let copy = Self { folder: to.into(), ..self.clone() };
        let open = copy.open(cancel)?;
        let files = commit(&open.repository, id)?.tree_id();
        open.write(None, files)
    }

    /// Ends this worktree, and returns the last checkpoint on its branch, which stays. With `as_checked`, that
    /// is the last one so far. Also names the files that are too large for one; if there are any, the folder stays too.
    pub(super) fn close(
        &self,
        as_checked: bool,
        cancel: &CancellationToken,
    ) -> Result<(GitOid, Vec<String>), Failure> {
        let mut huge = Vec::new();
        if self.index_file().exists() {
            let open = self.open(cancel)?;
            if !as_checked {
                open.checkpoint("A delegate's work")?;
            }
            walk(&open, None, &mut |path, found| {
                huge.extend((found.len() > MAX_FILE_BYTES).then(|| path.display().to_string()));
                Ok(())
            })?;
        }
        if huge.is_empty() {
            self.remove_folder();
        }
        let head = super::repository(&self.store)?.refname_to_id(&self.reference()).map_err(failed)?;
        Ok((head.to_string().into(), huge))
    }

    /// Merges what the policy allows of the changes from `base` to `head`. With `whole`, that must be all of them.
    pub(super) fn merge(
        &self,
        base: &GitOid,
        head: &GitOid,
        (write, whole): (WritePolicy, bool),
        cancel: &CancellationToken,
    ) -> Result<Checkpoints, Failure> {
        let open = self.open(cancel)?;
        let repository = &open.repository;
        let ((allowed, discarded), base_files) =
            (allowed(repository, base, head, write)?, commit(repository, base)?.tree_id());
        if whole && discarded > 0 && allowed != base_files {
            fail!(
                Conflict,
                "Its work passed with changes that its policy does not allow, and may not pass without them."
            );
        }
        if allowed == base_files {
            return Ok(Checkpoints { discarded, ..Checkpoints::default() });
        }
        let ours = open.checkpoint("Before a merge")?;
        let (tree, our_files) =
            (|id: Oid| repository.find_tree(id).map_err(failed), commit(repository, &ours)?.tree_id());
        let mut merged = repository
            .merge_trees(&tree(base_files)?, &tree(our_files)?, &tree(allowed)?, None)
            .map_err(failed)?;
        if merged.has_conflicts() {
            let conflicts = merged
                .conflicts()
                .map_err(failed)?
                .flatten()
                .filter_map(|conflict| conflict.their.or(conflict.our));
            let paths: Vec<String> =
                conflicts.take(100).map(|entry| String::from_utf8_lossy(&entry.path).into()).collect();
            fail!(Conflict, "Its work conflicts with other changes to {}.", paths.join(", "));
        }
        let files = merged.write_tree_to(repository).map_err(failed)?;
        open.files.still_wanted()?;
        open.write(Some(our_files), files)?;
        let after = open.commit(files, "Merge a delegate's work", Some(commit(repository, head)?))?;
        Ok(Checkpoints { changed: Some([ours, after]), discarded, ..Checkpoints::default() })
    }

    /// What was there becomes a checkpoint first, so a restore can be undone.
    pub(super) fn restore(&self, to: &GitOid, cancel: &CancellationToken) -> Result<Checkpoints, Failure> {
        let open = self.open(cancel)?;
        let wanted = commit(&open.repository, to)?.tree_id();
        let before = open.checkpoint("Before a restore")?;
        open.write(Some(commit(&open.repository, &before)?.tree_id()), wanted)?;
        let after = open.commit(wanted, &format!("Restore {to}"), None)?;
        Ok(Checkpoints { changed: Some([before, after]), ..Checkpoints::default() })
    }

    /// The index goes first, so that a crash cannot leave half a folder that passes for a whole one.
    pub(super) fn remove_folder(&self) {
        // What cannot be removed is only litter.
        let _ = (
            std::fs::remove_file(self.index_file()),
            std::fs::remove_dir_all(&self.folder),
            std::fs::remove_file(self.exclude_file()),
        );
    }
}

/// The files of `head`, but for the changes that the policy does not allow, and how many those are.
fn allowed(
    repository: &Repository,
    base: &GitOid,
    head: &GitOid,
    write: WritePolicy,
) -> Result<(Oid, u32), Failure> {
    let (base, head) = (
        commit(repository, base)?.tree().map_err(failed)?,
        commit(repository, head)?.tree().map_err(failed)?,
    );
    if write == WritePolicy::Full {
        return Ok((head.id(), 0));
    }
    let (diff, mut kept, mut discarded) = (
        repository.diff_tree_to_tree(Some(&base), Some(&head), None).map_err(failed)?,
        git2::build::TreeUpdateBuilder::new(),
        0,
    );
    for delta in diff.deltas() {
        let file = delta.new_file();
        let is_new = |path: &Path| {
            path.ancestors().all(|part| {
                base.get_path(part)
                    .ok()
                    .is_none_or(|old| part != path && old.filemode() == i32::from(FileMode::Tree))
            })
        };
        match file
            .path()
            .filter(|path| write == WritePolicy::Create && delta.status() == Delta::Added && is_new(path))
        {
            Some(path) => _ = kept.upsert(path, file.id(), file.mode()).map_err(failed)?,
            None => discarded += 1,
        }
    }
    Ok((kept.create_updated(repository, &base).map_err(failed)?, discarded))
}

impl Open<'_> {
    /// Makes the changes between two trees. A file that has no checkpoint is never overwritten.
    fn write(&self, from: Option<Oid>, to: Oid) -> Result<(), Failure> {
        let (tree, dir) = (|id: Oid| self.repository.find_tree(id).map_err(failed), &self.files.dir);
        let from = from.map(tree).transpose()?;
        let diff =
            self.repository.diff_tree_to_tree(from.as_ref(), Some(&tree(to)?), None).map_err(failed)?;
        for path in diff.deltas().filter_map(|delta| delta.new_file().path()) {
            let Ok(found) = dir.symlink_metadata(path) else { continue };
            let followed = from.as_ref().is_some_and(|from| from.get_path(path).is_ok());
            if !found.is_dir() && (!followed || found.len() > MAX_FILE_BYTES) {
                fail!(
                    Conflict,
                    "{} is in the way, and has no checkpoint because it is ignored or huge. Nothing was changed.",
                    path.display()
                );
            }
        }
        // A file that only changes keeps its owner and its permissions.
        let in_place = |delta: &DiffDelta| {
            delta.old_file().mode() == delta.new_file().mode() && delta.old_file().mode() != FileMode::Link
        };
        for old in diff
            .deltas()
            .filter(|delta| delta.status() != Delta::Added && !in_place(delta))
            .filter_map(|delta| delta.old_file().path())
        {
            dir.remove_file(old).map_err(failed)?;
            // Git keeps no empty folders. This stops at the first that is not empty.
            let _ = old.ancestors().skip(1).try_for_each(|folder| dir.remove_dir(folder));
        }
        // A new copy may be given up at any point. A change, once begun, is made whole.
        let whole = crate::files::Workspace::open(self.tree.folder.clone(), CancellationToken::new(), None)?;
        for delta in diff.deltas().filter(|delta| delta.status() != Delta::Deleted) {
            let (file, blob) =
                (delta.new_file(), self.repository.find_blob(delta.new_file().id()).map_err(failed)?);
            match file.path().filter(|_| in_place(&delta)) {
                Some(path) => whole.writer().replace(path, blob.content())?,
                None => self.create(&file, blob.content()).map_err(failed)?,
            }
            from.as_ref().map_or_else(|| self.files.still_wanted(), |_| Ok(()))?;
        }
        Ok(())
    }

    fn create(&self, file: &DiffFile, content: &[u8]) -> std::io::Result<()> {
        let (Some(path), dir) = (file.path(), &self.files.dir) else { return Ok(()) };
        path.parent().map_or(Ok(()), |folder| dir.create_dir_all(folder))?;
        let mode = match file.mode() {
            FileMode::Link => return dir.symlink_contents(OsStr::from_bytes(content), path),
            FileMode::BlobExecutable => 0o777,
            _ => 0o666,
        };
        // A crash leaves no half of a file under its name, and the next try replaces the draft.
        let draft = path.with_file_name(".abide-merge.tmp");
        let _ = dir.remove_file(&draft);
        dir.open_with(&draft, OpenOptions::new().write(true).create_new(true).mode(mode))?
            .write_all(content)?;
        dir.rename(&draft, dir, path)
    }
}
