//! A run, read as turns.

use kernel::authority::{Decision, Question};
use kernel::capability::{Effect, RenderIntent};
use kernel::control::ControlAction;
use kernel::isolation::EnvironmentKind;
use kernel::model::{Effort, Stop};
use kernel::record::Reuse;
use kernel::run::{Completion, FrozenNames, Purpose, Speaker, Timing, Who};
use kernel::team::{HandbackNote, Landing, ReplyEnd, RunPolicy, SignalKind};
use kernel::{
    Code, ControlId, ConversationId, Failure, GitOid, Locator, Millis, OperationId, Remedy, RunId, Seq,
    UsdMicros,
};

use crate::values;

values! {
    pub struct RoundsAnswer {
        pub run: RunId,
        /// Absent only when its line cannot be read, which a note in `prelude` then says.
        pub opening: Option<Opening>,
        pub prelude: Prelude,
        pub turns: Vec<Turn>,
        /// The run's first checkpoint.
        pub opened_at: Option<GitOid>,
        /// The name of a delegate's own worktree.
        pub worktree: Option<String>,
        pub closing: Option<Closing>,
        /// A mute holds now, so a client shows nobody what the turns have `said`.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub muted: bool,
        /// The cursor for the turns before these, if there are any.
        pub before: Option<u32>,
        /// The answer holds every line up to this one. Watch from here to miss nothing.
        pub head: Seq,
    }

    pub struct Opening {
        pub task: String,
        pub t: Millis,
        pub conversation: ConversationId,
        /// The run that delegated this one, or whose signal started it.
        pub parent: Option<RunId>,
        pub dispatched_by: Option<Who>,
        /// The name of the person who asked, if it was not the owner.
        pub guest: Option<String>,
        /// Present for a delegate.
        pub policy: Option<RunPolicy>,
        pub effort: Option<Effort>,
        pub names: Option<FrozenNames>,
    }

    /// What happened before the first turn.
    #[derive(Default)]
    pub struct Prelude {
        pub calls: Vec<Call>,
        pub notes: Vec<Note>,
    }

    pub struct Closing {
        pub completion: Completion,
        pub t: Millis,
        pub at: Seq,
        /// The last output that was delivered.
        pub reply: Option<String>,
        /// Why it did not end as done.
        pub reason: Option<String>,
        /// The code of the failure that ended it, if one did.
        pub code: Option<Code>,
        pub remedy: Option<Remedy>,
    }

    /// One model call, with the tool calls and notes that follow it.
    pub struct Turn {
        pub number: u32,
        pub opened: Seq,
        pub t: Millis,
        pub timing: Timing,
        pub operation: Option<OperationId>,
        pub purpose: Purpose,
        /// The model that the last attempt went to.
        pub model: Option<String>,
        /// The model that the vendor says answered.
        pub answered_by: Option<String>,
        pub first_at: Option<Millis>,
        /// When the call ended, well or badly.
        pub returned: Option<Millis>,
        pub said: Option<String>,
        pub thought: Option<String>,
        /// For all its attempts. Absent when the model has no known price.
        pub spent: Option<UsdMicros>,
        /// An attempt reported no usage, and was charged by an estimate.
        pub estimated: bool,
        pub used: Option<Used>,
        pub stopped: Option<Stop>,
        pub calls: Vec<Call>,
        pub notes: Vec<Note>,
    }

    /// A cache count is absent when it was not reported, and 0 when it was reported as 0.
    pub struct Used {
        /// With the cached input.
        pub input: u64,
        pub output: u64,
        pub cached: Option<u64>,
        pub cache_write: Option<u64>,
        pub first_us: Option<u64>,
        pub took_us: Option<u64>,
    }

    pub struct Call {
        pub operation: OperationId,
        pub tool: String,
        pub subject: Option<String>,
        pub arguments: Option<Output>,
        /// The whole arguments, as JSON.
        pub arguments_at: Locator,
        pub outcome: Outcome,
        pub code: Option<Code>,
        pub remedy: Option<Remedy>,
        pub at: Seq,
        pub output: Option<Output>,
        /// All that the caller was given.
        pub output_at: Option<Locator>,
        /// When it entered or, until then, when it was asked for.
        pub called: Millis,
        pub answered: Option<Millis>,
        pub took_us: Option<u64>,
        pub timing: Timing,
        pub effect: Option<Effect>,
        pub render: RenderIntent,
        pub exit_code: Option<i32>,
        pub environment: Option<EnvironmentKind>,
        pub reuse: Option<Reuse>,
        /// Where a signal went.
        pub landing: Option<Landing>,
    }

    #[derive(Copy, Eq)]
    pub enum Outcome {
        Waiting,
        Answered,
        Failed,
    }

    /// The start of a text: at most 12 lines and 2 KiB.
    pub struct Output {
        pub head: String,
        /// The lines that are left out, in whole or in part.
        pub cut: u32,
        /// The untouched original, if the result was shortened.
        pub pinned: Option<Locator>,
    }

    pub struct ReplyEnded {
        pub by: ReplyEnd,
        pub t: Millis,
    }

    /// Later releases may add kinds of note.
    pub enum Note {
        /// A failed attempt at a model call, or a failed step of the program.
        Refused { error: Failure, retry_at: Option<Millis>, at: Seq },
        /// The run waited for the owner's approval.
        Waiting {
            operation: OperationId,
            questions: Vec<Question>,
            t: Millis,
            answered: Option<Millis>,
            decision: Option<Decision>,
            at: Seq,
        },
        /// A steer or a signal.
        Arrived {
            from: Option<String>,
            said: Option<String>,
            by: Speaker,
            t: Millis,
            /// Present for a signal, with the sender's run.
            kind: Option<SignalKind>,
            session: Option<RunId>,
            handback: Option<HandbackNote>,
            at: Seq,
        },
        AwaitingReply { on: String, until: Millis, t: Millis, ended: Option<ReplyEnded>, at: Seq },
        Checkpointed { oid: GitOid, at: Seq },
        /// Changes that the run's policy kept from landing.
        Discarded { count: u32, at: Seq },
        /// What a search returned to its caller.
        Found { operation: OperationId, found: crate::Found, at: Seq },
        /// Which hits of that search went to the model, each as its source and fragment.
        Given { operation: OperationId, hits: Vec<(String, u32)>, at: Seq },
        /// Some of this run's text has been erased, and reads `[erased]`.
        Erased { at: Seq },
        /// How much of the turn's speech a client has played.
        Played { ms: u32, whole: bool, at: Seq },
        /// The run has read outside text from here on: an operation's result or, with none, an event.
        Marked { operation: Option<OperationId>, at: Seq },
        Controlled { control: ControlId, action: ControlAction, by: Who, t: Millis, at: Seq },
        /// The host's own words to the person. While it is `waiting` for a model, they may want to stop the run.
        Remark { text: String, waiting: bool, remedy: Option<Remedy>, at: Seq },
        /// An output was not delivered, because of a mute.
        Withheld { control: ControlId, at: Seq },
        /// Why the program decided as it did in a step.
        Decided { text: String, at: Seq },
        /// The agent has refused the request. Its reply says why.
        Declined { at: Seq },
        Unreadable { cause: String, at: Seq },
    }
}

impl Closing {
    /// Why it did not end as done.
    pub fn failure(&self) -> Failure {
        let plain = || format!("The run ended as {}.", kernel::name_of(&self.completion));
        Failure::new(Code::Failed, self.reason.clone().unwrap_or_else(plain)).cured_by(self.remedy.clone())
    }
}
