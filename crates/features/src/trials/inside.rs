//! What a trial's driver does to that trial's own store.

use engine::flow::control::{self, Order};
use engine::flow::lifecycle::Start;
use engine::prelude::*;
use engine::state::conversations::prompt;
use engine::state::inputs::{self, Body};
use engine::state::spending;
use kernel::capability::InTrial;
use kernel::control::ControlAction;
use kernel::event::Trigger;
use kernel::executor::Route;
use kernel::media;
use kernel::model::{Content, Entry};
use kernel::team::RunPolicy;
use wire::InjectedEvent;

use crate::chats::{self, Channel, inbound};
use crate::discovery::listing;
use crate::events::sources::{self, firing};
use crate::events::{self, Claim};
use crate::mcp;
use crate::programs::functions;
use crate::team::delegation::{self, Terms};

/// The name and the kind of a trial's one channel.
pub const SINK: &str = "sink";

fn sink(db: &Db) -> Result<Channel> {
    chats::get(db, SINK)
}

/// A conversation of the owner's, in a chat of the sink, in which `history` has been said.
pub fn converse(cx: &Cx, mind: Option<&str>, history: &[Entry]) -> Result<ConversationId> {
    let id = conversations::create_with(cx, &minds::at(cx, mind)?)?.id;
    inbound::attach(cx, &id, &Route { channel: sink(cx)?.id, address: String::new() }, false)?;
    let put = |Content { text, images }: &Content| {
        if images.is_empty() {
            return cx.put(&id, text);
        }
        let (text, images) =
            (media::without_mentions(text), Vec::from_iter(images.iter().map(|it| (**it).clone())));
        cx.put(&id, &conversations::with_images(cx, &id, Place::home(Who::Host), None, &text, &images)?)
    };
    for entry in history {
        match entry {
            Entry::Message(content) => _ = conversations::add_message(cx, &id, &put(content)?, None)?,
            Entry::Exchange { binding, parts, results } => {
                let entry = conversations::await_reply(cx, &id)?;
                conversations::add_reply(cx, &id, entry, binding, parts, false)?;
                for (result, position) in results.iter().zip(0..) {
                    let text = put(&result.content)?;
                    conversations::add_result(cx, &id, (entry, position), &text, result.failed, None)?;
                }
            }
        }
    }
    Ok(id)
}

/// Starts a run that no person has asked for.
pub fn wake(cx: &Cx, conversation: &ConversationId, text: &str) -> Result<RunId> {
    let (conversation, text) = (conversations::get(cx, conversation)?, cx.put(conversation, text)?);
    let message = Body::Message { text: text.clone(), from: Speaker::Host };
    let start = Start { by: Who::Host, ..Start::of(&conversation, text) };
    Ok(lifecycle::start(cx, start, |run| inputs::add(cx, run, cx.head()?, &message))?.id)
}

/// What a run that worked for another was first told, and its policy.
pub struct Assignment {
    pub brief: String,
    pub policy: RunPolicy,
}

/// Of a delegate. With nothing, a signal or nobody has started it.
pub fn assignment(db: &Db, run: &Run) -> Result<Option<(Assignment, Locator)>> {
    let first = "SELECT content FROM entries WHERE conversation = ?1 AND entry = 0";
    let (Some(delegation), Some(brief)) =
        (delegation::find(db, &run.id)?, db.value(first, (&run.conversation,))?)
    else {
        return Ok(None);
    };
    Ok(Some((Assignment { brief: db.text(&brief)?, policy: delegation.policy(db)? }, brief)))
}

/// Starts a delegate, for a parent that only stands by.
pub fn delegate(
    cx: &Cx,
    address: &str,
    task: &str,
    Assignment { brief, policy }: &Assignment,
) -> Result<RunId> {
    let conversation = conversations::create_with(cx, &minds::at(cx, None)?)?;
    let start = Start {
        by: Who::Host,
        ..Start::of(&conversation, cx.put(&conversation.id, "Stand by for a delegate")?)
    };
    let parent = lifecycle::start(cx, start, |run| runs::set_phase(cx, &run.id, Phase::Interrupted))?;
    let terms = Terms {
        to: Some(address.into()),
        policy: policy.clone(),
        brief: Some(brief.clone()),
        ..Terms::default()
    };
    Ok(delegation::begin(cx, &parent, task, &terms)?.id)
}

/// Ends the parent of such a delegate, once that has handed back.
pub fn dismiss_parent(cx: &Cx, run: &RunId) -> Result<()> {
    let run = runs::get(cx, run)?;
    let parent = run.parent().filter(|_| run.phase == Phase::Ended);
    parent.map_or(Ok(()), |parent| lifecycle::end(cx, &runs::get(cx, parent)?, Completion::Done, None))
}

/// A new source wakes `conversation`, or a new one.
pub fn inject(cx: &Cx, event: &InjectedEvent, conversation: Option<&ConversationId>) -> Result<()> {
    let source = match (&event.source, &event.task) {
        (Some(source), None) if sources::all(cx)?.iter().any(|it| it.id == *source) => source.clone(),
        (Some(source), None) => {
            fail!(
                NotFound => Remedy::See(Things::Trials),
                "The trial has no source {source}. Its own have other ids."
            )
        }
        (None, Some(task)) => {
            let trigger = Trigger::Webhook { secret: chats::secret_name(SINK, "key")?, per_minute: None };
            sources::add(cx, Who::Person, &trigger, task, conversation, None)?
        }
        _ => fail!(Invalid, "An event names either a source of the trial, or the task of a new one."),
    };
    let key = format!("injected {}", cx.head()?);
    let claim = Claim { key: &key, kind: "event", payload: &event.payload, occurred: None, received: cx.now };
    firing::receive(cx, &source, &claim).map(drop)
}

pub struct Pulse {
    /// When more may start by itself.
    pub next: Option<Millis>,
    pub stepping: bool,
    pub in_flight: Vec<OperationId>,
    pub approvals: Vec<OperationId>,
}

/// With `advance`, it first starts all that may start.
pub fn pulse(cx: &Cx, advance: bool) -> Result<Pulse> {
    // A function that waits for a call of its own is doing nothing itself.
    let flying = "SELECT id FROM operations o WHERE settled IS NULL AND state = 'entered' AND execution = id
        AND NOT EXISTS (SELECT 1 FROM operations i WHERE i.step = o.id AND i.settled IS NULL)";
    Ok(Pulse {
        next: if advance { agenda::work(cx)? } else { None },
        stepping: cx.exists("SELECT 1 FROM steps WHERE state = 'running'", ())?,
        in_flight: cx.column(flying, ())?,
        approvals: cx.column("SELECT operation FROM approvals WHERE NOT allowed ORDER BY t", ())?,
    })
}

/// When something is next due, as far as the owner would want to know.
pub fn next_event(db: &Db) -> Result<Option<Millis>> {
    events::next_due(db)
}

/// Whether what was said or saved in the trial has such a text. Its agent's instructions and programs do not count.
pub fn holds(db: &Db, fits: impl Fn(&str) -> bool) -> Result<bool> {
    let (all, mut found) = ("SELECT text FROM content UNION ALL SELECT value FROM state", false);
    db.each(all, (), |(text,): (String,)| found = found || fits(&text))?;
    Ok(found)
}

pub fn abort_all(cx: &Cx, reason: &str) -> Result<()> {
    if family::active_within(cx, &Scope::Home)?.is_empty() {
        return Ok(());
    }
    control::apply(cx, &Order::new(&Scope::Home, ControlAction::Abort, Who::Host, Some(reason), cx.now))
        .map(drop)
}

/// The texts of the memories that were kept on purpose.
pub fn memories(db: &Db) -> Result<Vec<String>> {
    db.column(
        "SELECT c.text FROM passages p JOIN content c ON locator = p.text WHERE corpus = 'memory' AND \"current\"",
        (),
    )
}

/// The name of each tool that a model could call, and what a trial can do with it.
pub fn tools(db: &Db, facts: &Facts) -> Result<Vec<(String, InTrial)>> {
    let (agent, mut tools) = (agents::named(db, None)?, Vec::new());
    for listing::Entry { name, .. } in listing::entries(db, facts, (&agent.id, &agent.lead), Vec::new())? {
        let within = functions::find(db, (&agent.id, &agent.lead), &name)?.is_some()
            || mcp::find(db, kernel::mcp::label_in(&name))?.is_some_and(|it| it.artifact.is_some());
        let built_in = catalogue::built_in(facts, &name).map(|it| it.descriptor().traits.in_trial);
        tools.push((name, built_in.unwrap_or(if within { InTrial::Real } else { InTrial::Absent })));
    }
    Ok(tools)
}

/// The tokens of a prompt, estimated as its reservation is.
pub fn tokens_in(db: &Db, prompt: &kernel::record::Prompt) -> Result<u64> {
    Ok(conversations::tokens_in(prompt::size(db, prompt)?))
}

/// The name of the model that a call in flight goes to.
pub fn model_of(db: &Db, operation: &OperationId) -> Result<String> {
    Ok(spending::reservation(db, operation)?.model)
}
