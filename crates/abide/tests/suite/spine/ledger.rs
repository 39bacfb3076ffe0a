//! A store that was changed behind the host's back, or written by a newer release.

use rusqlite::Connection;
use serde_json::json;
use testkit::{Home, model};

use super::{assert_fails_with, assert_has};
use crate::home;

/// A home with one run, that no host serves.
fn used_home() -> (Home, Connection) {
    let home = home(&model::obedient());
    let host = home.serve();
    home.ask("the original words");
    drop(host);
    assert_has(&home.ok(&["verify"]), "lines verify");
    let store = Connection::open(home.path.join("abide.db")).unwrap();
    (home, store)
}

#[test]
fn verify_names_the_first_bad_line() {
    let opened = "(SELECT seq FROM ledger WHERE kind = 'request_opened')";
    let last_two = "(SELECT max(seq) - 1 FROM ledger)";
    for (line, damage, cause) in [
        (opened, "UPDATE ledger SET payload = payload || ' ' WHERE seq >= ?1", "does not match its hash"),
        (opened, "UPDATE ledger SET t = t + 1 WHERE seq = ?1", "does not match its hash"),
        (opened, "DELETE FROM ledger WHERE seq = ?1", "it is missing"),
        (last_two, "DELETE FROM ledger WHERE seq >= ?1", "it is missing"),
        (
            opened,
            "UPDATE content SET text = 'other words' WHERE text = 'the original words' AND ?1",
            "was changed",
        ),
    ] {
        let (home, store) = used_home();
        let seq: i64 = store.query_row(&format!("SELECT {line}"), [], |row| row.get(0)).unwrap();
        assert!(store.execute(damage, [seq]).unwrap() > 0);

        let verified = home.run(&["verify", "--json"]);

        assert_fails_with(&verified, &format!("Line {seq} is the first bad line"));
        assert_has(&verified.stderr, cause);
        assert_eq!(verified.json()["first_bad"]["seq"], seq);
        assert_eq!(home.run(&["doctor"]).code, Some(1));
    }
}

#[test]
fn what_people_wrote_is_not_in_the_chain() {
    let (_home, store) = used_home();

    let holding = "SELECT count(*) FROM ledger WHERE payload LIKE '%original words%'";

    assert_eq!(store.query_row(holding, [], |row| row.get::<_, i64>(0)).unwrap(), 0);
}

#[test]
fn a_home_from_a_newer_release_is_refused_untouched() {
    let (home, store) = used_home();
    store.pragma_update(None, "user_version", 999).unwrap();
    drop(store);
    let files = || {
        let paths = std::fs::read_dir(&home.path).unwrap().map(|entry| entry.unwrap().path());
        // SQLite's readers make its empty side files.
        let kept = paths.filter(|path| !path.ends_with("abide.db-shm") && path.metadata().unwrap().len() > 0);
        kept.map(|path| (path.clone(), std::fs::read(path).unwrap()))
            .collect::<std::collections::BTreeMap<_, _>>()
    };
    let before = files();

    for command in ["verify", "ask hi", "serve --listen 127.0.0.1:0", "config set budget.day.usd 1", "doctor"]
    {
        assert_fails_with(&home.run(&command.split(' ').collect::<Vec<_>>()), "from a newer Abide");
    }

    assert!(files() == before);
}

/// A run of 30 turns, whose first 256 lines are packed.
fn packed() -> (crate::site::Site, String) {
    let site = crate::site::Site::with(testkit::Server::new(|request| match request.number {
        number @ ..30 => model::call("read", json!({ "path": format!("{number}.txt") })),
        _ => model::say("Done."),
    }));
    (0..30).for_each(|number| site.put(&format!("{number}.txt"), &format!("File {number}.")));
    let run = site.say("Read the files.");
    site.reply_of(&run);
    (site, run)
}

#[test]
fn packed_lines_read_as_the_others_do() {
    let (site, run) = packed();
    let store = rusqlite::Connection::open(site.path.join("abide.db")).unwrap();
    let count = |table: &str| {
        store.query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get::<_, u32>(0)).unwrap()
    };
    assert!(count("packs") >= 2 && count("operations") < 30);

    let (mut lines, mut before) = (Vec::new(), json!(u32::MAX));
    while !before.is_null() {
        let mut page = site.query(json!({ "ledger": { "before": before } }));
        lines.append(page["lines"].as_array_mut().unwrap());
        before = page["next"].take();
    }
    assert_eq!(lines[0]["seq"], lines.len());
    assert!(lines.windows(2).all(|pair| pair[0]["prev"] == pair[1]["hash"]));
    assert_eq!(site.lines("model_returned").len(), 31);
    site.ok(&["reindex"]);
    site.ok(&["verify"]);
    let first = site.rounds(&*run)["turns"][0].take();
    assert_eq!(first["calls"][0]["output"]["head"], "File 0.", "{first}");
    let sent = site.ok(&["view", "prompt", first["operation"].as_str().unwrap()]);
    assert!(sent.contains("Read the files."), "{sent}");
    assert_eq!(site.status()["today"]["calls"], 31);
}

#[test]
fn a_damaged_pack_is_named_and_the_host_works_on() {
    let (mut site, _) = packed();

    site.tamper("UPDATE packs SET bytes = substr(bytes, 1, 900) WHERE number = 1");

    assert!(site.fails(&["verify"]).contains("the pack of lines 129 to 256"));
    assert_eq!(site.reply("hi"), "Done.");
}

#[test]
fn the_instructions_of_the_workspace_are_stored_once_for_all_conversations() {
    let site = crate::site::Site::new();
    site.put("AGENTS.md", &"Speak of marmalade.\n".repeat(700));

    (0..3).for_each(|_| drop(site.reply("hi")));

    assert!(
        site.model.request(2).json()["messages"][0]["content"]
            .as_str()
            .unwrap()
            .contains("Speak of marmalade.")
    );
    let copies = "SELECT count(*) FROM (SELECT text FROM content UNION ALL SELECT value FROM state) WHERE text LIKE '%marmalade%'";
    let store = rusqlite::Connection::open(site.path.join("abide.db")).unwrap();
    assert_eq!(store.query_row(copies, [], |row| row.get::<_, u32>(0)).unwrap(), 1);
}
