//! Lists of runs and conversations.

use kernel::run::Completion;
use kernel::{AgentId, ConversationId, Locator, Millis, RunId, Seq, fail};
use store::sql::Param;
use store::{Db, Result, table};
use wire::reading::title_in;
use wire::{Conversation, ConversationsAnswer, RunFilter, RunSummary, RunsAnswer};

use crate::cost::Sum;
use crate::{UNREADABLE, page_size, search};

table! {
    struct Row in "view_runs" {
        seq: Seq,
        run: RunId,
        agent: AgentId,
        name: String,
        parent: Option<RunId>,
        conversation: ConversationId,
        task: Locator,
        requested: bool,
        started: Millis,
        ended: Option<Millis>,
        completion: Option<Completion>,
        turns: u32,
        cost: Option<Sum>,
        last_kind: String,
        last_seq: Seq,
    }
}

fn title(db: &Db, text: &Locator) -> Result<String> {
    Ok(db.text_start(text, 1024)?.map_or_else(|| UNREADABLE.into(), |text| title_in(&text)))
}

fn summary(db: &Db, row: Row) -> Result<RunSummary> {
    let Row {
        run,
        agent,
        name,
        parent,
        conversation,
        started,
        ended,
        completion,
        turns,
        last_kind,
        last_seq,
        ..
    } = row;
    let (held, waiting) = match ended {
        None => (host::runs::held(db, &run)?, host::signals::awaited(db, &run)?),
        Some(_) => (None, None),
    };
    let (task, cost) = (title(db, &row.task)?, row.cost.unwrap_or_default().0);
    Ok(RunSummary {
        run,
        agent,
        name,
        parent,
        conversation,
        task,
        requested: row.requested,
        started,
        ended,
        completion,
        turns,
        cost,
        last_kind,
        last_seq,
        held,
        waiting,
    })
}

pub fn one(db: &Db, run: &RunId) -> Result<RunSummary> {
    match db.find("WHERE run = ?1", (run,))? {
        Some(row) => summary(db, row),
        None => fail!(NotFound, "There is no run {run}. `abide view runs` shows them."),
    }
}

pub fn list(db: &Db, filter: &RunFilter) -> Result<RunsAnswer> {
    let agent = filter
        .agent
        .as_deref()
        .map(|name| host::agents::named(db, Some(name)))
        .transpose()?
        .map(|agent| agent.id);
    let words = filter.search.as_deref().map(search::query).filter(|words| !words.is_empty());
    let (before, size) = (filter.before.unwrap_or(Seq::MAX), page_size(filter.limit));

    let mut clause = match words {
        Some(_) => "JOIN view_search ON view_search.rowid = seq WHERE view_search MATCH ?1 AND view_search.rowid < ?2".to_owned(),
        None => "WHERE seq < ?2".to_owned(),
    };
    let conditions = [
        (filter.active == Some(true), " AND completion IS NULL"),
        (filter.active == Some(false), " AND +completion IS NOT NULL"),
        (filter.completion.is_some(), " AND completion = ?3"),
        (agent.is_some(), " AND agent = ?4"),
        (filter.conversation.is_some(), " AND conversation = ?5"),
        (filter.parent.is_some(), " AND parent = ?6"),
    ];
    clause.extend(conditions.into_iter().filter_map(|(wanted, condition)| wanted.then_some(condition)));
    clause += if words.is_some() {
        " ORDER BY view_search.rowid DESC LIMIT ?7"
    } else {
        " ORDER BY seq DESC LIMIT ?7"
    };
    let params: &[&dyn Param] =
        &[&words, &before, &filter.completion, &agent, &filter.conversation, &filter.parent, &(size + 1)];

    let mut rows: Vec<Row> = db.list(&clause, params)?;
    let more = rows.drain(rows.len().min(size as usize)..).next().is_some();
    let before = rows.last().filter(|_| more).map(|row| row.seq);
    Ok(RunsAnswer { runs: rows.into_iter().map(|row| summary(db, row)).collect::<Result<_>>()?, before })
}

pub(crate) fn costliest(db: &Db) -> Result<Vec<RunSummary>> {
    let mut rows: Vec<Row> =
        db.list("WHERE spent IS NOT NULL ORDER BY spent DESC, tokens DESC, seq DESC LIMIT 50", ())?;
    rows.extend(db.list("WHERE completion IS NULL", ())?);
    rows.retain(|row| row.cost.is_some());
    rows.sort_by_key(|row| {
        std::cmp::Reverse(row.cost.as_ref().map(|Sum(cost)| (cost.spent, cost.tokens, row.seq)))
    });
    rows.into_iter().take(50).map(|row| summary(db, row)).collect()
}

pub fn conversations(db: &Db, before: Option<Seq>) -> Result<ConversationsAnswer> {
    let size = page_size(None);
    let page =
        "SELECT c.title, c.latest, r.run FROM view_conversations c JOIN view_runs r ON r.seq = c.latest
                WHERE c.latest < ?1 AND NOT (SELECT erased FROM conversations WHERE id = c.id) ORDER BY c.latest DESC LIMIT ?2";
    let mut rows: Vec<(Locator, Seq, RunId)> = db.all(page, (before.unwrap_or(Seq::MAX), size + 1))?;
    let more = rows.drain(rows.len().min(size as usize)..).next().is_some();
    let describe = |(first, _, run): &(Locator, Seq, RunId)| {
        let latest = one(db, run)?;
        Ok(Conversation { id: latest.conversation.clone(), title: title(db, first)?, latest })
    };
    Ok(ConversationsAnswer {
        conversations: rows.iter().map(describe).collect::<Result<_>>()?,
        before: rows.last().filter(|_| more).map(|row| row.1),
    })
}
