//! `abide program`.

pub(super) mod build;
mod new;

use std::path::PathBuf;

use kernel::authority::{Need, Right};
use kernel::{ArtifactId, Code, Failure, fail, name_of};
use runtime::Result;
use serde_json::Value;
use wire::{Answer, BoundProgram, Command as Wire, LibraryQuestion, LibraryTopic, Query, SavedState};

use super::session::Session;
use super::{ask, input};
use crate::{answer, terminal};

const EXAMPLES: &str = r#"Examples:
  abide program new words
  abide program adopt words.ts
  abide program call words '{"text": "one two"}'
  abide program rollback words"#;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Command {
    /// An agent, or AGENT/MIND [default: the first agent]
    #[arg(long, global = true, value_name = "NAME")]
    agent: Option<String>,
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Start a program from an example, with type declarations for your editor
    New(new::Args),
    /// Check a program, and print its functions or its diagnostics
    Build(build::Args),
    /// Build a program and use it from the next call on
    Adopt(build::Args),
    /// Call a managed function or a blueprint
    Call {
        name: String,
        /// A JSON object; - reads standard input
        #[arg(default_value = "{}")]
        args: String,
        /// Build this and try its function, without adopting it
        #[arg(long, value_name = "FILE")]
        from: Option<PathBuf>,
    },
    /// List the programs that are adopted, and their functions
    List,
    /// Undo an adoption
    Rollback {
        /// [default: the one that was adopted last]
        name: Option<String>,
    },
    /// Take a program away; its state stays
    Remove { name: String },
    /// Let one artifact use a secret, or a provider the network
    #[command(group = clap::ArgGroup::new("what").args(["secret", "network"]).required(true))]
    Trust {
        /// A program's name, or an artifact
        program: String,
        /// NAME@ORIGIN for a header, or NAME for a variable
        secret: Option<String>,
        #[arg(long)]
        network: bool,
        /// Also each later version that you build yourself
        #[arg(long)]
        policy: bool,
        /// Take the trust away
        #[arg(long, conflicts_with = "policy")]
        revoke: bool,
    },
    /// Show declared state and settings, or set one
    State {
        key: Option<String>,
        /// JSON; null clears it, and - reads standard input
        value: Option<String>,
        /// The id of the mind or the conversation that has it
        #[arg(long, value_name = "ID")]
        owner: Option<String>,
    },
    /// Read the library: contract, examples, source, outline, checks, diff or limits
    Show {
        #[arg(value_parser = super::named::<LibraryTopic>)]
        topic: LibraryTopic,
        /// A program's name, or an artifact [default: main]
        name: Option<String>,
        /// For a diff
        to: Option<String>,
    },
}

impl Command {
    pub async fn run(self, session: &mut Session) -> Result<()> {
        let Self { agent, action } = self;
        match action {
            Action::New(args) => new::run(&args),
            Action::Build(args) => build::show(session, agent, &args).await,
            Action::Adopt(args) => {
                let artifact = match args.artifact()? {
                    Some(artifact) => artifact,
                    None => build::run(session, &agent, &args).await?.artifact,
                };
                ask::direct(session, Wire::AdoptProgram { agent, artifact }).await
            }
            Action::Call { mut name, args, from } => {
                let args = json(args)?;
                if let Some(file) = from {
                    name = format!(
                        "{name}@{}",
                        build::run(session, &agent, &build::Args::of(file)).await?.artifact
                    );
                }
                let result =
                    ask::result_of(session, Wire::CallFunction { agent, name, args, revision: None }).await?;
                terminal::json(&json(result)?);
                Ok(())
            }
            Action::List => session.show(Query::Programs { agent }, list).await,
            Action::Rollback { name } => ask::direct(session, Wire::RollbackProgram { agent, name }).await,
            Action::Remove { name } => ask::direct(session, Wire::RemoveProgram { agent, name }).await,
            Action::Trust { program, secret, policy, revoke, .. } => {
                let need = match secret {
                    Some(secret) => Need::new(
                        if secret.contains('@') { Right::SecretProxy } else { Right::SecretRelease },
                        secret,
                    ),
                    None => Need::new(Right::Network, "*"),
                };
                let artifact = artifact_of(session, &agent, &program).await?;
                let done = format!(
                    "{artifact} is {} with {need}.",
                    if revoke { "no longer trusted" } else { "trusted" }
                );
                session
                    .change(
                        Wire::TrustArtifact { agent, artifact, need, trusted: !revoke, policy: Some(policy) },
                        done,
                    )
                    .await
            }
            Action::State { key: Some(key), value: Some(value), owner } => {
                session
                    .change(
                        Wire::SetState { agent, key, owner, value: Some(json(value)?), version: None },
                        "Set.",
                    )
                    .await
            }
            Action::State { key, .. } => {
                let mut state =
                    answer!(session.query(Query::State { agent }).await?, Answer::State { state } => state);
                state.retain(|it| key.as_ref().is_none_or(|key| it.declared.key.eq_ignore_ascii_case(key)));
                session.print(Answer::State { state: state.clone() }, |_| {
                    terminal::table(
                        ["key", "program", "owner", "value"],
                        state.iter().flat_map(rows),
                        "No such state is declared.",
                    );
                    Ok(())
                })
            }
            Action::Show { topic, name, to } => {
                let show = |answer| {
                    terminal::line(answer!(answer, Answer::Library { text } => text).trim_end());
                    Ok(())
                };
                session.show(Query::Library(LibraryQuestion { agent, topic, name, to }), show).await
            }
        }
    }
}

fn json(text: String) -> Result<Value> {
    serde_json::from_str(&input::argument(text)?).map_err(|error| {
        Failure::new(
            Code::Invalid,
            format!(r#"That is not JSON ({error}). Quote it, such as '{{"text": "hi"}}'."#),
        )
    })
}

async fn artifact_of(session: &mut Session, agent: &Option<String>, program: &str) -> Result<ArtifactId> {
    let wanted = program.trim().to_lowercase();
    let all = answer!(session.query(Query::Programs { agent: agent.clone() }).await?, Answer::Programs(all) => all.programs);
    let whose = agent.as_ref().filter(|address| address.contains('/')).map(|address| address.to_lowercase());
    match all
        .into_iter()
        .filter(|it| it.name == wanted)
        .max_by_key(|it| it.mind.as_ref().map(|mind| mind.to_lowercase()) == whose)
    {
        Some(bound) => Ok(bound.artifact),
        None if wanted.starts_with("artifact_") => Ok(wanted.into()),
        None => fail!(NotFound, "There is no program {program:?}. `abide program list` shows them."),
    }
}

fn list(answer: Answer) -> Result<()> {
    let row = |BoundProgram { name, mind, artifact, manifest, trusted, .. }| {
        let functions = manifest
            .functions
            .into_iter()
            .map(|it| it.id)
            .chain(manifest.tools.into_iter().map(|it| it.name));
        let trusted: Vec<String> = trusted.iter().map(ToString::to_string).collect();
        let name = mind.map_or(name.clone(), |mind| format!("{name} of {mind}"));
        [
            name,
            name_of(&manifest.kind),
            artifact.0,
            functions.collect::<Vec<_>>().join(", "),
            trusted.join(", "),
        ]
    };
    let programs = answer!(answer, Answer::Programs(all) => all.programs).into_iter().map(row);
    let none = "It runs the default program alone. Start one with `abide program new NAME`.";
    terminal::table(["name", "kind", "artifact", "functions", "trusted with"], programs, none);
    Ok(())
}

fn rows(SavedState { program, declared, values }: &SavedState) -> Vec<[String; 4]> {
    let row = |owner: &str, value: String| [declared.key.clone(), program.clone(), owner.into(), value];
    let shown = |it: &wire::StateValue| match &it.flaw {
        Some(flaw) => row(&it.owner, format!("Damaged: {flaw}")),
        None => row(&it.owner, it.value.clone().unwrap_or_default().to_string()),
    };
    let none =
        if declared.visibility == kernel::artifact::Visibility::Private { "private" } else { "not set" };
    if values.is_empty() { vec![row("", none.into())] } else { values.iter().map(shown).collect() }
}
