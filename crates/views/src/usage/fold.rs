//! From lines to uses, and to the versions of skills.

use kernel::capability::Effect;
use kernel::record::{Record, ToolCalled, ToolResult};
use kernel::run::Who;
use kernel::{Code, Millis, name_of};
use store::ledger::Line;
use store::{Result, Tx};
use wire::UseOutcome;

use super::{MCP, SKILL};

pub const KINDS: [&str; 3] = ["tool_called", "server_set", "skill_shelved"];

pub fn line(tx: &Tx, line: &Line, record: Record) -> Result<()> {
    match record {
        Record::ToolCalled(called) => call(tx, line, called),
        Record::ServerSet { label, .. } => {
            tx.run("INSERT INTO view_labels VALUES (?1) ON CONFLICT DO NOTHING", (label,)).map(drop)
        }
        Record::SkillShelved { name, digest, from, .. } => tx
            .run(
                "INSERT INTO view_versions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
                 ON CONFLICT (name, digest) DO UPDATE SET installed = ?6, source = ?7 WHERE view_versions.installed IS NULL",
                (name, digest, line.seq, line.t, &line.run, from.as_ref().map(|_| line.seq), &from),
            )
            .map(drop),
        _ => Ok(()),
    }
}

fn call(tx: &Tx, line: &Line, called: ToolCalled) -> Result<()> {
    // The owner's check of a server is no use of it.
    let (Some(run), Who::Address(resident)) = (&line.run, &line.author) else { return Ok(()) };
    let reached = called.reached.as_deref().unwrap_or(&called.tool);
    let (head, rest) = reached.split_once('_').unwrap_or(("", reached));
    let (kind, server, name) = match (&called.skill, &called.effect) {
        (Some(skill), _) => (SKILL, "", skill.name.as_str()),
        (None, Some(Effect::Connector { label })) => (MCP, label.as_str(), rest),
        (None, None) if tx.exists("SELECT 1 FROM view_labels WHERE label = ?1", (head,))? => {
            (MCP, head, rest)
        }
        (None, None) if called.reached.is_some() => (MCP, "", reached),
        (None, _) => return Ok(()),
    };
    let (part, digest) = called.skill.as_ref().map(|skill| (&skill.part, &skill.digest)).unzip();
    let unknown = name_of(&UseOutcome::Unknown);
    tx.run(
        "INSERT INTO view_uses VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)",
        (line.seq, &called.operation, kind, server, name, part, digest, run, resident, line.t, unknown),
    )?;
    tx.run(
        "INSERT INTO view_use_days VALUES (?1, ?2, ?3, ?4, 1, 0)
         ON CONFLICT (kind, server, name, day) DO UPDATE SET uses = view_use_days.uses + 1",
        (kind, server, name, day(line.t)),
    )
    .map(drop)
}

pub fn result(tx: &Tx, result: &ToolResult) -> Result<()> {
    let outcome = match result.error.as_ref().map(|error| error.code) {
        None => UseOutcome::Ok,
        Some(Code::OutcomeUnknown) => return Ok(()),
        Some(_) => UseOutcome::Failed,
    };
    let settled = tx.optional::<(String, String, String, Millis)>(
        "UPDATE view_uses SET outcome = ?2 WHERE operation = ?1 RETURNING kind, server, name, t",
        (&result.operation, name_of(&outcome)),
    )?;
    let (Some((kind, server, name, t)), UseOutcome::Failed) = (settled, outcome) else { return Ok(()) };
    tx.run(
        "UPDATE view_use_days SET failed = failed + 1 WHERE kind = ?1 AND server = ?2 AND name = ?3 AND day = ?4",
        (kind, server, name, day(t)),
    )
    .map(drop)
}

fn day(t: Millis) -> String {
    jiff::Timestamp::from_millisecond(t).unwrap_or_default().strftime("%Y-%m-%d").to_string()
}
