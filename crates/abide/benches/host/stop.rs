//! From sending a stop to the model server seeing its connection close, while the host is saturated.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use serde_json::json;
use testkit::{Gate, Host, Server, model};

use crate::{home, judge, percentile, show};

const BUSY_RUNS: usize = 50;
const TURNS_IN_A_BUSY_RUN: usize = 20;
const STOPS: usize = 300;
pub const ENDLESS: &str = "Write for ever.";

pub fn run() {
    let ((sender, streams), calls) = (mpsc::channel(), Arc::new(AtomicUsize::new(0)));
    let counted = calls.clone();
    let model = Server::new(move |request| {
        let body = request.text();
        if body.contains(ENDLESS) {
            return endless(&sender);
        }
        counted.fetch_add(1, Relaxed);
        match body.matches("tool_call_id").count() < TURNS_IN_A_BUSY_RUN {
            true => model::call("read", json!({ "path": "notes.txt", "to_line": 20 + request.number })),
            false => model::say("Done."),
        }
    });
    let home = home(&model);
    std::fs::write(home.workspace.join("notes.txt"), "A line of the notes.\n".repeat(20)).unwrap();
    let (host, finished, began) = (home.serve(), AtomicBool::new(false), Instant::now());

    let times = std::thread::scope(|scope| {
        (0..BUSY_RUNS).for_each(|_| drop(scope.spawn(|| keep_busy(&host, &finished))));
        let host = &host;
        let times = scope.spawn(move || stop_streams(host, &streams, |number| number < STOPS)).join();
        finished.store(true, Relaxed);
        times.unwrap()
    });
    let rate = calls.load(Relaxed) as f64 / began.elapsed().as_secs_f64();
    show(&format!("load: {BUSY_RUNS} busy runs, each watched"), rate, "model calls a second");
    show(&format!("{STOPS} stops, median"), percentile(&times, 50), "ms");
    judge(&format!("{STOPS} stops, p99"), percentile(&times, 99), "ms", 100.0);
    show(&format!("{STOPS} stops, slowest"), percentile(&times, 100), "ms");
}

/// Hands over the gate that opens when the host hangs up.
pub fn endless(sender: &mpsc::Sender<Gate>) -> testkit::Response {
    let closed = Gate::default();
    sender.send(closed.clone()).unwrap();
    model::stream().event(&model::delta(json!({ "content": "Once" }))).hang(&closed)
}

fn keep_busy(host: &Host, finished: &AtomicBool) {
    let mut socket = host.socket();
    while !finished.load(Relaxed) {
        let run = socket.say("Read the notes.");
        socket.send(&json!({ "watch": { "run": run, "after": 0 } }));
        let closed = std::iter::repeat_with(|| socket.push()["rounds"].take())
            .find(|rounds| rounds["run"] == run && rounds["closing"].is_object());
        assert_eq!(closed.unwrap()["closing"]["reply"], "Done.");
        socket.send(&json!({ "unwatch": { "run": run } }));
    }
}

pub fn stop_streams(
    host: &Host,
    streams: &mpsc::Receiver<Gate>,
    goes_on: impl Fn(usize) -> bool,
) -> Vec<Duration> {
    let mut socket = host.socket();
    let stop_one = |number: usize| {
        let run = socket.say(ENDLESS);
        let closed = streams.recv_timeout(testkit::PATIENCE).unwrap();
        // A request leaves just after a commit. The pause makes stops fall anywhere in the writer's cycle.
        std::thread::sleep(Duration::from_micros(number as u64 * 7919 % 30_000));
        let abort = json!({ "control": { "target": { "run": run }, "action": "abort" } });
        let sent = Instant::now();
        socket.send(&json!({ "command": { "id": 0, "command": abort } }));
        closed.wait();
        let took = sent.elapsed();
        let answer = socket.receive();
        assert!(answer["answer"]["answer"]["control"].is_object(), "{answer}");
        took
    };
    (0..).take_while(|number| goes_on(*number)).map(stop_one).collect()
}
