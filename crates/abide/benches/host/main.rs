//! Benchmarks of the real binary: `cargo bench -p abide [-- NAME]`. `docs/performance.md` has the method.

mod checkpoints;
mod footprint;
mod growth;
mod history;
mod memory;
mod programs;
mod readings;
mod stop;
mod throughput;
mod turn;

use std::process::ExitCode;
use std::sync::Mutex;
use std::time::Duration;

use testkit::{Home, Host, Server};

/// The name `table` stands for these.
const TABLE: [&str; 4] = ["turn", "footprint", "throughput", "growth"];
const ALL: [(&str, fn()); 10] = [
    ("turn", turn::run),
    ("footprint", footprint::run),
    ("throughput", throughput::run),
    ("growth", growth::run),
    ("checkpoints", checkpoints::run),
    ("programs", programs::run),
    ("readings", readings::run),
    ("stop", stop::run),
    ("recall", memory::recall),
    ("search", memory::search),
];

static JUDGED: Mutex<Vec<String>> = Mutex::new(Vec::new());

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
            let load = std::fs::read_to_string("/proc/loadavg").unwrap_or("unknown".into());
            println!("\n{name} (load average {})", load.split(' ').next().unwrap_or_default());
            run();
        }
        println!("\n| Measure | Measured | Target | |\n|---|---|---|---|");
        JUDGED.lock().unwrap().iter().for_each(|row| println!("{row}"));
    }
    ExitCode::SUCCESS
}

/// A home whose budgets are checked as ever, and are too large to end a benchmark.
fn home(model: &Server) -> Home {
    let home = Home::bare(env!("CARGO_BIN_EXE_abide")).with_model("openai-chat", model);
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

fn judge_at_least(what: &str, figure: f64, unit: &str, target: f64) {
    report(what, figure, unit, target, figure >= target);
}

fn report(what: &str, figure: f64, unit: &str, target: f64, met: bool) {
    let verdict = if met { "met" } else { "MISSED" };
    show(what, figure, &format!("{unit:<3} target {target} {unit}: {verdict}"));
    JUDGED.lock().unwrap().push(format!("| {what} | {figure:.2} {unit} | {target} {unit} | {verdict} |"));
}

/// Asks until the run has ended. Pushes are gathered for some milliseconds, which would be all that is measured.
fn await_end(socket: &mut testkit::Socket, run: &str) {
    while socket.query(&serde_json::json!({ "run": { "run": run } }))["run"]["ended"].is_null() {}
}
