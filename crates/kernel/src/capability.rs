//! What the host knows about a capability without running it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Failure;
use crate::authority::Need;

/// Tool lists, argument checks and readings all derive from this.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Descriptor {
    pub name: String,
    pub description: String,
    /// A JSON Schema for the arguments.
    pub input: Value,
    pub effect: Effect,
    pub render: RenderIntent,
    pub offer: Offer,
    /// It runs in an isolated environment, which admission chooses.
    pub isolated: bool,
    /// Its result is text from outside, which marks the run that reads it.
    pub outside: bool,
    #[serde(skip)]
    pub traits: Traits,
}

/// What the rules must know of a tool besides its rights, so that none goes by its name.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Traits {
    pub works_on: WorksOn,
    pub in_trial: InTrial,
    pub for_delegate: ForDelegate,
    /// The argument that may name a text which its conversation has stored.
    pub stored: Option<&'static str>,
    /// The setting that must have a value before it can be used.
    pub set_up_by: Option<&'static str>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum WorksOn {
    #[default]
    Other,
    /// It gives the text of the file at `path`.
    FileText,
    /// It searches the files under `path`.
    FileSearch,
    /// It changes the file at `path`, and no other.
    FileChange,
    /// It gives the instructions that the owner keeps in the workspace.
    Instructions,
    /// It gives the names in the workspace.
    Listing,
    /// It makes a delegate's copy of its parent's files.
    NewWorktree,
    /// It merges that copy, or throws it away.
    Worktree,
    /// It makes the files as they were at a checkpoint.
    Checkpoint,
    /// It sends what a run or the host has said.
    Output,
    /// It gives the page at `url`.
    WebPage,
    /// It asks the provider that the owner has set, which admission gives it as `provider`.
    WebSearch,
    /// It describes the tool or the skill called `name`, or those that `search` finds.
    Catalogue,
    /// It stands for a call of the tool that its arguments name.
    AnotherTool,
    /// It searches what the agent remembers.
    Memory,
    /// It runs trials, and waits for their model calls.
    Trials,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum InTrial {
    /// It would reach outside, so only a substitute can answer.
    #[default]
    Absent,
    /// It works on the trial's own files or store, unless it has a substitute.
    Real,
    /// It works on the trial's own store, and takes no substitute.
    Own,
    /// It reaches only the trial's sink.
    Sunk,
}

/// Whether a run that works for another may use it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ForDelegate {
    /// As its rights and the delegate's policy say.
    #[default]
    ByPolicy,
    Always,
    Never,
}

impl Traits {
    /// Of a tool that touches only the workspace.
    pub fn local(works_on: WorksOn) -> Self {
        Self { works_on, in_trial: InTrial::Real, ..Self::default() }
    }

    pub fn outside(works_on: WorksOn) -> Self {
        Self { works_on, ..Self::default() }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Read,
    Write { domain: String },
    Egress,
    Connector { label: String },
    Spawn,
    Govern,
    Spend,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RenderIntent {
    Generic,
    Terminal,
    Diff,
    Signal,
    Delegate,
}

/// Who is told of a capability.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Offer {
    /// Its contract is in every request to a model.
    Always,
    /// A model reaches it through `describe` and `call`.
    Catalogue,
    /// Programs may use it; models may not.
    Program,
    /// Only the owner may use it.
    Owner,
}

/// What one call would do, worked out from its arguments alone.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Intent {
    /// What the call is about, for people: a path, a command, an address.
    pub subject: Option<String>,
    pub needs: Vec<Need>,
    /// It changes nothing, so it may be tried again after a crash.
    pub read_only: bool,
    /// Its result depends only on its arguments, so equal calls may share one execution or a fresh result.
    pub shareable: bool,
    /// The caller wants a reference at once, and the result when there is one.
    pub background: bool,
    /// The time that the caller allows it, where that differs from the default.
    pub timeout_ms: Option<u64>,
}

/// The side of a capability that admission sees. It is pure.
pub trait Contract: Send + Sync {
    fn descriptor(&self) -> &Descriptor;

    /// `args` has already met the descriptor's schema.
    fn intent(&self, args: &Value) -> Result<Intent, Failure>;

    /// What a plain use of it needs, by which the catalogue says whether it is allowed.
    fn usual_need(&self) -> Option<Need> {
        None
    }

    /// Its schema in a request's list of tools, which may leave out rare arguments to stay short.
    fn usual_input(&self) -> Value {
        self.descriptor().input.clone()
    }
}

/// What a capability gives back. The host shortens `text` for the model and pins the original.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ToolOutput {
    pub text: String,
    /// Present only if a command exited with one.
    pub exit_code: Option<i32>,
    /// Present for a shell command that had an exit code.
    pub shell: Option<ShellUse>,
    /// It tells of an error that may pass, so it is never served from the cache.
    pub fleeting: bool,
    /// It may hold text from outside, though its tool's results do not as a rule.
    pub outside: bool,
    /// The host stores each, and names it at the end of `text`.
    pub images: Vec<crate::media::Image>,
    pub checkpoints: crate::checkpoint::Checkpoints,
    /// Stands for the state of the file that was read or written.
    pub stamp: Option<String>,
    /// The host makes `text` of it.
    pub brought: Option<crate::memory::Brought>,
    /// What a model that it has used has counted.
    pub usage: Option<crate::model::Usage>,
    /// What the owner may want to do next. `text` has all that the caller is told of it.
    pub remedy: Option<crate::Remedy>,
}

impl From<String> for ToolOutput {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShellUse {
    pub interpreter: String,
    pub failure: Option<ShellFailure>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ShellFailure {
    CommandNotFound,
    Syntax,
    Encoding,
}
