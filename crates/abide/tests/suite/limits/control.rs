//! Each action of the owner, on each kind of target.

use super::*;

/// Calls `check` with a hanging run and each scope around it in turn.
fn on_each_scope(site: &Site, check: impl Fn(&str, &str)) {
    site.reply("hi");
    let db = rusqlite::Connection::open_with_flags(
        site.path.join("abide.db"),
        rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY,
    );
    let mind: String = db.unwrap().query_row("SELECT id FROM minds", [], |row| row.get(0)).unwrap();
    for kind in ["home", "Abide", "mind", "request", "run"] {
        let (run, _) = site.hanging();
        let target = match kind {
            "mind" => mind.clone(),
            "request" => text(&site.lines("run_started")[0]["request"]),
            "run" => run.clone(),
            name => name.into(),
        };
        check(&run, &target);
    }
}

#[test]
fn an_abort_ends_the_run() {
    let site = Site::new();
    on_each_scope(&site, |run, target| {
        site.ok(&["control", "abort", target, "--reason", "too dear"]);

        assert_eq!(site.closing(run)["reason"], "Stopped by the owner: too dear");
    });
    assert_eq!(site.model.requests().len(), 6);
}

#[test]
fn an_interrupted_run_keeps_its_goal_and_goes_on_at_the_next_message() {
    let site = Site::new();
    on_each_scope(&site, |run, target| {
        let calls = site.model.requests().len();

        site.ok(&["control", "interrupt", target]);

        site.held(run, |held| held == "message");
        assert_eq!(site.say_after(run, "go on"), run);
        assert_has(&site.reply_of(run), "go on");
        assert_has(&site.model.request(calls).text(), "hang");
    });
}

#[test]
fn a_shift_of_attention_drops_the_call_and_gives_the_reason() {
    let site = Site::new();
    on_each_scope(&site, |run, target| {
        site.ok(&["control", "shift", target, "--reason", "the oven is on"]);

        assert_has(&site.reply_of(run), "the oven is on");
    });
    assert_has(&site.fails(&["control", "shift", "home"]), "Give a reason");
}

#[test]
fn a_block_or_a_pause_holds_a_run_until_it_is_lifted() {
    for action in ["block", "pause"] {
        let site = Site::new();
        on_each_scope(&site, |run, target| {
            let calls = site.model.requests().len();

            let control = text(&site.json(&["control", action, target])["id"]);

            site.say_after(run, "meanwhile");
            site.held(run, |held| held["control"] == control);
            assert_eq!(site.model.requests().len(), calls);
            site.ok(&["control", "lift", &control]);
            assert_has(&site.reply_of(run), "meanwhile");
        });
    }
}

#[test]
fn a_mute_withholds_the_reply_while_work_goes_on() {
    let site = Site::new();
    on_each_scope(&site, |run, target| {
        let mute = text(&site.json(&["control", "mute", target])["id"]);
        site.ok(&["control", "shift", run, "--reason", r#"write {"path":"made","content":"x"}"#]);

        let closing = site.closing(run);
        assert_eq!((&closing["completion"], &closing["reply"]), (&json!("done"), &Value::Null));
        assert_eq!(site.lines("output_withheld")[0]["control"], mute);
        if site.status()["holds"] != json!([]) {
            site.ok(&["control", "lift", &mute]);
        }
    });
}

#[test]
fn a_mute_hides_the_rest_of_a_reply_that_is_streaming() {
    let (rest, sent) = (Gate::default(), Gate::default());
    let more = model::delta(json!({ "content": " and the rest" }));
    let site = Site::with(model::script([model::finish(
        unfinished("Begun").wait(&rest).event(&more).wait(&sent),
        "stop",
    )]));
    let run = site.say("go");
    site.shown(&run, "Begun");

    site.ok(&["control", "mute", &run]);

    rest.open();
    let mut socket = site.host.socket();
    socket.send(&json!({ "watch": { "run": run, "after": 0 } }));
    assert!(socket.push()["draft"].is_null());
    site.set("cache.seconds", "1");
    sent.open();
    let pushes =
        std::iter::repeat_with(|| socket.push()).take_while(|push| push["rounds"]["closing"].is_null());
    assert_eq!(pushes.filter(|push| push["draft"].is_object()).count(), 0);
}

#[test]
fn a_paused_agent_records_messages_and_answers_them_later() {
    let mut site = Site::new();
    let pause = text(&site.json(&["control", "pause", "abide"])["id"]);

    let run = site.say("while paused");
    site.restart();

    site.held(&run, |held| held["control"] == pause);
    assert_eq!(site.model.requests().len(), 0);
    site.ok(&["control", "lift", &pause]);
    assert_eq!(site.reply_of(&run), "while paused");
}

#[test]
fn a_block_survives_a_restart_a_rename_and_the_lifting_of_another() {
    let mut site = Site::new();
    let [first, second] = ["abide", "home"]
        .map(|target| text(&site.json(&["control", "block", target, "--reason", "audit"])["id"]));

    site.ok(&["agent", "set", "--name", "ada"]);
    site.restart();
    site.ok(&["control", "lift", &second]);

    let answer = site.ask("hi");
    assert_eq!(answer["completion"], "stopped");
    assert_eq!(answer["remedy"]["lift"]["control"], first);
    assert!(!answer.to_string().contains("audit"));
    assert_has(&site.fails(&["control", "lift", &second]), "not in force");
    site.ok(&["control", "lift", &first]);
    assert_eq!((site.reply("hi"), site.model.requests().len()), ("hi".into(), 1));
}

#[test]
fn stopping_an_operation_or_an_attempt_leaves_its_run() {
    let (site, web) = (Site::new(), Server::new(|_| page("").hang(&Gate::default())));
    site.grant(&["fetch", &web.origin]);
    let cases = [
        ("interrupt", ""),
        ("interrupt", "#1"),
        ("abort", ""),
        ("abort", "#1"),
        ("block", "#1"),
        ("block", ""),
    ];
    for (number, (action, attempt)) in cases.into_iter().enumerate() {
        let fetch = get(&format!("{}/{number}", web.origin));
        let run = site.say(&fetch);
        web.request(number);
        let target = text(&site.rounds(&*run)["turns"][0]["calls"][0]["operation"]) + attempt;
        for unfit in ["shift", "pause", "mute"] {
            assert_has(&site.fails(&["control", unfit, &target]), "name its run");
        }

        site.ok(&["control", action, &target]);

        assert_has(&site.reply_of(&run), "E_CANCELLED");
        if action == "block" {
            assert_has(&site.reply(&fetch), "E_BLOCKED");
        }
    }
    assert_eq!(web.requests().len(), cases.len());
}

#[test]
fn a_blocked_model_call_is_not_made_again() {
    let site = Site::new();
    let (run, operation) = site.hanging();

    site.ok(&["control", "block", &operation]);

    assert_has(&text(&site.closing(&run)["reason"]), "A block is in force");
    assert_eq!((site.reply("hi"), site.model.requests().len()), ("hi".into(), 2));
}

#[test]
fn a_hold_on_a_run_goes_when_the_run_ends() {
    let site = Site::new();
    let (run, _) = site.hanging();
    site.ok(&["control", "pause", &run]);

    site.ok(&["stop", &run]);

    assert_eq!(site.status()["holds"], json!([]));
    assert_has(&site.fails(&["control", "block", &run]), "has ended");
}

#[test]
fn an_abort_of_an_episode_or_a_task_ends_the_run_that_works_on_it_and_no_other() {
    for kind in ["episode", "task"] {
        let plan = |args: Value| model::call("plan", args);
        let site = Site::with(model::script([
            plan(json!({ "action": "add", "tasks": [{ "title": "Look" }] })),
            plan(json!({ "action": "claim", "node": "1" })),
            unfinished("Looking"),
            model::say("Other matters."),
        ]));
        let run = site.say("Go.");
        site.model.request(2);
        let target = match kind {
            "task" => "task_1".into(),
            _ => text(&site.lines("request_accepted")[0]["episode"]),
        };

        site.ok(&["control", "abort", &target, "--reason", "too dear"]);

        assert_eq!(site.closing(&run)["reason"], "Stopped by the owner: too dear", "{kind}");
        assert_eq!(site.reply("Something else."), "Other matters.");
    }
}
