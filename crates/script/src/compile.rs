//! TypeScript to a manifest and bytecode.

use crate::program::{Program, Unit};
use std::collections::BTreeSet;
use std::path::Path;
use std::thread;

use kernel::artifact::{Diagnostic, Files, Kind, Source};
use oxc::allocator::Allocator;
use oxc::ast::AstKind;
use oxc::ast_visit::Visit;
use oxc::codegen::{Codegen, CodegenOptions, CommentOptions};
use oxc::semantic::{Scoping, SemanticBuilder};
use oxc::transformer::{TransformOptions, Transformer};
use rquickjs::context::intrinsic::{Eval, RegExpCompiler};
use rquickjs::module::WriteOptions;
use rquickjs::{CatchResultExt, CaughtError, Context, Runtime};

use crate::modules::{self, MAX_SOURCE_BYTES, Module, Read, passed};
use crate::places::{self, Checked, Origins, Problem, module_name, none_of, offset_of};
use crate::{Limits, describe, screen, vm};

const MAX_PROBLEMS: usize = 20;
const BASE_STACK: usize = 16 << 20;
/// More than the parser takes for one level of any construct.
const STACK_PER_LEVEL: usize = if cfg!(debug_assertions) { 8 << 10 } else { 4 << 10 };

/// Evaluates nothing.
pub fn compile(source: &Source) -> Result<Program, Vec<Diagnostic>> {
    checked(source, &mut Vec::new())
}

fn checked(source: &Source, checks: &mut Vec<String>) -> Result<Program, Vec<Diagnostic>> {
    let levels =
        source.files.values().flat_map(|text| text.bytes()).filter(|byte| !byte.is_ascii_alphanumeric());
    let compiled = on_deep_stack(levels.count(), || {
        translate(&source.entry, &|path| source.files.get(path).cloned(), checks)
    });
    compiled
        .unwrap_or_else(|| Err(vec![Problem::new(&source.entry, 0, "The compiler failed on this source.")]))
        .map_err(|problems| placed(source, problems))
}

/// Compiles, and then loads every module in a VM that has no host. `checks` gets the name of each that ran.
pub fn build(source: &Source, limits: Limits, checks: &mut Vec<String>) -> Result<Program, Vec<Diagnostic>> {
    let program = checked(source, checks)?;
    checks.push("loading".into());
    let failed = || Err(vec![Problem::new(&source.entry, 0, "This source could not be loaded.")]);
    let loaded = on_deep_stack(0, || load(source, &program, limits)).unwrap_or_else(failed);
    loaded.map_err(|problems| placed(source, problems)).map(|()| program)
}

fn load(source: &Source, program: &Program, limits: Limits) -> Checked<()> {
    let mut problems = Vec::new();
    for unit in &program.units {
        let unknown = unit.globals.iter().filter(|(name, _)| !vm::has_global(name));
        let advice = "a program has the language, its own files and `host`, and nothing else";
        problems.extend(
            unknown
                .map(|(name, at)| Problem::new(&unit.file, *at, format!("There is no `{name}`; {advice}."))),
        );
    }
    none_of(problems)?;
    let default =
        vm::load(program, limits).map_err(|(place, message)| vec![load_problem(source, place, message)])?;
    let message = match default {
        vm::DefaultExport::Function => return Ok(()),
        vm::DefaultExport::Managed => {
            "A default export replaces how the agent thinks, and this one is a managed function; remove `export default`."
        }
        vm::DefaultExport::Other => {
            "The default export is no function; write `export default function step(context, host) { … }`."
        }
    };
    none_of(Vec::from_iter(program.default_at.map(|at| Problem::new(&source.entry, at, message))))
}

fn load_problem(source: &Source, place: Option<(String, places::Place)>, message: String) -> Problem {
    if let Some((file, place)) = place {
        return Problem::new(&file, offset_of(&source.files[&file], place), message);
    }
    // The VM gives no place for an import that finds nothing.
    let missing = message.split_once("Could not find export '").and_then(|(_, rest)| rest.split_once('\''));
    let import = missing.and_then(|(name, _)| {
        source.files.iter().find_map(|(file, text)| {
            let named = |at: &usize| {
                text[*at..]
                    .split(['"', '\''])
                    .next()
                    .is_some_and(|names| name == "default" || names.contains(name))
            };
            let at = text.match_indices("import ").map(|(at, _)| at).find(named)?;
            Some(Problem::new(
                file,
                at as u32,
                format!("That file exports no `{name}`; export it, or mend this import."),
            ))
        })
    });
    import.unwrap_or_else(|| Problem::new(&source.entry, 0, message))
}

/// The files that `entry` leads to, as far as they can be followed.
pub fn imported(entry: &str, read: Read) -> Files {
    let follow = || {
        let mut seen = Vec::new();
        drop(modules::parse_all(&Allocator::default(), entry, read, &mut seen, &mut Vec::new()));
        seen.into_iter().collect()
    };
    on_deep_stack(MAX_SOURCE_BYTES, follow).unwrap_or_default()
}

/// The parser recurses without a limit, but each level consumes a mark or a space. The stack is address
/// space only, until it is used.
fn on_deep_stack<T: Send>(levels: usize, work: impl FnOnce() -> T + Send) -> Option<T> {
    let compiler =
        thread::Builder::new().stack_size(BASE_STACK + levels.min(MAX_SOURCE_BYTES) * STACK_PER_LEVEL);
    thread::scope(|scope| compiler.spawn_scoped(scope, work).ok()?.join().ok())
}

fn placed(source: &Source, mut problems: Vec<Problem>) -> Vec<Diagnostic> {
    problems.sort_by(|a, b| (&a.file, a.offset).cmp(&(&b.file, b.offset)));
    problems.dedup_by(|a, b| (&a.file, a.offset) == (&b.file, b.offset));
    let place = |it: &Problem| {
        Diagnostic::at(
            &it.file,
            source.files.get(&it.file).map_or("", String::as_str),
            it.offset as usize,
            &it.message,
        )
    };
    problems.iter().take(MAX_PROBLEMS).map(place).collect()
}

fn translate(entry: &str, read: Read, checks: &mut Vec<String>) -> Checked<Program> {
    let allocator = Allocator::default();
    let mut modules = modules::parse_all(&allocator, entry, read, &mut Vec::new(), checks)?;
    let order = modules::order(&modules)?;
    checks.push("descriptors".into());
    let mut manifest = describe::manifest(&modules)?;
    let mut members = BTreeSet::new();
    let stripped = modules.iter_mut().map(|module| strip_types(&allocator, module, &mut members));
    let (mut units, javascript): (Vec<Unit>, Vec<String>) = stripped.collect::<Checked<_>>()?;
    manifest.uses = members.into_iter().collect();
    let default_at = screen::default_export(&modules[0].program);
    if default_at.is_some() {
        manifest.kind = Kind::Program;
    } else if manifest.functions.is_empty() {
        let message = "There is no default export and no managed function; add `export default function step(context, host) { … }`, or `/** @managed ID */` before an exported function.";
        return Err(vec![Problem::new(entry, 0, message)]);
    }
    assemble(&mut units, &order, &javascript).map_err(|(index, message, trace)| {
        let Unit { file, origins, .. } = &units[index];
        let place = places::innermost(&trace).and_then(|(_, place)| origins.of(place));
        vec![Problem::new(
            file,
            place.map_or(0, |place| offset_of(modules[index].program.source_text, place)),
            message,
        )]
    })?;
    Ok(Program { idle: Default::default(), manifest, units, order, default_at })
}

struct Names<'s> {
    scoping: &'s Scoping,
    members: &'s mut BTreeSet<String>,
    globals: Vec<(String, u32)>,
}

impl<'a> Visit<'a> for Names<'_> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        match node {
            AstKind::IdentifierName(name) => _ = self.members.insert(name.name.to_string()),
            AstKind::IdentifierReference(name) if name.name != "arguments" => {
                let reference = name.reference_id.get().map(|id| self.scoping.get_reference(id));
                if reference.is_some_and(|it| it.is_value() && it.symbol_id().is_none()) {
                    self.globals.push((name.name.to_string(), name.span.start));
                }
            }
            _ => {}
        }
    }
}

fn strip_types<'a>(
    allocator: &'a Allocator,
    module: &mut Module<'a>,
    members: &mut BTreeSet<String>,
) -> Checked<(Unit, String)> {
    let (path, Module { file, program, .. }) = (Path::new("program.ts"), module);
    let checked =
        SemanticBuilder::new_compiler().with_enum_eval(true).with_check_syntax_error(true).build(program);
    passed(file, &checked.diagnostics)?;
    let scoping = checked.semantic.into_scoping();
    let mut names = Names { scoping: &scoping, members, globals: Vec::new() };
    names.visit_program(program);
    let globals = names.globals;
    let transformer = Transformer::new(allocator, path, &TransformOptions::default());
    passed(file, &transformer.build_with_scoping(scoping, program).diagnostics)?;

    let options = CodegenOptions {
        comments: CommentOptions::disabled(),
        source_map_path: Some(path.into()),
        indent_width: 0,
        ..CodegenOptions::default()
    };
    let generated = Codegen::new().with_options(options).build(program);
    let tokens = generated.map.iter().flat_map(|map| map.get_tokens());
    let pairs =
        tokens.map(|at| ((at.get_dst_line(), at.get_dst_col()), (at.get_src_line(), at.get_src_col())));
    let origins = Origins(pairs.collect());
    Ok((Unit { file: file.clone(), bytecode: Vec::new(), origins, globals }, generated.code))
}

/// Fails with a module, a message and a stack trace.
fn assemble(
    units: &mut [Unit],
    order: &[usize],
    javascript: &[String],
) -> Result<(), (usize, String, String)> {
    let untraced = |error: rquickjs::Error| (0, error.to_string(), String::new());
    let runtime = Runtime::new().map_err(untraced)?;
    runtime.set_max_stack_size(BASE_STACK / 2);
    let context = Context::custom::<(Eval, RegExpCompiler)>(&runtime).map_err(untraced)?;
    context.with(|ctx| {
        for &index in order {
            let options = WriteOptions { strip_source: true, ..WriteOptions::default() };
            let module = rquickjs::Module::declare(ctx.clone(), module_name(index), &*javascript[index]);
            units[index].bytecode =
                module.and_then(|module| module.write(options)).catch(&ctx).map_err(|error| match error {
                    CaughtError::Exception(error) => {
                        (index, error.message().unwrap_or_default(), error.stack().unwrap_or_default())
                    }
                    other => (index, other.to_string(), String::new()),
                })?;
        }
        Ok(())
    })
}
