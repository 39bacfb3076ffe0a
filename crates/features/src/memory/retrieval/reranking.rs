//! A reranker reads a search's first hits beside its query. That costs and discloses, so it is an operation of its
//! own, which the search waits for.

use engine::flow::admit;
use engine::policy::catalogue::Planned;
use engine::prelude::*;
use engine::state::models;
use kernel::arguments;
use kernel::executor::Retrieval;
use kernel::memory::Way;
use kernel::program::{Outcome, Work};

use super::rank::{self, QUESTION_MARKS};
use super::{Passage, Within};
use crate::memory::MODEL_RERANK;

pub(crate) const RERANK: &str = "rerank";
const HITS: usize = 40;
/// With a query, these fit the 512 tokens that small rerankers take.
const PASSAGE_CHARACTERS: u32 = 1000;
const QUERY_CHARACTERS: usize = 400;

/// The arguments of [`RERANK`].
#[derive(Serialize, Deserialize)]
pub(super) struct Asked {
    pub query: String,
    /// Each with the turn before it.
    passages: Vec<(i64, Option<i64>)>,
}

impl Asked {
    /// Each passage that is still there with its text, after the questions that it may answer.
    pub(super) fn documents(&self, db: &Db) -> Result<Vec<(i64, String)>> {
        let said = |id: Option<i64>, part: fn(String) -> String| -> Result<String> {
            let passage = id.map(|id| super::get(db, id)).transpose()?.flatten().filter(|it| it.current);
            let Some(Passage { text, speaker, .. }) = passage else { return Ok(String::new()) };
            let text = part(db.text_start(&text, PASSAGE_CHARACTERS)?.unwrap_or_default());
            Ok(speaker.filter(|_| !text.is_empty()).map_or(String::new(), |speaker| speaker + ": ") + &text)
        };
        let mut all = Vec::new();
        for (id, before) in &self.passages {
            let (asked, own) = (said(*before, questions)?, said(Some(*id), |text| text)?);
            all.extend((!own.is_empty()).then(|| (*id, format!("{asked:.300} {own}").trim_start().into())));
        }
        Ok(all)
    }
}

fn questions(text: String) -> String {
    let sentences = text.split_inclusive(|it| ".!。！\n".contains(it) || QUESTION_MARKS.contains(&it));
    sentences.filter(|it| it.ends_with(QUESTION_MARKS)).collect::<String>().trim().into()
}

pub(super) fn model(db: &Db, run: &Run) -> Result<Option<String>> {
    Ok(Settings::load(db)?.get(&MODEL_RERANK, &[Scope::Home, Scope::Agent(run.agent.clone())]))
}

pub(crate) fn plan(cx: &Cx, run: &Run, call: &mut Planned) -> Result<()> {
    let Some(name) = model(cx, run)? else { fail!(NotFound, "No model is set as model.rerank.") };
    let asked: Asked = arguments(call.args)?;
    // The query is read once with each document.
    let bytes: usize = asked.documents(cx)?.iter().map(|(_, text)| text.len() + asked.query.len()).sum();
    call.intent.needs.push(Need::new(Right::Model, models::get(cx, &name)?.name));
    call.executor = Executor::Retrieval(Retrieval::Rerank, conversations::tokens_in(bytes as u64));
    Ok(())
}

/// Admits the reranking of a search's hits, unless there is nothing to put in order.
pub fn ask(
    cx: &Cx,
    search: &OperationId,
    (query, within): (&str, &Within),
    hits: &[(i64, Vec<Way>)],
) -> Result<Option<OperationId>> {
    let (search, mut passages) = (operations::still_wanted(cx, search)?, Vec::new());
    for (id, _) in hits.iter().take(HITS) {
        if let Some(passage) = super::get(cx, *id)?.filter(|it| within.holds(it)) {
            passages.push((*id, rank::before(cx, within, &passage)?.map(|it| it.id)));
        }
    }
    if passages.len() < 2 {
        return Ok(None);
    }
    let asked = Asked { query: query.chars().take(QUERY_CHARACTERS).collect(), passages };
    let (work, run) = (Work::Tool { name: RERANK.into(), args: json!(asked) }, runs::get(cx, &search.run)?);
    admit::admit_inner(cx, &run, &search.id, (&search.attempts.to_string(), Caller::Owner), &work).map(Some)
}

/// The passages in the reranker's order, once it has answered.
pub fn order(db: &Db, id: &OperationId) -> Result<Option<Vec<i64>>> {
    let operation = operations::get(db, id)?;
    if operation.is_live() {
        return Ok(None);
    }
    match operations::outcome(db, &operation)? {
        Outcome::Failure(failure) => Err(failure),
        Outcome::Output { text, .. } | Outcome::Reply { text, .. } => {
            Ok(Some(serde_json::from_str(&text).unwrap_or_default()))
        }
    }
}
