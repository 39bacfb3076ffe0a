//! How many operations may be in flight at once, and how many runs active.

use store::prelude::*;
use wire::{Budget, Unit};

use super::words;
use crate::state::operations;
use crate::state::runs::{self, Run, family};
use crate::state::settings::Settings;
use crate::state::settings::keys::{BUDGET_CONCURRENCY, BUDGET_PAYLOAD_KIB, BUDGET_QUEUE};

/// How much of `budget.concurrency` or `budget.queue` a scope uses.
pub(super) fn occupancy(db: &Db, settings: &Settings, unit: Unit, scope: Scope) -> Result<Option<Budget>> {
    let setting = if unit == Unit::Runs { &BUDGET_QUEUE } else { &BUDGET_CONCURRENCY };
    let Some(limit) = settings.own_limit(setting, &scope) else { return Ok(None) };
    let used = match (unit, &scope) {
        (Unit::Runs, Scope::Home) => runs::count_active(db, None)?,
        (Unit::Runs, _) => family::active_within(db, &scope)?.len(),
        (_, Scope::Home) => operations::count_entered(db)?,
        _ => {
            let mut within = 0;
            for operation in operations::entered(db, |_| true)? {
                within += usize::from(runs::get(db, &operation.run)?.scopes().contains(&scope));
            }
            within
        }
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
    for scope in run.scopes() {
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

/// The scopes whose limits a run's operations wait for. Those of runs with the same ones wait in one line.
pub(crate) fn line_of(settings: &Settings, run: &Run) -> Vec<Scope> {
    run.scopes().into_iter().filter(|scope| settings.is_set(&BUDGET_CONCURRENCY, scope)).collect()
}

pub(crate) fn permits_payload(db: &Db, settings: &Settings, run: &Run, arguments: &Locator) -> Result<()> {
    match settings.get(&BUDGET_PAYLOAD_KIB, &run.scopes()) {
        Some(most) if db.size_of(arguments)? > most << 10 => {
            fail!(
                TooLarge,
                "A call's arguments may hold {most} KiB here (budget.payload_kib). Do it in smaller parts."
            )
        }
        _ => Ok(()),
    }
}

/// Why a run that has just started cannot stay, if it cannot.
pub(crate) fn queue_overflow(db: &Db, settings: &Settings, run: &Run) -> Result<Option<Failure>> {
    let reason = |budget: Budget| {
        let said = format!("{} runs are active already (budget.queue).", budget.used - 1);
        words::limit(db, &budget.scope, &budget.key, said)
    };
    first_over(db, settings, run, Unit::Runs, 0)?.map(reason).transpose()
}
