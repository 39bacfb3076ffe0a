use super::*;

#[test]
fn a_token_opens_its_own_entrance_and_no_other_route() {
    let site = Site::new();
    let hello = json!({ "model": "abide", "messages": [{ "role": "user", "content": "hi" }] });
    let routes = [
        ("chat", "GET", "/v1/models", json!(null)),
        ("chat", "GET", "/v1/models/abide", json!(null)),
        ("chat", "POST", "/v1/chat/completions", hello),
        ("a2a", "POST", "/a2a", json!({ "jsonrpc": "2.0", "id": 1, "method": "ListTasks" })),
        ("a2a", "GET", "/.well-known/agent-card.json", json!(null)),
        ("metrics", "GET", "/metrics", json!(null)),
        ("", "POST", "/api/query", json!("status")),
        ("", "POST", "/api/command", json!({ "create_token": { "name": "more", "scope": "chat" } })),
        ("", "GET", "/api/ws", json!(null)),
        ("", "GET", "/api/session", json!(null)),
        ("", "GET", "/api/schema", json!(null)),
        ("", "GET", "/asset/cas:0", json!(null)),
    ];

    for scope in ["chat", "a2a", "metrics"] {
        let token = site.token(scope, scope);
        for (opens, method, path, body) in &routes {
            assert_eq!(
                site.send(&token, method, path, body).0,
                if *opens == scope { 200 } else { 403 },
                "{scope} at {path}"
            );
        }
        site.ok(&["token", "revoke", scope]);
        for (_, method, path, body) in &routes {
            assert_eq!(site.send(&token, method, path, body).0, 401, "{scope} at {path}");
        }
    }
}

#[test]
fn a_token_is_shown_once_and_stored_nowhere() {
    let mut site = Site::new();
    let create = json!({ "create_token": { "name": "Web_UI", "scope": "chat" } }).to_string();
    let headers = [("authorization", &*format!("Bearer {}", site.host.token)), ("idempotency-key", "once")];
    let made: Value =
        serde_json::from_str(&http::call("POST", &site.host.url("/api/command"), &headers, &create).2)
            .unwrap();
    let token = text(&made["token"]["token"]);
    site.token("scout", "A2A");
    site.restart();

    assert_eq!(site.send(&token, "GET", "/v1/models", &json!(null)).0, 200);
    let listed = site.json(&["token", "list"]);
    let shown = |it: &Value| json!([it["name"], it["scope"], it["person"], it["agent"]]);
    assert_eq!(
        Value::from_iter(list(&listed["tokens"]).iter().map(shown)),
        json!([["scout", "a2a", "scout (peer)", "abide"], ["web_ui", "chat", null, null]])
    );
    for file in ["abide.db", "abide.db-wal"] {
        assert!(
            !String::from_utf8_lossy(&std::fs::read(site.path.join(file)).unwrap_or_default())
                .contains(&token)
        );
    }
    assert_has(&site.fails(&["token", "create", "web_ui", "--for", "metrics"]), "or revoke that one");
    assert_has(&site.fails(&["token", "create", "a b", "--for", "chat"]), "letters, digits");
    assert_has(&site.fails(&["token", "revoke", "none"]), "abide token list");
}

#[test]
fn a_token_for_one_agent_reaches_no_other_and_goes_with_its_agent_or_its_person() {
    let site = Site::new();
    site.ok(&["agent", "create", "bo"]);
    let own = site.ok(&["token", "create", "own", "--for", "chat", "--agent", "bo"]);
    let guest = site.ok(&["token", "create", "guest", "--for", "chat", "--person", "Dana"]);
    let hello = |token: &str, model: &str| {
        site.send(
            token,
            "POST",
            "/v1/chat/completions",
            &json!({ "model": model, "messages": [{ "role": "user", "content": "hi" }] }),
        )
        .0
    };

    assert_eq!([hello(&own, "bo"), hello(&own, "abide"), hello(&guest, "abide")], [200, 404, 200]);
    assert!(!site.send(&own, "GET", "/v1/models", &json!(null)).1.contains(r#""id":"abide""#));

    site.ok(&["agent", "remove", "bo"]);
    let dana =
        list(&site.query(json!("people"))["people"]).iter().find(|it| it["name"] == "Dana").unwrap()["id"]
            .clone();
    site.ok(&["command", &json!({ "forget": { "id": dana } }).to_string()]);
    assert_eq!([hello(&own, "abide"), hello(&guest, "abide")], [401, 401]);
}

#[test]
fn a_program_with_a_token_may_call_by_any_name_and_a_page_may_not() {
    let site = Site::new();
    let (token, owner) =
        (format!("Bearer {}", site.token("app", "chat")), format!("Bearer {}", site.host.token));
    let from_a_container = |path: &str, credential: (&str, &str)| {
        http::call("GET", &site.host.url(path), &[("host", "host.docker.internal:7117"), credential], "").0
    };

    assert_eq!(from_a_container("/v1/models", ("authorization", &token)), 200);
    assert_eq!(from_a_container("/v1/models", ("authorization", "Bearer guess")), 401);
    assert_eq!(from_a_container("/.well-known/agent-card.json", ("authorization", "Bearer guess")), 401);
    assert_eq!(from_a_container("/v1/models", ("accept", "*/*")), 403);
    assert_eq!(from_a_container("/api/session", ("authorization", &owner)), 403);
}

#[test]
fn no_path_of_an_entrance_answers_with_a_page() {
    let site = Site::new();
    let paths = [
        "/v1",
        "/v1/",
        "//v1/models",
        "/v1/embeddings",
        "/v1/chat/completions",
        "/v1/models/none",
        "/.well-known/",
        "/.well-known/agent.json",
        "/.well-known/oauth-protected-resource",
        "/a2a",
        "/a2a/tasks",
    ];

    for (path, method) in paths.iter().flat_map(|path| ["GET", "DELETE"].map(|method| (path, method))) {
        let (status, body) = site.send(&site.host.token, method, path, &json!(null));

        let error: Value = serde_json::from_str(&body).unwrap_or_else(|_| panic!("{method} {path}: {body}"));
        assert!(
            (403..=405).contains(&status) && error["error"]["message"].is_string(),
            "{method} {path}: {status} {body}"
        );
    }
}
