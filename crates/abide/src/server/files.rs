//! A workspace's files, as the owner downloads, uploads and deletes them.

use std::io::Seek;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use kernel::{RunId, fail};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use runtime::{Result, Whose};
use serde::Deserialize;
use tokio::io::AsyncWriteExt;
use tokio_util::io::ReaderStream;
use wire::Answer;

use super::routes::respond;
use super::{Server, failed};

const MAX_UPLOAD_BYTES: u64 = 1 << 30;
/// An agent may have written it, so it runs no script, loads nothing, and has no part in the workbench's origin.
const INERT: &str =
    "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'";
/// A browser shows no PDF in a sandbox, and gives its viewer an origin of its own.
const FRAMED: &str = "frame-ancestors 'self'";

#[derive(Deserialize)]
pub(super) struct Place {
    run: Option<RunId>,
    agent: Option<String>,
    path: String,
    /// A download is to be shown in the page.
    #[serde(default)]
    inline: bool,
    #[serde(default)]
    replace: bool,
    /// An upload goes with a message, and `path` is only its name.
    #[serde(default)]
    attach: bool,
}

type Asked = Result<Query<Place>, QueryRejection>;

fn place(asked: Asked) -> Result<(Whose, Place)> {
    let Query(mut place) = asked.or_else(|why| -> Result<_> { fail!(Invalid, "{}.", why.body_text()) })?;
    Ok((Whose { run: place.run.take(), agent: place.agent.take() }, place))
}

pub(super) async fn download(State(server): State<Arc<Server>>, asked: Asked) -> Response {
    let answer = async {
        let (whose, Place { path, inline, .. }) = place(asked)?;
        let file = server.runtime.open_file(whose, path.clone()).await?;
        let bytes = file.metadata().map_err(failed("The file cannot be read"))?.len();
        let media = mime_guess::from_path(&path).first_or_octet_stream();
        let name = utf8_percent_encode(path.rsplit('/').next().unwrap_or_default(), NON_ALPHANUMERIC);
        let (media, policy) = match (media.type_().as_str(), media.subtype().as_str()) {
            ("application", "pdf") => (media.to_string(), FRAMED),
            ("image" | "audio" | "video", _) => (media.to_string(), INERT),
            ("text", "html") => ("text/html; charset=utf-8".into(), INERT),
            // As a script or a style sheet, a page of ours could load it.
            _ => ("application/octet-stream".into(), INERT),
        };
        let headers = [
            (header::CONTENT_TYPE, media),
            (header::CONTENT_LENGTH, bytes.to_string()),
            (header::CONTENT_SECURITY_POLICY, policy.into()),
            (
                header::CONTENT_DISPOSITION,
                format!("{}; filename*=UTF-8''{name}", if inline { "inline" } else { "attachment" }),
            ),
        ];
        let content = tokio::io::AsyncReadExt::take(tokio::fs::File::from_std(file), bytes);
        Ok((headers, Body::from_stream(ReaderStream::with_capacity(content, 256 << 10))).into_response())
    };
    answer.await.unwrap_or_else(|failure| respond(Err(failure)))
}

pub(super) async fn upload(
    State(server): State<Arc<Server>>,
    asked: Asked,
    headers: HeaderMap,
    body: Body,
) -> Response {
    let answer = async {
        let (whose, Place { path, replace, attach, .. }) = place(asked)?;
        let declared = headers.get(header::CONTENT_LENGTH).and_then(|it| it.to_str().ok()?.parse().ok());
        within_limit(declared.unwrap_or(0))?;
        let content = spool(&server, body).await?;
        match attach {
            true => server.runtime.attach(whose, path, content).await.map(|text| Answer::Attached { text }),
            false => server.runtime.put_file(whose, path, content, replace).await.map(|()| Answer::Done),
        }
    };
    respond(answer.await)
}

pub(super) async fn remove(State(server): State<Arc<Server>>, asked: Asked) -> Response {
    let answer = async {
        let (whose, Place { path, .. }) = place(asked)?;
        server.runtime.remove_file(whose, path).await.map(|()| Answer::Done)
    };
    respond(answer.await)
}

fn within_limit(bytes: u64) -> Result<()> {
    if bytes > MAX_UPLOAD_BYTES {
        fail!(
            TooLarge,
            "An upload may hold 1 GiB. Split the file, or copy it into the workspace on the host's machine."
        );
    }
    Ok(())
}

/// Into a file with no name, so an upload that breaks off leaves nothing.
async fn spool(server: &Server, body: Body) -> Result<std::fs::File> {
    const LOST: &str = "The upload could not be kept";
    let mut file =
        tokio::fs::File::from_std(tempfile::tempfile_in(&server.runtime.home.path).map_err(failed(LOST))?);
    let (mut pieces, mut bytes) = (body.into_data_stream(), 0);
    while let Some(piece) = pieces.next().await {
        let piece = piece.map_err(failed("The upload broke off"))?;
        bytes += piece.len() as u64;
        within_limit(bytes)?;
        file.write_all(&piece).await.map_err(failed(LOST))?;
    }
    file.flush().await.map_err(failed(LOST))?;
    let mut file = file.into_std().await;
    file.rewind().map(|()| file).map_err(failed(LOST))
}
