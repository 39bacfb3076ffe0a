//! The workers for programs: they build, convert state and call functions.

pub(crate) mod apart;
mod build;
mod call;
mod caller;
mod provider;
mod scripted;
mod tsc;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use capabilities::Invocation;
use engine::state::operations::Operation;
use engine::state::runs::Run;
use engine::{Cx, ProgramRef};
use features::growth::adopting;
use features::growth::adopting::Staged;
use features::programs::builds::Built;
use features::programs::jobs::{self, ProgramJob, ProgramWork};
pub use features::programs::library::{CONTRACT, DEFAULT_PROGRAM, EXAMPLES, TSCONFIG};
use features::programs::{self, adoption, builds, declared, library};
use kernel::artifact::{Kind, Source, refusal};
use kernel::capability::ToolOutput;
use kernel::{AgentId, Code, Failure, OperationId};
use script::{Limits, Program};
use serde::de::DeserializeOwned;

use crate::{Result, Runtime, blocking, bug, lock};

pub(crate) const LIMITS: Limits = Limits { memory_bytes: 64 << 20, time: Duration::from_secs(2) };
const MAX_CACHED: usize = 64;
/// For work that other work keeps overtaking.
const MAX_TRIES: usize = 200;

#[derive(Default)]
pub(crate) struct Programs {
    bytecode: Mutex<HashMap<ProgramRef, Arc<Program>>>,
    installing: tokio::sync::Mutex<()>,
}

impl Programs {
    /// If it has been compiled.
    pub fn ready(&self, named: &ProgramRef) -> Option<Arc<Program>> {
        lock(&self.bytecode).get(named).cloned()
    }

    pub fn rest(&self) {
        lock(&self.bytecode).values().for_each(|program| program.rest());
    }

    fn keep(&self, named: ProgramRef, program: Program) -> Arc<Program> {
        let mut bytecode = lock(&self.bytecode);
        if bytecode.len() >= MAX_CACHED {
            bytecode.clear();
        }
        bytecode.entry(named).or_insert(Arc::new(program)).clone()
    }
}

pub(crate) fn default_revision() -> String {
    format!("default@{}", &blake3::hash(DEFAULT_PROGRAM.as_bytes()).to_hex()[..12])
}

pub(crate) fn compiled(runtime: &Runtime, agent: &AgentId, named: &ProgramRef) -> Result<Arc<Program>> {
    if let Some(program) = runtime.programs.ready(named) {
        return Ok(program);
    }
    let source = match named {
        ProgramRef::Own(id) => runtime.readers.with(|db| programs::source(db, agent, id))?,
        ProgramRef::Fixed(entry) => library::fixed_source(entry),
        ProgramRef::Default => library::default_source(),
    };
    let unusable = |flaws: Vec<_>| {
        Failure::new(Code::NotSupported, format!("The program no longer compiles. {}", refusal(&flaws)))
    };
    Ok(runtime.programs.keep(named.clone(), script::compile(&source).map_err(unusable)?))
}

/// The files of the program whose entry is at `path` within `root`. No link leads out of that.
pub fn gather(root: &Path, path: &str) -> Result<Source> {
    let folder = capabilities::sources::Folder::around(root, path)?;
    let entry = folder.entry.clone();
    let files = match Kind::of_entry(&entry) {
        Some(Kind::Provider) => folder.all()?,
        Some(_) => [(entry.clone(), folder.read(&entry)?)].into(),
        None => {
            folder.read(&entry)?;
            // A copy of the default program that lies there is for editors.
            script::imported(&entry, &|path| {
                folder.read(path).ok().filter(|_| path != kernel::artifact::DEFAULT_FILE)
            })
        }
    };
    Ok(Source { entry, files })
}

/// An `index.ts` is named after its folder, so that the next one does not replace it.
pub fn folder_name(entry: &Path) -> Option<String> {
    entry.file_name().filter(|name| name.eq_ignore_ascii_case("index.ts"))?;
    Some(entry.parent()?.file_name()?.to_string_lossy().into())
}

pub(crate) async fn run(
    runtime: &Arc<Runtime>,
    operation: OperationId,
    job: ProgramJob,
    call: Invocation,
) -> Result<ToolOutput> {
    let (ProgramJob { agent, work }, began) = (job, Instant::now());
    let mut concluded = Ok(());
    for _ in 0..MAX_TRIES {
        let ending = match &work {
            ProgramWork::Build { asked, source } => {
                Ending::Built(Box::new(build::run(runtime, &agent, (asked, source), &call).await?))
            }
            ProgramWork::Script(code) => return scripted::run(runtime, operation, code, &call.cancel).await,
            ProgramWork::Adopt(asked) => convert(runtime, agent.clone(), asked.clone(), &call).await?,
            ProgramWork::Change(change) => {
                let (runtime, agent, change) = (runtime.clone(), agent.clone(), change.clone());
                Ending::Staged(Box::new(blocking(move || runtime.stage(&agent, change)).await?))
            }
            ProgramWork::Call(job) => {
                match call::run(runtime, (&agent, &operation), job, &call.cancel).await? {
                    Ending::Returned { json, saved, .. } if saved.is_empty() => return Ok(json.into()),
                    ending => ending,
                }
            }
        };
        let (operation, took_us) = (operation.clone(), began.elapsed().as_micros() as u64);
        concluded = runtime
            .write(move |cx| {
                jobs::conclude(cx, &operation, took_us, |run, operation| ending.commit(cx, run, operation))
            })
            .await;
        if !concluded.as_ref().is_err_and(|failure| failure.code == Code::Conflict && failure.retry) {
            break;
        }
    }
    concluded.map(|()| ToolOutput::default())
}

/// What a worker has come to.
enum Ending {
    Staged(Box<Staged>),
    Built(Box<Built>),
    Converted {
        asked: adoption::Asked,
        switch: adoption::Switch,
        values: Vec<Vec<String>>,
    },
    /// `read` has each key of state as it was when the function read it.
    Returned {
        json: String,
        read: Vec<(String, Option<String>)>,
        saved: Vec<(String, serde_json::Value)>,
    },
}

impl Ending {
    /// Returns the operation's result.
    fn commit(&self, cx: &Cx, run: &Run, operation: &Operation) -> Result<Result<String>> {
        match self {
            Self::Staged(staged) => adopting::apply_for(cx, run, staged).map(|()| Ok("Adopted.".into())),
            Self::Built(built) => builds::record(cx, run, built),
            Self::Converted { asked, switch, values } => {
                adopting::apply_program(cx, run, asked, switch, values).map(Ok)
            }
            Self::Returned { json, read, saved } => {
                jobs::save(cx, run, operation, read, saved).map(|()| Ok(json.clone()))
            }
        }
    }
}

/// Runs the new program's converters on copies of the saved values.
async fn convert(
    runtime: &Arc<Runtime>,
    agent: AgentId,
    asked: adoption::Asked,
    call: &Invocation,
) -> Result<Ending> {
    apart::run(runtime, &call.cancel, move |runtime, interrupt| {
        let switch = runtime.readers.with(|db| adoption::switch(db, &agent, &asked))?;
        let convert = |conversion: &declared::Conversion| {
            let (program, key) = (
                compiled(
                    runtime,
                    &agent,
                    &switch.artifact.clone().map_or(ProgramRef::Default, ProgramRef::Own),
                )?,
                &conversion.declared.key,
            );
            let one = |(_, value): &(String, String)| {
                let input = format!(r#"{{"value":{value},"version":{}}}"#, conversion.from);
                let no_host = |method: &str, _: &str| Err(bug(method));
                let ran = script::run(
                    (&program, conversion.declared.convert.as_ref()),
                    &input,
                    &[],
                    no_host,
                    LIMITS,
                    interrupt.clone(),
                );
                ran.map_err(|it| Failure {
                    message: format!(
                        "Nothing was changed, because the state {key} could not be converted. {it}"
                    ),
                    ..it
                })
            };
            conversion.values.iter().map(one).collect()
        };
        let values = switch.conversions.iter().map(convert).collect::<Result<_>>()?;
        Ok(Ending::Converted { asked, switch, values })
    })
    .await
}

pub(crate) fn arguments<T: DeserializeOwned>(method: &str, args: &str) -> Result<T> {
    serde_json::from_str(args).map_err(|cause| {
        Failure::new(Code::Invalid, format!("The arguments of host.{method} are wrong: {cause}."))
    })
}
