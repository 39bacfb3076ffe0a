//! What an evaluation may cost, before it starts.

use host::agents::Agent;
use host::evaluations::{self, suites};
use host::settings::Settings;
use host::{Facts, models};
use kernel::model::Usage;
use kernel::{Scope, UsdMicros};
use runtime::Result;
use store::Db;
use wire::{Case, Change, EvaluationEstimate, NewEvaluation};

use crate::suite::SHIPPED;

/// A tool call and a reply, and now and then a second call.
const CALLS_FOR_TWO_INPUTS: u64 = 5;
/// The default program's instructions and tools.
const PROMPT_TOKENS: u64 = 1500;
const OUTPUT_TOKENS: u64 = 200;

pub fn of(db: &Db, facts: &Facts, agent: &Agent, new: &NewEvaluation) -> Result<EvaluationEstimate> {
    let (rules, mut cases) = (evaluations::rules(db, &agent.id, new, true)?, new.cases.clone());
    for name in &new.suites {
        let name = host::trials::checked_name(name)?;
        match suites::cases(db, &agent.id, &name)? {
            none if none.is_empty() && name == SHIPPED.name => cases.extend(SHIPPED.cases.clone()),
            none if none.is_empty() => return Err(suites::missing(&name)),
            kept => cases.extend(kept.into_iter().map(|(case, _)| case)),
        }
    }
    let standing = db.size_of(&agent.instructions)? / 4;
    let (mut calls, mut used) = (0, Usage::default());
    for Case { start, inputs, outcomes, .. } in &cases {
        let judged = u64::from(outcomes.iter().any(|outcome| outcome.judge.is_some()));
        let own =
            ((inputs.len() as u64 * CALLS_FOR_TWO_INPUTS).div_ceil(2) + judged) * u64::from(rules.repeats);
        calls += own;
        used.input += own * (PROMPT_TOKENS + standing + store::sql::json(&(start, inputs)).len() as u64 / 4);
        used.output += own * OUTPUT_TOKENS;
    }
    let scopes = [Scope::Home, Scope::Agent(agent.id.clone()), Scope::Mind(agent.lead.clone())];
    let baseline = Settings::load(db)?.text("model.default", &scopes);
    let candidate = match &new.candidate {
        Some(Change::Model(name)) => Some(models::get(db, name)?.name),
        _ => baseline.clone(),
    };
    let (sides, all) = (1 + usize::from(rules.compare), models::list(db, facts)?);
    let cost = |name: Option<String>| {
        Some(all.iter().find(|it| Some(&it.name) == name.as_ref())?.price?.of(&used).0)
    };
    Ok(EvaluationEstimate {
        cases: cases.len() as u32,
        attempts: (cases.len() * sides) as u32 * rules.repeats,
        calls: calls * sides as u64,
        tokens: (used.input + used.output) * sides as u64,
        usd: [candidate, baseline].into_iter().take(sides).map(cost).sum::<Option<i64>>().map(UsdMicros),
        rules,
    })
}
