//! Operations: every use of a capability, from its admission to its result.

use kernel::model::{Part, Stop, Usage, proposals, said};
use kernel::program::{Outcome, Proposed};
use kernel::record::Prompt;
use kernel::run::Purpose;
use store::live::Live;
use store::prelude::*;
use wire::Held;

use super::runs::Run;
use super::tries::Tries;
use crate::Cx;

table! {
    /// A pack holds a finished one as JSON, so a field that is added needs a default.
    #[derive(Serialize, Deserialize)]
    pub struct Operation in "operations" {
        pub id: OperationId,
        pub run: RunId,
        pub agent: AgentId,
        /// The step that asked for it or, for an inner operation or a recheck, the operation that it serves.
 pub step: Option<String>, pub key: String,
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
        /// Its run waits for it.
        pub awaited: bool,
        pub detach_at: Option<Millis>,
        /// The last line before it was admitted.
        pub seq: Seq,
        pub settled: Option<Millis>,
    }
}

impl Live for Operation {
    const LIVE: Option<&str> = Some("settled IS NULL");
    const ORDER: Option<&str> = Some("seq");
    const GROUPS: &[&[&str]] = &[&["run"], &["state", "hold"], &["role"], &["detach_at"]];

    fn is_live(&self) -> bool {
        self.settled.is_none()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Queued,
    Entered,
    Succeeded,
    Failed,
    Cancelled,
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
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
pub enum Hold {
    Order,
    Approval,
    Retry,
    Worker,
    Budget,
    Restore,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Plan {
    Model(ModelPlan),
    Tool(ToolPlan),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ModelPlan {
    /// Absent for whichever model is selected when an attempt begins.
    pub model: Option<String>,
    pub purpose: Purpose,
    pub prompt: Prompt,
    pub max_output: Option<u32>,
    /// Where in the conversation the reply goes.
    pub entry: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub relayed: Option<Relayed>,
    /// Absent until an attempt has failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tries: Option<Box<Tries>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolPlan {
    pub capability: String,
    pub arguments: Locator,
    pub needs: Vec<Need>,
    pub read_only: bool,
    pub shareable: bool,
    pub timeout_ms: u64,
    pub background: bool,
    pub subject: Option<Locator>,

    /// The entry and position of the proposal that it answers.
    pub proposal: Option<(u32, u32)>,
    pub executor: Executor,
    /// What it sets up will need these when that runs, with nobody there to ask. So the owner is shown each such call.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub later: Vec<Need>,
    /// Outside text cannot be behind it, so a mark does not make it ask.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cleared: bool,
}

impl ToolPlan {
    pub fn needs(&self, right: Right) -> bool {
        self.needs.iter().any(|need| need.right == right)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Settled {
    Reply {
        parts: Locator,
        stop: Stop,
        used: Option<Usage>,
        entry: Option<u32>,
    },
    Output {
        text: Locator,
        pinned: Option<Locator>,
        exit_code: Option<i32>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        revision: Option<String>,
    },
    Failure(Locator),
}

store::as_name!(State, Hold, Role);
store::as_json!(Plan, Settled);

impl Operation {
    pub fn place(&self, author: Who) -> Place {
        Place { run: Some(self.run.clone()), turn: self.turn, author }
    }

    pub fn tool(&self) -> Option<&ToolPlan> {
        if let Plan::Tool(plan) = &self.plan { Some(plan) } else { None }
    }

    pub fn tries(&self) -> Option<&Tries> {
        if let Plan::Model(plan) = &self.plan { plan.tries.as_deref() } else { None }
    }

    /// A model call has the default one.
    pub fn executor(&self) -> &Executor {
        self.tool().map_or(&Executor::Worker, |plan| &plan.executor)
    }

    pub fn is_live(&self) -> bool {
        Live::is_live(self)
    }

    /// If it reads again what another operation relied on, the id of that one.
    pub fn rechecks(&self) -> Option<OperationId> {
        let is_operation = |id: &&String| id.split('_').next() == Some(<OperationId as kernel::Id>::PREFIX);
        self.step
            .as_ref()
            .filter(|_| self.role == Role::Call)
            .filter(is_operation)
            .map(|id| id.clone().into())
    }

    /// The operation that a program knows it by.
    pub(crate) fn known_as(&self) -> OperationId {
        self.rechecks().unwrap_or_else(|| self.id.clone())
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

pub fn get(db: &Db, id: &OperationId) -> Result<Operation> {
    match find(db, id)? {
        Some(operation) => Ok(operation),
        None => fail!(NotFound, "There is no operation {id}."),
    }
}

fn find(db: &Db, id: &OperationId) -> Result<Option<Operation>> {
    let packed =
        || db.packed_row(&id.0)?.map(|it| serde_json::from_str(&it).map_err(store::sql::damaged)).transpose();
    db.row((id,))?.map_or_else(packed, |it| Ok(Some(it)))
}

/// For a worker that changes state before it reports. A stop may overtake that change in the writer's queue.
pub fn still_wanted(db: &Db, id: &OperationId) -> Result<Operation> {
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
    let is_it = |it: &Operation| it.id.0 == name || (it.key == name && it.step.as_ref() == Some(&step.0));
    let stored = || match db.find("WHERE step = ?1 AND key = ?2", (step, name))? {
        None => Ok::<_, kernel::Failure>(find(db, &name.to_owned().into())?.filter(|it| it.run == run.id)),
        keyed => Ok(keyed),
    };
    match db
        .pick(&["run"], (&run.id,), 1, |it| is_it(it).then(|| it.clone()))?
        .pop()
        .map_or_else(stored, |it| Ok(Some(it)))?
    {
        Some(operation) => Ok(operation),
        None => fail!(
            NotFound,
            "{name:?} is neither the key of a request of this step nor an operation of this run."
        ),
    }
}

pub fn live_in(db: &Db, run: &RunId) -> Result<Vec<Operation>> {
    db.live(&["run"], (run,))
}

pub fn all_live(db: &Db) -> Result<Vec<Operation>> {
    db.live(&[], ())
}

/// Those in flight that `wanted` takes. It must not use the store.
pub(crate) fn entered(db: &Db, wanted: impl Fn(&Operation) -> bool) -> Result<Vec<Operation>> {
    db.pick(&["state", "hold"], (State::Entered, None::<Hold>), usize::MAX, |it| {
        wanted(it).then(|| it.clone())
    })
}

pub(crate) fn change(cx: &Cx, id: &OperationId, change: impl FnOnce(&mut Operation)) -> Result<()> {
    cx.change((id,), change).map(drop)
}

pub(crate) fn count_entered(db: &Db) -> Result<usize> {
    db.count::<Operation>(&["state", "hold"], (State::Entered, None::<Hold>))
}

/// A queued operation enters only once that one has settled.
pub fn put_after(cx: &Cx, id: &OperationId, earlier: &OperationId) -> Result<()> {
    cx.run("INSERT INTO dependencies VALUES (?1, ?2) ON CONFLICT DO NOTHING", (id, earlier))?;
    set_hold(cx, id, Some(Hold::Order))
}

/// Makes these the operations that the run waits for. Says whether any of them has yet to settle.
pub(crate) fn await_all(cx: &Cx, run: &Run, step: &StepId, names: &[String]) -> Result<bool> {
    if !(1..=MAX_LIVE).contains(&names.len()) {
        fail!(Invalid, "A wait names 1 to {MAX_LIVE} operations.");
    }
    let named: Vec<OperationId> =
        names.iter().map(|name| Ok(resolve(cx, run, step, name)?.id)).collect::<Result<_>>()?;
    let live = live_in(cx, &run.id)?;
    live.iter().try_for_each(|it| change(cx, &it.id, |it| it.awaited = named.contains(&it.known_as())))?;
    Ok(live.iter().any(|it| named.contains(&it.known_as())))
}

/// The operation goes to the gate again.
pub fn release_hold(cx: &Cx, id: &OperationId) -> Result<()> {
    set_hold(cx, id, None)
}

pub(crate) fn set_hold(cx: &Cx, id: &OperationId, hold: Option<Hold>) -> Result<()> {
    change(cx, id, |it| it.hold = hold)
}

/// Of a settled one. Its proposals have the names that the model wrote, and no effects.
pub fn outcome(db: &Db, operation: &Operation) -> Result<Outcome> {
    Ok(match operation.result.as_ref().ok_or_else(|| store::sql::damaged("a result is missing"))? {
        Settled::Failure(detail) => Outcome::Failure(db.parsed(detail)?),
        Settled::Output { text, exit_code, revision, .. } => {
            Outcome::Output { text: db.text(text)?, exit_code: *exit_code, revision: revision.clone() }
        }
        Settled::Reply { parts, stop, used, entry } => {
            let parts: Vec<Part> = db.parsed(parts)?;
            let proposed = proposals(&parts).map(|call| Proposed {
                name: call.name.clone(),
                args: serde_json::from_str(&call.arguments).unwrap_or_default(),
                malformed: call.malformed.is_some() || *stop != Stop::Complete,
                effect: None,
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

/// The most operations that one run may have queued or in flight.
pub(crate) const MAX_LIVE: usize = 256;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Relayed {
    /// The request is not in this store. The runtime holds it under this name.
    pub ticket: String,
    /// An estimate of its input.
    pub tokens: u64,
    /// It tests this style, whichever the model has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub style: Option<kernel::model::ToolStyle>,
}
