//! Each reader gets a failure's cure in its own terms, and in no other's.

use serde_json::json;
use testkit::model;

use super::assert_has;
use crate::site::{Site, text};

#[test]
fn a_missing_grant_is_data_on_the_wire_a_command_in_the_terminal_and_a_sentence_for_the_model() {
    let site = Site::new();
    site.ok(&["grant", "revoke", &site.preset_grant("write")]);
    let write = r#"write {"path":"a.txt","content":"x"}"#;

    let run = site.say(write);

    let said = "E_NOT_ALLOWED: No grant allows `write *`, so trying again will not help.";
    assert_eq!(site.reply_of(&run), format!("{said} If it is needed, ask the owner to grant `write *`."));
    let call = site.rounds(&*run)["turns"][0]["calls"][0].take();
    assert_eq!(call["output"]["head"], said);
    assert_eq!(
        call["remedy"],
        json!({ "grant": { "need": { "right": "write", "object": "*" }, "holder": null } })
    );
    let chat = site.pipe(&["chat"], write).stdout;
    let command = chat.lines().find_map(|line| line.strip_prefix("  To allow it: abide ")).unwrap();
    site.ok(&Vec::from_iter(shlex::split(command).unwrap().iter().map(String::as_str)));
    assert_has(&site.reply(write), "Wrote");
}

#[test]
fn a_budget_that_is_met_gives_its_remedy_to_the_closing_and_to_the_notice() {
    let site = Site::new();
    site.set("budget.day.calls", "1");
    site.reply("one");

    let closing = site.closing(&site.say("two"));

    let raise = json!({ "raise_budget": { "key": "budget.day.calls", "scope": "home", "whose": null } });
    assert_eq!([&closing["code"], &closing["remedy"]], [&json!("E_LIMIT"), &raise]);
    assert_eq!(site.status()["notices"][0]["remedy"], raise);
    assert!(!text(&closing["reason"]).contains("config"), "{closing}");
    assert_has(&site.ok(&["status"]), "To raise it: abide config set budget.day.calls VALUE");
}

#[test]
fn a_models_failure_keeps_its_remedy_through_the_program_that_gives_up() {
    let site = Site::with(model::serve(|_| model::error(404, "The model does not exist")));

    let closing = site.closing(&site.say("hi"));

    assert_eq!(closing["code"], "E_MODEL_UNKNOWN");
    assert_eq!(closing["remedy"], json!({ "edit_model": { "name": "scripted" } }));
    assert_has(&site.fails(&["ask", "hi"]), "abide model add scripted");
}

#[test]
fn a_refused_command_names_the_list_of_such_things() {
    let site = Site::new();

    let answer = site.run(&["command", r#"{"remove_model":{"name":"none"}}"#]).json();

    assert_eq!(
        [&answer["error"]["message"], &answer["error"]["remedy"]],
        [&json!("No model is named \"none\"."), &json!({ "see": "models" })]
    );
    assert_has(&site.fails(&["model", "remove", "none"]), "To see them: abide model list");
}

#[test]
fn a_firing_that_fails_has_the_remedy_of_its_run() {
    let site = Site::with(model::serve(|_| model::error(404, "The model does not exist")));
    let source = site.ok(&["schedule", "add", "Look at the log", "--cron", "0 0 1 1 *"]);

    site.ok(&["schedule", "fire", &source]);

    let remedy = |answer: &serde_json::Value| answer["sources"][0]["firings"][0]["remedy"].clone();
    let answer = site.host.socket().until(&json!("sources"), |answer| !remedy(answer).is_null());
    assert_eq!(remedy(&answer), json!({ "edit_model": { "name": "scripted" } }));
    assert_has(&site.ok(&["schedule", "list"]), "abide model add scripted");
}
