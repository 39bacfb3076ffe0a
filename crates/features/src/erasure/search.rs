//! Finds all that an erasure must change. It only reads, so it can take its time beside the writer.

use std::collections::{BTreeSet, HashMap, HashSet};

use engine::prelude::*;
use engine::state::conversations::standing;
use engine::state::saved;
use kernel::memory::{Audience, Corpus};
use kernel::{MemoryId, PersonId};
use store::erase::ERASED;

use super::redact::{self, Redact, Redactor};
use super::steps::{self, Fragment, Step};
use super::{Erasure, Subject};
use crate::events::{self, subscriptions};
use crate::memory::retrieval::{self, Passage, hits};
use crate::memory::{self, forgotten, materials};
use crate::trials;

/// A text that the store does not know by an id.
#[derive(Clone)]
pub struct Wanted {
    pub by: Redact,
    /// It goes from instructions and the like too, and stays in a trial's files.
    pub is_secret: bool,
}

/// What goes whole.
#[derive(Default)]
pub struct Originals {
    pub steps: Vec<Step>,
    /// The memories that rest on them.
    pub review: BTreeSet<MemoryId>,
    thorough: bool,
    by_owner: bool,
    /// What was said, whose copies must go from the owners in `holders`.
    texts: Vec<String>,
    /// The texts of memories. The owner's must go from everywhere, and nobody else's can reach that far.
    memories: Vec<(String, bool)>,
    /// Of `texts`, those that must go from suites and trials too, which are the owner's.
    far: Vec<String>,
    holders: BTreeSet<String>,
    going: HashSet<Locator>,
}

/// What is only taken out of other texts.
#[derive(Default)]
pub struct Copies {
    /// For the owners in `holders`.
    near: Option<Redact>,
    anywhere: Option<Wanted>,
    in_suites: Option<Redact>,
    pub in_trials: Option<Wanted>,
    /// For those owners, and for all who were told of a text that held one.
    sentences: Option<Redact>,
    holders: BTreeSet<String>,
    going: HashSet<Locator>,
    /// The last text that has been searched.
    through: i64,
}

/// `wanted` stands for a subject that is a secret, or is given.
pub fn find(db: &Db, erasures: &[Erasure], wanted: Option<Wanted>) -> Result<(Originals, Copies)> {
    let mut all = Originals::default();
    for erasure in erasures {
        (all.thorough, all.by_owner) = (erasure.is_thorough(), erasure.author == Who::Person);
        for subject in &erasure.subjects.0 {
            match subject {
                Subject::Source(id) => all.source(db, id)?,
                Subject::Conversation(id) => all.conversation(db, id)?,
                Subject::Person { id, name, accounts } => all.person(db, (id, name), accounts)?,
                Subject::Secret(_) | Subject::Given => {}
            }
        }
    }
    let memories = || all.memories.iter().map(|(text, _)| text);
    let owners = || all.memories.iter().filter(|(_, owners)| *owners).map(|(text, _)| text);
    let plain = |by| Wanted { by, is_secret: false };
    let in_suites = Redactor::of_long(owners(), &all.far)?;
    // A trial has copies of the owner's memories as such, however short they are.
    let in_trials =
        redact::both(in_suites.clone(), Redactor::of_sentences(&Vec::from_iter(owners().cloned()))?);
    let copies = Copies {
        near: Redactor::of_memories(memories(), redact::LEAST_TEXT)?,
        anywhere: Redactor::of_memories(owners(), redact::LEAST_ANYWHERE)?.map(plain).or(wanted.clone()),
        in_trials: in_trials.map(plain).or(wanted),
        sentences: Redactor::of_sentences(&std::mem::take(&mut all.texts))?,
        holders: std::mem::take(&mut all.holders).into_iter().filter(|_| all.thorough).collect(),
        going: std::mem::take(&mut all.going),
        through: 0,
        in_suites,
    };
    Ok((all, copies))
}

impl Originals {
    fn blank(&mut self, db: &Db, owner: &str, text: Locator) -> Result<()> {
        if self.going.insert(text.clone()) {
            self.steps.push(Step::Blank { owner: owner.into(), bytes: db.size_of(&text)?, text });
        }
        Ok(())
    }

    fn blank_all(&mut self, db: &Db, owner: &str) -> Result<()> {
        steps::texts_of(db, owner)?.into_iter().try_for_each(|(text, _)| self.blank(db, owner, text))
    }

    fn doubt(&mut self, db: &Db, source: &str) -> Result<()> {
        let resting = if self.thorough { memory::resting_on(db, source)? } else { Vec::new() };
        self.steps.extend((!resting.is_empty()).then(|| Step::Doubt(source.into())));
        self.holders.extend(resting.iter().map(|id| id.0.clone()));
        self.review.extend(resting);
        Ok(())
    }

    /// A memory or a material, in every revision.
    fn source(&mut self, db: &Db, id: &str) -> Result<()> {
        self.doubt(db, id)?;
        self.holders.extend(hits::told(db, id)?.into_iter().map(|id| id.0));
        for passage in retrieval::of(db, id)? {
            let (text, is_owners) = (db.text(&passage.text)?, passage.is_for(&Audience::of(None)));
            if let Some(run) = passage.run.as_ref().filter(|_| self.thorough) {
                let conversation = runs::get(db, run)?.conversation;
                self.holders
                    .extend(standing::with_descendants(db, &conversation)?.into_iter().map(|id| id.0));
            }
            let is_importable = passage.corpus == Corpus::Memory
                || (passage.corpus == Corpus::Conversations && text.len() >= forgotten::LEAST_SAID);
            self.steps.extend(
                (self.thorough && is_importable).then(|| Step::KeepFromImports(forgotten::digest(&text))),
            );
            match passage.corpus {
                Corpus::Memory => self.memories.push((text.clone(), is_owners)),
                Corpus::Conversations => self.said(db, &passage, &text)?,
                Corpus::Materials | Corpus::Catalogue => {}
            }
            self.far.extend((self.thorough && (self.by_owner || is_owners)).then(|| text.clone()));
            self.texts.push(text);
            self.steps.push(Step::Unindex((passage.source, passage.revision, passage.fragment)));
        }
        materials::put_in_words(db, id)?
            .iter()
            .try_for_each(|conversation| self.blank_all(db, conversation))?;
        self.blank_all(db, id)?;
        self.steps.push(Step::Delete(id.into()));
        Ok(())
    }

    /// A message goes with its images and its recording, and what was remembered from its run is doubted.
    fn said(&mut self, db: &Db, passage: &Passage, text: &str) -> Result<()> {
        if let Some(recording) = kernel::media::recording_in(text) {
            let owner = "SELECT owner FROM content WHERE locator = ?1 AND text LIKE 'data:audio/%'";
            db.value::<String>(owner, (&recording,))?
                .map_or(Ok(()), |owner| self.blank(db, &owner, recording))?;
        }
        let owner = passage.thread.clone().unwrap_or_default();
        for own in kernel::media::mentions(text).chain([passage.text.clone()]) {
            if db.is_owned_by(&own, &owner)? {
                self.blank(db, &owner, own)?;
            }
        }
        passage.run.as_ref().map_or(Ok(()), |run| self.doubt(db, &run.0))
    }

    fn conversation(&mut self, db: &Db, id: &ConversationId) -> Result<()> {
        let runs: Vec<RunId> = db.column("SELECT id FROM runs WHERE conversation = ?1", (id,))?;
        runs.iter().try_for_each(|run| self.doubt(db, &run.0))?;
        let said: Vec<String> = db.column("SELECT source FROM passages WHERE thread = ?1", (id,))?;
        said.iter().try_for_each(|memory| self.source(db, memory))?;
        for (owner, text) in
            subscriptions::texts_made_in(db, id)?.into_iter().chain(events::payloads_of(db, &runs)?)
        {
            self.blank(db, &owner, text)?;
        }
        self.steps.push(Step::ClearState(id.0.clone()));
        self.blank_all(db, &id.0)
    }

    /// What the person said in a group goes too, with what was remembered from it, and the group's conversation stays.
    fn person(
        &mut self,
        db: &Db,
        (id, name): (&PersonId, &str),
        accounts: &[(kernel::ChannelId, String)],
    ) -> Result<()> {
        // What was remembered is found by what was said, so it goes before that.
        let theirs = "SELECT DISTINCT corpus, source FROM passages WHERE audience = ?1 OR (audience LIKE 'group %' AND run IN
                      (SELECT run FROM passages WHERE corpus = 'conversations' AND speaker = ?2) AND (corpus = 'memory' OR speaker = ?2)) ORDER BY corpus DESC";
        for (_, source) in db.all::<(String, String)>(theirs, (id, name))? {
            self.source(db, &source)?;
        }
        for (channel, account) in accounts {
            events::payloads_from(db, channel, account)?
                .into_iter()
                .try_for_each(|(owner, text)| self.blank(db, &owner, text))?;
        }
        self.blank_all(db, &id.0)
    }
}

impl Copies {
    /// The steps for what has been stored since the last search. A copy that can itself be recalled is followed in turn,
    /// and goes after those that were made of it.
    pub fn search(&mut self, db: &Db) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        if let Some(by) = self.in_suites.clone() {
            self.look(db, Some(trials::OWNER), &Wanted { by, is_secret: false }, &mut steps)?;
        }
        for (owner, by) in self.holders.clone().into_iter().zip(self.near.clone().into_iter().cycle()) {
            self.look(db, Some(&owner), &Wanted { by, is_secret: false }, &mut steps)?;
        }
        if let Some(wanted) = self.anywhere.clone() {
            self.look(db, None, &wanted, &mut steps)?;
        }
        if let Some(by) = self.sentences.clone() {
            // Notices, events, transcripts and speech repeat what is said, with no link to where.
            let echoes = "SELECT conversation FROM runs WHERE direct UNION SELECT id FROM channels UNION SELECT id FROM sources WHERE gone UNION SELECT 'home'";
            self.holders.extend(db.column::<String>(echoes, ())?);
            let (wanted, mut done) = (Wanted { by, is_secret: false }, BTreeSet::new());
            while let Some(owner) = self.holders.pop_first() {
                if done.insert(owner.clone()) {
                    self.look(db, Some(&owner), &wanted, &mut steps)?;
                }
            }
            self.holders = done;
        }
        self.through = db.last_text()?;
        steps.reverse();
        Ok(steps)
    }

    fn look(
        &mut self,
        db: &Db,
        owner: Option<&str>,
        Wanted { by, is_secret }: &Wanted,
        steps: &mut Vec<Step>,
    ) -> Result<()> {
        saved::each(db, owner, |(owner, key, value)| {
            steps.extend(by(&value).map(|_| Step::RedactState {
                owner,
                key,
                bytes: value.len() as u64,
                by: by.clone(),
            }))
        })?;
        let mut found = Vec::new();
        db.each_text(self.through, owner, |(owner, text, body)| {
            if body != ERASED && !self.going.contains(&text) && by(&body).is_some() {
                found.push((owner, text, body.len() as u64));
            }
        })?;
        let mut passages: HashMap<String, HashMap<Locator, Vec<Fragment>>> = HashMap::new();
        for (owner, text, bytes) in found {
            if stays(db, &owner, &text, *is_secret)? {
                continue;
            }
            if !passages.contains_key(&owner) {
                passages.insert(owner.clone(), passages_of(db, &owner)?);
            }
            let passages = passages[&owner].get(&text).cloned().unwrap_or_default();
            for (source, ..) in &passages {
                self.holders.extend(hits::told(db, source)?.into_iter().map(|id| id.0));
            }
            steps.push(Step::Redact { owner, text, bytes, passages, by: by.clone() });
        }
        Ok(())
    }
}

/// A program must stay as it was built. Instructions, tools, a name, a path and a trigger are not what was said.
fn stays(db: &Db, owner: &str, text: &Locator, is_secret: bool) -> Result<bool> {
    let of_program = "SELECT 1 FROM artifacts WHERE agent = ?1 AND ?2 IN (source, manifest) UNION ALL SELECT 1 FROM candidates WHERE agent = ?1 AND source = ?2";
    let of_source = "SELECT 1 FROM materials WHERE id = ?1 AND source = ?2 UNION ALL SELECT 1 FROM sources WHERE id = ?1 AND \"trigger\" = ?2";
    match owner.split('_').next() {
        _ if is_secret => db.exists(of_program, (owner, text)),
        Some("agent") => Ok(!db.exists("SELECT 1 FROM concerns WHERE text = ?1", (text,))?),
        Some("person") => Ok(true),
        _ => db.exists(of_source, (owner, text)),
    }
}

fn passages_of(db: &Db, owner: &str) -> Result<HashMap<Locator, Vec<Fragment>>> {
    let mut all: HashMap<_, Vec<_>> = HashMap::new();
    for it in
        db.list::<Passage>("WHERE source = ?1 OR (thread = ?1 AND corpus = 'conversations')", (owner,))?
    {
        all.entry(it.text).or_default().push((it.source, it.revision, it.fragment));
    }
    Ok(all)
}

/// Of those memories, the ones that are still there to be reviewed.
pub fn to_review(db: &Db, memories: &BTreeSet<MemoryId>) -> Result<Vec<MemoryId>> {
    memories
        .iter()
        .filter_map(|id| memory::caveat(db, &id.0).transpose().map(|it| it.map(|_| id.clone())))
        .collect()
}
