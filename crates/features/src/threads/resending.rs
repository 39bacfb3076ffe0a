//! A message that is sent again, as it was or edited, in place of itself and all that followed it.

use engine::prelude::*;
use engine::state::conversations::omissions;
use kernel::capability::Effect;
use kernel::run::Purpose;
use wire::Answer;

/// The model is told of so many of the calls that were made, and so much of each.
const MAX_CALLS: usize = 40;
const CALL_CHARACTERS: u32 = 200;

/// With no text, the run's message goes again with those that steered it.
pub fn resend(cx: &Cx, run: &RunId, text: Option<&str>) -> Result<Answer> {
    let run = runs::get(cx, run)?;
    let id = &conversations::open(cx, Some(&run.conversation), None)?.id;
    if !run.audience.is_owner() || run.request.is_none() {
        fail!(
            NotSupported,
            "Only a message of your own, in a conversation with nobody else, can be sent again."
        );
    }
    if runs::active_in(cx, id)?.is_some() {
        fail!(Conflict, "The agent is still at work in this conversation. Wait for it, or stop it.");
    }
    let (mut said, mut start) = (Vec::new(), None);
    for line in cx.lines(Lines::of(&run.id).of_kinds(&["run_started", "steer_received"]))? {
        match line.record() {
            Ok(Record::RunStarted(started)) => {
                start = started.entry.map(|entry| (entry, line.seq));
                said.push(cx.text(&started.task)?);
            }
            Ok(Record::SteerReceived { source: Speaker::User, text, .. }) => said.push(cx.text(&text)?),
            _ => {}
        }
    }
    let Some((entry, line)) = start else {
        fail!(NotSupported, "That message was sent to an earlier release. Send it as a new message.");
    };
    omissions::take_back(cx, id, entry)?;
    cx.append(Place::home(Who::Person), &Record::RunsTakenBack { from: run.id.clone() })?;
    if let Some(note) = what_remains(cx, id, line)? {
        conversations::add_message(cx, id, &cx.put(id, &note)?, None)?;
    }
    requests::say(cx, None, Some(id), text.unwrap_or(&said.join("\n\n")), &[])
}

/// What the model must still know of the runs after a line: what they did, so that it does not do it twice.
fn what_remains(db: &Db, id: &ConversationId, after: Seq) -> Result<Option<String>> {
    let runs: Vec<RunId> = db.column("SELECT id FROM runs WHERE conversation = ?1", (id,))?;
    let since = Lines { after, ..Lines::ALL.of_kinds(&["tool_called", "model_called"]) };
    let (mut calls, mut summarised) = (Vec::new(), false);
    for line in db.lines_of_all(&runs, since)? {
        match line.record() {
            Ok(Record::ToolCalled(call)) if call.effect.as_ref().is_some_and(|it| *it != Effect::Read) => {
                let operation = operations::get(db, &call.operation)?;
                let acted = operation.attempts > 0 || operation.state == operations::State::Succeeded;
                if acted && !operation.role.is_message() && operation.tool().is_some_and(|it| !it.read_only) {
                    let about =
                        db.text_start(call.subject.as_ref().unwrap_or(&call.arguments), CALL_CHARACTERS)?;
                    let about = kernel::text::one_line(&about.unwrap_or_default());
                    calls.push(format!("- {} {about} ({})", call.tool, kernel::name_of(&operation.state)));
                }
            }
            Ok(Record::ModelCalled(call)) => summarised |= call.purpose == Purpose::Compaction,
            _ => {}
        }
    }
    let mut note = String::from(
        "[From the host] Your owner has taken back the end of this conversation, and writes again.",
    );
    if summarised {
        note += " The summary may still tell of what was taken back.";
    }
    if !calls.is_empty() {
        let latest = calls[calls.len().saturating_sub(MAX_CALLS)..].join("\n");
        note += &format!(
            " These calls of yours were made, and are not undone, so check before you repeat one:\n{latest}"
        );
    }
    Ok((summarised || !calls.is_empty()).then_some(note))
}
