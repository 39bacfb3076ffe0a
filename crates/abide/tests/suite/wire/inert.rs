use serde_json::json;
use testkit::{http, model};

use super::assert_shows;
use crate::home;

const ESCAPES: &str = "a\x1b[2J\x1b]0;title\x07b\u{9b}31m\rc\x08\u{202e}d";

#[test]
fn markup_in_an_asset_is_served_as_text_that_cannot_run() {
    let home = home(&model::obedient());
    let host = home.serve();
    let bearer = format!("Bearer {}", host.token);
    let get = |path: &str| http::call("GET", &host.url(path), &[("authorization", &bearer)], "");

    for markup in [
        "<!doctype html><script>alert(1)</script>",
        "<svg xmlns='http://www.w3.org/2000/svg' onload='alert(1)'/>",
    ] {
        std::fs::write(home.workspace.join("page"), markup).unwrap();
        let rounds = home.rounds(home.ask(r#"exec {"command":"cat page"}"#)["run"].take());

        let (status, headers, body) =
            get(&format!("/asset/{}", rounds["turns"][0]["calls"][0]["output_at"].as_str().unwrap()));

        assert_eq!((status, body.as_str()), (200, markup));
        assert_eq!(
            ["content-type", "x-content-type-options", "content-security-policy"].map(|name| &headers[name]),
            ["text/plain; charset=utf-8", "nosniff", "sandbox; default-src 'none'"]
        );
    }
    assert_eq!((get("/asset/cas:none").0, get("/api/none").0), (404, 404));
    assert_shows(
        &get("/runs/any").1["content-security-policy"],
        &["default-src 'self'", "frame-ancestors 'none'"],
    );
}

#[test]
fn terminal_escapes_do_nothing_in_any_output() {
    let calls = [
        ("read", json!({ "path": "text" })),
        ("read", json!({ "path": ESCAPES })),
        (ESCAPES, json!({ ESCAPES: 1 })),
    ];
    let thinking =
        model::stream().event(&model::delta(json!({ "reasoning_content": ESCAPES, "content": ESCAPES })));
    let model = model::serve(move |request| match request.number {
        0 | 3 => model::calls(&calls),
        2 => model::error(400, ESCAPES),
        _ => model::finish(thinking.clone(), "stop"),
    });
    let home = home(&model);
    std::fs::write(home.workspace.join("text"), ESCAPES).unwrap();
    let _host = home.serve();

    let mut outcomes =
        vec![home.run(&["ask", ESCAPES]), home.run(&["ask", "Fail."]), home.pipe(&["chat"], "Go.\n")];
    let runs = home.query(json!({ "runs": {} }))["runs"].take();
    let (run, failed) = (runs[2]["run"].as_str().unwrap(), runs[1]["run"].as_str().unwrap());
    let turns = home.rounds(run)["turns"].take();
    let rounds = json!({ "rounds": { "run": run } }).to_string();
    for args in [
        &["wait", run][..],
        &["wait", failed],
        &["wait", ESCAPES],
        &["query", &rounds],
        &["view", "rounds", run],
        &["view", "rounds", failed],
        &["view", "runs"],
        &["view", "conversations"],
        &["view", "ledger"],
        &["view", "content", turns[0]["calls"][0]["output_at"].as_str().unwrap()],
        &["view", "prompt", turns[1]["operation"].as_str().unwrap()],
    ] {
        outcomes.extend([home.run(args), home.run(&[args, &["--json"]].concat())]);
    }

    for outcome in outcomes {
        let text = outcome.stdout + &outcome.stderr;
        assert_shows(&text, &["title"]);
        assert!(
            !text.contains(|c: char| (c.is_control() && c != '\n' && c != '\t') || c == '\u{202e}'),
            "{text:?}"
        );
    }
    assert_eq!(home.wait(run)["reply"], ESCAPES);
}
