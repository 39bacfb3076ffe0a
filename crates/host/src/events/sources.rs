//! Alarms, schedules, file watches and webhooks.

use kernel::event::Trigger;
use kernel::program::{Outcome, Work};
use kernel::record::{Place, Record};
use kernel::run::{Completion, Who};
use kernel::{AgentId, ConversationId, Locator, Millis, RunId, Scope, SourceId, fail};
use store::sql::json;
use store::{Db, table};

use super::{Claim, Origin, Recorded, subscriptions, timing};
use crate::runs::{self, Run, Start};
use crate::settings::Settings;
use crate::{
    Action, Cx, Facts, Result, control, conversations, episodes, minds, notices, operations, secrets,
};

const MAX_SOURCES: i64 = 500;
const MAX_TEXT_BYTES: usize = 8 << 10;
const DEFAULT_PER_MINUTE: u32 = 1200;
const OUTSIDE_EVENTS_LAST: Millis = 7 * 24 * 3_600_000;
/// A firing that is later than this was missed.
const LATE_MS: Millis = 60_000;

table! {
    pub struct Source in "sources" {
        pub id: SourceId,
        pub agent: AgentId,
        trigger: Locator,
        pub task: Locator,
        pub made_by: Who,
        pub epoch: u32,
        pub gone: bool,
        pub paused: Option<String>,
        pub next_at: Option<Millis>,
        last_at: Option<Millis>,
        checked: Option<String>,
        unanswered: u32,
        failing: bool,
        calls: Option<String>,
    }
}

impl Source {
    pub fn trigger(&self, db: &Db) -> Result<Trigger> {
        db.parsed(&self.trigger)
    }

    fn label(&self, db: &Db) -> Result<String> {
        Ok(format!(
            "The {} {} ({})",
            self.trigger(db)?.kind(),
            self.id,
            wire::reading::title_in(&db.text(&self.task)?)
        ))
    }
}

/// Its events wake `conversation`, or a new one with the mind at `address`.
pub fn add(
    cx: &Cx,
    by: Who,
    trigger: &Trigger,
    task: &str,
    conversation: Option<&ConversationId>,
    address: Option<&str>,
) -> Result<SourceId> {
    let conversation = conversations::open(cx, conversation, address)?;
    if cx
        .value::<i64>("SELECT count(*) FROM sources WHERE agent = ?1 AND NOT gone", (&conversation.agent,))?
        >= Some(MAX_SOURCES)
    {
        fail!(
            TooLarge,
            "An agent may have {MAX_SOURCES} alarms, schedules, watches and webhooks. Remove one first."
        );
    }
    let id: SourceId = cx.mint();
    cx.run(
        "INSERT INTO sources (id, agent, \"trigger\", task, made_by, made_in, epoch) VALUES (?1, ?2, '', '', ?3, ?4, 0)",
        (&id, &conversation.agent, &by, &conversation.id),
    )?;
    define(cx, by.clone(), &get(cx, &id)?, trigger.clone(), task)?;
    subscriptions::add(cx, by, &id, Some(&conversation.id), None, None)?;
    Ok(id)
}

/// From now on its events call a function or a blueprint, and wake no mind.
pub fn route_to_call(cx: &Cx, id: &SourceId, name: &str) -> Result<()> {
    let agent = crate::agents::get(cx, &get(cx, id)?.agent)?;
    if crate::programs::functions::find(cx, (&agent.id, &agent.lead), name)?.is_none() {
        fail!(
            NotFound,
            "{} has no function or blueprint {name:?}. `abide program list` shows them.",
            agent.name
        );
    }
    cx.run("UPDATE sources SET calls = ?2 WHERE id = ?1", (id, name)).map(drop)
}

/// A run of one operation, on the agent's grants and with no model.
fn start_work(cx: &Cx, source: &Source, task: &str, first: impl FnOnce(&Run) -> Result<()>) -> Result<Run> {
    let conversation = conversations::create(cx, &source.agent)?;
    let start = Start::of(&conversation, cx.put(&conversation.id, task)?);
    runs::start(cx, Start { direct: true, by: Who::Host, source: Some(source.id.clone()), ..start }, first)
}

fn start_call(cx: &Cx, source: &Source, name: &str, (event, payload): (kernel::Seq, &str)) -> Result<()> {
    let args = serde_json::from_str(payload).ok().filter(serde_json::Value::is_object);
    let work = Work::Tool { name: name.into(), args: args.unwrap_or_else(|| serde_json::json!({})) };
    let run = start_work(cx, source, &format!("Call {name}"), |run| {
        if matches!(source.trigger(cx)?, Trigger::Webhook { .. }) {
            crate::grants::marks::mark(cx, run, None)?;
        }
        operations::admit_direct(cx, run, &work)
    })?;
    super::set_state(cx, event, kernel::event::EventState::Delivered, Some(&run.id))
}

pub fn change(cx: &Cx, id: &SourceId, trigger: Option<&Trigger>, task: Option<&str>) -> Result<()> {
    let source = get(cx, id)?;
    let (old, old_task) = (source.trigger(cx)?, cx.text(&source.task)?);
    if trigger.is_some_and(|new| new.kind() != old.kind()) {
        fail!(
            Invalid,
            "{id} is a source of the kind {}, and cannot become another. Add a new one.",
            old.kind()
        );
    }
    define(cx, Who::Person, &source, trigger.cloned().unwrap_or(old), task.unwrap_or(&old_task))
}

fn define(cx: &Cx, by: Who, source: &Source, mut trigger: Trigger, task: &str) -> Result<()> {
    match &mut trigger {
        Trigger::Schedule { time_zone: zone @ None, .. } => {
            *zone = Some(Settings::load(cx)?.get("time_zone", &[Scope::Home]))
        }
        Trigger::Watch { path }
            if path.is_empty() || path.starts_with('/') || path.split('/').any(|part| part == "..") =>
        {
            fail!(Invalid, "A watch names a file or a folder inside the workspace, by its relative path.")
        }
        Trigger::Webhook { per_minute: Some(0), .. } => {
            fail!(Invalid, "A webhook takes at least one request a minute.")
        }
        Trigger::Webhook { secret, .. } => *secret = secrets::get(cx, secret)?.name,
        _ => {}
    }
    if task.trim().is_empty() || task.len().max(json(&trigger).len()) > MAX_TEXT_BYTES {
        fail!(Invalid, "Say what to do when it fires, in up to {} KiB.", MAX_TEXT_BYTES >> 10);
    }
    let next = timing::next(&trigger, cx.now)?;
    if next.is_none() && matches!(trigger, Trigger::Alarm { .. } | Trigger::Schedule { .. }) {
        fail!(
            Invalid,
            "That would never fire: it is {} now. Give a time that is still to come.",
            Settings::load(cx)?.local(cx.now)
        );
    }
    let (id, epoch) = (source.id.clone(), source.epoch + 1);
    let (trigger, task) = (cx.put(&id, &json(&trigger))?, cx.put(&id, task.trim())?);
    cx.run(
        "UPDATE sources SET \"trigger\" = ?2, task = ?3, epoch = ?4, next_at = ?5, checked = NULL WHERE id = ?1",
        (&id, &trigger, &task, epoch, next.filter(|_| source.paused.is_none())),
    )?;
    episodes::outlast(cx, &id, next)?;
    cx.act(Action::Listen);
    cx.append(Place::home(by), &Record::SourceSet { source: id, epoch, trigger, task }).map(drop)
}

/// With no reason, it goes on. A schedule does not make up for the pause; an alarm that is overdue fires.
pub fn pause(cx: &Cx, by: Who, id: &SourceId, reason: Option<&str>) -> Result<()> {
    let next = match get(cx, id)?.trigger(cx)? {
        _ if reason.is_some() => None,
        Trigger::Alarm { at } => Some(at),
        other => timing::next(&other, cx.now)?,
    };
    cx.run("UPDATE sources SET paused = ?2, next_at = ?3, unanswered = 0 WHERE id = ?1", (id, reason, next))?;
    cx.act(Action::Listen);
    cx.append(Place::home(by), &Record::SourcePaused { source: id.clone(), paused: reason.is_some() })
        .map(drop)
}

pub fn remove(cx: &Cx, by: Who, id: &SourceId) -> Result<()> {
    get(cx, id)?;
    cx.run("UPDATE sources SET gone = true, next_at = NULL WHERE id = ?1", (id,))?;
    cx.append(Place::home(by.clone()), &Record::SourceRemoved { source: id.clone() })?;
    subscriptions::of(cx, id)?
        .iter()
        .try_for_each(|subscription| subscriptions::remove(cx, by.clone(), &subscription.id))?;
    cx.act(Action::Listen);
    episodes::facts::source_removed(cx, id)
}

pub(crate) fn fire_due(cx: &Cx) -> Result<()> {
    for source in cx.list::<Source>("WHERE next_at <= ?1 ORDER BY next_at", (cx.now,))? {
        let (trigger, due) = (source.trigger(cx)?, source.next_at.unwrap_or(cx.now));
        // However many firings were missed, the next is counted from now.
        let next = timing::next(&trigger, cx.now).unwrap_or_default();
        cx.run(
            "UPDATE sources SET next_at = ?2, gone = ?3 WHERE id = ?1",
            (&source.id, next, matches!(trigger, Trigger::Alarm { .. })),
        )?;
        if !matches!(trigger, Trigger::Schedule { skip_missed: true, .. } if cx.now - due > LATE_MS) {
            fire(cx, &source, due)?;
        }
    }
    Ok(())
}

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
    let running = runs::active_within(cx, &Scope::Agent(source.agent.clone()))?
        .iter()
        .any(|run| run.direct && run.source.as_ref() == Some(&source.id));
    if running || control::holds_mind(cx, &minds::at(cx, Some(&source.agent.0))?)? {
        return Ok(());
    }
    let work = Work::Tool {
        name: "exec".into(),
        args: serde_json::json!({ "command": command, "network": network }),
    };
    start_work(cx, source, &format!("Check: {command}"), |run| operations::admit_direct(cx, run, &work))
        .map(drop)
}

/// The first output is only remembered. Each later one that differs is an event.
pub(crate) fn check_ended(cx: &Cx, id: &SourceId, run: &Run, outcome: Outcome) -> Result<()> {
    let output = match outcome {
        Outcome::Failure(failure) => return runs::end(cx, run, Completion::Failed, Some(&failure.message)),
        Outcome::Output { text, exit_code: Some(code @ 1..) } => format!("{text}\n[exit code {code}]"),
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
    runs::end(cx, run, Completion::Done, None)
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
        let first_of_window = (super::last_sequence(cx, &id.0)? + 1).saturating_sub(limit.into());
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
        super::record(cx, &Origin { source: &source.id.0, epoch: source.epoch, expires, cause }, claim)?;
    if let Recorded::New(event) = recorded {
        cx.run("UPDATE sources SET last_at = ?2 WHERE id = ?1", (&source.id, cx.now))?;
        match &source.calls {
            Some(name) => start_call(cx, source, name, (event, claim.payload))?,
            None => subscriptions::route(cx, &source.id, event, claim, timed)?,
        }
    }
    Ok(recorded)
}

/// A source that keeps waking the agent, with no word from anyone, is paused.
pub(super) fn count_wake(cx: &Cx, source: &Source) -> Result<()> {
    let limit: u32 = Settings::load(cx)?
        .get("budget.unanswered.wakes", &[Scope::Home, Scope::Agent(source.agent.clone())]);
    cx.run("UPDATE sources SET unanswered = unanswered + 1 WHERE id = ?1", (&source.id,))?;
    if source.gone || source.paused.is_some() || source.unanswered + 1 < limit {
        return Ok(());
    }
    give_up(
        cx,
        &source.id,
        &format!("It woke the agent {limit} times with no message from anyone (budget.unanswered.wakes)."),
    )
}

/// Pauses a source that cannot go on, and tells the owner.
pub fn give_up(cx: &Cx, id: &SourceId, reason: &str) -> Result<()> {
    pause(cx, Who::Host, id, Some(reason))?;
    let text =
        format!("{} is paused. {reason} To go on: abide schedule resume {id}", find(cx, id)?.label(cx)?);
    notices::tell(cx, &format!("paused {}", cx.head()?), None, &text)
}

/// From this line on, a watch misses nothing.
pub fn watching(cx: &Cx, id: &SourceId) -> Result<()> {
    cx.append(Place::home(Who::Host), &Record::SourceWatching { source: id.clone() }).map(drop)
}

/// Called for each message from a person.
pub(crate) fn answered(cx: &Cx, agent: &AgentId) -> Result<()> {
    cx.run("UPDATE sources SET unanswered = 0 WHERE agent = ?1 AND NOT gone AND unanswered > 0", (agent,))
        .map(drop)
}

/// The owner is told of the first failure, and of no more until a run has gone well.
pub(crate) fn run_ended(
    cx: &Cx,
    id: &SourceId,
    run: &Run,
    completion: Completion,
    reason: Option<&str>,
) -> Result<()> {
    let (source, failed) = (find(cx, id)?, matches!(completion, Completion::Failed | Completion::Limit));
    // A check that goes well says nothing about the runs that it wakes.
    if completion == Completion::Stopped
        || failed == source.failing
        || (run.direct && !failed && source.unanswered > 0)
    {
        return Ok(());
    }
    cx.run("UPDATE sources SET failing = ?2 WHERE id = ?1", (id, failed))?;
    if failed {
        notices::tell(
            cx,
            &run.id.0,
            Some(run),
            &format!("{} fired, and its run failed. {}", source.label(cx)?, reason.unwrap_or_default()),
        )?;
    }
    Ok(())
}

pub(crate) fn find(db: &Db, id: &SourceId) -> Result<Source> {
    match db.find("WHERE id = ?1", (id,))? {
        Some(source) => Ok(source),
        None => fail!(NotFound, "There is no source {id}. `abide schedule list` shows them."),
    }
}

pub fn get(db: &Db, id: &SourceId) -> Result<Source> {
    match find(db, id)? {
        source if source.gone => fail!(NotFound, "{id} has fired for good, or was removed."),
        source => Ok(source),
    }
}

pub fn all(db: &Db) -> Result<Vec<Source>> {
    db.list("WHERE NOT gone ORDER BY +id", ())
}

pub fn describe(db: &Db, facts: &Facts, source: Source) -> Result<wire::Source> {
    let trigger = source.trigger(db)?;
    let next = std::iter::successors(source.next_at, |&at| timing::next(&trigger, at).unwrap_or_default())
        .take(5)
        .collect();
    let origin =
        Settings::load(db)?.text("server.public_origin", &[Scope::Home]).or_else(|| facts.origin.clone());
    let url = matches!(trigger, Trigger::Webhook { .. })
        .then(|| format!("{}/hooks/{}", origin.unwrap_or_default(), source.id));
    let Source { id, agent, task, made_by, paused, last_at: last, calls: call, .. } = source;
    Ok(wire::Source {
        subscriptions: subscriptions::of(db, &id)?,
        task: db.text(&task)?,
        id,
        agent,
        trigger,
        made_by,
        paused,
        next,
        last,
        url,
        call,
    })
}
