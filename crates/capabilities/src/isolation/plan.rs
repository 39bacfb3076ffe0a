//! What the host tells a supervisor, and what it hears back.

use std::fs::DirBuilder;
use std::io::{self, ErrorKind};
use std::os::fd::RawFd;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use kernel::isolation::EnvironmentKind;
use serde::{Deserialize, Serialize};

#[cfg(target_os = "linux")]
use super::linux;
use super::view::{self, View};
use crate::Sandbox;

/// It holds secrets, so it travels by pipe: never in the arguments or variables of a supervisor.
#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub command: String,
    pub variables: Vec<(String, String)>,
    pub folder: PathBuf,
    /// Descriptors of the host's, which become the command's standard input and output.
    pub streams: Option<[RawFd; 2]>,
    /// Only where [`super::has_unix_sockets`] says so.
    pub unix_sockets: bool,
    #[cfg(target_os = "linux")]
    pub confinement: Option<linux::Confinement>,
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
        let mut variables = Vec::new();
        for (name, folder) in [("HOME", "home"), ("TMPDIR", "tmp")] {
            let folder = sandbox.private.join(folder);
            match DirBuilder::new().recursive(true).mode(0o700).create(&folder) {
                // What an earlier command put there is its own affair, and it needs a command to mend.
                Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(at(&folder, error)),
                _ => variables.push((name.into(), folder.display().to_string())),
            }
        }
        let folder = workspace.canonicalize().map_err(|error| at(workspace, error))?;
        let view = match sandbox.environment {
            EnvironmentKind::Unconfined => None,
            _ => Some(View::new(workspace, sandbox)?),
        };
        variables.extend(view::variables(view.as_ref()));
        if cfg!(not(target_os = "linux")) && view.is_some() {
            return Err(io::Error::other("it needs Linux"));
        }
        Ok(Self {
            command: command.into(),
            variables,
            folder,
            streams: None,
            unix_sockets: false,
            #[cfg(target_os = "linux")]
            confinement: view.map(|view| linux::Confinement::new(view, sandbox)).transpose()?,
        })
    }

    pub fn to_line(&self) -> io::Result<Vec<u8>> {
        let mut line = serde_json::to_vec(self)?;
        line.push(b'\n');
        Ok(line)
    }
}

pub(super) fn at(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
