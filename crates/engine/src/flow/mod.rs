//! Admitting, entering, settling, stepping and ending. These call down into `policy` and `state`, and fire the hooks.

pub mod admit;
pub mod approvals;
pub mod background;
pub mod charges;
pub mod clock;
pub mod control;
pub mod dispatch;
pub mod enter;
pub mod granting;
pub mod hooks;
pub mod lifecycle;
pub mod model;
pub(crate) mod packing;
pub mod planning;
pub mod presets;
pub mod rechecks;
pub mod relay;
pub mod removal;
pub mod requests;
pub mod result;
pub mod retries;
pub mod settle;
pub mod steps;
pub mod withdrawal;
