//! TypeScript to bytecode. Nothing here evaluates the module.

use std::path::Path;
use std::thread;

use kernel::{Code, Failure};
use oxc::allocator::Allocator;
use oxc::codegen::{Codegen, CodegenOptions, CommentOptions};
use oxc::diagnostics::{Diagnostics, OxcDiagnostic};
use oxc::parser::{ParseOptions, Parser};
use oxc::semantic::SemanticBuilder;
use oxc::span::SourceType;
use oxc::transformer::{TransformOptions, Transformer};
use rquickjs::context::intrinsic::{Eval, RegExpCompiler};
use rquickjs::module::WriteOptions;
use rquickjs::{CatchResultExt, CaughtError, Context, Module, Runtime};

use crate::places::{MODULE, Origins, Problem, offset_of};
use crate::{fault, screen};

const MAX_SOURCE_BYTES: usize = 256 << 10;
const MAX_PROBLEMS: usize = 20;
const BASE_STACK: usize = 16 << 20;
/// More than the parser takes for one level of any construct.
const STACK_PER_LEVEL: usize = if cfg!(debug_assertions) { 8 << 10 } else { 4 << 10 };

/// A compiled module. Only [`compile`] makes one, so the VM can trust its bytecode.
#[derive(Debug)]
pub struct Program {
    pub(crate) file: String,
    pub(crate) bytecode: Vec<u8>,
    pub(crate) origins: Origins,
}

/// Compiles one ES module. A failure holds one `FILE:LINE:COLUMN: message` to a line.
pub fn compile(file: &str, source: &str) -> Result<Program, Failure> {
    let source = source.strip_prefix('\u{feff}').unwrap_or(source);
    let report = |mut problems: Vec<Problem>| {
        problems.sort_by_key(|problem| problem.offset);
        let lines = problems.iter().take(MAX_PROBLEMS).map(|problem| problem.line(file, source));
        fault(lines.collect::<Vec<_>>().join("\n"))
    };
    if source.len() > MAX_SOURCE_BYTES {
        let message = format!("The source is larger than {} KiB; shorten it.", MAX_SOURCE_BYTES >> 10);
        return Err(report(vec![Problem::new(0, message)]));
    }
    screen::brackets(source).map_err(|problem| report(vec![problem]))?;

    // The parser recurses without a limit, but each level consumes a mark or a space. The stack is
    // address space only, until it is used.
    let levels = source.bytes().filter(|byte| !byte.is_ascii_alphanumeric()).count();
    let compiler = thread::Builder::new().stack_size(BASE_STACK + levels * STACK_PER_LEVEL);
    let compiled = thread::scope(|scope| {
        compiler.spawn_scoped(scope, || translate(file, source)).map(|thread| thread.join())
    });
    match compiled {
        Ok(Ok(outcome)) => outcome.map_err(report),
        Ok(Err(_)) => Err(report(vec![Problem::new(0, "The compiler failed on this source.")])),
        Err(error) => Err(Failure::new(Code::Failed, format!("The compiler could not start: {error}."))),
    }
}

fn translate(file: &str, source: &str) -> Result<Program, Vec<Problem>> {
    let (javascript, origins) = strip_types(source)?;
    let bytecode = assemble(javascript).map_err(|(message, trace)| {
        let offset = origins.of_trace(&trace).map_or(0, |place| offset_of(source, place));
        vec![Problem::new(offset, message)]
    })?;
    Ok(Program { file: file.into(), bytecode, origins })
}

fn strip_types(source: &str) -> Result<(String, Origins), Vec<Problem>> {
    let path = Path::new("program.ts");
    let allocator = Allocator::default();
    // The VM would refuse a bad regular expression too, but without its place.
    let options = ParseOptions { parse_regular_expression: true, ..ParseOptions::default() };
    let parsed =
        Parser::new(&allocator, source, SourceType::ts().with_module(true)).with_options(options).parse();
    passed(&parsed.diagnostics)?;
    let mut program = parsed.program;
    none_of(screen::tree(&program))?;

    let checked =
        SemanticBuilder::new_compiler().with_enum_eval(true).with_check_syntax_error(true).build(&program);
    passed(&checked.diagnostics)?;
    let scoping = checked.semantic.into_scoping();
    let transformer = Transformer::new(&allocator, path, &TransformOptions::default());
    passed(&transformer.build_with_scoping(scoping, &mut program).diagnostics)?;
    if !screen::has_default_export(&program) {
        let message = "There is no default export; add `export default function step(input, host) { … }`.";
        return Err(vec![Problem::new(0, message)]);
    }

    let options = CodegenOptions {
        comments: CommentOptions::disabled(),
        source_map_path: Some(path.into()),
        indent_width: 0,
        ..CodegenOptions::default()
    };
    let generated = Codegen::new().with_options(options).build(&program);
    let tokens = generated.map.iter().flat_map(|map| map.get_tokens());
    let pairs =
        tokens.map(|at| ((at.get_dst_line(), at.get_dst_col()), (at.get_src_line(), at.get_src_col())));
    let origins = Origins(pairs.collect());
    Ok((generated.code, origins))
}

fn passed(diagnostics: &Diagnostics) -> Result<(), Vec<Problem>> {
    let problem = |error: &OxcDiagnostic| {
        // Of two labels, such as a declaration and its duplicate, the later one is the mistake.
        let label = error.labels.iter().max_by_key(|label| (label.primary(), label.offset()));
        Problem::new(label.map_or(0, |label| label.offset() as usize), error.message.as_ref())
    };
    none_of(diagnostics.errors().map(problem).collect())
}

fn none_of(problems: Vec<Problem>) -> Result<(), Vec<Problem>> {
    if problems.is_empty() { Ok(()) } else { Err(problems) }
}

/// Fails with a message and a stack trace.
fn assemble(javascript: String) -> Result<Vec<u8>, (String, String)> {
    let untraced = |error: rquickjs::Error| (error.to_string(), String::new());
    let runtime = Runtime::new().map_err(untraced)?;
    runtime.set_max_stack_size(BASE_STACK / 2);
    let context = Context::custom::<(Eval, RegExpCompiler)>(&runtime).map_err(untraced)?;
    context.with(|ctx| {
        let options = WriteOptions { strip_source: true, ..WriteOptions::default() };
        let bytecode =
            Module::declare(ctx.clone(), MODULE, javascript).and_then(|module| module.write(options));
        bytecode.catch(&ctx).map_err(|error| match error {
            CaughtError::Exception(error) => {
                (error.message().unwrap_or_default(), error.stack().unwrap_or_default())
            }
            other => (other.to_string(), String::new()),
        })
    })
}
