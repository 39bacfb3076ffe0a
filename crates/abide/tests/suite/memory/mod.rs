//! Memory, materials, retrieval providers and forgetting.

mod forgetting;
mod languages;
mod materials;
mod providers;
mod real;
mod recall;
mod reranking;
mod upkeep;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use testkit::{Home, Response, Server, model};

use crate::site::*;

/// The files under a folder that hold these bytes, in any letter case.
pub fn files_with(folder: &Path, part: &str) -> Vec<PathBuf> {
    let inside = |entry: std::io::Result<std::fs::DirEntry>| match entry.unwrap().path() {
        path if path.is_dir() => files_with(&path, part),
        path => {
            let bytes = std::fs::read(&path).unwrap_or_default();
            Vec::from_iter(
                bytes.windows(part.len()).any(|it| it.eq_ignore_ascii_case(part.as_bytes())).then_some(path),
            )
        }
    };
    std::fs::read_dir(folder).unwrap().flat_map(inside).collect()
}

fn saved(home: &Home, name: &str, content: impl AsRef<[u8]>) -> String {
    let path = home.scratch.path().join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, content).unwrap();
    path.to_str().unwrap().into()
}

fn each(items: &Value, field: &str) -> Vec<String> {
    items.as_array().unwrap().iter().map(|item| text(&item[field])).collect()
}

impl Site {
    fn search(&self, words: &str, more: &[&str]) -> Value {
        self.json(&[&["memory", "search", words], more].concat())
    }

    fn found(&self, words: &str) -> Vec<String> {
        each(&self.search(words, &["--in", "memory"])["hits"], "text")
    }

    /// Has the agent remember it, and returns the memory's id and the run.
    fn told(&self, args: Value) -> (String, String) {
        let run = self.say(&call("remember", args));
        (self.reply_of(&run).trim_start_matches("Kept as ").trim_end_matches('.').into(), run)
    }

    fn last_request(&self) -> String {
        self.model.requests().pop().unwrap().text()
    }

    pub fn chat_of(&self, run: &str) -> String {
        text(&self.rounds(run)["opening"]["conversation"])
    }
}
