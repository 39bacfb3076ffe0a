//! MCP servers.

use capabilities::mcp::file;
use kernel::mcp::{Server, Transport, fill};
use serde_json::{Value, json};
use wire::{Command, NewServer};

use super::files::{self, Tree};
use super::keys::{self, Keys};
use super::plan::{Kind, Plan};

pub fn bring(plan: &mut Plan, entries: &Value) {
    let mut labels = Vec::new();
    for (name, entry) in entries.fields() {
        let label: String = name.chars().filter(char::is_ascii_alphanumeric).take(24).collect();
        let label = label.to_lowercase();
        match server(entry, &plan.keys) {
            Err(why) => plan.leave(Kind::Server, name, &why),
            Ok(_) if label.is_empty() || labels.contains(&label) => {
                let why = "The letters and digits of its name make no label of its own. Rename it.";
                plan.leave(Kind::Server, name, why);
            }
            Ok(_) if plan.present.servers.contains(&label) => {
                plan.keep(Kind::Server, &label, "it keeps the settings and grants that it has here");
            }
            Ok(config) => {
                let mut note = note(plan, &config);
                if entry.at("auth").text().is_some_and(|auth| auth.eq_ignore_ascii_case("oauth")) {
                    note += ", once you have signed in";
                }
                let new = NewServer { label: label.clone(), config, agent: None, ask_when_marked: false };
                plan.bring(Kind::Server, &label, &note, vec![Command::SetServer(new)]);
                labels.push(label);
            }
        }
    }
}

fn server(entry: &Value, keys: &Keys) -> Result<Server, String> {
    let has = |paths: &[&str]| paths.iter().any(|path| !entry.at(path).list().is_empty());
    if entry.at("enabled").is_off() {
        return Err("It is turned off.".into());
    } else if has(&["clientCert", "client_cert"]) {
        return Err("It needs a client certificate, which Abide does not send.".into());
    }
    let plain = resolved(entry, keys);
    let listed = file::parse(&json!({ "mcpServers": { "it": plain } }).to_string());
    let (_, server) = listed.map_err(|failure| failure.message)?.remove(0);
    let mut server = server?;
    if let Transport::Stdio(local) = &server.transport
        && holds_key(&local.command, keys)
    {
        return Err("A key is among its arguments, where it cannot be a secret. Give it in `env`.".into());
    }
    let millis = entry.at("requestTimeoutMs").as_f64();
    let seconds = millis.map(|millis| millis / 1000.0).or(entry.at("timeout").as_f64());
    server.timeout_seconds = seconds.map(|seconds| seconds.ceil().clamp(1.0, 3600.0) as u32);
    Ok(server)
}

/// With `~` and the variables that are no keys filled in. A key stays `${NAME}`, which is its secret.
fn resolved(value: &Value, keys: &Keys) -> Value {
    match (value, value.at("source").text(), value.at("id").text()) {
        (_, Some("env" | "store"), Some(name)) => resolved(&format!("${{{name}}}").into(), keys),
        (Value::String(text), ..) => {
            fill(&files::untilde(text), |name| match name.strip_prefix("env:").unwrap_or(name) {
                "HOME" => Some(std::env::home_dir()?.to_string_lossy().into()),
                name => keys.plain(name).map(Into::into),
            })
            .into()
        }
        (Value::Array(items), ..) => items.iter().map(|item| resolved(item, keys)).collect(),
        (Value::Object(fields), ..) => {
            fields.iter().map(|(name, value)| (name.clone(), resolved(value, keys))).collect()
        }
        _ => value.clone(),
    }
}

fn holds_key(command: &[String], keys: &Keys) -> bool {
    command.iter().zip(&command[1.min(command.len())..]).any(|(before, word)| {
        let flag = if before.starts_with('-') && !word.starts_with('-') { before.as_str() } else { "" };
        let named = word.split_once(['=', ':']).filter(|(_, value)| !value.is_empty());
        let mut refers = false;
        fill(word, |name| {
            refers |= keys.has(name.trim_start_matches("env:"));
            None
        });
        refers
            || keys.hide(word) != *word
            || [(flag, word.as_str())].into_iter().chain(named).any(|(name, it)| keys::is_key(name, it, true))
    })
}

/// Arguments and a URL's path stay unsaid, because either may hold a key that no name gives away.
fn note(plan: &Plan, server: &Server) -> String {
    let mut note = match &server.transport {
        Transport::Stdio(local) => format!("runs {}", local.command.first().map_or("", String::as_str)),
        Transport::Http { url, .. } => {
            format!(
                "at {}",
                url::Url::parse(url).map(|url| url.origin().ascii_serialization()).unwrap_or_default()
            )
        }
    };
    for name in server.transport.secrets() {
        note += &match plan.present.has_secret(&name) || plan.keys.has(&name) {
            true => format!(", with the secret {name}"),
            false => format!(", once you have set the secret {name}"),
        };
    }
    note
}
