//! Searching a trial for text that the real home has erased.

use std::io::{self, ErrorKind};
use std::path::Path;

use aho_corasick::AhoCorasick;
use features::trials::inside;
use runtime::home::Home;
use runtime::{Result, bug};

/// A checkpoint is compressed, and erasing does not reach a skill.
const UNSEARCHED: &[&str] = &["checkpoints", "skills"];

pub struct Finder(AhoCorasick);

impl Finder {
    pub fn new(texts: &[String]) -> Result<Self> {
        AhoCorasick::builder().ascii_case_insensitive(true).build(texts).map(Self).map_err(bug)
    }

    /// What cannot be read may hold it.
    pub fn finds_in(&self, trial: &Home) -> bool {
        let stored = || inside::holds(&store::Store::reader(&trial.store())?, |text| self.0.is_match(text));
        trial.exists()
            && (stored().unwrap_or(true) || self.in_folder(&trial.beside(), UNSEARCHED).unwrap_or(true))
    }

    /// No link is followed.
    fn in_folder(&self, folder: &Path, skipped: &[&str]) -> io::Result<bool> {
        for entry in std::fs::read_dir(folder)? {
            let found = entry.and_then(|entry| match entry.file_type()? {
                _ if skipped.iter().any(|name| entry.file_name() == *name) => Ok(false),
                kind if kind.is_dir() => self.in_folder(&entry.path(), &[]),
                kind if kind.is_file() => {
                    let mut matches = self.0.stream_find_iter(std::fs::File::open(entry.path())?);
                    Ok(matches.next().transpose()?.is_some())
                }
                _ => Ok(false),
            });
            match found {
                Ok(false) => {}
                // A trial that runs may have just removed it.
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                found => return found,
            }
        }
        Ok(false)
    }
}
