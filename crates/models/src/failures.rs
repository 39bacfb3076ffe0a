//! Whatever goes wrong with a call, as one sentence that says what to do.

use std::io;
use std::time::Duration;

use kernel::Remedy;
use kernel::failure;
use kernel::failure::Origin;
use kernel::model::{AttemptFailure, Cure, Endpoint};
use kernel::{Code, Failure};
use reqwest::Url;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use crate::http::{self, IDLE};
use crate::reading::{filled, text};
use crate::signs::{self, Meaning};
use crate::{ServiceAccount, presets};

const MAX_QUOTE: usize = 400;
const LOCAL_SILENCE: Duration = Duration::from_secs(3600);
const SLOW_TOKENS_A_SECOND: u32 = 40;

/// The host adds the name.
const EDIT: Remedy = Remedy::EditModel { name: None };

/// The call that a failure is about.
pub struct Attempt<'a> {
    pub endpoint: &'a Endpoint,
    pub url: Url,
    pub key: Option<String>,
}

impl<'a> Attempt<'a> {
    pub fn new(
        endpoint: &'a Endpoint,
        url: &str,
        key: Option<&'a SecretString>,
    ) -> Result<Self, AttemptFailure> {
        let Some(url) = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https")) else {
            let message = "The model's address must start with http:// or https://.";
            return Err(rejected(cured(failed(Code::Invalid, message.into()), EDIT)));
        };
        let key = key.map(|key| key.expose_secret().trim()).filter(|key| !key.is_empty());
        let key = match key.filter(|key| presets::habits(endpoint).service_account && key.starts_with('{')) {
            Some(file) => {
                Some(ServiceAccount::read(file).and_then(|account| account.token()).ok_or_else(|| {
                    let message = "The key is not the JSON file of a Google service account.";
                    rejected(failed(Code::ModelKey, message.into()))
                })?)
            }
            None => key.map(Into::into),
        };
        Ok(Self { endpoint, url, key })
    }

    pub fn unusable_key(&self) -> AttemptFailure {
        let message = format!("The key for {} holds a line break or a control character.", self.server());
        rejected(failed(Code::ModelKey, message))
    }

    pub fn unreachable(&self, cause: &str) -> AttemptFailure {
        let first = if http::is_loopback(&self.url) { "that it is running" } else { "the network" };
        let message = format!(
            "Cannot reach {} ({}); check {first}, and the model's address.",
            self.server(),
            self.quote(cause)
        );
        rejected(cured(failed(Code::ModelUnreachable, message), EDIT))
    }

    pub fn broken(&self, why: &str) -> AttemptFailure {
        failed(
            Code::ModelBroken,
            format!("The reply from {} cannot be used ({why}); try again.", self.server()),
        )
    }

    pub fn unreadable(&self, body: &str) -> AttemptFailure {
        let message = format!(
            "The reply from {} is not a whole {} reply ({}); if this repeats, check the model's address and API.",
            self.server(),
            kernel::name_of(&self.endpoint.api),
            self.quote(&without_markup(body))
        );
        cured(failed(Code::ModelBroken, message), EDIT)
    }

    pub fn interrupted(&self, error: &io::Error) -> AttemptFailure {
        match error.kind() {
            io::ErrorKind::FileTooLarge => failed(
                Code::TooLarge,
                format!("The reply from {} is over 32 MiB; lower the model's output cap.", self.server()),
            ),
            io::ErrorKind::TimedOut => self.broken("it fell silent for too long"),
            _ => self.broken(&self.quote(&failure::cause(error))),
        }
    }

    /// A body or an event, unless it reports an error.
    pub fn parse(&self, text: &str) -> Result<Value, AttemptFailure> {
        let value =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|_| self.unreadable(text))?;
        match error_in(&value) {
            Some(error) => Err(self.failed_midway(error)),
            None => Ok(value),
        }
    }

    /// The answer was an error status.
    pub fn declined(&self, status: u16, body: &str) -> AttemptFailure {
        let said = match serde_json::from_str::<Value>(body) {
            Ok(json) => message(error_in(&json).unwrap_or(&json)),
            Err(_) => without_markup(body),
        };
        let failure = self.classify(status.into(), &format!("answered HTTP {status}"), &said, body);
        rejected(AttemptFailure { unauthorized: status == 401, ..failure })
    }

    /// The answer was a success status, with an error in its body. It is free unless output came before it.
    fn failed_midway(&self, error: &Value) -> AttemptFailure {
        let number = ["status_code", "code", "status"].iter().find_map(|name| {
            let code = error[name].as_u64().or_else(|| text(&error[name]).parse().ok());
            code.filter(|code| (400..600).contains(code))
        });
        let status = number.unwrap_or(match filled(&error["code"]).unwrap_or(text(&error["type"])) {
            "authentication_error" | "permission_error" => 401,
            "not_found_error" => 404,
            "rate_limit_error" | "rate_limit_exceeded" => 429,
            "request_too_large" => 413,
            kind if kind.starts_with("invalid")
                || kind.contains("image")
                || error["type"] == "invalid_request_error" =>
            {
                400
            }
            _ => 500,
        });
        rejected(self.classify(
            status,
            "reported an error after HTTP 200",
            &message(error),
            &error.to_string(),
        ))
    }

    fn classify(&self, status: u64, what: &str, said: &str, body: &str) -> AttemptFailure {
        let no_model = match self.endpoint.url {
            Some(_) if self.endpoint.model.is_empty() => "check the address, which usually ends in /v1",
            Some(_) => "check the model's id and address",
            None => "download the model",
        };
        let bad_key = match self.key {
            Some(_) => "check the key",
            None => "no key was sent, so give it one",
        };
        let meaning = signs::meaning(self.endpoint, status, said, body);
        let (code, advice) = match meaning {
            Meaning::Redirect => {
                (Code::ModelRejected, "redirects are not followed, so give the final address")
            }
            Meaning::NoCredit => {
                (Code::ModelRejected, "add credit to the account or raise its limit, or choose another model")
            }
            Meaning::BadKey => (Code::ModelKey, bad_key),
            Meaning::NoModel => (Code::ModelUnknown, no_model),
            Meaning::Busy => (Code::ModelBusy, "it is busy or down"),
            Meaning::Garbled => (Code::ModelBroken, "try again"),
            Meaning::TooLong => (Code::ContextTooLong, "shorten the conversation, or choose a larger model"),
            Meaning::Cap(_) => {
                (Code::ModelRejected, "it takes a lower output cap, which can be made its usual one")
            }
            Meaning::Refused => (Code::ModelRejected, "test the model, or choose another"),
        };
        let remedy = match meaning {
            Meaning::NoModel if self.endpoint.url.is_none() => {
                Some(Remedy::PullModel { model: Some(self.endpoint.model.clone()) })
            }
            Meaning::Redirect | Meaning::BadKey | Meaning::NoModel => Some(EDIT),
            Meaning::NoCredit | Meaning::TooLong => Some(Remedy::ChooseModel),
            Meaning::Cap(_) => Some(Remedy::TuneModel { name: None }),
            Meaning::Refused => Some(Remedy::TestModel { name: None }),
            Meaning::Busy | Meaning::Garbled => None,
        };
        let cure = match meaning {
            Meaning::Cap(cap) => Some(Cure::Cap(cap)),
            Meaning::Refused => Some(Cure::Omit(Vec::new())),
            _ => None,
        };
        let (server, model) = (self.server(), &self.endpoint.model);
        let named = if model.is_empty() { String::new() } else { format!(" for {model}") };
        let message = format!("The server at {server} {what}{named} ({}); {advice}.", self.quote(said));
        AttemptFailure { cure, retry_after_ms: retry_delay(body), ..cured(failed(code, message), remedy) }
    }

    /// How long it may send nothing at all. A server nearby may write a whole call, or read a long prompt, in silence.
    pub fn silence(&self, begun: bool) -> Duration {
        if http::is_near(&self.url) { LOCAL_SILENCE } else { self.keep_alives(begun) }
    }

    /// How long it may send only keep-alives. A model that has begun may reason unseen up to its output cap.
    pub fn keep_alives(&self, begun: bool) -> Duration {
        match presets::is_local(self.endpoint) {
            true => LOCAL_SILENCE,
            false => IDLE.max(Duration::from_secs(
                if begun { self.endpoint.max_output / SLOW_TOKENS_A_SECOND } else { 0 }.into(),
            )),
        }
    }

    /// It is in its vendor's queue, which costs nothing.
    pub fn never_begun(&self) -> AttemptFailure {
        let message = format!("The server at {} sent nothing but keep-alives; it is busy.", self.server());
        rejected(failed(Code::ModelBusy, message))
    }

    /// Without the path, query or user, any of which may hold a secret.
    fn server(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    fn quote(&self, said: &str) -> String {
        // Placeholder keys such as "x" are left alone, or they would blank out ordinary words.
        match self.key.as_ref().filter(|key| key.len() >= 8) {
            Some(key) => quote(&said.replace(key, "[key]")),
            None => quote(said),
        }
    }
}

fn failed(code: Code, message: String) -> AttemptFailure {
    let retry = matches!(code, Code::ModelUnreachable | Code::ModelBusy | Code::ModelBroken);
    AttemptFailure::charged(Failure { retry, ..Failure::new(code, message).by(Origin::Model) })
}

/// Google gives its wait only in the body, as `"retryDelay": "26.5s"`.
fn retry_delay(body: &str) -> Option<u64> {
    let (_, rest) = body.split_once("retryDelay")?;
    let seconds: f64 = rest.trim_start_matches(['\\', '"', ':', ' ']).split('s').next()?.parse().ok()?;
    Some((seconds * 1000.0).ceil() as u64)
}

fn cured(attempt: AttemptFailure, remedy: impl Into<Option<Remedy>>) -> AttemptFailure {
    AttemptFailure { failure: attempt.failure.cured_by(remedy), ..attempt }
}

fn rejected(failure: AttemptFailure) -> AttemptFailure {
    AttemptFailure { rejected: true, ..failure }
}

/// The error in a body or an event, wherever its vendor puts it.
fn error_in(value: &Value) -> Option<&Value> {
    let value = value.get(0).unwrap_or(value);
    [&value["error"], &value["response"]["error"], &value["choices"][0]["error"], &value["x_groq"]["error"]]
        .into_iter()
        .find(|error| error.as_object().is_some_and(|fields| !fields.is_empty()) || filled(error).is_some())
        .or((value["type"] == "error" || value["object"] == "error").then_some(value))
}

fn message(error: &Value) -> String {
    let error = error.get(0).unwrap_or(error);
    let said = [error, &error["message"], &error["detail"]].into_iter().find_map(filled);
    match (said, filled(&error["metadata"]["raw"])) {
        (Some(said), Some(upstream)) => format!("{said}: {upstream}"),
        (Some(said), None) => said.into(),
        (None, _) => error.to_string(),
    }
}

/// The words of a proxy's error page.
fn without_markup(body: &str) -> String {
    if !body.trim_start().starts_with('<') {
        return body.into();
    }
    let hidden = |tag: &str| ["style", "script"].iter().any(|name| tag.to_lowercase().starts_with(name));
    let pieces = body.split('<').filter_map(|piece| piece.split_once('>')).filter(|(tag, _)| !hidden(tag));
    pieces.flat_map(|(_, words)| [words, " "]).collect()
}

/// Outside text, made one short line that is safe in a terminal.
pub fn quote(said: &str) -> String {
    let words = said.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let mut letters = words.flat_map(|word| word.chars().chain([' ']));
    let line: String = letters.by_ref().take(MAX_QUOTE).collect();
    match line.trim_end_matches([' ', '.']) {
        "" => "no message".into(),
        line if letters.next().is_some() => format!("{line}…"),
        line => line.into(),
    }
}
