//! What a real model needs for everyday work: what it is told, what it is offered, and what it is forgiven.

mod conversations;
mod halfway;
mod inputs;
mod long_chats;
mod own_choices;
mod own_terms;
mod profile;
mod prompt;
mod scripts;
mod small_models;
mod workspace;

use serde_json::{Value, json};
use testkit::{Request, model};

use crate::site::*;

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn system(request: &Request) -> String {
    text(&request.json()["messages"][0]["content"])
}

fn offered(request: &Request) -> Vec<String> {
    list(&request.json()["tools"]).iter().map(|tool| text(&tool["function"]["name"])).collect()
}

fn tool(name: &str, args: Value) -> String {
    format!("{name} {args}")
}

/// The id of that kind in a result.
fn id_in(result: &str, prefix: &str) -> String {
    let at = result.find(prefix).unwrap_or_else(|| panic!("no {prefix} in {result:?}"));
    result[at..at + prefix.len() + 18].into()
}

impl Site {
    fn newest_request(&self) -> Request {
        self.model.requests().pop().unwrap()
    }

    /// The first request of a new conversation.
    fn opening(&self) -> Request {
        self.reply("hi");
        self.newest_request()
    }

    #[track_caller]
    fn next(&self, earlier: &str, message: &str) -> String {
        self.reply_of(&self.say_after(earlier, message))
    }

    /// Returns a run that has ended.
    #[track_caller]
    fn begun(&self, message: &str) -> String {
        let run = self.say(message);
        self.reply_of(&run);
        run
    }

    /// The same server, under another name.
    fn another_model(&self, name: &str, options: &[&str]) {
        let url = format!("{}/v1", self.model.origin);
        self.ok(&[&["model", "add", name, "--api", "openai-chat", "--url", &url, "--model", name], options]
            .concat());
    }

    /// Returns the path of a new folder beside the workspace.
    fn folder_beside(&self, name: &str, files: &[(&str, &str)]) -> String {
        let folder = self.workspace.with_file_name(name);
        std::fs::create_dir_all(&folder).unwrap();
        files.iter().for_each(|(name, content)| std::fs::write(folder.join(name), content).unwrap());
        folder.to_str().unwrap().into()
    }
}

const SKILL: &str = "---\nname: tides\ndescription: Reads tide tables.\n---\nLook at the moon.\n";
