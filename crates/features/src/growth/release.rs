//! What a new release means for each agent. It changes no agent's own program, and the default one only where a
//! setting lets it.

use engine::prelude::*;
use engine::state::agents::Agent;
use engine::state::settings::definitions::Setting;
use kernel::artifact::{Kind, MAIN, Manifest, Source};
use kernel::growth::UndertakingKind;

use super::{MAINTENANCE_DEFAULT_PROGRAM, MAINTENANCE_MIGRATE, birth, migration};
use crate::programs::{self, Package, library};

/// The default program's revision and source, and the version of the interface.
type Release = (String, Locator, u32);

/// Called at each start.
pub(super) fn note(cx: &Cx) -> Result<()> {
    let (revision, interface) = (&cx.facts.default_program, cx.facts.interface());
    let last: Option<Release> = cx.optional("SELECT revision, source, interface FROM default_program", ())?;
    if cx.facts.is_trial || last.as_ref().is_some_and(|last| (&last.0, last.2) == (revision, interface)) {
        return Ok(());
    }
    cx.run("DELETE FROM default_program", ())?;
    cx.run(
        "INSERT INTO default_program VALUES (?1, ?2, ?3)",
        (revision, cx.put(&Scope::Home, &library::DEFAULT_PROGRAM)?, interface),
    )?;
    let Some(last) = last else { return Ok(()) };
    for agent in agents::all(cx)? {
        for step in [pass_default, offer_migration] {
            // One agent's trouble must not keep the host from starting.
            if let Err(failure) = cx.atomically(|| step(cx, &agent, &last))? {
                let text = format!("This release could not do its upkeep of {}. {failure}", agent.name);
                notices::tell(cx, &format!("upkeep {revision} {interface} {}", agent.id), None, &text)?;
            }
        }
    }
    Ok(())
}

fn choice(cx: &Cx, agent: &Agent, setting: &Setting<String>) -> Result<String> {
    Ok(Settings::load(cx)?.get(setting, &[Scope::Home, Scope::Agent(agent.id.clone())]))
}

fn pass_default(cx: &Cx, agent: &Agent, (was, source, interface): &Release) -> Result<()> {
    let revision = cx.facts.default_program.clone();
    if *was == revision
        || programs::main_of(cx, &agent.id, &agent.lead)?.is_some()
        || !birth::is_born(cx, &agent.id)?
    {
        return Ok(());
    }
    if choice(cx, agent, &MAINTENANCE_DEFAULT_PROGRAM)? == "keep" {
        return keep_default(cx, &agent.id, cx.text(source)?, *interface);
    }
    cx.append(Place::home(Who::Host), &Record::DefaultFollowed { agent: agent.id.clone(), revision })
        .map(drop)
}

fn offer_migration(cx: &Cx, agent: &Agent, (.., had): &Release) -> Result<()> {
    let (interface, kind) = (cx.facts.interface(), UndertakingKind::Migration);
    if *had == interface || migration::left(cx, &agent.id)?.is_empty() {
        return Ok(());
    }
    if choice(cx, agent, &MAINTENANCE_MIGRATE)? == "auto" && super::going(cx, &agent.id, &[kind])?.is_empty()
    {
        return super::begin(cx, agent, kind, Who::Host, &migration::terms(cx, agent)?).map(drop);
    }
    let text = format!(
        "The program interface is now at version {interface}. The programs of {} work as before, and can be brought up to it.",
        agent.name
    );
    notices::advise(
        cx,
        &format!("interface {interface} {}", agent.id),
        None,
        &text,
        Some(&Remedy::MigrateProgram { agent: agent.name.clone() }),
    )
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
