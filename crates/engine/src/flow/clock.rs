//! A clock that is set back. A wait that was counted from the wrong time would otherwise last as long as the jump.

use store::prelude::*;

use super::enter;
use super::hooks::ClockSetBack;
use crate::Cx;
use crate::state::notices;
use crate::state::settings::Settings;

/// A smaller step delays nothing by enough to matter.
const LEAST_JUMP: Millis = 60_000;

/// Called before anything else in a transaction. Its notice is a line at the new time, so a jump counts once.
pub fn check(cx: &Cx) -> Result<()> {
    let Some(last) = cx.last_time()?.filter(|last| last - cx.now > LEAST_JUMP) else { return Ok(()) };
    enter::bring_forward(cx, last - cx.now)?;
    // A feature that cannot follow must not keep the jump from being noted.
    cx.fire(ClockSetBack, |handle| cx.atomically(|| handle(cx)).map(drop))?;
    let settings = Settings::load(cx)?;
    let text = format!(
        "This machine's clock has gone back from {} to {}. Schedules and retries now follow it.",
        settings.local(last),
        settings.local(cx.now)
    );
    notices::tell(cx, &format!("clock {}", cx.head()?), None, &text)
}
