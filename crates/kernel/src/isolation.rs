//! What an environment enforces, and what a command needs of one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Failure;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Guarantee {
    /// A command sees granted paths only.
    Files,
    /// A command has no network unless it is granted one.
    Network,
    /// A command cannot signal other processes, and all its descendants end with it.
    Processes,
    /// The memory and the number of processes of a command are bounded.
    Resources,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EnvironmentKind {
    /// Namespaces or Landlock, with seccomp and a supervisor.
    Builtin,
    Bubblewrap,
    /// The sandbox of macOS.
    Seatbelt,
    /// Podman or Docker. It is used only when the owner names it, as is `ssh`.
    Container,
    /// Another machine, which confines the command itself.
    Ssh,
    /// A supervisor alone. It is chosen only when the owner requires nothing.
    Unconfined,
}

impl EnvironmentKind {
    /// Settings say what it is, where a probe at the start finds the others.
    pub fn is_described(self) -> bool {
        matches!(self, Self::Container | Self::Ssh)
    }
}

/// What a probe found out about one environment on this machine.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Environment {
    pub kind: EnvironmentKind,
    /// Whether it can run a command at all.
    pub available: bool,
    pub enforces: Vec<Guarantee>,
    /// A sentence: what it is built from here, or why it lacks something and what would help.
    pub detail: String,
    /// The usual things that a command cannot do there, as a model is told.
    #[serde(default)]
    pub lacks: Option<String>,
    /// What the owner can do so that it works, or lacks nothing.
    #[serde(default)]
    pub cure: Option<String>,
}

impl Environment {
    pub fn missing(&self, required: &[Guarantee]) -> Option<String> {
        let missing =
            Vec::from_iter(required.iter().filter(|it| !self.enforces.contains(it)).map(crate::name_of));
        let name = crate::name_of(&self.kind);
        match (self.available, missing.is_empty()) {
            (true, true) => None,
            (true, false) => Some(format!("{name} does not enforce {}", missing.join(" or "))),
            (false, _) => Some(format!("{name} is not available")),
        }
    }
}

/// The first that enforces enough. There is no fallback to one that enforces too little.
pub fn first_fit<'a>(
    all: impl IntoIterator<Item = &'a Environment>,
    required: &[Guarantee],
) -> Result<&'a Environment, Failure> {
    let mut lacks = Vec::new();
    for environment in all {
        match environment.missing(required) {
            None => return Ok(environment),
            Some(lack) => lacks.push(lack),
        }
    }
    crate::fail!(
        Isolation => crate::Remedy::See(crate::Things::Environments),
        "No environment here meets `isolation.require`, so nothing ran: {}.",
        lacks.join("; ")
    )
}

/// An environment that the owner has described in settings.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Elsewhere {
    Container { image: String },
    Ssh { host: String, folder: String, config: Option<String>, required: Vec<Guarantee> },
}

/// What a command can reach beyond its agent's own loopback.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Network {
    Hosts(Hosts),
    /// All that the machine can. It is for a server that the owner has added, and for its installation.
    Open,
}

impl Default for Network {
    fn default() -> Self {
        Self::Hosts(Hosts::default())
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Hosts {
    /// What the call has asked for.
    pub asked: Vec<String>,
    pub covered: Vec<String>,
    /// Those that the owner has named exactly. Only these open a private address.
    pub named: Vec<String>,
    /// These are refused, whatever covers them.
    #[serde(default)]
    pub denied: Vec<String>,
}
