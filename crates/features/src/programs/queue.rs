//! Calls of functions that share state take turns, in the order of their admission.

use engine::prelude::*;
use engine::state::operations::{Role, State};
use engine::state::saved;
use kernel::executor::Pinned;

use super::inner;

/// Each key that a call may save, with its owner. What is only tried saves nothing.
fn state_of(db: &Db, call: &Operation) -> Result<Vec<(String, String)>> {
    let Executor::Program(Pinned::Call { artifact, program: Some(_), .. }) = call.executor() else {
        return Ok(Vec::new());
    };
    let (manifest, run) = (super::manifest(db, &call.agent, artifact)?, runs::get(db, &call.run)?);
    let saves = manifest.state.iter().filter(|it| !it.settings);
    Ok(saves.map(|it| (saved::owner(&run, it.scope).to_owned(), it.key.clone())).collect())
}

/// Called when an operation is admitted. No two calls may come to wait for each other, so one that code makes waits only for
/// its like and for those that have begun, and for none if its caller has state too. If it is overtaken all the same, it is run again.
pub(super) fn join(cx: &Cx, call: &Operation) -> Result<()> {
    let wanted = state_of(cx, call)?;
    if wanted.is_empty() {
        return Ok(());
    }
    let mut above = inner::outer_of(cx, call)?;
    while let Some(outer) = above {
        if !state_of(cx, &outer)?.is_empty() {
            return Ok(());
        }
        above = inner::outer_of(cx, &outer)?;
    }
    let is_ahead = |it: &Operation| {
        let may_wait = call.role != Role::Inner || it.state == State::Entered || it.role == Role::Inner;
        (may_wait && it.id != call.id && it.agent == call.agent && it.executor().makes_calls())
            .then(|| it.clone())
    };
    let mut ahead = Vec::new();
    for other in cx.pick(&[], (), usize::MAX, is_ahead)? {
        if state_of(cx, &other)?.iter().any(|key| wanted.contains(key)) {
            ahead.push(other.id);
        }
    }
    // The last may be cancelled while the first still runs.
    ahead
        .first()
        .into_iter()
        .chain(ahead.last())
        .try_for_each(|earlier| operations::put_after(cx, &call.id, earlier))
}
