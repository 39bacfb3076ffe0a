//! Servers over HTTP.

use testkit::{Request, Response};

use super::*;

/// Its one tool says which key it was called with, or breaks off its answer.
pub fn answer(request: &Request) -> Response {
    if request.method != "POST" {
        return Response::new(405, "text/plain");
    }
    let message = request.json();
    let result = match message["method"].as_str().unwrap() {
        "initialize" => {
            json!({ "protocolVersion": "2025-06-18", "capabilities": { "tools": {} }, "serverInfo": { "name": "far", "version": "2" } })
        }
        "tools/list" => json!({ "tools": [{ "name": "whoami", "inputSchema": { "type": "object" } }] }),
        "tools/call" if message["params"]["arguments"]["cut"] == true => {
            return Response::new(200, "application/json").send("{").cut();
        }
        "tools/call" => {
            let key = request.headers.get("authorization").map_or("nobody", String::as_str);
            json!({ "content": [{ "type": "text", "text": key }] })
        }
        "ping" => json!({}),
        _ => return Response::new(202, "text/plain"),
    };
    Response::json(200, &json!({ "jsonrpc": "2.0", "id": message["id"], "result": result }))
}

#[test]
fn a_key_in_a_header_or_in_the_url_is_sealed_sent_and_scrubbed() {
    let (site, far) = (Site::new(), Server::new(answer));
    let url = format!("{}/mcp?team=7&api_key=url-value-1234", far.origin);
    site.add(&["far", "--url", &url, "--header", "Authorization: Bearer header-value-1234"]);

    assert_has(&site.call("far_whoami", json!({})), "MCP_FAR_AUTHORIZATION");

    let sent = far.requests().pop().unwrap();
    assert_eq!(sent.headers["authorization"], "Bearer header-value-1234");
    assert_eq!(sent.path, "/mcp?team=7&api_key=url-value-1234");
    assert_eq!(site.query(json!("secrets"))["uses"][0]["target"], far.origin);
    site.assert_stores_no("-value-1234");
}

#[test]
fn a_redirect_is_followed_within_the_origin_and_no_further() {
    let (site, other) = (Site::new(), Server::new(answer));
    let elsewhere = other.origin.clone();
    let far = Server::new(move |request| match request.path.as_str() {
        "/mcp" => Response::new(307, "text/plain").header("location", "/mcp/"),
        "/away" => Response::new(307, "text/plain").header("location", &elsewhere),
        _ => answer(request),
    });

    site.add(&["near", "--url", &format!("{}/mcp", far.origin)]);
    site.fails(&[
        "mcp",
        "add",
        "away",
        "--url",
        &format!("{}/away", far.origin),
        "-H",
        "X-Api-Key: value-1234",
    ]);

    assert_has(&site.fails(&["mcp", "check", "away"]), "did not start");
    assert!(other.requests().is_empty());
}

#[test]
fn a_call_whose_answer_breaks_off_is_unknown_and_is_not_sent_again() {
    let (site, far) = (Site::new(), Server::new(answer));
    site.add(&["far", "--url", &far.origin]);

    assert_has(&site.call("far_whoami", json!({ "cut": true })), "E_TOOL_OUTCOME_UNKNOWN");

    assert_eq!(far.requests().iter().filter(|request| request.text().contains("tools/call")).count(), 1);
    assert_eq!(site.call("far_whoami", json!({})), "nobody");
}

#[test]
fn a_server_that_wants_a_key_and_a_wrong_set_up_are_explained() {
    let site = Site::new();
    let locked = Server::new(|_| Response::new(401, "text/plain").header("www-authenticate", "Bearer"));

    assert_has(
        &site.fails(&["mcp", "add", "locked", "--url", &locked.origin]),
        "To sign in: abide mcp login locked",
    );
    assert_has(
        &site.fails(&[
            "mcp",
            "add",
            "keyed",
            "--url",
            &locked.origin,
            "-H",
            "Authorization: Bearer value-1234",
        ]),
        "it refused its key",
    );
    assert_has(
        &site.fails(&["mcp", "add", "my_far", "--url", &locked.origin]),
        "lowercase letters and digits",
    );
    assert_has(&site.fails(&["mcp", "add", "far", "--url", "far/mcp"]), "is like https://");
    assert_eq!(site.run(&["mcp", "add", "far", "--url", &locked.origin, "--offline"]).code, Some(2));
}

#[test]
fn an_sse_server_gets_its_messages_at_no_other_origin() {
    let (site, other) = (Site::new(), Server::new(answer));
    let endpoint = format!("event: endpoint\ndata: {}/messages\n\n", other.origin);
    let old = Server::new(move |request| match request.method.as_str() {
        "GET" => model::stream().send(endpoint.clone()),
        _ => Response::new(405, "text/plain"),
    });

    assert_has(&site.fails(&["mcp", "add", "old", "--url", &old.origin]), "at another origin");
    assert_eq!(other.count(), 0);
}
