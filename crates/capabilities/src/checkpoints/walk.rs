//! The files of a folder that are not ignored. No link is followed, and nothing but a regular file is read,
//! whatever a command swaps in meanwhile.

use std::io::Read;
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, Metadata};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use kernel::Failure;

use super::{MAX_FILE_BYTES, Open};
use crate::files::Workspace;

const MAX_DEPTH: usize = 64;

type Visit<'a> = &'a mut dyn FnMut(&Path, &Metadata) -> Result<(), Failure>;

struct Walk<'a> {
    files: &'a Workspace,
    only: Option<&'a Path>,
    visit: Visit<'a>,
    /// One for each folder on the way down. The last that has an opinion decides.
    rules: Vec<Gitignore>,
}

/// With `only`, visits just that path. What cannot be read is passed over.
pub(super) fn walk<'a>(open: &'a Open, only: Option<&'a Path>, visit: Visit<'a>) -> Result<(), Failure> {
    let (files, rules) = (&open.files, vec![rules_of(Path::new(""), &open.excludes())]);
    Walk { files, only, visit, rules }.folder(&files.dir, Path::new(""))
}

/// Nothing, if it is too large or no regular file.
pub(super) fn content(files: &Workspace, path: &Path) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    files.open_file(path).ok()?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).ok()?;
    (bytes.len() as u64 <= MAX_FILE_BYTES).then_some(bytes)
}

fn rules_of(folder: &Path, bytes: &[u8]) -> Gitignore {
    let mut rules = GitignoreBuilder::new(folder);
    for line in String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').lines() {
        // Git too passes over a line that is no pattern.
        let _ = rules.add_line(None, line);
    }
    rules.build().unwrap_or_else(|_| Gitignore::empty())
}

impl Walk<'_> {
    fn folder(&mut self, dir: &Dir, at: &Path) -> Result<(), Failure> {
        self.files.still_wanted()?;
        let ignore = content(self.files, &at.join(".gitignore"));
        self.rules.push(ignore.map_or_else(Gitignore::empty, |bytes| rules_of(at, &bytes)));
        for entry in dir.entries().into_iter().flatten().flatten() {
            let name = entry.file_name();
            let path: PathBuf = at.join(&name);
            let is_draft =
                name.to_str().is_some_and(|name| name.starts_with(".abide-") && name.ends_with(".tmp"));
            if name.eq_ignore_ascii_case(".git")
                || is_draft
                || self.only.is_some_and(|only| !only.starts_with(&path))
            {
                continue;
            }
            let Ok(found) = entry.metadata() else { continue };
            let mut opinions = self.rules.iter().rev().map(|rules| rules.matched(&path, found.is_dir()));
            if opinions.find(|opinion| !opinion.is_none()).is_some_and(|opinion| opinion.is_ignore()) {
                continue;
            }
            if !found.is_dir() {
                (self.visit)(&path, &found)?;
            } else if let Some(below) = entry.open_dir().ok().filter(|_| self.rules.len() <= MAX_DEPTH) {
                self.folder(&below, &path)?;
            }
        }
        self.rules.pop();
        Ok(())
    }
}
