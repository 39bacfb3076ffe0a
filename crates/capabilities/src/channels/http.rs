//! Requests to a channel's service, and what each way of failing says about delivery.
//!
//! A path may hold a secret, so no failure names more of an address than its origin.

use std::error::Error;
use std::sync::OnceLock;
use std::time::Duration;

use kernel::{Code, Failure, fail};
use reqwest::{Client, Method, RequestBuilder, StatusCode};
use url::{Host, Url};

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
    let loopback = match url.host() {
        Some(Host::Ipv4(ip)) => ip.is_loopback(),
        Some(Host::Ipv6(ip)) => ip.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    };
    let client = if loopback && url.scheme() == "http" {
        // This machine is never behind a proxy, and reading the system's certificates takes time.
        LOOPBACK.get_or_init(|| builder().no_proxy().tls_certs_only([]).build())
    } else {
        REMOTE.get_or_init(|| builder().build())
    };
    match client {
        Ok(client) => Ok(client.request(method, url.clone()).timeout(timeout)),
        Err(error) => fail!(Failed, "No connection can be set up: {}.", cause(error)),
    }
}

pub fn builder() -> reqwest::ClientBuilder {
    // This fails only if a provider is in place already.
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds in seconds")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        // A kept connection may have died unseen, and a send on it would count as unknown.
        .pool_max_idle_per_host(0)
        // Shorter than any request's timeout, which tells a request that was never sent from a lost one.
        .connect_timeout(Duration::from_secs(10))
        .user_agent(concat!("Abide/", env!("CARGO_PKG_VERSION")))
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

fn cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}
