//! Where a run is and what it can use there. It takes several readings, so a program asks for it when it needs it.

use kernel::program::{Commands, Situation};
use store::prelude::*;

use crate::Cx;
use crate::flow::hooks::Situating;
use crate::policy::{isolation, ruling};
use crate::state::runs::Run;
use crate::state::settings::Settings;
use crate::state::settings::keys::TIME_ZONE;

pub(super) fn of(cx: &Cx, run: &Run) -> Result<Situation> {
    let (settings, scopes) = (Settings::load(cx)?, run.scopes());

    let commands = Commands {
        network: ruling::mode(cx, run, &Need::new(Right::Network, "*"))?,
        readable: ruling::folders(cx, run, Right::FolderRead)?,
        writable: ruling::folders(cx, run, Right::FolderWrite)?,
        lacks: isolation::choose(cx.facts, &settings, &scopes)
            .ok()
            .filter(|_| isolation::described(cx.facts, &settings, &scopes).is_none())
            .and_then(|it| it.lacks.clone()),
    };
    let (time_zone, owner, delegated) =
        (settings.get(&TIME_ZONE, &scopes), run.audience.is_owner(), run.parent().is_some());
    let (chat, profile, unusable, functions) = Default::default();
    let mut situation =
        Situation { time_zone, chat, owner, delegated, profile, commands, unusable, functions };
    cx.fire(Situating, |add| add(cx, run, &mut situation)).map(|()| situation)
}
