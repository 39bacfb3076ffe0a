//! Runs commands under a supervisor, in an environment that confines them.

use std::path::Path;

use kernel::isolation::Environment;

pub fn supervisor_main() {}

pub fn supervised(program: &Path) -> tokio::process::Command {
    let mut command = tokio::process::Command::new(program);
    command.stdin(std::process::Stdio::piped());
    command
}

pub fn probe() -> Vec<Environment> {
    Vec::new()
}
