//! Where each program stands against the versions of the interface.

use engine::prelude::*;
use engine::state::agents::Agent;
use kernel::artifact::Kind;
use kernel::growth::{ItemState, UndertakingKind};
use wire::{Compatibility, MigrationItem};

use super::ADOPTION_GATE;
use crate::evaluations::suites;
use crate::programs::{self, Binding, Package};

/// Called when a name is bound. A rebuild settles no note: only a migration, or the program's source, does.
pub(super) fn note_bound(cx: &Cx, agent: &AgentId, program: &str, package: Option<&Package>) -> Result<()> {
    let Some(Package { artifact, manifest, .. }) = package else {
        cx.run("DELETE FROM migration_items WHERE agent = ?1 AND program = ?2", (agent, program))?;
        return cx
            .run("DELETE FROM interfaces WHERE agent = ?1 AND program = ?2", (agent, program))
            .map(drop);
    };
    let first = "INSERT INTO interfaces VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING";
    cx.run(first, (agent, program, manifest.interface))?;

    // The owner adopts what a migration has left for review.
    let Some(last) = super::latest(cx, agent, &[UndertakingKind::Migration])?.into_iter().next() else {
        return Ok(());
    };
    if super::outcome(cx, &last.run)?.is_none_or(|(.., made)| made != *artifact) {
        return Ok(());
    }
    let awaited =
        "SELECT version, item FROM migration_items WHERE agent = ?1 AND program = ?2 AND state = ?3";
    for (version, item) in cx.all(awaited, (agent, program, ItemState::ToChange))? {
        let mark = Mark { program: program.into(), version, item, state: ItemState::Verified };
        write(cx, Place::home(Who::Host), agent, mark, artifact)?;
    }
    Ok(())
}

/// The agent's own TypeScript.
fn written(db: &Db, agent: &AgentId) -> Result<Vec<Binding>> {
    let mut all = programs::readable(db, agent)?;
    all.retain(|it| {
        matches!(it.holder, Scope::Agent(_)) && matches!(it.manifest.kind, Kind::Program | Kind::Tools)
    });
    Ok(all)
}

/// A mark goes when the artifact that it was made for is rolled back.
fn marked(
    db: &Db,
    agent: &AgentId,
    (program, version, item): (&str, u32, &str),
) -> Result<Option<(ItemState, ArtifactId)>> {
    let row = "SELECT state, artifact FROM migration_items m WHERE agent = ?1 AND program = ?2 AND version = ?3 AND item = ?4
               AND EXISTS (SELECT 1 FROM adoptions a WHERE a.agent = ?1 AND a.artifact = m.artifact AND NOT a.undone)";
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
            // A later program has brought it back.
            (Some(ItemState::Verified | ItemState::Satisfied), Some(true)) => ItemState::Open,
            (Some(state @ ItemState::Verified), _) | (Some(state), None | Some(true)) => state,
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
pub(super) fn left(cx: &Cx, agent: &AgentId) -> Result<Vec<(String, MigrationItem)>> {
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
        Settings::load(cx)?.get(&ADOPTION_GATE, &[Scope::Home, Scope::Agent(agent.id.clone())]);
    let suites =
        gated.iter().any(|kind| kind == "program").then(|| suites::names(cx, &agent.id)).transpose()?;
    Ok(json!({ "items": items, "suites": suites, "interface": cx.facts.interface() }))
}

#[derive(Deserialize)]
pub(crate) struct Mark {
    program: String,
    version: u32,
    item: String,
    state: ItemState,
}

/// The host checks each claim that it can: the order, what may be declined, and that a change was adopted.
/// Says whether the item is settled.
pub(super) fn mark(cx: &Cx, run: &Run, Mark { program, version, item, state }: Mark) -> Result<bool> {
    if super::led_by(cx, run)?.is_none_or(|it| it.kind != UndertakingKind::Migration) {
        fail!(NotAllowed, "Only a migration that the host has begun marks its items.");
    }
    let (agent, left) = (&run.agent, left(cx, &run.agent)?);
    let Some(bound) = written(cx, agent)?.into_iter().find(|it| it.name == program) else { return Ok(true) };
    let changed = matches!(marked(cx, agent, (&program, version, &item))?, Some((ItemState::ToChange, was)) if was != bound.artifact);
    let mut items = compatibility(cx, cx.facts, agent, &bound)?.items.into_iter();
    // The change for an earlier item may have settled this one too.
    let found = items.find(|it| (it.version, &it.note.id) == (version, &item));
    let due = |it: &MigrationItem| !it.state.is_settled() || (changed && state == ItemState::Verified);
    let Some(MigrationItem { note, .. }) = found.filter(due) else { return Ok(true) };
    if left.iter().any(|(name, it)| *name == program && it.version < version) {
        fail!(Conflict, "{program} has items of an earlier version left.");
    }
    let used = note.deprecates.as_ref().filter(|it| bound.manifest.uses.contains(&it.member));
    match (state, used) {
        (ItemState::Declined, _) if !note.optional => fail!(NotAllowed, "{item} is not optional."),
        (ItemState::Satisfied | ItemState::Verified, Some(it)) => {
            fail!(Conflict, "{program} still uses `{}`. Use `{}`.", it.member, it.replacement)
        }
        (ItemState::Verified, _) if !changed => fail!(Conflict, "No change has been adopted for {item}."),
        _ => {}
    }
    write(cx, run.place(run.who()), agent, Mark { program, version, item, state }, &bound.artifact)?;
    Ok(state.is_settled())
}

fn write(cx: &Cx, place: Place, agent: &AgentId, mark: Mark, bound: &ArtifactId) -> Result<()> {
    let Mark { program, version, item, state } = mark;
    let write = "INSERT INTO migration_items VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (agent, program, version, item) DO UPDATE SET state = ?5, artifact = ?6";
    cx.run(write, (agent, &program, version, &item, state, bound))?;
    cx.append(place, &Record::ItemMarked { agent: agent.clone(), program, version, item, state }).map(drop)
}
