//! Forgetting: a memory, a material, a conversation or a person goes, with every copy of its text.
//! The ledger keeps its lines, so costs still add up and the chain still verifies.

pub(crate) mod redact;

use engine::prelude::*;
use std::collections::BTreeSet;

use engine::state::conversations::standing;
use engine::state::settings::definitions::HOME;
use engine::state::{grants, people, saved};
use kernel::memory::{Audience, Corpus};
use kernel::{MemoryId, PersonId};
use store::erase::ERASED;
use store::ledger::Line;
use wire::Forgotten;

use crate::chats::{self, accounts};
use crate::events::{self, subscriptions};
use crate::memory::retrieval::{self, Passage, hits, text};
use crate::memory::{self, materials};
use crate::{episodes, trials};
use redact::Redactor;

engine::settings! {
    pub RETENTION_DAYS: Option<i64> = preference("retention.days", ValueKind::Count { min: 0, max: 36_500 }, "null", HOME, "A conversation that has been still for longer is erased. What was remembered from it stays.");
}

/// Text has been erased, and must go from memory and from the store's file too.
pub struct Scrub;

pub(crate) fn register(registry: &mut Registry) {
    registry.on(Definitions, SETTINGS);
    let description = "Erases a memory or a past message for good, with its copies, when a person asks for that. Recall first, and forget each hit that holds it.";
    let input = serde_json::json!({ "type": "object", "properties": { "id": { "type": "string" } }, "required": ["id"] });
    registry.tools([HostTool::new("forget", description, Effect::Govern, input)
        .needing(Right::Forget)
        .about("id")
        .performed(|cx, call| {
            minds::must_lead(cx, call.run)?;
            forget(cx, Some(call.run), call.args["id"].as_str().unwrap_or_default())
                .map(|_| "Erased. Do not repeat it.".into())
        })]);
}

/// So that one pass holds the writer only briefly.
const EXPIRED_AT_ONCE: u32 = 200;

struct Erasure<'a> {
    cx: &'a Cx<'a>,
    line: Seq,
    /// What was said, whose copies must go from the owners in `holders`.
    texts: Vec<String>,
    /// The texts of memories. The owner's must go from everywhere, and nobody else's can reach that far.
    memories: Vec<(String, bool)>,
    /// The owner asked for it.
    by_owner: bool,
    /// Of `texts`, those that must go from suites and trials too, which are the owner's.
    far: Vec<String>,
    holders: BTreeSet<String>,
    /// Each erased text, and its owner.
    changed: BTreeSet<(String, Locator)>,
    review: BTreeSet<MemoryId>,
}

/// `what` is an id, or a person's name. A run may name only a memory that it could change.
pub fn forget(cx: &Cx, run: Option<&Run>, what: &str) -> Result<Forgotten> {
    let (what, place) = (what.trim(), run.map_or(Place::home(Who::Person), |run| run.place(run.who())));
    let kind = what.split_once('_').map(|(prefix, _)| prefix).filter(|_| run.is_none());
    let id = match (kind, memory::latest(cx, run, what)) {
        (Some("material"), _) => materials::get(cx, what)?.id.0,
        (Some("chat"), _) => conversations::get(cx, &what.to_owned().into())?.id.0,
        (_, Ok((memory, _))) => memory.id.0,
        (Some("person"), _) => people::get(cx, what)?.id.0,
        (_, Err(failure)) => return Err(failure),
    };
    erase(cx, place, &[id])
}

/// The conversations that have been still for longer than `retention.days`, and wait for nothing.
pub fn expired(db: &Db, now: Millis) -> Result<Vec<String>> {
    let Some(days) = Settings::load(db)?.get(&RETENTION_DAYS, &[Scope::Home]) else {
        return Ok(Vec::new());
    };
    let still = "SELECT c.id FROM conversations c WHERE NOT c.erased AND c.active < ?1 AND c.root = c.id
                 AND NOT EXISTS (SELECT 1 FROM conversations k JOIN runs r ON r.conversation = k.id WHERE k.root = c.id AND r.phase <> 'ended')
                 AND NOT EXISTS (SELECT 1 FROM episodes e WHERE e.conversation = c.id AND e.closed IS NULL)
                 AND c.id NOT IN (SELECT conversation FROM subscriptions JOIN sources s ON s.id = source WHERE NOT s.gone) LIMIT ?2";
    db.column(still, (now - days * kernel::DAY, EXPIRED_AT_ONCE))
}

pub fn expire(cx: &Cx) -> Result<()> {
    match expired(cx, cx.now)? {
        none if none.is_empty() => Ok(()),
        due => erase(cx, Place::home(Who::Host), &due).map(drop),
    }
}

fn erase(cx: &Cx, place: Place, ids: &[String]) -> Result<Forgotten> {
    let line = cx.append(place.clone(), &Record::Erased { what: ids.to_vec() })?;
    let (texts, memories, far, holders, changed, review) = Default::default();
    let by_owner = place.author == Who::Person;
    let mut erasure = Erasure { cx, line, texts, memories, by_owner, far, holders, changed, review };
    // What retention takes was not asked to be forgotten, so what was remembered of it stays.
    let thorough = place.author != Who::Host;
    for id in ids {
        match id.split_once('_').map(|(prefix, _)| prefix) {
            Some("material") => erasure.materials(id)?,
            Some("chat") => erasure.conversation(&id.clone().into(), thorough)?,
            Some("person") => erasure.person(&id.clone().into())?,
            _ => erasure.source(id, true)?,
        }
    }
    if !thorough {
        erasure.holders.clear();
    }
    erasure.copies()?;
    erasure.finish(place)
}

impl Erasure<'_> {
    fn replace(&mut self, owner: &str, locator: Locator, text: &str) -> Result<()> {
        self.cx.replace_text(&locator, text, self.line)?;
        self.changed.insert((owner.into(), locator));
        Ok(())
    }

    fn blank(&mut self, owner: &str) -> Result<()> {
        let own =
            self.cx.column("SELECT locator FROM content WHERE owner = ?1 AND text <> ?2", (owner, ERASED))?;
        own.into_iter().try_for_each(|locator| self.replace(owner, locator, ERASED))
    }

    fn doubt(&mut self, source: &str) -> Result<()> {
        let resting = memory::doubt(self.cx, source)?;
        self.holders.extend(resting.iter().map(|id| id.0.clone()));
        self.review.extend(resting);
        Ok(())
    }

    /// A memory or a material, in every revision.
    fn source(&mut self, id: &str, thorough: bool) -> Result<()> {
        let cx = self.cx;
        if thorough {
            self.doubt(id)?;
        }
        self.holders.extend(hits::told(cx, id)?.into_iter().map(|id| id.0));
        for passage in retrieval::of(cx, id)? {
            let text = cx.text(&passage.text)?;
            if let Some(run) = &passage.run {
                let conversation = runs::get(cx, run)?.conversation;
                self.holders
                    .extend(standing::with_descendants(cx, &conversation)?.into_iter().map(|id| id.0));
            }
            match passage.corpus {
                Corpus::Memory => self.memories.push((text.clone(), passage.is_for(&Audience::of(None)))),
                Corpus::Conversations => self.said(&passage, &text, thorough)?,
                Corpus::Materials | Corpus::Catalogue => {}
            }
            if thorough && (self.by_owner || passage.is_for(&Audience::of(None))) {
                self.far.push(text.clone());
            }
            self.texts.push(text);
            retrieval::delete(cx, &passage)?;
        }
        memory::delete(cx, id)?;
        self.blank(id)
    }

    /// A message goes with its images and its recording, and what was remembered from its run is doubted.
    fn said(&mut self, passage: &Passage, text: &str, thorough: bool) -> Result<()> {
        let owner = passage.thread.clone().unwrap_or_default();
        for image in kernel::media::mentions(text).chain([passage.text.clone()]) {
            if self.cx.is_owned_by(&image, &owner)? {
                self.replace(&owner, image, ERASED)?;
            }
        }
        if let Some(recording) = kernel::media::recording_in(text) {
            let owner = "SELECT owner FROM content WHERE locator = ?1 AND text LIKE 'data:audio/%'";
            self.cx
                .value::<String>(owner, (&recording,))?
                .map_or(Ok(()), |owner| self.replace(&owner, recording, ERASED))?;
        }
        passage.run.as_ref().filter(|_| thorough).map_or(Ok(()), |run| self.doubt(&run.0))
    }

    /// `what` is a material's id, or an audience.
    fn materials(&mut self, what: &str) -> Result<()> {
        materials::delete(self.cx, what)?.iter().try_for_each(|id| self.source(id, true))
    }

    fn conversation(&mut self, id: &ConversationId, thorough: bool) -> Result<()> {
        let cx = self.cx;
        for id in standing::with_descendants(cx, id)? {
            let runs: Vec<RunId> = cx.column("SELECT id FROM runs WHERE conversation = ?1", (&id,))?;
            for run in &runs {
                if runs::get(cx, run)?.completion.is_none() || !operations::live_in(cx, run)?.is_empty() {
                    fail!(
                        Conflict,
                        "{run} is still at work there. Wait for it, or stop it: abide stop {run}"
                    );
                }
                if thorough {
                    self.doubt(&run.0)?;
                }
            }
            let said: Vec<String> = cx.column("SELECT source FROM passages WHERE thread = ?1", (&id,))?;
            said.iter().try_for_each(|memory| self.source(memory, thorough))?;
            for episode in episodes::open_of(cx, &id)? {
                episodes::withdraw(cx, Who::Person, &episode.id, None)?;
            }
            let of_sources = subscriptions::forget_conversation(cx, &id)?;
            for (owner, payload) in of_sources.into_iter().chain(events::payloads_of(cx, &runs)?) {
                self.replace(&owner, payload, ERASED)?;
            }
            chats::forget_conversation(cx, &id)?;
            saved::clear(cx, &id.0)?;
            standing::close(cx, &id)?;
            self.blank(&id.0)?;
        }
        Ok(())
    }

    /// What the person said in a group goes too, with what was remembered from it, and the group's conversation stays.
    fn person(&mut self, person: &PersonId) -> Result<()> {
        let cx = self.cx;
        for id in cx.column(
            "SELECT id FROM conversations WHERE audience = ?1 AND root = id AND NOT erased",
            (person,),
        )? {
            self.conversation(&id, true)?;
        }
        self.materials(&person.0)?;
        let theirs = "SELECT DISTINCT source FROM passages WHERE audience = ?1 OR (audience LIKE 'group %' AND run IN
                      (SELECT run FROM passages WHERE corpus = 'conversations' AND speaker = ?2) AND (corpus = 'memory' OR speaker = ?2))";
        for memory in cx.column::<String>(theirs, (person, people::name_of(cx, Some(person))?))? {
            self.source(&memory, true)?;
        }
        for account in accounts::of(cx, Some(person))? {
            for (owner, payload) in
                events::payloads_from(cx, &chats::get(cx, &account.channel)?.id, &account.account)?
            {
                self.replace(&owner, payload, ERASED)?;
            }
            accounts::unpair(cx, &account.channel, &account.account)?;
        }
        grants::forget_scope(cx, &Scope::Person(person.clone()))?;
        people::remove(cx, person)?;
        self.blank(&person.0)
    }

    /// Takes the text out of wherever it has gone. A copy that can itself be recalled is followed in turn.
    fn copies(&mut self) -> Result<()> {
        let cx = self.cx;
        let near = Redactor::of_memories(self.memories.iter().map(|(text, _)| text), redact::LEAST_TEXT)?;
        let owners = self.memories.iter().filter(|(_, owners)| *owners).map(|(text, _)| text);
        let anywhere = Redactor::of_memories(owners.clone(), redact::LEAST_ANYWHERE)?;
        if let Some(redactor) = Redactor::of_long(owners, &self.far)? {
            self.redact(&redactor, trials::OWNER)?;
            trials::search(cx, redactor.forms)?;
        }
        if let Some(redactor) = near {
            self.holders.clone().iter().try_for_each(|owner| self.redact(&redactor, owner))?;
        }
        if let Some(redactor) = anywhere {
            let mut after = String::new();
            while let Some(owner) = cx.value::<String>(
                "SELECT owner FROM content WHERE owner > ?1 ORDER BY owner LIMIT 1",
                (&after,),
            )? {
                self.redact(&redactor, &owner)?;
                after = owner;
            }
            saved::redact(cx, None, |text| redactor.redact(text))?;
        }
        let Some(redactor) = Redactor::of_sentences(&self.texts)? else { return Ok(()) };
        // Notices, events, transcripts and speech repeat what is said, with no link to where.
        let echoes = "SELECT conversation FROM runs WHERE direct UNION SELECT id FROM channels UNION SELECT id FROM sources WHERE gone UNION SELECT 'home'";
        self.holders.extend(cx.column::<String>(echoes, ())?);
        let mut done = BTreeSet::new();
        while let Some(owner) = self.holders.pop_first() {
            if done.insert(owner.clone()) {
                self.redact(&redactor, &owner)?;
                saved::redact(cx, Some(&owner), |text| redactor.redact(text))?;
            }
        }
        Ok(())
    }

    fn redact(&mut self, redactor: &Redactor, owner: &str) -> Result<()> {
        let (cx, mut changed) = (self.cx, Vec::new());
        // An agent's program, instructions and tools are not what was said. Nor is a name, a path or a trigger.
        let own = "SELECT locator, text FROM content WHERE owner = ?1 AND (owner NOT LIKE 'agent%' OR locator IN (SELECT text FROM concerns))
                   AND owner NOT LIKE 'person%' AND NOT EXISTS (SELECT 1 FROM materials WHERE id = ?1 AND source = locator)
                   AND NOT EXISTS (SELECT 1 FROM sources WHERE id = ?1 AND \"trigger\" = locator)";
        cx.each(own, (owner,), |(locator, text): (Locator, String)| {
            changed.extend(redactor.redact(&text).map(|left| (locator, left)))
        })?;
        if changed.is_empty() {
            return Ok(());
        }
        changed.extend(materials::drop_original(cx, owner)?.map(|original| (original, ERASED.into())));
        for passage in
            cx.list::<Passage>("WHERE source = ?1 OR (thread = ?1 AND corpus = 'conversations')", (owner,))?
        {
            if let Some((_, left)) = changed.iter().find(|(locator, _)| *locator == passage.text) {
                cx.replace_text(&passage.text, left, self.line)?;
                retrieval::refresh(cx, &passage)?;
                self.holders.extend(hits::told(cx, &passage.source)?.into_iter().map(|id| id.0));
            }
        }
        changed.into_iter().try_for_each(|(locator, left)| self.replace(owner, locator, &left))
    }

    fn finish(self, place: Place) -> Result<Forgotten> {
        let (cx, mut runs) = (self.cx, Vec::new());
        let texts: std::collections::HashSet<&str> =
            self.changed.iter().map(|(_, locator)| locator.0.as_str()).collect();
        for owner in self.changed.iter().map(|(owner, _)| owner).collect::<BTreeSet<_>>() {
            standing::drop_opaque(cx, owner)?;
            for run in cx.list::<Run>("WHERE conversation = ?1", (owner,))? {
                let names_one = |line: &Line| line.payload.text().split('"').any(|word| texts.contains(word));
                if cx.lines(Lines::of(&run.id))?.iter().any(names_one) {
                    cx.append(run.place(place.author.clone()), &Record::TextErased { by: self.line })?;
                    runs.push(run.id);
                }
            }
        }
        text::compact(cx)?;
        cx.append(Place::home(Who::Host), &Record::ErasureEnded { began: self.line })?;
        cx.owe_scrub()?;
        cx.act(Action::Own(Box::new(Scrub)));
        let mut review = Vec::new();
        for id in self.review {
            review.extend(memory::caveat(cx, &id.0)?.map(|_| id));
        }
        Ok(Forgotten { texts: self.changed.len() as u64, runs, review })
    }
}
