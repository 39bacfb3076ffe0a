//! Where each program stands against the versions of the interface, and what a new release means for it.

use kernel::artifact::{Kind, MAIN, Manifest, Source};
use kernel::growth::{ItemState, UndertakingKind};
use kernel::record::{Place, Record};
use kernel::run::Who;
use kernel::{AgentId, ArtifactId, Locator, Scope, fail};
use serde::Deserialize;
use serde_json::{Value, json};
use store::Db;
use wire::{Compatibility, MigrationItem};

use crate::agents::{self, Agent};
use crate::programs::{self, Binding, Package, library};
use crate::runs::Run;
use crate::settings::Settings;
use crate::{Cx, Facts, Result, evaluations, notices};

/// Called when a name is bound. A rebuild settles no note: only a migration, or the program's source, does.
pub(crate) fn note_bound(cx: &Cx, agent: &AgentId, program: &str, manifest: Option<&Manifest>) -> Result<()> {
    match manifest {
        Some(it) => cx.run(
            "INSERT INTO interfaces VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING",
            (agent, program, it.interface),
        ),
        None => cx.run("DELETE FROM interfaces WHERE agent = ?1 AND program = ?2", (agent, program)),
    }
    .map(drop)
}

/// The agent's own TypeScript.
fn written(db: &Db, agent: &AgentId) -> Result<Vec<Binding>> {
    let mut all = programs::readable(db, agent)?;
    all.retain(|it| {
        matches!(it.holder, Scope::Agent(_)) && matches!(it.manifest.kind, Kind::Program | Kind::Tools)
    });
    Ok(all)
}

fn marked(
    db: &Db,
    agent: &AgentId,
    (program, version, item): (&str, u32, &str),
) -> Result<Option<(ItemState, ArtifactId)>> {
    let row = "SELECT state, artifact FROM migration_items WHERE agent = ?1 AND program = ?2 AND version = ?3 AND item = ?4";
    db.optional(row, (agent, program, version, item))
}

fn compatibility(
    db: &Db,
    facts: &Facts,
    agent: &AgentId,
    Binding { name, manifest, .. }: &Binding,
) -> Result<Compatibility> {
    let since = db
        .value("SELECT since FROM interfaces WHERE agent = ?1 AND program = ?2", (agent, name))?
        .unwrap_or(manifest.interface);
    let mut items = Vec::new();
    for (version, note) in
        facts.revisions.iter().flat_map(|it| it.notes.iter().map(|note| (it.version, note)))
    {
        let used = note.deprecates.as_ref().map(|it| manifest.uses.contains(&it.member));
        let state = match (marked(db, agent, (name, version, &note.id))?.map(|(state, _)| state), used) {
            // A rollback has brought it back.
            (Some(ItemState::Verified), Some(true)) => ItemState::Open,
            (Some(state @ (ItemState::Verified | ItemState::ToChange)), _)
            | (Some(state), None | Some(true)) => state,
            (_, Some(false) | None) if version <= since => continue,
            (_, Some(false)) => ItemState::Satisfied,
            (None, _) => ItemState::Open,
        };
        items.push(MigrationItem { version, note: note.clone(), state });
    }
    let at = items.iter().find(|it| !it.state.is_settled()).map_or(facts.interface(), |it| it.version - 1);
    Ok(Compatibility { program: name.clone(), at, uses: manifest.uses.clone(), items })
}

pub(super) fn report(db: &Db, facts: &Facts, agent: &AgentId) -> Result<Vec<Compatibility>> {
    written(db, agent)?.iter().map(|binding| compatibility(db, facts, agent, binding)).collect()
}

/// What is left, the oldest version first.
fn left(cx: &Cx, agent: &AgentId) -> Result<Vec<(String, MigrationItem)>> {
    let of = |it: Compatibility| {
        it.items
            .into_iter()
            .filter(|item| !item.state.is_settled())
            .map(move |item| (it.program.clone(), item))
    };
    let mut left: Vec<_> = report(cx, cx.facts, agent)?.into_iter().flat_map(of).collect();
    left.sort_by_key(|(_, item)| item.version);
    Ok(left)
}

pub(super) fn terms(cx: &Cx, agent: &Agent) -> Result<Value> {
    let item = |(program, item): (String, MigrationItem)| json!({ "program": program, "version": item.version, "note": item.note });
    let items: Vec<Value> = left(cx, &agent.id)?.into_iter().map(item).collect();
    if items.is_empty() {
        fail!(
            Conflict,
            "{} is at version {} of the interface, with nothing to migrate.",
            agent.name,
            cx.facts.interface()
        );
    }
    let gated: Vec<String> =
        Settings::load(cx)?.get("adoption.gate", &[Scope::Home, Scope::Agent(agent.id.clone())]);
    let suites = gated
        .iter()
        .any(|kind| kind == "program")
        .then(|| evaluations::suites::names(cx, &agent.id))
        .transpose()?;
    Ok(json!({ "items": items, "suites": suites }))
}

#[derive(Deserialize)]
pub(crate) struct Mark {
    program: String,
    version: u32,
    item: String,
    state: ItemState,
}

/// The host checks each claim that it can: the order, what may be declined, and that a change was adopted.
pub(crate) fn mark(cx: &Cx, run: &Run, Mark { program, version, item, state }: Mark) -> Result<()> {
    if super::led_by(cx, run)?.is_none_or(|it| it.kind != UndertakingKind::Migration) {
        fail!(NotAllowed, "Only a migration that the host has begun marks its items.");
    }
    let (agent, left) = (&run.agent, left(cx, &run.agent)?);
    let bound = written(cx, agent)?.into_iter().find(|it| it.name == program);
    let found = left.iter().find(|(name, it)| (name, it.version, &it.note.id) == (&program, version, &item));
    // An earlier change may have settled it too.
    let (Some(bound), Some((_, MigrationItem { note, .. }))) = (bound, found) else { return Ok(()) };
    if left.iter().any(|(name, it)| *name == program && it.version < version) {
        fail!(Conflict, "{program} has items of an earlier version left.");
    }
    let used = note.deprecates.as_ref().filter(|it| bound.manifest.uses.contains(&it.member));
    let changed = matches!(marked(cx, agent, (&program, version, &item))?, Some((ItemState::ToChange, was)) if was != bound.artifact);
    match (state, used) {
        (ItemState::Declined, _) if !note.optional => fail!(NotAllowed, "{item} is not optional."),
        (ItemState::Satisfied | ItemState::Verified, Some(it)) => {
            fail!(Conflict, "{program} still uses `{}`. Use `{}`.", it.member, it.replacement)
        }
        (ItemState::Verified, _) if !changed => fail!(Conflict, "No change has been adopted for {item}."),
        _ => {}
    }
    let write = "INSERT INTO migration_items VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (agent, program, version, item) DO UPDATE SET state = ?5, artifact = ?6";
    cx.run(write, (agent, &program, version, &item, state, &bound.artifact))?;
    cx.append(
        run.place(run.who()),
        &Record::ItemMarked { agent: agent.clone(), program, version, item, state },
    )
    .map(drop)
}

/// Called at each start. A new release changes no agent's own program, and the default one only where a setting lets it.
pub(crate) fn note_release(cx: &Cx) -> Result<()> {
    let (revision, interface) = (&cx.facts.default_program, cx.facts.interface());
    let last: Option<(String, Locator, u32)> =
        cx.optional("SELECT revision, source, interface FROM default_program", ())?;
    if cx.facts.is_trial || last.as_ref().is_some_and(|last| (&last.0, last.2) == (revision, interface)) {
        return Ok(());
    }
    cx.run("DELETE FROM default_program", ())?;
    cx.run(
        "INSERT INTO default_program VALUES (?1, ?2, ?3)",
        (revision, cx.put(&Scope::Home, library::DEFAULT_PROGRAM)?, interface),
    )?;
    let Some((was, source, had)) = last else { return Ok(()) };
    for agent in agents::all(cx)? {
        let (settings, scopes) = (Settings::load(cx)?, [Scope::Home, Scope::Agent(agent.id.clone())]);
        if was != *revision
            && programs::main_of(cx, &agent.id, &agent.lead)?.is_none()
            && super::birth::is_born(cx, &agent.id)?
        {
            match &*settings.get::<String>("maintenance.default_program", &scopes) {
                "follow" => {
                    _ = cx.append(
                        Place::home(Who::Host),
                        &Record::DefaultFollowed { agent: agent.id.clone(), revision: revision.clone() },
                    )?
                }
                _ => keep_default(cx, &agent.id, cx.text(&source)?, had)?,
            }
        }
        if had == interface || left(cx, &agent.id)?.is_empty() {
            continue;
        }
        if settings.get::<String>("maintenance.migrate", &scopes) == "auto" {
            super::begin(cx, &agent, UndertakingKind::Migration, Who::Host, &terms(cx, &agent)?)?;
        } else {
            let text = format!(
                "The program interface is now at version {interface}. The programs of {0} work as before. To bring them up to it: abide agent migrate {0}",
                agent.name
            );
            notices::tell(cx, &format!("interface {interface} {}", agent.id), None, &text)?;
        }
    }
    Ok(())
}

/// The default program as it was becomes the agent's own.
fn keep_default(cx: &Cx, agent: &AgentId, text: String, interface: u32) -> Result<()> {
    let words: std::collections::BTreeSet<&str> = text.split(|c: char| !c.is_alphanumeric()).collect();
    let uses = words.into_iter().filter(|word| library::is_member(cx.facts, word)).map(Into::into).collect();
    let source = Source { entry: "main.ts".into(), files: [("main.ts".into(), text)].into() };
    let (artifact, manifest) = (
        programs::artifact_id(&source, interface),
        Manifest { interface, uses, ..Manifest::new(Kind::Program) },
    );
    programs::install(cx, agent, &Package { name: MAIN.into(), artifact, source, manifest })
}
