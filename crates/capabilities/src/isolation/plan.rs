//! What the host tells a supervisor, and what it hears back.

use std::fs::DirBuilder;
use std::io;
use std::os::fd::RawFd;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use kernel::isolation::{Elsewhere, EnvironmentKind, Network};
use serde::{Deserialize, Serialize};

#[cfg(target_os = "linux")]
use super::linux;
use super::proxy::Proxy;
use super::view::View;
use super::{Loopback, RUN_PLAN, container, variables};
use crate::Sandbox;

/// It holds secrets, so it travels by pipe: never in the arguments or variables of a supervisor.
#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub command: String,
    pub variables: Vec<(String, String)>,
    pub folder: PathBuf,
    /// Descriptors of the host's, which become the command's standard input and output.
    pub streams: Option<[RawFd; 2]>,
    /// What follows the plan on the lifeline is the command's input.
    pub has_input: bool,
    pub(super) means: Means,
    /// Absent only for a command that nothing confines.
    pub(super) view: Option<View>,
    pub(super) own: Loopback,
    /// Absent if the network is open.
    pub(super) proxy: Option<Proxy>,
    #[cfg(target_os = "linux")]
    pub(super) limits: linux::Limits,
    /// The kernel's version of Landlock, or 0.
    pub(super) landlock: i32,
}

/// What keeps a command to its view.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) enum Means {
    Nothing,
    Seatbelt,
    Landlock,
    Namespaces,
    Bubblewrap(PathBuf),
    /// A second supervisor, which bubblewrap has started.
    InsideBubblewrap,
    /// The supervisor runs in a container of this image.
    Container(String),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    /// The lifeline closed first.
    Stopped,
    /// The environment could not be set up, so nothing ran.
    Unstarted(String),
}

impl Plan {
    pub fn new(command: &str, workspace: &Path, sandbox: &Sandbox) -> io::Result<Self> {
        Self::by(None, command, workspace, sandbox)
    }

    /// With no `means`, the strongest that the environment has here.
    pub(super) fn by(
        means: Option<Means>,
        command: &str,
        workspace: &Path,
        sandbox: &Sandbox,
    ) -> io::Result<Self> {
        for folder in ["home", "tmp"].map(|name| sandbox.private.join(name)) {
            if !folder.symlink_metadata().is_ok_and(|it| it.is_dir()) {
                let _ = std::fs::remove_file(&folder);
                DirBuilder::new()
                    .recursive(true)
                    .mode(0o700)
                    .create(&folder)
                    .map_err(|error| at(&folder, error))?;
            }
        }
        let git = variables::git_settings(sandbox)?;
        let view = (sandbox.environment != EnvironmentKind::Unconfined)
            .then(|| View::new(workspace, sandbox, &git))
            .transpose()?;
        let means = means.map_or_else(|| Means::of(sandbox, view.as_ref()), Ok)?;
        let own = Loopback::of(&sandbox.private);
        let proxy = match &sandbox.network {
            Network::Hosts(hosts) if view.is_some() => Some(Proxy::open(own, hosts.clone())?),
            _ => None,
        };
        let mut plan = Self {
            command: command.into(),
            variables: Vec::new(),
            folder: workspace.canonicalize().map_err(|error| at(workspace, error))?,
            streams: None,
            has_input: false,
            #[cfg(target_os = "linux")]
            limits: linux::Limits::new(sandbox),
            #[cfg(target_os = "linux")]
            landlock: linux::landlock_abi()?,
            #[cfg(not(target_os = "linux"))]
            landlock: 0,
            means,
            view,
            own,
            proxy,
        };
        plan.variables = variables::of(&plan, sandbox, &git);
        #[cfg(target_os = "linux")]
        plan.variables.extend(variables::for_clock(sandbox)?);
        Ok(plan)
    }

    /// The plan goes in through the lifeline, the command's output comes out of standard output, and
    /// the [`Ending`] is the last line of standard error.
    pub(super) fn supervisor(&self) -> io::Result<Command> {
        let mut command = match (&self.means, &self.view) {
            (Means::Container(image), Some(view)) => container::command(image, view)?,
            _ => {
                let mut command = super::this_binary(RUN_PLAN);
                command.env_clear();
                command
            }
        };
        self.streams.into_iter().for_each(|streams| super::sys::pass_on(&mut command, streams));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Ok(command)
    }

    /// Nothing, if the supervisor has started and made no report.
    pub(super) fn ending(&self, status: Option<ExitStatus>, errors: &[u8]) -> Option<Ending> {
        let errors = String::from_utf8_lossy(errors);
        // Podman and Docker exit so when they cannot start a container's program.
        let is_unstarted =
            matches!((&self.means, status.and_then(|it| it.code())), (Means::Container(_), Some(125..=127)));
        let reported = errors.lines().rev().find_map(|line| serde_json::from_str(line).ok());
        reported
            .or(is_unstarted
                .then(|| Ending::Unstarted(format!("{:.1000}", errors.trim().trim_end_matches('.')))))
    }

    pub fn to_line(&self) -> io::Result<Vec<u8>> {
        let mut line = serde_json::to_vec(self)?;
        line.push(b'\n');
        Ok(line)
    }
}

impl Means {
    fn of(sandbox: &Sandbox, view: Option<&View>) -> io::Result<Self> {
        match (sandbox.environment, view, &sandbox.elsewhere) {
            (_, None, _) => Ok(Self::Nothing),
            (EnvironmentKind::Seatbelt, ..) if cfg!(target_os = "macos") => Ok(Self::Seatbelt),
            #[cfg(target_os = "linux")]
            (EnvironmentKind::Builtin, ..) => super::probe::strongest(),
            #[cfg(target_os = "linux")]
            (EnvironmentKind::Bubblewrap, Some(view), _) => view
                .program("bwrap")
                .map(Self::Bubblewrap)
                .ok_or_else(|| io::Error::other("bwrap is not on PATH")),
            (_, _, Some(Elsewhere::Container { image })) if cfg!(target_os = "linux") => {
                Ok(Self::Container(image.clone()))
            }
            _ => Err(io::Error::other("it is not for this system")),
        }
    }

    /// Whether the command has a file system of its own, with `/tmp`, and sees no other process.
    pub fn has_namespaces(&self) -> bool {
        !matches!(self, Self::Nothing | Self::Seatbelt | Self::Landlock)
    }
}

pub(super) fn at(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
