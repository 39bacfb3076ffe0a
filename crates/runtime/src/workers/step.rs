//! One attempt at a step, on a thread of its own, in a fresh VM.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use host::conversations::{self, prompt};
use host::{Signal, Step};
use kernel::failure::Origin;
use kernel::program::{Continuation, OperationResult, Request, StateScope};
use kernel::{Code, Failure, OperationId};
use store::sql::json;

use super::Stop;
use crate::programs::{self, LIMITS, arguments};
use crate::{Result, Runtime, bug, lock};

const SHORT_WAIT: Duration = Duration::from_secs(2);
const MAX_READS_RECORDED: usize = 256;

#[derive(serde::Deserialize)]
struct Range(u32, u32, #[serde(default)] Option<bool>);

struct Attempt {
    runtime: Arc<Runtime>,
    step: Step,
    stop: Stop,
    read: RefCell<Vec<String>>,
}

pub(super) fn run(runtime: &Arc<Runtime>, step: Step, stop: &Stop) {
    let token = step.token.clone();
    let attempt =
        Rc::new(Attempt { runtime: runtime.clone(), step, stop: stop.clone(), read: RefCell::default() });
    let ending =
        catch_unwind(AssertUnwindSafe(|| evaluate(&attempt))).unwrap_or_else(|_| Err(bug("a step panicked")));
    let read = attempt.read.take();
    lock(&runtime.workers.stops).remove(&Signal::Interrupt(token.clone()));
    runtime.writer.record("A step", move |cx| host::steps::complete(cx, &token, &ending, &read));
}

fn evaluate(attempt: &Rc<Attempt>) -> Result<Continuation> {
    let (Step { context, thinker, .. }, caller) = (&attempt.step, attempt.clone());
    let program = programs::compiled(&attempt.runtime, &context.agent.id, thinker)?;
    let methods = ["state", "settings", "tokens", "situation", "start", "result"];
    let host = move |method: &str, args: &str| caller.call(method, args);
    let returned =
        script::run((&program, None), &json(context), &methods, host, LIMITS, attempt.stop.flag.clone())?;
    serde_json::from_str(&returned).map_err(|cause| {
        Failure::new(Code::Program, format!("The program returned no continuation: {cause}."))
            .by(Origin::Program)
    })
}

impl Attempt {
    fn call(&self, method: &str, args: &str) -> Result<String> {
        let (runtime, context) = (&self.runtime, &self.step.context);
        match method {
            "state" => {
                let (scope, key): (StateScope, String) = arguments(method, args)?;
                let (mut read, name) =
                    (self.read.borrow_mut(), format!("{}/{key:.256}", kernel::name_of(&scope)));
                if read.len() < MAX_READS_RECORDED && !read.contains(&name) {
                    read.push(name);
                }
                Ok(runtime
                    .readers
                    .with(|db| host::state::read(db, context, scope, &key))?
                    .unwrap_or_else(|| "null".into()))
            }
            "settings" => Ok(json(&self.step.settings)),
            "tokens" => {
                let Range(from, to, brief) = arguments(method, args)?;
                let bytes = if brief == Some(true) { prompt::brief_bytes } else { conversations::bytes };
                let bytes = runtime.readers.with(|db| bytes(db, &context.conversation.id, from, to))?;
                Ok(conversations::tokens_in(bytes).to_string())
            }
            "situation" => {
                // The probe starts processes, which the writer must not wait for.
                std::sync::LazyLock::force(&runtime.facts.environments);
                let token = self.step.token.clone();
                let situation = runtime.write(move |cx| host::steps::situation(cx, &token));
                runtime.workers.tokio.block_on(situation).map(|situation| json(&situation))
            }
            "start" => {
                let ((request,), token): ((Request,), _) =
                    (arguments(method, args)?, self.step.token.clone());
                runtime
                    .workers
                    .tokio
                    .block_on(runtime.write(move |cx| host::steps::admit_now(cx, &token, &request)))
                    .map(|id| json(&id))
            }
            "result" => {
                let (operation,) = arguments(method, args)?;
                runtime.workers.tokio.block_on(self.short_wait(operation)).map(|result| json(&result))
            }
            other => Err(bug(format_args!("no host method {other}"))),
        }
    }

    async fn short_wait(&self, operation: OperationId) -> Result<Option<OperationResult>> {
        let (mut head, until) = (self.runtime.head(), tokio::time::Instant::now() + SHORT_WAIT);
        loop {
            let (token, operation) = (self.step.token.clone(), operation.clone());
            let result =
                self.runtime.write(move |cx| host::steps::await_result(cx, &token, &operation)).await?;
            if result.is_some() {
                return Ok(result);
            }
            let next_commit =
                self.stop.token.run_until_cancelled(tokio::time::timeout_at(until, head.changed())).await;
            if !matches!(next_commit, Some(Ok(_))) || tokio::time::Instant::now() >= until {
                return Ok(None);
            }
        }
    }
}
