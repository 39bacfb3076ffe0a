//! The part of the file system that a confined command sees. Both environments build from this.

use std::env;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::plan::at;
use crate::Sandbox;

const SYSTEM: &[&str] = &[
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc",
    "/opt",
    "/nix/store",
    "/run/current-system/sw",
    "/home/linuxbrew/.linuxbrew",
    "/sys/devices/system/cpu",
    // It is often a link into /run.
    "/etc/resolv.conf",
];

/// Version managers keep programs in the owner's home. None of these folders is meant for credentials.
const TOOLCHAINS: &[&str] = &[".cargo/bin", ".pyenv", ".rbenv", ".nvm"];

/// Root owns these, so a host that runs as root could read them even with no capabilities.
pub const SYSTEM_SECRETS: &[&str] =
    &["/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssh", "/etc/ssl/private"];

#[derive(Serialize, Deserialize)]
pub struct View {
    pub roots: Vec<Root>,
    /// Abide's home. Like every `real` path here, it has no links in it.
    pub home: PathBuf,
    /// The home and the system's secrets, which a root that holds them does not show.
    pub hidden: Vec<PathBuf>,
}

#[derive(Serialize, Deserialize)]
pub struct Root {
    pub named: PathBuf,
    pub real: PathBuf,
    pub writable: bool,
}

impl View {
    pub fn new(workspace: &Path, sandbox: &Sandbox) -> io::Result<Self> {
        let real = |path: &Path| path.canonicalize().map_err(|error| at(path, error));
        let home = sandbox.hidden.canonicalize().unwrap_or_else(|_| sandbox.hidden.clone());
        let mut roots = Vec::new();
        for own in [workspace, &sandbox.private] {
            roots.push(Root { named: own.into(), real: real(own)?, writable: true });
        }
        let mut changeable: Vec<_> =
            roots.iter().flat_map(|it| [it.named.clone(), it.real.clone()]).collect();
        changeable.extend(sandbox.writable.iter().cloned());

        let owner = env::home_dir().unwrap_or_default();
        let readable = (SYSTEM.iter().map(PathBuf::from))
            .chain(TOOLCHAINS.iter().map(|folder| owner.join(folder)))
            .chain(rustup_home())
            .chain(sandbox.readable.iter().cloned());
        let writable = sandbox.writable.iter().map(|path| (path.clone(), true));
        for (named, writable) in writable.chain(readable.map(|path| (path, false))) {
            // A path in a writable folder is seen already, and a command could have made it a link.
            let covered = changeable.iter().any(|folder| named.starts_with(folder) && named != *folder);
            match named.canonicalize() {
                Ok(real) if named.is_absolute() && !covered && !real.starts_with(&home) => {
                    roots.push(Root { named, real, writable });
                }
                _ => {}
            }
        }
        if let Some(root) = roots.iter().find(|root| root.writable && home.starts_with(&root.real)) {
            return Err(io::Error::other(format!(
                "commands may change {}, which holds Abide's home ({}); choose a folder that does not",
                root.named.display(),
                home.display()
            )));
        }
        let mut hidden: Vec<_> = SYSTEM_SECRETS.iter().filter_map(|path| real(path.as_ref()).ok()).collect();
        hidden.push(home.clone());
        Ok(Self { roots, home, hidden })
    }

    /// `path` has no links in it.
    #[cfg(target_os = "linux")]
    pub fn may_change(&self, path: &Path) -> bool {
        let hides = |root: &Root| {
            self.hidden.iter().any(|hidden| hidden.starts_with(&root.real) && path.starts_with(hidden))
        };
        self.roots.iter().any(|root| root.writable && path.starts_with(&root.real) && !hides(root))
    }

    fn shows(&self, path: &Path) -> bool {
        self.roots.iter().any(|root| path.starts_with(&root.named) || path.starts_with(&root.real))
    }
}

/// The variables that come from the host. `PATH` keeps only the folders that the command can see.
pub fn variables(view: Option<&View>) -> Vec<(String, String)> {
    let search = env::var("PATH").unwrap_or_default();
    let mut path = Vec::new();
    for folder in search.split(':').chain(["/usr/local/bin", "/usr/bin", "/bin"]) {
        let seen = view.is_none_or(|view| view.shows(folder.as_ref()));
        if seen && folder.starts_with('/') && !path.contains(&folder) {
            path.push(folder);
        }
    }
    let language = if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" };
    let mut variables = vec![("PATH".into(), path.join(":")), ("LANG".into(), language.into())];
    // rustup looks for its toolchains under HOME, which is not the owner's here.
    variables.extend(rustup_home().map(|folder| ("RUSTUP_HOME".into(), folder.display().to_string())));
    variables
}

fn rustup_home() -> Option<PathBuf> {
    let named = env::var_os("RUSTUP_HOME").map(PathBuf::from);
    named.or_else(|| Some(env::home_dir()?.join(".rustup"))).filter(|folder| folder.is_dir())
}
