//! What features add to the catalogue and the gate. All of these only answer, and change nothing.

use std::sync::Arc;

use store::prelude::*;

use super::budgets::Allowance;
use super::catalogue::Listed;
use crate::Cx;
use crate::state::operations::{Hold, Operation};
use crate::state::runs::Run;
use crate::state::settings::Settings;

crate::hooks! {
    /// A tool that is built in.
    pub Tools: Arc<Listed>;
    /// Finds a tool that the store holds for every agent. It may refuse a name that it knows to be wrong.
    pub SharedTools: fn(&Db, &str) -> Result<Option<Arc<Listed>>>;
    /// The same for those that one mind has.
    pub OwnTools: fn(&Db, &Run, &str) -> Result<Option<Arc<Listed>>>;
    /// Refuses an operation.
    pub Checks: fn(&Cx, &Run, &Operation) -> Result<()>;
    /// Whether a need rests on something else than the agent's grants.
    pub Waives: fn(&Cx, &Run, &Operation, &Need) -> Result<bool>;
    /// Whether the owner has approved a need beforehand.
    pub Approved: fn(&Cx, &Run, &Operation, &Need) -> Result<bool>;
    /// Whether a marked conversation was given all that a call carries.
    pub Given: fn(&Cx, &Run, &Operation) -> Result<bool>;
    /// Whether a need's object is known to a marked conversation from elsewhere than outside text.
    pub Familiar: fn(&Cx, &Run, &Need) -> Result<bool>;
    /// Why an operation that may enter must wait.
    pub Holds: fn(&Cx, &Run, &Operation) -> Result<Option<Hold>>;
    /// A part of that day's spending which a run counts toward, with limits of its own.
    pub Shares: fn(&Settings, &Run, &str) -> Option<Allowance>;
}
