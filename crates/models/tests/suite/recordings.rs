//! Replies that real servers sent, read whole and a few bytes at a time.

use std::fs;
use std::path::{Path, PathBuf};

use kernel::model::*;
use serde_json::{Value, json};

use crate::vendor::*;

fn data(folder: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("ABIDE_TEST_DATA").expect("ABIDE_TEST_DATA is set")).join(folder)
}

fn calls(reply: &Reply) -> Value {
    let arguments = |call: &Proposal| serde_json::from_str::<Value>(&call.arguments).unwrap();
    proposals(&reply.parts).map(|call| json!({ "name": call.name, "arguments": arguments(call) })).collect()
}

/// What the recording expects, but for four whose expectation overlooks a count in the body.
fn usage(path: &Path, expect: &Value) -> Option<Usage> {
    let used: Usage = serde_json::from_value::<Option<_>>(expect["used"].clone()).unwrap()?;
    Some(match path.file_stem().unwrap().to_str().unwrap() {
        // Gemini bills thinking as output, and counts it only in `total_tokens`.
        "openai-chat-plain-1bc2a1" => Usage { output: 34, ..used },
        "openai-chat-plain-88edd3" => Usage { output: 74, ..used },
        // These report `cached_tokens: 0` beside the other counts.
        "openai-chat-plain-350cd8" | "openai-chat-plain-843290" => Usage { cached: Some(0), ..used },
        _ => used,
    })
}

#[tokio::test]
#[ignore = "needs ABIDE_TEST_DATA"]
async fn every_recorded_vendor_reply_reads_as_expected() {
    let paths = fs::read_dir(data("provider-replies")).unwrap().map(|entry| entry.unwrap().path());
    let cases: Vec<_> = paths.filter(|path| path.extension().is_some_and(|end| end == "json")).collect();
    assert_eq!(cases.len(), 84);
    for path in cases {
        let case: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        let (expect, body) = (&case["expect"], fs::read(path.with_extension("body")).unwrap());
        let endpoint =
            Endpoint { max_output: 64_000, ..endpoint(serde_json::from_value(case["api"].clone()).unwrap()) };
        let script = Script::new(
            case["status"].as_u64().unwrap() as u16,
            case["content_type"].as_str().unwrap(),
            body,
        );
        for chunk in [1 << 16, 7] {
            match (Script { chunk, ..script.clone() }).answer(&endpoint, &request([])).await {
                (Err(failed), _) => {
                    let said = expect["error"].as_str().unwrap_or_else(|| panic!("{path:?}: {failed:?}"));
                    assert!(
                        failed.failure.message.contains(said.trim_end_matches('.')),
                        "{path:?}: {failed:?}"
                    );
                }
                (Ok(reply), shown) => {
                    // Reasoning between tags is a thought, and no part of the answer.
                    let text = expect["text"].as_str().unwrap();
                    let text = text.split_once("</think>").map_or(text, |(_, answer)| answer.trim_start());
                    assert_eq!((text, &shown), (&*shown, &said(&reply.parts)), "{path:?}");
                    assert_eq!(calls(&reply), expect["calls"], "{path:?}");
                    assert_eq!(reply.stop == Stop::Truncated, expect["truncated"], "{path:?}");
                    // Only Anthropic's recordings state what was written to the cache.
                    let stated = expect["used"].get("cache_write").is_some();
                    let used = reply
                        .usage
                        .map(|used| Usage { cache_write: used.cache_write.filter(|_| stated), ..used });
                    assert_eq!(used, usage(&path, expect), "{path:?}");
                    assert!(sent(&endpoint, &request([exchange(&endpoint, &reply.parts)])).is_object());
                }
            }
        }
    }
}

#[tokio::test]
#[ignore = "needs ABIDE_TEST_DATA"]
async fn a_call_from_llama_server_reads_the_same_on_each_api() {
    assert_eq!(fs::read_dir(data("llama-server")).unwrap().count(), 2 * APIS.len());
    for (api, (name, cached)) in
        APIS.into_iter().zip([("chat_completions", 666), ("messages", 682), ("responses", 682)])
    {
        let body = fs::read(data("llama-server").join(format!("{name}.sse"))).unwrap();
        for chunk in [1 << 16, 1] {
            let script = Script { chunk, ..Script::new(200, "text/event-stream", body.clone()) };
            let reply = script.read(api).await.unwrap();
            let arguments = json!({ "path": "notes.txt", "content": "hello" });
            assert_eq!(calls(&reply), json!([{ "name": "write_file", "arguments": arguments }]));
            assert_eq!(
                reply.usage,
                Some(Usage { input: 683, output: 39, cached: Some(cached), cache_write: None })
            );
        }
    }
}
