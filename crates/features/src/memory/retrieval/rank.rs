//! From what a provider has matched to its ranking, and from several rankings to one.

use std::collections::HashMap;

use engine::prelude::*;
use kernel::memory::{MatchedBy, Way};

use super::{Passage, SHELF, Within};

/// How many passages each provider ranks.
pub const DEPTH: usize = 100;
/// In talk, an answer often lacks the words of its question. So a clue counts for the turns around it too: this
/// much at each distance.
const NEARNESS: [f32; 3] = [1.0, 0.6, 0.4];
/// Turns that lie further apart are not of one talk.
const SAME_TALK_MS: Millis = kernel::HOUR;
/// For a passage whose speaker the query names.
const NAMED: f32 = 1.5;

/// Something that speaks for each of these passages.
pub struct Clue {
    pub weight: f32,
    /// In falling order.
    pub passages: Vec<i64>,
}

/// A passage, and those whose clues count for it, each with by how much.
type Candidate = (Passage, Vec<(i64, f32)>);

/// What a place in a ranking is worth. Only places are compared across providers, never scores.
fn worth(place: usize) -> f32 {
    1.0 / (10 + place) as f32
}

pub fn clues_in(nearest: &[i64]) -> Vec<Clue> {
    nearest.iter().enumerate().map(|(place, id)| Clue { weight: worth(place), passages: vec![*id] }).collect()
}

/// The built-in vectors that are nearest to `query`. Each has length one, in steps of 1/127.
pub fn nearest(db: &Db, within: &Within, query: &[u8]) -> Result<Vec<i64>> {
    let mut all: Vec<(i32, i64)> = Vec::new();
    db.each(
        &format!("SELECT passage, vector FROM vectors WHERE {SHELF}"),
        within.shelf(),
        |(id, vector): (i64, Vec<u8>)| {
            all.push((
                vector.iter().zip(query).map(|(a, b)| i32::from(*a as i8) * i32::from(*b as i8)).sum(),
                id,
            ));
        },
    )?;
    all.sort_unstable_by(|a, b| b.cmp(a));
    Ok(all.into_iter().take(DEPTH).map(|(_, id)| id).collect())
}

/// The best passages, each with whether a clue is its own.
pub fn rank(db: &Db, within: &Within, query: &str, clues: &[Clue]) -> Result<Vec<(i64, bool)>> {
    let mut own: HashMap<i64, f32> = HashMap::new();
    for Clue { weight, passages } in clues {
        passages.iter().for_each(|id| *own.entry(*id).or_default() += weight);
    }
    let mut candidates: HashMap<i64, Candidate> = HashMap::new();
    let mut seeds = 0;
    for id in best_first(own.clone()) {
        let Some(seed) = super::get(db, id)?.filter(|seed| within.holds(seed)) else { continue };
        for near in around(db, &seed)?.into_iter().filter(|near| within.holds(near)) {
            let nearness = NEARNESS[near.place.abs_diff(seed.place) as usize];
            candidates.entry(near.id).or_insert((near, Vec::new())).1.push((id, nearness));
        }
        seeds += 1;
        if seeds == 2 * DEPTH {
            break;
        }
    }
    let words = format!(" {} ", query.to_lowercase().replace(|c: char| !c.is_alphanumeric(), " "));
    let score = |(id, (passage, sources)): (&i64, &Candidate)| {
        let counted = |clue: &Clue| {
            let holds = |source: &i64| clue.passages.binary_search_by(|other| source.cmp(other)).is_ok();
            let sources = sources.iter().copied().chain([(*id, 1.0)]).filter(|(source, _)| holds(source));
            sources.map(|(_, nearness)| nearness * clue.weight).fold(0.0, f32::max)
        };
        let named = passage
            .speaker
            .as_ref()
            .is_some_and(|name| words.contains(&format!(" {} ", name.to_lowercase())));
        (*id, clues.iter().map(counted).sum::<f32>() * if named { NAMED } else { 1.0 })
    };
    Ok(best_first(candidates.iter().map(score))
        .into_iter()
        .take(DEPTH)
        .map(|id| (id, own.contains_key(&id)))
        .collect())
}

fn around(db: &Db, seed: &Passage) -> Result<Vec<Passage>> {
    let Some(thread) = &seed.thread else { return Ok(vec![seed.clone()]) };
    let near = "WHERE thread = ?1 AND place BETWEEN ?2 - ?3 AND ?2 + ?3 AND abs(at - ?4) <= ?5";
    db.list(near, (thread, seed.place, NEARNESS.len() as u32 - 1, seed.at, SAME_TALK_MS))
}

/// Of equals, the newer comes first.
fn best_first(scores: impl IntoIterator<Item = (i64, f32)>) -> Vec<i64> {
    let mut scores: Vec<(i64, f32)> = scores.into_iter().collect();
    scores.sort_unstable_by(|(a, of_a), (b, of_b)| of_b.total_cmp(of_a).then(b.cmp(a)));
    scores.into_iter().map(|(id, _)| id).collect()
}

/// One provider's answer.
pub struct Ranking {
    pub way: Way,
    pub passages: Vec<(i64, bool)>,
}

pub fn fuse(rankings: &[Ranking]) -> Vec<(i64, Vec<Way>)> {
    let mut found: HashMap<i64, (f32, Vec<Way>)> = HashMap::new();
    for Ranking { way, passages } in rankings {
        for (place, (id, own)) in passages.iter().enumerate() {
            let (score, ways) = found.entry(*id).or_default();
            *score += worth(place);
            ways.push(Way { by: if *own { way.by } else { MatchedBy::Neighbour }, ..way.clone() });
        }
    }
    let order = best_first(found.iter().map(|(id, (score, _))| (*id, *score)));
    order.into_iter().filter_map(|id| Some((id, found.remove(&id)?.1))).collect()
}
