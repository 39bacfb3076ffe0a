//! Talks to models: three wire formats behind one request and one reply, their prices, and a local engine.

mod anthropic;
mod apis;
mod audio;
mod bound;
mod chat;
mod client;
mod embeddings;
mod encoding;
mod failures;
mod gauge;
mod google;
mod habits;
mod http;
mod images;
mod json_tools;
pub mod local;
pub mod presets;
pub mod prices;
mod reading;
mod rerank;
mod responses;
mod served;
mod signs;
mod stream;
mod tagged_thoughts;
mod vendor;

pub use apis::provider;
pub use audio::{Speech, Transcript};
pub use client::Client;
pub use encoding::{Body, Encoded, check_extra, encode};
pub use gauge::Gauge;
pub use google::ServiceAccount;
pub use http::Connections;
pub use http::{is_loopback, is_near};
pub use reading::Delta;
