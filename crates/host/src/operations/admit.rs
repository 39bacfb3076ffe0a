//! Turns requests into operations.

use std::collections::{HashMap, HashSet};

use kernel::program::{Request, Work};
use kernel::record::Record;
use kernel::run::Who;
use kernel::{OperationId, StepId, fail};
use store::sql::json;

use super::gate::{self, Stage, Verdict};
use super::{Hold, Operation, Plan, Role, State, model, tool};
use crate::catalogue::Caller;
use crate::channels::Route;
use crate::programs::jobs::Pinned;
use crate::runs::Run;
use crate::{Cx, Result};

/// The most operations that one run may have queued or in flight.
pub(super) const MAX_LIVE: usize = 256;
const MAX_KEY_BYTES: usize = 128;

/// A request that is wrong in itself refuses the batch. One that is not allowed becomes a failed operation.
pub(crate) fn admit_batch(cx: &Cx, run: &Run, step: &StepId, requests: &[Request]) -> Result<()> {
    if requests.len() + super::live_in(cx, &run.id)?.len() > MAX_LIVE {
        fail!(TooLarge, "A run may have {MAX_LIVE} operations queued or in flight.");
    }
    let mut places = HashMap::new();
    for (place, Request { key, after, .. }) in requests.iter().enumerate() {
        if !(1..=MAX_KEY_BYTES).contains(&key.len()) || after.len() > MAX_LIVE {
            fail!(
                Invalid,
                "A request has a key of 1 to {MAX_KEY_BYTES} bytes, and comes after at most {MAX_LIVE} others."
            );
        }
        places.entry(key).or_insert(place);
    }
    let needs =
        |request: &Request| request.after.iter().filter_map(|name| places.get(name).copied()).collect();
    let mut left: Vec<(usize, HashSet<usize>)> = requests.iter().map(needs).enumerate().collect();
    while let Some(&(first, _)) = left.first() {
        let Some(next) = left.iter().position(|(_, needs)| needs.is_empty()) else {
            fail!(
                Invalid,
                "Its requests wait for each other in a cycle, so {:?} could never start.",
                requests[first].key
            );
        };
        let (place, _) = left.remove(next);
        left.iter_mut().for_each(|(_, needs)| _ = needs.remove(&place));
        admit_keyed(cx, run, step, &requests[place])?;
    }
    Ok(())
}

fn admit_keyed(cx: &Cx, run: &Run, step: &StepId, request: &Request) -> Result<()> {
    let Request { key, after, accept, work } = request;
    let digest = blake3::hash(json(&(step, request)).as_bytes()).to_string();
    match cx.find::<Operation>("WHERE step = ?1 AND key = ?2", (step, key))? {
        Some(first) if first.digest == digest => return Ok(()),
        Some(_) => fail!(Conflict, "This step has already used the key {key:?} for another request."),
        None => {}
    }
    let mut before = Vec::new();
    for name in after {
        before.extend(
            Some(super::resolve(cx, run, step, name)?)
                .filter(Operation::is_live)
                .map(|operation| operation.id),
        );
    }
    if *accept && run.request.is_some() {
        crate::episodes::accept(cx, run)?;
    }
    let run = &crate::runs::get(cx, &run.id)?;
    admit(cx, run, Keyed { step: Some(&step.0), key, digest, role: Role::Call, route: None }, work, &before)
}

/// It comes after the run's other work. If some of that was refused, the run has ended, and nothing is added.
pub(crate) fn admit_direct(cx: &Cx, run: &Run, work: &Work) -> Result<()> {
    if crate::runs::get(cx, &run.id)?.phase == crate::runs::Phase::Ended {
        return Ok(());
    }
    let keyed = Keyed { step: None, key: "direct", digest: String::new(), role: Role::Call, route: None };
    admit(cx, run, keyed, work, &live_work(cx, run)?)
}

pub(super) fn admit_inner(
    cx: &Cx,
    run: &Run,
    outer: &Operation,
    key: &str,
    work: &Work,
) -> Result<OperationId> {
    let caller = if matches!(outer.pinned(), Some(Pinned::Script)) { Caller::Model } else { Caller::Program };
    let outer = &outer.id;
    let digest = blake3::hash(json(&(outer, work)).as_bytes()).to_string();
    let first = || cx.find::<Operation>("WHERE step = ?1 AND key = ?2", (outer, key));
    if first()?.is_none() {
        let keyed =
            Keyed { step: Some(&outer.0), key, digest: digest.clone(), role: Role::Inner, route: None };
        admit_as(cx, run, (keyed, caller), work, &[])?;
    }
    match first()?.filter(|first| first.digest == digest) {
        Some(first) => Ok(first.id),
        None => fail!(
            Conflict,
            "The function was run again, and did not make the same calls. Its first ones stand, and none was repeated."
        ),
    }
}

fn live_work(cx: &Cx, run: &Run) -> Result<Vec<OperationId>> {
    Ok(super::live_in(cx, &run.id)?
        .into_iter()
        .filter(|live| !live.role.is_message())
        .map(|live| live.id)
        .collect())
}

/// The host's own work on a delegate. Once that has ended, it comes after whatever is still stopping.
pub(crate) fn admit_upkeep(cx: &Cx, run: &Run, work: &Work) -> Result<()> {
    let role = if run.phase == crate::runs::Phase::Ended { Role::Report } else { Role::Upkeep };
    let before = live_work(cx, run)?;
    admit(
        cx,
        run,
        Keyed { step: None, key: "upkeep", digest: String::new(), role, route: None },
        work,
        &before,
    )
}

/// The host's own use of a channel. Messages to one chat keep their order, and wait for no look-up
/// and for no other run that a restore holds.
pub(crate) fn admit_message(cx: &Cx, run: &Run, role: Role, route: Route, work: &Work) -> Result<()> {
    let same_chat = |other: &Operation| {
        !other.role.is_work()
            && other.hold != Some(Hold::Approval)
            && matches!(&other.plan, Plan::Tool(plan) if !plan.read_only && plan.route.as_ref() == Some(&route))
    };
    let mut before = Vec::new();
    let messages =
        cx.list("WHERE settled IS NULL AND role IN ('delivery', 'report') ORDER BY +seq DESC", ())?;
    for other in messages.into_iter().filter(same_chat) {
        if other.run == run.id || !crate::restores::holds(cx, &crate::runs::get(cx, &other.run)?, &other)? {
            before.push(other.id);
            break;
        }
    }
    admit(
        cx,
        run,
        Keyed { step: None, key: "message", digest: String::new(), role, route: Some(route) },
        work,
        &before,
    )
}

struct Keyed<'a> {
    step: Option<&'a str>,
    key: &'a str,
    digest: String,
    role: Role,
    route: Option<Route>,
}

fn admit(cx: &Cx, run: &Run, keyed: Keyed, work: &Work, before: &[OperationId]) -> Result<()> {
    let caller = if run.direct || !keyed.role.is_work() { Caller::Owner } else { Caller::Program };
    admit_as(cx, run, (keyed, caller), work, before)
}

fn admit_as(
    cx: &Cx,
    run: &Run,
    (keyed, caller): (Keyed, Caller),
    work: &Work,
    before: &[OperationId],
) -> Result<()> {
    let id: OperationId = cx.mint();
    let (plan, refusal) = match work {
        Work::Model(call) => (Plan::Model(model::plan(cx, run, call)?), None),
        Work::Tool { name, args } => {
            tool::plan(cx, run, &id, tool::Asked::by(caller, name, args, keyed.route))?
        }
        Work::Proposal { entry, index } => {
            tool::plan(cx, run, &id, tool::Asked::proposed(cx, run, &id, (*entry, *index))?)?
        }
    };
    let hold = (!before.is_empty()).then_some(Hold::Order);
    cx.run(
        "INSERT INTO operations (id, run, agent, step, key, digest, plan, turn, state, hold, seq, role, attempts, awaited, stopping)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, 0, false, false)",
        (&id, &run.id, &run.agent, keyed.step, keyed.key, keyed.digest, &plan, run.turns, State::Queued, hold, cx.head()?, keyed.role),
    )?;
    for needed in before {
        cx.run("INSERT INTO dependencies VALUES (?1, ?2) ON CONFLICT DO NOTHING", (&id, needed))?;
    }

    let operation = super::get(cx, &id)?;
    crate::effects::prepare(cx, &operation)?;
    let verdict = match refusal {
        Some(failure) => Verdict::Refuse(failure),
        None => gate::check(cx, run, &operation, Stage::Admission)?,
    };
    let grants = match verdict {
        Verdict::Refuse(failure) => return super::refuse(cx, &operation, failure),
        Verdict::Pass(clearance) => clearance.grants,
        // The owner is asked when its turn to enter comes.
        Verdict::Ask { grants, .. } => grants,
        Verdict::Wait(_) => Vec::new(),
    };
    let (capability, arguments) = match plan {
        Plan::Model(plan) => ("model".into(), plan.prompt.instructions),
        Plan::Tool(plan) => (plan.capability, plan.arguments),
    };
    cx.append(
        run.place(Who::Host),
        &Record::OperationAdmitted { operation: id, capability, arguments, grants },
    )
    .map(drop)
}
