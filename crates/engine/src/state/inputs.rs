//! What waits for a run's next step. An input goes only when a step that was given it commits.

use store::live::Live;
use store::prelude::*;

use super::conversations;
use super::runs::Run;
use crate::Cx;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Body {
    Message {
        text: Locator,
        from: Speaker,
    },
    Events {
        text: Locator,
        events: Vec<Seq>,
    },
    Compact,
    Result(OperationId),
    /// A result, with each reading behind it that has changed and the call that found so.
    Rechecked {
        operation: OperationId,
        changed: Vec<(OperationId, OperationId)>,
    },
}

store::as_json!(Body);

table! {
    pub struct Pending in "inputs" {
        id: Seq,
        run: RunId,
        pub body: Body,
        pub entry: Option<u32>,
        step: Option<StepId>,
        /// The step awaited it on the spot, so a retry of that step is not given it again.
        awaited: bool,
    }
}

impl Live for Pending {
    const ORDER: Option<&str> = Some("id");
    const GROUPS: &[&[&str]] = &[&["run"]];
}

fn of(db: &Db, run: &RunId) -> Result<Vec<Pending>> {
    db.live(&["run"], (run,))
}

/// `cause` is the line that records what arrived.
pub fn add(cx: &Cx, run: &Run, cause: Seq, body: &Body) -> Result<()> {
    cx.add(Pending {
        id: cause,
        run: run.id.clone(),
        body: body.clone(),
        entry: None,
        step: None,
        awaited: false,
    })
}

pub fn unread_messages(db: &Db, run: &RunId) -> Result<usize> {
    let unread = of(db, run)?.into_iter().filter(|input| input.step.is_none());
    Ok(unread.filter(|input| matches!(input.body, Body::Message { .. } | Body::Events { .. })).count())
}

pub(crate) fn give_to(cx: &Cx, run: &Run, step: &StepId) -> Result<()> {
    of(cx, &run.id)?
        .into_iter()
        .try_for_each(|input| cx.save(Pending { step: Some(step.clone()), ..input }))?;
    enter_messages(cx, run)
}

/// A message joins the conversation when the run comes to read it, or ends without having done so.
fn enter_messages(cx: &Cx, run: &Run) -> Result<()> {
    for input in of(cx, &run.id)?.into_iter().filter(|input| input.entry.is_none()) {
        if let Body::Message { text, .. } | Body::Events { text, .. } = &input.body {
            // A batch of events names its own time.

            let said = if matches!(input.body, Body::Message { .. }) { cx.time_of(input.id)? } else { None };
            let entry = conversations::add_message(cx, &run.conversation, text, said)?;
            cx.save(Pending { entry: Some(entry), ..input })?;
        }
    }
    Ok(())
}

pub(crate) fn of_step(db: &Db, run: &Run, step: &StepId) -> Result<Vec<Pending>> {
    Ok(of(db, &run.id)?
        .into_iter()
        .filter(|input| input.step.as_ref() == Some(step) && !input.awaited)
        .collect())
}

/// Hands a step a result that it awaits on the spot, so that no later step is given it.
pub(crate) fn take(cx: &Cx, run: &Run, step: &StepId, result: &OperationId) -> Result<Option<Body>> {
    let is_it = |input: &Pending| matches!(&input.body, Body::Result(operation) | Body::Rechecked { operation, .. } if operation == result);
    let Some(input) = of(cx, &run.id)?.into_iter().find(is_it) else { return Ok(None) };
    if input.step.is_none() {
        cx.save(Pending { step: Some(step.clone()), awaited: true, ..input.clone() })?;
    }
    Ok(Some(input.body))
}

pub(crate) fn consume(cx: &Cx, run: &Run, step: &StepId) -> Result<Vec<Seq>> {
    let given = of(cx, &run.id)?.into_iter().filter(|input| input.step.as_ref() == Some(step));
    given.map(|input| cx.remove::<Pending>((input.id,)).map(|_| input.id)).collect()
}

pub(crate) fn set_aside(cx: &Cx, run: &Run, step: &StepId) -> Result<()> {
    cx.append(run.place(Who::Host), &Record::InputsSetAside { inputs: consume(cx, run, step)? }).map(drop)
}

/// Called when a run ends.
pub(crate) fn clear(cx: &Cx, run: &Run) -> Result<()> {
    enter_messages(cx, run)?;
    of(cx, &run.id)?.iter().try_for_each(|input| cx.remove::<Pending>((input.id,)).map(drop))
}
