//! The chat, with its input from a pipe.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use serde_json::json;
use testkit::model::{self, delta, say};
use testkit::{Gate, Home, Outcome};

use super::{add_model, assert_fails_with, assert_has, dialogue, press_ctrl_c};
use crate::home;

fn open(home: &Home) -> Child {
    home.command(&["chat"]).stdin(Stdio::piped()).spawn().unwrap()
}

fn enter(chat: &mut Child, line: &str) {
    writeln!(chat.stdin.as_mut().unwrap(), "{line}").unwrap();
}

/// The next lines that the chat shows. An empty one follows each run.
fn shown(chat: &mut Child, count: usize) -> Vec<String> {
    BufReader::with_capacity(1, chat.stdout.as_mut().unwrap())
        .lines()
        .take(count)
        .map(Result::unwrap)
        .collect()
}

#[test]
fn lines_are_one_conversation_until_new() {
    let model = model::obedient();

    let chat =
        home(&model).pipe(&["chat"], "\u{feff}one\r\n\r\n/etc/hosts is a path\n/NEW\nthree\n/Quit\nfour\n");

    assert_eq!((chat.code, &*chat.stdout), (Some(0), "one\n\n/etc/hosts is a path\n\nthree\n\n"));
    assert_eq!(dialogue(&model.request(1)), ["user: one", "assistant: one", "user: /etc/hosts is a path"]);
    assert_eq!(dialogue(&model.request(2)), ["user: three"]);
}

#[test]
fn calls_and_markdown_are_shown_and_a_models_escapes_are_not_obeyed() {
    let model = model::script([super::exec("echo made"), say("# Done\n- **bold** \u{1b}[2J")]);

    let chat = home(&model).pipe(&["chat"], "go\n");

    assert_has(&chat.stdout, "→ exec echo made\n  exec exit 0\n  │ made\n");
    assert_has(&chat.stdout, "bold");
    assert!(!chat.stdout.contains('\u{1b}'), "{chat:?}");
}

#[test]
fn words_are_shown_as_they_come_and_ctrl_c_stops_the_run_but_not_the_chat() {
    let hung_up = Gate::default();
    let endless = model::stream().event(&delta(json!({ "content": "So far\n" }))).hang(&hung_up);
    let model = model::script([endless, say("Again.")]);
    let home = home(&model);
    let mut chat = open(&home);
    enter(&mut chat, "one");
    assert_eq!(shown(&mut chat, 1), ["So far"]);

    press_ctrl_c(&chat);

    hung_up.wait();
    enter(&mut chat, "two");
    assert_eq!(shown(&mut chat, 2), ["", "Again."]);
    assert_eq!(Outcome::of(chat).code, Some(0));
}

#[test]
fn a_model_that_only_thinks_is_asked_once_more_and_is_not_shown_as_silence() {
    let thought =
        || model::finish(model::stream().event(&delta(json!({ "reasoning_content": "Hm." }))), "stop");
    let model = model::script([thought(), say("Hello."), thought(), thought()]);
    let home = home(&model);

    assert_eq!(home.ok(&["ask", "hi"]), "Hello.");
    assert_has(&model::last_text(&model.request(1)), "Your last reply was empty");
    assert_has(&home.fails(&["ask", "hi"]), "empty reply twice");
}

#[test]
fn each_slash_command_does_what_help_says() {
    let (model, other) = (model::obedient(), model::script([say("The gist."), say("From the other.")]));
    let home = home(&model);
    add_model(&home, "other", "openai-chat", &other, &[]);
    let input = "/help\n/compact\none\n/cost\n/status\n/model\n/model other\n/compact\ntwo\n/stop\n/nope\n";

    let chat = home.pipe(&["chat"], input);

    for shown in
        ["/compact  ", "This conversation: ", "110 tokens", "*  scripted", "Compacted.", "From the other."]
    {
        assert_has(&chat.stdout, shown);
    }
    for complaint in ["has not begun", "Nothing is running", "There is no command /nope"] {
        assert_fails_with(&chat, complaint);
    }
    assert!(!chat.stdout.contains("The gist."));
    assert_eq!(dialogue(&other.request(1))[1..], ["user: two"]);
}

#[test]
fn resume_shows_the_latest_conversation_of_a_person_and_goes_on_with_it() {
    let model = model::obedient();
    let home = home(&model);
    assert_fails_with(&home.run(&["chat", "--resume"]), "no such conversation");
    home.ask("one");
    home.ok(&["model", "test"]);

    let chat = home.pipe(&["chat", "--resume"], "two\n");

    assert_eq!(chat.stdout, "› one\none\n\ntwo\n\n");
    assert_eq!(dialogue(&model.requests().pop().unwrap()), ["user: one", "assistant: one", "user: two"]);
}

#[test]
fn a_line_typed_after_the_host_has_gone_is_not_lost() {
    let home = home(&model::obedient());
    let host = home.serve();
    let mut chat = open(&home);
    enter(&mut chat, "one");
    assert_eq!(shown(&mut chat, 2), ["one", ""]);

    drop(host);

    enter(&mut chat, "two");
    let rest = Outcome::of(chat);
    assert_eq!((rest.code, rest.stdout.trim()), (Some(0), "two"));
}

#[test]
fn with_no_command_it_prints_the_workbenchs_address_and_opens_a_chat() {
    let home = home(&model::obedient());

    let chat = home.pipe(&[], "hi\n");

    assert!(
        chat.stdout.starts_with("Workbench: http://127.0.0.1:") && chat.stdout.ends_with("\nhi\n\n"),
        "{chat:?}"
    );
}
