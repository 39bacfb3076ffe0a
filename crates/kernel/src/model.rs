//! Models, and what goes to and comes from them, in no vendor's format.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::media::Image;
use crate::{Failure, Locator, UsdMicros};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Api {
    OpenaiChat,
    Anthropic,
    OpenaiResponses,
}

/// How a model asks for a tool.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ToolStyle {
    #[default]
    Native,
    /// The model has no tool calls, and answers in JSON that a schema constrains.
    Json,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Effort {
    Low,
    Medium,
    High,
}

/// Where a model is, and what it can do.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Endpoint {
    pub api: Api,
    /// The base address, such as `https://api.openai.com/v1`. Absent for the local engine.
    pub url: Option<String>,
    /// The vendor's id for the model.
    pub model: String,
    pub tools: ToolStyle,
    /// It takes images.
    #[serde(default)]
    pub vision: bool,
    pub context_tokens: u32,
    /// The output cap that each call sends.
    pub max_output: u32,
    /// Fields for each chat request, such as `temperature`. They come before the adapter's own.
    #[serde(default, skip_serializing_if = "serde_json::Map::is_empty")]
    pub extra: serde_json::Map<String, Value>,
    /// The preset that it was added from. Its address may be another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub preset: Option<String>,
    /// The model's own sampling, for a server that would not use it unasked. It comes after the adapter's fields.
    #[serde(default, skip_serializing_if = "serde_json::Map::is_empty")]
    pub sampling: serde_json::Map<String, Value>,
}

impl Endpoint {
    /// A model with tool calls and no sight.
    pub fn new(api: Api, url: Option<String>, model: &str, (context_tokens, max_output): (u32, u32)) -> Self {
        let (model, (tools, vision, extra, preset, sampling)) = (model.into(), Default::default());
        Self { api, url, model, tools, vision, context_tokens, max_output, extra, preset, sampling }
    }

    /// Opaque blocks go back only to the model whose binding they carry.
    pub fn binding(&self) -> String {
        format!("{:?} {} {}", self.api, self.url.as_deref().unwrap_or("local"), self.model)
    }
}

/// A model as its server lists it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ServedModel {
    pub id: String,
    pub owner: String,
    pub context_tokens: Option<u32>,
    pub max_output: Option<u32>,
    pub vision: Option<bool>,
}

/// Everything that an adapter turns into a request body.
#[derive(Debug, Clone, PartialEq)]
pub struct Request {
    pub instructions: String,
    pub entries: Vec<Arc<Entry>>,
    pub tools: Arc<[ToolContract]>,
    /// In the JSON style, the reply is a call of one of these, if any is named.
    pub must_call: Vec<String>,
    /// A JSON Schema that the reply's text must meet.
    pub output: Option<Value>,
    pub effort: Option<Effort>,
}

impl Request {
    /// For a server that takes no output schema.
    pub fn describe_output(&mut self) {
        if let Some(schema) = self.output.take() {
            self.instructions +=
                &format!("\n\nAnswer with JSON alone, which meets this JSON Schema:\n{schema}");
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ToolContract {
    pub name: String,
    pub description: String,
    pub input: Value,
}

/// One unit of a conversation. A reply and its results are one entry, so no selection can part them.
#[derive(Debug, Clone, PartialEq)]
pub enum Entry {
    Message(Content),
    /// `results` has one element for each call in `parts`, in the same order.
    Exchange {
        binding: String,
        parts: Vec<Part>,
        results: Vec<CallResult>,
    },
}

impl Entry {
    /// The message, or each result.
    pub fn contents(&self) -> impl Iterator<Item = &Content> {
        let (message, results) = match self {
            Self::Message(content) => (Some(content), &[][..]),
            Self::Exchange { results, .. } => (None, &results[..]),
        };
        message.into_iter().chain(results.iter().map(|result| &result.content))
    }

    /// Puts a note in place of its first `count` images.
    pub fn withhold_images(&mut self, mut count: usize, why: &str) {
        let mut withhold = |Content { text, images }: &mut Content| {
            let gone = images.drain(..count.min(images.len())).count();
            count -= gone;
            match gone {
                0 => {}
                1 => *text += &format!("\n[An image is not shown: {why}.]"),
                _ => *text += &format!("\n[{gone} images are not shown: {why}.]"),
            }
        };
        match self {
            Self::Message(content) => withhold(content),
            Self::Exchange { results, .. } => results.iter_mut().for_each(|it| withhold(&mut it.content)),
        }
    }
}

/// What a model is given to read: a text, and the images that it mentions.
#[derive(Debug, Clone, PartialEq)]
pub struct Content {
    pub text: String,
    pub images: Vec<Arc<Image>>,
}

impl<T: Into<String>> From<T> for Content {
    fn from(text: T) -> Self {
        Self { text: text.into(), images: Vec::new() }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct CallResult {
    pub content: Content,
    pub failed: bool,
}

/// A piece of a reply. `opaque` is whatever the adapter must send back unchanged.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Text {
        text: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        opaque: Option<Value>,
    },
    /// Reasoning, or with empty text any block that only its vendor can read.
    Thought {
        text: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        opaque: Option<Value>,
    },
    Call(Proposal),
}

/// A model's wish to use a tool. It has no power until it is admitted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    /// Empty when the vendor gave none. The host replaces an empty or repeated id before it stores the reply.
    pub id: String,
    pub name: String,
    /// The text of a JSON object, always; `{}` when the model wrote nothing usable.
    pub arguments: String,
    /// What the model wrote, when that was not a JSON object.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub malformed: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub opaque: Option<Value>,
}

/// Why a reply ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    Complete,
    /// It met the output cap or the end of the context.
    Truncated,
    /// The provider declined to answer.
    Refused,
    /// It was stopped here, and holds what had been shown by then.
    Partial,
}

/// Token counts. A cache count is `None` when it was not reported.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    /// All input, with what was read from and written to the cache.
    pub input: u64,
    pub output: u64,
    pub cached: Option<u64>,
    pub cache_write: Option<u64>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Reply {
    pub parts: Vec<Part>,
    pub stop: Stop,
    pub usage: Option<Usage>,
    /// The vendor's usage object as it came.
    pub raw_usage: Option<Value>,
    /// The model that the vendor says answered.
    pub answered_by: Option<String>,
}

/// A failed attempt at a model call. `failure.retry` says whether another may succeed.
#[derive(Debug, Clone, PartialEq)]
pub struct AttemptFailure {
    pub failure: Failure,
    /// The vendor's `Retry-After`, as a wait from now.
    pub retry_after_ms: Option<u64>,
    /// The request cost nothing: it was never sent, or got an error before any output.
    pub rejected: bool,
    /// The vendor answered 401: it does not know the key.
    pub unauthorized: bool,
    pub cure: Option<Cure>,
}

impl AttemptFailure {
    pub fn free(failure: Failure) -> Self {
        Self { rejected: true, ..Self::charged(failure) }
    }

    pub fn charged(failure: Failure) -> Self {
        Self { failure, retry_after_ms: None, rejected: false, unauthorized: false, cure: None }
    }
}

/// How a request that was refused may still be answered.
#[derive(Debug, Clone, PartialEq)]
pub enum Cure {
    /// With this output cap.
    Cap(u32),
    /// Without something that it holds. These are the ways to try, in order.
    Omit(Vec<Vec<Omission>>),
}

/// What a prompt leaves out because a vendor refused it, the owner took it back, or a right was withdrawn. The numbers are those of entries.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Omission {
    Images {
        from: u32,
        to: u32,
    },
    Reasoning {
        to: u32,
    },
    /// Calls and their results become plain text.
    Calls {
        to: u32,
    },
    /// Messages, and the results of calls.
    Input {
        from: u32,
        to: u32,
    },
    Entries {
        to: u32,
    },
    /// These entries are as if they had never been.
    TakenBack {
        from: u32,
        to: u32,
    },
    /// A text block.
    Note(Locator),
    /// The output schema goes into the instructions.
    Schema,
    Effort,
    /// The results, by entry and position and in order, that a withdrawn right had given, and the reasoning before `to`.
    Withdrawn {
        results: Vec<(u32, u32)>,
        to: u32,
    },
}

/// What is known of an attempt's use besides the counts that end a reply.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Meter {
    /// The vendor has sent more than keep-alives.
    pub begun: bool,
    /// The vendor's counts so far.
    pub counted: Option<Usage>,
    /// The bytes of text, reasoning and calls that have come.
    pub produced: u64,
    /// The time before any of them, in which a model may have reasoned unseen.
    pub unseen_ms: u64,
    /// The cost that a gateway has stated.
    pub billed: Option<UsdMicros>,
    pub sound: Option<Sound>,
}

impl Meter {
    /// Until its first output a model is taken to reason unseen at this rate, once it has had time to read.
    pub const UNSEEN_TOKENS_A_SECOND: u64 = 50;
    pub const READING_MS: u64 = 2000;

    pub fn unseen_tokens(&self) -> u64 {
        self.unseen_ms.saturating_sub(Self::READING_MS) * Self::UNSEEN_TOKENS_A_SECOND / 1000
    }
}

/// Audio, in the units that it is priced by.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Sound {
    pub ms: u64,
    /// Of speech.
    pub characters: u64,
}

/// The text parts of a reply, joined.
pub fn said(parts: &[Part]) -> String {
    parts
        .iter()
        .filter_map(|part| if let Part::Text { text, .. } = part { Some(text.as_str()) } else { None })
        .collect()
}

pub fn proposals(parts: &[Part]) -> impl Iterator<Item = &Proposal> {
    parts.iter().filter_map(|part| if let Part::Call(proposal) = part { Some(proposal) } else { None })
}
