//! The calls of a function or a script. Each is admitted, and waited for, on the thread that runs the code.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use features::programs::inner;
use kernel::{Code, Failure, OperationId};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::{Result, Runtime, bug};

pub(super) struct Caller {
    pub runtime: Arc<Runtime>,
    operation: OperationId,
    cancel: CancellationToken,
    pub made: Cell<u32>,
    /// Once the calls differ from an earlier attempt's, a later one could repeat an effect. So none is made.
    diverged: RefCell<Option<Failure>>,
}

impl Caller {
    pub fn new(runtime: &Arc<Runtime>, operation: OperationId, cancel: &CancellationToken) -> Self {
        let (made, diverged) = Default::default();
        Self { runtime: runtime.clone(), operation, cancel: cancel.clone(), made, diverged }
    }

    /// Code cannot catch that failure and go on to a result.
    pub fn unless_diverged<T>(&self, result: Result<T>) -> Result<T> {
        self.diverged.borrow().clone().map_or(result, Err)
    }

    pub fn call(&self, name: String, args: Value) -> Result<Value> {
        self.unless_diverged(Ok(()))?;
        let (runtime, outer, number) = (&self.runtime, self.operation.clone(), self.made.get());
        let call = async {
            let mut head = runtime.head();
            let admitted = runtime.write(move |cx| inner::admit(cx, &outer, number, &name, &args)).await;
            let id = admitted.inspect_err(|failure| {
                self.diverged.replace(
                    Some(failure.clone())
                        .filter(|failure| matches!(failure.code, Code::Conflict | Code::Storage)),
                );
            })?;
            self.made.set(number + 1);
            loop {
                if let Some(result) = runtime.readers.with(|db| inner::result(db, &id))? {
                    return result;
                }
                head.changed().await.map_err(bug)?;
            }
        };
        let stopped = || Err(Failure::new(Code::Cancelled, "This was stopped."));
        runtime.workers.tokio.block_on(self.cancel.run_until_cancelled(call)).unwrap_or_else(stopped)
    }
}
