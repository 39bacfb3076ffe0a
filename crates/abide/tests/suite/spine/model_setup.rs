//! Keys and prices.

use serde_json::json;
use testkit::Outcome;
use testkit::model::{self, error, say};

use super::{assert_fails_with, assert_has, turns};
use crate::{bare_home, home};

#[test]
fn the_key_reaches_its_vendor_and_lies_in_no_file_and_no_message() {
    const KEY: &str = "sk-test-0123456789abcdef";
    let model = model::script([
        error(401, &format!("Incorrect API key provided: {KEY}")),
        model::anthropic(&[json!({ "type": "text", "text": "Hello." })]),
    ]);
    let (home, url) = (bare_home(), format!("{}/v1", model.origin));
    let mut init =
        home.command(&["init", "--api", "anthropic", "--url", &url, "--model", "m", "--key-env", "THE_KEY"]);
    assert_eq!(Outcome::of(init.env("THE_KEY", KEY).spawn().unwrap()).code, Some(0));
    assert!(model.requests().is_empty());
    let host = home.serve();

    let told = home.fails(&["ask", "hi"]);

    drop(host);
    assert_eq!(model.request(0).headers["x-api-key"], KEY);
    assert_has(&told, "(Incorrect API key provided: [key]); check the key");
    for file in std::fs::read_dir(&home.path).unwrap().map(|entry| entry.unwrap().path()) {
        assert!(!String::from_utf8_lossy(&std::fs::read(&file).unwrap()).contains(KEY), "{file:?}");
    }

    let advised: Vec<&str> = told.split_once(": abide ").unwrap().1.split_whitespace().collect();
    assert_eq!(home.pipe(&advised, "sk-test-the-right-one\n").code, Some(0));
    let _host = home.serve();
    assert_eq!(home.ok(&["ask", "hi"]), "Hello.");
    assert_eq!(model.request(1).headers["x-api-key"], "sk-test-the-right-one");
}

#[test]
fn a_key_variable_that_is_not_set_makes_no_home() {
    let home = bare_home();

    let init = home.run(&[
        "init",
        "--api",
        "anthropic",
        "--url",
        "http://a.invalid/v1",
        "--model",
        "m",
        "--key-env",
        "UNSET_KEY",
    ]);

    assert_fails_with(&init, "is not set");
    assert!(!home.path.exists());
}

#[test]
fn the_owners_price_comes_before_an_imported_one_and_no_price_is_unknown() {
    let model = model::serve(|_| say("Hello."));
    let home = home(&model);
    let spent = || turns(&home, &home.ask("hi"))[0]["spent"].take();
    assert_eq!(spent(), json!(null));

    let table = json!({ "scripted": { "mode": "chat", "input_cost_per_token": 3e-6, "output_cost_per_token": 15e-6 } });
    let imported =
        home.pipe(&["model", "import-prices", "-"], &format!("\u{feff}{table:#}").replace('\n', "\r\n"));
    assert_has(&imported.stderr, "1 model.");
    assert_eq!(spent(), 450);

    home.ok(&["model", "price", "scripted", "--input", "$1", "--output", "0"]);
    assert_eq!(spent(), 100);

    home.ok(&["model", "price", "scripted"]);
    assert_fails_with(&home.pipe(&["model", "import-prices", "-"], "[]"), "not LiteLLM's");
    assert_eq!(spent(), 450);
}

#[test]
fn a_listed_model_has_a_price_from_the_start() {
    let home = bare_home();

    let init =
        home.run(&["init", "--api", "openai-chat", "--url", "http://a.invalid/v1", "--model", "gpt-4o"]);

    assert!(!init.stderr.contains("no known price"), "{init:?}");
    assert_eq!(home.query(json!("models"))["models"][0]["priced_by"], "built_in");
}

#[test]
fn a_test_of_a_model_is_a_greeting_and_one_tool_call() {
    let read = model::call("read", json!({ "path": "notes.txt" }));
    let model = model::script([say("Hello there."), read, error(500, "Down")]);
    let home = home(&model);

    assert!(home.ok(&["model", "test"]).starts_with("Hello there.\n"));
    assert_has(&home.fails(&["model", "test", "SCRIPTED"]), "Down");

    assert_eq!(model.requests().len(), 3);
    assert_has(&home.fails(&["model", "use", "other"]), "abide model list");
}
