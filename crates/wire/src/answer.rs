//! What the host says to a command or a query.

use kernel::{ConversationId, Failure, GrantId, Millis, RunId};

use crate::*;

values! {
    pub enum Answer {
        /// The command was carried out, and has nothing to report.
        Done,
        Started {
            run: RunId,
            conversation: ConversationId,
            /// The message went into a run that was already active.
            steered: bool,
        },
        /// Where it works and what it thinks with, whether those are its own or its agent's.
        Conversation { conversation: ConversationId, workspace: String, model: Option<String> },
        Granted { grant: GrantId },
        Imported { count: u32 },
        Link { url: String, until: Millis },
        /// It is shown this once.
        Token { token: String },
        Source(Source),
        /// In base64url.
        PushKey { key: String },
        /// The person sends `/start CODE` to the bot.
        Pairing { code: String, until: Millis, #[doc = "What to send."] message: String },
        ServersAdded(ServersAdded),

        Remembered { added: Vec<kernel::MemoryId>, revised: u32, #[serde(default)] forgotten: u32 },
        Forgotten(Forgotten),
        Material(Material),

        Search(Found),
        Memories(MemoriesAnswer),
        Memory(Memory),
        Materials { materials: Vec<Material> },
        Fragments(FragmentsAnswer),
        Providers { providers: Vec<Provider> },
        People { people: Vec<Person> },
        Status(Status),
        Runs(RunsAnswer),
        Run(RunSummary),
        Rounds(RoundsAnswer),
        RunHistory(LinesAnswer),
        Ledger(LinesAnswer),
        Verify(Verification),
        BackedUp(Backup),
        Backups(BackupsAnswer),
        Prompt(PromptAnswer),
        Content(ContentAnswer),
        RunCosts(RunCostsAnswer),
        CostView(CostAnswer),
        Shells(ShellsAnswer),
        Conversations(ConversationsAnswer),
        /// `after` is the cursor for the rest, if there is more.
        Transcript { markdown: String, after: Option<kernel::Seq> },
        File(kernel::files::Looked),
        /// What a message is to say of a file that was uploaded for it.
        Attached { text: String },
        Agents { agents: Vec<Agent> },
        Models(ModelsAnswer),
        ServedModels { models: Vec<kernel::model::ServedModel> },
        Settings { settings: Vec<Setting> },
        SettingsExport { toml: String },
        Budgets(BudgetsAnswer),
        Grants(GrantsAnswer),
        Approvals { approvals: Vec<Approval> },
        Controls { controls: Vec<Control> },
        Control(Control),
        Findings { findings: Vec<Finding> },
        Secrets(SecretsAnswer),
        Tokens { tokens: Vec<Token> },
        Environments(EnvironmentsAnswer),
        Catalogue { entries: Vec<CatalogueEntry> },
        McpHealth { servers: Vec<McpServer> },
        Programs(ProgramsAnswer),
        Build(Build),
        Artifact(ArtifactAnswer),
        State { state: Vec<SavedState> },
        Callables { callables: Vec<Callable> },
        Library { text: String },
        Standing(Standing),
        Learning(Learning),
        Skills(SkillsAnswer),
        SkillFile(SkillFileAnswer),
        SkillUsage(SkillUsageAnswer),
        McpUsage(McpUsageAnswer),
        UsageExport(UsageExportAnswer),
        Sources { sources: Vec<Source> },
        FiredAlarms { alarms: Vec<Source> },
        Forecast(Forecast),
        Devices { devices: Vec<Device> },
        Events(EventsAnswer),
        Promises(PromisesAnswer),
        Channels(ChannelsAnswer),
        Effects { effects: Vec<OutwardEffect> },
        Inbox(InboxAnswer),
        Plans(PlansAnswer),
        Evidence(EvidenceAnswer),
        CostOf(CostOfAnswer),
        Checkpoints(CheckpointsAnswer),
        Changes(ChangesAnswer),
        Patch { patch: String },
        Preview(kernel::checkpoint::Preview),
        HeldInstructions { held: Vec<HeldInstructions> },
        /// It is absent if there is no such thing.
        Revision { revision: Option<String> },
        /// A sentence for each.
        Consequences { consequences: Vec<String> },
        Commit(CommitAnswer),
        Trials { trials: Vec<Trial> },
        Trial(Box<TrialDetail>),
        Difference(Difference),
        Suites { suites: Vec<KeptSuite> },
        ReadSuite(crate::Suite),
        Case(Box<Case>),
        Estimate(EvaluationEstimate),
        Evaluations { evaluations: Vec<Evaluation> },
        Evaluation(Box<Evaluation>),

        Error(Failure),
        /// The store could not be read. This never stands for an empty answer.
        Unavailable { reason: String, remedy: Option<kernel::Remedy> },
    }
}
