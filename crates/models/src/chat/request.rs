use std::borrow::Cow;
use std::sync::Arc;

use kernel::media::Image;
use kernel::model::{Effort, Endpoint, Entry, Part, Request, proposals};
use serde::Serialize;
use serde_json::{Value, json};

use crate::presets;
use crate::vendor::{Json, NamedSchema, call_id, call_name, is_blank, replayable};

const TOOL_IMAGES: &str =
    "[These are the images of the tool results above, in order. They are not from the user.]";

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    stream: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    stream_options: Option<Value>,
    #[serde(flatten)]
    cap: Cap,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_effort: Option<Effort>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    response_format: Option<Format<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
}

/// OpenAI's reasoning models reject `max_tokens`, and many other servers know nothing else.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Cap {
    MaxTokens(u32),
    MaxCompletionTokens(u32),
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "json_schema")]
struct Format<'a> {
    json_schema: NamedSchema<'a>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Tool<'a> {
    function: Contract<'a>,
}

#[derive(Serialize)]
struct Contract<'a> {
    name: &'a str,
    description: &'a str,
    parameters: &'a Value,
}

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "snake_case")]
enum Message<'a> {
    System {
        content: &'a str,
    },
    User {
        content: &'a str,
    },
    #[serde(rename = "user")]
    UserWithImages {
        content: Vec<Value>,
    },
    Assistant {
        content: Option<Content<'a>>,
        #[serde(flatten)]
        reasoning: Option<&'a Value>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<Call<'a>>,
    },
    Tool {
        tool_call_id: Cow<'a, str>,
        content: &'a str,
    },
}

#[derive(Serialize)]
#[serde(untagged)]
enum Content<'a> {
    Text(Cow<'a, str>),
    AfterThinking(&'a Value, TextChunk<'a>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "text")]
struct TextChunk<'a> {
    text: Cow<'a, str>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Call<'a> {
    id: Cow<'a, str>,
    function: Function<'a>,
    #[serde(flatten)]
    opaque: Option<&'a Value>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: Cow<'a, str>,
    arguments: &'a str,
}

pub fn fields(endpoint: &Endpoint, request: &Request, greedy: bool) -> Json {
    let vendor = presets::serving(endpoint).map_or("", |preset| preset.name);
    let azure = endpoint.url.as_deref().is_some_and(|url| url.contains(".azure.com"));
    let cap = if vendor == "openai" || azure { Cap::MaxCompletionTokens } else { Cap::MaxTokens };
    let caches_on_request = vendor == "openrouter" && endpoint.model.starts_with("anthropic/");
    let tools = request.tools.iter().map(|tool| Tool {
        function: Contract { name: &tool.name, description: &tool.description, parameters: &tool.input },
    });
    serde_json::to_vec(&Body {
        model: &endpoint.model,
        stream: true,
        // Mistral reports usage unasked, and rejects fields that it does not know.
        stream_options: (vendor != "mistral").then(|| json!({ "include_usage": true })),
        cap: cap(endpoint.max_output),
        temperature: greedy.then_some(0),
        reasoning_effort: request.effort,
        cache_control: caches_on_request.then(|| json!({ "type": "ephemeral" })),
        response_format: request
            .output
            .as_ref()
            .map(|schema| Format { json_schema: NamedSchema::new(schema) }),
        tools: tools.collect(),
    })
}

pub fn opening(request: &Request) -> Json {
    let system =
        (!is_blank(&request.instructions)).then_some(Message::System { content: &request.instructions });
    serde_json::to_vec(system.as_slice())
}

pub fn conversation<'a>(endpoint: &Endpoint, entries: &'a [Arc<Entry>]) -> Json {
    let mistral = presets::serving(endpoint).is_some_and(|preset| preset.name == "mistral");
    let (mut messages, ours) = (Vec::with_capacity(entries.len() * 2), &endpoint.binding());
    for entry in entries {
        match &**entry {
            Entry::Message(content) => push_user(&mut messages, &content.text, &content.images, mistral),
            Entry::Exchange { binding, parts, results } => {
                let (parts, own) = (replayable(parts), binding == ours);
                let id = |id: &'a str| call_id(id, own || (!mistral && id.len() <= 40));
                if !parts.is_empty() {
                    messages.push(assistant(parts, own, id));
                }
                messages.extend(proposals(parts).zip(results).map(|(call, result)| Message::Tool {
                    tool_call_id: id(&call.id),
                    content: &result.content.text,
                }));
                // A tool's message takes only text, and nothing may come between the results.
                let images: Vec<_> = entry.contents().flat_map(|it| it.images.iter().cloned()).collect();
                if !images.is_empty() {
                    push_user(&mut messages, TOOL_IMAGES, &images, mistral);
                }
            }
        }
    }
    serde_json::to_vec(&messages)
}

fn push_user<'a>(messages: &mut Vec<Message<'a>>, text: &'a str, images: &[Arc<Image>], mistral: bool) {
    // Mistral rejects a user message straight after a result.
    if mistral && matches!(messages.last(), Some(Message::Tool { .. })) {
        let content = Some(Content::Text("Noted.".into()));
        messages.push(Message::Assistant { content, reasoning: None, tool_calls: Vec::new() });
    }
    if images.is_empty() {
        return messages.push(Message::User { content: text });
    }
    let images =
        images.iter().map(|image| json!({ "type": "image_url", "image_url": { "url": image.url() } }));
    let content = images.chain([json!({ "type": "text", "text": text })]).collect();
    messages.push(Message::UserWithImages { content });
}

fn assistant<'a>(parts: &'a [Part], own: bool, id: impl Fn(&'a str) -> Cow<'a, str>) -> Message<'a> {
    let (mut said, mut thinking, mut reasoning, mut tool_calls) = (Cow::from(""), None, None, Vec::new());
    for part in parts {
        match part {
            Part::Text { text, .. } => said += text.as_str(),
            Part::Thought { opaque: Some(chunk), .. } if own && chunk["type"] == "thinking" => {
                thinking = Some(chunk);
            }
            Part::Thought { opaque: Some(fields), .. } if own => reasoning = Some(fields),
            Part::Thought { .. } => {}
            Part::Call(call) => tool_calls.push(Call {
                id: id(&call.id),
                function: Function { name: call_name(&call.name), arguments: &call.arguments },
                opaque: call.opaque.as_ref().filter(|_| own),
            }),
        }
    }
    let content = match thinking {
        Some(chunk) => Some(Content::AfterThinking(chunk, TextChunk { text: said })),
        None => (!said.is_empty()).then_some(Content::Text(said)),
    };
    Message::Assistant { content, reasoning, tool_calls }
}
