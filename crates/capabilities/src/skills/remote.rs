//! Brings a repository or an archive here, within the limit on size. Nothing in it is run.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use kernel::failure::cause;
use kernel::{Code, Failure, fail};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio_util::sync::CancellationToken;
use url::Url;

use super::{MAX_SOURCE_BYTES, archive, too_large, unstored};

const TIMEOUT: Duration = Duration::from_secs(300);

pub async fn download(url: &Url, scratch: &Path, cancel: &CancellationToken) -> Result<File, Failure> {
    let not_fetched = |error: reqwest::Error| {
        Failure::new(
            Code::NotFetched,
            format!("The archive cannot be fetched: {}.", cause(&error.without_url())),
        )
    };
    let client = crate::http::builder()
        .redirect(reqwest::redirect::Policy::limited(5))
        .https_only(url.scheme() == "https")
        .timeout(TIMEOUT);
    let work = async {
        let sent = client.build().map_err(not_fetched)?.get(url.clone()).send().await;
        let mut response = sent.and_then(reqwest::Response::error_for_status).map_err(not_fetched)?;
        let (mut file, mut size) = (tempfile::tempfile_in(scratch).map_err(unstored)?, 0);
        while let Some(chunk) = response.chunk().await.map_err(not_fetched)? {
            size += chunk.len() as u64;
            if size > MAX_SOURCE_BYTES {
                return Err(too_large());
            }
            file.write_all(&chunk).map_err(unstored)?;
        }
        Ok(file)
    };
    cancel.run_until_cancelled(work).await.unwrap_or_else(|| Err(cancelled()))
}

/// Fetches one commit into a new bare repository.
pub async fn clone(
    url: &str,
    revision: &str,
    bare: &Path,
    cancel: &CancellationToken,
) -> Result<(), Failure> {
    fs::create_dir_all(bare.join("info")).map_err(unstored)?;
    // The files come out as they were committed, whatever the repository's attributes ask for.
    let attributes = "* -export-ignore -export-subst -filter -text -ident\n";
    fs::write(bare.join("info/attributes"), attributes).map_err(unstored)?;
    run(bare, &["init", "--quiet", "--bare", "--template="], cancel).await?;
    let fetch = ["fetch", "--quiet", "--keep", "--depth=1", "--no-tags", "--no-auto-gc", "--", url, revision];
    run(bare, &fetch, cancel).await
}

/// Unpacks a folder of what [`clone`] fetched, under the rules of any other archive.
pub fn export(bare: &Path, folder: &str, into: &Path) -> Result<(), Failure> {
    let mut command = git(bare, &["archive", "--format=tar", &format!("FETCH_HEAD:{folder}")]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().map_err(no_git)?;
    let mut stream = child.stdout.take().expect("it is piped");
    let unpacked = archive::untar(&mut stream, into);
    if unpacked.is_ok() {
        // Padding follows the last entry.
        let _ = std::io::copy(&mut stream, &mut std::io::sink());
    }
    drop(stream);
    let status = child.wait().map_err(no_git)?;
    unpacked?;
    if !status.success() {
        fail!(NotFound, "The repository has no folder {folder:?} at that revision.");
    }
    Ok(())
}

/// The owner's logins for git apply, but nobody is there to answer a prompt.
fn git(bare: &Path, args: &[&str]) -> Command {
    let mut command = Command::new("git");
    command.arg("--git-dir").arg(bare).args(args).stdin(Stdio::null()).stdout(Stdio::null()).envs([
        ("GIT_ALLOW_PROTOCOL", "https:http:ssh:git:file"),
        ("GIT_TERMINAL_PROMPT", "0"),
        ("SSH_ASKPASS", "false"),
        ("SSH_ASKPASS_REQUIRE", "force"),
    ]);
    command
}

async fn run(bare: &Path, args: &[&str], cancel: &CancellationToken) -> Result<(), Failure> {
    let log = bare.join("errors");
    let mut command = tokio::process::Command::from(git(bare, args));
    command.stderr(File::create(&log).map_err(unstored)?).process_group(0).kill_on_drop(true);
    let mut child = command.spawn().map_err(no_git)?;
    let failure = tokio::select! {
        biased;
        () = cancel.cancelled() => cancelled(),
        status = child.wait() => {
            if status.map_err(no_git)?.success() {
                return Ok(());
            }
            let said = fs::read_to_string(&log).unwrap_or_default();
            fail!(NotFetched, "git cannot fetch that: {}", said[..said.floor_char_boundary(500)].trim());
        }
        () = overflow(bare) => too_large(),
        () = tokio::time::sleep(TIMEOUT) => Failure::new(Code::Timeout, "git took over five minutes."),
    };
    if let Some(group) = child.id().and_then(|id| Pid::from_raw(id as i32)) {
        let _ = kill_process_group(group, Signal::KILL);
    }
    let _ = child.wait().await;
    Err(failure)
}

/// Returns once git has written too much. Git has no such limit of its own.
async fn overflow(bare: &Path) {
    let written = || -> u64 {
        let packs = fs::read_dir(bare.join("objects/pack")).into_iter().flatten().flatten();
        let files = packs.map(|pack| pack.path()).chain([bare.join("errors")]);
        files.filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum()
    };
    while written() <= MAX_SOURCE_BYTES {
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
}

fn no_git(error: std::io::Error) -> Failure {
    Failure::new(Code::NotSupported, format!("git cannot be run: {error}. Install it, or use an archive."))
}

fn cancelled() -> Failure {
    Failure::new(Code::Cancelled, "The installation was cancelled.")
}
