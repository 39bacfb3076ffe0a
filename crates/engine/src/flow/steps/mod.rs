//! Steps: beginning them, and what happens when one does not commit.

pub mod commit;
pub mod context;
pub mod situation;

use kernel::failure::Origin;
use kernel::program::StateScope;
use store::live::Live;
use store::prelude::*;

use super::hooks::{Programs, StepGivenUp};
use super::lifecycle;
use crate::agenda::ItemKind;
use crate::state::runs::{self, Phase, Run};
use crate::state::{controls, inputs, notices, saved};
use crate::{Action, Cx, Halt, ProgramRef, Step, Token};

/// On the wall clock, with what the step awaits on the spot. The VM has a tighter limit of its own.
const DEADLINE_MS: Millis = 30_000;
const MAX_FAILURES: u32 = 3;
/// Attempts that were cut short count too, in case it is the step that brings the host down.
const MAX_ATTEMPTS: u32 = 50;
const MAX_STEPS_IN_A_RUN: u32 = 50_000;

table! {
    pub struct OpenStep in "steps" {
        id: StepId,
        run: RunId,
 mind: MindId,
 state: StepState,
        attempt: u32,
        failures: u32,
        deadline: Millis,
        program: String,
        /// It has admitted an operation on the spot, which it may ask for again.
        admitted: bool,
    }
}

/// Only a step that is running or due has a row.
impl Live for OpenStep {
    const GROUPS: &[&[&str]] = &[&["run"], &["state"]];
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum StepState {
    Running,
    /// It is to be tried again, under the same id and with the same inputs.
    Due,
}

store::as_name!(StepState);

impl OpenStep {
    fn token(&self) -> Token {
        Token { step: self.id.clone(), attempt: self.attempt }
    }
}

/// Each free mind is given the run that has been ready longest.
pub(crate) const READY: ItemKind = ItemKind {
    what: "take the next step of",
    due: |cx, most| {
        let busy = cx
            .pick(&["state"], (StepState::Running,), usize::MAX, |step: &OpenStep| Some(step.mind.clone()))?;
        cx.pick(&["phase"], (Phase::Ready,), most, |run: &Run| {
            (!busy.contains(&run.mind)).then(|| (0, run.id.0.clone()))
        })
    },
    perform: |cx, id| take(cx, &runs::get(cx, &id.to_owned().into())?),
};

fn take(cx: &Cx, run: &Run) -> Result<()> {
    if controls::in_force(cx, run, controls::HOLDS)?.is_some() {
        return runs::set_phase(cx, &run.id, Phase::Held);
    }
    if run.steps >= MAX_STEPS_IN_A_RUN {
        let reason = format!(
            "This run has taken {MAX_STEPS_IN_A_RUN} steps, which is all that one may. Send a message to go on."
        );
        return lifecycle::end(cx, run, Completion::Limit, Some(&reason));
    }
    let mut step = match cx.atomically(|| begin(cx, run))? {
        Ok(step) => step,
        Err(failure) => return lifecycle::end_by(cx, run, Completion::Failed, &failure),
    };
    if let Some((ending, read)) = cx.stepper.and_then(|stepper| stepper(cx, &step)) {
        return commit::complete(cx, &step.token, &ending, &read);
    }
    for scope in [StateScope::Run, StateScope::Conversation] {
        step.state.get_or_insert_default().extend(
            saved::all_of(cx, saved::owner(run, scope))?.into_iter().map(|(key, value)| (scope, key, value)),
        );
    }
    cx.act(Action::Step(Box::new(step)));
    Ok(())
}

fn begin(cx: &Cx, run: &Run) -> Result<Step> {
    let default = || (ProgramRef::Default, cx.facts.default_program.clone(), serde_json::json!({}));
    let (program, revision, settings) = cx.ask(Programs, |choose| choose(cx, run))?.unwrap_or_else(default);
    let (state, deadline) = (StepState::Running, cx.now + DEADLINE_MS);
    let step = match open(cx, run)? {
        Some(due) => OpenStep { state, deadline, program: revision, attempt: due.attempt + 1, ..due },
        None => {
            let (id, mind) = (cx.mint(), run.mind.clone());
            inputs::give_to(cx, run, &id)?;
            OpenStep {
                id,
                run: run.id.clone(),
                mind,
                state,
                attempt: 1,
                failures: 0,
                deadline,
                program: revision,
                admitted: false,
            }
        }
    };
    if step.attempt > MAX_ATTEMPTS {
        kernel::fail!(
            Program,
            "One step of this run was cut short {MAX_ATTEMPTS} times, so it was given up."
        );
    }
    runs::change(cx, &run.id, |run| (run.steps, run.phase) = (run.steps + 1, Phase::Stepping))?;
    let (token, context) = (step.token(), context::of(cx, run, &step.token(), deadline, &step.program)?);
    cx.save(step).map(|()| Step { token, context, program, settings, state: None })
}

fn fail(cx: &Cx, step: &OpenStep, failure: &Failure) -> Result<()> {
    let run = runs::get(cx, &step.run)?;
    let error = cx.fault(&run.conversation, failure)?;
    cx.append(
        run.place(Who::Host),
        &Record::StepFailed { step: step.id.clone(), attempt: step.attempt, error },
    )?;
    cx.save(OpenStep { state: StepState::Due, failures: step.failures + 1, ..step.clone() })?;
    if step.failures + 1 < MAX_FAILURES {
        return runs::set_phase(cx, &run.id, Phase::Ready);
    }
    if cx.any(StepGivenUp, |take_over| take_over(cx, &run, &step.program, failure))? {
        cx.change((&step.id,), |step: &mut OpenStep| step.failures = 0)?;
        return runs::set_phase(cx, &run.id, Phase::Ready);
    }
    inputs::set_aside(cx, &run, &step.id)?;
    let failure = failure
        .reworded(format!("{failure} That happened {MAX_FAILURES} times, so its input was set aside."));
    notices::advise(cx, &step.id.0, Some(&run), &failure.message, failure.remedy())?;
    lifecycle::end_by(cx, &run, Completion::Failed, &failure)
}

/// Frees a mind whose step has overrun, whether or not its VM ever returns.
pub(crate) const OVERRUN: ItemKind = ItemKind {
    what: "end the overdue step",
    due: |cx, _| {
        cx.pick(&["state"], (StepState::Running,), usize::MAX, |step: &OpenStep| {
            Some((step.deadline + 1, step.id.0.clone()))
        })
    },
    perform: |cx, id| {
        let Some(step) = cx.row::<OpenStep>((id,))? else { return Ok(()) };
        cx.halt(Halt::Interrupt(step.token()));
        fail(cx, &step, &overran())
    },
};

fn overran() -> Failure {
    Failure::new(Code::Program, format!("A step took more than {} seconds.", DEADLINE_MS / 1000))
        .by(Origin::Program)
}

fn running(db: &Db, run: &Run) -> Result<Option<OpenStep>> {
    Ok(open(db, run)?.filter(|step| step.state == StepState::Running))
}

fn open(db: &Db, run: &Run) -> Result<Option<OpenStep>> {
    Ok(db.live(&["run"], (&run.id,))?.pop())
}

/// Writes nothing, so it works when nothing can be written.
pub(super) fn signal_running(cx: &Cx, run: &Run) -> Result<()> {
    if let Some(step) = running(cx, run)? {
        cx.halt(Halt::Interrupt(step.token()));
    }
    Ok(())
}

/// Takes the token from a run's running step, which is tried again when the run is next ready.
pub(super) fn interrupt(cx: &Cx, run: &Run) -> Result<()> {
    if let Some(step) = running(cx, run)? {
        cx.save(OpenStep { state: StepState::Due, ..step })?;
        runs::set_phase(cx, &run.id, Phase::Ready)?;
    }
    Ok(())
}

/// Called when a run ends.
pub(super) fn drop_open(cx: &Cx, run: &Run) -> Result<()> {
    signal_running(cx, run)?;
    open(cx, run)?.map_or(Ok(()), |step| cx.remove::<OpenStep>((step.id,)).map(drop))
}

pub(crate) fn recover(cx: &Cx) -> Result<()> {
    let runs = cx
        .live::<OpenStep>(&["state"], (StepState::Running,))?
        .into_iter()
        .filter_map(|step| runs::get(cx, &step.run).ok());
    runs.collect::<Vec<_>>().iter().try_for_each(|run| interrupt(cx, run))
}
