//! The rules. Each function takes a transaction with its time, changes state, and leaves actions to be
//! carried out after the commit. There is no clock, randomness, network or thread here.
//!
//! A module owns its tables: no other module writes them.

pub mod access;
mod action;
pub mod agents;
pub mod budgets;
pub mod catalogue;
pub mod control;
pub mod conversations;
mod cx;
pub mod grants;
mod inputs;
pub mod isolation;
pub mod models;
pub mod notices;
pub mod operations;
pub mod programs;
pub mod receipts;
pub mod requests;
pub mod runs;
pub mod secrets;
mod served;
pub mod settings;
pub mod state;
pub mod steps;

pub use action::*;
pub use cx::{Cx, Facts};
use kernel::record::{Place, Record};
use kernel::run::Who;
use kernel::{Millis, Scope};
pub use store::Result;

/// Gives an empty store its first agent and its grants.
pub fn create_home(cx: &Cx, time_zone: &str, workspace: &str) -> Result<()> {
    cx.append(Place::home(Who::Person), &Record::HomeCreated { time_zone: time_zone.into() })?;
    settings::set(cx, &Scope::Home, "time_zone", Some(time_zone.into()))?;
    agents::create(cx, "abide", workspace)?;
    grants::presets::apply(cx, wire::GrantPreset::Standard)
}

/// Accounts for the work that the last host left in flight. It dispatches nothing.
pub fn recover(cx: &Cx) -> Result<()> {
    steps::recover(cx)?;
    operations::recover(cx)?;
    control::follow_up(cx)
}

/// Starts all the work that may start now. Returns the time at which more may, with no command between.
pub fn advance(cx: &Cx) -> Result<Option<Millis>> {
    steps::expire(cx)?;
    operations::enter_ready(cx)?;
    steps::begin_ready(cx)?;
    control::follow_up(cx)?;
    Ok([steps::next_deadline(cx)?, operations::next_retry(cx)?].into_iter().flatten().min())
}
