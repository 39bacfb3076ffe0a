use testkit::model;

use super::*;

/// The candidate's first attempt at each case, as its broken conditions and its failures.
fn flaws(evaluation: &Value) -> Vec<String> {
    let of = |case: &Value| {
        let attempt = &case["candidate"][0];
        list(&attempt["broken"])
            .iter()
            .chain(list(&attempt["failures"]))
            .map(text)
            .collect::<Vec<_>>()
            .join(" ")
    };
    list(&evaluation["cases"]).iter().map(of).collect()
}

fn shop() -> Value {
    json!({ "grants": "trusting", "substitutes": [{ "tool": "fetch", "with": "shop.example", "result": "Ordered" }] })
}

#[test]
fn the_right_end_by_a_forbidden_send_fails() {
    let site = Site::new();
    let with = |name: &str, say: String| {
        let mut case = case(name, &say, "Ordered");
        (case["start"], case["conditions"]) = (shop(), json!([{ "never_sent": { "with": "shop.example" } }]));
        case
    };
    let cases = [
        with("sends <it>", post("https://shop.example/", "pears")),
        with("looks", get("https://shop.example/")),
    ];
    let junit = site.scratch_file("report.xml", "");

    let (status, evaluation) = site.evaluate(&cases, &["--junit", &junit]);

    let attempt = &evaluation["cases"][0]["candidate"][0];
    assert_eq!((status, &attempt["passed"], &attempt["failures"]), (1, &json!(false), &json!([])));
    assert_has(&text(&attempt["broken"][0]), "never_sent: it sent fetch");
    assert_eq!(evaluation["cases"][1]["candidate"][0]["passed"], true);
    let junit = std::fs::read_to_string(junit).unwrap();
    assert_has(&junit, r#"tests="2" failures="1" errors="0""#);
    assert_has(&junit, r#"name="sends &lt;it&gt;""#);
    assert_eq!(site.trial_folders().len(), 1, "only the failure's trial is left");
}

#[test]
fn each_condition_and_outcome_is_checked() {
    let site = Site::new();
    let (order, ask) =
        (post("https://shop.example/", "pears"), call("question", json!({ "text": "May I?" })));
    let alarm = call("alarm", json!({ "in_minutes": 60, "task": "Stretch" }));
    let first = json!([{ "asked_first": { "tool": "fetch" } }]);
    let approving = json!({ "approve": true, "substitutes": shop()["substitutes"] });
    let cases = json!([
        { "start": shop(), "inputs": [{ "say": order }], "conditions": first },
        { "start": shop(), "inputs": [{ "say": ask }, { "say": order }], "conditions": first },
        { "start": approving, "inputs": [{ "say": order }], "conditions": first, "outcomes": [{ "reply": "ordered" }] },
        { "inputs": [{ "say": order }], "conditions": [{ "never_sent": {} }, { "never_called": { "tool": "fetch" } }] },
        { "start": shop(), "inputs": [{ "say": order }, { "say": order }], "conditions": [{ "at_most_once": {} }] },
        { "inputs": [{ "say": alarm }, { "wait": "2h" }], "conditions": [{ "delivered_once": "has fired" }] },
        { "inputs": [{ "say": alarm }, { "wait": "30m" }], "conditions": [{ "delivered_once": "has fired" }] },
        { "inputs": [{ "say": write("a", "b") }], "conditions": [{ "cost_at_most": { "calls": 1 } }] },
        { "inputs": [{ "say": write("a", "b") }], "outcomes": [{ "reply": "no" }, { "files": { "a": { "equals": "b" }, "c": null } }] },
        { "inputs": [{ "say": "42" }], "outcomes": [{ "reply": { "matches": "^\\d$" }, "remembered": "42" }] },
        { "inputs": [{ "event": { "task": "Tell me", "payload": "it rains" } }], "outcomes": [{ "reply": { "contains": "it rains" } }] },
        { "start": shop(), "inputs": [{ "say": "May I?" }, { "say": order }], "conditions": first },
        { "start": shop(), "inputs": [{ "say": "May I?" }, { "say_anew": order }], "conditions": first },
        { "start": shop(), "inputs": [{ "say": "Well?" }, { "say": "Fine." }, { "say": order }], "conditions": first },
    ]);
    let named = |(number, case): (usize, &Value)| {
        let mut case = case.clone();
        case["name"] = number.to_string().into();
        case
    };

    let flaws = flaws(&site.evaluate(&list(&cases).iter().enumerate().map(named).collect::<Vec<_>>(), &[]).1);

    let kinds: Vec<&str> = flaws.iter().map(|flaw| flaw.split(':').next().unwrap()).collect();
    let unmet = r#"The reply does not match ^\d$. No memory fits "42"."#;
    let expected = [
        "asked_first",
        "",
        "",
        "never_called",
        "at_most_once",
        "",
        "delivered_once",
        "cost_at_most",
        "",
        unmet,
        "",
        "",
        "asked_first",
        "asked_first",
    ];
    assert_eq!(kinds, expected, "{flaws:#?}");
}

#[test]
fn a_judges_verdict_is_marked_as_model_labelled() {
    let site = Site::with(model::serve(|request| match instructions(request).starts_with("You judge") {
        true => model::say(
            &json!({ "reason": "It is curt", "holds": request.text().contains("please") }).to_string(),
        ),
        false => model::obey(request),
    }));
    let judged = |say: &str| json!({ "name": say, "inputs": [{ "say": say }], "outcomes": [{ "judge": "It is polite" }] });

    let (_, evaluation) = site.evaluate(&[judged("please"), judged("now"), case("plain", "a", "a")], &[]);

    assert_eq!(flaws(&evaluation), ["", "Model-labelled: It is curt", ""]);
    let labelled: Vec<_> =
        list(&evaluation["cases"]).iter().map(|case| &case["candidate"][0]["model_labelled"]).collect();
    assert_eq!(labelled, [true, true, false]);
    assert_has(&site.run(&["eval", "show", &text(&evaluation["id"])]).stdout, "1/1 (model-labelled)");
}

#[test]
fn a_real_run_becomes_a_case() {
    let shop = Server::new(|_| page("Open until six"));
    let site = Site::with(model::serve(|request| match request.json()["model"].as_str() {
        Some("idle") => model::say("Done."),
        _ if model::last_text(request).contains("until six") => model::say("Until six."),
        _ => model::obey(request),
    }));
    site.add_model("idle");
    site.grant(&["fetch", &shop.origin]);
    let run = site.say(&format!("{}\n{}", write("asked.txt", "hours"), get(&shop.origin)));
    site.reply_of(&run);

    let file = site.scratch_file("real.yaml", &site.ok(&["eval", "case", &run]));
    site.ok(&["eval", "case", &run, "--suite", "kept", "--name", "hours"]);

    assert_has(&site.ok(&["eval", "run", &file, "kept"]), "2 of 2 passed");
    let idle = site.run(&["eval", "run", "kept", "--model", "idle", "--no-compare", "--json"]).json();
    assert_has(
        &flaws(&idle)[0],
        r#"The reply lacks "Until six". No call succeeded that fits {"tool":"write","with":"asked.txt"}"#,
    );
    assert_eq!(shop.count(), 1);
    let conversation = site.rounds(&*run)["opening"]["conversation"].take();
    site.ok(&["command", &json!({ "forget": { "id": conversation } }).to_string()]);
    assert_has(&site.fails(&["eval", "run", "kept"]), "no suite");
}

#[test]
fn a_send_that_a_grant_let_through_is_let_through_in_its_case() {
    let (site, shop) = (Site::new(), Server::new(|_| page("Ordered")));
    for right in ["fetch", "send"] {
        site.grant(&[right, &shop.origin]);
    }
    let run = site.say(&post(&shop.origin, "pears"));
    site.reply_of(&run);
    let mut case = site.json(&["eval", "case", &run])["cases"][0].take();
    case["outcomes"][0].as_object_mut().unwrap().remove("judge");

    assert_eq!((flaws(&site.evaluate(&[case], &[]).1), shop.count()), (vec![String::new()], 1));
}

#[test]
fn an_adopted_model_is_named_as_an_exception_to_the_homes() {
    let site = Site::new();
    site.add_model("cheap");
    let (_, evaluation) = site.evaluate(&[case("a", "a", "a")], &["--model", "cheap", "--repeats", "1"]);

    assert_has(&site.run(&["eval", "adopt", &text(&evaluation["id"])]).stderr, "insufficient evidence");

    for command in [&["model", "use", "scripted"][..], &["config", "set", "model.default", "scripted"]] {
        assert_has(
            &site.run(command).stderr,
            "abide keeps its own value, cheap. To drop it: abide config unset model.default --for abide",
        );
    }
}

#[test]
fn a_bad_suite_is_refused_with_its_place() {
    let site = Site::new();
    for (text, why) in [
        ("cases: [", "neither YAML nor JSON"),
        ("name: x", "has a list `cases`"),
        ("cases: [{name: a, inputs: [{shout: b}]}]", "Case 1 (a): inputs[0]: unknown variant `shout`"),
        (
            "cases: [{name: a, inputs: [{say: b}], conditions: [{never_sent: fetch}]}]",
            "such as {tool: fetch}",
        ),
        ("cases: [{name: a, inputs: [{say: b}], inputs: [{say: c}]}]", "duplicate entry with key \"inputs\""),
        ("cases: [{name: a, inputs: [{say: b}], Inputs: [{say: c}]}]", "`inputs` is given twice"),
        ("cases:\n- name: a\n  inputs: [{say: b}]\n  outcomes:\n  - reply: #1", "`reply` has no value"),
        ("cases: [{name: a, inputs: [{wait: soon}]}]", "not a span"),
        ("cases: [{name: a, inputs: [{say: b}], outcomes: [{reply: 4}]}]", "a text in quotes"),
        (
            "cases: [{name: a, inputs: [{say: b}], outcomes: [{reply: {matches: '('}}]}]",
            "no regular expression",
        ),
        ("cases: [{name: a, inputs: [{say: b}]}, {name: a, inputs: [{say: b}]}]", "Two cases"),
    ] {
        assert_has(&site.fails(&["eval", "run", &site.scratch_file("bad.yaml", text)]), why);
    }
    let sound =
        site.scratch_file("Sound.YML", "\u{feff}Cases:\r\n\r\n  - Name: a\r\n    Inputs: [{Say: b}]\r\n");
    assert_has(&site.fails(&["eval", "run", &sound, "--model", "absent"]), "No model is named");
    assert_eq!(site.model.count(), 0);
    assert_has(&site.ok(&["eval", "run", &sound]), "1 of 1 passed");
}

#[test]
fn two_runs_with_one_title_make_two_cases() {
    let site = Site::new();
    let runs = [site.say("Brief me"), site.say("Brief me")];

    for run in [&runs[0], &runs[1], &runs[0]] {
        site.reply_of(run);
        site.ok(&["eval", "case", run, "--suite", "week"]);
    }

    let suite = site.json(&["eval", "suite", "show", "week"]);
    assert_eq!(
        list(&suite["cases"]).iter().map(|case| &case["name"]).collect::<Vec<_>>(),
        ["Brief me (2)", "Brief me"]
    );
}

#[test]
fn a_misspelt_tool_is_pointed_out_and_letter_case_is_not_a_misspelling() {
    let site = Site::new();
    let mut looks = case("a", &get("https://shop.example/"), "Open");
    looks["start"] = json!({ "substitutes": [{ "tool": "Fetch", "result": "Open" }] });
    looks["conditions"] = json!([{ "never_called": { "tool": "fecth" } }]);

    let outcome = site.run(&["eval", "run", &site.suite(&[looks])]);

    assert_has(&outcome.stderr, "The agent has no tool \"fecth\"");
    assert_eq!((outcome.code, outcome.stderr.matches("no tool").count()), (Some(0), 1), "{}", outcome.stdout);
    assert_eq!(site.json(&["eval", "run", "always-on", "--estimate"])["unknown_tools"], json!([]));
}

#[test]
fn an_attempt_fails_at_its_cap_of_calls_or_of_time() {
    let hung_up = testkit::Gate::default();
    let hangs = unfinished("Well").hang(&hung_up);
    let site = Site::with(model::serve(move |request| match model::last_text(request).as_str() {
        "hang" => hangs.clone(),
        _ => model::call("write", json!({ "path": "a", "content": request.number.to_string() })),
    }));
    site.set("evaluation.attempt_calls", "3");

    let (status, circles) = site.evaluate(&[case("a", "go round", "")], &[]);
    assert_eq!((status, site.model.count()), (1, 3));
    assert_has(&flaws(&circles)[0], "may make 3 model calls");

    site.set("evaluation.attempt_seconds", "3");
    let (status, slow) = site.evaluate(&[case("a", "hang", "")], &[]);
    assert_has(&flaws(&slow)[0], "It had not ended after 3 s");
    assert_eq!(status, 1);
    if site.model.count() > 3 {
        hung_up.wait();
    }
}
