//! How skills and the tools of MCP servers have been used.

pub mod export;
pub(crate) mod fold;

use std::collections::{BTreeMap, BTreeSet};

use features::mcp;
use features::skills::{self, audits};
use kernel::{Locator, Millis, RunId, Seq};
use store::{Db, Result, table};
use wire::{
    DayCount, HeldSkill, McpServerUsage, McpToolUsage, McpUsageAnswer, McpUse, SkillUsageAnswer,
    SkillUsageLine, SkillUse, SkillVersion, UseOutcome, VersionAuthor,
};

use crate::UNREADABLE;

const SKILL: &str = "skill";
const MCP: &str = "mcp";
const PAGE: usize = 100;

table! {
    struct Use in "view_uses" {
        seq: Seq,
        server: String,
        name: String,
        part: Option<Locator>,
        digest: Option<String>,
        run: RunId,
        resident: String,
        t: Millis,
        outcome: String,
    }
}

impl Use {
    fn part(&self, db: &Db) -> Result<Option<String>> {
        self.part.as_ref().map(|part| text(db, part)).transpose()
    }

    fn outcome(&self) -> UseOutcome {
        kernel::from_name(&self.outcome).unwrap_or(UseOutcome::Unknown)
    }
}

fn text(db: &Db, locator: &Locator) -> Result<String> {
    Ok(db.text_start(locator, 1024)?.unwrap_or_else(|| UNREADABLE.into()))
}

/// The kind, the server and the name.
type Key<'a> = (&'a str, &'a str, &'a str);

/// The latest uses before a line, oldest first, and the cursor for those before them.
fn page(db: &Db, (kind, server, name): Key, before: Option<Seq>) -> Result<(Vec<Use>, Option<Seq>)> {
    let mut uses: Vec<Use> = db.list(
        "WHERE kind = ?1 AND server = ?2 AND name = ?3 AND seq < ?4 ORDER BY seq DESC LIMIT ?5",
        (kind, server, name, before.unwrap_or(Seq::MAX), PAGE as u32 + 1),
    )?;
    let before = (uses.len() > PAGE).then(|| uses[PAGE - 1].seq);
    uses.truncate(PAGE);
    uses.reverse();
    Ok((uses, before))
}

fn per_day(db: &Db, key: Key) -> Result<Vec<DayCount>> {
    let days = db.all(
        "SELECT day, uses, failed FROM view_use_days WHERE kind = ?1 AND server = ?2 AND name = ?3 ORDER BY day",
        key,
    )?;
    Ok(days.into_iter().map(|(day, count, failed)| DayCount { day, count, failed }).collect())
}

fn is_wanted(only: Option<&str>, name: &str) -> bool {
    only.is_none_or(|only| only.trim().to_lowercase() == name)
}

pub fn skills(db: &Db, only: Option<&str>, before: Option<Seq>) -> Result<SkillUsageAnswer> {
    let named: Vec<String> = db.column(
        "SELECT name FROM view_versions UNION SELECT name FROM view_use_days WHERE kind = ?1",
        (SKILL,),
    )?;
    let mut shelves: BTreeMap<String, Vec<HeldSkill>> =
        named.into_iter().map(|name| (name, Vec::new())).collect();
    for held in skills::all(db)? {
        let audit = audits::state(db, &held)?;
        shelves.entry(held.name).or_default().push(HeldSkill {
            shelf: held.shelf,
            digest: held.digest,
            audit,
        });
    }
    let shown = |it: Use| {
        Ok(SkillUse {
            part: it.part(db)?.unwrap_or_default(),
            outcome: it.outcome(),
            digest: it.digest.unwrap_or_default(),
            resident: Some(it.resident),
            run: it.run,
            seq: it.seq,
            at: it.t,
        })
    };
    let line = |(name, held): (String, Vec<HeldSkill>)| {
        let (uses, before) = page(db, (SKILL, "", &name), before)?;
        Ok(SkillUsageLine {
            versions: versions(db, &name)?,
            uses: uses.into_iter().map(shown).collect::<Result<_>>()?,
            per_day: per_day(db, (SKILL, "", &name))?,
            name,
            held,
            before,
        })
    };
    let skills = shelves.into_iter().filter(|(name, _)| is_wanted(only, name)).map(line);
    Ok(SkillUsageAnswer { skills: skills.collect::<Result<_>>()? })
}

fn versions(db: &Db, name: &str) -> Result<Vec<SkillVersion>> {
    let rows = db.all::<(String, Seq, Millis, Option<RunId>, Option<Seq>, Option<Locator>)>(
        "SELECT digest, seq, t, run, installed, source FROM view_versions WHERE name = ?1 ORDER BY seq",
        (name,),
    )?;
    let mut versions = Vec::new();
    for (digest, seq, at, run, installed, source) in rows {
        let author = match installed.zip(source) {
            Some((seq, source)) => VersionAuthor::Shelved { seq, from: text(db, &source)? },
            None if versions.is_empty() => VersionAuthor::Unrecorded,
            None => VersionAuthor::OutsideShelf,
        };
        versions.push(SkillVersion { digest, seq, at, run, author });
    }
    Ok(versions)
}

pub fn servers(db: &Db, only: Option<&str>, before: Option<Seq>) -> Result<McpUsageAnswer> {
    let configured = mcp::labels(db)?;
    let mut labels: BTreeSet<String> = configured.iter().cloned().collect();
    labels.extend(db.column::<String>("SELECT DISTINCT server FROM view_use_days WHERE kind = ?1", (MCP,))?);
    let server = |label: String| {
        let tool = |tool: String| {
            let (uses, before) = page(db, (MCP, &label, &tool), before)?;
            let shown = |it: Use| McpUse {
                outcome: it.outcome(),
                resident: Some(it.resident),
                run: it.run,
                seq: it.seq,
                at: it.t,
            };
            let per_day = per_day(db, (MCP, &label, &tool))?;
            Ok(McpToolUsage { uses: uses.into_iter().map(shown).collect(), tool, before, per_day })
        };
        let called = db.column(
            "SELECT DISTINCT name FROM view_use_days WHERE kind = ?1 AND server = ?2 ORDER BY name",
            (MCP, &label),
        )?;
        Ok(McpServerUsage {
            tools: called.into_iter().map(tool).collect::<Result<_>>()?,
            configured: configured.contains(&label),
            server: Some(label).filter(|label| !label.is_empty()),
        })
    };
    let servers = labels.into_iter().filter(|label| is_wanted(only, label)).map(server);
    let mut servers: Vec<McpServerUsage> = servers.collect::<Result<_>>()?;
    servers.sort_by_key(|usage| usage.server.is_none());
    Ok(McpUsageAnswer { servers })
}
