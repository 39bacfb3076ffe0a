//! The calls that a managed function, a blueprint or a script makes. Each is an operation of the same run.

use engine::flow::admit;
use engine::policy::gate;
use engine::prelude::*;
use engine::state::operations::Role;
use kernel::artifact::{MODEL, Surface};
use kernel::executor::Pinned;
use kernel::program::{Block, ModelCall, Outcome, Work};
use kernel::run::Purpose;

use super::{functions, jobs, trust};

const MAX_CALLS: u32 = 1000;
const MAX_DEPTH: usize = 8;

/// Admits the `number`th call of a function. When the function runs again, it finds the same operation.
pub fn admit(cx: &Cx, outer: &OperationId, number: u32, name: &str, args: &Value) -> Result<OperationId> {
    let outer = operations::get(cx, outer)?;
    if !outer.executor().makes_calls() || !outer.is_wanted() {
        fail!(Cancelled, "This call is over, and can do nothing more.");
    }
    let run = runs::get(cx, &outer.run)?;
    function_of(&outer).iter().try_for_each(|function| must_be_declared(cx, &run, *function, name))?;
    let (mut depth, mut above) = (1, outer_of(cx, &outer)?);
    while let Some(next) = above {
        (depth, above) = (depth + 1, outer_of(cx, &next)?);
    }
    if number >= MAX_CALLS || depth >= MAX_DEPTH {
        fail!(
            TooLarge,
            "A function may make {MAX_CALLS} calls, and functions may call each other {MAX_DEPTH} deep."
        );
    }
    let work = if name == MODEL && function_of(&outer).is_some() {
        asking(args)?
    } else {
        Work::Tool { name: name.into(), args: args.clone() }
    };
    let caller = if function_of(&outer).is_some() { Caller::Program } else { Caller::Model };
    admit::admit_inner(cx, &run, &outer.id, (&number.to_string(), caller), &work)
}

fn must_be_declared(cx: &Cx, run: &runs::Run, (artifact, id): (&ArtifactId, &str), name: &str) -> Result<()> {
    let (_, function) = jobs::function(cx, &run.agent, artifact, id)?;
    let is_any = catalogue::built_in(cx.facts, name)
        .is_some_and(|it| it.descriptor().traits.works_on == WorksOn::AnotherTool);
    if is_any || !function.needs.iter().any(|need| need == name) {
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
    let operation = operations::get(db, id)?;
    if operation.is_live() {
        return Ok(None);
    }
    Ok(Some(match operations::outcome(db, &operation)? {
        Outcome::Failure(failure) => Err(failure),
        Outcome::Output { text, .. } if function_of(&operation).is_some() => {
            Ok(serde_json::from_str(&text).unwrap_or_default())
        }
        Outcome::Output { text, exit_code, revision } => {
            let mut output = json!({ "text": text, "exitCode": exit_code });
            if let Some(revision) = revision {
                output["revision"] = revision.into();
            }
            Ok(output)
        }
        Outcome::Reply { text, .. } => Ok(json!({ "text": text, "exitCode": null })),
    }))
}

/// The call of a function that made this operation.
pub(super) fn outer_of(db: &Db, operation: &Operation) -> Result<Option<Operation>> {
    operation
        .step
        .clone()
        .filter(|_| operation.role == Role::Inner)
        .map(|id| operations::get(db, &id.into()))
        .transpose()
}

fn function_of(operation: &Operation) -> Option<(&ArtifactId, &str)> {
    if let Executor::Program(Pinned::Call { artifact, id, .. }) = operation.executor() {
        Some((artifact, id))
    } else {
        None
    }
}

/// A function's use of a secret rests on its artifact's trust, and not on the agent's grants.
pub(super) fn rests_on_trust(cx: &Cx, run: &Run, operation: &Operation, need: &Need) -> Result<bool> {
    let outer = if gate::secret_in(need).is_some() { outer_of(cx, operation)? } else { None };
    let Some(Executor::Program(Pinned::Call { artifact, program, .. })) =
        outer.as_ref().map(Operation::executor)
    else {
        return Ok(false);
    };
    // Otherwise a version that the owner has replaced or removed could still be called by its artifact.
    if program.is_none() && !run.is_owners_call() {
        fail!(NotAllowed, "A function that is only being tried gets no secret. Adopt it first.");
    }
    trust::require(cx, &operation.agent, artifact, need).map(|()| true)
}
