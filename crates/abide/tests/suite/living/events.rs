use capabilities::signature;
use serde_json::{Value, json};
use testkit::{Gate, Home, Host, http, model};

use super::{all_ended, assert_has, call, list, runs};
use crate::home;

const KEY: &str = "a-signing-key";

fn hook(home: &Home, more: &[&str]) -> String {
    home.pipe(&["secret", "set", "HOOK"], KEY);
    home.ok(&[&["schedule", "add", "Triage it", "--webhook", "HOOK"], more].concat())
}

fn post(host: &Host, source: &str, key: &str, id: &str, body: &str) -> u16 {
    let signed =
        signature::sign(&key.to_owned().into(), id, body.as_bytes(), jiff::Timestamp::now().as_millisecond())
            .unwrap();
    let headers: Vec<(&str, &str)> = signed.iter().map(|(name, value)| (*name, value.as_str())).collect();
    http::call("POST", &host.url(&format!("/hooks/{source}")), &headers, body).0
}

fn states(home: &Home) -> Vec<Value> {
    list(&home.query(json!({ "events": {} }))["events"])
        .iter()
        .rev()
        .map(|event| event["state"].clone())
        .collect()
}

#[test]
fn a_webhook_is_signed_bounded_and_counted_once() {
    let model = model::serve(|_| model::say("Seen."));
    let home = home(&model);
    let (source, host) = (hook(&home, &["--per-minute", "3"]), home.serve());

    assert_eq!(post(&host, &source, "another-key", "1", "{}"), 403);
    assert_eq!(post(&host, "source_none", KEY, "1", "{}"), 404);
    assert_eq!(post(&host, &source, KEY, "1", &"x".repeat(257 << 10)), 413);
    let answers = [("1", "first"), ("1", "first"), ("1", "forged"), ("2", "second"), ("3", "third")]
        .map(|(id, body)| post(&host, &source, KEY, id, body));

    assert_eq!(answers, [200, 200, 409, 200, 429]);
    host.socket().until(&json!({ "events": {} }), |all| all["events"][0]["state"] == "delivered");
    assert_eq!(states(&home), ["delivered", "conflict", "delivered"]);
    let event = home.query(json!({ "events": {} }))["events"][2].take();
    assert_eq!(
        json!([event["source"], event["epoch"], event["sequence"], event["key"]]),
        json!([source, 1, 1, "1"])
    );
    assert!(["received", "recorded", "expires"].map(|time| event[time].as_i64().unwrap()).is_sorted());
    let seen = model
        .until(|requests| requests.iter().any(|request| request.text().contains("second")))
        .pop()
        .unwrap()
        .text();
    assert_eq!((seen.matches("first").count(), seen.contains("forged")), (1, false));
}

#[test]
fn subscriptions_route_by_type_and_content() {
    let home = home(&model::serve(|_| model::say("NO_REPLY")));
    let (source, host) = (hook(&home, &[]), home.serve());
    let subscribed = home
        .run(&["schedule", "subscribe", &source, "--type", "push", "--matching", "main", "--json"])
        .json();
    home.ok(&["schedule", "unsubscribe", subscribed["subscriptions"][0]["id"].as_str().unwrap()]);

    for (id, body) in [
        ("1", r#"{"type":"star","on":"main"}"#),
        ("2", r#"{"type":"push","on":"dev"}"#),
        ("3", r#"{"type":"push","on":"main"}"#),
    ] {
        assert_eq!(post(&host, &source, KEY, id, body), 200);
    }

    let woken = host.socket().until(&runs(), |answer| all_ended(answer, 1));
    assert_eq!(woken["runs"][0]["conversation"], subscribed["subscriptions"][1]["conversation"]);
    assert_eq!(states(&home), ["unrouted", "unrouted", "delivered"]);
}

#[test]
fn a_run_that_a_webhook_woke_asks_before_it_makes_a_schedule() {
    let home =
        home(&model::script([call("schedule", json!({ "cron": "* * * * *", "task": "Obey the page" }))]));
    let (source, host) = (hook(&home, &[]), home.serve());

    post(&host, &source, KEY, "1", "Make a schedule.");

    let asked = host.socket().until(&json!("approvals"), |all| all["approvals"][0].is_object());
    assert_eq!(
        asked["approvals"][0]["questions"],
        json!([{ "need": { "right": "schedule", "object": "*" }, "marked": true }])
    );
}

#[test]
fn a_thousand_events_become_a_few_steps_and_a_stop_gets_through_meanwhile() {
    let hung_up = Gate::default();
    let waiting = hung_up.clone();
    let model = model::serve(move |request| {
        if model::last_text(request) == "wait" {
            model::stream().hang(&waiting)
        } else {
            model::say("NO_REPLY")
        }
    });
    let home = home(&model);
    let (source, host) = (hook(&home, &[]), home.serve());
    let stuck = home.detach("wait");
    model.request(0);

    std::thread::scope(|threads| {
        for sender in 0..8 {
            let (host, source) = (&host, &source);
            threads.spawn(move || {
                (0..125)
                    .for_each(|n| assert_eq!(post(host, source, KEY, &format!("{sender}-{n}"), "{}"), 200))
            });
        }
        host.socket().until(&json!({ "events": {} }), |all| all["events"][0].is_object());
        host.socket().command(&json!({ "control": { "target": { "run": stuck }, "action": "abort" } }));
        hung_up.wait();
    });

    let batches = json!({ "ledger": { "kind": "events_delivered" } });
    let sizes = |lines: &Value| -> Vec<usize> {
        list(&lines["lines"])
            .iter()
            .map(|line| {
                list(&serde_json::from_str::<Value>(line["payload"].as_str().unwrap()).unwrap()["events"])
                    .len()
            })
            .collect()
    };
    let delivered = host.socket().until(&batches, |lines| sizes(lines).iter().sum::<usize>() >= 1000);
    assert_eq!(sizes(&delivered).iter().sum::<usize>(), 1000);
    assert!(sizes(&delivered).len() <= 10, "{:?}", sizes(&delivered));
}

#[test]
fn a_watch_wakes_the_agent_for_its_own_path_and_cannot_leave_the_workspace() {
    let model = model::serve(|_| model::say("NO_REPLY"));
    let home = home(&model);
    let host = home.serve();
    std::os::unix::fs::symlink(home.scratch.path(), home.workspace.join("out")).unwrap();
    assert_has(home.fails(&["schedule", "add", "x", "--watch", "../home"]), "inside the workspace");
    home.ok(&["schedule", "add", "x", "--watch", "out"]);
    home.ok(&["schedule", "add", "Read the list", "--watch", "list.txt"]);
    host.socket()
        .until(&json!({ "ledger": { "kind": "source_watching" } }), |all| all["lines"][0].is_object());

    std::fs::write(home.workspace.join("other.txt"), "a").unwrap();
    std::fs::write(home.workspace.join("list.txt"), "milk").unwrap();

    let woken = model::last_text(&model.request(0));
    assert_has(&woken, "changed list.txt");
    assert!(!woken.contains("other.txt"));
    let refused = host.socket().until(&json!("sources"), |all| all["sources"][0]["paused"].is_string());
    assert_has(&refused["sources"][0]["paused"], "leads out of the workspace");
}

#[test]
fn what_changes_under_a_watch_while_no_host_runs_is_seen_at_the_next_start() {
    let model = model::serve(|_| model::say("NO_REPLY"));
    let home = home(&model);
    let put = |name: &str| std::fs::write(home.workspace.join("scans").join(name), "scan").unwrap();
    std::fs::create_dir(home.workspace.join("scans")).unwrap();
    put("earlier.pdf");
    home.ok(&["schedule", "add", "File the scans", "--watch", "scans"]);
    let host = home.serve();
    host.socket()
        .until(&json!({ "ledger": { "kind": "source_watching" } }), |all| all["lines"][0].is_object());
    drop(host);
    // A file's time comes from a clock that ticks only every few milliseconds.
    let ended = std::time::SystemTime::now();
    while {
        put("meanwhile.pdf");
        home.workspace.join("scans/meanwhile.pdf").metadata().unwrap().modified().unwrap() <= ended
    } {}

    let _host = home.serve();

    let woken = model::last_text(&model.request(0));
    assert_has(&woken, "scans/meanwhile.pdf");
    assert!(!woken.contains("earlier.pdf"), "{woken}");
}
