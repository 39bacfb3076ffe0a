//! A setting's values: their schema, and reading one as a person would type it.

use store::prelude::*;

use super::definitions::{Definition, ValueKind};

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
            ValueKind::Dollars => json!({ "type": "number", "minimum": 0, "maximum": 1_000_000_000 }),
            ValueKind::Count { min, max } => json!({ "type": "integer", "minimum": min, "maximum": max }),
            ValueKind::Choice(names) => json!({ "type": "string", "enum": names }),
            ValueKind::Set(names) => json!({ "type": "array", "items": { "type": "string", "enum": names } }),
            ValueKind::Model => json!({ "type": "string", "format": "model" }),
            ValueKind::TimeZone => json!({ "type": "string", "format": "time-zone" }),
            ValueKind::Name
            | ValueKind::Text(..)
            | ValueKind::Address
            | ValueKind::Folder
            | ValueKind::Url
            | ValueKind::Origin => {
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
            ValueKind::Dollars => {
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
            ValueKind::Count { .. }
                if value.is_string() && typed.contains(['.', ',']) && !lower.contains('e') =>
            {
                (None, "a whole number with no point or comma, such as 50000".into())
            }
            ValueKind::Count { min, max } => {
                let count = typed
                    .replace('_', "")
                    .parse::<f64>()
                    .ok()
                    .filter(|n| n.fract() == 0.0 && (min as f64..=max as f64).contains(n));
                (count.map(|count| json!(count as u64)), format!("a whole number from {min} to {max}"))
            }
            ValueKind::Choice(names) => (
                names.contains(&lower.as_str()).then(|| json!(lower)),
                format!("one of {}", names.join(", ")),
            ),
            ValueKind::Set(names) => {
                let given: Vec<&str> =
                    lower.split([',', ' ', '[', ']', '"']).filter(|name| !name.is_empty() && !none).collect();
                let set: Vec<&&str> = names.iter().filter(|name| given.contains(name)).collect();
                (
                    given.iter().all(|name| names.contains(name)).then(|| json!(set)),
                    format!("any of {}, or none", names.join(", ")),
                )
            }
            ValueKind::Name | ValueKind::Model => (Some(json!(typed)), String::new()),
            ValueKind::Text(expected, read) => (read(&typed).map(Value::from), expected.into()),
            ValueKind::TimeZone => {
                let zone = jiff::tz::TimeZone::get(&typed).ok();
                (
                    zone.and_then(|zone| zone.iana_name().map(Value::from)),
                    "a time zone, such as Europe/Berlin".into(),
                )
            }
            ValueKind::Address => (
                typed.parse::<std::net::SocketAddr>().ok().map(|_| json!(typed)),
                "an IP address and a port, such as 127.0.0.1:7117".into(),
            ),
            ValueKind::Folder => (
                typed.starts_with('/').then(|| json!(typed)),
                "the absolute path of a folder, such as /var/backups/abide".into(),
            ),
            ValueKind::Url => {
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
            ValueKind::Origin => {
                (origin_of(&typed).map(Value::from), "an origin, such as https://abide.example.com".into())
            }
        };
        let or_none = if self.optional() { ", or none" } else { "" };
        match value {
            Some(value) => Ok(value),
            None => fail!(Invalid, "{} must be {expected}{or_none}, and {typed:?} is not.", self.key),
        }
    }
}

/// Whether limit `a` allows anything that `b` does not.
pub(super) fn is_looser(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Array(a), Value::Array(b)) => b.iter().any(|required| !a.contains(required)),
        _ => a.as_f64().unwrap_or(f64::INFINITY) > b.as_f64().unwrap_or(f64::INFINITY),
    }
}

/// An origin or an origin pattern, spelled as needs are. A bare host means HTTPS.
pub(crate) fn origin_of(text: &str) -> Option<String> {
    let (scheme, host) = text.split_once("://").unwrap_or(("https", text));
    let (wildcard, host) = host.strip_prefix("*.").map_or(("", host), |domain| ("*.", domain));
    let url = url::Url::parse(&format!("{scheme}://{host}")).ok()?;
    let origin = url.origin().ascii_serialization();
    let bare = ["http", "https"].contains(&url.scheme())
        && url.as_str() == format!("{origin}/")
        && !origin.contains('*');
    bare.then(|| origin.replacen("://", &format!("://{wildcard}"), 1))
}
