//! Finds the Ollama program, or installs it with a package manager that the machine has.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use kernel::{Failure, fail};

use super::process::Process;
use super::{Progress, Step, Supervise, unwritable};

const BY_HAND: &str = "install it from https://ollama.com/download, then try again";

pub async fn program(dir: &Path, supervise: &Supervise, progress: Progress<'_>) -> Result<PathBuf, Failure> {
    fs::create_dir_all(dir).map_err(unwritable(dir))?;
    let prefix = std::path::absolute(dir.join("ollama")).map_err(unwritable(dir))?;
    // An install that was interrupted may have the program, but never this mark.
    let (ours, mark) = (prefix.join("bin/ollama"), prefix.join(".complete"));
    let installed =
        || which::which("ollama").ok().or_else(|| (mark.exists() && ours.exists()).then(|| ours.clone()));
    if let Some(program) = installed() {
        return Ok(program);
    }
    let _lock = lock(&dir.join("install.lock"), progress).await?;
    if let Some(program) = installed() {
        return Ok(program);
    }
    let (log, mut tried) = (dir.join("install.log"), Vec::new());
    for name in ["micromamba", "conda", "pixi", "brew"] {
        let Ok(manager) = which::which(name) else { continue };
        progress(Step::begun(format!("Installing Ollama with {name}")));
        if prefix.exists() {
            tokio::fs::remove_dir_all(&prefix).await.map_err(unwritable(&prefix))?;
        }
        let mut command = supervise(&manager);
        match name {
            "brew" => command.args(["install", "ollama"]),
            "pixi" => {
                command.args(["global", "install", "-c", "conda-forge", package()]).env("PIXI_HOME", &prefix)
            }
            _ => command
                .args(["create", "-y", "--override-channels", "-c", "conda-forge", package(), "-p"])
                .arg(&prefix),
        };
        if Process::spawn(command, &log)?.succeeds().await {
            if ours.exists() {
                fs::write(&mark, name).map_err(unwritable(&mark))?;
            }
            if let Some(program) = installed() {
                return Ok(program);
            }
        }
        tried.push(name);
    }
    if tried.is_empty() {
        fail!(
            NotFound,
            "Ollama is not installed, and neither is micromamba, conda, pixi or Homebrew; {BY_HAND}."
        );
    }
    fail!(
        Failed,
        "Ollama could not be installed with {} (see {}); {BY_HAND}.",
        tried.join(" or "),
        log.display()
    )
}

/// The CUDA build is many times larger, and of no use without an NVIDIA card. macOS has one build.
fn package() -> &'static str {
    if cfg!(target_os = "linux") && !Path::new("/dev/nvidiactl").exists() {
        "ollama=*=cpu*"
    } else {
        "ollama"
    }
}

/// Polls, because a thread that waits on the lock could not be cancelled.
async fn lock(path: &Path, progress: Progress<'_>) -> Result<File, Failure> {
    let file = File::create(path).map_err(unwritable(path))?;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(unwritable(path)(error)),
            Err(TryLockError::WouldBlock) => {
                progress(Step::begun("Waiting for another install of Ollama".into()))
            }
        }
        tokio::time::sleep(Duration::from_millis(500)).await;
    }
}
