//! How a mind works with others: signals, delegates and plans.

pub mod delegation;
pub(crate) mod handback;
pub mod signals;
pub mod tasks;
pub(crate) mod tools;

use engine::flow::hooks::{
    Answered, Briefing, Equipping, Finishing, Lifted, Resumed, RunBegan, RunEnded, RunEnding, Situating,
    Steered,
};
use engine::policy::hooks::Checks;
use engine::prelude::*;
use engine::state::hooks::Enclosing;
use engine::state::operations::Role;
use engine::state::settings::definitions::MIND;
use kernel::team::ReplyEnd;

use crate::episodes::Unfinished;
use tasks::due;

engine::settings! {
    pub DELEGATION_DEPTH: usize = limit("delegation.depth", ValueKind::Count { min: 0, max: 8 }, "3", MIND, "How deep delegates may be nested. With 0, there are none.").titled(SettingGroup::Work, "Depth of delegation");
    pub DELEGATION_FAN_OUT: usize = limit("delegation.fan_out", ValueKind::Count { min: 1, max: 32 }, "8", MIND, "Delegates that one run may have at work at once.").titled(SettingGroup::Work, "Delegates at once");
}

pub(crate) fn register(registry: &mut Registry) {
    registry.on(Definitions, SETTINGS);
    registry.tools(tools::tools());
    registry.on(Agenda, signals::OVERDUE);
    registry.on(Agenda, due::DUE);
    registry.on(Unfinished, tasks::unfinished);
    registry.on(Enclosing, |db, scope| match scope {
        Scope::Task(node) => Ok(Some(Scope::Episode(tasks::get(db, node)?.episode))),
        _ => Ok(None),
    });
    registry.on(Checks, delegation::permits);
    registry.on(Equipping, |cx, entered, job| {
        if let Some(confinement) = &mut job.confinement
            && !delegation::writes_freely(cx, entered.run)?
        {
            confinement.readable.append(&mut confinement.writable);
        }
        Ok(())
    });
    registry.on(Briefing, |cx, run, context| {
        context.awaiting = signals::awaited(cx, &run.id)?.map(|reply| reply.on);
        delegation::is_delegating(cx, run).map(|delegating| context.delegating = delegating)
    });
    registry.on(Situating, tools::note_useless);
    registry.on(RunBegan, signals::read_notes);
    registry.on(Steered, |cx, run, _| signals::end_wait(cx, run, ReplyEnd::Left).map(drop));
    registry.on(Lifted, signals::release);
    registry.on(Resumed, |cx, run| {
        if run.phase == Phase::Ready && delegation::find(cx, &run.id)?.is_some_and(|it| it.is_attended()) {
            runs::set_phase(cx, &run.id, Phase::Attended)?;
        }
        handback::attend(cx, run).and_then(|()| tasks::release(cx, run))
    });
    registry.on(Answered, |cx, run, operation, outcome| match operation.role {
        Role::Upkeep => handback::upkeep_ended(cx, run, outcome.clone(), operation.stopping).map(|()| true),
        _ => Ok(false),
    });
    registry.on(Finishing, |cx, run| {
        if delegation::is_delegating(cx, run)? {
            fail!(
                Conflict,
                "A run cannot finish as done while a handback is still to come. Listen for it first."
            );
        }
        delegation::find(cx, &run.id)?
            .map_or(Ok(false), |delegation| handback::submit(cx, run, &delegation).map(|()| true))
    });
    registry.on(RunEnding, |cx, run, _| signals::end_wait(cx, run, ReplyEnd::Left).map(drop));
    registry.on(RunEnded, |cx, run, ending| handback::run_ended(cx, run, ending.completion, ending.reason));
    registry.on(RunEnded, |cx, run, _| signals::end_waits_on(cx, run));
    registry.on(RunEnded, |cx, run, _| tasks::run_ended(cx, run));
}
