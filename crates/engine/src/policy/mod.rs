//! Grants, budgets, controls and the gate: answers that change nothing.

pub mod acceptance;
pub mod budgets;
pub mod candidates;
pub mod catalogue;
pub mod gate;
pub mod holders;
pub mod holds;
pub mod hooks;
pub mod isolation;
pub mod ruling;
pub mod suspicion;
