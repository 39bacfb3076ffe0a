//! Two revisions of a program, which keep one value for each conversation in formats of their own.

use host::programs::jobs::{Ending, Job, ProgramWork};
use host::programs::{self, Package, adoption};
use host::{Result, Step};
use kernel::ArtifactId;
use kernel::artifact::{Kind, MAIN, Manifest, Source};
use kernel::program::{StateChange, StateScope};
use serde_json::json;
use store::Db;

pub const VERSIONS: [u32; 2] = [1, 2];
pub const KEY: &str = "format";

fn source(version: u32) -> Source {
    Source { entry: "main.ts".into(), files: [("main.ts".into(), format!("// {version}"))].into() }
}

pub fn artifact(version: u32) -> ArtifactId {
    programs::artifact_id(&source(version), 0)
}

pub fn version_of(id: &ArtifactId) -> u32 {
    VERSIONS.into_iter().find(|version| artifact(*version) == *id).unwrap()
}

/// The only value that fits a format is its version.
pub fn package(version: u32) -> Package {
    let declared = json!({
        "key": KEY, "purpose": "", "scope": "conversation", "schema": { "const": version }, "version": version,
        "visibility": "owner", "editors": ["program"], "settings": false, "convert": { "file": "main.ts", "name": "convert" },
    });
    let manifest =
        Manifest { state: vec![serde_json::from_value(declared).unwrap()], ..Manifest::new(Kind::Program) };
    Package { name: MAIN.into(), artifact: artifact(version), source: source(version), manifest }
}

pub fn artifact_of(step: &Step) -> Option<ArtifactId> {
    if let host::growth::Thinker::Own(artifact) = &step.thinker { Some(artifact.clone()) } else { None }
}

/// What a step saves, as the revision that it began on would.
pub fn saved_by(step: &Step) -> Option<StateChange> {
    let value = version_of(&artifact_of(step)?).into();
    Some(StateChange { scope: StateScope::Conversation, key: KEY.into(), value })
}

/// The worker of an adoption converts the state as it is now. Steps may change it before that is reported.
pub fn convert(db: &Db, job: &Job) -> Result<Ending> {
    let ProgramWork::Adopt(asked) = &job.work else { panic!("{job:?} is no adoption") };
    let switch = adoption::switch(db, &job.agent, asked)?;
    let values =
        switch.conversions.iter().map(|it| vec![it.declared.version.to_string(); it.values.len()]).collect();
    Ok(Ending::Converted { asked: asked.clone(), switch, values })
}
