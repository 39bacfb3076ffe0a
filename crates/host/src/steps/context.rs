//! What a step is told.

use kernel::Millis;
use kernel::capability::{Contract, Offer};
use kernel::model::ToolStyle;
use kernel::program::{AgentContext, Context, ConversationContext, ModelContext, ToolContext};

use crate::catalogue::Caller;
use crate::operations::Role;
use crate::runs::Run;
use crate::settings::Settings;
use crate::{
    Cx, Result, Token, agents, concerns, conversations, delegation, inputs, minds, models, operations,
    questions, requests, signals,
};

pub(super) fn of(cx: &Cx, run: &Run, token: &Token, deadline: Millis, program: &str) -> Result<Context> {
    let (settings, live) = (Settings::load(cx)?, operations::live_in(cx, &run.id)?);
    let ids = |role: Role| {
        live.iter().filter(|operation| operation.role == role).map(|operation| operation.id.clone()).collect()
    };
    let agent = agents::get(cx, &run.agent)?;
    let own = minds::get(cx, &run.mind)?.instructions;
    let instructions: Result<Vec<String>> =
        [agent.instructions].iter().chain(&own).map(|text| cx.text(text)).collect();
    // What the agent has on its mind is not for others to read, nor part of a delegate's task.
    let private = run.parent().is_none() && run.audience.is_owner();
    let conversation = conversations::get(cx, &run.conversation)?;
    let model =
        settings.text("model.default", &run.scopes()).map(|name| models::get(cx, &name)).transpose()?;
    let functions = crate::programs::functions::all(cx, (&run.agent, &run.mind))?;
    let offered = functions.iter().map(Contract::descriptor).filter(|it| Caller::Model.may_see(it));
    let tools = cx.facts.catalogue.offered(Caller::Model).chain(offered);
    Ok(Context {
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
        },
        program: program.into(),
        model: model.map(|model| ModelContext {
            name: model.name,
            context_tokens: model.endpoint.context_tokens,
            max_output: model.endpoint.max_output,
            native_tools: model.endpoint.tools == ToolStyle::Native,
            compact_tokens: settings.get("model.compact_tokens", &run.scopes()),
        }),
        tools: tools
            .map(|tool| ToolContext { name: tool.name.clone(), always: tool.offer == Offer::Always })
            .collect(),
        servers: crate::mcp::labels(cx)?,
        skills: crate::skills::pins::for_program(cx, &run.id)?,
        inputs: inputs::of_step(cx, run, &token.step)?,
        in_flight: ids(Role::Call),
        background: ids(Role::Background),
        episode: run.episode.clone(),
        calls_left: requests::calls_left(&settings, run),
        concerns: if private { concerns::for_program(cx, &run.agent)? } else { Vec::new() },
        awaiting: signals::awaited(cx, &run.id)?.map(|reply| reply.on),
        delegating: delegation::is_delegating(cx, run)?,
        remembers: run.parent().is_none() && crate::memory::any_for(cx, &run.agent, &run.audience)?,
        guests: run
            .guests
            .iter()
            .map(|guest| crate::people::name_of(cx, Some(guest)))
            .collect::<Result<_>>()?,
        question: questions::of(cx, run)?,
    })
}
