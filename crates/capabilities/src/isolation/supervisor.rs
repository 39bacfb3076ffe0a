//! The process between the host and a command. It ends only after all its descendants have.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::fd::BorrowedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{self, Pid, Signal, WaitOptions};

use super::{Ending, Plan, sys};

pub fn run_plan() -> i32 {
    let run = || {
        let supervisor = Supervisor::new()?;
        let mut line = String::new();
        io::stdin().read_line(&mut line)?;
        // A parser's message could quote a secret.
        let plan: Plan =
            serde_json::from_str(&line).map_err(|_| io::Error::other("the plan was cut short"))?;
        #[cfg(target_os = "linux")]
        if plan.confinement.is_some() {
            return super::linux::run(&supervisor, plan);
        }
        supervisor.run(shell(&plan)?)
    };
    let ending = run().unwrap_or_else(|error: io::Error| Ending::Unstarted(error.to_string()));
    i32::from(serde_json::to_writer(io::stderr(), &ending).is_err())
}

pub fn run_program(mut args: impl Iterator<Item = OsString>) -> i32 {
    let program = args.next().unwrap_or_default();
    let mut command = Command::new(&program);
    command.args(args).stdin(Stdio::null());
    match Supervisor::new().and_then(|supervisor| supervisor.run(command)) {
        Ok(Ending::Exited(code)) => code,
        Ok(Ending::Signalled(signal)) => 128 + signal,
        Ok(Ending::Stopped | Ending::Unstarted(_)) => 128 + libc::SIGKILL,
        Err(error) => {
            let _ = writeln!(io::stderr(), "{} could not be started: {error}.", program.display());
            127
        }
    }
}

/// Both of its outputs are one pipe, which keeps them in order. It gets no other pipe to the host, but
/// for the plan's streams.
pub fn shell(plan: &Plan) -> io::Result<Command> {
    let mut shell = Command::new("/bin/sh");
    shell.arg0("sh").args(["-c", "--", &plan.command]).current_dir(&plan.folder);
    shell.env_clear().envs(plan.variables.iter().cloned()).stdin(Stdio::null()).stderr(io::stdout());
    if let Some([input, output]) = plan.streams {
        shell.stdin(sys::inherited(input)?).stdout(sys::inherited(output)?);
    }
    Ok(shell)
}

/// A descriptor, and what to do each time that it can be read.
type Duty<'a> = (BorrowedFd<'a>, &'a dyn Fn());

pub struct Supervisor {
    woken: UnixStream,
}

impl Supervisor {
    fn new() -> io::Result<Self> {
        // This leaves the terminal and its signals. It fails only for one that leads a group already.
        let _ = process::setsid();
        sys::close_inherited_on_exec()?;
        #[cfg(target_os = "linux")]
        {
            process::set_child_subreaper(Some(process::getpid()))?;
            // Without this a command could trace the supervisor, or reopen the lifeline in /proc.
            process::set_dumpable_behavior(process::DumpableBehavior::NotDumpable)?;
        }
        Ok(Self { woken: sys::wake_on_signals()? })
    }

    pub fn run(&self, command: Command) -> io::Result<Ending> {
        Ok(self.watch(&self.start(command)?, None))
    }

    pub fn start(&self, mut command: Command) -> io::Result<Child> {
        sys::before_exec(&mut command, || {
            // In a session of its own, the command cannot join the supervisor's group and signal that.
            process::setsid()?;
            #[cfg(target_os = "linux")]
            process::set_parent_process_death_signal(Some(Signal::KILL))?;
            Ok(())
        });
        command.spawn()
    }

    /// Waits for the child or the lifeline to end, and then ends everything else.
    pub fn watch(&self, child: &Child, duty: Option<Duty>) -> Ending {
        let child = Pid::from_child(child);
        let ending = self.wait_for(child, duty);
        let _ = process::kill_process_group(child, Signal::KILL);
        // Orphans come to the supervisor, so when it has no children it has no descendants.
        loop {
            match process::wait(WaitOptions::NOHANG) {
                Err(Errno::CHILD) => return ending,
                Ok(Some(_)) => {}
                Ok(None) | Err(_) => {
                    #[cfg(target_os = "linux")]
                    super::linux::processes::kill_children();
                    let moment = Timespec { tv_sec: 0, tv_nsec: 10_000_000 };
                    let _ = poll(&mut [PollFd::new(&self.woken, PollFlags::IN)], Some(&moment));
                    self.forget_signals();
                }
            }
        }
    }

    fn wait_for(&self, child: Pid, duty: Option<Duty>) -> Ending {
        let lifeline = io::stdin();
        loop {
            let mut events =
                vec![PollFd::new(&lifeline, PollFlags::IN), PollFd::new(&self.woken, PollFlags::IN)];
            events.extend(duty.map(|(source, _)| PollFd::from_borrowed_fd(source, PollFlags::IN)));
            let _ = poll(&mut events, None);
            if let Some((_, serve)) = duty.filter(|_| events[2].revents().contains(PollFlags::IN)) {
                serve();
            }
            self.forget_signals();
            while let Ok(Some((ended, status))) = process::wait(WaitOptions::NOHANG) {
                match (ended == child, status.exit_status(), status.terminating_signal()) {
                    (true, Some(code), _) => return Ending::Exited(code),
                    (true, _, Some(signal)) => return Ending::Signalled(signal),
                    _ => {}
                }
            }
            if !events[0].revents().is_empty() && !matches!(lifeline.lock().read(&mut [0; 8192]), Ok(1..)) {
                return Ending::Stopped;
            }
        }
    }

    fn forget_signals(&self) {
        let _ = (&self.woken).read(&mut [0; 4096]);
    }
}
