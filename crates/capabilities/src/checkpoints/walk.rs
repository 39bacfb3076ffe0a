//! The files that a checkpoint holds.

use std::io::Read;
use std::path::Path;

use cap_std::fs::Metadata;
use kernel::Failure;

use super::{MAX_FILE_BYTES, Open};
use crate::files::Workspace;
use crate::files::walk::{Next, Walk};

type Visit<'a> = &'a mut dyn FnMut(&Path, &Metadata) -> Result<(), Failure>;

/// With `only`, visits just that path. What cannot be read is passed over.
pub(super) fn walk<'a>(open: &'a Open, only: Option<&'a Path>, visit: Visit<'a>) -> Result<(), Failure> {
    Walk { excludes: &open.excludes(), ..Walk::of(&open.files) }.each(|entry| {
        if only.is_some_and(|only| !only.starts_with(&entry.path)) {
            return Ok(Next::Pass);
        }
        if let Some(found) = entry.found.metadata().ok().filter(|found| !found.is_dir()) {
            visit(&entry.path, &found)?;
        }
        Ok(Next::Go)
    })
}

/// Nothing, if it is too large or no regular file.
pub(super) fn content(files: &Workspace, path: &Path) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    files.open_file(path).ok()?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).ok()?;
    (bytes.len() as u64 <= MAX_FILE_BYTES).then_some(bytes)
}
