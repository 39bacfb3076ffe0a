//! The main job, on a real engine and a real model.

use serde_json::json;
use testkit::{Response, Server};

use super::{assert_has, file, go_on, items, text, turns};
use crate::bare_home;

#[test]
#[ignore = "needs micromamba and Hugging Face"]
fn a_real_local_model_replies_and_then_writes_a_file() {
    let home = bare_home();
    // What answers here is no Ollama, so Abide installs and starts its own.
    let elsewhere = Server::new(|_| Response::json(404, &json!({})));
    let mut serve = home.command(&["serve", "--listen", "127.0.0.1:0"]);
    serve.env("OLLAMA_HOST", &elsewhere.origin);
    let _host = home.start(serve);
    home.ok(&["agent", "set", "--workspace", home.workspace.to_str().unwrap()]);

    let pulled = home.run(&["model", "pull", "HuggingFaceTB/SmolLM2-135M-Instruct"]);
    assert_has(&format!("{pulled:?}"), "has a context of 8192 tokens");
    assert_has(&pulled.stderr, "Downloading");
    let greeted = home.ask("hi");
    let written = go_on(&home, &greeted, "Create a file hello.txt containing hi");

    assert!(greeted["completion"] == "done" && !text(&greeted["reply"]).is_empty(), "{greeted}");
    assert_eq!(file(&home, "hello.txt").trim(), "hi", "{written}");
    for turn in [greeted, written].iter().flat_map(|answer| items(&turns(&home, answer)).to_vec()) {
        assert!(
            turn["used"]["input"].as_u64() > Some(100) && turn["used"]["output"].as_u64() > Some(0),
            "{turn}"
        );
        assert_eq!(turn["estimated"], false);
    }
}
