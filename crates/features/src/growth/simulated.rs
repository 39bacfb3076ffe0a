//! In the simulation: the owner turns learning on and off, and asks for a study.

use engine::state::settings;
use features::growth;
use kernel::Scope;
use kernel::growth::UndertakingKind as Kind;
use kernel::record::Record;
use store::Db;
use store::ledger::Line;

use super::{Part, Rule};
use crate::dice::Dice;
use crate::property;

#[derive(Default)]
pub struct Growth {
    is_on: bool,
}

impl Part for Growth {
    fn order(&mut self, _: &Db, dice: &mut Dice) -> Option<Rule> {
        match dice.one_of(&["off", "low", "high", "study"]) {
            "study" => Rule::new("study", |cx| growth::undertake(cx, None, Kind::Study, false).map(drop)),
            level => Rule::new(level, move |cx| {
                settings::set(cx, &Scope::Home, "learning.level", Some(level.into()))
            }),
        }
    }

    fn reads(&mut self, _: &Db, line: &Line, record: &Record) {
        match record {
            Record::SettingChanged { key, value: Some(level), .. } if key == "learning.level" => {
                self.is_on = level != "off"
            }
            Record::Undertaken { kind: Kind::Learning | Kind::Practice, .. } => {
                property!("nothing is learned while learning is off", self.is_on, "{:?}", line.run)
            }
            _ => {}
        }
    }
}
