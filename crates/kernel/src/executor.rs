//! Who carries out a tool's call. Admission chooses, and nothing that happens later changes it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{ArtifactId, ChannelId, skill};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Executor {
    /// The capability of that name, in a worker.
    #[default]
    Worker,
    /// The rules, inside the transaction, so its outcome is never unknown.
    Host,
    /// A capability too, which reaches this chat.
    Chat(Route),
    /// The MCP server with this label.
    Server(String),
    Skill(skill::Use),
    /// With the tokens that it may embed or rerank.
    Retrieval(Retrieval, u64),
    Program(Pinned),
    /// A worker, which has a model make an image from a prompt of so many tokens.
    Image(u64),
    /// A worker, which begins an erasure and waits for its end.
    Erasure,
    /// A worker, which reads from this command or writes to it while it runs.
    Command(crate::OperationId),
}

/// One chat on one channel.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Route {
    pub channel: ChannelId,
    pub address: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Retrieval {
    Recall,
    OwnersSearch,
    CatalogueSearch,
    Rerank,
    PrepareProvider,
    ReadMaterial,
}

/// What admission fixes of work on a program, so that no later adoption or setting changes it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pinned {
    /// The full type check runs only where the gate finds an environment for it.
    Build {
        tsc: bool,
    },
    Adopt,
    /// Code that a model has written for one call. It may call what the model may.
    Script,
    Call {
        artifact: ArtifactId,
        id: String,
        program: Option<String>,
        settings: Value,
    },
}

impl Executor {
    pub fn route(&self) -> Option<&Route> {
        if let Self::Chat(route) = self { Some(route) } else { None }
    }

    pub fn server(&self) -> Option<&str> {
        if let Self::Server(label) = self { Some(label) } else { None }
    }

    /// What it changes commits with its result, and what it calls is keyed. So after a crash it is done again.
    pub fn runs_code(&self) -> bool {
        matches!(self, Self::Program(_))
    }

    /// Each of those is an operation that ends when this one does.
    pub fn makes_calls(&self) -> bool {
        matches!(
            self,
            Self::Program(Pinned::Call { .. } | Pinned::Script)
                | Self::Retrieval(Retrieval::Recall | Retrieval::OwnersSearch, _)
        )
    }

    /// It does more where there is an isolated environment, and needs none.
    pub fn would_use_isolation(&self) -> bool {
        matches!(self, Self::Program(Pinned::Build { tsc: true }))
    }

    /// The tokens of a model that it may use by itself.
    pub fn tokens(&self) -> u64 {
        if let Self::Retrieval(_, tokens) | Self::Image(tokens) = self { *tokens } else { 0 }
    }
}
