//! What a client may ask to read.

use kernel::run::Completion;
use kernel::team::NodeId;
use kernel::{ControlId, ConversationId, GitOid, Locator, OperationId, RunId, Scope, Seq};

use crate::values;

values! {
    /// An answer has the name of its query.
    #[serde(deny_unknown_fields)]
    pub enum Query {
        Status,
        Runs(RunFilter),
        Run { run: RunId },
        /// The newest turns, or those numbered below `before`. `limit` is 50 by default, and 500 at most.
        Rounds { run: RunId, before: Option<u32>, limit: Option<u32> },
        /// A run's raw lines, oldest first.
        RunHistory { run: RunId, after: Option<Seq> },
        /// The home's raw lines, newest first.
        Ledger(LineFilter),
        Verify,
        /// The latest backup, the gap that each restore has left, and the work that is held.
        Backups,
        /// The body that a model call sent.
        Prompt { operation: OperationId },
        /// Up to 256 KiB of stored content, from a byte offset.
        Content { locator: Locator, offset: Option<u64> },
        /// At most 64 runs, answered in the order asked. An unknown run has no row.
        RunCosts { runs: Vec<RunId> },
        CostView,
        Shells,
        /// The pinned ones, and then the most recently active first. `search` has words that must all occur in a title, or
        /// in one run's messages and replies. With `id`, only that one.
        Conversations { before: Option<Seq>, search: Option<String>, id: Option<ConversationId> },
        /// A conversation as Markdown, 100 runs at a time.
        Transcript { conversation: ConversationId, after: Option<Seq> },
        /// A file or a folder in the workspace of a run, or else of an agent.
        File { run: Option<RunId>, agent: Option<String>, path: String, text: Option<bool> },
        Agents,
        Models,
        Settings { scope: Option<Scope> },
        SettingsExport,
        Budgets,
        Grants,
        Approvals,
        /// Those in force, and the latest others.
        Controls,
        Control { control: ControlId },
        /// The latest 100, newest first.
        Findings,
        Secrets,
        Tokens,
        Environments,
        /// The same for any agent. One on another machine or in a container is tried now, which may take seconds.
        EnvironmentsOf { agent: Option<String> },
        Catalogue(crate::CatalogueFilter),
        McpHealth { server: Option<String> },
        Programs { agent: Option<String> },
        /// The last build in that run.
        Build { run: RunId },
        Artifact { agent: Option<String>, artifact: kernel::ArtifactId },
        /// What the agent's programs declare, and have saved.
        State { agent: Option<String> },
        Callables { agent: Option<String> },
        Library(crate::LibraryQuestion),
        Standing { agent: Option<String> },
        Learning { agent: Option<String> },
        Skills,
        /// A text file of one version of a skill. The default is its SKILL.md.
        SkillFile { digest: String, path: Option<String> },
        SkillUsage { skill: Option<String>, before: Option<Seq> },
        McpUsage { server: Option<String>, before: Option<Seq> },
        UsageExport { what: crate::UsageKind, format: crate::ExportFormat, after: Option<Seq> },
        Sources,
        /// The ten alarms that fired last.
        FiredAlarms,
        /// It is refused if `add_source` would refuse the trigger's time.
        Forecast { trigger: kernel::event::Trigger },
        Devices,
        /// Newest first.
        Events { source: Option<String>, before: Option<Seq> },
        Promises,
        Channels,
        /// The unknown ones, then the latest 100 others.
        Effects,
        /// The signals to one address, or to all.
        Inbox { address: Option<String> },
        Plans,
        /// Asks the full text alone. The command `recall` asks every provider.
        Search(crate::Search),
        Memories(crate::MemoryFilter),
        /// By its id, or the one that it was imported under.
        Memory { id: String },
        /// Those that were added, or the files of a folder.
        Materials { folder: Option<kernel::MaterialId> },
        Fragments { material: kernel::MaterialId, revision: Option<u32>, from: Option<u32> },
        Providers,
        People,
        Evidence { run: RunId },
        CostOf { node: NodeId },
        /// The checkpoints that runs have made, newest first, 100 at a time.
        Checkpoints { run: Option<RunId>, before: Option<Seq> },
        Changes { base: GitOid, head: GitOid },
        /// One file's unified diff, cut at 1 MiB.
        Patch { base: GitOid, head: GitOid, path: String },
        Commit { oid: GitOid },
        /// Newest first.
        Trials,
        /// By id or name.
        Trial { trial: String },
        /// Any ordinary query, put to a trial, with that query's answer.
        InTrial { trial: String, query: Box<Query> },
        Difference { a: crate::RunAt, b: crate::RunAt },
        /// An agent's kept suites, and the one that comes with Abide.
        Suites { agent: Option<String> },
        /// The suite that a YAML or JSON text holds. Nothing is kept. `name` is for one that has none.
        ReadSuite { text: String, name: String },
        /// The case that `add_case` would make of a run.
        Case { run: RunId },
        Estimate { agent: Option<String>, evaluation: Box<crate::NewEvaluation> },
        /// The newest 100, or those that one run asked for.
        Evaluations { run: Option<RunId> },
        Evaluation { evaluation: kernel::EvaluationId },

        /// What a restore or an undo would do now.
        Preview(crate::Reversible),
        /// The instruction files that outside text may have changed. Prompts have their earlier text.
        HeldInstructions,
        /// It changes whenever the thing does. The command `if_unchanged` takes it.
        Revision { thing: crate::Thing },
        /// What would go with the thing if it were removed or forgotten, what would stop working, and what would stay.
        Consequences { thing: crate::Thing },
    }

    /// Newest first. `limit` is 50 by default, and 500 at most.
    #[derive(Default)]
    #[serde(deny_unknown_fields)]
    pub struct RunFilter {
        pub active: Option<bool>,
        pub completion: Option<Completion>,
        pub agent: Option<String>,
        pub conversation: Option<ConversationId>,
        /// Only the runs that this one started.
        pub parent: Option<RunId>,
        /// Words that must all occur in a run's task, steers and replies.
        pub search: Option<String>,
        pub before: Option<Seq>,
        pub limit: Option<u32>,
    }

    #[derive(Default)]
    #[serde(deny_unknown_fields)]
    pub struct LineFilter {
        pub kind: Option<String>,
        pub run: Option<RunId>,
        pub before: Option<Seq>,
    }
}
