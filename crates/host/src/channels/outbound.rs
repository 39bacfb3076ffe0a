//! Messages that leave through a channel. Each is an operation.

use kernel::authority::{Decision, Right};
use kernel::capability::Intent;
use kernel::channel::Choice;
use kernel::control::ControlAction;
use kernel::program::Work;
use kernel::run::{Completion, Who};
use kernel::{fail, name_of};

use super::{Channel, Route};
use crate::operations::{self, Operation, Plan, Role};
use crate::runs::{self, Run, Start};
use crate::secrets::{self, Sealed};
use crate::settings::Settings;
use crate::{Cx, Result, agents, control, conversations, notices};

fn send(cx: &Cx, run: &Run, role: Role, route: Route, text: &str, choices: &[Choice]) -> Result<()> {
    let args = serde_json::json!({ "text": text, "markdown": role == Role::Delivery, "choices": choices });
    operations::admit_message(cx, run, role, route, &Work::Tool { name: "send_message".into(), args })
}

pub(crate) fn deliver(cx: &Cx, run: &Run, route: Route, text: &str) -> Result<()> {
    send(cx, run, Role::Delivery, route, text, &[])
}

/// `audio` is a locator.
pub(crate) fn deliver_speech(cx: &Cx, run: &Run, route: Route, audio: &str) -> Result<()> {
    let args = serde_json::json!({ "text": "", "markdown": false, "choices": [], "speech": audio });
    operations::admit_message(
        cx,
        run,
        Role::Delivery,
        route,
        &Work::Tool { name: "send_message".into(), args },
    )
}

/// Tells a run's chat, if it has one, why the run gave no reply. The reason itself is for the owner alone: it may
/// hold the owner's words, a vendor's, or what has been spent.
pub(crate) fn report_on(cx: &Cx, run: &Run, completion: Completion, reason: &str) -> Result<()> {
    let Some(route) = super::route_of(cx, &run.conversation)? else { return Ok(()) };
    let told = match completion {
        _ if run.audience.is_owner() => reason,
        Completion::Stopped => "Stopped.",
        Completion::Limit => "A limit has been reached, so there is no answer. The owner can raise it.",
        Completion::Done | Completion::Failed => {
            let text = format!("A run in a guest's chat or a group has failed. {reason}");
            let day = Settings::load(cx)?.day(cx.now).0;
            notices::tell(cx, &format!("failed {} {day}", run.conversation), Some(run), &text)?;
            "That failed, so there is no answer. The owner has been told."
        }
    };
    send(cx, run, Role::Report, route, told, &[])
}

/// The host's own words, in a run of their own.
pub(super) fn report(cx: &Cx, route: Route, text: &str) -> Result<()> {
    let conversation = conversations::create(cx, &agents::named(cx, None)?.id)?;
    let task = cx.put(&conversation.id, &format!("Tell the owner: {text}"))?;
    let run =
        runs::start(cx, Start { direct: true, by: Who::Host, ..Start::of(&conversation, task) }, |run| {
            runs::end(cx, run, Completion::Done, None)
        })?;
    send(cx, &run, Role::Report, route, text, &[])
}

pub(crate) fn tell_owner(cx: &Cx, text: &str) -> Result<()> {
    super::route_to_owner(cx)?.map_or(Ok(()), |route| report(cx, route, text))
}

pub(crate) fn ask_owner(cx: &Cx, approval: &wire::Approval) -> Result<()> {
    let run = runs::get(cx, &approval.run)?;
    let asked_in = super::route_for(cx, &runs::get(cx, run.root())?)?;
    // A guest must neither read nor answer what is the owner's to decide.
    let route = if run.guests.is_empty() { asked_in } else { super::route_to_owner(cx)? };
    let Some(route) = route else { return Ok(()) };
    let answers = [
        ("Allow once", Decision::AllowOnce),
        ("Allow for this run", Decision::AllowForRun),
        ("Allow always", Decision::AllowAlways),
        ("Deny", Decision::Deny),
    ];
    let choices = answers.map(|(label, decision)| Choice {
        label: label.into(),
        data: format!("{} {}", name_of(&decision), approval.operation),
    });
    send(cx, &run, Role::Report, route, &approval.question(), &choices)
}

/// Gives a call that would send a message its recipient. No argument has a say in that.
pub(crate) fn bind(
    cx: &Cx,
    run: &Run,
    mut intent: Intent,
    given: Option<Route>,
) -> Result<(Intent, Option<Route>)> {
    let Some(need) = intent.needs.iter_mut().find(|need| need.right == Right::Message) else {
        return Ok((intent, None));
    };
    let Some(route) = given.map_or_else(|| super::route_for(cx, run), |route| Ok(Some(route)))? else {
        fail!(
            NotSupported,
            "This conversation is in no chat. Say where the file is in the workspace instead."
        );
    };
    need.object = channel_of(cx, &route)?.name;
    Ok((intent, Some(route)))
}

/// A mute, and the end of a pairing, bind at delivery too. The host's own words pass a mute.
pub(crate) fn permits(cx: &Cx, run: &Run, operation: &Operation) -> Result<()> {
    let Plan::Tool(operations::ToolPlan { route: Some(route), .. }) = &operation.plan else { return Ok(()) };
    if operation.role != Role::Report
        && let Some(mute) = control::in_force(cx, run, &[ControlAction::Mute])?
    {
        return Err(control::refusal(&mute));
    }
    let known = "SELECT 1 FROM routes WHERE channel = ?1 AND address = ?2 UNION ALL SELECT 1 FROM accounts WHERE channel = ?1 AND address = ?2";
    if !cx.exists(known, (&route.channel, &route.address))? {
        fail!(NotAllowed, "That chat is no longer paired, so nothing was sent.");
    }
    Ok(())
}

/// Called when a message enters.
pub(crate) fn open(cx: &Cx, operation: &Operation, route: &Route) -> Result<(Channel, String, Sealed)> {
    let channel = channel_of(cx, route)?;
    let secret = secrets::release(
        cx,
        operation.place(Who::Host),
        &channel.secret,
        &operation.id,
        &channel.kind,
        &channel.name,
    )?;
    Ok((channel, route.address.clone(), secret))
}

fn channel_of(cx: &Cx, route: &Route) -> Result<Channel> {
    match super::find(cx, &route.channel)? {
        Some(channel) => Ok(channel),
        None => fail!(NotFound, "Its channel has been removed."),
    }
}
