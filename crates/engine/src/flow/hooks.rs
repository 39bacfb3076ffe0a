//! What features are told and asked as runs, steps and operations go their way. Handlers run in the order of their
//! registration, in the same transaction.

use kernel::capability::{ToolOutput, Traits};
use kernel::executor::Route;
use kernel::model::Part;
use kernel::program::{Assertion, Context, EventContext, Outcome, Situation, StateChange};
use kernel::record::RunStarted;
use store::prelude::*;

use super::enter::Entered;
use super::lifecycle::Ending;
use crate::policy::catalogue::Planned;
use crate::state::operations::{ModelPlan, Operation};
use crate::state::runs::Run;
use crate::{Cx, Dispatch, Facts, ProgramRef, ToolJob};

crate::hooks! {
    /// The host starts, and has accounted for the work that was in flight.
    pub Recovered: fn(&Cx) -> Result<()>;
    pub ClockSetBack: fn(&Cx) -> Result<()>;
    /// The last thing in each transaction.
    pub Committing: fn(&Cx) -> Result<()>;
    /// An agent or a mind goes.
    pub Removing: fn(&Cx, &Scope) -> Result<()>;
    pub SecretRevoked: fn(&Cx, &str) -> Result<()>;
    /// The object of a grant of that right, as its feature spells it.
    pub Objects: (Right, fn(&Cx, &str) -> Result<String>);
    /// A control has been lifted.
    pub Lifted: fn(&Cx) -> Result<()>;

    /// Before the run's first line.
    pub RunStarting: fn(&Cx, &Run, &mut RunStarted) -> Result<()>;
    /// A run with a program has had its first input.
    pub RunBegan: fn(&Cx, &Run) -> Result<()>;
    /// The run takes its work on.
    pub Accepting: fn(&Cx, &Run) -> Result<()>;
    /// Something is said in its conversation, by the person of that name or else by the agent.
    pub Spoken: fn(&Cx, &Run, Option<&str>, &Locator) -> Result<()>;
    /// It is about to be given a message.
    pub Steered: fn(&Cx, &Run, Speaker) -> Result<()>;
    /// What held or interrupted it may be gone.
    pub Resumed: fn(&Cx, &Run) -> Result<()>;
    /// Whether an output says only what the person has been told, so that it is kept back.
    pub Repeats: fn(&Cx, &Run, &Locator) -> Result<bool>;
    /// Whether the handler has taken an output on, and recorded that.
    pub Delivering: fn(&Cx, &Run, &Locator) -> Result<bool>;
    /// The host has words for the person who waits, who may want to stop it if the flag is set.
    pub Remarking: fn(&Cx, &Run, &str, bool) -> Result<()>;
    /// Its program is done. A handler may refuse that, or say that it will end the run itself.
    pub Finishing: fn(&Cx, &Run) -> Result<bool>;
    /// Before its last line, with the reason.
    pub RunEnding: fn(&Cx, &Run, (Option<&str>, Option<&kernel::Remedy>)) -> Result<()>;
    pub RunEnded: fn(&Cx, &Run, &Ending) -> Result<()>;

    /// What its next step runs if not the default program, with that program's revision and settings.
    pub Programs: fn(&Cx, &Run) -> Result<Option<(ProgramRef, String, Value)>>;
    pub Briefing: fn(&Cx, &Run, &mut Context) -> Result<()>;
    pub Situating: fn(&Cx, &Run, &mut Situation) -> Result<()>;
    /// The event at that line, as a program is given it.
    pub Events: fn(&Db, Seq) -> Result<EventContext>;
    /// Refuses what a step would save.
    pub Saving: fn(&Cx, &Run, &StateChange) -> Result<()>;
    /// Keeps what a step asserts, or refuses the step.
    pub Asserting: fn(&Cx, &Run, &Assertion) -> Result<()>;
    /// A step of that revision commits.
    pub Stepped: fn(&Cx, &Run, &str) -> Result<()>;
    /// A step has failed as often as it may. Whether another program takes the run over.
    pub StepGivenUp: fn(&Cx, &Run, &str, &Failure) -> Result<bool>;

    /// The text of a prompt's `found` block. The list holds what its earlier ones have given.
    pub Finds: fn(&Cx, &Run, &OperationId, &mut Vec<String>) -> Result<Option<String>>;
    /// Adds to a call's arguments what is not the caller's to choose.
    pub Completing: fn(&Cx, &Run, Traits, &mut Value) -> Result<()>;
    /// After the tool's own planner.
    pub Planning: fn(&Cx, &Run, &mut Planned) -> Result<()>;
    pub Admitted: fn(&Cx, &Operation) -> Result<()>;
    /// Brings up to date what the gate is about to read.
    pub Gating: fn(&Cx, &Run, &Operation) -> Result<()>;
    /// The owner is to be asked.
    pub Asking: fn(&Cx, &wire::Approval) -> Result<()>;
    /// Adds to what the owner is shown of an operation that waits for approval.
    pub Showing: fn(&Db, &Facts, &Operation, &mut wire::Approval) -> Result<()>;
    /// The gate has let it pass.
    pub Entering: fn(&Cx, &Run, &Operation) -> Result<()>;
    pub Equipping: fn(&Cx, &Entered, &mut ToolJob) -> Result<()>;
    /// Asked of each operation that is dispatched, unless its run is muted.
    pub WhoWaits: fn(&Cx, &Run, &Operation) -> Result<Option<crate::Waiting>>;
    /// A model call is about to be dispatched.
    pub Calling: fn(&Cx, &Run, &ModelPlan, &mut Dispatch) -> Result<()>;
    /// Before a reply is filed. The flag says whether it is still wanted.
    pub Replied: fn(&Cx, &Run, &ModelPlan, &mut Vec<Part>, bool) -> Result<()>;
    /// Makes a call's result of what its worker has brought.
    pub Filing: fn(&Cx, &Run, &Operation, &Result<ToolOutput>) -> Result<Option<Result<ToolOutput>>>;
    /// Whether a message that is sent to that chat again arrives only once.
    pub DropsRepeats: fn(&Cx, &Route) -> Result<bool>;
    /// An attempt at a call has ended so, and there will be another.
    pub Retrying: fn(&Cx, &Run, &Operation, &Failure) -> Result<()>;
    /// With the line that records the result.
    pub Succeeded: fn(&Cx, &Run, &Operation, &ToolOutput, Seq) -> Result<()>;
    /// The same, however it has ended.
    pub Settling: fn(&Cx, &Run, &Operation, Seq) -> Result<()>;
    /// Whether the handler has dealt with a result that no program is given.
    pub Answered: fn(&Cx, &Run, &Operation, &Outcome) -> Result<bool>;
}
