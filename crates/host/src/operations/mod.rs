//! Operations: every use of a capability, from its admission to its result.

mod admit;
mod background;
mod enter;
mod gate;
pub mod inner;
mod model;
pub mod relay;
mod result;
mod settle;
mod sightings;
mod tool;

pub(crate) use admit::{admit_batch, admit_direct, admit_message, admit_upkeep};
pub(crate) use background::{detach_due, next_detach};
pub(crate) use enter::{bring_forward, enter_ready, next_retry};
use kernel::authority::Need;
use kernel::capability::Effect;
use kernel::model::{Part, Stop, Usage, proposals, said};
use kernel::program::{OperationResult, Outcome, Proposed};
use kernel::record::{Place, Prompt, Record};
use kernel::run::{Purpose, Who};
use kernel::{AgentId, Locator, Millis, OperationId, RunId, StepId, fail};
use serde::{Deserialize, Serialize};
pub use settle::finish;
pub(crate) use settle::{cancel, recover, refuse, signal_stop};
use store::{Db, table};
use wire::Held;

use crate::catalogue::{Caller, names};
use crate::programs::jobs::Pinned;
use crate::runs::Run;
use crate::{Cx, Result};

table! {
    pub(crate) struct Operation in "operations" {
        pub id: OperationId,
        pub run: RunId,
        pub agent: AgentId,
        step: Option<String>,
        pub key: String,
        pub digest: String,
        pub plan: Plan,
        pub turn: u32,
        pub state: State,
        pub hold: Option<Hold>,
        pub retry_at: Option<Millis>,
        pub attempts: u32,
        pub execution: Option<OperationId>,
        pub share_key: Option<String>,
        /// It has been asked to stop.
        pub stopping: bool,
        pub role: Role,
        pub result: Option<Settled>,
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum State {
    Queued,
    Entered,
    Succeeded,
    Failed,
    Cancelled,
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Role {
    /// The program asked for it, and is given its result.
    Call,
    /// A call that has been answered with a reference. Its result comes as a message.
    Background,
    /// A function that is being called asked for it, and is given its result.
    Inner,
    /// The host prepares, checks or merges a delegate's work.
    Upkeep,
    /// The host sends what the run has said.
    Delivery,
    /// The host sends words of its own, or tidies up. No control holds that up, since it may be about one.
    Report,
}

impl Role {
    pub fn is_work(self) -> bool {
        matches!(self, Self::Call | Self::Background | Self::Inner)
    }

    /// It outlives its run.
    pub fn is_message(self) -> bool {
        matches!(self, Self::Delivery | Self::Report)
    }
}

/// Why a queued operation has not entered.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Hold {
    Order,
    Approval,
    Retry,
    Worker,
    Budget,
    Restore,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Plan {
    Model(ModelPlan),
    Tool(ToolPlan),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct ModelPlan {
    /// Absent for whichever model is selected when an attempt begins.
    pub model: Option<String>,
    pub purpose: Purpose,
    pub prompt: Prompt,
    pub max_output: Option<u32>,
    /// Where in the conversation the reply goes.
    pub entry: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub relayed: Option<relay::Relayed>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct ToolPlan {
    pub capability: String,
    pub arguments: Locator,
    pub needs: Vec<Need>,
    pub read_only: bool,
    pub shareable: bool,
    pub timeout_ms: u64,
    pub background: bool,
    pub subject: Option<Locator>,
    /// Where its message goes.
    pub route: Option<crate::channels::Route>,
    /// The entry and position of the proposal that it answers.
    pub proposal: Option<(u32, u32)>,
    /// Present for an errand: the tokens that it may embed.
    pub errand: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skill: Option<kernel::skill::Use>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub program: Option<Pinned>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Settled {
    Reply { parts: Locator, stop: Stop, used: Option<Usage>, entry: Option<u32> },
    Output { text: Locator, pinned: Option<Locator>, exit_code: Option<i32> },
    Failure(Locator),
}

store::as_name!(State, Hold, Role);
store::as_json!(Plan, Settled);

impl Operation {
    pub fn place(&self, author: Who) -> Place {
        Place { run: Some(self.run.clone()), turn: self.turn, author }
    }

    pub fn pinned(&self) -> Option<&Pinned> {
        if let Plan::Tool(plan) = &self.plan { plan.program.as_ref() } else { None }
    }

    pub fn is_live(&self) -> bool {
        matches!(self.state, State::Queued | State::Entered)
    }

    /// Only then may its worker ask for more, or change anything.
    pub fn is_wanted(&self) -> bool {
        self.state == State::Entered && !self.stopping
    }

    pub fn held(&self) -> Option<Held> {
        match self.hold? {
            Hold::Order | Hold::Restore => None,
            Hold::Approval => Some(Held::Approval),
            Hold::Retry => self.retry_at.map(|at| Held::Retry { at }),
            Hold::Worker | Hold::Budget => Some(Held::Capacity),
        }
    }

    /// The same for every operation of its agent that would do the same thing.
    pub fn work(&self, db: &Db) -> Result<Option<String>> {
        let Plan::Tool(plan) = &self.plan else { return Ok(None) };
        let mut args: serde_json::Value = db.parsed(&plan.arguments)?;
        args.sort_all_objects();
        Ok(Some(
            blake3::hash(store::sql::json(&(&self.agent, &plan.capability, args)).as_bytes()).to_string(),
        ))
    }
}

pub(crate) fn get(db: &Db, id: &OperationId) -> Result<Operation> {
    match db.find("WHERE id = ?1", (id,))? {
        Some(operation) => Ok(operation),
        None => fail!(NotFound, "There is no operation {id}."),
    }
}

/// For a worker that changes state before it reports. A stop may overtake that change in the writer's queue.
pub(crate) fn still_wanted(db: &Db, id: &OperationId) -> Result<Operation> {
    match get(db, id)? {
        operation if operation.is_wanted() => Ok(operation),
        _ => fail!(Cancelled, "This was stopped, and changed nothing."),
    }
}

pub fn run_and_turn(db: &Db, id: &OperationId) -> Result<(RunId, u32)> {
    get(db, id).map(|operation| (operation.run, operation.turn))
}

/// Of a model call.
pub fn purpose(db: &Db, id: &OperationId) -> Result<Option<Purpose>> {
    Ok(if let Plan::Model(plan) = get(db, id)?.plan { Some(plan.purpose) } else { None })
}

/// By the key of a request of this step, or by id. Another run's operation is not found.
pub(crate) fn resolve(db: &Db, run: &Run, step: &StepId, name: &str) -> Result<Operation> {
    match db.find("WHERE (step = ?1 AND key = ?2) OR (id = ?2 AND run = ?3)", (step, name, &run.id))? {
        Some(operation) => Ok(operation),
        None => fail!(
            NotFound,
            "{name:?} is neither the key of a request of this step nor an operation of this run."
        ),
    }
}

pub(crate) fn live_in(db: &Db, run: &RunId) -> Result<Vec<Operation>> {
    db.list("WHERE run = ?1 AND settled IS NULL ORDER BY seq", (run,))
}

pub(crate) fn all_live(db: &Db) -> Result<Vec<Operation>> {
    db.list("WHERE settled IS NULL AND state IN ('queued', 'entered')", ())
}

/// The calls of the same tool that a family has made before this one.
pub(crate) fn count_earlier(db: &Db, root: &RunId, operation: &Operation) -> Result<u32> {
    let Plan::Tool(plan) = &operation.plan else { return Ok(0) };
    let admitted = "SELECT l.payload FROM runs r CROSS JOIN ledger l ON l.run = r.id
        WHERE r.conversation IN (SELECT id FROM conversations WHERE root = (SELECT conversation FROM runs WHERE id = ?1))
        AND r.root = ?1 AND +l.kind = 'operation_admitted' ORDER BY l.seq";
    let calls =
        db.column::<String>(admitted, (root,))?.into_iter().filter_map(|payload| {
            match Record::join("operation_admitted", &payload) {
                Ok(Record::OperationAdmitted { operation, capability, .. })
                    if capability == plan.capability =>
                {
                    Some(operation)
                }
                _ => None,
            }
        });
    Ok(calls.take_while(|id| *id != operation.id).count() as u32)
}

pub(crate) fn count_entered(db: &Db, agent: Option<&AgentId>) -> Result<i64> {
    let count = match agent {
        None => {
            db.value("SELECT count(*) FROM operations WHERE settled IS NULL AND state = 'entered'", ())?
        }
        Some(agent) => db.value(
            "SELECT count(*) FROM operations WHERE settled IS NULL AND state = 'entered' AND agent = ?1",
            (agent,),
        )?,
    };
    Ok(count.unwrap_or(0))
}

/// Makes these the operations that the run waits for. Says whether any of them has yet to settle.
pub(crate) fn await_all(cx: &Cx, run: &Run, step: &StepId, names: &[String]) -> Result<bool> {
    if !(1..=admit::MAX_LIVE).contains(&names.len()) {
        fail!(Invalid, "A wait names 1 to {} operations.", admit::MAX_LIVE);
    }
    cx.run(
        "UPDATE operations SET awaited = false WHERE run = ?1 AND settled IS NULL AND awaited",
        (&run.id,),
    )?;
    let mut pending = false;
    for name in names {
        let id = resolve(cx, run, step, name)?.id;
        pending |=
            cx.run("UPDATE operations SET awaited = true WHERE id = ?1 AND settled IS NULL", (id,))? > 0;
    }
    Ok(pending)
}

/// The operation goes to the gate again.
pub(crate) fn release_hold(cx: &Cx, id: &OperationId) -> Result<()> {
    set_hold(cx, id, None)
}

fn set_hold(cx: &Cx, id: &OperationId, hold: Option<Hold>) -> Result<()> {
    cx.run("UPDATE operations SET hold = ?2 WHERE id = ?1", (id, hold)).map(drop)
}

/// A settled operation, as a program sees it.
pub(crate) fn result(cx: &Cx, operation: &Operation) -> Result<OperationResult> {
    let effect_of = |name: &str| {
        let (catalogue, tool) = (&cx.facts.catalogue, cx.facts.catalogue.find(cx, name, Caller::Model));
        let own = |_| {
            let run = crate::runs::get(cx, &operation.run)?;
            catalogue.find_for(cx, &run, catalogue.meant(cx, &run, name), Caller::Model)
        };
        tool.or_else(own).ok().map(|tool| tool.descriptor().effect.clone())
    };
    let outcome = outcome(cx, operation, effect_of)?;
    Ok(OperationResult { operation: operation.id.clone(), key: operation.key.clone(), outcome })
}

fn outcome(db: &Db, operation: &Operation, effect_of: impl Fn(&str) -> Option<Effect>) -> Result<Outcome> {
    Ok(match operation.result.as_ref().ok_or_else(|| store::sql::damaged("a result is missing"))? {
        Settled::Failure(detail) => Outcome::Failure(db.parsed(detail)?),
        Settled::Output { text, exit_code, .. } => {
            Outcome::Output { text: db.text(text)?, exit_code: *exit_code }
        }
        Settled::Reply { parts, stop, used, entry } => {
            let parts: Vec<Part> = db.parsed(parts)?;
            let proposed = proposals(&parts).map(|call| Proposed {
                name: names::own(&call.name).into(),
                args: serde_json::from_str(&call.arguments).unwrap_or_default(),
                malformed: call.malformed.is_some() || *stop != Stop::Complete,
                effect: effect_of(names::own(&call.name)),
            });
            Outcome::Reply {
                text: said(&parts),
                stop: *stop,
                used: *used,
                proposals: proposed.collect(),
                entry: *entry,
            }
        }
    })
}
