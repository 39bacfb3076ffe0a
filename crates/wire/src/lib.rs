//! The whole API of a host: commands, queries, answers and pushes.
//!
//! A doc comment here becomes a description in the published JSON Schema.

mod answer;
mod backups;
mod command;
mod cost;
mod devices;
mod evaluations;
mod frame;
mod growth;
mod limits;
mod living;
mod memory;
mod programs;
mod query;
pub mod reading;
mod rounds;
mod runs;
mod setup;
mod skills;
mod suites;
mod team;
mod things;
mod tools;
mod trials;
mod usage;

pub use answer::*;
pub use backups::*;
pub use command::*;
pub use cost::*;
pub use devices::*;
pub use evaluations::*;
pub use frame::*;
pub use growth::*;
pub use limits::*;
pub use living::*;
pub use memory::*;
pub use programs::*;
pub use query::*;
pub use rounds::*;
pub use runs::*;
pub use setup::*;
pub use skills::*;
pub use suites::*;
pub use team::*;
pub use things::*;
pub use tools::*;
pub use trials::*;
pub use usage::*;

/// Gives each item the derives that a wire value needs.
macro_rules! values {
    ($($item:item)*) => {$(
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "snake_case")]
        $item
    )*};
}
use values;
