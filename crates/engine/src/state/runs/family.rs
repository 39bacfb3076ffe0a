//! Runs that descend from one another, and the scopes that they lie in.
//!
//! A run lies in the scopes of all its ancestors. So whatever stops, limits or charges one of those does the
//! same to it, with no rule of its own.

use store::prelude::*;

use super::Run;
use crate::Facts;
use crate::state::hooks::Enclosing;
use crate::state::{agents, minds, operations, people};

impl Run {
    /// Widest first: the home, its ancestors' scopes, and then its own.
    pub fn scopes(&self) -> Vec<Scope> {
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
    pub fn ancestors(&self) -> impl DoubleEndedIterator<Item = &RunId> {
        self.lineage.iter().filter_map(|scope| if let Scope::Run(id) = scope { Some(id) } else { None })
    }

    pub fn parent(&self) -> Option<&RunId> {
        self.ancestors().next_back()
    }

    pub fn root(&self) -> &RunId {
        &self.root
    }

    pub fn descends_from(&self, other: &RunId) -> bool {
        self.ancestors().any(|ancestor| ancestor == other)
    }
}

/// A parent comes before its children.
pub fn active_within(db: &Db, scope: &Scope) -> Result<Vec<Run>> {
    let within = |run: &Run| run.scopes().contains(scope).then(|| run.clone());
    let mut runs = match scope {
        Scope::Run(id) => {
            db.pick(&["root"], (db.row::<Run>((id,))?.map(|run| run.root),), usize::MAX, within)?
        }
        _ => db.pick(&[], (), usize::MAX, within)?,
    };
    runs.sort_by_key(|run| run.lineage.len());
    Ok(runs)
}

/// A scope and those around it, widest first. A scope that names nothing is not found.
pub fn scopes_around(db: &Db, facts: &Facts, scope: &Scope) -> Result<Vec<Scope>> {
    let mut scopes = match scope {
        Scope::Home => return Ok(vec![Scope::Home]),
        Scope::Agent(id) if agents::named(db, Some(&id.0))?.id == *id => vec![Scope::Home],
        Scope::Agent(name) => {
            fail!(NotFound => Remedy::See(Things::Agents), "{name} is a name. Give the agent's id.")
        }
        Scope::Person(id) => people::get(db, &id.0).map(|_| vec![Scope::Home])?,
        Scope::Mind(id) => return Ok(minds::get(db, id)?.scopes().into()),
        Scope::Request(id) => match db.find::<Run>("WHERE request = ?1 AND phase <> 'ended'", (id,))? {
            Some(run) => vec![Scope::Home, Scope::Agent(run.agent), Scope::Mind(run.mind)],
            None => fail!(NotFound, "No active run serves the request {id}."),
        },
        Scope::Episode(_) | Scope::Task(_) => {
            match facts.registry.ask(Enclosing, |around| around(db, scope))? {
                Some(wider) => scopes_around(db, facts, &wider)?,
                None => fail!(NotFound, "There is no {scope}."),
            }
        }
        Scope::Run(id) => return Ok(super::get(db, id)?.scopes()),
        Scope::Operation(id) | Scope::Attempt { operation: id, .. } => {
            super::get(db, &operations::get(db, id)?.run)?.scopes()
        }
    };
    scopes.push(scope.clone());
    Ok(scopes)
}
