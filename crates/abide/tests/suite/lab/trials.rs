use testkit::{Gate, model};

use super::*;

#[test]
fn a_trial_works_on_a_copy_and_the_real_home_pays() {
    let site = Site::new();
    site.ok(&["model", "price", "scripted", "--input", "1", "--output", "1"]);
    std::fs::write(site.workspace.join("notes.txt"), "real").unwrap();
    site.reply(&call("remember", json!({ "text": "The boiler is in the attic" })));
    let before = site.status()["today"].clone();
    site.ok(&["trial", "create", "Copy"]);

    assert_has(&site.chat("copy", r#"read {"path":"notes.txt"}"#), "real");
    assert_has(&site.chat("copy", r#"grep {"pattern":"real"}"#), "notes.txt:1: real");
    assert_has(&site.chat("copy", &call("recall", json!({ "query": "boiler" }))), "attic");
    site.chat("copy", &exec("echo changed > notes.txt"));
    site.chat("copy", &call("remember", json!({ "text": "The cellar is flooded" })));

    assert_has(&site.chat("copy", &exec("cat notes.txt")), "changed");
    assert_eq!(std::fs::read_to_string(site.workspace.join("notes.txt")).unwrap(), "real");
    assert_eq!(list(&site.query(json!({ "memories": {} }))["memories"]).len(), 1);
    let (after, shown) = (site.status()["today"].clone(), site.json(&["trial", "show", "copy"]));
    assert_eq!(after["calls"].as_u64().unwrap() - before["calls"].as_u64().unwrap(), 12);
    assert_eq!(after["spent"].as_u64().unwrap() - before["spent"].as_u64().unwrap(), 1320);
    assert_eq!((&shown["cost"]["spent"], &shown["trial"]["running"]), (&json!(1320), &Value::Null));
    let mode =
        |name| list(&shown["capabilities"]).iter().find(|it| it["name"] == name).unwrap()["mode"].clone();
    assert_eq!(["exec", "send_file", "fetch"].map(mode), ["real", "substituted", "unsupported"]);
}

#[test]
fn a_trial_is_paused_until_it_is_run_and_lasts_until_it_is_deleted() {
    let mut site = Site::new();
    site.ok(&["trial", "create", "one"]);
    let say = json!({ "in_trial": { "trial": "one", "command": { "say": { "text": "hello" } } } });
    let run = site.run(&["command", &say.to_string()]).json()["started"]["run"].take();
    assert_has(&site.fails(&["trial", "create", "ONE"]), "already");
    site.ok(&["trial", "keep", "one"]);
    site.restart();
    assert_eq!(site.model.count(), 0);

    site.ok(&["trial", "advance", "one", "1s"]);

    assert_eq!(site.in_trial("one", json!({ "rounds": { "run": run } }))["closing"]["reply"], "hello");
    assert_eq!(site.in_trial("one", json!("verify"))["first_bad"], Value::Null);
    assert_has(&site.ok(&["trial", "list"]), "kept");
    site.ok(&["trial", "delete", "one"]);
    assert_eq!((site.json(&["trial", "list"])["trials"].clone(), site.trial_folders()), (json!([]), vec![]));
    assert_has(&site.fails(&["trial", "chat", "one", "hi"]), "no trial");
}

#[test]
fn a_week_of_schedules_runs_in_a_trial() {
    let site =
        Site::with(model::serve(|request| model::say(model::last_text(request).lines().next().unwrap())));
    let receiver = site.add_channel();
    site.ok(&["schedule", "add", "--cron", "0 */2 29 2 *", "Never"]);
    let fixture =
        site.scratch_file("start.YAML", "\u{feff}Parts: [Settings]\r\n\r\ntime: 2030-01-07T00:30Z\r\n");
    site.ok(&["trial", "create", "week", "--fixture", &fixture]);
    for (cron, task) in [("0 */2 * * *", "Look around"), ("0 9 * * MON-FRI", "Brief me")] {
        let source = json!({ "trigger": { "schedule": { "cron": cron, "time_zone": "UTC" } }, "task": task });
        site.ok(&[
            "command",
            &json!({ "in_trial": { "trial": "week", "command": { "add_source": source } } }).to_string(),
        ]);
    }

    let step = site.json(&["trial", "advance", "week"]);
    let week = site.json(&["trial", "advance", "week", "7d"]);

    let monday = "2030-01-07T00:00:00Z".parse::<jiff::Timestamp>().unwrap().as_millisecond();
    assert_eq!((&step["now"], list(&step["outputs"]).len()), (&json!(monday + 2 * 3_600_000), 1));
    let count = |task: &str| list(&week["outputs"]).iter().filter(|output| output["text"] == task).count();
    assert_eq!((count("Look around"), count("Brief me"), count("Never")), (84, 5, 0));
    assert_eq!((receiver.count(), site.query(json!({ "events": {} }))["events"].clone()), (0, json!([])));
}

#[test]
fn an_agents_schedules_are_copied_and_events_are_injected() {
    let site = Site::new();
    site.ok(&["schedule", "add", "Feed the cat", "--at", "3h"]);
    site.ok(&["trial", "create", "t"]);

    let injected = site.ok(&["trial", "inject", "t", "the door is open", "--task", "Watch the house"]);
    let advanced = site.ok(&["trial", "advance", "t", "4h"]);

    assert!(injected.starts_with("[trial ") && injected.contains("the door is open"), "{injected}");
    assert!(advanced.contains("Feed the cat") && !advanced.contains("door"), "{advanced}");
    assert_eq!(list(&site.query(json!("sources"))["sources"]).len(), 1);
}

#[test]
fn an_approval_in_a_trial_is_answered_there() {
    let site = Site::new();
    let substitutes =
        json!({ "substitutes": [{ "tool": "fetch", "with": "shop.example", "result": "Ordered" }] });
    site.ok(&[
        "trial",
        "create",
        "t",
        "--fixture",
        &site.scratch_file("start.json", &substitutes.to_string()),
    ]);

    let asked = site.json(&["trial", "chat", "t", &post("https://shop.example/order", "pears")]);
    assert_eq!(site.status()["approvals"], json!([]));
    let approved = site.ok(&["trial", "approve", "t", &text(&asked["approvals"][0]["operation"])]);

    assert_has(&approved, "not sent: fetch");
    assert_has(&approved, "Ordered");
}

#[test]
fn a_stop_of_the_real_run_stops_the_trials_call() {
    let hung_up = Gate::default();
    let reply = unfinished("Well").hang(&hung_up);
    let site = Site::with(model::serve(move |_| reply.clone()));
    site.ok(&["trial", "create", "t"]);
    let chat = site.command(&["trial", "chat", "t", "hello"]).spawn().unwrap();
    site.model.request(0);

    site.ok(&["stop", &text(&site.json(&["trial", "list"])["trials"][0]["running"])]);

    hung_up.wait();
    assert_eq!(testkit::Outcome::of(chat).code, Some(1));
    // The trial is free again only once all that ran in it has stopped.
    site.ok(&["trial", "advance", "t", "1s"]);
    assert_eq!(site.in_trial("t", json!({ "runs": {} }))["runs"][0]["completion"], "stopped");
    assert_eq!(site.model.count(), 1);
}

#[test]
fn the_real_budget_and_a_block_bind_a_trial() {
    let site = Site::new();
    site.ok(&["trial", "create", "t"]);
    site.set("budget.day.calls", "1");
    site.chat("t", "one");

    assert_has(&site.fails(&["trial", "chat", "t", "two"]), "budget.day.calls");
    site.set("budget.day.calls", "100");
    site.ok(&["stop", "--all"]);
    assert_has(&site.fails(&["trial", "chat", "t", "three"]), "block");
    assert_eq!(site.model.count(), 1);
}

#[test]
fn a_function_runs_in_a_trial_on_a_copy_of_its_state() {
    let site = Site::new();
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/../../programs/examples/tally.ts");
    site.ok(&["program", "adopt", example, "--no-tsc"]);
    std::fs::write(site.workspace.join("a.txt"), "one\n").unwrap();
    let tally = call("tally", json!({ "path": "a.txt" }));
    let run = site.say(&tally);
    assert_eq!(site.reply_of(&run), r#"{"lines":1,"more":1}"#);
    site.ok(&["trial", "create", "t"]);

    site.chat("t", &write("a.txt", "one\ntwo\nthree\n"));

    assert_eq!(site.chat("t", &tally), r#"{"lines":3,"more":2}"#);
    assert_eq!(site.reply(&tally), r#"{"lines":1,"more":0}"#);
    let replayed = site.json(&["trial", "replay", &run]);
    assert_eq!((&replayed["same_reply"], &replayed["not_covered"]), (&json!(true), &json!([])));
}

#[test]
fn a_stop_ends_a_command_in_a_trial() {
    let site = Site::new();
    site.ok(&["trial", "create", "t"]);
    let pipe = site.trial_folders()[0].join("home-work/workspace/pipe");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let chat = site.command(&["trial", "chat", "t", &exec("sleep 600 > pipe")]).spawn().unwrap();
    let mut held = std::fs::File::open(&pipe).unwrap();

    site.ok(&["stop", "--all"]);

    assert_eq!(std::io::read_to_string(&mut held).unwrap(), "");
    assert_eq!((testkit::Outcome::of(chat).code, site.model.count()), (Some(1), 1));
}

#[test]
fn a_servers_tools_are_substituted_or_replayed_and_never_called() {
    let site = Site::new();
    std::fs::write(site.workspace.join("server.mjs"), include_str!("../tools/server.mjs")).unwrap();
    let mut add = site.command(&["mcp", "add", "moody", "--", "node", "server.mjs"]);
    assert_eq!(testkit::Outcome::of(add.current_dir(&site.workspace).spawn().unwrap()).code, Some(0));
    let echo = |text| call("moody_echo", json!({ "text": text }));
    let run = site.say(&echo("real"));
    site.reply_of(&run);
    let fixture = json!({ "substitutes": [{ "tool": "moody_echo", "with": "known", "result": "stood in" }] });
    site.ok(&["trial", "create", "t", "--fixture", &site.scratch_file("start.json", &fixture.to_string())]);

    assert_eq!(site.chat("t", &echo("known")), "stood in");
    assert_has(&site.chat("t", &echo("other")), "E_NOT_SUPPORTED");
    let replayed = site.json(&["trial", "replay", &run]);
    assert_eq!((&replayed["reply"], &replayed["not_covered"]), (&json!("real"), &json!([])));
}

#[test]
fn a_second_agent_is_tried_with_no_host_running() {
    let model = model::obedient();
    let home = crate::home(&model);
    home.ok(&["agent", "create", "bo", "--instructions", "Speak Welsh."]);

    home.ok(&["trial", "create", "t", "--agent", "bo"]);
    assert_has(&home.ok(&["trial", "show", "t"]), "unsupported: ");
    assert_has(&home.pipe(&["trial", "chat", "t"], "one\r\n\r\ntwo\r\n").stdout, "] two");

    assert_has(&instructions(&model.request(1)), "You are bo");
    assert_has(&instructions(&model.request(1)), "Speak Welsh.");
    assert_eq!(list(&model.request(1).json()["messages"]).len(), 4);
}

#[test]
fn a_trial_that_is_not_kept_goes_after_a_week() {
    let mut site = Site::new();
    ["kept", "old", "young"].iter().for_each(|name| _ = site.ok(&["trial", "create", name]));
    site.ok(&["trial", "keep", "kept"]);
    let young = site.json(&["trial", "show", "young"])["trial"].take();
    let week = young["expires"].as_i64().unwrap() - young["created"].as_i64().unwrap();

    site.restart_with(&format!("UPDATE trials SET expires = expires - {week} WHERE name <> 'young'"));

    site.host.socket().until(&json!("trials"), |all| list(&all["trials"]).len() == 2);
    assert_eq!((week, site.trial_names()), (7 * 24 * 3_600_000, vec!["young".into(), "kept".into()]));
    site.ok(&["trial", "delete", "young"]);
    assert_eq!(site.trial_folders().len(), 1);
}

#[test]
fn a_provider_runs_in_a_trial_unless_it_needs_the_outside() {
    let site = Site::new();
    let folder = site.scratch.path().join("time").to_str().unwrap().to_owned();
    site.ok(&["program", "new", &folder, "--kind", "provider"]);
    site.set("adoption.gate", "program");
    let now = call("time_now", json!({}));
    let cases = [case("a", &now, "+00:00"), case("b", &now, "+00:00")];

    let (status, evaluation) = site.evaluate(&cases, &["--program", &folder, "--repeats", "2"]);

    assert_eq!((status, &evaluation["baseline"]["passed"]), (0, &json!(0)), "{evaluation}");
    site.ok(&["eval", "adopt", &text(&evaluation["id"])]);
    site.ok(&["trial", "create", "t"]);
    assert_has(&site.chat("t", &now), "+00:00");
    assert_eq!(site.in_trial("t", json!({ "mcp_health": {} }))["servers"][0]["health"], "idle");
    let mode = |trial| {
        let shown = site.json(&["trial", "show", trial]);
        list(&shown["capabilities"]).iter().find(|it| it["name"] == "time_now").unwrap()["mode"].clone()
    };
    assert_eq!(mode("t"), "real");

    site.ok(&["config", "unset", "adoption.gate"]);
    for (key, outside) in [("network", json!(true)), ("env", json!({ "KEY": "${KEY}" }))] {
        let provider = json!({ "name": "time", "command": ["python3", "server.py"], key: outside });
        site.scratch_file("time/provider.json", &provider.to_string());
        assert_has(&site.fails(&["trial", "create", "--program", &folder]), "needs the network or a secret");
    }
    site.ok(&["program", "adopt", &folder]);
    site.ok(&["trial", "create", "u"]);
    assert_has(&site.chat("u", &now), "E_NOT_SUPPORTED");
    assert_eq!(mode("u"), "unsupported");
}

#[test]
fn a_fixture_with_what_only_a_case_has_is_refused() {
    let site = Site::new();
    let fixture = site.scratch_file("start.yaml", "history: [{person: Hello}]");

    assert_has(&site.fails(&["trial", "create", "--fixture", &fixture]), "are for a case");
}

#[test]
fn a_trial_shows_the_ids_that_its_sources_have_there() {
    let site = Site::new();
    let real = text(&site.json(&["schedule", "add", "Water the fern", "--cron", "0 8 1 1 *"])["id"]);
    site.ok(&["trial", "create", "t"]);

    assert_has(&site.fails(&["trial", "inject", "t", "now", "--source", &real]), "Its own have other ids");

    let shown = site.ok(&["trial", "show", "t"]);
    let own = shown.lines().find_map(|line| line.strip_prefix("Source ")?.strip_suffix(": Water the fern"));
    assert_has(&site.ok(&["trial", "inject", "t", "now", "--source", own.unwrap()]), "Water the fern");
}

#[cfg(target_os = "linux")]
#[test]
fn a_command_sees_the_trials_date() {
    let site = Site::new();
    let dates = exec(
        "date -u +%F; date -u -d tomorrow +%F; python3 -c 'import datetime; print(datetime.date.today().year)'",
    );
    let case = json!({ "name": "date", "start": { "time": "2041-03-05T12:00:00Z" }, "inputs": [{ "say": dates }], "outcomes": [{ "reply": "2041-03-05\n2041-03-06\n2041" }] });

    let (status, evaluation) = site.evaluate(&[case], &["--repeats", "1"]);

    assert_eq!(status, 0, "{evaluation}");
    assert!(!site.reply(&dates).contains("2041"));
}
