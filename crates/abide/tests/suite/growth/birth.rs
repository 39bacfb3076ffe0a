use serde_json::json;
use testkit::{Gate, model};

use super::*;
use crate::site::{assert_has, unfinished};

#[test]
fn a_birth_mends_a_build_and_a_check_across_a_kill() {
    let mut site = Site::with(model::serve(|request| match request.text() {
        _ if !asks_for_program(request) => model::obey(request),
        _ if request.number == 1 => unfinished("").hang(&Gate::default()),
        told if told.contains("It failed its check") => program(SOUND),
        told if told.contains("It did not build") => program(THROWING),
        _ => program("export default function ("),
    }));
    let mut socket = site.host.socket();
    socket.command(&json!({ "create_agent": { "name": "bo", "description": "A tutor." } }));
    socket.command(&json!({ "undertake": { "agent": "bo", "kind": "birth" } }));
    site.model.request(1);

    site.restart();

    assert_has(&site.reply_of(&site.undertaking("bo")), "bo is ready");
    let standing = site.standing("bo");
    assert_eq!(standing["birth"]["stage"], "born");
    assert_eq!(standing["undertakings"].as_array().unwrap().len(), 1);
    assert_eq!(site.lines("build_ended").len(), 3);
    assert_eq!(site.ok(&["ask", "--agent", "bo", "hola"]), "hola");
}

#[test]
fn a_birth_with_no_program_ends_within_its_budget_and_the_agent_is_kept() {
    let site = Site::with(model::serve(|_| model::say("I would rather not.")));
    site.set("budget.maintenance.calls", "4");

    let said = site.fails(&["agent", "create", "bo", "--from", "A tutor."]);

    assert_has(&said, "bo is kept");
    assert_has(&said, "abide config set budget.maintenance.calls VALUE");
    assert!(!said.contains("budget.run"), "{said}");
    assert_eq!(site.model.count(), 4);
    assert_has(&site.ok(&["agent", "list"]), "not ready");
    site.ok(&["agent", "birth", "bo", "--default"]);
    assert_eq!(site.ok(&["ask", "--agent", "bo", "hola"]), "I would rather not.");
}

#[test]
fn a_birth_with_no_model_says_so_and_waits_for_one() {
    let home = crate::bare_home();

    assert_has(&home.fails(&["agent", "create", "bo", "--from", "A tutor."]), "waits for a model");

    assert_has(&home.ok(&["agent", "status", "bo"]), "waiting for model");

    let model = model::serve(|it| if asks_for_program(it) { program(SOUND) } else { model::obey(it) });
    home.ok(&[
        "model",
        "add",
        "scripted",
        "--model",
        "scripted",
        "--api",
        "openai-chat",
        "--url",
        &format!("{}/v1", model.origin),
    ]);
    home.serve()
        .socket()
        .until(&json!({ "standing": { "agent": "bo" } }), |it| it["birth"]["stage"] == "born");
}

#[test]
fn a_birth_under_review_leaves_its_program_to_the_owner_and_lists_its_concerns() {
    let written = model::say(&format!("```ts\n{SOUND}\n```\nCONCERN: Is the pupil bored?"));
    let site = Site::with(model::serve(
        move |it| if asks_for_program(it) { written.clone() } else { model::obey(it) },
    ));
    site.ok(&["agent", "create", "bo", "--from", "A tutor.", "--review"]);
    assert_eq!(site.query(json!("promises"))["concerns"][0]["text"], "Is the pupil bored?");
    assert_eq!(site.standing("bo")["birth"]["stage"], "candidate");
    assert_has(&site.fails(&["ask", "hola", "--agent", "bo"]), "abide program adopt artifact_");
    site.ok(&["program", "adopt", &text(&site.standing("bo")["birth"]["candidate"]), "--agent", "bo"]);
    assert_eq!(site.standing("bo")["birth"]["stage"], "born");
}

#[test]
fn a_check_that_has_failed_is_not_passed_by_leaving_it_out() {
    let site = Site::with(model::serve(|request| match request.number {
        _ if !asks_for_program(request) => model::say("Hello."),
        0 => model::say(&format!("```ts\n{SOUND}\n```\nCHECK: Greet me. => hola")),
        _ => program(SOUND),
    }));
    site.set("budget.maintenance.calls", "6");

    assert_has(&site.fails(&["agent", "create", "bo", "--from", "A tutor."]), "bo is kept");

    assert_eq!(
        site.standing("bo")["undertakings"][0]["evaluations"][0]["conclusion"]["verdict"],
        "regressed"
    );
}

#[test]
fn an_agent_is_kept_past_a_bad_material_and_keeps_its_description_past_a_rollback() {
    let site =
        Site::with(model::serve(|it| if asks_for_program(it) { program(SOUND) } else { model::obey(it) }));
    let binary = site.source("notes.bin", "\0\0\0");

    let said = site.fails(&["agent", "create", "bo", "--from", "A tutor of Basque.", "--material", &binary]);

    assert_has(&said, "notes.bin was not read");
    assert_has(&said, "abide agent birth bo");
    site.ok(&["agent", "birth", "bo"]);
    site.ok(&["program", "rollback", "main", "--agent", "bo"]);
    site.ok(&["ask", "hola", "--agent", "bo"]);
    assert_has(&site.model.requests().pop().unwrap().text(), "A tutor of Basque.");
}
