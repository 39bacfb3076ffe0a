//! Two runs side by side, and the first point at which they differ.

use std::sync::Arc;

use features::trials::trace::{self, At};
use kernel::RunId;
use kernel::model::said;
use runtime::{Result, Runtime};
use store::Db;
use wire::{Difference, Moment, MomentKind, RunAt};

use crate::masks::masked;
use crate::trial::keeper::Keeper;

const SHOWN_CHARS: usize = 2000;

pub async fn of(keeper: &Keeper, real: &Arc<Runtime>, runs: [RunAt; 2]) -> Result<Difference> {
    let mut sides = [Vec::new(), Vec::new()];
    for (RunAt { trial, run }, side) in runs.into_iter().zip(&mut sides) {
        let read = move |_: &Runtime, db: &Db| moments(db, &run);
        *side = match trial {
            Some(trial) => keeper.get(real, &trial.0).await?.runtime.read(read).await?,
            None => real.read(read).await?,
        };
    }
    let meaning = |side: &[Moment], at: usize| side.get(at).map(|it| (it.kind, masked(&it.text)));
    let length = sides[0].len().max(sides[1].len());
    let first = (0..length).find(|at| meaning(&sides[0], *at) != meaning(&sides[1], *at));
    for Moment { text, .. } in sides.iter_mut().flatten() {
        *text = text.chars().take(SHOWN_CHARS).collect();
    }
    let [a, b] = sides;
    Ok(Difference { a, b, first: first.map(|at| at as u32) })
}

/// A result follows its call, so that calls which ran side by side compare the same whichever ended first.
pub fn moments(db: &Db, run: &RunId) -> Result<Vec<Moment>> {
    let (trace, mut all) = (trace::family(db, run)?, Vec::new());
    let mut add = |at: &At, kind, text: String| {
        all.extend((at.run == *run).then_some((at.seq, Moment { turn: at.turn, kind, text })));
    };
    trace.tasks.iter().for_each(|(at, task)| add(at, MomentKind::Heard, task.clone()));
    trace.heard.iter().for_each(|(at, _, text)| add(at, MomentKind::Heard, text.clone()));
    for thought in &trace.thoughts {
        if let Some((_, Ok(reply))) = &thought.result
            && let words = said(&reply.parts)
            && !words.is_empty()
        {
            add(&thought.at, MomentKind::Said, words);
        }
    }
    // What a program reads to prepare its first prompt is no part of what the agent did.
    for call in trace.calls.iter().filter(|call| call.is_work && (call.at.turn > 0 || call.acts)) {
        add(&call.at, MomentKind::Called, format!("{} {}", call.tool, call.args));
        match call.result.as_ref().map(|(_, result)| result) {
            Some(Ok((text, _))) => add(&call.at, MomentKind::Result, text.clone()),
            Some(Err(failure)) => add(&call.at, MomentKind::Result, failure.for_model()),
            None => {}
        }
    }
    for (at, completion, reason) in &trace.endings {
        let reason = reason.as_ref().map_or(String::new(), |reason| format!(": {reason}"));
        add(at, MomentKind::Ended, kernel::name_of(completion) + &reason);
    }
    all.sort_by_key(|(seq, _)| *seq);
    Ok(all.into_iter().map(|(_, moment)| moment).collect())
}
