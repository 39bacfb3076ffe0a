use serde_json::json;
use testkit::{Gate, Server};

use super::example;
use crate::site::{Site, assert_has, page, text};

fn with_words() -> Site {
    let site = Site::new();
    site.ok(&["program", "adopt", &example("words.ts")]);
    site
}

#[test]
fn a_blueprint_follows_its_edges_and_conditions_with_no_model() {
    let site = with_words();
    site.ok(&["program", "adopt", &example("long-file.blueprint.json")]);
    site.put("short", "a b");
    site.put("long", "a b c d");

    assert_eq!(
        (site.function("long_file", json!({ "path": "short" })), site.file("long.txt").unwrap_or_default()),
        (json!(2), "".into())
    );
    assert_eq!(site.function("long_file", json!({ "path": "long" })), 4);
    assert_has(&site.file("long.txt").unwrap_or_default(), "a b c d");
    assert_has(&site.fails(&["program", "call", "long_file", r#"{"path":"none"}"#]), "The node file failed");
    assert!(site.model.requests().is_empty());
}

#[test]
fn a_wrong_graph_fails_its_build_at_its_place() {
    let (site, good) = (with_words(), std::fs::read_to_string(example("long-file.blueprint.json")).unwrap());
    for (from, to, expected) in [
        (r#""file.text", "to": "copy"#, r#""size.count", "to": "copy"#, ":13:35: size.count gives"),
        (r#""call": "read""#, r#""call": "read", "after": ["copy"]"#, ":6:13: file waits on a cycle"),
        (r#""words""#, r#""model""#, ":7:29: A blueprint cannot call"),
        (r#""size.text""#, r#""size.txt""#, "is no argument"),
        (r#""args": { "path": "long.txt" }, "#, "", "lacks its argument path"),
        (r#", "above": 3"#, "", "cannot test"),
        (r#""to": "copy.content""#, r#""to": "size.text""#, ":13:34: size.text is given twice"),
        (r#""call": "words""#, r#""call": "words", "after": ["path"]"#, ":7:48: There is no node"),
        (r#""edges""#, r#""edge""#, ":10:"),
    ] {
        assert_has(
            &site.fails(&["program", "build", &site.source("a.blueprint.json", &good.replace(from, to))]),
            expected,
        );
    }
}

#[test]
fn an_event_runs_a_blueprint_which_goes_on_after_a_crash_and_repeats_nothing() {
    let (mut site, gate) = (Site::new(), Gate::default());
    let web =
        Server::new(move |request| if request.number == 0 { page("").hang(&gate) } else { page("news") });
    site.grant(&["fetch", &web.origin]);
    let blueprint = json!({
        "id": "daily",
        "nodes": [
            { "id": "mark", "call": "exec", "args": { "command": "echo once >> ran" } },
            { "id": "get", "call": "fetch", "args": { "url": web.origin }, "after": ["mark"] },
            { "id": "keep", "call": "write", "args": { "path": "kept" } },
        ],
        "edges": [{ "from": "get.text", "to": "keep.content" }],
    });
    site.adopt("daily.blueprint.json", &blueprint.to_string());
    let source =
        text(&site.json(&["schedule", "add", "The news", "--cron", "0 8 1 1 *", "--call", "daily"])["id"]);
    site.ok(&["schedule", "fire", &source]);
    web.request(0);

    site.restart();

    let run = text(&site.query(json!({ "events": {} }))["events"][0]["run"]);
    assert_eq!(site.closing(&run)["completion"], "done");
    assert_eq!(site.file("ran").unwrap_or_default(), "once\n");
    assert_has(&site.file("kept").unwrap_or_default(), "news");
    assert!(site.model.requests().is_empty() && site.notices().is_empty());
}
