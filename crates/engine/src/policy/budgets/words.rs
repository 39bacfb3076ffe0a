//! What the owner is told of a limit, and how to raise it.

use kernel::{Code, Failure, Remedy, Scope, UsdMicros};
use store::{Db, Result};
use wire::Unit;

use super::{Bound, down_to};
use crate::state::runs::{self, Run};
use crate::state::settings::Settings;
use crate::state::{agents, minds};

pub(crate) fn standing(db: &Db, Bound { account, setting, limit, budget, .. }: &Bound) -> Result<String> {
    let whose = match &budget.scope {
        Scope::Home if !account.share.is_empty() => format!("Today {} work", account.share),
        Scope::Home => "Today this home".into(),
        Scope::Agent(agent) if !account.share.is_empty() => {
            format!("Today the {} of {}", account.share, agents::get(db, agent)?.name)
        }
        Scope::Agent(agent) => format!("Today {}", agents::get(db, agent)?.name),
        Scope::Mind(mind) => format!("Today {}", minds::get(db, mind)?.address),
        Scope::Run(id) if runs::get(db, id)?.parent().is_none() => "This run".into(),
        other => format!("The {} {other}", other.kind()),
    };
    Ok(format!(
        "{whose} has used {} of its limit of {} ({})",
        shown(budget.unit, budget.used),
        shown(budget.unit, *limit),
        setting.key
    ))
}

/// The scope whose setting holds a limit. A run's may come from any scope around it.
pub(super) fn set_for(settings: &Settings, run: &Run, Bound { account, setting, .. }: &Bound) -> Scope {
    match account.day.is_empty() {
        true => settings.origin(setting, down_to(&run.scopes(), &account.scope)).unwrap_or(Scope::Home),
        false => account.scope.clone(),
    }
}

/// `said` of the limit `key`, with how to raise it where that can be done.
pub(crate) fn limit(db: &Db, set_for: &Scope, key: &str, said: String) -> Result<Failure> {
    let whose = match set_for {
        Scope::Agent(agent) => Some(agents::get(db, agent)?.name),
        Scope::Mind(mind) => Some(minds::get(db, mind)?.address),
        Scope::Request(_) | Scope::Run(_) => {
            let own = "It was set for this run alone. A new message, or a new delegate, may go on.";
            return Ok(Failure::new(Code::Limit, format!("{said} {own}")));
        }
        _ => None,
    };
    Ok(Failure::new(Code::Limit, said).cured_by(Remedy::RaiseBudget {
        key: key.into(),
        scope: set_for.clone(),
        whose,
    }))
}

pub(super) fn shown(unit: Unit, amount: i64) -> String {
    match unit {
        Unit::UsdMicros => UsdMicros(amount).to_string(),
        Unit::Calls if amount == 1 => "1 call".into(),
        unit => format!("{amount} {}", kernel::name_of(&unit)),
    }
}
