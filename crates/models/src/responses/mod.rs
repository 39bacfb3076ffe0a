//! OpenAI Responses, with nothing stored at the vendor.

mod reply;
mod request;

pub use reply::Draft;
pub use request::encode;
