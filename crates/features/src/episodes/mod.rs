//! Episodes: work that an agent has taken on. Nobody can declare one done; recorded facts close it.

pub(crate) mod facts;
pub(crate) mod offers;
pub(crate) mod tools;

use engine::flow::hooks::{Accepting, Removing, RunEnded, Succeeded};
use engine::prelude::*;
use engine::state::hooks::Enclosing;
use engine::state::{settings, spending};
use kernel::EpisodeId;
use kernel::episode::{Duty, EpisodeState};

use crate::events::{EventArrived, Promised, SourceRemoved, SourceSet, sources};

engine::hooks! {
    /// What else keeps an episode open, each in words.
    pub Unfinished: fn(&Db, &EpisodeId) -> Result<Vec<String>>;
    /// Whether a reply of that run is not known to have arrived.
    pub Undelivered: fn(&Db, &RunId) -> Result<bool>;
}

pub(crate) fn register(registry: &mut Registry) {
    registry.tools([tools::tool(), tools::offer(), tools::decline()]);
    registry.on(Accepting, |cx, run| accept(cx, run).map(drop));
    registry.on(Removing, withdraw_within);
    registry.on(Enclosing, |db, scope| match scope {
        Scope::Episode(id) => Ok(Some(Scope::Mind(mind_of(db, id)?))),
        _ => Ok(None),
    });
    registry.on(Promised, |db, source| {
        db.exists(
            "SELECT 1 FROM responsibilities WHERE source = ?1 AND closed_by IS NULL AND duty = 'deliver'",
            (source,),
        )
    });
    registry.on(SourceSet, outlast);
    registry.on(SourceRemoved, facts::source_removed);
    registry.on(EventArrived, facts::event_arrived);
    registry.on(Succeeded, |cx, run, operation, output, line| {
        let counts = operation.role.is_work() && output.exit_code.is_none_or(|code| code == 0);
        operation.tool().filter(|_| counts).map_or(Ok(()), |plan| facts::call_succeeded(cx, run, plan, line))
    });
    registry.on(RunEnded, |cx, run, ending| {
        facts::run_ended(cx, run, ending.completion, ending.line)?;
        run.episode.iter().try_for_each(|episode| release(cx, episode))
    });
    registry.on(
        Agenda,
        ItemKind {
            what: "close the lapsed episode",
            due: |cx, most| {
                agenda::listed(
                    cx,
                    "SELECT deadline, id FROM episodes WHERE closed IS NULL ORDER BY deadline",
                    most,
                )
            },
            perform: |cx, id| lapse(cx, &get(cx, &id.to_owned().into())?),
        },
    );
}

/// How long an episode may stay open after it began, or after its last alarm is due.
const LASTS_MS: Millis = 30 * kernel::DAY;
const MAX_RESPONSIBILITIES: usize = 100;

table! {
    pub(crate) struct Episode in "episodes" {
        pub id: EpisodeId,
        pub conversation: ConversationId,
        pub purpose: Locator,
        parent: Option<EpisodeId>,
        state: EpisodeState,
        opened: Millis,
        deadline: Millis,
        closed: Option<Millis>,
        reason: Option<Locator>,
    }
}

table! {
    pub(crate) struct Responsibility in "responsibilities" {
        pub id: Seq,
        episode: EpisodeId,
        pub duty: Duty,
        pub what: Locator,
        subject: Option<Locator>,
        pub source: Option<SourceId>,
        pub is_reply: bool,
        run: Option<RunId>,
        answered: bool,
        closed_by: Option<Seq>,
        withdrawn: bool,
    }
}

pub(crate) struct Promise<'a> {
    pub duty: Duty,
    pub what: &'a str,
    pub subject: Option<&'a str>,
    pub source: Option<&'a SourceId>,
}

/// Binds a run to an episode, and returns it. A request joins the one in its conversation whose reply
/// is still owed, so that "go on" after a stop takes up the same work.
pub(crate) fn accept(cx: &Cx, run: &Run) -> Result<Episode> {
    let run = &runs::get(cx, &run.id)?;
    if let Some(episode) = bound(cx, run)? {
        return Ok(episode);
    }
    let Some(request) = &run.request else {
        return open(cx, run, cx.put(&run.conversation, "Work that the agent began by itself")?, None);
    };
    let owed = "WHERE closed IS NULL AND conversation = ?1 AND EXISTS
                (SELECT 1 FROM responsibilities WHERE episode = episodes.id AND is_reply AND closed_by IS NULL AND NOT answered)";
    let episode = match cx.find::<Episode>(owed, (&run.conversation,))? {
        Some(episode) if leader(cx, &episode.id)?.is_none() => {
            cx.run("UPDATE responsibilities SET run = ?2 WHERE episode = ?1 AND duty = 'deliver' AND source IS NULL AND closed_by IS NULL", (&episode.id, &run.id))?;
            runs::bind(cx, &run.id, &episode.id).map(|()| episode)?
        }
        _ => {
            let episode = open(cx, run, requests::text(cx, request)?, None)?;
            take(
                cx,
                run,
                &episode,
                &Promise { duty: Duty::Deliver, what: "The reply", subject: None, source: None },
                true,
            )
            .map(|()| episode)?
        }
    };
    cx.append(
        run.place(run.who()),
        &Record::RequestAccepted { request: request.clone(), episode: episode.id.clone() },
    )?;
    Ok(episode)
}

/// The run that leads the work on an episode now. It may be in another conversation than the one that began it.
fn leader(db: &Db, id: &EpisodeId) -> Result<Option<RunId>> {
    let leads =
        |run: &Run| (run.episode.as_ref() == Some(id) && run.parent().is_none()).then(|| run.id.clone());
    Ok(db.pick(&[], (), 1, leads)?.pop())
}

/// A run goes on with an episode that was left open, and owes what replies that still does.
pub(crate) fn take_up(cx: &Cx, run: &Run, id: &EpisodeId) -> Result<()> {
    if leader(cx, id)?.is_some_and(|leader| leader != run.id) {
        fail!(Conflict, "Another conversation is at work on that. Let it finish, or have it stopped.");
    }
    let owe = "UPDATE responsibilities SET run = ?2
        WHERE episode = ?1 AND duty = 'deliver' AND source IS NULL AND closed_by IS NULL AND NOT answered";
    cx.run(owe, (id, &run.id))?;
    runs::bind(cx, &run.id, id)
}

fn open(cx: &Cx, run: &Run, purpose: Locator, parent: Option<&EpisodeId>) -> Result<Episode> {
    let id: EpisodeId = cx.mint();
    cx.run(
        "INSERT INTO episodes VALUES (?1, ?2, ?3, ?4, 'open', ?5, ?6, NULL, NULL)",
        (&id, &run.conversation, &purpose, parent, cx.now, cx.now + LASTS_MS),
    )?;
    cx.append(
        run.place(run.who()),
        &Record::EpisodeOpened { episode: id.clone(), purpose, parent: parent.cloned() },
    )?;
    // Neither a handover nor giving up and beginning again resets a total or sheds a limit.
    let (own, scope) = (runs::get(cx, &run.id)?.episode, Scope::Episode(id.clone()));
    for earlier in own.iter().chain(parent).cloned().map(Scope::Episode) {
        spending::carry_over(cx, &earlier, &scope)?;
        settings::carry_over(cx, &earlier, &scope)?;
    }
    runs::bind(cx, &run.id, &id)?;
    own.iter().try_for_each(|own| release(cx, own))?;
    get(cx, &id)
}

pub(crate) fn promise(cx: &Cx, run: &Run, promise: &Promise) -> Result<EpisodeId> {
    let episode = accept(cx, run)?;
    if responsibilities(cx, &episode.id)?.len() >= MAX_RESPONSIBILITIES {
        fail!(TooLarge, "An episode may have {MAX_RESPONSIBILITIES} responsibilities.");
    }
    take(cx, run, &episode, promise, false).map(|()| episode.id)
}

fn take(cx: &Cx, run: &Run, episode: &Episode, promise: &Promise, is_reply: bool) -> Result<()> {
    let Promise { duty, what, subject, source } = *promise;
    let (what, subject) = (
        cx.put(&run.conversation, what)?,
        subject.map(|subject| cx.put(&run.conversation, subject)).transpose()?,
    );
    let taken = Record::ResponsibilityTaken {
        episode: episode.id.clone(),
        duty,
        what: what.clone(),
        source: source.cloned(),
    };
    let id = cx.append(run.place(run.who()), &taken)?;
    let delivers = (duty == Duty::Deliver && source.is_none()).then_some(&run.id);
    cx.run(
        "INSERT INTO responsibilities (id, episode, duty, what, subject, source, is_reply, run) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
        (id, &episode.id, duty, what, subject, source, is_reply, delivers),
    )
    .map(drop)
}

/// An episode that waits for a source does not lapse before that source is due.
pub(crate) fn outlast(cx: &Cx, source: &SourceId, due: Option<Millis>) -> Result<()> {
    let waiting = "UPDATE episodes SET deadline = ?2 WHERE deadline < ?2 AND id IN (SELECT episode FROM responsibilities WHERE source = ?1 AND closed_by IS NULL)";
    cx.run(waiting, (source, due.unwrap_or(cx.now).saturating_add(LASTS_MS))).map(drop)
}

pub fn withdraw(cx: &Cx, by: Who, id: &EpisodeId, reason: Option<&str>) -> Result<()> {
    let episode = get(cx, id)?;
    if episode.closed.is_some() {
        fail!(Conflict, "{id} is closed already.");
    }
    give_up(cx, by, &episode, EpisodeState::Withdrawn, reason)
}

fn withdraw_within(cx: &Cx, scope: &Scope) -> Result<()> {
    for episode in cx.list::<Episode>("WHERE closed IS NULL", ())? {
        if Scope::Mind(mind_of(cx, &episode.id)?) == *scope {
            give_up(
                cx,
                Who::Person,
                &episode,
                EpisodeState::Withdrawn,
                Some("Whoever owed it was removed."),
            )?;
        }
    }
    Ok(())
}

/// Its alarms go with it. A lasting source stays, as others may listen to it.
fn give_up(cx: &Cx, by: Who, episode: &Episode, state: EpisodeState, reason: Option<&str>) -> Result<()> {
    close(cx, by.clone(), episode, state, reason)?;
    for source in open_in(cx, &episode.id)?.into_iter().filter_map(|open| open.source) {
        let found = sources::find(cx, &source)?;
        if !found.gone && matches!(found.trigger(cx)?, kernel::event::Trigger::Alarm { .. }) {
            sources::remove(cx, by.clone(), &source)?;
        }
    }
    Ok(())
}

fn close(cx: &Cx, by: Who, episode: &Episode, state: EpisodeState, reason: Option<&str>) -> Result<()> {
    let reason = reason.map(|reason| cx.put(&episode.conversation, reason)).transpose()?;
    cx.run(
        "UPDATE episodes SET state = ?2, closed = ?3, reason = ?4 WHERE id = ?1",
        (&episode.id, state, cx.now, &reason),
    )?;
    release(cx, &episode.id)?;
    cx.append(Place::home(by), &Record::EpisodeClosed { episode: episode.id.clone(), state, reason })
        .map(drop)
}

/// What was set for an episode holds until it is closed and the last of its runs has ended.
fn release(cx: &Cx, id: &EpisodeId) -> Result<()> {
    let scope = Scope::Episode(id.clone());
    if settings::any_for(cx, &scope)?
        && get(cx, id)?.closed.is_some()
        && family::active_within(cx, &scope)?.is_empty()
    {
        settings::forget_scope(cx, &scope)?;
    }
    Ok(())
}

/// The owner has seen that a run was stopped, so is told only of promises beyond a reply.
fn lapse(cx: &Cx, episode: &Episode) -> Result<()> {
    let promised = unkept(cx, &episode.id)?;
    give_up(cx, Who::Host, episode, EpisodeState::Lapsed, None)?;
    if promised.is_empty() {
        return Ok(());
    }
    notices::tell(cx, &episode.id.0, None, &format!("A promise has lapsed unkept: {}.", promised.join("; ")))
}

/// What is open besides the reply, each in words.
pub(crate) fn unkept(cx: &Cx, id: &EpisodeId) -> Result<Vec<String>> {
    let words = |open: Responsibility| {
        let after = open.source.map_or(String::new(), |source| format!(", after {source} fires"));
        Ok(format!("#{} {}: {}{after}", open.id, kernel::name_of(&open.duty), cx.text(&open.what)?))
    };
    let mut unkept: Vec<String> =
        open_in(cx, id)?.into_iter().filter(|open| !open.is_reply).map(words).collect::<Result<_>>()?;
    cx.fire(Unfinished, |more| more(cx, id).map(|more| unkept.extend(more))).map(|()| unkept)
}

/// An episode and those that it was split from, the latest first.
fn line_of(db: &Db, episode: &Episode) -> Result<Vec<EpisodeId>> {
    let (mut line, mut parent) = (vec![episode.id.clone()], episode.parent.clone());
    while let Some(id) = parent {
        parent = get(db, &id)?.parent;
        line.push(id);
    }
    Ok(line)
}

/// Whether it goes back to something that a person asked for.
fn is_requested(db: &Db, episode: &Episode) -> Result<bool> {
    db.exists(
        "SELECT 1 FROM responsibilities WHERE episode = ?1 AND is_reply",
        (line_of(db, episode)?.last(),),
    )
}

fn mind_of(db: &Db, id: &EpisodeId) -> Result<MindId> {
    Ok(conversations::get(db, &get(db, id)?.conversation)?.mind)
}

pub fn purpose(db: &Db, id: &EpisodeId) -> Result<String> {
    Ok(wire::reading::title_in(&db.text_start(&get(db, id)?.purpose, 1024)?.unwrap_or_default()))
}

/// The open episode that a run works on.
pub(crate) fn bound(db: &Db, run: &Run) -> Result<Option<Episode>> {
    db.kept(&run.episode, || db.find("WHERE id = ?1 AND closed IS NULL", (&run.episode,)))
}

pub(crate) fn open_of(db: &Db, conversation: &ConversationId) -> Result<Vec<Episode>> {
    db.kept(conversation, || db.list("WHERE closed IS NULL AND conversation = ?1", (conversation,)))
}

/// Its own, and those of the mind's other conversations with the same people.
pub(crate) fn open_around(db: &Db, conversation: &ConversationId) -> Result<Vec<Episode>> {
    let alike = "WHERE closed IS NULL AND EXISTS (SELECT 1 FROM conversations theirs, conversations ours
                 WHERE theirs.id = episodes.conversation AND ours.id = ?1
                 AND (theirs.mind, theirs.audience, theirs.guests) = (ours.mind, ours.audience, ours.guests)) ORDER BY opened";
    db.list(alike, (conversation,))
}

fn get(db: &Db, id: &EpisodeId) -> Result<Episode> {
    match db.find("WHERE id = ?1", (id,))? {
        Some(episode) => Ok(episode),
        None => fail!(NotFound => Remedy::See(Things::Promises), "There is no episode {id}."),
    }
}

fn responsibilities(db: &Db, id: &EpisodeId) -> Result<Vec<Responsibility>> {
    db.list("WHERE episode = ?1 ORDER BY id", (id,))
}

fn open_in(db: &Db, id: &EpisodeId) -> Result<Vec<Responsibility>> {
    db.kept(id, || db.list("WHERE episode = ?1 AND /*unindexed*/ closed_by IS NULL ORDER BY id", (id,)))
}

pub fn list(db: &Db) -> Result<Vec<wire::Episode>> {
    let duty = |Responsibility { id, duty, what, source, closed_by, withdrawn, .. }| {
        Ok(wire::Responsibility { id, duty, what: db.text(&what)?, source, closed_by, withdrawn })
    };
    let shown = |Episode { id, conversation, purpose, parent, state, opened, deadline, closed, reason }| {
        let responsibilities = responsibilities(db, &id)?.into_iter().map(duty).collect::<Result<_>>()?;
        let purpose = wire::reading::title_in(&db.text_start(&purpose, 1024)?.unwrap_or_default());
        let reason = reason.map(|reason| db.text(&reason)).transpose()?;
        Ok(wire::Episode {
            id,
            purpose,
            state,
            conversation,
            parent,
            opened,
            deadline,
            closed,
            reason,
            responsibilities,
        })
    };
    let closed = db.list("WHERE closed IS NOT NULL ORDER BY closed DESC LIMIT 50", ())?;
    db.list("WHERE closed IS NULL ORDER BY deadline DESC LIMIT 500", ())?
        .into_iter()
        .chain(closed)
        .map(shown)
        .collect()
}

/// A wake-up that changes nothing leads to no other, unless it serves something that a person asked for.
pub(crate) fn may_wake_again(cx: &Cx, run: &Run) -> Result<()> {
    let run = runs::get(cx, &run.id)?;
    let asked_for = bound(cx, &run)?.map_or(Ok(false), |episode| is_requested(cx, &episode))?;
    if run.source.is_some() && !run.changed && !asked_for {
        fail!(
            NotAllowed,
            "Nothing has changed in this wake-up, so it may not set another. Let the matter rest."
        );
    }
    Ok(())
}
