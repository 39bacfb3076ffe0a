//! What a step may do with its token.

use kernel::failure::Origin;
use kernel::program::{Continuation, Finish, Next, OperationResult, Request, Source};
use store::prelude::*;

use super::{OpenStep, StepState, context, situation};
use crate::flow::hooks::{Asserting, Finishing, Saving, Stepped};
use crate::flow::{admit, lifecycle, rechecks};
use crate::state::runs::{self, Phase, Run};
use crate::state::{inputs, operations, saved};
use crate::{Cx, Token, refusable};

const MAX_STATE_CHANGES: usize = 64;
const MAX_OUTPUTS: usize = 16;
const MAX_ASSERTIONS: usize = 16;
const MAX_NOTE_BYTES: usize = 4096;

/// Ends an attempt at a step, with its continuation or its failure. `read` names the state that it read.
pub fn complete(cx: &Cx, token: &Token, ending: &Result<Continuation>, read: &[String]) -> Result<()> {
    let step = holder_of(cx, token)?;
    let failure = match ending {
        _ if cx.now > step.deadline => super::overran(),
        Err(failure) => failure.clone(),
        Ok(continuation) => match refusable(cx.atomically(|| commit(cx, &step, continuation, read))?)? {
            Ok(()) => return Ok(()),
            Err(refusal) => {
                Failure::new(Code::Program, format!("The program's continuation was refused. {refusal}"))
                    .by(Origin::Program)
            }
        },
    };
    super::fail(cx, &step, &failure)
}

fn holder_of(cx: &Cx, token: &Token) -> Result<OpenStep> {
    match cx.row::<OpenStep>((&token.step,))? {
        Some(step) if step.state == StepState::Running && step.attempt == token.attempt => Ok(step),
        _ => fail!(Cancelled, "This attempt at the step is over, and can do nothing more."),
    }
}

fn commit(cx: &Cx, step: &OpenStep, continuation: &Continuation, read: &[String]) -> Result<()> {
    let Continuation { state, requests, outputs, remarks, assertions, note, next } = continuation;
    if state.len() > MAX_STATE_CHANGES
        || outputs.len() + remarks.len() > MAX_OUTPUTS
        || assertions.len() > MAX_ASSERTIONS
        || note.as_ref().is_some_and(|note| note.len() > MAX_NOTE_BYTES)
    {
        fail!(
            TooLarge,
            "It may hold {MAX_STATE_CHANGES} state changes, {MAX_OUTPUTS} outputs and remarks, {MAX_ASSERTIONS} assertions, and a note of {MAX_NOTE_BYTES} bytes."
        );
    }
    let run = runs::get(cx, &step.run)?;
    let cause = match next {
        Next::Finish(Finish::Failed(reason)) => passed_on(cx, &run, step, reason)?,
        _ => None,
    };
    cx.remove::<OpenStep>((&step.id,))?;
    cx.fire(Stepped, |handle| handle(cx, &run, &step.program))?;
    let committed = Record::StepCommitted {
        step: step.id.clone(),
        program: step.program.clone(),
        inputs: inputs::consume(cx, &run, &step.id)?,
        read: (!read.is_empty()).then(|| cx.put(&run.conversation, &json(&read))).transpose()?,
        note: note.as_ref().map(|note| cx.put(&run.conversation, note)).transpose()?,
    };
    cx.append(run.place(run.who()), &committed)?;
    for change in state {
        cx.fire(Saving, |check| check(cx, &run, change))?;
        saved::write(cx, &run, change)?;
    }
    assertions.iter().try_for_each(|assertion| cx.fire(Asserting, |keep| keep(cx, &run, assertion)))?;
    remarks.iter().try_for_each(|text| lifecycle::remark(cx, &run, text, false))?;
    outputs.iter().try_for_each(|text| lifecycle::output(cx, &run, text))?;
    admit::admit_batch(cx, &run, (&step.id, step.admitted), requests)?;
    match cause {
        Some(failure) => lifecycle::end_by(cx, &run, Completion::Failed, &failure),
        None => go_on(cx, &run, step, next),
    }
}

/// A program that gives up in the words of a failure that it was given passes on that failure's code and remedy.
fn passed_on(cx: &Cx, run: &Run, step: &OpenStep, reason: &str) -> Result<Option<Failure>> {
    for input in inputs::of_step(cx, run, &step.id)? {
        if let inputs::Body::Result(operation) = &input.body
            && let kernel::program::Outcome::Failure(failure) =
                operations::outcome(cx, &operations::get(cx, operation)?)?
            && reason.contains(&failure.message)
        {
            return Ok(Some(failure.reworded(reason)));
        }
    }
    Ok(None)
}

fn go_on(cx: &Cx, run: &Run, step: &OpenStep, next: &Next) -> Result<()> {
    // A message that came during the step is read before the run waits or finishes.
    let unread = inputs::unread_messages(cx, &run.id)? > 0;
    let phase = match next {
        Next::Wait(names) => {
            let pending = operations::await_all(cx, run, &step.id, names)?;
            if pending && !unread { Phase::Waiting } else { Phase::Ready }
        }
        Next::Finish(Finish::Failed(reason)) => {
            return lifecycle::end(cx, run, Completion::Failed, Some(reason));
        }
        _ if unread => Phase::Ready,
        Next::Listen(Source::Message) => Phase::Listening,
        Next::Finish(Finish::Refused(reason)) => return crate::flow::requests::refuse(cx, run, reason),
        Next::Finish(Finish::Done) => {
            if let Some(live) = operations::live_in(cx, &run.id)?.iter().find(|live| live.role.is_work()) {
                fail!(
                    Conflict,
                    "A run cannot finish as done while {:?} is in flight. Wait for it first.",
                    live.key
                );
            }
            let taken = cx.any(Finishing, |take| take(cx, run))?;
            return if taken { Ok(()) } else { lifecycle::end(cx, run, Completion::Done, None) };
        }
    };
    runs::set_phase(cx, &run.id, phase)
}

/// Admits an operation while the step runs. It outlives the step, and a retry of the step finds it again.
pub fn admit_now(cx: &Cx, token: &Token, request: &Request) -> Result<OperationId> {
    let step = holder_of(cx, token)?;
    if cx.now > step.deadline {
        return Err(super::overran());
    }
    let run = runs::get(cx, &step.run)?;
    cx.save(OpenStep { admitted: true, ..step.clone() })?;
    admit::admit_batch(cx, &run, (&step.id, true), std::slice::from_ref(request))?;
    Ok(operations::resolve(cx, &run, &step.id, &request.key)?.id)
}

pub fn situation(cx: &Cx, token: &Token) -> Result<kernel::program::Situation> {
    situation::of(cx, &runs::get(cx, &holder_of(cx, token)?.run)?)
}

/// The result of an operation of this run, if it has one yet.
pub fn await_result(cx: &Cx, token: &Token, operation: &OperationId) -> Result<Option<OperationResult>> {
    let step = holder_of(cx, token)?;
    let run = runs::get(cx, &step.run)?;
    let operation = operations::resolve(cx, &run, &step.id, &operation.0)?;
    if rechecks::is_pending(cx, &run, &operation.id)? {
        return Ok(None);
    }
    let changed = match inputs::take(cx, &run, &step.id, &operation.id)? {
        Some(inputs::Body::Rechecked { changed, .. }) => Some(changed),
        _ => None,
    };
    context::result(cx, &run, &operation, changed).map(Some)
}
