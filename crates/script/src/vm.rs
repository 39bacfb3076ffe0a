//! One call of a program, in a VM that is made for it and then thrown away.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock};

use kernel::artifact::Export;
use kernel::text::one_line;
use kernel::{Code, Failure};
use rquickjs::context::intrinsic::{Date, Json, MapSet, Promise, Proxy, RegExp, TypedArrays};
use rquickjs::function::Rest;
use rquickjs::promise::MaybePromise;
use rquickjs::{Coerced, Context, Ctx, Error, Exception, Function, IntoJs, Module, Object, Value};

use crate::guard::{Guard, Limits};
use crate::places::{self, Place};
use crate::{Program, fault, json};

/// There is no `Eval`, so the only code in the VM is what the compiler has screened.
type Language = (Date, Json, MapSet, Promise, Proxy, RegExp, TypedArrays);

type Host<'a> = &'a mut dyn FnMut(&str, &str) -> Result<String, Failure>;

/// Calls an export, or with none the entry's default one, as `f(input, host)`. Returns its awaited result as JSON.
///
/// `host` receives the name of one of `methods` and a JSON array of arguments, and returns JSON.
/// The calling thread needs a stack of 2 MiB.
pub fn run(
    (program, export): (&Program, Option<&Export>),
    input_json: &str,
    methods: &[&str],
    mut host: impl FnMut(&str, &str) -> Result<String, Failure>,
    limits: Limits,
    interrupt: Arc<AtomicBool>,
) -> Result<String, Failure> {
    // SAFETY: only the VM holds it, and the VM is dropped before this returns.
    #[expect(unsafe_code, reason = "the VM's functions cannot borrow")]
    let host = unsafe { std::mem::transmute::<Host<'_>, Host<'static>>(&mut host) };
    let guard = Guard::new(limits, interrupt);
    let outcome = context(&guard)?.with(|ctx| {
        let called = remove_trace_hooks(&ctx)
            .and_then(|()| host_object(&ctx, methods, host, &guard))
            .and_then(|host| call(&ctx, (program, export), input_json, host));
        called.map_err(|error| {
            let (place, what) = explain(&ctx, program, error);
            let place = place.map(|(file, (line, _))| format!(" at {file}:{}", line + 1)).unwrap_or_default();
            fault(format!("The program failed{place}: {what}."))
        })
    });
    guard.check().and(outcome)
}

/// What went wrong, and in which file and place if that is known.
type Thrown = (Option<(String, Place)>, String);

pub(crate) enum DefaultExport {
    Function,
    Managed,
    Other,
}

/// Evaluates every module, and calls nothing.
pub(crate) fn load(program: &Program, limits: Limits) -> Result<DefaultExport, Thrown> {
    let (guard, unplaced) = (Guard::new(limits, Arc::default()), |failure: Failure| (None, failure.message));
    let outcome = context(&guard).map_err(unplaced)?.with(|ctx| {
        let all = || {
            remove_trace_hooks(&ctx)?;
            let (mut default, mut managed) = (None, Vec::new());
            for (index, module) in modules(&ctx, program)? {
                let (module, evaluated) = module.eval()?;
                evaluated.finish::<()>()?;
                let exports = program.manifest.functions.iter().filter_map(|it| it.export.as_ref());
                for export in exports.filter(|it| it.file == program.units[index].file) {
                    managed.push(module.get::<_, Value>(&export.name)?);
                }
                if index == 0 {
                    default = Some(module.get::<_, Value>("default")?);
                }
            }
            Ok(match default.filter(Value::is_function) {
                Some(step) if managed.contains(&step) => DefaultExport::Managed,
                Some(_) => DefaultExport::Function,
                None => DefaultExport::Other,
            })
        };
        all().map_err(|error| explain(&ctx, program, error))
    });
    guard.check().map_err(unplaced)?;
    outcome.map_err(|(place, what)| (place, format!("Loading failed: {what}.")))
}

pub(crate) fn has_global(name: &str) -> bool {
    static GLOBALS: LazyLock<Vec<String>> = LazyLock::new(|| {
        let context = rquickjs::Runtime::new().and_then(|runtime| Context::custom::<Language>(&runtime));
        let names = |ctx: Ctx<'_>| ctx.globals().own_keys(rquickjs::Filter::new().string()).collect();
        context.and_then(|context| context.with(names)).expect("an empty VM starts")
    });
    GLOBALS.iter().any(|global| global == name)
}

fn context(guard: &Rc<Guard>) -> Result<Context, Failure> {
    let context = guard.runtime().and_then(|runtime| Context::custom::<Language>(&runtime));
    guard.check()?;
    let context =
        context.map_err(|error| Failure::new(Code::Failed, format!("The VM could not start: {error}.")))?;
    guard.watch(&context);
    Ok(context)
}

/// The VM ignores what these throw, and that includes the error that ends a run.
fn remove_trace_hooks(ctx: &Ctx<'_>) -> rquickjs::Result<()> {
    let error: Object = ctx.globals().get("Error")?;
    error.remove("prepareStackTrace")?;
    error.remove("stackTraceLimit")
}

fn modules<'js>(ctx: &Ctx<'js>, program: &Program) -> rquickjs::Result<Vec<(usize, Module<'js>)>> {
    // SAFETY: this build of the VM wrote the bytecode, and `program` outlives the runtime.
    #[expect(unsafe_code, reason = "the VM does not verify bytecode")]
    let load =
        |&index: &usize| Ok((index, unsafe { Module::load(ctx.clone(), &program.units[index].bytecode) }?));
    program.order.iter().map(load).collect()
}

fn call<'js>(
    ctx: &Ctx<'js>,
    (program, export): (&Program, Option<&Export>),
    input: &str,
    host: Object<'js>,
) -> rquickjs::Result<String> {
    let (file, name) = export.map_or((&program.units[0].file, "default"), |it| (&it.file, &it.name));
    let Some((_, module)) =
        modules(ctx, program)?.into_iter().find(|(index, _)| program.units[*index].file == *file)
    else {
        return Err(Exception::throw_reference(ctx, &format!("it has no file {file}")));
    };
    let (module, evaluated) = module.eval()?;
    evaluated.finish::<()>()?;
    let Some(step) = module.get::<_, Value>(name)?.into_function() else {
        return Err(Exception::throw_type(ctx, &format!("the {name} export is not a function")));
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

fn explain(ctx: &Ctx<'_>, program: &Program, error: Error) -> Thrown {
    let thrown = match error {
        Error::Exception => ctx.catch(),
        Error::WouldBlock => return (None, "it waits for a promise that nothing will settle".into()),
        other => return (None, other.to_string()),
    };
    let trace = thrown.as_exception().and_then(Exception::stack);
    let place = trace.and_then(|trace| places::innermost(&trace)).and_then(|(index, place)| {
        let unit = program.units.get(index)?;
        Some((unit.file.clone(), unit.origins.of(place)?))
    });
    let text = if thrown.is_object() && !thrown.is_error() {
        json::text(ctx, thrown, "the thrown value")
    } else {
        thrown.get::<Coerced<rquickjs::String>>().and_then(|text| text.to_string_lossy())
    };
    let text = text.map_or_else(|_| "it threw a value that has no text".into(), |text| one_line(&text));
    (place, text.trim_end_matches('.').into())
}
