//! Folds of the ledger into answers. The same ledger always gives the same answers.

pub mod agents;
pub mod conversations;
pub mod cost;
pub mod index;
pub mod lines;
pub mod rounds;
pub mod runs;
mod search;
pub mod status;
mod sum;
pub mod tasks;
pub mod things;
pub mod transcript;
mod turn;
pub mod usage;
pub mod waiting;

/// Stands for a name or a title that cannot be read.
const UNREADABLE: &str = "(unreadable)";

/// The size of a page that a query asks for.
fn page_size(limit: Option<u32>) -> u32 {
    limit.unwrap_or(50).clamp(1, 500)
}
