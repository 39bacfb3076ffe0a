//! Runs that descend from one another, and the scopes that they lie in.
//!
//! A run lies in the scopes of all its ancestors. So whatever stops, limits or charges one of those does the
//! same to it, with no rule of its own.

use kernel::{RunId, Scope, fail};
use store::Db;

use super::{Phase, Run};
use crate::grants::approvals;
use crate::{Cx, Result, agents, control, delegation, episodes, minds, operations, settings, tasks};

impl Run {
    /// Widest first: the home, its ancestors' scopes, and then its own.
    pub(crate) fn scopes(&self) -> Vec<Scope> {
        let mut scopes = vec![Scope::Home];
        scopes.extend(self.lineage.iter().cloned());
        scopes.extend([Scope::Agent(self.agent.clone()), Scope::Mind(self.mind.clone())]);
        scopes.extend(self.request.clone().map(Scope::Request));
        scopes.extend(self.episode.clone().map(Scope::Episode));
        scopes.extend(self.node.clone().map(Scope::Task));
        scopes.push(Scope::Run(self.id.clone()));
        scopes
    }

    /// From the first to its parent.
    pub(crate) fn ancestors(&self) -> impl DoubleEndedIterator<Item = &RunId> {
        self.lineage.iter().filter_map(|scope| if let Scope::Run(id) = scope { Some(id) } else { None })
    }

    pub fn parent(&self) -> Option<&RunId> {
        self.ancestors().next_back()
    }

    pub fn root(&self) -> &RunId {
        self.ancestors().next().unwrap_or(&self.id)
    }

    pub(crate) fn descends_from(&self, other: &RunId) -> bool {
        self.ancestors().any(|ancestor| ancestor == other)
    }
}

/// A parent comes before its children.
pub(crate) fn active_within(db: &Db, scope: &Scope) -> Result<Vec<Run>> {
    let mut runs: Vec<Run> = match scope {
        Scope::Run(id) => {
            db.list("WHERE root = (SELECT root FROM runs WHERE id = ?1) AND phase <> 'ended'", (id,))?
        }
        _ => db.list("WHERE phase <> 'ended' ORDER BY conversation", ())?,
    };
    runs.retain(|run| run.scopes().contains(scope));
    runs.sort_by_key(|run| run.lineage.len());
    Ok(runs)
}

/// What was interrupted together with a run goes on with it.
pub(super) fn resume(cx: &Cx, run: &Run) -> Result<()> {
    for member in active_within(cx, &Scope::Run(run.id.clone()))? {
        if member.phase == Phase::Interrupted {
            let attended =
                delegation::find(cx, &member.id)?.is_some_and(|delegation| delegation.is_attended());
            super::set_phase(cx, &member.id, if attended { Phase::Attended } else { Phase::Ready })?;
            delegation::handback::attend(cx, &member)?;
            tasks::release(cx, &member)?;
        }
    }
    Ok(())
}

/// Called when a run ends. What was set for a run alone holds until the last of its descendants has ended too.
pub(super) fn forget_scopes(cx: &Cx, run: &Run) -> Result<()> {
    for id in run.ancestors().chain([&run.id]).rev() {
        if !active_within(cx, &Scope::Run(id.clone()))?.is_empty() {
            break;
        }
        if id == run.root() {
            approvals::forget_family(cx, id)?;
        }
        for scope in
            super::get(cx, id)?.request.map(Scope::Request).into_iter().chain([Scope::Run(id.clone())])
        {
            settings::forget_scope(cx, &scope)?;
            control::forget_scope(cx, &scope)?;
        }
    }
    Ok(())
}

/// A scope and those around it, widest first. A scope that names nothing is not found.
pub(crate) fn scopes_around(db: &Db, scope: &Scope) -> Result<Vec<Scope>> {
    let mut scopes = match scope {
        Scope::Home => return Ok(vec![Scope::Home]),
        Scope::Agent(id) if agents::named(db, Some(&id.0))?.id == *id => vec![Scope::Home],
        Scope::Agent(name) => {
            fail!(NotFound, "{name} is a name. Give the agent's id, which `abide agent list` shows.")
        }
        Scope::Person(id) => crate::people::get(db, &id.0).map(|_| vec![Scope::Home])?,
        Scope::Mind(id) => return Ok(minds::get(db, id)?.scopes().into()),
        Scope::Request(id) => match db.find::<Run>("WHERE request = ?1 AND phase <> 'ended'", (id,))? {
            Some(run) => vec![Scope::Home, Scope::Agent(run.agent), Scope::Mind(run.mind)],
            None => fail!(NotFound, "No active run serves the request {id}."),
        },
        Scope::Episode(id) => scopes_around(db, &Scope::Mind(episodes::mind_of(db, id)?))?,
        Scope::Task(node) => scopes_around(db, &Scope::Episode(tasks::get(db, node)?.episode))?,
        Scope::Run(id) => return Ok(super::get(db, id)?.scopes()),
        Scope::Operation(id) | Scope::Attempt { operation: id, .. } => {
            super::get(db, &operations::get(db, id)?.run)?.scopes()
        }
    };
    scopes.push(scope.clone());
    Ok(scopes)
}
