//! Turns a second, with many runs on a model that answers at once.

use std::time::Instant;

use serde_json::json;
use testkit::{Host, Server, model};

use crate::{compare, home, show};

const CLIENTS: usize = 50;
const RUNS_EACH: usize = 3;
const TOOL_TURNS: usize = 20;

/// A mind takes one step at a time, so the same runs are also spread over several agents.
pub fn run() {
    measure(1);
    measure(10);
}

fn measure(agents: usize) {
    let model = Server::new(|request| match request.text().matches("tool_call_id").count() {
        turn if turn < TOOL_TURNS => model::call("read", json!({ "path": format!("{turn}.txt") })),
        _ => model::say("Done."),
    });
    let home = home(&model);
    for turn in 0..TOOL_TURNS {
        let text = format!("A line of the file that turn {turn} reads.\n").repeat(10);
        std::fs::write(home.workspace.join(format!("{turn}.txt")), text).unwrap();
    }
    for agent in 0..agents {
        home.ok(&["agent", "create", &format!("a{agent}"), "--workspace", home.workspace.to_str().unwrap()]);
    }
    let (host, began) = (&home.serve(), Instant::now());

    std::thread::scope(|scope| {
        (0..CLIENTS).for_each(|at| drop(scope.spawn(move || client(host, at % agents))))
    });

    let (seconds, turns) = (began.elapsed().as_secs_f64(), model.count());
    assert_eq!(turns, CLIENTS * RUNS_EACH * (TOOL_TURNS + 1));
    compare(&format!("throughput, {CLIENTS} runs, agents: {agents}"), turns as f64 / seconds, "turns/s", 4.0);
    show("the host's processor time for a turn", processor_seconds(host) * 1e3 / turns as f64, "ms");
}

fn client(host: &Host, agent: usize) {
    let mut socket = host.socket();
    for _ in 0..RUNS_EACH {
        let say = json!({ "say": { "text": "Read the files.", "agent": format!("a{agent}") } });
        let run = socket.command(&say)["started"]["run"].take();
        let ended = socket.until(&json!({ "run": { "run": run } }), |run| run["completion"].is_string());
        assert_eq!(ended["completion"], "done");
    }
}

/// Not a number where there is no `/proc`.
fn processor_seconds(host: &Host) -> f64 {
    let Ok(stat) = std::fs::read_to_string(format!("/proc/{}/stat", host.child.id())) else {
        return f64::NAN;
    };
    stat.split(' ').skip(13).take(2).map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>() / 100.0
}
