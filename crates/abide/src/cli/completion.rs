//! What Tab completes in the chat: its commands, and `@` with a path in the workspace.

use std::path::{Path, PathBuf};

use rustyline::completion::{Completer, Pair};
use rustyline::hint::Hinter;
use rustyline::{Context, Helper};

use crate::terminal;

/// A name that is not in the folder itself is looked for among so many entries below it.
const MAX_SEARCHED: usize = 20_000;
const MAX_FOUND: usize = 30;

#[derive(Default)]
pub struct Completion {
    /// Each with its arguments, and what it does.
    pub commands: &'static [(&'static str, &'static str)],
    pub workspace: PathBuf,
}

/// Where each word begins, and its text. A backslash keeps a space in its word.
fn words(line: &str) -> Vec<(usize, String)> {
    let (mut words, mut chars) = (vec![(0, String::new())], line.char_indices().peekable());
    while let Some((at, c)) = chars.next() {
        let last = words.len() - 1;
        match c {
            '\\' if chars.next_if(|(_, next)| *next == ' ').is_some() => words[last].1.push(' '),
            _ if c.is_whitespace() => words.push((at + c.len_utf8(), String::new())),
            _ => words[last].1.push(c),
        }
    }
    words
}

/// The files of the workspace that a message names as `@path`.
pub fn mentioned(line: &str, workspace: &Path) -> Vec<PathBuf> {
    let Ok(root) = workspace.canonicalize() else { return Vec::new() };
    let file =
        |path: &str| root.join(path).canonicalize().ok().filter(|it| it.starts_with(&root) && it.is_file());
    let mut all = Vec::new();
    for (_, word) in words(line) {
        let Some(path) = word.strip_prefix('@') else { continue };
        let found = file(path).or_else(|| file(path.trim_end_matches(|c: char| !c.is_alphanumeric())));
        all.extend(found.filter(|it| !all.contains(it)));
    }
    all
}

/// As a shell reads it.
pub fn with_home(path: &str) -> PathBuf {
    path.strip_prefix("~/")
        .zip(std::env::home_dir())
        .map_or_else(|| path.into(), |(rest, home)| home.join(rest))
}

/// The entries that go on from `typed`, in any letter case. A folder ends in a slash.
fn entries(root: &Path, typed: &str) -> Vec<String> {
    let (folder, start) = typed.split_at(typed.rfind('/').map_or(0, |slash| slash + 1));
    let fits = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let is_wanted = name.to_lowercase().starts_with(&start.to_lowercase())
            && (!name.starts_with('.') || !start.is_empty());
        is_wanted.then(|| format!("{folder}{name}{}", if entry.path().is_dir() { "/" } else { "" }))
    };
    std::fs::read_dir(root.join(with_home(folder))).into_iter().flatten().flatten().filter_map(fits).collect()
}

/// The files below `root` whose names hold `part`, but for those that git ignores.
fn search(root: &Path, part: &str) -> Vec<String> {
    let part = part.to_lowercase();
    let all =
        ignore::WalkBuilder::new(root).require_git(false).parents(false).build().take(MAX_SEARCHED).flatten();
    all.filter(|it| it.file_name().to_string_lossy().to_lowercase().contains(&part) && it.path().is_file())
        .filter_map(|it| Some(it.path().strip_prefix(root).ok()?.to_str()?.into()))
        .take(MAX_FOUND)
        .collect()
}

impl Completion {
    fn commands(&self, typed: &str) -> impl Iterator<Item = &(&'static str, &'static str)> {
        let typed = typed.to_lowercase();
        self.commands.iter().filter(move |(usage, _)| {
            typed.starts_with('/') && !typed.contains(' ') && usage.starts_with(&typed)
        })
    }
}

impl Completer for Completion {
    type Candidate = Pair;

    fn complete(&self, line: &str, cursor: usize, _: &Context) -> rustyline::Result<(usize, Vec<Pair>)> {
        let line = &line[..cursor];
        let (start, word) = words(line).pop().unwrap_or_default();
        let attached =
            line.split_once(' ').filter(|(name, _)| ["/file", "/image"].contains(&&*name.to_lowercase()));
        let (start, mut paths) = match (attached, word.strip_prefix('@')) {
            (Some((name, path)), _) => (name.len() + 1, entries(Path::new("."), path)),
            (_, Some(path)) if path.starts_with(['/', '~']) || path.contains("..") => (start, Vec::new()),
            (_, Some(path)) => {
                let near = entries(&self.workspace, path);
                (
                    start + 1,
                    if near.is_empty() && !path.is_empty() { search(&self.workspace, path) } else { near },
                )
            }
            _ => {
                let pair = |(usage, does): &(&str, &str)| Pair {
                    display: format!("{usage:18}{does}"),
                    replacement: usage.split_inclusive(' ').next().unwrap_or_default().into(),
                };
                return Ok((0, self.commands(line).map(pair).collect()));
            }
        };
        // The editor prints a name as it is, and an agent may have chosen it.
        paths.retain(|path| terminal::inert(path) == path.as_str() && !path.contains(char::is_control));
        paths.sort();
        let pair = |path: String| Pair {
            replacement: match (attached, path.ends_with('/')) {
                (Some(_), _) => path.clone(),
                (None, is_folder) => path.replace(' ', "\\ ") + if is_folder { "" } else { " " },
            },
            display: path,
        };
        Ok((start, paths.into_iter().map(pair).collect()))
    }
}

impl Hinter for Completion {
    type Hint = String;

    fn hint(&self, line: &str, cursor: usize, _: &Context) -> Option<String> {
        let (usage, _) = self.commands(line).next().filter(|_| cursor == line.len() && line.len() > 1)?;
        Some(usage.split(' ').next()?.get(line.len()..)?.into())
    }
}

impl rustyline::highlight::Highlighter for Completion {
    fn highlight_hint<'h>(&self, hint: &'h str) -> std::borrow::Cow<'h, str> {
        console::style(hint).dim().force_styling(true).to_string().into()
    }
}

impl rustyline::validate::Validator for Completion {}

impl Helper for Completion {}
