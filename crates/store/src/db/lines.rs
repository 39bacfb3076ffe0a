//! Reading the ledger, wherever its lines lie.

use std::ops::RangeInclusive;

use kernel::{RunId, Seq};

use super::ledger::Line;
use super::packs::{ROUTINE, SPAN};
use crate::sql::Param;
use crate::{Db, Result};

/// Which lines to read. [`Lines::ALL`] is every one, in order.
#[derive(Clone)]
pub struct Lines<'a> {
    pub run: Option<&'a RunId>,
    /// Of that run.
    pub turns: RangeInclusive<u32>,
    /// With none, any.
    pub kinds: &'a [&'a str],
    pub after: Seq,
    pub before: Seq,
    pub newest_first: bool,
    pub most: u32,
    /// Without this, a line's `prev` and `hash` may be empty.
    pub hashes: bool,
}

impl<'a> Lines<'a> {
    pub const ALL: Self = Self {
        run: None,
        turns: 0..=u32::MAX,
        kinds: &[],
        after: 0,
        before: Seq::MAX,
        newest_first: false,
        most: u32::MAX,
        hashes: false,
    };

    pub fn of(run: &'a RunId) -> Self {
        Self { run: Some(run), ..Self::ALL }
    }

    pub fn of_kinds(self, kinds: &'a [&'a str]) -> Self {
        Self { kinds, ..self }
    }

    pub fn in_turn(self, turn: u32) -> Self {
        Self { turns: turn..=turn, ..self }
    }

    pub fn newest(self, most: u32) -> Self {
        Self { newest_first: true, most, ..self }
    }

    fn takes(&self, line: &Line) -> bool {
        self.run.is_none_or(|run| line.run.as_ref() == Some(run))
            && self.turns.contains(&line.turn)
            && (self.kinds.is_empty() || self.kinds.contains(&&*line.kind))
            && (self.after < line.seq && line.seq < self.before)
    }

    fn rows(&self, db: &Db) -> Result<Vec<Line>> {
        let (by_run, by_kind) = (self.run.is_some(), self.run.is_none() && self.kinds.len() == 1);
        let hint = |indexed: bool| if indexed { "" } else { "/*unindexed*/ " };
        let (seq, order) = (hint(!by_run), if self.newest_first { "DESC" } else { "" });
        let mut clause = format!("WHERE {seq}seq > ?1 AND {seq}seq < ?2");
        if by_run {
            clause += " AND run = ?4 AND turn >= ?5 AND turn <= ?6";
        }
        if !self.kinds.is_empty() {
            let each: Vec<String> = (7..).take(self.kinds.len()).map(|at| format!("?{at}")).collect();
            clause += &format!(" AND {}kind IN ({})", hint(by_kind), each.join(", "));
        }
        let (first, last) = (self.turns.start(), self.turns.end());
        let mut values: Vec<&dyn Param> = vec![&self.after, &self.before, &self.most, &self.run, first, last];
        values.extend(self.kinds.iter().map(|kind| kind as &dyn Param));
        db.list(&format!("{clause} ORDER BY {seq}seq {order} LIMIT ?3"), &values[..])
    }

    /// The packs that may have some, in the order of reading.
    fn packs(&self, db: &Db) -> Result<Vec<i64>> {
        if !self.kinds.is_empty() && !self.kinds.iter().any(|kind| ROUTINE.contains(kind)) {
            return Ok(Vec::new());
        }
        let (from, to) = (self.after.max(0) / SPAN, (self.before.max(2) - 2) / SPAN + 1);
        let of_run = "SELECT pack FROM packed_runs WHERE run = ?1 AND pack >= ?2 AND pack < ?3
                      AND last_turn >= ?4 AND first_turn <= ?5 ORDER BY pack";
        let mut packs = match self.run {
            Some(run) => db.column(of_run, (run, from, to, self.turns.start(), self.turns.end()))?,
            None => (from..to.min(db.count_packs()?)).collect(),
        };
        if self.newest_first {
            packs.reverse();
        }
        Ok(packs)
    }
}

impl Db {
    pub fn lines(&self, wanted: Lines) -> Result<Vec<Line>> {
        let (mut lines, most) = (wanted.rows(self)?, wanted.most as usize);
        let place = |seq: Seq| if wanted.newest_first { -seq } else { seq };
        let settle = |lines: &mut Vec<Line>| {
            lines.sort_by_key(|line| place(line.seq));
            lines.truncate(most);
        };
        for pack in wanted.packs(self)? {
            if lines.len() >= most {
                settle(&mut lines);
                let nearest = place(pack * SPAN + 1).min(place((pack + 1) * SPAN));
                if lines.last().is_none_or(|last| place(last.seq) < nearest) {
                    break;
                }
            }
            lines.extend(
                self.unpack(pack, wanted.run, wanted.hashes)?.into_iter().filter(|it| wanted.takes(it)),
            );
        }
        settle(&mut lines);
        Ok(lines)
    }

    /// In order.
    pub fn lines_of_all(&self, runs: &[RunId], wanted: Lines) -> Result<Vec<Line>> {
        let each = runs.iter().map(|run| self.lines(Lines { run: Some(run), ..wanted.clone() }));
        let mut lines = each.collect::<Result<Vec<_>>>()?.concat();
        lines.sort_by_key(|line| line.seq);
        Ok(lines)
    }

    pub fn line(&self, seq: Seq) -> Result<Option<Line>> {
        let (after, before) = (seq - 1, seq.saturating_add(1));
        Ok(self.lines(Lines { after, before, hashes: true, ..Lines::ALL })?.pop())
    }

    /// Nothing for a run that has no lines.
    pub fn last_turn(&self, run: &RunId) -> Result<Option<u32>> {
        let plain =
            self.value("SELECT turn FROM ledger WHERE run = ?1 ORDER BY turn DESC LIMIT 1", (run,))?;
        Ok(plain.max(self.value("SELECT max(last_turn) FROM packed_runs WHERE run = ?1", (run,))?.flatten()))
    }
}
