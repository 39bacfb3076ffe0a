//! Work that an agent has taken on.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EpisodeState {
    Open,
    /// Every responsibility was closed by a recorded fact.
    Done,
    Withdrawn,
    Lapsed,
    /// All that was open went to another episode.
    HandedOver,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Duty {
    /// Closed when its file is written, or is read after a command has run.
    Make,
    /// Closed when its source's event arrives, or its file or address is read.
    Observe,
    /// Closed when a message is known to have been delivered: after its source's event, if it has one.
    Deliver,
}
