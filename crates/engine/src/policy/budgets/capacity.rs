//! How many operations may be in flight at once, and how many runs active.

use store::prelude::*;
use wire::{Budget, Unit};

use super::words;
use crate::state::operations;
use crate::state::runs::{self, Run};
use crate::state::settings::Settings;
use crate::state::settings::keys::{BUDGET_CONCURRENCY, BUDGET_QUEUE};

/// How much of `budget.concurrency` or `budget.queue` a scope uses.
pub(super) fn occupancy(db: &Db, settings: &Settings, unit: Unit, scope: Scope) -> Result<Option<Budget>> {
    let setting = if unit == Unit::Runs { &BUDGET_QUEUE } else { &BUDGET_CONCURRENCY };
    let Some(limit) = settings.own_limit(setting, &scope) else { return Ok(None) };
    let agent = if let Scope::Agent(agent) = &scope { Some(agent) } else { None };
    let used = if unit == Unit::Runs {
        runs::count_active(db, agent)?
    } else {
        operations::count_entered(db, agent)?
    };
    Ok(Some(Budget {
        scope,
        key: setting.0.key.into(),
        unit,
        limit: Some(limit as i64),
        used: used as i64,
        reserved: 0,
    }))
}

fn first_over(db: &Db, settings: &Settings, run: &Run, unit: Unit, adding: i64) -> Result<Option<Budget>> {
    for scope in [Scope::Home, Scope::Agent(run.agent.clone())] {
        if let Some(budget) =
            occupancy(db, settings, unit, scope)?.filter(|budget| Some(budget.used + adding) > budget.limit)
        {
            return Ok(Some(budget));
        }
    }
    Ok(None)
}

pub(crate) fn has_free_worker(db: &Db, settings: &Settings, run: &Run) -> Result<bool> {
    Ok(first_over(db, settings, run, Unit::Operations, 1)?.is_none())
}

/// Why a run that has just started cannot stay, if it cannot.
pub(crate) fn queue_overflow(db: &Db, settings: &Settings, run: &Run) -> Result<Option<Failure>> {
    let reason = |budget: Budget| {
        let said = format!("{} runs are active already (budget.queue).", budget.used - 1);
        words::limit(db, &budget.scope, &budget.key, said)
    };
    first_over(db, settings, run, Unit::Runs, 0)?.map(reason).transpose()
}
