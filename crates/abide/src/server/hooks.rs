//! Incoming webhooks. The signature is the only credential.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use axum::extract::{Path, State};
use axum::http::HeaderMap;
use axum::response::Response;
use kernel::{Code, Failure};
use wire::Answer;

use super::Server;
use super::routes::respond;

pub(super) const MAX_BYTES: usize = 256 << 10;

pub(super) async fn receive(
    State(server): State<Arc<Server>>,
    Path(source): Path<String>,
    headers: HeaderMap,
    body: Result<Bytes, BytesRejection>,
) -> Response {
    let Ok(body) = body else {
        return respond(Err(Failure::new(
            Code::TooLarge,
            format!("A webhook's body must arrive whole, and may hold {} KiB.", MAX_BYTES >> 10),
        )));
    };
    let headers = headers
        .iter()
        .filter_map(|(name, value)| Some((name.as_str().into(), value.to_str().ok()?.into())))
        .collect();
    respond(server.runtime.webhook(source.into(), headers, &body).await.map(|()| Answer::Done))
}
