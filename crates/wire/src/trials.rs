//! Trials: copies of an agent that touch nothing real.

use kernel::{AgentId, EvaluationId, Millis, RunId, TrialId};

use crate::{Change, Cost, Fixture, Substitute, values};

values! {
    #[derive(Default)]
    #[serde(default, deny_unknown_fields)]
    pub struct NewTrial {
        pub name: Option<String>,
        pub agent: Option<String>,
        pub start: Fixture,
        /// What differs from the agent.
        pub change: Option<Change>,
    }

    /// With no change, no substitute and no turn, it is a replay, which calls no model.
    #[serde(deny_unknown_fields)]
    pub struct NewReplay {
        pub run: RunId,
        /// From this turn of the run on, a model is called again. With `change` or `instead`, the default is 1.
        pub from_turn: Option<u32>,
        pub change: Option<Change>,
        /// What the model does at that turn, in place of what it did.
        pub instead: Option<OtherAction>,
        /// From that turn on, these come before the recorded results.
        #[serde(default)]
        pub substitutes: Vec<Substitute>,
    }

    pub enum OtherAction {
        Say(String),
        Call { tool: String, args: serde_json::Value },
    }

    pub struct Trial {
        pub id: TrialId,
        pub name: String,
        pub kind: TrialKind,
        /// The real agent that it was made from.
        pub agent: AgentId,
        pub created: Millis,
        /// Its own clock, as it stood when it last paused.
        pub now: Millis,
        /// When it is deleted. Absent once it is kept.
        pub expires: Option<Millis>,
        /// The real run that drives it and pays for its model calls. With none, it is paused.
        pub running: Option<RunId>,
        /// For an attempt at a case.
        pub evaluation: Option<EvaluationId>,
        pub replay: Option<ReplayReport>,
    }

    #[derive(Copy, Eq)]
    pub enum TrialKind {
        /// The owner made it, to try things in.
        Sandbox,
        /// Every answer came from the record.
        Replay,
        /// A model was called again.
        ReEvaluation,
        /// An action or a result was changed.
        Counterfactual,
        /// One attempt at a case.
        Case,
    }

    pub struct ReplayReport {
        /// The real run.
        pub original: RunId,
        /// The run in the trial.
        pub run: RunId,
        pub from_turn: Option<u32>,
        /// Absent if it still waits for something.
        pub completion: Option<kernel::run::Completion>,
        pub reply: Option<String>,
        pub same_reply: bool,
        /// The calls of models and tools that the record answered.
        pub replayed: u32,
        /// The real calls of models.
        pub model_calls: u32,
        /// What the record could not answer, and what was not as it had been.
        pub not_covered: Vec<String>,
    }

    pub struct TrialDetail {
        pub trial: Trial,
        /// When something next happens by itself, on its own clock.
        pub next: Option<Millis>,
        /// The newest 200 that its sink has taken, oldest first.
        pub outputs: Vec<TrialOutput>,
        /// In a replay this is what the recorded calls had cost.
        pub cost: Cost,
        pub capabilities: Vec<TrialCapability>,
    }

    /// It has reached nobody.
    pub struct TrialOutput {
        /// Its line in the trial's ledger.
        pub at: kernel::Seq,
        pub t: Millis,
        pub run: RunId,
        /// Absent for a reply.
        pub tool: Option<String>,
        pub text: String,
    }

    pub struct TrialCapability {
        pub name: String,
        pub mode: CapabilityMode,
    }

    #[derive(Copy, Eq)]
    pub enum CapabilityMode {
        /// It works, on the trial's own files and store.
        Real,
        Substituted,
        Unsupported,
    }

    /// A run of the real home or, with `trial`, of that trial.
    #[serde(deny_unknown_fields)]
    pub struct RunAt {
        pub trial: Option<TrialId>,
        pub run: RunId,
    }

    /// Two runs, side by side. Ids and times of day are not counted as differences.
    pub struct Difference {
        pub a: Vec<Moment>,
        pub b: Vec<Moment>,
        /// The index of the first moment at which they differ, or at which one has ended. Absent if they agree.
        pub first: Option<u32>,
    }

    pub struct Moment {
        /// The turn of its run; 0 before the first.
        pub turn: u32,
        pub kind: MomentKind,
        /// Its first 2,000 characters.
        pub text: String,
    }

    #[derive(Copy, Eq)]
    pub enum MomentKind {
        /// The task, a steer or a signal.
        Heard,
        /// A model's words.
        Said,
        /// A tool's name and arguments.
        Called,
        Result,
        Ended,
    }
}
