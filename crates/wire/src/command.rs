//! What a client may ask the host to do.

use kernel::authority::{Decision, Terms};
use kernel::control::ControlAction;
use kernel::event::Trigger;
use kernel::model::{Api, ToolStyle};
use kernel::price::Price;
use kernel::{
    ConcernId, ControlId, ConversationId, EpisodeId, GitOid, GrantId, OperationId, Scope, SourceId,
    SubscriptionId,
};
use serde_json::Value;

use crate::{GrantPreset, NewChannel, values};

values! {
    pub enum LoginTo {
        /// Its label.
        Server(String),
        /// The name of its preset.
        Vendor(String),
    }

    #[serde(deny_unknown_fields)]
    pub struct NewLogin {
        pub to: LoginTo,
        /// The browser is sent back to this port on its own machine, at a path under `/auth/callback`.
        pub port: u16,
        /// For a vendor, the address of its API. The default is the preset's.
        pub url: Option<String>,
        /// For a server, a client that the owner has registered there, or the URL of a client's metadata document.
        pub client_id: Option<String>,
        pub client_secret: Option<String>,
    }

    /// An `agent` is a name or an id, and defaults to the home's first agent. Where a mind will do, it may be
    /// that mind's address, `AGENT/MIND`.
    #[serde(deny_unknown_fields)]
    pub enum Command {
        /// A message, in a new conversation unless one is named. It steers that conversation's active run,
        /// if there is one. Each image is a file's bytes in base64. Answers `started`.
        Say { text: String, images: Option<Vec<String>>, conversation: Option<ConversationId>, agent: Option<String> },
        /// Gives a conversation a folder or a model of its own, for its later runs. The model `default` is its agent's.
        /// With no conversation, it begins one. Answers `conversation`.
        SetConversation { conversation: Option<ConversationId>, agent: Option<String>, workspace: Option<String>, model: Option<String> },
        /// Changes what is given. With an empty title, it has that of its first message again.
        LabelConversation { conversation: ConversationId, title: Option<String>, pinned: Option<bool> },
        /// Takes back the message that began a run, with all that followed it, and sends `text` or else the same again.
        /// What those runs did stays done, and the model is told of it. Answers `started`.
        Resend { run: kernel::RunId, text: Option<String> },
        /// Interrupts what a run is doing, so that it reads at once the messages that have steered it.
        ReadNow { run: kernel::RunId },
        /// `audio` is a file's bytes in base64. Answers `started`. That run's reply is the transcript, with a
        /// last line that names its source, and is meant for `say`.
        Transcribe { audio: String, agent: Option<String> },
        /// Answers `started`. Each turn of that run is a piece of the speech, and says `[audio LOCATOR]`.
        Speak { text: String, agent: Option<String> },
        /// Records how much of one piece of speech was heard.
        Played { operation: OperationId, ms: u32, whole: bool },
        /// Answers `started`.
        Compact { conversation: ConversationId },
        /// Answers `control`.
        Control { target: Scope, action: ControlAction, reason: Option<String> },
        /// Aborts every run, and blocks the home until that block is lifted. Answers `control`.
        StopEverything,
        Lift { control: ControlId },
        Decide { operation: OperationId, decision: Decision },
        DismissNotice { notice: i64 },

        /// With a name such as `ada/scout`, a mind of that agent. With a `description`, the agent has no program
        /// until a birth that is undertaken has written one, from that and from the agent's materials.
        CreateAgent { name: String, instructions: Option<String>, public_instructions: Option<String>, workspace: Option<String>, description: Option<String> },
        /// Starts a birth, a migration, a repair or a study, or joins the one that goes on. With `review`, the
        /// program that it comes to is left for the owner to adopt. Answers `started`.
        Undertake { agent: Option<String>, kind: kernel::growth::UndertakingKind, review: Option<bool> },
        /// Gives an agent that has not been born the default program, with its description as instructions.
        ForgoBirth { agent: String },
        /// Undoes what learning has adopted, or you have from an evaluation. For a program it answers `started`.
        UndoChange { change: kernel::Seq },
        /// Stops its work, and takes its schedules, promises, grants and settings away. Its runs, memories and files stay.
        RemoveAgent { agent: String },
        /// Makes a workspace as it was at a checkpoint. `from` is that of a `preview` which the owner has confirmed. With
        /// none, files that hold the owner's own later work stay as they are. Answers `started`.
        RestoreCheckpoint { oid: GitOid, from: Option<GitOid> },
        /// Reverses one change of an agent's, and keeps later work. Answers `started`.
        UndoCheckpoint { oid: GitOid },
        /// The same for all that a run has changed.
        UndoRun { run: kernel::RunId },
        /// Takes a file, or all in a folder, as your own: it marks no conversation, and instructions in it hold. With a
        /// `revision` from the query `held_instructions`, only if they are still those.
        Accept { path: String, revision: Option<String> },
        /// Changes the values that are given. Where a guest has spoken, a prompt has only the `public_instructions`.
        SetAgent { agent: Option<String>, name: Option<String>, instructions: Option<String>, public_instructions: Option<String>, workspace: Option<String> },
        /// Answers `started`. The query `build` then has its report.
        BuildProgram(crate::NewBuild),
        /// From the next call on. A mind can have a `main` of its own. Answers `started`.
        AdoptProgram { agent: Option<String>, artifact: kernel::ArtifactId },
        /// Undoes the latest adoption, or the latest of that name. Answers `started`.
        RollbackProgram { agent: Option<String>, name: Option<String> },
        /// Its state stays. Answers `started`.
        RemoveProgram { agent: Option<String>, name: String },
        /// A managed function or a blueprint; `ID@ARTIFACT` tries one that is not adopted. A form gives the
        /// `revision` that it was made for, and is refused if that has been replaced. Answers `started`.
        CallFunction { agent: Option<String>, name: String, args: Value, revision: Option<kernel::ArtifactId> },
        /// Lets an artifact use a secret, or a provider the network. With `policy`, each later artifact that
        /// the owner builds under its name may too.
        TrustArtifact { agent: Option<String>, artifact: kernel::ArtifactId, need: kernel::authority::Need, trusted: bool, policy: Option<bool> },
        /// With no value, it is cleared. The default `owner` is the agent, or its lead mind.
        SetState { agent: Option<String>, key: String, owner: Option<String>, value: Option<Value>, version: Option<u32> },

        /// Adds a model, or replaces the one of that name. The first model becomes the selected one.
        SetModel(NewModel),
        RemoveModel { name: String },
        /// Makes a few small calls, and gives the model the tool style that works. Answers `started`.
        TestModel { name: Option<String> },
        /// Downloads a model for the local engine, adds it and selects it. With no name, the best that this
        /// machine can hold. Answers `started`.
        PullModel { model: Option<String> },
        /// With no price, the model goes back to the price tables.
        /// Asks a server which models it has. It takes a preset or an address with a key, or the name of a model there.
        ListServedModels(NewModel),
        SetPrice { name: String, price: Option<Price> },
        /// `json` is the text of LiteLLM's price file. Answers `imported`.
        ImportPrices { json: String },

        /// With no value, the override is removed. A string is read as the setting's type, as a person would type it.
        SetSetting { key: String, value: Option<Value>, scope: Option<Scope> },
        /// All of the file applies, or none of it. Answers `imported`.
        ImportSettings { toml: String },

        /// Answers `granted`.
        Grant { terms: Terms, purpose: Option<String> },
        RevokeGrant { grant: GrantId },
        /// Replaces the grants that the last preset gave. Other grants stay.
        ApplyPreset { preset: GrantPreset },

        /// Carries a command out only if the thing still has that revision, which the query `revision` gives. With none, only
        /// if there is no such thing. Otherwise it is `E_CONFLICT`.
        IfUnchanged { thing: crate::Thing, revision: Option<String>, command: Box<Command> },

        /// Sets or replaces a secret.
        SetSecret { name: String, value: String },
        /// Removes a secret, and the grants that name it.
        RevokeSecret { name: String },
        /// A link at which the value can be entered once. Answers `link`.
        SecretLink { name: String },
        /// Begins the owner's sign-in at an MCP server or a vendor. Answers `link`, which the owner opens in a browser.
        BeginLogin(NewLogin),
        /// `address` is where that browser was sent at the end. With `E_INVALID` the sign-in still waits for the right one.
        FinishLogin { to: LoginTo, address: String },
        /// A link that signs a browser in once. Answers `link`.
        SignInLink,
        /// A token that opens one entrance. One for `a2a` always speaks as a guest, to one agent. Answers `token`.
        CreateToken { name: String, scope: crate::TokenScope, person: Option<String>, agent: Option<String> },
        RevokeToken { name: String },

        /// Its events wake the conversation that is named, or a new one of `agent`. With `call`, each calls that
        /// function or blueprint instead, with its payload if that is a JSON object. Answers `source`.
        AddSource { trigger: Trigger, task: String, conversation: Option<ConversationId>, agent: Option<String>, paused: Option<bool>, call: Option<String> },
        /// Changes the values that are given. Answers `source`.
        ChangeSource { source: SourceId, trigger: Option<Trigger>, task: Option<String>, paused: Option<bool> },
        /// Fires an alarm now instead of later, or a schedule besides its own times.
        FireSource { source: SourceId },
        RemoveSource { source: SourceId },
        /// Answers `source`.
        Subscribe { source: SourceId, conversation: Option<ConversationId>, kind: Option<String>, matching: Option<String> },
        Unsubscribe { subscription: SubscriptionId },
        /// Gives the episode up, with its alarms. That is not success.
        WithdrawEpisode { episode: EpisodeId, reason: Option<String> },
        DropConcern { concern: ConcernId },

        /// The public key that a browser subscribes with. It is made when it is first asked for. Answers `push_key`.
        PushKey,
        /// From now on it is told of approvals, questions and reminders.
        AddDevice(crate::NewDevice),
        RemoveDevice { key: String },
        /// Sends it a notification, and answers once its push service has.
        TestDevice { key: String },

        /// Adds an MCP server and grants it, or changes the one of that label. Nothing is started.
        SetServer(crate::NewServer),
        /// `json` is the text of a file with `mcpServers`. Answers `servers_added`.
        ImportServers { json: String, agent: Option<String> },
        /// Sets up Playwright's server under the label `browser`. With no `executable`, a Chromium or Chrome
        /// on the host's machine is used. Answers `servers_added`.
        AddBrowser { executable: Option<String>, agent: Option<String> },
        /// Connects, and lists its tools. Answers `started`.
        CheckServer { label: String },
        /// Stops it, and removes its tools and grants. Its usage stays.
        RemoveServer { label: String },
        AnswerServer { question: i64, reply: kernel::mcp::Reply },

        /// Installs and audits each skill in `source`: an absolute path on the host's machine, or the URL of an
        /// archive or a git repository. With no `agent`, they are for all. Answers `started`.
        InstallSkill { source: String, agent: Option<String> },
        /// Takes it off the shelf of that agent, or of the home. Its usage stays.
        RemoveSkill { name: String, agent: Option<String> },
        /// Audits what the shelves hold under that name. With none, all that has no current audit.
        AuditSkill { name: Option<String> },
        /// Follows a folder of skills as an outside shelf, and audits what it holds now.
        AddShelf { path: String },
        RemoveShelf { path: String },
        /// Looks at the outside shelves now. The host does so before each `say`, and once a minute.
        ScanShelves,

        /// Adds a channel, or replaces the one of that name.
        SetChannel(NewChannel),
        /// Its chats go on with that agent, in new conversations.
        RouteChannel { name: String, agent: String },
        RemoveChannel { name: String },
        /// A paused channel neither listens nor sends.
        PauseChannel { name: String, paused: bool },
        /// Pairs an account with no code, by the service's id for it. With no person, it speaks as the owner.
        AllowAccount { name: String, account: String, person: Option<String> },
        /// A code that pairs the account that sends it, once. Answers `pairing`.
        PairChannel { name: String, person: Option<String> },
        /// Up to 1,000 at once. One with an `id` is passed over if its text has been forgotten, unless `forgotten` is true.
        /// Answers `remembered`.
        Remember { agent: Option<String>, memories: Vec<crate::NewMemory>, forgotten: Option<bool> },
        /// Makes a new revision. With nothing to change, it confirms a memory that is marked for review.
        ReviseMemory { id: String, text: Option<String>, until: Option<kernel::Millis>, audience: Option<String>, profile: Option<bool> },
        /// Answers `started`. That run's prelude gets a note `found`.
        Recall(crate::Search),
        /// Erases a memory, a material, a conversation or a person, by its id, for good. Answers `forgotten`.
        Forget { id: String },
        /// It reads nothing yet. Answers `material`.
        AddMaterial(crate::NewMaterial),
        /// Answers `started`.
        ReadMaterial { material: kernel::MaterialId },
        AddProvider(crate::NewProvider),
        /// What an outside provider holds stays there.
        RemoveProvider { name: String },
        /// The host also does this by itself. Answers `started`.
        PrepareProvider { name: String },
        Unpair { name: String, account: String },
        /// Says what became of an unknown effect, or corrects what was said before.
        SettleEffect { operation: OperationId, applied: bool },
        /// Asks the receiver about an unknown effect.
        LookUpEffect { operation: OperationId },

        /// It is paused. Answers `trial`.
        CreateTrial(Box<crate::NewTrial>),
        /// Any ordinary command, carried out in a trial, with that command's answer. The work that it starts
        /// waits for `run_trial`. `trial` is an id or a name, here and below.
        InTrial { trial: String, command: Box<Command> },
        /// It waits for `run_trial`.
        InjectEvent { trial: String, event: crate::InjectedEvent },
        /// Lets a trial run until it has nothing to do, and then pauses it again. Its clock goes on to `until`
        /// or, with `step`, to the next thing that is due. Answers `started`, with the real run that pays.
        RunTrial { trial: String, until: Option<kernel::Millis>, step: Option<bool> },
        /// A trial that is not kept is deleted after a week.
        KeepTrial { trial: String, kept: bool },
        DeleteTrial { trial: String },
        /// Answers `started`. That run's reply is the id of the new trial, which has the report.
        Replay(Box<crate::NewReplay>),
        /// Keeps a suite for an agent, in place of the one of that name.
        SetSuite { agent: Option<String>, suite: crate::Suite },
        RemoveSuite { agent: Option<String>, name: String },
        /// Makes a case of a real run, and adds it to a suite of that run's agent. Answers `case`.
        AddCase { run: kernel::RunId, suite: String, name: Option<String> },
        /// Answers `started`. The query `evaluations` finds it by that run.
        Evaluate { agent: Option<String>, evaluation: Box<crate::NewEvaluation> },
        /// Makes an evaluation's change to the real agent, if the setting `adoption.gate` lets it. For a
        /// program it answers `started`.
        AdoptChange { evaluation: kernel::EvaluationId },

        /// Writes a backup to a new file, at an absolute path on the host's machine. With none, it goes to `backup.folder`,
        /// or else to `backups` in the home. Answers `backed_up`.
        BackUp { path: Option<String>, with_key: Option<bool> },
        /// Lets work that a restore holds go on. With no `run`, all of it.
        ReleaseHeld { run: Option<kernel::RunId> },
        /// Ends work that a restore holds, without doing it. With no `run`, all of it.
        DropHeld { run: Option<kernel::RunId> },
        /// Folds the ledger into new indexes.
        Reindex,
    }

    /// What is left out comes from the preset, the price table or a default. With a `name`, and no preset, API,
    /// URL, model or key, it stays as that model has it.
    #[derive(Default)]
    #[serde(deny_unknown_fields)]
    pub struct NewModel {
        /// The default is `model`.
        pub name: Option<String>,
        pub preset: Option<String>,
        pub api: Option<Api>,
        pub url: Option<String>,
        pub model: Option<String>,
        /// The key itself, which is stored as a secret.
        pub key: Option<String>,
        /// The name of a secret that already holds the key.
        pub secret: Option<String>,
        pub tools: Option<ToolStyle>,
        /// Whether it takes images.
        pub vision: Option<bool>,
        pub context_tokens: Option<u32>,
        pub max_output: Option<u32>,
        /// Fields for each request, such as `temperature`. A null removes one.
        pub extra: Option<serde_json::Map<String, Value>>,
        /// The server is not asked for its list of models.
        pub unasked: Option<bool>,
    }
}

impl Command {
    /// Whether it starts work, lets work go on or makes a link. The rest only manage a home, with no host running.
    pub fn needs_host(&self) -> bool {
        match self {
            Self::IfUnchanged { command, .. } => command.needs_host(),
            Self::Say { .. }
            | Self::Resend { .. }
            | Self::ReadNow { .. }
            | Self::Transcribe { .. }
            | Self::Speak { .. }
            | Self::Compact { .. }
            | Self::Lift { .. }
            | Self::Decide { .. }
            | Self::Undertake { .. }
            | Self::UndoChange { .. }
            | Self::RestoreCheckpoint { .. }
            | Self::UndoCheckpoint { .. }
            | Self::UndoRun { .. }
            | Self::BuildProgram(..)
            | Self::AdoptProgram { .. }
            | Self::RollbackProgram { .. }
            | Self::RemoveProgram { .. }
            | Self::CallFunction { .. }
            | Self::TestModel { .. }
            | Self::PullModel { .. }
            | Self::SecretLink { .. }
            | Self::BeginLogin(..)
            | Self::FinishLogin { .. }
            | Self::SignInLink
            | Self::FireSource { .. }
            | Self::TestDevice { .. }
            | Self::CheckServer { .. }
            | Self::InstallSkill { .. }
            | Self::Recall(..)
            | Self::ReadMaterial { .. }
            | Self::PrepareProvider { .. }
            | Self::LookUpEffect { .. }
            | Self::RunTrial { .. }
            | Self::Replay(..)
            | Self::Evaluate { .. }
            | Self::AdoptChange { .. }
            | Self::ReleaseHeld { .. } => true,
            Self::SetConversation { .. }
            | Self::LabelConversation { .. }
            | Self::Played { .. }
            | Self::Control { .. }
            | Self::StopEverything
            | Self::DismissNotice { .. }
            | Self::Accept { .. }
            | Self::CreateAgent { .. }
            | Self::ForgoBirth { .. }
            | Self::RemoveAgent { .. }
            | Self::SetAgent { .. }
            | Self::TrustArtifact { .. }
            | Self::SetState { .. }
            | Self::SetModel(..)
            | Self::RemoveModel { .. }
            | Self::ListServedModels(..)
            | Self::SetPrice { .. }
            | Self::ImportPrices { .. }
            | Self::SetSetting { .. }
            | Self::ImportSettings { .. }
            | Self::Grant { .. }
            | Self::RevokeGrant { .. }
            | Self::ApplyPreset { .. }
            | Self::SetSecret { .. }
            | Self::RevokeSecret { .. }
            | Self::CreateToken { .. }
            | Self::RevokeToken { .. }
            | Self::AddSource { .. }
            | Self::ChangeSource { .. }
            | Self::RemoveSource { .. }
            | Self::Subscribe { .. }
            | Self::Unsubscribe { .. }
            | Self::WithdrawEpisode { .. }
            | Self::DropConcern { .. }
            | Self::PushKey
            | Self::AddDevice(..)
            | Self::RemoveDevice { .. }
            | Self::SetServer(..)
            | Self::ImportServers { .. }
            | Self::AddBrowser { .. }
            | Self::RemoveServer { .. }
            | Self::AnswerServer { .. }
            | Self::RemoveSkill { .. }
            | Self::AuditSkill { .. }
            | Self::AddShelf { .. }
            | Self::RemoveShelf { .. }
            | Self::ScanShelves
            | Self::SetChannel(..)
            | Self::RouteChannel { .. }
            | Self::RemoveChannel { .. }
            | Self::PauseChannel { .. }
            | Self::AllowAccount { .. }
            | Self::PairChannel { .. }
            | Self::Remember { .. }
            | Self::ReviseMemory { .. }
            | Self::Forget { .. }
            | Self::AddMaterial(..)
            | Self::AddProvider(..)
            | Self::RemoveProvider { .. }
            | Self::Unpair { .. }
            | Self::SettleEffect { .. }
            | Self::CreateTrial(..)
            | Self::InTrial { .. }
            | Self::InjectEvent { .. }
            | Self::KeepTrial { .. }
            | Self::DeleteTrial { .. }
            | Self::SetSuite { .. }
            | Self::RemoveSuite { .. }
            | Self::AddCase { .. }
            | Self::BackUp { .. }
            | Self::DropHeld { .. }
            | Self::Reindex => false,
        }
    }
}
