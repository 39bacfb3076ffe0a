//! Bytes of the store's file go bad.

use std::io::Read;
use std::os::unix::fs::FileExt;

use testkit::http;

use super::*;

const PAGE: u64 = 2048;

/// A home with no host and no log, a backup of it, and a run that both have.
fn kept() -> (Home, String, String) {
    let site = Site::new();
    let run = site.say("Remember me.");
    site.reply_of(&run);
    let file = back_up(&site, "good.tar.gz");
    let Site { host, home, .. } = site;
    drop(host);
    store(&home).execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    (home, file, run)
}

fn store(home: &Home) -> rusqlite::Connection {
    rusqlite::Connection::open(home.path.join("abide.db")).unwrap()
}

fn file(home: &Home) -> std::fs::File {
    std::fs::File::options().write(true).open(home.path.join("abide.db")).unwrap()
}

fn spoil(home: &Home, name: &str) {
    let root = "SELECT rootpage FROM sqlite_schema WHERE name = ?1";
    let page: u32 = store(home).query_row(root, [name], |row| row.get(0)).unwrap();
    file(home).write_all_at(&[0xa5; PAGE as usize], u64::from(page - 1) * PAGE).unwrap();
}

#[test]
fn any_damage_is_named_ends_the_host_is_not_backed_up_and_is_mended_by_a_restore() {
    let harms: [fn(&Home); 5] = [
        |home| spoil(home, "ledger"),
        |home| spoil(home, "operations"),
        |home| spoil(home, "settings"),
        |home| file(home).write_all_at(b"no database at all", 0).unwrap(),
        |home| file(home).set_len(40 * PAGE).unwrap(),
    ];
    for harm in harms {
        let (home, backup, run) = kept();
        harm(&home);

        assert_has(&home.fails(&["verify"]), "abide restore FILE --replace");
        let mut serve = home.command(&["serve"]).spawn().unwrap();
        // It listens, or has ended already.
        let _ = serve.stdout.as_mut().unwrap().read(&mut [0]).unwrap();
        home.fails(&["ask", "hi"]);
        let ended = testkit::Outcome::of(serve);
        assert!(ended.code == Some(1) && ended.stderr.contains("its file is damaged"), "{ended:?}");
        assert_has(&home.fails(&["backup", &scratch(&home, "bad.tar.gz")]), "damaged");
        assert!(!Path::new(&scratch(&home, "bad.tar.gz")).exists());

        home.ok(&["restore", &backup, "--replace"]);
        home.ok(&["verify"]);
        assert_eq!(home.rounds(run)["closing"]["reply"], "Remember me.");
    }
}

#[test]
fn a_host_that_can_start_no_work_is_not_healthy() {
    let (home, ..) = kept();
    store(&home).execute_batch("DROP TABLE waits").unwrap();
    let host = home.serve();
    host.socket().until(&json!("status"), |status| status["notices"][0].is_object());

    let (status, _, body) = http::call("GET", &host.url("/health"), &[], "");

    assert!(status == 503 && body.contains("No new work can start"), "{body}");
}

#[test]
fn a_log_that_was_cut_short_loses_its_last_commits_and_nothing_else() {
    let mut site = Site::new();
    let first = site.say("first");
    site.reply_of(&first);
    let log = std::fs::File::options().write(true).open(site.path.join("abide.db-wal")).unwrap();
    let length = log.metadata().unwrap().len();
    site.reply("second");
    site.kill();

    log.set_len(length + PAGE / 2).unwrap();

    site.ok(&["verify"]);
    assert_eq!(site.wait(&first)["reply"], "first");
}
