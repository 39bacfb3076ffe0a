//! What the owner is told of a limit, and how to raise it.

use kernel::{Scope, UsdMicros};
use store::Db;
use wire::{Budget, Unit};

use super::down_to;
use crate::runs::Run;
use crate::settings::Settings;
use crate::{Result, agents, minds, runs};

pub(super) fn standing(db: &Db, budget: &Budget, limit: i64) -> Result<String> {
    let whose = match &budget.scope {
        Scope::Home if budget.key.starts_with("budget.background.") => "Today background work".into(),
        Scope::Home => "Today this home".into(),
        Scope::Agent(agent) if budget.key == "learning.level" => {
            format!("Today the learning of {}", agents::get(db, agent)?.name)
        }
        Scope::Agent(agent) => format!("Today {}", agents::get(db, agent)?.name),
        Scope::Mind(mind) => format!("Today {}", minds::get(db, mind)?.address),
        Scope::Run(id) if runs::get(db, id)?.parent().is_none() => "This run".into(),
        other => format!("The {} {other}", other.kind()),
    };
    Ok(format!(
        "{whose} has used {} of its limit of {} ({})",
        shown(budget.unit, budget.used),
        shown(budget.unit, limit),
        budget.key
    ))
}

/// The scope whose setting holds a limit. A run's may come from any scope around it.
pub(super) fn set_for(settings: &Settings, run: &Run, budget: &Budget) -> Result<Scope> {
    Ok(match &budget.scope {
        scope @ (Scope::Episode(_) | Scope::Task(_) | Scope::Run(_)) => {
            settings.describe(&budget.key, down_to(&run.scopes(), scope))?.origin.unwrap_or(Scope::Home)
        }
        scope => scope.clone(),
    })
}

pub(super) fn remedy(db: &Db, set_for: &Scope, key: &str) -> Result<String> {
    let scope = match set_for {
        Scope::Home => String::new(),
        Scope::Agent(agent) => format!(" --for {}", agents::get(db, agent)?.name),
        Scope::Request(_) | Scope::Run(_) => {
            return Ok("It was set for this run alone. A new message, or a new delegate, may go on.".into());
        }
        other => format!(" --for {other}"),
    };
    Ok(format!("To raise it: abide config set {key} VALUE{scope}"))
}

pub(super) fn shown(unit: Unit, amount: i64) -> String {
    match unit {
        Unit::UsdMicros => UsdMicros(amount).to_string(),
        Unit::Calls if amount == 1 => "1 call".into(),
        unit => format!("{amount} {}", kernel::name_of(&unit)),
    }
}
