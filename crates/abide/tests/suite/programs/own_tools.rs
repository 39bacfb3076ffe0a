use serde_json::{Value, json};
use testkit::model;

use crate::site::{Site, assert_has, call};

#[test]
fn a_model_writes_a_faulty_tool_mends_it_adopts_it_and_uses_it_in_one_episode() {
    let faulty = "/** Doubles. @managed double @expose model */\nexport function double(i: { n: Number }): number { return 2 * i.n; }";
    let site = Site::with(model::serve(move |request| {
        let (last, tool) = (model::last_text(request), |name: &str, args: Value| {
            model::call("call", json!({ "name": name, "args": args }))
        });
        let artifact =
            request.text().split_once("artifact_").map(|(_, rest)| format!("artifact_{}", &rest[..32]));
        match request.number {
            0 => model::call("write", json!({ "path": "double.ts", "content": faulty })),
            1 | 3 => tool("build_program", json!({ "path": "double.ts" })),
            2 if last.contains("double.ts:2:32: The type `Number`") => {
                model::call("edit", json!({ "path": "double.ts", "old": "Number", "new": "number" }))
            }
            4 => tool(&format!("double@{}", artifact.unwrap()), json!({ "n": 1 })),
            5 if last == "2" => tool("adopt_program", json!({ "artifact": artifact })),
            6 => tool("double", json!({ "n": 21 })),
            _ => model::say(&last),
        }
    }));
    site.set("budget.episode.calls", "8");

    let run = site.say("Make a tool that doubles, and double 21");
    site.answer(&run, &["approve"]);

    assert_eq!(site.reply_of(&run), "42");
    assert_eq!(site.lines("episode_opened").len(), 1);
    let counts = ["candidate_written", "build_ended", "program_adopted", "program_bound"]
        .map(|kind| site.lines(kind).len());
    assert_eq!(counts, [2, 2, 1, 1]);
}

#[test]
fn the_library_shows_source_outlines_and_differences_and_the_default_can_be_edited() {
    let site = Site::new();
    let library = |args: Value| site.reply(&call("library", args));
    site.adopt("a.ts", "/** @managed a */ export function a(i: { n: number }) {}");
    let next = site.json(&[
        "program",
        "build",
        &site.source("a.ts", "/** @managed a */ export function a(i: { n: string }) {}"),
    ]);

    assert_has(&library(json!({ "topic": "contract" })), "interface Calls");
    assert_has(&library(json!({ "topic": "outline" })), "export default function step");
    assert_has(&library(json!({ "topic": "source", "name": "a" })), "n: number");
    assert_has(&library(json!({ "topic": "limits" })), "budget.day.usd");
    assert_has(
        &site.ok(&["program", "show", "diff", "a", next["artifact"].as_str().unwrap()]),
        "Changed: input of function a",
    );
    assert_has(&site.reply(&call("build_program", json!({ "path": "../a.ts" }))), "cannot be read");

    let edits = json!([{ "old": "a personal agent", "new": "a lighthouse keeper" }]);
    let built: Value =
        serde_json::from_str(&site.reply(&call("build_program", json!({ "base": "main", "edits": edits }))))
            .unwrap();
    site.ok(&["program", "adopt", built["artifact"].as_str().unwrap()]);
    site.reply("hi");
    assert_has(&site.model.requests().last().unwrap().text(), "You are abide, a lighthouse keeper");
}
