//! The ways to stop or hold work.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ControlAction {
    /// Drops the model call in flight and gives the run the reason to consider. Tools go on.
    ShiftAttention,
    /// Stops the work in flight. The run keeps its goal, and goes on at the next message.
    Interrupt,
    /// Stops the work in flight and ends the run.
    Abort,
    /// Stops the work in flight, and refuses new work until it is lifted.
    Block,
    /// Stops the work in flight, and keeps new messages waiting until it is lifted.
    Pause,
    /// Withholds replies until it is lifted. Work goes on.
    Mute,
}

impl ControlAction {
    /// Whether it holds until it is lifted.
    pub fn lasts(self) -> bool {
        matches!(self, Self::Block | Self::Pause | Self::Mute)
    }
}
