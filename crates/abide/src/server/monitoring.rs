//! The routes that a monitor asks.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::json;

use super::Server;

/// It needs no credentials, and tells nothing of the home's contents.
pub(super) async fn health(State(server): State<Arc<Server>>) -> Response {
    match server.runtime.ailment().await {
        None => Json(json!({ "status": "ok" })).into_response(),
        Some(reason) => {
            (StatusCode::SERVICE_UNAVAILABLE, Json(json!({ "status": "failing", "reason": reason })))
                .into_response()
        }
    }
}

pub(super) async fn metrics(State(server): State<Arc<Server>>) -> Response {
    match server.runtime.metrics().await {
        Ok(page) => {
            ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], page).into_response()
        }
        Err(failure) => super::routes::respond(Err(failure)),
    }
}
