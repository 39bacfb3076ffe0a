//! The rules that every agent needs. Each function takes a transaction with its time, changes state, and leaves actions
//! to be carried out after the commit. There is no clock, randomness, network or thread here, and no feature by name.
//!
//! A module owns its tables: no other module writes them.

mod action;
pub mod agenda;
mod cx;
pub mod cycle;
pub mod flow;
pub mod policy;
pub mod prelude;
mod registry;
pub mod state;

pub use action::*;
pub use cx::{Cx, Facts, Stepper, refusable};
pub use registry::{Hook, Registry};
pub use store::Result;
