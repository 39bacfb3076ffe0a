//! What makes events.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Millis;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Trigger {
    /// Once. If the host is down then, as soon as it is back.
    Alarm { at: Millis },
    Schedule {
        /// Five fields: minute, hour, day of the month, month, day of the week. Or an even pace that no such line
        /// keeps, as `@every 45m` or `@every 5h`, which is counted from `starts`.
        cron: String,
        /// The default is the owner's.
        time_zone: Option<String>,
        /// It does not fire before this.
        starts: Option<Millis>,
        /// Firings that were missed while the host was down become one late firing, unless this is set.
        #[serde(default)]
        skip_missed: bool,
        /// A command to run at each firing. The agent wakes only if its output has changed.
        check: Option<String>,
        /// The check asks for the network, which takes the agent's grant. What it prints is then outside text.
        #[serde(default)]
        network: bool,
    },
    /// A file or a folder in the workspace.
    Watch { path: String },
    /// Signed requests to `/hooks/SOURCE`.
    Webhook {
        /// The name of the secret that signs them.
        secret: String,
        /// The default is 1,200.
        per_minute: Option<u32>,
    },
}

impl Trigger {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Alarm { .. } => "alarm",
            Self::Schedule { .. } => "schedule",
            Self::Watch { .. } => "watch",
            Self::Webhook { .. } => "webhook",
        }
    }
}

/// What became of an event.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EventState {
    /// It waits for the next batch.
    Pending,
    Delivered,
    Expired,
    /// No subscription wanted it.
    Unrouted,
    /// Its key had come before with other content. It is kept, and wakes nothing.
    Conflict,
}

/// What became of one firing of an alarm or a schedule, in one conversation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FiringOutcome {
    Answered,
    /// The agent had nothing to tell.
    Quiet,
    /// The agent gave no answer in time, so the host sent the reminder's own text.
    SentByHost,
    Failed,
    Stopped,
    /// It gave way to the next firing, or its subscription was removed.
    Skipped,
}
