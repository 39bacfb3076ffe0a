//! The built-in vectors beside the full text, under each policy.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::*;

const TOPICS: [&[&str]; 3] = [&["cat", "kitten", "feline"], &["car", "automobile"], &["fetch", "download"]];

/// A text's vector says which topics it has a word of. While `down` is set, the server refuses.
fn embedder(down: Arc<AtomicBool>) -> Server {
    Server::new(move |request| {
        assert_eq!(request.path, "/v1/embeddings");
        let item = |(index, input): (usize, &Value)| {
            let words = text(input).to_lowercase();
            let has =
                |topic: &[&str]| words.split(|c: char| !c.is_alphabetic()).any(|word| topic.contains(&word));
            let vector: Vec<f32> =
                TOPICS.iter().map(|topic| f32::from(u8::from(has(topic)))).chain([0.1]).collect();
            json!({ "index": index, "embedding": vector })
        };
        let data: Vec<Value> =
            request.json()["input"].as_array().unwrap().iter().enumerate().rev().map(item).collect();
        match down.load(Ordering::Relaxed) {
            true => model::error(429, "busy"),
            _ if request.text().contains("poison") => model::error(400, "bad input: poison"),
            false => Response::json(200, &json!({ "data": data, "usage": { "prompt_tokens": 7 } })),
        }
    })
}

fn with_vectors(more: &[&str]) -> (Site, Server, Arc<AtomicBool>) {
    let (site, down) = (Site::new(), Arc::new(AtomicBool::new(false)));
    let server = embedder(down.clone());
    site.ok(&["memory", "add", "The kitten sleeps a lot.", "--profile", "off"]);
    site.ok(&["memory", "add", "The automobile is blue.", "--for", "everyone", "--profile", "off"]);
    assert_has(&site.fails(&["memory", "provider", "add", "vectors"]), "need an embedding model");
    site.ok(&[
        "model",
        "add",
        "small",
        "--api",
        "openai-chat",
        "--url",
        &format!("{}/v1", server.origin),
        "--model",
        "small",
    ]);
    site.set("model.embedding", "small");
    site.ok(&[&["memory", "provider", "add", "vectors"], more].concat());
    (site, server, down)
}

#[test]
fn vectors_find_by_meaning_and_each_embedding_is_charged() {
    let (site, server, _) = with_vectors(&[]);

    let found = site.search("feline", &[]);

    assert_eq!(
        (&found["hits"][0]["text"], &found["coverage"]),
        (&json!("The kitten sleeps a lot."), &json!("complete"))
    );
    assert_eq!(found["hits"][0]["ways"], json!([{ "provider": "vectors", "by": "meaning" }]));
    assert_eq!(site.search("kitten", &[])["hits"][0]["ways"].as_array().unwrap().len(), 2);
    assert_eq!((site.status()["today"]["tokens"].take(), server.requests().len()), (json!(21), 3));
    assert_eq!(
        each(&site.search("feline", &["--for", "everyone"])["hits"], "text"),
        ["The automobile is blue."]
    );
    site.reply("How is my feline?");
    assert_has(&site.last_request(), "The kitten sleeps a lot.");

    site.set("budget.day.calls", "1");
    assert_has(&site.fails(&["memory", "search", "feline"]), "budget.day.calls");
}

#[test]
fn a_provider_that_fails_is_never_taken_for_one_that_found_nothing() {
    let (site, server, down) = with_vectors(&[]);
    down.store(true, Ordering::Relaxed);
    let under = |policy: &str, words: &str| {
        site.set("retrieval.memory", policy);
        site.run(&["memory", "search", words, "--json", "--limit", "1"]).json()
    };

    assert_eq!(under("text AND vectors", "feline")["coverage"], "partial");
    assert_has(&site.reply(&call("recall", json!({ "query": "feline" }))), "there may be more");
    assert_eq!(under("vectors", "feline")["coverage"], "failed");
    site.reply("How is my feline?");
    assert_has(&site.last_request(), "Not all of it could be searched");
    assert_has(&site.reply(&call("recall", json!({ "query": "feline" }))), "The search failed");
    let substituted = under("vectors or text", "kitten");
    assert_eq!(
        (&substituted["coverage"], &substituted["providers"][1]["substitute_for"]),
        (&json!("complete"), &json!("vectors"))
    );
    let asked = server.requests().len();
    assert_eq!(each(&under("text then vectors", "kitten")["providers"], "provider"), ["text"]);
    assert_eq!(server.requests().len(), asked);
    assert_eq!(each(&under("text then vectors", "zebra")["providers"], "provider"), ["text", "vectors"]);
    assert_has(&site.fails(&["config", "set", "retrieval.memory", "text and pg"]), "no added provider");
    assert_has(
        &site.fails(&["config", "set", "retrieval.memory", "text and vectors or text"]),
        "one of and, then and or",
    );
}

#[test]
fn what_is_not_prepared_is_reported_and_the_host_catches_up_by_itself() {
    let (site, _server, down) = with_vectors(&[]);
    let vectors = |enough: fn(&Value) -> bool| {
        site.host.socket().until(&json!("providers"), |all| enough(&all["providers"][1]))
    };
    site.ok(&["memory", "add", "A second cat."]);
    vectors(|it| it["searchable"] == 3);

    down.store(true, Ordering::Relaxed);
    site.ok(&["memory", "add", "A third cat."]);
    vectors(|it| it["pending"] == 1 && it["failure"].is_string());
    down.store(false, Ordering::Relaxed);

    assert_has(&text(&site.search("feline", &[])["providers"][1]["reason"]), "not prepared yet");
    site.ok(&["memory", "provider", "prepare"]);
    assert_eq!(site.search("feline", &[])["coverage"], "complete");
}

#[test]
fn a_provider_is_sent_nothing_outside_its_scope() {
    let (site, server, _) = with_vectors(&["--public-only"]);

    assert_eq!(server.request(0).json()["input"], json!(["The automobile is blue."]));
    assert_eq!(site.search("car", &[])["coverage"], "partial");
    assert_eq!(site.search("car", &["--for", "everyone"])["coverage"], "complete");
}

#[test]
fn the_catalogue_is_searched_by_the_same_providers() {
    let (site, _server, _) = with_vectors(&[]);
    let describe = r#"describe {"search":"download"}"#;
    assert_has(&site.reply(describe), "Coverage: partial");

    site.ok(&["memory", "provider", "prepare"]);

    assert_has(site.reply(describe).lines().take(5).collect::<String>().as_str(), "fetch: ");
}

#[test]
fn a_passage_that_the_model_rejects_holds_up_no_other() {
    let (site, _server, _) = with_vectors(&[]);
    let lines = ["one", "poison", "A new car.", "four"].map(|text| json!({ "text": text }).to_string());

    site.ok(&["memory", "import", &saved(&site, "a.jsonl", lines.join("\n"))]);

    let found = site.search("automobile", &[]);
    assert!(each(&found["hits"], "text").contains(&"A new car.".into()));
    assert_has(&text(&found["providers"][1]["reason"]), "rejected some passages");
}

#[test]
fn a_model_that_rejects_everything_costs_no_passage() {
    let (site, _server, _) = with_vectors(&[]);
    let lines = ["poison one", "poison two"].map(|text| json!({ "text": text }).to_string());

    assert_has(
        &site.fails(&["memory", "import", &saved(&site, "a.jsonl", lines.join("\n"))]),
        "has rejected",
    );

    assert_eq!(site.query(json!("providers"))["providers"][1]["pending"], 2);
}

#[test]
fn what_the_host_prepares_by_itself_keeps_to_the_background_budget() {
    let (site, server, _) = with_vectors(&[]);
    site.set("budget.background.calls", "0");
    let before = server.requests().len();

    site.ok(&["memory", "add", "The download is done."]);

    assert_has(&site.notices().concat(), "budget.background.calls");
    assert_eq!(server.requests().len(), before);
    site.ok(&["memory", "provider", "prepare"]);
    assert_eq!(server.requests().len(), before + 1);
}

#[test]
fn the_right_to_recall_is_no_right_to_send_the_query_to_a_model() {
    let (site, server, _) = with_vectors(&[]);
    site.search("feline", &[]);
    let asked = server.count();
    site.grant(&["model", "small", "--deny"]);
    let recall = call("recall", json!({ "query": "kitten" }));

    assert_has(&site.reply(&recall), "E_NOT_ALLOWED");

    site.set("retrieval.memory", "text");
    assert_has(&site.reply(&recall), "sleeps a lot");
    assert_eq!(server.count(), asked);
}

#[test]
fn the_nearest_of_many_vectors_is_found_after_others_have_gone_and_after_a_reindex() {
    let (site, _server, _) = with_vectors(&[]);
    let lines: Vec<String> =
        (0..900).map(|number| json!({ "text": format!("Car {number}.") }).to_string()).collect();
    site.ok(&["memory", "import", &saved(&site, "cars.jsonl", lines.join("\n"))]);
    let other = site.ok(&["memory", "add", "A cat."]);
    site.ok(&["memory", "provider", "prepare"]);
    assert_eq!(site.found("feline")[..2], ["A cat.", "The kitten sleeps a lot."]);

    site.ok(&["forget", &other]);

    assert_eq!(site.found("feline")[0], "The kitten sleeps a lot.");
    site.ok(&["reindex"]);
    assert_eq!(site.found("feline")[0], "The kitten sleeps a lot.");
    // A script that sets these up still works where a local model has brought them.
    site.ok(&["memory", "provider", "add", "vectors"]);
    assert_has(&site.fails(&["memory", "provider", "add", "vectors", "--public-only"]), "already");
}

#[test]
fn the_model_that_is_chosen_for_this_machine_brings_vectors_with_it() {
    let ollama = Server::new(|request| {
        let ability = if request.text().contains("MiniLM") { "embedding" } else { "completion" };
        let answer = match &*request.path {
            "/api/version" => json!({ "version": "0.24.0" }),
            "/api/show" => json!({ "capabilities": [ability] }),
            "/v1/embeddings" => json!({ "data": [{ "index": 0, "embedding": [1, 0] }] }),
            _ => json!({ "status": "success" }),
        };
        Response::json(200, &answer)
    });
    let home = crate::bare_home();
    let mut serve = home.command(&["serve", "--listen", "127.0.0.1:0"]);
    serve.env("OLLAMA_HOST", &ollama.origin);
    let host = home.start(serve);

    home.ok(&["model", "pull"]);
    home.ok(&["memory", "add", "The kitten sleeps a lot."]);

    host.socket().until(&json!("providers"), |all| all["providers"][1]["searchable"] == 1);
    let found = home.run(&["memory", "search", "feline", "--json"]).json();
    assert_eq!(found["hits"][0]["ways"], json!([{ "provider": "vectors", "by": "meaning" }]));
    assert_ne!(home.query(json!("models"))["selected"], "all-minilm-l6-v2");
}
