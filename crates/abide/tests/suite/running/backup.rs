//! What a backup holds, and what a restore refuses.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::*;

fn beside(home: &Home) -> std::path::PathBuf {
    home.path.with_file_name("home-work")
}

#[test]
fn a_backup_taken_under_load_restores_whole() {
    let mut site = Site::new();
    let (workspace, skill) = (beside(&site).join("workspace"), scratch(&site, "fold"));
    site.ok(&["agent", "set", "--workspace", workspace.to_str().unwrap()]);
    fs::create_dir(&skill).unwrap();
    fs::write(format!("{skill}/SKILL.md"), "---\nname: fold\ndescription: Paper.\n---\nFold it twice.")
        .unwrap();
    site.ok(&["skill", "install", &skill]);
    let long = "long".repeat(40);
    let edit = site
        .say(&exec(&format!("echo one > {long}; chmod +x {long}; ln -s /etc/hostname link; mkfifo pipe")));
    site.reply_of(&edit);
    fs::create_dir_all(beside(&site).join("trials/old")).unwrap();

    let (done, started) = (AtomicBool::new(false), Gate::default());
    let (file, before) = std::thread::scope(|scope| {
        for writer in 0..3 {
            let (mut socket, done, started) = (site.host.socket(), &done, &started);
            scope.spawn(move || {
                for number in (0..).take_while(|_| !done.load(Relaxed)) {
                    let args = json!({ "path": format!("{writer}.txt"), "content": number.to_string() });
                    let run = socket.say(&format!("write {args}"));
                    socket.ended(&run);
                    started.open();
                }
            });
        }
        started.wait();
        let before = site.query(json!({ "ledger": {} }))["lines"][0].take();
        let made = site.run(&["backup", &scratch(&site, "all.tar.gz"), "--json"]);
        done.store(true, Relaxed);
        (text(&made.json()["path"]), before)
    });
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(site.query(json!("backups"))["latest"][1], file);
    drop(move_on(&mut site, &file));

    site.ok(&["verify"]);
    assert_eq!(
        site.query(json!({ "ledger": { "before": before["seq"].as_i64().unwrap() + 1 } }))["lines"][0],
        before
    );
    for checkpoint in list(&site.json(&["checkpoint", "list"])["checkpoints"]) {
        site.ok(&["checkpoint", "show", &text(&checkpoint["oid"]), "--patch"]);
    }
    assert_has(&site.ok(&["checkpoint", "show", &edit, "--patch"]), "+one");
    assert_has(&site.ok(&["skill", "show", "fold"]), "Fold it twice.");
    let moved = beside(&site).join("workspace");
    assert_eq!(site.query(json!("agents"))["agents"][0]["workspace"], moved.to_str().unwrap());
    assert_eq!(
        site.reply(&exec(&format!("test -x {long} && cat {long} && readlink link"))),
        "one\n/etc/hostname\n"
    );
    assert!(!beside(&site).join("trials").exists());
}

#[test]
fn secrets_need_the_key_which_a_backup_holds_only_if_asked() {
    let site = Site::new();
    site.pipe(&["secret", "set", "TOKEN"], "a value of some length");
    site.grant(&["secret-release", "TOKEN"]);
    let (plain, key) = (scratch(&site, "plain.tar.gz"), site.path.join("master.key"));
    assert_has(&site.run(&["backup", &plain]).stderr, key.to_str().unwrap());
    let (whole, wrong) = (back_up(&site, "whole.tar.gz"), scratch(&site, "wrong.key"));
    fs::write(&wrong, "0".repeat(64)).unwrap();
    let used = |home: &Home| {
        let args = json!({ "command": "printf %s \"$TOKEN\" | wc -c", "secrets": ["TOKEN"] });
        text(&home.ask(&format!("exec {args}"))["reply"])
    };

    let [without, given, included] = [(); 3].map(|()| crate::bare_home());
    assert_has(&without.fails(&["restore", &plain, "--key", &wrong]), "not the key");
    assert_has(&without.run(&["restore", &plain]).stderr, "Its secrets cannot be opened");
    given.ok(&["restore", &plain, "--key", key.to_str().unwrap()]);
    included.ok(&["restore", &whole]);

    assert_has(&used(&without), "sealed with another master.key");
    assert_eq!([used(&given).trim(), used(&included).trim()], ["22"; 2]);
}

#[test]
fn a_backup_overwrites_nothing_and_stays_out_of_an_agents_reach() {
    let home = crate::home(&model::obedient());
    let file = back_up(&home, "first.tar.gz");

    assert_has(&home.fails(&["backup", &file]), "exists already");
    assert_has(
        &home.fails(&["backup", beside(&home).join("a.tar.gz").to_str().unwrap()]),
        "Agents can reach",
    );
    assert_has(&home.fails(&["backup", &scratch(&home, "no/folder.tar.gz")]), "No such file");
    assert_has(&crate::bare_home().fails(&["backup", &scratch(&home, "none.tar.gz")]), "There is no home");
}

#[test]
fn a_damaged_or_foreign_file_makes_no_home() {
    let home = crate::home(&model::obedient());
    let (good, bad) = (fs::read(back_up(&home, "good.tar.gz")).unwrap(), scratch(&home, "bad.tar.gz"));
    let flipped = |at: usize| [&good[..at], &[!good[at]], &good[at + 1..]].concat();
    let cases = [
        vec![],
        b"plain text".into(),
        good[..good.len() - 1].into(),
        flipped(good.len() / 2),
        flipped(good.len() - 6),
    ];

    let new = crate::bare_home();
    for bytes in cases {
        fs::write(&bad, bytes).unwrap();
        assert_has(&new.fails(&["restore", &bad]), "cannot be restored");
        assert_has(&new.fails(&["status"]), "There is no home");
    }
}

#[test]
fn a_home_is_replaced_only_when_asked_and_keeps_its_old_store_and_its_newer_files() {
    let mut site = Site::new();
    let workspace = beside(&site).join("workspace");
    site.ok(&["agent", "set", "--workspace", workspace.to_str().unwrap()]);
    site.reply(&exec("echo old > kept; touch gone"));
    let file = back_up(&site, "earlier.tar.gz");
    let lost = site.say(&exec("echo new > kept; rm gone"));
    site.reply_of(&lost);

    assert_has(&site.fails(&["restore", &file, "--replace"]), "already serves this home");
    site.kill();
    assert_has(&site.fails(&["restore", &file]), "--replace");
    let said = site.run(&["restore", &file, "--replace"]).stderr;

    assert_has(&site.fails(&["view", "rounds", &lost]), "There is no run");
    assert_eq!(site.ask(&exec("ls; cat kept"))["reply"], "kept\nnew\n");
    let aside =
        said.lines().find_map(|line| line.strip_prefix("The store that was here is now in ")).unwrap();
    site.ok(&["view", "rounds", &lost, "--home", aside.trim_end_matches('.')]);
    assert_has(
        &site.run(&["forget", &site.ok(&["memory", "add", "A fact."])]).stderr,
        aside.trim_end_matches('.'),
    );
}

#[test]
fn a_backup_that_is_unpacked_by_hand_records_its_gap_too() {
    let (home, new) = (crate::home(&model::obedient()), crate::bare_home());
    let file = back_up(&home, "by-hand.tar.gz");
    fs::create_dir(&new.path).unwrap();
    assert!(
        std::process::Command::new("tar")
            .args(["xzf", &file, "-C"])
            .arg(&new.path)
            .status()
            .unwrap()
            .success()
    );

    assert_eq!(new.ask("hi")["reply"], "hi");

    assert_eq!(list(&new.query(json!("backups"))["gaps"]).len(), 1);
}

#[test]
fn a_schedule_keeps_the_newest_of_its_own_backups_and_no_other_file_is_touched() {
    let mut site = Site::new();
    let folder = scratch(&site, "backups");
    assert_has(&site.fails(&["config", "set", "backup.folder", "backups"]), "absolute path");
    site.set("backup.keep", "3");
    site.set("backup.folder", &folder);
    let made = |site: &Site, count: usize| {
        let lines = json!({ "ledger": { "kind": "backed_up" } });
        site.host.socket().until(&lines, |page| list(&page["lines"]).len() == count);
        text(&site.query(json!("backups"))["latest"][1])
    };
    let first = made(&site, 1);
    let prefix = &first[..first.rfind('-').unwrap()];
    let named = |year: u32| format!("{prefix}-{year}0101T000000Z.tar.gz");
    let others = [format!("{folder}/abide-00000000-20010101T000000Z.tar.gz"), named(2999)];

    site.kill();
    fs::rename(&first, named(2003)).unwrap();
    others.iter().chain(&[named(2001), named(2002)]).for_each(|file| fs::write(file, "").unwrap());
    site.host = site.home.serve();
    let second = made(&site, 2);

    let began = std::time::Instant::now();
    while Path::new(&named(2001)).exists() {
        assert!(began.elapsed() < testkit::PATIENCE, "the oldest backup stays");
        site.status();
    }
    assert!(others.iter().chain([&named(2002), &named(2003)]).all(|file| Path::new(file).exists()));
    crate::bare_home().ok(&["restore", &second]);
}

#[test]
fn the_owner_is_told_of_a_scheduled_backup_that_fails() {
    let mut site = Site::new();
    site.kill();
    site.set("backup.folder", &scratch(&site, "file/backups"));
    fs::write(scratch(&site, "file"), "").unwrap();

    site.host = site.home.serve();

    let status = site.host.socket().until(&json!("status"), |status| status["notices"][0].is_object());
    assert_has(&text(&status["notices"][0]["text"]), "The scheduled backup has failed. Cannot use");
}

#[test]
fn a_folder_that_no_backup_could_go_to_is_refused() {
    let site = Site::new();
    fs::write(scratch(&site, "file"), "").unwrap();
    std::os::unix::fs::symlink(scratch(&site, "unmounted"), scratch(&site, "link")).unwrap();

    for (folder, why) in [
        (scratch(&site, "file"), "is not a folder"),
        (scratch(&site, "file/backups"), "is not a folder"),
        (scratch(&site, "link/backups"), "is not a folder"),
        (format!("{}-work/backups", site.path.display()), "Agents can reach"),
    ] {
        assert_has(&site.fails(&["config", "set", "Backup.Folder", &folder]), why);
        let import = json!({ "import_settings": { "toml": format!("[backup]\nfolder = {folder:?}") } });
        assert_has(&format!("{:?}", site.run(&["command", &import.to_string()])), why);
    }

    assert_eq!(site.ok(&["config", "get", "backup.folder"]), "none");
}

#[test]
fn backups_with_no_path_stay_in_the_home_and_only_the_newest_are_kept() {
    let site = Site::new();
    site.set("backup.keep", "2");

    let made = [(); 3].map(|()| {
        site.ok(&["command", r#"{"back_up":{}}"#]);
        text(&site.query(json!("backups"))["latest"][1])
    });

    assert!(Path::new(&made[0]).starts_with(&site.path));
    assert_eq!(made.each_ref().map(|file| Path::new(file).exists()), [false, true, true]);
    crate::bare_home().ok(&["restore", &made[2]]);
}
