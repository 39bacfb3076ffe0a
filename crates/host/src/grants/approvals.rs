//! Asking the owner. An approval covers the needs that it showed, for the one operation that it showed.

use kernel::authority::{Decision, Mode, Need, Question, Right, Terms};
use kernel::record::Record;
use kernel::run::Who;
use kernel::{Code, Failure, Millis, OperationId, fail};
use store::Db;

use super::ruling;
use crate::catalogue::Caller;
use crate::cx::refusable;
use crate::operations::{self, Operation, Plan};
use crate::{Cx, Facts, Result, runs};

/// A question that comes up after an earlier one was allowed is asked together with it.
pub(crate) fn request(cx: &Cx, operation: &Operation, mut questions: Vec<Question>) -> Result<()> {
    questions.extend(allowed(cx, &operation.id)?.into_iter().map(|need| Question { need, marked: false }));
    if !operation.role.is_message() {
        crate::channels::outbound::ask_owner(
            cx,
            &describe(cx, cx.facts, (operation.id.clone(), questions.clone(), cx.now))?,
        )?;
    }
    cx.run("DELETE FROM approvals WHERE operation = ?1", (&operation.id,))?;
    cx.run("INSERT INTO approvals VALUES (?1, ?2, ?3, false)", (&operation.id, &questions, cx.now))?;
    cx.append(
        operation.place(Who::Host),
        &Record::ApprovalRequested { operation: operation.id.clone(), questions },
    )
    .map(drop)
}

pub fn decide(cx: &Cx, id: &OperationId, decision: Decision) -> Result<()> {
    let Some(questions) = cx.value::<Vec<Question>>(
        "SELECT questions FROM approvals WHERE operation = ?1 AND NOT allowed",
        (id,),
    )?
    else {
        fail!(NotFound, "{id} is not waiting for approval. `abide approvals` shows what is.");
    };
    let operation = operations::get(cx, id)?;
    cx.run("UPDATE approvals SET allowed = true WHERE operation = ?1", (id,))?;
    cx.append(
        operation.place(Who::Person),
        &Record::ApprovalResolved { operation: id.clone(), decision: Some(decision) },
    )?;
    if decision == Decision::Deny {
        let denied = Failure::new(
            Code::Denied,
            "The owner denied this, so it was not done. Do not try it another way.",
        );
        return operations::refuse(cx, &operation, denied);
    }
    for Question { need, marked } in questions.into_iter().filter(|_| decision == Decision::AllowAlways) {
        // Allowing writes for good must not also let outside text change the standing instructions.
        let object = if need.right == Right::Write && !marked { "*" } else { &need.object };
        for holder in ruling::askers(cx, &runs::get(cx, &operation.run)?, &need)? {
            let terms = Terms {
                holder,
                right: need.right,
                object: object.into(),
                mode: Mode::Allow,
                when_marked: marked,
                until: None,
            };
            super::insert(cx, terms, Some("Allowed always, when asked"), None)?;
        }
    }
    operations::release_hold(cx, id)?;
    if decision == Decision::AllowAlways { reconsider(cx) } else { Ok(()) }
}

/// Called when grants change. What they now allow, or no longer would, goes back to the gate unasked.
pub(super) fn reconsider(cx: &Cx) -> Result<()> {
    let waiting = "SELECT operation, questions FROM approvals WHERE NOT allowed ORDER BY t";
    for (id, questions) in cx.all::<(OperationId, Vec<Question>)>(waiting, ())? {
        let operation = operations::get(cx, &id)?;
        let needs = match &operation.plan {
            Plan::Tool(plan) => plan.needs.clone(),
            Plan::Model(_) => questions.into_iter().map(|question| question.need).collect(),
        };
        let run = runs::get(cx, &operation.run)?;
        let needs = operations::inner::needs_of_agent(cx, &operation, needs);
        let ruling = refusable(needs.and_then(|needs| ruling::rule(cx, &run, &id, &needs)))?;
        if !ruling.is_ok_and(|ruling| !ruling.questions.is_empty()) {
            close(cx, &operation)?;
            operations::release_hold(cx, &id)?;
        }
    }
    Ok(())
}

pub(super) fn allowed(db: &Db, operation: &OperationId) -> Result<Vec<Need>> {
    let questions: Option<Vec<Question>> =
        db.value("SELECT questions FROM approvals WHERE operation = ?1 AND allowed", (operation,))?;
    Ok(questions.into_iter().flatten().map(|question| question.need).collect())
}

/// Called when an operation settles.
pub(crate) fn close(cx: &Cx, operation: &Operation) -> Result<()> {
    if cx.value("DELETE FROM approvals WHERE operation = ?1 RETURNING allowed", (&operation.id,))?
        == Some(false)
    {
        cx.append(
            operation.place(Who::Host),
            &Record::ApprovalResolved { operation: operation.id.clone(), decision: None },
        )?;
    }
    Ok(())
}

fn describe(
    db: &Db,
    facts: &Facts,
    (id, questions, t): (OperationId, Vec<Question>, Millis),
) -> Result<wire::Approval> {
    let operation = operations::get(db, &id)?;
    let (tool, render, arguments) = match &operation.plan {
        Plan::Tool(plan) => {
            let render = refusable(facts.catalogue.find(db, &plan.capability, Caller::Owner))?
                .map_or(kernel::capability::RenderIntent::Generic, |tool| tool.descriptor().render);
            (plan.capability.clone(), render, db.text(&plan.arguments)?)
        }
        Plan::Model(plan) => {
            ("model".into(), kernel::capability::RenderIntent::Generic, store::sql::json(&plan.prompt))
        }
    };
    let ancestors = runs::get(db, &operation.run)?.ancestors().cloned().collect();
    Ok(wire::Approval { operation: id, run: operation.run, ancestors, tool, render, arguments, questions, t })
}

pub fn pending(db: &Db, facts: &Facts) -> Result<Vec<wire::Approval>> {
    db.all("SELECT operation, questions, t FROM approvals WHERE NOT allowed ORDER BY t LIMIT 100", ())?
        .into_iter()
        .map(|row| describe(db, facts, row))
        .collect()
}
