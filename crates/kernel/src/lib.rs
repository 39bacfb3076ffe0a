//! The vocabulary that every other crate shares. Nothing here does I/O.

pub mod artifact;
pub mod authority;
pub mod blueprint;
pub mod capability;
pub mod channel;
pub mod checkpoint;
pub mod control;
pub mod episode;
pub mod event;
pub mod executor;
pub mod failure;
pub mod files;
pub mod growth;
pub mod hosts;
pub mod ids;
pub mod isolation;
pub mod mcp;
pub mod media;
pub mod memory;
pub mod model;
pub mod price;
pub mod program;
pub mod record;
pub mod remedy;
pub mod run;
pub mod scope;
pub mod skill;
pub mod team;
pub mod text;
pub mod units;

pub use failure::{Code, Failure};
pub use ids::*;
pub use remedy::{Remedy, Things};
pub use scope::Scope;
pub use units::*;

/// The name that a unit variant has in JSON. It is also its name in SQL and on the command line.
pub fn name_of(value: &impl serde::Serialize) -> String {
    match serde_json::to_value(value) {
        Ok(serde_json::Value::String(name)) => name,
        other => unreachable!("{other:?} is not a unit variant"),
    }
}

/// A call's arguments, as the type that its capability takes.
pub fn arguments<'a, T: serde::Deserialize<'a>>(args: &'a serde_json::Value) -> Result<T, Failure> {
    T::deserialize(args)
        .map_err(|error| Failure::new(Code::Invalid, format!("The arguments do not fit: {error}.")))
}

/// The inverse of [`name_of`]. The error lists the names that there are.
pub fn from_name<T: serde::de::DeserializeOwned>(name: &str) -> Result<T, Failure> {
    serde_json::from_value(name.into()).map_err(|error| Failure::new(Code::Invalid, error.to_string()))
}
