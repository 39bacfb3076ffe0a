//! `script`: code that a model has written, run once in the restricted VM.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use kernel::artifact::{Source, refusal};
use kernel::capability::ToolOutput;
use kernel::{Failure, OperationId};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::caller::Caller;
use super::{LIMITS, apart, arguments};
use crate::{Result, Runtime};

const MAX_LOG_BYTES: usize = 4 << 20;
const FILE: &str = "script.ts";

/// It is one line, so that an error names the line that the model wrote.
const OPENING: &str = "export default async function (_: unknown, host: any) { \
    const call = (name: string, args: unknown = {}) => host.call(name, args ?? {}); \
    const log = (...all: unknown[]) => host.log(all.map((it) => (typeof it === 'string' ? it : it instanceof Error ? it.message : JSON.stringify(it))).join(' ')); \
    const console = { log, info: log, warn: log, error: log }; \
    return (await (async () => { ";
const CLOSING: &str = "\n})()) ?? null; }";

pub(super) async fn run(
    runtime: &Arc<Runtime>,
    operation: OperationId,
    code: &str,
    cancel: &CancellationToken,
) -> Result<ToolOutput> {
    let source =
        Source { entry: FILE.into(), files: [(FILE.into(), [OPENING, code, CLOSING].concat())].into() };
    let caller = Caller::new(runtime, operation, cancel);
    apart::run(runtime, cancel, move |_, interrupt| {
        let program = script::compile(&source).map_err(|flaws| refusal(&flaws))?;
        let state = Rc::new((caller, RefCell::new(String::new())));
        let shared = state.clone();
        let host =
            move |method: &str, args: &str| answer(&shared.0, &mut shared.1.borrow_mut(), method, args);
        let returned = script::run((&program, None), "null", &["call", "log"], host, LIMITS, interrupt);
        let (caller, log) = (&state.0, state.1.take());
        match caller.unless_diverged(returned) {
            Ok(json) => Ok(match serde_json::from_str(&json) {
                Ok(Value::String(text)) => log + &text,
                Ok(Value::Null) if log.is_empty() => {
                    format!("It made {} calls, and returned nothing.", caller.made.get())
                }
                Ok(Value::Null) => log,
                _ => log + &json,
            }
            .into()),
            Err(failure) => {
                let message =
                    format!("{failure} It had made {} calls, which stand.\n{log}", caller.made.get());
                Err(Failure { message: message.trim_end().into(), ..failure })
            }
        }
    })
    .await
}

fn answer(caller: &Caller, log: &mut String, method: &str, args: &str) -> Result<String> {
    if method == "log" {
        let (line,): (String,) = arguments(method, args)?;
        if log.len() + line.len() > MAX_LOG_BYTES {
            kernel::fail!(TooLarge, "A script may log {} MiB. Write more to a file.", MAX_LOG_BYTES >> 20);
        }
        *log += &(line + "\n");
        return Ok("null".into());
    }
    let (name, args) = arguments(method, args)?;
    let result = caller.call(name, args)?;
    // A function's value stays as it is, and any other tool's is the text that a model would read.
    Ok(match (result["text"].as_str(), result.get("exitCode")) {
        (Some(text), Some(code)) if code.as_i64().is_some_and(|code| code != 0) => {
            format!("{text}\n[exit code {code}]").into()
        }
        (Some(text), Some(_)) => text.into(),
        _ => result,
    }
    .to_string())
}
