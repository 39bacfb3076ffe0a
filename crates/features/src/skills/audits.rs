//! What audits have found. An audit is of one version, and says nothing of the next.

use engine::prelude::*;
use kernel::skill::{Audit, Finding};
use wire::SkillAudit;

use super::Held;

pub fn record(cx: &Cx, name: &str, Audit { digest, verdict, findings }: &Audit) -> Result<()> {
    if let Some(last) = last_audited(cx, name)? {
        notices::withdraw(cx, &topic(name, last.1))?;
    }
    let findings = cx.put(&Scope::Home, &json(findings))?;
    let line = Record::SkillAudited {
        name: name.into(),
        digest: digest.clone(),
        verdict: *verdict,
        findings: findings.clone(),
    };
    cx.run(
        "INSERT INTO skill_audits VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (name, digest) DO UPDATE SET seq = ?3, verdict = ?4, findings = ?5",
        (name, digest, cx.append(Place::home(Who::Host), &line)?, verdict, findings),
    )
    .map(drop)
}

/// What the shelves hold under a name. With none, all that has no current audit.
pub fn wanted(db: &Db, name: Option<&str>) -> Result<Vec<Held>> {
    if let Some(name) = name {
        return super::named(db, name);
    }
    let mut wanted = Vec::new();
    for held in super::all(db)? {
        if !matches!(state(db, &held)?, SkillAudit::Audited { .. }) {
            wanted.push(held);
        }
    }
    Ok(wanted)
}

pub fn state(db: &Db, Held { name, digest, .. }: &Held) -> Result<SkillAudit> {
    let current =
        db.optional("SELECT verdict, seq FROM skill_audits WHERE name = ?1 AND digest = ?2", (name, digest))?;
    Ok(match (current, last_audited(db, name)?) {
        (Some((verdict, at)), _) => SkillAudit::Audited { verdict, at },
        (None, Some((audited, _))) => SkillAudit::Stale { audited },
        (None, None) => SkillAudit::Unaudited,
    })
}

pub(super) fn findings(db: &Db, Held { name, digest, .. }: &Held) -> Result<Vec<Finding>> {
    db.value::<Locator>("SELECT findings FROM skill_audits WHERE name = ?1 AND digest = ?2", (name, digest))?
        .map_or(Ok(Vec::new()), |findings| db.parsed(&findings))
}

/// The owner is told once after each audit, however often the skill is edited.
pub(super) fn tell_if_stale(cx: &Cx, name: &str, digest: &str) -> Result<()> {
    let audited = cx.exists("SELECT 1 FROM skill_audits WHERE name = ?1 AND digest = ?2", (name, digest))?;
    let Some((_, seq)) = last_audited(cx, name)?.filter(|_| !audited) else { return Ok(()) };
    let text = format!("The skill {name} has changed since its audit.");
    notices::advise(cx, &topic(name, seq), None, &text, Some(&Remedy::AuditSkill { name: name.into() }))
}

fn last_audited(db: &Db, name: &str) -> Result<Option<(String, kernel::Seq)>> {
    db.optional("SELECT digest, seq FROM skill_audits WHERE name = ?1 ORDER BY seq DESC LIMIT 1", (name,))
}

fn topic(name: &str, audit: kernel::Seq) -> String {
    format!("skill {name} {audit}")
}
