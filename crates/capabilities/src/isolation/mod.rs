//! Runs commands under a supervisor, in an environment that confines them.
//!
//! The supervisor is this binary run again. Its standard input is the lifeline: when that closes,
//! for whatever reason, everything below the supervisor is killed.

#[cfg(target_os = "linux")]
mod linux;
mod plan;
mod probe;
mod run;
mod supervisor;
mod sys;
mod view;

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use kernel::isolation::EnvironmentKind;

pub(crate) use plan::{Ending, Plan};
pub use probe::probe;
pub(crate) use run::run;
pub(crate) use view::SYSTEM_SECRETS;

const RUN_PLAN: &str = "--supervise-plan";
const RUN_PROGRAM: &str = "--supervise-program";

/// Does a supervisor's work, if this process was started with the `mark` of one. Returns its exit code.
pub(crate) fn supervise(mark: &str) -> Option<i32> {
    match mark {
        RUN_PLAN => Some(supervisor::run_plan()),
        RUN_PROGRAM => Some(supervisor::run_program(std::env::args_os().skip(2))),
        _ => None,
    }
}

/// An unconfined `program` that cannot outlive this process. The caller adds arguments, variables
/// and outputs, and the exit code is the program's.
///
/// To stop it, close the child's standard input and wait; do not kill it. `Child::wait` closes that
/// input too, so take it out of the child to wait for a program that should go on running.
pub fn supervised(program: &Path) -> tokio::process::Command {
    let mut command = this_binary(RUN_PROGRAM);
    command.arg(program).stdin(Stdio::piped());
    command.into()
}

/// Whether a command may have Unix sockets there. A confined one may if the host's can be kept from it.
pub(crate) fn has_unix_sockets(environment: EnvironmentKind) -> bool {
    #[cfg(target_os = "linux")]
    if environment != EnvironmentKind::Unconfined {
        return linux::confines_unix_sockets(environment);
    }
    environment == EnvironmentKind::Unconfined
}

pub(crate) fn this_binary(mark: &str) -> Command {
    // This link still works after an upgrade has replaced the file.
    let path: PathBuf = if cfg!(target_os = "linux") {
        "/proc/self/exe".into()
    } else {
        std::env::current_exe().unwrap_or_default()
    };
    let mut command = Command::new(path);
    command.arg0("abide").arg(mark);
    command
}

/// The plan goes in through the lifeline, the command's output comes out of standard output, and
/// the [`Ending`] comes out of standard error.
fn plan_supervisor() -> Command {
    let mut command = this_binary(RUN_PLAN);
    command.env_clear().stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}
