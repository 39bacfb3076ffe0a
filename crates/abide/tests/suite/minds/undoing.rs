//! An undo and a restore lose nothing of the owner's, and checkpoints hold nothing that they should not.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use super::*;

/// Runs the command with which the output of another ends.
fn follow(site: &Site, said: &str, more: &[&str]) -> String {
    site.ok(&[&Vec::from_iter(said.rsplit_once(": abide ").unwrap().1.split(' ')), more].concat())
}

#[test]
fn undoing_a_run_reverses_only_its_work_and_lists_the_conflicts() {
    let site = Site::new();
    site.put("merged.txt", "1\n2\n3\n4\n5\n6\n");
    site.put("clash.txt", "old\n");
    let run = site.ran("sed -i s/1/one/ merged.txt; echo agent > clash.txt; touch made");
    site.put("merged.txt", "one\n2\n3\n4\n5\nsix\n");
    site.put("clash.txt", "mine\n");
    site.put("new.txt", "mine\n");
    site.ran("touch later");

    let said = site.ok(&["checkpoint", "undo", &run]);

    assert_has(&said, "conflict with later changes, and stay as they are:\n  clash.txt");
    let files = || {
        ["merged.txt", "clash.txt", "new.txt", "made", "later"]
            .map(|name| site.file(name).unwrap_or("gone".into()))
    };
    assert_eq!(files(), ["1\n2\n3\n4\n5\nsix\n", "mine\n", "mine\n", "gone", ""]);
    follow(&site, &said, &[]);
    assert_eq!(files(), ["one\n2\n3\n4\n5\nsix\n", "mine\n", "mine\n", "", ""]);
}

#[test]
fn undoing_one_change_leaves_the_runs_others() {
    let site = Site::with(cast(vec![("Go", vec![write("a.txt", "a"), write("b.txt", "b")])]));
    let run = site.say("Go");
    site.reply_of(&run);

    site.ok(&["checkpoint", "undo", &text(&site.notes(&run, "checkpointed")[0]["oid"])]);

    assert_eq!([site.file("a.txt"), site.file("b.txt")], [None, Some("b".into())]);
}

#[test]
fn a_restore_takes_the_owners_later_work_only_once_that_is_listed_and_confirmed() {
    let site = Site::new();
    let key = site.workspace.join("key.pem");
    ["notes.txt", "key.pem"].iter().for_each(|name| site.put(name, "old"));
    fs::set_permissions(&key, Permissions::from_mode(0o600)).unwrap();
    let start = site.opened_at(&site.ran("rm key.pem"));
    ["notes.txt", "new.txt"].iter().for_each(|name| site.put(name, "mine"));
    let files = || ["key.pem", "notes.txt", "new.txt"].map(|name| site.file(name).unwrap_or("gone".into()));

    assert_has(&site.ok(&["checkpoint", "restore", &start]), "confirm the restore:\n  new.txt\n  notes.txt");
    assert_eq!(
        (files(), key.metadata().unwrap().permissions().mode() & 0o777),
        (["old", "mine", "mine"].map(String::from), 0o600)
    );

    let confirmed = site.run(&["checkpoint", "restore", &start, "--yes"]);
    assert_has(&confirmed.stderr, "delete     new.txt  (holds your own later work)");
    assert_eq!(files(), ["old", "old", "gone"]);
    follow(&site, confirmed.stdout.trim(), &[]);
    assert_eq!(files(), ["old", "mine", "mine"]);
}

#[test]
fn a_restore_after_the_workspace_has_moved_keeps_what_the_new_one_holds() {
    let site = Site::new();
    site.put("a.txt", "old");
    let start = site.opened_at(&site.ran("echo agent > a.txt"));
    let other = site.workspace.with_file_name("documents");
    fs::create_dir(&other).unwrap();
    fs::write(other.join("thesis.txt"), "mine").unwrap();
    site.ok(&["agent", "set", "--workspace", other.to_str().unwrap()]);

    assert_has(&site.ok(&["checkpoint", "restore", &start]), "confirm the restore:\n  thesis.txt");

    assert_eq!(
        ["thesis.txt", "a.txt"].map(|name| fs::read_to_string(other.join(name)).unwrap()),
        ["mine", "old"]
    );
}

#[test]
fn an_ignored_file_outlasts_a_restore_to_before_its_rule_and_the_undo_of_that() {
    let site = Site::new();
    let start = site.opened_at(&site.ran("echo .env > .gitignore"));
    site.put(".env", "kayak");

    let said = site.ok(&["checkpoint", "restore", &start, "--yes"]);
    assert_eq!([site.file(".gitignore"), site.file(".env")], [None, Some("kayak".into())]);
    site.ran("touch more");
    follow(&site, &said, &["--yes"]);

    assert_eq!([site.file(".gitignore").unwrap(), site.file(".env").unwrap()], [".env\n", "kayak"]);
    assert!(!site.stored().contains("kayak"));
}

#[test]
#[cfg(target_os = "linux")]
fn the_undo_of_a_restore_that_a_kill_has_cut_short_gives_back_every_edit() {
    let mut site = Site::new();
    let fuse = crate::fuse::Fuse::beside(&site);
    let names = Vec::from_iter((0..600).map(|number| format!("{number}.txt")));
    names.iter().for_each(|name| site.put(name, "old"));
    let start = site.opened_at(&site.ran("touch made"));
    names.iter().for_each(|name| site.put(name, name));
    site.kill();
    site.host = fuse.serve(&site);

    fuse.light("fchmod", 100);
    site.run(&["checkpoint", "restore", &start, "--yes"]);
    assert_eq!(site.host.child.wait().unwrap().code(), None);
    let restored = names.iter().filter(|name| site.file(name).unwrap() == "old").count();
    assert!((1..600).contains(&restored), "{restored}");
    site.host = site.home.serve();

    let run = text(&site.query(json!({ "runs": {} }))["runs"][0]["run"]);
    site.closing(&run);
    site.ok(&["checkpoint", "restore", &site.opened_at(&run)]);
    assert!(names.iter().all(|name| site.file(name).unwrap() == *name));
    assert_eq!(site.workspace.read_dir().unwrap().count(), 601);
}

#[test]
fn the_removal_of_a_file_that_is_too_large_to_save_is_reported() {
    let site = Site::new();
    fs::File::create(site.workspace.join("wedding.mp4")).unwrap().set_len(200 << 20).unwrap();

    let asked = site.run(&["ask", &exec("rm wedding.mp4")]);

    assert_has(&asked.stderr, "wedding.mp4");
    assert_has(&asked.stderr, "cannot be undone");
    let run = site.run_on("exec");
    assert_has(
        &site.ok(&["checkpoint", "show", &run]),
        "wedding.mp4 (too large to save: this cannot be undone)",
    );
    assert_has(&site.ok(&["checkpoint", "undo", &run]), "too large for a checkpoint");
    assert_eq!(site.file("wedding.mp4"), None);
}

#[test]
fn a_secret_that_a_command_wrote_to_a_file_is_in_no_checkpoint_or_backup_and_stays_hidden_once_replaced() {
    const OLD: &str = "sk-Zq7MARKED-0123456789";
    let mut site = Site::new();
    let workspace = site.path.with_file_name("home-work").join("workspace");
    site.ok(&["agent", "set", "--workspace", workspace.to_str().unwrap()]);
    site.pipe(&["secret", "set", "KEY"], OLD);
    site.grant(&["secret_release", "KEY"]);
    site.reply(&format!("exec {}", json!({ "command": "echo KEY=$KEY > .env", "secrets": ["KEY"] })));
    let removal = site.ran("rm .env");
    site.ok(&["checkpoint", "undo", &removal]);

    site.pipe(&["secret", "set", "KEY"], "sk-another-0123456789");
    site.restart();

    assert_has(&site.reply(r#"read {"path":".env"}"#), "KEY=[secret KEY]");
    site.ok(&["secret", "revoke", "KEY"]);
    site.restart();
    assert_eq!(site.reply(&exec("cp .env copy; fold -w 9 copy")), "KEY=[secret KEY]\n");
    let backup = site.path.with_file_name("all.tar.gz");
    site.ok(&["backup", backup.to_str().unwrap(), "--with-key"]);
    let mut unpacked = Vec::new();
    std::io::copy(&mut flate2::read::MultiGzDecoder::new(fs::File::open(&backup).unwrap()), &mut unpacked)
        .unwrap();
    assert!(![site.stored(), String::from_utf8_lossy(&unpacked).into()].concat().contains("MARKED"));
    let new = crate::bare_home();
    new.ok(&["restore", backup.to_str().unwrap()]);
    assert_eq!(
        fs::read_to_string(new.path.with_file_name("home-work").join("workspace/.env")).unwrap(),
        format!("KEY={OLD}\n")
    );
}

#[test]
fn storing_a_secret_takes_it_out_of_what_was_said_and_saved_before() {
    const VALUE: &str = "sk-Zq7MARKED-0123456789";
    let site = Site::new();
    let told = site.say(&format!("My key is {VALUE}, keep it safe."));
    site.reply_of(&told);
    let wrote = site.ran(&format!("echo {VALUE} > key.txt"));
    site.ok(&["memory", "add", &format!("The key is {VALUE}.")]);
    assert!(site.stored().contains(VALUE));

    site.pipe(&["secret", "set", "KEY"], VALUE);

    assert_eq!(crate::memory::files_with(&site.path, "Zq7MARKED"), Vec::<std::path::PathBuf>::new());
    assert!(!site.stored().contains(VALUE));
    assert_eq!(site.reply_of(&told), "My key is [secret KEY], keep it safe.");
    follow(&site, &site.ok(&["checkpoint", "undo", &wrote]), &[]);
    assert_eq!(site.file("key.txt").unwrap().trim(), VALUE);
    site.ok(&["verify"]);
}

#[test]
fn the_loss_of_what_is_ignored_is_reported_and_a_written_build_folder_is_saved() {
    let site = Site::new();
    for (name, content) in [
        (".gitignore", ".env\n*.log\n*.sqlite\n"),
        ("app.sqlite", "rows"),
        ("package.json", "{}"),
        ("build/icon.svg", "drawn"),
        (".env", "A=1"),
        ("run.log", ""),
    ] {
        site.put(name, content);
    }

    let said = site
        .run(&["ask", &exec("echo B=22 | tee .env app.sqlite; echo more >> run.log; rm -r build")])
        .stderr;

    assert_has(&said, "ignored or over 10 MiB: .env, app.sqlite\n");
    site.ok(&["checkpoint", "undo", &site.run_on("exec")]);
    assert_eq!(site.file("build/icon.svg").unwrap(), "drawn");
}

#[test]
fn what_a_delegate_has_made_in_an_ignored_folder_is_named_and_kept() {
    let site = Site::with(cast(vec![
        ("Lead", vec![delegate(json!({ "task": "Child" }))]),
        ("Child", vec![shell("mkdir out; echo done > out/report.txt; touch run.log")]),
    ]));
    site.put(".gitignore", "out/\n*.log\n");

    let said = site.reply("Lead");

    let (folder, names) = said.split_once("These stay in ").expect(&said).1.split_once(": ").unwrap();
    assert!(names.starts_with("out."), "{said}");
    assert_eq!(fs::read_to_string(format!("{folder}/out/report.txt")).unwrap(), "done\n");
}

#[test]
fn an_undo_finds_what_a_command_has_changed_in_any_folder_by_any_means() {
    let (site, names) = (Site::new(), ["a/b/c/deep", "a/x/c/deep", "m/n/linked", "z/other"]);
    let mapped = "import mmap; f = open('a/b/c/deep', 'r+b'); mmap.mmap(f.fileno(), 0)[0] = 33";
    for command in [
        "echo more >> a/b/c/deep",
        "mv a/b a/t; mv a/x a/b; mv a/t a/x",
        "rm -r a/b; mkdir -p a/b/c; echo new > a/b/c/deep",
        "ln m/n/linked z/alias; echo more >> z/alias",
        &format!("python3 -c \"{mapped}\""),
        "for n in $(seq 9000); do : > z/a; : > z/b; done; rm z/a z/b; echo more >> m/n/linked",
    ] {
        names.iter().for_each(|name| site.put(name, name));
        let run = site.ran(command);
        assert!(names.iter().any(|name| site.file(name).as_deref() != Some(name)), "{command}");

        site.ok(&["checkpoint", "undo", &run]);

        assert_eq!(names.map(|name| site.file(name).unwrap_or_default()), names, "{command}");
        assert_eq!(site.file("z/alias"), None);
    }
}

#[test]
fn what_a_command_in_the_background_has_removed_is_reported_or_can_be_restored() {
    let site = Site::new();
    [".gitignore", ".env", "notes.txt"].iter().for_each(|name| site.put(name, ".env\n"));
    let command = "rm notes.txt .env; echo removed; until [ -e done ]; do sleep 0.1; done";
    let run = site.say(&format!("exec {}", json!({ "command": command, "background": true })));
    site.shown(&run, "removed");
    site.ran("touch done");
    site.host.socket().ended(&run);

    assert_has(&(site.rounds(&*run).to_string() + &site.notices().concat()), "over 10 MiB: .env");
    follow(&site, site.fails(&["checkpoint", "undo", &run]).trim(), &["--yes"]);
    assert_eq!(site.file("notes.txt").unwrap(), ".env\n");
}
