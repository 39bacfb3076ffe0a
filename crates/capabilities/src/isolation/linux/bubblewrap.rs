//! Turns a view into a bubblewrap sandbox.
//!
//! Its first process is a second supervisor, because bubblewrap's exit code alone would not tell a
//! failed set-up or a signal from a command's own code.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rustix::io::{FdFlags, fcntl_setfd};

use crate::isolation::supervisor::Supervisor;
use crate::isolation::view::{Root, View};
use crate::isolation::{Ending, Plan, RUN_PLAN, sys};

/// bubblewrap and the second supervisor.
pub const OWN_PROCESSES: u64 = 2;

/// It runs unconfined, so it must not come from a folder that commands can change.
pub fn find(view: &View) -> io::Result<PathBuf> {
    let planted = |path: &Path| {
        view.roots.iter().any(|it| it.writable && (path.starts_with(&it.named) || path.starts_with(&it.real)))
    };
    (which::which_all_global("bwrap").into_iter().flatten())
        .find(|path| path.is_absolute() && !planted(path))
        .ok_or_else(|| io::Error::other("bwrap is not on PATH; install the bubblewrap package"))
}

pub fn command(program: &Path, view: &View, network: bool) -> io::Result<Command> {
    let mut bwrap = Command::new(program);
    bwrap.args(["--unshare-all", "--die-with-parent", "--as-pid-1", "--cap-drop", "ALL"]);
    bwrap.args(network.then_some("--share-net")).args(["--dev", "/dev"]);
    mount(&mut bwrap, view);
    bwrap.args(["--proc", "/proc", "--remount-ro", "/", "--chdir", "/"]);

    // By descriptor, this binary needs no place in the view.
    let this_binary = File::open("/proc/self/exe")?;
    bwrap.args(["--", &format!("/proc/self/fd/{}", this_binary.as_raw_fd()), RUN_PLAN]);
    sys::before_exec(&mut bwrap, move || Ok(fcntl_setfd(&this_binary, FdFlags::empty())?));
    bwrap.env_clear().stdin(Stdio::piped()).stderr(Stdio::piped());
    Ok(bwrap)
}

fn mount(bwrap: &mut Command, view: &View) {
    enum Mount {
        Readable,
        Writable,
        Hidden,
    }
    let shown = |path: &Path| view.roots.iter().any(|root| path.starts_with(&root.real));
    let writable = |path: &Path| view.roots.iter().any(|root| root.writable && path.starts_with(&root.real));
    let access = |root: &Root| if writable(&root.real) { Mount::Writable } else { Mount::Readable };
    let hidden = view.hidden.iter().filter(|path| shown(path) && path.exists());
    let mut mounts: Vec<_> = view.roots.iter().map(|root| (&root.real, access(root))).collect();
    mounts.extend(hidden.clone().map(|path| (path, Mount::Hidden)));
    // Outer folders go first, so that the agent's own folders show through a hidden home.
    mounts.sort_by_key(|(path, _)| *path);
    for (path, mount) in mounts {
        match mount {
            Mount::Readable => bwrap.arg("--ro-bind").args([path, path]),
            Mount::Writable => bwrap.arg("--bind").args([path, path]),
            Mount::Hidden if path.is_dir() => bwrap.arg("--tmpfs").arg(path),
            Mount::Hidden => bwrap.args(["--ro-bind", "/dev/null"]).arg(path),
        };
    }
    // A second bind would show what the first one hides, so other names become links.
    let mut links: Vec<_> = view.roots.iter().filter(|root| !shown(&root.named)).collect();
    links.sort_by_key(|root| &root.named);
    links.dedup_by(|inner, outer| inner.named.starts_with(&outer.named));
    for root in links {
        bwrap.arg("--symlink").args([&root.real, &root.named]);
    }
    for folder in hidden.filter(|path| path.is_dir()) {
        bwrap.arg("--remount-ro").arg(folder);
    }
}

pub fn run(supervisor: &Supervisor, bwrap: Command, inner: &Plan) -> io::Result<Ending> {
    let line = inner.to_line()?;
    let mut bwrap = supervisor.start(bwrap)?;
    // If this fails bubblewrap has ended, and says why below.
    let _ = bwrap.stdin.as_mut().expect("it is piped").write_all(&line);
    let ending = supervisor.watch(&bwrap, None);
    let mut report = String::new();
    let _ = bwrap.stderr.take().expect("it is piped").read_to_string(&mut report);
    Ok(match (serde_json::from_str(&report), ending) {
        (Ok(reported), _) => reported,
        // The kernel killed the second supervisor, which it does when memory runs out.
        (_, Ending::Exited(code @ 129..)) => Ending::Signalled(code - 128),
        (_, Ending::Exited(_)) => Ending::Unstarted(report.trim().trim_end_matches('.').into()),
        (_, ending) => ending,
    })
}
