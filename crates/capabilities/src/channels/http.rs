//! Requests to a channel's service, and what each way of failing says about delivery.
//!
//! A path may hold a secret, so no failure names more of an address than its origin.

use std::sync::OnceLock;
use std::time::Duration;

use kernel::failure::cause;
use kernel::{Code, Failure, fail};
use reqwest::{Client, Method, RequestBuilder, StatusCode};
use url::Url;

use crate::http::{builder, is_loopback};

/// `base` with more of a path.
pub fn address<'a>(base: &str, segments: impl IntoIterator<Item = &'a str>) -> Result<Url, Failure> {
    let Some(mut url) = Url::parse(base).ok().filter(|url| matches!(url.scheme(), "http" | "https")) else {
        fail!(Invalid, "The channel's address must be a URL that starts with https:// or http://.");
    };
    for segment in segments {
        url.path_segments_mut().expect("a web address has a path").pop_if_empty().push(segment);
    }
    Ok(url)
}

pub fn request(method: Method, url: &Url, timeout: Duration) -> Result<RequestBuilder, Failure> {
    static LOOPBACK: OnceLock<reqwest::Result<Client>> = OnceLock::new();
    static REMOTE: OnceLock<reqwest::Result<Client>> = OnceLock::new();
    let client = if is_loopback(url) && url.scheme() == "http" {
        // Reading the system's certificates takes time.
        LOOPBACK.get_or_init(|| builder().no_proxy().tls_certs_only([]).build())
    } else {
        REMOTE.get_or_init(|| builder().build())
    };
    match client {
        Ok(client) => Ok(client.request(method, url.clone()).timeout(timeout)),
        Err(error) => fail!(Failed, "No connection can be set up: {}.", cause(error)),
    }
}

/// No whole answer came.
pub fn unanswered(url: &Url, error: reqwest::Error) -> Failure {
    let error = error.without_url();
    let (origin, cause) = (url.origin().ascii_serialization(), cause(&error));
    if error.is_builder() {
        Failure::new(Code::Invalid, format!("The request to {origin} cannot be made: {cause}."))
    } else if error.is_connect() {
        Failure::new(Code::NotFetched, format!("{origin} cannot be reached: {cause}.")).retryable()
    } else {
        Failure::new(Code::OutcomeUnknown, format!("No whole answer came from {origin}: {cause}."))
    }
}

/// The answer was not the one that confirms.
pub fn unconfirmed(status: StatusCode, message: String) -> Failure {
    match status.as_u16() {
        429 => Failure::new(Code::Limit, message).retryable(),
        // The other redirects are also how a server points to the result of what it has done.
        301 | 307 | 308 | 400..500 => Failure::new(Code::Failed, message),
        _ => Failure::new(Code::OutcomeUnknown, message),
    }
}
