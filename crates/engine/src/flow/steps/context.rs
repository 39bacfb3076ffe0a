//! What a step is told.

use kernel::model::ToolStyle;
use kernel::program::{
    AgentContext, Context, ConversationContext, Input, ModelContext, OperationResult, Outcome, ToolContext,
};
use store::prelude::*;

use crate::flow::hooks::{Briefing, Events};
use crate::flow::{rechecks, withdrawal};
use crate::policy::acceptance;
use crate::policy::catalogue::{self, Caller, names};
use crate::state::inputs::{self, Body, Pending};
use crate::state::operations::{self, Operation, Role};
use crate::state::runs::Run;
use crate::state::settings::Settings;
use crate::state::settings::keys::{MODEL_COMPACT_TOKENS, MODEL_DEFAULT};
use crate::state::{agents, conversations, minds, models, people};
use crate::{Cx, Token};

pub(super) fn of(cx: &Cx, run: &Run, token: &Token, deadline: Millis, program: &str) -> Result<Context> {
    let (settings, live) = (Settings::load(cx)?, operations::live_in(cx, &run.id)?);
    let ids = |role: Role| {
        let mut ids = Vec::new();
        for id in live.iter().filter(|operation| operation.role == role).map(Operation::known_as) {
            if !ids.contains(&id) {
                ids.push(id);
            }
        }
        ids
    };
    let agent = agents::get(cx, &run.agent)?;
    let conversation = conversations::get(cx, &run.conversation)?;
    let instructions: Result<Vec<String>> =
        agents::told(cx, run)?.iter().chain(&conversation.instructions).map(|text| cx.text(text)).collect();

    let model = settings.get(&MODEL_DEFAULT, &run.scopes()).map(|name| models::get(cx, &name)).transpose()?;
    let tools = catalogue::offered(cx.facts, Caller::Model).map(|listed| listed.descriptor());
    let mut context = Context {
        step: token.step.clone(),
        attempt: token.attempt,
        now: cx.now,
        deadline,
        agent: AgentContext {
            id: agent.id,
            name: agent.name,
            instructions: instructions?.join("\n\n").trim().into(),
        },
        mind: run.mind.clone(),
        address: run.address.clone(),
        others: minds::others(cx, &run.mind)?,
        run: run.id.clone(),
        request: run.request.clone(),
        conversation: ConversationContext {
            length: conversations::length(cx, &conversation.id)?,
            id: conversation.id,
            began: conversation.began,
            withdrawals: withdrawal::review(cx, run)?,
        },
        program: program.into(),
        model: model.map(|model| ModelContext {
            name: model.name,
            context_tokens: model.endpoint.context_tokens,
            max_output: model.endpoint.max_output,
            native_tools: model.endpoint.tools == ToolStyle::Native,
            compact_tokens: settings.get(&MODEL_COMPACT_TOKENS, &run.scopes()),
        }),
        tools: tools
            .map(|tool| ToolContext { name: tool.name.clone(), always: tool.offer == Offer::Always })
            .collect(),
        servers: Vec::new(),
        skills: Vec::new(),
        inputs: inputs::of_step(cx, run, &token.step)?
            .into_iter()
            .map(|it| input(cx, run, it))
            .collect::<Result<_>>()?,
        in_flight: ids(Role::Call),
        background: ids(Role::Background),
        episode: run.episode.clone(),
        calls_left: acceptance::calls_left(&settings, run),
        concerns: Vec::new(),
        awaiting: None,
        delegating: false,
        remembers: false,
        guests: run.guests.iter().map(|guest| people::name_of(cx, Some(guest))).collect::<Result<_>>()?,
        question: None,
    };
    cx.fire(Briefing, |add| add(cx, run, &mut context)).map(|()| context)
}

fn input(cx: &Cx, run: &Run, Pending { body, entry, .. }: Pending) -> Result<Input> {
    let (entry, event) =
        (entry.unwrap_or(0), |seq| cx.ask(Events, |read| read(cx, seq).map(Some)).transpose());
    Ok(match body {
        Body::Message { text, from } => Input::Message { text: cx.text(&text)?, from, entry },
        Body::Events { events, .. } => {
            Input::Events { events: events.into_iter().filter_map(event).collect::<Result<_>>()?, entry }
        }
        Body::Compact => Input::Compact,
        Body::Result(operation) => Input::Result(result(cx, run, &operations::get(cx, &operation)?, None)?),
        Body::Rechecked { operation, changed } => {
            Input::Result(result(cx, run, &operations::get(cx, &operation)?, Some(changed))?)
        }
    })
}

/// A settled operation, as a program sees it.
pub(super) fn result(
    cx: &Cx,
    run: &Run,
    operation: &Operation,
    changed: Option<rechecks::Pairs>,
) -> Result<OperationResult> {
    let mut outcome = operations::outcome(cx, operation)?;
    if let Outcome::Reply { proposals, .. } = &mut outcome {
        for call in proposals {
            call.name = names::own(&call.name).into();
            let tool = catalogue::find_for(cx, run, catalogue::meant(cx, run, &call.name), Caller::Model);
            call.effect = tool.ok().map(|tool| tool.descriptor().effect.clone());
        }
    }
    let changed = changed.map(|pairs| rechecks::described(cx, pairs)).transpose()?;
    Ok(OperationResult { operation: operation.id.clone(), key: operation.key.clone(), outcome, changed })
}
