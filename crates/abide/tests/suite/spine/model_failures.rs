//! A model that cannot be used: what is retried, and what the person is told.

use std::net::{TcpListener, TcpStream};
use std::time::Duration;

use serde_json::json;
use testkit::model::{self, error, say};
use testkit::{Home, Response};

use super::{add_model, assert_has, each, go_on, items, turns};
use crate::home;

/// The run fails, with nothing on standard output. Standard error has one line, and then only commands.
#[track_caller]
fn complaint(home: &Home) -> String {
    let outcome = home.run(&["ask", "hi"]);
    assert_eq!((outcome.code, &*outcome.stdout), (Some(1), ""), "{outcome:?}");
    assert!(outcome.stderr.lines().skip(1).all(|line| line.contains(": abide ")), "{outcome:?}");
    outcome.stderr.lines().next().unwrap().into()
}

#[test]
fn a_wrong_key_and_an_unknown_model_each_give_one_sentence_and_no_retry() {
    for (status, said, advice) in [
        (401, "Incorrect API key provided", "no key was sent, so give it one"),
        (404, "The model does not exist", "check the model's id and address"),
    ] {
        let model = model::serve(move |_| error(status, said));

        let told = complaint(&home(&model));

        let server = &model.origin;
        assert_eq!(
            told,
            format!("error: The server at {server} answered HTTP {status} for scripted ({said}); {advice}.")
        );
        assert_eq!(model.requests().len(), 1);
    }
}

#[test]
fn an_unreachable_server_gives_one_sentence() {
    // The near end of a connection holds a port on which nobody can listen.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let held = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let origin = format!("http://{}", held.local_addr().unwrap());
    let home = home(&model::obedient());
    home.ok(&["init", "--api", "openai-chat", "--url", &format!("{origin}/v1"), "--model", "gone"]);
    home.ok(&["config", "set", "model.attempts", "2"]);

    let told = complaint(&home);

    assert_has(&told, &format!("error: Cannot reach {origin} (Connection refused"));
    assert_has(&told, "check that it is running");
}

#[test]
fn an_error_as_an_array_or_a_page_is_shown_with_its_status_and_its_words() {
    let page = "<html><head><style>p { color: red }</style></head><body><h1>Bad Gateway</h1></body></html>";
    for (reply, told) in [
        (
            Response::json(400, &json!([{ "error": { "message": "No such field" } }])),
            "HTTP 400 for scripted (No such field)",
        ),
        (Response::new(502, "text/html").send(page), "HTTP 502 for scripted (Bad Gateway)"),
    ] {
        let home = home(&model::serve(move |_| reply.clone()));
        home.ok(&["config", "set", "model.attempts", "1"]);

        assert_has(&complaint(&home), told);
    }
}

#[test]
fn a_retry_comes_no_earlier_than_it_was_asked_for() {
    let model = model::script([error(429, "Slow down").header("retry-after", "2"), say("Hello.")]);
    let home = home(&model);

    let answer = home.ask("hi");

    assert_eq!(answer["reply"], "Hello.");
    // The ledger's clock counts whole milliseconds.
    assert!(model.request(1).received - model.request(0).received >= Duration::from_millis(1999));
    assert_eq!(each(&turns(&home, &answer)[0]["notes"], "/refused/error/code"), json!(["E_MODEL_BUSY"]));
}

#[test]
fn a_wait_until_a_date_is_visible_and_outlives_a_restart_and_a_stop_ends_it() {
    const THEN: i64 = 4_102_444_800_000;
    let busy = error(503, "Overloaded").header("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT");
    let model = model::script([busy, say("Hello.")]);
    let home = home(&model);
    home.ok(&["config", "set", "model.attempts", "2"]);
    let host = home.serve();
    let run = home.detach("hi");
    host.socket().rounds_until(&run, |rounds| !items(&rounds["turns"][0]["notes"]).is_empty());
    drop(host);
    let _host = home.serve();

    assert!(
        home.query(json!({ "run": { "run": run } }))["held"]["retry"]["at"].as_i64().unwrap() >= THEN - 1000
    );
    assert_has(&home.ok(&["view", "rounds", &run]), "Trying again at");

    home.ok(&["stop", &run]);
    let stopped = home.wait(&run);
    assert_eq!((&stopped["completion"], model.requests().len()), (&json!("stopped"), 1));
    assert_eq!(go_on(&home, &stopped, "again")["reply"], "Hello.");
}

#[test]
fn a_broken_stream_is_retried_and_only_the_whole_reply_counts() {
    let broken = model::stream().event(&model::delta(json!({ "content": "Hel" }))).cut();
    let model = model::script([broken, say("Hello.")]);
    let home = home(&model);

    let answer = home.ask("hi");

    assert_eq!(answer["reply"], "Hello.");
    assert_eq!(model.request(0).body, model.request(1).body);
    assert_eq!(each(&turns(&home, &answer), "/estimated"), json!([true]));
}

#[test]
fn the_fallback_answers_when_the_first_model_cannot_and_is_recorded() {
    for (status, attempts) in [(500, 2), (402, 1), (401, 1)] {
        let (first, spare) =
            (model::serve(move |_| error(status, "No")), model::script([say("Spare here.")]));
        let home = home(&first);
        add_model(&home, "spare", "openai-chat", &spare, &[]);
        home.ok(&["config", "set", "model.fallback", "spare"]);
        home.ok(&["config", "set", "model.attempts", "2"]);

        let answer = home.ask("hi");

        let turn = &turns(&home, &answer)[0];
        assert_eq!((&answer["reply"], &turn["model"]), (&json!("Spare here."), &json!("spare")));
        assert_eq!((first.requests().len(), items(&turn["notes"]).len()), (attempts, attempts));

        assert_has(&complaint(&home), "the script has ended");
        assert_eq!(spare.requests().len(), 2);
    }
}
