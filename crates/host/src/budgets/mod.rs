//! Money, tokens and calls: reserved before each attempt, and settled once.

mod capacity;
mod words;

use capacity::occupancy;
pub(crate) use capacity::{has_free_worker, queue_overflow};
use kernel::growth::Cause;
use kernel::model::Usage;
use kernel::price::Price;
use kernel::record::Charge;
use kernel::{Code, Failure, Millis, OperationId, Scope, UsdMicros};
use store::{Db, table};
use wire::{Budget, BudgetsAnswer, Unit};
use words::{remedy, set_for, shown, standing};

use crate::runs::Run;
use crate::settings::Settings;
use crate::{Cx, Result, agents, minds, notices};

/// A call is not worth making with less room for its reply.
const LEAST_OUTPUT: u32 = 256;

/// Far above any real call. It keeps a server that reports nonsense from overflowing a sum.
const MOST_TOKENS: u64 = 1 << 32;

/// The share of a day that goes to an agent's learning.
const LEARNING: &str = "learning";
const BACKGROUND: &str = "background";

/// What is counted, in the order of the columns of `spending`.
const METERS: [(&str, Unit); 3] =
    [("usd", Unit::UsdMicros), ("tokens", Unit::Tokens), ("calls", Unit::Calls)];

table! {
    pub(crate) struct Reservation in "reservations" {
        pub model: String,
        pub binding: String,
        day: String,
        tokens: u64,
        usd: Option<UsdMicros>,
        price: Option<Price>,
        accounts: Vec<(Scope, String)>,
    }
}

/// An attempt that wants to start.
pub(crate) struct Estimate {
    pub model: String,
    pub binding: String,
    pub price: Option<Price>,
    pub input: u64,
    pub max_output: u32,
}

pub(crate) enum Room {
    /// `max_output` is lowered to what the budget can still pay for.
    Enough { reservation: Reservation, max_output: u32 },
    /// Only the reservations of calls in flight stand in the way.
    Reserved,
}

impl Estimate {
    fn amounts(&self, output: u32) -> [i64; 3] {
        let input = self.input;
        let dearest = |price: Price| {
            let plain = Usage { input, output: output.into(), ..Usage::default() };
            price.of(&plain).max(price.of(&Usage { cache_write: Some(input), ..plain }))
        };
        [self.price.map_or(0, |price| dearest(price).0), input as i64 + i64::from(output), 1]
    }
}

/// The totals that a run's spending counts toward, each with its period.
fn accounts(run: &Run, day: &str) -> Vec<(Scope, String)> {
    let mut accounts = Vec::new();
    for scope in run.scopes() {
        let account = match scope {
            Scope::Home | Scope::Agent(_) | Scope::Mind(_) => (scope, day.into()),
            Scope::Episode(_) | Scope::Task(_) | Scope::Run(_) => (scope, String::new()),
            Scope::Person(_) | Scope::Request(_) | Scope::Operation(_) | Scope::Attempt { .. } => continue,
        };
        if !accounts.contains(&account) {
            accounts.push(account);
        }
    }
    accounts.extend(run.is_background().then(|| (Scope::Home, background(day))));
    accounts.extend(
        (run.cause == Cause::Learning)
            .then(|| (Scope::Agent(run.agent.clone()), format!("{day} {LEARNING}"))),
    );
    accounts
}

/// What a run or an episode has spent so far counts toward the episode or the task that goes on from it.
pub(crate) fn carry_over(cx: &Cx, from: &Scope, to: &Scope) -> Result<()> {
    let used =
        cx.optional("SELECT usd, tokens, calls FROM spending WHERE period = '' AND scope = ?1", (from,))?;
    used.map_or(Ok(()), |(usd, tokens, calls)| add(cx, (to, ""), [usd, tokens, calls], [0; 3]))
}

fn add(cx: &Cx, (scope, period): (&Scope, &str), used: [i64; 3], reserved: [i64; 3]) -> Result<()> {
    let row = (scope, period, used[0], used[1], used[2], reserved[0], reserved[1], reserved[2]);
    let update = "UPDATE spending SET usd = usd + ?3, tokens = tokens + ?4, calls = calls + ?5, reserved_usd = reserved_usd + ?6,
                  reserved_tokens = reserved_tokens + ?7, reserved_calls = reserved_calls + ?8 WHERE period = ?2 AND scope = ?1";
    if cx.run(update, row)? == 0 {
        cx.run("INSERT INTO spending VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)", row)?;
    }
    Ok(())
}

/// The scopes from the home down to one of them.
fn down_to<'a>(scopes: &'a [Scope], last: &Scope) -> &'a [Scope] {
    scopes.iter().position(|scope| scope == last).map_or(scopes, |at| &scopes[..=at])
}

/// The period for the share of a day that goes to runs which no person started.
fn background(day: &str) -> String {
    format!("{day} {BACKGROUND}")
}

fn budgets_of(
    db: &Db,
    settings: &Settings,
    scope: &Scope,
    period: &str,
    scopes: &[Scope],
) -> Result<Vec<Budget>> {
    let totals = "SELECT usd, tokens, calls, reserved_usd, reserved_tokens, reserved_calls FROM spending WHERE period = ?1 AND scope = ?2";
    let (usd, tokens, calls, held_usd, held_tokens, held_calls) =
        db.optional(totals, (period, scope))?.unwrap_or_default();
    let counted = [(usd, held_usd), (tokens, held_tokens), (calls, held_calls)];
    let budget =
        |((meter, unit), (used, reserved))| {
            let span = if period.is_empty() {
                scope.kind()
            } else {
                period.split_once(' ').map_or("day", |(_, share)| share)
            };
            let mut key = format!("budget.{span}.{meter}");
            let limit = if let (LEARNING, Scope::Agent(agent)) = (span, scope) {
                let caps = crate::growth::learning::level(settings, agent).caps();
                key = "learning.level".into();
                Some(match unit {
                    Unit::UsdMicros => caps.day_usd,
                    Unit::Tokens => caps.day_tokens as f64,
                    _ => caps.day_calls as f64,
                })
            } else if span == BACKGROUND && !settings.is_set(&key, scope) {
                // A low daily limit must leave something for the owner.
                let half = settings.own_limit(&format!("budget.day.{meter}"), scope).map(|day| day / 2.0);
                settings.own_limit(&key, scope).into_iter().chain(half).reduce(f64::min)
            } else if period.is_empty() {
                settings.get(&key, down_to(scopes, scope))
            } else {
                settings.own_limit(&key, scope)
            };
            let limit = limit.map(|limit: f64| {
                if unit == Unit::UsdMicros { UsdMicros::from_dollars(limit).0 } else { limit as i64 }
            });
            Budget { scope: scope.clone(), key, unit, limit, used, reserved }
        };
    Ok(METERS.into_iter().zip(counted).map(budget).collect())
}

/// Each limit that binds a run, with the index of its meter.
fn binding(db: &Db, settings: &Settings, run: &Run, day: &str) -> Result<Vec<(usize, i64, Budget)>> {
    let (mut all, scopes) = (Vec::new(), run.scopes());
    for (scope, period) in accounts(run, day) {
        let budgets = budgets_of(db, settings, &scope, &period, &scopes)?;
        all.extend(
            budgets
                .into_iter()
                .enumerate()
                .filter_map(|(meter, budget)| Some((meter, budget.limit?, budget))),
        );
    }
    Ok(all)
}

/// What a run is told of its spending: each limit that binds it, and what it has used itself.
pub(crate) fn account_for(cx: &Cx, run: &Run) -> Result<String> {
    let settings = Settings::load(cx)?;
    let ((day, resets), mut text) = (settings.day(cx.now), String::new());
    for (whose, scope, period) in
        [("This run", Scope::Run(run.id.clone()), ""), ("Today this home", Scope::Home, &day)]
    {
        let used = budgets_of(cx, &settings, &scope, period, &run.scopes())?;
        let used: Vec<String> = used.iter().map(|budget| shown(budget.unit, budget.used)).collect();
        text += &format!("{whose} has used {}.\n", used.join(", "));
    }
    for (_, limit, budget) in binding(cx, &settings, run, &day)? {
        text += &format!("{}.\n", standing(cx, &budget, limit)?);
    }
    Ok(text
        + &format!(
            "Dollars leave out models with no known price. A new day begins on {}.",
            settings.minute(resets)
        ))
}

pub(crate) fn room(cx: &Cx, settings: &Settings, run: &Run, estimate: Estimate) -> Result<Room> {
    let (day, _) = settings.day(cx.now);
    let mut limits = binding(cx, settings, run, &day)?;
    limits.retain(|(_, _, budget)| budget.unit != Unit::UsdMicros || estimate.price.is_some());
    let short_of = |output: u32| {
        let amounts = estimate.amounts(output);
        limits.iter().find(|(meter, limit, budget)| budget.used + amounts[*meter] > *limit)
    };

    let (mut fits, mut too_much) = (LEAST_OUTPUT.min(estimate.max_output), estimate.max_output + 1);
    if let Some((meter, limit, budget)) = short_of(fits) {
        let needed = shown(budget.unit, estimate.amounts(fits)[*meter]);
        let (mut named, mut set_for) = (budget.clone(), set_for(settings, run, budget)?);
        // The host has copied such a limit from the setting that the owner knows.
        if run.cause == Cause::Maintenance
            && set_for == Scope::Run(run.root().clone())
            && budget.unit != Unit::Tokens
        {
            named.key = budget.key.replace(".run.", ".maintenance.");
            set_for = settings.describe(&named.key, &run.scopes())?.origin.unwrap_or(Scope::Home);
        }
        let message = format!(
            "{}, and the next call needs {needed}. {}",
            standing(cx, &named, *limit)?,
            remedy(cx, &set_for, &named.key)?
        );
        notices::tell(cx, &format!("reached {day} {} {} {limit}", budget.scope, budget.key), None, &message)?;
        return Err(Failure::new(Code::Limit, message));
    }
    while too_much - fits > 1 {
        let middle = fits.midpoint(too_much);
        if short_of(middle).is_none() { fits = middle } else { too_much = middle }
    }

    let amounts = estimate.amounts(fits);
    if limits.iter().any(|(meter, limit, budget)| budget.used + budget.reserved + amounts[*meter] > *limit) {
        return Ok(Room::Reserved);
    }
    let Estimate { model, binding, price, .. } = estimate;
    let usd = price.map(|_| UsdMicros(amounts[0]));
    Ok(Room::Enough {
        reservation: Reservation {
            accounts: accounts(run, &day),
            model,
            binding,
            day,
            tokens: amounts[1] as u64,
            usd,
            price,
        },
        max_output: fits,
    })
}

impl Reservation {
    fn amounts(&self) -> [i64; 3] {
        [self.usd.unwrap_or_default().0, self.tokens as i64, 1]
    }
}

pub(crate) fn reserve(cx: &Cx, operation: &OperationId, reservation: &Reservation) -> Result<()> {
    let Reservation { model, binding, day, tokens, usd, price, accounts } = reservation;
    cx.run(
        "INSERT INTO reservations VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
        (operation, model, binding, day, tokens, usd, price, accounts),
    )?;
    accounts.iter().try_for_each(|(scope, period)| add(cx, (scope, period), [0; 3], reservation.amounts()))
}

pub(crate) fn reservation(db: &Db, operation: &OperationId) -> Result<Reservation> {
    db.find("WHERE operation = ?1", (operation,))?
        .ok_or_else(|| store::sql::damaged(format!("{operation} has no reservation")))
}

pub(crate) fn is_reserved(db: &Db, operation: &OperationId) -> Result<bool> {
    db.exists("SELECT 1 FROM reservations WHERE operation = ?1", (operation,))
}

/// Charges the reported usage or, where there is none, the reservation.
pub(crate) fn settle(cx: &Cx, run: &Run, operation: &OperationId, usage: Option<Usage>) -> Result<Charge> {
    let held = reservation(cx, operation)?;
    let usage = usage.filter(|usage| {
        [usage.input, usage.output, usage.cached.unwrap_or(0), usage.cache_write.unwrap_or(0)]
            .iter()
            .all(|&count| count < MOST_TOKENS)
    });
    let (tokens, usd) = match usage {
        Some(usage) => (usage.input + usage.output, held.price.map(|price| price.of(&usage))),
        None => (held.tokens, held.usd),
    };
    close(cx, run, operation, &held, [usd.unwrap_or_default().0, tokens as i64, 1])?;
    warn(cx, run, &held.day)?;
    Ok(Charge { agent: run.agent.clone(), model: held.model, day: held.day, usage, tokens, usd })
}

/// For an attempt that certainly cost nothing.
pub(crate) fn release(cx: &Cx, run: &Run, operation: &OperationId) -> Result<()> {
    close(cx, run, operation, &reservation(cx, operation)?, [0; 3])
}

/// The run may have taken on an episode or a task meanwhile, which is charged although it held nothing.
fn close(cx: &Cx, run: &Run, operation: &OperationId, held: &Reservation, used: [i64; 3]) -> Result<()> {
    cx.run("DELETE FROM reservations WHERE operation = ?1", (operation,))?;
    for (scope, period) in &held.accounts {
        add(cx, (scope, period), used, held.amounts().map(|amount| -amount))?;
    }
    let mut later = accounts(run, &held.day);
    later.retain(|account| !held.accounts.contains(account));
    later.iter().try_for_each(|(scope, period)| add(cx, (scope, period), used, [0; 3]))
}

fn warn(cx: &Cx, run: &Run, day: &str) -> Result<()> {
    for (_, limit, budget) in binding(cx, &Settings::load(cx)?, run, day)? {
        if budget.used > 0
            && budget.used * 5 >= limit * 4
            && matches!(budget.scope, Scope::Home | Scope::Agent(_) | Scope::Mind(_))
        {
            let message = format!(
                "{}: 80% or more. {}",
                standing(cx, &budget, limit)?,
                remedy(cx, &budget.scope, &budget.key)?
            );
            notices::tell(
                cx,
                &format!("nearing {day} {} {} {limit}", budget.scope, budget.key),
                None,
                &message,
            )?;
        }
    }
    Ok(())
}

pub(crate) fn of_learning(
    db: &Db,
    settings: &Settings,
    agent: &kernel::AgentId,
    now: Millis,
) -> Result<Vec<Budget>> {
    budgets_of(
        db,
        settings,
        &Scope::Agent(agent.clone()),
        &format!("{} {LEARNING}", settings.day(now).0),
        &[],
    )
}

/// The home's budgets, and those that an agent or a mind has of its own.
pub fn list(db: &Db, now: Millis) -> Result<BudgetsAnswer> {
    let settings = Settings::load(db)?;
    let (day, resets) = settings.day(now);
    let mut limits = Vec::new();
    let agents = agents::all(db)?.into_iter().map(|agent| Scope::Agent(agent.id));
    for scope in [Scope::Home]
        .into_iter()
        .chain(agents)
        .chain(minds::all(db)?.into_iter().map(|mind| Scope::Mind(mind.id)))
    {
        let daily = budgets_of(db, &settings, &scope, &day, &[])?;
        limits.extend(daily.into_iter().filter(|budget| scope == Scope::Home || budget.limit.is_some()));
        limits.extend(occupancy(db, &settings, Unit::Operations, scope.clone())?);
        limits.extend(occupancy(db, &settings, Unit::Runs, scope)?);
    }
    limits.extend(budgets_of(db, &settings, &Scope::Home, &background(&day), &[])?);
    Ok(BudgetsAnswer { day, resets, limits })
}
