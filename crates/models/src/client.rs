//! One attempt at a model call. The host owns retries, and cancels by dropping the future.

use std::io;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use kernel::failure;
use kernel::model::{AttemptFailure, Endpoint, Reply, Stop};
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue, RETRY_AFTER};
use reqwest::{RequestBuilder, Response};
use secrecy::SecretString;
use serde_json::Value;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};
use tokio::time::timeout;

use crate::failures::{Attempt, error_in};
use crate::http::{self, Connections, IDLE};
use crate::reading::{Delta, OnDelta, Reader, announce};
use crate::vendor::Terms;
use crate::{Body, apis, json_tools, tagged_thoughts};

pub const MAX_REPLY: usize = 32 << 20;
const MAX_ERROR: usize = 1 << 20;
/// How long a body may stay open after its last event before its connection is given up.
const LINGER: Duration = Duration::from_millis(200);

#[derive(Clone, Default)]
pub struct Client {
    connections: Arc<Connections>,
}

impl Client {
    pub fn new() -> Self {
        http::install_tls();
        Self::default()
    }

    /// `url` is the base address, which the local engine's endpoint does not hold.
    pub async fn send(
        &self,
        endpoint: &Endpoint,
        url: &str,
        key: Option<&SecretString>,
        body: Body,
        on: &mut (dyn FnMut(Delta<'_>) + Send),
    ) -> Result<Reply, AttemptFailure> {
        let attempt = Attempt::new(endpoint, url, key)?;
        let path = apis::vendor(endpoint.api).terms().path;
        let request = self.post(&attempt, path)?.header(CONTENT_TYPE, "application/json").body(body.bytes);
        let mut action = body.json_action.then(json_tools::Action::default);
        let mut show = |delta: Delta<'_>| match (delta, &mut action) {
            (Delta::Text("") | Delta::Thought(""), _) => {}
            (Delta::Text(piece), Some(action)) => action.add(piece, on),
            _ => on(delta),
        };
        let mut sieve = tagged_thoughts::Sieve::default();
        let mut sift = |delta: Delta<'_>| match delta {
            Delta::Text(piece) => sieve.add(piece, &mut show),
            _ => show(delta),
        };
        let mut reply = exchange(&attempt, request, &mut sift).await?;
        sieve.finish(&mut show);
        tagged_thoughts::part(&mut reply);
        if let Some(action) = action {
            action.finish(&mut reply, on);
        }
        if reply.stop == Stop::Complete {
            match reply.usage.map_or(0, |usage| usage.output) {
                0 if reply.parts.is_empty() => return Err(attempt.broken("it was empty")),
                // Some servers call a reply complete when it met the cap.
                spent if spent == u64::from(endpoint.max_output) => reply.stop = Stop::Truncated,
                _ => {}
            }
        }
        Ok(reply)
    }

    pub(crate) fn post(&self, attempt: &Attempt, path: &str) -> Result<RequestBuilder, AttemptFailure> {
        let Terms { key: (header, scheme), headers, .. } = apis::vendor(attempt.endpoint.api).terms();
        let mut url = attempt.url.clone();
        url.set_path(&format!("{}/{path}", attempt.url.path().trim_end_matches('/')));
        let client =
            self.connections.to(&url).map_err(|error| attempt.unreachable(&failure::cause(&error)))?;
        let mut request =
            headers.iter().fold(client.post(url), |request, (name, value)| request.header(*name, *value));
        if let Some(key) = attempt.key {
            let mut value =
                HeaderValue::try_from(format!("{scheme}{key}")).map_err(|_| attempt.unusable_key())?;
            value.set_sensitive(true);
            request = request.header(header, value);
        }
        Ok(request)
    }
}

/// A response with a success status, whose body is still to be read.
pub async fn accepted(attempt: &Attempt<'_>, request: RequestBuilder) -> Result<Response, AttemptFailure> {
    let response = match timeout(IDLE, request.send()).await {
        Ok(Ok(response)) => response,
        Ok(Err(error)) if error.is_connect() => {
            return Err(attempt.unreachable(&failure::cause(&error)));
        }
        Ok(Err(error)) => return Err(attempt.broken(&failure::cause(&error))),
        Err(idle) => return Err(attempt.interrupted(&idle.into())),
    };
    let status = response.status();
    if !status.is_success() {
        let retry_after_ms = retry_after(response.headers());
        let mut bytes = Vec::new();
        // The status is the failure, whatever becomes of the body.
        let _ =
            timeout(Duration::from_secs(10), http::body(response, MAX_ERROR).read_to_end(&mut bytes)).await;
        let failure = attempt.declined(status.as_u16(), &String::from_utf8_lossy(&bytes));
        return Err(AttemptFailure { retry_after_ms, ..failure });
    }
    Ok(response)
}

async fn exchange(
    attempt: &Attempt<'_>,
    request: RequestBuilder,
    on: OnDelta<'_>,
) -> Result<Reply, AttemptFailure> {
    let response = accepted(attempt, request).await?;
    let mut reader = apis::vendor(attempt.endpoint.api).reader();
    let content_type = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let streamed =
        content_type.is_some_and(|kind| kind.to_ascii_lowercase().starts_with("text/event-stream"));
    let mut body = http::body(response, MAX_REPLY);
    if streamed {
        return stream(attempt, body, reader, on).await;
    }
    let mut text = String::new();
    patiently(body.read_to_string(&mut text)).await.map_err(|error| attempt.interrupted(&error))?;
    reader.whole(parse(attempt, &text)?);
    let reply = reader.finish().ok_or_else(|| attempt.unreadable(&text))?;
    announce(&reply.parts, on);
    Ok(reply)
}

async fn stream(
    attempt: &Attempt<'_>,
    mut body: impl AsyncBufRead + Unpin,
    mut reader: Box<dyn Reader>,
    on: OnDelta<'_>,
) -> Result<Reply, AttemptFailure> {
    loop {
        let data = match patiently(next_event(&mut body)).await {
            Ok(Some(data)) => data,
            Ok(None) => break,
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge => {
                return Err(attempt.interrupted(&error));
            }
            // A reply that had finished is whole, and has been paid for.
            Err(error) => return reader.finish().ok_or_else(|| attempt.interrupted(&error)),
        };
        if data.trim() == "[DONE]" {
            reader.done();
            break;
        }
        if reader.event(parse(attempt, &data)?, on) {
            break;
        }
    }
    // Only a body that was read to its end leaves its connection open for the next call.
    let _ = timeout(LINGER, tokio::io::copy_buf(&mut body, &mut tokio::io::sink())).await;
    reader.finish().ok_or_else(|| attempt.broken("it ended before its finish"))
}

/// The data of the next server-sent event.
async fn next_event(body: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Option<String>> {
    let (mut data, mut line) = (String::new(), String::new());
    while body.read_line(&mut line).await? > 0 {
        match line.trim_start_matches('\u{feff}').strip_prefix("data:") {
            Some(more) => data.push_str(more.trim_start()),
            None if line.trim().is_empty() && !data.is_empty() => break,
            None => {}
        }
        line.clear();
    }
    Ok((!data.is_empty()).then_some(data))
}

pub async fn patiently<T>(reading: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    timeout(IDLE, reading).await?
}

pub fn parse(attempt: &Attempt, text: &str) -> Result<Value, AttemptFailure> {
    let value =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|_| attempt.unreadable(text))?;
    match error_in(&value) {
        Some(error) => Err(attempt.failed_midway(error)),
        None => Ok(value),
    }
}

fn retry_after(headers: &HeaderMap) -> Option<u64> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    let seconds = text.parse().ok().or_else(|| {
        let wait = httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now());
        Some(wait.unwrap_or_default().as_secs_f64())
    })?;
    Some((seconds * 1000.0).ceil() as u64)
}
