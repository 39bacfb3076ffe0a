//! The names that nearly every rule uses.

pub use kernel::authority::{Need, Right};
pub use kernel::capability::{Effect, Offer, WorksOn};
pub use kernel::executor::Executor;
pub use kernel::record::{Place, Record};
pub use kernel::run::{Completion, Speaker, Who};
pub use kernel::{
    AgentId, ArtifactId, Code, ConversationId, Failure, GrantId, Locator, Millis, MindId, OperationId,
    Remedy, RunId, Scope, Seq, SourceId, StepId, Things, fail,
};
pub use serde::{Deserialize, Serialize};
pub use serde_json::{Value, json};

pub use crate::sql::json;
pub use crate::{Db, Lines, Result, table};
