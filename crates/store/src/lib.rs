//! One SQLite file: the state, the ledger's hash chain and the content that it names.

mod content;
pub mod copy;
mod db;
pub mod erase;
pub mod ledger;
mod open;
pub mod sql;
mod tx;
pub mod verify;

pub use db::{Db, is_file_damage};
pub use open::Store;
pub use tx::Tx;

pub type Result<T, E = kernel::Failure> = std::result::Result<T, E>;
