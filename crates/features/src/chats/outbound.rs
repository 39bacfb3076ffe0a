//! Messages that leave through a channel. Each is an operation.

use engine::flow::admit;
use engine::flow::enter::Entered;
use engine::flow::lifecycle::Start;
use engine::policy::catalogue::Planned;
use engine::policy::{holds, ruling};
use engine::prelude::*;
use engine::state::operations::Role;
use engine::{Sealed, ToolJob, Waiting};
use kernel::authority::{Decision, Mode, Need};
use kernel::channel::{Choice, chat_and_thread};
use kernel::control::ControlAction;
use kernel::executor::Route;
use kernel::name_of;
use kernel::program::Work;
use kernel::run::Purpose;

use super::{Channel, Sending, commands};

fn send(cx: &Cx, run: &Run, role: Role, route: Route, text: &str, choices: &[Choice]) -> Result<()> {
    let args = serde_json::json!({ "text": text, "markdown": role == Role::Delivery, "choices": choices });
    admit::admit_message(cx, run, role, route, &Work::Tool { name: "send_message".into(), args })
}

/// An output goes to its conversation's chat. One that nobody waits for goes wherever the owner is told things.
pub(super) fn deliver(cx: &Cx, run: &Run, text: &Locator) -> Result<bool> {
    let Some(route) = super::route_for(cx, run)? else { return Ok(false) };
    cx.append(
        run.place(run.who()),
        &Record::OutputQueued { text: text.clone(), channel: route.channel.clone() },
    )?;
    let said = cx.text(text)?;
    send(cx, run, Role::Delivery, route.clone(), &said, &[])?;
    cx.fire(Sending, |handle| handle(cx, run, &route, &said)).map(|()| true)
}

pub(crate) fn deliver_speech(cx: &Cx, run: &Run, route: Route, audio: &Locator) -> Result<()> {
    let args = serde_json::json!({ "text": "", "markdown": false, "choices": [], "speech": audio });
    admit::admit_message(cx, run, Role::Delivery, route, &Work::Tool { name: "send_message".into(), args })
}

/// Tells a run's chat, if it has one, why the run gave no reply. The reason itself is for the owner alone: it may
/// hold the owner's words, a vendor's, or what has been spent.
pub(super) fn report_on(
    cx: &Cx,
    run: &Run,
    completion: Completion,
    reason: &str,
    remedy: Option<&Remedy>,
) -> Result<()> {
    let Some(route) = super::route_of(cx, &run.conversation)? else { return Ok(()) };
    let told = match completion {
        _ if run.audience.is_owner() => &kernel::remedy::in_words(reason, remedy),
        Completion::Stopped => "Stopped.",
        Completion::Limit => "A limit has been reached, so there is no answer. The owner can raise it.",
        Completion::Done | Completion::Failed => {
            let text = format!("A run in a guest's chat or a group has failed. {reason}");
            let day = Settings::load(cx)?.day(cx.now).0;
            notices::advise(cx, &format!("failed {} {day}", run.conversation), Some(run), &text, remedy)?;
            "That failed, so there is no answer. The owner has been told."
        }
    };
    send(cx, run, Role::Report, route, told, &[])
}

pub(super) fn remark(cx: &Cx, run: &Run, text: &str, waiting: bool) -> Result<()> {
    let Some(route) = super::route_of(cx, &run.conversation)? else { return Ok(()) };
    let way_out =
        waiting.then(|| prefix(cx, &route)).transpose()?.map(|it| format!("\nTo give up, send {it}stop."));
    send(cx, run, Role::Report, route, &format!("{text}{}", way_out.unwrap_or_default()), &[])
}

pub(super) fn prefix(cx: &Cx, route: &Route) -> Result<char> {
    Ok(super::find(cx, &route.channel)?.map_or('/', |channel| channel.manner.prefix))
}

/// A draft is shown only where its reply would go unasked, and only to someone who has written.
pub(super) fn who_waits(cx: &Cx, run: &Run, operation: &Operation) -> Result<Option<Waiting>> {
    let is_awaited = operation.role.is_work() && operation.executor().route().is_none();
    let Some(route) = super::route_of(cx, &run.conversation)?.filter(|_| is_awaited) else { return Ok(None) };
    let Some(channel) = super::find(cx, &route.channel)?.filter(|it| it.manner.listens) else {
        return Ok(None);
    };
    let need = Need::new(Right::Message, channel.name);
    let drafts = !run.woken && ruling::mode(cx, run, &need)? == Some(Mode::Allow);
    let (step, streams) = match &operation.plan {
        Plan::Tool(plan) if plan.background => return Ok(None),
        Plan::Tool(plan) => (drafts.then(|| plan.capability.clone()), false),
        Plan::Model(plan) => (None, drafts && plan.purpose == Purpose::Reply),
    };
    Ok(Some(Waiting { route, step, streams, until: operations::get(cx, &operation.id)?.detach_at }))
}

/// The host's own words, in a run of their own.
pub(super) fn report(cx: &Cx, route: Route, text: &str) -> Result<()> {
    let conversation = conversations::create(cx, &agents::named(cx, None)?.id)?;
    let task = cx.put(&conversation.id, &format!("Tell the owner: {text}"))?;
    let run = lifecycle::start(
        cx,
        Start { direct: true, by: Who::Host, ..Start::of(&conversation, task) },
        |run| lifecycle::end(cx, run, Completion::Done, None),
    )?;
    send(cx, &run, Role::Report, route, text, &[])
}

pub(super) fn tell_owner(cx: &Cx, text: &str) -> Result<()> {
    super::route_to_owner(cx)?.map_or(Ok(()), |route| report(cx, route, text))
}

pub(super) fn ask_owner(cx: &Cx, approval: &wire::Approval) -> Result<()> {
    let run = runs::get(cx, &approval.run)?;
    let asked_in = super::route_for(cx, &runs::get(cx, run.root())?)?;
    // A guest must neither read nor answer what is the owner's to decide.
    let route = if run.guests.is_empty() { asked_in } else { super::route_to_owner(cx)? };
    let Some(route) = route else { return Ok(()) };
    let choices = commands::ANSWERS.map(|(command, label, decision): (_, &str, Decision)| Choice {
        label: label.into(),
        data: format!("{} {}", name_of(&decision), approval.operation),
        typed: format!("{command} {}", commands::short_name(&approval.operation)),
    });
    send(cx, &run, Role::Report, route, &approval.question(), &choices)
}

/// With no chat, the owner opens a file where it lies, so nothing is sent.
pub(super) fn is_read_in_place(run: &Run) -> bool {
    run.audience.is_owner() && run.parent().is_none()
}

/// Gives a call that would send a message its recipient. No argument has a say in that.
pub(super) fn bind(cx: &Cx, run: &Run, call: &mut Planned) -> Result<()> {
    let Some(need) = call.intent.needs.iter_mut().find(|need| need.right == Right::Message) else {
        return Ok(());
    };
    let Some(route) = call.route.take().map_or_else(|| super::route_for(cx, run), |route| Ok(Some(route)))?
    else {
        if !is_read_in_place(run) {
            fail!(
                NotSupported,
                "This conversation is in no chat. Say where the file is in the workspace instead."
            );
        }
        call.intent.needs.retain(|need| need.right != Right::Message);
        call.intent.read_only = true;
        return Ok(());
    };
    (need.object, call.executor) = (channel_of(cx, &route)?.name, Executor::Chat(route.clone()));
    Ok(())
}

/// A mute, and the end of a pairing, bind at delivery too. The host's own words pass a mute.
pub(super) fn permits(cx: &Cx, run: &Run, operation: &Operation) -> Result<()> {
    let Some(route) = operation.executor().route() else { return Ok(()) };
    if operation.role != Role::Report
        && let Some(mute) = controls::in_force(cx, run, &[ControlAction::Mute])?
    {
        return Err(holds::refusal(&mute));
    }
    let known = "SELECT 1 FROM routes WHERE channel = ?1 AND address = ?2 UNION ALL SELECT 1 FROM accounts WHERE channel = ?1 AND address = ?3";
    if !cx.exists(known, (&route.channel, &route.address, chat_and_thread(&route.address).0))? {
        fail!(NotAllowed, "That chat is no longer paired, so nothing was sent.");
    }
    if let Channel { name, paused: true, .. } = channel_of(cx, route)? {
        fail!(NotAllowed => Remedy::StartChannel { name }, "{name} is paused, so nothing was sent.");
    }
    Ok(())
}

/// Someone has written in this chat, so a message that waits to be tried again may pass now, and the reply is behind it.
pub(super) fn hasten(cx: &Cx, route: &Route) -> Result<()> {
    let waiting = operations::all_live(cx)?.into_iter();
    waiting
        .filter(|it| it.hold == Some(operations::Hold::Retry) && it.executor().route() == Some(route))
        .try_for_each(|it| cx.save(Operation { retry_at: Some(cx.now), ..it }))
}

/// Called when a message enters.
pub(super) fn open(cx: &Cx, &Entered { operation, plan, .. }: &Entered, job: &mut ToolJob) -> Result<()> {
    let Some(route) = plan.executor.route() else { return Ok(()) };
    let (channel, place) = (channel_of(cx, route)?, operation.place(Who::Host));
    let release = |name: &String| {
        secrets::release(cx, place.clone(), name, &operation.id, &channel.kind, &channel.name)
    };
    let keys = channel.secrets.values().map(release).collect::<Result<_>>()?;
    let again = cx.any(super::MayHaveArrived, |may_have| may_have(cx, &operation.id))?;
    job.part = Some(Box::new(Recipient { channel, address: route.address.clone(), keys, again }));
    Ok(())
}

/// What the worker of a message is given.
pub struct Recipient {
    pub channel: Channel,
    pub address: String,
    pub keys: Vec<Sealed>,
    /// An earlier attempt may have delivered some of it.
    pub again: bool,
}

fn channel_of(cx: &Cx, route: &Route) -> Result<Channel> {
    match super::find(cx, &route.channel)? {
        Some(channel) => Ok(channel),
        None => fail!(NotFound, "Its channel has been removed."),
    }
}
