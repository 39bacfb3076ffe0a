//! The names that nearly every feature uses.

pub use store::prelude::*;
pub use wire::SettingGroup;

pub use crate::agenda::{self, Agenda, ItemKind};
pub use crate::flow::{lifecycle, requests};
pub use crate::policy::catalogue::host_tool::{Call, HostTool};
pub use crate::policy::catalogue::{self, Caller};
pub use crate::state::hooks::Definitions;
pub use crate::state::operations::{self, Operation, Plan, ToolPlan};
pub use crate::state::runs::{self, Phase, Run, family};
pub use crate::state::settings::Settings;
pub use crate::state::settings::definitions::{ValueKind, limit, preference};
pub use crate::state::{agents, controls, conversations, marks, minds, notices, secrets};
pub use crate::{Action, Cx, Facts, Registry, refusable};
