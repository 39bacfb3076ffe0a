use serde_json::json;
use testkit::{Gate, model};

use super::*;
use crate::site::{assert_has, call};

#[test]
fn the_repair_program_answers_for_a_broken_one_and_mends_it() {
    let gate = Gate::default();
    let held = gate.clone();
    let site = Site::with(model::serve(move |it| {
        if asks_for_program(it) { program(SOUND).after(&held) } else { model::obey(it) }
    }));
    site.reply(&call("remember", json!({ "text": "The cat is called Miso." })));
    site.reply(&call("alarm", json!({ "in_minutes": 600, "task": "Feed the cat" })));
    let open = || {
        let mut all = site.query(json!("promises"))["episodes"].as_array().unwrap().clone();
        all.retain(|episode| episode["state"] == "open");
        all
    };
    let promised = open();
    assert_has(&json!(promised).to_string(), "Feed the cat");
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
    assert_eq!(open(), promised);
}

const COUNTING: &str = r#"/** @state count */ export type Count = number;
export default function step(_: any, host: any) {
  const count = (host.state("agent", "count") ?? 0) + 1;
  return { state: [{ scope: "agent", key: "count", value: count }], outputs: [String(count)], next: { finish: "done" } };
}"#;

fn mender() -> Site {
    Site::with(model::serve(|it| if asks_for_program(it) { program(SOUND) } else { model::obey(it) }))
}

#[test]
fn state_that_cannot_be_read_is_shown_as_that_and_only_the_owner_throws_it_away() {
    for (source, declared) in [(COUNTING, true), (COUNTING.split_once('\n').unwrap().1, false)] {
        let mut site = mender();
        site.adopt("main.ts", source);
        assert_eq!(site.reply("hi"), "1");

        site.tamper("UPDATE state SET value = '{1' WHERE key = 'count'");

        assert_has(&site.ok(&["agent", "status"]), "The state count cannot be read");
        assert_eq!(site.ok(&["program", "state"]).contains("cannot be read"), declared);
        for _ in 0..2 {
            assert_has(&site.fails(&["ask", "hi"]), "The state count cannot be read");
        }
        assert_has(&site.reply("hi"), "The repair program is answering");
        let reason = text(&site.closing(&site.undertaking("abide"))["reason"]);
        assert_has(&reason, "or clear that state");
        assert_has(&site.ok(&["agent", "status"]), "abide program state count null");
        assert_eq!(site.standing("abide")["unreadable"], json!(["count"]));

        site.ok(&["program", "state", "count", "null", "--agent", "abide"]);

        assert_eq!(site.reply("hi"), "1");
    }
}

#[test]
fn a_program_whose_source_is_damaged_is_repaired_and_its_state_is_kept() {
    let mut site = mender();
    site.adopt("main.ts", COUNTING);
    site.reply("hi");

    site.tamper("UPDATE content SET text = 'x' WHERE locator IN (SELECT source FROM artifacts)");

    assert_has(&site.reply("hi"), "The repair program is answering");
    assert_has(&site.reply_of(&site.undertaking("abide")), "runs again");
    site.adopt("main.ts", &COUNTING.replace("String(count)", "`${count}`"));
    assert_eq!(site.reply("hi"), "2");
}

#[test]
fn a_repair_under_review_names_the_program_that_it_leaves() {
    let site = mender();
    site.adopt("main.ts", THROWING);

    let said = site.ok(&["agent", "repair", "--review"]);

    let candidate = text(&site.standing("abide")["undertakings"][0]["candidate"]);
    assert_has(&said, &format!("abide program adopt {candidate}"));
    assert_has(&site.ok(&["agent", "status"]), &format!("Waiting for you to adopt: {candidate}"));
    site.fails(&["ask", "hi"]);
    site.ok(&["program", "adopt", &candidate]);
    assert_eq!(site.reply("hi"), "hi");
}

#[test]
fn a_repair_must_change_the_program_and_answer_what_it_failed_on() {
    const TOUCHY: &str = r#"import think from "abide/default";
export default function step(context: any, host: any) {
  if (JSON.stringify(context.inputs).includes("boom")) throw new Error("no");
  return think(context, host);
}
"#;
    let site = Site::with(model::serve(|request| match request.text() {
        _ if !asks_for_program(request) => model::obey(request),
        told if told.contains("It failed its check") => program(SOUND),
        told if told.contains("the same program") => program(&format!("{TOUCHY}// Mended.")),
        _ => program(TOUCHY.trim_end()),
    }));
    site.adopt("main.ts", TOUCHY);
    site.fails(&["ask", "boom"]);

    site.ok(&["agent", "repair"]);

    assert_eq!(site.model.requests().iter().filter(|it| asks_for_program(it)).count(), 3);
    assert_eq!(site.reply("boom"), "boom");
}
