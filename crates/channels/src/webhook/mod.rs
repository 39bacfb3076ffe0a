//! Messages as signed POST requests. Nothing comes back this way.

use async_trait::async_trait;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use capabilities::signature;
use kernel::{Code, Failure};
use reqwest::{Method, StatusCode};
use serde_json::json;
use url::Url;

use crate::http::{self, CALL_TIMEOUT, Reply};
use crate::{Fault, Form, Kind, Limits, Link, Post, Repeats, Secret, Service, Setting};

pub const KIND: Kind = Kind {
    name: "webhook",
    title: "Webhook",
    steps: &[
        "Set up a receiver that takes a signed POST of JSON. It counts as your private chat, so do not point it at a shared room.",
    ],
    to_paste: None,
    settings: &[
        Setting {
            name: "url",
            label: "Receiver",
            about: "The address of the receiver.",
            form: Form::Url,
            required: true,
        },
        Setting {
            name: "lookup_url",
            label: "Look-up address",
            about: "Where the receiver says whether a message arrived.",
            form: Form::Url,
            required: false,
        },
        Setting {
            name: "idempotent",
            label: "The receiver drops a repeated key",
            about: "The receiver drops a repeated key, so a message in doubt may be sent again.",
            form: Form::Switch,
            required: false,
        },
    ],
    secrets: &[Secret { name: "key", label: "Signing key" }],
    abilities: &[],
    prefix: '/',
    limits: Limits { text: usize::MAX, caption: usize::MAX, file: 50 },
    account: |_| None,
    open: |link| {
        signature::sign(&link.secret("key").into(), "", b"", 0)?;
        Ok(Box::new(Webhook(link)))
    },
};

struct Webhook(Link);

#[async_trait]
impl Service for Webhook {
    async fn post(&self, post: &Post<'_>) -> Result<String, Fault> {
        let url = http::address(self.0.setting("url").unwrap_or_default(), [])?;
        let mut body = json!({ "id": post.key, "run": post.run, "text": post.text.text() });
        if let Some(file) = post.file {
            body["file"] = json!({ "name": file.name, "base64": STANDARD.encode(&file.bytes) });
        }
        match self.signed(&url, &post.key, Some(body.to_string())).await? {
            reply if reply.status.is_success() => Ok(post.key.clone()),
            reply => Err(reply.fault(answered(&url, reply.status))),
        }
    }

    fn repeats(&self) -> Repeats {
        self.0.setting("idempotent").map_or(Repeats::Unsafe, |_| Repeats::Dropped)
    }

    fn can_be_asked(&self) -> bool {
        self.0.setting("lookup_url").is_some()
    }

    async fn has_arrived(&self, post: &Post<'_>) -> Result<bool, Fault> {
        let Some(base) = self.0.setting("lookup_url") else {
            let why = "This webhook was added with no `lookup-url`, so settle it by hand.";
            return Err(Failure::new(Code::NotSupported, why).into());
        };
        let url = http::address(base, [post.key.as_str()])?;
        let (why, retry) = match self.signed(&url, &post.key, None).await.map(|reply| reply.status) {
            Ok(StatusCode::OK) => return Ok(true),
            Ok(StatusCode::NOT_FOUND) => return Ok(false),
            Ok(status) => (answered(&url, status), status.is_server_error() || status == 429),
            Err(failure) => (failure.message, true),
        };
        Err(Failure {
            retry,
            ..Failure::new(Code::NotFetched, format!("The look-up settled nothing. {why}"))
        }
        .into())
    }
}

impl Webhook {
    /// A POST of `body`, or a GET without one. The status is all that counts, so the rest is not waited for.
    async fn signed(&self, url: &Url, key: &str, body: Option<String>) -> Result<Reply, Failure> {
        let (now, signed) = (jiff::Timestamp::now().as_millisecond(), body.as_deref().unwrap_or_default());
        let headers = signature::sign(&self.0.secret("key").into(), key, signed.as_bytes(), now)?;
        let request = match body {
            Some(body) => http::request(Method::POST, url, CALL_TIMEOUT)?
                .header("content-type", "application/json")
                .header("idempotency-key", key)
                .body(body),
            None => http::request(Method::GET, url, CALL_TIMEOUT)?,
        };
        let request = headers.into_iter().fold(request, |request, (name, value)| request.header(name, value));
        let status = request.send().await.map_err(|error| http::unanswered(url, error))?.status();
        Ok(Reply { status, retry_after: None, body: Vec::new() })
    }
}

fn answered(url: &Url, status: StatusCode) -> String {
    let advice =
        if status.is_redirection() { " No redirect is followed, so give the final address." } else { "" };
    format!("{} answered {status}.{advice}", url.origin().ascii_serialization())
}
