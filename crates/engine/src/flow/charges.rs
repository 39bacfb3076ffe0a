//! Closing a reservation, once, with what its attempt has cost.

use kernel::model::Usage;
use kernel::record::Charge;
use store::prelude::*;

use crate::Cx;
use crate::policy::budgets::{self, Bound, words};
use crate::state::notices;
use crate::state::runs::Run;
use crate::state::settings::Settings;
use crate::state::spending::{self, Amounts, Reservation};

/// Far above any real call. It keeps a server that reports nonsense from overflowing a sum.
const MOST_TOKENS: u64 = 1 << 32;

/// Charges the reported usage or, where there is none, the reservation.
pub fn settle(cx: &Cx, run: &Run, operation: &OperationId, usage: Option<Usage>) -> Result<Charge> {
    let held = spending::reservation(cx, operation)?;
    let usage = usage.filter(|usage| {
        [usage.input, usage.output, usage.cached.unwrap_or(0), usage.cache_write.unwrap_or(0)]
            .iter()
            .all(|&count| count < MOST_TOKENS)
    });
    let (tokens, usd) = match usage {
        Some(usage) => (usage.input + usage.output, held.price.map(|price| price.of(&usage))),
        None => (held.tokens, held.usd),
    };
    close(cx, run, &held, [usd.unwrap_or_default().0, tokens as i64, 1])?;

    Ok(Charge { agent: run.agent.clone(), model: held.model, day: held.day, usage, tokens, usd })
}

/// For an attempt that certainly cost nothing.
pub fn release(cx: &Cx, run: &Run, operation: &OperationId) -> Result<()> {
    close(cx, run, &spending::reservation(cx, operation)?, [0; 3])
}

/// The run may have taken on an episode or a task meanwhile, which is charged although it held nothing.
fn close(cx: &Cx, run: &Run, held: &Reservation, used: Amounts) -> Result<()> {
    cx.remove::<Reservation>((&held.operation,))?;
    for account in &held.accounts.0 {
        spending::add(cx, account, [used, held.amounts().map(|amount| -amount)])?;
    }
    let allowances = budgets::allowances(cx, &Settings::load(cx)?, run, &held.day);
    for later in allowances.iter().filter(|it| !held.accounts.0.contains(&it.account)) {
        spending::add(cx, &later.account, [used, [0; 3]])?;
    }
    let is_near =
        |it: &Bound| it.budget.used > 0 && it.budget.used * 5 >= it.limit * 4 && !it.account.day.is_empty();
    for near in budgets::bounds(cx, &allowances)?.iter().filter(|it| used != [0; 3] && is_near(it)) {
        let (scope, key) = (&near.account.scope, near.setting.key);
        let message =
            format!("{}: 80% or more. {}", words::standing(cx, near)?, words::remedy(cx, scope, key)?);
        notices::tell(cx, &format!("nearing {} {scope} {key} {}", held.day, near.limit), None, &message)?;
    }
    Ok(())
}
