//! How skills and MCP servers have been used.

use kernel::skill::Shelf;
use kernel::{Millis, RunId, Seq};

use crate::{SkillAudit, values};

values! {
    /// By name. A skill that is unused, or on no shelf any more, has a line too.
    pub struct SkillUsageAnswer {
        pub skills: Vec<SkillUsageLine>,
    }

    pub struct SkillUsageLine {
        pub name: String,
        pub held: Vec<HeldSkill>,
        /// Oldest first.
        pub versions: Vec<SkillVersion>,
        /// The latest 100, oldest first.
        pub uses: Vec<SkillUse>,
        /// The cursor for earlier uses, if there are any.
        pub before: Option<Seq>,
        pub per_day: Vec<DayCount>,
    }

    pub struct HeldSkill {
        pub shelf: Shelf,
        pub digest: String,
        pub audit: SkillAudit,
    }

    /// `seq`, `at` and `run` are of the line that first named it.
    pub struct SkillVersion {
        pub digest: String,
        pub seq: Seq,
        pub at: Millis,
        pub run: Option<RunId>,
        pub author: VersionAuthor,
    }

    #[serde(tag = "by")]
    pub enum VersionAuthor {
        /// The owner installed it.
        Shelved { seq: Seq, from: String },
        /// A skill that was known already was changed on an outside shelf.
        OutsideShelf,
        /// It lay on an outside shelf when the host first saw the skill.
        Unrecorded,
    }

    pub struct SkillUse {
        pub run: RunId,
        pub resident: Option<String>,
        pub seq: Seq,
        pub at: Millis,
        /// `guide`, or the path of a file in the skill.
        pub part: String,
        /// The version that the run had pinned.
        pub digest: String,
        pub outcome: UseOutcome,
    }

    #[derive(Copy)]
    pub enum UseOutcome {
        Ok,
        Failed,
        /// It has no result yet, or nobody saw what came of it.
        Unknown,
    }

    /// Of all uses, whatever the page. The oldest day comes first.
    pub struct DayCount {
        /// `YYYY-MM-DD`, in UTC.
        pub day: String,
        pub count: u32,
        /// Of those.
        pub failed: u32,
    }

    /// By label. The calls of names that no server ever had come last.
    pub struct McpUsageAnswer {
        pub servers: Vec<McpServerUsage>,
    }

    pub struct McpServerUsage {
        pub server: Option<String>,
        pub configured: bool,
        /// Those that were called.
        pub tools: Vec<McpToolUsage>,
    }

    pub struct McpToolUsage {
        /// Its catalogue name, without the label.
        pub tool: String,
        /// The latest 100, oldest first.
        pub uses: Vec<McpUse>,
        /// The cursor for earlier uses, if there are any.
        pub before: Option<Seq>,
        pub per_day: Vec<DayCount>,
    }

    pub struct McpUse {
        pub run: RunId,
        pub resident: Option<String>,
        pub seq: Seq,
        pub at: Millis,
        pub outcome: UseOutcome,
    }

    #[derive(Copy)]
    pub enum UsageKind {
        Skills,
        Mcp,
    }

    #[derive(Copy)]
    pub enum ExportFormat {
        Jsonl,
        Csv,
    }

    pub struct UsageExportAnswer {
        pub what: UsageKind,
        pub format: ExportFormat,
        /// A row for each use, oldest first, and at most 20,000.
        pub body: String,
        /// If there are more rows, the `after` whose body goes on from this one.
        pub next: Option<Seq>,
    }
}
