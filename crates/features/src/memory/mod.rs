//! Memories: experiences, assertions and know-how. Each revision is a passage, with what it rests on.

mod assertions;
pub(crate) mod catalogued;
pub mod forgotten;
pub mod materials;
pub(crate) mod perception;
pub(crate) mod profile;
pub(crate) mod recent;
pub mod retrieval;
pub(crate) mod tools;
mod upkeep;

use engine::flow::hooks::{
    Answered, Briefing, Equipping, Filing, Finds, Lifted, Objects, Planning, Retrying, RunEnded, Situating,
    Spoken,
};
use engine::policy::ruling;
use engine::prelude::*;
use engine::state::hooks::ModelSet;
use engine::state::people;
use engine::state::settings::definitions::{AGENT, HOME, Switch};
use kernel::MemoryId;
use kernel::authority::Mode;
use kernel::executor::Retrieval;
use kernel::memory::{Audience, Corpus, MemoryKind, MemoryOrigin};
use wire::{Answer, MemoriesAnswer, MemoryFilter, MemoryRevision, NewMemory};

use retrieval::providers::{self, preparation};
use retrieval::{Passage, hits, jobs};

const POLICY: ValueKind =
    ValueKind::Text("providers joined by one of and, then and or, such as 'text and vectors'", |typed| {
        kernel::memory::Policy::parse(typed).map(|policy| policy.to_string())
    });

engine::settings! {
    pub MODEL_EMBEDDING: Option<String> = preference("model.embedding", ValueKind::Model, "null", HOME, "The model that makes vectors for retrieval. A change prepares every provider anew.").on_change(|cx| preparation::nudge(cx, Corpus::Memory)).titled(SettingGroup::Memory, "Embedding model");
    pub MODEL_RERANK: Option<String> = preference("model.rerank", ValueKind::Model, "null", AGENT, "A model with a /rerank API, which reads the first hits of each search of memory and puts them in order.").titled(SettingGroup::Memory, "Reranking model");
    pub MEMORY_UPKEEP: Switch = preference("memory.upkeep", ValueKind::Choice(&["on", "off"]), "\"on\"", AGENT, "Whether the lasting facts of a conversation become memories once it has gone quiet. That takes a model call from the background budget.").titled(SettingGroup::Memory, "Keep the facts of quiet conversations");
    pub MEMORY_QUIET_MINUTES: i64 = preference("memory.quiet_minutes", ValueKind::Count { min: 0, max: 10_080 }, "30", HOME, "How long a conversation must be still before its facts are kept.").titled(SettingGroup::Memory, "Minutes until a conversation is quiet");
    pub RETRIEVAL_MEMORY: Option<String> = preference("retrieval.memory", POLICY, "null", AGENT, "The providers that search memory. With none, all of them in parallel.").checked_by(providers::check_policy).titled(SettingGroup::Memory, "How memory is searched");
    pub RETRIEVAL_MATERIALS: Option<String> = preference("retrieval.materials", POLICY, "null", AGENT, "The providers for a search of materials alone.").checked_by(providers::check_policy).titled(SettingGroup::Memory, "How materials are searched");
    pub RETRIEVAL_CATALOGUE: Option<String> = preference("retrieval.catalogue", POLICY, "null", AGENT, "The providers that search the catalogue.").checked_by(providers::check_policy).titled(SettingGroup::Memory, "How tools are searched");
}

pub(crate) fn register(registry: &mut Registry) {
    registry.on(Definitions, SETTINGS);
    registry.tools(tools::tools());
    registry.on(Objects, (Right::Retrieval, |cx, name| Ok(providers::get(cx, name)?.name)));
    registry.on(Agenda, preparation::DUE);
    registry.on(Agenda, upkeep::DUE);
    registry.on(Answered, upkeep::answered);
    registry.on(Lifted, upkeep::resume);
    registry.on(RunEnded, upkeep::run_ended);
    registry.on(ModelSet, |cx, name| match Settings::load(cx)?.get(&MODEL_EMBEDDING, &[Scope::Home]) {
        Some(embedder) if embedder == name => preparation::nudge(cx, Corpus::Memory),
        _ => Ok(()),
    });
    registry.on(Spoken, |cx, run, speaker, text| witness(cx, run, speaker.map(Into::into), text));
    registry.on(Finds, hits::block);
    registry.on(engine::flow::hooks::Asserting, assertions::keep);
    registry.on(Planning, |cx, run, call| match call.traits.works_on {
        WorksOn::Catalogue => jobs::plan(cx, run, Retrieval::CatalogueSearch, call),
        _ => Ok(()),
    });
    registry.on(Equipping, jobs::equip);
    registry.on(Filing, jobs::file);
    registry.on(Retrying, |cx, run, operation, _| {
        jobs::charge(cx, run, operation, kernel::memory::Spent::Tokens(None))
    });
    registry.on(Briefing, |cx, run, context| {
        context.remembers = run.parent().is_none() && any_for(cx, &run.agent, &run.audience)?;
        Ok(())
    });
    registry.on(Situating, |cx, run, situation| {
        let mode = ruling::mode(cx, run, &Need::new(Right::Recall, "*"))?;
        situation.profile = (run.parent().is_none() && mode == Some(Mode::Allow))
            .then(|| profile::give(cx, run))
            .transpose()?;
        Ok(())
    });
}

const MAX_TEXT_BYTES: usize = 16 << 10;
const MAX_AT_ONCE: usize = 1000;
const PAGE: u32 = 100;

table! {
    pub(crate) struct Memory in "memories" {
        pub id: MemoryId,
        /// The id that it was imported under.
        name: Option<String>,
        kind: MemoryKind,
        /// Something that it rests on has been corrected or erased.
        review: bool,
        /// Its first text, or the last that was imported.
        given: Locator,
        profile: bool,
    }
}

/// The next revision of a memory, or its first.
#[derive(Default)]
pub struct Change<'a> {
    pub text: Option<&'a str>,
    pub until: Option<Millis>,
    pub audience: Option<Audience>,
    /// Memories and materials.
    pub evidence: &'a [String],
    /// Whether it is to be in the profile. For a run that has read outside text, the owner has approved this.
    pub profile: Option<bool>,
}

const ASK_FIRST: &str = "This conversation has read outside text, so the profile changes only with `profile: true`, which asks the owner.";

fn stored(cx: &Cx, id: &MemoryId, text: &str) -> Result<Locator> {
    if !(1..=MAX_TEXT_BYTES).contains(&text.trim().len()) {
        fail!(
            Invalid,
            "A memory holds 1 byte to {} KiB of text. Add a longer one as a material.",
            MAX_TEXT_BYTES >> 10
        );
    }
    cx.put(id, text.trim())
}

fn insert(cx: &Cx, first: &Passage, name: Option<&str>, kind: MemoryKind) -> Result<()> {
    cx.run(
        "INSERT INTO memories VALUES (?1, ?2, ?3, ?4, false, ?5, false)",
        (&first.source, &first.agent, name, kind, &first.text),
    )?;
    retrieval::add(cx, first)
}

/// The owner's. One whose `id` is known is revised if it differs. Those with a speaker are read as one talk, in order.
pub fn import(cx: &Cx, agent: Option<&str>, memories: &[NewMemory]) -> Result<Answer> {
    if memories.len() > MAX_AT_ONCE {
        fail!(TooLarge, "A command takes {MAX_AT_ONCE} memories. Send them in parts.");
    }
    let (agent, mut added, mut revised) = (agents::named(cx, agent)?.id, Vec::new(), 0);
    for NewMemory { id: name, text, speaker, at, until, kind, origin, audience, profile } in memories {
        if [name, speaker].into_iter().flatten().any(|word| !(1..=256).contains(&word.len())) {
            fail!(Invalid, "A memory's id and its speaker each hold 1 to 256 bytes.");
        }
        let audience = audience.as_deref().map(|name| people::audience(cx, name)).transpose()?;
        if let Some(known) =
            cx.find::<Memory>("WHERE (id = ?1 OR name = ?1) AND /*unindexed*/ agent = ?2", (name, &agent))?
        {
            let (stored, (_, now)) = (stored(cx, &known.id, text)?, latest(cx, None, &known.id.0)?);
            // The same line once more undoes no correction that was made since.
            let change = Change {
                text: (stored != known.given && stored != now.text).then_some(text),
                until: until.filter(|_| *until != now.until),
                audience: audience.filter(|audience| *audience != now.audience),
                ..Change::default()
            };
            cx.run("UPDATE memories SET given = ?2 WHERE id = ?1", (&known.id, stored))?;
            if change.text.is_some() || change.until.is_some() || change.audience.is_some() {
                revise(cx, None, &known.id.0, &change)?;
                revised += 1;
            }
            continue;
        }
        let id: MemoryId = cx.mint();
        let first = Passage::new(Corpus::Memory, &agent, &id.0, stored(cx, &id, text)?, at.unwrap_or(cx.now));
        let first = Passage {
            audience: audience.unwrap_or(first.audience.clone()),
            origin: origin.unwrap_or_default(),
            thread: speaker.as_ref().map(|_| agent.0.clone()),
            speaker: speaker.clone(),
            until: *until,
            ..first
        };
        let usual = if speaker.is_some() { MemoryKind::Experience } else { MemoryKind::Assertion };
        let kind = kind.unwrap_or(usual);
        insert(cx, &first, name.as_deref(), kind)?;
        // Of many at once, those that fit go in.
        let wanted = profile.filter(|wanted| !wanted || memories.len() == 1 && name.is_none());
        profile::place(
            cx,
            &first,
            wanted,
            profile.unwrap_or(name.is_none() && kind == MemoryKind::Assertion),
        )?;
        added.push((id, first.text));
    }
    let answer =
        Answer::Remembered { added: added.iter().map(|(id, _)| id.clone()).collect(), revised, forgotten: 0 };
    if !added.is_empty() {
        cx.append(Place::home(Who::Person), &Record::Remembered { memories: added })?;
    }
    Ok(answer)
}

/// It is for the run's own audience, and no wider. What is known already is not kept twice.
/// Returns its id, and what kept it out of the profile.
fn remember(
    cx: &Cx,
    run: &Run,
    (kind, origin): (MemoryKind, MemoryOrigin),
    change: &Change,
) -> Result<(String, Option<String>)> {
    let (id, text): (MemoryId, _) = (cx.mint(), change.text.unwrap_or_default());
    let is_plain = (kind, origin) == Default::default();
    let place = |kept: &Passage| match change.profile {
        None if is_plain && !profile::may_change(cx, run)? => Ok(Some(profile::DENIED.into())),
        None if is_plain && marks::is_marked(cx, run)? => Ok(Some(ASK_FIRST.into())),
        wanted => profile::place(cx, kept, wanted, is_plain),
    };
    if let Some(like) = twin(cx, run, origin, change)? {
        let stays = like.audience != run.audience || profile::holds(cx, &like.source)?;
        return Ok((like.source.clone(), if stays { None } else { place(&like)? }));
    }
    let first = Passage::new(Corpus::Memory, &run.agent, &id.0, stored(cx, &id, text)?, cx.now);
    let first = Passage {
        audience: run.audience.clone(),
        origin,
        until: change.until,
        ..written_by(cx, run, first)?
    };
    insert(cx, &first, None, kind)?;
    rest_on(cx, Some(run), &first, change.evidence)?;
    let kept_out = place(&first)?;
    cx.append(run.place(run.who()), &Record::Remembered { memories: vec![(id.clone(), first.text)] })?;
    Ok((id.0, kept_out))
}

/// The memory that says just this already.
fn twin(cx: &Cx, run: &Run, origin: MemoryOrigin, change: &Change) -> Result<Option<Passage>> {
    let (within, text) =
        (retrieval::Within::of(run, vec![Corpus::Memory], origin, cx.now), change.text.unwrap_or_default());
    for (like, _) in hits::by_words(cx, &within, text)?.passages {
        if let Some(like) = retrieval::get(cx, like)?.filter(|like| like.until == change.until)
            && cx.text(&like.text)? == text.trim()
        {
            return Ok(Some(like));
        }
    }
    Ok(None)
}

fn written_by(db: &Db, run: &Run, passage: Passage) -> Result<Passage> {
    Ok(Passage { run: Some(run.id.clone()), marked: marks::is_marked(db, run)?, ..passage })
}

/// What is said in a conversation with a person is an experience. `speaker` is absent for the agent.
fn witness(cx: &Cx, run: &Run, speaker: Option<String>, text: &Locator) -> Result<()> {
    if run.direct || run.parent().is_some() || run.fixed {
        return Ok(());
    }
    let id: MemoryId = cx.mint();
    let said =
        written_by(cx, run, Passage::new(Corpus::Conversations, &run.agent, &id.0, text.clone(), cx.now))?;
    let is_person = speaker.is_some();
    let said = Passage {
        audience: run.audience.clone(),
        marked: said.marked && speaker.is_none(),
        speaker: speaker.or_else(|| Some(run.address.clone())),
        thread: Some(run.conversation.0.clone()),
        ..said
    };
    insert(cx, &said, None, MemoryKind::Experience)?;
    if is_person { upkeep::heard(cx, run) } else { Ok(()) }
}

fn rest_on(cx: &Cx, run: Option<&Run>, revision: &Passage, evidence: &[String]) -> Result<()> {
    for source in evidence {
        let known =
            |it: &Passage| it.agent == revision.agent && run.is_none_or(|run| it.is_for(&run.audience));
        if !retrieval::of(cx, source)?.iter().any(known) {
            fail!(NotFound, "{source} is no memory or material of yours, so it cannot be evidence.");
        }
    }
    for source in evidence.iter().chain(run.map(|run| &run.id.0)) {
        cx.run(
            "INSERT INTO evidence VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING",
            (&revision.source, revision.revision, source),
        )?;
    }
    Ok(())
}

/// With no run, it is the owner who does it. A change of nothing confirms the memory.
/// Returns what has put it out of the profile.
pub fn revise(cx: &Cx, run: Option<&Run>, name: &str, change: &Change) -> Result<Option<String>> {
    let (memory, old) = latest(cx, run, name)?;
    if old.corpus == Corpus::Conversations {
        fail!(
            NotSupported,
            "That is what was said, which cannot be changed. Remember what holds now, or forget it."
        );
    }
    if memory.profile && change.profile.is_none() && run.map_or(Ok(false), |run| marks::is_marked(cx, run))? {
        fail!(NotAllowed, "{ASK_FIRST}");
    }
    if memory.profile && !run.map_or(Ok(true), |run| profile::may_change(cx, run))? {
        fail!(NotAllowed, "{}", profile::DENIED);
    }
    let text = change.text.map_or(Ok(old.text.clone()), |text| stored(cx, &memory.id, text))?;
    let corrected = text != old.text;
    let next = Passage {
        revision: old.revision + 1,
        at: if corrected && memory.kind != MemoryKind::Experience { cx.now } else { old.at },
        until: change.until.or(old.until.filter(|until| !corrected || *until > cx.now)),
        audience: change.audience.clone().unwrap_or(old.audience.clone()),
        marked: old.marked && run.is_some() && !corrected,
        run: None,
        text,
        ..old.clone()
    };
    let next = run.map_or(Ok(next.clone()), |run| {
        written_by(cx, run, next.clone()).map(|it| Passage { marked: it.marked || next.marked, ..it })
    })?;
    retrieval::retire(cx, &old.source)?;
    retrieval::add(cx, &next)?;
    rest_on(cx, run, &next, change.evidence)?;
    let only_moved = change.profile.is_some() && change.text.is_none() && change.until.is_none();
    cx.run("UPDATE memories SET review = review AND ?2 WHERE id = ?1", (&memory.id, only_moved))?;
    if corrected || next.until != old.until {
        doubt(cx, &old.source)?;
        retrieval::outdate(cx, &old, run.map(|run| &run.id))?;
    } else {
        let kept = "INSERT INTO evidence SELECT memory, ?3, source FROM evidence WHERE memory = ?1 AND revision = ?2 ON CONFLICT DO NOTHING";
        cx.run(kept, (&memory.id, old.revision, next.revision))?;
    }
    let kept_out = profile::place(cx, &next, change.profile, memory.profile)?;
    let place = run.map_or(Place::home(Who::Person), |run| run.place(run.who()));
    cx.append(place, &Record::MemoryRevised { memory: memory.id, revision: next.revision, text: next.text })
        .map(|_| kept_out)
}

/// The agent's memories of exactly this text hold no longer.
pub(crate) fn lapse(cx: &Cx, agent: &AgentId, text: &str) -> Result<()> {
    let same = "SELECT p.source FROM passages p JOIN content c ON c.locator = p.text WHERE p.agent = ?1 AND p.corpus = 'memory' AND p.\"current\" AND c.text = ?2";
    let lapsed = Change { until: Some(cx.now), ..Change::default() };
    cx.column::<String>(same, (agent, text.trim()))?
        .iter()
        .try_for_each(|id| revise(cx, None, id, &lapsed).map(drop))
}

pub(crate) fn resting_on(db: &Db, source: &str) -> Result<Vec<MemoryId>> {
    let resting = "SELECT DISTINCT e.memory FROM evidence e JOIN passages p ON p.source = e.memory AND p.revision = e.revision WHERE e.source = ?1 AND p.\"current\"";
    db.column(resting, (source,))
}

/// Marks for review what rests on a source that has been corrected or erased.
pub(crate) fn doubt(cx: &Cx, source: &str) -> Result<()> {
    resting_on(cx, source)?
        .iter()
        .try_for_each(|id| cx.run("UPDATE memories SET review = true WHERE id = ?1", (id,)).map(drop))
}

/// By its id, or the one that it was imported under. A run may change only what is for its own audience.
pub(crate) fn latest(db: &Db, run: Option<&Run>, name: &str) -> Result<(Memory, Passage)> {
    let mut named: Vec<Memory> = db.list("WHERE id = ?1", (name.trim(),))?;
    if named.is_empty() {
        named = db.list("WHERE name = ?1", (name.trim(),))?;
    }
    if named.len() > 1 {
        fail!(
            Conflict,
            "Several agents have a memory imported as {name:?}. Use the id that begins with memory_."
        );
    }
    let own = |it: &Passage| {
        run.is_none_or(|run| {
            it.agent == run.agent
                && (it.audience == run.audience || run.audience.is_owner() && it.is_for(&run.audience))
        })
    };
    if let Some(memory) = named.pop()
        && let Some(latest) = retrieval::of(db, &memory.id.0)?.pop().filter(own)
    {
        return Ok((memory, latest));
    }
    fail!(NotFound, "There is no memory {name:?} that can be changed from here.")
}

/// It is about to be erased, so no search and no prompt has it any more.
pub(crate) fn withdraw(cx: &Cx, id: &str) -> Result<()> {
    cx.run("UPDATE memories SET profile = false WHERE id = ?1", (id,))?;
    upkeep::pass_over(cx, id)?;
    retrieval::retire(cx, id)
}

/// Its texts are the caller's to erase.
pub(crate) fn delete(cx: &Cx, id: &str) -> Result<()> {
    cx.run("DELETE FROM memories WHERE id = ?1", (id,))?;
    cx.run("DELETE FROM evidence WHERE memory = ?1", (id,)).map(drop)
}

/// The name of the guest who said this in a run, if one did.
pub fn guest_who_said(db: &Db, run: &Run, text: &Locator) -> Result<Option<String>> {
    let said = "SELECT speaker FROM passages WHERE thread = ?1 AND /*unindexed*/ run = ?2 AND text = ?3 ORDER BY place LIMIT 1";
    let speaker: Option<String> =
        if run.guests.is_empty() { None } else { db.value(said, (&run.conversation, &run.id, text))? };
    Ok(speaker.filter(|name| name != "owner"))
}

fn name_of(db: &Db, id: &str) -> Result<Option<String>> {
    Ok(db.value("SELECT name FROM memories WHERE id = ?1", (id,))?.flatten())
}

/// What a model must know before it relies on a memory.
pub(crate) fn caveat(db: &Db, id: &str) -> Result<Option<String>> {
    Ok(db
        .exists("SELECT 1 FROM memories WHERE id = ?1 AND review", (id,))?
        .then(|| "its evidence has changed".into()))
}

/// Whether there are memories for that audience besides its profile.
fn any_for(db: &Db, agent: &AgentId, audience: &Audience) -> Result<bool> {
    let any = "SELECT 1 FROM passages WHERE agent = ?1 AND corpus = 'memory' AND audience IN ('everyone', ?2) AND \"current\"
               AND NOT EXISTS (SELECT 1 FROM memories WHERE id = source AND profile)";
    db.kept((agent, &audience.0), || db.exists(any, (agent, audience)))
}

pub fn describe(db: &Db, name: &str) -> Result<wire::Memory> {
    let (Memory { id, name, kind, review, profile, .. }, latest) = latest(db, None, name)?;
    let revision = |it: Passage| {
        let evidence =
            db.column("SELECT source FROM evidence WHERE memory = ?1 AND revision = ?2", (&id, it.revision))?;
        let Passage { revision, at, until, audience, run, marked, .. } = it;
        Ok(MemoryRevision { text: db.text(&it.text)?, revision, at, until, audience, run, marked, evidence })
    };
    let revisions = retrieval::of(db, &id.0)?.into_iter().rev().map(revision).collect::<Result<_>>()?;
    let Passage { agent, corpus, origin, speaker, .. } = latest;
    Ok(wire::Memory { id, name, agent, corpus, kind, origin, speaker, review, profile, revisions })
}

pub fn list(db: &Db, filter: &MemoryFilter) -> Result<MemoriesAnswer> {
    let agent = agents::ever_named(db, filter.agent.as_deref())?.id;
    let page = "SELECT p.id, p.source FROM passages p WHERE p.id < ?1 AND (/*unindexed*/ p.agent = ?2 OR ?7) AND /*unindexed*/ p.corpus = ?3 AND /*unindexed*/ p.\"current\"
                AND EXISTS (SELECT 1 FROM memories m WHERE m.id = p.source AND (m.review OR NOT ?4) AND (m.profile OR NOT ?6)) ORDER BY p.id DESC LIMIT ?5";
    let corpus = filter.within.unwrap_or(Corpus::Memory);
    let page: Vec<(i64, String)> = db.all(
        page,
        (
            filter.before.unwrap_or(i64::MAX),
            agent,
            corpus,
            filter.review == Some(true),
            PAGE,
            filter.profile == Some(true),
            filter.wide == Some(true) && filter.agent.is_none(),
        ),
    )?;
    Ok(MemoriesAnswer {
        before: page.get(PAGE as usize - 1).map(|(last, _)| *last),
        memories: page.iter().map(|(_, id)| describe(db, id)).collect::<Result<_>>()?,
    })
}
