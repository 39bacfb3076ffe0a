//! One call of a program, in a VM that is made for it and then thrown away.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use kernel::{Code, Failure};
use rquickjs::context::intrinsic::{Date, Json, MapSet, Promise, Proxy, RegExp, TypedArrays};
use rquickjs::function::Rest;
use rquickjs::promise::MaybePromise;
use rquickjs::{Coerced, Context, Ctx, Error, Exception, Function, IntoJs, Module, Object, Value};

use crate::guard::{Guard, Limits};
use crate::places::one_line;
use crate::{Program, fault, json};

/// There is no `Eval`, so the only code in the VM is what the compiler has screened.
type Language = (Date, Json, MapSet, Promise, Proxy, RegExp, TypedArrays);

/// Calls the default export as `step(input, host)`, and returns its awaited result as JSON.
///
/// `host` receives the name of one of `methods` and a JSON array of arguments, and returns JSON.
/// The calling thread needs a stack of 2 MiB.
pub fn run(
    program: &Program,
    input_json: &str,
    methods: &[&str],
    host: impl FnMut(&str, &str) -> Result<String, Failure> + 'static,
    limits: Limits,
    interrupt: Arc<AtomicBool>,
) -> Result<String, Failure> {
    let guard = Guard::new(limits, interrupt);
    let context = guard.runtime().and_then(|runtime| Context::custom::<Language>(&runtime));
    guard.check()?;
    let context =
        context.map_err(|error| Failure::new(Code::Failed, format!("The VM could not start: {error}.")))?;
    guard.watch(&context);
    let outcome = context.with(|ctx| {
        remove_trace_hooks(&ctx)
            .and_then(|()| host_object(&ctx, methods, host, &guard))
            .and_then(|host| call(&ctx, program, input_json, host))
            .map_err(|error| explain(&ctx, program, error))
    });
    guard.check().and(outcome)
}

/// The VM ignores what these throw, and that includes the error that ends a run.
fn remove_trace_hooks(ctx: &Ctx<'_>) -> rquickjs::Result<()> {
    let error: Object = ctx.globals().get("Error")?;
    error.remove("prepareStackTrace")?;
    error.remove("stackTraceLimit")
}

fn call<'js>(ctx: &Ctx<'js>, program: &Program, input: &str, host: Object<'js>) -> rquickjs::Result<String> {
    // SAFETY: this build of the VM wrote the bytecode, and `program` outlives the runtime.
    #[expect(unsafe_code, reason = "the VM does not verify bytecode")]
    let module = unsafe { Module::load(ctx.clone(), &program.bytecode) }?;
    let (module, evaluated) = module.eval()?;
    evaluated.finish::<()>()?;
    let Some(step) = module.get::<_, Value>("default")?.into_function() else {
        return Err(Exception::throw_type(ctx, "the default export is not a function"));
    };
    let result: MaybePromise = step.call((ctx.json_parse(input)?, host))?;
    json::text(ctx, result.finish()?, "the result")
}

fn host_object<'js>(
    ctx: &Ctx<'js>,
    methods: &[&str],
    host: impl FnMut(&str, &str) -> Result<String, Failure> + 'static,
    guard: &Rc<Guard>,
) -> rquickjs::Result<Object<'js>> {
    let host = Rc::new(RefCell::new(host));
    let object = Object::new(ctx.clone())?;
    for &method in methods {
        let (name, host, guard) = (method.to_owned(), host.clone(), guard.clone());
        let function = move |ctx: Ctx<'js>, Rest(arguments): Rest<Value<'js>>| {
            let arguments = json::text(&ctx, arguments.into_js(&ctx)?, "the list of arguments")?;
            // A program that has been stopped does nothing more in the world.
            match guard.check().and_then(|()| guard.off_the_clock(|| host.borrow_mut()(&name, &arguments))) {
                Ok(answer) => ctx.json_parse(answer),
                Err(failure) => {
                    let error = Exception::from_message(ctx.clone(), &failure.message)?;
                    error.set("code", failure.code.as_str())?;
                    Err(error.throw())
                }
            }
        };
        object.set(method, Function::new(ctx.clone(), function)?)?;
    }
    Ok(object)
}

fn explain(ctx: &Ctx<'_>, program: &Program, error: Error) -> Failure {
    let thrown = match error {
        Error::Exception => ctx.catch(),
        Error::WouldBlock => return fault("The program waits for a promise that nothing will settle."),
        other => return fault(format!("The program failed: {other}.")),
    };
    let trace = thrown.as_exception().and_then(Exception::stack);
    let place = trace.and_then(|trace| program.origins.of_trace(&trace));
    let place = place.map(|(line, _)| format!(" at {}:{}", program.file, line + 1)).unwrap_or_default();
    let text = if thrown.is_object() && !thrown.is_error() {
        json::text(ctx, thrown, "the thrown value")
    } else {
        thrown.get::<Coerced<rquickjs::String>>().and_then(|text| text.to_string_lossy())
    };
    let text = text.map_or_else(|_| "it threw a value that has no text".into(), |text| one_line(&text));
    fault(format!("The program failed{place}: {}.", text.trim_end_matches('.')))
}
