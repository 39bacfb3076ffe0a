//! Turns requests into operations.

use std::collections::{HashMap, HashSet};

use kernel::executor::Route;
use kernel::program::{Request, Work};
use store::prelude::*;

use super::hooks::{Admitted, Gating};
use super::{lifecycle, model, planning, rechecks, settle};
use crate::policy::catalogue::Caller;
use crate::policy::gate::{self, Permit};
use crate::policy::hooks::Holds;
use crate::state::operations::{self, Hold, MAX_LIVE, Operation, Plan, Role, State};
use crate::state::runs::{self, Run};
use crate::{Cx, refusable};

const MAX_KEY_BYTES: usize = 128;

/// A request that is wrong in itself refuses the batch. One that is not allowed becomes a failed operation.
/// `repeats` says whether the step has asked for anything before, or may ask again.
pub(super) fn admit_batch(
    cx: &Cx,
    run: &Run,
    (step, repeats): (&StepId, bool),
    requests: &[Request],
) -> Result<()> {
    if requests.iter().map(|it| 1 + it.relies_on.len()).sum::<usize>()
        + cx.count::<Operation>(&["run"], (&run.id,))?
        > MAX_LIVE
    {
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
        admit_keyed(cx, run, (step, repeats || places.len() < requests.len()), &requests[place])?;
    }
    Ok(())
}

fn admit_keyed(cx: &Cx, run: &Run, (step, repeats): (&StepId, bool), request: &Request) -> Result<()> {
    let Request { key, after, accept, relies_on, work } = request;
    if relies_on.len() > rechecks::MOST {
        fail!(TooLarge, "A request relies on at most {} readings.", rechecks::MOST);
    }
    let digest =
        if repeats { blake3::hash(json(&(step, request)).as_bytes()).to_string() } else { String::new() };
    match if repeats { cx.find::<Operation>("WHERE step = ?1 AND key = ?2", (step, key))? } else { None } {
        Some(first) if first.digest == digest => return Ok(()),
        Some(_) => fail!(Conflict, "This step has already used the key {key:?} for another request."),
        None => {}
    }
    let mut before = Vec::new();
    for name in after {
        before.extend(
            Some(operations::resolve(cx, run, step, name)?)
                .filter(Operation::is_live)
                .map(|operation| operation.id),
        );
    }
    let run =
        &if *accept && run.request.is_some() { lifecycle::accept(cx, run)? } else { runs::get(cx, &run.id)? };
    let keyed = Keyed { step: Some(&step.0), key, digest, role: Role::Call, route: None };
    admit(cx, run, keyed, work, &before)?;
    if relies_on.is_empty() {
        Ok(())
    } else {
        admit_rechecks(cx, run, &operations::resolve(cx, run, step, key)?, relies_on)
    }
}

/// Each comes after `slow`, and passes the gate like the reading that it repeats.
fn admit_rechecks(cx: &Cx, run: &Run, slow: &Operation, readings: &[OperationId]) -> Result<()> {
    for id in std::collections::BTreeSet::from_iter(readings) {
        let plan = rechecks::reading(cx, run, id)?;
        let work = Work::Tool { args: cx.parsed(&plan.arguments)?, name: plan.capability };
        let keyed = Keyed {
            step: Some(&slow.id.0),
            key: &id.0,
            digest: String::new(),
            role: Role::Call,
            route: None,
        };
        if slow.is_live() {
            admit(cx, run, keyed, &work, std::slice::from_ref(&slow.id))?;
        }
    }
    Ok(())
}

/// It comes after the run's other work. If some of that was refused, the run has ended, and nothing is added.
pub fn admit_direct(cx: &Cx, run: &Run, work: &Work) -> Result<()> {
    if runs::get(cx, &run.id)?.phase == runs::Phase::Ended {
        return Ok(());
    }
    let keyed = Keyed { step: None, key: "direct", digest: String::new(), role: Role::Call, route: None };
    admit(cx, run, keyed, work, &live_work(cx, run)?)
}

/// A call that the worker of `outer` makes. Under the same key it is the same operation.
pub fn admit_inner(
    cx: &Cx,
    run: &Run,
    outer: &OperationId,
    (key, caller): (&str, Caller),
    work: &Work,
) -> Result<OperationId> {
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
    Ok(operations::live_in(cx, &run.id)?
        .into_iter()
        .filter(|live| !live.role.is_message())
        .map(|live| live.id)
        .collect())
}

/// The host's own work on a delegate. Once that has ended, it comes after whatever is still stopping.
pub fn admit_upkeep(cx: &Cx, run: &Run, work: &Work) -> Result<()> {
    let role = if run.phase == runs::Phase::Ended { Role::Report } else { Role::Upkeep };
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
/// and for no other run that is held.
pub fn admit_message(cx: &Cx, run: &Run, role: Role, route: Route, work: &Work) -> Result<()> {
    let same_chat = |other: &Operation| {
        !other.role.is_work()
            && other.hold != Some(Hold::Approval)
            && matches!(&other.plan, Plan::Tool(plan) if !plan.read_only && plan.executor.route() == Some(&route))
    };
    let mut before = Vec::new();
    let mut messages =
        [cx.live::<Operation>(&["role"], (Role::Delivery,))?, cx.live(&["role"], (Role::Report,))?].concat();
    messages.sort_by_key(|other| std::cmp::Reverse(other.seq));
    for other in messages.into_iter().filter(same_chat) {
        if other.run == run.id
            || cx.ask(Holds, |holds| holds(cx, &runs::get(cx, &other.run)?, &other))?.is_none()
        {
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
            planning::plan(cx, run, &id, planning::Asked::by(caller, name, args, keyed.route))?
        }
        Work::Proposal { entry, index } => {
            planning::plan(cx, run, &id, planning::Asked::proposed(cx, run, &id, (*entry, *index))?)?
        }
    };
    let operation = Operation {
        id: id.clone(),
        run: run.id.clone(),
        agent: run.agent.clone(),
        step: keyed.step.map(Into::into),
        key: keyed.key.into(),
        digest: keyed.digest,
        plan: plan.clone(),
        turn: run.turns,
        state: State::Queued,
        hold: (!before.is_empty()).then_some(Hold::Order),
        retry_at: None,
        attempts: 0,
        execution: None,
        share_key: None,
        stopping: false,
        role: keyed.role,
        result: None,
        awaited: false,
        detach_at: None,
        seq: cx.head()?,
        settled: None,
    };
    cx.add(operation.clone())?;
    for needed in before {
        cx.run("INSERT INTO dependencies VALUES (?1, ?2) ON CONFLICT DO NOTHING", (&id, needed))?;
    }

    cx.fire(Admitted, |handle| handle(cx, &operation))?;
    let is_planned = refusal.is_none();
    // If the owner must be asked, that is done when its turn to enter comes.
    let grants = match refusal.map_or_else(|| permit(cx, run, &operation), |failure| Ok(Err(failure)))? {
        Ok(permit) => permit.grants,
        // A recheck is refused when its turn comes, since that is the time that it speaks of.
        Err(_) if operation.rechecks().is_some() && is_planned => Vec::new(),
        Err(failure) if operation.rechecks().is_some() => {
            fail!(Invalid, "{} cannot be read again. {failure}", operation.key)
        }
        Err(failure) => return settle::refuse(cx, &operation, failure),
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

/// What the gate says, or why it refuses.
pub(super) fn permit(cx: &Cx, run: &Run, operation: &Operation) -> Result<Result<Permit>> {
    cx.fire(Gating, |handle| handle(cx, run, operation))?;
    refusable(gate::permit(cx, run, operation))
}
