//! From a message to its reply: runs, tools, models, crashes and the command line.

mod chat;
mod command_line;
mod compaction;
mod crashes;
mod default_program;
mod first_message;
#[cfg(target_os = "linux")]
mod first_run;
mod ledger;
mod local_model;
mod model_failures;
mod model_replies;
mod model_setup;
mod remedies;
mod sight;
mod steers;
mod steps;
mod terminal;

use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use testkit::{Home, Outcome, PATIENCE, Request, Response, Server, model};

/// A command that marks its start in `began`, and ends once the file `go` is there.
const SLOW: &str = "echo once >> began; until [ -e go ]; do sleep 0.02; done; echo finished";

fn exec(command: &str) -> Response {
    model::call("exec", json!({ "command": command }))
}

/// For what raises no event: a file that a command makes, or a process that ends.
#[track_caller]
fn eventually(holds: impl Fn() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < PATIENCE, "it never came to hold");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A file of the workspace, or nothing.
fn file(home: &Home, name: &str) -> String {
    std::fs::read_to_string(home.workspace.join(name)).unwrap_or_default()
}

fn put(home: &Home, name: &str, text: &str) {
    std::fs::write(home.workspace.join(name), text).unwrap();
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}

/// One field of each item.
fn each(list: &Value, pointer: &str) -> Value {
    items(list).iter().map(|item| item.pointer(pointer).cloned().unwrap_or_default()).collect()
}

/// A chat request's messages after the instructions, each as `role: content`.
fn dialogue(request: &Request) -> Vec<String> {
    let line = |message: &Value| {
        format!("{}: {}", text(&message["role"]), model::undated(message["content"].as_str().unwrap_or("…")))
    };
    items(&request.json()["messages"])[1..].iter().map(line).collect()
}

/// Another message in the conversation of an earlier answer.
fn go_on(home: &Home, earlier: &Value, message: &str) -> Value {
    home.run(&["ask", message, "--json", "--conversation", text(&earlier["conversation"])]).json()
}

fn turns(home: &Home, answer: &Value) -> Value {
    home.rounds(answer["run"].clone())["turns"].take()
}

fn add_model(home: &Home, name: &str, api: &str, server: &Server, more: &[&str]) {
    let url = format!("{}/v1", server.origin);
    home.ok(&[&["model", "add", name, "--api", api, "--url", &url, "--model", name], more].concat());
}

fn adopt(home: &Home, source: &str) {
    let path = home.scratch.path().join("program.ts");
    std::fs::write(&path, source).unwrap();
    home.ok(&["program", "adopt", path.to_str().unwrap()]);
}

fn press_ctrl_c(child: &std::process::Child) {
    kill_process(Pid::from_child(child), Signal::INT).unwrap();
}

#[track_caller]
fn assert_has(whole: &str, part: &str) {
    assert!(whole.contains(part), "{part:?} is not in {whole:?}");
}

#[track_caller]
fn assert_fails_with(outcome: &Outcome, part: &str) {
    assert_eq!(outcome.code, Some(1), "{outcome:?}");
    assert_has(&outcome.stderr, part);
}
