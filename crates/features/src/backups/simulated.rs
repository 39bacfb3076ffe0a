//! In the simulation: a crash is followed by a restore, of a copy that was made just before it.

use engine::Cx;
use features::backups;
use kernel::RunId;
use kernel::record::Record;
use std::collections::{HashMap, HashSet};
use store::Db;
use store::ledger::Line;

use super::{Part, Rule};
use crate::dice::Dice;
use crate::property;

#[derive(Default)]
pub struct Backups {
    /// The first run of each run's family.
    roots: HashMap<RunId, RunId>,
    active: HashSet<RunId>,
    held: HashSet<RunId>,
}

impl Part for Backups {
    fn order(&mut self, _: &Db, dice: &mut Dice) -> Option<Rule> {
        let end = dice.one_of(&[backups::release, backups::release, backups::abandon]);
        Rule::new("end the hold", move |cx| end(cx, None))
    }

    fn recovery(&self, dice: &mut Dice) -> Option<Rule> {
        let restore =
            |cx: &Cx| backups::recover(cx, &store::copy::Mark { taken: cx.now, beside: "/home-work".into() });
        Rule::new("restore", restore).filter(|_| dice.chance(2))
    }

    fn clears_the_way(&self, db: &Db) -> Option<Rule> {
        Rule::new("release", |cx| backups::release(cx, None)).filter(|_| backups::count_held(db).unwrap() > 0)
    }

    fn reads(&mut self, db: &Db, line: &Line, record: &Record) {
        match (record, &line.run) {
            (Record::RunStarted(started), Some(run)) => {
                self.roots.insert(
                    run.clone(),
                    started.parent.as_ref().map_or(run, |parent| &self.roots[parent]).clone(),
                );
                self.active.insert(run.clone());
            }
            (Record::RunEnded { .. }, Some(run)) => _ = self.active.remove(run),
            (Record::Restored { .. }, _) => {
                self.held.extend(self.active.iter().map(|run| self.roots[run].clone()))
            }
            (Record::HoldEnded { .. }, Some(run)) => _ = self.held.remove(run),
            (Record::OperationEntered(entered), Some(run)) if self.held.contains(&self.roots[run]) => {
                let role = engine::state::operations::get(db, &entered.operation).unwrap().role;
                property!(
                    "what a backup had pending waits for the owner",
                    role == engine::state::operations::Role::Report,
                    "{}",
                    entered.operation
                );
            }
            _ => {}
        }
    }
}
