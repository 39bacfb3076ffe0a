//! Steps: beginning them, and what happens when one does not commit.

mod commit;
mod context;
mod situation;

pub use commit::{admit_now, await_result, complete, situation};
use kernel::failure::Origin;
use kernel::record::Record;
use kernel::run::{Completion, Who};
use kernel::{Code, Failure, Millis, RunId, StepId};
use serde::{Deserialize, Serialize};
use store::{Db, table};

use crate::growth::{self, Thinker, repair};
use crate::runs::{self, Phase, Run};
use crate::{Action, Cx, Result, Signal, Token, control, inputs, notices, programs};

/// On the wall clock, with what the step awaits on the spot. The VM has a tighter limit of its own.
const DEADLINE_MS: Millis = 30_000;
const MAX_FAILURES: u32 = 3;
/// Attempts that were cut short count too, in case it is the step that brings the host down.
const MAX_ATTEMPTS: u32 = 50;
const MAX_STEPS_IN_A_RUN: u32 = 50_000;

table! {
    struct Step in "steps" {
        id: StepId,
        run: RunId,
        state: State,
        attempt: u32,
        failures: u32,
        deadline: Millis,
        program: String,
        digest: Option<String>,
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Running,
    /// It is to be tried again, under the same id and with the same inputs.
    Due,
    Committed,
    Dropped,
}

store::as_name!(State);

impl Step {
    fn token(&self) -> Token {
        Token { step: self.id.clone(), attempt: self.attempt }
    }
}

/// Gives each free mind the run that has been ready longest.
pub(crate) fn begin_ready(cx: &Cx) -> Result<()> {
    // A delegate that ends here makes its parent ready, whose mind may have been passed already.
    while begin_some(cx)? {}
    Ok(())
}

/// Says whether any run has ended.
fn begin_some(cx: &Cx) -> Result<bool> {
    let mut ended = false;
    for mind in runs::minds_with_ready(cx)? {
        while !cx.exists("SELECT 1 FROM steps WHERE mind = ?1 AND state = 'running'", (&mind,))?
            && let Some(run) = runs::next_ready(cx, &mind)?
        {
            if control::in_force(cx, &run, control::HOLDS)?.is_some() {
                runs::set_phase(cx, &run.id, Phase::Held)?;
            } else if run.steps >= MAX_STEPS_IN_A_RUN {
                let reason = format!(
                    "This run has taken {MAX_STEPS_IN_A_RUN} steps, which is all that one may. Send a message to go on."
                );
                runs::end(cx, &run, Completion::Limit, Some(&reason))?;
                ended = true;
            } else if let Err(failure) = cx.atomically(|| begin(cx, &run))? {
                // One run whose records cannot be read must not hold up the others.
                runs::end(cx, &run, Completion::Failed, Some(&failure.message))?;
                ended = true;
            }
        }
    }
    Ok(ended)
}

fn begin(cx: &Cx, run: &Run) -> Result<()> {
    let (thinker, settings) = growth::thinker(cx, run)?;
    let program = &match &thinker {
        Thinker::Default => cx.facts.default_program.clone(),
        Thinker::Own(artifact) => artifact.0.clone(),
        Thinker::Fixed(file) => programs::library::fixed_revision(file),
    };
    let deadline = cx.now + DEADLINE_MS;
    let retry = "UPDATE steps SET state = 'running', attempt = attempt + 1, deadline = ?2, program = ?3
                 WHERE run = ?1 AND state = 'due' RETURNING id, attempt";
    let token = match cx.optional(retry, (&run.id, deadline, program))? {
        Some((step, attempt)) => Token { step, attempt },
        None => {
            let step: StepId = cx.mint();
            cx.run(
                "INSERT INTO steps VALUES (?1, ?2, ?3, 'running', 1, 0, ?4, ?5, NULL)",
                (&step, &run.id, &run.mind, deadline, program),
            )?;
            inputs::give_to(cx, run, &step)?;
            Token { step, attempt: 1 }
        }
    };
    if token.attempt > MAX_ATTEMPTS {
        kernel::fail!(
            Program,
            "One step of this run was cut short {MAX_ATTEMPTS} times, so it was given up."
        );
    }
    runs::count_step(cx, &run.id)?;
    let context = context::of(cx, run, &token, deadline, program)?;
    cx.act(Action::Step(Box::new(crate::Step { token, context, thinker, settings })));
    Ok(())
}

fn fail(cx: &Cx, step: &Step, failure: &Failure) -> Result<()> {
    let run = runs::get(cx, &step.run)?;
    let error = cx.fault(&run.conversation, failure)?;
    cx.append(
        run.place(Who::Host),
        &Record::StepFailed { step: step.id.clone(), attempt: step.attempt, error },
    )?;
    cx.run("UPDATE steps SET state = 'due', failures = failures + 1 WHERE id = ?1", (&step.id,))?;
    if step.failures + 1 < MAX_FAILURES {
        return runs::set_phase(cx, &run.id, Phase::Ready);
    }
    if repair::failed(cx, &run, &step.program.clone().into(), failure)? {
        cx.run("UPDATE steps SET failures = 0 WHERE id = ?1", (&step.id,))?;
        return runs::set_phase(cx, &run.id, Phase::Ready);
    }
    inputs::set_aside(cx, &run, &step.id)?;
    let reason = format!("{failure} That happened {MAX_FAILURES} times, so its input was set aside.");
    notices::tell(cx, &step.id.0, Some(&run), &reason)?;
    runs::end(cx, &run, Completion::Failed, Some(&reason))
}

/// Frees a mind whose step has overrun, whether or not its VM ever returns.
pub(crate) fn expire(cx: &Cx) -> Result<()> {
    for step in cx.list::<Step>("WHERE state = 'running' AND deadline < ?1", (cx.now,))? {
        cx.signal(Signal::Interrupt(step.token()));
        fail(cx, &step, &overran())?;
    }
    Ok(())
}

fn overran() -> Failure {
    Failure::new(Code::Program, format!("A step took more than {} seconds.", DEADLINE_MS / 1000))
        .by(Origin::Program)
}

pub(crate) fn next_deadline(db: &Db) -> Result<Option<Millis>> {
    Ok(db.one::<(Option<Millis>,)>("SELECT min(deadline) + 1 FROM steps WHERE state = 'running'", ())?.0)
}

fn running(db: &Db, run: &Run) -> Result<Option<Step>> {
    db.find("WHERE mind = ?1 AND state = 'running' AND run = ?2", (&run.mind, &run.id))
}

/// Writes nothing, so it works when nothing can be written.
pub(crate) fn signal_running(cx: &Cx, run: &Run) -> Result<()> {
    if let Some(step) = running(cx, run)? {
        cx.signal(Signal::Interrupt(step.token()));
    }
    Ok(())
}

/// Takes the token from a run's running step, which is tried again when the run is next ready.
pub(crate) fn interrupt(cx: &Cx, run: &Run) -> Result<()> {
    if let Some(step) = running(cx, run)? {
        cx.run("UPDATE steps SET state = 'due' WHERE id = ?1", (&step.id,))?;
        runs::set_phase(cx, &run.id, Phase::Ready)?;
    }
    Ok(())
}

/// Called when a run ends.
pub(crate) fn drop_open(cx: &Cx, run: &Run) -> Result<()> {
    signal_running(cx, run)?;
    interrupt(cx, run)?;
    cx.run("UPDATE steps SET state = 'dropped' WHERE run = ?1 AND state = 'due'", (&run.id,)).map(drop)
}

pub(crate) fn recover(cx: &Cx) -> Result<()> {
    cx.list::<Step>("WHERE state = 'running'", ())?
        .iter()
        .try_for_each(|step| interrupt(cx, &runs::get(cx, &step.run)?))
}
