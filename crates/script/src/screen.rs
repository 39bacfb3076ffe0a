//! What a program may not contain: imports that are not plain, and deep nesting.

use oxc::ast::AstKind;
use oxc::ast::ast::{ExportSpecifier, Program, Statement, TSModuleReference};
use oxc::ast_visit::Visit;
use oxc::span::GetSpan;

use crate::places::Problem;

const MAX_BRACKETS: usize = 200;
/// A bracket inside `<` may be parsed twice, as a type and as a value, so each such level doubles the work.
const MAX_AMBIGUOUS: usize = 12;
const MAX_DEPTH: usize = 1000;

/// Runs before the parser, which backtracks at `(` and `<` and so is slow on deep nests of them.
/// It reads strings and comments as code; the parser's stack does not depend on it.
pub fn brackets(file: &str, source: &str) -> Result<(), Problem> {
    let mut open = Vec::new();
    for (offset, byte) in source.bytes().enumerate() {
        match byte {
            b'(' | b'[' | b'{' | b'<' => open.push(byte),
            b'>' if !source[..offset].ends_with('=') => drop(open.pop_if(|last| *last == b'<')),
            b')' | b']' | b'}' | b';' => {
                // Any `<` that is still open was a comparison.
                while open.pop_if(|last| *last == b'<').is_some() {}
                open.pop_if(|_| byte != b';');
            }
            _ => {}
        }
        if open.len() > MAX_BRACKETS {
            let message = format!("Brackets are nested more than {MAX_BRACKETS} deep; flatten this code.");
            return Err(Problem::new(file, offset as u32, message));
        }
        let ambiguous = || open.windows(2).filter(|pair| pair[0] == b'<' && pair[1] != b'<').count();
        if matches!(byte, b'(' | b'[' | b'{') && ambiguous() > MAX_AMBIGUOUS {
            let message =
                format!("Type arguments are nested more than {MAX_AMBIGUOUS} deep; name the inner types.");
            return Err(Problem::new(file, offset as u32, message));
        }
    }
    Ok(())
}

pub fn tree(file: &str, program: &Program<'_>) -> Vec<Problem> {
    let mut screen = Screen { file, depth: 0, too_deep: false, problems: Vec::new() };
    screen.visit_program(program);
    screen.problems
}

struct Screen<'f> {
    file: &'f str,
    depth: usize,
    too_deep: bool,
    problems: Vec<Problem>,
}

impl<'a> Visit<'a> for Screen<'_> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        self.depth += 1;
        let message = if self.depth > MAX_DEPTH && !self.too_deep {
            self.too_deep = true;
            format!("This code is nested or chained more than {MAX_DEPTH} deep; split it up.")
        } else if imports_as_it_runs(node) {
            "A program cannot import at run time; use `import … from` at the top of the file.".into()
        } else {
            return;
        };
        self.problems.push(Problem::new(self.file, node.span().start, message));
    }

    fn leave_node(&mut self, _: AstKind<'a>) {
        self.depth -= 1;
    }
}

fn imports_as_it_runs(node: AstKind<'_>) -> bool {
    match node {
        AstKind::ImportExpression(_) => true,
        AstKind::TSImportEqualsDeclaration(import) => {
            import.import_kind.is_value()
                && matches!(import.module_reference, TSModuleReference::ExternalModuleReference(_))
        }
        _ => false,
    }
}

/// Its offset. Meant for a program whose types are gone, so that an exported interface does not count.
pub fn default_export(program: &Program<'_>) -> Option<u32> {
    let names_default =
        |names: &[ExportSpecifier<'_>]| names.iter().any(|it| it.exported.name() == "default");
    let found = program.body.iter().find(|statement| match statement {
        Statement::ExportDefaultDeclaration(_) => true,
        Statement::ExportNamedDeclaration(export) => names_default(&export.specifiers),
        Statement::ExportFromDeclaration(export) => names_default(&export.specifiers),
        _ => false,
    });
    found.map(|statement| statement.span().start)
}
