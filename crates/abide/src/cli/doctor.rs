//! `abide doctor` and `abide verify`.

use std::process::ExitCode;

use console::style;
use kernel::isolation::Environment;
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

fn enforced(environment: &Environment) -> String {
    let enforces = Vec::from_iter(environment.enforces.iter().map(name_of));
    format!("Enforces {}.", if enforces.is_empty() { "nothing".into() } else { enforces.join(", ") })
}

/// For a first run.
pub async fn say_how_commands_run(session: &mut Session) -> Result<()> {
    let found = answer!(session.query(Query::Environments).await?, Answer::Environments(found) => found);
    let said = match found.environments.iter().find(|it| Some(it.kind) == found.chosen) {
        Some(it) => [
            Some(format!("Commands run in {}. {}", name_of(&it.kind), enforced(it))),
            it.lacks.clone(),
            it.cure.clone(),
        ],
        None => [
            found.refusal.map(|_| "Commands are refused, since nothing here can isolate them.".into()),
            None,
            found.environments.iter().find_map(|it| it.cure.clone()),
        ],
    };
    said.iter().flatten().for_each(terminal::remark);
    Ok(())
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
                format!("{} has no known price, so budgets count it at an assumed one.", model.name),
            ),
            Some(model) => (Level::Ok, format!("{}. `abide model test` makes one call to it.", model.name)),
        };
    check("model", level, detail);
    let mut seen = Vec::new();
    for agent in answer!(session.query(Query::Agents).await?, Answer::Agents { agents } => agents) {
        check("workspace", Level::Ok, agent.workspace);
        let found = answer!(session.query(Query::EnvironmentsOf { agent: Some(agent.id.0) }).await?, Answer::Environments(found) => found);
        for environment in found.environments.iter().filter(|it| !seen.contains(*it)) {
            let level =
                if environment.available && environment.lacks.is_none() { Level::Ok } else { Level::Note };
            let said = [
                environment.available.then(|| enforced(environment)),
                Some(environment.detail.clone()),
                environment.lacks.clone(),
                environment.cure.clone(),
            ];
            check(&name_of(&environment.kind), level, Vec::from_iter(said.into_iter().flatten()).join(" "));
        }
        match (found.chosen, found.refusal) {
            (Some(chosen), _) => {
                check("commands", Level::Ok, format!("Those of {} run in {}.", agent.name, name_of(&chosen)))
            }
            (None, refusal) => check(
                "commands",
                Level::Problem,
                terminal::cured(&refusal.unwrap_or_default(), found.remedy.as_ref()),
            ),
        }
        seen.extend(found.environments);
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
