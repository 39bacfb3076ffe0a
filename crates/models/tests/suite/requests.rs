use kernel::model::{Api::*, *};
use serde_json::{Value, json};

use crate::vendor::*;

fn schema() -> Value {
    json!({ "type": "object", "properties": { "n": { "type": "integer" } }, "required": ["n"], "additionalProperties": false })
}

/// A call, its result and a steer, with every option set.
fn full(endpoint: &Endpoint) -> Value {
    let entries = [
        exchange(endpoint, &[text("Looking."), call("a", r#"{"path":"x"}"#)]),
        Entry::Message("stop".into()),
    ];
    sent(endpoint, &Request { output: Some(schema()), effort: Some(Effort::Low), ..request(entries) })
}

fn at(url: &str) -> Endpoint {
    Endpoint { url: Some(url.into()), ..endpoint(OpenaiChat) }
}

#[test]
fn a_chat_request() {
    let function =
        json!({ "name": "read", "description": "Reads.", "parameters": request([]).tools[0].input });
    let call = json!({ "type": "function", "id": "a", "function": { "name": "read", "arguments": r#"{"path":"x"}"# } });
    let expected = json!({
        "model": "m", "stream": true, "stream_options": { "include_usage": true },
        "max_tokens": 100, "reasoning_effort": "low",
        "response_format": { "type": "json_schema", "json_schema": { "name": "reply", "strict": true, "schema": schema() } },
        "tools": [{ "type": "function", "function": function }],
        "messages": [
            { "role": "system", "content": "Be brief." },
            { "role": "user", "content": "hi" },
            { "role": "assistant", "content": "Looking.", "tool_calls": [call] },
            { "role": "tool", "tool_call_id": "a", "content": "ok" },
            { "role": "user", "content": "stop" },
        ],
    });
    assert_eq!(full(&endpoint(OpenaiChat)), expected);
}

#[test]
fn an_anthropic_request() {
    let marked = |text| json!({ "type": "text", "text": text, "cache_control": { "type": "ephemeral" } });
    let expected = json!({
        "model": "m", "stream": true, "max_tokens": 100, "thinking": { "type": "adaptive" },
        "output_config": { "effort": "low", "format": { "type": "json_schema", "schema": schema() } },
        "tools": [{ "name": "read", "description": "Reads.", "input_schema": request([]).tools[0].input }],
        "system": [marked("Be brief.")],
        "messages": [
            { "role": "user", "content": [marked("hi")] },
            { "role": "assistant", "content": [
                { "type": "text", "text": "Looking." },
                { "type": "tool_use", "id": "a", "name": "read", "input": { "path": "x" } },
            ] },
            { "role": "user", "content": [{ "type": "tool_result", "tool_use_id": "a", "content": "ok" }, marked("stop")] },
        ],
    });
    assert_eq!(full(&endpoint(Anthropic)), expected);
}

#[test]
fn a_responses_request() {
    let parameters = &request([]).tools[0].input;
    let expected = json!({
        "model": "m", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
        "max_output_tokens": 100, "reasoning": { "effort": "low" },
        "text": { "format": { "type": "json_schema", "name": "reply", "strict": true, "schema": schema() } },
        "tools": [{ "type": "function", "name": "read", "description": "Reads.", "parameters": parameters, "strict": false }],
        "instructions": "Be brief.",
        "input": [
            { "type": "message", "role": "user", "content": "hi" },
            { "type": "message", "role": "assistant", "content": "Looking." },
            { "type": "function_call", "call_id": "a", "name": "read", "arguments": r#"{"path":"x"}"# },
            { "type": "function_call_output", "call_id": "a", "output": "ok" },
            { "type": "message", "role": "user", "content": "stop" },
        ],
    });
    assert_eq!(full(&endpoint(OpenaiResponses)), expected);
}

#[test]
fn vendors_get_the_fields_that_they_accept() {
    let openai = full(&at("https://api.openai.com/v1"));
    assert_eq!((openai.get("max_tokens"), &openai["max_completion_tokens"]), (None, &json!(100)));
    let mistral = full(&at("https://api.mistral.ai/v1"));
    assert_eq!((mistral.get("stream_options"), &mistral["messages"][4]["role"]), (None, &json!("assistant")));
    let claude = full(&Endpoint { model: "anthropic/claude".into(), ..at("https://openrouter.ai/api/v1") });
    assert_eq!(claude["cache_control"], json!({ "type": "ephemeral" }));
}

#[test]
fn an_open_schema_is_not_sent_as_strict() {
    let mut output = schema();
    output["properties"]["n"] = json!({ "type": "object" });
    let body = sent(&endpoint(OpenaiChat), &Request { output: Some(output), ..request([]) });
    assert_eq!(body["response_format"]["json_schema"]["strict"], false);
}

#[test]
fn a_reply_that_was_stopped_before_its_content_is_left_out() {
    let thought = Part::Thought { text: "Hm".into(), opaque: Some(json!({ "type": "reasoning" })) };
    for endpoint in APIS.map(endpoint) {
        let again = || Entry::Message("again".into());
        let stopped = request([exchange(&endpoint, &[thought.clone(), text(" \n")]), again()]);
        assert_eq!(sent(&endpoint, &stopped), sent(&endpoint, &request([again()])));
    }
}

#[test]
fn another_vendors_call_id_is_replaced_in_both_halves() {
    let history = request([exchange(&endpoint(OpenaiChat), &[call("functions.read:0", "{}")])]);
    let messages = &sent(&endpoint(Anthropic), &history)["messages"];
    let id = messages[1]["content"][0]["id"].as_str().unwrap();
    assert!(id.len() == 9 && id.chars().all(|c| c.is_ascii_alphanumeric()));
    assert_eq!(messages[2]["content"][0]["tool_use_id"], id);
}

#[test]
fn each_request_starts_with_the_one_before() {
    for endpoint in APIS.map(endpoint) {
        let turns = |count| {
            let entries = (0..count).map(|n| exchange(&endpoint, &[call(&format!("c{n}"), "{}")]));
            let bytes = abide_models::encode(&endpoint, &request(entries)).unwrap().bytes;
            // A cache mark moves on each turn, and is no part of what is cached.
            String::from_utf8(bytes).unwrap().replace(r#","cache_control":{"type":"ephemeral"}"#, "")
        };
        assert!(turns(4).starts_with(turns(3).strip_suffix("]}").unwrap()));
    }
}

#[test]
fn a_request_is_the_same_whatever_was_encoded_before_it() {
    let mistral = Endpoint { url: Some("https://api.mistral.ai/v1".into()), ..endpoint(OpenaiChat) };
    for endpoint in APIS.map(endpoint).into_iter().chain([mistral]) {
        let (mut kept, mut growing, mut dice) = (abide_models::Encoded::default(), request([]), 7_u64);
        for n in 0..200 {
            dice = dice.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let (roll, length) = ((dice >> 33) as usize, growing.entries.len());
            let entry = match roll % 5 {
                0 => Entry::Message(format!("Message {n}").into()),
                1 => exchange(&endpoint, &[Part::Text { text: ["", "So."][n % 2].into(), opaque: None }]),
                _ => exchange(&endpoint, &[call(&format!("c{n}"), "{}")]),
            };
            growing.entries.insert(if roll % 23 == 0 { roll % length + 1 } else { length }, entry.into());

            let body = kept.encode(&endpoint, &growing).unwrap();

            assert_eq!(body, abide_models::encode(&endpoint, &growing).unwrap());
            if endpoint.api == Anthropic {
                let sent: serde_json::Value = serde_json::from_slice(&body.bytes).unwrap();
                assert!(
                    sent["messages"].as_array().unwrap().windows(2).all(|it| it[0]["role"] != it[1]["role"])
                );
            }
        }
    }
}
