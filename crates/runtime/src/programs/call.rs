//! One call of a managed function or a blueprint.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use engine::ProgramRef;
use engine::state::saved;
use features::programs::jobs::FunctionCall;
use features::programs::{self, blueprints, declared};
use kernel::artifact::refusal;
use kernel::blueprint::{Blueprint, INPUT, port};
use kernel::failure::Origin;
use kernel::{AgentId, Code, Failure, OperationId, fail};
use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;

use super::Ending;
use super::caller::Caller;
use super::{LIMITS, apart, arguments, compiled};
use crate::{Result, Runtime, bug};

/// What the function's `host` stands for.
struct Calls {
    caller: Caller,
    job: FunctionCall,
    read: RefCell<Vec<(String, Option<String>)>>,
    saved: RefCell<Vec<(String, Value)>>,
}

pub(super) async fn run(
    runtime: &Arc<Runtime>,
    (agent, operation): (&AgentId, &OperationId),
    job: &FunctionCall,
    cancel: &CancellationToken,
) -> Result<Ending> {
    let (caller, (read, saved)) = (Caller::new(runtime, operation.clone(), cancel), Default::default());
    let calls = Calls { caller, job: job.clone(), read, saved };
    let agent = agent.clone();
    apart::run(runtime, cancel, move |_, interrupt| evaluate(&Rc::new(calls), &agent, interrupt)).await
}

fn evaluate(calls: &Rc<Calls>, agent: &AgentId, interrupt: Arc<AtomicBool>) -> Result<Ending> {
    let (runtime, FunctionCall { artifact, function, args, .. }) = (&calls.caller.runtime, &calls.job);
    let returned = match &function.export {
        Some(export) => {
            let (program, host) =
                (compiled(runtime, agent, &ProgramRef::Own(artifact.clone()))?, calls.clone());
            let (methods, host) = (["call", "state", "save", "settings"], move |method: &str, args: &str| {
                host.answer(method, args)
            });
            let json =
                script::run((&program, Some(export)), &args.to_string(), &methods, host, LIMITS, interrupt);
            json.and_then(|json| {
                serde_json::from_str(&json).map_err(|cause| misfit(&function.id, &cause.to_string()))
            })
        }
        None => {
            let source = runtime.readers.with(|db| programs::source(db, agent, artifact))?;
            walk(calls, &blueprints::parse(&source).map_err(|flaws| refusal(&flaws))?)
        }
    };
    let returned = calls.caller.unless_diverged(returned)?;
    // A blueprint's output may be that of a node that was skipped.
    if let Some(why) = declared::misfit(&function.output, &returned).filter(|_| function.export.is_some()) {
        return Err(misfit(&function.id, &why));
    }
    let (returned, saved) = runtime.scrubbed((returned, calls.saved.take()))?;
    Ok(Ending::Returned { json: returned.to_string(), read: calls.read.take(), saved })
}

fn misfit(id: &str, why: &str) -> Failure {
    Failure::new(Code::Program, format!("What {id} returned does not fit its type: {why}."))
        .by(Origin::Program)
}

/// The nodes run one after another. The first that fails ends the blueprint.
fn walk(calls: &Calls, blueprint: &Blueprint) -> Result<Value> {
    let mut results = Map::from_iter([(INPUT.to_owned(), calls.job.args.clone())]);
    let at = |results: &Map<String, Value>, from: &str| {
        let (node, fields) = port(from);
        fields.iter().try_fold(results.get(node)?, |value, field| value.get(field)).cloned()
    };
    for node in blueprint.order().map_err(|node| bug(&node.id))? {
        let wanted =
            node.when.as_ref().is_none_or(|when| when.holds(&at(&results, &when.value).unwrap_or_default()));
        if !wanted || blueprint.before(node).any(|id| !results.contains_key(id)) {
            continue;
        }
        let mut args = node.args.clone();
        args.extend(
            blueprint
                .edges_into(node)
                .filter_map(|edge| Some((port(&edge.to).1.concat(), at(&results, &edge.from)?))),
        );
        let named = |it: Failure| Failure { message: format!("The node {} failed. {it}", node.id), ..it };
        results.insert(node.id.clone(), calls.caller.call(node.call.clone(), args.into()).map_err(named)?);
    }
    Ok(match &blueprint.output {
        Some(from) => at(&results, from).unwrap_or_default(),
        None => results.into_iter().filter(|(id, _)| id != INPUT).collect(),
    })
}

impl Calls {
    fn answer(&self, method: &str, args: &str) -> Result<String> {
        match method {
            "call" => {
                let (name, args) = arguments(method, args)?;
                self.caller.call(name, args).map(|result| result.to_string())
            }
            "settings" => Ok(self.job.settings.to_string()),
            "state" => {
                let (key,): (String,) = arguments(method, args)?;
                let (owner, mut read) = (self.owner_of(&key)?, self.read.borrow_mut());
                if let Some((_, saved)) = self.saved.borrow().iter().find(|(saved, _)| *saved == key) {
                    return Ok(saved.to_string());
                }
                if read.iter().all(|(read, _)| *read != key) {
                    read.push((
                        key.clone(),
                        self.caller.runtime.readers.with(|db| saved::value(db, owner, &key))?,
                    ));
                }
                Ok(read
                    .iter()
                    .find(|(read, _)| *read == key)
                    .and_then(|(_, text)| text.clone())
                    .unwrap_or_else(|| "null".into()))
            }
            _ => {
                let (key, value): (String, Value) = arguments(method, args)?;
                self.owner_of(&key)?;
                let mut saved = self.saved.borrow_mut();
                saved.retain(|(other, _)| *other != key);
                saved.push((key, value));
                Ok("null".into())
            }
        }
    }

    fn owner_of(&self, key: &str) -> Result<&str> {
        match self.job.state.iter().find(|(declared, _)| declared == key) {
            Some((_, owner)) => Ok(owner),
            None => fail!(
                NotFound,
                "This program declares no state {key:.64?}. Put `/** @state KEY */` before its type."
            ),
        }
    }
}
