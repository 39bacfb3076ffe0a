//! Benchmarks of the real binary: `cargo bench -p abide [-- NAME]`. `docs/performance.md` has the method.

mod checkpoints;
mod history;
mod memory;
mod readings;
mod stop;
mod turn;

use std::process::ExitCode;
use std::time::Duration;

use testkit::{Home, Server};

const ALL: [(&str, fn()); 6] = [
    ("turn", turn::run),
    ("checkpoints", checkpoints::run),
    ("readings", readings::run),
    ("stop", stop::run),
    ("recall", memory::recall),
    ("search", memory::search),
];

fn main() -> ExitCode {
    let (flags, names): (Vec<String>, Vec<String>) =
        std::env::args().skip(1).partition(|arg| arg.starts_with('-'));
    if let Some(name) = names.iter().find(|name| ALL.iter().all(|(known, _)| known != name)) {
        eprintln!("There is no benchmark {name:?}. There are {:?}.", ALL.map(|(name, _)| name));
        return ExitCode::from(2);
    }
    // `cargo test --all-targets` runs this program too, without the flag.
    if flags.iter().any(|flag| flag == "--bench") {
        for (name, run) in
            ALL.into_iter().filter(|(name, _)| names.is_empty() || names.iter().any(|it| it == name))
        {
            println!("\n{name}");
            run();
        }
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

fn show(what: &str, figure: f64, unit: &str) {
    println!("  {what:<44}{figure:>10.2} {unit}");
}

fn judge(what: &str, figure: f64, unit: &str, target: f64) {
    let verdict = if figure <= target { "met" } else { "MISSED" };
    println!("  {what:<44}{figure:>10.2} {unit:<3} target {target} {unit}: {verdict}");
}
