//! Skills. They are read here as the host will read them, so that the plan can name each one.

use std::path::PathBuf;

use capabilities::skills::Store;
use heck::ToKebabCase;
use kernel::skill::{Shelf, Skill};
use runtime::Result;
use runtime::home::cannot_use;
use wire::Command;

use super::files;
use super::plan::{Kind, Plan};

/// Whether a list in the settings names this skill.
pub fn is_among(name: &str, names: &[&str]) -> bool {
    names.iter().any(|other| other.to_lowercase().to_kebab_case() == name)
}

/// Of skills with one name, that of the earliest root counts. `unwanted` says why a name is left behind.
pub fn bring(
    plan: &mut Plan,
    roots: &[PathBuf],
    unwanted: impl Fn(&str) -> Option<&'static str>,
) -> Result<()> {
    let scratch = tempfile::tempdir().map_err(cannot_use(&std::env::temp_dir()))?;
    let (store, mut names) = (Store::new(scratch.path()), Vec::new());
    // Each child is read alone, which keeps hidden archives and quarantines out.
    for folder in roots.iter().flat_map(|root| files::children(root)).filter(|path| path.is_dir()) {
        let Some(found) = plan.load(Kind::Skill, &folder, |it| store.scan(it).map_err(|it| it.message))
        else {
            continue;
        };
        let path = |place: &str| folder.join(place).components().collect::<PathBuf>();
        for flaw in found.unloadable {
            plan.leave(Kind::Skill, &plan.name_of(&path(&flaw.place)), &flaw.cause);
        }
        for Skill { name, digest, place, .. } in found.skills {
            let source = path(&place).to_string_lossy().into_owned();
            let here = plan.present.skills.iter().find(|skill| skill.name == name).cloned();
            match (unwanted(&name), here) {
                (Some(why), _) => plan.leave(Kind::Skill, &name, why),
                _ if names.contains(&name) => {
                    plan.leave(Kind::Skill, &plan.name_of(&path(&place)), "Another of its name comes first.");
                }
                (_, Some(here)) if here.digest == digest => plan.keep(Kind::Skill, &name, ""),
                (_, Some(here))
                    if matches!(here.shelf, Shelf::Agent(_)) && here.source.as_ref() != Some(&source) =>
                {
                    let why = format!("The agent has another of that name. This one is in {source}.");
                    plan.leave(Kind::Skill, &name, &why);
                }
                (_, here) => {
                    let note = if here.is_some() { "in place of another version" } else { "" };
                    plan.bring(Kind::Skill, &name, note, vec![Command::InstallSkill { source, agent: None }]);
                }
            }
            names.push(name);
        }
    }
    Ok(())
}
