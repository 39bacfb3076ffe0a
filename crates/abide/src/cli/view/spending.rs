//! Costs, budgets and shells.

use kernel::{RunId, UsdMicros};
use runtime::Result;
use wire::{Answer, Budget, Cost, ShellCalls, Unit};

use crate::answer;
use crate::terminal::{self, counted};

/// A cost that nobody knows is never shown as zero.
pub(super) fn money(cost: &Cost) -> String {
    match cost.unpriced {
        0 => cost.spent.to_string(),
        unpriced if unpriced == cost.calls => "unknown".into(),
        unpriced => format!("{} + {unpriced} unpriced", cost.spent),
    }
}

pub fn cost(cost: &Cost) -> String {
    let estimated =
        if cost.estimated > 0 { format!(" ({} estimated)", cost.estimated) } else { String::new() };
    let assumed = if cost.assumed.0 > 0 {
        format!(" (limits have counted {} for that)", cost.assumed)
    } else {
        String::new()
    };
    format!(
        "{}{estimated}, {}, cost {}{assumed}",
        counted(cost.calls, "call"),
        counted(cost.tokens, "token"),
        money(cost)
    )
}

pub(super) fn totals(answer: Answer) -> Result<()> {
    let all = answer!(answer, Answer::CostView(all) => all);
    terminal::line(format!("In all: {}", cost(&all.total)));
    match all.total.saved.0 {
        0 => {}
        saved @ 1.. => terminal::line(format!(
            "Apart from that, prompt caches have saved an estimated {}.",
            UsdMicros(saved)
        )),
        lost => terminal::line(format!(
            "Prompt caches have so far cost an estimated {} more than they saved.",
            UsdMicros(-lost)
        )),
    }
    if let wire::Reused { shared, cached } = all.reused
        && shared + cached > 0
    {
        terminal::line(format!(
            "Tool calls that shared another's work: {shared}. Answered from the cache: {cached}."
        ));
    }
    let by_run = all.by_run.into_iter().take(10).map(|run| (run.run.0, run.cost)).collect();
    let recent_days = all.by_day.into_iter().rev().take(31).collect();
    for (title, rows) in
        [("day", recent_days), ("agent", all.by_agent), ("model", all.by_model), ("costliest runs", by_run)]
    {
        let row = |(name, cost): (String, Cost)| {
            let hits = cost.cached.and_then(|cached| (cached * 100).checked_div(cost.cache_input));
            [
                name,
                money(&cost),
                cost.calls.to_string(),
                cost.tokens.to_string(),
                hits.map_or("unknown".into(), |percent| format!("{percent}%")),
            ]
        };
        if !rows.is_empty() {
            terminal::line("");
            terminal::table([title, "cost", "calls", "tokens", "cache hits"], rows.into_iter().map(row), "");
        }
    }
    Ok(())
}

pub(super) fn of_runs(answer: Answer) -> Result<()> {
    let row = |(run, spent, unpriced): (RunId, UsdMicros, u64)| {
        let calls = unpriced + u64::from(spent.0 > 0);
        [run.0, money(&Cost { spent, unpriced, calls, ..Cost::default() })]
    };
    let runs = answer!(answer, Answer::RunCosts(all) => all.runs);
    terminal::table(["run", "cost"], runs.into_iter().map(row), "There is no such run.");
    Ok(())
}

pub(super) fn budgets(answer: Answer) -> Result<()> {
    let all = answer!(answer, Answer::Budgets(all) => all);
    let row = |Budget { scope, key, unit, limit, used, reserved }| {
        let shown = |amount: i64| {
            if unit == Unit::UsdMicros { UsdMicros(amount).to_string() } else { amount.to_string() }
        };
        [key, scope.to_string(), shown(used), shown(reserved), limit.map_or("none".into(), shown)]
    };
    terminal::table(["budget", "of", "used", "reserved", "limit"], all.limits.into_iter().map(row), "");
    terminal::remark(format!("The day ends at {}.", terminal::time(all.resets)));
    Ok(())
}

pub(super) fn shells(answer: Answer) -> Result<()> {
    let row = |ShellCalls { interpreter, calls, failures }| {
        let failures: Vec<String> =
            failures.iter().map(|(class, count)| format!("{count} {class}")).collect();
        [interpreter, calls.to_string(), failures.join(", ")]
    };
    let all = answer!(answer, Answer::Shells(all) => all.interpreters);
    terminal::table(["interpreter", "calls", "failures"], all.into_iter().map(row), "No command has run.");
    Ok(())
}
