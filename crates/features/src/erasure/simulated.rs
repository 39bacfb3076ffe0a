//! In the simulation: the owner has a conversation erased.

use features::erasure;
use store::Db;

use super::{Part, Rule};
use crate::dice::Dice;
use crate::property;

pub struct Erasure;

impl Part for Erasure {
    fn order(&mut self, db: &Db, dice: &mut Dice) -> Option<Rule> {
        let id: String =
            dice.any(&db.column("SELECT id FROM conversations WHERE NOT erased ORDER BY id", ()).unwrap())?;
        Rule::new(format!("forget {id}"), move |cx| erasure::forget(cx, None, &id).map(drop))
    }

    fn checks(&self, db: &Db) {
        let left = "SELECT text FROM conversations JOIN content ON owner = id WHERE conversations.erased AND text LIKE 'Message %'";
        let left: Vec<String> = db.column(left, ()).unwrap();
        property!("what is erased is gone", left.is_empty(), "{left:?}");
    }
}
