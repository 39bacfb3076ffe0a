//! From a request to bytes, and the rules that every format shares.

use std::borrow::Cow;
use std::sync::Arc;

use kernel::model::{Api, Endpoint, Entry, Part, Request, ToolStyle};
use kernel::{Code, Failure, fail};
use serde::Serialize;
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use crate::{anthropic, chat, json_tools, responses};

/// An encoded request. `Body::from(bytes)` is one that asks for an ordinary reply.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Body {
    pub bytes: Vec<u8>,
    /// The reply will be an action in JSON, which is not to be shown as it is.
    pub(crate) json_action: bool,
}

impl From<Vec<u8>> for Body {
    fn from(bytes: Vec<u8>) -> Self {
        Self { bytes, json_action: false }
    }
}

/// The body of a streamed call. The same inputs give the same bytes, and the conversation comes last.
pub fn encode(endpoint: &Endpoint, request: &Request) -> Result<Body, Failure> {
    if request.entries.is_empty() {
        fail!(Invalid, "A model call needs at least one message.");
    }
    let json_action = endpoint.tools == ToolStyle::Json && !request.tools.is_empty();
    let request = visible(endpoint, request)?;
    let request = match endpoint.tools {
        ToolStyle::Native => request,
        ToolStyle::Json => Cow::Owned(json_tools::restate(&request, &endpoint.model)?),
    };
    let bytes = match endpoint.api {
        Api::OpenaiChat => chat::encode(endpoint, &request, json_action),
        Api::Anthropic => anthropic::encode(endpoint, &request),
        Api::OpenaiResponses => responses::encode(endpoint, &request),
    };
    let bytes = bytes
        .and_then(|bytes| with_extra(bytes, &endpoint.extra))
        .map_err(|error| Failure::new(Code::Invalid, format!("The request is not valid JSON: {error}.")))?;
    Ok(Body { bytes, json_action })
}

/// The owner's fields come first, so that the conversation is still last.
fn with_extra(bytes: Vec<u8>, extra: &Map<String, Value>) -> serde_json::Result<Vec<u8>> {
    if extra.is_empty() {
        return Ok(bytes);
    }
    let mut fields = extra.clone();
    fill_in(&mut fields, serde_json::from_slice(&bytes)?);
    serde_json::to_vec(&fields)
}

fn fill_in(fields: &mut Map<String, Value>, others: Map<String, Value>) {
    for (name, other) in others {
        match (fields.get_mut(&name), other) {
            (Some(Value::Object(own)), Value::Object(other)) => fill_in(own, other),
            (Some(_), _) => {}
            (None, other) => _ = fields.insert(name, other),
        }
    }
}

/// Refuses the fields that hold the prompt, or by which a reply could cost more than was reserved.
pub fn check_extra(extra: &Map<String, Value>) -> Result<(), Failure> {
    const OURS: &str = "model messages input system instructions tools response_format stream n best_of max_tokens \
                        max_completion_tokens max_output_tokens n_predict";
    if let Some(name) = OURS.split(' ').find(|name| extra.contains_key(*name)) {
        fail!(Invalid, "Abide sets `{name}` itself, so leave it out. The output cap is --max-output.");
    }
    if extra.get("temperature").is_some_and(|it| !it.as_f64().is_some_and(|it| (0.0..=2.0).contains(&it))) {
        fail!(Invalid, "A temperature is a number from 0 to 2.");
    }
    Ok(())
}

/// A model that cannot see is not asked to answer an image. Any other image becomes a note, so the
/// conversation can go on.
fn visible<'a>(endpoint: &Endpoint, request: &'a Request) -> Result<Cow<'a, Request>, Failure> {
    let has_images = |entry: &Entry| entry.contents().any(|content| !content.images.is_empty());
    if endpoint.vision || !request.entries.iter().any(|entry| has_images(entry)) {
        return Ok(Cow::Borrowed(request));
    }
    if request.entries.last().is_some_and(|last| matches!(**last, Entry::Message(_)) && has_images(last)) {
        fail!(
            NotSupported,
            "{} cannot see images. Go on in words, or switch with `abide model use`. If it can see, say so \
             with `abide model vision NAME on`.",
            endpoint.model
        );
    }
    let mut request = request.clone();
    for entry in request.entries.iter_mut().filter(|entry| has_images(entry)) {
        Arc::make_mut(entry).withhold_images(usize::MAX, "this model cannot see images");
    }
    Ok(Cow::Owned(request))
}

pub fn is_blank(text: &str) -> bool {
    text.trim_start().is_empty()
}

/// The parts up to the last text or call. Vendors reject reasoning that nothing follows.
pub fn replayable(parts: &[Part]) -> &[Part] {
    let last = parts.iter().rposition(|part| match part {
        Part::Text { text, .. } => !is_blank(text),
        Part::Thought { .. } => false,
        Part::Call(_) => true,
    });
    &parts[..last.map_or(0, |last| last + 1)]
}

/// A call's id, or a stable stand-in where another vendor's id does not fit. Nine hex digits fit everywhere.
pub fn call_id(id: &str, fits: bool) -> Cow<'_, str> {
    if fits {
        return id.into();
    }
    let digest = Sha256::digest(id).iter().take(8).fold(0, |sum, &byte| sum << 8 | u64::from(byte));
    format!("{:09x}", digest >> 28).into()
}

/// A model may invent a name that its own vendor would reject in every later request.
pub fn call_name(name: &str) -> Cow<'_, str> {
    let plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    match name.len() {
        0 => "_".into(),
        ..=64 if name.chars().all(plain) => name.into(),
        _ => name.chars().take(64).map(|c| if plain(c) { c } else { '_' }).collect(),
    }
}

/// An output schema, as both OpenAI formats name it.
#[derive(Serialize)]
pub struct NamedSchema<'a> {
    name: &'static str,
    strict: bool,
    schema: &'a Value,
}

impl<'a> NamedSchema<'a> {
    pub fn new(schema: &'a Value) -> Self {
        Self { name: "reply", strict: schema["type"] == "object" && is_closed(schema), schema }
    }
}

/// Strict mode is an error unless every object requires all its properties and allows no others.
fn is_closed(schema: &Value) -> bool {
    match schema {
        Value::Array(items) => items.iter().all(is_closed),
        Value::Object(fields) => {
            let properties = schema["properties"].as_object().map(|properties| properties.len());
            let required = schema["required"].as_array().map_or(0, Vec::len);
            let open = schema["additionalProperties"] != false || required != properties.unwrap_or(0);
            let object = schema["type"] == "object" || properties.is_some();
            !(object && open) && fields.values().all(is_closed)
        }
        _ => true,
    }
}
