//! The one shape of an error, for programs, models and people alike.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use crate::remedy::{Remedy, Things};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Failure {
    pub status: Status,
    pub code: Code,
    pub origin: Origin,
    /// Whether the same request may succeed later.
    pub retry: bool,
    /// What happened. It names no command and no page.
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remedy: Option<Box<Remedy>>,
    /// The store's file itself is unsound, and not only a row in it.
    #[serde(skip)]
    pub file_damaged: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Nothing was tried.
    Refused,
    Failed,
    Cancelled,
    /// It was tried, and nobody knows whether it took effect.
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "FailureOrigin")]
pub enum Origin {
    Host,
    Program,
    Model,
    Tool,
}

macro_rules! codes {
    ($($(#[$doc:meta])* $name:ident = $text:literal, $status:ident;)*) => {
        /// Later releases may add codes.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        pub enum Code {
            $($(#[$doc])* #[serde(rename = $text)] $name,)*
        }

        impl Code {
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$name => $text,)*
                }
            }

            fn status(self) -> Status {
                match self {
                    $(Self::$name => Status::$status,)*
                }
            }
        }
    };
}

codes! {
    Invalid = "E_INVALID", Refused;
    NotFound = "E_NOT_FOUND", Failed;
    NotAllowed = "E_NOT_ALLOWED", Refused;
    NotSupported = "E_NOT_SUPPORTED", Refused;
    NotFetched = "E_NOT_FETCHED", Failed;
    Failed = "E_FAILED", Failed;
    Conflict = "E_CONFLICT", Refused;
    TooLarge = "E_TOO_LARGE", Refused;
    Timeout = "E_TIMEOUT", Failed;
    Cancelled = "E_CANCELLED", Cancelled;
    Blocked = "E_BLOCKED", Refused;
    Denied = "E_DENIED", Refused;
    Limit = "E_LIMIT", Refused;
    Isolation = "E_ISOLATION", Refused;
    Storage = "E_STORAGE", Failed;
    Program = "E_PROGRAM", Failed;
    UnknownTool = "E_UNKNOWN_TOOL", Refused;
    MalformedCall = "E_MALFORMED_CALL", Refused;
    OutcomeUnknown = "E_TOOL_OUTCOME_UNKNOWN", Unknown;
    ModelKey = "E_MODEL_KEY", Failed;
    ModelUnknown = "E_MODEL_UNKNOWN", Failed;
    ModelUnreachable = "E_MODEL_UNREACHABLE", Failed;
    ModelBusy = "E_MODEL_BUSY", Failed;
    ModelBroken = "E_MODEL_BROKEN", Failed;
    ModelRejected = "E_MODEL_REJECTED", Failed;
    ContextTooLong = "E_CONTEXT_TOO_LONG", Failed;
}

impl Failure {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self {
            status: code.status(),
            code,
            origin: Origin::Host,
            retry: false,
            message: message.into(),
            remedy: None,
            file_damaged: false,
        }
    }

    pub fn by(self, origin: Origin) -> Self {
        Self { origin, ..self }
    }

    pub fn cured_by(self, remedy: impl Into<Option<Remedy>>) -> Self {
        Self { remedy: remedy.into().map(Box::new), ..self }
    }

    pub fn remedy(&self) -> Option<&Remedy> {
        self.remedy.as_deref()
    }

    /// The same failure in other words, which usually hold its own.
    pub fn reworded(&self, message: impl Into<String>) -> Self {
        Self { message: message.into(), ..self.clone() }
    }

    /// As a model reads it, in place of a call's result.
    pub fn for_model(&self) -> String {
        format!("{}: {}", self.code.as_str(), crate::remedy::for_model(&self.message, self.remedy()))
    }

    /// As the owner reads it where there are only words.
    pub fn in_words(&self) -> String {
        crate::remedy::in_words(&self.message, self.remedy())
    }

    pub fn retryable(self) -> Self {
        Self { retry: true, ..self }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

/// The innermost error is the one that names the cause, such as "Connection refused".
pub fn cause(mut error: &dyn std::error::Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}

/// Returns a [`Failure`] with the given code and a formatted message. `Code => remedy` gives it a [`Remedy`].
#[macro_export]
macro_rules! fail {
    ($code:ident => $remedy:expr, $($message:tt)*) => {
        return Err($crate::Failure::new($crate::Code::$code, format!($($message)*)).cured_by($remedy).into())
    };
    ($code:ident, $($message:tt)*) => {
        return Err($crate::Failure::new($crate::Code::$code, format!($($message)*)).into())
    };
}
