//! One build: which checks a candidate gets, and when an earlier build stands for it.

use std::path::Path;
use std::sync::Arc;

use capabilities::{Invocation, Sandbox};
use engine::ProgramRef;
use engine::state::runs;
use features::discovery;
use features::programs::builds::{self, Asked, Built};
use features::programs::{artifact_id, blueprints, library, providers};
use kernel::artifact::{Diagnostic, Kind, Manifest, Source};
use kernel::capability::ToolOutput;
use kernel::{AgentId, ArtifactId, fail};
use wire::BuildReport;

use super::{LIMITS, apart, folder_name, gather, provider, tsc};
use crate::home::cannot_use;
use crate::{Result, Runtime, blocking};

pub(super) type Checked = Result<Manifest, Vec<Diagnostic>>;

pub(super) async fn run(
    runtime: &Arc<Runtime>,
    agent: &AgentId,
    (asked, source): (&Asked, &Option<Source>),
    call: &Invocation,
) -> Result<Built> {
    let (workspace, path) = (call.workspace.clone(), asked.path.clone().unwrap_or_default());
    let mut name = asked.name.clone().or_else(|| folder_name(Path::new(&path)));
    let source = match source {
        Some(source) => source.clone(),
        None => runtime.scrubbed(blocking(move || builds::completed(gather(&workspace, &path)?)).await?)?,
    };
    let (id, kind) = (artifact_id(&source, runtime.facts.interface()), Kind::of_entry(&source.entry));
    let earlier = runtime.readers.with(|db| builds::cached(db, agent, &id))?;
    let mut report = BuildReport::default();
    let checked = match kind {
        Some(Kind::Provider) => {
            name = providers::parse(&source).ok().map(|provider| provider.name);
            provider::build(runtime, (&id, &source), earlier, call, &mut report).await?
        }
        // What it calls may have changed, so it is always checked anew.
        Some(_) => {
            let callables = runtime.readers.with(|db| {
                discovery::callables(db, &runtime.facts, (agent, &runs::get(db, &call.run)?.mind))
            })?;
            name = asked.name.clone().or_else(|| Some(blueprints::parse(&source).ok()?.id));
            blueprints::check(&source, &callables, &mut report.checks)
        }
        None => {
            let checker =
                if asked.tsc == Some(false) { Err("it was not asked for") } else { tsc::find(call) };
            let stands = |(_, report): &(Manifest, BuildReport)| {
                checker.is_err() || report.checks.iter().any(|it| it.starts_with("tsc"))
            };
            if let Some((manifest, earlier)) = earlier.filter(stands) {
                return Ok(Built {
                    source,
                    name,
                    manifest: Some(manifest),
                    report: BuildReport { cached: true, ..earlier },
                });
            }
            let (checks, checked) = typescript(runtime, id, source.clone(), call).await?;
            report.checks = checks;
            match (checked, checker) {
                (Ok(manifest), Ok(checker)) => {
                    tsc::check(runtime, checker, &source, call, &mut report).await?.map(|()| manifest)
                }
                (checked, checker) => {
                    report
                        .skipped
                        .push(format!("tsc: {}", checker.err().unwrap_or("an earlier check failed")));
                    checked
                }
            }
        }
    };
    report.diagnostics = runtime.scrubbed(checked.as_ref().err().cloned().unwrap_or_default())?;
    Ok(Built {
        source,
        name,
        manifest: checked.ok().map(|manifest| Manifest { interface: runtime.facts.interface(), ..manifest }),
        report,
    })
}

/// With the checks that ran.
async fn typescript(
    runtime: &Arc<Runtime>,
    id: ArtifactId,
    source: Source,
    call: &Invocation,
) -> Result<(Vec<String>, Checked)> {
    apart::run(runtime, &call.cancel, move |runtime, _| {
        let mut checks = Vec::new();
        let checked = script::build(&source, LIMITS, &mut checks).map(|program| {
            let mut manifest = runtime.programs.keep(ProgramRef::Own(id), program).manifest.clone();
            manifest.uses.retain(|name| library::is_member(&runtime.facts, name));
            manifest
        });
        Ok((checks, checked))
    })
    .await
}

pub(super) fn lay_out<'a>(folder: &Path, files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<()> {
    for (path, text) in files {
        let path = folder.join(path);
        path.parent()
            .map_or(Ok(()), std::fs::create_dir_all)
            .and_then(|()| std::fs::write(&path, text))
            .map_err(cannot_use(&path))?;
    }
    Ok(())
}

/// A part of the build, in `folder`, which is all that it may change.
pub(super) fn within(
    call: &Invocation,
    folder: &Path,
    args: serde_json::Value,
    sandbox: Option<Sandbox>,
) -> Invocation {
    Invocation {
        operation: call.operation.clone(),
        run: call.run.clone(),
        args,
        workspace: folder.into(),
        tree: call.tree.clone(),
        timeout: call.timeout,
        cancel: call.cancel.clone(),
        sandbox,
        origins: Vec::new(),
        named: Vec::new(),
        denied: Vec::new(),
        route: None,
        seen: None,
        secrets: Vec::new(),
        input: None,
        output: call.output.clone(),
        progress: call.progress.clone(),
    }
}

pub(super) async fn exec(
    runtime: &Runtime,
    call: &Invocation,
    (folder, sandbox): (&Path, Sandbox),
    command: &str,
) -> Result<ToolOutput> {
    let Some(exec) = runtime.assembly.capabilities.iter().find(|it| it.descriptor().name == "exec") else {
        fail!(NotSupported, "No command can run here.");
    };
    exec.invoke(within(call, folder, serde_json::json!({ "command": command }), Some(sandbox))).await
}
