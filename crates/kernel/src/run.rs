//! Who takes part in a run, and how it ends.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Who did something: `person`, `host` or a mind's address.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "String", into = "String")]
#[schemars(with = "String")]
pub enum Who {
    Person,
    Host,
    Address(String),
}

impl From<String> for Who {
    fn from(text: String) -> Self {
        match text.as_str() {
            "person" => Self::Person,
            "host" => Self::Host,
            _ => Self::Address(text),
        }
    }
}

impl From<Who> for String {
    fn from(who: Who) -> Self {
        who.to_string()
    }
}

impl fmt::Display for Who {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Person => "person",
            Self::Host => "host",
            Self::Address(address) => address,
        })
    }
}

/// Whose words arrived in a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Speaker {
    User,
    Host,
    Resident,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Completion {
    Done,
    Failed,
    Stopped,
    Limit,
}

/// Names as they were when a run began.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FrozenNames {
    pub agent: String,
    /// The address of its mind.
    pub resident: String,
}

/// Whether each time of a span was taken at its own moment. Draw no duration from an unmeasured one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Timing {
    Measured,
    Unmeasured,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// The reply becomes part of the conversation.
    #[default]
    Reply,
    /// The reply is a summary, to stand for earlier entries.
    Compaction,
    /// The reply goes to the caller alone.
    Aside,
    /// A recording becomes text. Only the host asks for this.
    Transcript,
    /// A text is spoken, and the reply names the audio. Only the host asks for this.
    Speech,
}

impl Purpose {
    pub fn is_audio(self) -> bool {
        matches!(self, Self::Transcript | Self::Speech)
    }
}
