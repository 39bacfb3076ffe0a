//! The calls that a managed function, a blueprint or a script makes. Each is an operation of the same run.

use kernel::artifact::{MODEL, Surface};
use kernel::authority::Need;
use kernel::program::{Block, ModelCall, Outcome, Work};
use kernel::run::Purpose;
use kernel::{ArtifactId, OperationId, fail};
use serde_json::{Value, json};
use store::Db;

use super::{Operation, Role, admit};
use crate::programs::jobs::{self, Pinned};
use crate::programs::{functions, trust};
use crate::{Cx, Result, runs};

const MAX_CALLS: u32 = 1000;
const MAX_DEPTH: usize = 8;

impl Operation {
    /// The call of a function that made this operation.
    fn outer(&self, db: &Db) -> Result<Option<Self>> {
        let outer = self.step.clone().filter(|_| self.role == Role::Inner);
        outer.map(|id| super::get(db, &id.into())).transpose()
    }

    pub(crate) fn makes_calls(&self) -> bool {
        matches!(self.pinned(), Some(Pinned::Call { .. } | Pinned::Script))
    }

    pub(crate) fn artifact(&self) -> Option<(&ArtifactId, &str)> {
        if let Some(Pinned::Call { artifact, id, .. }) = self.pinned() { Some((artifact, id)) } else { None }
    }
}

/// Admits the `number`th call of a function. When the function runs again, it finds the same operation.
pub fn admit(cx: &Cx, outer: &OperationId, number: u32, name: &str, args: &Value) -> Result<OperationId> {
    let outer = super::get(cx, outer)?;
    if !outer.makes_calls() || !outer.is_wanted() {
        fail!(Cancelled, "This call is over, and can do nothing more.");
    }
    let run = runs::get(cx, &outer.run)?;
    outer.artifact().iter().try_for_each(|function| must_be_declared(cx, &run, *function, name))?;
    let (mut depth, mut above) = (1, outer.outer(cx)?);
    while let Some(next) = above {
        (depth, above) = (depth + 1, next.outer(cx)?);
    }
    if number >= MAX_CALLS || depth >= MAX_DEPTH {
        fail!(
            TooLarge,
            "A function may make {MAX_CALLS} calls, and functions may call each other {MAX_DEPTH} deep."
        );
    }
    let work = if name == MODEL && outer.artifact().is_some() {
        asking(args)?
    } else {
        Work::Tool { name: name.into(), args: args.clone() }
    };
    admit::admit_inner(cx, &run, &outer, &number.to_string(), &work)
}

fn must_be_declared(cx: &Cx, run: &runs::Run, (artifact, id): (&ArtifactId, &str), name: &str) -> Result<()> {
    let (_, function) = jobs::function(cx, &run.agent, artifact, id)?;
    if name == "call" || !function.needs.iter().any(|need| need == name) {
        fail!(
            NotAllowed,
            "{id} has not declared that it needs {name:?}. Add `@needs {name:.64}` to its comment."
        );
    }
    if function.export.is_none()
        && functions::find(cx, (&run.agent, &run.mind), name)?
            .is_some_and(|it| !it.function.surfaces.contains(&Surface::Blueprint))
    {
        fail!(NotAllowed, "{name} is no longer offered to blueprints.");
    }
    Ok(())
}

fn asking(args: &Value) -> Result<Work> {
    let Some(prompt) = args["prompt"].as_str() else {
        fail!(Invalid, "A call of the model needs a `prompt`.")
    };
    Ok(Work::Model(ModelCall {
        instructions: args["instructions"].as_str().unwrap_or_default().into(),
        blocks: vec![Block::Text(prompt.into())],
        purpose: Purpose::Aside,
        output: args.get("output").cloned(),
        ..ModelCall::default()
    }))
}

/// Once there is one: what a function returned, or else a text and an exit code.
pub fn result(db: &Db, id: &OperationId) -> Result<Option<Result<Value>>> {
    let operation = super::get(db, id)?;
    if operation.is_live() {
        return Ok(None);
    }
    Ok(Some(match super::outcome(db, &operation, |_| None)? {
        Outcome::Failure(failure) => Err(failure),
        Outcome::Output { text, .. } if operation.artifact().is_some() => {
            Ok(serde_json::from_str(&text).unwrap_or_default())
        }
        Outcome::Output { text, exit_code } => Ok(json!({ "text": text, "exitCode": exit_code })),
        Outcome::Reply { text, .. } => Ok(json!({ "text": text, "exitCode": null })),
    }))
}

/// The needs that the agent's grants must meet. A function's use of a secret rests on its artifact's trust instead.
pub(crate) fn needs_of_agent(db: &Db, operation: &Operation, mut needs: Vec<Need>) -> Result<Vec<Need>> {
    if let Some(Pinned::Call { artifact, program, .. }) =
        operation.outer(db)?.as_ref().and_then(Operation::pinned)
    {
        for need in needs.extract_if(.., |need| super::gate::secret_in(need).is_some()).collect::<Vec<_>>() {
            // Otherwise a version that the owner has replaced or removed could still be called by its artifact.
            if program.is_none() && !runs::get(db, &operation.run)?.is_owners_call() {
                fail!(NotAllowed, "A function that is only being tried gets no secret. Adopt it first.");
            }
            trust::require(db, &operation.agent, artifact, &need)?;
        }
    }
    Ok(needs)
}

/// Called when an operation settles.
pub(super) fn cancel_all(cx: &Cx, outer: &Operation) -> Result<()> {
    if !outer.makes_calls() {
        return Ok(());
    }
    let live = "SELECT id FROM operations WHERE step = ?1 AND settled IS NULL";
    cx.column(live, (&outer.id,))?.iter().try_for_each(|id| super::cancel(cx, id))
}
