//! Calls to the homeserver.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use kernel::{Code, Failure};
use reqwest::{Method, RequestBuilder};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use crate::Fault;
use crate::http::{self, CALL_TIMEOUT, Reply};

pub const CLIENT: &str = "_matrix/client/v3";

pub struct Api {
    base: String,
    token: Option<String>,
    is_signed_out: AtomicBool,
}

impl Api {
    pub fn new(base: &str, token: Option<&str>) -> Self {
        Self { base: base.into(), token: token.map(String::from), is_signed_out: false.into() }
    }

    /// The homeserver has said that it does not know the token.
    pub fn is_signed_out(&self) -> bool {
        self.is_signed_out.load(Ordering::Relaxed)
    }

    pub fn url(&self, prefix: &str, path: &[&str]) -> Result<Url, Failure> {
        http::address(&self.base, prefix.split('/').chain(path.iter().copied()))
    }

    pub fn request(&self, method: Method, url: &Url, timeout: Duration) -> Result<RequestBuilder, Failure> {
        Ok(self.token.iter().fold(http::request(method, url, timeout)?, RequestBuilder::bearer_auth))
    }

    pub async fn answer<T: DeserializeOwned>(&self, url: &Url, request: RequestBuilder) -> Result<T, Fault> {
        let reply = http::call(url, request).await?;
        reply.status.is_success().then(|| reply.json()).flatten().ok_or_else(|| self.fault(&reply))
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &[&str], query: &[(&str, &str)]) -> Result<T, Fault> {
        let mut url = self.url(CLIENT, path)?;
        url.query_pairs_mut().extend_pairs(query);
        // A sync is held open for up to one of the two.
        self.answer(&url, self.request(Method::GET, &url, CALL_TIMEOUT * 2)?).await.map_err(harmless)
    }

    /// For a call that delivers no message.
    pub async fn post(&self, path: &[&str], body: &Value) -> Result<Value, Fault> {
        self.write(Method::POST, path, body).await.map_err(harmless)
    }

    pub async fn put(&self, path: &[&str], body: &Value) -> Result<Value, Fault> {
        self.write(Method::PUT, path, body).await
    }

    async fn write(&self, method: Method, path: &[&str], body: &Value) -> Result<Value, Fault> {
        let url = self.url(CLIENT, path)?;
        self.answer(&url, self.request(method, &url, CALL_TIMEOUT)?.json(body)).await
    }

    pub fn fault(&self, reply: &Reply) -> Fault {
        let (status, error) = (reply.status, reply.json::<Value>().unwrap_or_default());
        let why = String::from_iter(error["error"].as_str().unwrap_or_default().chars().take(200));
        let message = match error["errcode"].as_str() {
            Some("M_UNKNOWN_TOKEN") => {
                self.is_signed_out.store(true, Ordering::Relaxed);
                let why = "The homeserver has signed the agent out. It will sign in again.";
                return Failure::new(Code::NotAllowed, why).retryable().into();
            }
            Some(_) => format!("The homeserver answered {status}: {}.", why.trim_end_matches('.')),
            None => format!("The answer, {status}, was not a homeserver's. If this lasts, check its `url`."),
        };
        let pause = reply.retry_after.or(error["retry_after_ms"].as_u64().map(Duration::from_millis));
        Fault { retry_after: pause, ..reply.fault(message) }
    }
}

/// The call was no delivery, so it can be made again whatever came of it.
pub fn harmless(fault: Fault) -> Fault {
    match fault.failure.code {
        Code::OutcomeUnknown => {
            Fault { failure: Failure::new(Code::NotFetched, fault.failure.message).retryable(), ..fault }
        }
        _ => fault,
    }
}

/// Nothing, if the homeserver has refused for good.
pub fn unless_refused<T>(answer: Result<T, Fault>) -> Result<Option<T>, Fault> {
    match answer {
        Err(Fault { failure: Failure { code: Code::Failed, retry: false, .. }, .. }) => Ok(None),
        other => other.map(Some),
    }
}
