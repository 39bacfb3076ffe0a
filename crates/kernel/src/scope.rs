//! What a control, a limit, a grant or a setting applies to.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::team::NodeId;
use crate::{AgentId, EpisodeId, Id, MindId, OperationId, PersonId, RequestId, RunId};

/// From widest to narrowest.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Home,
    Agent(AgentId),
    Mind(MindId),
    /// Only grants are held by one.
    Person(PersonId),
    Request(RequestId),
    Episode(EpisodeId),
    Task(NodeId),
    Run(RunId),
    Operation(OperationId),
    Attempt {
        operation: OperationId,
        attempt: u32,
    },
}

impl Scope {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Home => "home",
            Self::Agent(_) => "agent",
            Self::Mind(_) => "mind",
            Self::Person(_) => "person",
            Self::Request(_) => "request",
            Self::Episode(_) => "episode",
            Self::Task(_) => "task",
            Self::Run(_) => "run",
            Self::Operation(_) => "operation",
            Self::Attempt { .. } => "attempt",
        }
    }

    /// The inverse of `to_string`. An id's prefix says what kind of thing it names.
    pub fn parse(key: &str) -> Option<Self> {
        if key == "home" {
            return Some(Self::Home);
        }
        if let Some((operation, attempt)) = key.split_once('#') {
            return Some(Self::Attempt {
                operation: operation.to_owned().into(),
                attempt: attempt.parse().ok()?,
            });
        }
        let (id, (prefix, rest)) = (key.to_owned(), key.split_once('_')?);
        Some(match prefix {
            AgentId::PREFIX => Self::Agent(id.into()),
            MindId::PREFIX => Self::Mind(id.into()),
            PersonId::PREFIX => Self::Person(id.into()),
            RequestId::PREFIX => Self::Request(id.into()),
            EpisodeId::PREFIX => Self::Episode(id.into()),
            "task" => Self::Task(rest.to_owned().try_into().ok()?),
            RunId::PREFIX => Self::Run(id.into()),
            OperationId::PREFIX => Self::Operation(id.into()),
            _ => return None,
        })
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Home => f.write_str("home"),
            Self::Agent(id) => id.fmt(f),
            Self::Mind(id) => id.fmt(f),
            Self::Person(id) => id.fmt(f),
            Self::Request(id) => id.fmt(f),
            Self::Episode(id) => id.fmt(f),
            Self::Task(node) => write!(f, "task_{node}"),
            Self::Run(id) => id.fmt(f),
            Self::Operation(id) => id.fmt(f),
            Self::Attempt { operation, attempt } => write!(f, "{operation}#{attempt}"),
        }
    }
}
