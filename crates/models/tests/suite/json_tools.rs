use kernel::model::*;
use serde_json::json;

use crate::vendor::*;

fn small() -> Endpoint {
    Endpoint { tools: ToolStyle::Json, ..endpoint(Api::OpenaiChat) }
}

/// The parts and the shown text, when the model writes `raw` a letter at a time.
async fn writes(raw: &str, request: &Request) -> (Vec<Part>, String) {
    let script = Script::chat(raw.chars().map(|letter| json!({ "content": letter })), Some("stop"));
    let (reply, shown) = script.answer(&small(), request).await;
    (reply.unwrap().parts, shown)
}

#[tokio::test]
async fn a_reply_is_shown_without_its_json() {
    for (raw, words) in [
        (r#" { "reply": "a \"b\"\n\u00e9 \ud83d\ude00 ✓" }"#, "a \"b\"\né 😀 ✓"),
        (r#"{"reply":"half \ud83d a pair"}"#, r"half \ud83d a pair"),
        (r#"{"reply":"cut o"#, "cut o"),
        (r#"{"think":"","tool":"none","reply":"Hello."}"#, "Hello."),
        ("No schema here.", "No schema here."),
    ] {
        assert_eq!(writes(raw, &request([])).await, (vec![text(words)], words.into()));
    }
}

#[tokio::test]
async fn an_action_is_a_call_and_is_not_shown() {
    let raw = r#"{"tool": "read", "arguments": {"path": "x"}}"#;
    assert_eq!(writes(raw, &request([])).await, (vec![call("", r#"{"path":"x"}"#)], String::new()));

    let (parts, shown) = writes(&raw[..38], &request([])).await;
    let cut = proposals(&parts).next().unwrap();
    assert_eq!((&*cut.name, cut.malformed.as_deref(), &*shown), ("read", Some(&raw[..38]), ""));
}

#[tokio::test]
async fn with_no_tools_the_reply_is_plain_text() {
    let plain = Request { tools: Default::default(), ..request([]) };
    assert_eq!(sent(&small(), &plain).get("response_format"), None);
    assert_eq!(writes(r#"{"reply":"x"}"#, &plain).await.0, [text(r#"{"reply":"x"}"#)]);
}

#[test]
fn tools_are_described_and_results_are_user_messages() {
    let body = sent(&small(), &request([exchange(&small(), &[call("a", "{}")])]));
    let messages = body["messages"].as_array().unwrap();
    assert_eq!(body.get("tools"), None);
    assert_eq!(body["response_format"]["json_schema"]["schema"]["anyOf"].as_array().unwrap().len(), 2);
    let prompt = messages[0]["content"].as_str().unwrap();
    assert!(prompt.starts_with("Be brief.") && prompt.contains("read_file(path, from_line): Reads a file"));
    assert!(!body.to_string().contains("exec"), "no example uses a tool that is not offered");
    let [action, result] = messages.last_chunk().unwrap();
    assert_eq!(
        *action,
        json!({ "role": "assistant", "content": r#"{"think":"","tool":"read","arguments":{}}"# })
    );
    assert_eq!(*result, json!({ "role": "user", "content": "Result of read:\nok" }));
}

#[test]
fn tools_with_an_output_schema_are_refused() {
    let both = Request { output: Some(json!({})), ..request([]) };
    assert_eq!(abide_models::encode(&small(), &both).unwrap_err().code, kernel::Code::NotSupported);
}
