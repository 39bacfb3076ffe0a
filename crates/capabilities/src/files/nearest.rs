//! The names that a caller may have meant by a path that does not exist.

use std::io::ErrorKind;
use std::path::Path;

use kernel::{Failure, fail};

use super::walk::{Next, Walk, shown};
use super::workspace::{Workspace, explain};

const MAX_SEEN: usize = 10_000;
const MAX_NAMED: usize = 5;
const ALIKE: f64 = 0.6;

/// `base` goes before each name in the error.
pub fn require(files: &Workspace, path: &Path, base: &Path) -> Result<(), Failure> {
    match files.dir.metadata(path) {
        Ok(_) => return Ok(()),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
        Err(error) => return Err(explain(path, error)),
    }
    if path.to_str().is_some_and(|name| name.starts_with("memory_") && !name.contains(['.', '/'])) {
        fail!(
            NotFound,
            "That is no file, but the id of a fact. Its whole text stands beside the id, so answer from that. To change it, use remember with replaces."
        );
    }
    let (folder, mut near) = (path.parent().unwrap_or(Path::new("")), Vec::new());
    // Its own folder is looked at apart, since that may be ignored or lie deep.
    for from in [folder, Path::new("")].into_iter().skip(usize::from(folder.as_os_str().is_empty())) {
        let mut seen = 0;
        Walk { from, width: MAX_SEEN, ..Walk::of(files) }.each(|entry| {
            seen += 1;
            let likeness = likeness(path, &entry.path);
            if likeness >= ALIKE {
                near.push((likeness, entry.shown_under(base)));
            }
            Ok(match () {
                () if seen > MAX_SEEN => Next::Stop,
                () if entry.is_hidden() => Next::Pass,
                () => Next::Go,
            })
        })?;
    }
    near.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
    near.dedup();
    let (path, names) = (shown(&base.join(path)), near.into_iter().take(MAX_NAMED).map(|(_, name)| name));
    match names.collect::<Vec<_>>().join(", ") {
        names if names.is_empty() => fail!(NotFound, "{path} does not exist, nor does a name like it."),
        names => fail!(NotFound, "{path} does not exist. Nearest: {names}"),
    }
}

/// Mostly of the names without their extensions. The rest of the paths breaks ties.
fn likeness(wanted: &Path, found: &Path) -> f64 {
    let lower =
        |text: &std::ffi::OsStr| text.to_string_lossy().to_lowercase().chars().take(256).collect::<String>();
    let [a, b] = [wanted, found].map(|path| lower(path.file_stem().unwrap_or_default()));
    let holds = a.len().min(b.len()) >= 4 && (a.contains(&b) || b.contains(&a));
    match strsim::normalized_damerau_levenshtein(&a, &b).max(if holds { ALIKE } else { 0.0 }) {
        unlike if unlike < ALIKE => unlike,
        alike => {
            alike + strsim::normalized_levenshtein(&lower(wanted.as_ref()), &lower(found.as_ref())) / 10.0
        }
    }
}
