//! OpenAI Chat Completions, and the many servers that follow it.

mod reply;
mod request;

pub use reply::Draft;
pub use request::encode;
