//! Programs, models and tools. They finish in any order, fail, and may ignore a stop.

use std::sync::Arc;

use engine::flow::settle;
use engine::flow::steps::commit;
use engine::{Action, Cx, Dispatch, Halt, Job, Report, Step, Token};
use kernel::authority::{Need, Right};
use kernel::capability::{Contract, Descriptor, Effect, Intent, Offer, RenderIntent, ToolOutput};
use kernel::model::{AttemptFailure, Cure, Meter, Omission, Reply, Stop, Usage};
use kernel::program::{Context, Continuation, Request};
use kernel::{Code, Failure, OperationId, RunId};
use serde_json::{Value, json};
use store::Db;
use store::Result;

use crate::dice::Dice;
use crate::owner::{AGENTS, PRICE};
use crate::parts::{Part, Rule, programs};

/// The key of a reading that the next request relies on.
const LOOK: &str = "look";

struct Tool(Descriptor, Option<Need>);

impl Contract for Tool {
    fn descriptor(&self) -> &Descriptor {
        &self.0
    }

    fn intent(&self, _: &Value) -> Result<Intent> {
        let (read_only, shareable) = (self.0.effect == Effect::Read, self.0.name == "look");
        Ok(Intent { needs: Vec::from_iter(self.1.clone()), read_only, shareable, ..Intent::default() })
    }
}

/// The grants of a new home allow `pay`, and ask before `post`.
pub fn tools() -> impl Iterator<Item = Arc<dyn Contract>> {
    [
        ("look", Effect::Read, Some(Need::new(Right::Read, "*"))),
        ("pay", Effect::Spawn, Some(Need::new(Right::Write, "*"))),
        ("post", Effect::Egress, Some(Need::new(Right::Send, "https://shop.example"))),
        ("send_message", Effect::Egress, Some(Need::new(Right::Message, "*"))),
        ("open_worktree", Effect::Read, None),
        ("close_worktree", Effect::Read, None),
    ]
    .into_iter()
    .map(|(name, effect, need)| {
        let descriptor = Descriptor {
            name: name.into(),
            description: String::new(),
            input: json!({}),
            effect,
            render: RenderIntent::Generic,
            offer: Offer::Program,
            isolated: false,
            outside: false,
            traits: Default::default(),
        };
        Arc::new(Tool(descriptor, need)) as Arc<dyn Contract>
    })
}

/// What a worker tells the host.
#[derive(Debug, Clone)]
pub enum Outcome {
    OnTheSpot(Token, Box<Request>),
    Step(Token, Result<Continuation>),
    Attempt(OperationId, u32, Box<Report>),
    Own(Rule),
}

impl Outcome {
    pub fn report(&self, cx: &Cx) -> Result<()> {
        match self {
            Self::OnTheSpot(token, request) => commit::admit_now(cx, token, request).map(drop),
            Self::Step(token, ending) => commit::complete(cx, token, ending, &[]),
            Self::Attempt(operation, attempt, report) => settle::finish(cx, operation, *attempt, report),
            Self::Own(rule) => (rule.1)(cx),
        }
    }
}

/// What the world outside sees, whatever the host makes of it.
pub enum Begun {
    /// A call that a vendor will bill.
    Call {
        run: RunId,
        attempt: (OperationId, u32),
        /// In micro-dollars. A call that a crash cuts off writes no output.
        input: i64,
        output: i64,
    },
    /// Something that must not happen twice, by a name that is the same each time that it is asked for.
    Deed {
        name: String,
        is_message: bool,
    },
    Step {
        run: RunId,
        artifact: Option<kernel::ArtifactId>,
    },
}

enum Busy {
    Stepping { step: Box<Step>, has_started_one: bool },
    Attempting { operation: OperationId, attempt: u32, report: Box<Report> },
    Own(Rule),
}

#[derive(Default)]
pub struct Workers {
    busy: Vec<Busy>,
    pub begun: Vec<Begun>,
    /// The latest outcomes, with those that a crash has kept from being reported.
    pub past: Vec<Outcome>,
}

impl Workers {
    pub fn take(&mut self, action: Action, db: &Db, parts: &[Box<dyn Part>], dice: &mut Dice) {
        match action {
            Action::Step(step) => {
                if !matches!(step.program, engine::ProgramRef::Fixed(_)) {
                    self.begun.push(Begun::Step {
                        run: step.context.run.clone(),
                        artifact: programs::artifact_of(&step),
                    });
                }
                self.busy.push(Busy::Stepping { step, has_started_one: false });
            }
            Action::Dispatch(dispatch) => {
                if let Some(rule) = parts.iter().find_map(|part| part.works_on(db, &dispatch)) {
                    return self.busy.push(Busy::Own(rule));
                }
                let (report, operation) = (Box::new(self.attempt(&dispatch, dice)), dispatch.operation);
                self.busy.push(Busy::Attempting { operation, attempt: dispatch.attempt, report });
            }
            Action::Halt(Halt::Cancel(stopped)) if dice.chance(70) => {
                for busy in &mut self.busy {
                    match busy {
                        Busy::Attempting { operation, report, .. } if *operation == stopped => stop(report),
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }

    /// How an attempt will end is decided as it begins. A model's report gives its attempt as the time it took.
    fn attempt(&mut self, dispatch: &Dispatch, dice: &mut Dice) -> Report {
        let busy = Failure::new(Code::Failed, "Busy.").retryable();
        match &dispatch.job {
            Job::Model(job) => {
                let usage = Usage {
                    input: 3,
                    output: dice.one_of(&[10, job.endpoint.max_output]).into(),
                    ..Usage::default()
                };
                let (rejected, parts) =
                    (dice.chance(10), vec![kernel::model::Part::Text { text: "So.".into(), opaque: None }]);
                if !rejected {
                    let attempt = (dispatch.operation.clone(), dispatch.attempt);
                    let [input, output] =
                        [Usage { output: 0, ..usage }, Usage { input: 0, ..usage }].map(|it| PRICE.of(&it).0);
                    self.begun.push(Begun::Call { run: dispatch.run.clone(), attempt, input, output });
                }
                let (counted, usage) = (usage, dice.chance(90).then_some(usage));
                let result = match rejected || dice.chance(10) {
                    true => Err(AttemptFailure {
                        failure: Failure { code: dice.one_of(&[Code::ModelBusy, Code::ModelBroken]), ..busy },
                        retry_after_ms: dice.one_of(&[None, Some(5000)]),
                        unauthorized: false,
                        rejected,
                        cure: dice
                            .chance(20)
                            .then(|| dice.one_of(&[Cure::Cap(20), Cure::Omit(vec![vec![Omission::Effort]])])),
                    }),
                    false => {
                        Ok(Reply { parts, stop: Stop::Complete, usage, raw_usage: None, answered_by: None })
                    }
                };
                Report::Model {
                    result,
                    meter: Meter { counted: Some(counted), ..Meter::default() },
                    first_us: None,
                    took_us: dispatch.attempt.into(),
                }
            }
            Job::Tool(job) => {
                let result = match dice.below(20) {
                    0..2 => Err(busy),
                    2 => Err(Failure::new(Code::Timeout, "It took too long.")),
                    _ => Ok(ToolOutput::from("Done.".to_owned())),
                };
                let is_message = job.executor.route().is_some();
                let turned_away = is_message && result.as_ref().is_err_and(|failure| failure.retry);
                let name = job.args["deed"].as_str().or(is_message.then_some(&dispatch.operation.0));
                self.begun.extend(
                    name.filter(|_| !turned_away).map(|name| Begun::Deed { name: name.into(), is_message }),
                );
                Report::Tool { result, took_us: 1 }
            }
        }
    }

    pub fn next(&mut self, dice: &mut Dice, erratic: bool) -> Option<Outcome> {
        let outcome = match dice.take(&mut self.busy)? {
            Busy::Attempting { operation, attempt, report } => Outcome::Attempt(operation, attempt, report),
            Busy::Own(rule) => Outcome::Own(rule),
            Busy::Stepping { step, .. } if !erratic => {
                Outcome::Step(step.token, Ok(wind_down(&step.context)))
            }
            Busy::Stepping { step, has_started_one: false } if dice.chance(15) => {
                let request = request(&step.context, "on the spot", &mut Dice::new(&step.token.step));
                let outcome = Outcome::OnTheSpot(
                    step.token.clone(),
                    Box::new(serde_json::from_value(request).unwrap()),
                );
                self.busy.push(Busy::Stepping { step, has_started_one: true });
                outcome
            }
            Busy::Stepping { step, .. } => match dice.below(40) {
                // Its VM never returns.
                0 => return None,
                1..3 => Outcome::Step(step.token, Err(Failure::new(Code::Program, "It threw."))),
                _ => Outcome::Step(step.token.clone(), Ok(take_step(&step, dice))),
            },
        };
        self.past.push(outcome.clone());
        self.past.drain(..self.past.len().saturating_sub(12));
        Some(outcome)
    }

    pub fn die(&mut self, dice: &mut Dice) {
        while !self.busy.is_empty() {
            self.next(dice, true);
        }
    }
}

fn stop(report: &mut Report) {
    match report {
        Report::Model { result: Ok(reply), .. } => (reply.stop, reply.usage) = (Stop::Partial, None),
        Report::Model { .. } => {}
        Report::Tool { result, .. } => *result = Err(Failure::new(Code::Cancelled, "Stopped.")),
    }
}

fn request(context: &Context, key: &str, dice: &mut Dice) -> Value {
    let tool = |name: &str, args: Value| json!({ "key": key, "accept": true, "tool": { "name": name, "args": args } });
    let deed = json!({ "deed": format!("{} {key}", context.step) });
    match dice.below(20) {
        0..8 => {
            let blocks = json!([{ "entries": { "from": 0, "to": 1 } }]);
            json!({ "key": key, "accept": true, "model": { "instructions": "Be of some help.", "blocks": blocks } })
        }
        8..12 => tool("pay", deed),
        12 => tool("shop_buy", deed),
        13 => tool("post", deed),
        14 => {
            let mut terms = json!({ "task": "Help.", "mode": dice.one_of(&["work", "chat"]) });
            if dice.chance(40) {
                terms["grants"] = json!([dice.one_of(&["read", "write"])]);
            }
            tool("delegate", terms)
        }
        15 => {
            tool("signal", json!({ "to": dice.one_of(&AGENTS), "text": "Hello.", "wait": dice.chance(50) }))
        }
        _ => tool("look", json!({ "page": dice.below(2) })),
    }
}

pub fn take_step(step: &Step, dice: &mut Dice) -> Continuation {
    let mut continuation = think(&step.context, dice);
    continuation.state.extend(programs::saved_by(step));
    continuation
}

fn think(context: &Context, dice: &mut Dice) -> Continuation {
    if dice.chance(if context.inputs.iter().any(|input| matches!(input, kernel::program::Input::Result(_))) {
        45
    } else {
        10
    }) {
        return wind_down(context);
    }
    let keys = &["a", "b", "c"][..=dice.below(3)];
    let mut requests: Vec<Value> = keys.iter().map(|key| request(context, key, dice)).collect();
    if let [_, second, ..] = &mut requests[..]
        && dice.chance(40)
    {
        second["after"] = json!(["a"]);
    }
    let read = context.inputs.iter().find_map(|input| match input {
        kernel::program::Input::Result(result) if result.key == LOOK => Some(&result.operation),
        _ => None,
    });
    requests[0]["reliesOn"] = json!(Vec::from_iter(read));
    if dice.chance(20) {
        requests.push(json!({ "key": LOOK, "tool": { "name": "look", "args": { "page": 2 } } }));
    }
    let state = json!([{ "scope": "run", "key": "last", "value": context.step }]);
    let awaited = &keys[..=dice.below(keys.len())];
    serde_json::from_value(json!({ "state": state, "requests": requests, "next": { "wait": awaited } }))
        .unwrap()
}

fn wind_down(context: &Context) -> Continuation {
    serde_json::from_value(match &context.in_flight[..] {
        [] if context.delegating || context.awaiting.is_some() => json!({ "next": { "listen": "message" } }),
        [] => json!({ "outputs": ["That is all."], "next": { "finish": "done" } }),
        in_flight => json!({ "next": { "wait": in_flight } }),
    })
    .unwrap()
}
