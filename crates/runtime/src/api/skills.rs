//! The commands about skills that need their files.

use std::path::Path;

use capabilities::skills::Source;
use features::skills::{self, audits, outside};
use kernel::fail;
use wire::Answer;

use super::Rule;
use crate::{Result, Runtime};

pub(super) fn install(runtime: &Runtime, source: &str, agent: Option<String>) -> Result<Rule> {
    let source = runtime.vault.scrubber().text(source.trim()).into_owned();
    if matches!(source.parse()?, Source::Path(path) if !path.is_absolute()) {
        fail!(Invalid, "{source:?} is neither a URL nor an absolute path. Give the whole path, from /.");
    }
    Ok(Box::new(move |cx| skills::request(cx, &source, agent.as_deref())))
}

pub(super) fn audit(runtime: &Runtime, name: Option<&str>) -> Result<Rule> {
    let wanted = runtime.readers.with(|db| audits::wanted(db, name))?;
    let audit = |held: skills::Held| Ok((runtime.audit(&held.digest)?, held.name));
    let done: Vec<_> = wanted.into_iter().map(audit).collect::<Result<_>>()?;
    Ok(Box::new(move |cx| {
        done.iter().try_for_each(|(audit, name)| audits::record(cx, name, audit)).map(|()| Answer::Done)
    }))
}

pub(super) fn add_shelf(runtime: &Runtime, path: &str) -> Result<Rule> {
    let path = super::commands::folder(runtime, path, false)?;
    let found = runtime.scrubbed(runtime.skills().scan(Path::new(&path))?)?;
    let audited: Vec<_> =
        found.skills.iter().map(|skill| runtime.audit(&skill.digest)).collect::<Result<_>>()?;
    Ok(Box::new(move |cx| outside::add(cx, &path, &found, &audited).map(|()| Answer::Done)))
}
