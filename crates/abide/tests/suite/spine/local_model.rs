//! The main job, on a real engine and a real model.

use serde_json::json;
use testkit::{Home, Host, Response, Server};

use super::{assert_has, file, go_on, items, text, turns};
use crate::bare_home;

/// A home with a running host. The server stays, so that its port is no other test's.
fn with_engine() -> (Home, Host, Server) {
    let home = bare_home();
    // What answers here is no Ollama, so Abide installs and starts its own.
    let elsewhere = Server::new(|_| Response::json(404, &json!({})));
    let mut serve = home.command(&["serve", "--listen", "127.0.0.1:0"]);
    serve.env("OLLAMA_HOST", &elsewhere.origin);
    let host = home.start(serve);
    home.ok(&["agent", "set", "--workspace", home.workspace.to_str().unwrap()]);
    (home, host, elsewhere)
}

#[test]
#[ignore = "needs micromamba and Hugging Face"]
fn a_real_local_model_replies_and_then_writes_a_file() {
    let (home, _host, _elsewhere) = with_engine();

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

#[test]
#[ignore = "needs micromamba, Hugging Face and 12 GB of disk"]
fn a_real_tool_call_comes_through_the_engines_own_parser_with_its_name() {
    let (home, _host, _elsewhere) = with_engine();
    home.ok(&["model", "pull", "HuggingFaceTB/SmolLM3-3B"]);
    home.ok(&["model", "set", "smollm3-3b", "--tools", "native", "--temperature", "0"]);

    // The prompt has the time of day, so even at this temperature the model does not always make a call.
    let mut answers = Vec::new();
    let came_through = ["Make a", "Give one", "Reply with a", "Begin with a", "Now a"].iter().any(|start| {
        let asked =
            format!("{start} <tool_call> of the function write, with the path hello.txt and the content hi.");
        answers.push(home.run(&["ask", &asked]));
        file(&home, "hello.txt").trim() == "hi"
    });

    assert!(came_through, "{answers:?}");
}
