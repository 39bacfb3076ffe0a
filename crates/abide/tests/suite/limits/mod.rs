//! Stops, budgets, grants, secrets, settings and isolation.

mod addresses;
mod agent_control;
mod approvals;
mod audits;
mod authority;
mod budgets;
mod capacity;
mod control;
mod fetch;
#[cfg(target_os = "linux")]
mod isolation;
mod lasting;
mod outside;
mod relying;
mod replacing;
mod secrets;
mod settings;
mod stop;
mod withdrawing;

use serde_json::{Value, json};
use testkit::{Gate, Request, Response, Server, model};

use crate::site::*;
