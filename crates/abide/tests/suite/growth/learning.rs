use serde_json::json;
use testkit::{Gate, Server, model};

use super::*;
use crate::site::assert_has;

const TASKS: [&str; 2] = ["Price of tea?", "Price of rice?"];

/// It fails at prices until it has the skill, which it proposes as the learner. Trials of that wait for `gate`.
fn pupil(gate: &Gate) -> Server {
    let gate = gate.clone();
    model::serve(move |request| {
        let (all, last) = (request.text(), model::last_text(request));
        if all.contains("You help an agent to improve") {
            let runs = last.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
            let cases: Vec<Value> = runs.map(|it| json!({ "run": it["run"], "expect": "euros" })).collect();
            let proposal = json!({ "cases": cases, "kind": "skill", "name": "prices", "description": "Quoting a price.", "text": "Use euros." });
            model::say(&proposal.to_string())
        } else if all.contains("Quoting a price.") {
            model::say("Two euros.").after(&gate)
        } else if TASKS.contains(&last.as_str()) {
            model::call("read", json!({ "path": "prices.txt" }))
        } else {
            model::say("I do not know.")
        }
    })
}

fn troubled(gate: &Gate) -> Site {
    let site = Site::with(pupil(gate));
    for task in TASKS {
        assert_eq!(site.reply(task), "I do not know.");
    }
    site
}

fn round(site: &Site) -> String {
    let learning = site.host.socket().until(&json!({ "learning": {} }), |it| it["rounds"][0].is_object());
    text(&learning["rounds"][0]["run"])
}

#[test]
fn a_repeated_failure_leads_to_a_skill_that_the_next_run_has_and_that_can_be_undone() {
    let gate = Gate::default();
    gate.open();
    let site = troubled(&gate);

    site.set("learning.level", "low");

    assert_has(&site.reply_of(&round(&site)), "Adopted the skill prices");
    assert_eq!(site.reply("Price of oats?"), "Two euros.");
    site.ok(&["learning", "undo", &site.json(&["learning", "status"])["changes"][0]["id"].to_string()]);
    assert_eq!(site.reply("Price of oats?"), "I do not know.");
}

#[test]
fn with_learning_off_only_a_study_that_was_asked_for_runs() {
    let gate = Gate::default();
    gate.open();
    let site = troubled(&gate);
    assert_eq!(site.json(&["learning", "status"])["rounds"], json!([]));

    assert_has(&site.ok(&["learning", "study"]), "Adopted the skill prices");
}

#[test]
fn turning_learning_off_in_a_trial_adopts_nothing() {
    let gate = Gate::default();
    let site = troubled(&gate);
    site.set("learning.level", "low");
    site.model.until(|all| all.iter().any(|it| it.text().contains("Quoting a price.")));

    site.set("learning.level", "off");
    gate.open();

    assert_ne!(site.closing(&round(&site))["completion"], "done");
    assert_eq!(site.json(&["learning", "status"])["changes"], json!([]));
    assert_eq!(site.reply("Price of oats?"), "I do not know.");
}
