//! What was pending in a backup may have happened since.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::*;

const KETTLE: &str = "The kettle is on.";

/// A restored home, whose backup has a message that its receiver had turned away until then.
struct Pending {
    site: Site,
    receiver: Server,
    run: String,
    _old: Home,
    /// The requests that the receiver had before the restore.
    earlier: usize,
}

impl Pending {
    fn new() -> Self {
        let open = Arc::new(AtomicBool::new(false));
        let taking = open.clone();
        let receiver =
            Server::new(move |_| Response::new(if taking.load(Relaxed) { 204 } else { 429 }, "text/plain"));
        let mut site = Site::with(model::serve(|_| model::say(KETTLE)));
        add_webhook(&site, &receiver);
        site.ok(&["schedule", "add", "Say what the kettle does", "--at", "1s"]);
        let run = text(&receiver.request(0).json()["run"]);
        // A backup may catch an attempt in flight, whose outcome is then unknown instead.
        let file = (0..).find_map(|number| {
            let quiet = |site: &Site| {
                (
                    site.lines("operation_entered").len(),
                    site.query(json!("effects"))["effects"][0]["state"] == "prepared",
                )
            };
            let (before, file) = (quiet(&site), back_up(&site, &format!("{number}.tar.gz")));
            (before.1 && before == quiet(&site)).then_some(file)
        });
        site.kill();
        let (earlier, new) = (receiver.requests().len(), crate::bare_home());
        open.store(true, Relaxed);
        let said = new.ok(&["restore", &file.unwrap()]);
        for part in ["Nothing is known from", &run, "send_message The kettle"] {
            assert_has(&said, part);
        }
        site.host = new.serve();
        let pending = Self { _old: std::mem::replace(&mut site.home, new), site, receiver, run, earlier };
        pending.hears("This home was restored from a backup.");
        pending
    }

    fn hears(&self, words: &str) {
        self.receiver.until(|all| all[self.earlier..].iter().any(|request| request.text().contains(words)));
    }

    fn kettles(&self) -> usize {
        self.receiver.requests()[self.earlier..]
            .iter()
            .filter(|request| request.json()["text"] == KETTLE)
            .count()
    }

    fn is_held(&self) {
        let held = "SELECT 1 FROM operations WHERE hold = 'restore'";
        let store = rusqlite::Connection::open(self.site.path.join("abide.db")).unwrap();
        let began = std::time::Instant::now();
        // Its next attempt falls due, and finds the hold.
        while !store.prepare(held).unwrap().exists([]).unwrap() {
            assert!(began.elapsed() < testkit::PATIENCE && self.kettles() == 0);
            self.site.status();
        }
    }
}

#[test]
fn a_pending_send_is_held_across_restarts_until_it_is_released() {
    let mut pending = Pending::new();
    pending.is_held();
    pending.site.restart();
    let Pending { site, run, .. } = &pending;
    assert_eq!(site.reply("New work goes on."), KETTLE);
    assert_has(&site.ok(&["status"]), "Held since a restore: 1 run.");
    assert_eq!(pending.kettles(), 0);

    site.ok(&["held", "release", run]);

    pending.hears(KETTLE);
    assert_eq!((pending.kettles(), &site.status()["held"]), (1, &Value::Null));
    assert_has(&site.fails(&["held", "release", run]), "No such work is held");
    site.ok(&["verify"]);
}

#[test]
fn a_send_that_is_dropped_is_never_sent_and_its_outcome_is_unknown() {
    let pending = Pending::new();

    pending.site.ok(&["held", "drop", "--all"]);

    pending.hears("Nobody knows whether");
    let effects = pending.site.query(json!("effects"))["effects"].take();
    assert_eq!([&effects[0]["state"], &effects[0]["run"]], ["unknown", &pending.run]);
    assert_eq!(pending.kettles(), 0);
}

#[test]
fn runs_in_flight_and_alarms_that_fell_due_in_the_gap_are_held_and_decided_one_by_one() {
    let mut site = Site::new();
    let (thinking, _) = site.hanging();
    site.ok(&["config", "set", "budget.concurrency", "1"]);
    site.ok(&["schedule", "add", "Water the fern", "--at", "1h"]);
    let file = back_up(&site, "busy.tar.gz");
    site.kill();
    let (new, last) = (
        crate::bare_home(),
        site.query(json!({ "ledger": { "kind": "backed_up" } }))["lines"][0]["seq"].as_i64().unwrap(),
    );
    std::fs::create_dir(&new.path).unwrap();
    assert!(
        std::process::Command::new("tar")
            .args(["xzf", &file, "-C"])
            .arg(&new.path)
            .status()
            .unwrap()
            .success()
    );
    // The hour passes.
    rusqlite::Connection::open(new.path.join("abide.db"))
        .unwrap()
        .execute_batch("UPDATE sources SET next_at = 1")
        .unwrap();
    site.host = new.serve();
    let _old = std::mem::replace(&mut site.home, new);

    let backups =
        site.host.socket().until(&json!("backups"), |all| all["held"][1]["operations"][0].is_object());
    let alarm = text(&backups["held"][1]["run"]);
    assert_eq!([&backups["held"][0]["run"], &backups["held"][1]["task"]], [&*thinking, "Water the fern…"]);
    assert_eq!(backups["gaps"][0]["after"], last - 1);
    site.held(&alarm, |held| held["restore"]["taken"] == backups["gaps"][0]["from"]);
    assert_eq!((site.reply("hi"), site.model.requests().len()), ("hi".into(), 2));

    site.ok(&["held", "drop", &thinking]);
    site.ok(&["held", "release", &alarm]);

    assert_has(&text(&site.closing(&thinking)["reason"]), "pending in a backup");
    assert_has(&site.reply_of(&alarm), "Water the fern");
    assert_eq!(site.model.requests().len(), 3);
}
