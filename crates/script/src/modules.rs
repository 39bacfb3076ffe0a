//! Finds and parses the files that a program imports.

use kernel::artifact::{DEFAULT_FILE, MAX_FILES};
use oxc::allocator::Allocator;
use oxc::ast::ast::{ImportDeclarationSpecifier, Program, Statement, StringLiteral};
use oxc::diagnostics::{Diagnostics, OxcDiagnostic};
use oxc::parser::{ParseOptions, Parser};
use oxc::span::{GetSpan, SourceType};

use crate::places::{Checked, Problem, module_name, none_of};
use crate::screen;

/// Of all the modules together.
pub const MAX_SOURCE_BYTES: usize = 256 << 10;

pub type Read<'r> = &'r (dyn Fn(&str) -> Option<String> + Sync);

pub struct Module<'a> {
    pub file: String,
    /// Each import of a file names that file's module by now.
    pub program: Program<'a>,
    /// The modules that it needs at run time, each with the offset of its import.
    needs: Vec<(usize, u32)>,
}

/// The entry comes first. `seen` gets each file that was read, even if one of them is wrong.
pub fn parse_all<'a>(
    allocator: &'a Allocator,
    entry: &str,
    read: Read,
    seen: &mut Vec<(String, String)>,
    checks: &mut Vec<String>,
) -> Checked<Vec<Module<'a>>> {
    checks.push("syntax".into());
    seen.push((entry.into(), read(entry).unwrap_or_default()));
    let (mut modules, mut problems) = (Vec::new(), Vec::new());
    while let Some((file, text)) = seen.get(modules.len()).cloned() {
        if seen.len() > MAX_FILES || seen.iter().map(|(_, text)| text.len()).sum::<usize>() > MAX_SOURCE_BYTES
        {
            let kib = MAX_SOURCE_BYTES >> 10;
            let message = format!("The source is larger than {kib} KiB or {MAX_FILES} files; shorten it.");
            return Err(vec![Problem::new(&file, 0, message)]);
        }
        let (mut program, mut needs) = (parse(allocator, &file, &text)?, Vec::new());
        for statement in &mut program.body {
            let offset = statement.span().start;
            let Some((source, runs)) = import_in(statement) else { continue };
            let specifier = source.value.as_str();
            let known = |path: &String| seen.iter().position(|(seen, _)| seen == path);
            let paths = candidates(&file, specifier);
            let mut index = paths.iter().find_map(known);
            if index.is_none()
                && let Some(found) = paths.iter().find_map(|path| Some((path.clone(), read(path)?)))
            {
                index = Some(seen.len());
                seen.push(found);
            }
            match index {
                Some(index) => {
                    (source.value, source.raw) = (allocator.alloc_str(&module_name(index)).into(), None);
                    needs.extend(runs.then_some((index, offset)));
                }
                None if runs || !paths.is_empty() => {
                    problems.push(Problem::new(&file, offset, unfound(specifier, &paths)))
                }
                None => {}
            }
        }
        modules.push(Module { file, program, needs });
    }
    checks.push("imports".into());
    none_of(problems).map(|()| modules)
}

fn unfound(specifier: &str, paths: &[String]) -> String {
    match (paths.first(), specifier) {
        (Some(path), _) => format!("There is no file {path}; add it, or mend this import."),
        (None, "abide") => "A program cannot import a value from \"abide\"; write `import type`.".into(),
        (None, _) => format!(
            "A program cannot import {specifier:?}; it imports only files in its own folder, \"abide/default\" and types. Reach the world through `host`."
        ),
    }
}

fn parse<'a>(allocator: &'a Allocator, file: &str, text: &str) -> Checked<Program<'a>> {
    screen::brackets(file, text).map_err(|problem| vec![problem])?;
    // The VM would refuse a bad regular expression too, but without its place.
    let options = ParseOptions { parse_regular_expression: true, ..ParseOptions::default() };
    let parser = Parser::new(allocator, allocator.alloc_str(text), SourceType::ts().with_module(true));
    let parsed = parser.with_options(options).parse();
    passed(file, &parsed.diagnostics)?;
    none_of(screen::tree(file, &parsed.program)).map(|()| parsed.program)
}

pub fn passed(file: &str, diagnostics: &Diagnostics) -> Checked<()> {
    let problem = |error: &OxcDiagnostic| {
        // Of two labels, such as a declaration and its duplicate, the later one is the mistake.
        let label = error.labels.iter().max_by_key(|label| (label.primary(), label.offset()));
        Problem::new(file, label.map_or(0, |label| label.offset()), error.message.as_ref())
    };
    none_of(diagnostics.errors().map(problem).collect())
}

/// What a statement imports from, and whether that remains at run time.
fn import_in<'s, 'a>(statement: &'s mut Statement<'a>) -> Option<(&'s mut StringLiteral<'a>, bool)> {
    match statement {
        Statement::ImportDeclaration(import) => {
            let is_type = |name: &ImportDeclarationSpecifier<'_>| matches!(name, ImportDeclarationSpecifier::ImportSpecifier(name) if name.import_kind.is_type());
            let runs = import.import_kind.is_value()
                && import
                    .specifiers
                    .as_ref()
                    .is_none_or(|names| names.is_empty() || !names.iter().all(is_type));
            Some((&mut import.source, runs))
        }
        Statement::ExportFromDeclaration(export) => {
            let runs = export.export_kind.is_value()
                && (export.specifiers.is_empty()
                    || export.specifiers.iter().any(|name| name.export_kind.is_value()));
            Some((&mut export.source, runs))
        }
        Statement::ExportAllDeclaration(export) => {
            let runs = export.export_kind.is_value();
            Some((&mut export.source, runs))
        }
        _ => None,
    }
}

/// The files that a specifier may mean, as TypeScript resolves it. None if it leads out of the folder.
fn candidates(from: &str, specifier: &str) -> Vec<String> {
    if specifier == "abide/default" {
        return vec![DEFAULT_FILE.into()];
    }
    if !specifier.starts_with("./") && !specifier.starts_with("../") {
        return Vec::new();
    }
    let mut parts: Vec<&str> = from.split('/').collect();
    parts.pop();
    for part in specifier.split('/').filter(|part| !["", "."].contains(part)) {
        if part != ".." {
            parts.push(part);
        } else if parts.pop().is_none() {
            return Vec::new();
        }
    }
    let path = parts.join("/");
    let stem = path.strip_suffix(".ts").or_else(|| path.strip_suffix(".js")).unwrap_or(&path);
    vec![format!("{stem}.ts"), format!("{stem}/index.ts")]
}

/// Each module after those that it needs, as the VM must be given them.
pub fn order(modules: &[Module<'_>]) -> Checked<Vec<usize>> {
    let (mut order, mut left): (Vec<usize>, Vec<usize>) = (Vec::new(), (0..modules.len()).collect());
    while let Some(&last) = left.last() {
        let unmet = |index: usize| modules[index].needs.iter().find(|(needed, _)| !order.contains(needed));
        let Some(next) = left.iter().position(|&index| unmet(index).is_none()) else {
            let message = "These files import each other in a cycle; move what they share to a third.";
            return Err(vec![Problem::new(&modules[last].file, unmet(last).map_or(0, |it| it.1), message)]);
        };
        order.push(left.remove(next));
    }
    Ok(order)
}
