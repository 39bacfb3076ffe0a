//! A throw-away home, and the real binary on it.

use crate::socket::untagged;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Server, Socket};

pub struct Home {
    pub path: PathBuf,
    pub workspace: PathBuf,
    /// The folder around both, for a test's own files.
    pub scratch: TempDir,
    binary: PathBuf,
}

#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON in {self:?}"))
    }
}

impl Home {
    /// Nothing is set up yet.
    pub fn bare(binary: &str) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        let (path, workspace) = (root.join("home"), root.join("workspace"));
        std::fs::create_dir(&workspace).unwrap();
        Self { path, workspace, scratch, binary: binary.into() }
    }

    /// Sets up a model named `scripted`.
    pub fn with_model(self, api: &str, model: &Server) -> Self {
        let url = format!("{}/v1", model.origin);
        self.ok(&[
            "init",
            "--api",
            api,
            "--url",
            &url,
            "--model",
            "scripted",
            "--workspace",
            self.workspace.to_str().unwrap(),
        ]);
        self.ok(&["config", "set", "server.listen", "127.0.0.1:0"]);
        self
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(&self.binary);
        command
            .args(args)
            .current_dir(self.scratch.path())
            .env("ABIDE_HOME", &self.path)
            .env("XDG_CACHE_HOME", self.scratch.path().join("cache"));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, args: &[&str]) -> Outcome {
        Outcome::of(self.command(args).spawn().unwrap())
    }

    pub fn pipe(&self, args: &[&str], input: &str) -> Outcome {
        let mut child = self.command(args).stdin(Stdio::piped()).spawn().unwrap();
        // A command that refuses its input may not read all of it.
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        Outcome::of(child)
    }

    /// Returns standard output, without its last line break.
    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> String {
        let outcome = self.run(args);
        assert_eq!(outcome.code, Some(0), "{args:?}: {outcome:?}");
        outcome.stdout.trim_end().into()
    }

    /// Returns standard error.
    #[track_caller]
    pub fn fails(&self, args: &[&str]) -> String {
        let outcome = self.run(args);
        assert_eq!(outcome.code, Some(1), "{args:?}: {outcome:?}");
        outcome.stderr
    }

    #[track_caller]
    pub fn ask(&self, text: &str) -> Value {
        self.run(&["ask", text, "--json"]).json()
    }

    /// Returns the run.
    #[track_caller]
    pub fn detach(&self, text: &str) -> String {
        self.ok(&["ask", text, "--detach"])
    }

    #[track_caller]
    pub fn wait(&self, run: &str) -> Value {
        self.run(&["wait", run, "--json"]).json()
    }

    /// Returns the answer without its tag.
    #[track_caller]
    pub fn query(&self, query: Value) -> Value {
        untagged(serde_json::from_str(&self.ok(&["query", &query.to_string()])).unwrap())
    }

    #[track_caller]
    pub fn rounds(&self, run: impl Into<Value>) -> Value {
        self.query(json!({ "rounds": { "run": run.into() } }))
    }

    pub fn serve(&self) -> Host {
        self.start(self.command(&["serve", "--listen", "127.0.0.1:0"]))
    }

    /// For a `serve` command that the test has prepared.
    pub fn start(&self, mut serve: Command) -> Host {
        let (mut child, mut line) = (serve.stderr(Stdio::inherit()).spawn().unwrap(), String::new());
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let address =
            line.trim().strip_prefix("listening on http://").expect("the host did not start").to_owned();
        Host { child, address, token: std::fs::read_to_string(self.path.join("token")).unwrap() }
    }
}

impl Drop for Home {
    /// Ends a background host that a command of this home has started.
    fn drop(&mut self) {
        let held =
            std::fs::File::open(self.path.join("host.lock")).ok().filter(|lock| lock.try_lock().is_err());
        let presence: Option<Value> = std::fs::read(self.path.join("host.json"))
            .ok()
            .and_then(|json| serde_json::from_slice(&json).ok());
        if let Some((lock, pid)) =
            held.zip(presence.and_then(|presence| Pid::from_raw(presence["pid"].as_i64()? as i32)))
        {
            let _ = kill_process(pid, Signal::KILL);
            let _ = lock.lock();
        }
    }
}

/// `abide serve`. Dropping it is a SIGKILL.
pub struct Host {
    pub child: Child,
    /// Such as `127.0.0.1:1234`.
    pub address: String,
    pub token: String,
}

impl Host {
    pub fn socket(&self) -> Socket {
        Socket::open(&self.address, &self.token).greeted()
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
