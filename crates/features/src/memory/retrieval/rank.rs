//! From what a provider has matched to its ranking, and from several rankings to one.

use std::collections::HashMap;

use engine::prelude::*;
use kernel::memory::{MatchedBy, Way};

use super::question::Question;
use super::text::{self, Clue};
use super::{Passage, Within};

/// How many passages each provider ranks.
pub const DEPTH: usize = 100;
/// So many of the passages with the best clues are read, with the turns around them.
const SEEDS: usize = 2 * DEPTH;

/// In talk, an answer often lacks the words of its question. So a clue counts this much for each turn from two before
/// it to two after it.
const NEARNESS: [f32; 5] = [0.2, 0.3, 1.0, 0.6, 0.4];
/// For the turn after one that asks something.
const ANSWERING: f32 = 0.8;
/// A talk keeps to its subject, so a clue counts this much more for all of it.
const SAME_TALK: f32 = 0.35;
/// Turns that lie further apart are not of one talk.
const SAME_TALK_MS: Millis = kernel::HOUR;

/// The factors for a passage of someone whom the query names, for one that tells when if that is asked, for a turn that
/// names a place or a thing, and for one that ends by asking.
const NAMED: f32 = 2.0;
const TELLING_WHEN: f32 = 2.0;
const NAMING: f32 = 1.15;
const ASKING: f32 = 0.85;
const READ_CHARACTERS: u32 = 1000;

/// What it is worth to have been said by someone named, and to be of a time that may not be meant as one.
const FAINT: f32 = 0.1;
/// For the words that name a time, which a passage of that time seldom has.
const TIME_WORD: f32 = 0.3;
/// To be of the time named is worth this share of the rarest word, and at most so much.
const TIMELY: (f32, f32) = (0.4, 4.0);

/// What a place in a ranking is worth. Only places are compared across providers, never scores.
fn worth(place: usize) -> f32 {
    1.0 / (10 + place) as f32
}

/// The best passages, each with whether a clue is its own.
pub type Ranked = Vec<(i64, bool)>;

pub fn by_words(db: &Db, within: &Within, question: &Question) -> Result<Ranked> {
    let (last, mut clues) = (text::last_id(db)?, Vec::new());
    let is_sure = question.dates.as_ref().is_some_and(|dates| dates.is_sure);
    for term in &question.terms {
        let weight = term.weight * if is_sure && question.names_a_time_by(term) { TIME_WORD } else { 1.0 };
        let name = question.names.iter().find(|name| **name == term.word);
        clues
            .push((text::clue(db, &words::Term { weight, ..term.clone() }, last)?, name.map(String::as_str)));
    }
    let timely = match is_sure {
        true => (TIMELY.0 * text::rarity(1, last)).min(TIMELY.1),
        false => FAINT * f32::from(question.terms.iter().all(|term| question.names_a_time_by(term))),
    };
    let search = Search { db, within, question, clues, timely, spoken: FAINT };
    search.rank(&text::spoken_by(db, &question.names)?, &text::dated(db, question.times_told())?)
}

/// `nearest` is what vectors have found, the best first.
pub fn by_meaning(db: &Db, within: &Within, question: &Question, nearest: &[i64]) -> Result<Ranked> {
    let clue =
        Clue::of(nearest.iter().enumerate().map(|(place, id)| (*id, worth(place))).collect(), f32::max);
    let search = Search { db, within, question, clues: vec![(clue, None)], timely: 0.0, spoken: 0.0 };
    search.rank(&Clue::default(), &Clue::default())
}

struct Search<'a> {
    db: &'a Db,
    within: &'a Within,
    question: &'a Question,
    /// Each with the speaker's name that it is of.
    clues: Vec<(Clue, Option<&'a str>)>,
    /// What a passage is worth with no clue, for being of the time named and for being of a speaker named.
    timely: f32,
    spoken: f32,
}

/// A passage among the others of its talk.
struct Turn<'a> {
    passage: &'a Passage,
    /// What each clue is worth for it.
    own: Vec<f32>,
    is_by_named: bool,
}

/// A talk's turns in order, and the most that each clue is worth in any.
struct Talk<'a>(Vec<Turn<'a>>, Vec<f32>);

impl Search<'_> {
    fn rank(&self, spoken: &Clue, dated: &Clue) -> Result<Ranked> {
        let passages = self.read(self.seeds(spoken, dated))?;
        let is_one_talk = |a: &Passage, b: &Passage| {
            a.thread.is_some() && a.thread == b.thread && a.at.abs_diff(b.at) <= SAME_TALK_MS as u64
        };
        let mut names = HashMap::new();
        let talks: Vec<Talk> = passages.chunk_by(is_one_talk).map(|it| self.talk(it, &mut names)).collect();
        let mut scored = Vec::new();
        for talk in &talks {
            scored.extend((0..talk.0.len()).map(|at| (self.score(talk, at, false), talk, at)));
        }
        let best_first = |scored: &mut Vec<(f32, &Talk, usize)>| {
            let id = |(_, talk, at): &(f32, &Talk, usize)| talk.0[*at].passage.id;
            scored.retain(|(score, ..)| *score > 0.0);
            scored.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(id(b).cmp(&id(a))));
            scored.truncate(DEPTH);
        };
        // Only the best are worth reading.
        best_first(&mut scored);
        let mut texts: HashMap<i64, String> = HashMap::new();
        for (score, talk, at) in &mut scored {
            let (passage, before) = (talk.0[*at].passage, talk.beside(*at, -1).map(|it| it.passage));
            if passage.speaker.is_none() && !self.question.asks_when {
                continue;
            }
            for it in before.into_iter().chain([passage]) {
                if let std::collections::hash_map::Entry::Vacant(place) = texts.entry(it.id) {
                    place.insert(self.db.text_start(&it.text, READ_CHARACTERS)?.unwrap_or_default());
                }
            }
            let answers = before.is_some_and(|before| texts[&before.id].contains(QUESTION_MARKS));
            *score = self.score(talk, *at, answers) * self.manner(passage, &texts[&passage.id]);
        }
        best_first(&mut scored);
        let is_own = |turn: &Turn| {
            turn.own.iter().any(|worth| *worth > 0.0)
                || self.unclued(turn, self.question.timeliness(turn.passage)) > 0.0
        };
        Ok(scored.into_iter().map(|(_, talk, at)| (talk.0[at].passage.id, is_own(&talk.0[at]))).collect())
    }

    /// All that have any clue, in the order that the index alone suggests.
    fn seeds(&self, spoken: &Clue, dated: &Clue) -> Vec<i64> {
        // In talk a name is mostly a greeting, so it must not crowd out the other clues.
        let weighed = self.clues.iter().map(|(clue, name)| (clue, if name.is_some() { 0.5 } else { 1.0 }));
        let all =
            weighed.chain([(spoken, self.spoken), (dated, self.timely)]).filter(|(_, weight)| *weight > 0.0);
        let all = all.flat_map(|(clue, weight)| clue.each().map(move |(id, worth)| (id, worth * weight)));
        let factor = |id| (1.0 + (NAMED - 1.0) * spoken.worth(id)) * (1.0 + dated.worth(id));
        best_first(Clue::of(all.collect(), |a, b| a + b).each().map(|(id, worth)| (id, worth * factor(id))))
    }

    /// The first seeds that may be found and the turns around them, talk by talk.
    fn read(&self, seeds: Vec<i64>) -> Result<Vec<Passage>> {
        let (mut all, mut left): (HashMap<i64, Passage>, _) = (HashMap::new(), SEEDS);
        for id in seeds {
            let known = all.remove(&id).map_or_else(|| super::get(self.db, id), |it| Ok(Some(it)))?;
            let Some(seed) = known.filter(|seed| self.within.holds(seed)) else { continue };
            if seed.thread.is_some() {
                let around =
                    "WHERE thread = ?1 AND place BETWEEN ?2 - 2 AND ?2 + 2 AND /*unindexed*/ id <> ?3";
                let around = self.db.list::<Passage>(around, (&seed.thread, seed.place, id))?;
                all.extend(around.into_iter().filter(|it| self.within.holds(it)).map(|it| (it.id, it)));
            }
            all.insert(id, seed);
            left -= 1;
            if left == 0 {
                break;
            }
        }
        let mut all: Vec<Passage> = all.into_values().collect();
        all.sort_unstable_by(|a, b| (&a.thread, a.place, a.id).cmp(&(&b.thread, b.place, b.id)));
        Ok(all)
    }

    /// `names` keeps which of the query's names each speaker has.
    fn talk<'a>(&'a self, passages: &'a [Passage], names: &mut HashMap<&'a str, Vec<&'a str>>) -> Talk<'a> {
        let mut present: Vec<&str> = Vec::new();
        for speaker in passages.iter().filter_map(|it| it.speaker.as_deref()) {
            present.extend(names.entry(speaker).or_insert_with(|| self.question.names_of(speaker)).iter());
        }
        let turn = |passage: &'a Passage| {
            // Where someone takes part, their name is said to them and not of them.
            let counts = |name: &Option<&str>| name.is_none_or(|name| !present.contains(&name));
            let own = self.clues.iter().map(|(clue, name)| f32::from(counts(name)) * clue.worth(passage.id));
            let is_by_named = passage.speaker.as_deref().is_some_and(|speaker| !names[speaker].is_empty());
            Turn { passage, own: own.collect(), is_by_named }
        };
        let turns: Vec<Turn> = passages.iter().map(turn).collect();
        let most = (0..self.clues.len())
            .map(|clue| turns.iter().map(|it| it.own[clue]).fold(0.0, f32::max))
            .collect();
        Talk(turns, most)
    }

    fn unclued(&self, turn: &Turn, timeliness: f32) -> f32 {
        self.timely * timeliness.floor() + self.spoken * f32::from(turn.is_by_named)
    }

    fn score(&self, talk: &Talk, at: usize, answers: bool) -> f32 {
        let (turn, timeliness) = (&talk.0[at], self.question.timeliness(talk.0[at].passage));
        let around = [2, 1, 0, -1, -2].map(|offset| talk.beside(at, offset));
        let mut nearness = NEARNESS;
        nearness[3] = if answers { ANSWERING } else { nearness[3] };
        let near = |clue: usize| {
            let each = around.iter().zip(nearness).filter_map(|(other, by)| Some(by * (*other)?.own[clue]));
            each.fold(0.0, f32::max)
        };
        let clued = match (0..self.clues.len()).map(near).sum::<f32>() {
            0.0 => 0.0,
            near => near + SAME_TALK * talk.1.iter().sum::<f32>() + self.timely * timeliness.fract(),
        };
        let is_of_named =
            self.clues.iter().zip(&turn.own).any(|((_, name), own)| name.is_some() && *own > 0.0);
        let named = if turn.is_by_named || is_of_named { NAMED } else { 1.0 };
        (clued + self.unclued(turn, timeliness)) * named * (1.0 + timeliness)
    }

    /// The factor for how a passage is worded. A turn that says more, and asks less, is more often an answer.
    fn manner(&self, passage: &Passage, text: &str) -> f32 {
        let factor = |holds: bool, factor: f32| if holds { factor } else { 1.0 };
        let when = factor(self.question.asks_when && words::dates::tells_when(text), TELLING_WHEN);
        if passage.speaker.is_none() {
            return when;
        }
        let words: Vec<&str> = text.split_whitespace().collect();
        let names_a_thing = words.windows(2).any(|pair| {
            let mut letters = pair[1].trim_start_matches(['"', '“']).chars();
            let is_capital = letters.next().is_some_and(char::is_uppercase)
                && letters.next().is_some_and(char::is_lowercase);
            // After a comma or as the second word, it is more often a greeting.
            is_capital && pair[0].starts_with(char::is_lowercase) && pair[0].ends_with(char::is_alphabetic)
        });
        let length = ((text.len().min(400) + 25) as f32 / 150.0).powf(0.08);
        when * length
            * factor(names_a_thing, NAMING)
            * factor(text.trim_end().ends_with(QUESTION_MARKS), ASKING)
    }
}

pub(super) const QUESTION_MARKS: [char; 3] = ['?', '？', '؟'];

impl<'a> Talk<'a> {
    /// The turn so many places after this one, if it has been read.
    fn beside(&self, at: usize, offset: i64) -> Option<&Turn<'a>> {
        let (near, place) =
            (&self.0[at.saturating_sub(2)..self.0.len().min(at + 3)], self.0[at].passage.place);
        if offset == 0 { self.0.get(at) } else { near.iter().find(|it| it.passage.place == place + offset) }
    }
}

/// The turn just before this one, if it is of the same talk.
pub(super) fn before(db: &Db, within: &Within, passage: &Passage) -> Result<Option<Passage>> {
    let before = "WHERE thread = ?1 AND place = ?2 AND abs(at - ?3) <= ?4 AND /*unindexed*/ \"current\"";
    let found = db.find(before, (&passage.thread, passage.place - 1, passage.at, SAME_TALK_MS))?;
    Ok(found.filter(|it| within.holds(it)))
}

/// Of equals, the newer comes first.
pub(super) fn best_first(scores: impl IntoIterator<Item = (i64, f32)>) -> Vec<i64> {
    let mut scores: Vec<(i64, f32)> = scores.into_iter().collect();
    scores.sort_unstable_by(|(a, of_a), (b, of_b)| of_b.total_cmp(of_a).then(b.cmp(a)));
    scores.into_iter().map(|(id, _)| id).collect()
}

/// One provider's answer.
pub struct Ranking {
    pub way: Way,
    pub passages: Ranked,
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

/// Merges a reranker's order of the first hits with their own, since it sees neither their dates nor their talk.
/// Where the two disagree evenly, the reranker's holds.
pub fn rerank(hits: &mut [(i64, Vec<Way>)], order: &[i64]) {
    let places: HashMap<i64, usize> = hits.iter().enumerate().map(|(place, (id, _))| (*id, place)).collect();
    let score = |id: &i64| {
        worth(places[id]) + order.iter().position(|it| it == id).map_or(0.0, |place| 1.05 * worth(place))
    };
    hits.sort_by(|(a, _), (b, _)| score(b).total_cmp(&score(a)));
}
