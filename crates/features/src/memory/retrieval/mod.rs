//! Retrieval: the passages that memories, materials and the catalogue have put up to be found, and the
//! providers that find them. A passage's id only keys the indexes; a hit names its source.

pub mod hits;
pub mod jobs;
pub mod providers;
pub mod question;
pub mod rank;
pub mod reranking;
mod text;
pub mod vectors;

use engine::prelude::*;
use kernel::memory::{Audience, Corpus, MemoryOrigin};

use super::retrieval::providers::preparation;

table! {
    pub struct Passage in "passages" {
        pub id: i64,
        pub corpus: Corpus,
        pub agent: AgentId,
        pub audience: Audience,
        pub origin: MemoryOrigin,
        pub source: String,
        pub revision: u32,
        pub fragment: u32,
        pub text: Locator,
        pub speaker: Option<String>,
        /// When it was said, or came to hold.
        pub at: Millis,
        pub until: Option<Millis>,
        /// Passages of one thread were said one after another, in the order of their places.
        pub thread: Option<String>,
        pub place: i64,
        /// The run that said or wrote it.
        pub run: Option<RunId>,
        /// It is outside text, or was written after some was read.
        pub marked: bool,
        /// It is of its source's latest revision.
        pub current: bool,
        /// What was remembered from it has been corrected since.
        pub outdated: bool,
    }
}

/// What one search may find.
#[derive(Debug, Clone)]
pub struct Within {
    pub agent: AgentId,
    /// Besides `everyone`. With none, the owner is looking, and sees all.
    pub audience: Option<Audience>,
    pub corpora: Vec<Corpus>,
    pub origin: MemoryOrigin,
    /// A run need not be reminded of its own words.
    pub but: Option<RunId>,
    pub now: Millis,
    /// When it was said, or came to hold.
    pub span: (Millis, Millis),
    /// The owner's own look may go past `agent` and `origin`, and to what has expired.
    pub any_agent: bool,
    pub any_origin: bool,
    pub expired: bool,
}

pub(crate) const ANY_TIME: (Millis, Millis) = (Millis::MIN, Millis::MAX);

impl Within {
    pub(crate) fn of(run: &Run, corpora: Vec<Corpus>, origin: MemoryOrigin, now: Millis) -> Self {
        let audience = Some(run.audience.clone());
        Self {
            agent: run.agent.clone(),
            audience,
            corpora,
            origin,
            but: Some(run.id.clone()),
            now,
            span: ANY_TIME,
            any_agent: false,
            any_origin: false,
            expired: false,
        }
    }

    pub(crate) fn holds(&self, passage: &Passage) -> bool {
        let own_words = passage.corpus == Corpus::Conversations && passage.run == self.but;
        (passage.current && !own_words)
            && (self.any_agent || passage.agent == self.agent)
            && (self.any_origin || passage.origin == self.origin)
            && self.corpora.contains(&passage.corpus)
            && self.audience.as_ref().is_none_or(|audience| passage.is_for(audience))
            && (self.span.0..self.span.1).contains(&passage.at)
            && passage.until.is_none_or(|until| self.expired || until > self.now)
            && (!passage.outdated || self.corpora == [Corpus::Conversations])
    }

    /// The parameters of [`SHELF`].
    fn shelf(&self) -> (&AgentId, Option<&Audience>, String) {
        (&self.agent, self.audience.as_ref(), store::sql::json(&self.corpora))
    }
}

/// As much of [`Within`] as a provider keeps to.
const SHELF: &str =
    "agent = ?1 AND (?2 IS NULL OR audience IN ('everyone', ?2)) AND ?3 LIKE '%' || corpus || '%'";

impl Passage {
    /// The first revision of a source, private to the owner.
    pub(crate) fn new(corpus: Corpus, agent: &AgentId, source: &str, text: Locator, at: Millis) -> Self {
        Self {
            id: 0,
            corpus,
            agent: agent.clone(),
            audience: Audience::of(None),
            origin: MemoryOrigin::Real,
            source: source.into(),
            revision: 1,
            fragment: 0,
            text,
            speaker: None,
            at,
            until: None,
            thread: None,
            place: 0,
            run: None,
            marked: false,
            current: true,
            outdated: false,
        }
    }

    pub(crate) fn is_for(&self, audience: &Audience) -> bool {
        self.audience == *audience || self.audience == Audience::everyone()
    }
}

/// Makes the indexes that are missing, as they are after an upgrade.
pub fn prepare(cx: &Cx) -> Result<()> {
    if text::is_empty(cx)? && text::last_id(cx)? > 0 {
        text::rebuild(cx)?;
    }
    if vectors::has_sketches(cx)? { Ok(()) } else { vectors::sketch_all(cx) }
}

pub fn rebuild(cx: &Cx) -> Result<()> {
    text::rebuild(cx).and_then(|()| vectors::sketch_all(cx))
}

/// It gets a new id, and the next place in its thread unless it has one.
pub(super) fn add(cx: &Cx, new: &Passage) -> Result<()> {
    let place = match &new.thread {
        Some(thread) if new.place == 0 => {
            cx.value::<i64>(
                "SELECT place FROM passages WHERE thread = ?1 ORDER BY place DESC LIMIT 1",
                (thread,),
            )?
            .unwrap_or(0)
                + 1
        }
        _ => new.place,
    };
    let Passage {
        corpus,
        agent,
        audience,
        origin,
        source,
        revision,
        fragment,
        text,
        speaker,
        at,
        until,
        thread,
        run,
        marked,
        outdated,
        ..
    } = new;
    let row: &[&dyn store::sql::Param] = &[
        corpus, agent, audience, origin, source, revision, fragment, text, speaker, at, until, thread,
        &place, run, marked, outdated,
    ];
    let insert = "INSERT INTO passages (corpus, agent, audience, origin, source, revision, fragment, text, speaker, at, until,
                  thread, place, run, marked, \"current\", outdated) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, true, ?16) RETURNING id";
    text::index(cx, &Passage { id: cx.one::<(i64,)>(insert, row)?.0, ..new.clone() })?;
    preparation::nudge(cx, *corpus)
}

/// Every revision of a source, in order.
pub(crate) fn of(db: &Db, source: &str) -> Result<Vec<Passage>> {
    db.list("WHERE source = ?1 ORDER BY revision, fragment", (source,))
}

pub(super) fn get(db: &Db, id: i64) -> Result<Option<Passage>> {
    db.find("WHERE id = ?1", (id,))
}

/// Makes way for a source's next revision. The old passages stay, and are no longer found.
pub(super) fn retire(cx: &Cx, source: &str) -> Result<()> {
    let retire = "UPDATE passages SET \"current\" = false WHERE source = ?1 AND \"current\" RETURNING id";
    cx.column(retire, (source,))?.into_iter().try_for_each(|id| unindex(cx, id))
}

pub(crate) fn delete(cx: &Cx, passage: &Passage) -> Result<()> {
    cx.run("DELETE FROM passages WHERE id = ?1", (passage.id,))?;
    if passage.current { unindex(cx, passage.id) } else { Ok(()) }
}

/// Called when a part of a passage's text has been erased. Under a new id, every provider takes it in again.
pub(crate) fn refresh(cx: &Cx, passage: &Passage) -> Result<()> {
    if passage.current { delete(cx, passage).and_then(|()| add(cx, passage)) } else { Ok(()) }
}

/// Called when a memory is corrected. What was said where it was written, and the replies of runs that had it,
/// are kept out of recall, but for a search of conversations alone.
pub(super) fn outdate(cx: &Cx, old: &Passage, corrected_in: Option<&RunId>) -> Result<()> {
    let outdate = "UPDATE passages SET outdated = true WHERE corpus = 'conversations' AND run IS DISTINCT FROM ?3 AND (run = ?1
                   OR text IN (SELECT reply FROM told JOIN runs ON runs.id = told.run WHERE told.source = ?2))";
    cx.run(outdate, (&old.run, &old.source, corrected_in)).map(drop)
}

fn unindex(cx: &Cx, id: i64) -> Result<()> {
    text::remove(cx, id)?;
    preparation::remove_passage(cx, id)
}
