//! Operations on programs, from their admission to their end. A worker compiles and runs the code.
//!
//! What such an operation changes commits together with its result, and what a function calls is keyed. So
//! after a crash each is simply done again.

use engine::flow::enter::Entered;
use engine::flow::settle;
use engine::policy::catalogue::Planned;
use engine::prelude::*;
use engine::state::saved;
use engine::{Report, ToolJob};
use kernel::artifact::{Function, Kind, Manifest, Source};
use kernel::executor::Pinned;
use kernel::program::{StateChange, Work};
use wire::{Answer, NewBuild};

use super::functions::{self, Managed};
use super::{adoption, builds, declared};

pub(super) const BUILD: &str = "build_program";
pub(super) const ADOPT: &str = "adopt_program";
const BUILD_TIMEOUT_MS: u64 = 30 * 60_000;

#[derive(Debug)]
pub struct ProgramJob {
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
    Call(Box<FunctionCall>),
    Script(String),
}

#[derive(Debug, Clone)]
pub struct FunctionCall {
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

/// Called when the operation enters.
pub(super) fn equip(cx: &Cx, &Entered { run, plan, .. }: &Entered, job: &mut ToolJob) -> Result<()> {
    let (Executor::Program(pinned), args) = (&plan.executor, &job.args) else { return Ok(()) };
    let work = match pinned {
        Pinned::Build { .. } => {
            let asked: builds::Asked = arguments(args)?;
            ProgramWork::Build { source: asked.source(cx, run)?, asked }
        }
        Pinned::Script => ProgramWork::Script(args["code"].as_str().unwrap_or_default().into()),
        Pinned::Adopt => ProgramWork::Adopt(arguments(args)?),
        Pinned::Call { artifact, id, settings, .. } => {
            let (manifest, function) = function(cx, &run.agent, artifact, id)?;
            let state = manifest
                .state
                .clone()
                .into_iter()
                .map(|it| (it.key, saved::owner(run, it.scope).to_owned()))
                .collect();
            let mut args = args.clone();
            declared::fill_defaults(&function.input, &mut args);
            ProgramWork::Call(Box::new(FunctionCall {
                artifact: artifact.clone(),
                function,
                args,
                settings: settings.clone(),
                state,
            }))
        }
    };
    job.part = Some(Box::new(ProgramJob { agent: run.agent.clone(), work }));
    // A build sees its own files alone.
    job.confinement.iter_mut().for_each(|it| (it.readable, it.writable) = Default::default());
    Ok(())
}

pub(super) fn function(
    db: &store::Db,
    agent: &AgentId,
    artifact: &ArtifactId,
    id: &str,
) -> Result<(std::sync::Arc<Manifest>, Function)> {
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

/// Saves what a function has written. `read` has each key of state as it was when the function read it.
pub fn save(
    cx: &Cx,
    run: &Run,
    operation: &Operation,
    read: &[(String, Option<String>)],
    saved: &[(String, Value)],
) -> Result<()> {
    // What an artifact saves while it is only tried is dropped.
    let Executor::Program(Pinned::Call { artifact, program: Some(program), .. }) = operation.executor()
    else {
        return Ok(());
    };
    for declared in super::manifest(cx, &run.agent, artifact)?.state.clone() {
        let now = saved::value(cx, saved::owner(run, declared.scope), &declared.key)?;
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
        let change = StateChange { scope: declared.scope, key, value };
        declared::check_write(cx, run, program, &change).and_then(|()| saved::write(cx, run, &change))?;
    }
    Ok(())
}

fn request(cx: &Cx, address: Option<&str>, task: &str, name: &str, args: Value) -> Result<Answer> {
    requests::direct_with(cx, &minds::at(cx, address)?, task, &Work::Tool { name: name.into(), args })
}

fn given(mut args: Value) -> Value {
    args.as_object_mut().into_iter().for_each(|args| args.retain(|_, value| !value.is_null()));
    args
}

pub fn request_build(cx: &Cx, NewBuild { agent, name, source, tsc }: &NewBuild) -> Result<Answer> {
    let args = json!({ "name": name, "entry": source.entry, "files": source.files, "tsc": tsc });
    request(cx, agent.as_deref(), &format!("Build {}", source.entry), BUILD, given(args))
}

/// Of the candidate that an evaluation has tried.
pub fn request_adoption_of(cx: &Cx, agent: &AgentId, evaluation: &kernel::EvaluationId) -> Result<Answer> {
    let args = json!({ "action": "adopt", "evaluation": evaluation, "mind": agent });
    request(cx, Some(&agent.0), &format!("Program: adopt the candidate of {evaluation}"), ADOPT, args)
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
    request(cx, address, &format!("Program: {action} {subject}"), ADOPT, given(args))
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
            NotFound => Remedy::See(Things::Programs),
            "{} has no function or blueprint {name:?}.",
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

pub(super) fn plan_call(
    cx: &Cx,
    run: &Run,
    Managed { artifact, function, program, .. }: &Managed,
    call: &mut Planned,
) -> Result<()> {
    let manifest = super::manifest(cx, &run.agent, artifact)?;
    if program.is_none() && !run.is_owners_call() {
        declared::check_try(cx, &run.agent, &manifest)?;
    }
    let (settings, id) = (declared::settings(cx, &run.agent, &manifest)?, function.id.clone());
    pin(call, Pinned::Call { artifact: artifact.clone(), id, program: program.clone(), settings })
}

pub(super) fn plan_build(cx: &Cx, run: &Run, call: &mut Planned) -> Result<()> {
    let asked: builds::Asked = arguments(call.args)?;
    let entry = asked.source(cx, run)?.map(|source| source.entry).or(asked.path).unwrap_or_default();
    if Kind::of_entry(&entry) == Some(Kind::Provider) {
        call.intent.needs.extend([Need::new(Right::Exec, "*"), Need::new(Right::Network, "*")]);
        call.intent.read_only = false;
    }
    let tsc = asked.tsc != Some(false) && Kind::of_entry(&entry).is_none();
    (call.intent.subject, call.intent.timeout_ms) = (Some(entry), Some(BUILD_TIMEOUT_MS));
    pin(call, Pinned::Build { tsc })
}

pub(super) fn pin(call: &mut Planned, pinned: Pinned) -> Result<()> {
    call.executor = Executor::Program(pinned);
    Ok(())
}

/// Makes a change, and files the operation's result with it. The worker's own report then counts for nothing.
pub fn conclude(
    cx: &Cx,
    id: &OperationId,
    took_us: u64,
    change: impl FnOnce(&Run, &Operation) -> Result<Result<String>>,
) -> Result<()> {
    let operation = operations::still_wanted(cx, id)?;
    let result = change(&runs::get(cx, &operation.run)?, &operation)?.map(Into::into);
    settle::finish(cx, id, operation.attempts, &Report::Tool { result, took_us })
}
