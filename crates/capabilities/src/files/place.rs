//! Where a path that is to be read leads: into the workspace, or into another folder that commands can read.

use crate::paths::normalise;
use std::path::{Path, PathBuf};

use kernel::{Code, Failure, fail};

use super::nearest;
use super::workspace::{Workspace, in_private};
use crate::Sandbox;
use crate::isolation::SYSTEM_SECRETS;

/// Read by the host, this would show the host's own memory and variables.
const PROCESSES: &str = "/proc";

pub struct Place {
    pub files: Workspace,
    /// Inside `files`.
    pub path: PathBuf,
    /// What goes before a path inside `files`, for a call to name it.
    pub base: PathBuf,
}

impl Place {
    /// Something is there, or the error says what is near.
    pub fn find(workspace: Workspace, beyond: Option<&Sandbox>, asked: &str) -> Result<Self, Failure> {
        let place = match (workspace.locate(asked), beyond) {
            (Ok(path), _) => Self { files: workspace, path, base: PathBuf::new() },
            (Err(outside), Some(beyond)) if outside.code == Code::NotAllowed => {
                Self::beyond(&workspace, beyond, asked)?
            }
            (Err(failure), _) => return Err(failure),
        };
        match nearest::require(&place.files, &place.path, &place.base) {
            Err(missing) if missing.code == Code::NotFound && asked.starts_with('~') => {
                fail!(NotFound, "{missing}\n{WHOSE_HOME}")
            }
            found => found.map(|()| place),
        }
    }

    fn beyond(workspace: &Workspace, beyond: &Sandbox, asked: &str) -> Result<Self, Failure> {
        let whole = match in_private(asked) {
            Some(_) if !beyond.private.is_dir() => {
                fail!(NotFound, "{asked} does not exist, since no command has run yet. {WHOSE_HOME}")
            }
            Some(inside) => beyond.private.join(inside?),
            None => normalise(&workspace.root.join(asked).to_string_lossy())?.into(),
        };
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
        let hidden = SYSTEM_SECRETS.iter().chain([&PROCESSES]).map(Path::new).chain([&*beyond.hidden]);
        let hidden: Vec<_> = hidden.map(real).collect();
        let granted = || beyond.readable.iter().chain(&beyond.writable);
        let all = || granted().chain([&beyond.private, &workspace.root]);
        // A folder inside another is reached through that one, since a command could have made it a link.
        let outermost = |folder: &&PathBuf| {
            !all().any(|other| {
                other != *folder && (folder.starts_with(other) || folder.starts_with(real(other)))
            })
        };
        for folder in granted().filter(outermost).chain([&beyond.private, &workspace.root]) {
            let root = real(folder);
            let Ok(inside) = whole.strip_prefix(folder).or_else(|_| whole.strip_prefix(&root)) else {
                continue;
            };
            if hidden.iter().any(|hidden| hidden.starts_with(&root) || root.starts_with(hidden)) {
                fail!(
                    NotAllowed,
                    "Parts of {} are hidden, so only a command can read there.",
                    folder.display()
                );
            }
            let path = if inside.as_os_str().is_empty() { ".".into() } else { inside.into() };
            return Ok(Self { files: workspace.beside(root)?, path, base: folder.clone() });
        }
        if whole.starts_with(&beyond.hidden) {
            fail!(NotAllowed, "{asked} is in Abide's home, which no agent may read.");
        }
        // To a command, /tmp is its own.
        if let Some(path) = whole
            .strip_prefix("/")
            .ok()
            .filter(|path| path.starts_with("tmp") && beyond.private.join(path).is_file())
        {
            return Ok(Self {
                files: workspace.beside(beyond.private.clone())?,
                path: path.into(),
                base: "/".into(),
            });
        }
        // The name alone decides, since what is there is not the agent's to learn.
        let folder = if whole.extension().is_some() { whole.parent() } else { Some(whole.as_path()) };
        let need = folder.filter(|it| it.parent().is_some()).map(|it| {
            kernel::authority::Need::new(kernel::authority::Right::FolderRead, it.to_string_lossy())
        });
        fail!(NotAllowed => need.map(|need| kernel::Remedy::Grant { need, holder: None }), "{asked} is outside the workspace, {}. Give a path relative to it, such as . for all of it.",
            workspace.root.display()
        )
    }
}

const WHOSE_HOME: &str =
    "~ and $TMPDIR are your commands' own folders. For one of the owner's, give its absolute path.";
