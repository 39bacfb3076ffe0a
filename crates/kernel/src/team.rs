//! How minds work together: signals, delegation and tasks.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SignalKind {
    /// It reaches a live run of its recipient, or starts one.
    #[default]
    Message,
    /// It wakes nobody, and is read by the recipient's next run.
    Note,
    /// A delegate's last word. Only the host sends one.
    Handback,
}

/// Where a signal went when it was sent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Landing {
    /// Into a live run.
    Delivered,
    Queued,
    /// It started a run.
    Knocked,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReplyEnd {
    Reply,
    Timeout,
    /// The run was steered or ended, or the one that it waited for ended.
    Left,
}

/// What a delegate may do, and what its work must pass. The host enforces all four.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RunPolicy {
    pub mode: RunMode,
    pub write: WritePolicy,
    pub admit: Admit,
    pub landing: WorkLanding,
}

/// From the narrowest to the widest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunMode {
    /// It reads and answers, and does not act.
    Chat,
    /// It acts, in a worktree of its own.
    #[default]
    Work,
}

/// From the narrowest to the widest. What a command changes beyond it is discarded.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WritePolicy {
    None,
    /// New files only.
    Create,
    #[default]
    Full,
}

/// What a handback needs.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Admit {
    /// The delegate's own word.
    #[default]
    Standing,
    /// This command exits with 0 in its worktree.
    Check(String),
    /// Another mind approves.
    Review,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WorkLanding {
    /// The work is merged.
    #[default]
    Ordinary,
    /// The work stays on its branch.
    Experiment,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum HandbackNote {
    /// `verified_by` is `standing`, `check`, or the address of the mind that reviewed it.
    Finished {
        verified_by: String,
    },
    Stopped {
        because: String,
    },
}

/// A task's number: dotted positive numbers, such as `3.1`. It is unique in its home.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct NodeId(pub String);

impl TryFrom<String> for NodeId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let positive =
            |part: &str| part.parse::<u32>().is_ok_and(|number| number > 0 && number.to_string() == part);
        match text.len() <= 128 && text.split('.').all(positive) {
            true => Ok(Self(text)),
            false => Err("a task's number is positive numbers with dots between them, such as 3.1"),
        }
    }
}

impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TaskState {
    /// For its time, for the tasks that it comes after, or for its own parts.
    Waiting,
    Ready,
    Claimed,
    /// The run that claimed it ended without finishing it. It can be claimed again.
    Stopped,
    Finished,
    Dropped,
}
