//! From sending a program to its adoption, and from sending a call of a pure function to its result.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use testkit::{Socket, model};

use crate::{await_end, compare, home, judge, percentile, show};

const BUILDS: usize = 30;
const CALLS: usize = 500;

/// Fifty functions of ten lines each. `salt` keeps it out of the cache.
fn source(salt: usize) -> String {
    let function = |n: usize| {
        format!(
            "/**\n * Sums the squares, with an offset.\n * @managed sum{n}\n * @expose model\n */\n\
             export function sum{n}(input: {{ values: number[]; scale?: number }}): {{ sum: number }} {{\n\
             const squares = input.values.map((value) => value * value);\n\
             const sum = squares.reduce((all, one) => all + one, {salt});\n\
             return {{ sum: sum * (input.scale ?? 1) }};\n}}\n"
        )
    };
    (0..50).map(function).collect()
}

/// Returns the run's last page, and the time until it had ended.
fn carry_out(socket: &mut Socket, command: Value) -> (Value, Duration) {
    let began = Instant::now();
    let started = socket.command(&command);
    let run = started["started"]["run"].as_str().unwrap();
    await_end(socket, run);
    let (took, rounds) = (began.elapsed(), socket.ended(run));
    assert_eq!(rounds["closing"]["completion"], "done", "{rounds}");
    (rounds, took)
}

pub fn run() {
    let home = home(&model::obedient());
    let host = home.serve();
    let mut socket = host.socket();
    let build = |salt| {
        let source = json!({ "entry": "sums.ts", "files": { "sums.ts": source(salt) } });
        let (built, took) =
            carry_out(&mut socket, json!({ "build_program": { "source": source, "tsc": false } }));
        let built: Value = serde_json::from_str(built["closing"]["reply"].as_str().unwrap()).unwrap();
        took + carry_out(&mut socket, json!({ "adopt_program": { "artifact": built["artifact"] } })).1
    };
    let builds: Vec<_> = (0..BUILDS).map(build).collect();
    judge("500 lines built and adopted, median", percentile(&builds, 50), "ms", 100.0);

    let call = |_| {
        let (rounds, took) = carry_out(
            &mut socket,
            json!({ "call_function": { "name": "sum7", "args": { "values": [1, 2, 3] } } }),
        );
        assert_eq!(rounds["closing"]["reply"], format!(r#"{{"sum":{}}}"#, 14 + BUILDS - 1));
        (took, Duration::from_micros(rounds["prelude"]["calls"][0]["took_us"].as_u64().unwrap()))
    };
    let (whole, worker): (Vec<_>, Vec<_>) = (0..CALLS).map(call).unzip();
    compare("A pure function called over the wire, median", percentile(&whole, 50), "ms", 1.0 / 3.0);
    show("Of that, the call in its fresh VM", percentile(&worker, 50), "ms");
}
