//! Plans: tasks that wait for each other, are delegated, and have a cost and evidence.

use super::*;

/// All that the owner's git knows, and the index byte for byte.
fn own_git(site: &Site) -> (String, String, Vec<u8>, Option<String>) {
    let index = std::fs::read(site.workspace.join(".git/index")).unwrap();
    (site.git(&["for-each-ref"]), site.git(&["stash", "list"]), index, site.file(".git/config"))
}

fn states(site: &Site) -> Vec<String> {
    list(&site.query(json!("plans"))["plans"][0]["tasks"]).iter().map(|task| text(&task["state"])).collect()
}

#[test]
fn three_tasks_are_delegated_checked_and_merged_across_a_crash() {
    let (both_at_work, restarted) = (Gate::default(), Gate::default());
    let tasks = json!([
        { "title": "Write the left half", "delegate": {} },
        { "title": "Write the right half", "delegate": { "admit": { "check": "grep -x right right.txt" } } },
        { "title": "Join the halves", "after": [1, 2], "delegate": {} },
    ]);
    let mut site = Site::with(cast(vec![
        ("Build it", vec![plan(json!({ "action": "add", "tasks": tasks })), model::say("Under way.")]),
        (
            "Write the left",
            vec![write("left.txt", "left\n"), model::say("Left is there.").after(&both_at_work)],
        ),
        (
            "Write the right",
            vec![
                write("right.txt", "wrong\n"),
                model::say("Right is there.").after(&both_at_work),
                write("right.txt", "right\n").after(&restarted),
                model::say("Right is mended."),
            ],
        ),
        ("Join", vec![shell("cat left.txt right.txt >> whole.txt"), model::say("Joined.")]),
    ]));
    site.ok(&["model", "price", "scripted", "--input", "1", "--output", "1"]);
    site.git(&["init", "-q"]);
    site.put("whole.txt", "start\n");
    site.git(&["add", "."]);
    site.git(&["commit", "-qm", "Begin"]);
    site.git(&["branch", "side"]);
    site.put("whole.txt", "stashed\n");
    site.git(&["stash", "-q"]);
    site.put("staged.txt", "staged\n");
    site.git(&["add", "staged.txt"]);
    let before = own_git(&site);

    let lead = site.say("Build it");
    site.asked("Write the left", 1);
    site.asked("Write the right", 1);
    assert_eq!(states(&site), ["claimed", "claimed", "waiting"]);
    assert_eq!((site.file("left.txt"), site.file("right.txt")), (None, None));
    both_at_work.open();
    assert_has(&model::last_text(&site.asked("Write the right", 2)), "The check failed");
    site.closing(&site.run_on("Write the left"));
    site.held(&lead, |held| held == "delegates");
    site.restart();
    restarted.open();
    site.reply_of(&lead);

    assert_eq!(site.file("whole.txt").unwrap(), "start\nleft\nright\n");
    assert_eq!(states(&site), ["finished"; 3]);
    let expected = [
        ("Write the left", "Left is there.", "standing", "added left.txt +1 -0"),
        ("Write the right", "Right is mended.", "check", "added right.txt +1 -0"),
        ("Join", "Joined.", "standing", "modified whole.txt +2 -0"),
    ];
    let mut of_tasks = 0;
    for (index, (task, report, verifier, change)) in expected.into_iter().enumerate() {
        let (run, node) = (site.run_on(task), (index + 1).to_string());
        assert_eq!(site.changed_by(&run), [change]);
        assert_eq!(site.rounds(&*run)["worktree"], run);
        let evidence = site.query(json!({ "evidence": { "run": run } }))["items"].take();
        assert_eq!(
            (list(&evidence).len(), &evidence[0]["kind"], &evidence[0]["node"]),
            (1, &json!("finished"), &json!(node))
        );
        let proof = site.ok(&["view", "content", &text(&evidence[0]["locator"])]);
        assert!(
            proof.starts_with(report) && proof.ends_with(&format!("verified by: {verifier}.")),
            "{proof}"
        );
        let turns = site.rounds(&*run)["turns"].take();
        let spent: u64 = list(&turns).iter().map(|turn| turn["spent"].as_u64().unwrap()).sum();
        let cost = site.query(json!({ "cost_of": { "node": node } }));
        assert_eq!((&cost["spent"], &cost["runs"]), (&json!(spent), &json!([[run, spent]])));
        // The call that the crash cut off is charged at its reservation.
        assert!(if index == 1 { spent > 4 * 110 } else { spent == 2 * 110 }, "{task}: {spent}");
        of_tasks += spent;
    }
    let (plans, of_lead) =
        (site.query(json!("plans")), site.summary(&lead)["cost"]["spent"].as_u64().unwrap());
    assert_eq!(plans["plans"][0]["lead_cost"]["spent"], of_lead);
    assert_eq!(plans["plans"][0]["cost"]["spent"], of_lead + of_tasks);
    assert_eq!(site.status()["today"]["spent"], of_lead + of_tasks);
    assert_has(&first_message(&site.asked("Join", 0)), "Right is mended.");
    assert_has(&site.ok(&["view", "plans"]), "Join the halves");
    assert_eq!(own_git(&site), before);
    site.ok(&["verify"]);
}

#[test]
fn a_task_is_claimed_and_finished_in_its_order_and_keeps_its_episode_open() {
    let site = Site::new();
    let step = |run: &str, args: Value| site.say_after(run, &call("plan", args));
    let tasks =
        json!([{ "title": "Whole" }, { "title": "Part", "under": 1 }, { "title": "Then", "after": [1] }]);
    let first = site.say(&call("plan", json!({ "action": "add", "tasks": tasks })));
    assert_eq!(site.reply_of(&first).trim(), "1 waiting: Whole\n1.1 ready: Part\n2 waiting: Then");
    assert_eq!(site.query(json!("promises"))["episodes"][0]["state"], "open");

    let acts = [
        json!({ "action": "resume" }),
        json!({ "action": "finish", "node": "2", "evidence": "too soon" }),
        json!({ "action": "claim", "node": "1.1" }),
        json!({ "action": "finish", "node": "1.1", "evidence": "I looked." }),
    ];
    let second = site.say_after(&first, &acts.map(|act| call("plan", act)).join("\n"));

    assert_has(&site.reply_of(&second), "Task 2 is waiting, so you cannot finish it.");
    assert_eq!(states(&site), ["ready", "finished", "waiting"]);
    assert_eq!(site.query(json!({ "cost_of": { "node": "1.1" } }))["runs"][0][0], second);
    let unclaimed = site.query(json!({ "cost_of": { "node": "2" } }));
    assert_eq!(json!([unclaimed["spent"], unclaimed["runs"]]), json!([0, []]));
    assert_has(
        &site.reply_of(&step(&first, json!({ "action": "drop", "node": "1" }))),
        "use the action `resume`",
    );
    assert_has(&site.reply(&call("plan", json!({ "action": "drop", "node": "1" }))), "has no task 1");
    assert_has(&site.run(&["query", r#"{"cost_of":{"node":"0.x"}}"#]).stderr, "such as 3.1");
}

#[test]
fn a_task_that_could_never_start_is_refused_with_the_rest_of_its_list() {
    let site = Site::new();
    let tasks = json!([{ "title": "Whole" }, { "title": "Then", "after": [1] }, { "title": "Part", "under": 1, "after": [2] }]);

    assert_has(&site.reply(&call("plan", json!({ "action": "add", "tasks": tasks }))), "could never start");

    assert_eq!(site.query(json!("plans"))["plans"], json!([]));
}

#[test]
fn a_task_waits_for_its_time_and_is_stopped_at_its_deadline() {
    let tasks = json!([
        { "title": "Later", "wait_minutes": 0.01, "delegate": { "mode": "chat" } },
        { "title": "Slow", "deadline_minutes": 0.02, "delegate": { "mode": "chat" } },
    ]);
    let site = Site::with(cast(vec![
        ("Go", vec![plan(json!({ "action": "add", "tasks": tasks }))]),
        ("Slow", vec![never()]),
    ]));

    let lead = site.say("Go");
    site.reply_of(&lead);

    assert_eq!(states(&site), ["finished", "stopped"]);
    let not_before = site.query(json!("plans"))["plans"][0]["tasks"][0]["not_before"].as_i64().unwrap();
    assert!(site.summary(&site.run_on("Later"))["started"].as_i64().unwrap() >= not_before);
    assert_has(&json!(site.notes(&lead, "arrived")).to_string(), "Task 2 was not finished by its deadline.");
}

#[test]
fn a_stopped_plan_is_taken_up_again_by_a_later_run() {
    let go_on = Gate::default();
    let add = plan(json!({ "action": "add", "tasks": [{ "title": "Slow", "delegate": {} }] }));
    let site = Site::with(cast(vec![
        ("Go", vec![add, model::say("Under way."), plan(json!({ "action": "resume" }))]),
        ("Slow", vec![model::say("Done at last.").after(&go_on)]),
    ]));
    let lead = site.say("Go");
    site.asked("Slow", 0);
    site.held(&lead, |held| held == "delegates");
    site.ok(&["stop", &lead]);
    assert_eq!(states(&site), ["stopped"]);

    go_on.open();
    assert_has(&site.reply_of(&site.say_after(&lead, "Carry on")), "Done at last.");

    assert_eq!(states(&site), ["finished"]);
    assert_eq!(list(&site.query(json!({ "cost_of": { "node": "1" } }))["runs"]).len(), 2);
}

#[test]
fn a_stopped_plan_resumes_from_another_conversation_with_the_same_people_and_no_other() {
    let go_on = Gate::default();
    let add = plan(json!({ "action": "add", "tasks": [{ "title": "Slow", "delegate": {} }] }));
    let site = Site::with(cast(vec![
        ("Go", vec![add, model::say("Under way.")]),
        ("Carry on", vec![plan(json!({ "action": "resume", "node": "1" }))]),
        ("Slow", vec![model::say("Done at last.").after(&go_on)]),
    ]));
    site.ok(&["agent", "create", "bo"]);
    let lead = site.say("Go");
    site.asked("Slow", 0);
    site.held(&lead, |held| held == "delegates");
    assert_has(&site.reply("Carry on"), "Another conversation is at work on that");
    site.ok(&["stop", &lead]);
    assert_has(&site.ok(&["ask", "Carry on", "--agent", "bo"]), "no such plan");

    go_on.open();

    assert_has(&site.reply("Carry on"), "Done at last.");
    assert_eq!(states(&site), ["finished"]);
    assert!(
        list(&site.query(json!("promises"))["episodes"]).iter().all(|episode| episode["state"] == "done")
    );
}

#[test]
fn a_crash_during_a_check_costs_the_delegate_no_return() {
    let terms = json!({ "task": "Write it", "admit": { "check": "echo checking; [ -e \"$HOME/again\" ] || { touch \"$HOME/again\"; echo first; sleep 600; }" } });
    let mut site = Site::with(cast(vec![
        ("Go", vec![delegate(terms), model::say("Under way.")]),
        ("Write it", vec![write("a.txt", "a"), model::say("Written.")]),
    ]));
    let lead = site.say("Go");
    let child = site.run_on("Write it");
    site.shown(&child, "first");

    site.restart();

    assert_eq!(site.handback(&lead)["handback"]["finished"]["verified_by"], "check");
    assert_eq!((site.notes(&child, "arrived"), site.file("a.txt")), (vec![], Some("a".into())));
}
