//! The limits on money, tokens and calls, and whether an attempt has room under them.

pub mod capacity;
pub mod words;

use kernel::growth::Cause;
use kernel::model::{Meter, Sound, Usage};
use kernel::price::Price;
use kernel::{Millis, OperationId, Scope, UsdMicros};
use store::{Db, Result};
use wire::{Budget, BudgetsAnswer, Unit};

use super::budgets::capacity::occupancy;
use super::budgets::words::{set_for, shown, standing};
use super::hooks::Shares;
use crate::Cx;
use crate::state::runs::Run;
use crate::state::settings::Settings;
use crate::state::settings::definitions::{Definition, Setting};
use crate::state::settings::keys::{
    BUDGET_BACKGROUND_CALLS, BUDGET_BACKGROUND_TOKENS, BUDGET_BACKGROUND_USD, BUDGET_DAY_CALLS,
    BUDGET_DAY_TOKENS, BUDGET_DAY_USD, BUDGET_EPISODE_CALLS, BUDGET_EPISODE_TOKENS, BUDGET_EPISODE_USD,
    BUDGET_GUESTS_CALLS, BUDGET_GUESTS_TOKENS, BUDGET_GUESTS_USD, BUDGET_MAINTENANCE_CALLS,
    BUDGET_MAINTENANCE_USD, BUDGET_RUN_CALLS, BUDGET_RUN_TOKENS, BUDGET_RUN_USD, BUDGET_TASK_CALLS,
    BUDGET_TASK_TOKENS, BUDGET_TASK_USD,
};
use crate::state::spending::{self, Account, Accounts, Reservation};
use crate::state::{agents, minds};

/// A call is not worth making with less room for its reply.
const LEAST_OUTPUT: u32 = 256;

const UNITS: [Unit; 3] = [Unit::UsdMicros, Unit::Tokens, Unit::Calls];

type Limits = [&'static Setting<Option<f64>>; 3];
static DAILY: Limits = [&BUDGET_DAY_USD, &BUDGET_DAY_TOKENS, &BUDGET_DAY_CALLS];

/// A kind of work, its limits, and the part of a low daily limit that it gets unless those are set.
type Share = (&'static str, Limits, f64);
static BACKGROUND: Share =
    ("background", [&BUDGET_BACKGROUND_USD, &BUDGET_BACKGROUND_TOKENS, &BUDGET_BACKGROUND_CALLS], 0.5);
static GUESTS: Share = ("guests'", [&BUDGET_GUESTS_USD, &BUDGET_GUESTS_TOKENS, &BUDGET_GUESTS_CALLS], 0.25);

/// An account, with the limit on each of its meters and the setting that gives it.
pub struct Allowance {
    pub account: Account,
    pub limits: [(&'static Definition, Option<f64>); 3],
}

/// One of those meters, where it has a limit.
pub struct Bound {
    pub account: Account,
    meter: usize,
    pub setting: &'static Definition,
    pub limit: i64,
    pub budget: Budget,
}

impl Allowance {
    fn new(account: Account, limits: Limits, limit: impl Fn(usize) -> Option<f64>) -> Self {
        Self { account, limits: [0, 1, 2].map(|meter| (&limits[meter].0, limit(meter))) }
    }

    fn daily(settings: &Settings, scope: &Scope, day: &str) -> Self {
        Self::new(Account::of(scope, day), DAILY, |meter| settings.own_limit(DAILY[meter], scope))
    }

    fn share(settings: &Settings, &(name, own, part): &Share, day: &str) -> Self {
        let home = &Scope::Home;
        Self::new(Account { share: name.into(), ..Account::of(home, day) }, own, |meter| {
            let day = settings.own_limit(DAILY[meter], home).filter(|_| !settings.is_set(own[meter], home));
            settings.own_limit(own[meter], home).into_iter().chain(day.map(|day| day * part)).reduce(f64::min)
        })
    }

    pub fn budgets(&self, db: &Db) -> Result<[Budget; 3]> {
        let [used, reserved] = spending::totals(db, &self.account)?;
        Ok([0, 1, 2].map(|meter| {
            let ((setting, limit), unit) = (self.limits[meter], UNITS[meter]);
            let limit = limit
                .map(|it| if unit == Unit::UsdMicros { UsdMicros::from_dollars(it).0 } else { it as i64 });
            let (scope, key) = (self.account.scope.clone(), setting.key.into());
            Budget { scope, key, unit, limit, used: used[meter], reserved: reserved[meter] }
        }))
    }
}

/// The totals that a run's spending counts toward.
pub(crate) fn allowances(cx: &Cx, settings: &Settings, run: &Run, day: &str) -> Vec<Allowance> {
    let (scopes, mut all) = (run.scopes(), Vec::new());
    for (_, scope) in scopes.iter().enumerate().filter(|(at, scope)| !scopes[..*at].contains(scope)) {
        let lasting = |limits: Limits| {
            Allowance::new(Account::of(scope, ""), limits, |meter| {
                settings.get(limits[meter], down_to(&scopes, scope))
            })
        };
        all.push(match scope {
            Scope::Home | Scope::Agent(_) | Scope::Mind(_) => Allowance::daily(settings, scope, day),
            Scope::Episode(_) => {
                lasting([&BUDGET_EPISODE_USD, &BUDGET_EPISODE_TOKENS, &BUDGET_EPISODE_CALLS])
            }
            Scope::Task(_) => lasting([&BUDGET_TASK_USD, &BUDGET_TASK_TOKENS, &BUDGET_TASK_CALLS]),
            Scope::Run(_) => lasting([&BUDGET_RUN_USD, &BUDGET_RUN_TOKENS, &BUDGET_RUN_CALLS]),
            Scope::Person(_) | Scope::Request(_) | Scope::Operation(_) | Scope::Attempt { .. } => continue,
        });
    }
    all.extend(run.is_background().then(|| Allowance::share(settings, &BACKGROUND, day)));
    all.extend((!run.guests.is_empty()).then(|| Allowance::share(settings, &GUESTS, day)));
    all.extend(cx.facts.registry.all(Shares).iter().filter_map(|share| share(settings, run, day)));
    all
}

pub(crate) fn bounds(db: &Db, allowances: &[Allowance]) -> Result<Vec<Bound>> {
    let mut all = Vec::new();
    for it in allowances.iter().filter(|it| it.limits.iter().any(|(_, limit)| limit.is_some())) {
        all.extend(it.budgets(db)?.into_iter().enumerate().filter_map(|(meter, budget)| {
            Some(Bound {
                limit: budget.limit?,
                account: it.account.clone(),
                meter,
                setting: it.limits[meter].0,
                budget,
            })
        }));
    }
    Ok(all)
}

/// An attempt that wants to start.
pub struct Estimate {
    pub operation: OperationId,
    pub model: String,
    pub binding: String,
    /// Absent for a model that nobody bills.
    pub price: Option<Price>,
    pub assumed: bool,
    pub input: u64,
    pub max_output: u32,
    pub sound: Option<Sound>,
    /// A lower output cap can be sent.
    pub may_be_cut: bool,
}

pub enum Room {
    /// `max_output` is lowered to what the budget can still pay for.
    Enough { reservation: Box<Reservation>, max_output: u32 },
    /// Only the reservations of calls in flight stand in the way.
    Reserved,
    /// The limit itself does. The owner is to be told once for each topic.
    Exhausted { topic: String, failure: kernel::Failure },
}

impl Estimate {
    fn amounts(&self, output: u32) -> [i64; 3] {
        let input = self.input;
        let dearest = |price: &Price| {
            let plain = Usage { input, output: output.into(), ..Usage::default() };
            let by_sound = self.sound.and_then(|sound| price.of_sound(sound));
            by_sound.unwrap_or_else(|| {
                price.of(&plain).max(price.of(&Usage { cache_write: Some(input), ..plain }))
            })
        };
        [self.price.as_ref().map_or(0, |price| dearest(price).0), input as i64 + i64::from(output), 1]
    }
}

/// The scopes from the home down to one of them.
fn down_to<'a>(scopes: &'a [Scope], last: &Scope) -> &'a [Scope] {
    scopes.iter().position(|scope| scope == last).map_or(scopes, |at| &scopes[..=at])
}

/// What a run is told of its spending: each limit that binds it, and what it has used itself.
pub fn account_for(cx: &Cx, run: &Run) -> Result<String> {
    let settings = Settings::load(cx)?;
    let ((day, resets), mut text) = (settings.day(cx.now), String::new());
    let (own, home) = (Account::of(&Scope::Run(run.id.clone()), ""), Account::of(&Scope::Home, &day));
    for (whose, account) in [("This run", own), ("Today this home", home)] {
        let [used, _] = spending::totals(cx, &account)?;
        text += &format!(
            "{whose} has used {}.\n",
            [0, 1, 2].map(|meter| shown(UNITS[meter], used[meter])).join(", ")
        );
    }
    for bound in bounds(cx, &allowances(cx, &settings, run, &day))? {
        text += &format!("{}.\n", standing(cx, &bound)?);
    }
    Ok(text
        + &format!(
            "A model with no known price counts at an assumed one. A new day begins on {}.",
            settings.minute_and_zone(resets)
        ))
}

pub(super) fn room(cx: &Cx, settings: &Settings, run: &Run, estimate: Estimate) -> Result<Room> {
    let (day, _) = settings.day(cx.now);
    let allowances = allowances(cx, settings, run, &day);
    let mut limits = bounds(cx, &allowances)?;
    limits.retain(|it| estimate.amounts(estimate.max_output)[it.meter] > 0);
    let short_of = |output: u32| {
        let amounts = estimate.amounts(output);
        limits.iter().position(|it| it.budget.used + amounts[it.meter] > it.limit)
    };
    let least = if estimate.may_be_cut { LEAST_OUTPUT } else { u32::MAX };
    let (mut fits, mut too_much) = (least.min(estimate.max_output), estimate.max_output + 1);
    if let Some(short) = short_of(fits) {
        let mut bound = limits.swap_remove(short);
        let (needed, mut set_for) =
            (shown(bound.budget.unit, estimate.amounts(fits)[bound.meter]), set_for(settings, run, &bound));
        let topic = format!("reached {day} {} {} {}", bound.account.scope, bound.setting.key, bound.limit);
        // The host has copied such a limit from the setting that the owner knows.
        let copied = [Some(&BUDGET_MAINTENANCE_USD), None, Some(&BUDGET_MAINTENANCE_CALLS)][bound.meter];
        if let Some(known) =
            copied.filter(|_| run.cause == Cause::Maintenance && set_for == Scope::Run(run.root().clone()))
        {
            (bound.setting, set_for) =
                (&known.0, settings.origin(&known.0, &run.scopes()).unwrap_or(Scope::Home));
        }
        let said = format!("{}, and the next call needs {needed}.", standing(cx, &bound)?);
        let mut failure = words::limit(cx, &set_for, bound.setting.key, said)?;
        let assumed =
            estimate.price.as_ref().filter(|_| estimate.assumed && bound.budget.unit == Unit::UsdMicros);
        failure
            .message
            .extend(assumed.map(|price| format!("\n{}", wire::reading::assumption(&estimate.model, price))));
        return Ok(Room::Exhausted { topic, failure });
    }
    while too_much - fits > 1 {
        let middle = fits.midpoint(too_much);
        if short_of(middle).is_none() { fits = middle } else { too_much = middle }
    }

    let amounts = estimate.amounts(fits);
    if limits.iter().any(|it| it.budget.used + it.budget.reserved + amounts[it.meter] > it.limit) {
        return Ok(Room::Reserved);
    }
    let Estimate { operation, model, binding, price, assumed, input, .. } = estimate;
    let usd = price.as_ref().map(|_| UsdMicros(amounts[0]));
    Ok(Room::Enough {
        reservation: Box::new(Reservation {
            accounts: Accounts(allowances.into_iter().map(|it| it.account).collect()),
            operation,
            model,
            binding,
            day,
            tokens: amounts[1] as u64,
            usd,
            price,
            assumed,
            input,
            meter: Meter::default(),
            seen: cx.now,
        }),
        max_output: fits,
    })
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
        let daily = Allowance::daily(&settings, &scope, &day).budgets(db)?;
        limits.extend(daily.into_iter().filter(|budget| scope == Scope::Home || budget.limit.is_some()));
        limits.extend(occupancy(db, &settings, Unit::Operations, scope.clone())?);
        limits.extend(occupancy(db, &settings, Unit::Runs, scope)?);
    }
    limits.extend(Allowance::share(&settings, &BACKGROUND, &day).budgets(db)?);
    if db.exists("SELECT 1 FROM people", ())? {
        limits.extend(Allowance::share(&settings, &GUESTS, &day).budgets(db)?);
    }
    Ok(BudgetsAnswer { day, resets, limits })
}
