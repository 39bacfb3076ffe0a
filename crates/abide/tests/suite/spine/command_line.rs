//! What scripts rely on: exit statuses, JSON, and the host that commands share.

use std::collections::HashSet;

use serde_json::{Value, json};
use testkit::model::{self, error, say};
use testkit::{Gate, Home, Outcome};

use super::{assert_fails_with, assert_has, eventually, items, press_ctrl_c, text};
use crate::{bare_home, home};

fn host_pid(home: &std::path::Path) -> Option<u64> {
    serde_json::from_slice::<Value>(&std::fs::read(home.join("host.json")).ok()?).ok()?["pid"].as_u64()
}

fn is_served(home: &Home) -> bool {
    std::fs::File::open(home.path.join("host.lock")).unwrap().try_lock().is_err()
}

#[test]
fn ask_and_wait_print_the_same_json_and_exit_0_only_for_done() {
    let model = model::script([say("Hello."), error(400, "No"), model::stream().hang(&Gate::default())]);
    let home = home(&model);
    let ask = || home.command(&["ask", "hi", "--json"]).spawn().unwrap();
    let (done, failed, stopped) = (Outcome::of(ask()), Outcome::of(ask()), ask());
    model.request(2);
    press_ctrl_c(&stopped);
    let stopped = Outcome::of(stopped);
    home.ok(&["config", "set", "budget.day.tokens", "0"]);
    let limit = Outcome::of(ask());

    for (asked, completion, code) in
        [(done, "done", 0), (failed, "failed", 1), (stopped, "stopped", 1), (limit, "limit", 1)]
    {
        let printed = asked.json();
        assert_eq!((text(&printed["completion"]), asked.code), (completion, Some(code)));
        assert!(printed["reply"].is_string());
        assert_eq!(asked.stderr.is_empty(), code == 0, "{asked:?}");
        let waited = home.run(&["wait", text(&printed["run"]), "--json"]);
        assert_eq!((waited.stdout, waited.code), (asked.stdout, asked.code));
    }
}

#[test]
fn wrong_usage_exits_2_and_a_failure_exits_1() {
    let home = home(&model::obedient());
    for (command, code) in [
        ("ask", 2),
        ("frobnicate", 2),
        ("ask hi --loud", 2),
        ("--local ask hi", 2),
        ("init --api carrier-pigeon --url http://a.invalid/v1 --model m", 2),
        ("query {", 2),
        ("wait run_none", 1),
        ("view rounds run_none", 1),
        ("ask -", 1),
        ("init --api anthropic --url nowhere --model m", 1),
    ] {
        let outcome = home.run(&command.split(' ').collect::<Vec<_>>());
        assert_eq!((outcome.code, &*outcome.stdout), (Some(code), ""), "{command}");
        assert_has(&outcome.stderr, "error:");
    }
}

#[test]
fn a_message_from_standard_input_gets_its_reply_alone_on_standard_output() {
    let home = home(&model::obedient());

    let asked = home.pipe(&["ask", "-"], "\u{feff}one\r\ntwo\r\n");

    assert_eq!((&*asked.stdout, &*asked.stderr), ("one\ntwo\n", ""));
    let rounds = home.ok(&["view", "rounds"]);
    assert_has(&rounds, "Turn 1  scripted · 100 in, 10 out");
    assert_has(&rounds, "Ended: done");
}

#[test]
fn a_home_with_no_model_says_how_to_get_one() {
    let home = bare_home();
    assert_fails_with(&home.run(&["view", "runs"]), "abide init");
    assert!(!home.path.exists());
    home.ok(&["config", "set", "server.listen", "127.0.0.1:0"]);

    for command in [&[][..], &["ask", "hi"]] {
        assert_fails_with(&home.run(command), "abide --local");
    }
    assert_has(&home.run(&["doctor"]).stdout, "problem model");
}

#[test]
fn eight_asks_at_once_on_a_cold_home_share_one_host() {
    let all_here = Gate::default();
    let gate = all_here.clone();
    let model = model::serve(move |request| model::obey(request).after(&gate));
    let home = home(&model);

    let asks: Vec<_> =
        (0..8).map(|n| home.command(&["ask", &format!("number {n}")]).spawn().unwrap()).collect();
    let hosts: HashSet<_> = (0..8).map(|n| model.request(n)).filter_map(|_| host_pid(&home.path)).collect();
    all_here.open();

    for (n, ask) in asks.into_iter().enumerate() {
        let outcome = Outcome::of(ask);
        assert_eq!((outcome.code, outcome.stdout), (Some(0), format!("number {n}\n")));
    }
    assert_eq!((hosts.len(), model.requests().len()), (1, 8));
    home.ok(&["verify"]);
}

#[test]
fn a_background_host_finishes_a_detached_run_and_then_exits() {
    let gate = Gate::default();
    let model = model::script([say("Hello.").after(&gate)]);
    let home = home(&model);
    let run = home.detach("hi");
    model.request(0);
    assert!(is_served(&home));

    gate.open();

    eventually(|| !is_served(&home));
    assert_eq!(home.ok(&["wait", &run]), "Hello.");
    assert_eq!(host_pid(&home.path), None);
}

#[test]
fn a_command_that_reads_or_manages_dispatches_nothing() {
    let model = model::script([model::stream().hang(&Gate::default()), say("Hello.")]);
    let home = home(&model);
    let host = home.serve();
    let run = home.detach("hi");
    model.request(0);
    drop(host);
    let head = || home.query(json!("verify"))["head"].take();
    let before = head();

    for command in ["view rounds", "view runs", "view cost", "status", "doctor", "model list", "agent list"] {
        home.run(&command.split(' ').collect::<Vec<_>>());
    }
    assert_eq!(head(), before);
    home.ok(&["config", "set", "budget.day.usd", "3"]);

    let entered = home.query(json!({ "ledger": { "kind": "operation_entered" } }));
    assert_eq!(items(&entered["lines"]).iter().filter(|line| line["turn"] == 1).count(), 1);
    assert!(!is_served(&home));
    assert_eq!(home.ok(&["wait", &run]), "Hello.");
}

#[test]
fn a_second_host_is_refused_and_the_first_serves_on() {
    let home = home(&model::obedient());
    let host = home.serve();

    assert_has(&home.fails(&["serve", "--listen", "127.0.0.1:0"]), &host.address);

    assert_eq!(home.ok(&["ask", "hi"]), "hi");
}
