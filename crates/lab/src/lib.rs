//! Trials, replay and evaluation. A trial is another store, run by the same runtime with another assembly.

mod api;
mod checks;
mod difference;
mod erased;
mod evaluate;
mod making;
mod masks;
mod replay;
pub mod suite;
mod tools;
mod trial;

use std::sync::Arc;

pub use evaluate::verdict;
use runtime::Assembly;

/// Gives a real domain its trials, and the capabilities that drive them.
pub fn equip(mut assembly: Assembly) -> Assembly {
    let keeper = Arc::new(trial::keeper::Keeper::default());
    assembly.capabilities.extend(tools::all(&keeper, &assembly.runtime));
    assembly.lab = Some(keeper);
    assembly
}
