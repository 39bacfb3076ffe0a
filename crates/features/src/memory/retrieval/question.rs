//! What a query asks for: its words, and whom and what time it names.

use engine::prelude::*;
use words::{Term, dates};

use super::{Passage, text};

/// People tell of a thing for some days after it has happened.
const TOLD_WITHIN_MS: Millis = 8 * kernel::DAY;
/// The time zones in which spring begins in September, by the beginnings of their names.
const SOUTH: &str = "Australia/ Antarctica/ America/Argentina/ America/Sao_Paulo America/Santiago America/Montevideo \
    America/Asuncion Africa/Johannesburg Africa/Windhoek Africa/Maputo Africa/Harare Pacific/Auckland";

pub struct Question {
    pub(super) terms: Vec<Term>,
    /// Those of its words that are in some speaker's name.
    pub(super) names: Vec<String>,
    pub(super) dates: Option<dates::Named>,
    times: Vec<(Millis, Millis)>,
    pub(super) asks_when: bool,
}

impl Question {
    pub fn read(db: &Db, query: &str, now: Millis) -> Result<Self> {
        let (terms, mut names) = (words::terms(query), Vec::new());
        for Term { word, .. } in terms.iter().filter(|term| term.weight == 1.0) {
            names.extend(text::has_spoken(db, word)?.then(|| word.clone()));
        }
        let now = Settings::load(db)?.zoned(now);
        let zone = now.time_zone();
        let is_south =
            SOUTH.split_whitespace().any(|it| zone.iana_name().is_some_and(|name| name.starts_with(it)));
        let dates = dates::named(query, now.date(), is_south);
        let start = |day: jiff::civil::Date| zone.to_timestamp(day.into()).ok().map(|it| it.as_millisecond());
        let times =
            dates.iter().flat_map(|it| &it.days).filter_map(|days| start(days.start).zip(start(days.end)));
        Ok(Self { times: times.collect(), asks_when: dates::asks_when(query), terms, names, dates })
    }

    /// The query as it is embedded. A speaker's name would draw it to all that they have said, and to greetings of them.
    pub fn topic(&self, query: &str) -> String {
        match self.terms.iter().all(|term| self.names.contains(&term.word)) {
            true => query.into(),
            false => words::without(query, &self.names),
        }
    }

    /// Which of its names are this speaker's.
    pub(super) fn names_of(&self, speaker: &str) -> Vec<&str> {
        let own = if self.names.is_empty() { Vec::new() } else { words::terms(speaker) };
        self.names.iter().filter(|name| own.iter().any(|it| it.word == **name)).map(String::as_str).collect()
    }

    pub(super) fn names_a_time_by(&self, term: &Term) -> bool {
        self.dates.as_ref().is_some_and(|dates| dates.words.contains(&term.word))
    }

    /// When a passage about its times can have been said.
    pub(super) fn times_told(&self) -> impl Iterator<Item = (Millis, Millis)> {
        self.times.iter().map(|(from, to)| (*from, to + TOLD_WITHIN_MS))
    }

    /// One for a passage of the time that it names, and a half for one from soon after.
    pub(super) fn timeliness(&self, passage: &Passage) -> f32 {
        let within = |(from, to)| text::is_dated(passage) && (from..to).contains(&passage.at);
        match self.times.iter().copied().any(within) {
            true => 1.0,
            false => 0.5 * f32::from(self.times_told().any(within)),
        }
    }
}
