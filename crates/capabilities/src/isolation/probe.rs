//! Finds out what each environment enforces by running a command in it.

use std::io::{self, Write};

use kernel::isolation::{Environment, EnvironmentKind, Guarantee};

use super::{Ending, Plan};
use crate::Sandbox;

/// Every environment: those that work here first, and among them the preferred one first. It blocks.
pub fn probe() -> Vec<Environment> {
    use EnvironmentKind::{Bubblewrap, Builtin, Unconfined};
    let mut found: Vec<_> = std::thread::scope(|scope| {
        let trials = [Builtin, Bubblewrap, Unconfined].map(|kind| (kind, scope.spawn(move || trial(kind))));
        let report = |(kind, trial): (_, std::thread::ScopedJoinHandle<_>)| match trial.join() {
            Ok(Ok(environment)) => environment,
            Ok(Err(error)) => {
                let detail = format!("It cannot run here: {error}.");
                Environment { kind, available: false, enforces: Vec::new(), detail }
            }
            Err(panic) => std::panic::resume_unwind(panic),
        };
        trials.map(report).into()
    });
    found.sort_by_key(|it| !it.available);
    found
}

fn trial(kind: EnvironmentKind) -> io::Result<Environment> {
    let scratch = tempfile::tempdir()?;
    let [workspace, hidden] = ["workspace", "hidden"].map(|name| scratch.path().join(name));
    std::fs::create_dir(&workspace)?;
    std::fs::create_dir(&hidden)?;
    std::fs::write(hidden.join("canary"), "")?;
    let sandbox = Sandbox {
        environment: kind,
        private: scratch.path().join("private"),
        readable: Vec::new(),
        writable: Vec::new(),
        hidden,
        network: false,
        memory_bytes: 256 << 20,
        processes: 64,
    };
    // A parent numbered 1 means a process namespace, where the host's number may be another's.
    let script = format!(
        "true <../hidden/canary || true >../hidden/new || echo kept-from-files
         kill -0 {} && [ $PPID != 1 ] || echo kept-from-processes
         true >inside",
        std::process::id()
    );
    let plan = Plan::new(&script, &workspace, &sandbox)?;
    let said = run_to_end(&plan)?;

    #[cfg(target_os = "linux")]
    if let Some(confinement) = &plan.confinement {
        let held = |sign| said.lines().any(|line| line == sign);
        // A shell cannot try the other two. The command ran, so their filter and limits are in place.
        let guarantees = [
            (Guarantee::Files, held("kept-from-files")),
            (Guarantee::Network, true),
            (Guarantee::Processes, held("kept-from-processes")),
            (Guarantee::Resources, confinement.bounds_resources()),
        ];
        let enforces = guarantees.into_iter().filter_map(|(it, held)| held.then_some(it)).collect();
        return Ok(Environment { kind, available: true, enforces, detail: confinement.describe() });
    }
    drop(said);
    let detail = "A supervisor alone: a command can do whatever your own account can.".into();
    Ok(Environment { kind, available: true, enforces: Vec::<Guarantee>::new(), detail })
}

fn run_to_end(plan: &Plan) -> io::Result<String> {
    let line = plan.to_line()?;
    let mut supervisor = super::plan_supervisor().spawn()?;
    let mut lifeline = supervisor.stdin.take().expect("it is piped");
    // If this fails the supervisor has ended, and its report says why.
    let _ = lifeline.write_all(&line);
    let output = supervisor.wait_with_output()?;
    let said = String::from_utf8_lossy(&output.stdout).into_owned();
    match serde_json::from_slice(&output.stderr) {
        Ok(Ending::Exited(0)) => Ok(said),
        Ok(Ending::Unstarted(why)) => Err(io::Error::other(why)),
        Ok(_) => Err(io::Error::other(format!("a trial command failed ({})", said.trim()))),
        Err(_) => Err(io::Error::other("this binary did not act as a supervisor")),
    }
}
