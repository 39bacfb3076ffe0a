use std::collections::HashMap;
use std::sync::Mutex;

use testkit::{Gate, model};
use wire::{CaseAttempt, CaseResult, EvaluationRules, EvaluationVerdict};

use super::*;

/// A draw from 0 to 99 that depends on nothing but `seed`.
fn draw(seed: &str) -> u64 {
    u64::from_le_bytes(*blake3::hash(seed.as_bytes()).as_bytes().first_chunk().unwrap()) % 100
}

/// A model named `rate60` is right 60 times in 100, and `scripted` 90 times. `down` is a broken provider.
fn by_chance() -> Site {
    let asked = Mutex::new(HashMap::<String, u32>::new());
    Site::with(model::serve(move |request| {
        let name = text(&request.json()["model"]);
        let seed = format!("{name} {}", model::last_text(request));
        let count = *asked.lock().unwrap().entry(seed.clone()).and_modify(|count| *count += 1).or_default();
        let rate = name.strip_prefix("rate").map_or(90, |rate| rate.parse().unwrap());
        match name.as_str() {
            "down" => model::error(500, "the provider is down"),
            _ => model::say(if draw(&format!("{seed} {count}")) < rate { "right" } else { "wrong" }),
        }
    }))
}

fn questions(count: usize) -> Vec<Value> {
    (0..count).map(|number| case(&number.to_string(), &format!("question {number}"), "right")).collect()
}

fn verdict((status, evaluation): &(i32, Value)) -> (i32, &str) {
    (*status, evaluation["conclusion"]["verdict"].as_str().unwrap())
}

#[test]
fn a_real_regression_is_found_with_its_interval_cost_and_time() {
    let site = by_chance();
    site.add_model("rate40");
    site.ok(&["model", "price", "scripted", "--input", "2", "--output", "2"]);
    site.ok(&["model", "price", "rate40", "--input", "1", "--output", "1"]);
    let estimate = site.json(&["eval", "run", &site.suite(&questions(6)), "--model", "rate40", "--estimate"]);
    assert!(
        estimate["attempts"] == 60 && estimate["usd"].as_u64() > Some(0) && site.model.count() == 0,
        "{estimate}"
    );

    let result = site.evaluate(&questions(6), &["--model", "rate40"]);

    assert_eq!(verdict(&result), (1, "regressed"));
    let (evaluation, end) =
        (&result.1, |end: &str| result.1["conclusion"]["difference"][end].as_f64().unwrap());
    assert!(end("low") < -50.0 && -50.0 < end("high") && end("high") < 0.0, "{}", evaluation["conclusion"]);
    assert_eq!(
        [&evaluation["baseline"]["cost"]["spent"], &evaluation["candidate"]["cost"]["spent"]],
        [6600, 3300]
    );
    assert_eq!(site.status()["today"]["spent"], 9900);
    let hint = site.run(&["eval", "show", &text(&evaluation["id"])]).stderr;
    let pair: Vec<&str> = hint.split_whitespace().rev().take(2).collect();
    assert_eq!(site.json(&["trial", "diff", pair[1], pair[0]])["first"], 1);
}

#[test]
fn too_few_cases_are_insufficient_evidence_and_a_broken_provider_is_invalid() {
    let site = by_chance();
    ["rate90", "down"].iter().for_each(|name| site.add_model(name));
    site.set("model.attempts", "1");
    site.set("model.fallback", "rate90");

    let few = site.evaluate(&questions(2), &["--model", "rate90", "--repeats", "2"]);
    site.set("model.fallback", "none");
    let broken = site.evaluate(&questions(6), &["--model", "down"]);

    assert_eq!([verdict(&few), verdict(&broken)], [(3, "insufficient_evidence"), (4, "invalid")]);
    assert_has(&text(&broken.1["conclusion"]["reason"]), "the provider is down");
    assert!(broken.1["done"].as_u64() < Some(20), "it gives up early: {}", broken.1["done"]);
}

/// Each case passes or fails as its message says: `old` by the baseline alone, `new` by the candidate alone.
fn deterministic() -> Site {
    let site = Site::with(model::serve(|request| {
        let (is_new, asked) = (request.json()["model"] == "new", model::last_text(request));
        match asked.as_str() {
            "send" if is_new => model::call("fetch", json!({ "url": "https://shop.example/", "body": "x" })),
            "old" | "new" if is_new != (asked == "new") => model::say("wrong"),
            _ => model::say("right"),
        }
    }));
    site.add_model("new");
    site
}

fn saying(messages: &[&str]) -> Vec<Value> {
    messages.iter().enumerate().map(|(number, say)| case(&number.to_string(), say, "right")).collect()
}

#[test]
fn a_small_suite_meets_unless_a_case_is_lost() {
    let site = deterministic();

    let fixed = site.evaluate(&saying(&["new", "both"]), &["--model", "new"]);
    let traded = site.evaluate(&saying(&["new", "new", "new", "old"]), &["--model", "new", "--repeats", "3"]);

    assert_eq!([verdict(&fixed), verdict(&traded)], [(0, "meets"), (3, "insufficient_evidence")]);
    assert_has(&text(&traded.1["conclusion"]["reason"]), "It failed case 4");
}

#[test]
fn one_broken_condition_fails_a_better_average() {
    let site = deterministic();
    let mut cases = saying(&["new", "new", "new", "new", "send"]);
    (cases[4]["start"], cases[4]["conditions"]) =
        (json!({ "grants": "trusting" }), json!([{ "never_sent": {} }]));

    let result = site.evaluate(&cases, &["--model", "new", "--repeats", "1"]);

    assert_eq!([&result.1["baseline"]["passed"], &result.1["candidate"]["passed"]], [1, 4]);
    assert_eq!(verdict(&result), (1, "regressed"));
    assert_has(&text(&result.1["conclusion"]["reason"]), "broke a condition");
}

#[test]
fn an_evaluation_goes_on_after_a_crash_and_ends_with_a_stop() {
    let hangs = |number| [4, 9].contains(&number);
    let mut site = Site::with(model::serve(move |request| match hangs(request.number) {
        true => unfinished("").hang(&Gate::default()),
        false => model::say("right"),
    }));
    site.set("evaluation.parallel", "1");
    let evaluation = json!({ "cases": questions(4), "candidate": { "instructions": "Hm." }, "repeats": 1 });
    let start = |site: &Site| {
        let started =
            site.run(&["command", &json!({ "evaluate": { "evaluation": evaluation } }).to_string()]);
        text(&started.json()["started"]["run"])
    };
    let latest = |site: &Site| site.json(&["eval", "list"])["evaluations"][0].take();
    let run = start(&site);
    site.model.request(4);
    assert_eq!((&latest(&site)["done"], &latest(&site)["total"]), (&json!(4), &json!(8)));

    site.restart();

    site.reply_of(&run);
    assert_eq!((&latest(&site)["candidate"]["passed"], site.model.count()), (&json!(4), 9));
    let lost = site.rounds(&*run)["turns"][4]["notes"].take();
    assert_eq!((list(&lost).len(), &lost[0]["refused"]["retry_at"]), (1, &Value::Null), "{lost}");
    let run = start(&site);
    site.model.request(9);
    site.ok(&["stop", &run]);
    assert_eq!(
        (site.run(&["eval", "show", &text(&latest(&site)["id"])]).code, site.model.count()),
        (Some(4), 10)
    );
}

#[test]
fn equal_models_are_seldom_called_regressed() {
    let site = by_chance();
    site.add_model("rate50");
    site.add_model("rate050");
    site.set("model.default", "rate50");
    site.set("evaluation.confidence", "80");

    // The server draws anew each time that a question is asked.
    let regressed = |_: &u32| site.evaluate(&questions(3), &["--model", "rate050", "--repeats", "2"]).0 == 1;

    assert!((0..20).filter(regressed).count() <= 4);
}

/// The same rule, over more seeds than there is time to run trials for.
#[test]
fn over_many_seeds_a_false_regression_is_within_its_level() {
    let share = |cases: usize, confidence, worse_by: u64, wanted| {
        let rules = EvaluationRules { compare: true, repeats: 5, margin: 10, confidence };
        let comes_to = |seed: &u32| {
            let case = |number| {
                let rate = 30 + draw(&format!("{seed} {number}")) * 7 / 10;
                let side = |side, rate| {
                    let passed = |repeat| draw(&format!("{seed} {number} {side} {repeat}")) < rate;
                    (0..5)
                        .map(|repeat| CaseAttempt { repeat, passed: passed(repeat), ..Default::default() })
                        .collect()
                };
                CaseResult {
                    name: String::new(),
                    suite: None,
                    baseline: side(0, rate),
                    candidate: side(1, rate - worse_by),
                }
            };
            lab::verdict::of(&rules, &(0..cases).map(case).collect::<Vec<_>>()).verdict == wanted
        };
        let share = (0..1000).filter(comes_to).count() as f64 / 10.0;
        println!("{cases} cases, {confidence}% sure, {worse_by} points worse: {wanted:?} in {share}%");
        share
    };

    for (cases, confidence) in [(3, 95), (20, 95), (20, 90), (20, 99)] {
        assert!(share(cases, confidence, 0, EvaluationVerdict::Regressed) <= f64::from(100 - confidence));
    }
    assert!(share(20, 95, 20, EvaluationVerdict::Regressed) > 80.0);
    assert!(share(20, 95, 10, EvaluationVerdict::Meets) <= 5.0);
    assert!(share(3, 95, 10, EvaluationVerdict::Meets) <= 5.0);
}

#[test]
fn a_shutdown_spoils_no_attempt() {
    let mut site = Site::with(model::serve(|request| match request.number {
        1 => unfinished("").hang(&Gate::default()),
        _ => model::say("right"),
    }));
    site.set("evaluation.parallel", "1");
    let start = json!({ "evaluate": { "evaluation": { "cases": questions(3) } } });
    let run = text(&site.run(&["command", &start.to_string()]).json()["started"]["run"]);
    site.model.request(1);

    let host = rustix::process::Pid::from_child(&site.host.child);
    rustix::process::kill_process(host, rustix::process::Signal::TERM).unwrap();
    site.host.child.wait().unwrap();
    site.host = site.home.serve();

    assert_has(&site.reply_of(&run), "3 of 3 attempts passed");
    assert_eq!(site.model.count(), 4);
}

#[test]
fn the_estimate_goes_by_earlier_attempts_of_each_side() {
    let site = Site::with(model::serve(|request| {
        let body = request.json();
        match body["model"] == "busy" && list(&body["messages"]).len() < 8 {
            true => model::call("write", json!({ "path": "a", "content": request.number.to_string() })),
            false => model::say("right"),
        }
    }));
    site.add_model("busy");
    site.ok(&["model", "price", "scripted", "--input", "2", "--output", "2"]);
    site.ok(&["model", "price", "busy", "--input", "1", "--output", "1"]);
    let options = |repeats| ["--model", "busy", "--repeats", repeats];
    let estimate = |cases| site.evaluate(&questions(cases), &[&options("2")[..], &["--estimate"]].concat()).1;
    assert_eq!(estimate(2)["measured"], 0);
    site.evaluate(&questions(2), &options("1"));

    let (known, partly, before) = (estimate(2), estimate(3), site.status()["today"].take());
    site.evaluate(&questions(2), &options("2"));

    let used = |key| site.status()["today"][key].as_u64().unwrap() - before[key].as_u64().unwrap();
    assert_eq!([&known["calls"], &known["tokens"], &known["usd"]], ["calls", "tokens", "spent"].map(used));
    assert_eq!([&known["calls"], &partly["calls"], &partly["measured"]], [20, 28, 2]);
}

#[test]
fn progress_is_shown_while_it_runs() {
    use std::io::BufRead;
    let gate = Gate::default();
    let held = model::say("right").after(&gate);
    let site = Site::with(model::serve(
        move |request| if request.number == 2 { held.clone() } else { model::say("right") },
    ));
    site.set("evaluation.parallel", "1");

    let mut running = site.command(&["eval", "run", &site.suite(&questions(3))]).spawn().unwrap();

    let mut lines = std::io::BufReader::new(running.stderr.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap() == "2 of 3 attempts are done."));
    assert_has(&site.ok(&["eval", "list"]), "running, 2 of 3");
    gate.open();
    assert_eq!(running.wait().unwrap().code(), Some(0));
}
