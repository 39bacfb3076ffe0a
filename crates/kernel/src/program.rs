//! What passes between the host and a program. `programs/abide.d.ts` declares the same for TypeScript.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::capability::Effect;
use crate::model::{Effort, Stop, Usage};
use crate::run::{Purpose, Speaker};
use crate::{
    AgentId, ConcernId, ConversationId, EpisodeId, Failure, Millis, MindId, OperationId, RequestId, RunId,
    StepId,
};

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Context {
    pub step: StepId,
    pub attempt: u32,
    pub now: Millis,
    pub deadline: Millis,
    pub agent: AgentContext,
    pub mind: MindId,
    pub address: String,
    /// The addresses of the other minds, without those that were made for delegates.
    pub others: Vec<String>,
    pub run: RunId,
    pub request: Option<RequestId>,
    pub episode: Option<EpisodeId>,
    /// The model calls that are left to a request that has not been accepted.
    pub calls_left: Option<u32>,
    pub concerns: Vec<ConcernContext>,
    /// What this run has asked, and has had no answer to.
    pub question: Option<String>,
    /// The address whose reply this run waits for.
    pub awaiting: Option<String>,
    /// A handback is still to come.
    pub delegating: bool,
    pub remembers: bool,
    pub guests: Vec<String>,
    pub conversation: ConversationContext,
    pub program: String,
    pub model: Option<ModelContext>,
    pub tools: Vec<ToolContext>,
    /// The labels of the MCP servers. Their tools are in the catalogue, and not in `tools`.
    pub servers: Vec<String>,
    pub skills: Vec<SkillContext>,
    pub inputs: Vec<Input>,
    pub in_flight: Vec<OperationId>,
    pub background: Vec<OperationId>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ConcernContext {
    pub id: ConcernId,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct EventContext {
    pub source: String,
    pub epoch: u32,
    pub sequence: u64,
    #[serde(rename = "type")]
    pub kind: String,
    pub occurred: Option<Millis>,
    pub received: Millis,
    pub payload: String,
    /// What its source was made for.
    pub task: String,
}

/// Where a run is, and what it can use there.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Situation {
    pub time_zone: String,
    pub chat: Option<Chat>,
    /// Only the owner reads its replies.
    pub owner: bool,
    pub delegated: bool,
    /// Absent for a run that may not be told it.
    pub profile: Option<Vec<Fact>>,
    pub commands: Commands,
    /// The tools of the context that are not set up, not allowed or of no use here.
    pub unusable: Vec<String>,
    pub functions: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Chat {
    pub service: String,
    pub group: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Fact {
    pub id: crate::MemoryId,
    pub text: String,
}

/// What commands may do outside the workspace.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Commands {
    pub network: Option<crate::authority::Mode>,
    pub readable: Vec<String>,
    pub writable: Vec<String>,
    /// The usual things that they cannot do on this machine.
    pub lacks: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct AgentContext {
    pub id: AgentId,
    pub name: String,
    pub instructions: String,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ConversationContext {
    pub id: ConversationId,
    /// The number of entries, with the messages among this step's inputs.
    pub length: u32,
    /// The owner's date when it began. Unlike today's, it leaves a cached prefix as it is.
    pub began: String,
    /// How often a right behind something that it has read was withdrawn.
    pub withdrawals: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ModelContext {
    pub name: String,
    pub context_tokens: u32,
    pub max_output: u32,
    pub native_tools: bool,
    pub compact_tokens: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct SkillContext {
    pub name: String,
    pub description: String,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ToolContext {
    pub name: String,
    /// It is meant to be in every request, not only in the catalogue.
    pub always: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Input {
    Message {
        text: String,
        from: Speaker,
        entry: u32,
    },
    /// A batch. `entry` holds it as one message.
    Events {
        events: Vec<EventContext>,
        entry: u32,
    },
    /// The person asked for the conversation to be compacted.
    Compact,
    Result(OperationResult),
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct OperationResult {
    pub operation: OperationId,
    pub key: String,
    #[serde(flatten)]
    pub outcome: Outcome,
    /// Those of the readings that it relied on which give something else now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changed: Option<Vec<Changed>>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Changed {
    pub operation: OperationId,
    /// What the same reading gives now.
    #[serde(flatten)]
    pub now: Outcome,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Outcome {
    Reply { text: String, stop: Stop, used: Option<Usage>, proposals: Vec<Proposed>, entry: Option<u32> },
    Output { text: String, exit_code: Option<i32>, revision: Option<String> },
    Failure(Failure),
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Proposed {
    /// It was cut off or is not JSON, and the host will refuse it.
    pub malformed: bool,
    pub name: String,
    pub args: Value,
    /// Absent when no tool has that name.
    pub effect: Option<Effect>,
}

/// How a step ends. It commits whole or not at all.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Continuation {
    #[serde(default)]
    pub state: Vec<StateChange>,
    #[serde(default)]
    pub requests: Vec<Request>,
    #[serde(default)]
    pub outputs: Vec<String>,
    #[serde(default)]
    pub remarks: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assertions: Vec<Assertion>,
    pub note: Option<String>,
    pub next: Next,
}

/// What the agent now believes, to be kept as a memory.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Assertion {
    pub text: String,
    /// The ids of memories, of materials, and of this conversation's operations that have succeeded.
    #[serde(default)]
    pub evidence: Vec<String>,
    pub until: Option<Millis>,
    /// The memory that it corrects.
    pub replaces: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StateChange {
    pub scope: StateScope,
    pub key: String,
    /// Null removes the key.
    #[serde(default)]
    pub value: Value,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StateScope {
    Run,
    Conversation,
    Mind,
    Agent,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Next {
    /// Until all of these have settled, or a message arrives. Each is a request key or an operation id.
    Wait(Vec<String>),
    Listen(Source),
    Finish(Finish),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Message,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finish {
    Done,
    Failed(String),
    /// It declines the request, and the person is given this reason.
    Refused(String),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub key: String,
    /// What must settle first: keys of this step's requests, or operation ids.
    #[serde(default)]
    pub after: Vec<String>,
    /// Takes the person's request on as an episode, if it is not one yet. Nothing acts before that.
    #[serde(default)]
    pub accept: bool,
    /// Calls that only read. They are made again when this one has ended, and its result says which have changed.
    #[serde(default, rename = "reliesOn", skip_serializing_if = "Vec::is_empty")]
    pub relies_on: Vec<OperationId>,
    #[serde(flatten)]
    pub work: Work,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Work {
    Model(ModelCall),
    Tool {
        name: String,
        args: Value,
    },
    /// One call that a model proposed. Its result goes back to the model with that reply.
    Proposal {
        entry: u32,
        index: u32,
    },
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ModelCall {
    pub instructions: String,
    /// Calls of this conversation whose output follows the instructions.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub appended: Vec<OperationId>,
    pub blocks: Vec<Block<String>>,
    #[serde(default)]
    pub tools: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub must_call: Vec<String>,
    #[serde(default)]
    pub purpose: Purpose,
    pub output: Option<Value>,
    pub max_output: Option<u32>,
    pub effort: Option<Effort>,
    /// A configured model's name. The default is the agent's.
    pub model: Option<String>,
}

/// A piece of a prompt. `T` is the text as a program gives it, or its locator in the ledger.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Block<T> {
    /// The conversation's entries from `from` up to, but not including, `to`.
    Entries {
        from: u32,
        to: u32,
    },
    /// The same entries, with a note in place of each long result of a tool.
    Brief {
        from: u32,
        to: u32,
    },
    /// The same entries as one plain text, with long pieces cut to fit `bytes`.
    Excerpt {
        from: u32,
        to: u32,
        bytes: u32,
    },
    Text(T),
    /// The hits of a `recall`. The host turns it into text, so no recorded prompt has one.
    Found(OperationId),
}
