//! A remote server. Its address may hold a secret, so no failure names more of it than its origin.

use std::collections::BTreeMap;
use std::error::Error;

use reqwest::header::{HeaderName, HeaderValue};
use reqwest::redirect::Policy;
use rmcp::transport::streamable_http_client::{StreamableHttpClientTransportConfig, StreamableHttpError};
use rmcp::transport::{DynamicTransportError, StreamableHttpClientTransport};
use url::Url;

use super::session::MAX_MESSAGE_BYTES;

pub fn transport(
    url: &str,
    headers: &BTreeMap<String, String>,
) -> Result<StreamableHttpClientTransport<reqwest::Client>, String> {
    let url = Url::parse(url).map_err(|error| format!("its URL is wrong: {error}"))?;
    let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
        .max_sse_event_size(MAX_MESSAGE_BYTES)
        .max_json_response_size(MAX_MESSAGE_BYTES)
        .max_error_response_size(1024);
    for (name, value) in headers {
        let (Ok(header), Ok(mut value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) else {
            return Err(format!("the value for {name} cannot go in a header"));
        };
        value.set_sensitive(true);
        config.custom_headers.insert(header, value);
    }

    let origin = url.origin();
    let same_origin = Policy::custom(move |attempt| {
        match attempt.url().origin() == origin && attempt.previous().len() <= 3 {
            true => attempt.follow(),
            false => attempt.stop(),
        }
    });
    let mut builder = crate::http::builder().redirect(same_origin);
    if crate::http::is_loopback(&url) {
        builder = builder.no_proxy();
    }
    let client = builder.build().map_err(|error| cause(&error))?;
    Ok(StreamableHttpClientTransport::with_client(client, config))
}

/// Why a message got no answer, and whether the server may have acted on it.
pub fn explain(error: &DynamicTransportError) -> (String, bool) {
    match error.error.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
        Some(StreamableHttpError::Client(error)) if error.is_connect() => {
            (format!("it cannot be reached: {}", cause(error)), false)
        }
        Some(StreamableHttpError::Client(error)) => (format!("no whole answer came: {}", cause(error)), true),
        Some(StreamableHttpError::AuthRequired(_) | StreamableHttpError::InsufficientScope(_)) => {
            let advice = "Give it a key with --header; signing in by OAuth is not supported";
            (format!("it refused the request for want of a valid key. {advice}"), false)
        }
        Some(StreamableHttpError::HttpStatus(error)) => {
            (format!("it answered HTTP {}", error.status), error.status != 429)
        }
        _ => (error.error.to_string(), true),
    }
}

/// The outermost error names the whole address.
fn cause(error: &reqwest::Error) -> String {
    error.source().map_or_else(|| "the request failed".into(), kernel::failure::cause)
}
