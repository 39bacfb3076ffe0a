//! Following a birth, a migration, a repair or a study, and `abide learning`.

use std::path::Path;

use kernel::growth::{Deprecation, Note, UndertakingKind};
use kernel::{Failure, fail, name_of};
use runtime::Result;
use runtime::home::cannot_use;
use wire::{Answer, Change, Command, MigrationItem, NewMaterial, Query, Undertaking};

use super::memory::Whose;
use super::session::Session;
use super::{ask, input};
use crate::{answer, terminal};

#[derive(clap::Subcommand)]
#[command(after_help = "To turn it on:\n  abide config set learning.level low")]
pub enum Learning {
    /// Show the level, today's spending, the latest rounds and what was adopted
    Status(Whose),
    /// Run one round of the learner now, whatever the level
    Study(Whose),
    /// Undo an adopted change
    Undo { change: i64 },
}

impl Learning {
    pub async fn run(self, session: &mut Session) -> Result<()> {
        match self {
            Self::Status(Whose { agent }) => session.show(Query::Learning { agent }, learning).await,
            Self::Study(Whose { agent }) => undertake(session, agent, UndertakingKind::Study, false).await,
            Self::Undo { change } => match session.command(Command::UndoChange { change }).await? {
                Answer::Started { run, .. } => ask::wait(session, run).await,
                _ => {
                    terminal::remark("Undone.");
                    Ok(())
                }
            },
        }
    }
}

/// As the host needs it. It is checked before the agent is created.
pub fn material(source: &str) -> Result<String> {
    if source.contains("://") {
        return Ok(source.into());
    }
    std::fs::metadata(source).map_err(cannot_use(Path::new(source)))?;
    input::whole(Path::new(source))
}

async fn add_material(session: &mut Session, agent: &str, source: &str) -> Result<()> {
    let new = NewMaterial {
        source: source.into(),
        upload: None,
        replace: None,
        agent: Some(agent.into()),
        audience: None,
        follow: None,
    };
    let material = answer!(session.command(Command::AddMaterial(new)).await?, Answer::Material(it) => it.id);
    ask::result_of(session, Command::ReadMaterial { material }).await.map(drop)
}

pub async fn birth(session: &mut Session, agent: String, materials: Vec<String>, review: bool) -> Result<()> {
    let kept = format!(
        "{agent} is kept. Go on with `abide agent birth {agent}`, or add --default to give it the default program."
    );
    for source in materials {
        let unread = |failure: Failure| {
            Failure::new(failure.code, format!("{source} was not read: {}\n{kept}", terminal::told(&failure)))
        };
        add_material(session, &agent, &source).await.map_err(unread)?;
    }
    undertake(session, Some(agent.clone()), UndertakingKind::Birth, review).await?;
    if session.status != std::process::ExitCode::SUCCESS {
        terminal::remark(kept);
    }
    Ok(())
}

pub async fn undertake(
    session: &mut Session,
    agent: Option<String>,
    kind: UndertakingKind,
    review: bool,
) -> Result<()> {
    let command = Command::Undertake { agent: agent.clone(), kind, review: Some(review) };
    let scope = session.scope(agent.as_deref()).await?;
    let settings = answer!(session.query(Query::Settings { scope: Some(scope) }).await?, Answer::Settings { settings } => settings);
    if kind != UndertakingKind::Study
        && settings.iter().any(|it| it.key == "model.default" && it.value.is_null())
    {
        session.start(command).await?;
        fail!(
            NotFound,
            "The {} waits for a model. Add one with `abide model add`, and it goes on when a host runs.",
            name_of(&kind)
        );
    }
    ask::follow(session, command).await?;
    if session.json || session.status != std::process::ExitCode::SUCCESS || kind == UndertakingKind::Study {
        return Ok(());
    }
    let latest = answer!(session.query(Query::Standing { agent: agent.clone() }).await?, Answer::Standing(it) => it.undertakings);
    let whose = agent.map(|agent| format!(" --agent {agent}")).unwrap_or_default();
    match latest.into_iter().next().and_then(|it| Some((it.candidate?, it.mind))) {
        Some((artifact, mind)) => {
            terminal::line(format!("To meet it: abide trial create{whose} --program {artifact}"));
            let whose = mind.map_or(whose, |mind| format!(" --agent {mind}"));
            terminal::line(format!("To adopt it: abide program adopt {artifact}{whose}"));
        }
        None if kind == UndertakingKind::Birth => {
            terminal::line(format!("To talk with it: abide chat{whose}"))
        }
        None => {}
    }
    Ok(())
}

fn undertakings(all: &[Undertaking]) {
    for Undertaking { run, kind, started, completion, log, candidate, .. } in all.iter().take(5) {
        let end = completion.as_ref().map_or("going on".into(), name_of);
        terminal::line(format!("\n{} of {} ({end}), {run}", name_of(kind), terminal::time(*started)));
        log.iter().for_each(|line| terminal::line(format!("  {}", terminal::brief(line, 400))));
        candidate
            .iter()
            .for_each(|artifact| terminal::line(format!("  Waiting for you to adopt: {artifact}")));
    }
}

pub fn standing(answer: Answer) -> Result<()> {
    let it = answer!(answer, Answer::Standing(it) => it);
    if let Some(birth) = &it.birth {
        terminal::line(format!("Birth: {}", name_of(&birth.stage).replace('_', " ")));
    }
    it.broken.iter().for_each(|it| terminal::line(format!("Broken: {}. {}", it.artifact, it.cause)));
    it.unreadable.iter().for_each(|key| {
        terminal::line(format!("The state {key} cannot be read. It has been left as it is.\nTo clear it: abide program state {key} null --agent AGENT"))
    });
    terminal::line(format!("The interface is at version {}.", it.interface));
    for program in &it.programs {
        terminal::line(format!(
            "{} is at version {}, and uses: {}",
            program.program,
            program.at,
            program.uses.join(", ")
        ));
        for item in &program.items {
            let MigrationItem { version, note: Note { id, text, optional, deprecates }, state } = item;
            let (state, optional) =
                (name_of(state).replace('_', " "), if *optional { ", optional" } else { "" });
            terminal::line(format!("  {version} {id} ({state}{optional}): {text}"));
            if let Some(Deprecation { member, replacement, until }) = deprecates {
                terminal::line(format!(
                    "    Use {replacement} for {member}, which is not declared from version {until} on."
                ));
            }
        }
    }
    undertakings(&it.undertakings);
    Ok(())
}

fn learning(answer: Answer) -> Result<()> {
    let it = answer!(answer, Answer::Learning(it) => it);
    terminal::line(format!(
        "Learning is {}{}.",
        name_of(&it.level),
        if it.winding_down { ", and still winding down" } else { "" }
    ));
    let amount = |budget: &wire::Budget, amount: i64| match budget.unit {
        wire::Unit::UsdMicros => kernel::UsdMicros(amount).to_string(),
        unit => format!("{amount} {}", name_of(&unit)),
    };
    let spent: Vec<String> = it
        .spent
        .iter()
        .map(|it| match it.limit.filter(|limit| *limit > 0) {
            Some(limit) => format!("{} of {}", amount(it, it.used), amount(it, limit)),
            None => amount(it, it.used),
        })
        .collect();
    terminal::line(format!("Today: {}.", spent.join(", ")));
    undertakings(&it.rounds);
    let row = |it: &wire::LearnedChange| {
        let what = match &it.change {
            Change::Skill { name, .. } => format!("the skill {name}"),
            Change::KnowHow(text) => format!("know-how: {text}"),
            Change::Program(artifact) => format!("the program {artifact}"),
            other => serde_json::json!(other).to_string(),
        };
        [
            it.id.to_string(),
            terminal::time(it.t),
            terminal::brief(&what, 70),
            if it.undone { "undone" } else { "" }.into(),
        ]
    };
    terminal::line("");
    terminal::table(
        ["change", "adopted", "what", ""],
        it.changes.iter().map(row),
        "Nothing has been adopted.",
    );
    Ok(())
}
