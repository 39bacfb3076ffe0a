//! Model calls: their prompts, attempts, retries and charges.

use kernel::failure::Origin;
use kernel::model::{AttemptFailure, Reply, Stop, proposals, said};
use kernel::program::{Block, ModelCall};
use kernel::record::{Charge, ModelCalled, ModelFailed, ModelReturned, OperationEntered, Prompt};
use kernel::run::{Purpose, Timing};
use store::prelude::*;

use super::hooks::{Calling, Finds, Replied};
use super::settle::{self, cancelled, settle, state_after};
use super::{charges, enter};
use crate::policy::candidates;
use crate::policy::catalogue::{self, Caller};
use crate::state::models::Model;
use crate::state::operations::{self, ModelPlan, Operation, Plan, Settled, State};
use crate::state::runs::{self, Run};
use crate::state::settings::Settings;
use crate::state::settings::keys::MODEL_EFFORT;
use crate::state::spending::{self, Reservation};
use crate::state::{conversations, secrets};
use crate::{Action, Cx, Job, ModelInput, ModelJob};

const MAX_BLOCKS: usize = 512;
const MAX_APPENDED: usize = 16;
const FIRST_BACKOFF_MS: u64 = 500;
const MAX_BACKOFF_MS: u64 = 60_000;

pub(super) fn plan(cx: &Cx, run: &Run, call: &ModelCall) -> Result<ModelPlan> {
    let (id, length) = (&run.conversation, conversations::length(cx, &run.conversation)?);
    if !(1..=MAX_BLOCKS).contains(&call.blocks.len()) {
        fail!(Invalid, "A model call has 1 to {MAX_BLOCKS} blocks.");
    }
    if call.appended.len() > MAX_APPENDED {
        fail!(Invalid, "A model call appends at most {MAX_APPENDED} outputs.");
    }
    if call.purpose.is_audio() && !run.direct {
        fail!(Invalid, "Only the host asks for a transcript or for speech.");
    }
    let mut recalled = Vec::new();
    let store = |block: &Block<String>| match *block {
        Block::Entries { from, to } | Block::Brief { from, to } | Block::Excerpt { from, to, .. }
            if from > to || to > length =>
        {
            fail!(
                Invalid,
                "The conversation has {length} entries, so a block cannot run from {from} to {to}."
            )
        }
        Block::Entries { from, to } => Ok(Some(Block::Entries { from, to })),
        Block::Brief { from, to } => Ok(Some(Block::Brief { from, to })),
        Block::Excerpt { from, to, bytes } => Ok(Some(Block::Excerpt { from, to, bytes })),
        Block::Text(ref text) => cx.put(id, text).map(Block::Text).map(Some),
        Block::Found(ref search) => {
            let text = cx.ask(Finds, |find| find(cx, run, search, &mut recalled))?;
            text.map(|text| cx.put(id, &text).map(Block::Text)).transpose()
        }
    };
    call.output.as_ref().map(validator).transpose()?;
    let tools = cx.kept((&run.mind, &call.tools), || {
        let each =
            call.tools.iter().map(|name| Ok(catalogue::find_for(cx, run, name, Caller::Model)?.on_offer()));
        Ok(json(&each.collect::<Result<Vec<_>>>()?))
    })?;
    let prompt = Prompt {
        conversation: id.clone(),
        instructions: cx.put(id, &call.instructions)?,
        appended: call.appended.iter().map(|it| output_of(cx, id, it)).collect::<Result<_>>()?,
        tools: cx.put(&run.agent, &tools)?,
        blocks: call.blocks.iter().map(store).filter_map(Result::transpose).collect::<Result<_>>()?,
        output: call.output.as_ref().map(|schema| cx.put(id, &json(schema))).transpose()?,
        effort: call.effort.or(Settings::load(cx)?.get(&MODEL_EFFORT, &run.scopes())),
    };
    let entry = (call.purpose == Purpose::Reply).then(|| conversations::await_reply(cx, id)).transpose()?;
    Ok(ModelPlan {
        model: call.model.clone(),
        purpose: call.purpose,
        prompt,
        max_output: call.max_output,
        entry,
        relayed: None,
    })
}

fn output_of(cx: &Cx, conversation: &ConversationId, id: &OperationId) -> Result<Locator> {
    match operations::get(cx, id)? {
        Operation { run, result: Some(Settled::Output { text, .. }), .. }
            if runs::get(cx, &run)?.conversation == *conversation =>
        {
            Ok(text)
        }
        _ => fail!(
            Invalid,
            "{id} is no call of this conversation that has an output, so it cannot be appended."
        ),
    }
}

pub(super) fn enter(
    cx: &Cx,
    run: &Run,
    mut operation: Operation,
    plan: &ModelPlan,
    (model, reservation): (Model, Reservation),
) -> Result<()> {
    let Model { name, mut endpoint, secret, .. } = model;
    endpoint.tools = plan.relayed.as_ref().and_then(|relayed| relayed.style).unwrap_or(endpoint.tools);
    if operation.attempts == 0 {
        for block in &plan.prompt.blocks {
            if let Block::Entries { from, to } | Block::Brief { from, to } | Block::Excerpt { from, to, .. } =
                *block
            {
                conversations::seal(cx, &run.conversation, from, to)?;
            }
        }
        operation.turn = runs::change(cx, &run.id, |run| run.turns += 1)?.turns;
        let called = ModelCalled {
            operation: operation.id.clone(),
            model: name.clone(),
            purpose: plan.purpose,
            prompt: plan.prompt.clone(),
        };
        cx.append(operation.place(run.who()), &Record::ModelCalled(called))?;
    }
    spending::reserve(cx, &reservation)?;
    enter::begin_attempt(cx, &mut operation, |entered| OperationEntered {
        model: Some((name, endpoint.clone())),
        ..entered
    })?;
    let target = endpoint.url.as_deref().unwrap_or("the local engine");
    let key = secret
        .map(|name| secrets::release(cx, operation.place(Who::Host), &name, &operation.id, "model", target))
        .transpose()?;
    let input = match &plan.relayed {
        Some(relayed) => ModelInput::Relayed(relayed.ticket.clone()),
        None => ModelInput::Prompt(plan.prompt.clone()),
    };
    let mut dispatch =
        enter::dispatch_of(cx, run, operation, Job::Model(Box::new(ModelJob { endpoint, key, input })))?;
    cx.fire(Calling, |handle| handle(cx, run, plan, &mut dispatch))
        .map(|()| cx.act(Action::Dispatch(dispatch)))
}

pub(super) fn returned(
    cx: &Cx,
    operation: &Operation,
    plan: &ModelPlan,
    reply: &Reply,
    (first_us, took_us): (Option<u64>, u64),
) -> Result<()> {
    let run = runs::get(cx, &operation.run)?;
    let Reply { mut parts, stop, usage, raw_usage, answered_by } = reply.clone();
    let binding = spending::reservation(cx, &operation.id)?.binding;
    let charge = charges::settle(cx, &run, &operation.id, usage)?;
    if let Some(failure) = misfit(cx, plan, reply)? {
        let attempt = AttemptFailure { failure, retry_after_ms: None, rejected: false };
        return retry_or_fail(cx, operation, plan, &attempt, Some(charge), Timing::Measured);
    }
    conversations::mint_call_ids(cx, &run.conversation, &mut parts)?;
    // A reply that comes after a stop is filed, and nothing is built on it.
    let wanted = !operation.stopping && stop != Stop::Partial;
    cx.fire(Replied, |handle| handle(cx, &run, plan, &mut parts, wanted))?;
    let entry = match plan.entry.filter(|_| wanted) {
        Some(entry) => {
            conversations::add_reply(cx, &run.conversation, entry, &binding, &parts, stop != Stop::Complete)?
                .then_some(entry)
        }
        None => None,
    };
    let (parts, used) = (cx.put(&run.conversation, &json(&parts))?, charge.usage);
    let (id, attempt) = (operation.id.clone(), operation.attempts);
    let returned = ModelReturned {
        operation: id,
        attempt,
        parts: parts.clone(),
        stop,
        answered_by,
        raw_usage,
        charge,
        first_us,
        took_us,
    };
    let seq = cx.append(operation.place(Who::Host), &Record::ModelReturned(returned))?;
    if wanted {
        return settle(cx, operation, State::Succeeded, Settled::Reply { parts, stop, used, entry }, seq);
    }
    settle(
        cx,
        operation,
        State::Cancelled,
        Settled::Failure(cx.fault(&run.conversation, &cancelled())?.detail),
        seq,
    )
}

fn validator(schema: &Value) -> Result<jsonschema::Validator> {
    jsonschema::validator_for(schema)
        .map_err(|error| Failure::new(Code::Invalid, format!("`output` is not a JSON Schema: {error}.")))
}

/// Not every server keeps to an output schema, so a finished answer is checked against it.
fn misfit(cx: &Cx, plan: &ModelPlan, reply: &Reply) -> Result<Option<Failure>> {
    let finished = reply.stop == Stop::Complete && proposals(&reply.parts).next().is_none();
    let Some(schema) = plan.prompt.output.as_ref().filter(|_| finished) else { return Ok(None) };
    let why = match serde_json::from_str(&said(&reply.parts)) {
        Ok(answer) => {
            validator(&cx.parsed(schema)?)?.validate(&answer).err().map(|error| error.masked().to_string())
        }
        Err(error) => Some(error.to_string()),
    };
    let message = |why| format!("The reply does not meet its schema ({why}); try again, or another model.");
    Ok(why.map(|why| Failure::new(Code::ModelBroken, message(why)).by(Origin::Model).retryable()))
}

pub(super) fn attempt_failed(
    cx: &Cx,
    operation: &Operation,
    plan: &ModelPlan,
    attempt: &AttemptFailure,
    timing: Timing,
) -> Result<()> {
    let run = runs::get(cx, &operation.run)?;
    let charge = match attempt.rejected {
        true => charges::release(cx, &run, &operation.id).map(|()| None)?,
        false => Some(charges::settle(cx, &run, &operation.id, None)?),
    };
    retry_or_fail(cx, operation, plan, attempt, charge, timing)
}

fn retry_or_fail(
    cx: &Cx,
    operation: &Operation,
    plan: &ModelPlan,
    attempt: &AttemptFailure,
    charge: Option<Charge>,
    timing: Timing,
) -> Result<()> {
    let (names, each) = candidates::in_order(&Settings::load(cx)?, &runs::get(cx, &operation.run)?, plan);
    if let [_, fallback] = &names[..]
        && operation.attempts <= each
        && !operation.stopping
        && matches!(attempt.failure.code, Code::ModelKey | Code::ModelUnknown | Code::ModelRejected)
    {
        // Asking this model again cannot help, so the attempts that are left go to the fallback.
        let plan = Plan::Model(ModelPlan { model: Some(fallback.clone()), ..plan.clone() });
        operations::change(cx, &operation.id, |it| it.plan = plan)?;
        return failed(cx, operation, &attempt.failure, charge, Some(cx.now), timing);
    }
    let again =
        attempt.failure.retry && !operation.stopping && operation.attempts < each * names.len() as u32;
    let wait = match operation.attempts % each {
        // The next attempt goes to the fallback, which has asked for no wait.
        0 => 0,
        tried => attempt
            .retry_after_ms
            .unwrap_or(0)
            .max((FIRST_BACKOFF_MS << (tried - 1).min(16)).min(MAX_BACKOFF_MS)),
    };
    let retry_at = again.then(|| cx.now.saturating_add_unsigned(wait));
    failed(cx, operation, &attempt.failure, charge, retry_at, timing)
}

pub(super) fn failed(
    cx: &Cx,
    operation: &Operation,
    failure: &Failure,
    charge: Option<Charge>,
    retry_at: Option<Millis>,
    timing: Timing,
) -> Result<()> {
    let error = cx.fault(&runs::get(cx, &operation.run)?.conversation, failure)?;
    let failed = ModelFailed {
        operation: operation.id.clone(),
        attempt: operation.attempts,
        error: error.clone(),
        charge,
        retry_at,
        timing,
    };
    let seq = cx.append(operation.place(Who::Host), &Record::ModelFailed(failed))?;
    match retry_at {
        Some(at) => settle::retry_at(cx, &operation.id, at),
        None if operation.stopping => settle(
            cx,
            operation,
            State::Cancelled,
            Settled::Failure(cx.fault(&operation.agent, &cancelled())?.detail),
            seq,
        ),
        None => settle(cx, operation, state_after(failure), Settled::Failure(error.detail), seq),
    }
}
