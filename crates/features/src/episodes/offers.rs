//! Splitting and handing over. What is offered stays with its episode until the receiver accepts.

use engine::prelude::*;
use kernel::EpisodeId;
use kernel::event::Trigger;

use super::{Episode, Responsibility, facts};
use crate::events::{sources, subscriptions};

/// So that work which is passed round and round comes to an end.
const MAX_HANDOVERS: usize = 8;

/// With no responsibilities named, offers all that are open but the reply. With no receiver, to a new conversation.
pub(super) fn offer(
    cx: &Cx,
    run: &Run,
    episode: &Episode,
    ids: &[Seq],
    to: Option<&ConversationId>,
    purpose: &str,
) -> Result<ConversationId> {
    if super::line_of(cx, episode)?.len() > MAX_HANDOVERS {
        fail!(NotAllowed, "This work has been handed over {MAX_HANDOVERS} times. Do it, or withdraw it.");
    }
    let open: Vec<Seq> =
        super::open_in(cx, &episode.id)?.iter().filter(|open| !open.is_reply).map(|open| open.id).collect();
    let offered = if ids.is_empty() { open.clone() } else { ids.to_vec() };
    if offered.is_empty() || offered.iter().any(|id| !open.contains(id)) {
        fail!(
            NotFound,
            "Only open responsibilities of this episode can be offered, and its reply cannot. The action `list` shows them."
        );
    }
    let receiver = to.map_or_else(
        || conversations::create(cx, &run.agent),
        |id| conversations::open(cx, Some(id), None),
    )?;
    if receiver.agent != run.agent || receiver.id == run.conversation || receiver.audience != run.audience {
        fail!(NotFound, "The receiver must be another conversation of yours, with the same people.");
    }
    let stored = cx.put(&receiver.id, purpose)?;
    for id in &offered {
        cx.run("INSERT INTO offers VALUES (?1, ?2, ?3) ON CONFLICT (responsibility) DO UPDATE SET conversation = ?2, purpose = ?3", (id, &receiver.id, &stored))?;
    }
    let prefixes: Vec<String> = offered.iter().map(|id| format!("#{id} ")).collect();
    let mut words = super::unkept(cx, &episode.id)?;
    words.retain(|words| prefixes.iter().any(|prefix| words.starts_with(prefix)));
    cx.append(
        run.place(run.who()),
        &Record::EpisodeOffered {
            episode: episode.id.clone(),
            responsibilities: offered,
            to: receiver.id.clone(),
        },
    )?;
    marks::pass_on(cx, run, &receiver.id)?;
    let task = format!(
        "You are offered work: {purpose}\n{}\nTo take it on, call `episode` with the action `accept`. Until then it is not yours.",
        words.join("\n")
    );
    sources::add(cx, run.who(), &Trigger::Alarm { at: cx.now + 1 }, &task, Some(&receiver.id), None)?;
    Ok(receiver.id)
}

/// Takes the oldest offer to this conversation on, as a new episode.
pub(super) fn accept(cx: &Cx, run: &Run) -> Result<EpisodeId> {
    let standing = "SELECT r.episode, o.purpose FROM offers o JOIN responsibilities r ON r.id = o.responsibility JOIN episodes e ON e.id = r.episode
                    WHERE o.conversation = ?1 AND r.closed_by IS NULL AND e.closed IS NULL ORDER BY r.id LIMIT 1";
    let Some((from, purpose)) = cx.optional::<(EpisodeId, Locator)>(standing, (&run.conversation,))? else {
        fail!(NotFound, "Nothing is on offer to this conversation.");
    };
    let (giver, episode) = (super::get(cx, &from)?, super::open(cx, run, purpose, Some(&from))?);
    let offered = "WHERE episode = ?1 AND /*unindexed*/ closed_by IS NULL AND id IN (SELECT responsibility FROM offers WHERE conversation = ?2)";
    for moved in cx.list::<Responsibility>(offered, (&from, &run.conversation))? {
        let delivers =
            (moved.duty == kernel::episode::Duty::Deliver && moved.source.is_none()).then_some(&run.id);
        let subject =
            moved.subject.map(|subject| cx.put(&run.conversation, &cx.text(&subject)?)).transpose()?;
        cx.run("UPDATE responsibilities SET episode = ?2, run = ?3, subject = ?4, answered = false WHERE id = ?1", (moved.id, &episode.id, delivers, subject))?;
        cx.run("DELETE FROM offers WHERE responsibility = ?1", (moved.id,))?;
        if let Some(source) = &moved.source {
            subscriptions::redirect(cx, &run.who(), source, &giver.conversation, &run.conversation)?;
        }
    }
    cx.run(
        "UPDATE episodes SET deadline = ?2 WHERE id = ?1 AND deadline < ?2",
        (&episode.id, giver.deadline),
    )?;
    facts::conclude(cx, &from)?;
    Ok(episode.id)
}
