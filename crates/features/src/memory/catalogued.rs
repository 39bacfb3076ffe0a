//! The catalogue as passages, so that the retrieval providers can search it too.

use engine::prelude::*;
use kernel::memory::{Audience, Corpus, Match};

use super::retrieval::{self, Passage};
use crate::discovery;
use crate::discovery::listing::{self, Entry};
use crate::skills::pins;

fn entries(cx: &Cx, run: &Run) -> Result<Vec<Entry>> {
    listing::entries(cx, cx.facts, (&run.agent, &run.mind), pins::of(cx, &run.id)?)
}

fn source_of(run: &Run, entry: &Entry) -> String {
    format!("{} {}", run.agent, entry.name)
}

/// Brings an agent's passages in line with what this run can use.
pub(super) fn put_up(cx: &Cx, run: &Run) -> Result<()> {
    let mut stale: Vec<Passage> =
        cx.list("WHERE agent = ?1 AND corpus = 'catalogue' AND \"current\"", (&run.agent,))?;
    for entry in entries(cx, run)? {
        let text =
            cx.put(&run.agent, &format!("{}: {}", entry.name.replace(['_', '-'], " "), entry.description))?;
        if stale.extract_if(.., |known| known.text == text).count() == 0 {
            let new = Passage::new(Corpus::Catalogue, &run.agent, &source_of(run, &entry), text, cx.now);
            retrieval::add(cx, &Passage { audience: Audience::everyone(), ..new })?;
        }
    }
    stale.iter().try_for_each(|passage| retrieval::delete(cx, passage))
}

pub(super) fn listed(cx: &Cx, run: &Run, hits: &[Match]) -> Result<String> {
    let place = |entry: &Entry| hits.iter().position(|hit| hit.source == source_of(run, entry));
    let mut found = entries(cx, run)?;
    found.retain(|entry| place(entry).is_some());
    found.sort_by_key(place);
    discovery::list(cx, run, found)
}
