//! Calls to Discord's HTTP API, and what its refusals mean.

use std::time::Duration;

use kernel::{Code, Failure, fail};
use reqwest::header::HeaderValue;
use reqwest::{Method, RequestBuilder};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use url::Url;

use super::id::{Id, Identified};
use super::message::Message;
use super::pace::{Pace, Route};
use crate::http::{self, CALL_TIMEOUT, Reply};
use crate::{Fault, Link};

/// Discord may block a client that names itself in another form.
const USER_AGENT: &str = concat!("DiscordBot (abide, ", env!("CARGO_PKG_VERSION"), ")");
const DOMAINS: [&str; 4] = [".discord.gg", ".discord.com", ".discordapp.com", ".discordapp.net"];
pub const WRONG_TOKEN: &str = "Discord refuses the bot's token. Reset it on the application's Bot page, and give the channel the new one.";
/// The most messages that one call returns.
pub const PAGE: usize = 100;

pub struct Api {
    base: Url,
    authorization: HeaderValue,
    pace: Pace,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Refusal {
    code: u32,
    message: String,
    retry_after: Option<f64>,
    global: bool,
}

impl Api {
    pub fn new(link: &Link) -> Result<Self, Failure> {
        let (base, token) = (link.setting("url").unwrap_or("https://discord.com"), link.secret("key"));
        let is_one_word = token.bytes().all(|byte| byte.is_ascii_graphic());
        let Some(mut authorization) =
            HeaderValue::try_from(format!("Bot {token}")).ok().filter(|_| is_one_word)
        else {
            fail!(
                Invalid,
                "That is no Discord bot token. Copy the token alone from the application's Bot page."
            );
        };
        authorization.set_sensitive(true);
        Ok(Self { base: http::address(base, ["api", "v10"])?, authorization, pace: Pace::default() })
    }

    /// Refuses an address that Discord has named, if it leads elsewhere.
    pub fn own(&self, address: &str) -> Result<Url, Failure> {
        let is_own = |url: &Url| {
            let (host, is_secure) =
                (url.host_str().unwrap_or_default(), matches!(url.scheme(), "https" | "wss"));
            let is_given = url.host() == self.base.host() && (is_secure || self.base.scheme() == "http");
            is_given || is_secure && DOMAINS.iter().any(|domain| host.ends_with(domain))
        };
        match Url::parse(address).ok().filter(is_own) {
            Some(url) => Ok(url),
            None => {
                fail!(NotAllowed, "Discord named an address that is not its own. Check the channel's `url`.")
            }
        }
    }

    /// With no token, and under no rate limit.
    pub fn request(&self, method: Method, path: &str) -> Result<(Url, RequestBuilder), Failure> {
        let (path, query) = path.split_once('?').map_or((path, None), |(path, query)| (path, Some(query)));
        let mut url = http::address(self.base.as_str(), path.split('/'))?;
        url.set_query(query);
        let request = http::request(method, &url, CALL_TIMEOUT)?.header("user-agent", USER_AGENT);
        Ok((url, request))
    }

    pub async fn call(
        &self,
        method: Method,
        path: &str,
        fill: impl FnOnce(RequestBuilder) -> RequestBuilder,
    ) -> Result<Reply, Fault> {
        let route = Route::of(&method, path);
        let (url, request) = self.request(method, path)?;
        let request = fill(request.header("authorization", &self.authorization));
        self.pace.wait(&route).await?;
        let response = request.send().await.map_err(|error| http::unanswered(&url, error))?;
        self.pace.learn(&route, response.headers());
        let (status, asked) = (response.status(), super::pace::seconds(response.headers(), "retry-after"));
        let body = response.bytes().await.map_err(|error| http::unanswered(&url, error))?.into();
        let mut reply = Reply { status, retry_after: asked, body };
        if status.is_success() {
            return Ok(reply);
        }
        let refusal: Refusal = reply.json().unwrap_or_default();
        if status == 429 {
            let exact = refusal.retry_after.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
            let pause = exact.or(asked).unwrap_or(Duration::from_secs(1));
            self.pace.close((!refusal.global).then_some(&route), pause);
            reply.retry_after = Some(pause);
        }
        Err(reply.fault(explain(&reply, &refusal)))
    }

    /// For a call that does no harm twice, so that no failure of it leaves a delivery in doubt.
    pub async fn ask<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        fill: impl FnOnce(RequestBuilder) -> RequestBuilder,
    ) -> Result<T, Fault> {
        self.call(method, path, fill).await.and_then(|reply| read(&reply)).map_err(|fault| {
            match fault.failure.code {
                Code::OutcomeUnknown => Fault {
                    failure: Failure::new(Code::NotFetched, fault.failure.message).retryable(),
                    ..fault
                },
                _ => fault,
            }
        })
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, Fault> {
        self.ask(Method::GET, path, |request| request).await
    }

    /// The next page of a channel's messages, oldest first. Each is read alone, so that one which makes no sense
    /// hides no other.
    pub async fn history(&self, channel: Id, after: Id) -> Result<Vec<(Id, Option<Message>)>, Fault> {
        let path = format!("channels/{channel}/messages?after={after}&limit={PAGE}");
        let page: Vec<Box<RawValue>> = self.get(&path).await?;
        let read = |json: &str| {
            Some((serde_json::from_str::<Identified>(json).ok()?.id, serde_json::from_str(json).ok()))
        };
        let mut page =
            Vec::from_iter(page.iter().filter_map(|it| read(it.get())).filter(|(id, _)| *id > after));
        page.sort_by_key(|(id, _)| *id);
        Ok(page)
    }
}

pub fn read<T: DeserializeOwned>(reply: &Reply) -> Result<T, Fault> {
    let why =
        "The answer is not one that Discord gives. Check the channel's `url`, and any proxy on the way.";
    reply.json().ok_or_else(|| Failure::new(Code::OutcomeUnknown, why).into())
}

fn explain(reply: &Reply, refusal: &Refusal) -> String {
    let advice = match (reply.status.as_u16(), refusal.code) {
        (401, _) => return WRONG_TOKEN.into(),
        (413, _) => " Send a smaller file.",
        (_, 50007 | 50278) => {
            " The person must share a server with the bot, and allow direct messages from its members."
        }
        (_, 50001 | 50013) => {
            " Let the bot view that channel, read its history, and send messages and files in it."
        }
        _ => "",
    };
    let said: String = refusal.message.trim_end_matches('.').chars().take(200).collect();
    format!("Discord answered {}{}{said}.{advice}", reply.status, if said.is_empty() { "" } else { ": " })
}
