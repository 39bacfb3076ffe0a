//! Approvals that cover more than one call: a run's, and a schedule's check.

use super::*;

fn write(path: &str) -> (&'static str, Value) {
    ("write", json!({ "path": path, "content": "x" }))
}

#[test]
fn an_approval_for_the_run_covers_its_family_across_a_restart_and_no_later_run() {
    let restarted = Gate::default();
    let held = restarted.clone();
    let mut site = Site::with(model::serve(move |request| match &*model::last_text(request) {
        "work" => model::calls(&[("delegate", json!({ "task": "help" })), write("a.txt")]),
        "again" => model::calls(&[write("later.txt")]),
        last if last.starts_with("help") => model::calls(&[write("b.txt")]),
        last if last.starts_with("Wrote") && last.contains("a.txt") => {
            model::calls(&[write("c.txt")]).after(&held)
        }
        _ => model::say("Done."),
    }));
    site.ok(&["grant", "preset", "cautious"]);
    let run = site.say("work");
    site.host.socket().until(&json!("approvals"), |all| all["approvals"].as_array().unwrap().len() == 2);

    site.answer(&run, &["approve", "--for-run"]);

    assert_eq!(site.status()["approvals"], json!([]));
    site.host.socket().rounds_until(&run, |rounds| rounds["turns"][1].is_object());
    site.restart();
    restarted.open();
    site.reply_of(&run);
    assert!(site.file("c.txt").is_some());
    assert_eq!(site.lines("approval_requested").len(), 2);
    site.approval(&site.say_after(&run, "again"));
}

/// Fires a schedule, and returns the run of its check.
fn fire(site: &Site, source: &str) -> String {
    site.ok(&["schedule", "fire", source]);
    text(&site.query(json!({ "runs": {} }))["runs"][0]["run"])
}

#[test]
#[cfg(target_os = "linux")]
fn a_check_is_approved_once_with_its_schedule() {
    for preset in ["standard", "cautious"] {
        let site = Site::new();
        site.ok(&["grant", "preset", preset]);
        let args = json!({ "cron": "0 0 1 1 *", "task": "Look", "check": "echo price", "network": true });
        let run = site.say(&call("schedule", args));
        site.approval(&run);
        let shown = site.ok(&["approvals"]);
        ["check: echo price", "at each firing"].iter().for_each(|part| assert_has(&shown, part));

        site.answer(&run, &["approve"]);

        let source = site.reply_of(&run).split(',').next().unwrap().to_owned();
        for _ in 0..2 {
            assert_eq!(site.closing(&fire(&site, &source))["completion"], "done");
        }
        assert_eq!(site.lines("approval_requested").len(), 1);
        site.ok(&["grant", "revoke", &site.preset_grant("network")]);
        assert_has(&text(&site.closing(&fire(&site, &source))["reason"]), "No grant allows `network *`");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_owners_check_asks_only_once_it_has_changed() {
    let site = Site::new();
    site.ok(&["grant", "preset", "cautious"]);
    let source =
        site.ok(&["schedule", "add", "Look", "--cron", "0 0 1 1 *", "--check", "echo a", "--network"]);
    site.ok(&["schedule", "edit", &source, "--cron", "0 0 2 1 *"]);
    assert_eq!(site.closing(&fire(&site, &source))["completion"], "done");

    site.ok(&["schedule", "edit", &source, "--check", "echo b"]);

    for answer in ["deny", "approve"] {
        let run = fire(&site, &source);
        site.answer(&run, &[answer]);
        site.closing(&run);
    }
    assert_eq!(site.closing(&fire(&site, &source))["completion"], "done");
}

#[test]
fn a_grant_may_name_the_profile_the_instructions_or_skills() {
    let site = Site::new();

    for terms in [["remember", "profile"], ["program", "Instructions"], ["program", "skill"]] {
        site.grant(&terms);
    }

    assert_has(&site.fails(&["grant", "add", "program", "profile"]), "instructions or skill");
}
