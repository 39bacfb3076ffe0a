//! What was to happen outside, and what is known of it.

use engine::flow::admit;
use engine::flow::hooks::{Admitted, Retrying, Settling};
use engine::prelude::*;
use engine::state::operations::{Role, State};
use kernel::channel::EffectState;
use kernel::executor::Route;
use kernel::failure::Status;
use kernel::program::{Outcome, Work};
use wire::OutwardEffect;

use crate::chats;
use crate::episodes::{Undelivered, facts};

pub(crate) fn register(registry: &mut Registry) {
    registry.on(Admitted, prepare);
    registry.on(chats::MayHaveArrived, is_doubted);
    registry.on(
        Retrying,
        |cx, _, operation, failure| {
            if failure.status == Status::Unknown { doubt(cx, operation) } else { Ok(()) }
        },
    );
    registry.on(Settling, operation_settled);
    registry.on(Undelivered, |db, run| Ok(!all_delivered(db, run)?));
}

const LOOK_UP: &str = "look_up_message";
const MAX_LOOK_UPS: u32 = 10;

table! {
    struct Effect in "effects" {
        operation: OperationId,
        run: RunId,
        tool: String,
        subject: Option<Locator>,
        t: Millis,
        doubted: bool,
        applied: Option<bool>,
        settled_by: Option<Who>,
        look_ups: u32,
    }
}

/// The arguments of [`LOOK_UP`].
#[derive(Serialize, Deserialize)]
struct LookUp {
    key: OperationId,
}

impl Effect {
    fn state(&self, operation: &Operation) -> EffectState {
        match (self.applied, operation.state) {
            (Some(true), _) | (None, State::Succeeded) => EffectState::Confirmed,
            (Some(false), _) => EffectState::NotApplied,
            (None, State::Entered) => EffectState::Dispatched,
            (None, State::Queued) if self.doubted => EffectState::Dispatched,
            (None, State::Queued) => EffectState::Prepared,
            // A later attempt that certainly failed says nothing about an earlier one in doubt.
            (None, State::Failed | State::Cancelled) if !self.doubted => EffectState::NotApplied,
            (None, State::Failed | State::Cancelled | State::Unknown) => EffectState::Unknown,
        }
    }
}

/// Called at admission. Anything else becomes an effect only if its outcome is lost.
fn prepare(cx: &Cx, operation: &Operation) -> Result<()> {
    match &operation.plan {
        Plan::Tool(plan)
            if !plan.read_only
                && plan.needs.iter().any(|need| matches!(need.right, Right::Send | Right::Message)) =>
        {
            track(cx, operation, plan)
        }
        _ => Ok(()),
    }
}

fn track(cx: &Cx, operation: &Operation, plan: &ToolPlan) -> Result<()> {
    let row = (&operation.id, &operation.run, &plan.capability, &plan.subject, cx.now);
    cx.run("INSERT INTO effects (operation, run, tool, subject, t) VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO NOTHING", row).map(drop)
}

fn is_doubted(db: &Db, operation: &OperationId) -> Result<bool> {
    db.exists("SELECT 1 FROM effects WHERE operation = ?1 AND doubted", (operation,))
}

/// An attempt may have taken effect.
fn doubt(cx: &Cx, operation: &Operation) -> Result<()> {
    cx.run("UPDATE effects SET doubted = true WHERE operation = ?1", (&operation.id,)).map(drop)
}

fn operation_settled(cx: &Cx, run: &Run, operation: &Operation, line: Seq) -> Result<()> {
    let state = operation.state;
    let (id, Plan::Tool(plan)) = (&operation.id, &operation.plan) else { return Ok(()) };
    // An attempt that has failed says nothing of an earlier one in doubt.
    let state = if state == State::Failed && is_doubted(cx, id)? { State::Unknown } else { state };
    let (text, remedy) = match (state, operation.role) {
        (State::Succeeded, _) if plan.read_only && plan.executor.route().is_some() => {
            return looked_up(cx, id, plan);
        }
        (State::Succeeded, _) if plan.executor.route().is_some() => {
            cx.run("UPDATE effects SET doubted = false WHERE operation = ?1", (id,))?;
            return facts::delivered(cx, &run.id, line);
        }
        (State::Unknown, _) if !plan.read_only => {
            track(cx, operation, plan)?;
            doubt(cx, operation)?;
            if lookup_route(cx, operation)?.is_some() {
                look_up(cx, id)?;
            }
            let text = format!(
                "Nobody knows whether a call of `{}` took effect, and it will not be repeated.",
                plan.capability
            );
            (text, Remedy::Settle { operation: id.clone() })
        }
        (State::Failed | State::Cancelled, Role::Delivery)
            if state == State::Failed || run.completion != Some(kernel::run::Completion::Stopped) =>
        {
            ("A reply could not be delivered.".into(), Remedy::OpenRun { run: run.id.clone() })
        }
        _ => return Ok(()),
    };
    // A notice about a lost notice could be lost in turn, without end.
    if operation.role == Role::Report {
        Ok(())
    } else {
        notices::advise(cx, &id.0, Some(run), &text, Some(&remedy))
    }
}

fn lookup_route(db: &Db, operation: &Operation) -> Result<Option<Route>> {
    let Some(route) = operation.executor().route() else { return Ok(None) };
    Ok(chats::find(db, &route.channel)?.filter(|channel| channel.manner.looks_up).map(|_| route.clone()))
}

pub fn look_up(cx: &Cx, id: &OperationId) -> Result<()> {
    let (effect, operation) = doubted(cx, id)?;
    let Some(route) = lookup_route(cx, &operation)? else {
        fail!(NotSupported => Remedy::Settle { operation: id.clone() }, "Its receiver cannot be asked, so settle it by hand.")
    };
    if effect.look_ups >= MAX_LOOK_UPS {
        fail!(
            Limit => Remedy::Settle { operation: id.clone() },
            "Its receiver has been asked {MAX_LOOK_UPS} times, so settle it by hand."
        );
    }
    cx.run("UPDATE effects SET look_ups = look_ups + 1 WHERE operation = ?1", (id,))?;
    let work = Work::Tool { name: LOOK_UP.into(), args: serde_json::json!(LookUp { key: id.clone() }) };
    admit::admit_message(cx, &runs::get(cx, &operation.run)?, Role::Report, route, &work)
}

fn looked_up(cx: &Cx, id: &OperationId, plan: &ToolPlan) -> Result<()> {
    let LookUp { key } = cx.parsed(&plan.arguments)?;
    let arrived = matches!(operations::outcome(cx, &operations::get(cx, id)?)?, Outcome::Output { text, .. } if text == "true");
    settle(cx, Who::Host, &key, arrived)
}

/// A correction is one more line; what was said before stays in the ledger.
pub fn settle(cx: &Cx, by: Who, id: &OperationId, applied: bool) -> Result<()> {
    let (_, operation) = doubted(cx, id)?;
    cx.run("UPDATE effects SET applied = ?2, settled_by = ?3 WHERE operation = ?1", (id, applied, &by))?;
    let line = cx.append(operation.place(by), &Record::EffectSettled { operation: id.clone(), applied })?;
    notices::withdraw(cx, &id.0)?;
    facts::delivered(cx, &operation.run, line)
}

/// A receiver has taken its word back: a message that it had accepted has not arrived, or not all of it.
pub fn undelivered(cx: &Cx, id: &OperationId, why: &str) -> Result<()> {
    let correct = "UPDATE effects SET applied = false, settled_by = ?2 WHERE operation = ?1 AND applied IS DISTINCT FROM false";
    if cx.run(correct, (id, Who::Host))? == 0 {
        return Ok(());
    }
    let operation = operations::get(cx, id)?;
    cx.append(operation.place(Who::Host), &Record::EffectSettled { operation: id.clone(), applied: false })?;
    let run = runs::get(cx, &operation.run)?;
    let text = format!("A message was sent, and did not arrive. {why}");
    let remedy = Remedy::OpenRun { run: run.id.clone() };
    // A notice about a lost notice could be lost in turn, without end.
    if operation.role == Role::Report {
        Ok(())
    } else {
        notices::advise(cx, &id.0, Some(&run), &text, Some(&remedy))
    }
}

fn doubted(db: &Db, id: &OperationId) -> Result<(Effect, Operation)> {
    match (db.find("WHERE operation = ?1 AND doubted", (id,))?, operations::get(db, id)?) {
        (Some(effect), operation) if !operation.is_live() => Ok((effect, operation)),
        _ => fail!(Conflict => Remedy::See(Things::Effects), "What became of {id} is not in doubt."),
    }
}

/// Whether each reply of a run is known to have arrived.
fn all_delivered(db: &Db, run: &RunId) -> Result<bool> {
    for effect in db.list::<Effect>("WHERE run = ?1", (run,))? {
        let operation = operations::get(db, &effect.operation)?;
        if operation.role == Role::Delivery && effect.state(&operation) != EffectState::Confirmed {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Of its end, or of the latest attempt.
fn reason(db: &Db, operation: &Operation) -> Result<Option<String>> {
    if !operation.is_live() {
        let outcome = operations::outcome(db, operation).ok();
        return Ok(if let Some(Outcome::Failure(failure)) = outcome { Some(failure.message) } else { None });
    }
    let attempts = db.lines(Lines::of(&operation.run).of_kinds(&["attempt_failed"]).newest(100))?;
    Ok(attempts.iter().find_map(|line| match line.record().ok()? {
        Record::AttemptFailed { operation: id, error, .. } if id == operation.id => {
            db.parsed::<Failure>(&error.detail).ok().map(|failure| failure.message)
        }
        _ => None,
    }))
}

pub fn list(db: &Db) -> Result<Vec<OutwardEffect>> {
    let shown = |effect: Effect| {
        let operation = operations::get(db, &effect.operation)?;
        let (state, can_look_up) =
            (effect.state(&operation), effect.doubted && lookup_route(db, &operation)?.is_some());
        let subject = effect.subject.map(|subject| db.text_start(&subject, 300)).transpose()?.flatten();
        Ok(OutwardEffect {
            reason: if state == EffectState::Confirmed { None } else { reason(db, &operation)? },
            operation: operation.id,
            run: effect.run,
            tool: effect.tool,
            subject,
            state,
            t: effect.t,
            settled_by: effect.settled_by,
            can_look_up,
        })
    };
    let others = db.list("WHERE NOT (doubted AND applied IS NULL) ORDER BY operation DESC LIMIT 100", ())?;
    db.list("WHERE doubted AND applied IS NULL ORDER BY operation DESC LIMIT 500", ())?
        .into_iter()
        .chain(others)
        .map(shown)
        .collect()
}
