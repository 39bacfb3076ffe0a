//! Uses as JSON Lines, or as CSV.

use kernel::Seq;
use serde_json::{Value, json};
use store::{Db, Result};
use wire::{ExportFormat, UsageExportAnswer, UsageKind};

use super::{MCP, SKILL, Use};

const COLUMNS: [&str; 10] =
    ["kind", "name", "server", "part", "run", "resident", "seq", "at_ms", "digest", "outcome"];
const PAGE: usize = 20_000;

pub fn page(db: &Db, what: UsageKind, format: ExportFormat, after: Option<Seq>) -> Result<UsageExportAnswer> {
    let kind = match what {
        UsageKind::Skills => SKILL,
        UsageKind::Mcp => MCP,
    };
    let uses: Vec<Use> = db.list(
        "WHERE /*unindexed*/ kind = ?1 AND seq > ?2 ORDER BY seq LIMIT ?3",
        (kind, after.unwrap_or_default(), PAGE as u32 + 1),
    )?;
    let has_header = format == ExportFormat::Csv && after.is_none();
    let mut body = if has_header { COLUMNS.join(",") + "\r\n" } else { String::new() };
    for it in uses.iter().take(PAGE) {
        let server = Some(&it.server).filter(|server| !server.is_empty());
        let row = json!([
            kind,
            it.name,
            server,
            it.part(db)?,
            it.run,
            it.resident,
            it.seq,
            it.t,
            it.digest,
            it.outcome
        ]);
        let values = row.as_array().into_iter().flatten();
        body += &match format {
            ExportFormat::Csv => values.map(cell).collect::<Vec<_>>().join(",") + "\r\n",
            ExportFormat::Jsonl => {
                format!(
                    "{}\n",
                    Value::Object(COLUMNS.map(String::from).into_iter().zip(values.cloned()).collect())
                )
            }
        };
    }
    Ok(UsageExportAnswer { what, format, body, next: (uses.len() > PAGE).then(|| uses[PAGE - 1].seq) })
}

fn cell(value: &Value) -> String {
    let text = match value {
        Value::Null => return String::new(),
        Value::String(text) => text,
        number => return number.to_string(),
    };
    let text = kernel::text::inert_cell(text);
    // In some countries a spreadsheet also parts cells at a semicolon.
    if text.contains(['"', ',', ';', '\t', '\r', '\n']) {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text
    }
}
