//! Model calls: their prompts, their attempts and their replies.

use kernel::failure::Origin;
use kernel::model::{AttemptFailure, Meter, Omission, Part, Reply, Stop, proposals, said};
use kernel::program::{Block, ModelCall};
use kernel::record::{Charge, ModelCalled, ModelFailed, ModelReturned, OperationEntered, Prompt};
use kernel::run::{Purpose, Timing};
use store::prelude::*;

use super::hooks::{Calling, Finds, Replied};
use super::settle::{self, cancelled, settle, state_after};
use super::{charges, enter, lifecycle, retries, withdrawal};
use crate::policy::catalogue::{self, Caller};
use crate::state::conversations::omissions;
use crate::state::models::Model;
use crate::state::operations::{self, ModelPlan, Operation, Settled, State};
use crate::state::runs::{self, Run};
use crate::state::settings::Settings;
use crate::state::settings::keys::MODEL_EFFORT;
use crate::state::spending::{self, Reservation};
use crate::state::{conversations, secrets};
use crate::{Action, Cx, Job, ModelInput, ModelJob};

const MAX_BLOCKS: usize = 512;
const MAX_APPENDED: usize = 16;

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
    if let Some(name) = call.must_call.iter().find(|name| !call.tools.contains(name)) {
        fail!(Invalid, "`mustCall` names {name:?}, which is not among the call's `tools`.");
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
        appended: call
            .appended
            .iter()
            .filter_map(|it| output_of(cx, run, it).transpose())
            .collect::<Result<_>>()?,
        tools: cx.put(&run.agent, &tools)?,
        must_call: call.must_call.clone(),
        blocks: call.blocks.iter().map(store).filter_map(Result::transpose).collect::<Result<_>>()?,
        output: call.output.as_ref().map(|schema| cx.put(id, &json(schema))).transpose()?,
        effort: call.effort.or(Settings::load(cx)?.get(&MODEL_EFFORT, &run.scopes())),
        omitted: Vec::new(),
    };
    let entry = (call.purpose == Purpose::Reply).then(|| conversations::await_reply(cx, id)).transpose()?;
    Ok(ModelPlan {
        model: call.model.clone(),
        purpose: call.purpose,
        prompt,
        max_output: call.max_output,
        entry,
        relayed: None,
        tries: None,
    })
}

/// With nothing, the right to read it has been withdrawn.
fn output_of(cx: &Cx, run: &Run, id: &OperationId) -> Result<Option<Locator>> {
    let operation = operations::get(cx, id)?;
    match &operation.result {
        Some(Settled::Output { text, .. })
            if runs::get(cx, &operation.run)?.conversation == run.conversation =>
        {
            Ok(withdrawal::may_show(cx, run, &operation)?.then(|| text.clone()))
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
    withdrawal::review(cx, run)?;
    let omitted =
        [&omissions::all(cx, &run.conversation, &reservation.binding)?[..], on_trial(plan, &name)].concat();
    enter::begin_attempt(cx, &mut operation, |entered| OperationEntered {
        model: Some((name, endpoint.clone())),
        omitted: omitted.clone(),
        ..entered
    })?;
    let target = endpoint.url.as_deref().unwrap_or("the local engine");
    let key = secret
        .map(|name| secrets::release(cx, operation.place(Who::Host), &name, &operation.id, "model", target))
        .transpose()?;
    let input = match &plan.relayed {
        Some(relayed) => ModelInput::Relayed(relayed.ticket.clone()),
        None => ModelInput::Prompt(Prompt { omitted, ..plan.prompt.clone() }),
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
    (reply, meter): (&Reply, &Meter),
    (first_us, took_us): (Option<u64>, u64),
) -> Result<()> {
    let run = runs::get(cx, &operation.run)?;
    let Reply { mut parts, stop, usage, raw_usage, answered_by } = reply.clone();
    let Reservation { binding, model, .. } = spending::reservation(cx, &operation.id)?;
    let charge = charges::settle(cx, &run, &operation.id, usage, meter)?;
    if let Some(failure) = misfit(cx, plan, reply)? {
        let attempt = AttemptFailure::charged(failure);
        return retries::go_on(cx, operation, plan, (&model, &attempt), Some(charge), Some(took_us));
    }
    conversations::mint_call_ids(cx, &run.conversation, &mut parts)?;
    // A reply that comes after a stop is filed, and nothing is built on it.
    let wanted = !operation.stopping && stop != Stop::Partial;
    cx.fire(Replied, |handle| handle(cx, &run, plan, &mut parts, wanted))?;
    if wanted {
        learn(cx, &run, plan, (&model, &binding), stop)?;
    }
    let entry = match plan.entry {
        Some(entry) if wanted => {
            conversations::add_reply(cx, &run.conversation, entry, &binding, &parts, stop != Stop::Complete)?
                .then_some(entry)
        }
        // The person has read these words, so the model's next prompt has them too.
        Some(entry) if operation.stopping && !said(&parts).trim().is_empty() => {
            let words = [Part::Text { text: said(&parts), opaque: None }];
            conversations::add_reply(cx, &run.conversation, entry, conversations::STOPPED, &words, true)
                .map(|_| None)?
        }
        _ => None,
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

/// What this call's attempts at that model leave out, to see whether its vendor then answers.
fn on_trial<'a>(plan: &'a ModelPlan, model: &str) -> &'a [Omission] {
    plan.tries.as_ref().and_then(|tries| tries.of(model)?.omissions.first()).map_or(&[], Vec::as_slice)
}

/// What had to be left out stays out. So does what a vendor's filter has declined, which it would decline in every later turn.
fn learn(cx: &Cx, run: &Run, plan: &ModelPlan, (model, binding): (&str, &str), stop: Stop) -> Result<()> {
    let mut more = on_trial(plan, model).to_vec();
    if let Some(entry) = plan.entry.filter(|_| stop == Stop::Refused) {
        more.push(omissions::after_refusal(cx, &run.conversation, binding, entry)?);
    }
    if more.is_empty() {
        return Ok(());
    }
    omissions::add(cx, &run.conversation, binding, &more)?;
    let text = format!(
        "The model's vendor refused this conversation as it was. From now on it is sent without {}.",
        omissions::words(&more)
    );
    lifecycle::remark(cx, run, &text, false)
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
