//! `abide config`.

use std::path::PathBuf;

use kernel::{Scope, fail};
use runtime::Result;
use serde_json::Value;
use wire::{Answer, Command as Wire, Query, Setting};

use super::input;
use super::session::Session;
use crate::{answer, terminal};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List every setting with its value
    List(Within),
    /// Print one value
    Get {
        key: String,
        #[command(flatten)]
        within: Within,
    },
    /// Change a setting; it applies at once
    #[command(
        after_help = "Examples:\n  abide config set budget.day.usd 2.50\n  abide config set budget.run.tokens none"
    )]
    Set {
        key: String,
        #[arg(allow_hyphen_values = true)]
        value: String,
        #[command(flatten)]
        within: Within,
    },
    /// Go back to the wider scope's value, or the default
    Unset {
        key: String,
        #[command(flatten)]
        within: Within,
    },
    /// Print what has been set, as TOML
    Export,
    /// Apply all of a TOML file, or none of it
    Import { file: PathBuf },
}

#[derive(clap::Args)]
pub struct Within {
    /// An agent, AGENT/MIND, task_NUMBER, or the id of an episode or a run [default: the whole home]
    #[arg(long = "for", alias = "agent", value_name = "SCOPE")]
    scope: Option<String>,
}

impl Command {
    pub async fn run(self, session: &mut Session) -> Result<()> {
        match self {
            Self::List(within) => {
                let scope = Some(session.scope(within.scope.as_deref()).await?);
                session.show(Query::Settings { scope }, list).await
            }
            Self::Get { key, within } => get(session, &key, within).await,
            Self::Set { key, value, within } => set(session, key, Some(value.into()), within).await,
            Self::Unset { key, within } => set(session, key, None, within).await,
            Self::Export => {
                terminal::write(
                    answer!(session.query(Query::SettingsExport).await?, Answer::SettingsExport { toml } => toml),
                );
                Ok(())
            }
            Self::Import { file } => {
                let count = answer!(session.command(Wire::ImportSettings { toml: input::file(&file)? }).await?, Answer::Imported { count } => count);
                terminal::remark(format!("Imported {}.", terminal::counted(count, "setting")));
                Ok(())
            }
        }
    }
}

async fn set(session: &mut Session, key: String, value: Option<Value>, within: Within) -> Result<()> {
    let scope = Some(session.scope(within.scope.as_deref()).await?);
    session.command(Wire::SetSetting { key: key.clone(), value, scope }).await?;
    if within.scope.is_none() { name_exceptions(session, &key).await } else { Ok(()) }
}

/// Says which agents a change of the home's value has not reached.
pub async fn name_exceptions(session: &mut Session, key: &str) -> Result<()> {
    for agent in answer!(session.query(Query::Agents).await?, Answer::Agents { agents } => agents) {
        let scope = Scope::Agent(agent.id);
        let Setting { key, value, origin, .. } = find(session, key, scope.clone()).await?;
        if origin == Some(scope) {
            let (name, value) = (agent.name, typed(&value));
            terminal::remark(format!(
                "{name} keeps its own value, {value}. To drop it: abide config unset {key} --for {name}"
            ));
        }
    }
    Ok(())
}

async fn find(session: &mut Session, key: &str, scope: Scope) -> Result<Setting> {
    let settings = session.query(Query::Settings { scope: Some(scope) }).await?;
    let settings = answer!(settings, Answer::Settings { settings } => settings);
    match settings.into_iter().find(|setting| setting.key.eq_ignore_ascii_case(key.trim())) {
        Some(setting) => Ok(setting),
        None => fail!(NotFound, "There is no setting {key:?}. `abide config list` shows them."),
    }
}

async fn get(session: &mut Session, key: &str, within: Within) -> Result<()> {
    let scope = session.scope(within.scope.as_deref()).await?;
    match find(session, key, scope).await? {
        setting if session.json => terminal::json(&setting),
        setting => terminal::line(typed(&setting.value)),
    }
    Ok(())
}

fn list(answer: Answer) -> Result<()> {
    let row = |setting: Setting| {
        [
            setting.key,
            typed(&setting.value),
            setting.origin.map_or("default", |scope| scope.kind()).into(),
            setting.description,
        ]
    };
    terminal::table(
        ["key", "value", "from", "meaning"],
        answer!(answer, Answer::Settings { settings } => settings).into_iter().map(row),
        "",
    );
    Ok(())
}

/// A value as `config set` takes it.
pub fn typed(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) if !items.is_empty() => items.iter().map(typed).collect::<Vec<_>>().join(","),
        Value::Null | Value::Array(_) => "none".into(),
        other => other.to_string(),
    }
}
