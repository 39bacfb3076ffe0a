//! Operations on programs, from their admission to their end. A worker compiles and runs the code.
//!
//! What such an operation changes commits together with its result, and what a function calls is keyed. So
//! after a crash each is simply done again.

use kernel::artifact::{Function, Kind, Manifest, Source};
use kernel::authority::{Need, Right};
use kernel::capability::Intent;
use kernel::program::{StateChange, Work};
use kernel::{AgentId, ArtifactId, Code, Failure, OperationId, fail};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wire::{Answer, NewBuild};

use super::functions::{self, Managed};
use super::{adoption, builds, declared};
use crate::operations::{self, State};
use crate::runs::{self, Run};
use crate::{Cx, Report, Result, minds, requests, state};

pub(crate) const BUILD: &str = "build_program";
pub(crate) const ADOPT: &str = "adopt_program";
pub(crate) const SCRIPT: &str = "script";
const BUILD_TIMEOUT_MS: u64 = 30 * 60_000;

/// What admission fixes, so that no later adoption or setting changes the operation.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Pinned {
    /// The full type check runs only where the gate finds an environment for it.
    Build {
        tsc: bool,
    },
    Adopt,
    /// Code that a model has written for one call. It may call what the model may.
    Script,
    Call {
        artifact: ArtifactId,
        id: String,
        program: Option<String>,
        settings: Value,
    },
}

#[derive(Debug)]
pub struct Job {
    pub agent: AgentId,
    pub work: ProgramWork,
}

#[derive(Debug)]
pub enum ProgramWork {
    /// With no source, it is in the workspace.
    Build {
        asked: builds::Asked,
        source: Option<Source>,
    },
    Adopt(adoption::Asked),
    /// The adoption of what is no program, such as a skill.
    Change(wire::Change),
    Call(Box<Call>),
    Script(String),
}

#[derive(Debug, Clone)]
pub struct Call {
    pub artifact: ArtifactId,
    pub function: Function,
    pub args: Value,
    pub settings: Value,
    /// Each key that it may use, with the id of its owner.
    pub state: Vec<(String, String)>,
}

fn arguments<T: serde::de::DeserializeOwned>(args: &Value) -> Result<T> {
    T::deserialize(args)
        .map_err(|error| Failure::new(Code::Invalid, format!("The arguments are wrong: {error}.")))
}

pub(crate) fn pin(
    cx: &Cx,
    run: &Run,
    (capability, managed): (&str, Option<&Managed>),
    args: &Value,
    intent: &mut Intent,
) -> Result<Option<Pinned>> {
    if let Some(Managed { artifact, function, program, .. }) = managed {
        let manifest = super::manifest(cx, &run.agent, artifact)?;
        if program.is_none() && !run.is_owners_call() {
            declared::check_try(cx, &run.agent, &manifest)?;
        }
        let settings = declared::settings(cx, &run.agent, &manifest)?;
        return Ok(Some(Pinned::Call {
            artifact: artifact.clone(),
            id: function.id.clone(),
            program: program.clone(),
            settings,
        }));
    }
    if capability == SCRIPT {
        return Ok(Some(Pinned::Script));
    }
    if capability != BUILD {
        return Ok((capability == ADOPT).then_some(Pinned::Adopt));
    }
    let asked: builds::Asked = arguments(args)?;
    let entry = asked.source(cx, run)?.map(|source| source.entry).or(asked.path).unwrap_or_default();
    if Kind::of_entry(&entry) == Some(Kind::Provider) {
        intent.needs.extend([Need::new(Right::Exec, "*"), Need::new(Right::Network, "*")]);
        intent.read_only = false;
    }
    let tsc = asked.tsc != Some(false) && Kind::of_entry(&entry).is_none();
    (intent.subject, intent.timeout_ms) = (Some(entry), Some(BUILD_TIMEOUT_MS));
    Ok(Some(Pinned::Build { tsc }))
}

/// Called when the operation enters.
pub(crate) fn job(cx: &Cx, run: &Run, pinned: &Pinned, args: &Value) -> Result<Job> {
    let work = match pinned {
        Pinned::Build { .. } => {
            let asked: builds::Asked = arguments(args)?;
            ProgramWork::Build { source: asked.source(cx, run)?, asked }
        }
        Pinned::Script => ProgramWork::Script(args["code"].as_str().unwrap_or_default().into()),
        Pinned::Adopt => {
            let mut asked: adoption::Asked = arguments(args)?;
            asked.other_change(cx, &run.agent)?.map_or(ProgramWork::Adopt(asked), ProgramWork::Change)
        }
        Pinned::Call { artifact, id, settings, .. } => {
            let (manifest, function) = function(cx, &run.agent, artifact, id)?;
            let state = manifest
                .state
                .into_iter()
                .map(|it| (it.key, state::owner(run, it.scope).to_owned()))
                .collect();
            let mut args = args.clone();
            declared::fill_defaults(&function.input, &mut args);
            ProgramWork::Call(Box::new(Call {
                artifact: artifact.clone(),
                function,
                args,
                settings: settings.clone(),
                state,
            }))
        }
    };
    Ok(Job { agent: run.agent.clone(), work })
}

pub(crate) fn function(
    db: &store::Db,
    agent: &AgentId,
    artifact: &ArtifactId,
    id: &str,
) -> Result<(Manifest, Function)> {
    let manifest = super::manifest(db, agent, artifact)?;
    let function = manifest.functions.iter().find(|it| it.id == id).cloned();
    Ok((manifest, function.ok_or_else(|| store::sql::damaged(format!("{artifact} lacks {id}")))?))
}

/// What the worker relied on has changed meanwhile, so it does its work again.
pub(super) fn overtaken() -> Failure {
    Failure::new(
        Code::Conflict,
        "The programs or their state kept changing meanwhile, so nothing was done. Try again.",
    )
    .retryable()
}

/// What a worker has come to.
#[derive(Debug, Clone)]
pub enum Ending {
    Staged(Box<crate::evaluations::adoption::Staged>),
    Built(Box<builds::Built>),
    Converted {
        asked: adoption::Asked,
        switch: adoption::Switch,
        values: Vec<Vec<String>>,
    },
    /// `read` has each key of state as it was when the function read it.
    Returned {
        json: String,
        read: Vec<(String, Option<String>)>,
        saved: Vec<(String, Value)>,
    },
}

/// Makes the change, and files the operation's result with it. The worker's own report then counts for nothing.
pub fn conclude(cx: &Cx, id: &OperationId, ending: &Ending, took_us: u64) -> Result<()> {
    let operation = operations::get(cx, id)?;
    if operation.state != State::Entered || operation.stopping {
        fail!(Cancelled, "This was stopped, and changed nothing.");
    }
    let run = runs::get(cx, &operation.run)?;
    let result = match (ending, operation.pinned()) {
        (Ending::Staged(staged), _) => {
            Ok(crate::evaluations::adoption::apply_for(cx, &run, staged).map(|()| "Adopted.".into())?)
        }
        (Ending::Built(built), _) => builds::record(cx, &run, built)?,
        (Ending::Converted { asked, switch, values }, _) => {
            Ok(adoption::adopt(cx, &run, asked, (switch, values))?)
        }
        (Ending::Returned { json, read, saved }, Some(Pinned::Call { artifact, program, .. })) => {
            // What an artifact saves while it is only tried is dropped.
            program.iter().try_for_each(|program| save(cx, &run, (program, artifact), read, saved))?;
            Ok(json.clone())
        }
        (Ending::Returned { .. }, _) => fail!(Invalid, "That operation is no call of a function."),
    };
    operations::finish(cx, id, operation.attempts, &Report::Tool { result: result.map(Into::into), took_us })
}

fn save(
    cx: &Cx,
    run: &Run,
    (program, artifact): (&str, &ArtifactId),
    read: &[(String, Option<String>)],
    saved: &[(String, Value)],
) -> Result<()> {
    for declared in super::manifest(cx, &run.agent, artifact)?.state {
        let now = state::value(cx, state::owner(run, declared.scope), &declared.key)?;
        let Some((key, value)) = saved.iter().find(|(key, _)| *key == declared.key).cloned() else {
            continue;
        };
        if declared::version(cx, &run.agent, &declared)? != declared.version {
            fail!(
                Conflict,
                "The state {key} got another format during this call, so the call saved nothing. Call again."
            );
        }
        if read.iter().any(|(read, was)| *read == key && *was != now) {
            return Err(overtaken());
        }
        declared::write(cx, run, program, &StateChange { scope: declared.scope, key, value })?;
    }
    Ok(())
}

fn request(cx: &Cx, address: Option<&str>, task: &str, name: &str, mut args: Value) -> Result<Answer> {
    args.as_object_mut()
        .filter(|_| [BUILD, ADOPT].contains(&name))
        .into_iter()
        .for_each(|args| args.retain(|_, value| !value.is_null()));
    requests::direct_with(cx, &minds::at(cx, address)?, task, &Work::Tool { name: name.into(), args })
}

pub fn request_build(cx: &Cx, NewBuild { agent, name, source, tsc }: &NewBuild) -> Result<Answer> {
    let args = json!({ "name": name, "entry": source.entry, "files": source.files, "tsc": tsc });
    request(cx, agent.as_deref(), &format!("Build {}", source.entry), BUILD, args)
}

/// `action` is `adopt`, `rollback` or `remove`.
pub fn request_switch(
    cx: &Cx,
    address: Option<&str>,
    action: &str,
    artifact: Option<&ArtifactId>,
    name: Option<&str>,
) -> Result<Answer> {
    let args = json!({ "action": action, "artifact": artifact, "name": name, "mind": address });
    let subject = artifact.map(|id| id.0.as_str()).or(name).unwrap_or("the latest");
    request(cx, address, &format!("Program: {action} {subject}"), ADOPT, args)
}

pub fn request_call(
    cx: &Cx,
    address: Option<&str>,
    name: &str,
    args: &Value,
    revision: Option<&ArtifactId>,
) -> Result<Answer> {
    let mind = minds::at(cx, address)?;
    let Some(Managed { artifact, .. }) = functions::find(cx, (&mind.agent, &mind.id), name)? else {
        fail!(
            NotFound,
            "{} has no function or blueprint {name:?}. `abide program list` shows them.",
            mind.address
        );
    };
    if let Some(revision) = revision.filter(|revision| **revision != artifact) {
        fail!(
            Conflict,
            "That form was made for {revision}, and {name} is now {artifact}, so nothing was called. Load the form again."
        );
    }
    request(cx, address, &format!("Call {name}"), name, args.clone())
}
