//! Calls of the Bot API. Every URL holds the token, and no failure does.

use std::time::Duration;

use kernel::media::AudioFormat;
use kernel::{Code, Failure, fail};
use reqwest::multipart::{Form, Part};
use reqwest::{Method, RequestBuilder, Response, StatusCode};
use secrecy::ExposeSecret;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use url::Url;

use crate::channels::{File, FileKind, Link, http};

const SERVICE: &str = "https://api.telegram.org";
const CALL_TIMEOUT: Duration = Duration::from_secs(30);
const FILE_TIMEOUT: Duration = Duration::from_secs(120);
const MAX_DOWNLOAD_MB: usize = 20;

pub struct Api<'a> {
    base: &'a str,
    token: &'a str,
}

pub struct Fault {
    pub failure: Failure,
    pub status: Option<StatusCode>,
    pub retry_after: Option<Duration>,
}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Self {
        Self { failure, status: None, retry_after: None }
    }
}

#[derive(Deserialize)]
struct Answer<T> {
    result: Option<T>,
    description: Option<String>,
    parameters: Option<Parameters>,
}

#[derive(Deserialize)]
struct Parameters {
    retry_after: Option<u32>,
}

impl<'a> Api<'a> {
    pub fn new(link: &'a Link) -> Result<Self, Failure> {
        let token = link.secret.expose_secret();
        let is_token = token.split_once(':').is_some_and(|(bot, key)| {
            let fits = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
            bot.parse::<u64>().is_ok() && !key.is_empty() && key.bytes().all(fits)
        });
        if !is_token {
            fail!(Invalid, "That is not a bot's token. @BotFather gives one that looks like 123456:ABC-def.");
        }
        Ok(Self { base: link.url.as_deref().unwrap_or(SERVICE), token })
    }

    pub async fn call<T: DeserializeOwned>(&self, method: &str, fields: &Value) -> Result<T, Fault> {
        let held = Duration::from_secs(fields["timeout"].as_u64().unwrap_or(0));
        let url = self.url(method)?;
        self.answer(&url, http::request(Method::POST, &url, CALL_TIMEOUT + held)?.json(fields)).await
    }

    /// For a courtesy that nothing depends on.
    pub async fn attempt(&self, method: &str, fields: &Value) {
        let _ = tokio::time::timeout(Duration::from_secs(5), self.call::<IgnoredAny>(method, fields)).await;
    }

    pub async fn send_file(&self, fields: &Value, file: &File) -> Result<IgnoredAny, Fault> {
        let (method, field) = match (file.kind, AudioFormat::of(&file.bytes)) {
            (FileKind::Voice, Ok(AudioFormat::Ogg | AudioFormat::Mp3 | AudioFormat::M4a)) => {
                ("sendVoice", "voice")
            }
            _ => ("sendDocument", "document"),
        };
        let mut form = Form::new();
        for (name, value) in fields.as_object().into_iter().flatten() {
            form = form.text(name.clone(), value.as_str().map_or_else(|| value.to_string(), String::from));
        }
        // The name goes into a header.
        let name = file.name.replace(|c: char| c.is_control() || matches!(c, '"' | '\\'), "_");
        let form = form.part(field, Part::bytes(file.bytes.clone()).file_name(name));
        let url = self.url(method)?;
        self.answer(&url, http::request(Method::POST, &url, FILE_TIMEOUT)?.multipart(form)).await
    }

    pub async fn download(&self, file_id: &str, size: Option<u64>) -> Result<Vec<u8>, Failure> {
        #[derive(Deserialize)]
        struct Located {
            file_path: String,
        }
        if size.is_some_and(|size| size > (MAX_DOWNLOAD_MB as u64) << 20) {
            fail!(TooLarge, "Telegram lets a bot download at most {MAX_DOWNLOAD_MB} MB.");
        }
        let located: Located =
            self.call("getFile", &json!({ "file_id": file_id })).await.map_err(|fault| fault.failure)?;
        let bot = format!("bot{}", self.token);
        let url = http::address(self.base, ["file", &bot].into_iter().chain(located.file_path.split('/')))?;
        let request = http::request(Method::GET, &url, FILE_TIMEOUT)?;
        let response = request.send().await.map_err(|error| http::unanswered(&url, error))?;
        if response.status() != StatusCode::OK {
            fail!(NotFetched, "Telegram answered {}.", response.status());
        }
        body(&url, response).await
    }

    fn url(&self, method: &str) -> Result<Url, Failure> {
        http::address(self.base, [&format!("bot{}", self.token), method])
    }

    async fn answer<T: DeserializeOwned>(&self, url: &Url, request: RequestBuilder) -> Result<T, Fault> {
        let response = request.send().await.map_err(|error| http::unanswered(url, error))?;
        let status = response.status();
        let body = body(url, response).await.map_err(|it| Failure::new(Code::OutcomeUnknown, it.message))?;
        let (description, parameters) = match serde_json::from_str(&String::from_utf8_lossy(&body)) {
            Ok(Answer { result: Some(result), .. }) if status.is_success() => return Ok(result),
            Ok(Answer { description, parameters, .. }) => (description, parameters),
            Err(_) => (None, None),
        };
        // A gateway on the way may quote the path, with the colon encoded or not.
        let key = self.token.rsplit(':').next().unwrap_or(self.token);
        let description = description.as_deref().unwrap_or("not an answer of the Bot API").replace(key, "…");
        let advice = match status.as_u16() {
            401 | 404 => " Check the token with @BotFather, and add the channel again.",
            409 => " Another program is using this bot. Stop it, or give Abide a bot of its own.",
            _ => "",
        };
        let message = format!("Telegram answered {}: {description:.300}.{advice}", status.as_u16());
        let retry_after = parameters.and_then(|it| it.retry_after).map(|it| Duration::from_secs(it.into()));
        Err(Fault { failure: http::unconfirmed(status, message), status: Some(status), retry_after })
    }
}

async fn body(url: &Url, mut response: Response) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|error| http::unanswered(url, error))? {
        if bytes.len() + chunk.len() > MAX_DOWNLOAD_MB << 20 {
            fail!(TooLarge, "Telegram sent more than {MAX_DOWNLOAD_MB} MB.");
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}
