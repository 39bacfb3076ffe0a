//! What an agent can do in the world. Each capability is one module and one line in [`all`].

mod address;
mod arguments;
pub mod attachments;
pub mod checkpoints;
pub mod documents;
pub mod exec;
pub mod far;
pub mod fetch;
mod files;
mod formats;
pub mod http;
pub mod isolation;
pub mod locks;
pub mod mcp;
pub mod messages;
pub mod oauth;
mod paths;
pub mod pgvector;
#[cfg(target_os = "linux")]
pub mod reads;
pub mod search;
pub mod signature;
pub mod skills;
pub mod sources;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use kernel::Failure;
use kernel::capability::{Contract, ToolOutput};
use kernel::isolation::{Elsewhere, EnvironmentKind, Network};
use secrecy::SecretString;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

pub use files::{NewFile, browsing, instructions_in, lines, read_in, sync_disk};

pub trait Capability: Contract {
    /// Does the work of an operation that has entered. After a cancel or a timeout it returns only
    /// once the work has really stopped, because the host records that return as the evidence.
    fn invoke(&self, call: Invocation) -> BoxFuture<'_, Result<ToolOutput, Failure>>;
}

/// One admitted call, with everything that admission allowed it.
pub struct Invocation {
    pub run: kernel::RunId,
    pub operation: kernel::OperationId,
    pub args: Value,
    pub workspace: PathBuf,
    /// The same folder, as it has checkpoints.
    pub tree: checkpoints::Tree,
    pub timeout: Duration,
    pub cancel: CancellationToken,
    /// The stamp that the file had when the caller last saw it.
    pub seen: Option<String>,
    /// Present when the descriptor says `isolated`, and for a look at a path that may lie outside the workspace.
    pub sandbox: Option<Sandbox>,
    /// The origin patterns that this call may reach without asking anyone.
    pub origins: Vec<String>,
    /// The origins that the owner named exactly. Only these open an address that is not public.
    pub named: Vec<String>,
    /// The origin patterns that are refused, whatever covers them.
    pub denied: Vec<String>,
    /// Present when its intent needs the right to send a message.
    pub route: Option<messages::Route>,
    /// The secrets that its intent named, by name.
    pub secrets: Vec<(String, SecretString)>,
    /// What is written to a command in the background. [`isolation::END_OF_INPUT`] closes its input.
    pub input: Option<tokio::sync::mpsc::UnboundedReceiver<String>>,
    /// Shows output to whoever is watching. Nothing sent here is stored.
    pub output: Arc<dyn Fn(&str) + Send + Sync>,
    /// Shows what long work is doing, how many bytes of it are done, and of how many.
    pub progress: Arc<dyn Fn(String, u64, Option<u64>) + Send + Sync>,
}

impl Invocation {
    fn secret(&self, name: &str) -> Result<&SecretString, Failure> {
        match self.secrets.iter().find(|(given, _)| given == name) {
            Some((_, value)) => Ok(value),
            None => kernel::fail!(NotFound, "There is no secret named {name}. Ask the owner to set it."),
        }
    }
}

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Sandbox {
    pub environment: EnvironmentKind,
    pub elsewhere: Option<Elsewhere>,
    /// The agent's lasting folder outside the workspace. It holds the command's `HOME` and `TMPDIR`.
    pub private: PathBuf,
    /// Granted folders beyond the workspace.
    pub readable: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
    /// The home, which no command may see, even if it lies under a system folder.
    pub hidden: PathBuf,
    pub network: Network,
    pub memory_bytes: u64,
    pub processes: u64,
    pub time_zone: String,
    /// Seconds by which its commands' date is ahead of the machine's.
    pub clock_shift: i64,
    /// The name and the address under which git commits.
    pub committer: Option<[String; 2]>,
}

impl Sandbox {
    /// With no granted folder and no network.
    pub fn bare(environment: EnvironmentKind, private: PathBuf, hidden: PathBuf) -> Self {
        let (elsewhere, readable, writable, network, committer) = Default::default();
        let (memory_bytes, processes, time_zone) = (2 << 30, 512, "UTC".into());
        Self {
            environment,
            elsewhere,
            private,
            readable,
            writable,
            hidden,
            network,
            memory_bytes,
            processes,
            time_zone,
            clock_shift: 0,
            committer,
        }
    }
}

pub fn all() -> Vec<Arc<dyn Capability>> {
    let [open_worktree, close_worktree, restore_checkpoint] = checkpoints::tools::all().map(Arc::new);
    vec![
        Arc::new(files::Read),
        Arc::new(files::Write),
        Arc::new(files::Edit),
        Arc::new(files::Grep),
        Arc::new(exec::Exec),
        Arc::new(files::Collect),
        Arc::new(fetch::Fetch),
        Arc::new(search::Search),
        Arc::new(fetch::AskAgent),
        Arc::new(formats::Convert),
        Arc::new(files::Instructions),
        Arc::new(files::Listing),
        Arc::new(messages::SendMessage),
        Arc::new(messages::SendFile),
        Arc::new(messages::LookUp),
        open_worktree,
        close_worktree,
        restore_checkpoint,
    ]
}

/// Work that blocks gets a thread. It is awaited to its end, even after a cancel.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    let broke_off = |error| Failure::new(kernel::Code::Failed, format!("The work broke off: {error}."));
    tokio::task::spawn_blocking(work).await.map_err(broke_off)?
}

/// Call this first in `main`, before any thread starts. It returns at once unless this process was
/// started as a supervisor, for another machine or to convert a document, and then it never returns.
pub fn helper_main() {
    use documents::convert::{HTML, OFFICE, PDF, convert};
    let code = match std::env::args_os().nth(1).as_ref().and_then(|mark| mark.to_str()) {
        Some(format @ (HTML | PDF | OFFICE)) => Some(convert(format)),
        Some(far::SERVE) => Some(far::serve()),
        mark => mark.and_then(isolation::supervise),
    };
    if let Some(code) = code {
        std::process::exit(code)
    }
}
