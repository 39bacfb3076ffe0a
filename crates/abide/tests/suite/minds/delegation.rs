//! A delegate is bound by its parent's stops, rights and budget.

use super::*;

#[test]
fn stopping_a_parent_stops_its_descendants_and_their_handbacks_wake_nothing() {
    let hung_up = Gate::default();
    let site = Site::with(cast(vec![
        ("Lead", vec![delegate(json!({ "task": "Child" }))]),
        ("Child", vec![write("half.txt", "half\n"), delegate(json!({ "task": "Grandchild" }))]),
        ("Grandchild", vec![unfinished("").hang(&hung_up)]),
    ]));
    let lead = site.say("Lead");
    site.asked("Grandchild", 0);
    let family = [lead.clone(), site.run_on("Child"), site.run_on("Grandchild")];
    family[..2].iter().for_each(|run| site.held(run, |held| held == "delegates"));
    let requests = site.model.requests().len();

    site.ok(&["stop", &lead]);

    hung_up.wait();
    for run in &family {
        assert_eq!(site.closing(run)["completion"], "stopped");
    }
    let inbox = site.query(json!({ "inbox": {} }));
    assert_eq!((list(&inbox["waiting"]).len(), list(&inbox["read"]).len()), (0, 2));
    assert_eq!((site.reply("hi"), site.model.requests().len()), ("hi".into(), requests + 1));
    assert_eq!(site.file("half.txt"), None);
    assert_eq!(site.changed_by(&family[1]), ["added half.txt +1 -0"]);
    assert_eq!(site.query(json!({ "runs": { "parent": lead } }))["runs"][0]["run"], family[1]);
}

#[test]
fn a_stopped_child_hands_back_why_and_its_parent_goes_on() {
    let site = Site::with(cast(vec![
        ("Lead", vec![delegate(json!({ "task": "Child" }))]),
        ("Child", vec![never()]),
    ]));
    let lead = site.say("Lead");
    site.asked("Child", 0);

    site.ok(&["control", "abort", &site.run_on("Child"), "--reason", "Wrong way."]);

    assert_has(&text(&site.handback(&lead)["handback"]["stopped"]["because"]), "Wrong way.");
    assert_has(&site.reply_of(&lead), "It stopped without finishing");
}

#[test]
fn a_delegate_starts_with_its_task_alone() {
    let site = Site::with(cast(vec![("Lead, a private word", vec![delegate(json!({ "task": "Child" }))])]));

    let lead = site.say("Lead, a private word");

    let (handback, child) = (site.handback(&lead), site.run_on("Child"));
    assert!(!site.asked("Child", 0).text().contains("private word"));
    assert_eq!((&handback["session"], &handback["from"]), (&json!(child), &json!("abide/helper-1")));
    assert_eq!(handback["handback"], json!({ "finished": { "verified_by": "standing" } }));
    assert_eq!(site.rounds(&*child)["opening"]["parent"], lead);
}

#[test]
fn a_delegate_has_no_right_that_its_parent_lacks() {
    let target = Server::new(|_| page("reached"));
    let fetch = || model::call("fetch", json!({ "url": target.origin }));
    let alarm = model::call("call", json!({ "name": "alarm", "args": { "in_minutes": 5, "task": "Wake" } }));
    let site = Site::with(cast(vec![
        ("Lead", vec![delegate(json!({ "task": "Child", "to": "trusted" }))]),
        ("Child", vec![fetch(), alarm]),
        ("Alone", vec![fetch()]),
    ]));
    site.ok(&["agent", "create", "trusted"]);
    site.grant(&["fetch", &target.origin, "--for", "trusted"]);
    assert_has(&site.ok(&["ask", "Alone", "--agent", "trusted"]), "reached");

    let lead = site.say("Lead");
    site.closing(&lead);

    let calls = site.of_turns(&site.run_on("Child"), "calls");
    let codes: Vec<&Value> = calls.iter().map(|call| &call["code"]).filter(|code| !code.is_null()).collect();
    assert_eq!((codes.len(), target.requests().len()), (2, 1), "{calls:#?}");
    assert_has(&model::last_text(&site.asked("Child", 2)), "works for another mind");
}

#[test]
fn delegating_renews_no_budget() {
    let reading = || model::call("read", json!({ "path": "." }));
    let site = Site::with(cast(vec![
        ("Lead", vec![delegate(json!({ "task": "Child", "budget_tokens": 1_000_000_000, "mode": "chat" }))]),
        ("Child", vec![reading(); 50]),
    ]));
    site.set("budget.run.calls", "6");

    let lead = site.say("Lead");

    assert_eq!(site.closing(&site.run_on("Child"))["completion"], "limit");
    assert_eq!(site.closing(&lead)["completion"], "limit");
    assert_eq!(site.model.requests().len(), 6);
}

#[test]
fn a_delegate_ends_at_its_share_and_leaves_its_parent_the_rest() {
    let site =
        Site::with(cast(vec![("Lead", vec![delegate(json!({ "task": "Child", "budget_tokens": 10 }))])]));

    let lead = site.say("Lead");

    assert_has(&text(&site.handback(&lead)["handback"]["stopped"]["because"]), "budget.run.tokens");
    assert_eq!(site.closing(&lead)["completion"], "done");
}

#[test]
fn depth_and_fan_out_are_limited() {
    let ends = Gate::default();
    let three = vec![("delegate", json!({ "task": "Wide", "mode": "chat" })); 3];
    let site = Site::with(cast(vec![
        ("Deep", vec![delegate(json!({ "task": "Deep" }))]),
        ("Lead", vec![model::calls(&three)]),
        ("Wide", vec![model::say("Seen.").after(&ends)]),
    ]));
    site.set("delegation.depth", "2");
    site.set("delegation.fan_out", "2");

    assert_has(&site.reply("Deep"), "Delegates may be 2 deep");
    assert_eq!(site.lines("run_started").len(), 3);

    let lead = site.say("Lead");
    assert_has(&model::last_text(&site.asked("Lead", 1)), "You have 2 delegates at work");
    ends.open();
    site.reply_of(&lead);
    assert_eq!(site.notes(&lead, "arrived").len(), 2);
}

#[test]
fn a_delegates_approval_is_shown_on_its_parent() {
    let target = Server::new(|_| page("posted"));
    let post = model::call("fetch", json!({ "url": target.origin, "body": "x" }));
    let site =
        Site::with(cast(vec![("Lead", vec![delegate(json!({ "task": "Child" }))]), ("Child", vec![post])]));
    site.grant(&["fetch", &target.origin]);

    let lead = site.say("Lead");
    site.held(&lead, |held| held == "approval");
    let child = site.run_on("Child");
    assert_eq!(site.approval(&child)["ancestors"], json!([lead]));
    site.answer(&child, &["approve"]);

    assert_has(&site.reply_of(&lead), "posted");
}

#[test]
fn a_request_for_approval_that_is_still_on_its_way_does_not_hold_up_the_handback() {
    let (target, channel) =
        (Server::new(|_| page("posted")), Server::new(|_| Response::new(429, "text/plain")));
    let post = model::call("fetch", json!({ "url": target.origin, "body": "x" }));
    let site =
        Site::with(cast(vec![("Lead", vec![delegate(json!({ "task": "Child" }))]), ("Child", vec![post])]));
    site.grant(&["fetch", &target.origin]);
    add_webhook(&site, &channel);
    site.ok(&[
        "schedule",
        "fire",
        &text(&site.json(&["schedule", "add", "Lead", "--cron", "0 8 1 1 *"])["id"]),
    ]);
    channel.request(0);
    let child = site.run_on("Child");

    site.answer(&child, &["approve"]);

    assert_eq!(site.closing(&child)["completion"], "done");
}
