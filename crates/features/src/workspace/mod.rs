//! The files that calls work on: checkpoints of them, and how each was when a model last saw it.

pub mod checkpoints;
pub(crate) mod sightings;
mod undone;

use std::path::PathBuf;

use engine::flow::hooks::{Equipping, Succeeded};
use engine::state::hooks::{Definitions, Reserved};
use engine::state::settings::definitions::{AGENT, HOME, Switch, ValueKind, preference};
use engine::{Facts, Registry};
use wire::SettingGroup;

engine::settings! {
    pub CHECKPOINTS: Switch = preference("checkpoints", ValueKind::Choice(&["on", "off"]), r#""on""#, AGENT, "Whether changes to the workspace are committed, so that they can be seen and undone.").titled(SettingGroup::Storage, "Keep file changes for undo");
    pub CHECKPOINTS_DAYS: i64 = preference("checkpoints.days", ValueKind::Count { min: 1, max: 36_500 }, "30", HOME, "Older checkpoints are pruned, but for the newest 20.").titled(SettingGroup::Storage, "Days to keep file changes");
    pub CHECKPOINTS_MEGABYTES: u64 = preference("checkpoints.megabytes", ValueKind::Count { min: 1, max: 10_000_000 }, "256", HOME, "The room for checkpoints, besides one copy of the present files and the last day's changes. The oldest are pruned to fit.").titled(SettingGroup::Storage, "Megabytes for file changes");
}

pub fn checkpoints_folder(facts: &Facts) -> PathBuf {
    facts.beside.join("checkpoints")
}

pub(crate) fn register(registry: &mut Registry) {
    registry.on(Definitions, SETTINGS);
    registry.on(Reserved, ("checkpoints in", checkpoints_folder));
    registry.on(Equipping, |cx, entered, job| {
        job.files = checkpoints::files_for(cx, entered, job)?;
        sightings::last(cx, entered.run, entered.plan).map(|stamp| job.seen = stamp)
    });
    registry.on(Succeeded, |cx, run, operation, output, _| {
        operation.tool().map_or(Ok(()), |plan| undone::tell(cx, run, plan, output))
    });
    registry.on(Succeeded, |cx, run, operation, output, _| {
        operation
            .tool()
            .zip(output.stamp.as_ref())
            .map_or(Ok(()), |(plan, stamp)| sightings::note(cx, run, plan, stamp))
    });
}
