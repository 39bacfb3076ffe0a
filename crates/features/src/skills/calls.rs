//! A `describe` or a `read` that is about a skill.

use std::path::Path;

use engine::ToolJob;
use engine::flow::enter::Entered;
use engine::policy::catalogue::Planned;
use engine::prelude::*;
use kernel::skill::{FILE, GUIDE, Use};

use super::Namesakes;
use super::pins::{self, Pin};

/// What a `describe` or a `read` of a skill gives.
#[derive(Debug)]
pub enum SkillPart {
    /// `namesakes` describes a tool or a server of the same name.
    Guide {
        name: String,
        digest: String,
        description: String,
        namesakes: Option<String>,
    },
    File {
        name: String,
        digest: String,
        path: String,
    },
}

/// A use is a `describe` of a pinned skill, or a `read` of `NAME`, of `NAME/PATH` or in its folder.
pub(super) fn plan(cx: &Cx, run: &Run, call: &mut Planned) -> Result<()> {
    let (works_on, args) = (call.traits.works_on, call.args);
    let part_of = |pin: &Pin| match (works_on, args["name"].as_str(), args["path"].as_str()) {
        (WorksOn::Catalogue, Some(name), _) => (name.trim().to_lowercase() == pin.name).then_some(GUIDE),
        (WorksOn::FileText, _, Some(path)) => match path.split_once('/').unwrap_or((path, "")) {
            (name, part) if name == pin.name => Some(if part.is_empty() { FILE } else { part }),
            _ => {
                let inside = Path::new(path).strip_prefix(super::folder(cx.facts).join(&pin.digest)).ok()?;
                inside.to_str().map(|part| if part.is_empty() { "." } else { part })
            }
        },
        _ => None,
    };
    if let Some((part, Pin { name, digest, .. })) =
        pins::of(cx, &run.id)?.into_iter().find_map(|pin| Some((part_of(&pin)?, pin)))
    {
        call.executor = Executor::Skill(Use { name, digest, part: cx.put(&run.conversation, part)? });
    }
    Ok(())
}

/// A command may read the folders of its run's skills.
pub(super) fn equip(cx: &Cx, &Entered { run, plan, .. }: &Entered, job: &mut ToolJob) -> Result<()> {
    if let Some(confinement) = &mut job.confinement {
        let folder = |pin: Pin| super::folder(cx.facts).join(pin.digest).to_string_lossy().into_owned();
        confinement.readable.extend(pins::of(cx, &run.id)?.into_iter().map(folder));
    }
    let Executor::Skill(Use { name, digest, part }) = plan.executor.clone() else { return Ok(()) };
    job.part = Some(Box::new(match job.traits.works_on {
        WorksOn::FileText => SkillPart::File { path: cx.text(&part)?, name, digest },
        _ => SkillPart::Guide {
            description: super::description(cx, &digest)?,
            namesakes: cx.ask(Namesakes, |describe| describe(cx, run, &name))?,
            name,
            digest,
        },
    }));
    Ok(())
}
