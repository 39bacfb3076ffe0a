//! What changed between two checkpoints.

use std::path::Path;

use git2::{Delta, Diff, DiffOptions, Patch, Repository};
use kernel::checkpoint::{FileChange, How};
use kernel::{Failure, GitOid, fail};

use super::{commit, failed, repository};

const MAX_PATCH_BYTES: usize = 1 << 20;

fn diff<'a>(
    repository: &'a Repository,
    base: &GitOid,
    head: &GitOid,
    options: &mut DiffOptions,
) -> Result<Diff<'a>, Failure> {
    let (base, head) = (
        commit(repository, base)?.tree().map_err(failed)?,
        commit(repository, head)?.tree().map_err(failed)?,
    );
    repository
        .diff_tree_to_tree(Some(&base), Some(&head), Some(options.include_typechange(true)))
        .map_err(failed)
}

pub fn changes(store: &Path, base: &GitOid, head: &GitOid) -> Result<Vec<FileChange>, Failure> {
    let repository = repository(store)?;
    let diff = diff(&repository, base, head, &mut DiffOptions::new())?;
    let change = |(index, delta): (usize, git2::DiffDelta)| {
        let text = Patch::from_diff(&diff, index)
            .map_err(failed)?
            .filter(|patch| !patch.delta().flags().is_binary());
        let lines = text.map(|patch| patch.line_stats()).transpose().map_err(failed)?;
        let (added, removed) = lines.map(|(_, added, removed)| (added as u32, removed as u32)).unzip();
        let how = match delta.status() {
            Delta::Added => How::Added,
            Delta::Deleted => How::Deleted,
            _ => How::Modified,
        };
        Ok(FileChange {
            path: String::from_utf8_lossy(delta.new_file().path_bytes().unwrap_or_default()).into(),
            how,
            added,
            removed,
        })
    };
    diff.deltas().enumerate().map(change).collect()
}

/// One file's unified diff, cut at 1 MiB.
pub fn patch(store: &Path, base: &GitOid, head: &GitOid, path: &str) -> Result<String, Failure> {
    let repository = repository(store)?;
    let diff = diff(
        &repository,
        base,
        head,
        DiffOptions::new().pathspec(path).map_err(failed)?.disable_pathspec_match(true),
    )?;
    let Some(mut patch) =
        (diff.deltas().len() > 0).then(|| Patch::from_diff(&diff, 0)).transpose().map_err(failed)?.flatten()
    else {
        fail!(NotFound, "{path} did not change between those checkpoints.");
    };
    let bytes = patch.to_buf().map_err(failed)?;
    Ok(String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_PATCH_BYTES)]).into())
}

pub fn parents(store: &Path, id: &GitOid) -> Result<Vec<GitOid>, Failure> {
    let repository = repository(store)?;
    Ok(commit(&repository, id)?.parent_ids().map(|parent| parent.to_string().into()).collect())
}
