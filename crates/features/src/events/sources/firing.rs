//! From a source to an event: when it is due, when its check has changed, or when something arrives.

use engine::flow::admit;
use engine::flow::lifecycle::Start;
use engine::prelude::*;
use engine::state::conversations::choices;
use kernel::event::Trigger;
use kernel::program::{Outcome, Work};

use super::{Source, find, get};
use crate::events::{self, Claim, Origin, Recorded, subscriptions, timing};

const DEFAULT_PER_MINUTE: u32 = 1200;
const OUTSIDE_EVENTS_LAST: Millis = 7 * kernel::DAY;
/// A firing that is later than this was missed.
const LATE_MS: Millis = 60_000;

fn fire_due(cx: &Cx, source: &Source) -> Result<()> {
    let (trigger, due) = (source.trigger(cx)?, source.next_at.unwrap_or(cx.now));
    // However many firings were missed, the next is counted from now.
    let next = timing::next(&trigger, cx.now).unwrap_or_default();
    let once = matches!(trigger, Trigger::Alarm { .. });
    cx.run("UPDATE sources SET next_at = ?2, gone = ?3 WHERE id = ?1", (&source.id, next, once))?;
    let skipped = matches!(trigger, Trigger::Schedule { skip_missed: true, .. } if cx.now - due > LATE_MS);
    if skipped { Ok(()) } else { fire(cx, source, due) }
}

pub(crate) const DUE: ItemKind = ItemKind {
    what: "fire the reminder or schedule",
    due: |cx, most| {
        agenda::listed(cx, "SELECT next_at, id FROM sources WHERE next_at IS NOT NULL ORDER BY next_at", most)
    },
    perform: |cx, id| fire_due(cx, &find(cx, &id.to_owned().into())?),
};

/// The clock has gone back. A firing that comes round again has the key of the first, so it is a duplicate.
pub(crate) fn bring_forward(cx: &Cx) -> Result<()> {
    for source in cx.list::<Source>("WHERE next_at IS NOT NULL", ())? {
        let next = timing::next(&source.trigger(cx)?, cx.now).unwrap_or_default();
        cx.run("UPDATE sources SET next_at = ?2 WHERE id = ?1 AND next_at > ?2", (&source.id, next))?;
    }
    Ok(())
}

pub fn fire_now(cx: &Cx, id: &SourceId) -> Result<()> {
    let source = get(cx, id)?;
    match source.trigger(cx)? {
        Trigger::Alarm { .. } => {
            _ = cx.run("UPDATE sources SET next_at = NULL, gone = true WHERE id = ?1", (id,))?
        }
        Trigger::Schedule { .. } => {}
        _ => fail!(NotSupported, "Only an alarm or a schedule can be fired by hand."),
    }
    fire(cx, &source, cx.now)
}

fn fire(cx: &Cx, source: &Source, due: Millis) -> Result<()> {
    let trigger = source.trigger(cx)?;
    if let Trigger::Schedule { check: Some(command), network, .. } = &trigger {
        return start_check(cx, source, command, *network);
    }
    let late = if cx.now - due > LATE_MS { " It is late, because the host was not running." } else { "" };
    let payload = format!("It was due at {}.{late}", Settings::load(cx)?.local(due));
    let claim = Claim {
        key: &format!("{} {due}", source.epoch),
        kind: trigger.kind(),
        payload: &payload,
        occurred: Some(due),
        received: cx.now,
    };
    emit(cx, source, &claim, None).map(drop)
}

fn start_check(cx: &Cx, source: &Source, command: &str, network: bool) -> Result<()> {
    let running = family::active_within(cx, &Scope::Agent(source.agent.clone()))?
        .iter()
        .any(|run| run.direct && run.source.as_ref() == Some(&source.id));
    if running || controls::holds_mind(cx, &minds::at(cx, Some(&source.agent.0))?)? {
        return Ok(());
    }
    let work = Work::Tool {
        name: "exec".into(),
        args: serde_json::json!({ "command": command, "network": network }),
    };
    start_work(cx, source, &format!("Check: {command}"), |run| admit::admit_direct(cx, run, &work)).map(drop)
}

/// The first output is only remembered. Each later one that differs is an event.
pub(crate) fn check_ended(cx: &Cx, id: &SourceId, run: &Run, outcome: Outcome) -> Result<()> {
    let output = match outcome {
        Outcome::Failure(failure) => {
            return lifecycle::end_by(cx, run, Completion::Failed, &failure);
        }
        Outcome::Output { text, exit_code: Some(code @ 1..), .. } => format!("{text}\n[exit code {code}]"),
        Outcome::Output { text, .. } | Outcome::Reply { text, .. } => text,
    };
    // A shortened output names where its original is, which differs from run to run.
    let content: String = output.split(' ').filter(|word| !word.starts_with("cas:")).collect();
    let (source, digest) = (find(cx, id)?, blake3::hash(content.as_bytes()).to_string());
    cx.run("UPDATE sources SET checked = ?2, last_at = ?3 WHERE id = ?1", (id, &digest, cx.now))?;
    if !source.gone && source.checked.as_ref().is_some_and(|before| *before != digest) {
        let payload = format!("The output of its check has changed to:\n{output}");
        emit(
            cx,
            &source,
            &Claim {
                key: &run.id.0,
                kind: "changed",
                payload: &payload,
                occurred: Some(cx.now),
                received: cx.now,
            },
            Some(&run.id),
        )?;
    }
    lifecycle::end(cx, run, Completion::Done, None)
}

/// The entrance for a watch or a webhook. The caller has checked who speaks.
pub fn receive(cx: &Cx, id: &SourceId, claim: &Claim) -> Result<Recorded> {
    let source = get(cx, id)?;
    if source.paused.is_some() {
        fail!(Blocked, "This source is paused. Its owner can resume it.");
    }
    if claim.key.len() > 256 || claim.kind.len() > 64 {
        fail!(TooLarge, "An event's id may hold 256 bytes, and its type 64.");
    }
    if let Trigger::Webhook { per_minute, .. } = source.trigger(cx)? {
        let limit = per_minute.unwrap_or(DEFAULT_PER_MINUTE);
        let first_of_window = (events::last_sequence(cx, &id.0)? + 1).saturating_sub(limit.into());
        if cx.exists(
            "SELECT 1 FROM events WHERE source = ?1 AND sequence = ?2 AND recorded > ?3",
            (id, first_of_window, cx.now - 60_000),
        )? {
            fail!(Limit, "This webhook takes {limit} requests a minute. Send this one again later.");
        }
    }
    emit(cx, &source, claim, None)
}

fn emit(cx: &Cx, source: &Source, claim: &Claim, cause: Option<&RunId>) -> Result<Recorded> {
    let trigger = source.trigger(cx)?;
    let (expires, timed) = match trigger {
        Trigger::Alarm { .. } | Trigger::Schedule { check: Some(_), .. } => (None, true),
        // A firing that could not be delivered gives way to the next one.
        Trigger::Schedule { .. } => (timing::next(&trigger, cx.now + 1000).unwrap_or_default(), true),
        Trigger::Watch { .. } | Trigger::Webhook { .. } => (Some(cx.now + OUTSIDE_EVENTS_LAST), false),
    };
    let recorded =
        events::record(cx, &Origin { source: &source.id.0, epoch: source.epoch, expires, cause }, claim)?;
    if let Recorded::New(event) = recorded {
        cx.run("UPDATE sources SET last_at = ?2 WHERE id = ?1", (&source.id, cx.now))?;
        match &source.calls {
            Some(name) => start_call(cx, source, name, (event, claim.payload))?,
            None => subscriptions::route(cx, &source.id, event, claim, timed)?,
        }
    }
    Ok(recorded)
}

fn start_call(cx: &Cx, source: &Source, name: &str, (event, payload): (kernel::Seq, &str)) -> Result<()> {
    let args = serde_json::from_str(payload).ok().filter(serde_json::Value::is_object);
    let work = Work::Tool { name: name.into(), args: args.unwrap_or_else(|| serde_json::json!({})) };
    let run = start_work(cx, source, &format!("Call {name}"), |run| {
        if matches!(source.trigger(cx)?, Trigger::Webhook { .. }) {
            marks::mark(cx, run, None)?;
        }
        admit::admit_direct(cx, run, &work)
    })?;
    events::set_state(cx, event, kernel::event::EventState::Delivered, Some(&run.id))
}

/// A run of one operation, on the agent's grants and with no model.
fn start_work(cx: &Cx, source: &Source, task: &str, first: impl FnOnce(&Run) -> Result<()>) -> Result<Run> {
    let conversation = choices::create_beside(cx, &source.made_in)?;
    let start = Start::of(&conversation, cx.put(&conversation.id, task)?);
    lifecycle::start(
        cx,
        Start { direct: true, by: Who::Host, source: Some(source.id.clone()), ..start },
        first,
    )
}

/// Up to when a watch has told of all changes, by the file system's clock, and whether its path was there then.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Watched {
    pub until: std::time::SystemTime,
    pub existed: bool,
}

pub fn watched(db: &Db, id: &SourceId) -> Result<Option<Watched>> {
    let checked: Option<String> = db.value("SELECT checked FROM sources WHERE id = ?1", (id,))?.flatten();
    Ok(checked.and_then(|it| serde_json::from_str(&it).ok()))
}

pub fn note_watched(cx: &Cx, id: &SourceId, watched: Watched) -> Result<()> {
    cx.run("UPDATE sources SET checked = ?2 WHERE id = ?1 AND paused IS NULL", (id, json(&watched))).map(drop)
}

/// From this line on, a watch misses nothing.
pub fn watching(cx: &Cx, id: &SourceId) -> Result<()> {
    cx.append(Place::home(Who::Host), &Record::SourceWatching { source: id.clone() }).map(drop)
}
