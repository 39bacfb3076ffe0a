//! Controls, budgets, grants, secrets and environments.

use kernel::authority::{Question, Right, Terms};
use kernel::capability::RenderIntent;
use kernel::control::ControlAction;
use kernel::isolation::{Environment, EnvironmentKind, Guarantee};
use kernel::run::Who;
use kernel::{ControlId, GrantId, Millis, OperationId, RunId, Scope, SecretId, Seq};

use crate::values;

values! {
    pub struct Control {
        pub id: ControlId,
        pub target: Scope,
        pub action: ControlAction,
        /// The owner may lift any control; an agent, only its own.
        pub source: Who,
        /// The grant that let an agent give it. The owner needs none.
        pub grant: Option<GrantId>,
        pub reason: Option<String>,
        pub requested: Millis,
        pub accepted: Millis,
        /// When the last of the work that it covers was seen to stop. A stop goes out before its commit, so
        /// this may come before `accepted`.
        pub stopped: Option<Millis>,
        /// When that work's reservations were settled and nothing of it was left.
        pub cleaned: Option<Millis>,
        pub lifted: Option<Millis>,
        /// The operations that have not stopped yet.
        pub running: Vec<OperationId>,
        /// The operations that nobody saw stop.
        pub unknown: Vec<OperationId>,
    }

    /// What an auditor has reported. It is a record, and has stopped nothing.
    pub struct Finding {
        pub target: Scope,
        pub text: String,
        pub suggests: Option<ControlAction>,
        pub by: Who,
        /// The auditor's.
        pub run: Option<RunId>,
        pub t: Millis,
        pub at: Seq,
    }

    pub struct BudgetsAnswer {
        /// The owner's date.
        pub day: String,
        pub resets: Millis,
        pub limits: Vec<Budget>,
    }

    pub struct Budget {
        pub scope: Scope,
        /// The setting that holds the limit.
        pub key: String,
        pub unit: Unit,
        pub limit: Option<i64>,
        pub used: i64,
        /// Held for the calls in flight.
        pub reserved: i64,
    }

    #[derive(Copy, Eq)]
    pub enum Unit {
        UsdMicros,
        Tokens,
        Calls,
        Operations,
        Runs,
    }

    #[derive(Copy, Eq)]
    pub enum GrantPreset {
        /// Reads the workspace freely, and asks before anything else.
        Cautious,
        /// Works in the workspace and reads the public web freely. Asks before it sends anything, and before
        /// a command uses the network.
        Standard,
        /// Asks only after it has read outside text.
        Trusting,
    }

    pub struct GrantsAnswer {
        /// The preset that was applied last.
        pub preset: Option<GrantPreset>,
        /// What that preset gave, and has been revoked since.
        pub revoked: Vec<Right>,
        pub grants: Vec<Grant>,
    }

    pub struct Grant {
        pub id: GrantId,
        pub terms: Terms,
        pub purpose: Option<String>,
        /// The preset that gave it.
        pub preset: Option<GrantPreset>,
        pub given_by: Who,
        pub given: Millis,
        /// For a delegate's, the grant that it is a part of. It is revoked with that one.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub parent: Option<GrantId>,
    }

    pub struct Approval {
        pub operation: OperationId,
        pub run: RunId,
        /// The runs that its run descends from.
        pub ancestors: Vec<RunId>,
        pub tool: String,
        pub render: RenderIntent,
        /// Exactly what will be done: the whole arguments, as JSON.
        pub arguments: String,
        pub questions: Vec<Question>,
        /// The whole address, if it asks because a marked conversation was not given it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub own_address: Option<String>,
        /// It makes or runs a schedule's check. Allowing it allows each later firing, until the check is changed.
        #[serde(default)]
        pub check: bool,
        pub t: Millis,
    }

    /// The one entrance that a token opens.
    #[derive(Copy, Eq)]
    pub enum TokenScope {
        /// `/v1`.
        Chat,
        A2a,
        Metrics,
    }

    pub struct Token {
        pub name: String,
        pub scope: TokenScope,
        /// The guest as whom it speaks. With none, the owner.
        pub person: Option<String>,
        /// The only agent that it reaches.
        pub agent: Option<String>,
        pub created: Millis,
    }

    pub struct SecretsAnswer {
        pub secrets: Vec<Secret>,
        /// The latest 100 uses, newest first.
        pub uses: Vec<SecretUse>,
    }

    pub struct Secret {
        pub id: SecretId,
        pub name: String,
        pub set: Millis,
        /// Where the owner signed in, if it is a sign-in's token.
        pub login: Option<crate::LoginTo>,
    }

    pub struct SecretUse {
        pub name: String,
        pub run: Option<RunId>,
        pub operation: OperationId,
        /// The capability that was given it.
        pub receiver: String,
        /// The origin that it went to, or `process`.
        pub target: String,
        pub t: Millis,
        pub at: Seq,
    }

    pub struct EnvironmentsAnswer {
        pub environments: Vec<Environment>,
        pub required: Vec<Guarantee>,
        /// Where a command would run now.
        pub chosen: Option<EnvironmentKind>,
        /// Why a command would be refused.
        pub refusal: Option<String>,
        pub remedy: Option<kernel::Remedy>,
    }
}

impl Approval {
    /// Exactly what will happen, with nothing cut. Every line of the arguments is marked off from ours.
    pub fn question(&self) -> String {
        let arguments: serde_json::Map<String, serde_json::Value> =
            serde_json::from_str(&self.arguments).unwrap_or_default();
        let mut text = format!("The agent asks to use {}:", self.tool);
        for (name, value) in arguments {
            let value = value.as_str().map_or_else(|| value.to_string(), Into::into);
            text += &format!("\n{name}: {value}").replace('\n', "\n  │ ");
        }
        for Question { need, marked } in &self.questions {
            let why = match (marked, need.right, &self.own_address) {
                (false, ..) => ", which your grants say to ask about.".into(),
                (true, Right::Fetch, Some(address)) => format!(
                    ", and this conversation has read outside text. Nobody gave it this address, which could carry away what it knows: {address}"
                ),
                (true, Right::Fetch | Right::Send, _) => {
                    ", and this conversation has read outside text. It would send words of its own to a site that you have not named.".into()
                }
                (true, ..) => ", and this conversation has read outside text, which may be what asks for this.".into(),
            };
            text += &format!("\nIt needs `{need}`{why}");
        }
        if self.check {
            text += "\nIf you allow it, this check runs at each firing without asking, until it is changed.";
        }
        text
    }
}
