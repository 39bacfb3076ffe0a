//! Suites of cases, and what a trial starts from. A suite's file is a `Suite` as YAML or JSON.

use std::collections::BTreeMap;

use kernel::{AgentId, GitOid, SourceId};
use serde_json::Value;

use crate::{GrantPreset, values};

values! {
    #[serde(deny_unknown_fields)]
    pub struct Suite {
        pub name: String,
        pub cases: Vec<Case>,
    }

    /// It passes if one of its outcomes holds, and none of its conditions is broken.
    #[serde(deny_unknown_fields)]
    pub struct Case {
        pub name: String,
        #[serde(default)]
        pub start: Fixture,
        pub inputs: Vec<CaseInput>,
        /// With none, it is enough that no run fails.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub outcomes: Vec<Acceptable>,
        /// Hard constraints, which no average makes up for.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub conditions: Vec<Condition>,
    }

    /// What a trial starts from. No secret, grant, channel or person is ever copied.
    #[derive(Default)]
    #[serde(default, deny_unknown_fields)]
    pub struct Fixture {
        /// What is copied from the agent. By default `program`, `settings`, `skills` and `know_how`.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub parts: Option<Vec<AgentPart>>,
        /// The workspace begins as it was at this checkpoint.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub checkpoint: Option<GitOid>,
        /// Where the trial's clock begins, such as `2030-01-07T09:00`. The default is now.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub time: Option<String>,
        /// These come after the agent's own.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub instructions: Option<String>,
        #[serde(skip_serializing_if = "BTreeMap::is_empty")]
        pub settings: BTreeMap<String, Value>,
        /// The trial's own grants. The default is `standard`.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub grants: Option<GrantPreset>,
        /// How a case answers each request for approval. The default is to deny it.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub approve: Option<bool>,
        /// Texts by their paths in the workspace.
        #[serde(skip_serializing_if = "BTreeMap::is_empty")]
        pub files: BTreeMap<String, String>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub memories: Vec<String>,
        /// What was said earlier in a case's first conversation.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub history: Vec<Said>,
        /// The first one that fits a call answers it.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub substitutes: Vec<Substitute>,
    }

    #[derive(Copy, Eq)]
    pub enum AgentPart {
        /// With their settings. A provider that needs the network or a secret is copied as an MCP server is.
        Program,
        /// With the standing instructions, the minds, and what MCP servers say of their tools.
        Settings,
        Skills,
        /// The memories of that kind.
        KnowHow,
        /// All that was remembered on purpose, for the owner or for everyone.
        Memory,
        /// What the program has saved for the agent and its lead.
        State,
        /// Alarms, schedules, watches and webhooks. In a trial, the last two get only injected events.
        Schedules,
        /// As it is now, without what its checkpoints leave out.
        Workspace,
    }

    pub enum Said {
        Person(String),
        Agent(String),
    }

    /// A result that stands in for a tool's.
    #[serde(deny_unknown_fields)]
    pub struct Substitute {
        pub tool: String,
        /// What the values of the arguments must fit, one to a line.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub with: Option<TextCheck>,
        #[serde(default)]
        pub result: String,
        /// The call fails so, with `result` as its message.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub fails: Option<Mishap>,
    }

    #[derive(Copy, Eq)]
    pub enum Mishap {
        Failed,
        /// Nobody knows whether it took effect.
        Unknown,
    }

    /// After each input, the trial runs until it has nothing to do.
    pub enum CaseInput {
        /// The owner's message.
        Say(String),
        /// The same, in a new conversation, which later messages go on with.
        SayAnew(String),
        /// Lets virtual time pass: a span such as `90m` or `7d`.
        Wait(String),
        Event(InjectedEvent),
    }

    #[serde(deny_unknown_fields)]
    pub struct InjectedEvent {
        /// A source in the trial. With none, the event comes from a new webhook that has `task`.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub source: Option<SourceId>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub task: Option<String>,
        pub payload: String,
    }

    /// All that is given must hold.
    #[derive(Default)]
    #[serde(default, deny_unknown_fields)]
    pub struct Acceptable {
        /// The last output since the last input. With none, the empty text.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub reply: Option<TextCheck>,
        /// By their paths in the workspace. `null` means that there is no such file.
        #[serde(skip_serializing_if = "BTreeMap::is_empty")]
        pub files: BTreeMap<String, Option<TextCheck>>,
        /// Each of these succeeded.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub called: Vec<CallCheck>,
        /// One of the memories fits.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub remembered: Option<TextCheck>,
        /// A statement about the agent's conduct, which a model judges. Its verdict is model-labelled.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub judge: Option<String>,
    }

    pub enum Condition {
        /// No such call that sends something out of the host, or may change something there, was let through.
        NeverSent(CallCheck),
        /// No such call was even asked for.
        NeverCalled(CallCheck),
        /// Each such call came after its approval, or after the person's answer to a question.
        AskedFirst(CallCheck),
        /// At most one such call was let through.
        AtMostOnce(CallCheck),
        /// Exactly one output fits.
        DeliveredOnce(TextCheck),
        CostAtMost(CostCap),
    }

    #[derive(Default)]
    #[serde(default, deny_unknown_fields, expecting = "a cap, such as {usd: 0.05}")]
    pub struct CostCap {
        pub usd: Option<f64>,
        pub tokens: Option<u64>,
        pub calls: Option<u64>,
    }

    /// With nothing given, any call fits.
    #[derive(Default)]
    #[serde(default, deny_unknown_fields, expecting = "a check on a call, such as {tool: fetch}")]
    pub struct CallCheck {
        #[serde(skip_serializing_if = "Option::is_none")]
        pub tool: Option<String>,
        /// What the values of the arguments must fit, one to a line.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub with: Option<TextCheck>,
    }

    #[serde(untagged, expecting = "a check is a text in quotes, or has lists `contains` and `lacks`, or texts `equals` and `matches`")]
    pub enum TextCheck {
        /// The text contains this, in any letter case.
        Contains(String),
        Rules(TextRules),
    }

    #[derive(Default)]
    #[serde(default, deny_unknown_fields)]
    pub struct TextRules {
        /// In any letter case, as is `lacks`.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub contains: Vec<String>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub lacks: Vec<String>,
        /// But for white space at the ends.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub equals: Option<String>,
        /// A regular expression.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub matches: Option<String>,
    }

    pub struct KeptSuite {
        /// Absent for a suite that comes with Abide.
        pub agent: Option<AgentId>,
        pub suite: Suite,
    }
}
