//! The same promises, checked in each environment against files and sockets that the test makes.

use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{UnixDatagram, UnixListener};
use std::sync::Arc;

use abide_capabilities::isolation::probe;
use abide_capabilities::{Invocation, Sandbox};
use kernel::Code;
use kernel::isolation::{Environment, EnvironmentKind, Guarantee, Hosts, Network};
use serde_json::json;
use testkit::machine;

use crate::{Site, invoke};

/// Leaves detached descendants that ignore SIGTERM. They hold a lock for as long as any lives.
pub const LINGER: &str =
    "exec 9>lock; flock 9; trap '' TERM; (setsid sh -c 'setsid sleep 600 & sleep 600' &); sleep 600 & true";

pub fn lock_is_free(site: &Site) -> bool {
    std::fs::File::open(site.path("work/lock")).unwrap().try_lock().is_ok()
}

fn python(code: &str) -> String {
    format!("python3 -c 'from socket import *; {code}'")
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
        let known = "HOME TMPDIR PATH LANG TZ GIT_CONFIG_SYSTEM RUSTUP_HOME RES_OPTIONS HTTP_PROXY HTTPS_PROXY NO_PROXY PWD OLDPWD SHLVL _";
        let is_known = |name: &str| {
            known
                .split(' ')
                .chain(abide_capabilities::isolation::CERTIFICATES)
                .any(|it| it.eq_ignore_ascii_case(name))
        };
        assert!(names.lines().all(is_known), "{names}");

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

    async fn only_a_named_address_is_reached_and_no_socket_of_the_owners(self) {
        let (server, datagrams) =
            (TcpListener::bind("0.0.0.0:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
        let (stream, _datagram) = (
            UnixListener::bind(self.site.path("work/stream")).unwrap(),
            UnixDatagram::bind(self.site.path("work/datagram")).unwrap(),
        );
        let name = self.site.path("abstract").display().to_string();
        let unnamed =
            UnixListener::bind_addr(&std::os::unix::net::SocketAddr::from_abstract_name(&name).unwrap())
                .unwrap();
        let [port, udp] = [server.local_addr(), datagrams.local_addr()].map(|it| it.unwrap().port());
        let dial = |host: &str| python(&format!("create_connection(({host}, {port}))"));
        let only = |host: &str| {
            Network::Hosts(Hosts {
                asked: vec![host.into()],
                covered: vec![host.into()],
                named: vec![host.into()],
                denied: Vec::new(),
            })
        };

        for network in [Network::default(), only("*"), only("127.0.0.1:1")] {
            for command in [
                dial(r#""127.0.0.1""#),
                dial(r#""::ffff:127.0.0.1""#),
                dial(r#""0.0.0.0""#),
                dial(r#"create_server(("", 0)).getsockname()[0]"#),
                format!("curl -fsS --noproxy '' http://127.0.0.1:{port}/"),
                python(&format!(r#"socket().sendto(b"x", MSG_FASTOPEN, ("127.0.0.1", {port}))"#)),
                python(&format!(r#"socket(AF_INET, SOCK_DGRAM).sendto(b"x", ("127.0.0.1", {udp}))"#)),
                python("s = socket(); s.listen(); assert s.getsockname()[1]"),
            ] {
                self.expect(false, &command, |it| it.network = network.clone()).await;
            }
        }
        server.set_nonblocking(true).unwrap();
        assert!(server.accept().is_err());
        for network in [only(&format!("localhost:{port}")), Network::Open] {
            self.expect(true, &dial(r#""127.0.0.1""#), |it| it.network = network).await;
        }
        let to_abstract = python(&format!(r#"socket(AF_UNIX).connect("\0{name}")"#));
        self.expect(false, &to_abstract, |it| it.network = Network::Open).await;
        for command in [
            python(r#"socket(AF_UNIX).connect("stream")"#),
            python(r#"socketpair(AF_UNIX, SOCK_DGRAM)[0].sendto(b"x", "datagram")"#),
            to_abstract,
        ] {
            self.expect(false, &command, |_| {}).await;
        }
        self.expect(false, &python(r#"socket(AF_UNIX).bind("../outside/socket")"#), |_| {}).await;
        assert!([stream, unnamed].iter().all(|it| it.set_nonblocking(true).is_ok() && it.accept().is_err()));
    }

    async fn its_own_sockets_work_on_a_port_that_the_owner_has_too(self) {
        let owners = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = owners.local_addr().unwrap().port();
        let echo = |family: &str, at: &str, to: &str| {
            python(&format!(
                r#"s = socket({family}); s.bind({at}); s.listen(); c = socket({family}); c.connect({to}); c.send(b"hi"); assert s.accept()[0].recv(2) == b"hi""#
            ))
        };
        for network in [Network::default(), Network::Open] {
            for (at, to) in [
                (r#""own""#, r#""own""#),
                (r#""\0abide-test-%d" % id(s)"#, "s.getsockname()"),
                (r#"__import__("tempfile").mktemp()"#, "s.getsockname()"),
            ] {
                self.expect(true, &format!("rm -f own; {}", echo("AF_UNIX", at, to)), |it| {
                    it.network = network.clone()
                })
                .await;
            }
        }
        self.works(&echo(
            "AF_INET",
            &format!(r#"("127.0.0.1", {port})"#),
            &format!(r#"("localhost", {port})"#),
        ))
        .await;
        self.works(&echo("AF_INET", r#"("", 0)"#, "s.getsockname()")).await;
    }

    async fn no_other_process_is_touched_and_its_own_are(self) {
        let mut other = std::process::Command::new("sleep").arg("600").spawn().unwrap();
        let id = other.id();
        for command in [
            format!("kill -9 {id}"),
            format!("renice -n 5 -p {id}"),
            format!("taskset -p 1 {id}"),
            format!("python3 -c 'import os, signal; signal.pidfd_send_signal(os.pidfd_open({id}), 9)'"),
            "unshare -r true".into(),
        ] {
            self.expect(false, &command, |_| {}).await;
        }
        self.works(
            "sleep 600 & kill $! && wait $!; test $? = 143 && (timeout 0.01 sleep 600; test $? = 124)",
        )
        .await;
        self.works("set -m; sleep 600 & renice -n 5 -p $! && kill -- -$!").await;
        assert!(other.try_wait().unwrap().is_none());
        other.kill().and_then(|()| other.wait()).unwrap();
    }

    async fn habits_work_or_the_result_says_what_to_do(self) {
        let lacks = self.probed().lacks;
        for habit in [
            "echo a > /tmp/a && cat /tmp/a",
            "python3 -c 'import multiprocessing as m; m.Pool(2).map(abs, [1])'",
            "python3 -c 'import pty; pty.openpty()'",
        ] {
            let said = self.expect(lacks.is_none(), habit, |_| {}).await;
            assert!(said.contains(lacks.as_deref().unwrap_or_default()), "{said}");
        }
        self.works("echo 'A=1' > settings && source settings && [[ $A == 1 ]] && git init -q && git add . && git commit -qm a").await;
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
            let spawn = "sh -c 'for n in $(seq 20); do sleep 600 & done'";
            self.works(spawn).await;
            self.expect(false, spawn, |it| it.processes = 10).await;
        }
    }

    async fn real_tools_work(self) {
        for command in [
            "echo a | tr a b >/dev/null && echo c >/dev/stderr && head -c 1 /dev/urandom >$(mktemp)",
            "python3 -c 'import asyncio; asyncio.run(asyncio.sleep(0))'",
            "node -e 'process.memoryUsage(); child_process.execSync(\"ls\"); os.networkInterfaces()'",
            "node -e 'const s = http.createServer((_, r) => r.end()).listen(0, \"localhost\", () => fetch(`http://localhost:${s.address().port}`).then(() => process.exit()))'",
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
            only_a_named_address_is_reached_and_no_socket_of_the_owners
            its_own_sockets_work_on_a_port_that_the_owner_has_too
            no_other_process_is_touched_and_its_own_are
            habits_work_or_the_result_says_what_to_do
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
async fn the_probe_reports_what_the_machine_gives() {
    let trial = Trial::new(EnvironmentKind::Builtin);
    let found = trial.probed();
    let has_namespaces = std::process::Command::new("unshare")
        .args(["-rpfm", "--mount-proc", "true"])
        .output()
        .unwrap()
        .status
        .success();

    if !has_namespaces && std::env::var("ABIDE_LANDLOCK_ABI").as_deref() == Ok("0") {
        assert_eq!((found.available, &found.enforces), (false, &vec![]));
        let failure = invoke("exec", trial.call("touch ran", |_| {})).await.unwrap_err();
        assert_eq!((failure.code, trial.site.path("work/ran").exists()), (Code::Isolation, false));
    } else {
        assert!(
            found.enforces.starts_with(&[Guarantee::Files, Guarantee::Network, Guarantee::Processes]),
            "{found:?}"
        );
        assert_eq!(found.lacks.is_none(), has_namespaces, "{found:?}");
    }
    assert_eq!(found.cure.is_none(), has_namespaces, "{found:?}");
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_probe_finds_bubblewrap() {
    let found = Trial::new(EnvironmentKind::Bubblewrap).probed();
    assert!(found.enforces.starts_with(&[Guarantee::Files, Guarantee::Network, Guarantee::Processes]));
}

fn the_promises_hold(landlock: u8, has_namespaces: bool) {
    let tests = ["the_probe_reports", "isolation::builtin"];
    let mut again = machine::tests_of_a_user(&tests[..if landlock == 0 && !has_namespaces { 1 } else { 2 }]);
    if !has_namespaces {
        machine::without_namespaces(&mut again);
    }
    let output = again.env("ABIDE_LANDLOCK_ABI", landlock.to_string()).output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success() && !said.contains(" 0 passed"),
        "Landlock {landlock}, namespaces {has_namespaces}: {said}"
    );
}

#[test]
fn the_promises_hold_for_a_user_on_the_least_of_machines() {
    the_promises_hold(0, false);
    the_promises_hold(1, false);
}

#[test]
#[ignore = "needs user namespaces, and takes a minute"]
fn the_promises_hold_for_a_user_at_each_version_of_landlock() {
    (0..=9).for_each(|landlock| {
        [false, true].into_iter().for_each(|namespaces| the_promises_hold(landlock, namespaces))
    });
}
