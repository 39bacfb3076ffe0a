//! Anthropic Messages.

mod reply;
mod request;

pub use reply::Draft;
pub use request::encode;
