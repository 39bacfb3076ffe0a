//! Host time per tool turn: from the model server's response to its next request.

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use rusqlite::Connection;
use serde_json::json;
use testkit::{Server, model};

use crate::{compare, home, judge, percentile, show};

const RUNS: usize = 5;
const TURNS: usize = 210;

pub fn run() {
    let (mut runs, mut floor) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        let measured = measure(TURNS);
        runs.push(measured.turns);
        floor.extend(measured.floor);
    }
    let window = |turns: RangeInclusive<usize>| -> Vec<Duration> {
        runs.iter().flat_map(|run| &run[turns.start() - 1..*turns.end()]).copied().collect()
    };
    let (turn, floor) = (percentile(&window(1..=TURNS), 50), percentile(&floor, 50));
    show("four synced SQLite commits, median", floor, "ms");
    compare("a tool turn, median", turn, "ms", 1.0 / 3.0);
    show("a tool turn, p99", percentile(&window(1..=TURNS), 99), "ms");

    let (short, long) = (measure(TURNS), measure(1000));
    let (early, late) = (percentile(&long.turns[10..110], 50), percentile(&long.turns[900..], 50));
    show("turns 11 to 110, median", early, "ms");
    show("turns 901 to 1,000, median", late, "ms");
    judge("the last of those over the first", late / early, "x", 1.5);
    let each = (long.store_bytes - short.store_bytes) / (1000 - TURNS) as f64 / 1024.0;
    judge("stored for a turn", each, "KiB", 3.0);
    show(
        "the store after 210 turns, less an empty one",
        (short.store_bytes - measure(0).store_bytes) / 1024.0,
        "KiB",
    );
}

struct Measured {
    turns: Vec<Duration>,
    floor: Vec<Duration>,
    store_bytes: f64,
}

/// One run on a new home, in which each turn reads another file.
fn measure(turns: usize) -> Measured {
    let (sender, moments) = mpsc::channel();
    let model = Server::new(move |request| {
        let response = match request.number {
            number if number < turns => model::call("read", json!({ "path": format!("{number}.txt") })),
            _ => model::say("Done."),
        };
        sender.send((request.received, Instant::now())).unwrap();
        response
    });
    let home = home(&model);
    for number in 0..turns {
        let text: String =
            (0..10).map(|line| format!("Line {line} of the file that turn {number} reads.\n")).collect();
        std::fs::write(home.workspace.join(format!("{number}.txt")), text).unwrap();
    }
    let host = home.serve();
    let run = host.socket().say("Read the files.");
    let moments: Vec<(Instant, Instant)> =
        (0..=turns).map(|_| moments.recv_timeout(testkit::PATIENCE).unwrap()).collect();
    let rounds = host.socket().ended(&run);
    assert_eq!(rounds["closing"]["reply"], "Done.");
    let calls = rounds["turns"].as_array().unwrap().iter().flat_map(|turn| turn["calls"].as_array().unwrap());
    calls.for_each(|call| assert_eq!(call["outcome"], "answered"));

    let size = "SELECT 1.0 * page_count * page_size FROM pragma_page_count, pragma_page_size";
    Measured {
        turns: moments.windows(2).map(|pair| pair[1].0 - pair[0].1).collect(),
        floor: floor(&home.scratch.path().join("floor.db")),
        store_bytes: Connection::open(home.path.join("abide.db"))
            .unwrap()
            .query_row(size, (), |row| row.get(0))
            .unwrap(),
    }
}

/// A turn must make four things durable, one after another: the reply, the call, its result and the next request.
fn floor(path: &Path) -> Vec<Duration> {
    let db = Connection::open(path).unwrap();
    db.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE lines (seq INTEGER PRIMARY KEY, payload TEXT)",
    )
    .unwrap();
    // A host's log has long had its full size, and a sync costs less when the file does not grow.
    db.execute_batch("INSERT INTO lines (payload) VALUES (zeroblob(8000000)); PRAGMA wal_checkpoint")
        .unwrap();
    let (mut insert, payload) =
        (db.prepare("INSERT INTO lines (payload) VALUES (?1)").unwrap(), "x".repeat(200));
    let four_commits = |_| {
        let began = Instant::now();
        (0..4).for_each(|_| _ = insert.execute([&payload]).unwrap());
        began.elapsed()
    };
    (0..TURNS).map(four_commits).collect()
}
