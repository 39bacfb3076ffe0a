//! `abide doctor` and `abide verify`.

use std::process::ExitCode;

use console::style;
use kernel::name_of;
use runtime::Result;
use serde::Serialize;
use wire::{Answer, Query, Verification};

use super::session::Session;
use crate::server::presence::Presence;
use crate::{answer, terminal};

#[derive(Serialize)]
struct Check {
    name: String,
    level: Level,
    detail: String,
}

#[derive(Serialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Level {
    Ok,
    Note,
    Problem,
}

fn verdict(verification: &Verification) -> Result<String, String> {
    match &verification.first_bad {
        None if let Some(damage) = &verification.damage => Err(format!(
            "The ledger verifies, but the store's file is damaged ({damage}). Stop the host, and restore a backup: abide restore FILE --replace"
        )),
        None => {
            Ok(format!("All {} lines verify. The last hash is {}.", verification.lines, verification.head))
        }
        Some(bad) => Err(format!(
            "Line {} is the first bad line: {}. The lines before it verify.",
            bad.seq,
            bad.cause.trim_end_matches('.')
        )),
    }
}

pub async fn verify(session: &mut Session) -> Result<()> {
    let verification =
        answer!(session.query(Query::Verify).await?, Answer::Verify(verification) => verification);
    let verdict = verdict(&verification);
    session.print(Answer::Verify(verification), |_| {
        verdict.iter().for_each(terminal::line);
        Ok(())
    })?;
    verdict.map(drop).map_err(|message| kernel::Failure::new(kernel::Code::Storage, message))
}

/// It calls no model, so it costs nothing.
pub async fn run(session: &mut Session) -> Result<()> {
    let mut checks = Vec::new();
    let mut check =
        |name: &str, level, detail: String| checks.push(Check { name: name.into(), level, detail });

    let verdict =
        verdict(&answer!(session.query(Query::Verify).await?, Answer::Verify(verification) => verification));
    check("home", Level::Ok, session.home.path.display().to_string());
    check(
        "ledger",
        if verdict.is_ok() { Level::Ok } else { Level::Problem },
        verdict.unwrap_or_else(|message| message),
    );
    match Presence::read(&session.home) {
        Some(host) => {
            check("host", Level::Ok, format!("Process {} serves http://{}.", host.pid, host.address))
        }
        None => check(
            "host",
            Level::Note,
            "None is running. A command starts one when it needs it, and `abide serve` keeps one.".into(),
        ),
    }

    let models = answer!(session.query(Query::Models).await?, Answer::Models(models) => models);
    let secrets = answer!(session.query(Query::Secrets).await?, Answer::Secrets(all) => all.secrets);
    let (level, detail) =
        match models.models.iter().find(|model| Some(&model.name) == models.selected.as_ref()) {
            None => (Level::Problem, "None is selected. Run `abide --local`, or `abide model add`.".into()),
            Some(wire::Model { secret: Some(name), .. })
                if !secrets.iter().any(|secret| secret.name == *name) =>
            {
                (Level::Problem, format!("Its key is gone. Run `abide secret set {name}`."))
            }
            Some(model) if model.price.is_none() => (
                Level::Note,
                format!("{} has no known price, so only the token and call budgets bind it.", model.name),
            ),
            Some(model) => (Level::Ok, format!("{}. `abide model test` makes one call to it.", model.name)),
        };
    check("model", level, detail);
    for agent in answer!(session.query(Query::Agents).await?, Answer::Agents { agents } => agents) {
        check("workspace", Level::Ok, agent.workspace);
    }

    let found = answer!(session.query(Query::Environments).await?, Answer::Environments(found) => found);
    for environment in &found.environments {
        let enforces: Vec<String> = environment.enforces.iter().map(name_of).collect();
        let enforces = if enforces.is_empty() { "nothing".into() } else { enforces.join(", ") };
        match environment.available {
            true => check(
                &name_of(&environment.kind),
                Level::Ok,
                format!("Enforces {enforces}. {}", environment.detail),
            ),
            false => check(&name_of(&environment.kind), Level::Note, environment.detail.clone()),
        }
    }
    match (found.chosen, found.refusal) {
        (Some(chosen), _) => check("commands", Level::Ok, format!("They run in {}.", name_of(&chosen))),
        (None, refusal) => check("commands", Level::Problem, refusal.unwrap_or_default()),
    }

    if checks.iter().any(|check| check.level == Level::Problem) {
        session.status = ExitCode::FAILURE;
    }
    if session.json {
        terminal::json(&serde_json::json!({ "checks": checks }));
        return Ok(());
    }
    for Check { name, level, detail } in checks {
        let mark = match level {
            Level::Ok => style("ok     ").green(),
            Level::Note => style("note   ").yellow(),
            Level::Problem => style("problem").red(),
        };
        terminal::write(format_args!("{mark} {name:<11} {}\n", terminal::inert(&detail)));
    }
    Ok(())
}
