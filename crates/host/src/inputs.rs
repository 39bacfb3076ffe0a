//! What waits for a run's next step. An input goes only when a step that was given it commits.

use kernel::program::{Input, OperationResult};
use kernel::record::Record;
use kernel::run::{Speaker, Who};
use kernel::{Locator, OperationId, RunId, Seq, StepId};
use serde::{Deserialize, Serialize};
use store::sql::json;
use store::{Db, table};

use crate::runs::Run;
use crate::{Cx, Result, conversations, operations};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Body {
    Message { text: Locator, from: Speaker },
    Events { text: Locator, events: Vec<Seq> },
    Compact,
    Result(OperationId),
}

store::as_json!(Body);

table! {
    struct Pending in "inputs" {
        id: Seq,
        body: Body,
        entry: Option<u32>,
    }
}

/// `cause` is the line that records what arrived.
pub(crate) fn add(cx: &Cx, run: &Run, cause: Seq, body: &Body) -> Result<()> {
    cx.run("INSERT INTO inputs VALUES (?1, ?2, ?3, NULL, NULL, false)", (cause, &run.id, body)).map(drop)
}

pub(crate) fn unread_messages(db: &Db, run: &RunId) -> Result<usize> {
    let unread = db.list::<Pending>("WHERE run = ?1 AND step IS NULL", (run,))?;
    Ok(unread.iter().filter(|input| matches!(input.body, Body::Message { .. } | Body::Events { .. })).count())
}

pub(crate) fn give_to(cx: &Cx, run: &Run, step: &StepId) -> Result<()> {
    cx.run("UPDATE inputs SET step = ?2 WHERE run = ?1", (&run.id, step))?;
    enter_messages(cx, run)
}

/// A message joins the conversation when the run comes to read it, or ends without having done so.
fn enter_messages(cx: &Cx, run: &Run) -> Result<()> {
    for input in cx.list::<Pending>("WHERE run = ?1 AND entry IS NULL ORDER BY id", (&run.id,))? {
        if let Body::Message { text, .. } | Body::Events { text, .. } = &input.body {
            // A batch of events names its own time.
            let came = "SELECT t FROM ledger WHERE seq = ?1";
            let said =
                if matches!(input.body, Body::Message { .. }) { cx.value(came, (input.id,))? } else { None };
            let entry = conversations::add_message(cx, &run.conversation, text, said)?;
            cx.run("UPDATE inputs SET entry = ?2 WHERE id = ?1", (input.id, entry))?;
        }
    }
    Ok(())
}

pub(crate) fn of_step(cx: &Cx, run: &Run, step: &StepId) -> Result<Vec<Input>> {
    let read = |input: Pending| match input.body {
        Body::Message { text, from } => {
            Ok(Input::Message { text: cx.text(&text)?, from, entry: input.entry.unwrap_or(0) })
        }
        Body::Events { events, .. } => {
            let events =
                events.iter().map(|&seq| crate::events::for_program(cx, seq)).collect::<Result<_>>()?;
            Ok(Input::Events { events, entry: input.entry.unwrap_or(0) })
        }
        Body::Compact => Ok(Input::Compact),
        Body::Result(operation) => {
            operations::result(cx, &operations::get(cx, &operation)?).map(Input::Result)
        }
    };
    cx.list("WHERE run = ?1 AND step = ?2 AND NOT awaited ORDER BY id", (&run.id, step))?
        .into_iter()
        .map(read)
        .collect()
}

/// Hands a step a result that it awaits on the spot, so that no later step is given it.
pub(crate) fn take(cx: &Cx, run: &Run, step: &StepId, result: &OperationResult) -> Result<()> {
    let body = json(&Body::Result(result.operation.clone()));
    cx.run(
        "UPDATE inputs SET step = ?2, awaited = true WHERE run = ?1 AND body = ?3 AND step IS NULL",
        (&run.id, step, body),
    )
    .map(drop)
}

pub(crate) fn consume(cx: &Cx, run: &Run, step: &StepId) -> Result<Vec<Seq>> {
    cx.column("DELETE FROM inputs WHERE run = ?1 AND step = ?2 RETURNING id", (&run.id, step))
}

pub(crate) fn set_aside(cx: &Cx, run: &Run, step: &StepId) -> Result<()> {
    cx.append(run.place(Who::Host), &Record::InputsSetAside { inputs: consume(cx, run, step)? }).map(drop)
}

/// Called when a run ends.
pub(crate) fn clear(cx: &Cx, run: &Run) -> Result<()> {
    enter_messages(cx, run)?;
    cx.run("DELETE FROM inputs WHERE run = ?1", (&run.id,)).map(drop)
}
