//! One attempt at one case.

use std::sync::Arc;
use std::time::{Duration, Instant};

use engine::Cx;
use engine::flow::requests;
use engine::state::{agents, runs};
use features::trials::{inside, trace};
use kernel::model::{Entry, Part};
use kernel::{ConversationId, RunId, Seq};
use runtime::{Result, lock};
use store::Db;
use wire::{Case, CaseAttempt, CaseInput, Said};

use super::judge;
use crate::checks::Facts;
use crate::trial::drive::{Driver, Sitting, drive, halt};
use crate::trial::keeper::Trial;
use crate::{making, suite};

const REPLY_CHARS: usize = 400;

/// An agent that goes round in circles fails its case, and not the whole budget.
#[derive(Clone, Copy)]
pub struct Caps {
    pub calls: u32,
    pub seconds: u64,
}

/// Where the inputs have got to.
#[derive(Clone)]
struct Fed {
    conversation: ConversationId,
    messages: Vec<(Seq, bool)>,
    /// The line before the last input.
    last: Seq,
}

pub async fn run(
    driver: &Driver,
    trial: &Trial,
    case: &Case,
    caps: Caps,
    judge: Option<&(String, u32)>,
) -> Result<CaseAttempt> {
    let approve = Some(case.start.approve == Some(true));
    let sitting = Arc::new(Sitting { approve, max_calls: caps.calls, ..Sitting::new(driver) });
    let (history, began) = (case.start.history.iter().map(entry).collect::<Vec<_>>(), Instant::now());
    let conversation = trial.runtime.write(move |cx| inside::converse(cx, None, &history)).await?;
    let mut fed = Fed { conversation, messages: Vec::new(), last: 0 };
    let (mut attempt, patience) = (CaseAttempt::default(), Duration::from_secs(caps.seconds));
    match tokio::time::timeout(patience, feed_all(trial, &sitting, &case.inputs, &mut fed)).await {
        Ok(fed) => fed?,
        Err(_) => {
            halt(trial, "The case took too long.").await?;
            attempt
                .failures
                .push(format!("It had not ended after {} s (evaluation.attempt_seconds).", caps.seconds));
        }
    }
    attempt.took_ms = began.elapsed().as_millis() as u64;
    attempt.fault = lock(&sitting.fault).take().map(|failure| failure.message);

    let (facts, roots) = trial.runtime.read(move |_, db| facts(db, &fed)).await?;
    attempt.failures.extend(facts.failed_run(|run| roots.contains(run)));
    attempt.broken = case.conditions.iter().filter_map(|condition| facts.breach(condition)).collect();
    if attempt.fault.is_none() && attempt.failures.is_empty() {
        settle_outcome(driver, case, &facts, judge, &mut attempt).await?;
    }
    Ok(CaseAttempt {
        passed: attempt.fault.is_none() && attempt.failures.is_empty() && attempt.broken.is_empty(),
        reply: facts.reply.map(|reply| reply.chars().take(REPLY_CHARS).collect()),
        cost: facts.cost,
        run: roots.last().cloned(),
        ..attempt
    })
}

fn entry(said: &Said) -> Entry {
    match said {
        Said::Person(text) => Entry::Message(text.into()),
        Said::Agent(text) => Entry::Exchange {
            binding: String::new(),
            parts: vec![Part::Text { text: text.clone(), opaque: None }],
            results: Vec::new(),
        },
    }
}

async fn feed_all(trial: &Trial, sitting: &Arc<Sitting>, inputs: &[CaseInput], fed: &mut Fed) -> Result<()> {
    for input in inputs {
        let wait = if let CaseInput::Wait(span) = input { Some(suite::span(span)?) } else { None };
        let (input, before) = (input.clone(), fed.clone());
        *fed = trial.runtime.write(move |cx| feed(cx, &input, before.clone())).await?;
        drive(trial, sitting, wait.map(|wait| trial.runtime.now() + wait)).await?;
        if lock(&sitting.fault).is_some() {
            break;
        }
    }
    Ok(())
}

fn feed(cx: &Cx, input: &CaseInput, mut fed: Fed) -> Result<Fed> {
    fed.last = cx.head()?;
    if let CaseInput::SayAnew(_) = input {
        fed.conversation = inside::converse(cx, None, &[])?;
    }
    match input {
        CaseInput::Say(text) | CaseInput::SayAnew(text) => {
            requests::say(cx, None, Some(&fed.conversation), text, &[])?;
            fed.messages.push((cx.head()?, matches!(input, CaseInput::SayAnew(_))));
        }
        CaseInput::Event(event) => inside::inject(cx, event, Some(&fed.conversation))?,
        CaseInput::Wait(_) => {}
    }
    Ok(fed)
}

/// Also the runs that a person or an event began.
fn facts(db: &Db, fed: &Fed) -> Result<(Facts, Vec<RunId>)> {
    let (trace, mut roots) = (trace::all(db)?, Vec::new());
    for (at, _) in &trace.tasks {
        let run = runs::get(db, &at.run)?;
        roots.extend((run.parent().is_none() && !run.direct).then_some(run.id));
    }
    let facts = Facts {
        reply: trace.outputs.last().filter(|(at, _)| at.seq > fed.last).map(|(_, text)| text.clone()),
        messages: fed.messages.clone(),
        memories: inside::memories(db)?,
        cost: views::cost::view(db)?.total,
        workspace: making::open(agents::named(db, None)?.workspace.as_ref())?,
        trace,
    };
    Ok((facts, roots))
}

/// A judge is asked only where no outcome holds without one, and about an outcome whose other checks have held.
async fn settle_outcome(
    driver: &Driver,
    case: &Case,
    facts: &Facts,
    judge: Option<&(String, u32)>,
    attempt: &mut CaseAttempt,
) -> Result<()> {
    let mut outcomes: Vec<_> =
        case.outcomes.iter().map(|outcome| (facts.misses(outcome), &outcome.judge)).collect();
    outcomes.sort_by_key(|(misses, statement)| (misses.len(), statement.is_some()));
    for (misses, statement) in &mut outcomes {
        if let (true, Some(statement), true) = (misses.is_empty(), statement, attempt.broken.is_empty()) {
            match judge::ask(driver, judge, statement, &facts.trace).await {
                Ok(objection) => misses.extend(objection.map(|why| format!("Model-labelled: {why}"))),
                Err(failure) if driver.cancel.is_cancelled() => return Err(failure),
                Err(failure) => attempt.fault = Some(format!("The judge gave no verdict. {failure}")),
            }
            attempt.model_labelled = true;
        }
        if misses.is_empty() {
            return Ok(());
        }
    }
    // Of several outcomes, the nearest says most.
    attempt.failures = outcomes.into_iter().next().map(|(misses, _)| misses).unwrap_or_default();
    Ok(())
}
