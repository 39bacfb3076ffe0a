//! What the rules ask the runtime to do, and what it reports back.

use kernel::capability::ToolOutput;
use kernel::isolation::EnvironmentKind;
use kernel::media::AudioFormat;
use kernel::model::{AttemptFailure, Endpoint, Reply};
use kernel::program::Context;
use kernel::record::Prompt;
use kernel::{Failure, Locator, OperationId, RunId, StepId};
use serde_json::Value;

use crate::channels::{Channel, Route};
use crate::secrets::Sealed;

#[derive(Debug)]
pub enum Action {
    Step(Box<Step>),
    Dispatch(Box<Dispatch>),
    Signal(Signal),
    /// The channels, the file watches, the outside shelves, the MCP servers, their secrets, or the
    /// settings of backups or traces have changed.
    Listen,
    /// The owner has answered a server's question.
    Answer {
        question: i64,
        reply: kernel::mcp::Reply,
    },
    /// No more may be shown of what this run has in flight.
    HideDrafts(RunId),
    /// Text has been erased, and must go from memory and from the store's file too.
    Scrub,
    /// Text has been erased, and trials may hold it.
    SearchTrials(crate::trials::Search),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Signal {
    Cancel(OperationId),
    Interrupt(Token),
}

/// The right to commit one attempt at a step. The runtime holds it; the program never sees it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Token {
    pub step: StepId,
    pub attempt: u32,
}

#[derive(Debug)]
pub struct Step {
    pub token: Token,
    pub context: Context,
    pub thinker: crate::growth::Thinker,
    pub settings: Value,
}

#[derive(Debug)]
pub struct Dispatch {
    pub operation: OperationId,
    pub attempt: u32,
    pub run: RunId,
    /// No draft of it may be shown.
    pub muted: bool,
    /// The chat that waits for its run's reply.
    pub typing: Option<Route>,
    pub job: Job,
}

#[derive(Debug)]
pub enum Job {
    Model(Box<ModelJob>),
    Tool(Box<ToolJob>),
}

#[derive(Debug)]
pub struct ModelJob {
    pub endpoint: Endpoint,
    pub key: Option<Sealed>,
    pub input: ModelInput,
}

#[derive(Debug)]
pub enum ModelInput {
    Prompt(Prompt),
    /// A trial's request, which the runtime holds under this ticket.
    Relayed(String),
    /// The stored audio to transcribe.
    Recording(Locator),
    Speech {
        text: String,
        voice: String,
        format: AudioFormat,
    },
}

#[derive(Debug)]
pub struct ToolJob {
    pub capability: String,
    pub args: Value,
    /// The workspace of the conversation that began the work.
    pub workspace: String,
    pub files: Files,
    pub timeout_ms: u64,
    /// The stored text that a `read` of a locator is about, or the speech that a message carries.
    pub stored: Option<Locator>,
    pub confinement: Option<Confinement>,
    pub reach: Reach,
    pub route: Option<(Channel, String, Sealed)>,
    pub secrets: Vec<Sealed>,
    pub connector: Option<Connector>,
    pub skill: Option<SkillPart>,
    /// The stamp that its file had when the model last saw it.
    pub seen: Option<String>,
    pub errand: Option<crate::retrieval::errands::Errand>,
    pub program: Option<crate::programs::jobs::Job>,
}

/// What a `describe` or a `read` of a skill gives.
#[derive(Debug)]
pub enum SkillPart {
    /// `namesakes` describes a tool or a server of the same name.
    Guide {
        name: String,
        digest: String,
        description: String,
        namesakes: Option<String>,
    },
    File {
        name: String,
        digest: String,
        path: String,
    },
}

/// The MCP server that a call goes to.
#[derive(Debug)]
pub struct Connector {
    pub server: crate::mcp::Server,
    /// The server's own name for the tool. Absent for a call about its resources and prompts.
    pub tool: Option<String>,
    pub read_only: bool,
}

/// The folder that a call works in, and the checkpoints to make of it.
#[derive(Debug)]
pub struct Files {
    /// Names the line of checkpoints of the workspace, which it is or is a copy of.
    pub branch: String,
    pub worktree: Option<String>,
    /// A checkpoint comes before the call.
    pub before: bool,
    pub after: Option<Changeable>,
}

/// What a call may change.
#[derive(Debug)]
pub enum Changeable {
    File(String),
    Anything,
}

#[derive(Debug)]
pub struct Confinement {
    /// Names the lasting `HOME`, which people with other rights do not share.
    pub private: String,
    pub environment: EnvironmentKind,
    pub readable: Vec<String>,
    pub writable: Vec<String>,
    pub network: bool,
    pub memory_bytes: u64,
    pub processes: u64,
}

/// Where on the web a call may go without asking anyone.
#[derive(Debug, Default)]
pub struct Reach {
    pub origins: Vec<String>,
    /// The origins that the owner named exactly. Only these open a private address.
    pub named: Vec<String>,
}

#[derive(Debug, Clone)]
pub enum Report {
    Model { result: Result<Reply, AttemptFailure>, first_us: Option<u64>, took_us: u64 },
    Tool { result: Result<ToolOutput, Failure>, took_us: u64 },
}
