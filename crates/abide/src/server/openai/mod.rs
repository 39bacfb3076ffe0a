//! The OpenAI-compatible endpoint. Each agent is a model, and a completion is a run.

mod relay;
mod request;

use std::convert::Infallible;
use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use futures_util::{StreamExt, stream};
use kernel::{Code, Failure, fail};
use relay::{Piece, Relay};
use request::Request;
use runtime::{Bearer, Result};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use wire::Answer;

use super::Server;
use super::inside::Inside;
use super::routes::{Body, respond};
use crate::answer;

/// An app sends every picture of a chat with each message.
pub(super) const MAX_BYTES: usize = 32 << 20;

/// All of them, or the one that the path names.
pub(super) async fn models(
    State(server): State<Arc<Server>>,
    Extension(bearer): Extension<Bearer>,
    named: Option<Path<String>>,
) -> Response {
    let model = |name: &String| json!({ "id": name, "object": "model", "created": 0, "owned_by": "abide" });
    let listed = server.runtime.agents_of(bearer).await.and_then(|names| match named {
        None => Ok(json!({ "object": "list", "data": Vec::from_iter(names.iter().map(model)) })),
        Some(Path(name)) if names.contains(&name) => Ok(model(&name)),
        Some(_) => fail!(NotFound, "There is no such model. Each agent is one: {}.", names.join(", ")),
    });
    listed.map_or_else(|failure| respond(Err(failure)), |listed| Json(listed).into_response())
}

pub(super) async fn complete(
    State(server): State<Arc<Server>>,
    Extension(bearer): Extension<Bearer>,
    body: Body,
) -> Response {
    let response = start(server, bearer, body).await.unwrap_or_else(|failure| respond(Err(failure)));
    // The official clients repeat a failed request unless they are told not to, and a run may have acted.
    ([("x-should-retry", "false")], response).into_response()
}

fn read(body: Body) -> Result<Request> {
    let text = body.map_err(|rejection| match rejection.status() {
        StatusCode::PAYLOAD_TOO_LARGE => Failure::new(
            Code::TooLarge,
            format!("A chat may hold {} MiB, with its pictures. Begin a new one.", MAX_BYTES >> 20),
        ),
        _ => Failure::new(Code::Invalid, rejection.body_text()),
    })?;
    serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
        Failure::new(Code::Invalid, format!("That is no request for a chat completion: {error}."))
    })
}

async fn start(server: Arc<Server>, bearer: Bearer, body: Body) -> Result<Response> {
    let request = read(body)?;
    let (streams, with_usage) =
        (request.stream == Some(true), request.stream_options["include_usage"] == true);
    let (model, chat, for_guest) = (request.model.clone(), request.chat()?, bearer.person.is_some());
    let ((sender, mut pieces), link) = (mpsc::unbounded_channel(), Inside::of(&server));
    // An app that hangs up while its message is committed must still stop the run, so none of this is cancelled.
    let starting = tokio::spawn(async move {
        let after = *link.runtime.head().borrow();
        let (started, trail) = match request::is_chore(&chat) {
            true => (link.runtime.chat_chore(bearer, chat).await?, None),
            false => link.runtime.chat(bearer, chat).await.map(|(started, trail)| (started, Some(trail)))?,
        };
        let (run, conversation) =
            answer!(started, Answer::Started { run, conversation, .. } => (run, conversation));
        let relay =
            Relay { link, run: run.clone(), for_guest, streams, sender, sent: String::new(), seen: after };
        tokio::spawn(relay.run(trail.zip(Some(conversation))));
        Ok(run)
    });
    let run = starting.await.map_err(runtime::bug)??;
    let envelope = json!({ "id": run, "created": jiff::Timestamp::now().as_second(), "model": model });

    let with = move |object: &str, fields: Value| {
        let mut whole = envelope.clone();
        whole["object"] = object.into();
        fields.as_object().into_iter().flatten().for_each(|(name, value)| whole[name] = value.clone());
        whole
    };
    if !streams {
        while let Some(piece) = pieces.recv().await {
            let Piece::End(end) = piece else { continue };
            return Ok(match end {
                Ok((reply, usage)) => {
                    let choice = json!({ "index": 0, "message": { "role": "assistant", "content": reply }, "finish_reason": "stop" });
                    Json(with("chat.completion", json!({ "choices": [choice], "usage": usage })))
                        .into_response()
                }
                Err(failure) => super::routes::refusal(
                    StatusCode::FAILED_DEPENDENCY,
                    failure.reworded(failure.in_words()),
                ),
            });
        }
        fail!(Cancelled, "The host is shutting down.");
    }
    let chunk = move |fields: Value| with("chat.completion.chunk", fields).to_string();
    let delta = |delta: Value, finish: Value| json!({ "choices": [{ "index": 0, "delta": delta, "finish_reason": finish }] });
    let first = chunk(delta(json!({ "role": "assistant", "content": "" }), Value::Null));
    let rest = stream::poll_fn(move |cx| pieces.poll_recv(cx)).flat_map(move |piece| {
        stream::iter(match piece {
            Piece::Text(text) => vec![chunk(delta(json!({ "content": text }), Value::Null))],
            Piece::Remark(text) => {
                vec![chunk(delta(json!({ "reasoning_content": text + "\n" }), Value::Null))]
            }
            Piece::End(Err(failure)) => {
                vec![json!({ "error": failure.reworded(failure.in_words()) }).to_string()]
            }
            Piece::End(Ok((_, usage))) => {
                let usage = with_usage.then(|| chunk(json!({ "choices": [], "usage": usage })));
                [chunk(delta(json!({}), "stop".into()))]
                    .into_iter()
                    .chain(usage)
                    .chain(["[DONE]".into()])
                    .collect()
            }
        })
    });
    let events =
        stream::iter([first]).chain(rest).map(|data| Ok::<_, Infallible>(Event::default().data(data)));
    Ok(Sse::new(events).keep_alive(KeepAlive::default()).into_response())
}
