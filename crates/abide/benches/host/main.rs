//! Benchmarks of the real binary: `cargo bench -p abide [-- NAME]`. `docs/performance.md` has the method.

mod chat;
mod checkpoints;
mod commands;
mod erasing;
mod footprint;
mod growth;
mod history;
mod learning;
mod memory;
mod programs;
mod protocols;
mod readings;
mod stop;
mod throughput;
mod turn;
mod waiting;

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::sync::Mutex;
use std::time::Duration;

use testkit::{Home, Host, Server};

/// The name `table` stands for these.
/// They also run on the binary that `ABIDE_BESIDE` names, which is an earlier release.
const TABLE: [&str; 5] = ["turn", "footprint", "waiting", "throughput", "programs"];
const ALL: [(&str, fn()); 19] = [
    ("turn", turn::run),
    ("footprint", footprint::run),
    ("waiting", waiting::run),
    ("throughput", throughput::run),
    ("growth", growth::run),
    ("checkpoints", checkpoints::run),
    ("programs", programs::run),
    ("readings", readings::run),
    ("commands", commands::run),
    ("chat", chat::run),
    ("protocols", protocols::run),
    ("pruning", checkpoints::pruning),
    ("stop", stop::run),
    ("erasing", erasing::stops),
    ("retention", erasing::retention),
    ("recall", memory::recall),
    ("search", memory::search),
    ("study", learning::study),
    ("birth", learning::birth),
];

static JUDGED: Mutex<Vec<String>> = Mutex::new(Vec::new());
/// The earlier release, while it is the one that is measured.
static BESIDE: Mutex<Option<String>> = Mutex::new(None);
static EARLIER: Mutex<BTreeMap<String, f64>> = Mutex::new(BTreeMap::new());

fn main() -> ExitCode {
    let (flags, mut names): (Vec<String>, Vec<String>) =
        std::env::args().skip(1).partition(|arg| arg.starts_with('-'));
    if names.extract_if(.., |name| name == "table").count() > 0 {
        names.extend(TABLE.map(String::from));
    }
    if let Some(name) = names.iter().find(|name| ALL.iter().all(|(known, _)| known != name)) {
        eprintln!(
            "There is no benchmark {name:?}. There are {:?}, and \"table\".",
            ALL.map(|(name, _)| name)
        );
        return ExitCode::from(2);
    }
    // `cargo test --all-targets` runs this program too, without the flag.
    if flags.iter().any(|flag| flag == "--bench") {
        for (name, run) in
            ALL.into_iter().filter(|(name, _)| names.is_empty() || names.iter().any(|it| it == name))
        {
            let beside = std::env::var("ABIDE_BESIDE").ok().filter(|_| TABLE.contains(&name));
            for binary in beside.map(Some).into_iter().chain([None]) {
                let load = std::fs::read_to_string("/proc/loadavg").unwrap_or("unknown".into());
                let (of, load) =
                    (binary.as_deref().unwrap_or("this build"), load.split(' ').next().unwrap_or_default());
                println!("\n{name}, of {of} (load average {load})");
                *BESIDE.lock().unwrap() = binary;
                run();
            }
        }
        println!("\n| Measure | Earlier release | Measured | Target | |\n|---|---|---|---|---|");
        JUDGED.lock().unwrap().iter().for_each(|row| println!("{row}"));
    }
    ExitCode::SUCCESS
}

/// A home whose budgets are checked as ever, and are too large to end a benchmark.
fn home(model: &Server) -> Home {
    let binary = BESIDE.lock().unwrap().clone().unwrap_or(env!("CARGO_BIN_EXE_abide").into());
    let home = Home::bare(&binary).with_model("openai-chat", model);
    home.ok(&["model", "price", "scripted", "--input", "3", "--output", "15"]);
    for key in ["budget.day.usd", "budget.day.tokens", "budget.day.calls"] {
        home.ok(&["config", "set", key, "1000000000"]);
    }
    home
}

/// In milliseconds, by nearest rank.
fn percentile(times: &[Duration], percent: usize) -> f64 {
    let mut times = times.to_vec();
    times.sort();
    times[(times.len() * percent).div_ceil(100) - 1].as_secs_f64() * 1e3
}

/// A field of the host's `/proc` status, in MiB. Not a number where there is no `/proc`.
fn memory_of(host: &Host, field: &str) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", host.child.id())).unwrap_or_default();
    let kib =
        |line: &str| line.strip_prefix(field)?.strip_prefix(':')?.trim().strip_suffix(" kB")?.parse().ok();
    status.lines().find_map(kib).unwrap_or(f64::NAN) / 1024.0
}

fn show(what: &str, figure: f64, unit: &str) {
    println!("  {what:<52}{figure:>10.2} {unit}");
}

fn judge(what: &str, figure: f64, unit: &str, target: f64) {
    report(what, figure, unit, target, figure <= target);
}

/// The target is `factor` times the earlier release's figure: at least that if it is over 1, and otherwise at most.
fn compare(what: &str, figure: f64, unit: &str, factor: f64) {
    let target = EARLIER.lock().unwrap().get(what).map_or(f64::NAN, |earlier| earlier * factor);
    report(what, figure, unit, target, if factor > 1.0 { figure >= target } else { figure <= target });
}

fn report(what: &str, figure: f64, unit: &str, target: f64, met: bool) {
    if is_earlier_release() {
        EARLIER.lock().unwrap().insert(what.into(), figure);
        return show(what, figure, unit);
    }
    let amount = |figure: f64| if figure.is_nan() { String::new() } else { format!("{figure:.2} {unit}") };
    let verdict = if target.is_nan() {
        ""
    } else if met {
        "met"
    } else {
        "MISSED"
    };
    show(what, figure, &format!("{unit:<3} {verdict}"));
    let earlier = amount(EARLIER.lock().unwrap().get(what).copied().unwrap_or(f64::NAN));
    JUDGED.lock().unwrap().push(format!(
        "| {what} | {earlier} | {} | {} | {verdict} |",
        amount(figure),
        amount(target)
    ));
}

fn is_earlier_release() -> bool {
    BESIDE.lock().unwrap().is_some()
}

/// Asks until the run has ended. Pushes are gathered for some milliseconds, which would be all that is measured.
fn await_end(socket: &mut testkit::Socket, run: &str) {
    while socket.query(&serde_json::json!({ "run": { "run": run } }))["run"]["ended"].is_null() {}
}
