//! What the sandbox has refused a command, in words that say what to ask for.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use kernel::authority::{Need, Right};
use regex::Regex;

use super::plan::{Means, Plan};
use super::proxy::Refused;
use super::view::{TMP, View};

pub(super) const WITHOUT_NAMESPACES: &str = "On this machine a command has no /tmp (use $TMPDIR), no /dev/shm (use threads, not multiprocessing) and no pseudo-terminal.";
const MAX_PATHS: usize = 3;
const MAX_LINES: usize = 200;

/// A kernel does not tell of a path that it refuses, but programs do.
static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("(?i)(permission denied|not permitted|read-only file system|EACCES|EROFS|out of pty)|no such file|ENOENT|nonexistent").expect("it is a pattern")
});

impl Plan {
    /// Also gives the grant that would cure the first of them which one can.
    pub fn refusals(&self, output: &str, has_failed: bool) -> (Vec<String>, Option<kernel::Remedy>) {
        let wanted = OnceCell::new();
        // One that waits for its own server to start is refused until then.
        let is_local = |host: &str| {
            host.parse::<SocketAddr>().is_ok_and(|it| it.ip().is_loopback() || it.ip().is_unspecified())
        };
        let host = |refused: Refused| {
            match &refused {
            Refused::Unasked(host) if is_local(host) => has_failed.then(|| {
                format!("No command of yours serves on {host}. Start a server with background, or, for one of the owner's services, run the command again with \"{host}\" in hosts.")
            }),
            Refused::Private(address) => {
                let _ = wanted.set(Need::new(Right::Network, address.to_string()));
                Some(refused.to_string())
            }
            Refused::Unasked(_) | Refused::Denied(_) => Some(refused.to_string()),
        }
        };
        let mut notes = BTreeSet::new();
        let signs = output
            .lines()
            .rev()
            .take(MAX_LINES)
            .filter_map(|line| Some((line, REFUSAL.captures(line)?.get(1).is_some())));
        for ((line, is_denied), view) in signs.zip(self.view.iter().cycle()) {
            let paths = Vec::from_iter(paths_in(line).map(|path| self.whole(path)));
            notes.extend(paths.iter().filter_map(|path| self.about(view, path, is_denied, &wanted)));
            notes.extend(
                (is_denied && paths.is_empty() && self.means == Means::Landlock && has_failed)
                    .then(|| WITHOUT_NAMESPACES.into()),
            );
        }
        let all = self
            .proxy
            .iter()
            .flat_map(|proxy| proxy.refused())
            .filter_map(host)
            .chain(notes.into_iter().take(MAX_PATHS))
            .collect();
        (all, wanted.into_inner().map(|need| kernel::Remedy::Grant { need, holder: None }))
    }

    fn whole(&self, path: &str) -> PathBuf {
        let path = self.folder.join(path);
        crate::paths::normalise(&path.to_string_lossy()).map_or(path, Into::into)
    }

    /// Without `is_denied`, the path was not found.
    fn about(&self, view: &View, path: &Path, is_denied: bool, wanted: &OnceCell<Need>) -> Option<String> {
        let (is_shared, is_there) = (
            [TMP, "/var/tmp", "/dev"].iter().any(|it| path.starts_with(it)),
            path.symlink_metadata().is_ok(),
        );
        let folder =
            path.ancestors().find(|it| it.is_dir()).filter(|it| it.parent().is_some() || is_there)?;
        let want = |right| drop(wanted.set(Need::new(right, folder.to_string_lossy())));
        match (view.shows(path), is_denied) {
            _ if view.may_change(path) || path.starts_with("/proc") => None,
            _ if path.starts_with(&view.home) => {
                Some("Abide's home is closed to commands, and no grant opens it.".into())
            }
            _ if is_shared
                && [TMP, "/var/tmp", "/dev", "/dev/shm", "/dev/pts"]
                    .iter()
                    .any(|it| folder == Path::new(it)) =>
            {
                (is_denied && self.means == Means::Landlock).then(|| WITHOUT_NAMESPACES.into())
            }
            (true, true) if !is_program(path) => Some(format!(
                "A command can read {}, but not change it. Work on a copy. {}",
                path.display(),
                if is_system(path) {
                    "Install packages in the workspace or in $HOME." } else { want(Right::FolderWrite); "Changing it needs a grant." }
            )),
            (true, _) => None,
            _ if view.home.starts_with(folder) => (is_there || is_denied).then(|| {
                format!("{} is closed to commands. Work in the workspace or in $HOME.", path.display())
            }),
            _ => (is_there || is_denied || path.parent() == Some(folder)).then(|| {
                want(Right::FolderRead);
 format!("{} is outside what a command can see. Reading it needs the grant folder_read, and changing it folder_write.", path.display())
            }),
        }
    }
}

fn is_system(path: &Path) -> bool {
    ["/usr", "/etc", "/var", "/lib", "/opt"].iter().any(|it| path.starts_with(it))
}

/// A message begins with its program's name.
fn is_program(path: &Path) -> bool {
    path.parent().is_some_and(|folder| folder.ends_with("bin")) && path.is_file()
}

/// Those that may lead out of the workspace. One with spaces is found only within quotes.
fn paths_in(line: &str) -> impl Iterator<Item = &str> {
    static PATH: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"['"‘`]((?:/|\.\./)[^'"’`]{1,500})['"’`]|(?:^|[\s=(])((?:/|\.\./)[^\s:'",)]{1,500})"#)
            .expect("it is a pattern")
    });
    PATH.captures_iter(line)
        .filter_map(|found| found.get(1).or(found.get(2)))
        .map(|path| path.as_str())
        .take(4)
}
