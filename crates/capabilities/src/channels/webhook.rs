//! Messages as signed POST requests. Nothing comes back this way.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures_util::future::BoxFuture;
use kernel::channel::Outgoing;
use kernel::{Code, Failure, Millis, fail};
use reqwest::{Method, StatusCode};
use serde_json::json;
use url::Url;

use super::{Channel, File, Link, http, signature};

const TIMEOUT: Duration = Duration::from_secs(30);

pub struct Webhook;

impl Channel for Webhook {
    fn kind(&self) -> &'static str {
        "webhook"
    }

    fn check(&self, link: &Link, _idempotent: bool) -> Result<(), Failure> {
        if link.url.is_none() {
            fail!(Invalid, "Give the address of the receiver, with --url.");
        }
        signature::sign(&link.secret, "", b"", 0).map(drop)
    }

    fn send<'a>(
        &'a self,
        link: &'a Link,
        message: &'a Outgoing,
        file: Option<File>,
    ) -> BoxFuture<'a, Result<(), Failure>> {
        Box::pin(async move {
            let url = http::address(link.url.as_deref().unwrap_or_default(), [])?;
            let mut body = json!({ "id": message.key, "run": message.run, "text": message.text });
            if let Some(file) = file {
                body["file"] = json!({ "name": file.name, "base64": STANDARD.encode(file.bytes) });
            }
            match signed(link, &url, &message.key, Some(body.to_string())).await? {
                status if status.is_success() => Ok(()),
                status => Err(http::unconfirmed(status, answered(&url, status))),
            }
        })
    }

    fn look_up<'a>(&'a self, link: &'a Link, key: &'a str) -> BoxFuture<'a, Result<bool, Failure>> {
        Box::pin(async move {
            let Some(base) = &link.lookup_url else {
                fail!(NotSupported, "This webhook was added without --lookup-url, so settle it by hand.");
            };
            let url = http::address(base, [key])?;
            let (why, retry) = match signed(link, &url, key, None).await {
                Ok(StatusCode::OK) => return Ok(true),
                Ok(StatusCode::NOT_FOUND) => return Ok(false),
                Ok(status) => (answered(&url, status), status.is_server_error() || status == 429),
                Err(failure) => (failure.message, true),
            };
            Err(Failure {
                retry,
                ..Failure::new(Code::NotFetched, format!("The look-up settled nothing. {why}"))
            })
        })
    }
}

/// A POST of `body`, or a GET without one.
async fn signed(link: &Link, url: &Url, key: &str, body: Option<String>) -> Result<StatusCode, Failure> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as Millis;
    let headers = signature::sign(&link.secret, key, body.as_deref().unwrap_or_default().as_bytes(), now)?;
    let request = match body {
        Some(body) => http::request(Method::POST, url, TIMEOUT)?
            .header("content-type", "application/json")
            .header("idempotency-key", key)
            .body(body),
        None => http::request(Method::GET, url, TIMEOUT)?,
    };
    let request = headers.into_iter().fold(request, |request, (name, value)| request.header(name, value));
    Ok(request.send().await.map_err(|error| http::unanswered(url, error))?.status())
}

fn answered(url: &Url, status: StatusCode) -> String {
    let advice =
        if status.is_redirection() { " No redirect is followed, so give the final address." } else { "" };
    format!("{} answered {status}.{advice}", url.origin().ascii_serialization())
}
