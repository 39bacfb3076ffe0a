//! Stopping and holding work. The owner and the agent use the same entrance, and no model takes part.

mod progress;

use kernel::authority::Right;
use kernel::control::ControlAction;
use kernel::record::{Place, Record};
use kernel::run::{Completion, Speaker, Who};
use kernel::{Code, ControlId, Failure, GrantId, Locator, Millis, MindId, OperationId, Scope, fail};
pub use progress::{describe, holds, list, witness};
pub(crate) use progress::{follow_up, observe};
use store::{Db, table};

use crate::grants::{marks, ruling};
use crate::operations::{self, Operation, Plan, State};
use crate::runs::{self, Phase, Run};
use crate::{Action, Cx, Result, notices, steps};

/// The controls under which nothing starts.
pub(crate) const HOLDS: &[ControlAction] = &[ControlAction::Block, ControlAction::Pause];

table! {
    pub(crate) struct Control in "controls" {
        pub id: ControlId,
        target: Scope,
        action: ControlAction,
        source: Who,
        mind: Option<MindId>,
        grant: Option<GrantId>,
        reason: Option<Locator>,
        work: Option<String>,
        requested: Millis,
        accepted: Millis,
        stopped: Option<Millis>,
        cleaned: Option<Millis>,
        lifted: Option<Millis>,
        in_force: bool,
    }
}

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
    let mut runs = runs::active_within(cx, target)?;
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
        operations::signal_stop(cx, operation, |other| ids.contains(&other.id))?;
    }
    if !matches!(action, ControlAction::Mute | ControlAction::ShiftAttention) {
        runs.iter().try_for_each(|run| steps::signal_running(cx, run))?;
    }

    let giver = order.from.map(|from| runs::get(cx, &operations::get(cx, from)?.run)).transpose()?;
    let grant = giver.as_ref().map(|run| ruling::grant_for(cx, run, Right::Control)).transpose()?.flatten();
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
            Some(work_of(cx, &operations::get(cx, operation)?)?)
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
        let text = format!(
            "{source} has put a {} on {target}. To lift it: abide control lift {id}",
            kernel::name_of(&action)
        );
        notices::tell(cx, &id.0, Some(&giver), &text)?;
    }
    doomed.iter().try_for_each(|operation| operations::cancel(cx, &operation.id))?;
    follow_up(cx)?;
    Ok(id)
}

fn check(db: &Db, order: &Order) -> Result<()> {
    let Order { target, action, reason, .. } = *order;
    runs::scopes_around(db, target)?;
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
            if !(1..=operations::get(db, operation)?.attempts).contains(attempt) =>
        {
            fail!(
                NotFound,
                "{operation} has had no attempt {attempt}. Leave the number out to name whichever is in flight."
            )
        }
        Scope::Run(run)
            if (action.lasts() || action == ControlAction::ShiftAttention)
                && runs::get(db, run)?.phase == Phase::Ended =>
        {
            fail!(Conflict, "{run} has ended. To hold later work, name its agent.")
        }
        _ => Ok(()),
    }
}

/// What a block on an operation forbids: the same tool call by its agent, or any model call in its run.
fn work_of(db: &Db, operation: &Operation) -> Result<String> {
    Ok(operation.work(db)?.unwrap_or_else(|| operation.run.to_string()))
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
            runs::steer(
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
            runs::end(cx, run, Completion::Stopped, Some(&reason))
        }
    }
}

/// Aborts every run, and blocks the home so that none starts. Returns the block.
pub fn stop_everything(cx: &Cx, requested: Millis) -> Result<ControlId> {
    let order = |action| Order::new(&Scope::Home, action, Who::Person, None, requested);
    apply(cx, &order(ControlAction::Abort))?;
    apply(cx, &order(ControlAction::Block))
}

/// Only the mind that gave a control, so that none lifts its auditor's. A change of name neither gives nor takes this right.
pub(crate) fn lift_own(cx: &Cx, id: &ControlId, run: &Run) -> Result<()> {
    if get(cx, id)?.mind.as_ref() != Some(&run.mind) {
        fail!(NotAllowed, "Only the owner can lift {id}.");
    }
    lift(cx, id, run.who())
}

pub(crate) fn given_by(db: &Db, mind: &MindId) -> Result<Vec<(ControlId, ControlAction, Scope)>> {
    db.all("SELECT id, action, target FROM controls WHERE in_force AND mind = ?1 ORDER BY seq", (mind,))
}

/// A control goes when its scope does.
pub(crate) fn forget_scope(cx: &Cx, scope: &Scope) -> Result<()> {
    cx.column::<ControlId>("SELECT id FROM controls WHERE in_force AND (target = ?1 OR work = ?1)", (scope,))?
        .iter()
        .try_for_each(|id| lift(cx, id, Who::Host))
}

/// Nothing is replayed: what the control stopped stays stopped, and each run decides anew.
pub fn lift(cx: &Cx, id: &ControlId, by: Who) -> Result<()> {
    if !get(cx, id)?.in_force {
        fail!(Conflict, "{id} is not in force, so there is nothing to lift.");
    }
    cx.run("UPDATE controls SET in_force = false, lifted = ?2 WHERE id = ?1", (id, cx.now))?;
    cx.append(Place::home(by), &Record::ControlLifted { control: id.clone() })?;
    runs::release_held(cx)
}

fn get(db: &Db, id: &ControlId) -> Result<Control> {
    match db.find("WHERE id = ?1", (id,))? {
        Some(control) => Ok(control),
        None => fail!(NotFound, "There is no control {id}. `abide control list` shows them."),
    }
}

fn all_in_force(db: &Db) -> Result<Vec<Control>> {
    db.list("WHERE in_force ORDER BY seq", ())
}

pub(crate) fn in_force(db: &Db, run: &Run, actions: &[ControlAction]) -> Result<Option<Control>> {
    Ok(all_in_force(db)?
        .into_iter()
        .find(|control| actions.contains(&control.action) && run.scopes().contains(&control.target)))
}

/// Whether a block or a pause covers all of a mind's work.
pub(crate) fn holds_mind(db: &Db, mind: &crate::minds::Mind) -> Result<bool> {
    let scopes = mind.scopes();
    Ok(all_in_force(db)?
        .iter()
        .any(|control| HOLDS.contains(&control.action) && scopes.contains(&control.target)))
}

pub(crate) fn permits(db: &Db, run: &Run, operation: &Operation) -> Result<()> {
    for control in all_in_force(db)?.iter().filter(|control| HOLDS.contains(&control.action)) {
        if run.scopes().contains(&control.target)
            || (control.work.is_some() && control.work == Some(work_of(db, operation)?))
        {
            return Err(refusal(control));
        }
    }
    Ok(())
}

/// It does not give the control's reason, which is for the owner.
pub(crate) fn refusal(control: &Control) -> Failure {
    let Control { id, action, target, .. } = control;
    let (action, target) = (kernel::name_of(action), target.kind());
    Failure::new(
        Code::Blocked,
        format!("A {action} is in force on this {target}. The owner can lift it: abide control lift {id}"),
    )
}
