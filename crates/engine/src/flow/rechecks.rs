//! What a slow result relied on is read again once it has come, and the program is told what has changed. Making the
//! same call again covers a file's revision, the members of a set and an empty result alike.

use kernel::program::Changed;
use store::prelude::*;

use super::settle;
use crate::Cx;
use crate::state::inputs::{self, Body};
use crate::state::operations::{self, Operation, Role, Settled, ToolPlan};
use crate::state::runs::{self, Run};

pub(super) const MOST: usize = 32;

/// Each reading that was relied on, with the call that read it again.
pub type Pairs = Vec<(OperationId, OperationId)>;

/// The plan of a call that may be relied on.
pub(super) fn reading(db: &Db, run: &Run, id: &OperationId) -> Result<ToolPlan> {
    let operation = operations::get(db, id)?;
    if runs::get(db, &operation.run)?.conversation != run.conversation {
        fail!(NotFound, "There is no operation {id}.");
    }
    match operation.tool().filter(|plan| plan.read_only && !operation.is_live()) {
        Some(plan) => Ok(plan.clone()),
        None => fail!(Invalid, "`reliesOn` takes calls that only read and have ended, and {id} is not one."),
    }
}

/// Whether that operation, or a recheck for it, is still to end.
pub(super) fn is_pending(db: &Db, run: &Run, id: &OperationId) -> Result<bool> {
    Ok(!db.pick(&["run"], (&run.id,), 1, |it: &Operation| (it.known_as() == *id).then_some(()))?.is_empty())
}

/// Called when a program's call has settled. The last of a call and its rechecks brings its result.
pub(super) fn settled(cx: &Cx, run: &Run, operation: &Operation, line: Seq) -> Result<()> {
    let id = operation.known_as();
    if is_pending(cx, run, &id)? {
        return Ok(());
    }
    if id == operation.id {
        inputs::add(cx, run, line, &Body::Result(id))?;
    } else if operations::get(cx, &id)?.role == Role::Call {
        inputs::add(cx, run, line, &Body::Rechecked { changed: differing(cx, &id)?, operation: id })?;
    }
    settle::wake_if_free(cx, run)
}

fn differing(db: &Db, id: &OperationId) -> Result<Pairs> {
    let gist = |operation: &Operation| -> Result<_> {
        Ok(match &operation.result {
            Some(Settled::Output { text, pinned, .. }) => Ok(db.text(pinned.as_ref().unwrap_or(text))?),
            Some(Settled::Failure(detail)) => Err(Some(db.parsed::<Failure>(detail)?.code)),
            Some(Settled::Reply { .. }) | None => Err(None),
        })
    };
    let mut pairs = Vec::new();
    for again in db.list::<Operation>("WHERE step = ?1 AND role = 'call' ORDER BY key", (id,))? {
        let first = operations::get(db, &again.key.clone().into())?;
        if gist(&first)? != gist(&again)? {
            pairs.push((first.id, again.id));
        }
    }
    Ok(pairs)
}

pub(super) fn described(db: &Db, pairs: Pairs) -> Result<Vec<Changed>> {
    let one = |(operation, again)| {
        Ok(Changed { operation, now: operations::outcome(db, &operations::get(db, &again)?)? })
    };
    pairs.into_iter().map(one).collect()
}
