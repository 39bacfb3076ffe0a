//! Indexes over the ledger. They hold nothing of their own, and one fold both follows and rebuilds them.

use std::collections::BTreeMap;

use kernel::record::{Charge, Record};
use kernel::{RunId, Seq};
use store::ledger::Line;
use store::{Result, Tx};

use crate::cost::Sum;
use crate::search;

/// Indexes of another layout are rebuilt, so they need no migrations.
const LAYOUT: &str = include_str!("index.sql");

/// Rebuilds the indexes if they are missing or of another layout.
pub fn prepare(tx: &Tx) -> Result<()> {
    let exists = tx.exists("SELECT 1 FROM sqlite_schema WHERE name = 'view_cursor'", ())?;
    if exists && tx.exists("SELECT 1 FROM view_cursor WHERE layout = ?1", (layout(),))? {
        return Ok(());
    }
    rebuild(tx)
}

fn layout() -> String {
    blake3::hash(LAYOUT.as_bytes()).to_string()
}

pub fn rebuild(tx: &Tx) -> Result<()> {
    tx.run_script(LAYOUT)?;
    tx.run("INSERT INTO view_cursor VALUES (0, ?1)", (layout(),))?;
    follow(tx).map(drop)
}

/// Folds the lines that are new. Returns the runs that they belong to.
pub fn follow(tx: &Tx) -> Result<Vec<RunId>> {
    let ((mut cursor,), mut touched): ((Seq,), Vec<RunId>) =
        (tx.one("SELECT seq FROM view_cursor", ())?, Vec::new());
    loop {
        let lines: Vec<Line> = tx.list("WHERE seq > ?1 ORDER BY seq LIMIT 4096", (cursor,))?;
        let Some(last) = lines.last() else { return Ok(touched) };
        let mut latest: BTreeMap<&RunId, (u32, &Line)> = BTreeMap::new();
        for line in &lines {
            fold(tx, line)?;
            if let Some(run) = &line.run {
                let turns = latest.get(run).map_or(0, |(turns, _)| *turns).max(line.turn);
                latest.insert(run, (turns, line));
            }
        }
        for (run, (turns, line)) in latest {
            tx.run(
                "UPDATE view_runs SET turns = max(turns, ?2), last_kind = ?3, last_seq = ?4 WHERE run = ?1",
                (run, turns, &line.kind, line.seq),
            )?;
            touched.push(run.clone());
        }
        cursor = last.seq;
        tx.run("UPDATE view_cursor SET seq = ?1", (cursor,))?;
    }
}

fn fold(tx: &Tx, line: &Line) -> Result<()> {
    let indexed = ["run_started", "run_ended", "model_returned", "model_failed", "tool_result"]
        .contains(&line.kind.as_str());
    // A line that cannot be read adds nothing here. Its run shows it as a note, and `verify` names it.
    let (Some(run), Some(Ok(record))) = (&line.run, indexed.then(|| line.record())) else { return Ok(()) };
    if let Some(charge) = record.charge() {
        return add_charge(tx, run, charge);
    }
    match record {
        Record::RunStarted(started) => {
            tx.run(
                "INSERT INTO view_runs (seq, run, agent, name, conversation, task, started, requested) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
                (line.seq, run, &started.agent, &started.names.agent, &started.conversation, &started.task, line.t, started.request.is_some()),
            )?;
            let known = tx.run(
                "UPDATE view_conversations SET latest = ?2 WHERE id = ?1",
                (&started.conversation, line.seq),
            )? > 0;
            if !known && started.request.is_some() {
                tx.run(
                    "INSERT INTO view_conversations VALUES (?1, ?2, ?3)",
                    (&started.conversation, &started.task, line.seq),
                )?;
            }
            search::index(tx, line.seq, &[started.task])
        }
        Record::RunEnded { completion, .. } => {
            let end = "UPDATE view_runs SET ended = ?2, completion = ?3 WHERE run = ?1 RETURNING seq, cost";
            let Some((seq, cost)) = tx.optional::<(Seq, Option<Sum>)>(end, (run, line.t, completion))? else {
                return Ok(());
            };
            rank(tx, run, &cost.unwrap_or_default())?;
            search::index(tx, seq, &search::texts_of(tx, run, line.seq)?)
        }
        Record::ToolResult(result) => {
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

fn add_charge(tx: &Tx, run: &RunId, charge: &Charge) -> Result<()> {
    let key = (&charge.day, &charge.agent, &charge.model);
    let before: Option<Sum> =
        tx.value("SELECT cost FROM view_costs WHERE day = ?1 AND agent = ?2 AND model = ?3", key)?;
    tx.run(
        "INSERT INTO view_costs VALUES (?1, ?2, ?3, ?4) ON CONFLICT (day, agent, model) DO UPDATE SET cost = ?4",
        (key.0, key.1, key.2, before.unwrap_or_default() + Sum::of(charge)),
    )?;
    if let Some((before, ended)) = tx.optional::<(Option<Sum>, bool)>(
        "SELECT cost, ended IS NOT NULL FROM view_runs WHERE run = ?1",
        (run,),
    )? {
        let cost = before.unwrap_or_default() + Sum::of(charge);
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
