//! When alarms and schedules fire, and how to say that.

use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule, Seconds, Year};
use engine::prelude::*;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use kernel::event::Trigger;
use wire::{Repeat, Rule};

const MINUTE: Millis = 60_000;
const SHOWN: usize = 5;
const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

enum Line {
    Cron(Box<Cron>),
    /// In minutes.
    Every(u32),
}

fn invalid(message: String) -> Failure {
    Failure::new(Code::Invalid, message)
}

fn parse(line: &str) -> Result<Line> {
    if let Some(span) = line.trim().to_lowercase().strip_prefix("@every") {
        return match span.trim().parse::<SignedDuration>().map(|span| span.as_millis()) {
            Ok(ms) if ms % i128::from(MINUTE) == 0 && (1..=366 * i128::from(kernel::DAY)).contains(&ms) => {
                Ok(Line::Every((ms / i128::from(MINUTE)) as u32))
            }
            _ => {
                fail!(Invalid, "{line:?} is no pace. Give whole minutes or hours, up to a year: @every 45m.")
            }
        };
    }
    let parser = CronParser::builder()
        .seconds(Seconds::Disallowed)
        .year(Year::Disallowed)
        .fixed_time_rule(FixedTimeRule::NoWildcard)
        .build();
    parser.parse(line).map(|cron| Line::Cron(Box::new(cron))).map_err(|error| {
        invalid(format!(
            "{line:?} is not a cron line: {error} It has five fields, as in \"0 8 * * MON-FRI\"."
        ))
    })
}

/// The first firing after `after`, if there is one.
///
/// A time of day that a clock change repeats fires once, at its first pass. One that it skips fires at the
/// end of the gap.
pub(super) fn next(trigger: &Trigger, after: Millis) -> Result<Option<Millis>> {
    let (line, zone, starts) = match trigger {
        Trigger::Alarm { at } => return Ok(Some(*at).filter(|at| *at > after)),
        Trigger::Schedule { cron, time_zone, starts, .. } => {
            (parse(cron)?, time_zone.as_deref().unwrap_or("UTC"), starts)
        }
        Trigger::Watch { .. } | Trigger::Webhook { .. } => return Ok(None),
    };
    let zone = TimeZone::get(zone)
        .map_err(|_| invalid(format!("{zone:?} is not a time zone. Give one such as Europe/Berlin.")))?;
    let after = starts.map_or(after, |starts| after.max(starts.saturating_sub(1)));
    let from = Timestamp::from_second(after.div_euclid(1000))
        .map_err(|_| invalid("That time is out of range.".into()))?;
    Ok(match line {
        Line::Cron(cron) => cron
            .find_next_occurrence(&from.to_zoned_datetime(zone), false)
            .ok()
            .map(|at| at.timestamp().as_millisecond()),
        Line::Every(minutes) => {
            let pace = Millis::from(minutes) * MINUTE;
            Some(after + pace - (after - starts.unwrap_or(0).rem_euclid(pace)).rem_euclid(pace))
        }
    })
}

/// The firings from this one on.
pub(super) fn upcoming(trigger: &Trigger, first: Option<Millis>) -> Vec<Millis> {
    std::iter::successors(first, |&at| next(trigger, at).unwrap_or_default()).take(SHOWN).collect()
}

/// A time that is some minutes from now.
pub(crate) fn after(cx: &Cx, minutes: f64) -> Millis {
    cx.now + (minutes.clamp(-1e8, 1e8) * 60_000.0).ceil() as Millis
}

pub(super) fn rule(trigger: &Trigger) -> Option<Rule> {
    let Trigger::Schedule { cron: line, .. } = trigger else { return None };
    let repeat = match parse(line).ok()? {
        Line::Every(minutes) => Repeat::Every { minutes },
        Line::Cron(cron) => match repeat_of(line, &cron) {
            Some(repeat) => repeat,
            None => return Some(Rule { words: cron.describe().trim_end_matches('.').into(), repeat: None }),
        },
    };
    Some(Rule { words: words(&repeat), repeat: Some(repeat) })
}

fn repeat_of(line: &str, cron: &Cron) -> Option<Repeat> {
    let line = line.to_uppercase();
    let [minute, hour, day, "*", weekday] = line.split_whitespace().collect::<Vec<_>>()[..] else {
        return None;
    };
    // A step that does not divide its hour or its day is no even pace.
    let step = |field: &str, whole: u32| match field {
        "*" => Some(1),
        _ => field.strip_prefix("*/")?.parse().ok().filter(|step| whole.is_multiple_of(*step)),
    };
    let time = || Some(format!("{:02}:{:02}", hour.parse::<u8>().ok()?, minute.parse::<u8>().ok()?));
    match (day, weekday) {
        ("*", "*") if time().is_none() => {
            let minutes = match (minute, hour) {
                ("0", _) => step(hour, 24)? * 60,
                (_, "*") => step(minute, 60)?,
                _ => return None,
            };
            Some(Repeat::Every { minutes })
        }
        ("*", _) if !weekday.contains(['L', '#']) => {
            let (time, mut at, mut days) =
                (time()?, Timestamp::UNIX_EPOCH.to_zoned_datetime(TimeZone::UTC), Vec::new());
            for _ in WEEKDAYS {
                at = cron.find_next_occurrence(&at, false).ok()?;
                days.push(at.weekday().to_monday_one_offset() as u8);
            }
            days.sort_unstable();
            days.dedup();
            Some(Repeat::Weekly { days, time })
        }
        ("L", "*") => Some(Repeat::Monthly { day: None, time: time()? }),
        (_, "*") => Some(Repeat::Monthly { day: Some(day.parse().ok()?), time: time()? }),
        _ => None,
    }
}

fn words(repeat: &Repeat) -> String {
    match repeat {
        Repeat::Every { minutes: 1 } => "Every minute".into(),
        Repeat::Every { minutes: 60 } => "Every hour".into(),
        Repeat::Every { minutes } if minutes.is_multiple_of(60) => format!("Every {} hours", minutes / 60),
        Repeat::Every { minutes } => format!("Every {minutes} minutes"),
        Repeat::Weekly { days, time } => {
            let names: Vec<&str> = days.iter().map(|day| WEEKDAYS[usize::from(*day) - 1]).collect();
            let days = match &names[..] {
                _ if days.len() == WEEKDAYS.len() => "day".into(),
                _ if *days == [1, 2, 3, 4, 5] => "weekday".into(),
                [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
                _ => names.concat(),
            };
            format!("Every {days} at {time}")
        }
        Repeat::Monthly { day: Some(day), time } => format!("On day {day} of every month at {time}"),
        Repeat::Monthly { day: None, time } => format!("On the last day of every month at {time}"),
    }
}
