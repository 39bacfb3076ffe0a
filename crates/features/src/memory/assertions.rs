//! What a step asserts. It is kept in the step's own commit, so it takes a right that needs no asking.

use engine::policy::ruling;
use engine::prelude::*;
use engine::state::operations::State;
use kernel::authority::Mode;
use kernel::program::Assertion;

use super::Change;

const MAX_EVIDENCE: usize = 20;

pub(super) fn keep(
    cx: &Cx,
    run: &Run,
    Assertion { text, evidence, until, replaces }: &Assertion,
) -> Result<()> {
    minds::must_lead(cx, run)?;
    if ruling::mode(cx, run, &Need::new(Right::Remember, "*"))? != Some(Mode::Allow) {
        fail!(
            NotAllowed,
            "An assertion needs the right to remember without asking. Request the tool `remember` instead."
        );
    }
    if evidence.len() > MAX_EVIDENCE {
        fail!(TooLarge, "An assertion names at most {MAX_EVIDENCE} pieces of evidence.");
    }
    let (calls, sources): (Vec<String>, Vec<String>) =
        evidence.iter().cloned().partition(|id| matches!(Scope::parse(id), Some(Scope::Operation(_))));
    for id in &calls {
        let call = operations::get(cx, &id.clone().into())?;
        if call.state != State::Succeeded || runs::get(cx, &call.run)?.conversation != run.conversation {
            fail!(
                NotFound,
                "{id} is no operation of this conversation that has succeeded, so it cannot be evidence."
            );
        }
    }
    let change = Change { text: Some(text), until: *until, evidence: &sources, ..Change::default() };
    let id = match replaces {
        Some(id) => super::revise(cx, Some(run), id, &change).map(|_| id.clone())?,
        None => super::remember(cx, run, Default::default(), &Change { profile: Some(false), ..change })?.0,
    };
    // What was known already, and is not this run's to change, keeps the evidence that it had.
    let Ok((_, kept)) = refusable(super::latest(cx, Some(run), &id))? else { return Ok(()) };
    super::rest_on(cx, Some(run), &kept, &sources)?;
    let rests = "INSERT INTO evidence VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING";
    calls.iter().try_for_each(|call| cx.run(rests, (&kept.source, kept.revision, call)).map(drop))
}
