//! Candidates, and what their builds found.

use engine::prelude::*;
use kernel::artifact::{
    BLUEPRINT_ENDING, DEFAULT_FILE, Files, Kind, LEARNER, MAIN, Manifest, Source, is_name, refusal,
};
use wire::BuildReport;

use super::Renewing;
use super::library::{self, DEFAULT_PROGRAM};

table! {
    struct Build in "(SELECT builds.*, author FROM builds JOIN candidates c ON c.seq = candidate) AS builds" {
        seq: Seq,
        t: Millis,
        run: RunId,
        name: String,
        author: Who,
        artifact: Option<ArtifactId>,
        report: Locator,
    }
}

/// The arguments of `build_program`.
#[derive(Debug, Deserialize)]
pub struct Asked {
    pub name: Option<String>,
    pub path: Option<String>,
    pub entry: Option<String>,
    #[serde(default)]
    pub files: Files,
    /// A program's name or an artifact, whose files the others are laid over.
    pub base: Option<String>,
    #[serde(default)]
    pub edits: Vec<Edit>,
    pub tsc: Option<bool>,
}

#[derive(Debug, Deserialize)]
pub struct Edit {
    file: Option<String>,
    old: String,
    new: String,
}

impl Asked {
    /// The candidate, unless it is still to be read from the workspace.
    pub(super) fn source(&self, cx: &Cx, run: &Run) -> Result<Option<Source>> {
        if self.path.is_some() {
            if self.base.is_some() || !self.files.is_empty() || !self.edits.is_empty() {
                fail!(Invalid, "Give either `path`, or `files`, `base` and `edits`.");
            }
            return Ok(None);
        }
        let base = self
            .base
            .as_ref()
            .map(|base| library::source_of(cx, (&run.agent, &run.mind), base))
            .transpose()?;
        let first = base.as_ref().map(|base| &base.entry).or(self
            .files
            .keys()
            .next()
            .filter(|_| self.files.len() == 1));
        let Some(entry) = self.entry.as_ref().or(first).cloned() else {
            fail!(
                Invalid,
                "Give the `path` of the entry in the workspace, or `files` and which of them is the `entry`."
            );
        };
        let mut files = base.map(|base| base.files).unwrap_or_default();
        // The old copy of the default program may be what uses a deprecated member.
        if cx.any(Renewing, |renews| renews(cx, run))? {
            files.remove(DEFAULT_FILE);
        }
        files.extend(self.files.clone());
        for Edit { file, old, new } in &self.edits {
            let file = file.as_ref().unwrap_or(&entry);
            match files.get_mut(file).filter(|text| !old.is_empty() && text.matches(old).count() == 1) {
                Some(text) => *text = text.replacen(old, new, 1),
                None => fail!(
                    Invalid,
                    "An edit's `old` must occur exactly once in {file}, and {old:.80?} does not."
                ),
            }
        }
        completed(Source { entry, files }).map(Some)
    }
}

/// An artifact keeps the default program that it was built with, so no upgrade changes it.
pub fn completed(source: Source) -> Result<Source> {
    let mut source = source.checked()?;
    if Kind::of_entry(&source.entry).is_none()
        && source.files.values().any(|text| text.contains("abide/default"))
    {
        source.files.entry(DEFAULT_FILE.into()).or_insert_with(|| DEFAULT_PROGRAM.clone());
    }
    Ok(source)
}

/// What a worker has made of a candidate.
#[derive(Debug, Clone)]
pub struct Built {
    pub source: Source,
    /// As it was asked for.
    pub name: Option<String>,
    pub manifest: Option<Manifest>,
    pub report: BuildReport,
}

impl Built {
    fn name(&self) -> String {
        let file = self.source.entry.rsplit('/').next().unwrap_or_default().to_lowercase();
        let stem = file.strip_suffix(BLUEPRINT_ENDING).or(file.strip_suffix(".ts")).unwrap_or(&file);
        let name = self.name.as_deref().unwrap_or(stem).trim().to_lowercase();
        match self.manifest.as_ref().map(|manifest| manifest.kind) {
            Some(Kind::Program) if self.name.is_some() && name == LEARNER => name,
            Some(Kind::Program) => MAIN.into(),
            Some(_) if name == MAIN || name == LEARNER => "tools".into(),
            _ if is_name(&name) => name,
            _ => format!("p-{:.60}", name.replace(|c: char| !c.is_ascii_alphanumeric(), "-")),
        }
    }
}

/// Returns what the caller is told: the artifact, or the diagnostics.
pub fn record(cx: &Cx, run: &Run, built: &Built) -> Result<Result<String>> {
    let (agent, author) = (&run.agent, if run.is_owners_call() { Who::Person } else { run.who() });
    let source = cx.put(agent, &json(&built.source))?;
    let written = Record::CandidateWritten { agent: agent.clone(), source: source.clone() };
    let candidate = cx.append(run.place(author.clone()), &written)?;
    cx.run("INSERT INTO candidates VALUES (?1, ?2, ?3, ?4)", (candidate, agent, source, author))?;

    let artifact = built
        .manifest
        .as_ref()
        .map(|manifest| super::keep(cx, agent, &built.source, manifest))
        .transpose()?;
    let report = cx.put(agent, &json(&built.report))?;
    let ended = Record::BuildEnded { candidate, artifact: artifact.clone(), report: report.clone() };
    let row = (
        cx.append(run.place(Who::Host), &ended)?,
        candidate,
        agent,
        built.name(),
        &run.id,
        cx.now,
        &artifact,
        report,
    );
    cx.run("INSERT INTO builds VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)", row)?;

    let Some(manifest) = &built.manifest else { return Ok(Err(refusal(&built.report.diagnostics))) };
    let functions =
        manifest.functions.iter().map(|it| &it.id).chain(manifest.tools.iter().map(|it| &it.name));
    let BuildReport { checks, skipped, .. } = &built.report;
    Ok(Ok(json(&json!({
        "artifact": artifact, "name": built.name(), "kind": manifest.kind,
        "functions": functions.collect::<Vec<_>>(), "checks": checks, "skipped": skipped,
    }))))
}

/// The manifest and the report of the latest build that made this artifact.
pub fn cached(db: &Db, agent: &AgentId, id: &ArtifactId) -> Result<Option<(Manifest, BuildReport)>> {
    let Some(build) = made(db, agent, id)? else { return Ok(None) };
    Ok(Some((super::manifest(db, agent, id)?.as_ref().clone(), db.parsed(&build.report)?)))
}

fn made(db: &Db, agent: &AgentId, id: &ArtifactId) -> Result<Option<Build>> {
    db.find("WHERE agent = ?1 AND artifact = ?2 ORDER BY seq DESC", (agent, id))
}

pub(super) fn name_of(db: &Db, agent: &AgentId, id: &ArtifactId) -> Result<Option<String>> {
    Ok(made(db, agent, id)?.map(|build| build.name))
}

pub(super) fn was_named(db: &Db, agent: &AgentId, id: &ArtifactId, name: &str) -> Result<bool> {
    db.exists("SELECT 1 FROM builds WHERE agent = ?1 AND artifact = ?2 AND name = ?3", (agent, id, name))
}

pub(super) fn is_owners(db: &Db, agent: &AgentId, id: &ArtifactId, name: &str) -> Result<bool> {
    Ok(db
        .find::<Build>(
            "WHERE agent = ?1 AND artifact = ?2 AND name = ?3 AND author = ?4",
            (agent, id, name, Who::Person),
        )?
        .is_some())
}

fn shown(db: &Db, Build { seq, t, run, name, author, artifact, report }: Build) -> Result<wire::Build> {
    Ok(wire::Build { seq, t, run, name, author, artifact, report: db.parsed(&report)? })
}

pub fn of_run(db: &Db, run: &RunId) -> Result<wire::Build> {
    match db.find("WHERE run = ?1 ORDER BY seq DESC", (run,))? {
        Some(build) => shown(db, build),
        None => fail!(NotFound, "No build has ended in {run}."),
    }
}

pub(super) fn latest(db: &Db, agent: &AgentId) -> Result<Vec<wire::Build>> {
    db.list("WHERE agent = ?1 ORDER BY seq DESC LIMIT 50", (agent,))?
        .into_iter()
        .map(|build| shown(db, build))
        .collect()
}
