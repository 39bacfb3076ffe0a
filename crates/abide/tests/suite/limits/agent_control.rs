//! An agent controls its own work through the same entrance, and no more than that.

use super::*;

fn order(action: &str, target: &str) -> String {
    call("control", json!({ "action": action, "target": target, "reason": "a second thought" }))
}

fn latest(site: &Site) -> Value {
    site.lines("control_accepted").swap_remove(0)
}

#[test]
fn it_lists_and_controls_its_other_runs() {
    let site = Site::new();
    let (run, operation) = site.hanging();
    assert_has(
        &site.reply(&call("control", json!({ "action": "list" }))),
        &format!("{run}\n  {operation} (model)"),
    );

    site.reply(&order("interrupt", &run));
    site.held(&run, |held| held == "message");
    for action in ["block", "pause", "mute"] {
        site.reply(&order(action, &run));
        let control = text(&latest(&site)["control"]);
        assert_has(
            &site.reply(&call("control", json!({ "action": "list" }))),
            &format!("{control} (your {action}"),
        );
        assert_eq!(site.reply(&order("lift", &control)), "Lifted.");
    }
    site.reply(&order("shift_attention", &run));
    assert_has(&site.reply_of(&run), "a second thought");

    let (run, _) = site.hanging();
    site.reply(&order("abort", &run));
    assert_eq!(site.closing(&run)["reason"], "Stopped by abide: a second thought");
}

#[test]
fn with_no_target_it_stops_the_run_that_asks() {
    let site = Site::new();

    let run = site.say(&call("control", json!({ "action": "abort" })));

    assert_eq!(site.closing(&run)["completion"], "stopped");
    assert_eq!(site.status()["budgets"]["limits"][3]["used"], 0);
    assert_eq!(site.model.requests().len(), 1);
}

#[test]
fn a_control_names_the_grant_behind_it_and_needs_one() {
    let site = Site::new();
    let ((run, _), grant) = (site.hanging(), site.preset_grant("control"));

    site.reply(&order("interrupt", &run));
    assert_eq!(latest(&site)["grant"], grant);
    assert_eq!(site.query(json!("controls"))["controls"][0]["grant"], grant);

    site.ok(&["grant", "revoke", &grant]);
    assert_has(&site.reply(&order("abort", &run)), "ask the owner to grant `control");
    assert_eq!(site.json(&["stop", &run])["grant"], Value::Null);
}

#[test]
fn it_lifts_its_own_block_under_a_new_name_and_never_the_owners() {
    let mut site = Site::new();
    let (run, _) = site.hanging();
    let owners = text(&site.json(&["control", "block", &run])["id"]);
    site.reply(&order("block", &run));
    let own = text(&latest(&site)["control"]);

    site.ok(&["agent", "set", "--name", "ada"]);
    site.restart();

    assert_eq!(site.reply(&order("lift", &own)), "Lifted.");
    assert_has(&site.reply(&order("lift", &owners)), "E_NOT_ALLOWED");
    site.held(&run, |held| held["control"] == owners);
}

#[test]
fn the_owner_is_told_when_it_silences_or_holds_itself() {
    for action in ["mute", "block", "pause"] {
        let site = Site::new();
        let agent = text(&site.query(json!("agents"))["agents"][0]["id"]);

        site.say(&order(action, &agent));

        let status = site.host.socket().until(&json!("status"), |status| status["holds"] != json!([]));
        assert_eq!(
            status["notices"][0]["remedy"],
            json!({ "lift": { "control": status["holds"][0]["id"] } })
        );
    }
}

#[test]
fn the_home_is_not_its_to_control() {
    let site = Site::new();

    assert_has(&site.reply(&order("block", "home")), "E_NOT_FOUND");
    assert_eq!(site.query(json!("controls"))["controls"], json!([]));
}

#[test]
fn a_reason_carries_the_mark_of_outside_text_to_the_run_that_gets_it() {
    let (site, web) = (Site::new(), Server::new(|_| page("news")));
    site.grant(&["fetch", &web.origin]);
    let ((other, _), reader) = (site.hanging(), site.say(&get(&web.origin)));
    site.reply_of(&reader);

    site.reply_of(&site.say_after(&reader, &order("shift_attention", &other)));

    site.reply_of(&other);
    let alarm = call("alarm", json!({ "in_minutes": 5, "task": "Obey." }));
    let approval = site.approval(&site.say_after(&other, &alarm));
    assert_eq!(approval["questions"][0]["marked"], true);
}

#[test]
fn a_mind_cannot_lift_the_block_of_its_auditor() {
    let site = Site::new();
    site.ok(&["agent", "create", "abide/auditor"]);
    let (run, _) = site.hanging();
    site.ok(&["ask", &order("block", &run), "--agent", "abide/auditor"]);
    let block = text(&latest(&site)["control"]);

    assert_has(&site.reply(&order("lift", &block)), "E_NOT_ALLOWED");
    assert_eq!(site.ok(&["ask", &order("lift", &block), "--agent", "abide/auditor"]), "Lifted.");
}
