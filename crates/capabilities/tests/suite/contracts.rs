use kernel::Code;
use kernel::capability::Offer;
use serde_json::{Value, json};

use crate::tool;

#[test]
fn the_contracts_in_every_request_are_small_and_plain() {
    let offered: Vec<_> = (abide_capabilities::all().iter().map(|it| (it.descriptor(), it.usual_input())))
        .filter(|(it, _)| it.offer == Offer::Always)
        .map(|(it, input)| json!({"name": it.name, "description": it.description, "parameters": input}))
        .collect();
    let text = json!(offered).to_string();

    assert_eq!(offered.len(), 6);
    assert!(text.len() < 3000, "{} bytes", text.len());
    let for_files = json!(offered[..4]).to_string();
    assert!(for_files.len() < 1500, "{} bytes: {for_files}", for_files.len());
    for keyword in ["$", "title", "format", "null", "anyOf", "minimum"] {
        assert!(!text.contains(&format!("\"{keyword}")), "{keyword} in {text}");
    }
    let secret = &tool("fetch").descriptor().input["properties"]["secret"].clone();
    assert_eq!((&secret["type"], &secret["required"]), (&json!("object"), &json!(["name"])));
    assert_eq!(tool("workspace_instructions").descriptor().input["type"], "object");
}

#[test]
fn an_intent_names_what_the_call_needs() {
    let url = "HTTPS://Example.test:443/a";
    let cases: [(_, Value, &[&str], _); _] = [
        ("read", json!({"path": "./a//b/../c"}), &["read a/c"], (true, false)),
        ("write", json!({"path": "/w/a", "content": ""}), &["write /w/a"], (false, false)),
        ("workspace_instructions", json!({}), &["read AGENTS.md"], (true, false)),
        (
            "exec",
            json!({"command": "ls", "network": true, "secrets": ["KEY"]}),
            &["exec *", "network *", "secret_release KEY"],
            (false, false),
        ),
        ("fetch", json!({"url": url, "method": "get"}), &["fetch https://example.test"], (true, true)),
        ("fetch", json!({"url": url, "headers": {"a": "b"}}), &["fetch https://example.test"], (true, false)),
        (
            "fetch",
            json!({"url": url, "method": "GET", "body": "x"}),
            &["send https://example.test"],
            (false, false),
        ),
        (
            "fetch",
            json!({"url": url, "secret": {"name": "KEY"}}),
            &["fetch https://example.test", "secret_proxy KEY@https://example.test"],
            (true, false),
        ),
    ];
    for (name, args, needs, sharing) in cases {
        let intent = tool(name).intent(&args).unwrap();
        assert_eq!(intent.needs.iter().map(ToString::to_string).collect::<Vec<_>>(), needs);
        assert_eq!((intent.read_only, intent.shareable), sharing, "{args}");
    }
    assert_eq!(tool("exec").intent(&json!({"command": "ls"})).unwrap().timeout_ms, Some(120_000));
}

#[test]
fn bad_arguments_are_refused_before_admission() {
    let url = "http://example.test";
    for (name, args) in [
        ("read", json!({"path": "a", "offset": 3})),
        ("read", json!({"path": "a", "from_line": 0})),
        ("exec", json!({"command": " "})),
        ("exec", json!({"command": "ls", "timeout": u64::MAX})),
        ("exec", json!({"command": "ls", "secrets": ["A=b"]})),
        ("fetch", json!({"url": "file:///a"})),
        ("fetch", json!({"url": "example.test"})),
        ("fetch", json!({"url": "http://me:pass@example.test"})),
        ("fetch", json!({"url": url, "method": "connect"})),
        ("fetch", json!({"url": url, "headers": {"Host": "other.test"}})),
        ("fetch", json!({"url": url, "headers": {"a": "b\r\nc: d"}})),
    ] {
        assert_eq!(tool(name).intent(&args).unwrap_err().code, Code::Invalid, "{args}");
    }
}
