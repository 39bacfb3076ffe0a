//! What makes the terminal a place to work in: diffs, going back, completion, help and the log.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};

use serde_json::json;
use testkit::{Home, Outcome, model};

use super::{assert_has, dialogue, file, put};
use crate::site::exec;
use crate::{bare_home, home};

fn edit(path: &str, old: &str, new: &str) -> String {
    let read = format!("read {}", json!({ "path": path }));
    format!("{read}\nedit {}\n", json!({ "path": path, "old": old, "new": new }))
}

#[test]
fn the_chat_shows_an_edits_diff_and_the_end_of_a_commands_output() {
    let model = model::obedient();
    let home = home(&model);
    put(&home, "a.txt", "one\r\ntwo\r\nthree\r\n");
    put(&home, ".gitignore", "*.log\n");
    put(&home, "b.log", "old\n");
    let lines = [edit("a.txt", "two", "2"), edit("b.log", "old", "new"), exec("seq 500; echo x > made.txt")];

    let shown = home.pipe(&["chat"], &lines.concat()).stdout;

    assert_has(&shown, "  Changed a.txt (+1 -1)\n     1   one\n     2 - two\n     2 + 2\n     3   three\n");
    assert_has(&shown, "       - old\n       + new\n");
    assert_has(&shown, "  │ 499\n  │ 500\n  Created made.txt (+1 -0)\n     1 + x\n");
    assert!(!shown.contains("│ 400"), "{shown}");
}

#[test]
fn undo_goes_back_a_reply_at_a_time_and_the_agent_is_told() {
    let model = model::obedient();
    let home = home(&model);
    put(&home, "a.txt", "one\n");
    let edits = edit("a.txt", "one", "two") + &edit("a.txt", "two", "three");

    home.pipe(&["chat"], &format!("{edits}thanks\n/undo\nand now?\n"));

    assert_eq!(file(&home, "a.txt"), "two\n");
    let told = dialogue(&model.requests().pop().unwrap()).pop().unwrap();
    assert!(told.contains("I have undone the changes") && told.contains("a.txt"), "{told}");
    let again = home.pipe(&["chat", "--resume"], "/undo\n/undo\n");
    assert_eq!(file(&home, "a.txt"), "one\n");
    assert_has(&again.stderr, "no change to a file that can be undone");
}

#[test]
fn resume_goes_back_to_a_conversation_by_its_number_or_its_title() {
    let model = model::obedient();
    let home = home(&model);
    ["Plan the trip", "Fix the boiler"].iter().for_each(|title| drop(home.ask(title)));

    let chat =
        home.pipe(&["chat"], "/resume\n2\nby train\n/resume BOILER\ntoday\n/resume\n9\n/resume kayak\n");

    assert_has(&chat.stdout, "  Fix the boiler\n 2  ");
    assert_eq!(
        dialogue(&model.request(2)),
        ["user: Plan the trip", "assistant: Plan the trip", "user: by train"]
    );
    assert_eq!(dialogue(&model.request(3))[0], "user: Fix the boiler");
    assert_has(&chat.stderr, "not one of the numbers");
    assert_has(&chat.stderr, "No conversation has \"kayak\"");
    assert_eq!(model.count(), 4);
}

/// The chat, on a pseudo-terminal.
struct Keyboard(Child);

impl Keyboard {
    fn open(home: &Home) -> Self {
        let chat = home.command(&[]);
        let mut python = Command::new("python3");
        python.args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])"]).arg(chat.get_program()).arg("chat");
        python.envs(chat.get_envs().filter_map(|(name, value)| Some((name, value?)))).env("TERM", "xterm");
        Self(
            python
                .current_dir(home.scratch.path())
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()
                .unwrap(),
        )
    }

    /// Types, and waits until the screen has had `awaited`.
    fn press(&mut self, keys: &str, awaited: &str) {
        self.0.stdin.as_mut().unwrap().write_all(keys.as_bytes()).unwrap();
        let (mut shown, mut byte) = (Vec::new(), [0]);
        while !shown.ends_with(awaited.as_bytes()) {
            let read = self.0.stdout.as_mut().unwrap().read_exact(&mut byte);
            assert!(read.is_ok(), "{}", String::from_utf8_lossy(&shown));
            shown.extend(byte);
        }
    }
}

impl Drop for Keyboard {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn tab_completes_commands_and_paths_and_a_named_file_is_attached() {
    let model = model::serve(|_| model::say("Seen."));
    let home = home(&model);
    std::fs::create_dir(home.workspace.join("papers")).unwrap();
    put(&home, "papers/My lease.txt", "The rent is 900.");
    std::fs::write(home.scratch.path().join("outside.txt"), "Not for the agent.").unwrap();
    let mut chat = Keyboard::open(&home);
    chat.press("", "› ");

    chat.press("/cos\t\r", "Today: ");
    chat.press("", "› ");
    chat.press("Not @../outside.txt but @lease\t\r", "Seen.");

    let asked = dialogue(&model.request(0)).concat();
    assert_has(&asked, "but @papers/My\\ lease.txt");
    assert_has(&asked, "The rent is 900.");
    assert!(!asked.contains("Not for the agent"), "{asked}");
}

#[test]
fn the_log_has_each_host_and_can_be_followed() {
    let model = model::obedient();
    let home = home(&model);
    assert_has(&bare_home().run(&["logs"]).stderr, "No host has logged anything");
    home.ask("This starts a host in the background.");
    let host = home.serve();
    let log = home.ok(&["logs"]);
    assert_eq!(log.matches("has started").count(), 2, "{log}");

    let mut follow = home.command(&["logs", "--follow", "-n", "1"]).spawn().unwrap();
    let mut lines = BufReader::new(follow.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_has(&lines.next().unwrap(), &host.url(""));
    super::press_ctrl_c(&host.child);

    assert_has(&lines.next().unwrap(), "The host has stopped.");
    follow.kill().and_then(|()| follow.wait()).unwrap();
}

#[test]
fn a_long_log_loses_its_older_half() {
    let model = model::obedient();
    let home = home(&model);
    let old = String::from_iter((0..200_000).map(|number| format!("{number} old\n")));
    std::fs::write(home.path.join("host.log"), old).unwrap();

    let _host = home.serve();

    let log = home.ok(&["logs", "-n", "1000000"]);
    assert!(log.len() < 600_000 && log.lines().next().unwrap().len() == "123456 old".len());
    assert_has(&log[log.len() - 200..], "199999 old\n20");
}

#[test]
fn help_begins_with_the_everyday_commands_and_times_name_their_zone() {
    let model = model::obedient();
    let home = home(&model);
    assert_has(&home.ok(&["--help"]), "\n\nEvery day:\n  chat ");
    home.ask("hi");

    let runs = Outcome::of(home.command(&["view", "runs"]).env("TZ", "Asia/Tokyo").spawn().unwrap());

    assert_has(&runs.stdout, " JST ");
}
