//! `episode`: what the agent has promised, and the only ways to be rid of it.

use engine::prelude::*;
use kernel::EpisodeId;
use kernel::episode::Duty;

use super::{Episode, Promise, offers};
use crate::events::{sources, subscriptions};

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
enum Args {
    List,
    Promise { duty: Duty, what: String, subject: Option<String>, source: Option<SourceId> },
    Done { episode: Option<EpisodeId> },
    Withdraw { episode: Option<EpisodeId>, what: String },
    Accept,
}

#[derive(Deserialize)]
struct Offering {
    episode: Option<EpisodeId>,
    what: String,
    #[serde(default)]
    responsibilities: Vec<Seq>,
    to: Option<ConversationId>,
}

/// An offer wakes its receiver, so it takes the same right as an alarm.
pub(super) fn offer() -> HostTool {
    let text = json!({ "type": "string" });
    let input = json!({
        "type": "object",
        "properties": {
            "what": { "type": "string", "maxLength": 2000, "description": "The purpose" },
            "responsibilities": { "type": "array", "items": { "type": "integer" } },
            "episode": text,
            "to": text,
        },
        "required": ["what"],
    });
    let description = "Passes some or all of what you have promised to another conversation of yours, which must accept it with `episode`.";
    let perform = |cx: &Cx, call: Call| {
        let (Offering { episode, what, responsibilities, to }, run) = (call.args()?, call.run);
        super::may_wake_again(cx, run)?;
        let receiver =
            offers::offer(cx, run, &chosen(cx, run, episode)?, &responsibilities, to.as_ref(), &what)?;
        Ok(format!("Offered to {receiver}. It stays yours until that is accepted."))
    };
    HostTool::new("offer", description, Effect::Govern, input)
        .needing(Right::Schedule)
        .about("what")
        .performed(perform)
}

/// It counts as a reading, since acting would take the request on.
pub(super) fn decline() -> HostTool {
    let reason =
        json!({ "type": "string", "maxLength": 2000, "description": "It is your reply to the person" });
    let input = json!({ "type": "object", "properties": { "reason": reason }, "required": ["reason"] });
    let perform = |cx: &Cx, call: Call| {
        requests::refuse(cx, call.run, call.args["reason"].as_str().unwrap_or_default())
            .map(|()| "Declined, and the person was told why.".into())
    };
    HostTool::new(
        "decline",
        "Refuses a request that you will not take on, and ends your turn.",
        Effect::Read,
        input,
    )
    .for_delegate(kernel::capability::ForDelegate::Never)
    .about("reason")
    .performed(perform)
}

pub(super) fn tool() -> HostTool {
    let text = json!({ "type": "string" });
    let input = json!({
        "type": "object",
        "properties": {
            "action": { "type": "string", "enum": ["list", "promise", "done", "withdraw", "accept"] },
            "what": { "type": "string", "maxLength": 2000, "description": "The promise, or the reason to withdraw" },
            "duty": { "type": "string", "enum": ["make", "observe", "deliver"] },
            "subject": { "type": "string", "description": "The file to make, or the file or address to observe" },
            "source": { "type": "string", "description": "The source whose event is to be observed, or is to come before the delivery" },
            "episode": text,
        },
        "required": ["action"],
    });
    let description = "Keeps track of what you have promised. The host closes a promise when it has recorded the fact, and `done` is refused while \
                       one is open. `withdraw` gives the work up. `accept` takes on what another conversation has offered.";
    HostTool::new("episode", description, Effect::Govern, input).about("action").performed(perform)
}

fn perform(cx: &Cx, call: Call) -> Result<String> {
    let run = &runs::get(cx, &call.run.id)?;
    match call.args()? {
        Args::List => list(cx, run),
        Args::Promise { duty, what, subject, source } => {
            if !matches!(
                (duty, &subject, &source),
                (Duty::Make | Duty::Observe, Some(_), None)
                    | (Duty::Observe, None, Some(_))
                    | (Duty::Deliver, None, _)
            ) {
                fail!(
                    Invalid,
                    "No fact could close that. `make` takes a subject, `observe` a subject or a source, and `deliver` at most a source."
                );
            }
            if let Some(source) = &source
                && subscriptions::of(cx, &sources::get(cx, source)?.id)?
                    .iter()
                    .all(|it| it.conversation != run.conversation)
            {
                fail!(
                    NotFound,
                    "No source of that id wakes this conversation, so its event would never close the promise."
                );
            }
            let episode = super::promise(
                cx,
                run,
                &Promise { duty, what: &what, subject: subject.as_deref(), source: source.as_ref() },
            )?;
            Ok(format!("Open in {episode}: {}", super::unkept(cx, &episode)?.join("; ")))
        }
        Args::Done { episode } => match super::unkept(cx, &chosen(cx, run, episode)?.id)?.as_slice() {
            [] => {
                Ok("Nothing is open but your reply. The episode closes when that has been delivered.".into())
            }
            open => fail!(
                Conflict,
                "It is not done. Still open: {}. Say so in your reply, or withdraw it.",
                open.join("; ")
            ),
        },
        Args::Withdraw { episode, what } => {
            let episode = among(in_sight(cx, run)?, run, episode)?;
            super::withdraw(cx, run.who(), &episode.id, Some(&what))
                .map(|()| "Withdrawn. That is not success: tell the person.".into())
        }
        Args::Accept => offers::accept(cx, run)
            .and_then(|id| Ok(format!("Yours now, as {id}: {}", super::unkept(cx, &id)?.join("; ")))),
    }
}

/// What another conversation has promised is shown too, and brings its mark with it.
fn list(cx: &Cx, run: &Run) -> Result<String> {
    let mut text = String::new();
    for episode in in_sight(cx, run)? {
        let (unkept, elsewhere) = (super::unkept(cx, &episode.id)?, episode.conversation != run.conversation);
        if unkept.is_empty() {
            continue;
        }
        if elsewhere && marks::is_on(cx, &episode.conversation)? {
            marks::mark(cx, run, None)?;
        }
        let place = if elsewhere { " (in another conversation)" } else { "" };
        text += &format!("{}{place}: {}\n", episode.id, unkept.join("; "));
    }
    Ok(if text.is_empty() { "Nothing is open but your reply.".into() } else { text })
}

/// What a run may list and withdraw. A delegate sees only its own conversation.
fn in_sight(cx: &Cx, run: &Run) -> Result<Vec<Episode>> {
    let open = if run.parent().is_none() { super::open_around } else { super::open_of };
    open(cx, &run.conversation)
}

/// The run's own episode, or another of its conversation.
fn chosen(cx: &Cx, run: &Run, id: Option<EpisodeId>) -> Result<Episode> {
    among(super::open_of(cx, &run.conversation)?, run, id)
}

/// No id reaches further than `open`.
fn among(open: Vec<Episode>, run: &Run, id: Option<EpisodeId>) -> Result<Episode> {
    let wanted = id.or_else(|| run.episode.clone());
    match open.into_iter().find(|episode| Some(&episode.id) == wanted.as_ref()) {
        Some(episode) => Ok(episode),
        None => fail!(NotFound, "This conversation has no such open episode. The action `list` shows them."),
    }
}
