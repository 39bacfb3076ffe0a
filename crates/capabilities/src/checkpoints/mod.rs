//! Checkpoints: commits of a workspace or a worktree, in a repository that only the host can reach.
//!
//! That repository is bare, and git never sees the folder: its files are read and written here. So the
//! workspace's own branches, index and stash stay as they are, and no hook, filter or setting in it can run.

mod apply;
mod read;
mod scan;
pub mod tools;
mod walk;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use git2::{Commit, Oid, Repository, RepositoryInitOptions, Signature};
use kernel::{Code, Failure, GitOid};
pub use read::{changes, parents, patch};
use tokio_util::sync::CancellationToken;

use crate::files::Workspace;

/// A larger file is left out, as ignored ones are.
const MAX_FILE_BYTES: u64 = 10 << 20;

/// A folder that has checkpoints.
#[derive(Debug, Clone)]
pub struct Tree {
    /// Holds the home's one repository, and its worktrees.
    store: PathBuf,
    /// An agent's id for its workspace, or a worktree's name.
    branch: String,
    pub folder: PathBuf,
}

/// No two of these are held at once.
struct Open<'a> {
    tree: &'a Tree,
    repository: Repository,
    files: Workspace,
    _turn: MutexGuard<'static, ()>,
}

fn failed(error: impl std::fmt::Display) -> Failure {
    Failure::new(Code::Failed, format!("Checkpoints failed: {error}."))
}

fn repository(store: &Path) -> Result<Repository, Failure> {
    static MAKING: Mutex<()> = Mutex::new(());
    let (path, _alone) =
        (store.join("checkpoints.git"), MAKING.lock().unwrap_or_else(PoisonError::into_inner));
    Repository::open_bare(&path)
        .or_else(|_| {
            Repository::init_opts(&path, RepositoryInitOptions::new().bare(true).external_template(false))
        })
        .map_err(failed)
}

fn oid(oid: &GitOid) -> Result<Oid, Failure> {
    oid.0
        .parse()
        .ok()
        .filter(|_| oid.0.len() == 40)
        .ok_or_else(|| Failure::new(Code::Invalid, "A checkpoint is named by its 40 hex digits."))
}

fn commit<'a>(repository: &'a Repository, id: &GitOid) -> Result<Commit<'a>, Failure> {
    repository
        .find_commit(oid(id)?)
        .map_err(|_| Failure::new(Code::NotFound, format!("There is no checkpoint {id}.")))
}

impl Tree {
    pub fn workspace(store: PathBuf, agent: &str, folder: PathBuf) -> Self {
        Self { store, branch: agent.into(), folder }
    }

    pub fn worktree(store: PathBuf, name: &str) -> Self {
        Self { folder: store.join("worktrees").join(name), branch: name.into(), store }
    }

    /// The folder's checkpoint as it is now. With `only`, just that file is looked at.
    pub fn checkpoint(
        &self,
        only: Option<&str>,
        message: &str,
        cancel: &CancellationToken,
    ) -> Result<GitOid, Failure> {
        let open = self.open(cancel)?;
        match only.zip(open.head()) {
            Some((path, head)) => open.commit(open.scan_one(&head, path)?, message, None),
            None => open.checkpoint(message),
        }
    }

    fn reference(&self) -> String {
        format!("refs/heads/{}", self.branch)
    }

    /// What each file was like when it was last read.
    fn index_file(&self) -> PathBuf {
        self.store.join("checkpoints.git").join(format!("index-{}", self.branch))
    }

    /// A worktree has no `.git`, so the `info/exclude` of its origin is kept here.
    fn exclude_file(&self) -> PathBuf {
        self.store.join("checkpoints.git").join(format!("exclude-{}", self.branch))
    }

    fn open(&self, cancel: &CancellationToken) -> Result<Open<'_>, Failure> {
        static TURNS: [Mutex<()>; 64] = [const { Mutex::new(()) }; 64];
        let mut hasher = DefaultHasher::new();
        self.branch.hash(&mut hasher);
        let _turn =
            TURNS[hasher.finish() as usize % TURNS.len()].lock().unwrap_or_else(PoisonError::into_inner);
        let repository = repository(&self.store)?;
        // Under our lock, git's can only be one that a crash has left.
        for stale in [self.index_file(), repository.path().join(self.reference())] {
            let _ = std::fs::remove_file(stale.with_extension("lock"));
        }
        Ok(Open {
            tree: self,
            repository,
            files: Workspace::open(self.folder.clone(), cancel.clone(), None)?,
            _turn,
        })
    }
}

impl Open<'_> {
    fn excludes(&self) -> Vec<u8> {
        let own = || walk::content(&self.files, Path::new(".git/info/exclude"));
        std::fs::read(self.tree.exclude_file()).ok().or_else(own).unwrap_or_default()
    }

    fn head(&self) -> Option<Commit<'_>> {
        self.repository.find_reference(&self.tree.reference()).ok()?.peel_to_commit().ok()
    }

    fn checkpoint(&self, message: &str) -> Result<GitOid, Failure> {
        self.commit(self.scan()?, message, None)
    }

    fn commit(&self, files: Oid, message: &str, merged: Option<Commit>) -> Result<GitOid, Failure> {
        let parents: Vec<Commit> = self.head().into_iter().chain(merged).collect();
        if let [same] = &parents[..]
            && same.tree_id() == files
        {
            return Ok(same.id().to_string().into());
        }
        let (author, files) = (
            Signature::now("Abide", "abide@localhost").map_err(failed)?,
            self.repository.find_tree(files).map_err(failed)?,
        );
        let id = self.repository.commit(
            Some(&self.tree.reference()),
            &author,
            &author,
            message,
            &files,
            &parents.iter().collect::<Vec<_>>(),
        );
        Ok(id.map_err(failed)?.to_string().into())
    }
}
