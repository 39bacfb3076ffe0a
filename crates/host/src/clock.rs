//! A clock that is set back. A wait that was counted from the wrong time would otherwise last as long as the jump.

use kernel::Millis;

use crate::settings::Settings;
use crate::{Cx, Result, events, notices, operations};

/// A smaller step delays nothing by enough to matter.
const LEAST_JUMP: Millis = 60_000;

/// Called before anything else in a transaction. Its notice is a line at the new time, so a jump counts once.
pub fn check(cx: &Cx) -> Result<()> {
    let last: Option<Millis> = cx.value("SELECT t FROM ledger ORDER BY seq DESC LIMIT 1", ())?;
    let Some(last) = last.filter(|last| last - cx.now > LEAST_JUMP) else { return Ok(()) };
    operations::bring_forward(cx, last - cx.now)?;
    events::batches::bring_forward(cx)?;
    events::sources::bring_forward(cx)?;
    let settings = Settings::load(cx)?;
    let text = format!(
        "This machine's clock has gone back from {} to {}. Schedules and retries now follow it.",
        settings.local(last),
        settings.local(cx.now)
    );
    notices::tell(cx, &format!("clock {}", cx.head()?), None, &text)
}
