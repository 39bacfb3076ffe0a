//! What the compiler gives to the VM.

use kernel::artifact::Manifest;

use crate::machine::Idle;
use crate::places::Origins;

/// Compiled modules. Only the compiler makes them, so the VM can trust their bytecode.
#[derive(Debug)]
pub struct Program {
    /// It is dropped before the bytecode.
    pub(crate) idle: Idle,
    /// Its `uses` has every member that the source names, of the interface or not.
    pub manifest: Manifest,
    /// The entry is the first.
    pub(crate) units: Vec<Unit>,
    pub(crate) order: Vec<usize>,
    /// Where the entry has its default export.
    pub(crate) default_at: Option<u32>,
}

impl Program {
    /// Frees the VM that waits for its next call.
    pub fn rest(&self) {
        self.idle.take();
    }

    /// In the order of evaluation.
    pub(crate) fn bytecode(&self) -> Vec<&[u8]> {
        self.order.iter().map(|&index| &self.units[index].bytecode[..]).collect()
    }
}

#[derive(Debug)]
pub(crate) struct Unit {
    pub file: String,
    pub bytecode: Vec<u8>,
    pub origins: Origins,
    /// The values that it names and does not declare, each with its offset.
    pub globals: Vec<(String, u32)>,
}
