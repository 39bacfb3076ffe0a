//! What cures a failure, as data. A message says what has happened, and names no command and no page. Whoever shows it
//! adds the cure in the reader's own terms: a button, a command, or one of the sentences here.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::authority::Need;
use crate::{ArtifactId, ControlId, GitOid, OperationId, RunId, Scope, Seq, SourceId};

/// What the owner can do about it. Later releases may add remedies. An `agent` is a name, and a model with no `name` is
/// one that has not been added.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[rustfmt::skip]
pub enum Remedy {
    See(Things),

    AddModel,
    ChooseModel,
    /// Its address, its id or its key.
    EditModel { name: Option<String> },
    /// How it is called: its output cap, or whether it sees images.
    TuneModel { name: Option<String> },
    TestModel { name: Option<String> },
    PullModel { model: Option<String> },
    PriceModel { name: String },
    SearchByMeaning,

    SetSecret { name: String },
    RevokeSecret { name: String },
    
    SignInToServer { label: String },
    SignInToVendor { preset: String },

    /// `whose` is the name of the agent or the mind that `scope` is.
    RaiseBudget { key: String, scope: Scope, whose: Option<String> },
    ChangeSetting { key: String, value: Option<String> },
    Lift { control: ControlId },
    /// With no `holder`, to every agent.
    Grant { need: Need, holder: Option<Scope> },
    Trust { agent: String, artifact: ArtifactId, need: Need },

    OpenRun { run: RunId },
    StopRun { run: RunId },
    /// Say whether it took effect.
    Settle { operation: OperationId },
    ResumeSource { source: SourceId },

    StartChannel { name: String },
    PairAccount { channel: Option<String> },

    InstallSkill,
    OpenSkill { name: String },
    AuditSkill { name: String },
    AnswerServer { question: Seq },
    ReviewInstructions,

    RestoreCheckpoint { oid: GitOid },
    UndoCheckpoint { oid: GitOid },

    GiveProgram { agent: String },
    AdoptProgram { agent: String, artifact: ArtifactId },
    RollBackProgram { agent: String },
    MigrateProgram { agent: String },

    RestoreBackup,
    Verify,
}

/// What there is a list of.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Things {
    Agents,
    Approvals,
    Changes,
    Channels,
    Checkpoints,
    Controls,
    Conversations,
    Effects,
    Environments,
    Evaluations,
    Grants,
    Held,
    Materials,
    Models,
    Notices,
    People,
    Plans,
    Presets,
    Programs,
    Promises,
    Providers,
    Runs,
    Schedules,
    Servers,
    Settings,
    Skills,
    State,
    Suites,
    Tokens,
    Tools,
    Trials,
}

impl Remedy {
    /// What a model reads after the message. It has no page and no terminal, so all it can do is ask.
    pub fn for_model(&self) -> Option<String> {
        self.deed().map(|deed| format!("If it is needed, ask the owner to {deed}."))
    }

    /// What the owner reads after the message where there are only words, as in a chat service.
    pub fn in_words(&self) -> Option<String> {
        self.deed().map(|deed| format!("In the workbench you can {deed}."))
    }

    /// An adapter knows a model's address, and not what the owner calls it.
    pub fn name_model(&mut self, model: &str) {
        if let Self::EditModel { name } | Self::TuneModel { name } | Self::TestModel { name } = self {
            name.get_or_insert_with(|| model.into());
        }
    }

    /// Nothing where there is only something to look at.
    fn deed(&self) -> Option<String> {
        let model =
            |name: &Option<String>| name.as_ref().map_or("the model".into(), |it| format!("the model {it}"));
        Some(match self {
            Self::See(_) | Self::OpenRun { .. } | Self::OpenSkill { .. } => return None,
            Self::AddModel => "add a model".into(),
            Self::ChooseModel => "choose another model".into(),
            Self::EditModel { name } | Self::TuneModel { name } => format!("edit {}", model(name)),
            Self::TestModel { name } => format!("test {}", model(name)),
            Self::PullModel { model } => format!("download {}", model.as_deref().unwrap_or("the model")),
            Self::PriceModel { name } => format!("set the price of {name}"),
            Self::SearchByMeaning => "turn on search by meaning".into(),
            Self::SetSecret { name } => format!("enter the secret {name}"),
            Self::RevokeSecret { name } => format!("revoke the secret {name}"),
            Self::SignInToServer { label: to } | Self::SignInToVendor { preset: to } => {
                format!("sign in to {to}")
            }

            Self::RaiseBudget { .. } => "raise that limit".into(),
            Self::ChangeSetting { key, value: None } => format!("change the setting {key}"),
            Self::ChangeSetting { key, value: Some(value) } => format!("set {key} to {value}"),
            Self::Lift { .. } => "lift it".into(),
            Self::Grant { need, .. } => format!("grant `{need}`"),
            Self::Trust { need, .. } => format!("trust the program with `{need}`"),
            Self::StopRun { .. } => "stop that run".into(),
            Self::Settle { .. } => "say whether it took effect".into(),
            Self::ResumeSource { .. } => "resume it".into(),
            Self::StartChannel { name } => format!("start the channel {name}"),
            Self::PairAccount { .. } => "pair an account".into(),
            Self::InstallSkill => "install the skill".into(),
            Self::AuditSkill { name } => format!("audit the skill {name}"),
            Self::AnswerServer { .. } => "answer the server".into(),
            Self::ReviewInstructions => "review the change".into(),
            Self::RestoreCheckpoint { .. } => "put the files back as they were".into(),
            Self::UndoCheckpoint { .. } => "undo that change".into(),
            Self::GiveProgram { agent } => format!("give {agent} a program"),
            Self::AdoptProgram { agent, .. } => format!("adopt the program for {agent}"),
            Self::RollBackProgram { agent } => format!("roll back the program of {agent}"),
            Self::MigrateProgram { agent } => format!("update the programs of {agent}"),
            Self::RestoreBackup => "restore a backup".into(),
            Self::Verify => "verify the ledger".into(),
        })
    }
}

/// The host's words with their remedy, for an owner who has only words.
pub fn in_words(text: &str, remedy: Option<&Remedy>) -> String {
    remedy.and_then(Remedy::in_words).map_or_else(|| text.into(), |cure| format!("{text}\n{cure}"))
}

/// The host's words with their remedy, for a model.
pub fn for_model(text: &str, remedy: Option<&Remedy>) -> String {
    remedy.and_then(Remedy::for_model).map_or_else(|| text.into(), |cure| format!("{text} {cure}"))
}
