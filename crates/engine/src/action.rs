//! What the rules ask the runtime to do, and what it reports back.

use kernel::SecretId;
use kernel::capability::{ToolOutput, Traits};
use kernel::executor::Route;
use kernel::isolation::{Elsewhere, EnvironmentKind, Network};
use kernel::media::AudioFormat;
use kernel::model::{AttemptFailure, Endpoint, Meter, Reply};
use kernel::program::{Context, StateScope};
use kernel::record::Prompt;
use store::prelude::*;

#[derive(Debug)]
pub enum Action {
    Step(Box<Step>),
    Dispatch(Box<Dispatch>),
    Halt(Halt),
    /// Something that the runtime listens to, or a secret, has changed.
    Listen,

    /// No more may be shown of what this run has in flight.
    HideDrafts(RunId),
    /// What a feature asks of its own part of the runtime.
    Own(Part),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Halt {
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
    pub program: ProgramRef,
    pub settings: Value,
    /// All that is saved for its run and its conversation, as JSON. A step inside the transaction needs none.
    pub state: Option<Vec<(StateScope, String, String)>>,
}

#[derive(Debug)]
pub struct Dispatch {
    pub operation: OperationId,
    pub attempt: u32,
    pub run: RunId,
    /// A stop of any of these ends it for certain.
    pub ends_with: Vec<RunId>,
    /// No draft of it may be shown.
    pub muted: bool,
    pub waiting: Option<Waiting>,
    pub job: Job,
}

/// The chat that waits for a run's reply, and what it may be shown of an operation meanwhile.
#[derive(Debug)]
pub struct Waiting {
    pub route: Route,
    /// A tool's name.
    pub step: Option<String>,
    /// The model's words are the reply.
    pub streams: bool,
    /// From then on its run goes on without it.
    pub until: Option<kernel::Millis>,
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
    /// A stored image, and what is asked about it.
    Picture {
        image: Locator,
        question: String,
    },
    Speech {
        text: String,
        voice: String,
        format: AudioFormat,
    },
}

#[derive(Debug)]
pub struct ToolJob {
    pub capability: String,
    pub traits: Traits,
    pub executor: Executor,
    /// What the executor's feature has prepared for it.
    pub part: Option<Part>,
    pub args: Value,
    /// The workspace of the conversation that began the work.
    pub workspace: String,
    pub files: Files,
    pub timeout_ms: u64,
    /// The stored text that a `read` of a locator is about, or the speech that a message carries.
    pub stored: Option<Locator>,
    pub confinement: Option<Confinement>,
    pub reach: Reach,

    pub secrets: Vec<Sealed>,

    /// The stamp that its file had when the model last saw it.
    pub seen: Option<String>,
    /// It was asked to go on beside its run.
    pub background: bool,
}

/// The folder that a call works in, and the checkpoints to make of it.
#[derive(Debug, Clone, Default)]
pub struct Files {
    /// Names the line of checkpoints of the workspace, which it is or is a copy of.
    pub branch: String,
    pub worktree: Option<String>,
    /// A checkpoint comes before the call.
    pub before: bool,
    /// The run's last one.
    pub latest: Option<kernel::GitOid>,
    pub after: Option<Changeable>,
    /// If outside text may be behind the call, the folders whose instructions it could change.
    pub doubted: Vec<String>,
}

/// What a call may change.
#[derive(Debug, Clone, PartialEq)]
pub enum Changeable {
    File(String),
    Anything,
    /// By a command in the background. Nobody can tell its changes from what others do meanwhile, so an undo must not take
    /// them, and only what is lost is looked for.
    AmongOthers,
}

#[derive(Debug)]
pub struct Confinement {
    /// Names the lasting `HOME`, which people with other rights do not share.
    pub private: String,
    pub environment: EnvironmentKind,
    pub readable: Vec<String>,
    pub writable: Vec<String>,
    pub network: Network,
    pub memory_bytes: u64,
    pub processes: u64,
    pub elsewhere: Option<Elsewhere>,
    pub time_zone: String,
    /// No guest is behind it, so its commits may bear the owner's name.
    pub is_owners: bool,
    /// Files that hold outside text.
    pub marked: Vec<std::path::PathBuf>,
}

/// The origins, or for a command the hosts, to which a call may go without asking anyone.
#[derive(Debug, Default)]
pub struct Reach {
    pub origins: Vec<String>,
    /// The origins that the owner named exactly. Only these open a private address.
    pub named: Vec<String>,
    /// These are refused, whatever covers them.
    pub denied: Vec<String>,
}

#[derive(Debug, Clone)]
#[expect(clippy::large_enum_variant, reason = "none is kept, so a box would only add an allocation")]
pub enum Report {
    Model { result: Result<Reply, AttemptFailure>, meter: Meter, first_us: Option<u64>, took_us: u64 },
    Tool { result: Result<ToolOutput, Failure>, took_us: u64 },
}

table! {
    pub struct Sealed in "secrets" {
        pub id: SecretId,
        pub name: String,
        pub sealed: Vec<u8>,
        pub set: Millis,
        /// If the value came from a sign-in, what it takes to renew it. This is sealed too.
        pub login: Option<Vec<u8>>,
    }
}

/// A value of a feature's own type, which the engine only carries.
pub type Part = Box<dyn std::any::Any + Send + Sync>;

/// What a step runs.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum ProgramRef {
    Default,
    Own(ArtifactId),
    /// By its file in `programs/fixed`.
    Fixed(&'static str),
}

impl ToolJob {
    /// Its files lie on another machine.
    pub fn is_far(&self) -> bool {
        self.confinement.as_ref().is_some_and(|it| it.environment == EnvironmentKind::Ssh)
    }

    pub fn part<T: 'static>(&self) -> Option<&T> {
        self.part.as_ref()?.downcast_ref()
    }

    pub fn take_part<T: 'static>(&mut self) -> Option<T> {
        self.part.take_if(|part| part.is::<T>())?.downcast().ok().map(|part| *part)
    }
}
