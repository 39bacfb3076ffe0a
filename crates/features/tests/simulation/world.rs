//! The writer's cycle, and every point at which it can go wrong.

use std::cell::{Cell, RefCell};

use crate::parts::Part;
use engine::cycle::{Cycle, Prepared};
use engine::{Halt, Registry, Step};
use std::collections::BTreeMap;

use engine::{Action, Cx, Facts, cycle};

use kernel::{Code, Millis};
use store::Result;
use store::{Db, Store};
use tempfile::TempDir;
use wire::Answer;

use crate::dice::Dice;
use crate::owner::{Limits, Order};
use crate::properties::Witness;
use crate::workers::{Begun, Outcome, Workers};

pub type Tally = BTreeMap<String, u64>;

pub const DAY: Millis = 86_400_000;

#[derive(Debug, Clone)]
pub enum Job {
    Owner(Order),
    Worker(Outcome),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fate {
    Commit,
    /// As on a full disk. Stops are signalled all the same, and controls and results are kept for later.
    FailedCommit,
    CrashBeforeCommit,
    /// When none, some or all of the actions have been released, and nobody has had an answer.
    CrashAfterCommit,
}

pub struct World<'a> {
    pub dice: Dice,
    pub now: Millis,
    /// When the rules have asked to be called again.
    pub wake_at: Option<Millis>,
    pub workers: Workers,
    pub witness: Witness,
    /// Messages that were sent, whether or not they were answered.
    pub sent: Vec<Order>,
    pub owed: Vec<Job>,
    pub facts: Facts,
    pub parts: Vec<Box<dyn Part>>,
    /// Whether some steps are taken inside the transaction.
    pub steps_within: bool,
    pub store: Store,
    /// The higher, the further work gets between two faults.
    calm: usize,
    /// Some stores are files, which a crash closes. The others are in memory, for speed.
    folder: Option<TempDir>,
    tally: &'a mut Tally,
}

impl<'a> World<'a> {
    pub fn new(seed: u64, tally: &'a mut Tally) -> Self {
        let (mut dice, folder) =
            (Dice::new(seed), seed.is_multiple_of(16).then(|| tempfile::tempdir().unwrap()));
        let facts = Facts::bare(Registry::new(|registry| {
            crate::workers::tools().for_each(|tool| registry.capability(tool));
            features::register(registry);
            views::index::register(registry);
        }));
        let (store, limits, now) = (open(folder.as_ref()), Limits::roll(&mut dice), 20_000 * DAY);
        let calm = dice.one_of(&[50, 80, 200]);
        let (parts, steps_within) = (crate::parts::all(), dice.chance(50));
        store.db().doubt_memory(seed % 4 == 1);
        let set_up = |cx: &Cx| {
            views::index::prepare(cx)?;
            crate::owner::set_up(cx, &limits)?;
            parts.iter().try_for_each(|part| part.set_up(cx))
        };
        quiet(&facts, now, &mut dice).run(&store, set_up).unwrap().tx.commit().unwrap();
        let (workers, witness, sent, owed) =
            (Workers::default(), Witness::new(limits), Vec::new(), Vec::new());
        let mut world = Self {
            dice,
            now,
            wake_at: None,
            workers,
            witness,
            sent,
            owed,
            facts,
            parts,
            steps_within,
            store,
            calm,
            folder,
            tally,
        };
        world.count("seeds");
        world.commit(Vec::new(), Fate::Commit);
        world
    }

    pub fn db(&self) -> &Db {
        self.store.db()
    }

    pub fn count(&mut self, what: &str) {
        *self.tally.entry(what.into()).or_default() += 1;
    }

    /// Time passes, a few things arrive together, and their commit meets its fate.
    pub fn stumble(&mut self) {
        self.now += match self.dice.below(200) {
            0 => DAY,
            1 => -DAY / 2,
            2..6 => 40_000,
            _ => self.dice.below(600) as Millis,
        };
        let mut jobs = std::mem::take(&mut self.owed);
        for _ in 0..=self.dice.below(7) {
            jobs.extend(match self.dice.below(20) {
                0..4 => self.order().map(Job::Owner),
                4 => self
                    .dice
                    .any(&self.workers.past)
                    .map(Job::Worker)
                    .inspect(|_| self.count("late or repeated results")),
                _ => self.workers.next(&mut self.dice, true).map(Job::Worker),
            });
        }
        let fate = match self.dice.below(self.calm) {
            0..12 => Fate::CrashBeforeCommit,
            12..24 => Fate::CrashAfterCommit,
            24..32 => Fate::FailedCommit,
            _ => Fate::Commit,
        };
        self.commit(jobs, fate);
        if self.dice.chance(1) {
            self.readings_equal_a_rebuild();
        }
    }

    pub fn commit(&mut self, jobs: Vec<Job>, fate: Fate) {
        let (halts, within) = (RefCell::new(Vec::new()), Cell::new(0));
        let urgent = |halt: &Halt| halts.borrow_mut().push(halt.clone());
        let stepper = |_: &Cx, step: &Step| {
            let mut dice = Dice::new(format!("{:?}", step.token));
            (self.steps_within && dice.chance(60)).then(|| {
                within.set(within.get() + 1);
                (Ok(crate::workers::take_step(step, &mut dice)), Vec::new())
            })
        };
        let cycle = Cycle {
            urgent: &urgent,
            starts_work: true,
            stepper: Some(&stepper),
            ..quiet(&self.facts, self.now, &mut self.dice)
        };
        let mut answers: Vec<Result<Answer>> = Vec::new();
        let prepared = cycle.run(&self.store, |cx| {
            assert!(!cx.careful, "BROKEN: the store has refused what memory took");
            answers = jobs.iter().map(|job| run(cx, job)).collect();
            Ok(())
        });
        let Prepared { tx, mut actions, wake_at } = prepared.unwrap();
        let durable = matches!(fate, Fate::Commit | Fate::CrashAfterCommit);
        if durable {
            tx.commit().unwrap()
        } else {
            drop(tx)
        }
        for halt in halts.take() {
            self.workers.take(Action::Halt(halt), self.store.db(), &self.parts, &mut self.dice);
        }
        (0..within.get()).for_each(|_| self.count("steps within a commit"));
        if durable {
            self.count("commits");
            self.check();
            if fate == Fate::CrashAfterCommit {
                actions.truncate(self.dice.below(actions.len() + 1));
            }
            for action in actions {
                self.workers.take(action, self.store.db(), &self.parts, &mut self.dice);
            }
            for begun in std::mem::take(&mut self.workers.begun) {
                if matches!(begun, Begun::Deed { is_message: false, .. }) {
                    self.count("payments");
                }
                self.witness.sees(begun, self.now);
            }
        }
        match fate {
            Fate::Commit => {
                self.wake_at = wake_at;
                self.witness.acknowledge(jobs.iter().zip(answers));
            }
            Fate::FailedCommit => {
                self.count("failed commits");
                self.owed = jobs.into_iter().filter(Job::is_kept).collect();
            }
            Fate::CrashBeforeCommit | Fate::CrashAfterCommit => self.crash(),
        }
    }

    /// Recovery is a commit too, and may be cut short in its turn.
    fn crash(&mut self) {
        self.workers.die(&mut self.dice);
        loop {
            self.count("crashes");
            if self.folder.is_some() {
                self.store = open(self.folder.as_ref());
            }
            self.now += self.dice.below(2000) as Millis;
            let own = self.parts.iter().find_map(|part| part.recovery(&mut self.dice));
            let recover = |cx: &Cx| own.as_ref().map_or_else(|| cycle::recover(cx), |rule| (rule.1)(cx));
            let tx = quiet(&self.facts, self.now, &mut self.dice)
                .run(&self.store, recover)
                .expect("a home always recovers")
                .tx;
            if self.dice.chance(85) {
                tx.commit().unwrap()
            } else {
                drop(tx);
                continue;
            }
            self.check();
            if self.dice.chance(85) {
                return;
            }
        }
    }

    fn check(&mut self) {
        for what in self.witness.check(self.store.db(), self.now, &mut self.parts) {
            self.count(&what);
        }
    }

    pub fn readings_equal_a_rebuild(&mut self) {
        let tx = self.store.begin(self.now, [0; 32]).unwrap();
        let readings = || {
            let runs = views::runs::list(&tx, &wire::RunFilter { limit: Some(500), ..Default::default() });
            (
                runs.unwrap(),
                views::conversations::list(&tx, None, None, None).unwrap(),
                views::cost::view(&tx).unwrap(),
            )
        };
        let followed = readings();
        views::index::rebuild(&Cx::new(&tx, &self.facts, &|_| {})).unwrap();
        assert_eq!(followed, readings(), "BROKEN: readings equal a rebuild");
    }
}

impl Job {
    fn is_kept(&self) -> bool {
        !matches!(self, Self::Owner(order) if !matches!(order, Order::Control(..)))
    }
}

/// A cycle in which no work starts.
fn quiet<'a>(facts: &'a Facts, now: Millis, dice: &mut Dice) -> Cycle<'a> {
    Cycle { facts, now, entropy: dice.bytes(), urgent: &|_| {}, starts_work: false, stepper: None }
}

fn open(folder: Option<&TempDir>) -> Store {
    Store::open(&folder.map_or(":memory:".into(), |folder| folder.path().join("abide.db"))).unwrap()
}

fn run(cx: &Cx, job: &Job) -> Result<Answer> {
    let rule = || match job {
        Job::Owner(order) => order.carry_out(cx),
        Job::Worker(outcome) => outcome.report(cx).map(|()| Answer::Done),
    };
    let answer = cx.atomically(rule).unwrap();
    assert!(
        !answer.as_ref().is_err_and(|failure| failure.code == Code::Storage),
        "{job:?} found damage: {answer:?}"
    );
    answer
}
