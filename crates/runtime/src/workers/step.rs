//! One attempt at a step, in a fresh VM: inside the writer's transaction if it is quick, or on a thread of its own.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use engine::flow::steps::commit;
use engine::state::conversations::{self, prompt};
use engine::state::saved;
use engine::{Cx, Halt, ProgramRef, Step, Token};
use kernel::failure::Origin;
use kernel::program::{Continuation, OperationResult, StateScope};
use kernel::{Code, Failure, OperationId};
use script::{Limits, Program};
use serde::Deserialize;
use store::Db;
use store::sql::json;

use tokio_util::sync::CancellationToken;

use crate::programs::{self, LIMITS, apart, arguments};
use crate::{Result, Runtime, bug, lock};

const SHORT_WAIT: Duration = Duration::from_secs(2);
const MAX_READS_RECORDED: usize = 256;
/// A step that needs more is begun again on a thread of its own.
const WITHIN: Limits = Limits { memory_bytes: 8 << 20, time: Duration::from_millis(20) };
/// What a step may call.
type Host<'a> = &'a mut dyn FnMut(&str, &str) -> Result<String>;

#[derive(Deserialize)]
struct Range(u32, u32, #[serde(default)] Option<bool>);

/// Only the default program runs here, since it is known to wait for nothing. Its step then shares the commit of the
/// result that it reads and of the call that it asks for.
pub(crate) fn within(runtime: &Runtime, cx: &Cx, step: &Step) -> Option<(Result<Continuation>, Vec<String>)> {
    let (program, mut read) =
        (runtime.programs.ready(&step.program).filter(|_| step.program == ProgramRef::Default)?, Vec::new());
    let mut host = |method: &str, args: &str| match method {
        "situation" => commit::situation(cx, &step.token).map(|situation| json(&situation)),
        _ => look(cx, step, &mut read, method, args),
    };
    let continuation = evaluate(&program, step, &mut host, WITHIN, Arc::default()).ok()?;
    Some((Ok(continuation), read))
}

pub(super) async fn run(runtime: Arc<Runtime>, step: Step, stop: CancellationToken) {
    let (token, own) = (step.token.clone(), stop.clone());
    let attempted =
        apart::run(&runtime, &stop, move |runtime, interrupt| attempt(runtime, &step, &own, interrupt)).await;
    let (ending, read) =
        attempted.map_or_else(|failure| (Err(failure), Vec::new()), |(next, read)| (Ok(next), read));
    lock(&runtime.workers.stops).remove(&Halt::Interrupt(token.clone()));
    runtime.writer.record("A step", move |cx| commit::complete(cx, &token, &ending, &read));
}

/// Returns the names of the state that it has read, too.
fn attempt(
    runtime: &Arc<Runtime>,
    step: &Step,
    stop: &CancellationToken,
    interrupt: Arc<AtomicBool>,
) -> Result<(Continuation, Vec<String>)> {
    let (token, mut read) = (step.token.clone(), Vec::new());
    let mut host = |method: &str, args: &str| {
        let (token, tokio) = (token.clone(), &runtime.workers.tokio);
        match method {
            "situation" => {
                tokio.block_on(runtime.write(move |cx| commit::situation(cx, &token))).map(|it| json(&it))
            }
            "start" => {
                let (request,) = arguments(method, args)?;
                tokio
                    .block_on(runtime.write(move |cx| commit::admit_now(cx, &token, &request)))
                    .map(|id| json(&id))
            }
            "result" => {
                let (operation,) = arguments(method, args)?;
                tokio.block_on(short_wait(runtime, (token, stop), operation)).map(|result| json(&result))
            }
            _ => runtime.readers.unbegun(|db| look(db, step, &mut read, method, args)),
        }
    };
    let program = programs::compiled(runtime, &step.context.agent.id, &step.program)?;
    let continuation = evaluate(&program, step, &mut host, LIMITS, interrupt)?;
    Ok((continuation, read))
}

fn evaluate(
    program: &Program,
    step: &Step,
    host: Host,
    limits: Limits,
    stop: Arc<AtomicBool>,
) -> Result<Continuation> {
    let methods = ["state", "settings", "tokens", "situation", "start", "result"];
    let returned = script::run((program, None), &json(&step.context), &methods, host, limits, stop)?;
    serde_json::from_str(&returned).map_err(|cause| {
        Failure::new(Code::Program, format!("The program returned no continuation: {cause}."))
            .by(Origin::Program)
    })
}

/// The methods that only read. `read` gets the name of each state.
fn look(db: &Db, step: &Step, read: &mut Vec<String>, method: &str, args: &str) -> Result<String> {
    match method {
        "state" => {
            let (scope, key): (StateScope, String) = arguments(method, args)?;
            let name = format!("{}/{key:.256}", kernel::name_of(&scope));
            if read.len() < MAX_READS_RECORDED && !read.contains(&name) {
                read.push(name);
            }
            let saved = match &step.state {
                Some(all) if matches!(scope, StateScope::Run | StateScope::Conversation) => saved::checked(
                    &key,
                    all.iter().find(|it| (it.0, &it.1) == (scope, &key)).map(|it| it.2.clone()),
                )?,
                _ => saved::read(db, &step.context, scope, &key)?,
            };
            Ok(saved.unwrap_or_else(|| "null".into()))
        }
        "settings" => Ok(json(&step.settings)),
        "tokens" => {
            let Range(from, to, brief) = arguments(method, args)?;
            let bytes = if brief == Some(true) { prompt::brief_bytes } else { conversations::bytes };
            Ok(conversations::tokens_in(bytes(db, &step.context.conversation.id, from, to)?).to_string())
        }
        other => Err(bug(format_args!("no host method {other}"))),
    }
}

async fn short_wait(
    runtime: &Runtime,
    (token, stop): (Token, &CancellationToken),
    operation: OperationId,
) -> Result<Option<OperationResult>> {
    let (mut head, until) = (runtime.head(), tokio::time::Instant::now() + SHORT_WAIT);
    loop {
        let (token, operation) = (token.clone(), operation.clone());
        let result = runtime.write(move |cx| commit::await_result(cx, &token, &operation)).await?;
        if result.is_some() {
            return Ok(result);
        }
        let next_commit = stop.run_until_cancelled(tokio::time::timeout_at(until, head.changed())).await;
        if !matches!(next_commit, Some(Ok(_))) || tokio::time::Instant::now() >= until {
            return Ok(None);
        }
    }
}
