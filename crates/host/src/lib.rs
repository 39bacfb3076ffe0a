//! The rules. Each function takes a transaction with its time, changes state, and leaves actions to be
//! carried out after the commit. There is no clock, randomness, network or thread here.
//!
//! A module owns its tables: no other module writes them.

pub mod access;
mod action;
pub mod agents;
pub mod budgets;
pub mod catalogue;
pub mod channels;
pub mod checkpoints;
pub mod clock;
pub mod concerns;
pub mod control;
pub mod conversations;
mod cx;
mod delegation;
pub mod effects;
pub mod episodes;
pub mod erasure;
pub mod evaluations;
pub mod events;
pub mod grants;
pub mod growth;
mod inputs;
pub mod isolation;
pub mod materials;
pub mod mcp;
pub mod memory;
pub mod minds;
pub mod models;
pub mod notices;
pub mod operations;
pub mod people;
pub mod programs;
pub mod questions;
pub mod receipts;
pub mod requests;
pub mod restores;
pub mod retrieval;
pub mod runs;
pub mod secrets;
mod served;
pub mod settings;
pub mod signals;
pub mod skills;
pub mod state;
pub mod steps;
pub mod tasks;
pub mod trials;
pub mod voice;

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
    agents::create(cx, "abide", "", workspace)?;
    grants::presets::apply(cx, wire::GrantPreset::Standard)
}

/// Accounts for the work that the last host left in flight. It dispatches nothing.
pub fn recover(cx: &Cx) -> Result<()> {
    settings::reconcile(cx)?;
    growth::release::note(cx)?;
    steps::recover(cx)?;
    operations::recover(cx)?;
    mcp::questions::recover(cx)?;
    trials::recover(cx)?;
    control::follow_up(cx)
}

/// Starts all the work that may start now. Returns the time at which more may, with no command between.
pub fn advance(cx: &Cx) -> Result<Option<Millis>> {
    let growing = growth::advance(cx)?;
    steps::expire(cx)?;
    questions::lapse(cx)?;
    episodes::lapse(cx)?;
    events::sources::fire_due(cx)?;
    events::batches::deliver_due(cx)?;
    operations::enter_ready(cx)?;
    operations::detach_due(cx)?;
    signals::time_out(cx)?;
    tasks::advance(cx)?;
    retrieval::providers::prepare_due(cx)?;
    steps::begin_ready(cx)?;
    // A run that ends instead of stepping may have left a message to send, and a delegate needs its worktree.
    operations::enter_ready(cx)?;
    control::follow_up(cx)?;
    let timers = [
        steps::next_deadline,
        operations::next_retry,
        operations::next_detach,
        events::next_due,
        questions::next_lapse,
        episodes::next_lapse,
        signals::next_timeout,
        tasks::next_due,
        retrieval::providers::next_due,
    ];
    timers
        .iter()
        .filter_map(|timer| timer(cx).transpose())
        .try_fold(growing, |soonest: Option<Millis>, at| {
            at.map(|at| Some(soonest.map_or(at, |other| other.min(at))))
        })
}
