//! Bringing a provider up to date, a batch at a time.

use engine::prelude::*;
use kernel::memory::{Corpus, Prepared, ProviderKind};
use kernel::program::Work;
use wire::Answer;

use super::super::vectors;
use super::{BATCH, Batch, Provider, embedding, get};

pub(crate) const PREPARE: &str = "prepare_provider";
/// So that a run's page stays short. Another run follows.
const BATCHES_IN_A_RUN: u32 = 20;
/// Talk is gathered for this long, so that not each message costs a call.
const GATHER_MS: Millis = 300_000;
const RETRY_MS: Millis = 1_800_000;

/// The arguments of [`PREPARE`].
#[derive(Serialize, Deserialize)]
pub(crate) struct Asked {
    pub provider: String,
    /// Its place in its run, from 1.
    pub batch: u32,
}

/// Called when there is a new passage, or another model to embed with.
pub(crate) fn nudge(cx: &Cx, corpus: Corpus) -> Result<()> {
    let due = cx.now + if corpus == Corpus::Conversations { GATHER_MS } else { 0 };
    cx.run("UPDATE providers SET due = ?1 WHERE due IS NULL OR (due > ?1 AND failure IS NULL)", (due,))
        .map(drop)
}

/// A provider outside is told even of a passage that it has not had, since a batch may be on its way.
pub(crate) fn remove_passage(cx: &Cx, passage: i64) -> Result<()> {
    vectors::remove(cx, passage)?;
    if cx.run("INSERT INTO removals SELECT id, ?1 FROM providers WHERE kind = 'pgvector'", (passage,))? > 0 {
        nudge(cx, Corpus::Memory)?;
    }
    Ok(())
}

fn prepare_due(cx: &Cx, provider: &Provider) -> Result<()> {
    // This stands only if the run does not come to say otherwise.
    cx.run("UPDATE providers SET due = ?2 WHERE id = ?1", (&provider.id, cx.now + RETRY_MS))?;
    let mind = minds::at(cx, None)?;
    if controls::holds_mind(cx, &mind)? || at_work(cx, provider)?.is_some() {
        return Ok(());
    }
    note_run(cx, provider, &requests::unasked(cx, &mind.agent, &task(provider), &work(&provider.name, 1))?.id)
}

pub(crate) const DUE: ItemKind = ItemKind {
    what: "prepare the retrieval provider",
    due: |cx, most| {
        agenda::listed(cx, "SELECT due, name FROM providers WHERE due IS NOT NULL ORDER BY due", most)
    },
    perform: |cx, name| prepare_due(cx, &get(cx, name)?),
};

/// Answers with the run that is at it, which may have begun earlier.
pub fn prepare(cx: &Cx, name: &str) -> Result<Answer> {
    let provider = get(cx, name)?;
    if let Some(run) = at_work(cx, &provider)? {
        return Ok(requests::started(run, false));
    }
    let started = requests::direct(cx, &task(&provider), &work(&provider.name, 1))?;
    if let Answer::Started { run, .. } = &started {
        note_run(cx, &provider, run)?;
    }
    Ok(started)
}

fn at_work(db: &Db, provider: &Provider) -> Result<Option<Run>> {
    Ok(provider
        .run
        .as_ref()
        .map(|run| runs::get(db, run))
        .transpose()?
        .filter(|run| run.phase != Phase::Ended))
}

fn note_run(cx: &Cx, provider: &Provider, run: &RunId) -> Result<()> {
    cx.run("UPDATE providers SET run = ?2 WHERE id = ?1", (&provider.id, run)).map(drop)
}

fn task(provider: &Provider) -> String {
    format!("Prepare {}", provider.name)
}

fn work(provider: &str, batch: u32) -> Work {
    Work::Tool { name: PREPARE.into(), args: serde_json::json!(Asked { provider: provider.into(), batch }) }
}

/// Files a batch. Returns what to say of it, and the next batch of the same run.
pub(crate) fn prepared(
    cx: &Cx,
    name: &str,
    batch: u32,
    done: &Result<Prepared>,
) -> Result<(String, Option<Work>)> {
    let provider = get(cx, name)?;
    let Prepared { binding, through, removed, vectors } = match done {
        Ok(done) => done,
        Err(failure) => {
            return failed(cx, &provider, failure)
                .map(|()| (format!("{name}: trying fewer at once."), Some(work(name, batch))));
        }
    };
    if provider.kind == ProviderKind::Vectors && provider.binding.as_ref() != Some(binding) {
        vectors::clear(cx)?;
    }
    cx.run(
        "DELETE FROM refusals WHERE provider = ?1 AND ?2",
        (&provider.id, provider.binding.as_ref() != Some(binding)),
    )?;
    vectors::keep(cx, vectors)?;
    for passage in removed {
        cx.run("DELETE FROM removals WHERE provider = ?1 AND passage = ?2", (&provider.id, passage))?;
    }
    cx.run(
        "UPDATE providers SET binding = ?2, through = ?3, failure = NULL, batch = ?4 WHERE id = ?1",
        (&provider.id, binding, through, BATCH),
    )?;
    // Counting all that is done or pending would cost each batch more than the last.
    let next = refusable(embedding(cx, &Settings::load(cx)?))?.map(|model| get(cx, name)?.batch(cx, &model));
    let more = next.ok().transpose()?.is_some_and(|it| it.passages.len() + it.removals.len() > 0);
    // The run must have ended before its successor can start.
    cx.run("UPDATE providers SET due = ?2 WHERE id = ?1", (&provider.id, more.then_some(cx.now + 1000)))?;
    let next = (more && batch < BATCHES_IN_A_RUN).then(|| work(name, batch + 1));
    Ok((format!("{name}: {}.", if more { "there is more to prepare" } else { "up to date" }), next))
}

/// Succeeds if there is something else to try at once. One passage that the model rejects is passed over, but
/// not two in a row, nor the very first: then it is the model that is wrong, and both are tried again.
fn failed(cx: &Cx, provider: &Provider, failure: &Failure) -> Result<()> {
    let rejected = matches!(failure.code, Code::ModelRejected | Code::ContextTooLong);
    // A vendor's words may quote the passage.
    let reason = if rejected {
        "The model that model.embedding names has rejected a passage. Check its account and its address."
    } else {
        &failure.message
    };
    let (Batch { afresh, passages, through, .. }, stored) =
        (provider.batch(cx, &embedding(cx, &Settings::load(cx)?)?)?, cx.put(&Scope::Home, reason)?);
    if rejected && passages.len() > 1 {
        return cx
            .run("UPDATE providers SET batch = ?2 WHERE id = ?1", (&provider.id, passages.len() as u32 / 2))
            .map(drop);
    }
    cx.run(
        "UPDATE providers SET failure = ?2, due = ?3, batch = ?4 WHERE id = ?1",
        (&provider.id, &stored, cx.now + RETRY_MS, BATCH),
    )?;
    if rejected && provider.failure.as_ref() == Some(&stored) {
        let pardon = "DELETE FROM refusals WHERE provider = ?1 AND passage = ?2";
        let pardoned = cx.run(pardon, (&provider.id, provider.through))? as i64;
        cx.run("UPDATE providers SET through = through - ?2 WHERE id = ?1", (&provider.id, pardoned))?;
    }
    if !rejected || afresh || provider.failure == Some(stored) {
        fail!(Failed, "{} could not be prepared, and will be tried again. {reason}", provider.name);
    }
    cx.run("INSERT INTO refusals VALUES (?1, ?2)", (&provider.id, through))?;
    cx.run("UPDATE providers SET through = ?2 WHERE id = ?1", (&provider.id, through)).map(drop)
}
