//! What an agent cares about between requests, and when it will think about each again.

use engine::flow::hooks::{Briefing, Removing};
use engine::prelude::*;
use kernel::ConcernId;
use kernel::event::Trigger;
use kernel::program::ConcernContext;

use crate::episodes;
use crate::events::{sources, timing};

pub(crate) fn register(registry: &mut Registry) {
    registry.tools([tool()]);
    registry.on(Removing, |cx, scope| match scope {
        Scope::Agent(agent) => {
            of(cx, agent)?.iter().try_for_each(|concern| remove(cx, Who::Person, None, &concern.id))
        }
        _ => Ok(()),
    });
    registry.on(Briefing, |cx, run, context| {
        // What the agent has on its mind is not for others to read, nor part of a delegate's task.
        if run.parent().is_none() && run.audience.is_owner() {
            context.concerns = for_program(cx, &run.agent)?;
        }
        Ok(())
    });
}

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
fn keep(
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
            episodes::may_wake_again(cx, run)?;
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

fn silence(cx: &Cx, by: Who, concern: &Concern) -> Result<()> {
    match &concern.alarm {
        Some(alarm) if !sources::find(cx, alarm)?.gone => sources::remove(cx, by, alarm),
        _ => Ok(()),
    }
}

fn of(db: &Db, agent: &AgentId) -> Result<Vec<Concern>> {
    db.kept(agent, || db.list("WHERE agent = ?1 ORDER BY id", (agent,)))
}

fn for_program(db: &Db, agent: &AgentId) -> Result<Vec<ConcernContext>> {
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

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
enum Args {
    Keep { concern: Option<ConcernId>, text: String, revisit_in_minutes: Option<f64> },
    Drop { concern: ConcernId },
}

fn tool() -> HostTool {
    let input = json!({
        "type": "object",
        "properties": {
            "action": { "type": "string", "enum": ["keep", "drop"] },
            "concern": { "type": "string", "description": "The id of one that you have" },
            "text": { "type": "string" },
            "revisit_in_minutes": { "type": "number" },
        },
        "required": ["action"],
    });
    let description = "Keeps something that you care about, or an open question, before you in every conversation. With \
                       `revisit_in_minutes` you wake to think about it again.";
    // A concern is as lasting as a schedule, and outside text must not plant one unasked.
    HostTool::new("concern", description, Effect::Govern, input)
        .needing(Right::Schedule)
        .about("text")
        .performed(perform)
}

fn perform(cx: &Cx, call: Call) -> Result<String> {
    match call.args()? {
        Args::Keep { concern, text, revisit_in_minutes } => {
            let revisit = revisit_in_minutes.map(|minutes| timing::after(cx, minutes));
            Ok(format!("Kept as {}.", keep(cx, call.run, concern, &text, revisit)?))
        }
        Args::Drop { concern } => {
            minds::must_lead(cx, call.run)?;
            remove(cx, call.run.who(), Some(&call.run.agent), &concern).map(|()| "Dropped.".into())
        }
    }
}
