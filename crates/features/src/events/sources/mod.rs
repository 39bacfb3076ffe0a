//! Alarms, schedules, file watches and webhooks.

pub mod firing;
pub mod health;

use engine::prelude::*;
use engine::state::conversations::choices;
use engine::state::settings::keys::TIME_ZONE;
use kernel::event::Trigger;

use super::{SourceRemoved, SourceSet, subscriptions, timing};
use crate::access;

const MAX_SOURCES: i64 = 500;
const FIRED_SHOWN: usize = 10;
const MAX_TEXT_BYTES: usize = 8 << 10;

table! {
    pub struct Source in "sources" {
        pub id: SourceId,
        pub agent: AgentId,
        trigger: Locator,
        pub task: Locator,
        pub made_by: Who,
        pub made_in: ConversationId,
        pub epoch: u32,
        pub gone: bool,
        pub paused: Option<String>,
        pub next_at: Option<Millis>,
        last_at: Option<Millis>,
        checked: Option<String>,
        unanswered: u32,
        failing: bool,
        calls: Option<String>,
        pub check_approved: bool,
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
    if !matches!(by, Who::Address(_)) {
        approve_check(cx, &id)?;
    }
    subscriptions::add(cx, by, &id, Some(&conversation.id), None, None)?;
    Ok(id)
}

/// Its check asks nobody from now on, until it is changed.
pub(crate) fn approve_check(cx: &Cx, id: &SourceId) -> Result<()> {
    cx.run("UPDATE sources SET check_approved = true WHERE id = ?1", (id,)).map(drop)
}

fn check_of(trigger: &Trigger) -> Option<(&String, bool)> {
    if let Trigger::Schedule { check: Some(command), network, .. } = trigger {
        Some((command, *network))
    } else {
        None
    }
}

/// From now on its events call a function or a blueprint, and wake no mind. The caller has checked the name.
pub(crate) fn set_call(cx: &Cx, id: &SourceId, name: &str) -> Result<()> {
    cx.run("UPDATE sources SET calls = ?2 WHERE id = ?1", (id, name)).map(drop)
}

pub fn change(cx: &Cx, by: Who, id: &SourceId, trigger: Option<&Trigger>, task: Option<&str>) -> Result<()> {
    let source = get(cx, id)?;
    let (old, old_task) = (source.trigger(cx)?, cx.text(&source.task)?);
    if trigger.is_some_and(|new| new.kind() != old.kind()) {
        fail!(
            Invalid,
            "{id} is a source of the kind {}, and cannot become another. Add a new one.",
            old.kind()
        );
    }
    if trigger.is_some_and(|new| check_of(new) != check_of(&old)) {
        cx.run("UPDATE sources SET check_approved = false WHERE id = ?1", (id,))?;
    }
    define(cx, by, &source, trigger.cloned().unwrap_or(old), task.unwrap_or(&old_task))
}

fn define(cx: &Cx, by: Who, source: &Source, mut trigger: Trigger, task: &str) -> Result<()> {
    match &mut trigger {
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
    let next = first_firing(cx, &mut trigger, cx.now)?;
    let (id, epoch) = (source.id.clone(), source.epoch + 1);
    let (trigger, task) = (cx.put(&id, &json(&trigger))?, cx.put(&id, task.trim())?);
    cx.run(
        "UPDATE sources SET \"trigger\" = ?2, task = ?3, epoch = ?4, next_at = ?5, checked = NULL WHERE id = ?1",
        (&id, &trigger, &task, epoch, next.filter(|_| source.paused.is_none())),
    )?;
    cx.fire(SourceSet, |handle| handle(cx, &id, next))?;
    cx.act(Action::Listen);
    cx.append(Place::home(by), &Record::SourceSet { source: id, epoch, trigger, task }).map(drop)
}

/// Gives a schedule with no time zone the owner's. Refuses a time that never comes.
fn first_firing(db: &Db, trigger: &mut Trigger, now: Millis) -> Result<Option<Millis>> {
    if let Trigger::Schedule { time_zone: zone @ None, .. } = trigger {
        *zone = Some(Settings::load(db)?.get(&TIME_ZONE, &[Scope::Home]));
    }
    let next = timing::next(trigger, now)?;
    if next.is_none() && matches!(trigger, Trigger::Alarm { .. } | Trigger::Schedule { .. }) {
        fail!(
            Invalid,
            "That would never fire: it is {} now. Give a time that is still to come.",
            Settings::load(db)?.local(now)
        );
    }
    Ok(next)
}

pub fn forecast(db: &Db, mut trigger: Trigger, now: Millis) -> Result<wire::Forecast> {
    if json(&trigger).len() > MAX_TEXT_BYTES {
        fail!(TooLarge, "A trigger may hold {} KiB.", MAX_TEXT_BYTES >> 10);
    }
    let first = first_firing(db, &mut trigger, now)?;
    Ok(wire::Forecast { rule: timing::rule(&trigger), next: timing::upcoming(&trigger, first) })
}

/// With no reason, it goes on. A schedule or a watch does not make up for the pause; an alarm that is overdue fires.
pub fn pause(cx: &Cx, by: Who, id: &SourceId, reason: Option<&str>) -> Result<()> {
    let trigger = get(cx, id)?.trigger(cx)?;
    if reason.is_some() && matches!(trigger, Trigger::Watch { .. }) {
        cx.run("UPDATE sources SET checked = NULL WHERE id = ?1", (id,))?;
    }
    let next = match trigger {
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
    cx.fire(SourceRemoved, |handle| handle(cx, id))
}

pub(crate) fn find(db: &Db, id: &SourceId) -> Result<Source> {
    match db.find("WHERE id = ?1", (id,))? {
        Some(source) => Ok(source),
        None => fail!(NotFound => Remedy::See(Things::Schedules), "There is no source {id}."),
    }
}

pub fn get(db: &Db, id: &SourceId) -> Result<Source> {
    match find(db, id)? {
        source if source.gone => fail!(NotFound, "{id} has fired for good, or was removed."),
        source => Ok(source),
    }
}

/// That of the conversation that it was made for.
pub fn workspace(db: &Db, source: &Source) -> Result<String> {
    choices::workspace_of(db, &conversations::get(db, &source.made_in)?)
}

pub fn all(db: &Db) -> Result<Vec<Source>> {
    db.list("WHERE NOT gone ORDER BY /*unindexed*/ id", ())
}

/// The latest first. One that went with an erased conversation is left out.
pub fn fired_alarms(db: &Db) -> Result<Vec<Source>> {
    let past =
        "WHERE gone AND last_at IS NOT NULL AND NOT (SELECT erased FROM conversations c WHERE c.id = made_in)
                ORDER BY last_at DESC LIMIT 50";
    let mut alarms: Vec<Source> = db.list(past, ())?;
    alarms.retain(|it| matches!(it.trigger(db), Ok(Trigger::Alarm { .. })));
    alarms.truncate(FIRED_SHOWN);
    Ok(alarms)
}

pub fn describe(db: &Db, facts: &Facts, source: Source) -> Result<wire::Source> {
    let trigger = source.trigger(db)?;
    let next = timing::upcoming(&trigger, source.next_at);
    let fault = match &trigger {
        Trigger::Webhook { secret, .. } if secrets::find(db, secret)?.is_none() => {
            Some(wire::SourceFault::MissingSecret(secret.clone()))
        }
        _ => source.failing.then_some(wire::SourceFault::Failing),
    };
    let origin = access::public_origin(db, facts)?;
    let url = matches!(trigger, Trigger::Webhook { .. })
        .then(|| format!("{}/hooks/{}", origin.unwrap_or_default(), source.id));
    let Source { id, agent, task, made_by, paused, last_at: last, calls: call, .. } = source;
    Ok(wire::Source {
        subscriptions: subscriptions::of(db, &id)?,
        task: db.text(&task)?,
        firings: super::results::latest(db, &id)?,
        rule: timing::rule(&trigger),
        fault,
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
