//! What an agent cares about between requests, and when it will think about each again.

use kernel::event::Trigger;
use kernel::program::ConcernContext;
use kernel::record::{Place, Record};
use kernel::run::Who;
use kernel::{AgentId, ConcernId, Locator, Millis, SourceId, fail};
use store::{Db, table};

use crate::events::sources;
use crate::runs::{self, Run};
use crate::{Cx, Result, episodes, minds};

/// They are in every prompt.
const MAX_CONCERNS: usize = 20;
const MAX_TEXT_BYTES: usize = 500;

table! {
    struct Concern in "concerns" {
        id: ConcernId,
        text: Locator,
        alarm: Option<SourceId>,
    }
}

/// Adds a concern, or with `id` rewrites one. Thinking about it again happens in a conversation of its own.
pub(crate) fn keep(
    cx: &Cx,
    run: &Run,
    id: Option<ConcernId>,
    words: &str,
    revisit: Option<Millis>,
) -> Result<ConcernId> {
    minds::must_lead(cx, run)?;
    if !run.audience.is_owner() {
        fail!(NotAllowed, "Concerns are kept only from the owner's own conversations. Use `remember`.");
    }
    let all = of(cx, &run.agent)?;
    let text = cx.put(&run.agent, words)?;
    let old = all.iter().find(|old| id.as_ref().map_or(old.text == text, |id| old.id == *id));
    if id.is_some() && old.is_none() {
        fail!(NotFound, "You have no concern of that id.");
    }
    if !(1..=MAX_TEXT_BYTES).contains(&words.trim().len()) || (old.is_none() && all.len() >= MAX_CONCERNS) {
        fail!(
            TooLarge,
            "You may keep {MAX_CONCERNS} concerns, each of 1 to {MAX_TEXT_BYTES} bytes. Drop or shorten one."
        );
    }
    if old.is_none_or(|old| old.text != text) {
        runs::note_change(cx, run)?;
    }
    let id = old.map_or_else(|| cx.mint(), |old| old.id.clone());
    old.map_or(Ok(()), |old| silence(cx, run.who(), old))?;
    let alarm = match revisit {
        Some(at) => {
            may_wake_again(cx, run)?;
            let task = format!("Think about your concern {id} again: {words}");
            Some(sources::add(cx, run.who(), &Trigger::Alarm { at }, &task, None, Some(&run.agent.0))?)
        }
        None => None,
    };
    cx.run(
        "INSERT INTO concerns VALUES (?1, ?2, ?3, ?4) ON CONFLICT (id) DO UPDATE SET text = ?3, alarm = ?4",
        (&id, &run.agent, &text, alarm),
    )?;
    cx.append(run.place(run.who()), &Record::ConcernSet { concern: id.clone(), text: Some(text) })?;
    Ok(id)
}

/// A wake-up that changes nothing leads to no other, unless it serves something that a person asked for.
pub(crate) fn may_wake_again(cx: &Cx, run: &Run) -> Result<()> {
    let run = runs::get(cx, &run.id)?;
    let asked_for =
        episodes::bound(cx, &run)?.map_or(Ok(false), |episode| episodes::is_requested(cx, &episode))?;
    if run.source.is_some() && !run.changed && !asked_for {
        fail!(
            NotAllowed,
            "Nothing has changed in this wake-up, so it may not set another. Let the matter rest."
        );
    }
    Ok(())
}

/// `agent` is the one that asks, if it is not the owner.
pub fn remove(cx: &Cx, by: Who, agent: Option<&AgentId>, id: &ConcernId) -> Result<()> {
    let Some(concern) = cx.find::<Concern>("WHERE id = ?1 AND (?2 IS NULL OR agent = ?2)", (id, agent))?
    else {
        fail!(NotFound, "There is no concern {id}.");
    };
    silence(cx, by.clone(), &concern)?;
    cx.run("DELETE FROM concerns WHERE id = ?1", (id,))?;
    cx.append(Place::home(by), &Record::ConcernSet { concern: concern.id, text: None }).map(drop)
}

pub(crate) fn forget_agent(cx: &Cx, agent: &AgentId) -> Result<()> {
    of(cx, agent)?.iter().try_for_each(|concern| remove(cx, Who::Person, None, &concern.id))
}

fn silence(cx: &Cx, by: Who, concern: &Concern) -> Result<()> {
    match &concern.alarm {
        Some(alarm) if !sources::find(cx, alarm)?.gone => sources::remove(cx, by, alarm),
        _ => Ok(()),
    }
}

fn of(db: &Db, agent: &AgentId) -> Result<Vec<Concern>> {
    db.list("WHERE agent = ?1 ORDER BY id", (agent,))
}

pub(crate) fn for_program(db: &Db, agent: &AgentId) -> Result<Vec<ConcernContext>> {
    of(db, agent)?
        .into_iter()
        .map(|concern| Ok(ConcernContext { text: db.text(&concern.text)?, id: concern.id }))
        .collect()
}

pub fn list(db: &Db) -> Result<Vec<wire::Concern>> {
    let shown = |Concern { id, text, alarm }| {
        let revisit =
            alarm.map(|alarm| sources::find(db, &alarm)).transpose()?.and_then(|alarm| alarm.next_at);
        Ok(wire::Concern { id, text: db.text(&text)?, revisit })
    };
    db.list("ORDER BY id", ())?.into_iter().map(shown).collect()
}
