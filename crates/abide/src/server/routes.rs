//! The HTTP routes.

use std::sync::Arc;

use axum::extract::rejection::StringRejection;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::{from_fn_with_state, map_response};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use kernel::media::{Audio, Image};
use kernel::{Code, Failure};
use runtime::Result;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use wire::{Answer, MAX_FRAME_BYTES, TokenScope};

use super::access::Door;
use super::{Server, a2a, access, files, openai, socket, workbench};

pub(super) type Body = Result<String, StringRejection>;

pub(super) fn router(server: Arc<Server>) -> Router {
    let guard = |door: Door| from_fn_with_state((server.clone(), door), access::check_credentials);
    let chat = Router::new()
        .route("/v1/models", get(openai::models))
        .route("/v1/models/{name}", get(openai::models))
        .route("/v1/chat/completions", post(openai::complete))
        .layer(DefaultBodyLimit::max(openai::MAX_BYTES));
    let peers = Router::new().route("/a2a", post(a2a::call)).layer(DefaultBodyLimit::max(MAX_FRAME_BYTES));
    Router::new()
        .route("/api/query", post(query))
        .route("/api/command", post(command))
        .route("/api/ws", get(socket::upgrade))
        .route(
            "/api/schema",
            get(async || ([(header::CONTENT_TYPE, "application/schema+json")], wire::schema())),
        )
        .route("/api/session", get(async || StatusCode::NO_CONTENT))
        .route("/api/backup", get(super::setup::latest_backup))
        .route("/api/import", get(super::setup::importable))
        .route("/api/import", post(super::setup::bring))
        .route("/asset/{locator}", get(asset))
        .route("/api/file", get(files::download).delete(files::remove))
        .route("/api/upload", post(files::upload))
        .layer(DefaultBodyLimit::max(MAX_FRAME_BYTES))
        .route_layer(guard(Door::Owner))
        .merge(chat.route_layer(guard(Door::Scoped(TokenScope::Chat))))
        .merge(peers.route_layer(guard(Door::Scoped(TokenScope::A2a))))
        .route(
            "/metrics",
            get(super::monitoring::metrics).route_layer(guard(Door::Scoped(TokenScope::Metrics))),
        )
        // These need no credential.
        .route("/.well-known/agent-card.json", get(a2a::card).route_layer(guard(Door::Card)))
        .route("/health", get(super::monitoring::health))
        .route("/signin", get(access::sign_in))
        .route("/auth/callback", get(super::setup::signed_in))
        .route("/auth/callback/{state}", get(super::setup::signed_in))
        .route("/api/secret-entry", post(secret_entry).layer(DefaultBodyLimit::max(128 << 10)))
        .route(
            "/hooks/{source}",
            post(super::hooks::receive).layer(DefaultBodyLimit::max(super::hooks::MAX_BYTES)),
        )
        .route(
            "/hooks/channels/{name}",
            get(super::hooks::to_channel)
                .post(super::hooks::to_channel)
                .layer(DefaultBodyLimit::max(super::hooks::MAX_CHANNEL_BYTES)),
        )
        .fallback(workbench::file)
        .method_not_allowed_fallback(wrong_method)
        .layer(from_fn_with_state(server.clone(), access::check_address))
        .layer(map_response(harden))
        .with_state(server)
}

async fn wrong_method() -> Response {
    let failure = Failure::new(
        Code::Invalid,
        "This route does not take that method. The header `Allow` names those that it does.",
    );
    refusal(StatusCode::METHOD_NOT_ALLOWED, failure)
}

async fn harden(mut response: Response) -> Response {
    let policy = "default-src 'self'; img-src 'self' data:; media-src 'self' blob:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'; base-uri 'none'; form-action 'self'";
    let headers = [
        ("content-security-policy", policy),
        ("x-content-type-options", "nosniff"),
        ("referrer-policy", "same-origin"),
        ("cross-origin-resource-policy", "same-origin"),
        ("cache-control", "no-store"),
    ];
    for (name, value) in headers {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

pub(super) fn refusal(status: StatusCode, failure: Failure) -> Response {
    (status, Json(Answer::Error(failure))).into_response()
}

pub(super) fn respond(answer: Result<Answer>) -> Response {
    let answer = answer.unwrap_or_else(Answer::Error);
    let status = match &answer {
        Answer::Unavailable { .. } => StatusCode::SERVICE_UNAVAILABLE,
        Answer::Error(failure) => match failure.code {
            Code::NotFound => StatusCode::NOT_FOUND,
            Code::NotAllowed => StatusCode::FORBIDDEN,
            Code::Limit => StatusCode::TOO_MANY_REQUESTS,
            Code::Blocked => StatusCode::LOCKED,
            Code::Conflict => StatusCode::CONFLICT,
            Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Code::Storage | Code::Cancelled => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::BAD_REQUEST,
        },
        _ => StatusCode::OK,
    };
    (status, Json(answer)).into_response()
}

pub(super) fn parse<T: DeserializeOwned>(body: Body) -> Result<T> {
    wire::parse(&body.map_err(|rejection| match rejection.status() {
        StatusCode::PAYLOAD_TOO_LARGE => wire::too_large(),
        _ => Failure::new(Code::Invalid, rejection.body_text()),
    })?)
}

async fn query(State(server): State<Arc<Server>>, body: Body) -> Response {
    respond(async { Ok(server.runtime.query(parse(body)?).await) }.await)
}

async fn command(State(server): State<Arc<Server>>, headers: HeaderMap, body: Body) -> Response {
    let key = headers.get("idempotency-key").map(|key| String::from_utf8_lossy(key.as_bytes()).into_owned());
    respond(async { Ok(server.runtime.command(key, parse(body)?).await) }.await)
}

#[derive(Deserialize)]
struct SecretEntry {
    name: String,
    code: String,
    value: String,
}

async fn secret_entry(State(server): State<Arc<Server>>, body: Body) -> Response {
    let enter = async {
        let SecretEntry { name, code, value } = parse(body)?;
        server.runtime.enter_secret(name, code, &value).await.map(|()| Answer::Done)
    };
    respond(enter.await)
}

/// Stored images and audio are served as such. Whatever other content looks like, a browser gets it as text. It runs none.
async fn asset(State(server): State<Arc<Server>>, Path(locator): Path<String>) -> Response {
    match server.runtime.asset(locator.into()).await {
        Ok(text) => {
            let inert = [(header::CONTENT_SECURITY_POLICY, "sandbox; default-src 'none'")];
            let image = Image::from_url(&text).map(|image| (image.picture.media_type.clone(), image.bytes()));
            let audio =
                || Audio::from_url(&text).map(|audio| (audio.format.media_type().into(), audio.bytes));
            match image.or_else(audio) {
                Some((media_type, bytes)) => {
                    (inert, [(header::CONTENT_TYPE, media_type)], bytes).into_response()
                }
                None => (inert, text).into_response(),
            }
        }
        Err(failure) => respond(Err(failure)),
    }
}
