//! Moving in from another agent host.

mod chats;
mod fuzz;
mod hermes;
mod models;
mod openclaw;
mod steps;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use testkit::{Home, Server, model};

/// A home, and the other program's folder beside it.
struct Move {
    home: Home,
    program: &'static str,
    folder: PathBuf,
}

impl Move {
    fn of(program: &'static str, files: &[(&str, &str)]) -> Self {
        Self::into(crate::bare_home(), program, files)
    }

    fn into(home: Home, program: &'static str, files: &[(&str, &str)]) -> Self {
        let folder = home.path.with_file_name(format!("copy of {program}"));
        let it = Self { home, program, folder };
        files.iter().for_each(|(path, text)| it.put(path, text));
        it
    }

    fn put(&self, path: &str, text: &str) {
        let path = self.folder.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    fn args<'a>(&'a self, more: &[&'a str]) -> Vec<&'a str> {
        [&["import", self.program, self.folder.to_str().unwrap()], more].concat()
    }

    #[track_caller]
    fn import(&self, more: &[&str]) -> Report {
        self.home.ok(&["config", "set", "server.listen", "127.0.0.1:0"]);
        let printed = self.home.ok(&self.args(&[more, &["--yes", "--json"]].concat()));
        assert!(
            !printed.contains("`abide ") && !printed.contains(": abide "),
            "a page shows these: {printed}"
        );
        Report(serde_json::from_str(&printed).unwrap())
    }

    /// Those for everyone, and those for the owner.
    fn instructions(&self, agent: usize) -> [String; 2] {
        let agent = self.home.query(json!("agents"))["agents"][agent].take();
        ["public_instructions", "instructions"].map(|field| agent[field].as_str().unwrap().into())
    }

    fn sources(&self) -> Vec<Value> {
        self.home.query(json!("sources"))["sources"].as_array().unwrap().clone()
    }

    #[track_caller]
    fn source(&self, task: &str) -> Value {
        let found = self.sources().into_iter().find(|it| it["task"].as_str().unwrap().contains(task));
        found.unwrap_or_else(|| panic!("no source has {task:?}"))
    }

    fn server(&self, label: &str) -> Value {
        self.home.query(json!({ "mcp_health": { "server": label } }))["servers"][0]["config"].clone()
    }

    fn secrets(&self) -> Vec<String> {
        texts(&self.home.query(json!("secrets"))["secrets"], "name")
    }

    fn skills(&self) -> Vec<String> {
        texts(&self.home.query(json!("skills"))["skills"], "name")
    }

    /// Each is private to the owner.
    fn memories(&self) -> Value {
        let page = self.home.query(json!({ "memories": {} }));
        let flat = |memory: &Value| {
            let latest = &memory["revisions"][0];
            assert_eq!(latest["audience"], "owner");
            json!({ "id": memory["id"], "kind": memory["kind"], "text": latest["text"], "at": latest["at"] })
        };
        page["memories"].as_array().unwrap().iter().map(flat).collect()
    }
}

#[derive(Debug)]
struct Report(Value);

impl Report {
    fn items(&self, state: &str) -> impl Iterator<Item = &Value> {
        self.0["items"].as_array().unwrap().iter().filter(move |item| item["state"] == state)
    }

    #[track_caller]
    fn says(&self, state: &str, name: &str, note: &str) {
        let fits = |item: &Value| item["name"] == name && item["note"].as_str().unwrap().contains(note);
        assert!(self.items(state).any(fits), "{name} is not {state} with {note:?}: {:#}", self.0);
    }
}

/// One field of each item, sorted.
fn texts(items: &Value, field: &str) -> Vec<String> {
    let mut texts: Vec<String> =
        items.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().into()).collect();
    texts.sort();
    texts
}

fn contents(path: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| contents(&entry.unwrap().path())).collect(),
        Err(_) => [(path.into(), std::fs::read(path).unwrap_or_default())].into(),
    }
}

fn skill(name: &str, body: &str) -> String {
    format!("---\nname: {name}\ndescription: For {name}.\n---\n{body}\n")
}
