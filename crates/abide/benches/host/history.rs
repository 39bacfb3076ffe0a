//! A year of history, written by the host's own rules with no VM, no network and one commit a day.

use std::collections::HashMap;

use engine::flow::steps::commit;
use engine::flow::{requests, settle};
use engine::{Action, Cx, Dispatch, Facts, Job, Report, Step};
use kernel::RunId;
use kernel::capability::ToolOutput;
use kernel::model::{Part, Proposal, Reply, Stop, Usage};
use kernel::program::{Input, OperationResult, Outcome};
use serde_json::json;
use store::{Store, Tx};
use testkit::Home;
use wire::Answer;

pub const LINES: i64 = 1_000_000;
pub const LONG_TURNS: u32 = 2000;
const DAYS: i64 = 365;
const SMALL_RUNS_AT_ONCE: usize = 16;

pub struct History {
    pub long: RunId,
    pub small: Vec<RunId>,
}

struct Author {
    facts: Facts,
    /// The model calls that each run has yet to make.
    calls_left: HashMap<RunId, u32>,
    words: Words,
}

/// The long run's turns are spread over the year, so that its lines do not lie together on disk.
pub fn write(home: &Home, lines: i64) -> History {
    // All that talk has gone quiet, and reading it would be measured with the rest.
    home.ok(&["config", "set", "memory.upkeep", "off"]);
    let facts = Facts::bare(engine::Registry::new(|registry| {
        capabilities::all().into_iter().for_each(|tool| registry.capability(tool));
        features::register(registry);
    }));
    let mut author = Author { facts, calls_left: HashMap::new(), words: Words(1) };
    let store = Store::open(&home.path.join("abide.db")).unwrap();
    let (now, mut long, mut small, mut parked) =
        (jiff::Timestamp::now().as_millisecond(), None, Vec::new(), Vec::new());
    for day in 1..=DAYS {
        let tx = store
            .begin(now - (DAYS - day) * 86_400_000, std::array::from_fn(|at| (day >> (at % 2 * 8)) as u8))
            .unwrap();
        let long = long.get_or_insert_with(|| author.say(&tx, LONG_TURNS));
        let leave = LONG_TURNS - (i64::from(LONG_TURNS) * day / DAYS) as u32;
        parked = author.work(&tx, parked, long, leave);
        while tx.head().unwrap() < lines * day / DAYS {
            small.extend((0..SMALL_RUNS_AT_ONCE as u32).map(|number| author.say(&tx, 1 + number % 2)));
            parked = author.work(&tx, parked, long, leave);
        }
        views::index::follow(&Cx::new(&tx, &author.facts, &|_| {})).unwrap();
        tx.commit().unwrap();
    }
    History { long: long.unwrap(), small }
}

impl Author {
    fn say(&mut self, tx: &Tx, calls: u32) -> RunId {
        let text = format!("Please {} 会议记录", self.words.next(12));
        let started = requests::say(&Cx::new(tx, &self.facts, &|_| {}), None, None, &text, &[]);
        let Ok(Answer::Started { run, .. }) = started else { panic!("{started:?}") };
        self.calls_left.insert(run.clone(), calls);
        run
    }

    /// Does all that can be done, but for the last `leave` calls of the long run. Returns what it left.
    fn work(&mut self, tx: &Tx, mut actions: Vec<Action>, long: &RunId, leave: u32) -> Vec<Action> {
        let mut parked = Vec::new();
        loop {
            let mut reports = Vec::new();
            let mut steps = Vec::new();
            for action in actions {
                match action {
                    Action::Dispatch(work) if work.run == *long && self.calls_left[long] <= leave => {
                        parked.push(Action::Dispatch(work))
                    }
                    Action::Dispatch(work) => reports.push((self.report(&work), work)),
                    Action::Step(step) => steps.push(step),
                    _ => {}
                }
            }
            let cx = Cx::new(tx, &self.facts, &|_| {});
            for (report, work) in reports {
                settle::finish(&cx, &work.operation, work.attempt, &report).unwrap();
            }
            for step in steps {
                let continuation = serde_json::from_value(continuation(&step)).unwrap();
                commit::complete(&cx, &step.token, &Ok(continuation), &[]).unwrap();
            }
            let next = engine::agenda::work(&cx).unwrap();
            actions = cx.into_actions();
            if actions.is_empty() && next.is_none_or(|at| at > tx.now) {
                return parked;
            }
        }
    }

    fn report(&mut self, work: &Dispatch) -> Report {
        if let Job::Tool(_) = work.job {
            let text = (0..20).map(|_| self.words.next(6) + "\n").collect();
            return Report::Tool { result: Ok(ToolOutput { text, ..ToolOutput::default() }), took_us: 900 };
        }
        let mut parts = vec![Part::Text { text: self.words.next(40), opaque: None }];
        let arguments = json!({ "path": self.words.next(1) }).to_string();
        let left = self.calls_left.get_mut(&work.run).unwrap();
        *left -= 1;
        if *left > 0 {
            let (id, name) = (String::new(), "read".into());
            parts.push(Part::Call(Proposal { id, name, arguments, malformed: None, opaque: None }));
        }
        let usage =
            Usage { input: 1000 + self.words.0 % 4000, output: 80, cached: Some(800), cache_write: None };
        let reply =
            Reply { parts, stop: Stop::Complete, usage: Some(usage), raw_usage: None, answered_by: None };
        Report::Model {
            result: Ok(reply),
            meter: Default::default(),
            first_us: Some(400_000),
            took_us: 2_000_000,
        }
    }
}

/// As in real text, a few words are very common and most are rare.
pub struct Words(pub u64);

impl Words {
    pub fn next(&mut self, count: usize) -> String {
        let word = |_| {
            self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            format!("w{}x", 20_000f64.powf((self.0 >> 40) as f64 / f64::from(1 << 24)) as u32)
        };
        (0..count).map(word).collect::<Vec<_>>().join(" ")
    }
}

fn continuation(step: &Step) -> serde_json::Value {
    let ask = |request| json!({ "requests": [request], "next": { "wait": ["next"] } });
    match step.context.inputs.last() {
        Some(Input::Result(OperationResult {
            outcome: Outcome::Reply { text, proposals, entry, .. },
            ..
        })) => match proposals.is_empty() {
            true => json!({ "outputs": [text], "next": { "finish": "done" } }),
            false => ask(json!({ "key": "next", "proposal": { "entry": entry, "index": 0 } })),
        },
        Some(Input::Result(OperationResult { outcome: Outcome::Failure(failure), .. })) => {
            panic!("{failure}")
        }
        _ => {
            let blocks = json!([{ "entries": { "from": 0, "to": step.context.conversation.length } }]);
            ask(
                json!({ "key": "next", "accept": step.context.calls_left == Some(0), "model": { "instructions": "Help.", "blocks": blocks, "tools": ["read"] } }),
            )
        }
    }
}
