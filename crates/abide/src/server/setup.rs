//! What the workbench's set-up needs beside the wire: an import, a backup's file, and the end of a sign-in.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use kernel::fail;
use runtime::Result;
use runtime::home::cannot_use;
use serde::Deserialize;
use serde_json::json;
use tokio_util::io::ReaderStream;
use wire::{Answer, Closing, Command, Query};

use super::inside::Inside;
use super::routes::{Body, parse, respond};
use super::{Server, failed};
use crate::follow::{Event, Follower, Link, settled};
use crate::{answer, import};

impl import::Target for Inside {
    async fn query(&mut self, query: Query) -> Result<Answer> {
        Link::query(self, query).await
    }

    async fn command(&mut self, command: Command) -> Result<Answer> {
        Link::command(self, command).await
    }

    async fn run(&mut self, command: Command) -> Result<Closing> {
        let run = answer!(Link::command(self, command).await?, Answer::Started { run, .. } => run);
        let mut follower = Follower::begin(self, run, 0).await?;
        loop {
            if let Event::Closed(closing) = follower.next(self).await? {
                return Ok(closing);
            }
        }
    }
}

pub(super) async fn importable() -> Response {
    Json(json!({ "found": import::found() })).into_response()
}

#[derive(Deserialize)]
struct Import {
    #[serde(flatten)]
    source: import::Source,
    agent: Option<String>,
    #[serde(default)]
    apply: bool,
}

/// It goes on to its end even if the browser has gone.
pub(super) async fn bring(State(server): State<Arc<Server>>, body: Body) -> Response {
    let work = tokio::spawn(async move {
        let (Import { source, agent, apply }, mut inside) = (parse(body)?, Inside::of(&server));
        if !source.folder.is_absolute() && !source.folder.starts_with("~") {
            fail!(Invalid, "Give the folder's whole path, from / or from ~/.");
        }
        let mut plan = import::plan(&mut inside, &server.runtime.home, source, agent).await?;
        if apply {
            plan.apply(&mut inside).await?;
        }
        Ok(Json(json!({ "applied": apply, "items": plan.items })).into_response())
    });
    let done: Result<Response> = work.await.map_err(failed("The import failed")).and_then(|done| done);
    done.unwrap_or_else(|failure| respond(Err(failure)))
}

pub(super) async fn latest_backup(State(server): State<Arc<Server>>) -> Response {
    open_backup(&server).await.unwrap_or_else(|failure| respond(Err(failure)))
}

async fn open_backup(server: &Server) -> Result<Response> {
    let all = answer!(settled(server.runtime.query(Query::Backups).await)?, Answer::Backups(all) => all);
    let Some(((taken, path), _)) = all.latest.zip(all.bytes) else {
        fail!(NotFound, "There is no backup to send. Make one first.");
    };
    let file = tokio::fs::File::open(&path).await.map_err(cannot_use(path.as_ref()))?;
    let bytes = file.metadata().await.map_err(cannot_use(path.as_ref()))?.len();
    let taken = jiff::Timestamp::from_millisecond(taken).unwrap_or_default();
    let name = taken.strftime("abide-%Y%m%dT%H%M%SZ.tar.gz").to_string();
    let headers = [
        (header::CONTENT_TYPE, "application/gzip".to_owned()),
        (header::CONTENT_LENGTH, bytes.to_string()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename=\"{name}\"")),
    ];
    Ok((headers, axum::body::Body::from_stream(ReaderStream::with_capacity(file, 256 << 10))).into_response())
}

/// Plain text, since it may quote the issuer.
pub(super) async fn signed_in(State(server): State<Arc<Server>>, uri: Uri) -> Response {
    match settled(server.runtime.come_back(format!("http://127.0.0.1{uri}")).await) {
        Ok(_) => "You are signed in. Close this page.".into_response(),
        Err(failure) => (StatusCode::BAD_REQUEST, failure.message).into_response(),
    }
}
