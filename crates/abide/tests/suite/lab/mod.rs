//! Trials, replay, suites, comparison and the adoption gate.

mod adoption;
mod cases;
mod comparison;
mod erasing;
mod fuzz;
mod isolation;
mod replay;
mod shipped;
mod trials;

use serde_json::{Value, json};
use testkit::{Request, Response, Server};

use crate::site::*;

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn instructions(request: &Request) -> String {
    text(&request.json()["messages"][0]["content"])
}

fn write(path: &str, content: &str) -> String {
    format!("write {}", json!({ "path": path, "content": content }))
}

/// A case that says one thing, and wants another in the reply.
fn case(name: &str, say: &str, reply: &str) -> Value {
    json!({ "name": name, "inputs": [{ "say": say }], "outcomes": [{ "reply": reply }] })
}

impl Site {
    /// Returns its path.
    fn scratch_file(&self, name: &str, content: &str) -> String {
        let path = self.scratch.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path.to_str().unwrap().into()
    }

    fn suite(&self, cases: &[Value]) -> String {
        self.scratch_file("cases.json", &json!({ "cases": cases }).to_string())
    }

    /// The exit status, and the evaluation.
    #[track_caller]
    fn evaluate(&self, cases: &[Value], options: &[&str]) -> (i32, Value) {
        let outcome = self.run(&[&["eval", "run", &self.suite(cases), "--json"], options].concat());
        (outcome.code.unwrap(), outcome.json())
    }

    /// The same server, under another name.
    fn add_model(&self, name: &str) {
        let url = format!("{}/v1", self.model.origin);
        self.ok(&["model", "add", name, "--api", "openai-chat", "--url", &url, "--model", name]);
        self.set("model.default", "scripted");
    }

    /// Returns the receiver of a new channel.
    fn add_channel(&self) -> Server {
        let receiver = Server::new(|_| Response::new(200, "text/plain"));
        add_webhook(self, &receiver);
        receiver
    }

    #[track_caller]
    fn chat(&self, trial: &str, message: &str) -> String {
        text(&self.json(&["trial", "chat", trial, message, "--new"])["reply"])
    }

    fn in_trial(&self, trial: &str, query: Value) -> Value {
        self.query(json!({ "in_trial": { "trial": trial, "query": query } }))
    }

    fn trial_names(&self) -> Vec<String> {
        list(&self.json(&["trial", "list"])["trials"]).iter().map(|trial| text(&trial["name"])).collect()
    }

    /// Puts the store in a state that only time or a crash could, and starts the host again.
    fn restart_with(&mut self, sql: &str) {
        self.kill();
        rusqlite::Connection::open(self.path.join("abide.db")).unwrap().execute_batch(sql).unwrap();
        self.host = self.home.serve();
    }

    fn trial_folders(&self) -> Vec<std::path::PathBuf> {
        let folder = self.path.with_file_name("home-work/trials");
        std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
    }
}
