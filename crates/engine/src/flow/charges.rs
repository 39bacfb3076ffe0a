//! Closing a reservation, once, with what its attempt has cost.

use kernel::model::{Meter, Usage};
use kernel::price::Price;
use kernel::record::{Charge, ModelReturned};
use store::Lines;
use store::prelude::*;

use crate::Cx;
use crate::policy::budgets::{self, Bound, words};
use crate::state::runs::{self, Run};
use crate::state::settings::Settings;
use crate::state::spending::{self, Amounts, Reservation};
use crate::state::{conversations, notices};

/// Far above any real call. It keeps a server that reports nonsense from overflowing a sum.
const MOST_TOKENS: u64 = 1 << 32;

/// How often a worker says what its call has used so far.
pub const METER_MS: Millis = 5000;
/// How long vendors keep a prompt in their cache.
const CACHED_MS: Millis = 300_000;

/// Charges what was stated or counted. With neither, it charges an estimate, which is never above the reservation.
pub fn settle(
    cx: &Cx,
    run: &Run,
    operation: &OperationId,
    usage: Option<Usage>,
    meter: &Meter,
) -> Result<Charge> {
    let held = spending::reservation(cx, operation)?;
    let usage = usage.filter(is_sane);
    let used = usage.map_or_else(|| estimate(cx, run, &held, meter), Ok)?;
    let by_sound =
        |price: &Price| price.of_sound(meter.sound?).filter(|_| usage.is_none() || price.output.0 == 0);
    let exact = meter.billed.or(held.price.as_ref().and_then(by_sound));
    let (mut tokens, mut usd) = (used.input + used.output, held.price.as_ref().map(|price| price.of(&used)));
    if usage.is_none() {
        (tokens, usd) = (tokens.min(held.tokens), usd.min(held.usd));
    }
    let usd = exact.or(usd);
    close(cx, run, &held, [usd.unwrap_or_default().0, tokens as i64, 1])?;

    let (usd, assumed) = if held.assumed && meter.billed.is_none() { (None, usd) } else { (usd, None) };
    let saving = |(price, used): (&Price, Usage)| {
        kernel::UsdMicros(price.of(&Usage { cached: None, cache_write: None, ..used }).0 - price.of(&used).0)
    };
    let saved =
        held.price.as_ref().filter(|_| !held.assumed).zip(usage).map(saving).filter(|saved| saved.0 != 0);
    let Reservation { model, day, input: expected, .. } = held;
    let exact = usage.is_none() && exact.is_some() && usd.is_some();
    Ok(Charge { agent: run.agent.clone(), model, day, usage, tokens, usd, assumed, exact, expected, saved })
}

fn is_sane(usage: &Usage) -> bool {
    [usage.input, usage.output, usage.cached.unwrap_or(0), usage.cache_write.unwrap_or(0)]
        .iter()
        .all(|&count| count < MOST_TOKENS)
}

/// What an attempt can have used, by its input, its output and its time.
fn estimate(cx: &Cx, run: &Run, held: &Reservation, meter: &Meter) -> Result<Usage> {
    let (share, cached) = experience(cx, run, &held.model)?;
    let counted =
        meter.counted.filter(|counted| is_sane(counted) && counted.input > 0).unwrap_or_else(|| {
            let input = (held.input as f64 * share) as u64;
            Usage { input, cached: Some(cached.min(input)), ..Usage::default() }
        });
    let output =
        (conversations::tokens_in(meter.produced) as f64 * share).ceil() as u64 + meter.unseen_tokens();
    Ok(Usage { output: output.max(counted.output).min(held.tokens), ..counted })
}

/// What the model's vendor has lately counted for each token that was expected, best in this conversation, and the
/// tokens of that which its cache still holds.
fn experience(cx: &Cx, run: &Run, model: &str) -> Result<(f64, u64)> {
    let mut elsewhere = None;
    for line in cx.lines(Lines::ALL.of_kinds(&["model_returned"]).newest(32))? {
        let Ok(Record::ModelReturned(ModelReturned { charge, .. })) = line.record() else { continue };
        let Some(usage) = charge.usage.filter(|_| charge.model == model && charge.expected > 0) else {
            continue;
        };
        let share = (usage.input as f64 / charge.expected as f64).clamp(0.3, 2.0);
        if line.run.is_some_and(|of| runs::get(cx, &of).is_ok_and(|of| of.conversation == run.conversation)) {
            let is_cached = cx.now - line.t < CACHED_MS && usage.cached.max(usage.cache_write) > Some(0);
            return Ok((share, if is_cached { usage.input } else { 0 }));
        }
        elsewhere.get_or_insert(share);
    }
    Ok((elsewhere.unwrap_or(1.0), 0))
}

/// For an attempt whose end nobody saw. It may have gone on until its worker's next word was due.
pub fn last_known(cx: &Cx, operation: &OperationId) -> Result<Meter> {
    let Reservation { meter, seen, .. } = spending::reservation(cx, operation)?;
    let since = (cx.now - seen).clamp(0, METER_MS) as u64 / 2;
    let unseen_ms = if meter.produced > 0 { meter.unseen_ms.max(Meter::READING_MS) } else { meter.unseen_ms };
    Ok(Meter { unseen_ms: unseen_ms + since, ..meter })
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
        let said = format!(
            "{}: {}.",
            words::standing(cx, near)?,
            if near.budget.used < near.limit { "80% or more" } else { "all of it" },
        );
        let limit = words::limit(cx, scope, key, said)?;
        let topic = format!("nearing {} {scope} {key} {}", held.day, near.limit);
        notices::advise(cx, &topic, None, &limit.message, limit.remedy())?;
    }
    Ok(())
}
