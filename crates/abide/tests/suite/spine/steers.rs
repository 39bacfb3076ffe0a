//! A later message, or a stop, at each moment of a run.

use serde_json::{Value, json};
use testkit::model::{self, say};
use testkit::{Gate, Home};

use super::{SLOW, dialogue, each, eventually, exec, file, go_on, put, text, turns};
use crate::home;

fn begin(home: &Home) -> Value {
    home.run(&["ask", "first", "--detach", "--json"]).json()
}

fn steer(home: &Home, begun: &Value, message: &str) {
    let run = home.ok(&["ask", message, "--detach", "--conversation", text(&begun["conversation"])]);
    assert_eq!(run, begun["run"]);
}

#[test]
fn a_message_before_the_first_step_goes_with_the_first() {
    let model = model::script([say("Both.")]);
    let home = home(&model);
    let host = home.serve();
    let mut socket = host.socket();
    let pause = socket.command(&json!({ "control": { "target": "home", "action": "pause" } }));
    let begun = begin(&home);

    steer(&home, &begun, "second");
    socket.command(&json!({ "lift": { "control": pause["control"]["id"] } }));

    assert_eq!(home.wait(text(&begun["run"]))["reply"], "Both.");
    assert_eq!(dialogue(&model.request(0)), ["user: first", "user: second"]);
}

#[test]
fn messages_during_the_last_reply_get_a_turn_of_their_own() {
    let gate = Gate::default();
    let model = model::script([say("One.").after(&gate), say("Two.")]);
    let home = home(&model);
    let begun = begin(&home);
    model.request(0);

    steer(&home, &begun, "second");
    steer(&home, &begun, "third");
    gate.open();

    assert_eq!(home.wait(text(&begun["run"]))["reply"], "Two.");
    assert_eq!(
        dialogue(&model.request(1)),
        ["user: first", "assistant: One.", "user: second", "user: third"]
    );
    assert_eq!(each(&turns(&home, &begun)[0]["notes"], "/arrived/said"), json!(["second", "third"]));
}

#[test]
fn a_message_never_comes_between_a_call_and_its_result() {
    let gate = Gate::default();
    let model = model::script([exec(SLOW).after(&gate), say("Done.")]);
    let home = home(&model);
    let begun = begin(&home);
    model.request(0);

    steer(&home, &begun, "while it is proposed");
    gate.open();
    eventually(|| !file(&home, "began").is_empty());
    steer(&home, &begun, "while it runs");
    put(&home, "go", "");

    assert_eq!(home.wait(text(&begun["run"]))["reply"], "Done.");
    assert_eq!(
        dialogue(&model.request(1))[1..],
        ["assistant: …", "tool: finished\n", "user: while it is proposed", "user: while it runs"]
    );
}

#[test]
fn a_message_after_the_end_starts_a_run_in_the_same_conversation() {
    let model = model::obedient();
    let home = home(&model);
    let first = home.ask("first");

    let second = go_on(&home, &first, "second");

    assert_ne!(second["run"], first["run"]);
    assert_eq!(dialogue(&model.request(1)), ["user: first", "assistant: first", "user: second"]);
}

#[test]
fn a_stop_between_a_call_and_its_result_leaves_the_conversation_whole() {
    let calls = [("exec", json!({ "command": SLOW })), ("write", json!({ "path": "after", "content": "x" }))];
    let model = model::script([model::calls(&calls), say("Still here.")]);
    let home = home(&model);
    let begun = begin(&home);
    eventually(|| !file(&home, "began").is_empty());

    home.ok(&["stop", text(&begun["run"])]);

    assert_eq!(go_on(&home, &begun, "second")["reply"], "Still here.");
    let results = &dialogue(&model.request(1))[2..4];
    assert!(results.iter().all(|result| result.starts_with("tool: E_CANCELLED")), "{results:?}");
    assert_eq!(file(&home, "after"), "");
}

#[test]
fn a_stop_in_the_middle_of_a_reply_hangs_up_and_leaves_the_conversation_whole() {
    let hung_up = Gate::default();
    let half = json!({ "tool_calls": [{ "index": 0, "id": "a", "function": { "name": "write", "arguments": "{" } }] });
    let model =
        model::script([model::stream().event(&model::delta(half)).hang(&hung_up), say("Still here.")]);
    let home = home(&model);
    let begun = begin(&home);
    model.request(0);

    home.ok(&["stop", text(&begun["run"])]);

    hung_up.wait();
    assert_eq!(go_on(&home, &begun, "second")["reply"], "Still here.");
    assert_eq!(dialogue(&model.request(1)), ["user: first", "user: second"]);
}
