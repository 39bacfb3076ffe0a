//! What active runs are waiting for.

use kernel::{RunId, Scope};
use store::Db;
use wire::Held;

use super::{Phase, Run};
use crate::operations::{self, Operation};
use crate::{Result, control, delegation, questions, signals, tasks};

/// Whether anything could go on with no word from a person.
pub fn any_working(db: &Db) -> Result<bool> {
    let active: Vec<Run> = db.list("WHERE phase <> 'ended' ORDER BY conversation", ())?;
    Ok(!operations::all_live(db)?.is_empty()
        || active.iter().any(|run| matches!(run.phase, Phase::Ready | Phase::Stepping | Phase::Waiting))
        || signals::next_timeout(db)?.or(tasks::next_due(db)?).is_some())
}

/// What an active run cannot go on without.
pub fn held(db: &Db, id: &RunId) -> Result<Option<Held>> {
    let run = super::get(db, id)?;
    if let Some(taken) = crate::restores::held_since(db, &run)?.filter(|_| run.phase != Phase::Ended) {
        return Ok(Some(Held::Restore { taken }));
    }
    let own = |run: &RunId| Ok(operations::live_in(db, run)?.iter().find_map(Operation::held));
    match run.phase {
        Phase::Ready | Phase::Stepping | Phase::Ended => return Ok(None),
        Phase::Interrupted => return Ok(Some(Held::Message)),
        Phase::Held => {
            return Ok(control::in_force(db, &run, control::HOLDS)?.map(|control| Held::Control(control.id)));
        }
        Phase::Waiting | Phase::Listening | Phase::Attended => {}
    }
    for member in super::active_within(db, &Scope::Run(run.id.clone()))? {
        let held: Result<Option<Held>> = own(&member.id);
        if held? == Some(Held::Approval) {
            return Ok(Some(Held::Approval));
        }
    }
    if let Some(hold) = control::in_force(db, &run, control::HOLDS)? {
        return Ok(Some(Held::Control(hold.id)));
    }
    let asks = questions::of(db, &run)?.is_some();
    Ok(match run.phase {
        Phase::Listening | Phase::Attended if !asks && delegation::is_delegating(db, &run)? => {
            Some(Held::Delegates)
        }
        Phase::Listening if asks || signals::awaited(db, id)?.is_none() => Some(Held::Message),
        _ => own(id)?,
    })
}
