//! What a learner or a repair may read of an agent's runs, and the cases that are made of them.
//!
//! A run that has read outside text, or that others than the owner had a part in, teaches nothing.

use engine::prelude::*;
use wire::{Acceptable, TextCheck};

use super::learning;
use crate::evaluations::{from_run, suites};

/// The cases of the round that goes on.
const STUDIED: &str = "studied";
/// Those for which a change was adopted.
const LEARNED: &str = "learned";
/// Runs that went well, which the learner is not shown.
const UNSEEN: &str = "unseen";
const MAX_UNSEEN: usize = 4;
const MAX_SHOWN: usize = 24;
const SHOWN_CHARS: u32 = 200;
const TASK_CHARS: u32 = 4000;

/// Each with the line that ended it, newest first.
const ENDED: &str = "SELECT r.id, l.seq FROM ledger l /*in order*/ JOIN runs r ON r.id = l.run /*in order*/ JOIN conversations c ON c.id = r.conversation
    WHERE l.kind = 'run_ended' AND l.seq > ?2 AND r.agent = ?1 AND r.request IS NOT NULL AND r.completion <> 'stopped'
    AND c.audience = 'owner' AND c.guests = '[]' AND NOT c.erased AND c.id NOT IN (SELECT conversation FROM marks) ORDER BY l.seq DESC LIMIT ?3";

pub(super) fn has_news(db: &Db, agent: &AgentId, since: Seq) -> Result<bool> {
    db.exists(ENDED, (agent, since, 1u32))
}

/// What the owner had said in the latest runs that failed.
pub(super) fn failed_tasks(db: &Db, agent: &AgentId, since: Seq, most: u32) -> Result<Vec<String>> {
    let mut tasks = Vec::new();
    for (id, _) in db.all::<(RunId, Seq)>(ENDED, (agent, since, 100u32))? {
        let run = runs::get(db, &id)?;
        if run.completion == Some(Completion::Failed) {
            tasks.extend(
                db.text_start(&run.task, TASK_CHARS)?
                    .filter(|task| !task.trim().is_empty() && !tasks.contains(task)),
            );
        }
    }
    tasks.truncate(most as usize);
    Ok(tasks)
}

struct Past {
    run: Run,
    /// Why the run or its calls failed.
    failures: Vec<Locator>,
    /// What the owner said during it, and next.
    remarks: Vec<Locator>,
}

fn past(db: &Db, agent: &AgentId, since: Seq) -> Result<Vec<Past>> {
    let one = |(id, ended): (RunId, Seq)| {
        let mut past = Past { run: runs::get(db, &id)?, failures: Vec::new(), remarks: Vec::new() };
        for line in
            db.lines(Lines::of(&id).of_kinds(&["tool_result", "steer_received", "run_ended"]).newest(200))?
        {
            match line.record() {
                Ok(Record::ToolResult(it))
                    if it.error.is_some() || it.exit_code.is_some_and(|code| code != 0) =>
                {
                    past.failures.push(it.output)
                }
                Ok(Record::SteerReceived { source: Speaker::User, text, .. }) => past.remarks.push(text),
                Ok(Record::RunEnded { reason, .. }) => past.failures.extend(reason),
                _ => {}
            }
        }
        let next = "SELECT task FROM runs WHERE conversation = ?1 AND request IS NOT NULL AND since > ?2 AND id <> ?3 ORDER BY since LIMIT 1";
        past.remarks.extend(db.value(next, (&past.run.conversation, ended - 1, &id))?);
        Ok(past)
    };
    db.all(ENDED, (agent, since, 100u32))?.into_iter().map(one).collect()
}

/// Before a round: the last one's cases go, and the first runs that went well become cases for good.
pub(super) fn prepare_suites(cx: &Cx, agent: &AgentId) -> Result<()> {
    suites::empty(cx, agent, STUDIED)?;
    let mut kept: Vec<_> =
        suites::cases(cx, agent, UNSEEN)?.into_iter().map(|(case, _)| case.inputs).collect();
    let all = past(cx, agent, 0)?;
    let troubled = |it: &Past| {
        !it.failures.is_empty() || !it.remarks.is_empty() || it.run.completion != Some(Completion::Done)
    };
    // A correction is no model of a run, and a long run costs too much to repeat.
    let plain = |it: &&Past| {
        !troubled(it)
            && it.run.turns <= 3
            && all
                .iter()
                .all(|other| other.run.id == it.run.id || other.run.conversation != it.run.conversation)
    };
    for Past { run, .. } in all.iter().filter(plain) {
        // Not every run can be repeated, such as one that was shown an image.
        let Ok(case) = refusable(from_run::case(cx, cx.facts, &run.id))? else { continue };
        if kept.len() < MAX_UNSEEN && !kept.contains(&case.inputs) {
            kept.push(case.inputs.clone());
            keep(cx, run, UNSEEN, case)?;
        }
    }
    Ok(())
}

/// The case belongs to the run's conversation, and is erased with it.
fn keep(cx: &Cx, run: &Run, suite: &str, mut case: wire::Case) -> Result<()> {
    case.name = run.id.to_string();
    suites::add_text(cx, Who::Host, &run.agent, suite, (&case.name, cx.put(&run.conversation, &json(&case))?))
}

fn must_learn(db: &Db, learner: &Run) -> Result<()> {
    if !learning::must_meet(db, learner)? || super::led_by(db, learner)?.is_none() {
        fail!(NotAllowed, "Only the learner reads the history of runs, or makes cases of them.");
    }
    Ok(())
}

pub(super) fn read(db: &Db, learner: &Run, since: Seq) -> Result<Value> {
    must_learn(db, learner)?;
    let kept = [UNSEEN, LEARNED].into_iter().map(|suite| suites::cases(db, &learner.agent, suite));
    let kept: Vec<String> =
        kept.collect::<Result<Vec<_>>>()?.into_iter().flatten().map(|(case, _)| case.name).collect();
    let starts = |texts: &[Locator]| {
        texts
            .iter()
            .take(2)
            .filter_map(|text| db.text_start(text, SHOWN_CHARS).transpose())
            .collect::<Result<Vec<_>>>()
    };
    let shown = |Past { run, failures, remarks }: Past| {
        Ok(json!({
            "run": run.id, "completion": run.completion, "turns": run.turns, "task": starts(std::slice::from_ref(&run.task))?.pop(),
            "reply": starts(run.reply.as_slice())?.pop(), "failures": starts(&failures)?, "remarks": starts(&remarks)?,
        }))
    };
    let mut all = past(db, &learner.agent, since)?;
    all.retain(|it| !kept.contains(&it.run.id.0));
    all.sort_by_key(|it| it.failures.is_empty() && it.remarks.is_empty());
    all.into_iter().take(MAX_SHOWN).map(shown).collect()
}

/// A case of that run, which passes if the reply has `expect`, in at most `calls` calls of a model.
pub(super) fn study(
    cx: &Cx,
    learner: &Run,
    id: &RunId,
    (expect, calls): (&str, Option<u64>),
) -> Result<Vec<String>> {
    must_learn(cx, learner)?;
    let Some(Past { run, .. }) = past(cx, &learner.agent, 0)?.into_iter().find(|it| it.run.id == *id) else {
        fail!(NotFound, "{id} is not in the history.");
    };
    let mut case = from_run::case(cx, cx.facts, id)?;
    case.inputs.truncate(1);
    case.outcomes =
        vec![Acceptable { reply: Some(TextCheck::Contains(expect.into())), ..Acceptable::default() }];
    case.conditions.extend(calls.map(|calls| {
        wire::Condition::CostAtMost(wire::CostCap { calls: Some(calls), ..Default::default() })
    }));
    keep(cx, &run, STUDIED, case)?;
    suites::names(cx, &learner.agent)
}

/// Called at an adoption: no later change may break what this one has mended.
pub(super) fn keep_studied(cx: &Cx, agent: &AgentId) -> Result<()> {
    for (case, text) in suites::cases(cx, agent, STUDIED)? {
        suites::add_text(cx, Who::Host, agent, LEARNED, (&case.name, text))?;
    }
    suites::empty(cx, agent, STUDIED)
}
