//! What was spent, and how commands fared.

use crate::sum::Sum;
use std::collections::BTreeMap;
use std::ops::Add;

use engine::state::agents;
use kernel::{AgentId, RunId, fail};
use store::{Db, Result};
use wire::{Cost, CostAnswer, RunCostsAnswer, ShellCalls, ShellsAnswer};

use crate::runs;

const MAX_RUN_COSTS: usize = 64;

pub fn view(db: &Db) -> Result<CostAnswer> {
    let rows: Vec<(String, AgentId, String, Sum)> =
        db.all("SELECT day, agent, model, cost FROM view_costs", ())?;
    let names: BTreeMap<AgentId, String> = agents::names(db)?.into_iter().collect();
    let (mut total, mut groups) = (Sum::default(), [BTreeMap::new(), BTreeMap::new(), BTreeMap::new()]);
    for (day, agent, model, cost) in rows {
        let agent = names.get(&agent).cloned().unwrap_or(agent.0);
        for (group, key) in groups.iter_mut().zip([day, agent, model]) {
            let sum: &mut Sum = group.entry(key).or_default();
            *sum = sum.clone() + cost.clone();
        }
        total = total + cost;
    }
    let [by_day, by_agent, by_model] =
        groups.map(|group| group.into_iter().map(|(key, Sum(cost))| (key, cost)).collect());
    let calls = |way: &str| {
        db.value("SELECT calls FROM view_reuse WHERE way = ?1", (way,)).map(Option::unwrap_or_default)
    };
    let reused = wire::Reused { shared: calls("shared")?, cached: calls("cached")? };
    Ok(CostAnswer { total: total.0, by_agent, by_model, by_day, by_run: runs::costliest(db)?, reused })
}

/// By the agent's present name, and the model.
pub fn by_agent_and_model(db: &Db) -> Result<Vec<((String, String), Cost)>> {
    let names: BTreeMap<AgentId, String> = agents::names(db)?.into_iter().collect();
    let mut sums: BTreeMap<(String, String), Sum> = BTreeMap::new();
    db.each("SELECT agent, model, cost FROM view_costs", (), |(agent, model, cost): (AgentId, _, _)| {
        let sum = sums.entry((names.get(&agent).cloned().unwrap_or(agent.0), model)).or_default();
        *sum = sum.clone() + cost;
    })?;
    Ok(sums.into_iter().map(|(key, Sum(cost))| (key, cost)).collect())
}

pub fn of_day(db: &Db, day: &str) -> Result<Cost> {
    Ok(db
        .column("SELECT cost FROM view_costs WHERE day = ?1", (day,))?
        .into_iter()
        .fold(Sum::default(), Add::add)
        .0)
}

pub fn of_runs(db: &Db, runs: &[RunId]) -> Result<RunCostsAnswer> {
    if runs.len() > MAX_RUN_COSTS {
        fail!(
            TooLarge,
            "`run_costs` answers at most {MAX_RUN_COSTS} runs. Ask for the rest in another query."
        );
    }
    let mut rows = Vec::new();
    for run in runs {
        if let Some(cost) = db.value::<Option<Sum>>("SELECT cost FROM view_runs WHERE run = ?1", (run,))? {
            let Sum(cost) = cost.unwrap_or_default();
            rows.push((run.clone(), cost.spent, cost.unpriced));
        }
    }
    Ok(RunCostsAnswer { runs: rows })
}

pub fn shells(db: &Db) -> Result<ShellsAnswer> {
    let mut interpreters: BTreeMap<String, ShellCalls> = BTreeMap::new();
    for (interpreter, class, calls) in
        db.all::<(String, String, u64)>("SELECT interpreter, class, calls FROM view_shells", ())?
    {
        let row = interpreters.entry(interpreter.clone()).or_insert(ShellCalls {
            interpreter,
            calls: 0,
            failures: BTreeMap::new(),
        });
        row.calls += calls;
        row.failures.extend((!class.is_empty()).then_some((class, calls)));
    }
    Ok(ShellsAnswer { interpreters: interpreters.into_values().collect() })
}
