//! Events: what sources and channels claim has happened. A claim is an observation, not an instruction.

pub(crate) mod batches;
mod firings;
mod results;
pub mod sources;
pub mod subscriptions;
pub(crate) mod timing;

use engine::flow::hooks::{
    Admitted, Answered, ClockSetBack, Events, Lifted, Removing, Repeats, RunEnded, RunEnding, Spoken, Steered,
};
use engine::prelude::*;
use engine::state::settings::definitions::AGENT;
use kernel::event::EventState;
use kernel::program::{EventContext, Outcome};
use wire::EventsAnswer;

use sources::{firing, health};

engine::settings! {
    pub BUDGET_UNANSWERED_WAKES: u32 = limit("budget.unanswered.wakes", ValueKind::Count { min: 1, max: 1_000_000_000 }, "100", AGENT, "How often a source may wake the agent with no message from anyone, before it is paused.").titled(SettingGroup::Work, "Unanswered firings before a pause");
}

engine::hooks! {
    /// A source has been made or changed, and is next due then.
    pub SourceSet: fn(&Cx, &SourceId, Option<Millis>) -> Result<()>;
    pub SourceRemoved: fn(&Cx, &SourceId) -> Result<()>;
    /// Whether a person is owed a message when it fires.
    pub Promised: fn(&Db, &SourceId) -> Result<bool>;
    /// Its events have reached a run, at that line.
    pub EventArrived: fn(&Cx, &Run, &SourceId, Seq) -> Result<()>;
}

pub(crate) fn register(registry: &mut Registry) {
    registry.on(Definitions, SETTINGS);
    registry.on(Agenda, firing::DUE);
    registry.on(Agenda, batches::DUE);
    registry.on(Agenda, firings::DUE);
    registry.on(Admitted, firings::call_made);
    registry.on(Repeats, firings::take_output);
    registry.on(RunEnding, firings::run_ending);
    registry.on(ClockSetBack, firings::bring_forward);
    registry.on(Events, for_program);
    registry.on(Removing, subscriptions::forget_scope);
    registry.on(ClockSetBack, batches::bring_forward);
    registry.on(ClockSetBack, firing::bring_forward);
    registry.on(Lifted, batches::unpark);
    registry.on(Steered, |cx, _, _| batches::unpark(cx));
    registry.on(Spoken, |cx, run, person, _| person.map_or(Ok(()), |_| health::answered(cx, &run.agent)));
    registry.on(RunEnded, |cx, run, ending| {
        batches::unpark(cx)?;
        let Some(source) = &run.source else { return Ok(()) };
        // A firing that has failed is told of by itself.
        let has_firing = cx.exists(
            "SELECT 1 FROM firings WHERE source = ?1 AND run = ?2 ORDER BY event DESC",
            (source, &run.id),
        )?;
        if has_firing && run.is_cut_short() {
            Ok(())
        } else {
            health::run_ended(cx, source, run, ending.completion, (ending.reason, ending.remedy))
        }
    });
    registry.on(Answered, |cx, run, operation, outcome| match (&run.source, outcome) {
        (Some(source), _) if run.direct && !operation.executor().runs_code() => {
            firing::check_ended(cx, source, run, outcome.clone()).map(|()| true)
        }
        // What an event's call returns is in its run, and is no message for the owner.
        (Some(_), Outcome::Output { .. }) if run.direct => lifecycle::end_if_idle(cx, run).map(|()| true),
        _ => Ok(false),
    });
}

const PAGE: usize = 100;

table! {
    struct Event in "events" {
        seq: Seq,
        source: String,
        epoch: u32,
        sequence: u64,
        key: String,
        kind: String,
        payload: Locator,
        occurred: Option<Millis>,
        received: Millis,
        recorded: Millis,
        expires: Option<Millis>,
        state: EventState,
        run: Option<RunId>,
    }
}

pub struct Claim<'a> {
    /// The same each time that the source reports this one thing.
    pub key: &'a str,
    pub kind: &'a str,
    pub payload: &'a str,
    pub occurred: Option<Millis>,
    pub received: Millis,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Recorded {
    New(Seq),
    Duplicate,
    Conflict,
}

pub struct Origin<'a> {
    pub source: &'a str,
    pub epoch: u32,
    pub expires: Option<Millis>,
    pub cause: Option<&'a RunId>,
}

/// The same key with the same content is a duplicate. With other content it is kept, as a conflict.
pub(crate) fn record(cx: &Cx, origin: &Origin, claim: &Claim) -> Result<Recorded> {
    let Origin { source, epoch, expires, cause } = *origin;
    let Claim { key, kind, payload, occurred, received } = *claim;
    let payload = cx.put(&source, payload)?;
    let earlier: Vec<Locator> =
        cx.column("SELECT payload FROM events WHERE source = ?1 AND key = ?2", (source, key))?;
    if earlier.contains(&payload) {
        return Ok(Recorded::Duplicate);
    }
    let (conflict, digest) = (!earlier.is_empty(), blake3::hash(key.as_bytes()).to_hex()[..16].to_owned());
    let recorded = Record::EventRecorded {
        source: source.into(),
        key: digest,
        payload: payload.clone(),
        cause: cause.cloned(),
        conflict,
    };
    let seq = cx.append(Place::home(Who::Host), &recorded)?;
    let state = if conflict { EventState::Conflict } else { EventState::Unrouted };
    cx.run(
        "INSERT INTO events VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, NULL)",
        (
            seq,
            source,
            epoch,
            last_sequence(cx, source)? + 1,
            key,
            kind,
            payload,
            occurred,
            received,
            cx.now,
            expires,
            state,
        ),
    )?;
    Ok(if conflict { Recorded::Conflict } else { Recorded::New(seq) })
}

pub(crate) fn is_known(db: &Db, source: &str, key: &str) -> Result<bool> {
    db.exists("SELECT 1 FROM events WHERE source = ?1 AND key = ?2", (source, key))
}

fn last_sequence(db: &Db, source: &str) -> Result<u64> {
    Ok(db
        .value("SELECT sequence FROM events WHERE source = ?1 ORDER BY sequence DESC LIMIT 1", (source,))?
        .unwrap_or(0))
}

pub(crate) fn set_state(cx: &Cx, seq: Seq, state: EventState, run: Option<&RunId>) -> Result<()> {
    cx.run("UPDATE events SET state = ?2, run = ?3 WHERE seq = ?1", (seq, state, run)).map(drop)
}

fn get(db: &Db, seq: Seq) -> Result<Event> {
    db.find("WHERE seq = ?1", (seq,))?.ok_or_else(|| store::sql::damaged(format!("event {seq} is missing")))
}

fn for_program(db: &Db, seq: Seq) -> Result<EventContext> {
    let Event { source, epoch, sequence, kind, payload, occurred, received, .. } = get(db, seq)?;
    let task = db.text(&sources::find(db, &source.clone().into())?.task)?;
    Ok(EventContext { source, epoch, sequence, kind, occurred, received, payload: db.text(&payload)?, task })
}

pub(crate) fn next_due(db: &Db) -> Result<Option<Millis>> {
    let firing =
        db.value("SELECT next_at FROM sources WHERE next_at IS NOT NULL ORDER BY next_at LIMIT 1", ())?;
    let batch = db.value("SELECT due FROM batches WHERE due IS NOT NULL ORDER BY due LIMIT 1", ())?;
    Ok(firing.into_iter().chain(batch).min())
}

pub fn list(db: &Db, source: Option<&str>, before: Option<Seq>) -> Result<EventsAnswer> {
    let clause = match source {
        Some(_) => "WHERE source = ?1 AND /*unindexed*/ seq < ?2 ORDER BY sequence DESC LIMIT ?3",
        None => "WHERE seq < ?2 ORDER BY seq DESC LIMIT ?3",
    };
    let shown = |Event {
                     seq,
                     source,
                     epoch,
                     sequence,
                     key,
                     kind,
                     payload,
                     occurred,
                     received,
                     recorded,
                     expires,
                     state,
                     run,
                 }| {
        let head = db.text_start(&payload, 300)?.unwrap_or_default();
        Ok(wire::Event {
            at: seq,
            source,
            epoch,
            sequence,
            key,
            kind,
            occurred,
            received,
            recorded,
            expires,
            state,
            run,
            head,
            payload,
        })
    };
    let events: Vec<wire::Event> = db
        .list(clause, (source, before.unwrap_or(Seq::MAX), PAGE as u32))?
        .into_iter()
        .map(shown)
        .collect::<Result<_>>()?;
    Ok(EventsAnswer { before: events.get(PAGE - 1).map(|last| last.at), events })
}

/// The payloads of the events that reached these runs, each with its owner.
pub(crate) fn payloads_of(db: &Db, runs: &[RunId]) -> Result<Vec<(String, Locator)>> {
    let of = |run| db.all("SELECT source, payload FROM events WHERE run = ?1", (run,));
    Ok(runs.iter().map(of).collect::<Result<Vec<_>>>()?.concat())
}

/// The payloads of an account's messages, which begin with its id.
pub(crate) fn payloads_from(
    db: &Db,
    channel: &kernel::ChannelId,
    account: &str,
) -> Result<Vec<(String, Locator)>> {
    let theirs = "SELECT owner, locator FROM content WHERE owner = ?1 AND substr(text, 1, length(?2)) = ?2";
    db.all(theirs, (channel, format!("[{},", store::sql::json(&account))))
}
