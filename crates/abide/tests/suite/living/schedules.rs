use serde_json::{Value, json};
use testkit::{Home, model};

use super::{all_ended, assert_has, list, runs};
use crate::home;

fn firings(home: &Home, cron: &str, from: &str) -> Vec<String> {
    let added = home
        .run(&[
            "schedule",
            "add",
            "x",
            "--cron",
            cron,
            "--time-zone",
            "America/New_York",
            "--starts",
            from,
            "--json",
        ])
        .json();
    list(&added["next"])
        .iter()
        .map(|at| jiff::Timestamp::from_millisecond(at.as_i64().unwrap()).unwrap().to_string())
        .collect()
}

fn yearly(home: &Home, more: &[&str]) -> String {
    home.ok(&[&["schedule", "add", "Look at the log", "--cron", "0 0 1 1 *"], more].concat())
}

#[test]
fn a_clock_change_neither_doubles_a_firing_nor_drops_it() {
    let home = home(&model::obedient());

    assert_eq!(
        firings(&home, "30 1 * * *", "2093-11-01T00:00:00Z")[..2],
        ["2093-11-01T05:30:00Z", "2093-11-02T06:30:00Z"]
    );
    assert_eq!(
        firings(&home, "30 2 * * *", "2094-03-14T00:00:00Z")[..2],
        ["2094-03-14T07:00:00Z", "2094-03-15T06:30:00Z"]
    );
}

#[test]
fn a_rule_is_put_in_words_and_its_times_name_its_zone() {
    let home = home(&model::obedient());
    for (cron, words) in [
        ("0 8 * * mon-fri", "Every weekday at 08:00"),
        ("05 08 * * *", "Every day at 08:05"),
        ("30 20 * * 0,3,6", "Every Wednesday, Saturday and Sunday at 20:30"),
        ("0 9 L * *", "On the last day of every month at 09:00"),
        ("0 9 15 * *", "On day 15 of every month at 09:00"),
        ("*/15 * * * *", "Every 15 minutes"),
        ("0 */6 * * *", "Every 6 hours"),
        ("@every 1h30m", "Every 90 minutes"),
    ] {
        let forecast = home.query(json!({ "forecast": { "trigger": { "schedule": { "cron": cron } } } }));
        assert_eq!((&forecast["rule"]["words"], list(&forecast["next"]).len()), (&json!(words), 5));
    }
    for cron in ["*/45 * * * *", "0 8 1 1 *", "0 8 * * MON#2", "0 8 1 * MON", "0 8,20 * * *"] {
        let forecast = home.query(json!({ "forecast": { "trigger": { "schedule": { "cron": cron } } } }));
        assert_eq!(forecast["rule"]["repeat"], Value::Null, "{cron}");
    }

    let berlin = ["--time-zone", "Europe/Berlin", "--starts", "2093-07-01T00:00:00Z"];
    home.ok(&[&["schedule", "add", "News", "--cron", "0 8 * * 1-5"], &berlin[..]].concat());
    let listed = home.ok(&["schedule", "list"]);
    assert_has(&listed, "Every weekday at 08:00, Europe/Berlin");
    assert_has(&listed, "2093-07-01 08:00 CEST");
}

#[test]
fn an_even_pace_is_kept_across_hours() {
    let home = home(&model::obedient());

    assert_eq!(
        firings(&home, "@every 45m", "2093-11-01T00:10:00Z")[..3],
        ["2093-11-01T00:10:00Z", "2093-11-01T00:55:00Z", "2093-11-01T01:40:00Z"]
    );
    for pace in ["@every 0m", "@every 90s", "@every -5m", "@every", "@every 99999h"] {
        assert_has(home.fails(&["schedule", "add", "x", "--cron", pace]), "is no pace");
    }
}

#[test]
fn the_agent_makes_a_schedule_and_the_owner_sees_and_edits_it() {
    let home = home(&model::obedient());
    let made =
        home.ask(r#"call {"name":"schedule","args":{"cron":"0 8 * * mon-fri","task":"Send the headlines"}}"#);
    assert_has(&made["reply"], "08:00:00");
    let source = home.query(json!("sources"))["sources"][0].clone();
    assert_eq!((list(&source["next"]).len(), &source["made_by"]), (5, &json!("abide")));
    let id = source["id"].as_str().unwrap();

    home.ok(&["schedule", "edit", id, "--cron", "0 9 * * *"]);
    assert_has(home.fails(&["schedule", "edit", id, "--cron", "0 25 * * *"]), "five fields");
    assert_has(home.fails(&["schedule", "edit", id, "--watch", "a"]), "does not go with");
    assert_has(home.fails(&["schedule", "add", "x", "--cron", "0 0 30 2 *"]), "never fire");
    assert_has(home.ok(&["schedule", "list"]), "0 9 * * *");
    assert_eq!(home.run(&["schedule", "pause", id, "--json"]).json()["next"], json!([]));
    home.ok(&["schedule", "remove", id]);
    assert_eq!(home.query(json!("sources"))["sources"], json!([]));
}

#[test]
fn a_scheduled_run_that_fails_is_recorded_and_the_owner_is_told_once() {
    let home =
        home(&model::serve(
            |it| if it.number == 0 { model::say("NO_REPLY") } else { model::error(400, "no") },
        ));
    let (source, host) = (yearly(&home, &[]), home.serve());

    for (count, completion) in (1..).zip(["done", "failed", "failed"]) {
        home.ok(&["schedule", "fire", &source]);
        let ended = host.socket().until(&runs(), |answer| all_ended(answer, count));
        assert_eq!(ended["runs"][0]["completion"], completion);
    }

    let notices = home.query(json!("status"))["notices"].clone();
    assert_eq!(list(&notices).len(), 1);
    assert_has(&notices[0]["text"], "(Look at the log) fired, and its run failed");
}

#[test]
fn a_check_wakes_the_model_only_when_its_output_has_changed() {
    let model = model::serve(|_| model::say("It changed."));
    let home = home(&model);
    let (source, host) = (yearly(&home, &["--check", "cat log"]), home.serve());
    let check = |content: &str, ended: usize| {
        std::fs::write(home.workspace.join("log"), content).unwrap();
        home.ok(&["schedule", "fire", &source]);
        host.socket().until(&runs(), |answer| all_ended(answer, ended));
    };

    check("fine", 1);
    check("fine", 2);
    assert_eq!(model.requests().len(), 0);
    check("broken", 4);

    assert_eq!(model.requests().len(), 1);
    assert_has(model::last_text(&model.request(0)), "broken");
}

#[test]
fn background_work_has_a_share_of_its_own_and_leaves_the_rest_to_people() {
    let model = model::obedient();
    let home = home(&model);
    home.ok(&["config", "set", "budget.background.calls", "0"]);
    let (source, host) = (yearly(&home, &[]), home.serve());

    home.ok(&["schedule", "fire", &source]);

    assert_eq!(host.socket().until(&runs(), |answer| all_ended(answer, 1))["runs"][0]["completion"], "limit");
    assert_eq!((&home.ask("hello")["completion"], model.requests().len()), (&json!("done"), 1));
}

#[test]
fn a_low_daily_limit_lowers_the_share_of_background_work() {
    let model = model::serve(|request| match &*model::last_text(request) {
        "hello" => model::say("Here."),
        _ => super::call("clock", json!({})),
    });
    let home = home(&model);
    home.ok(&["config", "set", "budget.day.calls", "6"]);
    let (source, host) = (yearly(&home, &[]), home.serve());

    home.ok(&["schedule", "fire", &source]);

    assert_eq!(host.socket().until(&runs(), |answer| all_ended(answer, 1))["runs"][0]["completion"], "limit");
    assert_eq!((&home.ask("hello")["completion"], model.requests().len()), (&json!("done"), 4));
}

#[test]
fn a_check_that_asks_for_the_network_watches_a_page_and_marks_the_run_that_it_wakes() {
    let model = model::serve(|_| model::say("It changed."));
    let web = testkit::Server::new(|request| crate::site::page(&format!("price {}", request.number)));
    let home = home(&model);
    home.ok(&["grant", "add", "network"]);
    let address = web.origin.trim_start_matches("http://").replace(':', "/");
    let check = format!(
        "bash -c 'exec 3<>/dev/tcp/{address}; printf \"GET / HTTP/1.1\\r\\n\\r\\n\" >&3; timeout 9 grep -m1 -ao \"price .\" <&3'"
    );
    let (source, host) = (yearly(&home, &["--check", &check, "--network"]), home.serve());

    for ended in [1, 3] {
        home.ok(&["schedule", "fire", &source]);
        host.socket().until(&runs(), |answer| all_ended(answer, ended));
    }

    assert_has(model::last_text(&model.request(0)), "price 1");
    let marks = home.query(json!({ "ledger": { "kind": "run_marked" } }));
    assert_eq!(marks["lines"][0]["run"], home.query(runs())["runs"][0]["run"]);
}

#[test]
fn an_event_waits_out_a_block_and_is_delivered_when_it_is_lifted() {
    let home = home(&model::serve(|_| model::say("Here.")));
    let (source, host) = (yearly(&home, &[]), home.serve());
    let block: Value = home.run(&["stop", "--all", "--json"]).json();

    home.ok(&["schedule", "fire", &source]);
    assert_eq!(
        (&home.query(json!({ "events": {} }))["events"][0]["state"], &home.query(runs())["runs"]),
        (&json!("pending"), &json!([]))
    );
    home.ok(&["control", "lift", block["id"].as_str().unwrap()]);

    assert_eq!(host.socket().until(&runs(), |answer| all_ended(answer, 1))["runs"][0]["completion"], "done");
}
