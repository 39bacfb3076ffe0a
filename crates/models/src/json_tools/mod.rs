//! Tools for a model that has none. Each reply is one action, in JSON that a schema constrains:
//! `{"think": TEXT, "tool": NAME, "arguments": {…}}` or `{"think": TEXT, "tool": "none", "reply": TEXT}`.

mod action;
mod aliases;
mod examples;
mod schema;
mod seen;

use std::sync::Arc;

pub use action::Action;
use kernel::model::{Content, Entry, Part, Request, ToolContract, proposals, said};
use kernel::{Failure, fail};
use seen::Seen;
use serde_json::json;

use crate::habits::Schemas;

/// Room for a sentence or two. With more, a small model runs on.
const THOUGHT_CHARACTERS: usize = 300;

/// Replying is one more choice among the tools. Where it is a choice before them, a model that has begun to name a tool picks any.
const NO_TOOL: &str = "none";

const FORMAT: &str = "Answer with one JSON object. In `think`, say what is asked. Then use one tool, or use none and reply.\n\
    Talk, advice, translations and texts for the person need no tool.\n\
    The first conversations are made-up examples.";

/// The same request in messages alone.
pub(crate) fn restate(request: &Request, model: &str, schemas: Schemas) -> Result<Request, Failure> {
    let acts = !request.tools.is_empty();
    if acts && request.output.is_some() {
        fail!(
            NotSupported,
            "This model cannot take tools and an output schema in one call. Ask for one at a time."
        );
    }
    let tiny = crate::local::is_tiny(model);
    let mut entries = if acts { examples::for_tools(&request.tools, tiny) } else { Vec::new() };
    for entry in &request.entries {
        let Entry::Exchange { parts, results, .. } = &**entry else {
            entries.extend(if tiny { placeless(entry) } else { Some(entry.clone()) });
            continue;
        };
        let (words, thought) = (said(parts), thought_in(parts));
        if !words.is_empty() {
            entries.push(if acts { replied(thought, &words) } else { answer(words) });
        }
        for (call, result) in proposals(parts).zip(results) {
            entries.extend(acted(
                thought,
                &call.name,
                &call.arguments,
                result.failed,
                result.content.clone(),
            ));
        }
    }
    let entries = alternating(entries);
    let (instructions, output) = match acts {
        true => (prompt(&request.instructions, &request.tools), Some(schema::of(request, schemas))),
        false => (request.instructions.clone(), request.output.clone()),
    };
    Ok(Request {
        instructions,
        entries,
        tools: Default::default(),
        must_call: Vec::new(),
        output,
        effort: request.effort,
    })
}

/// A message without its time, and a note without the place. A tiny model would answer those.
fn placeless(entry: &Arc<Entry>) -> Option<Arc<Entry>> {
    let Entry::Message(Content { text, images }) = &**entry else { return Some(entry.clone()) };
    let is_time = |line: &str| line.starts_with('[') && line.contains("day 2") && line.ends_with(']');
    let is_place = |part: &&str| part.starts_with("# Where you are") || part.starts_with("# Workspace");
    let text = match text.split_once('\n') {
        Some(("[From the host]", note)) => {
            note.split("\n\n").filter(|part| !is_place(part)).collect::<Vec<_>>().join("\n\n")
        }
        Some((first, rest)) if is_time(first) => rest.to_owned(),
        _ => text.clone(),
    };
    (!text.is_empty() || !images.is_empty())
        .then(|| Entry::Message(Content { text, images: images.clone() }).into())
}

/// Joins messages that follow each other, which the templates of some small models refuse.
fn alternating(entries: Vec<Arc<Entry>>) -> Vec<Arc<Entry>> {
    let mut joined: Vec<Arc<Entry>> = Vec::with_capacity(entries.len());
    for entry in entries {
        if let (Some(last), Entry::Message(more)) = (joined.last_mut(), &*entry)
            && let Entry::Message(before) = &**last
        {
            let text = format!("{}\n\n{}", before.text, more.text);
            *last = Entry::Message(Content { text, images: [&*before.images, &more.images].concat() }).into();
        } else {
            joined.push(entry);
        }
    }
    joined
}

/// A model's own reasoning, which is long or bound to its vendor, is not one.
fn thought_in(parts: &[Part]) -> &str {
    let thought = parts.iter().rev().find_map(|part| match part {
        Part::Thought { text, opaque: None } if text.chars().nth(THOUGHT_CHARACTERS).is_none() => {
            Some(text.as_str())
        }
        _ => None,
    });
    thought.unwrap_or_default()
}

fn answer(text: String) -> Arc<Entry> {
    let parts = vec![Part::Text { text, opaque: None }];
    Arc::new(Entry::Exchange { binding: String::new(), parts, results: Vec::new() })
}

fn replied(thought: &str, words: &str) -> Arc<Entry> {
    answer(json!({ "think": thought, "tool": NO_TOOL, "reply": words }).to_string())
}

fn acted(thought: &str, name: &str, arguments: &str, failed: bool, result: Content) -> [Arc<Entry>; 2] {
    let (name, arguments) = aliases::shown(name, arguments);
    let text = format!("{} of {name}:\n{}", if failed { "Error" } else { "Result" }, result.text);
    [
        answer(format!(r#"{{"think":{},"tool":{},"arguments":{arguments}}}"#, json!(thought), json!(name))),
        Entry::Message(Content { text, ..result }).into(),
    ]
}

fn prompt(instructions: &str, tools: &[ToolContract]) -> String {
    let mut prompt = format!("{}\n\nTools:\n", instructions.trim_end());
    for tool in tools.iter().flat_map(|tool| aliases::offered(tool, &Seen::default())) {
        let names = tool.input["properties"].as_object().into_iter().flat_map(|all| all.keys());
        let names: Vec<_> = names.map(String::as_str).collect();
        prompt += &format!("- {}({}): {}\n", tool.name, names.join(", "), tool.description);
    }
    format!("{prompt}\n{FORMAT}")
}
