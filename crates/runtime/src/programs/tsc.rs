//! The full type check, where this machine has `tsc` and an environment to run it in.

use capabilities::{Invocation, Sandbox};
use host::settings::Settings;
use kernel::artifact::{Diagnostic, Source};
use kernel::isolation::EnvironmentKind;
use kernel::mcp::Local;
use kernel::{AgentId, Scope};
use wire::BuildReport;

use super::build::{exec, lay_out};
use super::{CONTRACT, TSCONFIG};
use crate::{Result, Runtime, bug};

const MAX_DIAGNOSTICS: usize = 20;

pub(super) struct Checker {
    tsc: Local,
    environment: EnvironmentKind,
    limits: (u64, u64),
}

/// Or why there is none.
pub(super) fn find(runtime: &Runtime, agent: &AgentId) -> Result<Result<Checker, String>> {
    let mut tsc = Local { command: vec!["tsc".into()], ..Local::default() };
    capabilities::mcp::paths::open_named(&mut tsc);
    if !tsc.command[0].starts_with('/') {
        return Ok(Err("it is not on the host's PATH".into()));
    }
    let (settings, scopes) =
        (runtime.readers.with(Settings::load)?, [Scope::Home, Scope::Agent(agent.clone())]);
    let limits = (
        settings.get::<u64>("isolation.memory_mib", &scopes) << 20,
        settings.get("isolation.processes", &scopes),
    );
    let environment = host::isolation::describe(&runtime.facts, &settings, &scopes).chosen;
    Ok(environment
        .map(|environment| Checker { tsc, environment, limits })
        .ok_or_else(|| "no environment here can isolate it".into()))
}

pub(super) async fn check(
    runtime: &Runtime,
    checker: Checker,
    source: &Source,
    call: &Invocation,
    report: &mut BuildReport,
) -> Result<Result<(), Vec<Diagnostic>>> {
    let (Checker { tsc, environment, limits }, scratch) = (checker, tempfile::tempdir().map_err(bug)?);
    let (folder, files) =
        (scratch.path().join("source"), source.files.iter().map(|(path, text)| (&**path, &**text)));
    lay_out(&folder, files.chain([("abide.d.ts", CONTRACT), ("tsconfig.json", TSCONFIG)]))?;
    let sandbox = Sandbox {
        environment,
        private: scratch.path().join("private"),
        readable: tsc.readable.iter().map(Into::into).collect(),
        writable: Vec::new(),
        hidden: runtime.home.path.clone(),
        network: false,
        memory_bytes: limits.0,
        processes: limits.1,
    };
    let flags = "--pretty false --noImplicitAny false --noUncheckedIndexedAccess false";
    let command = format!("'{}' -p . {flags}", tsc.command[0].replace('\'', r"'\''"));
    let output = exec(runtime, call, (&folder, sandbox), &command).await?;
    let diagnostics: Vec<Diagnostic> =
        output.text.lines().filter_map(diagnostic).take(MAX_DIAGNOSTICS).collect();
    match (output.exit_code, diagnostics.is_empty()) {
        (Some(0), _) | (_, false) => report.checks.push(format!("tsc in {}", kernel::name_of(&environment))),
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
