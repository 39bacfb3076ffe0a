//! Commits of a workspace, in a repository of Abide's own.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::GitOid;

/// The checkpoints that were made for a call.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Checkpoints {
    /// Of the folder that the call's run works in.
    pub own: Option<GitOid>,
    /// Of the folder that a merge or a restore has changed, before and after.
    pub changed: Option<[GitOid; 2]>,
    /// The changes that a policy kept from landing.
    pub discarded: u32,
    /// Why no checkpoint could be made. The call itself is none the worse for it.
    pub failure: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FileChange {
    pub path: String,
    pub how: How,
    /// Absent for a file that is not text.
    pub added: Option<u32>,
    pub removed: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum How {
    Added,
    Modified,
    Deleted,
}
