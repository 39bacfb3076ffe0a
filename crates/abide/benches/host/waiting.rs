//! What very many runs that wait for a person cost, and whether they slow the others.

use std::sync::mpsc;
use std::time::Instant;

use serde_json::json;
use testkit::{Host, Server, model};

use crate::{home, is_earlier_release, judge, memory_of, percentile, show};

const RUNS: usize = 10_000;
const TURNS: usize = 200;

pub fn run() {
    // It would take most of an hour.
    if is_earlier_release() {
        return;
    }
    let (sender, moments) = mpsc::channel();
    let model = Server::new(move |request| {
        let text = request.text();
        if !text.contains("Read the files.") {
            // A question also waits for the time at which it lapses.
            return match request.number % 2 {
                0 => model::call("call_tool", json!({ "name": "question", "args": { "text": "Which?" } })),
                _ => model::call("fetch", json!({ "url": "http://shop.invalid", "body": "order" })),
            };
        }
        let response = match text.matches("tool_call_id").count() {
            turn @ ..TURNS => model::call("read", json!({ "path": format!("{turn}.txt") })),
            _ => model::say("Done."),
        };
        sender.send((request.received, Instant::now())).unwrap();
        response
    });
    let home = home(&model);
    for number in 0..TURNS {
        std::fs::write(home.workspace.join(format!("{number}.txt")), format!("File {number}.\n").repeat(40))
            .unwrap();
    }
    home.ok(&["config", "set", "budget.queue", "20000"]);
    let host = home.serve();
    let turn = || {
        host.socket().say("Read the files.");
        let moments = Vec::from_iter((0..=TURNS).map(|_| moments.recv_timeout(testkit::PATIENCE).unwrap()));
        percentile(&Vec::from_iter(moments.windows(2).map(|pair| pair[1].0 - pair[0].1)), 50)
    };

    let (alone, began, mut socket) = (turn(), Instant::now(), host.socket());
    for number in 1..=RUNS {
        socket.say(&format!("Decide about the number {number}."));
        if number % 100 == 0 {
            model.request(TURNS + number);
        }
    }
    while count_waiting(&host) < RUNS {}
    show("until all of them wait", began.elapsed().as_secs_f64(), "s");
    let among = turn();
    judge("10,000 runs that wait for a person", memory_of(&host, "VmHWM"), "MiB", 100.0);
    show("a tool turn before them", alone, "ms");
    judge("a tool turn among them, over that", among / alone, "x", 1.2);
}

fn count_waiting(host: &Host) -> usize {
    let bearer = format!("Bearer {}", host.token);
    let (.., page) = testkit::http::call("GET", &host.url("/metrics"), &[("authorization", &bearer)], "");
    let waiting =
        page.lines().filter(|line| line.contains("kind=\"approval\"") || line.contains("kind=\"question\""));
    waiting.filter_map(|line| line.rsplit(' ').next()?.parse::<usize>().ok()).sum()
}
