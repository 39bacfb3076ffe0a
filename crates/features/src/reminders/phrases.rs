//! Times as people say them in English, so that no model has to work out a date.

use jiff::civil::{Date, Time, Weekday};
use jiff::{Span, Timestamp, ZonedDateTime};

#[rustfmt::skip]
const UNITS: &[&str] = &["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve",
    "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"];
const TENS: &[&str] = &["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];
const WEEKDAYS: &[&str] = &["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
#[rustfmt::skip]
const MONTHS: &[&str] = &["january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november", "december"];
#[rustfmt::skip]
const FILLERS: &[&str] = &["", "at", "on", "in", "this", "the", "of", "and", "from", "now", "o'clock", "about", "around", "time", "coming"];
const REPEATING: &[&str] = &["every", "each", "daily", "weekly", "monthly", "weekdays", "weekends", "hourly"];
const IDIOMS: &[(&str, &str)] = &[
    ("a quarter of an hour", "15 minutes"),
    ("half an hour", "30 minutes"),
    ("hour and a half", "hour 30 minutes"),
    ("hours and a half", "hours 30 minutes"),
    ("and a half hours", "hours 30 minutes"),
    ("day after tomorrow", "2 days"),
    ("tonight", "today evening"),
    ("everyday", "every day"),
    ("midday", "noon"),
    ("a quarter", "quarter"),
    ("a.m.", "am"),
    ("p.m.", "pm"),
];

/// In lower case and in figures, with no word that says nothing.
fn words(text: &str) -> Vec<String> {
    let text = IDIOMS.iter().fold(text.to_lowercase(), |text, (idiom, plain)| text.replace(idiom, plain));
    let place = |list: &[&str], word: &str| list.iter().position(|it| *it == word);
    let (mut words, mut tens) = (Vec::new(), None);
    let is_date = |word: &str| word.starts_with(|it: char| it.is_ascii_digit());
    let parts = text.split([' ', ',']).flat_map(|word| word.splitn(if is_date(word) { 1 } else { 2 }, '-'));
    for word in parts.filter(|word| !FILLERS.contains(word)) {
        let (unit, before) = (place(UNITS, word).map(|at| at + 1), tens.take());
        tens = place(TENS, word).map(|at| at * 10 + 20);
        match (before, unit.or(tens)) {
            (Some(before), Some(unit @ ..10)) => {
                drop(words.splice(words.len() - 1.., [(before + unit).to_string()]))
            }
            (_, Some(number)) => words.push(number.to_string()),
            _ if ["a", "an"].contains(&word) => words.push("1".into()),
            _ => words.push(word.into()),
        }
    }
    words
}

/// Of a name or its first letters, as in "tue", "tues" and "tuesdays".
fn place_in(names: &[&str], word: &str) -> Option<usize> {
    names.iter().position(|name| word.len() >= 3 && name.starts_with(word.strip_suffix('s').unwrap_or(word)))
}

/// A span, or a time of day with or without its day. A weekday, a date with no year or no day means the next such time.
pub(super) fn next_time(now: &ZonedDateTime, text: &str) -> Option<Timestamp> {
    let mut words = words(text);
    if let Ok(span) = words.join(" ").parse::<Span>() {
        return Some(now.checked_add(span).ok()?.timestamp());
    }
    let today = now.date();
    let ahead = |days: i64| today.checked_add(Span::new().days(days)).ok();
    let mut days: Vec<Date> = match take_date(&mut words, today) {
        Some(date) => vec![date],
        None => (0..=7).filter_map(ahead).collect(),
    };
    let weekday = |day: &Date| day.weekday().to_monday_zero_offset() as usize;
    let mut clock = Vec::new();
    for word in words.iter().map(String::as_str) {
        match (word, place_in(WEEKDAYS, word)) {
            ("today", _) => days.retain(|day| *day == today),
            ("tomorrow", _) => days.retain(|day| Some(*day) == ahead(1)),
            // People differ on whether a day that is still to come this week is the "next".
            ("next", _) => days.retain(|day| *day > today && weekday(day) <= weekday(&today)),
            (_, Some(named)) => days.retain(|day| weekday(day) == named),
            _ => clock.push(word),
        }
    }
    let (mut times, day_is_open) = (times_of_day(&clock)?, days.len() == 8 || days == [today]);
    // With an hour alone, the likelier half of the day is meant, unless that has passed.
    times.truncate(if day_is_open { 2 } else { 1 });
    let at = |day: &Date, time: &Time| now.time_zone().to_timestamp(day.to_datetime(*time)).ok();
    let all: Vec<Timestamp> =
        days.iter().flat_map(|day| times.iter().filter_map(|time| at(day, time))).collect();
    all.iter().find(|time| **time > now.timestamp()).or(all.first()).copied()
}

/// A day such as "yesterday", "3 weeks ago", "a week from tomorrow", "last Friday" or "8 May". A weekday alone is the next such day.
pub(super) fn day(today: Date, text: &str) -> Option<Date> {
    let text =
        text.to_lowercase().replace("day before yesterday", "2 days ago").replace("fortnight", "14 days");
    let mut words = words(&text.replace("a 14 days", "14 days"));
    let mut take = |names: &[&str]| {
        let count = words.len();
        words.retain(|word| !names.contains(&word.as_str()));
        words.len() < count
    };
    let (is_back, is_next) = (take(&["ago", "last", "before", "back", "earlier"]), take(&["next"]));
    let is_back = is_back || text.split(' ').any(|word| word.starts_with('-'));
    take(&["after", "later"]);
    let is_unit = |word: &str| ["day", "week", "month", "year"].contains(&word.trim_end_matches('s'));
    let (mut span, mut is_counted) = (Span::new(), false);
    if let Some(last) = words.iter().rposition(|word| is_unit(word)) {
        let mut first = words.iter().position(|word| is_unit(word))?;
        // "Next week" has no number.
        let has_count = first > 0 && words[first - 1].parse::<i32>().is_ok();
        first -= usize::from(has_count);
        let counted = Vec::from_iter(words.drain(first..=last)).join(" ");
        (span, is_counted) = (format!("{}{counted}", if has_count { "" } else { "1 " }).parse().ok()?, true);
    }
    let weekday = |word: &String| place_in(WEEKDAYS, word);
    let start = match (take_date(&mut words, today), &words[..]) {
        (Some(date), []) => date,
        (Some(date), [named]) if weekday(named) == Some(date.weekday().to_monday_zero_offset() as usize) => {
            date
        }
        (None, []) if is_counted => today,
        (None, [word]) if word == "today" => today,
        (None, [word]) if word == "tomorrow" => today.tomorrow().ok()?,
        (None, [word]) if word == "yesterday" => today.yesterday().ok()?,
        // "Friday next week" is not a week after the next Friday.
        (None, [word]) if !(is_counted && (is_next || text.contains("last"))) => {
            let weekday = Weekday::from_monday_zero_offset(weekday(word)? as i8).ok()?;
            today.nth_weekday(if is_back && !is_counted { -1 } else { 1 }, weekday).ok()?
        }
        _ => return None,
    };
    start.checked_add(if is_back { span.negate() } else { span }).ok()
}

/// Takes out "2030-04-08", "8th april", "april 8 2030" or "3 days".
fn take_date(words: &mut Vec<String>, today: Date) -> Option<Date> {
    let (range, date) = (0..words.len()).find_map(|at| {
        if let Ok(date) = words[at].parse() {
            return Some((at..at + 1, date));
        }
        let (first, second) = (&words[at], words.get(at + 1)?);
        if second.starts_with("day") || second.starts_with("week") {
            return Some((
                at..at + 2,
                today.checked_add(format!("{first} {second}").parse::<Span>().ok()?).ok()?,
            ));
        }
        let read = |day: &str, month| Some((ordinal(day)?, place_in(MONTHS, month)? as i8 + 1));
        let (day, month) = read(first, second).or_else(|| read(second, first))?;
        match words.get(at + 2).and_then(|year| year.parse().ok()).filter(|year| *year >= 2000) {
            Some(year) => Some((at..at + 3, Date::new(year, month, day).ok()?)),
            None => {
                let mut dates = (0..=8).filter_map(|years| Date::new(today.year() + years, month, day).ok());
                Some((at..at + 2, dates.find(|date| *date >= today)?))
            }
        }
    })?;
    words.drain(range);
    Some(date)
}

fn ordinal(word: &str) -> Option<i8> {
    ["st", "nd", "rd", "th", ""].iter().find_map(|ending| word.strip_suffix(ending)?.parse().ok())
}

/// What a time of day may mean, the likelier first: "nine" is in the morning, and "three" in the afternoon.
fn times_of_day(words: &[&str]) -> Option<Vec<Time>> {
    let (mut clock, mut half, mut shift) = (Vec::new(), None, 0);
    for word in words {
        match *word {
            "morning" | "mornings" => half = Some("am"),
            "afternoon" | "afternoons" | "evening" | "evenings" | "night" | "nights" => half = Some("pm"),
            "noon" => clock.push("12pm"),
            "past" | "to" => {
                let minutes: i64 = match std::mem::take(&mut clock)[..] {
                    ["half"] => 30,
                    ["quarter"] => 15,
                    [minutes] => minutes.parse().ok()?,
                    _ => return None,
                };
                shift = if *word == "to" { -minutes } else { minutes };
            }
            word => clock.push(word),
        }
    }
    let text = clock.join(":").replace('.', ":").replace(":am", "am").replace(":pm", "pm");
    // Twelve in the morning or at night may be noon or midnight.
    if half.is_some() && text.starts_with("12") && !words.contains(&"afternoon") {
        return None;
    }
    let read =
        |text: &str, formats: &[&str]| formats.iter().find_map(|format| Time::strptime(format, text).ok());
    let with = |half: &str| read(&format!("{text}{half}"), &["%I:%M%p", "%I%p"]);
    let exact = read(&text, &["%H:%M", "%H:%M:%S"]).or_else(|| with(""));
    let times = match (half.and_then(with).or(exact), with("am")) {
        (Some(time), _) => vec![time],
        (None, Some(early)) if early.hour() >= 7 => vec![early, with("pm")?],
        (None, _) => vec![with("pm")?],
    };
    Some(times.into_iter().map(|time| time.wrapping_add(Span::new().minutes(shift))).collect())
}

pub(super) fn is_time_of_day(text: &str) -> bool {
    times_of_day(&Vec::from_iter(words(text).iter().map(String::as_str))).is_some()
}

pub(super) fn repeats(text: &str) -> bool {
    let is_plural = |word: &str| word.ends_with("days") && place_in(WEEKDAYS, word).is_some();
    words(text).iter().any(|word| REPEATING.contains(&word.as_str()) || is_plural(word))
}

/// The cron line for a time that [`repeats`] each day, on some days of each week, on one of each month, or within a day.
pub(super) fn cron(text: &str) -> Option<String> {
    let mut words = words(text);
    words.retain(|word| !["every", "each", "daily", "day"].contains(&word.as_str()));
    let every = |count: &str, whole: u8| {
        count.parse().ok().filter(|it: &u8| *it < whole && whole.is_multiple_of(*it))
    };
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    match words[..] {
        ["hour" | "hourly"] => return Some("0 * * * *".into()),
        [count, "hours"] => return Some(format!("0 */{} * * *", every(count, 24)?)),
        [count, "minutes" | "mins"] => return Some(format!("*/{} * * * *", every(count, 60)?)),
        _ => {}
    }
    let (mut weekdays, mut date, mut clock, mut period) = (Vec::new(), None, Vec::new(), None);
    for word in words {
        match (word, place_in(WEEKDAYS, word)) {
            ("weekday" | "weekdays", _) => weekdays.push("MON-FRI".to_owned()),
            ("weekend" | "weekends", _) => weekdays.push("SAT,SUN".to_owned()),
            ("week" | "weekly", _) => period = Some("week"),
            ("month" | "monthly", _) => period = Some("month"),
            ("first", _) => date = Some(1),
            (_, Some(day)) => weekdays.push(WEEKDAYS[day][..3].to_uppercase()),
            _ if word.ends_with(['t', 'd', 'h']) && ordinal(word).is_some() => date = ordinal(word),
            _ => clock.push(word),
        }
    }
    let days = match (period, date, &weekdays[..]) {
        (Some("month"), Some(date), []) => format!("{date} * *"),
        (Some("week") | None, None, [_, ..]) => format!("* * {}", weekdays.join(",")),
        (None, None, []) => "* * *".into(),
        _ => return None,
    };
    let time = *times_of_day(&clock)?.first()?;
    Some(format!("{} {} {days}", time.minute(), time.hour()))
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
            ("in an hour and a half", "2030-03-29T14:30:00Z"),
            ("in two hours", "2030-03-29T15:00:00Z"),
            ("in forty-five mins", "2030-03-29T13:45:00Z"),
            ("half an hour from now", "2030-03-29T13:30:00Z"),
            ("tonight at 8:30", "2030-03-29T19:30:00Z"),
            ("at 8 tonight", "2030-03-29T19:00:00Z"),
            ("Tomorrow at nine in the morning", "2030-03-30T08:00:00Z"),
            ("tomorrow at nine", "2030-03-30T08:00:00Z"),
            ("tomorrow at 3", "2030-03-30T14:00:00Z"),
            ("at 9", "2030-03-29T20:00:00Z"),
            ("quarter to five", "2030-03-29T15:45:00Z"),
            ("tomorrow, half past seven", "2030-03-30T06:30:00Z"),
            ("this evening, 18:00", "2030-03-29T17:00:00Z"),
            ("17:30", "2030-03-29T16:30:00Z"),
            ("9am", "2030-03-30T08:00:00Z"),
            ("tomorrow at 8.15 p.m.", "2030-03-30T19:15:00Z"),
            ("sunday 9:00", "2030-03-31T07:00:00Z"),
            ("next Tuesday at 10am", "2030-04-02T08:00:00Z"),
            ("noon on fri", "2030-04-05T10:00:00Z"),
            ("today 08:00", "2030-03-29T07:00:00Z"),
            ("monday 2030-04-08 7:05", "2030-04-08T05:05:00Z"),
            ("12th of November at 2pm", "2030-11-12T13:00:00Z"),
            ("Jan 3 at 09:00", "2031-01-03T08:00:00Z"),
            ("in 3 days at 9am", "2030-04-01T07:00:00Z"),
        ] {
            assert!(!super::repeats(text), "{text}");
            assert_eq!(read(text).as_deref(), Some(meant), "{text}");
        }
        for unclear in [
            "tomorrow",
            "12 tonight",
            "tomorrow morning",
            "next sunday 9:00",
            "tuesday 2030-04-08 7:05",
            "2030-04-08",
            "31 june 9am",
        ] {
            assert_eq!(read(unclear), None, "{unclear}");
        }
    }

    #[test]
    fn a_day_is_counted_from_today() {
        let friday = jiff::civil::date(2030, 3, 29);
        for (text, meant) in [
            ("today", Some("2030-03-29")),
            ("Yesterday", Some("2030-03-28")),
            ("the day before yesterday", Some("2030-03-27")),
            ("the day after tomorrow", Some("2030-03-31")),
            ("three days ago", Some("2030-03-26")),
            ("-3 days", Some("2030-03-26")),
            ("a week from tomorrow", Some("2030-04-06")),
            ("in a fortnight", Some("2030-04-12")),
            ("in 1 month and 2 days", Some("2030-05-01")),
            ("next week", Some("2030-04-05")),
            ("last Friday", Some("2030-03-22")),
            ("next Tuesday", Some("2030-04-02")),
            ("a week on Monday", Some("2030-04-08")),
            ("25 December", Some("2030-12-25")),
            ("10 days before 3 May 2031", Some("2031-04-23")),
            ("Monday 2030-04-08", Some("2030-04-08")),
            ("Tuesday 2030-04-08", None),
            ("Tuesday next week", None),
            ("Easter", None),
            ("in 99999999 years", None),
            ("", None),
        ] {
            assert_eq!(super::day(friday, text).map(|day| day.to_string()).as_deref(), meant, "{text}");
        }
    }

    #[test]
    fn a_time_that_repeats_is_a_cron_line() {
        for (text, meant) in [
            ("each day at 07:30am", Some("30 7 * * *")),
            ("7pm daily", Some("0 19 * * *")),
            ("every evening at 9", Some("0 21 * * *")),
            ("every sunday 18:05", Some("5 18 * * SUN")),
            ("Mondays and Thursdays at eight", Some("0 8 * * MON,THU")),
            ("every weekday at 8:00", Some("0 8 * * MON-FRI")),
            ("on the 1st of every month at 9am", Some("0 9 1 * *")),
            ("every 2 hours", Some("0 */2 * * *")),
            ("every 7 minutes", None),
            ("every 0 minutes", None),
            ("every other monday at 9", None),
            ("every 2 weeks at 9am", None),
            ("every week at 9am", None),
            ("every first monday of the month at 9", None),
            ("every morning", None),
        ] {
            assert!(super::repeats(text), "{text}");
            assert_eq!(super::cron(text).as_deref(), meant, "{text}");
        }
    }
}
