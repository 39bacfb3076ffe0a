//! What runs now, what waits for the owner, and what today has cost.

use engine::Facts;
use engine::flow::approvals;
use engine::flow::control::progress;
use engine::policy::budgets;
use engine::state::settings::Settings;
use engine::state::settings::keys::MODEL_DEFAULT;
use engine::state::{agents, notices};
use features::backups;
use kernel::{Millis, Scope};
use store::{Db, Result};
use wire::{RunFilter, Status};

use crate::{cost, runs};

pub fn status(db: &Db, facts: &Facts, now: Millis) -> Result<Status> {
    let (agent, budgets) = (agents::named(db, None)?, budgets::list(db, now)?);
    Ok(Status {
        version: env!("CARGO_PKG_VERSION").into(),
        model: Settings::load(db)?
            .get(&MODEL_DEFAULT, &[Scope::Home, Scope::Agent(agent.id), Scope::Mind(agent.lead)]),
        agent: agent.name,
        active: runs::list(db, &RunFilter { active: Some(true), ..RunFilter::default() })?.runs,
        approvals: approvals::pending(db, facts)?,
        questions: features::questions::list(db)?,
        notices: notices::open(db)?,
        holds: progress::holds(db)?,
        held: Some(backups::count_held(db)? as u32).filter(|held| *held > 0),
        today: cost::of_day(db, &budgets.day)?,
        budgets,
    })
}

/// For a monitor.
pub struct Counts {
    pub active: u64,
    pub ended: Vec<(&'static str, u64)>,
    pub operations: Vec<(&'static str, u64)>,
    pub for_owner: Vec<(&'static str, u64)>,
}

pub fn counts(db: &Db) -> Result<Counts> {
    let count =
        |rows: &str| db.one::<(u64,)>(&format!("SELECT count(*) FROM {rows}"), ()).map(|(count,)| count);
    let each = |rows: &str, names: &[&'static str]| -> Result<Vec<_>> {
        names.iter().map(|name| Ok((*name, count(&format!("{rows} = '{name}'"))?))).collect()
    };
    Ok(Counts {
        active: count("view_runs WHERE completion IS NULL")?,
        ended: each("view_runs WHERE completion", &["done", "failed", "stopped", "limit"])?,
        operations: each("operations WHERE settled IS NULL AND state", &["queued", "entered"])?,
        for_owner: vec![
            ("approval", count("approvals WHERE NOT allowed")?),
            ("question", count("questions")?),
            ("unknown_effect", count("effects WHERE doubted AND applied IS NULL")?),
            ("held_run", backups::count_held(db)? as u64),
            ("parked", engine::agenda::count_parked(db)? as u64),
            ("notice", count("notices WHERE NOT dismissed")?),
        ],
    })
}
