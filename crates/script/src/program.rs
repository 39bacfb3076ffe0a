//! What the compiler gives to the VM.

use kernel::artifact::Manifest;

use crate::places::Origins;

/// Compiled modules. Only the compiler makes them, so the VM can trust their bytecode.
#[derive(Debug)]
pub struct Program {
    /// Its `uses` has every member that the source names, of the interface or not.
    pub manifest: Manifest,
    /// The entry is the first.
    pub(crate) units: Vec<Unit>,
    pub(crate) order: Vec<usize>,
    /// Where the entry has its default export.
    pub(crate) default_at: Option<u32>,
}

#[derive(Debug)]
pub(crate) struct Unit {
    pub file: String,
    pub bytecode: Vec<u8>,
    pub origins: Origins,
    /// The values that it names and does not declare, each with its offset.
    pub globals: Vec<(String, u32)>,
}
