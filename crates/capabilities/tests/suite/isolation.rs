//! The same promises, checked in each environment against files and sockets that the test makes.

use std::net::TcpListener;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{UnixDatagram, UnixListener};
use std::process::Command;
use std::sync::Arc;

use abide_capabilities::isolation::probe;
use abide_capabilities::{Invocation, Sandbox};
use kernel::Code;
use kernel::isolation::{Environment, EnvironmentKind, Guarantee};
use serde_json::json;

use crate::{Site, invoke};

/// Leaves detached descendants that ignore SIGTERM. They hold a lock for as long as any lives.
pub const LINGER: &str =
    "exec 9>lock; flock 9; trap '' TERM; (setsid sh -c 'setsid sleep 600 & sleep 600' &); sleep 600 & true";

pub fn lock_is_free(site: &Site) -> bool {
    std::fs::File::open(site.path("work/lock")).unwrap().try_lock().is_ok()
}

struct Trial {
    site: Site,
    kind: EnvironmentKind,
}

impl Trial {
    fn new(kind: EnvironmentKind) -> Self {
        Self { site: Site::new(), kind }
    }

    fn call(&self, command: &str, change: impl FnOnce(&mut Sandbox)) -> Invocation {
        let mut call = self.site.call(json!({"command": command}));
        let sandbox = call.sandbox.as_mut().unwrap();
        sandbox.environment = self.kind;
        change(sandbox);
        call
    }

    async fn expect(&self, works: bool, command: &str, change: impl FnOnce(&mut Sandbox)) -> String {
        let output = invoke("exec", self.call(command, change)).await.unwrap();
        assert_eq!(output.exit_code == Some(0), works, "{command}\n{}", output.text);
        output.text
    }

    async fn works(&self, command: &str) -> String {
        self.expect(true, command, |_| {}).await
    }

    fn probed(&self) -> Environment {
        probe().into_iter().find(|it| it.kind == self.kind).unwrap()
    }

    async fn ends_are_told_apart(self) {
        for (command, code) in [("exit 1", Some(1)), ("exit 137", Some(137)), ("kill -9 $$", None)] {
            let output = invoke("exec", self.call(command, |_| {})).await.unwrap();
            assert_eq!((output.exit_code, output.text.contains("by signal 9")), (code, code.is_none()));
        }
    }

    async fn variables_are_clean_and_home_lasts(self) {
        let names = self.works("echo kept >~/a >$TMPDIR/a; env | cut -d= -f1").await;
        let known = ["HOME", "TMPDIR", "PATH", "LANG", "RUSTUP_HOME", "PWD", "OLDPWD", "SHLVL", "_"];
        assert!(names.lines().all(|name| known.contains(&name)), "{names}");

        let mut call = self.call("cat ~/a $TMPDIR/a; echo $KEY", |_| {});
        call.args["secrets"] = json!(["KEY"]);
        call.secrets = vec![("KEY".into(), "value".into())];
        assert_eq!(invoke("exec", call).await.unwrap().text, "kept\nvalue\n");
    }

    async fn descendants_end_with_the_command(self) {
        self.works(LINGER).await;
        assert!(lock_is_free(&self.site));

        let mut call = self.call(&format!("{LINGER}; echo ready; wait"), |_| {});
        let cancel = call.cancel.clone();
        call.output = Arc::new(move |_| cancel.cancel());
        let failure = invoke("exec", call).await.unwrap_err();
        assert_eq!((failure.code, failure.message.ends_with("ready\n")), (Code::Cancelled, true));
        assert!(lock_is_free(&self.site));
    }

    async fn only_granted_files_are_seen(self) {
        let site = &self.site;
        for file in ["outside/a", "shelf/a", "shelf/home/token"] {
            site.put(file, "kept");
        }
        let shelf = |sandbox: &mut Sandbox| sandbox.readable = vec![site.path("shelf")];
        self.expect(true, "cat ../shelf/a && touch ~/a", shelf).await;
        let host = format!("/proc/{}", std::process::id());
        for command in [
            "cat ../outside/a",
            "echo x >../outside/a",
            "echo x >../outside/new",
            "ln ../outside/a linked",
            "echo x >../shelf/a",
            "perl -e 'truncate \"../shelf/a\", 0 or die'",
            "perl -MFcntl -e 'sysopen F, \"../shelf/a\", O_RDONLY | O_TRUNC or die'",
            "cat ../shelf/home/token",
            "ls ../shelf/home | grep token",
            "echo x >../shelf/home/new",
            &format!("true <{host}/environ"),
            &format!("cat {host}/root{}", site.path("shelf/home/token").display()),
        ] {
            self.expect(false, command, shelf).await;
        }
        assert_eq!([site.get("outside/a"), site.get("shelf/a")], ["kept", "kept"]);

        self.expect(true, "echo x >../outside/a", |it| it.writable = vec![site.path("outside")]).await;
        assert_eq!(site.get("outside/a"), "x\n");
        self.works("grep 'CapEff:.0*$' /proc/self/status && grep 'NoNewPrivs:.1' /proc/self/status").await;

        let overlap = self.call("touch ran", |it| it.writable = vec![site.path("shelf")]);
        assert_eq!(invoke("exec", overlap).await.unwrap_err().code, Code::Isolation);
        assert!(!site.path("work/ran").exists());
    }

    async fn metadata_changes_only_where_files_may(self) {
        let site = &self.site;
        let files = ["outside/a", "shelf/a", "shelf/home/token"];
        files.iter().for_each(|file| site.put(file, "kept"));
        let state =
            || files.map(|file| site.path(file).metadata().unwrap()).map(|it| (it.ctime(), it.ctime_nsec()));
        let before = state();
        for file in files {
            for command in [
                "chmod 777 ../FILE",
                "touch -c -d 2001-01-01 ../FILE && test -e ../FILE",
                "chgrp $(id -g) ../FILE",
                "ln -sf ../FILE link && chmod 777 link",
                r#"python3 -c 'import os; os.fchmod(os.open("../FILE", os.O_RDONLY), 0o777)'"#,
                r#"python3 -c 'import os; os.setxattr("../FILE", "user.a", b"b")'"#,
            ] {
                self.expect(false, &command.replace("FILE", file), |it| {
                    it.readable = vec![site.path("shelf")]
                })
                .await;
            }
        }
        let inside = "mkdir d && cd d && touch a ~/b && chmod 751 a ~/b && touch -d @86400 a && chgrp $(id -g) a \
                      && ln -s ../../outside/a l && touch -h -d @5 l && cp -a ../d ../e && tar c a l | tar xp -C $TMPDIR \
                      && stat -c '%a %Y' a ../e/a $TMPDIR/a l";
        assert_eq!(self.works(inside).await, "751 86400\n751 86400\n751 86400\n777 5\n");
        assert_eq!(state(), before);
    }

    async fn the_network_needs_a_grant_and_paths_are_never_dialled(self) {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let _stream = UnixListener::bind(self.site.path("work/stream")).unwrap();
        let _datagram = UnixDatagram::bind(self.site.path("work/datagram")).unwrap();
        let python = |code: &str| format!("python3 -c 'from socket import *; {code}'");
        let dial =
            python(&format!("create_connection((\"127.0.0.1\", {}))", server.local_addr().unwrap().port()));

        for network in [false, true] {
            self.expect(network, &dial, |it| it.network = network).await;
            for code in [
                r#"socket(AF_UNIX).connect("stream")"#,
                r#"socketpair(AF_UNIX, SOCK_DGRAM)[0].sendto(b"x", "datagram")"#,
            ] {
                let said = self.expect(false, &python(code), |it| it.network = network).await;
                assert!(said.contains("PermissionError"), "{said}");
            }
        }
    }

    async fn the_supervisor_is_out_of_reach(self) {
        let said = self.works("{ kill -9 $PPID; kill -STOP $PPID; } 2>/dev/null; echo alive").await;
        assert_eq!(said, "alive\n");
        self.expect(false, "true >/proc/$PPID/fd/0", |_| {}).await;
        assert_eq!(self.works("ls /proc/self/fd").await, "0\n1\n2\n3\n");
    }

    async fn resources_are_bounded_as_the_probe_says(self) {
        let allocate = "python3 -c 'b\"x\" * (200 << 20)'";
        self.works(allocate).await;
        self.expect(false, allocate, |it| it.memory_bytes = 100 << 20).await;

        if self.probed().enforces.contains(&Guarantee::Resources) {
            let spawn = "for n in $(seq 20); do sleep 600 & done";
            self.works(spawn).await;
            self.expect(false, spawn, |it| it.processes = 10).await;
        }
    }

    async fn real_tools_work(self) {
        for command in [
            "echo a | tr a b >/dev/null && echo c >/dev/stderr && head -c 1 /dev/urandom >$(mktemp)",
            "python3 -c 'import asyncio; asyncio.run(asyncio.sleep(0))'",
            "git init -q . && touch a && git add a && git -c user.name=a -c user.email=a@b commit -qm a",
            "node -e 'process.memoryUsage(); child_process.execSync(\"ls\")'",
            "cargo new -q --vcs none app && cd app && cargo run -q --offline",
        ] {
            self.works(command).await;
        }
    }
}

macro_rules! tests {
    ($kind:ident, #[$mark:meta] $($name:ident)*) => {$(
        #[tokio::test]
        #[$mark]
        async fn $name() {
            super::Trial::new(super::EnvironmentKind::$kind).$name().await;
        }
    )*};
}

macro_rules! confined {
    ($kind:ident, #[$mark:meta]) => {
        tests!($kind, #[$mark]
            ends_are_told_apart
            variables_are_clean_and_home_lasts
            descendants_end_with_the_command
            only_granted_files_are_seen
            metadata_changes_only_where_files_may
            the_network_needs_a_grant_and_paths_are_never_dialled
            the_supervisor_is_out_of_reach
            resources_are_bounded_as_the_probe_says
        );
    };
}

mod builtin {
    confined!(Builtin, #[cfg(test)]);
    tests!(
        Builtin,
        #[ignore = "needs python3, git, node and cargo"]
        real_tools_work
    );
}

mod bubblewrap {
    confined!(Bubblewrap, #[ignore = "needs bubblewrap"]);
    tests!(
        Bubblewrap,
        #[ignore = "needs bubblewrap"]
        real_tools_work
    );
}

mod unconfined {
    tests!(Unconfined, #[cfg(test)]
        ends_are_told_apart
        variables_are_clean_and_home_lasts
        descendants_end_with_the_command
    );
}

#[tokio::test]
async fn the_probe_reports_what_the_landlock_version_gives() {
    let trial = Trial::new(EnvironmentKind::Builtin);
    let found = trial.probed();
    let has = |guarantee| found.enforces.contains(&guarantee);
    let forced = std::env::var("ABIDE_LANDLOCK_ABI").ok();

    if forced.as_deref() == Some("0") {
        assert_eq!((found.available, found.enforces), (false, vec![]));
        let failure = invoke("exec", trial.call("touch ran", |_| {})).await.unwrap_err();
        assert_eq!((failure.code, trial.site.path("work/ran").exists()), (Code::Isolation, false));
    } else {
        assert!(has(Guarantee::Files) && has(Guarantee::Network), "{found:?}");
        assert_eq!(has(Guarantee::Processes), !found.detail.contains("can signal"), "{found:?}");
        assert!(forced.is_none() || !has(Guarantee::Processes), "{found:?}");
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_probe_finds_bubblewrap() {
    let found = Trial::new(EnvironmentKind::Bubblewrap).probed();
    assert!(found.enforces.starts_with(&[Guarantee::Files, Guarantee::Network, Guarantee::Processes]));
}

#[test]
fn the_promises_hold_on_old_kernels() {
    let probe = "the_probe_reports";
    for (abi, tests) in
        [("0", &[probe][..]), ("1", &[probe, "isolation::builtin"]), ("4", &[probe, "builtin::only"])]
    {
        let mut again = Command::new(std::env::current_exe().unwrap());
        let output = again.args(tests).env("ABIDE_LANDLOCK_ABI", abi).output().unwrap();
        let said = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && !said.contains(" 0 passed"), "ABI {abi}: {said}");
    }
}
