//! A scripted model. Like a vendor, it answers 400 to a request that breaks the API's rules.

use serde_json::{Value, json};

use crate::{Request, Response, Server};

/// What each scripted reply reports.
pub const INPUT_TOKENS: u64 = 100;
pub const OUTPUT_TOKENS: u64 = 10;

pub fn serve(reply: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Server {
    Server::new(move |request| match flaw(request) {
        Some(flaw) => error(400, &flaw),
        None => reply(request),
    })
}

/// Gives these replies in order.
pub fn script(replies: impl IntoIterator<Item = Response>) -> Server {
    let replies: Vec<Response> = replies.into_iter().collect();
    serve(move |request| {
        replies.get(request.number).cloned().unwrap_or_else(|| error(400, "the script has ended"))
    })
}

/// Does what a message says. `TOOL {"…"}` on each line calls those tools, and their results are then
/// said back. Anything else is said back at once.
pub fn obedient() -> Server {
    serve(obey)
}

pub fn obey(request: &Request) -> Response {
    let body = request.json();
    let messages = body["messages"].as_array().unwrap();
    let mut results: Vec<&str> = messages
        .iter()
        .rev()
        .take_while(|message| message["role"] == "tool")
        .map(|message| message["content"].as_str().unwrap())
        .collect();
    results.reverse();
    let text = last_text(request);
    let wanted: Vec<(&str, Value)> = text
        .lines()
        .filter_map(|line| line.split_once(' '))
        .filter_map(|(tool, args)| {
            Some((tool, serde_json::from_str::<Value>(args).ok().filter(Value::is_object)?))
        })
        .collect();
    match (results.is_empty(), wanted.is_empty()) {
        (false, _) => say(&results.join("\n")),
        (true, false) => calls(&wanted),
        (true, true) => say(&text),
    }
}

/// The content of a chat request's last message.
pub fn last_text(request: &Request) -> String {
    request.json()["messages"].as_array().unwrap().last().unwrap()["content"]
        .as_str()
        .unwrap_or_default()
        .into()
}

pub fn stream() -> Response {
    Response::new(200, "text/event-stream")
}

pub fn delta(delta: Value) -> Value {
    json!({ "choices": [{ "index": 0, "delta": delta }] })
}

/// Ends a chat stream, with usage after the finish as OpenAI sends it.
pub fn finish(response: Response, reason: &str) -> Response {
    response
        .event(&json!({ "choices": [{ "index": 0, "delta": {}, "finish_reason": reason }] }))
        .event(&json!({ "choices": [], "usage": { "prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS } }))
        .send("data: [DONE]\n\n")
}

pub fn say(text: &str) -> Response {
    finish(stream().event(&delta(json!({ "content": text }))), "stop")
}

pub fn call(tool: &str, args: Value) -> Response {
    calls(&[(tool, args)])
}

pub fn calls(calls: &[(&str, Value)]) -> Response {
    let one = |(index, (name, args)): (usize, &(&str, Value))| json!({ "index": index, "id": format!("call_{index}"), "type": "function", "function": { "name": name, "arguments": args.to_string() } });
    finish(
        stream()
            .event(&delta(json!({ "tool_calls": calls.iter().enumerate().map(one).collect::<Vec<_>>() }))),
        "tool_calls",
    )
}

pub fn error(status: u16, message: &str) -> Response {
    Response::json(status, &json!({ "error": { "message": message } }))
}

fn flaw(request: &Request) -> Option<String> {
    let body = request.json();
    let mut unanswered: Vec<&Value> = Vec::new();
    for message in body["messages"].as_array().filter(|_| request.path.ends_with("/chat/completions"))? {
        if message["role"] == "tool" {
            match unanswered.iter().position(|id| **id == message["tool_call_id"]) {
                Some(at) => _ = unanswered.remove(at),
                None => return Some("a tool message answers no call".into()),
            }
        } else if unanswered.is_empty() {
            unanswered.extend(message["tool_calls"].as_array().into_iter().flatten().map(|call| &call["id"]));
        } else {
            break;
        }
    }
    unanswered.first().map(|id| format!("the call {id} has no result"))
}
