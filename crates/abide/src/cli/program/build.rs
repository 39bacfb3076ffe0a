//! Sends a program's files to be built, and tells what came of it.

use std::path::{Path, PathBuf};

use kernel::artifact::{Diagnostic, Manifest, PROVIDER_FILE, Source, refusal};
use kernel::{ArtifactId, fail, name_of};
use runtime::Result;
use serde_json::json;
use wire::{Answer, BuildReport, Command, NewBuild, Query};

use crate::cli::follow;
use crate::cli::input;
use crate::cli::session::Session;
use crate::{answer, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// A .ts file, a .blueprint.json, or the folder of a provider; - reads TypeScript from standard input
    file: PathBuf,
    /// What to call it [default: the file's name, or its folder's for an index.ts]
    #[arg(long)]
    name: Option<String>,
    /// Leave out the full type check, which runs where tsc is installed
    #[arg(long)]
    no_tsc: bool,
}

pub struct Built {
    pub artifact: ArtifactId,
    name: String,
    report: BuildReport,
}

impl Args {
    pub fn of(file: PathBuf) -> Self {
        Self { file, name: None, no_tsc: false }
    }

    /// What has been built already may be adopted by its id.
    pub fn artifact(&self) -> Result<Option<ArtifactId>> {
        let id = self.file.to_str().filter(|name| name.starts_with("artifact_") && !self.file.exists());
        if id.is_some() && self.name.is_some() {
            fail!(Invalid, "An artifact has the name that it was built with. Give --name with its file.");
        }
        Ok(id.map(|id| id.to_owned().into()))
    }

    /// With the folder that its paths start in.
    fn source(&self) -> Result<(PathBuf, Source)> {
        if self.file == Path::new("-") {
            return Ok((
                PathBuf::new(),
                Source {
                    entry: "main.ts".into(),
                    files: [("main.ts".into(), input::file(&self.file)?)].into(),
                },
            ));
        }
        let entry = if self.file.is_dir() { self.file.join(PROVIDER_FILE) } else { self.file.clone() };
        let real = entry.canonicalize().map_err(runtime::home::cannot_use(&entry))?;
        let (folder, name) =
            (real.parent().unwrap_or(&real), real.file_name().unwrap_or_default().to_string_lossy());
        Ok((entry.parent().unwrap_or(&entry).into(), runtime::programs::gather(folder, &name)?))
    }
}

/// A failure holds the diagnostics, with paths as the person gave them.
pub async fn run(session: &mut Session, agent: &Option<String>, args: &Args) -> Result<Built> {
    let (folder, source) = args.source()?;
    let new = NewBuild {
        agent: agent.clone(),
        name: args.name.clone().or_else(|| runtime::programs::folder_name(&args.file.canonicalize().ok()?)),
        source: source.checked()?,
        tsc: args.no_tsc.then_some(false),
    };
    let (run, closing) = follow::direct(session, Command::BuildProgram(new)).await?;
    let Ok(build) = session.query(Query::Build { run }).await else {
        return Err(closing.failure());
    };
    let wire::Build { artifact, name, mut report, .. } = answer!(build, Answer::Build(build) => build);
    if let Some(artifact) = artifact {
        return Ok(Built { artifact, name, report });
    }
    report
        .diagnostics
        .iter_mut()
        .for_each(|Diagnostic { file, .. }| *file = folder.join(&*file).display().to_string());
    if session.json {
        terminal::json(
            &json!({ "artifact": null, "checks": report.checks, "diagnostics": report.diagnostics }),
        );
    }
    Err(refusal(&report.diagnostics))
}

pub async fn show(session: &mut Session, agent: Option<String>, args: &Args) -> Result<()> {
    let Built { artifact, name, report: BuildReport { checks, skipped, cached, diagnostics } } =
        run(session, &agent, args).await?;
    let stored = session.query(Query::Artifact { agent, artifact: artifact.clone() }).await?;
    let Manifest { kind, functions, state, tools, .. } = answer!(stored, Answer::Artifact(it) => it.manifest);
    if session.json {
        terminal::json(&json!({
            "artifact": artifact, "name": name, "kind": kind, "functions": functions, "state": state, "tools": tools,
            "checks": checks, "skipped": skipped, "cached": cached, "diagnostics": diagnostics,
        }));
        return Ok(());
    }
    terminal::line(format!("{name} ({}): {artifact}", name_of(&kind)));
    for it in functions {
        let surfaces: Vec<String> = it.surfaces.iter().map(name_of).collect();
        let needs = if it.needs.is_empty() { "nothing".into() } else { it.needs.join(", ") };
        terminal::line(format!(
            "\n{}: {}\n  input   {}\n  output  {}",
            it.id, it.description, it.input, it.output
        ));
        terminal::line(format!("  for     {}\n  needs   {needs}", surfaces.join(", ")));
    }
    tools.iter().for_each(|it| terminal::line(format!("\n{name}_{}: {}", it.name, it.description)));
    state
        .iter()
        .for_each(|it| terminal::line(format!("\nstate {}, version {}: {}", it.key, it.version, it.schema)));
    terminal::remark(format!("\nChecked{}: {}.", if cached { " before" } else { "" }, checks.join(", ")));
    skipped.iter().for_each(|why| terminal::remark(format!("Not checked with {why}.")));
    Ok(())
}
