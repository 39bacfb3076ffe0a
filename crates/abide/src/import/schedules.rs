//! Jobs, as alarms and schedules that are paused from the start.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use kernel::Millis;
use kernel::event::Trigger;
use serde_json::Value;
use wire::Command;

use super::files::Tree;
use super::plan::{Kind, Plan};
use crate::terminal;

const MINUTE: Millis = 60_000;

pub enum When {
    Once(Millis),
    /// Five fields, or a word such as `@daily`.
    Cron(String),
    /// `anchor` is the time of any one firing.
    Every {
        span: Millis,
        anchor: Millis,
    },
}

pub struct Job {
    pub task: String,
    pub when: When,
    /// With none, the other program went by this machine's clock.
    pub zone: Option<String>,
    /// What it had there and lacks here.
    pub without: Vec<&'static str>,
}

impl When {
    /// A sixth field, at `seconds`, is dropped if it names one second.
    pub fn cron(line: Option<&str>, seconds: usize) -> Result<Self, String> {
        let mut fields: Vec<_> = line.unwrap_or_default().split_whitespace().collect();
        if fields.len() == 6 && fields[seconds].parse::<u8>().is_ok_and(|second| second < 60) {
            fields.remove(seconds);
        }
        match fields[..] {
            [_, _, _, _, _] => Ok(Self::Cron(fields.join(" "))),
            [word] if word.starts_with('@') => Ok(Self::Cron(word.into())),
            _ => Err("Its cron line cannot be put in five fields, from the minute to the weekday.".into()),
        }
    }
}

/// Milliseconds, or an ISO 8601 time. One with no offset is on the clock of `zone`.
pub fn time(value: &Value, zone: Option<&str>) -> Option<Millis> {
    let Some(text) = value.text() else { return value.as_i64() };
    let time = text.parse().or_else(|_| clock(zone).to_timestamp(text.parse()?));
    time.ok().map(Timestamp::as_millisecond)
}

fn clock(zone: Option<&str>) -> TimeZone {
    zone.and_then(|zone| TimeZone::get(zone).ok()).unwrap_or_else(TimeZone::system)
}

/// `entry` has the job's `id` and `name`. The task's last line names the id, by which it is known again.
pub fn bring(plan: &mut Plan, entry: &Value, job: Result<Job, String>) {
    let (id, name) = (entry.at("id").text(), entry.at("name").text());
    let Some((id, name)) = id.or(name).zip(name.or(id)) else {
        return plan.leave(Kind::Schedule, "a job", "It has neither an id nor a name.");
    };
    let mark = plan.keys.hide(&format!("(From {}, job {id})", plan.program));
    if plan.present.tasks.iter().any(|task| task.contains(&mark)) {
        return plan.keep(Kind::Schedule, name, "");
    }
    match job.and_then(|job| Ok((trigger(&job)?, job))) {
        Err(why) => plan.leave(Kind::Schedule, name, &why),
        Ok(((trigger, mut note), job)) => {
            note += ", paused";
            if entry.at("enabled").is_off() {
                note += " as it was there";
            }
            if !job.without.is_empty() {
                note += &format!(", without its {}", job.without.join(", "));
            }
            let task = format!("{}\n\n{mark}", plan.keys.hide(job.task.trim()));
            let agent = plan.agent.clone();
            let add = Command::AddSource {
                trigger,
                task,
                conversation: None,
                agent,
                paused: Some(true),
                call: None,
            };
            plan.bring(Kind::Schedule, name, &note, vec![add]);
            plan.present.tasks.push(mark);
        }
    }
}

fn trigger(job: &Job) -> Result<(Trigger, String), String> {
    let clock = clock(job.zone.as_deref());
    let cron = match job.when {
        When::Once(at) if at <= Timestamp::now().as_millisecond() => {
            return Err("Its time has passed.".into());
        }
        When::Once(at) => return Ok((Trigger::Alarm { at }, format!("once, at {}", terminal::time(at)))),
        When::Cron(ref line) => line.clone(),
        When::Every { span, anchor } => cron_for(span, anchor, &clock).ok_or_else(|| {
            let minutes = span as f64 / MINUTE as f64;
            format!("No cron line fires every {minutes} minutes. Make a schedule with times of your choice.")
        })?,
    };
    let time_zone = job.zone.clone().or(clock.iana_name().map(Into::into));
    let note = format!("{cron} {}", time_zone.as_deref().unwrap_or_default()).trim_end().into();
    Ok((
        Trigger::Schedule { cron, time_zone, starts: None, skip_missed: false, check: None, network: false },
        note,
    ))
}

/// Only a span that divides an hour or a day, or is a week, comes round to the same times.
fn cron_for(span: Millis, anchor: Millis, clock: &TimeZone) -> Option<String> {
    let anchor = clock.to_datetime(Timestamp::from_millisecond(anchor).ok()?);
    let (minute, hour) = (Millis::from(anchor.minute()), Millis::from(anchor.hour()));
    let steps = |from: Millis, step: Millis, whole: Millis| match from % step {
        first if step == whole => first.to_string(),
        0 => format!("*/{step}"),
        first => format!("{first}-{}/{step}", whole - 1),
    };
    match span / MINUTE {
        minutes if minutes < 1 || span % MINUTE != 0 => None,
        minutes if 60 % minutes == 0 => Some(format!("{} * * * *", steps(minute, minutes, 60))),
        minutes if minutes % 60 == 0 && 24 % (minutes / 60) == 0 => {
            Some(format!("{minute} {} * * *", steps(hour, minutes / 60, 24)))
        }
        10_080 => Some(format!("{minute} {hour} * * {}", anchor.weekday().to_sunday_zero_offset())),
        _ => None,
    }
}
