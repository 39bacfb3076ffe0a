//! In the simulation: the owner sets a reminder, in a new conversation or in one that is in use.

use std::collections::HashMap;

use features::events::sources;
use kernel::event::{FiringOutcome, Trigger};
use kernel::record::Record;
use kernel::run::Who;
use kernel::{ConversationId, Locator, RunId, Seq};
use store::Db;
use store::ledger::Line;

use super::{Part, Rule};
use crate::dice::Dice;
use crate::property;

#[derive(Default)]
pub struct Events {
    orders: u32,
    /// By its event.
    fired: HashMap<Seq, Alarm>,
}

#[derive(Debug, Default)]
struct Alarm {
    task: String,
    run: Option<RunId>,
    /// The agent has spoken since it was handed the alarm.
    answered: bool,
    /// How often its own text has gone to a chat, and into a notice.
    sent: u32,
    outcomes: Vec<FiringOutcome>,
}

impl Part for Events {
    fn order(&mut self, db: &Db, dice: &mut Dice) -> Option<Rule> {
        self.orders += 1;
        let known: Vec<ConversationId> =
            db.column("SELECT DISTINCT conversation FROM requests ORDER BY 1", ()).unwrap();
        let (task, conversation) =
            (format!("Wake {}!", self.orders), dice.any(&known).filter(|_| dice.chance(70)));
        Rule::new("alarm", move |cx| {
            sources::add(
                cx,
                Who::Person,
                &Trigger::Alarm { at: cx.now + 900 },
                &task,
                conversation.as_ref(),
                None,
            )
            .map(drop)
        })
    }

    fn reads(&mut self, db: &Db, line: &Line, record: &Record) {
        let mut told = |text: &Locator| {
            let text = db.text(text).unwrap();
            for alarm in self.fired.values_mut() {
                let is_its_own = text.starts_with(&format!("Reminder: {}", alarm.task));
                alarm.sent += u32::from(is_its_own);
                alarm.answered |= text == "That is all." && alarm.run == line.run;
            }
        };
        match record {
            // An output with no chat to go to is a notice too.
            Record::OutputQueued { text, .. } | Record::OwnerTold { text, .. } => told(text),
            Record::EventRecorded { source, .. } => {
                let task = "SELECT c.text FROM sources JOIN content c ON c.locator = task WHERE id = ?1";
                let task =
                    db.value::<String>(task, (source,)).unwrap().filter(|task| task.starts_with("Wake "));
                self.fired.extend(task.map(|task| (line.seq, Alarm { task, ..Alarm::default() })));
            }
            Record::EventsDelivered { events } => self
                .fired
                .iter_mut()
                .filter(|(event, _)| events.contains(event))
                .for_each(|(_, alarm)| alarm.run = line.run.clone()),
            Record::FiringEnded { event, outcome, .. } => {
                self.fired.get_mut(event).into_iter().for_each(|it| it.outcomes.push(*outcome))
            }
            _ => {}
        }
    }

    fn checks(&self, db: &Db) {
        let twice: Vec<String> = db
            .column("SELECT source FROM events WHERE kind = 'alarm' GROUP BY source HAVING count(*) > 1", ())
            .unwrap();
        property!("an alarm fires once", twice.is_empty(), "{twice:?}");
    }

    fn at_rest(&self, db: &Db) {
        for (event, alarm) in &self.fired {
            let erased = "SELECT 1 FROM firings JOIN conversations c ON c.id = conversation WHERE event = ?1 AND c.erased";
            let once = match alarm.outcomes[..] {
                [FiringOutcome::Answered] => alarm.answered && alarm.sent == 0,
                [FiringOutcome::SentByHost] => alarm.sent == 1,
                _ => false,
            };
            let holds = once || (alarm.sent <= 1 && db.exists(erased, (event,)).unwrap());
            property!("each alarm reaches its person or a notice, once", holds, "{event}: {alarm:?}");
        }
        let waiting: Vec<String> = db.column("SELECT id FROM sources WHERE next_at IS NOT NULL", ()).unwrap();
        property!(
            "each alarm reaches its person or a notice, once",
            waiting.is_empty(),
            "{waiting:?} never fired"
        );
    }
}
