use abide_models::prices;
use kernel::model::*;
use serde_json::{Value, json};
use testkit::fuzz;

use crate::vendor::*;

/// Whatever is read as a reply can be priced, and sent back in the next request.
fn replies(endpoint: Endpoint, content_type: &str, samples: &[Script]) {
    let bodies: Vec<_> = samples.iter().map(|script| script.body.clone()).collect();
    fuzz::each(&bodies, 120, |body| {
        let tokio = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let script = Script {
            chunk: 7 + body.len() % 90,
            ..Script::new(samples[0].status, content_type, body.to_vec())
        };
        match tokio.block_on(script.answer(&endpoint, &request([]))).0 {
            Ok(reply) => {
                for call in proposals(&reply.parts) {
                    assert!(serde_json::from_str::<Value>(&call.arguments).unwrap().is_object(), "{call:?}");
                }
                assert!(sent(&endpoint, &request([exchange(&endpoint, &reply.parts)])).is_object());
            }
            Err(attempt) => assert!((1..2000).contains(&attempt.failure.message.len()), "{attempt:?}"),
        }
    });
}

const EVENTS: &str = "text/event-stream";

#[test]
fn chat_completions() {
    let call = |index, id, arguments| json!({ "tool_calls": [{ "index": index, "id": id, "function": { "name": "read", "arguments": arguments } }] });
    let deltas = [
        json!({ "reasoning_content": "Hm" }),
        json!({ "content": "So" }),
        call(0, "a", r#"{"path":"#),
        call(0, "", "1}"),
        call(1, "b", ""),
    ];
    let usage = json!({ "prompt_tokens": 9, "completion_tokens": 2, "total_tokens": 11, "prompt_tokens_details": { "cached_tokens": 4 } });
    let whole = json!({ "model": "m", "choices": [{ "message": call(0, "a", "{}"), "finish_reason": "stop" }], "usage": usage });
    let counted = Script::events([
        json!({ "choices": [{ "delta": { "content": "A" }, "finish_reason": "length" }], "usage": usage }),
    ]);
    replies(endpoint(Api::OpenaiChat), EVENTS, &[Script::chat(deltas, Some("tool_calls")), counted]);
    replies(endpoint(Api::OpenaiChat), "application/json", &[Script::json(200, whole)]);
}

#[test]
fn tool_calls_written_as_json() {
    let written = [r#"{"reply":"a \"b\"\n\u00e9 \ud83d\ude00"}"#, r#"{"tool":"read","args":{"path":"a"}}"#];
    let script = |text: &str| {
        Script::chat([json!({ "content": text[..9] }), json!({ "content": text[9..] })], Some("stop"))
    };
    replies(Endpoint { tools: ToolStyle::Json, ..endpoint(Api::OpenaiChat) }, EVENTS, &written.map(script));
}

#[test]
fn messages() {
    let thought = [
        json!({ "type": "thinking_delta", "thinking": "Hm" }),
        json!({ "type": "signature_delta", "signature": "s" }),
    ];
    let blocks: [(Value, &[Value]); 3] = [
        (json!({ "type": "thinking", "thinking": "" }), &thought),
        (json!({ "type": "text", "text": "" }), &[json!({ "type": "text_delta", "text": "So" })]),
        (
            json!({ "type": "tool_use", "id": "a", "name": "read", "input": {} }),
            &[json!({ "type": "input_json_delta", "partial_json": "{}" })],
        ),
    ];
    replies(
        endpoint(Api::Anthropic),
        EVENTS,
        &[Script::anthropic(&blocks, "tool_use"), Script::anthropic(&[], "end_turn")],
    );
}

#[test]
fn responses() {
    let output = json!([
        { "type": "reasoning", "id": "r", "summary": [{ "type": "summary_text", "text": "Hm" }], "encrypted_content": "x" },
        { "type": "message", "content": [{ "type": "output_text", "text": "So" }] },
        { "type": "function_call", "call_id": "a", "name": "read", "arguments": "{}" },
    ]);
    let usage =
        json!({ "input_tokens": 9, "output_tokens": 2, "input_tokens_details": { "cached_tokens": 4 } });
    let events = [
        json!({ "type": "response.output_text.delta", "delta": "So" }),
        json!({ "type": "response.output_item.done", "output_index": 0, "item": output[0] }),
        json!({ "type": "response.completed", "response": { "status": "completed", "output": output, "usage": usage } }),
    ];
    replies(endpoint(Api::OpenaiResponses), EVENTS, &[Script::events(events)]);
}

#[test]
fn errors_and_price_tables() {
    let error = json!({ "error": { "code": "context_length_exceeded", "message": "Too long.", "metadata": { "raw": "{}" } } });
    let page = Script::new(400, "text/html", "<html><title>Bad</title><body>A <b>gateway</b></body></html>");
    replies(endpoint(Api::OpenaiChat), "application/json", &[Script::json(400, json!([error])), page]);

    let entry = json!({ "litellm_provider": "openai", "mode": "chat", "input_cost_per_token": 3e-6, "output_cost_per_token": 1e-5, "max_input_tokens": 8000 });
    fuzz::each_text(&[json!({ "openai/a": entry }).to_string()], 1000, |table| {
        let listings = prices::from_litellm(table).unwrap_or_default();
        assert!(listings.iter().all(|listing| listing.price.input.0 >= 0 && listing.price.output.0 >= 0));
    });
}
