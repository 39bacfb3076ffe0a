//! The overview.

use host::Facts;
use host::settings::Settings;
use kernel::{Millis, Scope};
use store::{Db, Result};
use wire::{RunFilter, Status};

use crate::{cost, runs};

pub fn status(db: &Db, facts: &Facts, now: Millis) -> Result<Status> {
    let (agent, budgets) = (host::agents::named(db, None)?, host::budgets::list(db, now)?);
    Ok(Status {
        version: env!("CARGO_PKG_VERSION").into(),
        model: Settings::load(db)?
            .text("model.default", &[Scope::Home, Scope::Agent(agent.id), Scope::Mind(agent.lead)]),
        agent: agent.name,
        active: runs::list(db, &RunFilter { active: Some(true), ..RunFilter::default() })?.runs,
        approvals: host::grants::approvals::pending(db, facts)?,
        notices: host::notices::open(db)?,
        holds: host::control::holds(db)?,
        held: Some(host::restores::count_held(db)? as u32).filter(|held| *held > 0),
        today: cost::of_day(db, &budgets.day)?,
        budgets,
    })
}
