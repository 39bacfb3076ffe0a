//! Stopping and holding work. The owner and the agent use the same entrance, and no model takes part.

pub mod progress;

use kernel::ControlId;
use kernel::control::ControlAction;
use store::prelude::*;

use super::control::progress::follow_up;
use super::{lifecycle, settle, steps};
use crate::policy::{holds, ruling};
use crate::state::controls::{self, Control};
use crate::state::operations::{self, Operation, Plan, State};
use crate::state::runs::{self, Phase, Run, family};
use crate::state::{marks, notices};
use crate::{Action, Cx};

pub struct Order<'a> {
    pub target: &'a Scope,
    pub action: ControlAction,
    pub source: Who,
    pub reason: Option<&'a str>,
    /// When it reached the entrance.
    pub requested: Millis,
    /// The operation by which an agent gives the order. The order does not stop it.
    pub from: Option<&'a OperationId>,
}

impl<'a> Order<'a> {
    /// One that no operation gives.
    pub fn new(
        target: &'a Scope,
        action: ControlAction,
        source: Who,
        reason: Option<&'a str>,
        requested: Millis,
    ) -> Self {
        Self { target, action, source, reason, requested, from: None }
    }
}

pub fn apply(cx: &Cx, order: &Order) -> Result<ControlId> {
    let Order { target, action, ref source, reason, requested, .. } = *order;
    check(cx, order)?;

    // The signals go out before anything is written.
    let mut runs = family::active_within(cx, target)?;
    if action == ControlAction::ShiftAttention {
        // It is for the parent to turn its delegates, or not.
        let all: Vec<_> = runs.iter().map(|run| run.id.clone()).collect();
        runs.retain(|run| run.ancestors().all(|ancestor| !all.contains(ancestor)));
        // The owner's reason enters a guest's conversation only if the owner names that very run.
        runs.retain(|run| {
            *source != Who::Person || run.audience.is_owner() || matches!(target, Scope::Run(_))
        });
    }
    let doomed = covered(cx, order, &runs)?;
    let ids: std::collections::HashSet<&OperationId> = doomed.iter().map(|operation| &operation.id).collect();
    for operation in &doomed {
        settle::signal_stop(cx, operation, |other| ids.contains(&other.id))?;
    }
    if !matches!(action, ControlAction::Mute | ControlAction::ShiftAttention) {
        runs.iter().try_for_each(|run| steps::signal_running(cx, run))?;
    }

    let giver = order.from.map(|from| runs::get(cx, &operations::get(cx, from)?.run)).transpose()?;
    let grant = giver
        .as_ref()
        .zip(order.from)
        .map(|(run, from)| ruling::grant_for(cx, run, from, Right::Control))
        .transpose()?
        .flatten();
    let id: ControlId = cx.mint();
    let stored = reason.map(|reason| cx.put(&Scope::Home, reason)).transpose()?;
    let accepted = Record::ControlAccepted {
        control: id.clone(),
        target: target.clone(),
        action,
        reason: stored.clone(),
        grant: grant.clone(),
    };
    let seq = cx.append(Place::home(source.clone()), &accepted)?;
    let work = match target {
        Scope::Operation(operation) | Scope::Attempt { operation, .. } => {
            Some(holds::work_of(cx, &operations::get(cx, operation)?)?)
        }
        _ => None,
    };
    cx.run(
        "INSERT INTO controls VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, NULL, NULL, NULL, ?11, ?12)",
        (
            &id,
            target,
            action,
            source,
            giver.as_ref().map(|run| &run.mind),
            grant,
            stored,
            work,
            requested,
            cx.now,
            action.lasts(),
            seq,
        ),
    )?;
    for operation in doomed.iter().filter(|operation| operation.state == State::Entered) {
        cx.run("INSERT INTO covered VALUES (?1, ?2, 'running', NULL)", (&id, &operation.id))?;
    }
    for run in &runs {
        cx.append(run.place(source.clone()), &Record::RunControlled { control: id.clone(), action })?;
        // The reason becomes part of that run's conversation, and may be outside text passed on.
        if let Some((giver, from)) = giver.as_ref().zip(order.from)
            && action == ControlAction::ShiftAttention
            && marks::is_marked(cx, giver)?
        {
            marks::mark(cx, run, Some(from))?;
        }
    }
    runs.iter().try_for_each(|run| affect(cx, run, order))?;
    if let Some(giver) = giver.filter(|_| action.lasts()) {
        let text = format!("{source} has put a {} on {target}.", kernel::name_of(&action));
        notices::advise(cx, &id.0, Some(&giver), &text, Some(&kernel::Remedy::Lift { control: id.clone() }))?;
    }
    doomed.iter().try_for_each(|operation| settle::cancel(cx, &operation.id))?;
    follow_up(cx)?;
    Ok(id)
}

fn check(cx: &Cx, order: &Order) -> Result<()> {
    let Order { target, action, reason, .. } = *order;
    family::scopes_around(cx, cx.facts, target)?;
    if let Scope::Person(_) = target {
        fail!(NotSupported, "A person cannot be stopped or held. Unpair their account, or name a run.");
    }
    let narrow = matches!(target, Scope::Operation(_) | Scope::Attempt { .. });
    if narrow && matches!(action, ControlAction::ShiftAttention | ControlAction::Pause | ControlAction::Mute)
    {
        fail!(
            NotSupported,
            "An operation can be interrupted, aborted or blocked. For anything else, name its run."
        );
    }
    if action == ControlAction::ShiftAttention && reason.is_none_or(|reason| reason.trim().is_empty()) {
        fail!(Invalid, "Give a reason: it is what the run will turn its attention to.");
    }
    if reason.is_some_and(|reason| reason.len() > 4096) {
        fail!(TooLarge, "A reason may hold 4 KiB.");
    }
    match target {
        Scope::Attempt { operation, attempt }
            if !(1..=operations::get(cx, operation)?.attempts).contains(attempt) =>
        {
            fail!(
                NotFound,
                "{operation} has had no attempt {attempt}. Leave the number out to name whichever is in flight."
            )
        }
        Scope::Run(run)
            if (action.lasts() || action == ControlAction::ShiftAttention)
                && runs::get(cx, run)?.phase == Phase::Ended =>
        {
            fail!(Conflict, "{run} has ended. To hold later work, name its agent.")
        }
        _ => Ok(()),
    }
}

/// The live operations that an order stops.
fn covered(db: &Db, order: &Order, runs: &[Run]) -> Result<Vec<Operation>> {
    let mut live = match order.target {
        Scope::Operation(id) | Scope::Attempt { operation: id, .. } => vec![operations::get(db, id)?],
        Scope::Run(id) => {
            let family = [id].into_iter().chain(runs.iter().map(|run| &run.id).filter(|other| *other != id));
            family.map(|run| operations::live_in(db, run)).collect::<Result<Vec<_>>>()?.concat()
        }
        Scope::Home => operations::all_live(db)?,
        scope => {
            let mut within = Vec::new();
            for operation in operations::all_live(db)? {
                within.extend(runs::get(db, &operation.run)?.scopes().contains(scope).then_some(operation));
            }
            within
        }
    };
    live.retain(|operation| {
        let right_attempt =
            !matches!(order.target, Scope::Attempt { attempt, .. } if *attempt != operation.attempts);
        let stopped_by_action = match order.action {
            ControlAction::Mute => false,
            ControlAction::ShiftAttention => {
                matches!(operation.plan, Plan::Model(_)) && runs.iter().any(|run| run.id == operation.run)
            }
            ControlAction::Interrupt | ControlAction::Abort | ControlAction::Block | ControlAction::Pause => {
                true
            }
        };
        operation.is_live()
            && operation.role != operations::Role::Report
            && right_attempt
            && stopped_by_action
            && Some(&operation.id) != order.from
    });
    Ok(live)
}

fn affect(cx: &Cx, run: &Run, order: &Order) -> Result<()> {
    match order.action {
        ControlAction::Mute => {
            cx.act(Action::HideDrafts(run.id.clone()));
            Ok(())
        }
        ControlAction::ShiftAttention if run.direct => Ok(()),
        ControlAction::ShiftAttention => {
            let speaker = if order.source == Who::Person { Speaker::User } else { Speaker::Resident };
            lifecycle::steer(
                cx,
                run,
                speaker,
                order.source.clone(),
                cx.put(&run.conversation, order.reason.unwrap_or_default())?,
            )
        }
        ControlAction::Interrupt if !run.direct => {
            steps::interrupt(cx, run)?;
            runs::set_phase(cx, &run.id, Phase::Interrupted)
        }
        ControlAction::Block | ControlAction::Pause if !run.direct => steps::interrupt(cx, run),
        ControlAction::Abort | ControlAction::Interrupt | ControlAction::Block | ControlAction::Pause => {
            let by = if order.source == Who::Person { "the owner".into() } else { order.source.to_string() };
            let reason = order
                .reason
                .map_or(format!("Stopped by {by}."), |reason| format!("Stopped by {by}: {reason}"));
            lifecycle::end(cx, run, Completion::Stopped, Some(&reason))
        }
    }
}

/// Aborts every run, and blocks the home so that none starts. Returns the block.
pub fn stop_everything(cx: &Cx, requested: Millis) -> Result<ControlId> {
    let order = |action| Order::new(&Scope::Home, action, Who::Person, None, requested);
    apply(cx, &order(ControlAction::Abort))?;
    apply(cx, &order(ControlAction::Block))
}

/// Interrupts what a run is doing, and has it go on at once with the messages that wait for it.
pub fn read_now(cx: &Cx, run: &RunId, requested: Millis) -> Result<()> {
    let run = runs::get(cx, run)?;
    if run.phase == Phase::Ended || run.direct {
        return Ok(());
    }
    let target = Scope::Run(run.id.clone());
    apply(cx, &Order::new(&target, ControlAction::Interrupt, Who::Person, None, requested))?;
    lifecycle::resume(cx, &run)
}

/// Only the mind that gave a control, so that none lifts its auditor's. A change of name neither gives nor takes this right.
pub fn lift_own(cx: &Cx, id: &ControlId, run: &Run) -> Result<()> {
    if controls::get(cx, id)?.mind.as_ref() != Some(&run.mind) {
        fail!(NotAllowed, "Only the owner can lift {id}.");
    }
    lift(cx, id, run.who())
}

/// A control goes when its scope does.
pub(super) fn forget_scope(cx: &Cx, scope: &Scope) -> Result<()> {
    let is_on_it = |it: &Control| it.target == *scope || it.work == Some(scope.to_string());
    controls::all_in_force(cx)?.into_iter().filter(is_on_it).try_for_each(|it| lift(cx, &it.id, Who::Host))
}

/// Nothing is replayed: what the control stopped stays stopped, and each run decides anew.
pub fn lift(cx: &Cx, id: &ControlId, by: Who) -> Result<()> {
    if !controls::get(cx, id)?.in_force {
        fail!(Conflict, "{id} is not in force, so there is nothing to lift.");
    }
    cx.run("UPDATE controls SET in_force = false, lifted = ?2 WHERE id = ?1", (id, cx.now))?;
    cx.append(Place::home(by), &Record::ControlLifted { control: id.clone() })?;
    lifecycle::release_held(cx)
}
