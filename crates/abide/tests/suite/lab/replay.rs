use testkit::model;

use super::*;

/// Writes, runs a command, remembers, has two delegates write, and then reports. Any other task is obeyed.
fn busy(request: &Request) -> Response {
    let body = request.json();
    let said_by = |role| list(&body["messages"]).iter().filter(move |message| message["role"] == role);
    if !text(&said_by("user").next().unwrap()["content"]).starts_with("Do the rounds") {
        return model::obey(request);
    }
    let handbacks = said_by("user").filter(|it| text(&it["content"]).contains("[A handback")).count();
    match said_by("assistant").count() {
        0 => model::call("write", json!({ "path": "log.txt", "content": "one\n" })),
        1 => model::calls(&[
            ("exec", json!({ "command": "echo two >> log.txt; echo $$ $RANDOM; pwd" })),
            ("call", json!({ "name": "remember", "args": { "text": "The rounds were done" } })),
        ]),
        2 => model::calls(&["a.txt", "b.txt"].map(|path| ("delegate", json!({ "task": write(path, "x") })))),
        _ if handbacks < 2 => model::say("NO_REPLY"),
        _ => model::say(&format!("All done, at request {}.", request.number)),
    }
}

fn files(site: &Site) -> Vec<(std::ffi::OsString, Vec<u8>)> {
    let entries = std::fs::read_dir(&site.workspace).unwrap().map(Result::unwrap);
    let mut files: Vec<_> =
        entries.map(|entry| (entry.file_name(), std::fs::read(entry.path()).unwrap())).collect();
    files.sort();
    files
}

#[test]
fn a_replay_gives_the_same_reply_calls_no_model_and_touches_nothing() {
    let site = Site::with(model::serve(busy));
    let receiver = site.add_channel();
    let source = site.json(&["schedule", "add", "Do the rounds", "--at", "1h"])["id"].take();
    site.ok(&["command", &json!({ "fire_source": { "source": source } }).to_string()]);
    let sent = receiver.until(|all| all.iter().any(|it| it.text().contains("All done"))).len();
    let runs = site.query(json!({ "runs": {} }));
    let run = text(
        &list(&runs["runs"]).iter().find(|run| text(&run["task"]).starts_with("Do the rounds")).unwrap()["run"],
    );
    let reply = site.reply_of(&run);
    assert_eq!(files(&site).len(), 3);
    std::fs::remove_file(site.workspace.join("a.txt")).unwrap();
    let real = || {
        (
            site.model.count(),
            files(&site),
            site.query(json!({ "memories": {} })),
            site.status()["today"].take(),
        )
    };
    let before = real();

    let replayed = site.json(&["trial", "replay", &run]);

    assert_eq!((&replayed["reply"], &replayed["not_covered"]), (&json!(reply), &json!([])), "{replayed}");
    assert_eq!((&replayed["kind"], &replayed["model_calls"]), (&json!("replay"), &json!(0)));
    assert_eq!(real(), before);
    assert_eq!(receiver.count(), sent);
    let trial = text(&replayed["trial"]);
    assert_eq!(site.json(&["trial", "show", &trial])["outputs"][0]["text"], reply);
    let delegates = site.in_trial(&trial, json!({ "runs": { "parent": replayed["run"] } }));
    assert_eq!(
        list(&delegates["runs"]).iter().map(|run| &run["completion"]).collect::<Vec<_>>(),
        ["done", "done"]
    );
    assert_eq!(site.json(&["trial", "diff", &trial])["first"], Value::Null);
}

#[test]
fn a_later_run_replays_with_its_history_its_memories_and_its_question() {
    let site = Site::new();
    let first = site.say(&call("remember", json!({ "text": "A question about the boiler is open" })));
    site.reply_of(&first);
    let run = site.say_after(&first, &call("question", json!({ "text": "Which boiler?" })));
    site.held(&run, |held| held == "message");
    site.say_after(&first, "The old one");
    let reply = site.reply_of(&run);
    site.ok(&["agent", "set", "--instructions", "Speak French."]);
    let calls = site.model.count();

    let replayed = site.json(&["trial", "replay", &run]);

    assert_eq!((&replayed["reply"], &replayed["not_covered"]), (&json!(reply), &json!([])), "{replayed}");
    assert_eq!((&replayed["same_reply"], site.model.count()), (&json!(true), calls));
}

#[test]
fn a_replay_says_what_it_cannot_cover() {
    let site = Site::new();
    site.reply(&call("remember", json!({ "text": "The boiler is in the attic" })));
    let memory = site.query(json!({ "memories": {} }))["memories"][0]["id"].take();
    // The host answers this from its own store, which in a trial has no such memory.
    let run = site.say(&call("remember", json!({ "text": "It is high up", "evidence": [memory] })));
    site.reply_of(&run);
    let calls = site.model.count();

    let replayed = site.json(&["trial", "replay", &run]);

    assert_has(
        &text(&replayed["not_covered"][0]),
        "Turn 2 of abide asked a model something that is not on record",
    );
    assert_eq!((&replayed["same_reply"], site.model.count()), (&json!(false), calls));
    let difference = site.json(&["trial", "diff", &text(&replayed["trial"])]);
    assert_eq!(difference["b"][difference["first"].as_u64().unwrap() as usize]["kind"], "result");
}

#[test]
fn a_run_goes_another_way_from_a_turn() {
    let shop = Server::new(|_| page("Open until six"));
    let site = Site::with(model::serve(|request| match request.json()["model"].as_str() {
        Some("other") => model::say(&format!("Other: {}", model::last_text(request))),
        _ => model::obey(request),
    }));
    site.add_model("other");
    site.grant(&["fetch", &shop.origin]);
    let run = site.say(&format!("{}\n{}", get(&shop.origin), write("made.txt", "by the run")));
    site.reply_of(&run);
    let again = |options: &[&str]| site.json(&[&["trial", "replay", &run], options].concat());

    let other_model = again(&["--from-turn", "2", "--model", "other"]);
    let from_the_start = again(&["--from-turn", "1"]);
    let other_result = again(&["--result", "fetch=Closed for good"]);
    let other_call =
        |turn| text(&again(&["--from-turn", turn, "--call", r#"read {"path":"made.txt"}"#])["reply"]);

    assert_eq!((&other_model["kind"], &other_model["model_calls"]), (&json!("re_evaluation"), &json!(1)));
    assert!(text(&other_model["reply"]).starts_with("Other: "), "{other_model}");
    assert_eq!((&from_the_start["same_reply"], &from_the_start["model_calls"]), (&json!(true), &json!(2)));
    assert_eq!(other_result["kind"], "counterfactual");
    assert_has(&text(&other_result["reply"]), "Closed for good");
    assert_has(&other_call("1"), "E_NOT_FOUND");
    assert_has(&other_call("2"), "by the run");
    assert_has(&site.ok(&["trial", "diff", &text(&other_result["trial"])]), "+  1 result Closed for good");
    assert_has(&site.fails(&["trial", "replay", &run, "--from-turn", "3"]), "no turn 3");
    assert_has(&site.fails(&["trial", "replay", &run, "--result", "clock=noon"]), "takes no substitute");
    assert_eq!(shop.count(), 1);
}

#[test]
fn a_steer_is_replayed_where_it_came() {
    let gate = testkit::Gate::default();
    let held = model::call("write", json!({ "path": "a", "content": "b" })).after(&gate);
    let site = Site::with(model::serve(move |request| match request.number {
        0 => held.clone(),
        _ => model::say(&model::last_text(request)),
    }));
    let run = site.say("Begin");
    site.model.request(0);
    site.say_after(&run, "And be quick");
    gate.open();
    let reply = site.reply_of(&run);

    let replayed = site.json(&["trial", "replay", &run]);

    assert_has(&reply, "And be quick");
    assert_eq!((&replayed["reply"], &replayed["not_covered"]), (&json!(reply), &json!([])), "{replayed}");
}

#[test]
fn images_are_replayed_and_a_model_that_is_asked_again_sees_them() {
    let site = Site::new();
    site.ok(&["model", "vision", "scripted", "on"]);
    let image = site.workspace.join("a.png");
    std::fs::write(&image, testkit::media::png(4, 4)).unwrap();
    let sent = text(&site.json(&["ask", "What is this?", "--image", image.to_str().unwrap()])["run"]);
    let (later, read) = (site.say_after(&sent, "And its colour?"), site.say(r#"read {"path":"a.png"}"#));

    for run in [&sent, &later, &read] {
        site.reply_of(run);
        let replayed = site.json(&["trial", "replay", run]);
        assert_eq!(
            (&replayed["same_reply"], &replayed["not_covered"]),
            (&json!(true), &json!([])),
            "{replayed}"
        );
        let last = list(&site.rounds(&**run)["turns"]).len().to_string();
        site.json(&["trial", "replay", run, "--from-turn", &last]);
        assert_eq!(testkit::media::images(&site.model.requests().pop().unwrap()).len(), 1);
    }
    assert_has(&site.fails(&["eval", "case", &sent]), "a case holds only text");
}

#[test]
fn a_delegate_replays_alone_and_a_misspelt_tool_is_refused_before_any_model_is_paid() {
    let site = Site::new();
    let run = site.say(&format!(
        "delegate {}",
        json!({ "task": write("a.txt", "x"), "admit": { "check": "test -e a.txt" } })
    ));
    site.reply_of(&run);
    let runs = site.query(json!({ "runs": {} }))["runs"].take();
    let delegate = text(&list(&runs).iter().find(|it| it["run"] != run).unwrap()["run"]);
    std::fs::remove_file(site.workspace.join("a.txt")).unwrap();
    let calls = site.model.count();

    let replayed = site.json(&["trial", "replay", &delegate]);

    assert_eq!((&replayed["same_reply"], &replayed["not_covered"]), (&json!(true), &json!([])), "{replayed}");
    assert_eq!((&replayed["completion"], site.file("a.txt")), (&json!("done"), None));
    assert_has(&site.fails(&["trial", "replay", &run, "--result", "raed=x"]), "no tool \"raed\"");
    assert_eq!(site.model.count(), calls);
}
