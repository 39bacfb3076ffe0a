//! What the owner is shown of a workspace.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Millis;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FileEntry {
    pub name: String,
    /// Absent for a folder.
    pub bytes: Option<u64>,
    pub modified: Millis,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Looked {
    /// Its name is its path in the workspace.
    pub entry: FileEntry,
    /// What a folder holds, folders first: up to 10,000.
    pub entries: Vec<FileEntry>,
    /// The first 256 KiB of a text file, a PDF or an office document, if its text was asked for.
    pub text: Option<String>,
    /// There are more entries, or more text.
    pub more: bool,
}
