//! The two environments that confine a command.

mod bubblewrap;
mod landlock;
mod limits;
mod metadata;
mod notify;
pub mod processes;
mod seccomp;

use std::io;
use std::path::PathBuf;

use kernel::isolation::EnvironmentKind;
use rustix::thread::{self, CapabilitySet, CapabilitySets};
use serde::{Deserialize, Serialize};

use super::supervisor::{Supervisor, shell};
use super::view::View;
use super::{Ending, Plan, sys};
use crate::Sandbox;
use limits::Limits;

#[derive(Serialize, Deserialize)]
pub enum Confinement {
    Builtin {
        abi: i32,
        view: View,
        network: bool,
        limits: Limits,
    },
    Bubblewrap {
        program: PathBuf,
        view: View,
        network: bool,
        limits: Limits,
    },
    /// What is left to do for the second supervisor, which bubblewrap starts as process 1.
    InsideBubblewrap,
}

impl Confinement {
    pub fn new(view: View, sandbox: &Sandbox) -> io::Result<Self> {
        let (network, limits) = (sandbox.network, Limits::new(sandbox));
        if sandbox.environment == EnvironmentKind::Builtin {
            return Ok(Self::Builtin { abi: landlock::abi()?, view, network, limits });
        }
        Ok(Self::Bubblewrap { program: bubblewrap::find(&view)?, view, network, limits })
    }

    pub fn bounds_resources(&self) -> bool {
        matches!(self, Self::Builtin { limits, .. } | Self::Bubblewrap { limits, .. } if limits.are_whole())
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Builtin { abi, limits, .. } if *abi < landlock::SCOPES_SIGNALS => format!(
                "Landlock ABI {abi}, seccomp and a supervisor, {}. A command can signal your other \
                 processes; Linux 6.12 or bubblewrap prevents that.",
                limits.describe()
            ),
            Self::Builtin { abi, limits, .. } => {
                format!("Landlock ABI {abi}, seccomp and a supervisor, {}.", limits.describe())
            }
            Self::Bubblewrap { program, limits, .. } => {
                format!(
                    "Namespaces by {}, seccomp and a supervisor, {}.",
                    program.display(),
                    limits.describe()
                )
            }
            Self::InsideBubblewrap => "seccomp and a supervisor.".into(),
        }
    }
}

/// An error means that the command did not start.
pub fn run(supervisor: &Supervisor, mut plan: Plan) -> io::Result<Ending> {
    let mut command = shell(&plan)?;
    match plan.confinement.replace(Confinement::InsideBubblewrap) {
        Some(Confinement::Builtin { abi, view, network, limits }) => {
            let _cgroups = limits.impose(&mut command, 0)?;
            landlock::impose(&mut command, abi, &view)?;
            sys::before_exec(&mut command, drop_privileges);
            let socket = metadata::impose(&mut command)?;
            seccomp::impose(&mut command, (network, plan.unix_sockets), Some(abi))?;
            let child = supervisor.start(command)?;
            Ok(match metadata::Clerk::new(&socket, view) {
                Some(clerk) => supervisor.watch(&child, Some((clerk.listener(), &|| clerk.serve()))),
                None => supervisor.watch(&child, None),
            })
        }
        Some(Confinement::Bubblewrap { program, view, network, limits }) => {
            let mut command = bubblewrap::command(&program, &view, network)?;
            plan.streams.into_iter().for_each(|streams| sys::pass_on(&mut command, streams));
            let _cgroups = limits.impose(&mut command, bubblewrap::OWN_PROCESSES)?;
            bubblewrap::run(supervisor, command, &plan)
        }
        Some(Confinement::InsideBubblewrap) | None => {
            sys::before_exec(&mut command, drop_privileges);
            if plan.unix_sockets {
                landlock::hide_abstract_sockets(&mut command)?;
            }
            // Without the network the namespace has a loopback of its own, which the command may use.
            seccomp::impose(&mut command, (true, plan.unix_sockets), None)?;
            supervisor.run(command)
        }
    }
}

pub fn confines_unix_sockets(environment: EnvironmentKind) -> bool {
    let needed = match environment {
        EnvironmentKind::Builtin => landlock::GOVERNS_UNIX_SOCKETS,
        _ => landlock::SCOPES_SIGNALS,
    };
    landlock::abi().is_ok_and(|abi| abi >= needed)
}

/// With no new privileges, not even root gets its capabilities back by starting a program.
fn drop_privileges() -> io::Result<()> {
    let none = CapabilitySet::empty();
    thread::set_no_new_privs(true)?;
    Ok(thread::set_capabilities(
        None,
        CapabilitySets { effective: none, permitted: none, inheritable: none },
    )?)
}
