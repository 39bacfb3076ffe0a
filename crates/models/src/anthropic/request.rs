use std::borrow::Cow;
use std::sync::Arc;

use kernel::media::Image;
use kernel::model::{CallResult, Content, Effort, Endpoint, Entry, Part, Request, proposals};
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::vendor::{Json, call_id, call_name, is_blank, replayable};

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    stream: bool,
    max_tokens: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    thinking: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output_config: Option<OutputConfig<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    system: Option<[Block<'a>; 1]>,
}

#[derive(Serialize)]
struct OutputConfig<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    effort: Option<Effort>,
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<Format<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "json_schema")]
struct Format<'a> {
    schema: &'a Value,
}

#[derive(Serialize)]
struct Tool<'a> {
    name: &'a str,
    description: &'a str,
    input_schema: &'a Value,
}

#[derive(Serialize)]
struct Message<'a> {
    role: &'static str,
    content: Vec<Block<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block<'a> {
    Text {
        text: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        cache_control: Option<Breakpoint>,
    },
    Image {
        source: Source<'a>,
    },
    ToolUse {
        id: Cow<'a, str>,
        name: Cow<'a, str>,
        input: &'a RawValue,
    },
    ToolResult {
        tool_use_id: Cow<'a, str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        content: Option<Output<'a>>,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        is_error: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        cache_control: Option<Breakpoint>,
    },
    #[serde(untagged)]
    Opaque(&'a Value),
}

#[derive(Serialize)]
#[serde(untagged)]
enum Output<'a> {
    Text(&'a str),
    Blocks(Vec<Block<'a>>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "base64")]
struct Source<'a> {
    media_type: &'a str,
    data: &'a str,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "ephemeral")]
struct Breakpoint {}

pub fn conversation(endpoint: &Endpoint, entries: &[Arc<Entry>], last: bool) -> Json {
    let mut messages = messages(entries, &endpoint.binding())?;
    // The last mark writes the cache. The one before reads what the last call wrote, however many blocks ago.
    for message in
        messages.iter_mut().rev().filter(|message| message.role == "user").take(if last { 2 } else { 0 })
    {
        if let Some(Block::Text { cache_control, .. } | Block::ToolResult { cache_control, .. }) =
            message.content.last_mut()
        {
            *cache_control = Some(Breakpoint {});
        }
    }
    serde_json::to_vec(&messages)
}

pub fn fields(endpoint: &Endpoint, request: &Request) -> Json {
    let (effort, format) = (request.effort, request.output.as_ref().map(|schema| Format { schema }));
    let tools = request.tools.iter().map(|tool| Tool {
        name: &tool.name,
        description: &tool.description,
        input_schema: &tool.input,
    });
    let system = [Block::Text { text: &request.instructions, cache_control: Some(Breakpoint {}) }];
    serde_json::to_vec(&Body {
        model: &endpoint.model,
        stream: true,
        max_tokens: endpoint.max_output,
        thinking: effort.map(|_| json!({ "type": "adaptive" })),
        output_config: (effort.is_some() || format.is_some()).then_some(OutputConfig { effort, format }),
        tools: tools.collect(),
        system: (!is_blank(&request.instructions)).then_some(system),
    })
}

/// Roles alternate, and no message or text block is empty.
fn messages<'a>(entries: &'a [Arc<Entry>], ours: &str) -> serde_json::Result<Vec<Message<'a>>> {
    let mut messages: Vec<Message> = Vec::with_capacity(entries.len() * 2);
    let mut push = |role, block| match messages.last_mut() {
        Some(last) if last.role == role => last.content.push(block),
        _ => messages.push(Message { role, content: vec![block] }),
    };
    for entry in entries {
        let (own, parts, results) = match &**entry {
            Entry::Exchange { binding, parts, results } => (binding == ours, replayable(parts), results),
            Entry::Message(content) => {
                blocks(content).for_each(|block| push("user", block));
                continue;
            }
        };
        for part in parts {
            let block = match part {
                Part::Text { text, .. } if !is_blank(text) => Block::Text { text, cache_control: None },
                Part::Thought { opaque: Some(block), .. } if own => Block::Opaque(block),
                Part::Text { .. } | Part::Thought { .. } => continue,
                Part::Call(call) => {
                    let input = serde_json::from_str(&call.arguments)?;
                    Block::ToolUse { id: id(&call.id), name: call_name(&call.name), input }
                }
            };
            push("assistant", block);
        }
        for (call, result) in proposals(parts).zip(results) {
            push("user", tool_result(&call.id, result));
        }
    }
    Ok(messages)
}

fn blocks(Content { text, images }: &Content) -> impl Iterator<Item = Block<'_>> {
    let images = images.iter().map(|image| {
        let Image { picture, base64 } = &**image;
        Block::Image { source: Source { media_type: &picture.media_type, data: base64 } }
    });
    images.chain([Block::Text { text: if is_blank(text) { "(empty)" } else { text }, cache_control: None }])
}

fn tool_result<'a>(call: &'a str, CallResult { content, failed }: &'a CallResult) -> Block<'a> {
    let (content, is_error) = match content.images.is_empty() {
        true => ((!content.text.is_empty()).then_some(Output::Text(&content.text)), *failed),
        // A result that is marked as an error may hold only text.
        false => (Some(Output::Blocks(blocks(content).collect())), false),
    };
    Block::ToolResult { tool_use_id: id(call), content, is_error, cache_control: None }
}

fn id(id: &str) -> Cow<'_, str> {
    call_id(id, id.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')))
}
