//! The payloads of ledger lines.
//!
//! A payload holds accounting only. What people, models and tools wrote is named by a [`Locator`],
//! so that it can be erased while the chain still verifies.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::authority::{Decision, Need, Question, Terms};
use crate::capability::{Effect, RenderIntent, ShellUse};
use crate::control::ControlAction;
use crate::episode::{Duty, EpisodeState};
use crate::isolation::EnvironmentKind;
use crate::media::Picture;
use crate::memory::{Match, ProviderKind};
use crate::model::{Effort, Endpoint, Omission, Stop, Usage};
use crate::price::Price;
use crate::program::Block;
use crate::run::{Completion, FrozenNames, Purpose, Speaker, Timing, Who};
use crate::skill::{self, Shelf, Verdict};
use crate::team::{Landing, NodeId, ReplyEnd, SignalKind};
use crate::{
    AgentId, ArtifactId, ChannelId, Code, ConcernId, ControlId, ConversationId, EpisodeId, GitOid, GrantId,
    Locator, MaterialId, MemoryId, Millis, MindId, OperationId, PersonId, ProviderId, RequestId, RunId,
    Scope, SecretId, Seq, SignalId, SourceId, StepId, SubscriptionId, UsdMicros,
};

/// A variant's name is the line's kind.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[rustfmt::skip]
pub enum Record {
    HomeCreated { time_zone: String },
    AgentSet { agent: AgentId, name: String, instructions: Locator, workspace: String, #[serde(default, skip_serializing_if = "Option::is_none")] public: Option<Locator> },
    /// What it has of its own.
    ConversationSet { conversation: ConversationId, workspace: Option<String>, model: Option<String> },
    ConversationLabelled { conversation: ConversationId, title: Option<Locator>, pinned: bool },
    /// That run, and those after it in its conversation, are left out of later prompts.
    RunsTakenBack { from: RunId },
    MindSet { mind: MindId, agent: AgentId, name: String, instructions: Option<Locator> },
    /// An agent or a mind.
    Removed { scope: Scope },
    CandidateWritten { agent: AgentId, source: Locator },
    BuildEnded { candidate: Seq, artifact: Option<ArtifactId>, report: Locator },
    /// With no artifact, the program is removed.
    ProgramAdopted { holder: Scope, name: String, artifact: Option<ArtifactId> },
    ProgramRolledBack { adoption: Seq },
    ProgramBound { holder: Scope, name: String, artifact: Option<ArtifactId> },
    ArtifactTrusted { agent: AgentId, artifact: ArtifactId, need: Need, trusted: bool },
    PublisherTrusted { agent: AgentId, name: String, need: Need, trusted: bool },
    StateConverted { agent: AgentId, key: String, version: u32, values: u32 },
    StateEdited { agent: AgentId, key: String },
    DefaultFollowed { agent: AgentId, revision: String },
    BirthRegistered { agent: AgentId, description: Locator },
    BirthForgone { agent: AgentId },
    /// `terms` is what its program is told, as JSON.
    Undertaken { kind: crate::growth::UndertakingKind, terms: Locator },
    ProgramBroke { agent: AgentId, artifact: ArtifactId, cause: Locator },
    ItemMarked { agent: AgentId, program: String, version: u32, item: String, state: crate::growth::ItemState },
    ChangeLearned { agent: AgentId, change: Locator, before: Option<Locator> },
    ChangeUndone { change: Seq },
    SettingChanged { scope: Scope, key: String, value: Option<Value> },
    ModelSet { name: String, endpoint: Endpoint, key: Option<String> },
    ModelRemoved { name: String },
    PriceSet { name: String, price: Option<Price> },
    PricesImported { models: u32 },

    RequestOpened { request: RequestId, conversation: ConversationId, text: Locator },
    RequestAccepted { request: RequestId, episode: EpisodeId },
    RequestClosed { request: RequestId, outcome: RequestOutcome },
    RunStarted(RunStarted),
    SteerReceived { source: Speaker, from: Option<String>, text: Locator },
    StepCommitted { step: StepId, program: String, inputs: Vec<i64>, read: Option<Locator>, note: Option<Locator> },
    StepFailed { step: StepId, attempt: u32, error: Fault },
    InputsSetAside { inputs: Vec<i64> },
    OutputDelivered { text: Locator },
    OutputQueued { text: Locator, channel: ChannelId },
    OutputWithheld { text: Locator, control: ControlId },
    /// The host's own words to whoever waits for the run.
    Remarked { text: Locator, waiting: bool, #[serde(default, skip_serializing_if = "Option::is_none")] remedy: Option<Locator> },
    RunMarked { operation: Option<OperationId> },
    RunEnded {
        completion: Completion,
        reply: Option<Locator>,
        reason: Option<Locator>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        code: Option<Code>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        remedy: Option<Locator>,
    },

    ToolCalled(ToolCalled),
    OperationAdmitted { operation: OperationId, capability: String, arguments: Locator, grants: Vec<GrantId> },
    OperationEntered(OperationEntered),
    AttemptFailed { operation: OperationId, attempt: u32, error: Fault, retry_at: Millis },
    ToolResult(ToolResult),
    /// With no operation, a person has sent it.
    ImageStored { operation: Option<OperationId>, image: Locator, picture: Picture },
    /// What a call that has a model make an image has cost.
    ImageCharged { operation: OperationId, charge: Charge },
    ModelCalled(ModelCalled),
    ModelFailed(ModelFailed),
    ModelReturned(ModelReturned),

    ApprovalRequested { operation: OperationId, questions: Vec<Question> },
    /// `decision` is absent when the operation ended, or the grants changed, before anyone answered.
    ApprovalResolved { operation: OperationId, decision: Option<Decision> },
    /// `parent` is the grant that a delegate's is a part of.
    GrantGiven { grant: GrantId, terms: Terms, #[serde(default, skip_serializing_if = "Option::is_none")] parent: Option<GrantId> },
    GrantRevoked { grant: GrantId },
    SecretSet { secret: SecretId, name: String },
    SecretRevoked { secret: SecretId, name: String },
    SecretUsed { secret: SecretId, name: String, operation: OperationId, receiver: String, target: String },
    ControlAccepted { control: ControlId, target: Scope, action: ControlAction, reason: Option<Locator>, grant: Option<GrantId> },
    RunControlled { control: ControlId, action: ControlAction },
    ControlStopped { control: ControlId, at: Millis },
    ControlCleaned { control: ControlId },
    ControlLifted { control: ControlId },
    /// An auditor's. It controls nothing.
    FindingFiled { target: Scope, text: Locator, suggests: Option<ControlAction> },
    OwnerTold { text: Locator, #[serde(default, skip_serializing_if = "Option::is_none")] remedy: Option<Locator> },
    NoticeDismissed { notice: i64 },
    BackedUp { path: String, taken: Millis },
    /// Nothing is known of the time from `taken` to this line.
    Restored { taken: Millis },
    /// The owner has decided about a family that a restore held.
    HoldEnded { released: bool },
    TracesAuthorised { secret: SecretId, target: String },

    SourceSet { source: SourceId, epoch: u32, trigger: Locator, task: Locator },
    SourcePaused { source: SourceId, paused: bool },
    SourceWatching { source: SourceId },
    SourceRemoved { source: SourceId },
    Subscribed { subscription: SubscriptionId, source: SourceId, conversation: ConversationId },
    Unsubscribed { subscription: SubscriptionId },
    /// `key` is a digest. `cause` is the run whose work made the event, if one did.
    EventRecorded { source: String, key: String, payload: Locator, cause: Option<RunId>, conflict: bool },
    EventsDelivered { events: Vec<i64> },
    EventsExpired { events: Vec<i64> },
    FiringEnded { event: Seq, conversation: ConversationId, outcome: crate::event::FiringOutcome },

    EpisodeOpened { episode: EpisodeId, purpose: Locator, parent: Option<EpisodeId> },
    ResponsibilityTaken { episode: EpisodeId, duty: Duty, what: Locator, source: Option<SourceId> },
    /// `fact` is the line that closes it. With none, it is withdrawn.
    ResponsibilityClosed { responsibility: i64, fact: Option<i64> },
    EpisodeOffered { episode: EpisodeId, responsibilities: Vec<i64>, to: ConversationId },
    EpisodeClosed { episode: EpisodeId, state: EpisodeState, reason: Option<Locator> },
    ConcernSet { concern: ConcernId, text: Option<Locator> },
    QuestionAsked { text: Locator, until: Millis },
    OperationDetached { operation: OperationId },

    SignalEnqueued(SignalEnqueued),
    SignalLanded { signal: SignalId, operation: OperationId, landing: Landing },
    SignalConsumed { signal: SignalId },
    SignalWaitStarted { on: String, until: Millis },
    SignalWaitEnded { by: ReplyEnd },
    /// The first line of a delegate's run after its start.
    Delegated { policy: Locator, worktree: Option<String> },
    /// The folder as it was before the run first changed it.
    CheckpointOpened { oid: GitOid },
    CheckpointCommitted { oid: GitOid },
    TokenCreated { name: String, scope: String, person: Option<PersonId>, agent: Option<AgentId> },
    TokenRevoked { name: String },
    /// A browser gets notifications from now on, or no longer. `key` is its public key.
    DeviceSet { key: String, notified: bool },
    PersonAdded { person: PersonId, name: Locator },
    Remembered { memories: Vec<(MemoryId, Locator)> },
    MemoryRevised { memory: MemoryId, revision: u32, text: Locator },
    MaterialAdded { material: MaterialId, source: Locator },
    MaterialRevised { material: MaterialId, revision: u32, fragments: Vec<Locator> },
    ProviderAdded { provider: ProviderId, name: String, kind: ProviderKind, agent: Option<AgentId>, public_only: bool },
    ProviderRemoved { provider: ProviderId },
    Embedded { operation: OperationId, charge: Charge },
    /// What a search returned to its caller.
    Retrieved(Retrieved),
    /// Which of those hits went to a model, each as its source and fragment.
    RetrievalGiven { operation: OperationId, hits: Vec<(String, u32)> },
    /// The ids of memories, materials, conversations or people.
    Erased { what: Vec<String> },
    /// Some of this run's text went with the erasure of that line.
    TextErased { by: Seq },
    /// The owner has taken what lies there as their own.
    FilesAccepted { path: Locator },
    ErasureEnded { began: Seq },
    ChangesDiscarded { count: u32 },
    SpeechPlayed { operation: OperationId, ms: u32, whole: bool },
    TaskAdded { node: NodeId, episode: EpisodeId, title: Locator, after: Vec<NodeId> },
    TaskClaimed { node: NodeId },
    TaskFinished { node: NodeId, evidence: Locator },
    TaskStopped { node: NodeId },
    TaskDropped { node: NodeId },
    PlanResumed { episode: EpisodeId },

    ServerSet { label: String, config: Locator },
    ServerRemoved { label: String },
    ToolsListed { label: String, new: u32, changed: u32, removed: u32 },
    ServerAsked { label: String, text: Locator, form: Locator },
    /// `accepted` is absent when the question was withdrawn.
    ServerAnswered { question: i64, accepted: Option<bool> },

    /// `from` is what the owner installed it from. With none, it was found on an outside shelf.
    SkillShelved { name: String, digest: String, shelf: Shelf, from: Option<Locator> },
    SkillRemoved { name: String, shelf: Shelf },
    SkillAudited { name: String, digest: String, verdict: Verdict, findings: Locator },
    /// Also when what cannot be loaded from it changes.
    ShelfSet { path: String, unloadable: Locator },
    ShelfRemoved { path: String },

    ChannelSet { channel: ChannelId, name: String, kind: String },
    ChannelRouted { channel: ChannelId, agent: Option<AgentId> },
    ChannelPaused { channel: ChannelId, paused: bool },
    ChannelRemoved { channel: ChannelId },
    ChannelListening { channel: ChannelId, secret: SecretId },
    AccountPaired { channel: ChannelId, account: Locator, person: Option<PersonId>, paired: bool },
    EffectSettled { operation: OperationId, applied: bool },

    TrialCreated { trial: crate::TrialId, agent: AgentId },
    TrialKept { trial: crate::TrialId, kept: bool },
    TrialDeleted { trial: crate::TrialId },
    /// With no cases, it is removed.
    SuiteSet { agent: AgentId, name: String, cases: Vec<Locator> },
    /// `change` and `baseline` are digests. `terms` has the rules and the cases, as JSON.
    EvaluationStarted { evaluation: crate::EvaluationId, change: Option<String>, baseline: String, terms: Locator },
    CaseAttempted { evaluation: crate::EvaluationId, case: u32, candidate: bool, passed: bool, attempt: Locator },
    EvaluationConcluded { evaluation: crate::EvaluationId, verdict: String, conclusion: Locator },
    ChangeAdopted { agent: AgentId, change: String },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RequestOutcome {
    Answered,
    Refused,
    Withdrawn,
    Lapsed,
    Failed,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunStarted {
    pub agent: AgentId,
    pub conversation: ConversationId,
    pub request: Option<RequestId>,
    pub task: Locator,
    pub dispatched_by: Who,
    pub effort: Option<Effort>,
    pub names: FrozenNames,
    pub parent: Option<RunId>,
    /// The name, digest and shelf of each skill that it has pinned, as JSON.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skills: Option<Locator>,
    /// For a person's message, how many entries its conversation had before it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entry: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SignalEnqueued {
    pub signal: SignalId,
    pub from: String,
    pub to: String,
    pub kind: SignalKind,
    pub text: Locator,
    /// A `HandbackNote`, as JSON.
    pub handback: Option<Locator>,
}

/// A failure as the ledger holds it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    pub code: Code,
    /// The whole failure, as JSON.
    pub detail: Locator,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolCalled {
    pub operation: OperationId,
    pub tool: String,
    /// The name that a `call` gave.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reached: Option<String>,
    pub subject: Option<Locator>,
    pub arguments: Locator,
    /// Absent when no tool has that name.
    pub effect: Option<Effect>,
    pub render: RenderIntent,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skill: Option<skill::Use>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OperationEntered {
    pub operation: OperationId,
    pub attempt: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub environment: Option<EnvironmentKind>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reuse: Option<Reuse>,
    /// The model that this attempt goes to, with the output cap that it sends.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<(String, Endpoint)>,
    /// What this attempt leaves out of its prompt.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub omitted: Vec<Omission>,
}

/// Where a result came from, when the operation did not do the work itself.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reuse {
    Shared(OperationId),
    Cached(OperationId),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolResult {
    pub operation: OperationId,
    /// What the caller reads. For a failure, its code and message.
    pub output: Locator,
    /// The untouched original, if `output` is shortened.
    pub pinned: Option<Locator>,
    pub error: Option<Fault>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remedy: Option<Locator>,
    pub exit_code: Option<i32>,
    pub shell: Option<ShellUse>,
    pub took_us: Option<u64>,
    pub timing: Timing,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ModelCalled {
    pub operation: OperationId,
    pub model: String,
    pub purpose: Purpose,
    pub prompt: Prompt,
}

/// What went to a model, by reference.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Prompt {
    pub conversation: ConversationId,
    pub instructions: Locator,
    /// Each follows the instructions on a new line.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub appended: Vec<Locator>,
    /// The tool contracts, as JSON.
    pub tools: Locator,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub must_call: Vec<String>,
    pub blocks: Vec<Block<Locator>>,
    pub output: Option<Locator>,
    pub effort: Option<Effort>,
    /// It is filled in for each attempt, from [`OperationEntered`].
    #[serde(skip)]
    pub omitted: Vec<Omission>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ModelFailed {
    pub operation: OperationId,
    pub attempt: u32,
    pub error: Fault,
    /// Absent when the attempt certainly cost nothing.
    pub charge: Option<Charge>,
    /// Absent when there will be no other attempt.
    pub retry_at: Option<Millis>,
    pub timing: Timing,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ModelReturned {
    pub operation: OperationId,
    pub attempt: u32,
    /// The reply's parts, as JSON.
    pub parts: Locator,
    pub stop: Stop,
    pub answered_by: Option<String>,
    pub raw_usage: Option<Value>,
    pub charge: Charge,
    pub first_us: Option<u64>,
    pub took_us: u64,
}

/// What one attempt cost.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Charge {
    pub agent: AgentId,
    pub model: String,
    /// The owner's date when the attempt began.
    pub day: String,
    /// Absent when nobody reported it. `tokens` is then an estimate.
    pub usage: Option<Usage>,
    pub tokens: u64,
    /// Absent when the model has no known price.
    pub usd: Option<UsdMicros>,
    /// What it has then counted against limits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assumed: Option<UsdMicros>,
    /// Its cost does not rest on tokens: it was stated, or is that of audio.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub exact: bool,
    /// The input tokens that were reserved. Beside `usage`, that corrects later estimates.
    #[serde(default)]
    pub expected: u64,
    /// An estimate of what the vendor's cache has saved. It is negative for a call that mostly wrote to it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub saved: Option<UsdMicros>,
}

impl Charge {
    pub fn is_estimate(&self) -> bool {
        self.usage.is_none() && !self.exact
    }
}

impl Record {
    /// The line's kind and payload.
    pub fn split(&self) -> (String, String) {
        let json = serde_json::to_string(self).expect("a record has only string keys");
        let (kind, payload) =
            json[2..json.len() - 1].split_once("\":").expect("a record is {\"kind\":payload}");
        (kind.to_owned(), payload.to_owned())
    }

    pub fn join(kind: &str, payload: &str) -> serde_json::Result<Self> {
        serde_json::from_str(&format!("{{\"{kind}\":{payload}}}"))
    }

    pub fn charge(&self) -> Option<&Charge> {
        match self {
            Self::ModelReturned(returned) => Some(&returned.charge),
            Self::ModelFailed(failed) => failed.charge.as_ref(),
            Self::Embedded { charge, .. } | Self::ImageCharged { charge, .. } => Some(charge),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Retrieved {
    pub operation: OperationId,
    pub hits: Vec<Match>,
    /// What each provider did.
    pub providers: Locator,
}

/// Where a line belongs, and who wrote it.
#[derive(Debug, Clone, PartialEq)]
pub struct Place {
    pub run: Option<RunId>,
    /// The turn of that run; 0 before the first.
    pub turn: u32,
    pub author: Who,
}

impl Place {
    pub fn home(author: Who) -> Self {
        Self { run: None, turn: 0, author }
    }
}
