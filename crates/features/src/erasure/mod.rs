//! Forgetting: a memory, a material, a conversation or a person goes, with every copy of its text.
//! The ledger keeps its lines, so costs still add up and the chain still verifies.
//!
//! An erasure begins in one short commit, here. The runtime then has a reader find its [`steps`], and the writer take a
//! few at a time, so that nothing waits for it. The copies go first and their originals last. So after a crash the same
//! search finds what is left, and the erased text is never kept to search by.

pub mod redact;
pub mod search;
pub mod steps;

use engine::prelude::*;
use engine::state::conversations::standing;
use engine::state::hooks::SecretSet;
use engine::state::settings::definitions::HOME;
use engine::state::{grants, people};
use kernel::executor::Executor;
use kernel::{ChannelId, PersonId};

use crate::chats::{self, accounts};
use crate::episodes;
use crate::events::subscriptions;
use crate::memory::{self, materials};

engine::settings! {
    pub RETENTION_DAYS: Option<i64> = preference("retention.days", ValueKind::Count { min: 0, max: 36_500 }, "null", HOME, "A conversation that has been still for longer is erased. What was remembered from it stays.").titled(SettingGroup::Storage, "Days until an idle chat is erased").common();
}

/// An erasure waits for the runtime to carry it out.
pub struct Begun;

pub(crate) fn register(registry: &mut Registry) {
    registry.on(Definitions, SETTINGS);
    registry.on(SecretSet, |cx, name| enlist(cx, None, Who::Person, vec![Subject::Secret(name.into())]));
    let description = "Erases a memory or a past message for good, with its copies, when a person asks for that. Recall first, and forget each hit that holds it.";
    let input = serde_json::json!({ "type": "object", "properties": { "id": { "type": "string" } }, "required": ["id"] });
    registry.tools([HostTool::new("forget", description, Effect::Govern, input)
        .needing(Right::Forget)
        .about("id")
        .planned(|_, _, call| {
            call.executor = Executor::Erasure;
            Ok(())
        })]);
}

/// So that one commit holds the writer only briefly.
pub const EXPIRED_AT_ONCE: usize = 50;
/// One search serves so many commits of retention.
const SEARCHED_AT_ONCE: u32 = 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// A memory or a material.
    Source(String),
    Conversation(ConversationId),
    Person {
        id: PersonId,
        name: String,
        accounts: Vec<(ChannelId, String)>,
    },
    /// The value that is stored under this name.
    Secret(String),
    /// In a trial: what the real home erases. That begins again if it is cut short, and so does this.
    Given,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Subjects(pub Vec<Subject>);

store::as_json!(Subjects);

table! {
    pub struct Erasure in "erasures" {
        pub id: i64,
        /// The line that records it. A search for a secret has none until it finds something.
        pub line: Option<Seq>,
        pub author: Who,
        /// With none left, only the indexes and the log still hold old bytes.
        pub subjects: Subjects,
    }
}

impl Erasure {
    /// What retention takes was not asked to be forgotten, so what was remembered of it stays.
    fn is_thorough(&self) -> bool {
        self.author != Who::Host
    }
}

fn enlist(cx: &Cx, line: Option<Seq>, author: Who, subjects: Vec<Subject>) -> Result<()> {
    let (last,): (Option<i64>,) = cx.one("SELECT max(id) FROM erasures", ())?;
    cx.act(Action::Own(Box::new(Begun)));
    cx.insert(&Erasure { id: last.unwrap_or(0) + 1, line, author, subjects: Subjects(subjects) })
}

/// `what` is an id, or a person's name. A run may name only a memory that it could change.
pub fn forget(cx: &Cx, run: Option<&Run>, what: &str) -> Result<()> {
    run.map_or(Ok(()), |run| minds::must_lead(cx, run))?;
    let (what, place) = (what.trim(), run.map_or(Place::home(Who::Person), |run| run.place(run.who())));
    let kind = what.split_once('_').map(|(prefix, _)| prefix).filter(|_| run.is_none());
    let id = match (kind, memory::latest(cx, run, what)) {
        (Some("material"), _) => materials::get(cx, what)?.id.0,
        (Some("chat"), _) => conversations::get(cx, &what.to_owned().into())?.id.0,
        (_, Ok((memory, _))) => memory.id.0,
        (Some("person"), _) => people::get(cx, what)?.id.0,
        (_, Err(failure)) => return Err(failure),
    };
    begin(cx, place, &[id])
}

/// For a trial's store.
pub fn follow_real_home(cx: &Cx) -> Result<()> {
    enlist(cx, None, Who::Person, vec![Subject::Given])
}

/// The conversations that have been still for longer than `retention.days`, and wait for nothing: all, or just one.
pub fn expired(db: &Db, now: Millis, only: Option<&str>) -> Result<Vec<String>> {
    let Some(days) = Settings::load(db)?.get(&RETENTION_DAYS, &[Scope::Home]) else {
        return Ok(Vec::new());
    };
    let still = "SELECT c.id FROM conversations c WHERE c.id >= ?2 AND c.id <= ?3 AND NOT c.erased AND c.active < ?1 AND c.root = c.id
                 AND NOT EXISTS (SELECT 1 FROM conversations k JOIN runs r ON r.conversation = k.id WHERE k.root = c.id AND r.phase <> 'ended')
                 AND NOT EXISTS (SELECT 1 FROM episodes e WHERE e.conversation = c.id AND e.closed IS NULL)
                 AND NOT EXISTS (SELECT 1 FROM subscriptions JOIN sources s ON s.id = source WHERE conversation = c.id AND NOT s.gone) ORDER BY c.id";
    db.column(still, (now - days * kernel::DAY, only.unwrap_or(""), only.unwrap_or("d")))
}

/// Begins with those that are still expired, and have no message on its way.
pub fn expire(cx: &Cx, conversations: &[String]) -> Result<()> {
    let mut due = Vec::new();
    for id in conversations {
        if at_work(cx, &id.clone().into())?.is_none() {
            due.extend(expired(cx, cx.now, Some(id))?);
        }
    }
    if due.is_empty() { Ok(()) } else { begin(cx, Place::home(Who::Host), &due) }
}

/// From here on nothing is added to what goes.
fn begin(cx: &Cx, place: Place, ids: &[String]) -> Result<()> {
    let (line, mut subjects) =
        (cx.append(place.clone(), &Record::Erased { what: ids.to_vec() })?, Vec::new());
    for id in ids {
        match id.split_once('_').map(|(prefix, _)| prefix) {
            Some("material") => subjects.extend(materials::give_up(cx, id)?.into_iter().map(Subject::Source)),
            Some("chat") => subjects.extend(close(cx, &id.clone().into())?),
            Some("person") => subjects.extend(dismiss(cx, id.clone().into())?),
            _ => subjects.push(memory::withdraw(cx, id).map(|()| Subject::Source(id.clone()))?),
        }
    }
    if place.author != Who::Host {
        chats::notes::forget_words(cx)?;
    }
    enlist(cx, Some(line), place.author, subjects)
}

fn at_work(db: &Db, id: &ConversationId) -> Result<Option<RunId>> {
    let working = "SELECT r.id FROM conversations k JOIN runs r ON r.conversation = k.id WHERE k.root = (SELECT root FROM conversations WHERE id = ?1)
                   AND (r.phase <> 'ended' OR EXISTS (SELECT 1 FROM operations WHERE run = r.id AND settled IS NULL)) LIMIT 1";
    db.value(working, (id,))
}

fn close(cx: &Cx, id: &ConversationId) -> Result<Vec<Subject>> {
    if let Some(run) = at_work(cx, id)? {
        fail!(Conflict => Remedy::StopRun { run }, "{run} is still at work there. Wait for it, or stop it.");
    }
    let close = |id: ConversationId| {
        for episode in episodes::open_of(cx, &id)? {
            episodes::withdraw(cx, Who::Person, &episode.id, None)?;
        }
        subscriptions::forget_conversation(cx, &id)?;
        chats::forget_conversation(cx, &id)?;
        standing::close(cx, &id).map(|()| Subject::Conversation(id))
    };
    standing::with_descendants(cx, id)?.into_iter().map(close).collect()
}

fn dismiss(cx: &Cx, id: PersonId) -> Result<Vec<Subject>> {
    let (mut subjects, mut own) = (Vec::new(), Vec::new());
    for conversation in
        cx.column("SELECT id FROM conversations WHERE audience = ?1 AND root = id AND NOT erased", (&id,))?
    {
        subjects.extend(close(cx, &conversation)?);
    }
    subjects.extend(materials::give_up(cx, &id.0)?.into_iter().map(Subject::Source));
    for wire::PersonAccount { channel, account, .. } in accounts::of(cx, Some(&id))? {
        accounts::unpair(cx, &channel, &account)?;
        own.push((chats::get(cx, &channel)?.id, account));
    }
    let name = people::name_of(cx, Some(&id))?;
    grants::forget_scope(cx, &Scope::Person(id.clone()))?;
    crate::access::tokens::revoke_those_of(cx, &Scope::Person(id.clone()))?;
    people::remove(cx, &id)?;
    subjects.push(Subject::Person { id, name, accounts: own });
    Ok(subjects)
}

/// What is to be searched for next: one erasure, or several of retention.
pub fn next(db: &Db) -> Result<Vec<Erasure>> {
    let mut all: Vec<Erasure> =
        db.list("WHERE subjects <> '[]' ORDER BY id LIMIT ?1", (SEARCHED_AT_ONCE,))?;
    all.truncate(all.iter().take_while(|it| !it.is_thorough()).count().max(1));
    Ok(all)
}

/// Their steps have been taken.
pub fn end(cx: &Cx, erasures: &[i64]) -> Result<()> {
    cx.run("DELETE FROM erased_from", ())?;
    for id in erasures {
        match cx.value("UPDATE erasures SET subjects = '[]' WHERE id = ?1 RETURNING line", (id,))?.flatten() {
            Some(began) => _ = cx.append(Place::home(Who::Host), &Record::ErasureEnded { began })?,
            None => _ = cx.run("DELETE FROM erasures WHERE id = ?1", (id,))?,
        }
    }
    Ok(())
}

/// Whether some have ended, whose old bytes may still lie in the indexes and the log.
pub fn lingers(db: &Db) -> Result<bool> {
    db.exists("SELECT 1 FROM erasures WHERE subjects = '[]'", ())
}

/// Those bytes have gone.
pub fn cleared(cx: &Cx) -> Result<()> {
    cx.run("DELETE FROM erasures WHERE subjects = '[]'", ()).map(drop)
}
