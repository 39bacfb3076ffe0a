//! A home's files, and the lock that lets one process at a time write it.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use features::mcp;
use kernel::{Code, Failure};

use crate::Result;

pub(crate) const STORE_FILE: &str = "abide.db";
pub(crate) const KEY_FILE: &str = "master.key";
/// A checked backup that is being put in place.
pub(crate) const RESTORING: &str = "restoring";

#[derive(Debug, Clone)]
pub struct Home {
    pub path: PathBuf,
}

/// Held for as long as the store is open for writing. The system frees it if the process dies.
pub struct Lock(pub File);

impl Home {
    /// Creates nothing.
    pub fn at(path: &Path) -> Result<Self> {
        Ok(Self { path: resolved(path)? })
    }

    /// Also if it has lost its store.
    pub fn exists(&self) -> bool {
        [STORE_FILE, KEY_FILE, RESTORING].iter().any(|name| self.path.join(name).exists())
    }

    pub fn store(&self) -> PathBuf {
        self.path.join(STORE_FILE)
    }

    /// Refuses a home that a newer release has written, and leaves it untouched.
    pub fn check_format(&self) -> Result<()> {
        if self.has_store() { store::Store::version(&self.store()).map(drop) } else { Ok(()) }
    }

    /// Returns nothing if another process holds the home.
    pub fn try_lock(&self) -> Result<Option<Lock>> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.path).map_err(cannot_use(&self.path))?;
        let path = self.path.join("host.lock");
        let file = private().create(true).truncate(false).open(&path).map_err(cannot_use(&path))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Lock(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(cannot_use(&path)(error)),
        }
    }

    pub(crate) fn has_store(&self) -> bool {
        fs::metadata(self.store()).is_ok_and(|store| store.len() > 0)
    }

    /// Makes the store's file, unless there has been one. The key is made just after the first, and is never removed.
    pub(crate) fn ensure_store(&self, _held: &Lock) -> Result<()> {
        if !self.has_store() && self.path.join(KEY_FILE).exists() {
            kernel::fail!(
                NotFound => kernel::Remedy::RestoreBackup,
                "The home at {} has lost its store, {STORE_FILE}. Put that file back, or restore a backup. To begin anew instead, remove the folder.",
                self.path.display()
            );
        }
        // SQLite gives its other files the mode of this one.
        private().create(true).truncate(false).open(self.store()).map(drop).map_err(cannot_use(&self.store()))
    }

    /// Replaces a file that only the owner can read, whole or not at all.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let (path, draft) = (self.path.join(name), self.path.join(format!("{name}.new")));
        let write = || {
            let mut file = private().create(true).truncate(true).open(&draft)?;
            file.write_all(bytes)?;
            file.sync_all()?;
            fs::rename(&draft, &path)
        };
        write().map_err(cannot_use(&path))
    }

    /// 32 random bytes as hex, made the first time that they are asked for. The caller holds the lock.
    pub fn key(&self, name: &str) -> Result<String> {
        let path = self.path.join(name);
        if !path.exists() {
            self.write(name, crate::random::hex()?.as_bytes())?;
        }
        Ok(kernel::text::entered(&fs::read_to_string(&path).map_err(cannot_use(&path))?).to_owned())
    }

    /// What agents may touch lies beside the home, never inside it.
    pub fn beside(&self) -> PathBuf {
        let mut path = self.path.clone().into_os_string();
        path.push("-work");
        path.into()
    }

    pub(crate) fn default_workspace(&self) -> PathBuf {
        self.beside().join("workspace")
    }

    /// For each agent after the first.
    pub(crate) fn workspace_for(&self, name: &str) -> PathBuf {
        self.beside().join("workspaces").join(name.trim().to_lowercase())
    }

    pub(crate) fn private_folder(&self, name: &str) -> PathBuf {
        self.beside().join("private").join(name)
    }

    pub(crate) fn server_folder(&self, server: &mcp::Server) -> PathBuf {
        self.beside().join("servers").join(format!("{}-{}", server.label, server.seq))
    }
}

fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).mode(0o600);
    options
}

/// An absolute path with no links, whose last parts need not exist yet.
pub fn resolved(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path).map_err(cannot_use(path))?;
    match (path.canonicalize(), path.parent(), path.file_name()) {
        (Ok(real), ..) => Ok(real),
        (Err(error), Some(parent), Some(name)) if error.kind() == io::ErrorKind::NotFound => {
            Ok(resolved(parent)?.join(name))
        }
        (Err(error), ..) => Err(cannot_use(&path)(error)),
    }
}

pub fn cannot_use(path: &Path) -> impl FnOnce(io::Error) -> Failure {
    move |error| Failure::new(Code::Failed, format!("Cannot use {}: {error}.", path.display()))
}
