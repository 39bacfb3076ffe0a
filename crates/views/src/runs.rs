//! Lists of runs.

use engine::state::agents;
use features::team::signals;
use kernel::run::Completion;
use kernel::{AgentId, ConversationId, Locator, Millis, RunId, Seq, fail};
use store::sql::Param;
use store::{Db, Result, table};
use wire::reading::title_in;
use wire::{Cost, RunFilter, RunSummary, RunsAnswer};

use crate::sum::Sum;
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
        taken_back: bool,
    }
}

pub(crate) fn title(db: &Db, text: &Locator) -> Result<String> {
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
        None => (crate::waiting::held(db, &run)?, signals::awaited(db, &run)?),
        Some(_) => (None, None),
    };
    let (task, cost) = (title(db, &row.task)?, row.cost.unwrap_or_default().0);
    let for_owner = engine::state::conversations::standing::is_owners_alone(db, &conversation)?;
    Ok(RunSummary {
        total: below(db, &run)?.map(|below| [cost.clone(), below].into_iter().sum()),
        taken_back: row.taken_back,
        run,
        agent,
        name,
        parent,
        conversation,
        task,
        requested: row.requested,
        for_owner,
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

/// What the runs that descend from one have cost, if there are any.
fn below(db: &Db, run: &RunId) -> Result<Option<Cost>> {
    let (mut parents, mut costs) = (vec![run.clone()], Vec::new());
    while let Some(parent) = parents.pop() {
        for (child, cost) in
            db.all::<(RunId, Option<Sum>)>("SELECT run, cost FROM view_runs WHERE parent = ?1", (parent,))?
        {
            parents.push(child);
            costs.push(cost.unwrap_or_default().0);
        }
    }
    Ok((!costs.is_empty()).then(|| costs.into_iter().sum()))
}

pub fn one(db: &Db, run: &RunId) -> Result<RunSummary> {
    match db.find("WHERE run = ?1", (run,))? {
        Some(row) => summary(db, row),
        None => fail!(NotFound => kernel::Remedy::See(kernel::Things::Runs), "There is no run {run}."),
    }
}

pub fn list(db: &Db, filter: &RunFilter) -> Result<RunsAnswer> {
    let agent =
        filter.agent.as_deref().map(|name| agents::named(db, Some(name))).transpose()?.map(|agent| agent.id);
    let words = filter.search.as_deref().filter(|typed| !typed.trim().is_empty()).map(words::required);
    let (before, size) = (filter.before.unwrap_or(Seq::MAX), page_size(filter.limit));
    let conditions = [
        (filter.active == Some(true), " AND completion IS NULL"),
        (filter.active == Some(false), " AND /*unindexed*/ completion IS NOT NULL"),
        (filter.completion.is_some(), " AND completion = ?3"),
        (agent.is_some(), " AND agent = ?4"),
        (filter.conversation.is_some(), " AND conversation = ?5"),
        (filter.parent.is_some(), " AND parent = ?6"),
    ];
    let conditions: String =
        conditions.into_iter().filter_map(|(wanted, condition)| wanted.then_some(condition)).collect();
    let page = |among: &str, before: Seq| {
        let params: &[&dyn Param] =
            &[&(size + 1), &before, &filter.completion, &agent, &filter.conversation, &filter.parent];
        db.list::<Row>(&format!("WHERE seq < ?2{among}{conditions} ORDER BY seq DESC LIMIT ?1"), params)
    };
    let (mut rows, mut next) =
        if words.is_some() { (Vec::new(), Some(before)) } else { (page("", before)?, None) };
    while let Some((words, before)) = words.as_ref().zip(next).filter(|_| rows.len() <= size as usize) {
        let found = search::INDEX.holding_all(db, words, before, 512)?;
        next = found.last().copied();
        let among: Vec<String> = found.iter().chain([&0]).map(Seq::to_string).collect();
        rows.extend(page(&format!(" AND seq IN ({})", among.join(", ")), before)?);
    }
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
