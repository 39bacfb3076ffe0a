//! Tools for a model that has none. Each reply is one action, in JSON that a schema constrains:
//! `{"tool": NAME, "arguments": {…}}` or `{"reply": TEXT}`.

use std::sync::Arc;

use kernel::model::{Content, Entry, Part, Proposal, Reply, Request, ToolContract, proposals, said};
use kernel::{Failure, fail};
use serde_json::{Value, json};

use crate::reading::{Delta, OnDelta, call, text, written};

/// A request, the action that meets it if any (tool, arguments, result), and the reply.
type Example = (&'static str, Option<[&'static str; 3]>, &'static str);

/// A small model follows examples far better as turns than as text in its instructions.
const EXAMPLES: [Example; 5] = [
    ("Read the file notes.md", Some(["read", r#"{"path":"notes.md"}"#, "Buy tea"]), "It says: Buy tea"),
    ("Run the command date", Some(["exec", r#"{"command":"date"}"#, "Mon 3 May"]), "It is Monday 3 May."),
    ("Hello", None, "Hello! How can I help?"),
    (
        "Create a file todo.md containing call Sam",
        Some(["write", r#"{"path":"todo.md","content":"call Sam"}"#, "Wrote 8 bytes to todo.md."]),
        "I created todo.md.",
    ),
    ("hey", None, "Hello! How can I help?"),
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
    let mut entries = if acts { examples(&request.tools) } else { Vec::new() };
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
            entries.extend(action(&call.name, &call.arguments, result.failed, result.content.clone()));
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

fn action(name: &str, arguments: &str, failed: bool, result: Content) -> [Arc<Entry>; 2] {
    let text = format!("{} of {name}: {}", if failed { "Error" } else { "Result" }, result.text);
    [
        answer(format!(r#"{{"tool":{},"arguments":{arguments}}}"#, Value::from(name))),
        Entry::Message(Content { text, ..result }).into(),
    ]
}

/// An example is left out unless its tool is on offer.
fn examples(tools: &[ToolContract]) -> Vec<Arc<Entry>> {
    let mut entries = Vec::new();
    for (asked, used, words) in EXAMPLES {
        if used.is_none_or(|[name, ..]| tools.iter().any(|tool| tool.name == name)) {
            entries.push(Entry::Message(asked.into()).into());
            entries.extend(
                used.into_iter()
                    .flat_map(|[name, arguments, result]| action(name, arguments, false, result.into())),
            );
            entries.push(answer(reply(words)));
        }
    }
    entries
}

fn prompt(request: &Request) -> String {
    let mut prompt = format!("{}\n\nTools:\n", request.instructions.trim_end());
    for tool in &request.tools {
        let names = tool.input["properties"].as_object().into_iter().flat_map(|all| all.keys());
        let names: Vec<_> = names.map(String::as_str).collect();
        prompt += &format!("- {}({}): {}\n", tool.name, names.join(", "), tool.description);
    }
    prompt
        + "\nAnswer with one JSON object: a tool to use, or a reply to the user. The first turns are only examples."
}

fn schema(tools: &[ToolContract]) -> Value {
    let object = |properties: Value, required: &[&str]| {
        let mut schema = json!({ "type": "object", "properties": properties, "required": required });
        schema["additionalProperties"] = false.into();
        schema
    };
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
        let invalid = (after.starts_with('\\') && after.len() >= 12).then(|| ("\\".into(), 1));
        let Some((letter, length)) = escape.or(invalid) else { return (words, raw.len() - after.len()) };
        words += &letter;
        rest = &after[length..];
    }
}
