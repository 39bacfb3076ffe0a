//! A setting's values: their schema, and reading one as a person would type it.

use kernel::fail;
use serde_json::{Value, json};

use super::definitions::{Definition, Kind};
use crate::Result;

impl Definition {
    pub fn default_value(&self) -> Value {
        serde_json::from_str(self.default).expect("a default is JSON")
    }

    fn optional(&self) -> bool {
        self.default == "null"
            || ["budget.day.", "budget.background."].iter().any(|daily| self.key.starts_with(daily))
    }

    pub fn schema(&self) -> Value {
        let mut schema = match self.kind {
            Kind::Dollars => json!({ "type": "number", "minimum": 0, "maximum": 1_000_000_000 }),
            Kind::Count { min, max } => json!({ "type": "integer", "minimum": min, "maximum": max }),
            Kind::Choice(names) => json!({ "type": "string", "enum": names }),
            Kind::Set(names) => json!({ "type": "array", "items": { "type": "string", "enum": names } }),
            Kind::Name
            | Kind::Policy
            | Kind::Model
            | Kind::Channel
            | Kind::TimeZone
            | Kind::Address
            | Kind::Folder
            | Kind::Url
            | Kind::Origin => {
                json!({ "type": "string" })
            }
        };
        if self.optional() {
            schema["type"] = json!([schema["type"], "null"]);
            if let Some(Value::Array(names)) = schema.get_mut("enum") {
                names.push(Value::Null);
            }
        }
        schema
    }

    /// Reads a value as a person would type it, and checks it.
    pub fn read(&self, value: &Value) -> Result<Value> {
        let typed = match value {
            Value::String(text) => text.trim().to_owned(),
            other => other.to_string(),
        };
        let lower = typed.to_lowercase();
        // An unset shell variable must not take a limit away.
        if typed.is_empty() && self.limit {
            fail!(Invalid, "The value for {} is empty. Give one, or unset it to get the default.", self.key);
        }
        let none = ["none", "null", ""].contains(&lower.as_str());
        if none && self.optional() {
            return Ok(Value::Null);
        }
        let (value, expected): (Option<Value>, String) = match self.kind {
            Kind::Dollars => {
                let dollars = typed
                    .trim_start_matches('$')
                    .parse()
                    .ok()
                    .filter(|dollars| (0.0..=1e9).contains(dollars));
                let plain = |dollars: f64| {
                    if dollars.fract() == 0.0 { json!(dollars as u64) } else { json!(dollars) }
                };
                (dollars.map(plain), "an amount of dollars, such as 2.50".into())
            }
            // Some people write fifty thousand as 50.000.
            Kind::Count { .. } if value.is_string() && typed.contains(['.', ',']) && !lower.contains('e') => {
                (None, "a whole number with no point or comma, such as 50000".into())
            }
            Kind::Count { min, max } => {
                let count = typed
                    .replace('_', "")
                    .parse::<f64>()
                    .ok()
                    .filter(|n| n.fract() == 0.0 && (min as f64..=max as f64).contains(n));
                (count.map(|count| json!(count as u64)), format!("a whole number from {min} to {max}"))
            }
            Kind::Choice(names) => (
                names.contains(&lower.as_str()).then(|| json!(lower)),
                format!("one of {}", names.join(", ")),
            ),
            Kind::Set(names) => {
                let given: Vec<&str> =
                    lower.split([',', ' ', '[', ']', '"']).filter(|name| !name.is_empty() && !none).collect();
                let set: Vec<&&str> = names.iter().filter(|name| given.contains(name)).collect();
                (
                    given.iter().all(|name| names.contains(name)).then(|| json!(set)),
                    format!("any of {}, or none", names.join(", ")),
                )
            }
            Kind::Name | Kind::Model | Kind::Channel => (Some(json!(typed)), String::new()),
            Kind::Policy => (
                kernel::memory::Policy::parse(&typed).map(|policy| policy.to_string().into()),
                "providers joined by one of and, then and or, such as 'text and vectors'".into(),
            ),
            Kind::TimeZone => {
                let zone = jiff::tz::TimeZone::get(&typed).ok();
                (
                    zone.and_then(|zone| zone.iana_name().map(Value::from)),
                    "a time zone, such as Europe/Berlin".into(),
                )
            }
            Kind::Address => (
                typed.parse::<std::net::SocketAddr>().ok().map(|_| json!(typed)),
                "an IP address and a port, such as 127.0.0.1:7117".into(),
            ),
            Kind::Folder => (
                typed.starts_with('/').then(|| json!(typed)),
                "the absolute path of a folder, such as /var/backups/abide".into(),
            ),
            Kind::Url => {
                let plain = |url: &url::Url| {
                    ["http", "https"].contains(&url.scheme())
                        && url.username().is_empty()
                        && url.password().is_none()
                };
                (
                    url::Url::parse(&typed).ok().filter(plain).map(|_| json!(typed)),
                    "an http or https address with no password, such as http://localhost:4318".into(),
                )
            }
            Kind::Origin => (
                crate::grants::origin_of(&typed).map(Value::from),
                "an origin, such as https://abide.example.com".into(),
            ),
        };
        let or_none = if self.optional() { ", or none" } else { "" };
        match value {
            Some(value) => Ok(value),
            None => fail!(Invalid, "{} must be {expected}{or_none}, and {typed:?} is not.", self.key),
        }
    }
}

/// Whether limit `a` allows anything that `b` does not.
pub(crate) fn is_looser(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Array(a), Value::Array(b)) => b.iter().any(|required| !a.contains(required)),
        _ => a.as_f64().unwrap_or(f64::INFINITY) > b.as_f64().unwrap_or(f64::INFINITY),
    }
}
