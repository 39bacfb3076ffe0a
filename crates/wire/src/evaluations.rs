//! Evaluations: cases run on an agent as it is, and as it would be after a change.

use kernel::{AgentId, EvaluationId, Millis, RunId, TrialId, UsdMicros};

use crate::{Case, Cost, values};

values! {
    /// A candidate: one change to an agent.
    #[serde(deny_unknown_fields)]
    pub enum Change {
        /// The name of a configured model.
        Model(String),
        /// With no value, the agent's own override is removed.
        Setting { key: String, value: Option<serde_json::Value> },
        /// They replace the standing instructions.
        Instructions(String),
        /// Either the text of its SKILL.md, or the digest of a stored version.
        Skill { name: String, text: Option<String>, digest: Option<String> },
        /// An artifact that the agent has built.
        Program(kernel::ArtifactId),
        /// The text of a new memory of that kind.
        KnowHow(String),
    }

    /// Also the arguments of the capability `evaluate`.
    #[derive(Default)]
    #[serde(default, deny_unknown_fields)]
    pub struct NewEvaluation {
        pub cases: Vec<Case>,
        /// The agent's kept suites, by name. `everyday` and `always-on` come with Abide.
        pub suites: Vec<String>,
        pub candidate: Option<Change>,
        /// By default, whether there is a candidate. Without a comparison only the candidate runs or, with
        /// none, the agent as it is.
        pub compare: Option<bool>,
        /// The default is `evaluation.repeats` in a comparison, and 1 otherwise. In a comparison only the
        /// owner's counts.
        pub repeats: Option<u32>,
        /// The owner's, in place of `evaluation.margin`.
        pub margin: Option<u32>,
        /// The owner's, in place of `evaluation.confidence`.
        pub confidence: Option<u32>,
    }

    /// They are fixed before the first attempt.
    #[derive(Copy, Eq)]
    pub struct EvaluationRules {
        pub compare: bool,
        pub repeats: u32,
        /// The points of pass rate that a candidate may be worse by, for all that the evidence shows.
        pub margin: u32,
        /// In percent, for each side.
        pub confidence: u32,
    }

    /// From earlier attempts at the same cases or, where there are none, a guess from their size.
    pub struct EvaluationEstimate {
        pub rules: EvaluationRules,
        pub cases: u32,
        /// The cases that have had earlier attempts.
        pub measured: u32,
        pub attempts: u32,
        pub calls: u64,
        pub tokens: u64,
        /// Absent if a model has no known price.
        pub usd: Option<UsdMicros>,
        /// Tools that the cases name and the agent lacks. A condition on one of them can never be broken.
        pub unknown_tools: Vec<String>,
    }

    pub struct Evaluation {
        pub id: EvaluationId,
        pub agent: AgentId,
        /// The run that asked for it, and pays for it.
        pub run: RunId,
        pub by_owner: bool,
        pub started: Millis,
        pub change: Option<Change>,
        pub suites: Vec<String>,
        pub rules: EvaluationRules,
        /// The attempts that have been judged, and how many there are to be.
        pub done: u32,
        pub total: u32,
        /// Absent while it runs.
        pub conclusion: Option<Conclusion>,
        /// Absent without a comparison.
        pub baseline: Option<Score>,
        pub candidate: Score,
        /// A list of evaluations leaves them out.
        pub cases: Vec<CaseResult>,
        /// When its change was adopted, unless that has been undone.
        pub adopted: Option<Millis>,
        /// The change as a unified diff: from what the agent has now or, once it is adopted, from what it replaced. A list leaves it out.
        pub diff: Option<String>,
        /// What `undo_change` takes, while the adoption stands. A program is rolled back instead.
        pub undo: Option<kernel::Seq>,
    }

    pub struct Conclusion {
        /// Without a comparison, `meets` means that every attempt passed, and `regressed` that one failed.
        pub verdict: EvaluationVerdict,
        pub reason: String,
        /// The candidate's pass rate less the baseline's, in points.
        pub difference: Option<Interval>,
    }

    #[derive(Copy, Eq)]
    pub enum EvaluationVerdict {
        Meets,
        Regressed,
        InsufficientEvidence,
        /// It says nothing about the candidate.
        Invalid,
    }

    #[derive(Copy)]
    pub struct Interval {
        pub low: f64,
        pub observed: f64,
        pub high: f64,
    }

    #[derive(Default)]
    pub struct Score {
        pub passed: u32,
        /// Without those that a fault spoiled.
        pub attempts: u32,
        pub cost: Cost,
        /// Real time, over all attempts.
        pub took_ms: u64,
    }

    pub struct CaseResult {
        pub name: String,
        /// Absent for a case that was given with the request.
        pub suite: Option<String>,
        pub baseline: Vec<CaseAttempt>,
        pub candidate: Vec<CaseAttempt>,
    }

    #[derive(Default)]
    pub struct CaseAttempt {
        /// From 0. A pair has the same.
        pub repeat: u32,
        pub passed: bool,
        /// Why no outcome held.
        pub failures: Vec<String>,
        /// The conditions that it broke.
        pub broken: Vec<String>,
        /// What kept it from counting, such as a provider that was down.
        pub fault: Option<String>,
        /// A model's judgement decided it.
        pub model_labelled: bool,
        /// The start of its last output.
        pub reply: Option<String>,
        pub cost: Cost,
        pub took_ms: u64,
        /// For each case, the trials of the first pair with a failure are left for a week.
        pub trial: Option<TrialId>,
        /// The last run that the case began there.
        pub run: Option<RunId>,
    }
}
