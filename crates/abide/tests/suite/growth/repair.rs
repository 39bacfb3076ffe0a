use testkit::{Gate, model};

use super::*;
use crate::site::assert_has;

#[test]
fn the_repair_program_answers_for_a_broken_one_and_mends_it() {
    let gate = Gate::default();
    let held = gate.clone();
    let site = Site::with(model::serve(move |it| {
        if asks_for_program(it) { program(SOUND).after(&held) } else { model::obey(it) }
    }));
    site.reply(&crate::site::call("remember", serde_json::json!({ "text": "The cat is called Miso." })));
    let id = site.json(&["agent", "list"])["agents"][0]["id"].take();
    site.adopt("main.ts", THROWING);

    for _ in 0..2 {
        assert_eq!(site.closing(&site.say("hi"))["completion"], "failed");
    }
    assert_has(&site.reply("hi"), "The repair program is answering in its place");
    assert_has(&site.ok(&["agent", "status"]), "Broken:");
    gate.open();

    assert_has(&site.reply_of(&site.undertaking("abide")), "runs again");
    assert_eq!(site.reply("hi"), "hi");
    assert_eq!(text(&site.json(&["agent", "list"])["agents"][0]["id"]), text(&id));
    assert_has(&site.ok(&["memory", "list"]), "Miso");
}
