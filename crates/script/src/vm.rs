//! One call of a program, in a VM that holds nothing of any other.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock};

use kernel::Failure;
use kernel::artifact::Export;
use kernel::text::one_line;
use rquickjs::{Coerced, Context, Ctx, Error, Exception, Module, Object, Value};

use crate::guard::Limits;
use crate::machine::{Language, Machine, settled};
use crate::places::{self, Place};
use crate::{Program, fault, json};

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
    let idle = program.idle.take().filter(|machine| machine.methods == methods);
    idle.iter().for_each(|machine| machine.guard.begin(limits, interrupt.clone()));
    let machine = idle.map_or_else(|| Machine::new(&program.bytecode(), methods, limits, interrupt), Ok)?;
    let outcome = machine.with(&mut host, |ctx, modules, host| {
        call(&ctx, (program, export), modules, input_json, host).map_err(|error| {
            let (place, what) = explain(&ctx, program, error);
            let place = place.map(|(file, (line, _))| format!(" at {file}:{}", line + 1)).unwrap_or_default();
            fault(format!("The program failed{place}: {what}."))
        })
    });
    machine.guard.check()?;
    program.idle.put(machine);
    outcome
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
    let unplaced = |failure: Failure| (None, failure.message);
    let machine = Machine::new(&program.bytecode(), &[], limits, Arc::default()).map_err(unplaced)?;
    let outcome = machine.with(&mut |_, _| Ok(String::new()), |ctx, modules, _| {
        let all = || {
            let (mut default, mut managed) = (None, Vec::new());
            for (&index, module) in program.order.iter().zip(modules) {
                let (module, evaluated) = module.eval()?;
                settled(evaluated.into_value())?;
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
    machine.guard.check().map_err(unplaced)?;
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

fn call<'js>(
    ctx: &Ctx<'js>,
    (program, export): (&Program, Option<&Export>),
    modules: Vec<Module<'js>>,
    input: &str,
    host: Object<'js>,
) -> rquickjs::Result<String> {
    let (file, name) = export.map_or((&program.units[0].file, "default"), |it| (&it.file, &it.name));
    let Some((_, module)) =
        program.order.iter().zip(modules).find(|(index, _)| program.units[**index].file == *file)
    else {
        return Err(Exception::throw_reference(ctx, &format!("it has no file {file}")));
    };
    let (module, evaluated) = module.eval()?;
    settled(evaluated.into_value())?;
    let Some(step) = module.get::<_, Value>(name)?.into_function() else {
        return Err(Exception::throw_type(ctx, &format!("the {name} export is not a function")));
    };
    json::text(ctx, settled(step.call((ctx.json_parse(input)?, host))?)?, "the result")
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
