//! In the simulation: two revisions of a program, which keep one value for each conversation in formats of their own.

use engine::Cx;
use engine::flow::settle;
use engine::state::agents;
use engine::{Dispatch, Job, ProgramRef, Report, Step};
use features::growth::adopting;
use features::programs::jobs::{self, ProgramJob, ProgramWork};
use features::programs::{self, Package, adoption};
use kernel::ArtifactId;
use kernel::artifact::{Kind, MAIN, Manifest, Source};
use kernel::program::{StateChange, StateScope};
use kernel::record::Record;
use serde_json::json;
use store::ledger::Line;
use store::{Db, Result};

use super::{Part, Rule};
use crate::dice::Dice;
use crate::property;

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
    if let ProgramRef::Own(artifact) = &step.program { Some(artifact.clone()) } else { None }
}

/// What a step saves, as the revision that it began on would.
pub fn saved_by(step: &Step) -> Option<StateChange> {
    let value = version_of(&artifact_of(step)?).into();
    Some(StateChange { scope: StateScope::Conversation, key: KEY.into(), value })
}

#[derive(Default)]
pub struct Programs {
    bound: Option<ArtifactId>,
}

impl Part for Programs {
    /// The second agent keeps to the default program.
    fn set_up(&self, cx: &Cx) -> Result<()> {
        let first = agents::named(cx, None)?.id;
        VERSIONS.into_iter().rev().try_for_each(|version| programs::install(cx, &first, &package(version)))
    }

    fn order(&mut self, _: &Db, dice: &mut Dice) -> Option<Rule> {
        let wanted = dice.one_of(&[Some(1), Some(2), None]).map(artifact);
        let action = if wanted.is_some() { "adopt" } else { "rollback" };
        Rule::new(action, move |cx| jobs::request_switch(cx, None, action, wanted.as_ref(), None).map(drop))
    }

    /// The worker of an adoption converts the state as it is now. Steps may change it before that is reported.
    fn works_on(&self, db: &Db, dispatch: &Dispatch) -> Option<Rule> {
        let Job::Tool(job) = &dispatch.job else { return None };
        let ProgramJob { agent, work: ProgramWork::Adopt(asked) } = job.part()? else { return None };
        let (switch, asked) = (adoption::switch(db, agent, asked), asked.clone());
        let (id, attempt) = (dispatch.operation.clone(), dispatch.attempt);
        Rule::new(format!("conclude {id}"), move |cx| {
            let concluded = cx.atomically(|| {
                let switch = switch.clone()?;
                let values: Vec<_> = switch
                    .conversions
                    .iter()
                    .map(|it| vec![it.declared.version.to_string(); it.values.len()])
                    .collect();
                jobs::conclude(cx, &id, 1, |run, _| {
                    adopting::apply_program(cx, run, &asked, &switch, &values).map(Ok)
                })
            })?;
            concluded.or_else(|failure| {
                settle::finish(cx, &id, attempt, &Report::Tool { result: Err(failure), took_us: 1 })
            })
        })
    }

    fn reads(&mut self, _: &Db, _: &Line, record: &Record) {
        if let Record::ProgramBound { artifact, .. } = record {
            self.bound = artifact.clone();
        }
    }

    fn checks(&self, db: &Db) {
        if let Some(version) = self.bound.as_ref().map(version_of) {
            let other: Vec<String> = db
                .column("SELECT owner FROM state WHERE key = ?1 AND value <> ?2", (KEY, version.to_string()))
                .unwrap();
            property!(
                "a program and its state change together",
                other.is_empty(),
                "{other:?} are not of version {version}"
            );
        }
    }
}
