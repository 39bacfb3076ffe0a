//! What each level of learning lets begin and go on, on a clock that the test moves.

use serde_json::json;
use testkit::{Gate, model};

use super::world::World;
use super::*;
use crate::site::{assert_has, call, unfinished};

const MISTAKE: &str = r#"read {"path":"missing.txt"}"#;

/// As the learner, it proposes one useless skill after another.
fn hopeless(request: &Request) -> Response {
    if !asks_for_proposal(request) {
        return model::obey(request);
    }
    proposal(request, "never said", "idea", &format!("Idea {}.", request.number))
}

impl World {
    fn learning(&self) -> Value {
        self.query(json!({ "learning": {} }))
    }

    fn rounds(&self) -> Vec<Value> {
        self.learning()["rounds"].as_array().unwrap().clone()
    }

    /// Fires a schedule, whose task the model obeys, and returns the run that it wakes.
    fn wake(&self, task: &str) -> Value {
        let runs = || json!({ "runs": { "limit": 1 } });
        let last = self.query(runs())["runs"][0]["run"].clone();
        let trigger = json!({ "schedule": { "cron": "0 0 1 7 *" } });
        let source = self
            .command(json!({ "add_source": { "trigger": trigger, "task": format!("Do this:\n{task}\n.") } }));
        self.command(json!({ "fire_source": { "source": source["id"] } }));
        self.until(runs(), |it| it["runs"][0]["run"] != last)["runs"][0]["run"].take()
    }

    fn woken_reply(&self, task: &str) -> String {
        text(&self.closing(&self.wake(task))["reply"])
    }
}

fn world(reply: impl Fn(&Request) -> Response + Send + Sync + 'static) -> World {
    let world = World::with(model::serve(reply));
    world.set("evaluation.repeats", "1");
    world.command(json!({ "apply_preset": { "preset": "trusting" } }));
    world
}

fn build() -> String {
    let source = "/** @managed one */ export function one(_: {}): number { return 1; }";
    call("build_program", json!({ "files": { "one.ts": source }, "tsc": false }))
}

fn evaluate(name: &str, say: &str) -> String {
    let case = json!({ "name": name, "inputs": [{ "say": say }], "outcomes": [{ "reply": say }] });
    call("evaluate", json!({ "cases": [case] }))
}

#[test]
fn with_learning_off_a_run_that_an_event_woke_works_but_neither_builds_nor_tries_nor_adopts() {
    let world = world(model::obey);
    let built: Value = serde_json::from_str(&world.reply(&build())).unwrap();
    let adopt = call("adopt_program", json!({ "artifact": built["artifact"] }));
    let tried = call(&format!("one@{}", text(&built["artifact"])), json!({}));
    let delegated =
        call("delegate", json!({ "task": format!("The owner asks for this maintenance:\n{}\n.", build()) }));

    for task in [build(), evaluate("repair", "hi"), tried, adopt.clone(), delegated] {
        assert_has(&world.woken_reply(&task), "learning, which is off");
    }

    let programs = || world.query(json!({ "programs": {} }));
    assert_eq!(
        (programs()["builds"].as_array().unwrap().len(), programs()["programs"].take()),
        (1, json!([]))
    );
    assert!(!world.woken_reply(&call("remember", json!({ "text": "It rains." }))).contains("E_"));

    world.set("learning.level", "high");
    world.closing(&world.rounds()[0]["run"]);
    world.pass(60);
    assert_has(&world.woken_reply(&adopt), "needs a verdict of meets");
}

#[test]
fn a_round_tries_only_so_many_candidates_and_the_next_waits_for_its_time_and_for_news() {
    let world = world(hopeless);
    let outcome = || text(&world.closing(&world.rounds()[0]["run"])["reply"]);
    world.reply(MISTAKE);

    world.set("learning.level", "low");

    assert_has(&outcome(), "One run is too little");
    world.reply(MISTAKE);
    world.pass(24 * 60 - 1);
    assert_eq!(world.rounds().len(), 1);
    world.pass(1);
    // Both failures are its cases now.
    assert_has(&outcome(), "Nothing was adopted");
    assert_eq!(world.rounds()[0]["evaluations"].as_array().unwrap().len(), 2);
    world.pass(3 * 24 * 60);
    assert_eq!(world.rounds().len(), 2);
}

#[test]
fn the_host_holds_a_woken_run_to_the_same_candidates_and_gap() {
    let world = world(model::obey);
    world.set("learning.level", "low");

    let said = world.woken_reply(&["a", "b", "c"].map(|name| evaluate(name, "hi")).join("\n"));

    assert_eq!(said.matches("may evaluate 2 candidates").count(), 1, "{said}");
    assert_eq!(world.rounds()[0]["kind"], "practice");
    assert_has(&world.woken_reply(&build()), "no other round begin yet");
}

#[test]
fn a_build_that_the_grants_refuse_uses_up_no_round() {
    let world = world(model::obey);
    world.set("learning.level", "low");
    let grants = world.query(json!("grants"));
    let grant =
        grants["grants"].as_array().unwrap().iter().find(|it| it["terms"]["right"] == "read").unwrap();
    world.command(json!({ "revoke_grant": { "grant": grant["id"] } }));

    assert_has(&world.woken_reply(&build()), "E_NOT_ALLOWED");

    assert_eq!(world.rounds(), Vec::<Value>::new());
}

#[test]
fn a_day_of_learning_spends_no_more_than_its_level_allows_and_a_person_is_still_answered() {
    let world = world(hopeless);
    world.reply(MISTAKE);
    world.reply(MISTAKE);
    let dear = json!({ "input": 100_000_000, "output": 100_000_000 });
    world.command(json!({ "set_price": { "name": "scripted", "price": dear } }));
    world.set("evaluation.repeats", "20");

    world.set("learning.level", "low");

    assert_has(&world.closing(&world.rounds()[0]["run"]).to_string(), "(learning.level)");
    let dollars = world.learning()["spent"][0].take();
    assert!((100_000..=500_000).contains(&dollars["used"].as_i64().unwrap()), "{dollars}");
    assert_eq!(world.reply("hi"), "hi");
}

#[test]
fn a_round_has_only_its_share_of_the_workers_and_ends_when_its_time_is_up() {
    let hung_up = Gate::default();
    let held = hung_up.clone();
    let world =
        world(
            move |it| {
                if model::last_text(it) == "hang" { unfinished("").hang(&held) } else { model::obey(it) }
            },
        );
    world.set("learning.level", "low");

    let run = world.wake(&[evaluate("a", "hang"), evaluate("b", "hang")].join("\n"));

    let hanging = |all: &[Request]| all.iter().filter(|it| model::last_text(it) == "hang").count();
    world.model.until(|all| hanging(all) == 1);
    world.until(json!({ "run": { "run": run } }), |it| it["held"] == "capacity");
    assert_eq!(hanging(&world.model.requests()), 1);
    world.pass(30);
    hung_up.wait();
    assert_has(&text(&world.closing(&run)["reason"]), "learning.level allows no more");
}

#[test]
fn turning_learning_down_winds_down_only_the_excess() {
    let world = world(model::obey);
    world.set("learning.level", "high");
    // Each round stays open while its question has no answer.
    let begin = || {
        let (before, question) = (world.rounds().len(), call("question", json!({ "text": "Well?" })));
        let run = world.wake(&[build(), question].join("\n"));
        world.until(json!({ "learning": {} }), |it| it["rounds"].as_array().unwrap().len() > before);
        world.until(json!({ "run": { "run": run } }), |it| it["held"] == "message");
        run
    };
    let older = begin();
    world.pass(60);
    let younger = begin();

    world.set("learning.level", "medium");

    assert_eq!(world.closing(&older)["completion"], "stopped");
    assert_eq!((&world.rounds()[0]["run"], &world.rounds()[0]["completion"]), (&younger, &Value::Null));
    world.set("learning.level", "off");
    assert_eq!(world.closing(&younger)["completion"], "stopped");
    world.until(json!({ "learning": {} }), |it| it["level"] == "off" && it["winding_down"] == false);
}
