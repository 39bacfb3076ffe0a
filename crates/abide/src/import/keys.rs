//! Keys, wherever the other program kept them. Each becomes a secret, and is hidden in all other text.

use std::collections::BTreeMap;
use std::path::Path;

use heck::ToShoutySnakeCase;
use serde_json::Value;
use wire::Command;

use super::files::{self, Tree};
use super::plan::{Kind, Plan};

pub const SIGN_IN: &str = "It is an OAuth sign-in, which works only in the program that made it.";
const MIN_BYTES: usize = 6;
const KEY_ENDINGS: &[&str] = &[
    "APIKEY",
    "API_KEY",
    "ACCESS_KEY",
    "PRIVATE_KEY",
    "SECRET_KEY",
    "TOKEN",
    "SECRET",
    "PASSWORD",
    "AUTHORIZATION",
];
/// Among settings these are as often a keyboard's key, or a map's.
const VARIABLE_ENDINGS: &[&str] = &["_KEY", "_PAT", "_PASS", "_PASSWD", "_COOKIE", "_CREDENTIALS"];
/// Levels of the settings that say nothing of whose key it is.
const LEVELS: &[&str] =
    &["models", "providers", "channels", "accounts", "skills", "plugins", "entries", "config", "tools"];

/// A setting's text, if it has any, or why that cannot be had.
pub type Resolved = Result<Option<String>, String>;

#[derive(Default)]
pub struct Keys {
    /// By name. They become secrets.
    stored: BTreeMap<String, String>,
    /// By value, with the name that stands in for it.
    hidden: BTreeMap<String, String>,
    /// The variables that are no keys.
    plain: BTreeMap<String, String>,
    /// Every variable, by the name that it had.
    variables: BTreeMap<String, String>,
    /// The API keys among the sign-ins, by provider.
    providers: BTreeMap<String, String>,
    left: Vec<(String, &'static str)>,
}

pub fn is_key(name: &str, value: &str, is_variable: bool) -> bool {
    let name = name.to_shouty_snake_case();
    let mut endings = KEY_ENDINGS.iter().chain(VARIABLE_ENDINGS.iter().filter(|_| is_variable));
    let has_password = url::Url::parse(value).is_ok_and(|url| url.password().is_some());
    (endings.any(|ending| name.ends_with(ending)) || has_password)
        && !value.contains("${")
        && !(value.starts_with('/') && Path::new(value).exists())
}

/// Servers that need no key are given a word such as `local`. As a secret, it would be struck from all text.
pub fn is_filler(name: &str, value: &str) -> bool {
    let is_word = value.len() < 16 && value.chars().all(|it| it.is_ascii_lowercase() || "-_".contains(it));
    value.len() < MIN_BYTES || is_word && !name.to_uppercase().contains("PASS")
}

impl Keys {
    /// The first value that a name is given counts.
    pub fn variable(&mut self, name: &str, value: &str, is_secret: bool) {
        let value = value.trim();
        if value.is_empty() {
            return;
        }
        self.variables.entry(name.into()).or_insert_with(|| value.into());
        let is_secret = is_secret || is_key(name, value, true);
        if is_secret {
            self.store(name, value);
        }
        if !is_secret || is_filler(name, value) {
            self.plain.entry(name.into()).or_insert_with(|| value.into());
        }
    }

    /// A key whose name is made up here. One that is known already needs no second name.
    pub fn found(&mut self, words: &str, value: &str) {
        if !self.stored.values().any(|known| known == value) {
            self.store(&words.to_shouty_snake_case(), value);
        }
    }

    /// The first key of a provider is the one that its model gets.
    pub fn found_for(&mut self, provider: &str, key: &str) {
        self.providers.entry(provider.to_lowercase()).or_insert_with(|| key.into());
        self.found(&format!("{provider} api key"), key);
    }

    /// A key that is stored by other means, or not at all.
    pub fn conceal(&mut self, name: &str, key: &str) {
        if !is_filler(name, key) {
            self.hidden.entry(key.into()).or_insert_with(|| name.into());
        }
    }

    fn store(&mut self, name: &str, value: &str) {
        let mut base = name.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        if base.starts_with(|it: char| it.is_ascii_digit()) {
            base.insert(0, '_');
        }
        base.truncate(60);
        if is_filler(name, value) {
            return self.leave(&base, "It is too short or too plain a word to be a key.");
        }
        let mut names = std::iter::once(base.clone()).chain((2..).map(|count| format!("{base}_{count}")));
        let is_free = |name: &String| {
            self.stored.iter().all(|(other, known)| !other.eq_ignore_ascii_case(name) || known == value)
        };
        let name = names.find(is_free).unwrap_or_default();
        self.hidden.entry(value.into()).or_insert_with(|| name.clone());
        self.stored.insert(name, value.into());
    }

    pub fn leave(&mut self, name: &str, why: &'static str) {
        self.left.push((name.into(), why));
    }

    /// The keys in a tree of settings. Those under `elsewhere` are only hidden.
    pub fn settings(&mut self, settings: &Value, elsewhere: &[&str]) {
        for (name, value) in settings.fields() {
            let is_wanted = !elsewhere.iter().any(|other| other.eq_ignore_ascii_case(name));
            self.walk(&[name], value, is_wanted);
        }
    }

    fn walk(&mut self, path: &[&str], value: &Value, is_wanted: bool) {
        let name = path[path.len() - 1];
        let is_variable = match path {
            [.., parent, _] => ["env", "vars"].iter().any(|it| it.eq_ignore_ascii_case(parent)),
            _ => name == name.to_uppercase(),
        };
        let words = || {
            let words = path.iter().filter(|word| !LEVELS.contains(&&*word.to_lowercase()));
            words.copied().collect::<Vec<_>>().join(" ")
        };
        match (value, value.text()) {
            (_, Some(text)) if is_variable && is_wanted => self.variable(name, text, false),
            (_, Some(text)) if is_key(name, text, is_variable) => {
                let key = text.strip_prefix("Bearer ").unwrap_or(text);
                if is_wanted {
                    self.found(&words(), key);
                } else if !is_filler(name, key) {
                    self.hidden.entry(key.into()).or_insert_with(|| words().to_shouty_snake_case());
                }
            }
            (Value::Array(items), _) => {
                for item in items {
                    let named = [path, item.at("name").text().as_slice()].concat();
                    self.walk(&named, item, is_wanted);
                }
            }
            _ if is_key(name, "", false) && matches!(value.at("source").text(), Some("file" | "exec")) => {
                let why = "A file or a command supplies it. Enter it as a secret yourself.";
                self.leave(&words().to_shouty_snake_case(), why);
            }
            _ => {
                for (name, value) in value.fields() {
                    self.walk(&[path, &[name]].concat(), value, is_wanted);
                }
            }
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.stored.contains_key(name)
    }

    pub fn plain(&self, name: &str) -> Option<&str> {
        self.plain.get(name).map(String::as_str)
    }

    pub fn value(&self, variable: &str) -> Option<&str> {
        self.variables.get(variable).map(String::as_str)
    }

    pub fn of_provider(&self, provider: &str) -> Option<&str> {
        self.providers.get(provider).map(String::as_str)
    }

    /// The secret that a key becomes.
    pub fn name_of(&self, key: &str) -> Option<String> {
        self.stored.iter().find(|(_, known)| *known == key).map(|(name, _)| name.clone())
    }

    /// With its variables filled in, keys too. This process's own variables are not the other program's.
    pub fn resolve(&self, setting: &Value) -> Resolved {
        let template = match (setting, setting.at("source").text(), setting.at("id").text()) {
            (Value::Null, ..) => return Ok(None),
            (Value::String(text), ..) => match text.trim().strip_prefix('$') {
                Some(name) if self.value(name).is_some() => format!("${{{name}}}"),
                _ => text.clone(),
            },
            (Value::Number(_) | Value::Bool(_), ..) => setting.to_string(),
            (_, Some("env" | "store"), Some(name)) => format!("${{{name}}}"),
            (_, Some(_), _) => return Err("A file or a command supplies it.".into()),
            _ => return Err("It is not text.".into()),
        };
        let mut missing = None;
        let text = kernel::mcp::fill(&template, |inside| {
            let (name, fallback) =
                inside.split_once(":-").map_or((inside, None), |(name, it)| (name, Some(it)));
            let value = self.value(name.trim_start_matches("env:")).or(fallback);
            if value.is_none() {
                missing = Some(name.to_owned());
            }
            value.map(Into::into)
        });
        match missing {
            Some(name) => Err(format!("The variable {name} is not in .env. Put it there, and import again.")),
            None => Ok(Some(text.trim().to_owned()).filter(|text| !text.is_empty())),
        }
    }

    pub fn hide(&self, text: &str) -> String {
        // From the end, so that a key goes before one that it begins with.
        let keys = self.hidden.iter().rev();
        keys.fold(text.into(), |text: String, (key, name)| text.replace(key, &format!("[secret {name}]")))
    }
}

pub fn read_dotenv(plan: &mut Plan) {
    let Some(text) = plan.load(Kind::Secret, &files::at(&plan.folder, ".env"), files::text) else { return };
    let text: String = text.lines().map(literal).collect();
    let (read, broken): (Vec<_>, Vec<_>) = dotenvy::from_read_iter(text.as_bytes()).partition(Result::is_ok);
    // In such a file the last value counts.
    for (name, value) in read.into_iter().flatten().collect::<BTreeMap<_, _>>() {
        plan.keys.variable(&name, &value, false);
    }
    if !broken.is_empty() {
        plan.keys.leave(".env", "Some of its lines are not NAME=VALUE, or leave a quote open.");
    }
}

/// The library reads a value as a shell would. Both programs take `$`, and an unquoted value, as written.
fn literal(line: &str) -> String {
    let Some((name, value)) = line.split_once('=') else { return format!("{line}\n") };
    let (value, special) = match value.trim() {
        quoted if quoted.starts_with('\'') => (quoted, ""),
        quoted if quoted.starts_with('"') => (quoted, "$"),
        // The last line of a quoted value in base64.
        padding if padding.trim_start_matches('=') == "\"" => (padding, ""),
        _ => (value.split(" #").next().unwrap_or_default().trim(), "\\$'\" "),
    };
    let escaped = special.chars().fold(value.to_owned(), |value, it| value.replace(it, &format!("\\{it}")));
    format!("{name}={escaped}\n")
}

/// Comes after all keys have been found, and before anything that might quote one.
pub fn bring(plan: &mut Plan) {
    for (name, value) in plan.keys.stored.clone() {
        if plan.present.has_secret(&name) {
            plan.keep(Kind::Secret, &name, "it keeps the value that it has here");
        } else {
            plan.bring(Kind::Secret, &name, "", vec![Command::SetSecret { name: name.clone(), value }]);
        }
    }
    for (name, why) in std::mem::take(&mut plan.keys.left) {
        plan.leave(Kind::Secret, &name, why);
    }
}
