//! Finds the skills in a folder, however they are grouped.

use std::collections::{HashSet, VecDeque};
use std::path::Path;

use kernel::{Code, Failure};

use super::files::{Files, entries};
use super::{Flaw, Found, MAX_SOURCE_BYTES, MAX_SOURCE_ENTRIES, Skill, Store, Unloadable, guide, too_large};

const MAX_DEPTH: usize = 6;

/// Whether a link may bring in a skill's folder from elsewhere.
#[derive(Clone, Copy, PartialEq)]
pub enum Links {
    /// The owner's own folder, where installers keep such links.
    Anywhere,
    Inside,
}

/// Stores each skill under `root`. A folder with a SKILL.md is one skill, with all that lies in it.
pub fn gather(store: &Store, root: &Path, links: Links) -> Result<Found, Failure> {
    let unreadable = |error: std::io::Error| {
        Failure::new(Code::NotFound, format!("The folder {} cannot be read: {error}.", root.display()))
    };
    let source = root.canonicalize().map_err(unreadable)?;
    let (mut found, mut visited, mut bytes, mut seen) = (Found::default(), HashSet::new(), 0, 0);
    let mut pending = VecDeque::from([(".".to_owned(), root.to_owned(), 0)]);
    while let Some((place, folder, depth)) = pending.pop_front() {
        let Ok(real) = folder.canonicalize() else { continue };
        if links == Links::Inside && !real.starts_with(&source) || !visited.insert(real.clone()) {
            continue;
        }
        let names = match entries(&real) {
            Ok(names) => names,
            Err(error) if depth == 0 => return Err(unreadable(error)),
            Err(error) => {
                refuse(&mut found, place, Flaw::new(format!("The folder cannot be read: {error}.")));
                continue;
            }
        };
        seen += names.len();
        if names.iter().any(|name| name.eq_ignore_ascii_case(guide::FILE)) {
            let label = folder.file_name().or(real.file_name()).unwrap_or_default().to_string_lossy();
            let loaded = Files::read(&real, &source).and_then(|files| {
                (bytes, seen) = (bytes + files.bytes(), seen + files.0.len());
                Ok((admit(&found, &files, &label, &place)?, files))
            });
            match loaded {
                Ok((Some(skill), files)) => {
                    store.keep(&skill.digest, &files)?;
                    found.skills.push(skill);
                }
                Ok((None, _)) => {}
                Err(flaw) => refuse(&mut found, place, flaw),
            }
        } else if depth < MAX_DEPTH {
            for name in names.into_iter().filter(|name| real.join(name).is_dir()) {
                let below = real.join(&name);
                let place = if depth == 0 { name } else { format!("{place}/{name}") };
                pending.push_back((place, below, depth + 1));
            }
        }
        if bytes > MAX_SOURCE_BYTES || seen > MAX_SOURCE_ENTRIES {
            return Err(too_large());
        }
    }
    Ok(found)
}

/// `None` for a second copy: a repository often has one for each host that it supports.
fn admit(found: &Found, files: &Files, folder: &str, place: &str) -> Result<Option<Skill>, Flaw> {
    let guide = files.guide()?;
    let (name, digest) = (guide.name(folder)?, files.digest());
    match found.skills.iter().find(|other| other.name == name) {
        None => Ok(Some(Skill { name, description: guide.description, digest, place: place.into() })),
        Some(other) if other.digest == digest => Ok(None),
        Some(other) => {
            Err(Flaw::new(format!("The skill in {} is named {name} too. Rename one.", other.place)))
        }
    }
}

fn refuse(found: &mut Found, place: String, Flaw { line, cause }: Flaw) {
    found.unloadable.push(Unloadable { place, line, cause });
}
