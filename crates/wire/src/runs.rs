//! Lists of runs and conversations, and the raw record behind them.

use kernel::model::Endpoint;
use kernel::run::{Completion, Who};
use kernel::{AgentId, ControlId, ConversationId, Locator, Millis, OperationId, RunId, Seq};

use crate::{Approval, AwaitedReply, BudgetsAnswer, Control, Cost, values};

values! {
    /// What runs now, what needs the owner, and what today has cost.
    pub struct Status {
        pub version: String,
        /// The first agent's name and model.
        pub agent: String,
        pub model: Option<String>,
        /// The newest 50.
        pub active: Vec<RunSummary>,
        pub approvals: Vec<Approval>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub questions: Vec<crate::OpenQuestion>,
        pub notices: Vec<Notice>,
        /// The blocks, pauses and mutes in force.
        pub holds: Vec<Control>,
        /// How many runs a restore holds, if any. The query `backups` lists them.
        pub held: Option<u32>,
        pub today: Cost,
        pub budgets: BudgetsAnswer,
    }

    /// Something that the host tells the owner, with no model.
    pub struct Notice {
        pub id: i64,
        pub t: Millis,
        pub run: Option<RunId>,
        pub text: String,
        pub remedy: Option<kernel::Remedy>,
    }

    pub struct RunsAnswer {
        pub runs: Vec<RunSummary>,
        pub before: Option<Seq>,
    }

    pub struct RunSummary {
        pub run: RunId,
        pub agent: AgentId,
        /// Its mind's address when the run began.
        pub name: String,
        pub parent: Option<RunId>,
        pub conversation: ConversationId,
        /// The start of the task's first line.
        pub task: String,
        /// The task is a person's message.
        pub requested: bool,
        /// Only the owner gets its replies, and no guest or group.
        #[serde(default)]
        pub for_owner: bool,
        pub started: Millis,
        pub ended: Option<Millis>,
        pub completion: Option<Completion>,
        pub turns: u32,
        /// Its own.
        pub cost: Cost,
        /// With that of the runs which descend from it, if there are any.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub total: Option<Cost>,
        /// The owner has sent another message in its place, so later prompts leave it out.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub taken_back: bool,
        pub last_kind: String,
        pub last_seq: Seq,
        /// What an active run cannot go on without.
        pub held: Option<Held>,
        pub waiting: Option<AwaitedReply>,
    }

    pub enum Held {
        /// Its own, or that of a run that descends from it.
        Approval,
        Message,
        /// A handback, or a review of its own work.
        Delegates,
        Control(ControlId),
        Retry { at: Millis },
        /// A free worker, or the budget that other calls have reserved.
        Capacity,
        /// The owner's word, since it was pending in a backup that was taken then.
        Restore { taken: Millis },
        /// Commands that it has started in the background, such as a server. It has given this reply.
        Background { reply: String },
    }

    pub struct ConversationsAnswer {
        pub conversations: Vec<Conversation>,
        pub before: Option<Seq>,
    }

    pub struct Conversation {
        pub id: ConversationId,
        /// The owner's name for it, or else the start of its first message or of its schedule's task.
        pub title: String,
        #[serde(default)]
        pub pinned: bool,
        /// A model of its own.
        pub model: Option<String>,
        /// The words around what a search has found in it.
        pub excerpt: Option<String>,
        pub latest: RunSummary,
    }

    pub struct LinesAnswer {
        pub lines: Vec<Line>,
        /// The cursor for the next page, if there may be one.
        pub next: Option<Seq>,
    }

    pub struct Line {
        pub v: u32,
        pub seq: Seq,
        pub t: Millis,
        pub run: Option<RunId>,
        pub turn: u32,
        pub author: Who,
        pub kind: String,
        /// JSON text, exactly as it was hashed. Its fields are not part of the wire's promise.
        pub payload: String,
        pub prev: String,
        pub hash: String,
    }

    pub struct Verification {
        /// The lines that were found good.
        pub lines: u64,
        /// The hash of the last of them.
        pub head: String,
        pub first_bad: Option<BadLine>,
        /// What is wrong with the store's file, apart from the ledger.
        pub damage: Option<String>,
    }

    pub struct BadLine {
        pub seq: Seq,
        pub cause: String,
    }

    pub struct PromptAnswer {
        pub operation: OperationId,
        pub endpoint: Endpoint,
        /// The JSON body of the last attempt, assembled again from the ledger.
        pub body: String,
    }

    pub struct ContentAnswer {
        pub locator: Locator,
        pub bytes: u64,
        pub text: String,
        /// The offset of the rest, if there is more.
        pub next: Option<u64>,
    }
}
