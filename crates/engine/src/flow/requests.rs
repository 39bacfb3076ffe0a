//! What people ask for. Every message is a request, and opens a run or steers one.

use kernel::RequestId;
use kernel::growth::Cause;
use kernel::media::{Image, MAX_IMAGES};
use kernel::program::Work;
use kernel::record::RequestOutcome;
use store::prelude::*;
use wire::Answer;

use super::admit;
use super::hooks::Spoken;
use super::lifecycle::{self, Start};
use crate::Cx;
use crate::state::conversations::{self, standing};
use crate::state::inputs::{self, Body};
use crate::state::runs::{self, Run};
use crate::state::{agents, minds, people};

const MAX_MESSAGE_BYTES: usize = 1 << 20;

pub fn say(
    cx: &Cx,
    agent: Option<&str>,
    conversation: Option<&ConversationId>,
    text: &str,
    images: &[Image],
) -> Result<Answer> {
    say_as(cx, None, (agent, conversation), text, images)
}

/// With no person, it is the owner who speaks.
pub fn say_as(
    cx: &Cx,
    person: Option<&kernel::PersonId>,
    (agent, conversation): (Option<&str>, Option<&ConversationId>),
    text: &str,
    images: &[Image],
) -> Result<Answer> {
    if images.len() > MAX_IMAGES {
        fail!(TooLarge, "A message may hold {MAX_IMAGES} images.");
    }
    if text.trim().is_empty() && images.is_empty() {
        fail!(Invalid, "The message is empty. Say something.");
    }
    if text.len() > MAX_MESSAGE_BYTES {
        fail!(
            TooLarge,
            "A message may hold 1 MiB. Put the text in a file in the workspace, and name that file."
        );
    }
    let conversation = conversations::open(cx, conversation, agent)?;
    let text =
        conversations::with_images(cx, &conversation.id, Place::home(Who::Person), None, text, images)?;
    let (request, text): (RequestId, _) = (cx.mint(), cx.put(&conversation.id, &text)?);
    let opened = Record::RequestOpened {
        request: request.clone(),
        conversation: conversation.id.clone(),
        text: text.clone(),
    };
    let seq = cx.append(Place::home(Who::Person), &opened)?;
    cx.run(
        "INSERT INTO requests VALUES (?1, ?2, ?3, ?4, NULL)",
        (&request, &conversation.id, Who::Person, &text),
    )?;

    standing::admit_guest(cx, &conversation.id, person)?;

    let (start, message) =
        (Start::of(&conversation, text.clone()), Body::Message { text: text.clone(), from: Speaker::User });
    let (run, steered) = match runs::active_in(cx, &conversation.id)? {
        Some(run) => {
            lifecycle::steer(cx, &run, Speaker::User, Who::Person, text.clone()).map(|()| (run, true))?
        }
        None => (
            lifecycle::start(cx, Start { request: Some(request), ..start }, |run| {
                inputs::add(cx, run, seq, &message)
            })?,
            false,
        ),
    };
    let speaker = people::name_of(cx, person)?;
    cx.fire(Spoken, |handle| handle(cx, &run, Some(&speaker), &text))?;
    Ok(started(run, steered))
}

pub fn compact(cx: &Cx, id: &ConversationId) -> Result<Answer> {
    let conversation = conversations::open(cx, Some(id), None)?;
    if runs::active_in(cx, id)?.is_some() {
        fail!(Conflict, "A run is active in this conversation. Wait for it or stop it, then compact.");
    }
    let start = Start::of(&conversation, cx.put(id, "Compact the conversation")?);
    Ok(started(lifecycle::start(cx, start, |run| inputs::add(cx, run, cx.head()?, &Body::Compact))?, false))
}

/// One operation that the owner asks for. It passes the same door, in a run of its own with no program.
pub fn direct(cx: &Cx, task: &str, work: &Work) -> Result<Answer> {
    direct_for(cx, &agents::named(cx, None)?.id, task, work)
}

pub fn direct_for(cx: &Cx, agent: &AgentId, task: &str, work: &Work) -> Result<Answer> {
    direct_with(cx, &minds::get(cx, &agents::get(cx, agent)?.lead)?, task, work)
}

pub fn direct_with(cx: &Cx, mind: &minds::Mind, task: &str, work: &Work) -> Result<Answer> {
    direct_in(cx, &conversations::create_with(cx, mind)?, task, work)
}

pub fn direct_in(
    cx: &Cx,
    conversation: &conversations::Conversation,
    task: &str,
    work: &Work,
) -> Result<Answer> {
    let start = Start { direct: true, ..Start::of(conversation, cx.put(&conversation.id, task)?) };
    Ok(started(lifecycle::start(cx, start, |run| admit::admit_direct(cx, run, work))?, false))
}

/// One operation that the host begins by itself. Nobody has asked, so it spends the background's share.
pub fn unasked(cx: &Cx, agent: &AgentId, task: &str, work: &Work) -> Result<Run> {
    let conversation = conversations::create(cx, agent)?;
    let start = Start::of(&conversation, cx.put(&conversation.id, task)?);
    let start = Start { direct: true, by: Who::Host, cause: Cause::Event, ..start };
    lifecycle::start(cx, start, |run| admit::admit_direct(cx, run, work))
}

pub fn text(db: &store::Db, id: &RequestId) -> Result<kernel::Locator> {
    Ok(db.one::<(kernel::Locator,)>("SELECT text FROM requests WHERE id = ?1", (id,))?.0)
}

/// Whether a message there has had no answer yet.
pub fn is_open(db: &Db, conversation: &ConversationId) -> Result<bool> {
    db.exists("SELECT 1 FROM requests WHERE conversation = ?1 AND outcome IS NULL", (conversation,))
}

pub fn started(run: Run, steered: bool) -> Answer {
    Answer::Started { run: run.id, conversation: run.conversation, steered }
}

/// The agent declines what it has been asked. The reason is its reply, and the run ends.
pub fn refuse(cx: &Cx, run: &Run, reason: &str) -> Result<()> {
    let run = &runs::get(cx, &run.id)?;
    if run.request.is_none() || run.episode.is_some() {
        fail!(
            Conflict,
            "Only a person's request that has not been taken on can be declined. Withdraw the work, or say so in your reply."
        );
    }
    if inputs::unread_messages(cx, &run.id)? > 0 {
        fail!(Conflict, "A new message has come. Read it before you decline.");
    }
    if reason.trim().is_empty() {
        fail!(Invalid, "Give a reason. It is all that the person is told.");
    }
    close_by(cx, run, run.who(), RequestOutcome::Refused)?;
    lifecycle::output(cx, run, reason)?;
    lifecycle::end(cx, run, Completion::Done, None)
}

/// Called when a run ends: it closes the request that opened it, and those that steered it.
pub(super) fn close(cx: &Cx, run: &Run, completion: Completion) -> Result<()> {
    let outcome = match completion {
        Completion::Done => RequestOutcome::Answered,
        Completion::Failed => RequestOutcome::Failed,
        Completion::Stopped => RequestOutcome::Withdrawn,
        Completion::Limit => RequestOutcome::Refused,
    };
    close_as(cx, run, outcome)
}

pub fn close_as(cx: &Cx, run: &Run, outcome: RequestOutcome) -> Result<()> {
    close_by(cx, run, Who::Host, outcome)
}

fn close_by(cx: &Cx, run: &Run, by: Who, outcome: RequestOutcome) -> Result<()> {
    let close = "UPDATE requests SET outcome = ?2 WHERE conversation = ?1 AND outcome IS NULL RETURNING id";
    for request in cx.column(close, (&run.conversation, outcome))? {
        cx.append(run.place(by.clone()), &Record::RequestClosed { request, outcome })?;
    }
    Ok(())
}
