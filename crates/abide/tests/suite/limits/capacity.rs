//! Limits on concurrency, queues and payloads at each scope, and savings apart from costs.

use super::*;

fn limit(site: &Site, key: &str, value: &str, scope: &str) {
    site.ok(&["config", "set", key, value, "--for", scope]);
}

#[test]
fn a_minds_operations_wait_for_its_own_limit_and_hold_up_no_other_mind() {
    let site = Site::new();
    for mind in ["abide/slow", "abide/other"] {
        site.ok(&["agent", "create", mind]);
        limit(&site, "budget.concurrency", "1", mind);
    }
    let ask = |text: &str, mind: &str| site.ok(&["ask", text, "--detach", "--agent", mind]);
    let [(_, behind_slow), (first, behind_other)] =
        [(0, "abide/slow"), (1, "abide/other")].map(|(number, mind)| {
            let first = ask("hang", mind);
            site.model.request(number);
            let second = ask("Second.", mind);
            site.held(&second, |held| held == "capacity");
            (first, second)
        });

    site.ok(&["stop", &first]);

    assert_eq!(site.reply_of(&behind_other), "Second.");
    assert_eq!(site.reply("The lead."), "The lead.");
    assert_eq!(site.rounds(&*behind_slow)["closing"], Value::Null);
}

#[test]
fn a_request_an_episode_a_task_and_a_run_each_have_limits_of_their_own() {
    for kind in ["request", "episode", "task", "run"] {
        let (go_on, answer) = (Gate::default(), Gate::default());
        let late = page("late").after(&answer);
        let web = Server::new(move |_| late.clone());
        let fetch = |path: &str| ("fetch", json!({ "url": format!("{}/{path}", web.origin) }));
        let plan = |args: Value| model::call("plan", args);
        let site = Site::with(model::script([
            plan(json!({ "action": "add", "tasks": [{ "title": "Look" }] })),
            plan(json!({ "action": "claim", "node": "1" })),
            model::calls(&[fetch("a"), fetch("b")]).after(&go_on),
            model::call("delegate", json!({ "task": "Help." })),
            model::call("write", json!({ "path": "a.txt", "content": "x".repeat(2000) })),
            model::say("Done."),
        ]));
        site.grant(&["fetch", &web.origin]);
        let run = site.say("Go.");
        site.model.request(2);
        let scope = match kind {
            "task" => "task_1".into(),
            "run" => run.clone(),
            kind => text(&site.lines("request_accepted")[0][kind]),
        };
        for key in ["budget.concurrency", "budget.queue", "budget.payload_kib"] {
            limit(&site, key, "1", &scope);
        }

        go_on.open();

        web.request(0);
        site.held(&run, |held| held == "capacity");
        assert_eq!(web.count(), 1, "{kind}");
        answer.open();
        site.reply_of(&run);
        assert_eq!(web.count(), 2, "{kind}");
        assert_has(&model::last_text(&site.model.request(4)), "too many runs are active");
        assert_has(&model::last_text(&site.model.request(5)), "budget.payload_kib");
    }
}

#[test]
fn what_caches_have_saved_is_shown_apart_from_what_was_spent() {
    let usage = json!({ "prompt_tokens": 1000, "completion_tokens": 0, "prompt_tokens_details": { "cached_tokens": 800 } });
    let site = Site::with(model::serve(move |request| match &*model::last_text(request) {
        "Again." => unfinished("So.")
            .event(
                &json!({ "choices": [{ "index": 0, "delta": {}, "finish_reason": "stop" }], "usage": usage }),
            )
            .send("data: [DONE]\n\n"),
        _ => model::obey(request),
    }));
    site.ok(&["model", "price", "scripted", "--input", "10", "--output", "10", "--cache-read", "1"]);

    site.reply("Again.");

    let total = site.query(json!("cost_view"))["total"].take();
    assert_eq!((&total["spent"], &total["saved"]), (&json!(2800), &json!(7200)));
    let web = Server::new(|_| page("news"));
    site.grant(&["fetch", &web.origin]);
    site.set("cache.seconds", "600");
    site.reply(&[get(&web.origin), get(&web.origin)].join("\n"));
    site.reply(&get(&web.origin));
    site.ok(&["reindex"]);
    assert_eq!(
        (&site.query(json!("cost_view"))["reused"], web.count()),
        (&json!({ "shared": 1, "cached": 1 }), 1)
    );
    assert_has(&site.ok(&["view", "cost"]), "have saved an estimated $0.007");
}
