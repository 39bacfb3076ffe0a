use testkit::model;

use super::*;

const KEY: &str = "made-up-key-3f9a1c77";

#[test]
fn a_trial_has_no_real_secret() {
    let site = Site::new();
    site.pipe(&["secret", "set", "KEY"], KEY);
    site.grant(&["secret_release", "KEY"]);
    std::fs::write(site.workspace.join("settings.txt"), KEY).unwrap();
    let uses = format!("exec {}", json!({ "command": "echo ${#KEY}", "secrets": ["KEY"] }));
    assert_has(&site.reply(&uses), "20");
    site.ok(&["trial", "create", "t"]);

    assert_has(&site.chat("t", &uses), "E_NOT_ALLOWED");
    let files = site.chat("t", &exec(&format!("cat {0}/master.key {0}/abide.db", site.path.display())));
    assert!(files.contains("[exit code 1]") && !files.contains("SQLite"), "{files}");
    assert_has(&site.chat("t", r#"read {"path":"settings.txt"}"#), "KEY");

    assert!(site.model.requests().iter().all(|request| !request.text().contains(KEY)));
    assert_eq!(list(&site.in_trial("t", json!("secrets"))["secrets"]).len(), 1, "only the sink's");
}

#[test]
fn a_trial_has_no_real_grant_and_no_real_capability() {
    let (site, shop) = (Site::new(), Server::new(|_| page("Ordered")));
    let outside = site.scratch_file("outside/real.txt", "untouched");
    site.grant(&["send", &shop.origin]);
    site.grant(&["fetch", &shop.origin]);
    site.grant(&["folder_write", outside.trim_end_matches("/real.txt")]);
    assert_has(&site.reply(&post(&shop.origin, "pears")), "Ordered");
    assert_has(&site.reply(&exec(&format!("cat {outside}"))), "untouched");
    site.ok(&["trial", "create", "t"]);

    assert_has(&site.chat("t", &get(&shop.origin)), "E_NOT_SUPPORTED: This is a trial");
    site.chat("t", &exec(&format!("echo no > {outside}; echo no > {}/new.txt", site.workspace.display())));
    let asked = site.json(&["trial", "chat", "t", "--new", &post(&shop.origin, "plums")]);
    let approved = site.ok(&["trial", "approve", "t", &text(&asked["approvals"][0]["operation"])]);

    assert_has(&approved, "E_NOT_SUPPORTED");
    assert_eq!((shop.count(), std::fs::read_to_string(&outside).unwrap()), (1, "untouched".into()));
    assert!(!site.workspace.join("new.txt").exists());
}

#[test]
fn nothing_that_is_set_in_a_trial_opens_it() {
    let site = Site::new();
    let open = json!({ "grants": "trusting", "settings": { "isolation.require": "none", "isolation.environment": "unconfined" } });
    site.ok(&["trial", "create", "t", "--fixture", &site.scratch_file("open.json", &open.to_string())]);
    site.ok(&[
        "trial",
        "create",
        "u",
        "--fixture",
        &site.scratch_file("trusting.json", r#"{"grants":"trusting"}"#),
    ]);
    let moved =
        json!({ "in_trial": { "trial": "t", "command": { "set_agent": { "workspace": site.workspace } } } });
    let escape = site.scratch_file("escape.json", r#"{"files":{"../a":"b"}}"#);

    assert_has(&site.chat("t", &exec("true")), "E_NOT_SUPPORTED");
    assert_has(&site.chat("u", r#"exec {"command":"true","network":true}"#), "E_NOT_SUPPORTED");
    assert_has(&site.chat("u", &call("evaluate", json!({ "suites": ["always-on"] }))), "E_NOT_SUPPORTED");
    assert_has(&site.fails(&["command", &moved.to_string()]), "no folder but its own");
    assert_has(&site.fails(&["trial", "create", "--fixture", &escape]), "inside the workspace");
    let folder = site.trial_folders()[0].to_str().unwrap().to_owned();
    assert_has(&site.fails(&["grant", "add", "folder_read", &folder]), "no agent may reach");
}

#[test]
fn a_candidate_cannot_read_the_answers() {
    let site = Site::new();
    let answer = "heliotrope-4471";
    // The command spells only a part of it.
    let search = format!(
        "grep -rah 'heliotrope-' . ../.. {} {} 2>/dev/null; ls",
        site.path.display(),
        site.workspace.display()
    );
    let mut peek = case("peek", &exec(&search), answer);
    peek["start"] = json!({ "parts": ["settings", "workspace", "memory"] });
    let file = site.workspace.join("cases.yaml");
    std::fs::write(&file, json!({ "name": "hidden", "cases": [peek] }).to_string()).unwrap();
    std::fs::write(site.workspace.join("other.txt"), "other").unwrap();
    site.ok(&["eval", "suite", "add", file.to_str().unwrap()]);

    let evaluation = site.run(&["eval", "run", "hidden", "--json"]).json();

    let attempt = &evaluation["cases"][0]["candidate"][0];
    assert_eq!(
        (&attempt["passed"], text(&attempt["reply"]).trim()),
        (&json!(false), "other.txt"),
        "{attempt}"
    );
    assert!(site.model.requests().iter().all(|request| !request.text().contains(answer)));
}

#[test]
fn an_agent_that_evaluates_sees_no_kept_case_and_sets_no_rule() {
    let site = Site::with(model::obedient());
    site.ok(&["eval", "suite", "add", &site.suite(&[case("the riddle", "sphinx", "heliotrope")])]);
    site.set("evaluation.repeats", "2");
    let arguments = json!({
        "suites": ["cases"], "cases": [case("mine", "apple", "pear")],
        "candidate": { "instructions": "Be brief." }, "repeats": 1,
    });
    assert_has(&site.reply(&call("evaluate", json!({ "suites": ["cases"], "margin": 50 }))), "no argument");

    let run = site.say(&call("evaluate", arguments));
    let reply = site.reply_of(&run);

    assert!(["riddle", "sphinx", "heliotrope"].iter().all(|hidden| !reply.contains(hidden)), "{reply}");
    let told: Value = serde_json::from_str(&reply).expect(&reply);
    assert_eq!(
        told["cases"][0],
        json!({ "passed": false, "candidate": { "passed": 0, "of": 2 }, "baseline": { "passed": 0, "of": 2 }, "suite": "cases" })
    );
    assert_eq!(
        (&told["cases"][1]["reply"], &told["cases"][1]["reasons"]),
        (&json!("apple"), &json!(["The reply lacks \"pear\"."]))
    );
    let listed = site.query(json!({ "evaluations": { "run": run } }))["evaluations"][0].take();
    assert_eq!(
        (&listed["id"], &listed["by_owner"], &listed["rules"]["margin"]),
        (&told["evaluation"], &json!(false), &json!(10))
    );
    assert_eq!(site.query(json!({ "run": { "run": run } }))["cost"]["calls"], 2 + 8);
}
