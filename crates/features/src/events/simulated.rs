//! In the simulation: the owner sets a reminder.

use features::events::sources;
use kernel::event::Trigger;
use kernel::run::Who;
use store::Db;

use super::{Part, Rule};
use crate::dice::Dice;
use crate::property;

pub struct Events;

impl Part for Events {
    fn order(&mut self, _: &Db, _: &mut Dice) -> Option<Rule> {
        Rule::new("alarm", |cx| {
            sources::add(cx, Who::Person, &Trigger::Alarm { at: cx.now + 900 }, "Wake.", None, None).map(drop)
        })
    }

    fn checks(&self, db: &Db) {
        let twice: Vec<String> = db
            .column("SELECT source FROM events WHERE kind = 'alarm' GROUP BY source HAVING count(*) > 1", ())
            .unwrap();
        property!("an alarm fires once", twice.is_empty(), "{twice:?}");
    }
}
