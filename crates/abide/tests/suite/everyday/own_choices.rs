//! A conversation's own folder and model.

use std::io::Write;
use std::process::Stdio;

use testkit::Outcome;

use super::*;

impl Site {
    fn run_in(&self, folder: &str, args: &[&str], input: &str) -> Outcome {
        let mut child = self.command(args).current_dir(folder).stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        Outcome::of(child)
    }

    fn models_asked(&self) -> Vec<String> {
        self.model.requests().iter().map(|request| text(&request.json()["model"])).collect()
    }
}

#[test]
fn here_works_in_the_current_folder_for_that_conversation_and_its_checkpoints() {
    let site = Site::new();
    let project = site.folder_beside("project", &[("AGENTS.md", "Use tabs."), ("a.txt", "old")]);
    let write = tool("write", json!({ "path": "a.txt", "content": "new" }));
    let in_project = || std::fs::read_to_string(format!("{project}/a.txt")).unwrap();

    let run = text(&site.run_in(&project, &["ask", "--here", &write, "--json"], "").json()["run"]);

    assert_has(&system(&site.newest_request()), "Use tabs.");
    assert_eq!((in_project(), site.file("a.txt")), ("new".into(), None));
    assert_eq!(site.next(&run, &exec("pwd")).trim(), project);
    site.reply(&tool("write", json!({ "path": "b.txt", "content": "mine" })));

    let first = site.query(json!({ "checkpoints": { "run": run } }))["checkpoints"].take();
    site.ok(&["checkpoint", "restore", &text(&list(&first).last().unwrap()["oid"])]);
    assert_eq!(
        (in_project(), site.file("a.txt"), site.file("b.txt")),
        ("old".into(), None, Some("mine".into()))
    );

    let around = site.run_in(site.scratch.path().to_str().unwrap(), &["ask", "--here", "hi"], "");
    assert_has(&around.stderr, "overlaps the home");
}

#[test]
fn a_chat_in_a_project_says_where_it_works_and_offers_that_folder() {
    let site = Site::new();
    let project = site.folder_beside("project", &[("Cargo.toml", "")]);

    let chat = site.run_in(&project, &["chat"], &format!("/here\n/new\n{}\n", exec("pwd")));

    assert_has(&chat.stderr, &format!("The agent works in {}.", site.workspace.display()));
    assert_has(&chat.stderr, &format!("To work in {project} instead, type /here"));
    assert_has(&chat.stdout, &project);
}

#[test]
fn a_model_is_chosen_for_one_conversation_alone() {
    let site = Site::new();
    site.another_model("other", &[]);

    let run = text(&site.json(&["ask", "one", "--model", "other"])["run"]);
    site.next(&run, "two");
    site.reply("three");
    site.pipe(&["chat"], "/model other\nfour\n/new\nfive\n/model default\nsix\n");
    site.reply("seven");

    assert_eq!(site.models_asked(), ["other", "other", "scripted", "other", "other", "scripted", "scripted"]);
    assert_has(&site.fails(&["ask", "hi", "--model", "none"]), "No model is named");
}

#[test]
fn a_helper_thinks_with_the_conversations_model() {
    let site = Site::new();
    site.another_model("other", &[]);

    site.ok(&["ask", &tool("delegate", json!({ "task": "Say hello" })), "--model", "other"]);

    assert!(site.models_asked().len() > 2 && site.models_asked().iter().all(|model| model == "other"));
}
