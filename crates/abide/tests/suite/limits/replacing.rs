//! Nothing is replaced unasked, and a removal says what goes with it.

use super::*;

fn add_model<'a>(name: &'a [&'a str], url: &'a str) -> Vec<&'a str> {
    [&["model", "add"], name, &["--api", "openai-chat", "--url", url, "--model", "scripted"]].concat()
}

#[test]
fn a_key_does_not_follow_its_model_or_its_server_to_another_address() {
    let (site, other) = (Site::new(), model::obedient());
    let [old, new] = [&site.model, &other].map(|server| format!("{}/v1", server.origin));
    site.pipe(&["secret", "set", "KEY"], "sk-of-the-old-address");
    site.ok(&add_model(&["scripted", "--secret", "KEY"], &old));

    assert_has(&site.fails(&add_model(&["scripted", "--secret", "KEY"], &new)), "KEY");
    site.ok(&add_model(&["scripted"], &new));

    site.reply("Hello");
    assert!(other.requests().iter().all(|request| !format!("{:?}", request.headers).contains("sk-of")));
}

#[test]
fn a_moved_models_new_key_does_not_reach_the_model_that_shared_its_old_one() {
    let (site, other) = (Site::new(), model::obedient());
    let set = |name: &str, server: &testkit::Server, key: &str, value: &str| {
        let url = format!("{}/v1", server.origin);
        let new = json!({ "name": name, "model": name, "api": "openai-chat", "url": url, key: value });
        assert_eq!(site.host.socket().command(&json!({ "set_model": new })), "done");
    };
    set("first", &site.model, "key", "sk-of-the-old-address");
    set("scripted", &site.model, "secret", &text(&site.query(json!("secrets"))["secrets"][0]["name"]));

    set("first", &other, "key", "sk-of-the-new-address");

    site.reply("Hello");
    assert_eq!(site.model.requests().pop().unwrap().headers["authorization"], "Bearer sk-of-the-old-address");
}

#[test]
fn a_model_a_secret_and_an_upload_under_a_name_in_use_replace_nothing_unasked() {
    let site = Site::new();
    assert_has(&site.fails(&add_model(&[], "http://127.0.0.1:9/v1")), "There is a model scripted already");
    assert_eq!(site.reply("Hello"), "Hello");

    let set = |value: &str| {
        let command = json!({ "set_secret": { "name": "KEY", "value": value } });
        site.host
            .socket()
            .command(&json!({ "if_unchanged": { "thing": { "secret": "key" }, "command": command } }))
    };
    assert_eq!(set("first-value"), "done");
    assert_has(&set("second-value").to_string(), "That name is in use");

    let file = site.path.with_file_name("notes.txt");
    let upload = |content: &str, more: &[&str]| {
        std::fs::write(&file, content).unwrap();
        site.ok(&[&["material", "add", "--copy", file.to_str().unwrap()], more].concat())
    };
    let ids = [upload("First.", &[]), upload("Second.", &[])];
    assert_has(&site.ok(&["material", "show", &ids[0]]), "First.");
    assert_has(&site.ok(&["material", "list"]), "notes (2).txt");
    assert_eq!(upload("Third.", &["--replace"]), ids[0]);
}

#[test]
fn a_change_that_was_made_from_an_older_revision_is_refused() {
    let site = Site::new();
    let agent = |text: &str| json!({ "set_agent": { "agent": "abide", "instructions": text } });
    let setting = |zone: &str| json!({ "set_setting": { "key": "time_zone", "value": zone } });
    for (thing, first, second) in [
        (json!({ "agent": "abide" }), agent("First tab"), agent("Second tab")),
        (json!({ "setting": { "key": "time_zone" } }), setting("Asia/Tokyo"), setting("Europe/Oslo")),
    ] {
        let opened = site.query(json!({ "revision": { "thing": thing } }))["revision"].take();
        let save = |command: Value| {
            site.host.socket().command(
                &json!({ "if_unchanged": { "thing": thing, "revision": opened, "command": command } }),
            )
        };

        assert_eq!(save(first), "done");
        assert_has(&save(second).to_string(), "has been changed since you opened it");
    }
    assert_eq!(site.query(json!("agents"))["agents"][0]["instructions"], "First tab");
}

#[test]
fn revoking_a_secret_names_what_stops_working() {
    let site = Site::new();
    site.pipe(&["secret", "set", "KEY"], "a-signing-key");
    site.ok(&add_model(&["paid", "--secret", "KEY"], &format!("{}/v1", site.model.origin)));
    site.ok(&["schedule", "add", "Triage it", "--webhook", "KEY"]);

    let said = site.run(&["secret", "revoke", "KEY"]).stderr;

    assert_has(&said, "These models stop working: paid");
    assert_has(&said, "These webhooks stop working: Triage it");
}

#[test]
fn a_removed_agents_memories_stay_in_reach_and_a_new_one_of_its_name_gets_nothing_of_it() {
    let site = Site::new();
    site.ok(&["agent", "create", "bo"]);
    site.ok(&["memory", "add", "The gift is a kayak.", "--agent", "bo"]);
    site.ok(&["ask", "--agent", "bo", &exec("touch kayak.txt ~/kayak.login")]);
    site.ok(&["schedule", "add", "Water the fern", "--cron", "0 8 * * *", "--agent", "bo"]);

    let said = site.run(&["agent", "remove", "bo"]).stderr;
    site.ok(&["agent", "create", "bo"]);

    assert_has(&said, "These alarms and schedules go with it: Water the fern");
    let before = site.model.count();
    site.ok(&[
        "ask",
        "--agent",
        "bo",
        &[exec("ls . ~"), call("recall", json!({ "query": "gift" }))].join("\n"),
    ]);
    assert!(site.model.requests()[before..].iter().all(|request| !request.text().contains("kayak")));
    let id = said.split_once("under its id, ").unwrap().1.split('.').next().unwrap();
    let listing = ["memory", "list", "--agent", id];
    site.ok(&["forget", &text(&site.json(&listing)["memories"][0]["id"])]);
    assert_eq!(site.json(&listing)["memories"], json!([]));
}
