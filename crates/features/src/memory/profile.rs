//! The profile: the few memories that are in every prompt for their audience, with no search.

use engine::flow::withdrawal;
use engine::policy::holders::Holders;
use engine::prelude::*;
use kernel::MemoryId;
use kernel::memory::{Audience, MemoryOrigin};
use kernel::program::Fact;

use super::retrieval::{Passage, hits};

/// For each audience. What is for everyone has as much again.
const MAX_BYTES: usize = 4000;
const MAX_FACT_BYTES: usize = 500;
/// Each fact is shown with its id, so many short ones fill a profile too.
const BYTES_BESIDE: usize = 30;

/// What that audience is told, oldest first.
fn facts(db: &Db, agent: &AgentId, audiences: [&Audience; 2], now: Millis) -> Result<Vec<Fact>> {
    let facts = "SELECT m.id, c.text FROM memories m JOIN passages p ON p.source = m.id JOIN content c ON c.locator = p.text
                 WHERE m.agent = ?1 AND m.profile AND /*unindexed*/ p.\"current\" AND /*unindexed*/ p.audience IN (?2, ?3) AND (p.until IS NULL OR p.until > ?4)
                 ORDER BY p.id";
    let rows = db.all(facts, (agent, audiences[0], audiences[1], now))?;
    Ok(rows.into_iter().map(|(id, text)| Fact { id, text }).collect())
}

/// The conversation is noted as having had each, so that an erasure finds the copies.
pub(super) fn give(cx: &Cx, run: &Run) -> Result<Vec<Fact>> {
    let facts = facts(cx, &run.agent, [&run.audience, &Audience::everyone()], cx.now)?;
    facts.iter().try_for_each(|fact| hits::note_held(cx, &run.conversation, &fact.id.0))?;
    if !facts.is_empty() {
        withdrawal::note(cx, run, &Need::new(Right::Recall, "*"))?;
    }
    Ok(facts)
}

pub(super) const DENIED: &str = "The owner has denied you changes to the profile.";

pub(super) fn may_change(cx: &Cx, run: &Run) -> Result<bool> {
    Ok(Holders::of(cx, run)?.denial(cx, &Need::new(Right::Remember, "profile"), cx.now)?.is_none())
}

/// The id of the fact that has those words. Anything else is taken for an id.
pub(super) fn id_of(cx: &Cx, run: &Run, words: &str) -> Result<String> {
    let bare = |text: &str| text.trim_matches([' ', '-', '.']).to_lowercase();
    let facts = facts(cx, &run.agent, [&run.audience, &Audience::everyone()], cx.now)?;
    Ok(facts.into_iter().find(|fact| bare(&fact.text) == bare(words)).map_or(words.into(), |fact| fact.id.0))
}

pub(super) fn holds(db: &Db, id: &str) -> Result<bool> {
    db.exists("SELECT 1 FROM memories WHERE id = ?1 AND profile", (id,))
}

/// Why the latest revision of a memory cannot be in the profile.
fn obstacle(cx: &Cx, latest: &Passage) -> Result<Option<String>> {
    let bytes = cx.size_of(&latest.text)? as usize;
    if latest.origin != MemoryOrigin::Real || bytes > MAX_FACT_BYTES {
        return Ok(Some(format!("The profile takes real facts of up to {MAX_FACT_BYTES} bytes.")));
    }
    let others = facts(cx, &latest.agent, [&latest.audience; 2], cx.now)?;
    let used: usize = others
        .iter()
        .filter(|fact| fact.id.0 != latest.source)
        .map(|fact| fact.text.len() + BYTES_BESIDE)
        .sum();
    Ok((used + bytes + BYTES_BESIDE > MAX_BYTES).then(|| {
        format!("The profile is full, at {MAX_BYTES} bytes. Merge or shorten its facts, or take one out.")
    }))
}

/// Puts a memory in or out as `wanted` says, or else as it `usually` is while there is room. Returns what kept it out.
pub(super) fn place(
    cx: &Cx,
    latest: &Passage,
    wanted: Option<bool>,
    usually: bool,
) -> Result<Option<String>> {
    let belongs = wanted.unwrap_or(usually);
    let obstacle = if belongs { obstacle(cx, latest)? } else { None };
    if let (Some(true), Some(obstacle)) = (wanted, &obstacle) {
        fail!(TooLarge, "{obstacle} Nothing was changed.");
    }
    let id = MemoryId(latest.source.clone());
    cx.run(
        "UPDATE memories SET profile = ?2 WHERE id = ?1 AND profile <> ?2",
        (id, belongs && obstacle.is_none()),
    )?;
    Ok(obstacle)
}
