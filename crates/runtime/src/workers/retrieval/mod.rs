//! Searches, preparations and readings. A worker only brings back; the host checks and files.

mod read;
mod search;

use std::sync::Arc;

use capabilities::Invocation;
use capabilities::pgvector::{Row, Table};
use features::memory::retrieval::jobs::{Added, Embedder, RetrievalJob};
use features::memory::retrieval::providers::{self, Batch};
use kernel::capability::ToolOutput;
use kernel::fail;
use kernel::memory::{Brought, Haul, Prepared, Spent};
use kernel::model::{AttemptFailure, Endpoint, Usage};
use models::local::Step;
use secrecy::SecretString;

use crate::{Result, Runtime};

pub(super) async fn run(runtime: &Arc<Runtime>, job: RetrievalJob, call: Invocation) -> Result<ToolOutput> {
    let (cancel, mut embedding) = (call.cancel.clone(), Spent::Nothing);
    let work = async {
        match job {
            RetrievalJob::Search { query, within, limit, manner, peers, embedder, reranker } => {
                let search =
                    search::Search { runtime, call: &call, query, within, limit, embedder, reranker };
                search.run(manner, &peers, &mut embedding).await
            }
            RetrievalJob::Rerank { query, documents, model } => {
                let (ids, texts): (Vec<i64>, Vec<String>) = documents.into_iter().unzip();
                let (endpoint, url, key) = reach(runtime, &call, model.as_ref()).await?;
                let answer =
                    runtime.assembly.models.rerank((endpoint, &url, key.as_ref()), &query, &texts).await;
                let order =
                    charged(answer, &mut embedding).map(|order| order.iter().map(|at| ids[*at]).collect());
                Ok(Haul::Reranked(order.map_err(|failure| scrubbed(runtime, failure))))
            }
            RetrievalJob::Prepare { peer, batch, texts, embedder } => {
                let vectors = embed(runtime, &call, embedder.as_ref(), &texts, &mut embedding).await;
                let prepared = async { prepare(runtime, &peer, batch, vectors?).await }.await;
                Ok(Haul::Prepared(prepared.map_err(|failure| scrubbed(runtime, failure))))
            }
            RetrievalJob::Read(reading) => read::read(runtime, reading, call).await,
        }
    };
    let Some(haul) = cancel.run_until_cancelled(work).await else { fail!(Cancelled, "This was stopped.") };
    Ok(ToolOutput { brought: Some(Brought { haul: haul?, embedding }), ..ToolOutput::default() })
}

fn scrubbed(runtime: &Runtime, failure: kernel::Failure) -> kernel::Failure {
    kernel::Failure { message: runtime.vault.scrubber().text(&failure.message).into(), ..failure }
}

async fn embed(
    runtime: &Runtime,
    call: &Invocation,
    embedder: Option<&Embedder>,
    texts: &[String],
    spent: &mut Spent,
) -> Result<Vec<Vec<f32>>> {
    if texts.is_empty() {
        return Ok(Vec::new());
    }
    let (endpoint, url, key) = reach(runtime, call, embedder).await?;
    charged(runtime.assembly.models.embed(endpoint, &url, key.as_ref(), texts).await, spent)
}

/// The model that was reserved, with its address and its key.
async fn reach<'a>(
    runtime: &Runtime,
    call: &Invocation,
    model: Option<&'a Embedder>,
) -> Result<(&'a Endpoint, String, Option<SecretString>)> {
    let Some(Embedder { endpoint, key }) = model else {
        fail!(Conflict, "No model was reserved for this. Try again.")
    };
    let progress = |Step { what, done, total }| (call.progress)(what, done, total);
    let url = match &endpoint.url {
        Some(url) => url.clone(),
        None => runtime.assembly.engine.url(&progress).await?,
    };
    let key = match key {
        Some(secret) => Some(crate::logins::key(runtime, secret, &url, None).await?),
        None => None,
    };
    Ok((endpoint, url, key))
}

fn charged<T>(answer: Result<(T, Option<Usage>), AttemptFailure>, spent: &mut Spent) -> Result<T> {
    *spent = match &answer {
        Ok((_, usage)) => Spent::Tokens(*usage),
        Err(attempt) if attempt.rejected => Spent::Nothing,
        Err(_) => Spent::Tokens(None),
    };
    answer.map(|(answer, _)| answer).map_err(|attempt| attempt.failure)
}

/// A byte for each part, which is a quarter of the size and ranks all but the same.
fn packed(vector: &[f32]) -> Vec<u8> {
    vector.iter().map(|part| (part * 127.0).round() as i8 as u8).collect()
}

/// Nothing, for the built-in vectors.
async fn table(runtime: &Runtime, peer: &Added) -> Result<Option<Table>> {
    let Some(sealed) = &peer.connection else { return Ok(None) };
    Table::open(&runtime.vault.unseal(sealed)?, providers::table_of(&peer.provider.id)).await.map(Some)
}

async fn prepare(runtime: &Runtime, peer: &Added, batch: Batch, vectors: Vec<Vec<f32>>) -> Result<Prepared> {
    let (Batch { afresh, passages, removals, through }, binding) = (batch, peer.model.endpoint.binding());
    let outside = async {
        let Some(mut table) = table(runtime, peer).await? else {
            return Ok(passages
                .iter()
                .zip(&vectors)
                .map(|(passage, vector)| (passage.id, packed(vector)))
                .collect());
        };
        let corpora: Vec<String> = passages.iter().map(|passage| kernel::name_of(&passage.corpus)).collect();
        let rows = passages.iter().zip(&corpora).zip(&vectors).map(|((passage, corpus), vector)| Row {
            passage: passage.id,
            scope: [&passage.agent.0, &passage.audience.0, corpus],
            vector,
        });
        table.change(afresh, &rows.collect::<Vec<_>>(), &removals).await.map(|()| Vec::new())
    };
    let vectors = patiently(outside).await?;
    Ok(Prepared { binding, through, removed: removals, vectors })
}

async fn patiently<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    const SECONDS: u64 = 30;
    let done = tokio::time::timeout(std::time::Duration::from_secs(SECONDS), work).await;
    done.unwrap_or_else(|_| fail!(Timeout, "It did not answer in {SECONDS} seconds."))
}
