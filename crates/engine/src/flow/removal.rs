//! Removing an agent or a mind.

use kernel::control::ControlAction;
use store::prelude::*;

use super::control::{self, Order};
use super::hooks::Removing;
use crate::Cx;
use crate::state::agents::{self, Agent};
use crate::state::minds::{self, Mind};
use crate::state::runs::family;
use crate::state::{grants, settings};

fn remove_agent(cx: &Cx, agent: &Agent) -> Result<()> {
    if agents::all(cx)?.len() == 1 {
        fail!(Conflict, "{} is the only agent, and a home needs one. Create another first.", agent.name);
    }

    minds::of(cx, &agent.id)?.iter().try_for_each(|mind| retire(cx, &Scope::Mind(mind.id.clone())))?;
    retire(cx, &Scope::Agent(agent.id.clone()))?;
    super::granting::revoke_where(cx, &[Right::Control, Right::Audit], |object| object == agent.id.0)?;
    cx.run("UPDATE agents SET removed = true WHERE id = ?1", (&agent.id,)).map(drop)
}

/// Ends all that an agent or a mind does, owes and holds.
fn retire(cx: &Cx, scope: &Scope) -> Result<()> {
    if !family::active_within(cx, scope)?.is_empty() {
        control::apply(
            cx,
            &Order::new(scope, ControlAction::Abort, Who::Person, Some("it was removed."), cx.now),
        )?;
    }
    cx.fire(Removing, |handle| handle(cx, scope))?;
    grants::forget_scope(cx, scope)?;
    settings::forget_scope(cx, scope)?;
    control::forget_scope(cx, scope)?;
    cx.append(Place::home(Who::Person), &Record::Removed { scope: scope.clone() }).map(drop)
}

/// The lead takes its agent with it.
pub fn remove_mind(cx: &Cx, mind: &Mind) -> Result<()> {
    if mind.is_lead() {
        return remove_agent(cx, &agents::get(cx, &mind.agent)?);
    }
    retire(cx, &Scope::Mind(mind.id.clone()))?;
    cx.run("UPDATE minds SET removed = true WHERE id = ?1", (&mind.id,)).map(drop)
}
