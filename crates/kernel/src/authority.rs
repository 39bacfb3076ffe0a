//! Rights, and the objects that they are about.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::hosts::{covers_host, host_pattern};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Right {
    /// Send a prompt to a model. The object is the model's name.
    Model,
    /// Read the workspace. The object is a path in it.
    Read,
    /// Change the workspace. The object is a path in it.
    Write,
    /// Run an isolated command.
    Exec,
    /// Let a command reach a host. The object is a name or an address, perhaps with a port, or a pattern such as `*.example.com`.
    Network,
    /// Let commands read a folder outside the workspace. The object is its absolute path.
    FolderRead,
    /// Let commands change a folder outside the workspace. The object is its absolute path.
    FolderWrite,
    /// Read from the web. The object is an origin.
    Fetch,
    /// Make an HTTP call that carries a body or may change something. The object is an origin.
    Send,
    /// Have the host put a secret in a header. The object is `NAME@ORIGIN`.
    SecretProxy,
    /// Put a secret's value in one command's environment. The object is its name.
    SecretRelease,
    /// Stop or block the agent's own work. With another agent's id as the object, that one's.
    Control,
    /// See what an agent's runs have called, and file findings about them. The object is its id.
    Audit,
    /// Make alarms, schedules, file watches and webhooks.
    Schedule,
    /// Send a reply or a file through a channel. The object is the channel's name.
    Message,
    /// Search and read memory and materials.
    Recall,
    /// Keep and correct memories. The object `profile` is those that are in every prompt.
    Remember,
    /// Erase a memory and its copies, for good.
    Forget,
    /// Send a query to a retrieval provider outside. The object is its name.
    Retrieval,
    /// Use an MCP server. The object is its label, or the catalogue name of one of its tools.
    Mcp,
    /// Adopt, roll back or remove one of the agent's own programs. The objects `instructions` and `skill` are
    /// its standing instructions and its skills.
    Program,
}

/// A right that an operation needs, on one object. The object is `*` where the right has none.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Need {
    pub right: Right,
    pub object: String,
}

impl Need {
    pub fn new(right: Right, object: impl Into<String>) -> Self {
        Self { right, object: object.into() }
    }
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", crate::name_of(&self.right), self.object)
    }
}

/// Whether an origin pattern (`*`, `https://*.example.com` or one origin) covers a serialised origin.
pub fn covers_origin(pattern: &str, origin: &str) -> bool {
    match pattern.split_once("*.") {
        Some((scheme, domain)) => origin
            .strip_prefix(scheme)
            .and_then(|host| host.strip_suffix(domain))
            .is_some_and(|subdomain| subdomain.ends_with('.')),
        None => pattern == "*" || pattern == origin,
    }
}

/// Whether a denial of `pattern` reaches an origin or a host. Another scheme, a `www.` or a last dot is the same site.
pub fn denies_site(pattern: &str, site: &str) -> bool {
    let Some((pattern, site)) = host_pattern(pattern).zip(host_pattern(site)) else { return pattern == "*" };
    let [bare_pattern, bare_site] = [&pattern, &site].map(|host| host.strip_prefix("www.").unwrap_or(host));
    covers_host(&pattern, &site) || covers_host(bare_pattern, bare_site)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Allow,
    Ask,
    /// The use is refused, whatever else allows it.
    Deny,
}

/// What a grant allows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Terms {
    /// The home, which means every agent, or one agent, mind or person. A run holds what its parent passed on, or a denial.
    pub holder: crate::Scope,
    pub right: Right,
    /// `*`, or what the right names. An origin may be a pattern such as `https://*.example.com`.
    pub object: String,
    pub mode: Mode,
    /// A run that has read outside text may use it without asking.
    #[serde(default)]
    pub when_marked: bool,
    pub until: Option<crate::Millis>,
    /// It is not passed on to the runs that its holder starts.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub no_delegates: bool,
}

impl Terms {
    /// It allows the use for good, and may be passed on.
    pub fn allowing(holder: crate::Scope, Need { right, object }: Need) -> Self {
        Self {
            holder,
            right,
            object,
            mode: Mode::Allow,
            when_marked: false,
            until: None,
            no_delegates: false,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    AllowOnce,
    AllowForRun,
    AllowAlways,
    Deny,
}

/// A need that the owner is asked about.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Question {
    pub need: Need,
    /// A grant allows it, but the run has read outside text.
    pub marked: bool,
}
