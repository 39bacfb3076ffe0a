//! What an environment enforces, and what a command needs of one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
    /// Landlock, seccomp and a supervisor.
    Builtin,
    Bubblewrap,
    /// A supervisor alone. It is chosen only when the owner requires nothing.
    Unconfined,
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
}
