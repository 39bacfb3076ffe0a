//! Times as the owner's clock shows them, and as people and models write them.

use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime};
use kernel::{Millis, Scope, fail};

use super::Settings;
use crate::Result;

const NUMBERS: &[&str] =
    &["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"];
const FILLERS: &[&str] = &["", "at", "on", "in", "this", "the", "and", "from", "now", "o'clock"];

impl Settings {
    fn zoned(&self, t: Millis) -> ZonedDateTime {
        let zone = TimeZone::get(&self.get::<String>("time_zone", &[Scope::Home])).unwrap_or(TimeZone::UTC);
        Timestamp::from_millisecond(t).unwrap_or_default().to_zoned_datetime(zone)
    }

    /// A time in words, as the owner's clock shows it.
    pub fn local(&self, t: Millis) -> String {
        self.zoned(t).strftime("%a %Y-%m-%d %H:%M:%S %Z").to_string()
    }

    /// The same as a model reads it best.
    pub fn minute(&self, t: Millis) -> String {
        self.zoned(t).strftime("%A %Y-%m-%d %H:%M").to_string()
    }

    /// The owner's date at `t`, and when the next one begins.
    pub fn day(&self, t: Millis) -> (String, Millis) {
        let now = self.zoned(t);
        let next = now.tomorrow().and_then(|day| day.start_of_day());
        (now.date().to_string(), next.map_or(Millis::MAX, |next| next.timestamp().as_millisecond()))
    }

    /// Reads an RFC 3339 time, or one with no offset as the owner's.
    pub fn time_of(&self, text: &str) -> Result<Millis> {
        let local = |_| self.zoned(0).time_zone().to_timestamp(text.parse()?);
        match text.parse::<Timestamp>().or_else(local) {
            Ok(time) => Ok(time.as_millisecond()),
            Err(_) => fail!(Invalid, "{text:?} is not a time. Give one such as 2030-01-31T08:00."),
        }
    }

    /// From the start of `from` to the end of `to`, each a date or a time.
    pub(crate) fn span_of(&self, from: Option<&str>, to: Option<&str>) -> Result<(Millis, Millis)> {
        let end = |text: &str| self.time_of(text).map(|t| if text.contains(':') { t } else { self.day(t).1 });
        Ok((from.map_or(Ok(Millis::MIN), |text| self.time_of(text))?, to.map_or(Ok(Millis::MAX), end)?))
    }

    /// Also reads a time that is counted from `now`, so that no model has to work out a date.
    pub(crate) fn time_from(&self, now: Millis, text: &str) -> Result<Millis> {
        if let Some(cron) = repeating(&self.zoned(now), &text.trim().to_lowercase()) {
            fail!(Invalid, "An alarm fires once, so none was set. Use `schedule`, with the cron {cron:?}.");
        }
        let relative = || Some(next_time(&self.zoned(now), &text.trim().to_lowercase())?.as_millisecond());
        match self.time_of(text.trim()).ok().filter(|_| text.contains(':')).or_else(relative) {
            Some(time) => Ok(time),
            None => fail!(
                Invalid,
                "{text:?} is not a time with its hour. Give one such as \"in 20 minutes\", \"17:30\", \"tomorrow 08:00\", \
                 \"Friday 08:00\" or \"2030-01-31 08:00\". For what repeats, use `schedule`."
            ),
        }
    }
}

/// A span, or a time of day with or without its day. A weekday, or no day, means the next such time.
fn next_time(now: &ZonedDateTime, text: &str) -> Option<Timestamp> {
    let text = text.replace("half an hour", "30 minutes").replace("tonight", "today evening");
    let in_figures = |word: &str| match NUMBERS.iter().position(|number| *number == word) {
        Some(at) => (at + 1).to_string(),
        None if ["a", "an"].contains(&word) => "1".into(),
        None => word.replace("a.m.", "am").replace("p.m.", "pm"),
    };
    let words: Vec<_> =
        text.split([' ', ',']).filter(|word| !FILLERS.contains(word)).map(in_figures).collect();
    if let Ok(span) = words.join(" ").parse::<Span>() {
        return Some(now.checked_add(span).ok()?.timestamp());
    }
    let mut days: Vec<Date> =
        (0..=7).filter_map(|ahead| now.date().checked_add(Span::new().days(ahead)).ok()).collect();
    let (mut clock, mut half) = (String::new(), "");
    for word in words.iter().map(String::as_str) {
        let is_on =
            |day: &Date| word.len() >= 3 && day.strftime("%A").to_string().to_lowercase().starts_with(word);
        match (word, word.parse::<Date>()) {
            ("morning", _) => half = "am",
            ("afternoon" | "evening", _) => half = "pm",
            ("today", _) => days.retain(|day| *day == now.date()),
            ("tomorrow", _) => days.retain(|day| Some(*day) == now.date().tomorrow().ok()),
            // Beside a weekday, a date must agree with it.
            (_, Ok(date)) if days.len() == 8 || days.iter().any(|day| day.weekday() == date.weekday()) => {
                days = vec![date]
            }
            _ if days.iter().any(is_on) => days.retain(is_on),
            _ => clock += word,
        }
    }
    let time = time_of_day(&format!("{clock}{half}")).or_else(|| time_of_day(&clock))?;
    // Twelve in the morning or the evening may be noon or midnight.
    if !half.is_empty() && clock.starts_with("12") && !text.contains("afternoon") {
        return None;
    }
    let times: Vec<Timestamp> =
        days.iter().filter_map(|day| now.time_zone().to_timestamp(day.to_datetime(time)).ok()).collect();
    times.iter().find(|time| **time > now.timestamp()).or(times.first()).copied()
}

/// The cron line for a time that comes each day, or on one day of each week.
fn repeating(now: &ZonedDateTime, text: &str) -> Option<String> {
    let rest = ["every ", "each ", "daily "].iter().find_map(|start| text.strip_prefix(start))?;
    let rest = rest.trim_start_matches("day ");
    // A span, as in "every 2 hours", has no time of day.
    if !rest.contains("at ") && !rest.contains(':') {
        return None;
    }
    let next = next_time(now, rest)?.to_zoned_datetime(now.time_zone().clone());
    let day = next.strftime("%a").to_string();
    let days = if rest.starts_with(&day.to_lowercase()) { day.to_uppercase() } else { "*".into() };
    Some(format!("{} {} * * {days}", next.minute(), next.hour()))
}

fn time_of_day(text: &str) -> Option<Time> {
    let text = if text == "noon" { "12:00" } else { text };
    ["%H:%M", "%H:%M:%S", "%I:%M%p", "%I%p"].iter().find_map(|format| Time::strptime(format, text).ok())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_time_is_counted_from_now_on_the_owners_clock() {
        let now = "2030-03-29T14:00+01:00".parse::<jiff::Timestamp>().unwrap();
        let now = now.to_zoned_datetime(jiff::tz::TimeZone::get("Europe/Berlin").unwrap());
        let read = |text| super::next_time(&now, text).map(|time| time.to_string());
        for (text, meant) in [
            ("in 1 hour and 30 minutes", "2030-03-29T14:30:00Z"),
            ("in two hours", "2030-03-29T15:00:00Z"),
            ("half an hour from now", "2030-03-29T13:30:00Z"),
            ("tonight at 8:30", "2030-03-29T19:30:00Z"),
            ("tomorrow at nine in the morning", "2030-03-30T08:00:00Z"),
            ("this evening, 18:00", "2030-03-29T17:00:00Z"),
            ("17:30", "2030-03-29T16:30:00Z"),
            ("9am", "2030-03-30T08:00:00Z"),
            ("tomorrow at 8:15 pm", "2030-03-30T19:15:00Z"),
            ("sunday 9:00", "2030-03-31T07:00:00Z"),
            ("noon on fri", "2030-04-05T10:00:00Z"),
            ("today 08:00", "2030-03-29T07:00:00Z"),
            ("monday 2030-04-08 7:05", "2030-04-08T05:05:00Z"),
        ] {
            assert_eq!(read(text).as_deref(), Some(meant), "{text}");
        }
        let cron = |text| super::repeating(&now, text);
        assert_eq!(cron("each day at 07:30am").unwrap(), "30 7 * * *");
        assert_eq!(cron("every evening at 9").unwrap(), "0 21 * * *");
        assert_eq!(cron("every sunday 18:05").unwrap(), "5 18 * * SUN");
        assert_eq!([cron("every 2 hours"), cron("every weekday at 8:00")], [None, None]);
        for unclear in [
            "tomorrow",
            "9",
            "12 tonight",
            "tomorrow morning",
            "next friday 9:00",
            "tuesday 2030-04-08 7:05",
            "2030-04-08",
        ] {
            assert_eq!(read(unclear), None, "{unclear}");
        }
    }
}
