//! Plans, what each task cost, and what proves it done.

use engine::state;
use features::episodes;
use features::team::tasks;
use kernel::record::Record;
use kernel::team::NodeId;
use kernel::{EpisodeId, Millis, RunId};
use store::Lines;
use store::ledger::Line;
use store::sql::damaged;
use store::{Db, Result};
use wire::{Cost, CostOfAnswer, EvidenceAnswer, EvidenceItem, EvidenceKind, Plan, PlansAnswer, Task};

use crate::runs;

fn cost(db: &Db, of: &[RunId]) -> Result<Cost> {
    of.iter().map(|run| runs::one(db, run).map(|run| run.cost)).sum::<Result<Cost>>()
}

/// A task that nobody has claimed has cost nothing.
pub fn cost_of(db: &Db, node: NodeId) -> Result<CostOfAnswer> {
    let claimants = tasks::claimants(db, &node)?;
    let Cost { spent, unpriced, .. } = cost(db, &claimants)?;
    let runs =
        claimants.into_iter().map(|run| Ok((run.clone(), cost(db, &[run])?.spent))).collect::<Result<_>>()?;
    Ok(CostOfAnswer { node, spent, unpriced, runs })
}

pub fn plans(db: &Db, now: Millis) -> Result<PlansAnswer> {
    Ok(PlansAnswer {
        plans: tasks::planned(db, 20)?
            .into_iter()
            .map(|episode| plan(db, episode, now))
            .collect::<Result<_>>()?,
    })
}

fn plan(db: &Db, episode: EpisodeId, now: Millis) -> Result<Plan> {
    let all = tasks::of(db, &episode)?;
    let shown = |task: &tasks::Task| {
        let (runs, state) = (tasks::claimants(db, &task.node)?, task.state(db, &all, now)?);
        let (title, cost, after) =
            (wire::reading::title_in(&db.text(&task.title)?), cost(db, &runs)?, task.after(db)?);
        let tasks::Task { node, not_before, deadline, evidence, .. } = task.clone();
        Ok(Task { node, title, state, after, not_before, deadline, runs, cost, evidence })
    };
    let tasks: Vec<Task> = all.iter().map(shown).collect::<Result<_>>()?;
    let everyone = state::runs::of_episode(db, &episode)?;
    let leads: Vec<RunId> =
        everyone.iter().filter(|run| tasks.iter().all(|task| !task.runs.contains(run))).cloned().collect();
    Ok(Plan {
        purpose: episodes::purpose(db, &episode)?,
        episode,
        cost: cost(db, &everyone)?,
        lead_cost: cost(db, &leads)?,
        tasks,
    })
}

pub fn evidence(db: &Db, run: RunId) -> Result<EvidenceAnswer> {
    crate::rounds::last_turn(db, &run)?;
    let item = |line: Line| match line.record() {
        Ok(Record::TaskFinished { node, evidence }) => Some(Ok(EvidenceItem {
            at: line.seq,
            kind: EvidenceKind::Finished,
            locator: evidence,
            picture: None,
            node: Some(node),
        })),
        Ok(Record::ImageStored { operation, image, picture }) => operation.map(|_| {
            Ok(EvidenceItem {
                at: line.seq,
                kind: EvidenceKind::Screenshot,
                locator: image,
                picture: Some(picture),
                node: None,
            })
        }),
        _ => Some(Err(damaged(format_args!("line {} is unreadable", line.seq)))),
    };
    let lines = db.lines(Lines::of(&run).of_kinds(&["task_finished", "image_stored"]))?;
    let items = lines.into_iter().filter_map(item).collect::<Result<_>>()?;
    Ok(EvidenceAnswer { run, items })
}
