//! Inside a grant nothing asks; outside one, the owner decides.

use super::*;

const WRITE: &str = r#"write {"path":"a.txt","content":"x"}"#;

fn cautious() -> Site {
    let site = Site::new();
    site.ok(&["grant", "preset", "cautious"]);
    site
}

#[test]
fn each_preset_asks_about_what_it_says() {
    let site = Site::new();
    site.grant(&["model", "scripted"]);
    for (preset, expected) in [
        ("Cautious", &["write", "exec", "fetch", "send", "network"][..]),
        ("standard", &["send", "network"]),
        ("trusting", &[]),
    ] {
        site.ok(&["grant", "preset", preset]);

        let grants = site.query(json!("grants"))["grants"].as_array().unwrap().clone();
        let asks = |right: &str| {
            grants.iter().any(|it| it["terms"]["right"] == right && it["terms"]["mode"] == "ask")
        };
        let rights = ["model", "read", "control", "write", "exec", "fetch", "send", "network"];
        assert_eq!(rights.into_iter().filter(|right| asks(right)).collect::<Vec<_>>(), expected);
        assert_eq!(grants.iter().filter(|grant| grant["preset"].is_null()).count(), 1);
    }
}

#[test]
fn a_new_agent_works_in_its_workspace_unasked_and_each_admission_names_its_grant() {
    let site = Site::new();

    assert_has(&site.reply(&format!("{WRITE}\nread {}", json!({ "path": "a.txt" }))), "Wrote");

    let write =
        site.lines("operation_admitted").into_iter().find(|line| line["capability"] == "write").unwrap();
    assert_eq!(write["grants"], json!([site.preset_grant("write")]));
    assert_eq!(site.lines("approval_requested"), [Value::Null; 0]);
}

#[test]
fn an_approval_shows_the_whole_call_and_waits_across_a_restart() {
    let mut site = cautious();
    let content = format!("{}the end", "line\n".repeat(100));
    let run = site.say(&format!("write {}", json!({ "path": "a.txt", "content": content })));
    site.approval(&run);

    site.restart();

    assert_has(&site.ok(&["approvals"]), "│ the end");
    assert!(!site.workspace.join("a.txt").exists());
    site.answer(&run, &["approve"]);
    site.reply_of(&run);
    assert_eq!(std::fs::read_to_string(site.workspace.join("a.txt")).unwrap(), content);
    let note = &site.rounds(run)["turns"][0]["notes"][0]["waiting"];
    assert!(note["decision"] == "allow_once" && note["answered"].is_i64(), "{note}");
}

#[test]
fn once_asks_again_and_a_denial_does_nothing() {
    let site = cautious();
    let first = site.say(WRITE);
    site.answer(&first, &["approve"]);
    site.reply_of(&first);
    std::fs::remove_file(site.workspace.join("a.txt")).unwrap();

    let second = site.say_after(&first, WRITE);
    let operation = text(&site.approval(&second)["operation"]);
    site.ok(&["deny", &operation]);

    assert_has(&site.reply_of(&second), "E_DENIED");
    assert_has(&site.fails(&["approve", &operation]), "not waiting");
    assert!(!site.workspace.join("a.txt").exists());
}

#[test]
fn always_settles_the_same_question_wherever_it_waits_and_covers_only_what_was_shown() {
    let site = cautious();
    let other_text = r#"write {"path":"a.txt","content":"y"}"#;
    for [shown, same, other] in [
        [WRITE, other_text, r#"write {"path":"b.txt","content":"x"}"#].map(String::from),
        ["echo one", "echo one", "echo one; rm a.txt"].map(exec),
    ] {
        let runs = [site.say(&shown), site.say(&shown)];
        site.approval(&runs[1]);

        site.answer(&runs[0], &["approve", "--always"]);

        runs.iter().for_each(|run| _ = site.reply_of(run));
        assert!(!site.reply(&same).contains("E_"));
        site.answer(&site.say(&other), &["deny"]);
    }
    assert_has(&site.ok(&["grant", "list"]), "echo one");
    assert_eq!([site.file("a.txt"), site.file("b.txt")], [Some("y".into()), None]);
}

#[test]
fn a_grant_that_was_given_twice_ends_with_one_revocation() {
    let site = cautious();
    let [first, ..] = [&[][..], &[], &["--until", "2h"]]
        .map(|more| site.grant(&[&["write", "--for", "abide"], more].concat()));
    assert_has(&site.reply(WRITE), "Wrote");

    site.ok(&["grant", "revoke", &first]);

    site.approval(&site.say(WRITE));
}

#[test]
fn a_change_of_grants_reaches_what_is_waiting() {
    let site = cautious();
    let allowed = site.say(WRITE);
    site.approval(&allowed);
    site.ok(&["grant", "preset", "standard"]);
    assert_has(&site.reply_of(&allowed), "Wrote");

    site.ok(&["grant", "preset", "cautious"]);
    let refused = site.say(WRITE);
    site.approval(&refused);
    site.ok(&["grant", "revoke", &site.preset_grant("write")]);
    assert_has(&site.reply_of(&refused), "ask the owner to grant `write *`");
}

#[test]
fn a_grant_revoked_between_admission_and_dispatch_stops_the_operation() {
    let answered = Gate::default();
    let slow = page("first").after(&answered);
    let (site, web) = (Site::new(), Server::new(move |_| slow.clone()));
    site.grant(&["fetch", &web.origin]);
    site.set("budget.concurrency", "1");
    let run = site.say(&format!("{}\n{WRITE}", get(&web.origin)));
    web.request(0);
    assert_eq!(site.lines("operation_admitted")[0]["capability"], "write");

    site.ok(&["grant", "revoke", &site.preset_grant("write")]);

    answered.open();
    assert_has(&site.reply_of(&run), "E_NOT_ALLOWED");
    assert!(!site.workspace.join("a.txt").exists());
}

#[test]
fn a_grant_ends_when_it_says() {
    let mut site = cautious();
    assert_has(&site.fails(&["grant", "add", "write", "--until", "2001-01-01T00:00:00Z"]), "ended already");
    let grant = site.grant(&["write", "--until", "2h", "--for", "abide"]);
    assert_has(&site.reply(WRITE), "Wrote");

    site.kill();
    let two_hours_pass = "UPDATE grants SET until = until - 7200000";
    rusqlite::Connection::open(site.path.join("abide.db")).unwrap().execute(two_hours_pass, []).unwrap();
    site.restart();

    site.approval(&site.say(WRITE));
    assert!(!site.ok(&["grant", "list"]).contains(&grant));
}

#[test]
fn a_grant_that_makes_no_sense_is_refused_with_the_cause() {
    let site = Site::new();
    for (terms, cause) in [
        (["fetch", "https://example.test/path"], "with no path"),
        (["exec", "ls"], "no narrower object"),
        (["secret_proxy", "KEY"], "where it may go"),
        (["secret_release", "KEY"], "abide secret set KEY"),
        (["folder_read", site.path.to_str().unwrap()], "overlaps the home"),
        (["folder_write", site.scratch.path().to_str().unwrap()], "overlaps the home"),
    ] {
        assert_has(&site.fails(&[&["grant", "add"], &terms[..]].concat()), cause);
    }
}

#[test]
fn the_command_that_a_refusal_suggests_is_safe_to_paste() {
    let site = Site::new();
    site.reply(&format!("exec {}", json!({ "command": "true", "secrets": ["a'; b '$x"] })));

    let shown = site.ok(&["view", "rounds"]);
    let command = shown.lines().find_map(|line| line.split_once("To allow it: ")).unwrap().1;
    assert_eq!(shlex::split(command).unwrap(), ["abide", "grant", "add", "secret_release", "a'; b '$x"]);
}

#[test]
#[cfg(target_os = "linux")]
fn an_approval_is_answered_in_the_chat() {
    use std::io::{Read, Write};

    let write = model::call("write", json!({ "path": "a.txt", "content": "x" }));
    let site =
        Site::with(model::script([write.clone(), write.clone(), write.clone(), write, model::say("Done.")]));
    site.ok(&["grant", "preset", "cautious"]);
    let mut chat = std::process::Command::new("script");
    chat.args(["-qec", r#""$ABIDE" chat"#, "/dev/null"]).env("ABIDE", env!("CARGO_BIN_EXE_abide"));
    chat.env("ABIDE_HOME", &site.path).envs([("SHELL", "/bin/sh"), ("TERM", "dumb")]);
    let mut chat =
        chat.stdin(std::process::Stdio::piped()).stdout(std::process::Stdio::piped()).spawn().unwrap();
    let (mut keys, mut screen) =
        (chat.stdin.take().unwrap(), std::io::BufReader::new(chat.stdout.take().unwrap()).bytes());
    let mut after = |awaited: &str, typed: &str| {
        let mut shown = Vec::new();
        while !shown.ends_with(awaited.as_bytes()) {
            shown.push(screen.next().expect("the chat ended").unwrap());
        }
        writeln!(keys, "{typed}").unwrap();
    };

    let decided = |count: usize| {
        let resolved = json!({ "ledger": { "kind": "approval_resolved" } });
        site.host.socket().until(&resolved, |page| page["lines"].as_array().unwrap().len() == count)
    };

    after("›", "write four times");
    after("n to deny it.", "n");
    decided(1);
    assert!(!site.workspace.join("a.txt").exists());
    after("n to deny it.", "Y");
    decided(2);
    after("n to deny it.", "r");

    site.reply_of(&text(&decided(3)["lines"][0]["run"]));
    assert!(site.workspace.join("a.txt").exists());
    chat.kill().unwrap();
    chat.wait().unwrap();
}
