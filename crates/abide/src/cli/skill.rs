//! `abide skill`.

use std::path::{Path, PathBuf};

use kernel::skill::Shelf;
use kernel::{fail, name_of};
use runtime::Result;
use wire::{Agent, Answer, Command as Wire, Query, ShelvedSkill, SkillAudit, SkillsAnswer};

use super::follow;
use super::input::whole;
use super::session::Session;
use crate::{answer, terminal};

const EXAMPLES: &str = "Examples:
  abide skill install ./pdf
  abide skill install skills.zip --agent ada
  abide skill install 'https://example.com/team/skills.git#main:skills/pdf'";

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the skills, with their shelves and audits
    List,
    /// Install or update every skill in a folder, an archive or a git repository, and audit each
    #[command(after_help = EXAMPLES)]
    Install {
        #[arg(value_name = "PATH_OR_URL")]
        source: String,
        /// Put them on this agent's shelf [default: the home's, for all agents]
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
    },
    /// Print a skill's SKILL.md, or another of its files
    Show { name: String, file: Option<String> },
    /// Audit a skill again, and print the findings
    Audit {
        /// [default: all that have no current audit]
        name: Option<String>,
    },
    /// Take a skill off its shelf; its usage stays
    Remove {
        name: String,
        /// From this agent's shelf [default: the home's]
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
    },
    /// Use a folder of skills where it lies, and follow its changes
    Link { folder: PathBuf },
    /// Stop using such a folder
    Unlink { folder: PathBuf },
}

impl Command {
    pub async fn run(self, session: &mut Session) -> Result<()> {
        match self {
            Self::List => list(session).await,
            Self::Install { source, agent } => install(session, source, agent).await,
            Self::Show { name, file } => {
                let wanted = name.trim().to_lowercase();
                let Some(skill) = current(session).await?.skills.into_iter().find(|it| it.name == wanted)
                else {
                    fail!(NotFound, "There is no skill {name:?}. `abide skill list` shows them.");
                };
                let show = |answer| {
                    let file = answer!(answer, Answer::SkillFile(file) => file);
                    terminal::line(file.text.trim_end());
                    terminal::remark(format!("Its files: {}", file.files.join(", ")));
                    Ok(())
                };
                session.show(Query::SkillFile { digest: skill.digest, path: file }, show).await
            }
            Self::Audit { name } => {
                session.command(Wire::AuditSkill { name: name.clone() }).await?;
                let mut all = shelves(session).await?;
                all.skills
                    .retain(|it| name.as_ref().is_none_or(|name| name.trim().to_lowercase() == it.name));
                all.outside.clear();
                audits(session, all)
            }
            Self::Remove { name, agent } => {
                session.change(Wire::RemoveSkill { name, agent }, "Removed.").await
            }
            Self::Link { folder } => {
                let path = runtime::home::resolved(&folder)?.to_string_lossy().into_owned();
                session.command(Wire::AddShelf { path: path.clone() }).await?;
                let mut all = shelves(session).await?;
                all.skills.retain(|skill| skill.shelf == Shelf::Outside(path.clone()));
                all.outside.retain(|shelf| shelf.path == path);
                terminal::remark(format!(
                    "Linked, with {}.",
                    terminal::counted(all.skills.len() as u64, "skill")
                ));
                audits(session, all)
            }
            Self::Unlink { folder } => {
                session.change(Wire::RemoveShelf { path: whole(&folder)? }, "Unlinked.").await
            }
        }
    }
}

async fn install(session: &mut Session, source: String, agent: Option<String>) -> Result<()> {
    let is_url = source.contains(':') && !Path::new(&source).exists();
    let source = if is_url { source } else { whole(Path::new(&source))? };
    let closing = follow::direct(session, Wire::InstallSkill { source, agent }).await?.1;
    let Some(report) = closing.reply.clone().filter(|_| closing.completion == kernel::run::Completion::Done)
    else {
        return Err(closing.failure());
    };
    let all = Answer::Skills(shelves(session).await?);
    session.print(all, |_| {
        terminal::line(report);
        Ok(())
    })
}

async fn shelves(session: &mut Session) -> Result<SkillsAnswer> {
    Ok(answer!(session.query(Query::Skills).await?, Answer::Skills(all) => all))
}

/// With the outside shelves as they are now.
pub async fn current(session: &mut Session) -> Result<SkillsAnswer> {
    let all = shelves(session).await?;
    if all.outside.is_empty() {
        return Ok(all);
    }
    session.command(Wire::ScanShelves).await?;
    shelves(session).await
}

pub fn audit(audit: &SkillAudit) -> String {
    match audit {
        SkillAudit::Unaudited => "unaudited".into(),
        SkillAudit::Audited { verdict, .. } => name_of(verdict),
        SkillAudit::Stale { .. } => "stale".into(),
    }
}

fn audits(session: &Session, all: SkillsAnswer) -> Result<()> {
    session.print(Answer::Skills(all.clone()), |_| {
        for skill in &all.skills {
            terminal::line(format!("{} ({}): {}", skill.name, &skill.digest[..8], audit(&skill.audit)));
            skill.findings.iter().for_each(|finding| terminal::line(format!("  {finding}")));
        }
        unloadable(&all);
        Ok(())
    })
}

fn unloadable(all: &SkillsAnswer) {
    for shelf in &all.outside {
        shelf.unloadable.iter().for_each(|flaw| terminal::line(format!("In {}, {flaw}", shelf.path)));
    }
}

async fn list(session: &mut Session) -> Result<()> {
    let all = current(session).await?;
    let agents: Vec<Agent> =
        answer!(session.query(Query::Agents).await?, Answer::Agents { agents } => agents);
    let row = |skill: &ShelvedSkill| {
        let shelf = match &skill.shelf {
            Shelf::Home => "home".into(),
            Shelf::Agent(id) => {
                agents.iter().find(|agent| agent.id == *id).map_or(&id.0, |it| &it.name).clone()
            }
            Shelf::Outside(path) => path.clone(),
        };
        [
            skill.name.clone(),
            shelf,
            skill.digest[..8].into(),
            audit(&skill.audit),
            terminal::brief(&skill.description, 60),
        ]
    };
    session.print(Answer::Skills(all.clone()), |_| {
        let none = "No skills. Add some with `abide skill install` or `abide skill link`.";
        terminal::table(["name", "shelf", "version", "audit", ""], all.skills.iter().map(row), none);
        unloadable(&all);
        all.outside.iter().for_each(|shelf| terminal::remark(format!("{} is linked.", shelf.path)));
        Ok(())
    })
}
