//! Asking the owner. An approval covers the needs that it showed, for the one operation that it showed
//! or for its family of runs.

use kernel::authority::{Decision, Question, Terms};
use store::prelude::*;

use super::hooks::{Asking, Showing};
use super::{admit, settle};
use crate::policy::catalogue::{self, Caller};
use crate::policy::ruling;
use crate::state::grants;
use crate::state::operations::{self, Operation, Plan};
use crate::state::runs::{self, family};
use crate::{Cx, Facts, refusable};

/// A question that comes up after an earlier one was allowed is asked together with it.
pub(super) fn request(cx: &Cx, operation: &Operation, mut questions: Vec<Question>) -> Result<()> {
    questions
        .extend(ruling::allowed(cx, &operation.id)?.into_iter().map(|need| Question { need, marked: false }));
    if !operation.role.is_message() {
        let approval = describe(cx, cx.facts, (operation.id.clone(), questions.clone(), cx.now))?;
        cx.fire(Asking, |handle| handle(cx, &approval))?;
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
        fail!(NotFound => Remedy::See(Things::Approvals), "{id} is not waiting for approval.");
    };
    let operation = operations::get(cx, id)?;
    let run = runs::get(cx, &operation.run)?;
    cx.run("UPDATE approvals SET allowed = true WHERE operation = ?1", (id,))?;
    cx.append(
        operation.place(Who::Person),
        &Record::ApprovalResolved { operation: id.clone(), decision: Some(decision) },
    )?;
    if decision == Decision::Deny {
        return settle::refuse(cx, &operation, denial(&questions));
    }
    // A message may still wait after its family has ended.
    if decision == Decision::AllowForRun
        && !family::active_within(cx, &Scope::Run(run.root().clone()))?.is_empty()
    {
        for Question { need, .. } in &questions {
            cx.run("INSERT INTO run_approvals VALUES (?1, ?2) ON CONFLICT DO NOTHING", (run.root(), need))?;
        }
    }
    for Question { need, marked } in questions.into_iter().filter(|_| decision == Decision::AllowAlways) {
        let (object, purpose) = match ruling::as_shown(cx, &operation, &need)? {
            Some((object, words)) => (object, format!("Allowed always: {words:.200}")),
            None => (need.object.clone(), "Allowed always, when asked".into()),
        };
        for holder in ruling::askers(cx, &run, &operation, &need)? {
            let terms =
                Terms { when_marked: marked, ..Terms::allowing(holder, Need::new(need.right, &object)) };
            grants::insert(cx, terms, Some(&purpose), None)?;
        }
    }
    operations::release_hold(cx, id)?;
    if decision == Decision::AllowOnce { Ok(()) } else { reconsider(cx) }
}

fn denial(questions: &[Question]) -> Failure {
    let instead = match questions.iter().any(|it| it.marked && it.need.right == Right::Fetch) {
        true => {
            "An address from a message, a page or a search result can be read without asking, if you copy it exactly and add no headers."
        }
        false => "Go on without it, or say in your reply what you need and why.",
    };
    Failure::new(
        Code::Denied,
        format!("The owner denied this, so it was not done. Do not try it another way. {instead}"),
    )
}

/// Called when the last run of a family ends.
pub(super) fn forget_family(cx: &Cx, root: &RunId) -> Result<()> {
    cx.run("DELETE FROM run_approvals WHERE root = ?1", (root,)).map(drop)
}

/// Called when grants change. What they now allow, or no longer would, goes back to the gate unasked.
pub(super) fn reconsider(cx: &Cx) -> Result<()> {
    for id in cx.column("SELECT operation FROM approvals WHERE NOT allowed ORDER BY t", ())? {
        let operation = operations::get(cx, &id)?;
        if !admit::permit(cx, &runs::get(cx, &operation.run)?, &operation)?
            .is_ok_and(|it| !it.questions.is_empty())
        {
            close(cx, &operation)?;
            operations::release_hold(cx, &id)?;
        }
    }
    Ok(())
}

/// Called when an operation settles.
pub(super) fn close(cx: &Cx, operation: &Operation) -> Result<()> {
    let close = "DELETE FROM approvals WHERE operation = ?1 RETURNING allowed";
    if cx.has_rows("approvals")? && cx.value(close, (&operation.id,))? == Some(false) {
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
            let render = refusable(catalogue::find(db, facts, &plan.capability, Caller::Owner))?
                .map_or(kernel::capability::RenderIntent::Generic, |tool| tool.descriptor().render);
            (plan.capability.clone(), render, db.text(&plan.arguments)?)
        }
        Plan::Model(plan) => {
            ("model".into(), kernel::capability::RenderIntent::Generic, store::sql::json(&plan.prompt))
        }
    };
    let run = runs::get(db, &operation.run)?;
    let ancestors = run.ancestors().cloned().collect();
    let (own_address, check) = (None, operation.tool().is_some_and(|plan| !plan.later.is_empty()));
    let mut approval = wire::Approval {
        operation: id,
        run: run.id,
        ancestors,
        tool,
        render,
        arguments,
        questions,
        own_address,
        check,
        t,
    };
    facts.registry.all(Showing).iter().try_for_each(|add| add(db, facts, &operation, &mut approval))?;
    Ok(approval)
}

pub fn pending(db: &Db, facts: &Facts) -> Result<Vec<wire::Approval>> {
    db.all("SELECT operation, questions, t FROM approvals WHERE NOT allowed ORDER BY t LIMIT 100", ())?
        .into_iter()
        .map(|row| describe(db, facts, row))
        .collect()
}
