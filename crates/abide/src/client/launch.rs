//! Starting a background host. The lock is handed to it as its standard input, so that of any number of
//! commands exactly one starts a host, and no other process can get in between.

use std::fs::{self, File};
use std::os::fd::AsFd;
use std::process::{Child, Command, Stdio};

use kernel::fail;
use runtime::Result;
use runtime::home::{Home, Lock, cannot_use};

use crate::server::{failed, log};

/// `earlier` is a host that this command started before, and that has let go of the lock.
pub(super) fn background_host(home: &Home, lock: Lock, earlier: Option<Child>) -> Result<Child> {
    let path = log::path(home);
    if let Some(mut earlier) = earlier
        && !earlier.wait().is_ok_and(|status| status.success())
    {
        let log = fs::read(&path).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        // A host ends with its error and the remedy. Each line of an earlier host's begins with the time.
        let last = log.lines().rev().take_while(|line| !line.starts_with(|c: char| c.is_ascii_digit()));
        let last = Vec::from_iter(last).into_iter().rev().collect::<Vec<_>>().join("\n");
        let last = format!("\n{last}");
        let why = last.rsplit("\nerror: ").next().map(str::trim).filter(|why| !why.is_empty());
        fail!(
            Failed,
            "The host could not start: {}",
            why.unwrap_or("it gave no reason. Is the home's disk full?")
        );
    }
    let mut host = Command::new(std::env::current_exe().map_err(failed("Cannot find this program"))?);
    host.arg("--home").arg(&home.path).args(["serve", "--background"]).current_dir("/");
    host.stdin(lock.0).stdout(Stdio::null()).stderr(log::open(home).map_err(cannot_use(&path))?);
    host.spawn().map_err(failed("Cannot start the host"))
}

/// Called by the background host, which leaves its terminal and keeps the lock from its own children.
pub fn inherited_lock() -> Result<Lock> {
    let take = || -> std::io::Result<Lock> {
        let file = File::from(std::io::stdin().as_fd().try_clone_to_owned()?);
        rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
        rustix::process::setsid()?;
        Ok(Lock(file))
    };
    take().map_err(failed("Cannot take over the home's lock"))
}
