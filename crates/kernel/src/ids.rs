//! Names of things. An id says which object is meant; it never grants anything.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An id that the store mints: a prefix for its kind, then a part that sorts by time.
pub trait Id: From<String> {
    const PREFIX: &'static str;
}

macro_rules! names {
    ($($(#[$doc:meta])* $name:ident $(= $prefix:literal)?;)*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
        pub struct $name(pub String);

        $(impl Id for $name {
            const PREFIX: &'static str = $prefix;
        })?

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self(text)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

names! {
    AgentId = "agent";
    ChannelId = "channel";
    ConcernId = "concern";
    EpisodeId = "episode";
    SourceId = "source";
    SubscriptionId = "sub";
    ControlId = "ctl";
    ConversationId = "chat";
    GrantId = "grant";
    MaterialId = "material";
    MemoryId = "memory";
    MindId = "mind";
    OperationId = "op";
    PersonId = "person";
    ProviderId = "provider";
    RequestId = "req";
    RunId = "run";
    SecretId = "secret";
    SignalId = "signal";
    StepId = "step";
    /// What a build has made: `artifact_` and a digest of its files and of how it was built.
    ArtifactId;
    TrialId = "trial";
    EvaluationId = "eval";
    /// A checkpoint: the 40 hex digits of a git commit.
    GitOid;
    /// Where stored content is: `cas:` and its salted digest.
    Locator;
}
