//! Skills: where they are kept, which versions a run has, and what an audit says of one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{AgentId, Locator};

/// The part that a `describe` of a skill gives.
pub const GUIDE: &str = "guide";
pub const FILE: &str = "SKILL.md";

/// Of skills with one name, an agent's own counts before the home's, and that before an outside one.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "SkillShelf")]
pub enum Shelf {
    Agent(AgentId),
    Home,
    /// The path of a folder that others keep, and that the host only reads.
    Outside(String),
}

/// A version of a skill that is in the store.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skill {
    /// Lower-case letters, digits and single hyphens; at most 64 characters.
    pub name: String,
    pub description: String,
    /// 32 hexadecimal digits, of the names and bytes of its files.
    pub digest: String,
    /// Its folder inside the source, or `.` for the source itself.
    pub place: String,
}

/// A folder that has a SKILL.md and cannot be used.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "UnloadableSkill")]
pub struct Unloadable {
    /// Its folder inside the source, or `.` for the source itself.
    pub place: String,
    /// The line of its SKILL.md, from 1, if the fault is in one.
    pub line: Option<usize>,
    pub cause: String,
}

/// The skills of one source. No two have one name.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Found {
    pub skills: Vec<Skill>,
    pub unloadable: Vec<Unloadable>,
}

/// What a call reads of a skill that its run has pinned.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Use {
    pub name: String,
    pub digest: String,
    /// `guide`, or the path of a file in the skill.
    pub part: Locator,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Audit {
    /// Of the files that were read. The audit is stale for any other content.
    pub digest: String,
    pub verdict: Verdict,
    /// The gravest first, and at most 100. A rule is reported once for a file.
    pub findings: Vec<Finding>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "AuditVerdict")]
pub enum Verdict {
    /// Nothing graver than a note was found.
    Clean,
    Caution,
    Dangerous,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "AuditSeverity")]
pub enum Severity {
    Danger,
    Warning,
    Note,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "AuditFinding")]
pub struct Finding {
    pub severity: Severity,
    /// A stable name, such as `runs-download`.
    pub rule: String,
    pub path: String,
    /// From 1.
    pub line: Option<usize>,
    /// What was found, with the start of the line. Characters that cannot be seen are escaped.
    pub message: String,
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(
            f,
            "{} in {}{line}: {}",
            crate::name_of(&self.severity),
            self.path.escape_debug(),
            self.message
        )
    }
}

impl std::fmt::Display for Unloadable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let line = self.line.map(|line| format!(" (SKILL.md, line {line})")).unwrap_or_default();
        write!(f, "{} is unloadable{line}. {}", self.place.escape_debug(), self.cause)
    }
}
