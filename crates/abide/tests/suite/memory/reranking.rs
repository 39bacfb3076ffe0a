//! A reranker after a search.

use super::*;

/// It likes the shortest document best, and refuses a query about poison.
fn with_reranker() -> (Site, Server) {
    let site = Site::new();
    let server = Server::new(|request| {
        let scored = |(index, it): (usize, &Value)| json!({ "index": index, "relevance_score": -(text(it).len() as f64) });
        let results: Vec<Value> =
            request.json()["documents"].as_array().unwrap().iter().enumerate().map(scored).collect();
        match request.text().contains("poison") {
            true => model::error(500, "broken"),
            false => Response::json(200, &json!({ "results": results, "usage": { "total_tokens": 11 } })),
        }
    });
    for (text, audience) in [
        ("Fern one.", "everyone"),
        ("The fern is by the door.", "everyone"),
        ("A secret fern stands in the attic.", "owner"),
    ] {
        site.ok(&["memory", "add", text, "--for", audience, "--profile", "off"]);
    }
    let url = format!("{}/v1", server.origin);
    site.ok(&["model", "add", "judge", "--api", "openai-chat", "--url", &url, "--model", "small"]);
    site.set("model.rerank", "judge");
    (site, server)
}

#[test]
fn a_reranker_orders_the_hits_is_charged_and_gets_only_what_the_search_may_find() {
    let (site, server) = with_reranker();

    let found = site.search("fern", &["--for", "everyone"]);

    assert_eq!(each(&found["hits"], "text"), ["Fern one.", "The fern is by the door."]);
    let asked = server.requests().pop().unwrap();
    assert_eq!(
        (&*asked.path, asked.json()),
        (
            "/v1/rerank",
            json!({ "model": "small", "query": "fern", "documents": ["The fern is by the door.", "Fern one."] })
        )
    );
    assert_eq!(
        (site.status()["today"]["tokens"].take(), &found["coverage"]),
        (json!(11), &json!("complete"))
    );
    assert_has(site.reply(&call("recall", json!({ "query": "fern" }))).lines().next().unwrap(), "Fern one.");

    site.set("budget.day.calls", "1");
    let before = server.requests().len();
    assert_has(&site.fails(&["memory", "search", "fern"]), "budget.day.calls");
    assert_eq!(server.requests().len(), before);
}

#[test]
fn a_reranker_that_fails_or_is_not_allowed_costs_no_hit() {
    let (site, server) = with_reranker();

    let found = site.search("fern poison", &[]);
    assert_eq!((found["hits"].as_array().unwrap().len(), &found["coverage"]), (3, &json!("complete")));
    assert_has(&text(&found["providers"][1]["reason"]), "not reranked");

    let before = server.requests().len();
    site.ok(&["grant", "revoke", &site.preset_grant("model")]);
    site.grant(&["model", &text(&site.query(json!("models"))["selected"])]);
    let reply = site.reply(&call("recall", json!({ "query": "fern" })));
    assert!(reply.contains("not reranked") && reply.contains("Fern one."), "{reply}");
    assert_eq!(server.requests().len(), before);
}
