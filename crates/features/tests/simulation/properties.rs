//! What must hold after every commit. The witness keeps its own accounts, from what the world outside saw and
//! from the ledger's lines, and asks the rules nothing about what they should have done.

use std::collections::{HashMap, HashSet};

use kernel::authority::{Mode, Right, Terms};
use kernel::control::ControlAction;
use kernel::record::{OperationEntered, Record};
use kernel::run::{Completion, Timing};
use kernel::{ArtifactId, ControlId, ConversationId, GrantId, Millis, OperationId, RunId, Scope, Seq};
use store::Db;
use store::Result;
use store::ledger::{Bytes, Line};
use store::verify::{Verified, verify_after};
use wire::Answer;

use crate::owner::{Limits, Order};
use crate::parts::Part;
use crate::workers::Begun;
use crate::world::{DAY, Job};

#[macro_export]
macro_rules! property {
    ($name:literal, $holds:expr, $($detail:tt)*) => {
        assert!($holds, "BROKEN: {}: {}", $name, format_args!($($detail)*))
    };
}

pub struct Witness {
    limits: Limits,
    verified: Verified,
    /// The end of the ledger when anyone last had an answer.
    acknowledged: Option<(Seq, Bytes)>,
    /// The first answer to each message.
    pub answered: HashMap<String, (RunId, ConversationId)>,
    opened: HashSet<String>,

    deeds: HashSet<String>,
    /// Calls and micro-dollars, by day.
    billed: HashMap<Millis, (i64, i64)>,
    /// The day and the price of the output of each call in flight.
    writing: HashMap<(OperationId, u32), (Millis, i64)>,
    calls_within: HashMap<RunId, i64>,
    charged: HashSet<(OperationId, u32)>,
    charges: HashMap<String, [i64; 3]>,

    /// The agents and runs that each run lies within.
    scopes: HashMap<RunId, Vec<Scope>>,
    ended: HashSet<RunId>,
    pub holds: HashMap<ControlId, Scope>,
    /// The agent, tool and arguments of each call.
    work: HashMap<OperationId, (Scope, String, String)>,
    grants: HashMap<GrantId, Terms>,
    /// The delegates that were given only some grants.
    narrowed: HashSet<Scope>,
    bound: HashMap<Scope, Option<ArtifactId>>,
    adopters: HashSet<RunId>,
}

impl Witness {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            verified: Verified::default(),
            acknowledged: None,
            answered: HashMap::new(),
            opened: HashSet::new(),
            deeds: HashSet::new(),
            billed: HashMap::new(),
            writing: HashMap::new(),
            calls_within: HashMap::new(),
            charged: HashSet::new(),
            charges: HashMap::new(),
            scopes: HashMap::new(),
            ended: HashSet::new(),
            holds: HashMap::new(),
            work: HashMap::new(),
            grants: HashMap::new(),
            narrowed: HashSet::new(),
            bound: HashMap::new(),
            adopters: HashSet::new(),
        }
    }

    pub fn sees(&mut self, begun: Begun, now: Millis) {
        match begun {
            Begun::Step { run, artifact } => {
                let bound = self.bound.get(self.agent_of(&run)).cloned().flatten();
                property!(
                    "a step runs the program that is bound",
                    artifact == bound,
                    "{artifact:?} in {run}"
                );
            }
            Begun::Deed { name, is_message } => {
                let safe = is_message && self.limits.receiver_drops_repeats;
                property!(
                    "no unsafe operation enters twice",
                    self.deeds.insert(name.clone()) || safe,
                    "{name}"
                );
            }
            Begun::Call { run, attempt, input, output } => {
                self.writing.insert(attempt, (now / DAY, output));
                let (calls, usd) = self.billed.entry(now / DAY).or_default();
                (*calls, *usd) = (*calls + 1, *usd + input);
                let within = *calls <= self.limits.day_calls && *usd <= self.limits.day_usd_micros;
                property!("no budget is exceeded", within, "{calls} calls and {usd} micro-dollars in a day");
                for scope in &self.scopes[&run] {
                    let Scope::Run(run) = scope else { continue };
                    let calls = self.calls_within.entry(run.clone()).or_default();
                    *calls += 1;
                    property!(
                        "no budget is exceeded",
                        *calls <= self.limits.run_calls,
                        "{calls} calls in {run}"
                    );
                }
            }
        }
    }

    pub fn acknowledge<'a>(&mut self, answers: impl Iterator<Item = (&'a Job, Result<Answer>)>) {
        self.acknowledged = Some((self.verified.seq, self.verified.hash.clone()));
        for answered in answers {
            if let (Job::Owner(Order::Say { text, .. }), Ok(Answer::Started { run, conversation, .. })) =
                answered
            {
                property!(
                    "nothing acknowledged is lost",
                    self.opened.contains(text) || self.opened.contains(store::erase::ERASED),
                    "{text} has no line"
                );
                let (first, _) = self.answered.entry(text.clone()).or_insert((run.clone(), conversation));
                property!("a message is taken once", *first == run, "{text} went to {first} and to {run}");
            }
        }
    }

    /// Returns what has happened since the last check, for the tally.
    pub fn check(&mut self, db: &Db, now: Millis, parts: &mut [Box<dyn Part>]) -> Vec<String> {
        let lines = db.lines(store::Lines { after: self.verified.seq, ..store::Lines::ALL }).unwrap();
        self.verified = verify_after(db, std::mem::take(&mut self.verified)).unwrap();
        property!("the chain verifies", self.verified.fault.is_none(), "{:?}", self.verified.fault);
        if let Some((seq, hash)) = &self.acknowledged {
            let stored = db.line(*seq).unwrap().map(|line| line.hash);
            property!("nothing acknowledged is lost", stored.as_ref() == Some(hash), "line {seq} has gone");
        }
        let mut seen = Vec::new();
        for line in lines {
            let record = line.record().unwrap();
            parts.iter_mut().for_each(|part| part.reads(db, &line, &record));
            seen.extend(self.read(db, &line).map(String::from));
            seen.push(line.kind);
        }
        self.check_accounts(db, now);
        parts.iter().for_each(|part| part.checks(db));
        let differs = db.memory_differs().unwrap();
        property!("memory equals a fresh load", differs.is_none(), "{differs:?}");
        let failed = "SELECT c.text FROM notices n JOIN content c ON c.locator = n.text
                      WHERE topic LIKE 'upkeep %' OR topic LIKE 'unfiled %' OR topic LIKE 'start %' OR (topic LIKE 'parked %' AND topic NOT LIKE '% broken')";
        let failed: Vec<String> = db.column(failed, ()).unwrap();
        property!("no work of the host's own fails", failed.is_empty(), "{failed:?}");
        seen
    }

    fn check_accounts(&self, db: &Db, now: Millis) {
        let day = jiff::Timestamp::from_millisecond(now).unwrap().strftime("%F").to_string();
        let spent =
            "SELECT usd, tokens, calls FROM spending WHERE scope = 'home' AND day = ?1 AND share = ''";
        let spent: (i64, i64, i64) = db.optional(spent, (&day,)).unwrap().unwrap_or_default();
        let charges = self.charges.get(&day).copied().unwrap_or_default();
        property!(
            "no attempt is settled twice",
            charges == <[i64; 3]>::from(spent),
            "{charges:?} charged, {spent:?} counted"
        );

        let in_flight = "SELECT count(*), count(*) FILTER (WHERE plan LIKE '{\"model\"%'),
                         (SELECT coalesce(sum(reserved_calls), 0) FROM spending WHERE scope = 'home' AND share = '')
                         FROM operations WHERE settled IS NULL AND state = 'entered'";
        let (all, calls, reserved): (i64, i64, i64) = db.one(in_flight, ()).unwrap();
        property!(
            "no attempt is settled twice",
            calls == reserved,
            "{calls} calls hold {reserved} reservations"
        );
        property!("no budget is exceeded", all <= self.limits.concurrency, "{all} operations are in flight");
    }

    fn read(&mut self, db: &Db, line: &Line) -> Option<&'static str> {
        let (record, run) = (line.record().unwrap(), || line.run.clone().unwrap());
        if let Some(charge) = record.charge() {
            let attempt = match &record {
                Record::ModelReturned(returned) => (returned.operation.clone(), returned.attempt),
                Record::ModelFailed(failed) => (failed.operation.clone(), failed.attempt),
                other => panic!("{other:?} is charged"),
            };
            property!("no attempt is settled twice", self.charged.insert(attempt.clone()), "{attempt:?}");
            let is_lost =
                matches!(&record, Record::ModelFailed(failed) if failed.timing == Timing::Unmeasured);
            if let Some((day, output)) = self.writing.remove(&attempt).filter(|_| !is_lost) {
                let (_, usd) = self.billed.entry(day).or_default();
                *usd += output;
                property!(
                    "no budget is exceeded",
                    *usd <= self.limits.day_usd_micros,
                    "{usd} micro-dollars in a day"
                );
            }
            let [usd, tokens, calls] = self.charges.entry(charge.day.clone()).or_default();
            (*usd, *tokens, *calls) =
                (*usd + charge.usd.unwrap().0, *tokens + charge.tokens as i64, *calls + 1);
        }
        match record {
            Record::RequestOpened { text, .. } => {
                let text = db.text(&text).unwrap();
                property!(
                    "a message is taken once",
                    self.opened.insert(text.clone()) || text == store::erase::ERASED,
                    "{text}"
                );
            }
            Record::RunStarted(started) => {
                let mut scopes =
                    started.parent.map_or(vec![Scope::Home], |parent| self.scopes[&parent].clone());
                scopes.extend([Scope::Agent(started.agent), Scope::Run(run())]);
                self.scopes.insert(run(), scopes);
            }
            Record::RunEnded { completion, .. } => {
                property!("a run ends once", self.ended.insert(run()), "{}", run());
                return (completion == Completion::Limit).then_some("runs at a limit");
            }
            Record::ControlAccepted {
                control,
                target,
                action: ControlAction::Block | ControlAction::Pause,
                ..
            } => {
                self.holds.insert(control, target);
            }
            Record::ControlLifted { control } => _ = self.holds.remove(&control),
            Record::GrantGiven { grant, terms, parent } => {
                self.narrowed.extend(parent.map(|_| terms.holder.clone()));
                self.grants.insert(grant, terms);
            }
            Record::GrantRevoked { grant } => _ = self.grants.remove(&grant),
            Record::ToolCalled(called) => {
                let agent = self.agent_of(&run()).clone();
                self.work.insert(called.operation, (agent, called.tool, db.text(&called.arguments).unwrap()));
            }
            Record::ModelReturned(returned) => {
                let own = returned.took_us == u64::from(returned.attempt);
                property!("only the attempt in flight counts", own, "{returned:?}");
            }
            Record::ProgramBound { holder, artifact, .. } => {
                let once = line.run.clone().is_none_or(|run| self.adopters.insert(run));
                property!("no unsafe operation enters twice", once, "{} has bound a program twice", run());
                self.bound.insert(holder, artifact);
            }
            Record::StepCommitted { step, .. } => self.may_start(&run(), &step),
            Record::OperationEntered(entered) => self.entered(db, &run(), &entered),
            Record::ToolResult(result) => return result.error.map(|error| error.code.as_str()),
            _ => {}
        }
        None
    }

    fn agent_of(&self, run: &RunId) -> &Scope {
        self.scopes[run].iter().rev().nth(1).unwrap()
    }

    fn may_start(&self, run: &RunId, what: &dyn std::fmt::Display) {
        let hold = self.holds.iter().find(|(_, target)| self.scopes[run].contains(target));
        property!("nothing starts under a block", hold.is_none(), "{what} of {run}, under {hold:?}");
    }

    fn entered(&self, db: &Db, run: &RunId, OperationEntered { operation, model, .. }: &OperationEntered) {
        let role: String =
            kernel::name_of(&engine::state::operations::get(db, operation).unwrap().role).to_string();
        // The host may always say that it has stopped something, and tidy up.
        if role == "report" {
            return;
        }
        self.may_start(run, operation);
        let work = self.work.get(operation);
        let forbids = |target: &&Scope| matches!(target, Scope::Operation(blocked) if work.is_some() && self.work.get(blocked) == work);
        let hold = self.holds.values().find(forbids);
        property!("nothing starts under a block", hold.is_none(), "{operation} repeats {hold:?}");
        property!(
            "an ended run does no more",
            role == "delivery" || !self.ended.contains(run),
            "{operation} of {run}"
        );
        let needed = model
            .as_ref()
            .map(|_| Right::Model)
            .or(work.filter(|(_, tool, _)| tool == "pay").map(|_| Right::Write));
        let Some(needed) = needed else { return };
        let given = |mode, holder: &Scope| {
            self.grants.values().any(|it| (it.right, it.mode, &it.holder) == (needed, mode, holder))
        };
        property!(
            "nothing enters on a revoked grant",
            given(Mode::Allow, &Scope::Home),
            "{operation} needs {needed:?}"
        );
        property!(
            "nothing enters under a denial",
            !given(Mode::Deny, &Scope::Home),
            "{operation} needs {needed:?}"
        );
        let lacking =
            self.scopes[run].iter().find(|it| self.narrowed.contains(it) && !given(Mode::Allow, it));
        property!(
            "a delegate has only what was passed on",
            lacking.is_none(),
            "{operation} needs {needed:?}"
        );
    }
}
