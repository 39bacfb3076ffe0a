//! Commits of a workspace, in a repository of Abide's own.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::GitOid;

/// The checkpoints that were made for a call.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Checkpoints {
    /// Of the folder that the call's run works in, as the call found or left it.
    pub own: Option<GitOid>,
    /// Of the folder that the call has changed, before and after. For a merge, that is the parent's.
    pub changed: Option<[GitOid; 2]>,
    /// The changes that a policy kept from landing.
    pub discarded: u32,
    /// The files that the call has changed or removed, and of which no checkpoint has a copy.
    pub unsaved: Vec<String>,
    /// Why no checkpoint could be made. The call itself is none the worse for it.
    pub failure: Option<crate::Failure>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FileChange {
    pub path: String,
    pub how: How,
    /// Absent for a file that is not text.
    pub added: Option<u32>,
    pub removed: Option<u32>,
    /// It was too large for a checkpoint, so this cannot be shown or undone.
    #[serde(default)]
    pub unsaved: bool,
}

/// A restore, or an undo.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Reversal {
    /// The checkpoint to restore.
    pub oid: Option<GitOid>,
    /// The folder as the owner was shown it. With none, the owner's own later work stays.
    pub from: Option<GitOid>,
    /// The changes to undo, newest first, each by its checkpoints before and after.
    #[serde(default)]
    pub undo: Vec<[GitOid; 2]>,
}

/// What a restore or an undo would do.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Preview {
    /// The folder as it is now.
    pub from: GitOid,
    pub files: Vec<FileChange>,
    /// Of those, the ones that hold later work of your own.
    pub yours: Vec<String>,
    /// These have been changed in another way since, and would stay as they are.
    pub conflicts: Vec<String>,
    /// So would these, which are ignored or too large for a checkpoint.
    pub unsaved: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum How {
    Added,
    Modified,
    Deleted,
}
