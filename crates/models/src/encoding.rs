//! From a request to bytes.

use std::borrow::Cow;
use std::sync::Arc;

use kernel::model::{Api, Endpoint, Entry, Request, ToolStyle};
use kernel::{Code, Failure, fail};
use serde_json::{Map, Value};

use crate::habits::Schemas;
use crate::vendor::{Json, is_same, replayable};
use crate::{apis, bound, json_tools, presets};

/// An encoded request. `Body::from(bytes)` is one that asks for an ordinary reply.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Body {
    pub bytes: Vec<u8>,
    /// The reply will be an action in JSON, which is not to be shown as it is.
    pub(crate) json_action: bool,
    /// The digest that the reply's reasoning is bound to.
    pub(crate) digest: Option<u64>,
}

impl From<Vec<u8>> for Body {
    fn from(bytes: Vec<u8>) -> Self {
        Self { bytes, json_action: false, digest: None }
    }
}

/// The start of a conversation as it was last sent, so that the next call encodes only what is new.
#[derive(Default)]
pub struct Encoded {
    /// What the request was besides its entries, with its fields as JSON.
    head: Option<(Endpoint, Request, Vec<u8>)>,
    entries: Vec<Arc<Entry>>,
    /// Each item has a comma after it.
    items: Vec<u8>,
    chain: bound::Chain,
}

/// The body of a streamed call. The same inputs give the same bytes, and the conversation comes last.
pub fn encode(endpoint: &Endpoint, request: &Request) -> Result<Body, Failure> {
    Encoded::default().encode(endpoint, request)
}

impl Encoded {
    pub fn encode(&mut self, endpoint: &Endpoint, request: &Request) -> Result<Body, Failure> {
        if request.entries.is_empty() {
            fail!(Invalid, "A model call needs at least one message.");
        }
        let json_action = endpoint.tools == ToolStyle::Json && !request.tools.is_empty();
        let request = visible(endpoint, request)?;
        let schemas = presets::habits(endpoint).schemas;
        let mut request = match endpoint.tools {
            ToolStyle::Native => request,
            ToolStyle::Json => Cow::Owned(json_tools::restate(&request, &endpoint.model, schemas)?),
        };
        if let Some(schema) = request.output.clone().filter(|_| schemas != Schemas::Enforced) {
            request.to_mut().describe_output();
            let is_object = schemas == Schemas::AnyObject
                && endpoint.api == Api::OpenaiChat
                && (json_action || schema["type"] == "object");
            request.to_mut().output = is_object.then_some(schema);
        }
        let invalid = |error| Failure::new(Code::Invalid, format!("The request is not valid JSON: {error}."));
        let mut digest = None;
        if bound::applies(endpoint) {
            let passed = self.chain.pass(&request).map_err(invalid)?;
            (request.to_mut().entries, digest) = (passed.0, Some(passed.1));
        }
        Ok(Body { bytes: self.bytes(endpoint, &request, json_action).map_err(invalid)?, json_action, digest })
    }

    fn bytes(&mut self, endpoint: &Endpoint, request: &Request, greedy: bool) -> Json {
        let (vendor, entries) = (apis::vendor(endpoint.api), &request.entries);
        let seam = |at: &usize| is_seam(&entries[at - 1], &entries[*at]);
        let (known, last) = (self.entries.len(), (1..entries.len()).rev().filter(seam).nth(2).unwrap_or(0));
        let (instructions, tools) = (request.instructions.clone(), request.tools.clone());
        let bare = Request {
            instructions,
            tools,
            entries: Vec::new(),
            must_call: Vec::new(),
            output: request.output.clone(),
            ..*request
        };
        let head = self.head.take().filter(|(to, asked, _)| to == endpoint && *asked == bare);
        let goes_on = head.is_some()
            && (1..=last).contains(&known)
            && seam(&known)
            && self.entries.iter().zip(entries).all(|(old, new)| is_same(old, new));
        if !goes_on {
            (self.entries, self.items) = Default::default();
        }
        let new = &entries[self.entries.len()..last];
        append(&mut self.items, &vendor.conversation(endpoint, new, false)?);
        self.entries.extend_from_slice(new);

        let fields = || with_extra(vendor.fields(endpoint, request, greedy)?, endpoint);
        let head = head.map_or_else(|| fields().map(|fields| (endpoint.clone(), bare, fields)), Ok)?;
        let mut bytes = self.head.insert(head).2.clone();
        let (opening, end) =
            (vendor.opening(request)?, vendor.conversation(endpoint, &entries[last..], true)?);
        bytes.reserve(opening.len() + self.items.len() + end.len() + 32);
        bytes.pop();
        bytes.extend(format!(",\"{}\":[", vendor.terms().conversation).bytes());
        append(&mut bytes, &opening);
        bytes.extend_from_slice(&self.items);
        append(&mut bytes, &end);
        bytes.pop_if(|last| *last == b',');
        bytes.extend(b"]}");
        Ok(bytes)
    }
}

fn append(items: &mut Vec<u8>, array: &[u8]) {
    if let [b'[', inner @ .., b']'] = array
        && !inner.is_empty()
    {
        items.extend_from_slice(inner);
        items.push(b',');
    }
}

/// Whether a reply begins here, after something that the model did not say.
fn is_seam(before: &Entry, after: &Entry) -> bool {
    before.contents().next().is_some()
        && matches!(after, Entry::Exchange { parts, .. } if !replayable(parts).is_empty())
}

/// The owner's fields win.
fn with_extra(bytes: Vec<u8>, Endpoint { extra, sampling, .. }: &Endpoint) -> Json {
    if extra.is_empty() && sampling.is_empty() {
        return Ok(bytes);
    }
    let mut fields = extra.clone();
    fill_in(&mut fields, serde_json::from_slice(&bytes)?);
    fill_in(&mut fields, sampling.clone());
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
        fail!(Invalid, "Abide sets `{name}` itself, so leave it out. The output cap has a field of its own.");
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
            NotSupported => kernel::Remedy::TuneModel { name: None },
            "{} cannot see images. Go on in words, or choose another model. If it can see, turn its vision on.",
            endpoint.model
        );
    }
    let mut request = request.clone();
    for entry in request.entries.iter_mut().filter(|entry| has_images(entry)) {
        Arc::make_mut(entry).withhold_images(usize::MAX, "this model cannot see images");
    }
    Ok(Cow::Owned(request))
}
