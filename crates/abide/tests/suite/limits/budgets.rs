//! No model and no program spends past a limit.

use testkit::model::{INPUT_TOKENS, OUTPUT_TOKENS};

use super::*;

/// It proposes another call whatever it is told.
fn tireless(request: &testkit::Request) -> Response {
    model::call("describe", json!({ "query": format!("tool {}", request.number) }))
}

fn budget(site: &Site, key: &str) -> Value {
    site.query(json!("budgets"))["limits"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["key"] == key)
        .unwrap()
        .clone()
}

#[track_caller]
fn limit_met(site: &Site, run: &str) -> String {
    let closing = site.closing(run);
    assert_eq!(closing["completion"], "limit", "{closing}");
    text(&closing["reason"])
}

#[test]
fn fifty_endless_runs_stay_within_the_limit_across_a_sigkill() {
    const LIMIT: u64 = 200_000;
    const LOST: std::ops::Range<usize> = 60..65;
    let mut site = Site::with(model::serve(|request| match request.number {
        number if LOST.contains(&number) => unfinished("…").hang(&Gate::default()),
        number => {
            // A run that repeats one call would be ended for that.
            let arguments =
                json!({ "name": (["read", "write", "edit", "exec", "grep"][number % 5]) }).to_string();
            let call =
                json!({ "index": 0, "id": "c", "function": { "name": "describe", "arguments": arguments } });
            model::stream()
                .event(&json!({ "choices": [{ "index": 0, "delta": { "tool_calls": [call] }, "finish_reason": "tool_calls" }] }))
                .event(&json!({ "choices": [], "usage": { "prompt_tokens": 900, "completion_tokens": 100 } }))
                .send("data: [DONE]\n\n")
        }
    }));
    site.ok(&[
        "model",
        "add",
        "scripted",
        "--api",
        "openai-chat",
        "--url",
        &format!("{}/v1", site.model.origin),
        "--model",
        "scripted",
        "--max-output",
        "500",
    ]);
    site.ok(&["model", "price", "scripted", "--input", "1", "--output", "1"]);
    site.set("budget.day.usd", "0.2");
    let pause = text(&site.json(&["control", "pause", "home"])["id"]);
    let runs: Vec<String> = (0..50).map(|_| site.say("go")).collect();
    site.ok(&["control", "lift", &pause]);

    site.model.request(LOST.end + 20);
    site.restart();

    runs.iter().for_each(|run| assert_has(&limit_met(&site, run), "budget.day.usd"));
    let total = &site.query(json!("cost_view"))["total"];
    let [spent, tokens, calls, estimated, input, output] =
        ["spent", "tokens", "calls", "estimated", "input", "output"]
            .map(|name| total[name].as_u64().unwrap());
    let (seen, reported) = (site.model.requests().len() as u64, calls - estimated);
    assert!(spent <= LIMIT && spent > LIMIT * 9 / 10 && spent == tokens, "{total}");
    assert_eq!(input + output, reported * 1000);
    assert!(estimated >= LOST.len() as u64 && (reported..=calls).contains(&seen), "{seen} seen, {total}");
    // A call that was lost has cost its input at least.
    assert!(reported * 1000 + (seen - reported) * 900 <= tokens, "{seen} seen, {total}");
    let money = budget(&site, "budget.day.usd");
    assert_eq!((&money["used"], &money["reserved"]), (&json!(spent), &json!(0)));
    site.ok(&["verify"]);
}

#[test]
fn each_limit_ends_a_run_and_says_how_to_raise_it() {
    for (meter, value) in [("usd", "0.004"), ("tokens", "4000"), ("calls", "3")] {
        for period in ["day", "run"] {
            let (site, key) = (Site::with(model::serve(tireless)), format!("budget.{period}.{meter}"));
            site.ok(&["model", "price", "scripted", "--input", "1", "--output", "1"]);
            site.set(&key, value);

            assert_has(&site.fails(&["ask", "go"]), &format!("abide config set {key} VALUE"));

            let calls = site.model.requests().len() as u64;
            assert!(if meter == "calls" { calls == 3 } else { (1..=20).contains(&calls) }, "{key}: {calls}");
            assert_eq!(budget(&site, "budget.day.tokens")["used"], calls * (INPUT_TOKENS + OUTPUT_TOKENS));
        }
    }
}

#[test]
fn a_new_home_has_a_daily_limit_and_warns_once_at_four_fifths() {
    let site = Site::new();
    assert_eq!(site.ok(&["config", "get", "budget.day.usd"]), "10");
    site.set("budget.day.calls", "10");
    (0..7).for_each(|_| drop(site.reply("hi")));
    assert_eq!(site.notices(), [""; 0]);

    (0..2).for_each(|_| drop(site.reply("hi")));

    assert_eq!(site.notices().len(), 1);
    assert_has(&site.ok(&["status"]), "8 calls of its limit of 10 calls");
}

#[test]
fn a_message_gets_a_run_and_an_answer_when_the_budget_is_spent() {
    let site = Site::new();
    site.set("budget.day.tokens", "0");

    let outcome = site.run(&["ask", "hi", "--json"]);

    assert_eq!((outcome.code, &outcome.json()["completion"]), (Some(1), &json!("limit")));
    assert_has(&text(&outcome.json()["reply"]), "budget.day.tokens");
    assert_has(&site.fails(&["model", "test"]), "budget.day.tokens");
    assert_eq!((site.model.requests().len(), site.notices().len()), (0, 1));
    site.set("budget.day.tokens", "none");
    assert_eq!(site.reply("hi"), "hi");
}

#[test]
fn the_tightest_scope_binds_and_is_the_one_named() {
    let site = Site::with(model::serve(tireless));
    site.set("budget.run.calls", "5");
    site.ok(&["config", "set", "budget.run.calls", "2", "--for", "abide"]);
    assert_has(&site.fails(&["ask", "go"]), "budget.run.calls VALUE --for abide");

    site.ok(&["config", "set", "budget.day.calls", "3", "--for", "abide"]);
    site.ok(&["agent", "set", "--name", "ada"]);
    assert_has(&site.fails(&["ask", "go"]), "budget.day.calls VALUE --for ada");
    assert_eq!(site.model.requests().len(), 3);
}

#[test]
fn a_limit_set_on_a_run_binds_at_once() {
    let go_on = Gate::default();
    let site = Site::with(model::script([model::call("describe", json!({ "name": "read" })).after(&go_on)]));
    let run = site.say("go");
    site.model.request(0);

    site.ok(&["config", "set", "budget.run.calls", "1", "--for", &run]);

    go_on.open();
    assert_has(&limit_met(&site, &run), "for this run alone");
    assert_has(&site.fails(&["config", "set", "budget.run.calls", "9", "--for", &run]), "has ended");
}

#[test]
fn the_output_cap_is_lowered_to_what_is_left() {
    let site = Site::new();
    site.set("budget.day.tokens", "3000");

    site.reply("hi");

    let body = site.model.request(0).json();
    let cap = body["max_tokens"].as_u64().or(body["max_completion_tokens"].as_u64()).unwrap();
    assert!((256..3000).contains(&cap), "{cap}");
}

#[test]
fn a_call_waits_for_a_worker_or_for_what_others_have_reserved() {
    for (key, value) in [("budget.concurrency", "1"), ("budget.day.tokens", "3000")] {
        let first_ends = Gate::default();
        let site = Site::with(model::script([model::say("One.").after(&first_ends), model::say("Two.")]));
        site.set(key, value);
        site.say("first");
        site.model.request(0);

        let second = site.say("second");

        site.held(&second, |held| held == "capacity");
        assert_eq!(site.model.requests().len(), 1);
        first_ends.open();
        assert_eq!(site.reply_of(&second), "Two.");
    }
}

#[test]
fn a_run_beyond_the_queue_ends_at_once() {
    let site = Site::new();
    site.set("budget.queue", "1");
    let (first, _) = site.hanging();

    assert_has(&site.fails(&["ask", "hi"]), "abide config set budget.queue");

    site.ok(&["stop", &first]);
    assert_eq!(site.reply("hi"), "hi");
}

#[test]
fn a_rejection_costs_nothing_and_a_broken_stream_costs_its_reservation() {
    let site =
        Site::with(model::script([model::error(429, "busy"), unfinished("a").cut(), model::say("Done.")]));

    assert_eq!(site.reply("go"), "Done.");

    let total = &site.query(json!("cost_view"))["total"];
    assert_eq!((&total["calls"], &total["estimated"]), (&json!(2), &json!(1)));
    assert!(total["tokens"].as_u64().unwrap() > 1000, "{total}");
    assert_eq!(budget(&site, "budget.day.tokens")["used"], total["tokens"]);
}

#[test]
fn the_day_is_the_owners() {
    let site = Site::new();
    site.set("budget.day.calls", "1");
    site.set("time_zone", "Pacific/Pago_Pago");
    site.reply("hi");
    limit_met(&site, &site.say("hi"));

    // It is 25 hours later there, so always another day.
    site.set("time_zone", "Pacific/Kiritimati");

    assert_eq!(site.reply("hi"), "hi");
}

#[test]
fn giving_an_episode_up_does_not_reset_its_total() {
    let site = Site::with(model::serve(|request| match request.number % 2 {
        0 => model::call("write", json!({ "path": "a.txt", "content": "a" })),
        _ => model::call("episode", json!({ "action": "withdraw", "what": "To begin again" })),
    }));
    site.set("budget.episode.calls", "5");
    site.set("budget.run.calls", "12");

    let reason = limit_met(&site, &site.say("Go"));

    assert_has(&reason, "budget.episode.calls");
    assert_eq!(site.model.requests().len(), 5);
}
