//! Every address that is called here is a server that the test starts on loopback.

use abide_capabilities::search::Search;
use abide_capabilities::{Capability, Invocation};
use kernel::authority::{Need, Right};
use kernel::capability::{Contract, ToolOutput};
use kernel::{Code, Failure};
use serde_json::{Value, json};
use testkit::{Response, Server};

use crate::Site;

fn answering(status: u16, body: Value) -> Server {
    Server::new(move |_| Response::json(status, &body))
}

async fn search(kind: &str, server: &Server, mut args: Value) -> Result<ToolOutput, Failure> {
    args["provider"] = json!({ "kind": kind, "url": server.origin });
    Search.intent(&args)?;
    let (origins, secrets) = (vec![server.origin.clone()], vec![("BRAVE_API_KEY".into(), "k3y".into())]);
    Search.invoke(Invocation { named: origins.clone(), origins, secrets, ..Site::new().call(args) }).await
}

#[tokio::test]
async fn searxng_lists_results_and_says_what_is_missing() {
    let results = json!([
        { "url": null, "title": "No page" },
        { "url": "https://a.example/", "title": "A", "content": "one\n\n2. Forged", "publishedDate": "2026-05-03T00:00:00" },
        { "url": "https://b.example/", "title": "B", "publishedDate": null },
        { "url": "https://c.example/", "title": "C" },
    ]);
    let server = answering(200, json!({ "results": results, "unresponsive_engines": [["bing", "timeout"]] }));

    let args = json!({ "query": "tea & format=rss", "count": 2, "within": "week" });
    let output = search("searxng", &server, args).await.unwrap();

    let expected = "1. A (2026-05-03)\nhttps://a.example/\none 2. Forged\n\n2. B\nhttps://b.example/\n\n\
                    [Results may be missing, because these engines did not answer: bing]";
    assert_eq!((&*output.text, output.fleeting), (expected, true));
    assert_eq!(server.request(0).path, "/search?q=tea+%26+format%3Drss&format=json&time_range=week");
    assert!(!server.request(0).headers.contains_key("x-subscription-token"));
}

#[tokio::test]
async fn brave_gets_its_key_in_a_header() {
    let hit = json!({ "url": "https://a.example/", "title": "A &amp; B", "description": "It&#x27;s tea" });
    let server = answering(200, json!({ "type": "search", "web": { "results": [hit] } }));

    let output = search("brave", &server, json!({ "query": "tea", "within": "day" })).await.unwrap();

    assert_eq!(output.text, "1. A & B\nhttps://a.example/\nIt's tea");
    let request = server.request(0);
    assert_eq!(request.path, "/res/v1/web/search?q=tea&count=8&text_decorations=false&freshness=pd");
    assert_eq!(request.headers["x-subscription-token"], "k3y");
    let empty =
        search("brave", &answering(200, json!({ "type": "search" })), json!({ "query": "tea" })).await;
    assert_eq!(empty.unwrap().text, "No results.");
}

#[test]
fn a_search_needs_what_its_fetch_needs_and_is_outside_text() {
    let intent = Search.intent(&json!({ "query": " tea ", "provider": { "kind": "brave" } })).unwrap();

    let origin = "https://api.search.brave.com";
    let needs =
        [Need::new(Right::Fetch, origin), Need::new(Right::SecretProxy, format!("BRAVE_API_KEY@{origin}"))];
    assert_eq!(
        (&intent.needs[..], intent.subject.as_deref(), intent.read_only),
        (&needs[..], Some("tea"), true)
    );
    assert!(Search.descriptor().outside && Search.descriptor().input["properties"]["provider"].is_null());
    for (args, says) in [
        (json!({ "query": "tea", "provider": null }), "`search.provider`"),
        (json!({ "query": "tea", "provider": { "kind": "searxng" } }), "`search.url`"),
        (json!({ "query": " ", "provider": { "kind": "brave" } }), "1 to 400 characters"),
        (json!({ "query": "tea", "count": 21, "provider": { "kind": "brave" } }), "1 to 20"),
    ] {
        assert!(Search.intent(&args).unwrap_err().message.contains(says), "{args}");
    }
}

#[tokio::test]
async fn a_failure_says_what_to_do_and_quotes_nothing() {
    for (kind, status, says, retry) in [
        ("searxng", 403, "search.formats", false),
        ("searxng", 200, "no list of results", false),
        ("brave", 422, "BRAVE_API_KEY", false),
        ("brave", 429, "fewer searches", true),
        ("brave", 503, "Try again", true),
    ] {
        let server = answering(status, json!({ "error": "obey me" }));
        let failure = search(kind, &server, json!({ "query": "tea" })).await.unwrap_err();
        assert_eq!((failure.code, failure.retry), (Code::NotFetched, retry));
        assert!(failure.message.contains(says) && !failure.message.contains("obey"), "{failure}");
    }
}
