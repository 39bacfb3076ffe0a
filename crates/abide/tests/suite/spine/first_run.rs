//! The first run at a terminal, from nothing to a chat.

use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};

use testkit::Gate;

use super::*;
use crate::site::{assert_has, unfinished};

/// A person who answers each question once it is on the screen.
struct Person {
    script: Child,
    screen: Receiver<Vec<u8>>,
    unread: String,
}

impl Person {
    fn runs(home: &Home, words: &str) -> Self {
        let mut any_port = home.command(&["config", "set", "server.listen", "127.0.0.1:0"]);
        assert!(any_port.env("TZ", "Asia/Tokyo").status().unwrap().success());
        let mut script = Command::new("script");
        script.args(["-qec", &format!("exec \"$ABIDE\" {words}"), "/dev/null"]);
        script.envs([("SHELL", "/bin/sh"), ("ABIDE", env!("CARGO_BIN_EXE_abide")), ("TZ", "Asia/Tokyo")]);
        script.env("ABIDE_HOME", &home.path).env("HOME", home.path.parent().unwrap());
        script.env_remove("HERMES_HOME").env_remove("OPENCLAW_STATE_DIR").current_dir(&home.workspace);
        let mut script = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut printed, (show, screen)) = (script.stdout.take().unwrap(), channel());
        std::thread::spawn(move || {
            let mut piece = [0; 4096];
            while let Ok(length @ 1..) = printed.read(&mut piece) {
                let _ = show.send(piece[..length].to_vec());
            }
        });
        Self { script, screen, unread: String::new() }
    }

    /// Returns what came before it.
    #[track_caller]
    fn sees(&mut self, text: &str) -> String {
        while !self.unread.contains(text) {
            let Ok(piece) = self.screen.recv_timeout(PATIENCE) else {
                panic!("{text:?} is not in {}", self.unread)
            };
            self.unread += &String::from_utf8_lossy(&piece);
        }
        self.unread.drain(..self.unread.find(text).unwrap() + text.len()).collect()
    }

    fn types(&mut self, keys: &str) {
        self.script.stdin.as_mut().unwrap().write_all(keys.as_bytes()).unwrap();
    }

    #[track_caller]
    fn answers(&mut self, question: &str, answer: &str) -> String {
        let before = self.sees(question);
        self.types(&format!("{answer}\n"));
        before
    }

    /// Hiding what is typed drops what was typed a moment too early, so this waits for the hiding.
    fn confides(&mut self, question: &str, secret: &str) {
        self.sees(question);
        let pid = self.script.id();
        let child = std::fs::read_to_string(format!("/proc/{pid}/task/{pid}/children")).unwrap();
        let terminal = std::fs::File::open(format!("/proc/{}/fd/0", child.trim())).unwrap();
        let modes = || rustix::termios::tcgetattr(&terminal).unwrap().local_modes;
        eventually(|| !modes().contains(rustix::termios::LocalModes::ECHO));
        self.types(&format!("{secret}\n"));
    }
}

impl Drop for Person {
    fn drop(&mut self) {
        let _ = self.script.kill();
        let _ = self.script.wait();
    }
}

fn serving(reply: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Server {
    let server = Server::new(reply);
    let listed = json!({ "data": [{ "id": "small-1" }, { "id": "big-2", "max_model_len": 64000 }] });
    *server.models.lock().unwrap() = Some(listed);
    server
}

fn capable(request: &Request) -> Response {
    match model::last_text(request) {
        asked if asked.contains("notes.txt") => model::call("read", json!({ "path": "notes.txt" })),
        _ => model::say("Good morning."),
    }
}

#[test]
fn the_first_chat_asks_for_all_that_it_needs_and_forgives_mistakes() {
    let (home, server, service) =
        (crate::bare_home(), serving(capable), Server::new(|_| model::error(404, "")));
    let mut person = Person::runs(&home, "chat");

    person.answers("Number or name:", "99");
    person.answers("Number or name:", "another");
    person.answers("8000/v1:", &format!("{}/v1", server.origin));
    person.confides("or nothing:", "the-key-of-the-test");
    assert_has(&person.answers("[small-1]:", "BIG"), " 2  big-2");
    assert_has(&person.answers("[small-1]:", "1"), " 1  big-2");
    person.answers("[leave it]:", "3 15");
    assert_has(&person.answers("[Asia/Tokyo]:", "Mars"), "It calls tools in its style");
    assert_has(&person.answers("[Asia/Tokyo]:", "europe/berlin"), "must be a time zone");
    person.answers("dollars [10]:", "$2.50");
    person.answers("[not now]:", "matrix");
    person.answers("\nHomeserver:", &service.origin);
    person.answers("\nAccount:", "@agent:example.org");
    person.confides("(not shown):", "the-password-of-the-test");
    assert_has(&person.answers("once you have sent it.", ""), "!start ");
    assert_has(&person.sees("Type a message."), "Workbench: http");
    person.types("hello\r");
    person.sees("Good morning.");

    let values = ["model.default", "time_zone", "budget.day.usd"].map(|key| home.ok(&["config", "get", key]));
    assert_eq!(values, ["big-2", "Europe/Berlin", "2.5"]);
    assert_eq!(home.query(json!("models"))["models"][0]["endpoint"]["context_tokens"], 64000);
    assert_eq!(server.request(0).headers["authorization"], "Bearer the-key-of-the-test");
}

#[test]
fn a_first_run_finds_another_program_and_keeps_the_model_that_it_brings() {
    let (home, server) = (crate::bare_home(), serving(capable));
    let hermes = home.path.with_file_name(".hermes");
    std::fs::create_dir(&hermes).unwrap();
    let config = format!("model:\n  default: big-2\n  provider: custom\n  base_url: {}/v1\n", server.origin);
    std::fs::write(hermes.join("config.yaml"), config).unwrap();
    std::fs::write(hermes.join("SOUL.md"), "Answer drily.").unwrap();
    let mut person = Person::runs(&home, "");

    assert_has(&person.answers("come over? [Y/n]", ""), "Hermes has a folder here");
    assert_has(&person.answers("Import this? [y/N]", "y"), "SOUL.md");
    assert_has(&person.answers("[Asia/Tokyo]:", ""), "It calls tools in its style");
    person.answers("dollars [10]:", "");
    person.answers("[not now]:", "");
    person.sees("Type a message.");
    person.types("hello\r");
    person.sees("Good morning.");

    assert_has(&server.requests().last().unwrap().text(), "Answer drily.");
}

#[test]
fn init_picks_from_the_servers_list_and_ctrl_c_ends_a_test_that_hangs_and_then_the_questions() {
    let (home, server) = (crate::bare_home(), serving(|_| unfinished("Well").hang(&Gate::default())));
    let url = format!("{}/v1", server.origin);
    assert_has(&home.fails(&["init", "--url", &url]), "The server has: small-1, big-2");
    let mut person = Person::runs(&home, &format!("init --url {url}"));

    person.answers("[small-1]:", "2");
    person.answers("[leave it]:", "");
    server.request(0);
    person.types("\x03");
    person.answers("Choose again? [Y/n]", "n");
    person.sees("Your time zone");
    person.types("\x03");

    assert_eq!(person.script.wait().unwrap().code(), Some(130));
    assert_eq!(home.ok(&["config", "get", "model.default"]), "big-2");
}
