//! `abide logs`. It needs no host, since it is most wanted when there is none.

use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

use runtime::Result;
use runtime::home::cannot_use;

use super::session::Session;
use crate::server::log;
use crate::terminal;

const LOOK_EVERY: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
pub struct Args {
    /// Go on printing lines as they come, until Ctrl-C
    #[arg(long, short)]
    follow: bool,
    /// How many of the last lines to print
    #[arg(long, short = 'n', value_name = "N", default_value_t = 50)]
    lines: usize,
}

pub async fn run(session: &mut Session, Args { follow, lines }: Args) -> Result<()> {
    let path = log::path(&session.home);
    let print = |line: &str| match session.json {
        true => terminal::json(&serde_json::json!({ "line": line })),
        false => terminal::line(line),
    };
    let mut seen = read(&path)?;
    if seen.is_empty() {
        terminal::remark("No host has logged anything in this home.");
    }
    seen.lines().skip(seen.lines().count().saturating_sub(lines)).for_each(print);
    let stamp = || path.metadata().ok().map(|it| (it.len(), it.modified().ok()));
    let mut last = None;
    if !follow {
        return Ok(());
    }
    loop {
        tokio::time::sleep(LOOK_EVERY).await;
        let now = stamp();
        if std::mem::replace(&mut last, now) == now {
            continue;
        }
        let now = read(&path)?;
        // It is empty for a moment while its older half is dropped.
        if !now.is_empty() {
            since(&seen, &now).lines().for_each(print);
            seen = now;
        }
    }
}

/// Its whole lines.
fn read(path: &Path) -> Result<String> {
    let mut bytes = match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        read => read.map_err(cannot_use(path))?,
    };
    bytes.truncate(bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1));
    Ok(String::from_utf8_lossy(&bytes).into())
}

/// What is new, also when the start of the log has been dropped meanwhile.
fn since<'a>(seen: &str, now: &'a str) -> &'a str {
    let after_last = || Some(now.rsplit_once(seen.split_inclusive('\n').next_back()?)?.1);
    now.strip_prefix(seen).or_else(after_last).unwrap_or(now)
}
