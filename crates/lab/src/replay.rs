//! Running a real run again in a trial: from the record, or from one of its turns on with a model.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use crate::trial::tape::Tape;
use engine::Cx;
use engine::flow::requests;
use engine::state::{agents, minds, runs};
use features::evaluations;
use features::trials::copy::{self, Copy};
use features::trials::inside::Assignment;
use features::trials::trace::{self, Trace};
use features::trials::{self, inside};
use kernel::media::Message;
use kernel::model::Entry;
use kernel::run::Purpose;
use kernel::{GitOid, Millis, RunId, Seq, TrialId, fail};
use runtime::{Result, Runtime, bug};
use store::Db;
use wire::{AgentPart, Answer, Change, Fixture, GrantPreset, NewReplay, ReplayReport, Substitute, TrialKind};

use crate::making::{self, Plan};
use crate::masks::masked;
use crate::trial::drive::{Driver, Sitting, drive};
use crate::trial::keeper::Trial;

/// The memory of today knows what the run went on to learn. What it recalled then is in the record.
const PARTS: &[AgentPart] = &[AgentPart::Program, AgentPart::Settings, AgentPart::Skills];

struct Original {
    run: runs::Run,
    copy: Copy,
    task: Message,
    /// Present for a delegate.
    assignment: Option<Assignment>,
    history: Vec<Entry>,
    span: (Millis, Millis),
    reply: Option<String>,
    /// The workspace as the record leaves it.
    checkpoint: Option<GitOid>,
    tape: Tape,
}

pub async fn run(driver: &Driver, mut new: NewReplay) -> Result<TrialId> {
    let changed = new.instead.is_some() || !new.substitutes.is_empty();
    new.from_turn = new.from_turn.or((changed || new.change.is_some()).then_some(1));
    let kind = match new.from_turn {
        _ if changed => TrialKind::Counterfactual,
        Some(_) => TrialKind::ReEvaluation,
        None => TrialKind::Replay,
    };
    let (Driver { keeper, real, .. }, asked) = (driver, new.clone());
    let original = real.read(move |real, db| read(real, db, &asked)).await?;
    let Original { run, copy, task, assignment, history, span, reply, checkpoint, tape } = original;
    let needs_files = checkpoint.is_none() && new.from_turn.is_some();
    if needs_files {
        tape.note("The run left no checkpoint, so the workspace is as it is now.".into());
    }
    let fixture = Fixture {
        parts: needs_files.then(|| vec![AgentPart::Workspace]),
        // A call that was refused then gets that refusal from the record.
        grants: Some(GrantPreset::Trusting),
        substitutes: new.substitutes,
        checkpoint,
        ..Fixture::default()
    };
    crate::suite::check_fixture(&fixture)?;
    let change = making::stage(real, &run.agent, new.change).await?;
    let (agent, copy) = (&run.agent, Arc::new(copy));
    let plan = Plan { agent, copy, fixture: &fixture, change: change.as_ref(), now: span.0 };
    let trial = making::make(keeper, real, &plan).await?;

    let (address, requested) = (run.address.clone(), run.request.is_some());
    let start = move |cx: &Cx| {
        begin(cx, &address, &history, (&task, requested), assignment.as_ref()).map(|run| (run, history.len()))
    };
    let (root, entries) = trial.runtime.write(start).await?;
    let tape = Some(tape.for_run(root.clone(), entries as u32));
    let sitting = Arc::new(Sitting { approve: Some(true), tape, ..Sitting::new(driver) });
    drive(&trial, &sitting, Some(span.1)).await?;
    let ended = root.clone();
    trial.runtime.write(move |cx| inside::dismiss_parent(cx, &ended)).await?;
    trial.rest().await;

    let report = report(&trial, &sitting, (run.id.clone(), root), (new.from_turn, reply)).await?;
    let listing = trials::New { replay: Some(report), ..making::listing(&trial, &plan, kind) };
    real.write(move |cx| trials::add(cx, &listing)).await?;
    Ok(trial.id.clone())
}

fn read(real: &Runtime, db: &Db, new: &NewReplay) -> Result<Original> {
    let (run, mut trace) = (runs::get(db, &new.run)?, trace::family(db, &new.run)?);
    let ended = trace.endings.iter().find(|(at, ..)| at.run == run.id).map(|(at, ..)| at.t);
    let (Some((started, _)), Some(ended), false) = (trace.tasks.first().cloned(), ended, run.direct) else {
        fail!(Invalid, "Only a run that an agent has thought through, and that has ended, can be replayed.");
    };
    let (assignment, brief) = inside::assignment(db, &run)?.unzip();
    trace.texts.extend(brief);
    if run.parent().is_some() && assignment.is_none() {
        fail!(
            Invalid,
            "A run that a signal has started is replayed with the run that began it, which is {}.",
            run.root()
        );
    }
    let agent = agents::get(db, &run.agent)?;
    // A program may bring tools of its own.
    for Substitute { tool, .. } in
        new.substitutes.iter().filter(|_| !matches!(new.change, Some(Change::Program(_))))
    {
        if !evaluations::has_tool(db, &real.facts, &agent, tool)? {
            fail!(NotFound => kernel::Remedy::See(kernel::Things::Tools), "The agent has no tool {tool:?}.");
        }
    }
    let fork = new.from_turn.map_or(Ok(Seq::MAX), |turn| line_of(&trace, &run.id, turn))?;
    let (history, skipped) =
        if assignment.is_some() { Default::default() } else { trace.history(db, &run)? };
    let own = || trace.checkpoints.iter().filter(|(at, _)| at.run == run.id);
    let checkpoint = own().rfind(|(at, _)| at.seq < fork).or(own().next()).map(|(_, oid)| oid.clone());
    let mut copy = copy::take(db, &run.agent, PARTS)?.priced(db, &real.facts)?;
    copy.as_at(db, &run, started.seq)?;
    copy.origins.0.append(&mut trace.texts);
    let tape = Tape::new((db, &real.facts), &trace, (&run.id, skipped), fork, new)?;
    Ok(Original {
        tape,
        task: trace.message(trace.task_of(&run.id)),
        assignment,
        reply: run.reply.as_ref().map(|reply| db.text(reply)).transpose()?,
        span: (started.t, ended),
        run,
        copy,
        history,
        checkpoint,
    })
}

fn line_of(trace: &Trace, run: &RunId, turn: u32) -> Result<Seq> {
    let own = || trace.thoughts.iter().filter(|thought| thought.at.run == *run);
    match own().find(|thought| thought.at.turn == turn && thought.purpose != Purpose::Speech) {
        Some(thought) => Ok(thought.at.seq),
        None => fail!(NotFound, "{run} has no turn {turn}. It has {}, counted from 1.", own().count()),
    }
}

fn begin(
    cx: &Cx,
    address: &str,
    history: &[Entry],
    (task, requested): (&Message, bool),
    assignment: Option<&Assignment>,
) -> Result<RunId> {
    if minds::at(cx, Some(address)).is_err() {
        minds::create(cx, kernel::run::Who::Host, address, None)?;
    }
    if let Some(assignment) = assignment {
        return inside::delegate(cx, address, &task.text, assignment);
    }
    let conversation = inside::converse(cx, Some(address), history)?;
    if !requested {
        return inside::wake(cx, &conversation, &task.text);
    }
    match requests::say(cx, None, Some(&conversation), &task.text, &task.images)? {
        Answer::Started { run, .. } => Ok(run),
        _ => Err(bug("a message started no run")),
    }
}

async fn report(
    trial: &Trial,
    sitting: &Sitting,
    (original, run): (RunId, RunId),
    (from_turn, before): (Option<u32>, Option<String>),
) -> Result<ReplayReport> {
    let id = run.clone();
    let read = move |_: &Runtime, db: &Db| {
        let run = runs::get(db, &id)?;
        Ok((run.completion, run.reply.map(|reply| db.text(&reply)).transpose()?))
    };
    let (completion, reply) = trial.runtime.read(read).await?;
    let (replayed, not_covered) = sitting.tape.as_ref().map(Tape::account).unwrap_or_default();
    Ok(ReplayReport {
        same_reply: reply.as_deref().map(masked) == before.as_deref().map(masked),
        model_calls: sitting.calls.load(Ordering::Relaxed),
        original,
        run,
        from_turn,
        completion,
        reply,
        replayed,
        not_covered,
    })
}
