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
        Granted { grant: GrantId },
        Imported { count: u32 },
        Link { url: String, until: Millis },
        Source(Source),
        /// The person sends `/start CODE` to the bot.
        Pairing { code: String, until: Millis },
        ServersAdded(ServersAdded),

        Remembered { added: Vec<kernel::MemoryId>, revised: u32 },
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
        Agents { agents: Vec<Agent> },
        Models(ModelsAnswer),
        Settings { settings: Vec<Setting> },
        SettingsExport { toml: String },
        Budgets(BudgetsAnswer),
        Grants(GrantsAnswer),
        Approvals { approvals: Vec<Approval> },
        Controls { controls: Vec<Control> },
        Control(Control),
        Secrets(SecretsAnswer),
        Environments(EnvironmentsAnswer),
        Catalogue { entries: Vec<CatalogueEntry> },
        McpHealth { servers: Vec<McpServer> },
        Programs(ProgramsAnswer),
        Build(Build),
        Artifact(ArtifactAnswer),
        State { state: Vec<SavedState> },
        Callables { callables: Vec<Callable> },
        Library { text: String },
        Skills(SkillsAnswer),
        SkillFile(SkillFileAnswer),
        SkillUsage(SkillUsageAnswer),
        McpUsage(McpUsageAnswer),
        UsageExport(UsageExportAnswer),
        Sources { sources: Vec<Source> },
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
        Commit(CommitAnswer),

        Error(Failure),
        /// The store could not be read. This never stands for an empty answer.
        Unavailable { reason: String },
    }
}
