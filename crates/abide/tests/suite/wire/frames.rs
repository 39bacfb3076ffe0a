use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use testkit::{Outcome, Socket, http, model};

use super::{assert_shows, each, post};
use crate::home;

#[test]
fn the_handshake_refuses_another_version_and_a_page_of_another_build() {
    let home = home(&model::obedient());
    let host = home.serve();
    let bearer = format!("Bearer {}", host.token);
    let schema = http::call("GET", &host.url("/api/schema"), &[("authorization", &bearer)], "").2;
    assert_eq!(schema, include_str!("../../../../../docs/wire.schema.json"));
    let hash: String = Sha256::digest(&schema).iter().map(|byte| format!("{byte:02x}")).collect();
    let greet = |frame: Value| {
        let mut socket = Socket::open(&host.address, &host.token);
        socket.send(&frame);
        (socket.receive(), socket)
    };

    for hello in [json!({ "wire_v": 1 }), json!({ "wire_v": 1, "schema": hash })] {
        assert_eq!(greet(json!({ "hello": hello })).0["welcome"]["wire_v"], 1);
    }
    for (frame, code) in [
        (json!({ "hello": { "wire_v": 2 } }), "E_NOT_SUPPORTED"),
        (json!({ "hello": { "wire_v": 1, "schema": "another" } }), "E_CONFLICT"),
        (json!({ "query": { "id": 1, "query": "status" } }), "E_INVALID"),
    ] {
        let (reply, socket) = greet(frame);
        assert_eq!(reply["refused"]["code"], code);
        socket.until_closed();
    }
}

#[test]
fn http_the_socket_and_the_command_line_give_the_same_answers() {
    let home = home(&model::obedient());
    let host = home.serve();
    let mut socket = host.socket();
    let (_, started) = post(&host, "command", &[], json!({ "say": { "text": "hi" } }));
    let run = started["started"]["run"].as_str().unwrap();
    socket.ended(run);

    for (query, status) in [
        (json!({ "rounds": { "run": run } }), 200),
        (json!("cost_view"), 200),
        (json!({ "rounds": { "run": "run_none" } }), 404),
        (json!({ "run_costs": { "runs": vec![run; 65] } }), 413),
    ] {
        let printed = home.run(&["query", &query.to_string()]);
        assert_eq!(printed.code, Some(i32::from(status != 200)));
        assert_eq!(post(&host, "query", &[], &query), (status, printed.json()));
        assert_eq!(socket.query(&query), printed.json());
    }
}

#[test]
fn a_command_with_a_key_is_done_once_by_any_route_and_across_a_restart() {
    let home = home(&model::obedient());
    let host = home.serve();
    let (key, say) = ([("idempotency-key", "k")], json!({ "say": { "text": "hi" } }));
    let mut socket = host.socket();

    (0..8).for_each(|id| socket.send(&json!({ "command": { "id": id, "key": "k", "command": say } })));

    let answers: Vec<Value> = (0..8).map(|_| socket.receive()["answer"]["answer"].take()).collect();
    assert!(answers[0]["started"].is_object() && answers.iter().all(|answer| *answer == answers[0]));
    drop(host);
    let host = home.serve();
    assert_eq!(post(&host, "command", &key, &say), (200, answers[0].clone()));
    assert_eq!(post(&host, "command", &key, json!({ "say": { "text": "other" } })).0, 409);
    assert_eq!(post(&host, "command", &[("idempotency-key", &"k".repeat(129))], &say).0, 400);
    assert_eq!(each(&home.query(json!({ "runs": {} }))["runs"], "task"), ["hi"]);
}

#[test]
fn a_refused_command_does_not_use_up_its_key() {
    let home = home(&model::obedient());
    let host = home.serve();
    let say = |text: &str| {
        post(&host, "command", &[("idempotency-key", "k")], json!({ "say": { "text": text } })).0
    };

    assert_eq!((say(" "), say("hi")), (400, 200));
}

#[test]
fn a_wrong_frame_is_answered_under_its_id_and_the_connection_goes_on() {
    let home = home(&model::obedient());
    let host = home.serve();
    let mut socket = host.socket();

    socket.send(&json!({ "command": { "id": 7, "kye": "k", "command": { "say": { "text": "hi" } } } }));
    let answer = socket.receive()["answer"].take();
    assert_eq!(answer["id"], 7);
    assert_shows(answer["answer"]["error"]["message"].as_str().unwrap(), &["unknown field `kye`"]);
    assert_eq!(socket.query(&json!("no_such_query"))["error"]["code"], "E_INVALID");
    socket.send(&json!([1]));
    assert_eq!(socket.receive()["refused"]["code"], "E_INVALID");
    socket.send(&json!({ "watch": { "run": "run_none", "after": 0 } }));
    assert_eq!(socket.receive()["refused"]["code"], "E_NOT_FOUND");

    assert_eq!(socket.query(&json!({ "runs": {} }))["runs"]["runs"], json!([]));
}

#[test]
fn a_frame_past_the_size_is_refused_before_it_has_been_sent() {
    let home = home(&model::obedient());
    let host = home.serve();
    let mut socket = host.socket();

    let (text_frame, masked_with_long_length, mask) = (0x81, 0xff, [0; 4]);
    let header =
        [&[text_frame, masked_with_long_length][..], &((8u64 << 20) + 1).to_be_bytes(), &mask].concat();
    socket.stream().write_all(&header).unwrap();

    assert_eq!(socket.receive()["refused"]["code"], "E_TOO_LARGE");
    socket.until_closed();
    let padded = |size: usize| post(&host, "query", &[], format!("\"status\"{}", " ".repeat(size - 8)));
    assert_eq!(padded(8 << 20).0, 200);
    let (status, answer) = padded((8 << 20) + 1);
    assert_eq!((status, &answer["error"]["code"]), (413, &"E_TOO_LARGE".into()));
}

#[test]
fn a_frame_past_the_depth_is_refused() {
    let home = home(&model::obedient());
    let host = home.serve();
    let set = |depth: usize| {
        format!(
            r#"{{"set_setting":{{"key":"time_zone","value":{}{}}}}}"#,
            "[".repeat(depth),
            "]".repeat(depth)
        )
    };

    let (status, answer) = post(&host, "command", &[], set(1_000_000));
    let over_socket = host.socket().command(&json!({ "set_setting": {
        "key": "time_zone", "value": (0..130).fold(json!(0), |inner, _| json!([inner])),
    } }));

    assert_eq!(status, 400);
    for answer in [answer, over_socket] {
        assert_shows(answer["error"]["message"].as_str().unwrap(), &["recursion limit"]);
    }
}

#[test]
fn the_example_client_sends_a_message_and_reads_its_rounds() {
    let home = home(&model::obedient());
    std::fs::write(home.workspace.join("note.txt"), "milk").unwrap();
    let _host = home.serve();
    let client = |message: &str| {
        let mut python = Command::new("python3");
        python.args([concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/client.py"), message]);
        python.env("ABIDE_HOME", &home.path).stdout(Stdio::piped()).stderr(Stdio::piped());
        Outcome::of(python.spawn().expect("this test needs python3"))
    };

    let (read, empty) = (client(r#"read {"path":"note.txt"}"#), client(" "));

    assert_eq!(read.code, Some(0), "{read:?}");
    assert_shows(
        &read.stdout,
        &["turn 1: null\n  answered: [\"read\", \"note.txt\"]\nturn 2: ", "milk", "\ndone: "],
    );
    assert_eq!(empty.code, Some(1));
    assert_shows(&empty.stderr, &["The message is empty"]);
}
