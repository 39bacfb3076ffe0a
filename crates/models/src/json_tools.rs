//! Tools for a model that has none. Each reply is one action, in JSON that a schema constrains:
//! `{"tool": NAME, "arguments": {…}}` or `{"reply": TEXT}`.

use std::sync::Arc;

use kernel::model::{Entry, Part, Proposal, Reply, Request, ToolContract, proposals, said};
use kernel::{Failure, fail};
use serde_json::{Value, json};

use crate::reading::{Delta, OnDelta, call, text, written};

/// A request, the tool and arguments that meet it, and the closing reply. Shown only if the tool is offered.
const EXAMPLES: [(&str, &str, &str, &str); 3] = [
    (
        "Save the word milk in list.txt",
        "write",
        r#"{"path":"list.txt","content":"milk"}"#,
        "I saved list.txt.",
    ),
    ("Run the command date", "exec", r#"{"command":"date"}"#, "I ran date."),
    ("Show me what is in notes.md", "read", r#"{"path":"notes.md"}"#, "I read notes.md."),
];

/// The same request in messages alone.
pub fn restate(request: &Request) -> Result<Request, Failure> {
    let acts = !request.tools.is_empty();
    if acts && request.output.is_some() {
        fail!(
            NotSupported,
            "This model cannot take tools and an output schema in one call. Ask for one at a time."
        );
    }
    let mut entries = Vec::with_capacity(request.entries.len() * 2);
    for entry in &request.entries {
        let Entry::Exchange { parts, results, .. } = &**entry else {
            entries.push(entry.clone());
            continue;
        };
        let words = said(parts);
        if !words.is_empty() {
            entries.push(answer(if acts { reply(&words) } else { words }));
        }
        for (call, result) in proposals(parts).zip(results) {
            entries.push(answer(action(&call.name, &call.arguments)));
            entries.push(Arc::new(Entry::Message(outcome(&call.name, result.failed, &result.text))));
        }
    }
    let (instructions, output) = match acts {
        true => (prompt(request), Some(schema(&request.tools))),
        false => (request.instructions.clone(), request.output.clone()),
    };
    Ok(Request { instructions, entries, tools: Vec::new(), output, effort: request.effort })
}

fn answer(text: String) -> Arc<Entry> {
    let parts = vec![Part::Text { text, opaque: None }];
    Arc::new(Entry::Exchange { binding: String::new(), parts, results: Vec::new() })
}

fn reply(words: &str) -> String {
    json!({ "reply": words }).to_string()
}

fn action(name: &str, arguments: &str) -> String {
    format!(r#"{{"tool":{},"arguments":{arguments}}}"#, Value::from(name))
}

fn outcome(name: &str, failed: bool, text: &str) -> String {
    format!("{} of {name}: {text}", if failed { "Error" } else { "Result" })
}

fn prompt(request: &Request) -> String {
    let mut prompt = format!("{}\n\nTools:\n", request.instructions.trim_end());
    for tool in &request.tools {
        let names = tool.input["properties"].as_object().into_iter().flat_map(|all| all.keys());
        let names: Vec<_> = names.map(String::as_str).collect();
        prompt += &format!("- {}({}): {}\n", tool.name, names.join(", "), tool.description);
    }
    prompt += "\nAnswer with one JSON object: a tool to use, or a reply to the user.\n";
    for (asked, name, arguments, done) in EXAMPLES {
        if request.tools.iter().any(|tool| tool.name == name) {
            let (action, outcome) = (action(name, arguments), outcome(name, false, "ok"));
            prompt += &format!("\n{asked}\n{action}\n{outcome}\n{}\n", reply(done));
        }
    }
    prompt
}

fn schema(tools: &[ToolContract]) -> Value {
    let object = |properties: Value, required: &[&str]| json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false });
    let actions = tools.iter().map(|tool| {
        object(json!({ "tool": { "const": tool.name }, "arguments": tool.input }), &["tool", "arguments"])
    });
    let choices: Vec<_> =
        actions.chain([object(json!({ "reply": { "type": "string" } }), &["reply"])]).collect();
    json!({ "anyOf": choices })
}

/// An action as it arrives. The words of a reply are shown as they come, and the JSON around them never.
#[derive(Default)]
pub struct Action {
    raw: String,
    /// Where the unread part of a reply's string starts.
    cursor: Option<usize>,
    shown: String,
}

impl Action {
    pub fn add(&mut self, piece: &str, on: OnDelta) {
        self.raw.push_str(piece);
        self.cursor = self.cursor.or_else(|| value_of("reply", &self.raw));
        let Some(cursor) = self.cursor else {
            if value_of("tool", &self.raw).is_some() {
                on(Delta::Call);
            }
            return;
        };
        let (words, length) = unescape(&self.raw[cursor..]);
        self.cursor = Some(cursor + length);
        if !words.is_empty() {
            on(Delta::Text(&words));
            self.shown += &words;
        }
    }

    /// Replaces the reply's JSON with what it means.
    pub fn finish(self, reply: &mut Reply, on: OnDelta) {
        reply.parts.retain(|part| !matches!(part, Part::Text { .. }));
        let parsed = serde_json::from_str::<Value>(&self.raw).unwrap_or_default();
        let words = if let Some(name) = parsed["tool"].as_str() {
            return reply.parts.push(call("", name, written(&parsed["arguments"]), None));
        } else if self.cursor.is_some() {
            self.shown
        } else if parsed["reply"].is_null() && self.raw.trim_start().starts_with('{') {
            let name = value_of("tool", &self.raw).map(|at| unescape(&self.raw[at..]).0).unwrap_or_default();
            let (arguments, malformed) = ("{}".into(), Some(self.raw));
            let proposal = Proposal { id: String::new(), name, arguments, malformed, opaque: None };
            return reply.parts.push(Part::Call(proposal));
        } else {
            // The server did not enforce the schema, and the model answered in its own way.
            let words = if parsed["reply"].is_string() { text(&parsed["reply"]).into() } else { self.raw };
            if !words.is_empty() {
                on(Delta::Text(&words));
            }
            words
        };
        if !words.is_empty() {
            reply.parts.push(Part::Text { text: words, opaque: None });
        }
    }
}

/// Where the string starts, in an object that opens with `"key": "`.
fn value_of(key: &str, raw: &str) -> Option<usize> {
    let opening = ["{", "\"", key, "\"", ":", "\""];
    let rest = opening.iter().try_fold(raw, |rest, token| rest.trim_start().strip_prefix(token))?;
    Some(raw.len() - rest.len())
}

/// Decodes a JSON string up to its closing quote or an escape that is not whole yet. Also gives the bytes read.
fn unescape(raw: &str) -> (String, usize) {
    let (mut words, mut rest) = (String::new(), raw);
    loop {
        let (plain, after) = rest.split_at(rest.find(['"', '\\']).unwrap_or(rest.len()));
        words += plain;
        // An escape is two bytes, six, or twelve for a surrogate pair.
        let escape = [2, 6, 12].into_iter().filter(|_| after.starts_with('\\')).find_map(|length| {
            Some((serde_json::from_str::<String>(&format!("\"{}\"", after.get(..length)?)).ok()?, length))
        });
        let Some((letter, length)) = escape else { return (words, raw.len() - after.len()) };
        words += &letter;
        rest = &after[length..];
    }
}
