//! Times as the owner's clock shows them.

use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use store::prelude::*;

use super::Settings;
use super::keys::TIME_ZONE;

impl Settings {
    pub fn zoned(&self, t: Millis) -> ZonedDateTime {
        let zone = TimeZone::get(&self.get(&TIME_ZONE, &[Scope::Home])).unwrap_or(TimeZone::UTC);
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

    /// For a person, who may be reading it in another zone.
    pub fn minute_and_zone(&self, t: Millis) -> String {
        self.zoned(t).strftime("%A %Y-%m-%d %H:%M %Z").to_string()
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
    pub fn span_of(&self, from: Option<&str>, to: Option<&str>) -> Result<(Millis, Millis)> {
        let end = |text: &str| self.time_of(text).map(|t| if text.contains(':') { t } else { self.day(t).1 });
        Ok((from.map_or(Ok(Millis::MIN), |text| self.time_of(text))?, to.map_or(Ok(Millis::MAX), end)?))
    }
}
