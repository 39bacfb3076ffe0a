//! How an agent comes to be and to change.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a family of runs is rooted in. The host binds it at the entrance, and no program has a say.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Person,
    /// An alarm, a schedule, a watch or a webhook, or the host's own upkeep of memory.
    Event,
    Maintenance,
    Learning,
}

/// Work on the agent itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum UndertakingKind {
    Birth,
    Migration,
    Repair,
    /// A round of the learner that a person has asked for.
    Study,
    /// A round of the learner that began by itself.
    Learning,
    /// A run that an event woke, and that went on to build, try or adopt. It counts as learning.
    Practice,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "LearningLevel")]
pub enum Level {
    Off,
    Low,
    Medium,
    High,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "LearningCaps")]
pub struct Caps {
    /// Between the starts of two rounds.
    pub gap_minutes: u32,
    pub day_usd: f64,
    pub day_tokens: u64,
    pub day_calls: u64,
    /// The candidates that one round may evaluate.
    pub branches: u32,
    /// Rounds at once.
    pub concurrency: u32,
    /// The length of one round.
    pub minutes: u32,
    /// Operations in flight at once, besides the evaluation that drives them.
    pub workers: u32,
}

impl Level {
    pub fn caps(self) -> Caps {
        let (gap_minutes, day_usd, day_tokens, day_calls, branches, concurrency, minutes, workers) =
            match self {
                Self::Off => return Caps::default(),
                Self::Low => (1440, 0.5, 1_000_000, 300, 2, 1, 30, 1),
                Self::Medium => (360, 1.5, 4_000_000, 800, 3, 1, 60, 2),
                Self::High => (60, 3.0, 10_000_000, 2000, 5, 2, 120, 4),
            };
        Caps { gap_minutes, day_usd, day_tokens, day_calls, branches, concurrency, minutes, workers }
    }
}

/// What one version of the program interface changed. Only the binary holds these, so no text can pass for one.
#[derive(Debug, Clone, PartialEq)]
pub struct Revision {
    pub version: u32,
    pub notes: Vec<Note>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "MigrationNote")]
pub struct Note {
    pub id: String,
    /// What differs, and what to do about it.
    pub text: String,
    pub optional: bool,
    pub deprecates: Option<Deprecation>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Deprecation {
    pub member: String,
    pub replacement: String,
    /// The version from which the declarations no longer have it. The host goes on serving it.
    pub until: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "MigrationState")]
pub enum ItemState {
    Open,
    /// The program needed no change.
    Satisfied,
    ToChange,
    Declined,
    Blocked,
    /// The change was checked and adopted.
    Verified,
}

impl ItemState {
    pub fn is_settled(self) -> bool {
        matches!(self, Self::Satisfied | Self::Declined | Self::Verified)
    }
}
