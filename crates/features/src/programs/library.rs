//! The prebuilt library: what an agent, its bootstrap and the workbench can read about programs.

use std::sync::LazyLock;

use engine::policy::budgets;
use engine::prelude::*;
use kernel::artifact::{DEFAULT_FILE, Files, MAIN, Manifest, Source, Visibility};
use wire::{LibraryQuestion, LibraryTopic};

use super::{builds, declared};

pub const CONTRACT: &str = include_str!("../../../../programs/abide.d.ts");
pub const TSCONFIG: &str = include_str!("../../../../programs/tsconfig.json");

macro_rules! files {
    ($folder:literal: $($path:literal),*) => { &[$(($path, include_str!(concat!("../../../../programs/", $folder, $path)))),*] };
}

/// Its files as one module, which an owner can copy and a VM loads at once.
pub static DEFAULT_PROGRAM: LazyLock<String> = LazyLock::new(|| {
    const FILES: &[(&str, &str)] = files!("": "default/mind.ts", "default/sections.ts", "default/prompt.ts", "default/compaction.ts", "default/calls.ts", "default/named.ts", "default/doubts.ts", "default.ts");
    let lines = FILES
        .iter()
        .flat_map(|(_, text)| text.lines().chain([""]))
        .filter(|line| !line.starts_with("import "));
    let own = lines
        .map(|line| line.strip_prefix("export ").filter(|rest| !rest.starts_with("default")).unwrap_or(line));
    let types = r#"import type { Block, Context, Continuation, Host, Input, Proposal, Reply, Request, Result, Situation, StateScope } from "abide";"#;
    [types, ""].into_iter().chain(own).collect::<Vec<_>>().join("\n")
});

pub const EXAMPLES: &[(&str, &str)] = files!("examples/":
    "words.ts",
    "tally.ts",
    "voice.ts",
    "plan-act-review.ts",
    "long-file.blueprint.json",
    "clock/provider.json",
    "clock/server.py"
);

/// The programs that work on an agent. They need no program of its own.
const FIXED: &[(&str, &str)] =
    files!("fixed/": "forge.ts", "birth.ts", "migration.ts", "repair.ts", "stand-in.ts", "learner.ts");

pub fn fixed_source(entry: &str) -> Source {
    let files = FIXED.iter().copied().chain([(DEFAULT_FILE, DEFAULT_PROGRAM.as_str())]);
    Source { entry: entry.into(), files: files.map(|(path, text)| (path.into(), text.into())).collect() }
}

/// It changes with any of their prompts.
pub(crate) fn fixed_revision(entry: &str) -> String {
    static DIGEST: LazyLock<blake3::Hash> = LazyLock::new(|| blake3::hash(json(&FIXED).as_bytes()));
    format!("{}@{}", entry.trim_end_matches(".ts"), &DIGEST.to_hex()[..12])
}

/// Whether the interface has, or has had, a member of that name.
pub fn is_member(facts: &Facts, name: &str) -> bool {
    let mut deprecated =
        facts.revisions.iter().flat_map(|it| &it.notes).filter_map(|note| note.deprecates.as_ref());
    !name.is_empty()
        && ([":", "?:", "(", "<"].iter().any(|end| CONTRACT.contains(&format!(" {name}{end}")))
            || deprecated.any(|it| it.member == name))
}

const LIMITS: &str = "A step or a call of a function: 2 s of computing and 64 MiB. A function makes at most 1000 calls, 8 deep.
TypeScript: 256 KiB in 64 files. A value of state: 256 KiB.";

type Whose<'a> = (&'a AgentId, &'a MindId);

/// Absent for the default program.
fn artifact_of(db: &Db, (agent, mind): Whose, name: &str) -> Result<Option<ArtifactId>> {
    let name = name.trim().to_lowercase();
    match super::of_mind(db, agent, mind)?.into_iter().find(|it| it.name == name) {
        Some(bound) => Ok(Some(bound.artifact)),
        None if name == MAIN || name == "default" => Ok(None),
        None if name.starts_with("artifact_") => Ok(Some(name.into())),
        None => fail!(NotFound, "There is no program {name:?}. The topic `programs` lists them."),
    }
}

pub fn default_source() -> Source {
    Source { entry: "main.ts".into(), files: Files::from([("main.ts".into(), DEFAULT_PROGRAM.clone())]) }
}

/// By a program's name, or an artifact.
pub(super) fn source_of(db: &Db, whose: Whose, name: &str) -> Result<Source> {
    artifact_of(db, whose, name)?.map_or_else(|| Ok(default_source()), |id| super::source(db, whose.0, &id))
}

fn manifest_of(db: &Db, whose: Whose, name: &str) -> Result<Manifest> {
    let default = || {
        let declarations = DEFAULT_PROGRAM
            .lines()
            .zip(1..)
            .filter(|(line, _)| line.starts_with(char::is_alphabetic) && !line.starts_with("import"));
        let declarations = declarations.filter(|(line, _)| {
            ["export", "function", "interface", "const"].iter().any(|word| line.starts_with(word))
        });
        let outline = declarations
            .map(|(line, number)| format!("main.ts:{number}: {:.200}", line.trim_end_matches([' ', '{'])))
            .collect();
        Ok(Manifest { outline, ..Manifest::new(kernel::artifact::Kind::Program) })
    };
    artifact_of(db, whose, name)?
        .map_or_else(default, |id| Ok(super::manifest(db, whose.0, &id)?.as_ref().clone()))
}

fn listing<'a>(files: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    files.map(|(path, text)| format!("=== {path}\n{}\n", text.trim_end())).collect()
}

/// `least` is the least visible state that the reader may see.
pub fn read(
    db: &Db,
    whose: Whose,
    question: &LibraryQuestion,
    (least, now): (Visibility, Millis),
) -> Result<String> {
    let (agent, name) = (whose.0, question.name.as_deref().unwrap_or(MAIN));
    let text = match question.topic {
        LibraryTopic::Contract => CONTRACT.into(),
        LibraryTopic::Examples => listing(EXAMPLES.iter().copied()),
        LibraryTopic::Source => {
            let Source { entry, files } = source_of(db, whose, name)?;
            let mut own: Vec<_> = files.iter().filter(|(path, _)| *path != DEFAULT_FILE).collect();
            own.sort_by_key(|(path, _)| **path != entry);
            listing(own.into_iter().map(|(path, text)| (&**path, &**text)))
        }
        LibraryTopic::Outline => manifest_of(db, whose, name)?.outline.join("\n"),
        LibraryTopic::Programs => {
            let line = |it: super::Binding| {
                let ids: Vec<&str> = it.manifest.functions.iter().map(|function| &*function.id).collect();
                format!(
                    "{} ({}) is {}. Functions: {}\n",
                    it.name,
                    kernel::name_of(&it.manifest.kind),
                    it.artifact,
                    json(&ids)
                )
            };
            let default = if super::main_of(db, agent, whose.1)?.is_none() {
                "main is the default program.\n"
            } else {
                ""
            };
            super::of_mind(db, agent, whose.1)?.into_iter().map(line).collect::<String>() + default
        }
        LibraryTopic::Checks => {
            builds::latest(db, agent)?.iter().take(5).map(|build| json(build) + "\n").collect()
        }
        LibraryTopic::Diff => {
            let Some(to) = &question.to else {
                fail!(Invalid, "Give the artifact to compare with, as `to`.")
            };
            diff(&manifest_of(db, whose, name)?, &manifest_of(db, whose, to)?).join("\n")
        }
        LibraryTopic::State => {
            declared::list(db, agent, least)?.iter().map(|state| json(state) + "\n").collect()
        }
        LibraryTopic::Limits => {
            let mut limits = budgets::list(db, now)?.limits;
            limits.retain(|it| {
                [Scope::Home, Scope::Agent(agent.clone()), Scope::Mind(whose.1.clone())].contains(&it.scope)
            });
            limits.iter().fold(LIMITS.to_owned(), |text, budget| text + "\n" + &json(budget))
        }
    };
    Ok(if text.is_empty() { "There is nothing.".into() } else { text })
}

fn parts(manifest: &Manifest) -> Vec<(String, serde_json::Value)> {
    let functions =
        manifest.functions.iter().map(|it| (format!("function {}", it.id), serde_json::json!(it)));
    let state = manifest.state.iter().map(|it| (format!("state {}", it.key), serde_json::json!(it)));
    let tools = manifest.tools.iter().map(|it| (format!("tool {}", it.name), serde_json::json!(it)));
    functions.chain(state).chain(tools).collect()
}

/// What `old` declares and `new` does not.
pub(crate) fn removed(old: &Manifest, new: &Manifest) -> Vec<String> {
    let new = parts(new);
    parts(old)
        .into_iter()
        .map(|(name, _)| name)
        .filter(|name| new.iter().all(|(other, _)| other != name))
        .collect()
}

/// What a caller of `old` would notice of `new`.
fn diff(old: &Manifest, new: &Manifest) -> Vec<String> {
    let mut lines: Vec<String> = removed(old, new).iter().map(|name| format!("Removed: {name}")).collect();
    let (old, new) = (parts(old), parts(new));
    for (name, now) in &new {
        let Some((_, was)) = old.iter().find(|(other, _)| other == name) else {
            lines.push(format!("Added: {name}"));
            continue;
        };
        let changed = now
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(field, value)| was[field] != **value && *field != "export");
        lines.extend(
            changed
                .map(|(field, value)| format!("Changed: {field} of {name}, from {} to {value}", was[field])),
        );
    }
    lines
}
