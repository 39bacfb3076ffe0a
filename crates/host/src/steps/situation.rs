//! Where a run is and what it can use there. It takes several readings, so a program asks for it when it needs it.

use kernel::authority::{Mode, Need, Right};
use kernel::capability::Contract;
use kernel::program::{Chat, Commands, Situation};

use crate::catalogue::listing;
use crate::grants::ruling;
use crate::memory::profile;
use crate::runs::Run;
use crate::settings::Settings;
use crate::{Cx, Result, channels, minds};

pub(super) fn of(cx: &Cx, run: &Run) -> Result<Situation> {
    let (settings, holders, scopes) = (Settings::load(cx)?, ruling::holders(run), run.scopes());
    let mode = |right| ruling::mode(cx, &holders, &Need::new(right, "*"), cx.now);
    let route = channels::route_for(cx, run)?;
    let channel = route.map(|route| channels::find(cx, &route.channel)).transpose()?.flatten();

    let mut unusable = listing::unusable(cx, run)?;
    let depth = run.ancestors().count() as u32;
    for (tool, is_of_no_use) in [
        ("signal", depth == 0 && minds::others(cx, &run.mind)?.is_empty()),
        ("delegate", depth >= settings.get("delegation.depth", &scopes)),
        ("send_file", channel.is_none()),
    ] {
        unusable.extend(is_of_no_use.then(|| tool.to_owned()));
    }
    let commands = Commands {
        network: mode(Right::Network)?,
        readable: ruling::folders(cx, run, Right::FolderRead)?,
        writable: ruling::folders(cx, run, Right::FolderWrite)?,
    };
    let functions = crate::programs::functions::all(cx, (&run.agent, &run.mind))?;
    let remembers = depth == 0 && mode(Right::Recall)? == Some(Mode::Allow);
    Ok(Situation {
        time_zone: settings.get("time_zone", &scopes),
        chat: channel
            .map(|channel| Chat { service: channel.kind, group: run.audience.0.starts_with("group ") }),
        owner: run.audience.is_owner(),
        delegated: depth > 0,
        profile: remembers.then(|| profile::give(cx, run)).transpose()?,
        commands,
        unusable,
        functions: functions.iter().map(|function| function.descriptor().name.clone()).collect(),
    })
}
