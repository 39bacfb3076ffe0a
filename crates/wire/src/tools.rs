//! The catalogue, and MCP servers.

use kernel::authority::Mode;
use kernel::mcp::Server;
use kernel::{Millis, Seq};
use serde_json::Value;

use crate::values;

values! {
    #[derive(Default)]
    #[serde(deny_unknown_fields)]
    pub struct CatalogueFilter {
        /// Words. The entries that have any of them come best first.
        pub search: Option<String>,
        pub server: Option<String>,
        /// Whose grants and settings count.
        pub agent: Option<String>,
    }

    /// Being registered, configured, allowed and seen working are four facts. None follows from another.
    pub struct CatalogueEntry {
        pub name: String,
        pub brief: String,
        pub description: String,
        /// The label of the MCP server that it belongs to.
        pub server: Option<String>,
        /// It is a skill, and no tool.
        pub skill: bool,
        /// When its server last listed it, or when a skill came onto its shelf. Absent for what is built in.
        pub registered: Option<Millis>,
        pub configured: bool,
        /// What keeps it from being configured, a sentence each.
        pub lacks: Vec<String>,
        /// What cures those.
        #[serde(default)]
        pub remedies: Vec<kernel::Remedy>,
        /// What the grants say to a plain use of it. Absent when none covers that.
        pub allowed: Option<Mode>,
        /// When a call of it last succeeded.
        pub last_worked: Option<Millis>,
        /// The agent's functions and blueprints that depend on it.
        pub needed_by: Vec<String>,
    }

    /// A value of `env` or `headers` that looks like a key is moved into a secret.
    #[serde(deny_unknown_fields)]
    pub struct NewServer {
        /// Lowercase letters and digits.
        pub label: String,
        pub config: Server,
        /// The agent that is granted it. With none, a new server is granted to all.
        pub agent: Option<String>,
        /// A conversation that has read outside text asks before it first uses this server.
        #[serde(default)]
        pub ask_when_marked: bool,
    }

    pub struct ServersAdded {
        pub labels: Vec<String>,
        /// The name in the file, and why it was left out.
        pub skipped: Vec<(String, String)>,
    }

    pub struct McpServer {
        pub label: String,
        pub config: Server,
        /// The secrets that it names, and that are not set.
        pub missing_secrets: Vec<String>,
        pub tools: u32,
        /// When it last said what its tools are.
        pub listed: Option<Millis>,
        pub health: ServerHealth,
        /// The end of what it has logged since the host started. Present when one server was asked for.
        pub log: Option<String>,
        pub questions: Vec<ServerQuestion>,
        /// What it has changed in its tools' descriptions, until each notice is dismissed.
        pub changes: Vec<crate::Notice>,
        /// Absent if it has had no sign-in, and has asked for none.
        pub login: Option<ServerLogin>,
        /// What it cannot work without.
        pub remedy: Option<kernel::Remedy>,
    }

    pub enum ServerLogin {
        Valid,
        /// It has asked for a sign-in, or for one with more rights.
        Wanted,
        Lapsed,
    }

    pub enum ServerHealth {
        /// It starts at its next call.
        Idle,
        Starting,
        /// `name` is its own, with its version.
        Running { name: String },
        /// Its next call starts it again, after a wait that doubles with each failure in a row.
        Down { reason: String, failures: u32 },
    }

    pub struct ServerQuestion {
        pub id: Seq,
        pub message: String,
        /// A JSON Schema of an object with plain fields.
        pub form: Value,
        pub t: Millis,
    }
}
