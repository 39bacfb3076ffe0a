use testkit::{Response, Server};

use super::*;

/// Another home, whose agent is the outside one.
fn with_a_peer() -> (Site, Site, impl Fn(Value) -> String) {
    let (site, other) = (Site::new(), Site::new());
    let url = other.host.url("");
    assert_eq!(site.pipe(&["secret", "set", "PEER"], &other.token("caller", "a2a")).code, Some(0));
    site.grant(&["secret_proxy", &format!("PEER@{url}"), "--when-marked"]);
    let ask = move |mut args: Value| {
        (args["url"], args["secret"]) = (format!("{url}/a2a").into(), "PEER".into());
        call("ask_agent", args)
    };
    (site, other, ask)
}

fn named_by(card: &'static str, answer: impl Fn(&Value) -> Response + Send + Sync + 'static) -> Server {
    Server::new(move |request| match request.path.as_str() {
        "/.well-known/agent-card.json" => Response::json(
            200,
            &json!({ "name": "x", "version": "1", "capabilities": {},
            "supportedInterfaces": [{ "url": card, "protocolBinding": "JSONRPC", "protocolVersion": "1.0" }] }),
        ),
        _ => answer(&request.json()),
    })
}

#[test]
fn a_task_is_handed_over_only_under_a_grant_and_its_result_is_outside_text() {
    let (site, other, ask) = with_a_peer();

    let run = site.say(&ask(json!({ "text": "A medlar for you" })));
    assert_eq!(
        site.approval(&run)["questions"][0]["need"],
        json!({ "right": "send", "object": other.host.url("") })
    );
    assert_eq!(other.runs().len(), 0);
    site.answer(&run, &["approve", "--always"]);

    assert_has(&site.reply_of(&run), "A medlar for you");
    assert_eq!(site.lines("run_marked").len(), 1);
    assert!(!site.last_prompt().contains("abide_"));
}

#[test]
fn an_outside_agents_question_can_be_answered_and_a_stop_cancels_its_task() {
    let (site, other, ask) = with_a_peer();
    site.grant(&["send", &other.host.url("")]);

    assert_has(
        &site.reply(&ask(json!({ "text": r#"question {"text":"Which?"}"# }))),
        "needs an answer before it goes on:\nWhich?",
    );
    let task = other.runs()[0]["run"].clone();
    assert_has(&site.reply(&ask(json!({ "text": "The left.", "task": task }))), "The left.");
    assert_eq!(other.runs().len(), 1);

    let polled = testkit::Gate::default();
    let seen = polled.clone();
    let slow = named_by("/rpc", move |call| {
        let state = if call["method"] == "CancelTask" { "TASK_STATE_CANCELED" } else { "TASK_STATE_WORKING" };
        let task = json!({ "id": "t1", "contextId": "c1", "status": { "state": state } });
        (call["method"] == "GetTask").then(|| seen.open());
        Response::json(
            200,
            &json!({ "jsonrpc": "2.0", "id": 1, "result": if call["method"] == "SendMessage" { json!({ "task": task }) } else { task } }),
        )
    });
    site.grant(&["send", &slow.origin]);
    let run = site.say(&call("ask_agent", json!({ "url": slow.origin, "text": "Take your time." })));
    polled.wait();
    site.ok(&["stop", &run]);
    slow.until(|all| all.iter().any(|it| it.text().contains(r#""CancelTask","params":{"id":"t1"}"#)));
}

#[test]
fn a_lost_answer_is_unknown_and_a_card_cannot_send_the_task_elsewhere() {
    let site = Site::new();
    let lost = named_by("/rpc", |_| Response::new(200, "application/json").send("{").cut());
    let moved = named_by("https://elsewhere.invalid/rpc", |_| page("never"));
    let refusing = named_by("/rpc", |_| Response::new(401, "text/plain"));
    let plain = Server::new(|_| page("No card."));

    for (server, told, calls) in [
        (&lost, "E_TOOL_OUTCOME_UNKNOWN", 2),
        (&moved, "names another origin", 1),
        (&refusing, "E_NOT_ALLOWED", 2),
        (&plain, "no card", 1),
    ] {
        site.grant(&["send", &server.origin]);
        assert_has(
            &site.reply(&call("ask_agent", json!({ "url": server.origin, "text": "Pay the bill." }))),
            told,
        );
        assert_eq!(server.count(), calls);
    }
}
