//! Asking the owner. An approval covers the needs that it showed, for the one operation that it showed
//! or for its family of runs.

use kernel::authority::{Decision, Mode, Need, Question, Right, Terms};
use kernel::record::Record;
use kernel::run::Who;
use kernel::{Code, Failure, Millis, OperationId, RunId, Scope, fail};
use store::Db;

use super::{checks, marks, ruling};
use crate::catalogue::Caller;
use crate::cx::refusable;
use crate::operations::{self, Operation, Plan};
use crate::runs::Run;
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
    let run = runs::get(cx, &operation.run)?;
    cx.run("UPDATE approvals SET allowed = true WHERE operation = ?1", (id,))?;
    cx.append(
        operation.place(Who::Person),
        &Record::ApprovalResolved { operation: id.clone(), decision: Some(decision) },
    )?;
    if decision == Decision::Deny {
        return operations::refuse(cx, &operation, denial(&questions));
    }
    // A message may still wait after its family has ended.
    if decision == Decision::AllowForRun
        && !runs::active_within(cx, &Scope::Run(run.root().clone()))?.is_empty()
    {
        for Question { need, .. } in &questions {
            cx.run("INSERT INTO run_approvals VALUES (?1, ?2) ON CONFLICT DO NOTHING", (run.root(), need))?;
        }
    }
    for Question { need, marked } in questions.into_iter().filter(|_| decision == Decision::AllowAlways) {
        // Allowing writes for good must not also let outside text change the standing instructions.
        let object = if need.right == Right::Write && !marked { "*" } else { &need.object };
        for holder in ruling::askers(cx, &run, &operation, &need)? {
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

/// Whether the owner has already said yes to this need: for this call, for its family, or for its check.
pub(super) fn covers(db: &Db, run: &Run, operation: &Operation, need: &Need) -> Result<bool> {
    if allowed(db, &operation.id)?.contains(need) {
        return Ok(true);
    }
    if checks::may_need(need) {
        // A check outlasts the run, so each one is shown to the owner.
        if checks::is_made_by(db, operation)? {
            return Ok(false);
        }
        if checks::fired_by(db, run, operation)?.is_some_and(|source| source.check_approved) {
            return Ok(true);
        }
    }
    db.exists("SELECT 1 FROM run_approvals WHERE root = ?1 AND need = ?2", (run.root(), need))
}

/// Called when the last run of a family ends.
pub(crate) fn forget_family(cx: &Cx, root: &RunId) -> Result<()> {
    cx.run("DELETE FROM run_approvals WHERE root = ?1", (root,)).map(drop)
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
        let ruling = refusable(needs.and_then(|needs| ruling::rule(cx, &run, &operation, &needs)))?;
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
    match cx.value("DELETE FROM approvals WHERE operation = ?1 RETURNING allowed", (&operation.id,))? {
        Some(true) => checks::approve(cx, &runs::get(cx, &operation.run)?, operation),
        Some(false) => {
            let unanswered = Record::ApprovalResolved { operation: operation.id.clone(), decision: None };
            cx.append(operation.place(Who::Host), &unanswered).map(drop)
        }
        None => Ok(()),
    }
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
    let run = runs::get(db, &operation.run)?;
    let ancestors = run.ancestors().cloned().collect();
    let doubted = questions.iter().any(|it| it.marked && it.need.right == Right::Fetch);
    let own_address = marks::plain_read(db, &operation)?.filter(|_| doubted).map(String::from);
    let check = checks::is_made_by(db, &operation)? || checks::fired_by(db, &run, &operation)?.is_some();
    Ok(wire::Approval {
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
    })
}

pub fn pending(db: &Db, facts: &Facts) -> Result<Vec<wire::Approval>> {
    db.all("SELECT operation, questions, t FROM approvals WHERE NOT allowed ORDER BY t LIMIT 100", ())?
        .into_iter()
        .map(|row| describe(db, facts, row))
        .collect()
}
