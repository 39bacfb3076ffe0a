//! When alarms and schedules fire.

use croner::parser::{CronParser, FixedTimeRule, Seconds, Year};
use engine::prelude::*;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use kernel::event::Trigger;

/// The first firing after `after`, if there is one.
///
/// A time of day that a clock change repeats fires once, at its first pass. One that it skips fires at the
/// end of the gap.
pub(super) fn next(trigger: &Trigger, after: Millis) -> Result<Option<Millis>> {
    let (cron, zone, starts) = match trigger {
        Trigger::Alarm { at } => return Ok(Some(*at).filter(|at| *at > after)),
        Trigger::Schedule { cron, time_zone, starts, .. } => {
            (cron, time_zone.as_deref().unwrap_or("UTC"), starts)
        }
        Trigger::Watch { .. } | Trigger::Webhook { .. } => return Ok(None),
    };
    let invalid = |message: String| Failure::new(Code::Invalid, message);
    let parser = CronParser::builder()
        .seconds(Seconds::Disallowed)
        .year(Year::Disallowed)
        .fixed_time_rule(FixedTimeRule::NoWildcard)
        .build();
    let pattern = parser.parse(cron).map_err(|error| {
        invalid(format!(
            "{cron:?} is not a cron line: {error} It has five fields, as in \"0 8 * * MON-FRI\"."
        ))
    })?;
    let zone = TimeZone::get(zone)
        .map_err(|_| invalid(format!("{zone:?} is not a time zone. Give one such as Europe/Berlin.")))?;
    let from = starts.map_or(after, |starts| after.max(starts.saturating_sub(1))).div_euclid(1000);
    let from = Timestamp::from_second(from).map_err(|_| invalid("That time is out of range.".into()))?;
    Ok(pattern
        .find_next_occurrence(&from.to_zoned_datetime(zone), false)
        .ok()
        .map(|at| at.timestamp().as_millisecond()))
}

/// A time that is some minutes from now.
pub(crate) fn after(cx: &Cx, minutes: f64) -> Millis {
    cx.now + (minutes.clamp(-1e8, 1e8) * 60_000.0).ceil() as Millis
}
