//! What a host costs when it does nothing, and when it does very little for very many.

use std::time::{Duration, Instant};

use serde_json::json;
use testkit::{Gate, Home, Host, Server, model};

use crate::{home, judge, memory_of, percentile, show};

const STARTS: usize = 11;

pub fn run() {
    let model = model::obedient();
    let home = home(&model);
    judge("start to ready", start_to_ready(&home), "ms", 100.0);

    let host = home.serve();
    host.socket().query(&json!("status"));
    show("memory of a host that has just started", memory_of(&host, "VmRSS"), "MiB");
    let run = host.socket().say("hi");
    host.socket().ended(&run);
    std::thread::sleep(Duration::from_secs(2));
    judge("idle memory, after one run", memory_of(&host, "VmRSS"), "MiB", 25.0);
    show("of which not pages of a file", memory_of(&host, "RssAnon"), "MiB");
    judge("first request for \"hi\"", model.request(0).body.len() as f64, "bytes", 8000.0);

    let (few, many) = (waiting(100), waiting(1000));
    judge("1,000 runs waiting on a slow model", many.peak_mib, "MiB", 300.0);
    show("until all of them wait", many.seconds, "s");
    crate::growth::tenfold("runs: memory", few.peak_mib, many.peak_mib, "MiB");
    crate::growth::tenfold("runs: time until all wait", few.seconds, many.seconds, "s");
}

/// From before the process exists until it has answered `status`. The median, in milliseconds.
pub fn start_to_ready(home: &Home) -> f64 {
    let start = |_| {
        let (began, host) = (Instant::now(), home.serve());
        assert!(host.socket().query(&json!("status"))["status"].is_object());
        began.elapsed()
    };
    percentile(&(0..STARTS).map(start).collect::<Vec<_>>(), 50)
}

struct Waiting {
    peak_mib: f64,
    seconds: f64,
}

fn waiting(runs: usize) -> Waiting {
    let mut files = rustix::process::getrlimit(rustix::process::Resource::Nofile);
    files.current = files.maximum;
    // The model's server holds a connection for each.
    let _ = rustix::process::setrlimit(rustix::process::Resource::Nofile, files);
    let model = Server::new(|_| {
        model::stream().event(&model::delta(json!({ "content": "Well" }))).hang(&Gate::default())
    });
    let home = home(&model);
    let host: Host = home.serve();
    let (mut socket, began) = (host.socket(), Instant::now());
    (0..runs).for_each(|number| drop(socket.say(&format!("Think about the number {number}."))));
    model.request(runs - 1);
    Waiting { seconds: began.elapsed().as_secs_f64(), peak_mib: memory_of(&host, "VmHWM") }
}
