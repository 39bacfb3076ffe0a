//! Indexes over the ledger. They hold nothing of their own, and one fold both follows and rebuilds them.

use std::collections::BTreeMap;
use store::Lines;

use engine::agenda::{self, Agenda, ItemKind};
use engine::flow::hooks::Committing;
use engine::state::runs::{self, Phase};
use engine::state::settings::Settings;
use engine::{Cx, Registry};
use kernel::record::{OperationEntered, Record, Reuse, RunStarted};
use kernel::run::Completion;
use kernel::{AgentId, ConversationId, Locator, Millis, RunId, Seq};
use store::ledger::Line;
use store::{Result, Tx};
use wire::Cost;

use crate::sum::Sum;
use crate::{UNREADABLE, search, usage};

/// Indexes of another layout are rebuilt, so they need no migrations.
const LAYOUT: &str = include_str!("index.sql");

const FOLD: &str = "add to its lists the ledger's line";

pub fn register(registry: &mut Registry) {
    registry.on(Committing, follow);
    registry.on(
        Agenda,
        ItemKind {
            what: FOLD,
            due: |cx, _| agenda::parked(cx, FOLD),
            perform: |cx, seq| {
                // A rebuild since has had it.
                let (rebuilt,): (Seq,) = cx.one("SELECT seq FROM view_cursor", ())?;
                fold_together(
                    cx,
                    cx.line(seq.parse().unwrap_or_default())?.filter(|line| line.seq > rebuilt).as_slice(),
                )
            },
        },
    );
}

/// Rebuilds the indexes if they are missing or of another layout.
pub fn prepare(tx: &Cx) -> Result<()> {
    let exists = tx.has_table("view_cursor")?;
    if exists && tx.exists("SELECT 1 FROM view_cursor WHERE layout = ?1", (layout(),))? {
        return Ok(());
    }
    rebuild(tx)
}

fn layout() -> String {
    format!("{} {}", blake3::hash(LAYOUT.as_bytes()), words::VERSION)
}

pub fn rebuild(tx: &Cx) -> Result<()> {
    tx.run_script(LAYOUT)?;
    search::INDEX.create(tx)?;
    let mut cursor = 0;
    while let lines = tx.lines(Lines { after: cursor, most: 4096, ..Lines::ALL })?
        && let Some(last) = lines.last()
    {
        cursor = last.seq;
        fold_all(tx, &lines)?;
    }
    tx.run("INSERT INTO view_cursor VALUES (?1, ?2)", (cursor, layout()))?;
    // Only damage leaves a run that has ended with no line that says so.
    let open = "SELECT run, last_seq FROM view_runs WHERE completion IS NULL";
    for (run, seq) in tx.all::<(RunId, Seq)>(open, ())? {
        if runs::get(tx, &run)?.phase == Phase::Ended {
            end(tx, &run, (tx.time_of(seq)?.unwrap_or(tx.now), seq), Completion::Failed)?;
        }
    }
    Ok(())
}

/// Folds this transaction's lines, but for those that a rebuild has had.
pub fn follow(cx: &Cx) -> Result<()> {
    let (rebuilt,): (Seq,) = cx.kept((), || cx.one("SELECT seq FROM view_cursor", ()))?;
    let lines = cx.new_lines()?;
    fold_all(cx, &lines[lines.partition_point(|line| line.seq <= rebuilt)..])
}

/// Every index of words.
pub const WORDS: [store::words::Words; 2] = [search::INDEX, store::words::PASSAGES];

fn fold_all(cx: &Cx, lines: &[Line]) -> Result<()> {
    let Err(_) = cx.atomically(|| fold_together(cx, lines))? else { return Ok(()) };
    for line in lines {
        if let Err(failure) = cx.atomically(|| fold_together(cx, std::slice::from_ref(line)))? {
            agenda::park(cx, FOLD, &line.seq.to_string(), &failure)?;
        }
    }
    Ok(())
}

fn fold_together(tx: &Tx, lines: &[Line]) -> Result<()> {
    let mut latest: BTreeMap<&RunId, (u32, &Line)> = BTreeMap::new();
    for line in lines {
        fold(tx, line)?;
        if let Some(run) = &line.run {
            latest.insert(run, (latest.get(run).map_or(0, |(turns, _)| *turns).max(line.turn), line));
        }
    }
    let note = "UPDATE view_runs SET turns = CASE WHEN turns > ?2 THEN turns ELSE ?2 END, last_kind = ?3, last_seq = ?4
                WHERE run = ?1 AND last_seq < ?4";
    latest
        .into_iter()
        .try_for_each(|(run, (turns, line))| tx.run(note, (run, turns, &line.kind, line.seq)).map(drop))
}

fn fold(tx: &Tx, line: &Line) -> Result<()> {
    if usage::fold::KINDS.contains(&line.kind.as_str()) {
        return line.record().map_or(Ok(()), |record| usage::fold::line(tx, line, record));
    }
    if line.kind == "runs_taken_back"
        && let Ok(Record::RunsTakenBack { from }) = line.record()
    {
        let later = "UPDATE view_runs SET taken_back = true WHERE conversation = (SELECT conversation FROM view_runs WHERE run = ?1)
                     AND seq >= (SELECT seq FROM view_runs WHERE run = ?1) AND seq < ?2";
        return tx.run(later, (from, line.seq)).map(drop);
    }
    // Nearly no such line names a reuse, and those are not worth parsing.
    if line.kind == "operation_entered" && line.payload.text().contains(r#""reuse":"#) {
        let Ok(Record::OperationEntered(OperationEntered { reuse: Some(reuse), .. })) = line.record() else {
            return Ok(());
        };
        let way = if matches!(reuse, Reuse::Shared(_)) { "shared" } else { "cached" };
        let count = "INSERT INTO view_reuse VALUES (?1, 1) ON CONFLICT (way) DO UPDATE SET calls = view_reuse.calls + 1";
        return tx.run(count, (way,)).map(drop);
    }
    let indexed = [
        "run_started",
        "run_ended",
        "model_returned",
        "model_failed",
        "embedded",
        "image_charged",
        "text_erased",
        "tool_result",
    ]
    .contains(&line.kind.as_str());
    let Some(run) = line.run.as_ref().filter(|_| indexed) else { return Ok(()) };
    let Ok(record) = line.record() else { return fold_unreadable(tx, run, line) };
    if let Some(charge) = record.charge() {
        return add_cost(tx, run, (&charge.day, &charge.agent, &charge.model), Sum::of(charge));
    }
    match record {
        Record::RunStarted(started) => {
            let RunStarted { agent, conversation, request, task, names, parent, .. } = started;
            start(
                tx,
                line,
                (&agent, &names.resident, parent.as_ref()),
                &conversation,
                &task,
                request.is_some(),
            )
        }
        Record::TextErased { .. } => {
            let seq: Option<Seq> = tx.value("SELECT seq FROM view_runs WHERE run = ?1", (run,))?;
            seq.map_or(Ok(()), |seq| search::index(tx, seq, &search::texts_of(tx, run, line.seq)?))
        }
        Record::RunEnded { completion, .. } => end(tx, run, (line.t, line.seq), completion),
        Record::ToolResult(result) => {
            usage::fold::result(tx, &result)?;
            let Some(shell) = result.shell else { return Ok(()) };
            tx.run(
                "INSERT INTO view_shells VALUES (?1, ?2, 1) ON CONFLICT (interpreter, class) DO UPDATE SET calls = view_shells.calls + 1",
                (shell.interpreter, shell.failure.as_ref().map(kernel::name_of).unwrap_or_default()),
            )
            .map(drop)
        }
        _ => Ok(()),
    }
}

/// The envelope still says what kind of thing happened, so no run drops out of a list or stays active for
/// ever, and no call passes for free.
fn fold_unreadable(tx: &Tx, run: &RunId, line: &Line) -> Result<()> {
    let known = runs::get(tx, run)?;
    match line.kind.as_str() {
        "run_started" => {
            let (agent, task) =
                ((&known.agent, known.address.as_str(), known.parent()), Locator(String::new()));
            start(tx, line, agent, &known.conversation, &task, known.request.is_some())
        }
        "run_ended" => end(tx, run, (line.t, line.seq), Completion::Failed),
        "model_returned" | "model_failed" => {
            let (day, _) = Settings::load(tx)?.day(line.t);
            let call = Sum(Cost { calls: 1, unpriced: 1, ..Cost::default() });
            add_cost(tx, run, (&day, &known.agent, UNREADABLE), call)
        }
        _ => Ok(()),
    }
}

fn start(
    tx: &Tx,
    line: &Line,
    (agent, name, parent): (&AgentId, &str, Option<&RunId>),
    conversation: &ConversationId,
    task: &Locator,
    requested: bool,
) -> Result<()> {
    tx.run(
        "INSERT INTO view_runs (seq, run, agent, name, conversation, task, started, requested, parent) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
        (line.seq, &line.run, agent, name, conversation, task, line.t, requested, parent),
    )?;
    let known =
        tx.run("UPDATE view_conversations SET latest = ?2 WHERE id = ?1", (conversation, line.seq))? > 0;
    let title = match &line.run {
        Some(run) if !known && !requested && parent.is_none() => task_of_source(tx, run)?,
        _ => (!known && requested).then(|| task.clone()),
    };
    if let Some(title) = title {
        tx.run("INSERT INTO view_conversations VALUES (?1, ?2, ?3)", (conversation, title, line.seq))?;
    }
    search::index(tx, line.seq, std::slice::from_ref(task))
}

/// A conversation that a schedule or the like has woken is listed too, unless no program takes part.
fn task_of_source(tx: &Tx, run: &RunId) -> Result<Option<Locator>> {
    tx.value(
        "SELECT s.task FROM runs r JOIN sources s ON s.id = r.source WHERE r.id = ?1 AND NOT r.direct",
        (run,),
    )
}

fn end(tx: &Tx, run: &RunId, (t, at): (Millis, Seq), completion: Completion) -> Result<()> {
    let end = "UPDATE view_runs SET ended = ?2, completion = ?3 WHERE run = ?1 RETURNING seq, cost";
    let Some((seq, cost)) = tx.optional::<(Seq, Option<Sum>)>(end, (run, t, completion))? else {
        return Ok(());
    };
    rank(tx, run, &cost.unwrap_or_default())?;
    search::index(tx, seq, &search::texts_of(tx, run, at)?)
}

/// `key` is the day, the agent and the model.
fn add_cost(tx: &Tx, run: &RunId, key: (&str, &AgentId, &str), more: Sum) -> Result<()> {
    let before: Option<Sum> =
        tx.value("SELECT cost FROM view_costs WHERE day = ?1 AND agent = ?2 AND model = ?3", key)?;
    tx.run(
        "INSERT INTO view_costs VALUES (?1, ?2, ?3, ?4) ON CONFLICT (day, agent, model) DO UPDATE SET cost = ?4",
        (key.0, key.1, key.2, before.unwrap_or_default() + more.clone()),
    )?;
    if let Some((before, ended)) = tx.optional::<(Option<Sum>, bool)>(
        "SELECT cost, ended IS NOT NULL FROM view_runs WHERE run = ?1",
        (run,),
    )? {
        let cost = before.unwrap_or_default() + more;
        tx.run("UPDATE view_runs SET cost = ?2 WHERE run = ?1", (run, &cost))?;
        if ended {
            rank(tx, run, &cost)?;
        }
    }
    Ok(())
}

fn rank(tx: &Tx, run: &RunId, Sum(cost): &Sum) -> Result<()> {
    tx.run("UPDATE view_runs SET spent = ?2, tokens = ?3 WHERE run = ?1", (run, cost.spent, cost.tokens))
        .map(drop)
}
