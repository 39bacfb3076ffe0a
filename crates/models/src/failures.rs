//! Whatever goes wrong with a call, as one sentence that says what to do.

use std::io;

use kernel::failure;
use kernel::failure::Origin;
use kernel::model::{AttemptFailure, Endpoint};
use kernel::{Code, Failure};
use reqwest::Url;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use crate::http;
use crate::reading::{filled, text};

const MAX_QUOTE: usize = 400;

const TOO_LONG: &[&str] = &[
    "context_length_exceeded",
    "context length",
    "context window",
    "context size",
    "context limit",
    "prompt is too long",
    "input is too long",
    "maximum prompt length",
    "exceeds the maximum number of tokens",
    "reduce the length of the messages",
    "request_too_large",
];
/// Gemini words a passing rate limit as an exceeded quota, so "quota" alone is not a sign.
const NO_CREDIT: &[&str] = &[
    "insufficient_quota",
    "credit balance",
    "insufficient balance",
    "insufficient credits",
    "spending limit",
];
const BAD_KEY: &[&str] = &["api key not valid", "incorrect api key", "invalid api key", "api_key_invalid"];
const NO_MODEL: &[&str] =
    &["model_not_found", "model not found", "model not exist", "invalid model", "not a valid model"];

/// The call that a failure is about.
pub struct Attempt<'a> {
    pub endpoint: &'a Endpoint,
    pub url: Url,
    pub key: Option<&'a str>,
}

impl<'a> Attempt<'a> {
    pub fn new(
        endpoint: &'a Endpoint,
        url: &str,
        key: Option<&'a SecretString>,
    ) -> Result<Self, AttemptFailure> {
        let Some(url) = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https")) else {
            let message =
                "The model's address must start with http:// or https://; set it with `abide model add`.";
            return Err(rejected(failed(Code::Invalid, message.into())));
        };
        let key = key.map(|key| key.expose_secret().trim()).filter(|key| !key.is_empty());
        Ok(Self { endpoint, url, key })
    }

    pub fn unusable_key(&self) -> AttemptFailure {
        let message = format!(
            "The key for {} holds a line break or a control character; store it again with `abide secret set NAME`.",
            self.server()
        );
        rejected(failed(Code::ModelKey, message))
    }

    pub fn unreachable(&self, cause: &str) -> AttemptFailure {
        let first = if http::is_loopback(&self.url) { "that it is running" } else { "the network" };
        let message = format!(
            "Cannot reach {} ({}); check {first}, and the address in `abide model list`.",
            self.server(),
            self.quote(cause)
        );
        rejected(failed(Code::ModelUnreachable, message))
    }

    pub fn broken(&self, why: &str) -> AttemptFailure {
        failed(
            Code::ModelBroken,
            format!("The reply from {} cannot be used ({why}); try again.", self.server()),
        )
    }

    pub fn unreadable(&self, body: &str) -> AttemptFailure {
        let message = format!(
            "The reply from {} is not a whole {} reply ({}); if this repeats, check the address and API in \
             `abide model list`.",
            self.server(),
            kernel::name_of(&self.endpoint.api),
            self.quote(&without_markup(body))
        );
        failed(Code::ModelBroken, message)
    }

    pub fn interrupted(&self, error: &io::Error) -> AttemptFailure {
        match error.kind() {
            io::ErrorKind::FileTooLarge => failed(
                Code::TooLarge,
                format!("The reply from {} is over 32 MiB; lower the model's output cap.", self.server()),
            ),
            io::ErrorKind::TimedOut => self.broken("nothing arrived for 5 minutes"),
            _ => self.broken(&self.quote(&failure::cause(error))),
        }
    }

    /// The answer was an error status.
    pub fn declined(&self, status: u16, body: &str) -> AttemptFailure {
        let said = match serde_json::from_str::<Value>(body) {
            Ok(json) => message(error_in(&json).unwrap_or(&json)),
            Err(_) => without_markup(body),
        };
        rejected(self.classify(status.into(), &format!("answered HTTP {status}"), &said, body))
    }

    /// The answer was a success status, with an error in its body.
    pub fn failed_midway(&self, error: &Value) -> AttemptFailure {
        let number = ["status_code", "code", "status"].iter().find_map(|name| {
            let code = error[name].as_u64().or_else(|| text(&error[name]).parse().ok());
            code.filter(|code| (400..600).contains(code))
        });
        let status = number.unwrap_or(match filled(&error["code"]).unwrap_or(text(&error["type"])) {
            "authentication_error" | "permission_error" => 401,
            "not_found_error" => 404,
            "rate_limit_error" | "rate_limit_exceeded" => 429,
            kind if kind.starts_with("invalid") || error["type"] == "invalid_request_error" => 400,
            _ => 500,
        });
        self.classify(status, "reported an error after HTTP 200", &message(error), &error.to_string())
    }

    fn classify(&self, status: u64, what: &str, said: &str, body: &str) -> AttemptFailure {
        let body = body.to_lowercase();
        let says = |signs: &[&str]| signs.iter().any(|sign| body.contains(sign));
        let no_model = match self.endpoint.url {
            Some(_) => "check the model's id and address with `abide model list`",
            None => "fetch the model with `abide model pull`",
        };
        let bad_key = match self.key {
            Some(_) => "check the key, and replace it with `abide secret set NAME`",
            None => "no key was sent, so add the model again with one, using `abide model add`",
        };
        let (code, advice) = match status {
            300..=399 => (
                Code::ModelRejected,
                "redirects are not followed, so give the final address to `abide model add`",
            ),
            _ if status == 402 || says(NO_CREDIT) => {
                (Code::ModelRejected, "add credit to the account, or switch with `abide model use`")
            }
            401 | 403 => (Code::ModelKey, bad_key),
            408 | 429 => (Code::ModelBusy, "try again shortly"),
            _ if status == 413 || says(TOO_LONG) => (
                Code::ContextTooLong,
                "shorten the conversation, or switch to a larger model with `abide model use`",
            ),
            500.. => (Code::ModelBusy, "try again shortly"),
            _ if says(BAD_KEY) => (Code::ModelKey, bad_key),
            _ if status == 404 || says(NO_MODEL) => (Code::ModelUnknown, no_model),
            _ => (
                Code::ModelRejected,
                "check the model with `abide model test`, or switch with `abide model use`",
            ),
        };
        let (server, model) = (self.server(), &self.endpoint.model);
        failed(code, format!("The server at {server} {what} for {model} ({}); {advice}.", self.quote(said)))
    }

    /// Without the path, query or user, any of which may hold a secret.
    fn server(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    fn quote(&self, said: &str) -> String {
        // Placeholder keys such as "x" are left alone, or they would blank out ordinary words.
        match self.key.filter(|key| key.len() >= 8) {
            Some(key) => quote(&said.replace(key, "[key]")),
            None => quote(said),
        }
    }
}

fn failed(code: Code, message: String) -> AttemptFailure {
    let retry = matches!(code, Code::ModelUnreachable | Code::ModelBusy | Code::ModelBroken);
    let failure = Failure { retry, ..Failure::new(code, message).by(Origin::Model) };
    AttemptFailure { failure, retry_after_ms: None, rejected: false }
}

fn rejected(failure: AttemptFailure) -> AttemptFailure {
    AttemptFailure { rejected: true, ..failure }
}

/// The error in a body or an event, wherever its vendor puts it.
pub fn error_in(value: &Value) -> Option<&Value> {
    let value = value.get(0).unwrap_or(value);
    [&value["error"], &value["response"]["error"], &value["choices"][0]["error"]]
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
