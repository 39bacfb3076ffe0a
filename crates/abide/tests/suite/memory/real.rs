//! A real PostgreSQL with pgvector, and a real embedding model in the managed Ollama.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use testkit::Outcome;

use super::*;

/// The server refuses to run as root.
const NOBODY: u32 = 65_534;

struct Postgres {
    programs: PathBuf,
    folder: tempfile::TempDir,
    port: String,
}

impl Postgres {
    fn install() -> Self {
        let prefix = std::env::temp_dir().join("abide-test-postgres");
        if !prefix.join("bin/initdb").exists() {
            let create = ["create", "-qy", "-c", "conda-forge", "postgresql", "pgvector", "-p"];
            assert!(Command::new("micromamba").args(create).arg(&prefix).status().unwrap().success());
        }
        let port =
            std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
        let this = Self { programs: prefix.join("bin"), folder: tempfile::tempdir().unwrap(), port };
        if rustix::process::geteuid().is_root() {
            std::os::unix::fs::chown(this.folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        this.run("initdb", &["-U", "abide", "-A", "trust"]);
        this
    }

    fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(self.programs.join(program));
        command.args(args).current_dir(&self.folder).env("PGDATA", self.folder.path().join("data"));
        command.envs([
            ("PGPORT", &*self.port),
            ("PGHOST", "127.0.0.1"),
            ("PGUSER", "abide"),
            ("PGDATABASE", "postgres"),
        ]);
        if rustix::process::geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    fn run(&self, program: &str, args: &[&str]) -> String {
        let output = self.command(program, args).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().into()
    }

    fn start(&self) {
        self.run("pg_ctl", &["start", "-w", "-l", "log", "-o", "-h 127.0.0.1 -k ''"]);
    }

    fn sql(&self, sql: &str) -> String {
        self.run("psql", &["-Atc", sql])
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let _ = self.command("pg_ctl", &["stop", "-m", "immediate"]).output();
    }
}

#[test]
#[ignore = "needs micromamba and Hugging Face"]
fn postgres_finds_by_meaning_says_when_it_is_cut_off_and_forgets() {
    let (home, postgres) = (crate::bare_home(), Postgres::install());
    postgres.start();
    let elsewhere = Server::new(|_| Response::json(404, &json!({})));
    let mut serve = home.command(&["serve", "--listen", "127.0.0.1:0"]);
    serve.env("OLLAMA_HOST", &elsewhere.origin);
    let _host = home.start(serve);
    home.ok(&["model", "pull", "sentence-transformers/all-MiniLM-L6-v2"]);
    let ids = ["The kitten naps on the sofa.", "Our automobile needs new tyres.", "Taxes are due in April."]
        .map(|fact| home.ok(&["memory", "add", fact]));
    let url = format!("postgres://abide@127.0.0.1:{}/postgres", postgres.port);
    let added = home.pipe(&["memory", "provider", "add", "pgvector", "--name", "pg"], &url);
    assert_eq!(added.code, Some(0), "{added:?}");
    let (table, search) = (
        text(&home.query(json!("providers"))["providers"][1]["table"]),
        ["memory", "search", "car repair", "--json"],
    );

    let found = home.run(&search).json();
    assert_eq!(
        (&found["hits"][0]["id"], &found["coverage"]),
        (&json!(ids[1]), &json!("complete")),
        "{found}"
    );

    for (policy, coverage) in [("text and pg", "partial"), ("pg or text", "complete"), ("pg", "failed")] {
        home.ok(&["config", "set", "retrieval.memory", policy]);
        // The search waits behind this lock, and the server is stopped while it does.
        let mut locker =
            postgres.command("psql", &["-Atq"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let waiter = "DO $$ BEGIN WHILE NOT EXISTS (SELECT FROM pg_locks WHERE NOT granted) LOOP PERFORM pg_sleep(0.02); END LOOP; END $$";
        writeln!(locker.stdin.as_mut().unwrap(), "BEGIN; LOCK {table}; SELECT 'locked';").unwrap();
        BufReader::new(locker.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        let searching = home.command(&search).spawn().unwrap();
        postgres.sql(&format!("SET statement_timeout = '60s'; {waiter}"));
        postgres.run("pg_ctl", &["stop", "-m", "immediate"]);
        locker.wait().unwrap();

        let found = Outcome::of(searching).json();
        assert_eq!(found["coverage"], coverage, "{found}");
        assert_has(
            &found["providers"].to_string(),
            if coverage == "complete" { "\"substitute_for\":\"pg\"" } else { "PostgreSQL" },
        );
        postgres.start();
    }

    home.ok(&["forget", &ids[1]]);
    assert_eq!(postgres.sql(&format!("SELECT count(*) FROM {table}")), "2");
    postgres.sql(&format!("TRUNCATE {table}"));
    assert_eq!(home.run(&search).json()["coverage"], "unknown");
}
