//! What the default program tells a model, and how it runs the model's calls.

use serde_json::{Value, json};
use testkit::model::{self, call, say};

use super::{SLOW, assert_has, each, eventually, exec, file, go_on, items, put, text, turns};
use crate::home;

#[test]
fn standing_instructions_and_agents_md_are_in_the_instructions() {
    let model = model::obedient();
    let home = home(&model);
    home.ok(&["agent", "set", "--instructions", "Answer in French."]);
    put(&home, "agents.md", "\u{feff}Use tabs.\r\nNo spaces.\r\n");

    home.ask("one");

    let instructions = model.request(0).json()["messages"][0]["content"].take();
    assert_has(text(&instructions), "# Standing instructions\nAnswer in French.");
    assert_has(text(&instructions), "\n\n# Instructions of the workspace\nUse tabs.\nNo spaces.");
}

#[test]
fn independent_calls_run_at_once_and_their_results_keep_their_order() {
    let meet = |me: &str, other: &str| json!({ "command": format!("touch {me}; until [ -e {other} ]; do sleep 0.02; done; printf {me}") });
    let home = home(&model::obedient());

    let answer = home.ask(&format!("exec {}\nexec {}", meet("a", "b"), meet("b", "a")));

    assert_eq!(answer["reply"], "a\nb");
}

#[test]
fn calls_on_the_same_file_keep_their_order() {
    let home = home(&model::obedient());

    let answer = home.ask(
        r#"write {"path":"n.txt","content":"one"}
edit {"path":"./n.txt","old":"one","new":"two"}
exec {"command":"cat n.txt; printf three > n.txt"}
read {"path":"n.txt"}"#,
    );

    assert!(text(&answer["reply"]).ends_with("\ntwo\nthree"), "{answer}");
}

#[test]
fn a_call_that_fails_gives_the_model_its_code_and_the_run_goes_on() {
    let home = home(&model::obedient());
    std::os::unix::fs::symlink(home.scratch.path(), home.workspace.join("out")).unwrap();

    let answer = home.ask(
        r#"teleport {}
read {"path":"missing"}
write {"path":"out/escaped","content":"x"}
write {"path":7}
workspace_instructions {}"#,
    );

    let codes = json!(["E_UNKNOWN_TOOL", "E_NOT_FOUND", "E_NOT_ALLOWED", "E_INVALID", "E_UNKNOWN_TOOL"]);
    assert_eq!(each(&turns(&home, &answer)[0]["calls"], "/code"), codes);
    assert_eq!(text(&answer["reply"]).lines().map(|line| line.split(':').next()).collect::<Value>(), codes);
    assert!(!home.scratch.path().join("escaped").exists());
}

#[test]
fn a_reply_with_too_many_calls_has_the_first_ones_run() {
    let calls = vec![("describe", json!({ "name": "read" })); 300];
    let model = model::script([model::calls(&calls), say("Done.")]);
    let home = home(&model);

    let answer = home.ask("go");

    assert_eq!((text(&answer["reply"]), items(&turns(&home, &answer)[0]["calls"]).len()), ("Done.", 128));
    assert_has(&model::last_text(&model.request(1)), "was not run");
}

#[test]
fn large_output_is_shortened_and_its_original_is_read_back_by_its_locator() {
    let model = model::obedient();
    let home = home(&model);
    let first = home.ask(r#"exec {"command":"seq 100000"}"#);
    let pinned = turns(&home, &first)[0]["calls"][0]["output"]["pinned"].take();
    let shown = text(&first["reply"]);
    assert!(shown.len() < 26_000 && shown.starts_with("1\n2\n") && shown.ends_with("\n100000\n"));
    assert_has(shown, text(&pinned));

    let read = format!("read {}", json!({ "path": pinned, "from_line": 50_000, "to_line": 50_001 }));

    assert_has(text(&go_on(&home, &first, &read)["reply"]), "50000\n50001\n");
    assert_eq!(home.ok(&["view", "content", text(&pinned)]).lines().count(), 100_000);
    assert!(text(&home.ask(&read)["reply"]).starts_with("E_NOT_FOUND"));
}

#[test]
fn a_second_conversation_is_answered_while_the_first_waits_on_a_command() {
    let model = model::serve(|request| if request.number == 0 { exec(SLOW) } else { model::obey(request) });
    let home = home(&model);
    let slow = home.detach("slow");
    eventually(|| !file(&home, "began").is_empty());

    assert_eq!(home.ask("quick")["reply"], "quick");

    assert!(home.rounds(&*slow)["closing"].is_null());
    put(&home, "go", "");
    assert_eq!(home.wait(&slow)["reply"], "finished\n");
}

#[test]
fn a_run_takes_500_turns_on_default_settings() {
    // A vendor's checks would read the whole conversation again on each turn.
    let model = testkit::Server::new(|request| match request.number {
        ..499 => call("read", json!({ "path": "note", "to_line": request.number + 1 })),
        _ => say("Done."),
    });
    let home = home(&model);
    put(&home, "note", "x");

    let answer = home.ask("go");

    assert_eq!((text(&answer["completion"]), model.requests().len()), ("done", 500));
    assert!(model.request(499).json()["max_tokens"].as_u64().unwrap() <= 64_000);
}

#[test]
fn a_write_does_not_undo_a_change_made_since_the_model_saw_the_file() {
    let site = crate::site::Site::new();
    let (read, write) = (r#"read {"path":"todo.md"}"#, r#"write {"path":"./todo.md","content":"mine"}"#);
    site.put("todo.md", "milk");
    let first = site.say(read);
    site.reply_of(&first);
    let next = |message: &str| site.reply_of(&site.say_after(&first, message));
    site.put("todo.md", "milk, eggs");

    next(r#"edit {"path":"todo.md","old":"milk","new":"tea"}"#);
    crate::site::assert_has(&next(write), "has changed since you last saw it");

    assert_eq!(next(read), "tea, eggs");
    next(r#"edit {"path":"todo.md","old":"tea","new":"jam"}"#);
    assert_eq!([next(write), next(write)], ["Wrote 4 bytes to ./todo.md, replacing what it held."; 2]);
}
