//! A supervised program, which lives as long as its standard input stays open.

use std::fs::File;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use kernel::{Code, Failure};
use tokio::process::{Child, ChildStdin, Command};

use super::unwritable;

const MAX_LOG: u64 = 8 << 20;

pub struct Process {
    child: Child,
    /// Held apart, because waiting on a child closes the input that it still owns.
    lifeline: Option<ChildStdin>,
}

impl Process {
    pub fn spawn(mut command: Command, log: &Path) -> Result<Self, Failure> {
        let open = || {
            let file = File::options().create(true).append(true).open(log)?;
            if file.metadata()?.len() > MAX_LOG {
                file.set_len(0)?;
            }
            Ok((file.try_clone()?, file))
        };
        let (stdout, stderr) = open().map_err(unwritable(log))?;
        let mut child =
            command.stdin(Stdio::piped()).stdout(stdout).stderr(stderr).spawn().map_err(|error| {
                Failure::new(
                    Code::Failed,
                    format!("Cannot run {}: {error}.", command.as_std().get_program().display()),
                )
            })?;
        Ok(Self { lifeline: child.stdin.take(), child })
    }

    pub fn is_alive(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    pub async fn succeeds(mut self) -> bool {
        self.child.wait().await.is_ok_and(|status| status.success())
    }

    pub async fn stop(mut self) {
        drop(self.lifeline.take());
        if tokio::time::timeout(Duration::from_secs(5), self.child.wait()).await.is_err() {
            // An error means that it has just ended.
            let _ = self.child.kill().await;
        }
    }
}
