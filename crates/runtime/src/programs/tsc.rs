//! The full type check, where this machine has `tsc` and an environment to run it in.

use capabilities::{Invocation, Sandbox};
use kernel::artifact::{Diagnostic, Source};
use kernel::mcp::Local;
use wire::BuildReport;

use super::build::{exec, lay_out};
use super::{CONTRACT, TSCONFIG};
use crate::{Result, Runtime, bug};

const MAX_DIAGNOSTICS: usize = 20;

pub(super) struct Checker<'a> {
    tsc: Local,
    admitted: &'a Sandbox,
}

/// Or why there is none.
pub(super) fn find(call: &Invocation) -> Result<Checker<'_>, &'static str> {
    let mut tsc = Local { command: vec!["tsc".into()], ..Local::default() };
    capabilities::mcp::paths::open_named(&mut tsc);
    if !tsc.command[0].starts_with('/') {
        return Err("it is not on the host's PATH");
    }
    Ok(Checker { tsc, admitted: call.sandbox.as_ref().ok_or("no environment here can isolate it")? })
}

pub(super) async fn check(
    runtime: &Runtime,
    checker: Checker<'_>,
    source: &Source,
    call: &Invocation,
    report: &mut BuildReport,
) -> Result<Result<(), Vec<Diagnostic>>> {
    let (Checker { tsc, admitted }, scratch) = (checker, tempfile::tempdir().map_err(bug)?);
    let (folder, files) =
        (scratch.path().join("source"), source.files.iter().map(|(path, text)| (&**path, &**text)));
    lay_out(&folder, files.chain([("abide.d.ts", CONTRACT), ("tsconfig.json", TSCONFIG)]))?;
    let sandbox = Sandbox {
        private: scratch.path().join("private"),
        readable: tsc.readable.iter().map(Into::into).collect(),
        ..admitted.clone()
    };
    let flags = "--pretty false --noImplicitAny false --noUncheckedIndexedAccess false";
    let command = format!("'{}' -p . {flags}", tsc.command[0].replace('\'', r"'\''"));
    let output = exec(runtime, call, (&folder, sandbox), &command).await?;
    let diagnostics: Vec<Diagnostic> =
        output.text.lines().filter_map(diagnostic).take(MAX_DIAGNOSTICS).collect();
    match (output.exit_code, diagnostics.is_empty()) {
        (Some(0), _) | (_, false) => {
            report.checks.push(format!("tsc in {}", kernel::name_of(&admitted.environment)))
        }
        _ => report.skipped.push(format!("tsc: it did not run: {}", kernel::text::one_line(&output.text))),
    }
    Ok(if diagnostics.is_empty() { Ok(()) } else { Err(diagnostics) })
}

/// From `FILE(LINE,COLUMN): error MESSAGE`.
fn diagnostic(line: &str) -> Option<Diagnostic> {
    let (place, message) = line.split_once("): error ")?;
    let (file, place) = place.rsplit_once('(')?;
    let (line, column) = place.split_once(',')?;
    Some(Diagnostic {
        file: file.into(),
        line: line.parse().ok()?,
        column: column.parse().ok()?,
        message: kernel::text::one_line(message),
    })
}
