//! Every reading of a ledger of a million lines, as a client over HTTP sees it.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use testkit::{Host, http, model};

use crate::history::{self, History, LINES, LONG_TURNS};
use crate::{home, judge, percentile, show};

const SAMPLES: usize = 21;

pub fn run() {
    let home = home(&model::script([]));
    let History { long, small } = history::write(&home, LINES);
    let host = home.serve();
    let bytes = std::fs::metadata(home.path.join("abide.db")).unwrap().len();
    show(&format!("store, with {} small runs", small.len()), bytes as f64 / f64::from(1 << 20), "MiB");

    let newest = ask(&host, &json!({ "rounds": { "run": long } })).1["rounds"].take();
    let (last, done) = (&newest["turns"][49], &newest["closing"]["completion"]);
    assert_eq!((&last["number"], done), (&LONG_TURNS.into(), &"done".into()));
    let (output, conversation) =
        (&newest["turns"][0]["calls"][0]["output_at"], &newest["opening"]["conversation"]);

    // Each sample asks for another page or run where there is one, so that it finds none of it in a cache.
    let one = |sample: usize| &small[sample * small.len() / SAMPLES];
    let seq = |sample: usize| LINES - sample as i64 * LINES / SAMPLES as i64;
    let time = |what: &str, target: f64, query: &dyn Fn(usize) -> Value| {
        let times: Vec<Duration> = (0..SAMPLES).map(|sample| ask(&host, &query(sample)).0).collect();
        judge(
            &format!("{what} (slowest {:.1})", percentile(&times, 100)),
            percentile(&times, 50),
            "ms",
            target,
        );
    };
    time(
        "rounds, 50 of 2,000 turns",
        10.0,
        &|n| json!({ "rounds": { "run": long, "before": 1950 - n * 90 } }),
    );
    time("rounds, a small run", 10.0, &|n| json!({ "rounds": { "run": one(n) } }));
    time("run", 100.0, &|n| json!({ "run": { "run": one(n) } }));
    time("runs", 100.0, &|n| json!({ "runs": { "before": seq(n) } }));
    time(
        "run_history, the long run",
        100.0,
        &|n| json!({ "run_history": { "run": long, "after": LINES - seq(n) } }),
    );
    time("ledger", 100.0, &|n| json!({ "ledger": { "before": seq(n) } }));
    time("ledger, by kind", 100.0, &|n| json!({ "ledger": { "kind": "tool_result", "before": seq(n) } }));
    time("ledger, the long run", 100.0, &|n| json!({ "ledger": { "run": long, "before": seq(n) } }));
    time("conversations", 100.0, &|n| json!({ "conversations": { "before": seq(n) } }));
    time(
        "run_costs, 64 runs",
        100.0,
        &|n| json!({ "run_costs": { "runs": small.iter().skip(n).step_by(small.len() / 64).take(64).collect::<Vec<_>>() } }),
    );
    let fixed = [
        ("runs, active", json!({ "runs": { "active": true } })),
        ("runs, failed", json!({ "runs": { "completion": "failed" } })),
        ("runs, of an agent", json!({ "runs": { "agent": "abide" } })),
        ("runs, of a conversation", json!({ "runs": { "conversation": conversation } })),
        ("search, a rare word", json!({ "runs": { "search": "w19000x" } })),
        ("search, common words", json!({ "runs": { "search": "please w1x w2x" } })),
        ("search, Chinese", json!({ "runs": { "search": "会议" } })),
        ("search, none that failed", json!({ "runs": { "search": "please", "completion": "failed" } })),
        ("ledger, long run by kind", json!({ "ledger": { "run": long, "kind": "run_started" } })),
        ("prompt, of turn 2,000", json!({ "prompt": { "operation": last["operation"] } })),
        ("content", json!({ "content": { "locator": output } })),
        ("settings", json!({ "settings": {} })),
    ];
    for (what, query) in fixed {
        time(what, 100.0, &|_| query.clone());
    }
    for name in [
        "status",
        "cost_view",
        "shells",
        "budgets",
        "controls",
        "approvals",
        "grants",
        "secrets",
        "agents",
        "models",
    ] {
        time(name, 100.0, &|_| name.into());
    }

    let (took, verified) = ask(&host, &json!("verify"));
    assert!(verified["verify"]["first_bad"].is_null() && verified["verify"]["lines"].as_i64() >= Some(LINES));
    show(&format!("verify, {} lines", verified["verify"]["lines"]), took.as_secs_f64(), "s");
}

fn ask(host: &Host, query: &Value) -> (Duration, Value) {
    let (bearer, body, began) = (format!("Bearer {}", host.token), query.to_string(), Instant::now());
    let (status, _, answer) =
        http::call("POST", &host.url("/api/query"), &[("authorization", &bearer)], &body);
    let took = began.elapsed();
    assert_eq!(status, 200, "{query}: {answer}");
    (took, serde_json::from_str(&answer).unwrap())
}
