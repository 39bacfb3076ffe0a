//! SIGKILL at random moments, under load. What happened is counted outside the host: in a file that commands
//! append to, and at the model's server. `ABIDE_KILLS` asks for more kills than the usual few.

use std::collections::HashMap;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, RwLock};
use std::time::Duration;

use super::*;

const CLIENTS: usize = 4;
const RUN_CALLS: usize = 6;
const MAX_CALLS_PER_KILL: usize = 16;
/// An agent that never stops asking reaches this in the middle of the kills.
const GREEDY_CALLS_PER_KILL: usize = 2;

/// The answer, if all of it came.
fn send(address: &str, token: &str, route: &str, key: &str, frame: &Value) -> Option<Value> {
    let (mut stream, body, mut answer) =
        (TcpStream::connect(address).ok()?, frame.to_string(), String::new());
    let head = format!("host: {address}\r\nauthorization: Bearer {token}\r\nidempotency-key: {key}");
    write!(stream, "POST /api/{route} HTTP/1.0\r\n{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len())
        .ok()?;
    stream.read_to_string(&mut answer).ok()?;
    serde_json::from_str(answer.split_once("\r\n\r\n")?.1).ok()
}

/// A message is a name. Each call of a command has a name of its own, and a greedy run calls for ever.
fn counting_model(calls: Arc<Mutex<HashMap<String, usize>>>) -> Server {
    Server::new(move |request| {
        let body = request.json();
        let (name, turn) = (text(&body["messages"][1]["content"]), list(&body["messages"]).len() / 2);
        *calls.lock().unwrap().entry(name.clone()).or_default() += 1;
        match name.starts_with("greedy") || turn < 3 {
            true => model::call("exec", json!({ "command": format!("echo {name}/{turn} >> ran") })),
            false => model::say(&name),
        }
    })
}

#[test]
fn no_command_runs_twice_no_accepted_message_is_lost_and_no_limit_is_passed() {
    let kills: usize = std::env::var("ABIDE_KILLS").map_or(12, |count| count.parse().unwrap());
    let (calls, day_calls) = (Arc::default(), kills * GREEDY_CALLS_PER_KILL);
    let mut site = Site::with(counting_model(Arc::clone(&calls)));
    // Far from midnight, so that it is all one day.
    let hour = jiff::Timestamp::now().as_second() / 3600 % 24;
    site.set("time_zone", &format!("Etc/GMT{:+}", hour - 12));
    site.ok(&["agent", "create", "greedy", "--workspace", site.workspace.to_str().unwrap()]);
    site.ok(&["config", "set", "budget.day.calls", &day_calls.to_string(), "--for", "greedy"]);
    site.set("budget.run.calls", &RUN_CALLS.to_string());
    site.set("model.attempts", "100");
    let (address, token) = (RwLock::new(site.host.address.clone()), site.host.token.clone());
    let (done, repeats, accepted) = (AtomicBool::new(false), AtomicUsize::new(0), Mutex::new(Vec::new()));

    let insist = |route: &str, key: &str, frame: Value| loop {
        let address = address.read().unwrap().clone();
        match send(&address, &token, route, key, &frame) {
            Some(answer) => break answer,
            None => repeats.fetch_add(usize::from(route == "command"), Relaxed),
        };
    };
    let client = |client: usize| {
        let agent = if client == 0 { "greedy" } else { "abide" };
        for name in
            (0..).map(|number| format!("{agent}-{client}-{number}")).take_while(|_| !done.load(Relaxed))
        {
            let run = text(
                &insist("command", &name, json!({ "say": { "text": name, "agent": agent } }))["started"]["run"],
            );
            accepted.lock().unwrap().push((name, run));
            let active = json!({ "runs": { "active": true, "agent": agent } });
            while list(&insist("query", "", active.clone())["runs"]["runs"]).len() >= 2 * CLIENTS
                && !done.load(Relaxed)
            {
                std::thread::sleep(Duration::from_millis(20));
            }
            std::thread::sleep(Duration::from_millis(if client == 0 { 200 } else { 20 }));
        }
    };
    // It only reads, so the next host still finds the log as the kill has left it.
    let file = site.path.join("abide.db");
    let count = |rows: &str| {
        let (store, query) = (store::Store::reader(&file).unwrap(), format!("SELECT count(*) FROM {rows}"));
        store.one::<(u32,)>(&query, ()).unwrap().0 as usize
    };
    let mut mid_work = 0;
    std::thread::scope(|scope| {
        (0..CLIENTS).for_each(|number| drop(scope.spawn(move || client(number))));
        for kill in 0..kills {
            // Each host gets as far as some model calls, and then a while that varies.
            site.model.request(site.model.count() + kill * 7 % MAX_CALLS_PER_KILL);
            std::thread::sleep(Duration::from_micros(kill as u64 * 37_813 % 100_000));
            let mut address = address.write().unwrap();
            site.kill();
            mid_work += usize::from(count("operations WHERE state = 'entered' AND settled IS NULL") > 0);
            site.host = site.home.serve();
            address.clone_from(&site.host.address);
        }
        done.store(true, Relaxed);
    });
    site.host.socket().until(&json!("status"), |status| status["active"] == json!([]));

    let ran = std::fs::read_to_string(site.workspace.join("ran")).unwrap();
    let mut commands: Vec<&str> = ran.lines().collect();
    commands.sort_unstable();
    assert_eq!(commands.windows(2).find(|pair| pair[0] == pair[1]), None, "a command ran twice");

    let (calls, accepted, mut socket) =
        (calls.lock().unwrap(), accepted.into_inner().unwrap(), site.host.socket());
    let mut at_a_limit = 0;
    for (name, run) in &accepted {
        let closing = socket.ended(run)["closing"].take();
        at_a_limit += usize::from(closing["completion"] == "limit");
        let reply = model::undated(closing["reply"].as_str().unwrap_or_default());
        assert!(reply == *name || closing["completion"] == "limit", "{name}: {closing}");
    }
    assert_eq!(count("requests"), accepted.len(), "a message was taken twice");
    assert!(mid_work * 3 > kills, "only {mid_work} kills met an operation in flight");

    let greedy: usize =
        calls.iter().filter(|(name, _)| name.starts_with("greedy")).map(|(_, calls)| calls).sum();
    assert!(greedy <= day_calls && calls.values().all(|calls| *calls <= RUN_CALLS), "{calls:?}");
    println!(
        "{kills} kills ({mid_work} with an operation in flight), {} messages ({} sent again, {at_a_limit} at a limit), {} commands ({} in doubt), {} model calls ({greedy} of an agent's {day_calls}). {}",
        accepted.len(),
        repeats.into_inner(),
        commands.len(),
        count("operations WHERE state = 'unknown'"),
        site.model.count(),
        site.ok(&["verify"]),
    );
}
