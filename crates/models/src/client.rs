//! One attempt at a model call. The host owns retries, and cancels by dropping the future.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use kernel::failure;
use kernel::model::{AttemptFailure, Endpoint, Reply, Stop};
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue, RETRY_AFTER};
use reqwest::{Method, RequestBuilder, Response};
use secrecy::SecretString;
use tokio::io::AsyncReadExt;
use tokio::time::timeout;

use crate::failures::Attempt;
use crate::http::{self, Connections};
use crate::reading::{Delta, OnDelta, announce};
use crate::vendor::Terms;
use crate::{Body, Gauge, apis, bound, json_tools, presets, prices, stream, tagged_thoughts};

const MAX_REPLY: usize = 32 << 20;
const MAX_ERROR: usize = 1 << 20;

#[derive(Clone, Default)]
pub struct Client {
    pub(crate) connections: Arc<Connections>,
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
        gauge: &Gauge,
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
        let mut sift = |delta: Delta<'_>| {
            match delta {
                Delta::Text("") | Delta::Thought("") => {}
                Delta::Text(piece) | Delta::Thought(piece) => gauge.produce(piece.len()),
                Delta::Call(bytes) => gauge.produce(bytes),
            }
            match delta {
                Delta::Text(piece) => sieve.add(piece, &mut show),
                _ => show(delta),
            }
        };
        gauge.start();
        let mut reply = exchange(&attempt, request, gauge, &mut sift).await.map_err(|failure| {
            AttemptFailure { rejected: failure.rejected && gauge.read().produced == 0, ..failure }
        })?;
        gauge.note(|meter| {
            (meter.counted, meter.billed) = (reply.usage, reply.raw_usage.as_ref().and_then(prices::stated))
        });
        body.digest.into_iter().for_each(|digest| bound::stamp(&mut reply.parts, digest));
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
        self.request(attempt, Method::POST, path)
    }

    pub(crate) fn request(
        &self,
        attempt: &Attempt,
        method: Method,
        path: &str,
    ) -> Result<RequestBuilder, AttemptFailure> {
        let Terms { key: (header, scheme), headers, .. } = apis::vendor(attempt.endpoint.api).terms();
        let mut url = attempt.url.clone();
        let (path, query) = path
            .split_once('?')
            .map_or((path, url.query().map(String::from)), |(path, query)| (path, Some(query.into())));
        url.set_path(&format!("{}/{path}", attempt.url.path().trim_end_matches('/')));
        url.set_query(query.as_deref());
        let client =
            self.connections.to(&url).map_err(|error| attempt.unreachable(&failure::cause(&error)))?;
        let mut request = headers
            .iter()
            .fold(client.request(method, url), |request, (name, value)| request.header(*name, *value));
        if let Some(key) = &attempt.key {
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
    let response = match timeout(attempt.silence(false), request.send()).await {
        Ok(Ok(response)) => response,
        Ok(Err(error)) => return Err(attempt.unreachable(&failure::cause(&error))),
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
        return Err(AttemptFailure { retry_after_ms: retry_after_ms.max(failure.retry_after_ms), ..failure });
    }
    Ok(response)
}

async fn exchange(
    attempt: &Attempt<'_>,
    request: RequestBuilder,
    gauge: &Gauge,
    on: OnDelta<'_>,
) -> Result<Reply, AttemptFailure> {
    let response = accepted(attempt, request).await?;
    let mut reader = apis::vendor(attempt.endpoint.api).reader();
    let content_type = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let is_stream = |kind: &str| kind.to_ascii_lowercase().starts_with("text/event-stream");
    if content_type.map_or(presets::habits(attempt.endpoint).always_streams, is_stream) {
        return stream::read(attempt, http::body(response, MAX_REPLY), reader, gauge, on).await;
    }
    let text = whole(attempt, response).await?;
    reader.whole(attempt.parse(&text)?);
    gauge.note(|meter| meter.counted = reader.counted());
    let reply = reader.finish().ok_or_else(|| attempt.unreadable(&text))?;
    announce(&reply.parts, on);
    Ok(reply)
}

pub async fn whole(attempt: &Attempt<'_>, response: Response) -> Result<String, AttemptFailure> {
    Ok(String::from_utf8_lossy(&bytes(attempt, response, &mut |_| {}).await?).into())
}

/// `on` gets all that has come, each time that it grows.
pub async fn bytes(
    attempt: &Attempt<'_>,
    response: Response,
    on: &mut (dyn FnMut(&[u8]) + Send),
) -> Result<Vec<u8>, AttemptFailure> {
    let (mut body, mut bytes) = (http::body(response, MAX_REPLY), Vec::new());
    let read = async {
        while body.read_buf(&mut bytes).await? > 0 {
            on(&bytes);
            bytes.reserve(16 << 10);
        }
        Ok::<_, std::io::Error>(())
    };
    let read = timeout(attempt.keep_alives(true), read).await;
    read.unwrap_or_else(|idle| Err(idle.into())).map(|_| bytes).map_err(|error| attempt.interrupted(&error))
}

fn retry_after(headers: &HeaderMap) -> Option<u64> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    let seconds = text.parse().ok().or_else(|| {
        let wait = httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now());
        Some(wait.unwrap_or_default().as_secs_f64())
    })?;
    Some((seconds * 1000.0).ceil() as u64)
}
