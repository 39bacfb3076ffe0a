use serde_json::json;
use testkit::{Gate, Server, model};

use super::*;
use crate::site::assert_has;

const TASKS: [&str; 2] = ["Price of tea?", "Price of rice?"];
const LATER_TASKS: [&str; 2] = ["Date of Easter?", "Date of Diwali?"];

/// It fails at prices until it has the skill, which it proposes as the learner. Trials of that wait for `gate`.
/// Its skill for dates makes it answer everything with one.
fn pupil(gate: &Gate) -> Server {
    let gate = gate.clone();
    model::serve(move |request| {
        let (all, last) = (request.text(), model::last_text(request));
        if asks_for_proposal(request) && last.contains("Date of") {
            proposal(request, "May", "dates", "Giving a date.")
        } else if asks_for_proposal(request) {
            proposal(request, "euros", "prices", "Quoting a price.")
        } else if last == "Ping" {
            model::say("Pong")
        } else if all.contains("Giving a date.") {
            model::say("In May.")
        } else if all.contains("Quoting a price.") && last.starts_with("Price") {
            model::say("Two euros.").after(&gate)
        } else if [TASKS, LATER_TASKS].concat().contains(&last.as_str()) {
            model::call("read", json!({ "path": "notes.txt" }))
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
    site.set("learning.level", "low");
    assert_eq!(site.reply("Price of oats?"), "I do not know.");
    assert_eq!(site.json(&["learning", "status"])["rounds"].as_array().unwrap().len(), 1);
}

#[test]
fn a_second_candidate_that_helps_its_own_cases_but_breaks_older_ones_is_not_adopted() {
    let gate = Gate::default();
    gate.open();
    let site = troubled(&gate);
    site.set("evaluation.repeats", "2");
    site.reply("Ping");
    assert_has(&site.ok(&["learning", "study"]), "Adopted the skill prices");
    for task in LATER_TASKS {
        site.reply(task);
    }

    assert_has(&site.ok(&["learning", "study"]), "nothing was adopted");

    let learning = site.json(&["learning", "status"]);
    let evaluation = json!({ "evaluation": { "evaluation": learning["rounds"][0]["evaluations"][0]["id"] } });
    let score = |case: &Value| {
        format!(
            "{} {} {}",
            text(&case["suite"]),
            case["baseline"][0]["passed"],
            case["candidate"][0]["passed"]
        )
    };
    let mut scores: Vec<String> =
        site.query(evaluation)["cases"].as_array().unwrap().iter().map(score).collect();
    scores.sort();
    scores.dedup();
    assert_eq!(scores, ["learned true false", "studied false true", "unseen true true"]);
    assert!(site.model.requests().iter().all(|it| !(asks_for_proposal(it) && it.text().contains("Ping"))));
    assert_eq!(learning["changes"].as_array().unwrap().len(), 1);
    assert_eq!(site.reply("Price of oats?"), "Two euros.");
}

#[test]
fn learning_replaces_neither_a_skill_nor_the_tools_of_the_owner() {
    const TOOL: &str = "/** @managed NAME @expose model */ export function f(_: {}): number { return 1; }";
    let site = Site::with(model::serve(|request| match model::last_text(request) {
        _ if !asks_for_proposal(request) => model::obey(request),
        told if !told.contains("Tried already") => proposal(request, "euros", "prices", "Quoting a price."),
        _ => {
            let tool = TOOL.replace("NAME", "tally");
            model::say(
                &json!({ "cause": "", "cases": [], "kind": "tool", "name": "words", "description": "", "text": tool })
                    .to_string(),
            )
        }
    }));
    site.adopt("words.ts", &TOOL.replace("NAME", "invoice"));
    let skill = site.source("prices/SKILL.md", "---\nname: prices\ndescription: Mine.\n---\nAsk me.\n");
    site.ok(&["skill", "install", &skill.replace("/SKILL.md", "")]);
    for name in ["a", "b"] {
        site.reply(&format!("read {}", json!({ "path": name })));
    }

    site.ok(&["learning", "study"]);

    let round = site.json(&["learning", "status"])["rounds"][0].take();
    assert_has(&round["log"].to_string(), "The owner has a skill named prices");
    assert_has(&round["log"].to_string(), "would lose: function invoice");
    assert_eq!((&round["evaluations"], site.function("invoice", json!({}))), (&json!([]), json!(1)));
}

#[test]
fn a_study_takes_the_place_of_a_round_and_outlasts_the_level() {
    let gate = Gate::default();
    let site = troubled(&gate);
    site.set("learning.level", "low");
    site.model.until(|all| all.iter().any(|it| it.text().contains("Quoting a price.")));
    let round = round(&site);

    let study = site.host.socket().command(&json!({ "undertake": { "kind": "study" } }));
    site.set("learning.level", "off");
    gate.open();

    assert_has(&text(&site.closing(&round)["reason"]), "a study has taken its place");
    assert_has(&site.reply_of(&text(&study["started"]["run"])), "Adopted the skill prices");
}

#[test]
fn a_small_model_learns_a_rule_from_the_words_of_corrections() {
    let site = Site::with(model::serve(|request| {
        let reply =
            |text: &str| model::say(&json!({ "think": "", "tool": "none", "reply": text }).to_string());
        if !asks_for_proposal(request) {
            return reply(if request.text().contains("Sign parcels") { "From Q-17." } else { "From me." });
        }
        let schema = request.json()["response_format"]["json_schema"]["schema"].take();
        let first = &schema["properties"]["cases"]["items"]["anyOf"][0]["properties"];
        assert_eq!(first["expect"]["enum"], json!(["No", "Q-17"]));
        let cases = json!([{ "run": first["run"]["enum"][0], "expect": "Q-17" }]);
        model::say(&json!({ "text": "Sign parcels and their labels Q-17.", "cases": cases }).to_string())
    }));
    site.ok(&["model", "set", "scripted", "--tools", "json"]);
    site.set("evaluation.repeats", "2");
    for task in ["Label the parcel", "A label for two parcels"] {
        let run = site.say(task);
        site.reply_of(&run);
        site.reply_of(&site.say_after(&run, "No, from Q-17."));
    }

    assert_has(&site.ok(&["learning", "study"]), "Adopted the know-how");

    assert_eq!(site.reply("One more label"), "From Q-17.");
}
