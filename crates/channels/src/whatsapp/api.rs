//! Calls to the Graph API, and what its error codes say about delivery.

use std::time::Duration;

use kernel::{Code, Failure};
use reqwest::multipart::{Form, Part};
use reqwest::{Method, RequestBuilder};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use crate::http::{self, CALL_TIMEOUT, FILE_TIMEOUT};
use crate::{Fault, Link};

const VERSION: &str = "v26.0";
const MEDIA_DOMAINS: [&str; 3] = [".fbsbx.com", ".facebook.com", ".whatsapp.net"];
const WINDOW_IS_CLOSED: i64 = 131_047;

pub struct Api {
    link: Link,
    base: Url,
    pub number: String,
}

/// An error of the API's, from an answer or from a status.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Refusal {
    code: i64,
    words: String,
}

impl Refusal {
    pub fn of(error: &Value) -> Self {
        let words = error["error_data"]["details"].as_str().or(error["message"].as_str());
        let words = words.unwrap_or("no reason was given").trim_end_matches('.').chars().take(300).collect();
        Self { code: error["code"].as_i64().unwrap_or(-1), words }
    }

    /// A closed window is the only fault that is `Blocked`.
    pub fn fault(&self) -> Fault {
        let (code, pause, advice) = match self.code {
            WINDOW_IS_CLOSED => (Code::Blocked, None, ""),
            130_429 => (Code::Limit, Some(1), ""),
            // One person gets a message every six seconds, once a burst is used up.
            131_056 => (Code::Limit, Some(6), ""),
            4 | 80_007 => (Code::Limit, Some(60), ""),
            1 | 2 | 131_000 | 131_016 | 131_057 | 133_004 => (Code::NotFetched, None, ""),
            0 | 190 => {
                (Code::NotAllowed, None, " Give the channel a system user's token that does not expire.")
            }
            3 | 10 | 200..300 | 131_005 => (
                Code::NotAllowed,
                None,
                " Give the token's system user the WhatsApp account and its permissions.",
            ),
            131_030 => (Code::Failed, None, " Add them as a recipient on the app's API Setup page."),
            132_000..133_000 => (Code::Failed, None, " Check its `template` and `template-language`."),
            _ => (Code::Failed, None, ""),
        };
        let failure =
            Failure::new(code, format!("WhatsApp gave error {}: {}.{advice}", self.code, self.words));
        let retry = matches!(code, Code::Limit | Code::NotFetched);
        Fault { retry_after: pause.map(Duration::from_secs), ..Failure { retry, ..failure }.into() }
    }
}

/// For a call that shows nobody anything, and so does no harm twice.
fn harmless(mut fault: Fault) -> Fault {
    if fault.failure.code == Code::OutcomeUnknown {
        fault.failure = Failure::new(Code::NotFetched, fault.failure.message).retryable();
    }
    fault
}

fn field(answer: &Value, pointer: &str) -> Result<String, Fault> {
    let missing =
        || Failure::new(Code::OutcomeUnknown, format!("WhatsApp's answer has no {pointer}.")).into();
    answer.pointer(pointer).and_then(Value::as_str).map(String::from).ok_or_else(missing)
}

impl Api {
    pub fn new(link: &Link, number: &str) -> Result<Self, Failure> {
        let base = http::address(link.setting("url").unwrap_or("https://graph.facebook.com"), [VERSION])?;
        Ok(Self { link: link.clone(), base, number: number.into() })
    }

    pub async fn shown_number(&self) -> Result<String, Fault> {
        let answer = self.get(&self.number, ("fields", "display_phone_number")).await?;
        field(&answer, "/display_phone_number")
    }

    pub async fn message(&self, mut body: Value) -> Result<Value, Fault> {
        body["messaging_product"] = json!("whatsapp");
        let url = http::address(self.base.as_str(), [self.number.as_str(), "messages"])?;
        self.call(&url, self.request(Method::POST, &url, CALL_TIMEOUT)?.json(&body)).await
    }

    /// Returns the new message's id. The API has only accepted it.
    pub async fn send(&self, body: Value) -> Result<String, Fault> {
        field(&self.message(body).await?, "/messages/0/id")
    }

    pub async fn upload(&self, name: &str, bytes: &[u8], media_type: &'static str) -> Result<String, Fault> {
        let url = http::address(self.base.as_str(), [self.number.as_str(), "media"])?;
        let file = Part::bytes(bytes.to_vec()).file_name(name.to_owned()).mime_str(media_type);
        let form = Form::new().text("messaging_product", "whatsapp").text("type", media_type);
        let form = form.part("file", file.map_err(|error| http::unanswered(&url, error))?);
        let answer = self.call(&url, self.request(Method::POST, &url, FILE_TIMEOUT)?.multipart(form)).await;
        answer.and_then(|answer| field(&answer, "/id")).map_err(harmless)
    }

    /// A file's address lasts five minutes, so it is asked for each time.
    pub async fn download(&self, id: &str) -> Result<Vec<u8>, Fault> {
        let found = self.get(id, ("phone_number_id", &self.number)).await?;
        let url = http::address(&field(&found, "/url")?, [])?;
        let is_metas = |host: &str| MEDIA_DOMAINS.iter().any(|domain| host.ends_with(domain));
        if url.origin() != self.base.origin()
            && !(url.scheme() == "https" && url.domain().is_some_and(is_metas))
        {
            let why =
                "WhatsApp gave an address for the file that is not Meta's, so the token was not sent there.";
            return Err(Failure::new(Code::NotAllowed, why).into());
        }
        http::download(&url, self.request(Method::GET, &url, FILE_TIMEOUT)?).await.map_err(harmless)
    }

    async fn get(&self, id: &str, (name, value): (&str, &str)) -> Result<Value, Fault> {
        let mut url = http::address(self.base.as_str(), [id])?;
        url.query_pairs_mut().append_pair(name, value);
        self.call(&url, self.request(Method::GET, &url, CALL_TIMEOUT)?).await.map_err(harmless)
    }

    fn request(&self, method: Method, url: &Url, timeout: Duration) -> Result<RequestBuilder, Failure> {
        Ok(http::request(method, url, timeout)?.bearer_auth(self.link.secret("key")))
    }

    async fn call(&self, url: &Url, request: RequestBuilder) -> Result<Value, Fault> {
        let reply = http::call(url, request).await?;
        let answer: Value = reply.json().unwrap_or_default();
        if !answer["error"].is_object() {
            let failed = || reply.fault(format!("WhatsApp answered {}.", reply.status));
            return if reply.status.is_success() { Ok(answer) } else { Err(failed()) };
        }
        let mut refusal = Refusal::of(&answer["error"]);
        // The API repeats a token that it cannot parse.
        refusal.words = refusal.words.replace(self.link.secret("key"), "…");
        let fault = refusal.fault();
        // These codes stand for any error of Meta's own, before or after the work.
        if matches!(refusal.code, 1 | 2 | 131_000) || reply.status.is_server_error() && !fault.failure.retry {
            return Err(Failure::new(Code::OutcomeUnknown, fault.failure.message).into());
        }
        Err(fault)
    }
}
