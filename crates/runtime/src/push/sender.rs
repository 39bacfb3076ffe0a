//! Hands one device's notifications to its push service (RFC 8030).

use std::sync::Arc;
use std::time::Duration;

use features::devices::news::{FRESH_MS, News};
use features::devices::{self, Device};
use kernel::run::Who;
use kernel::{Code, Failure, HOUR, Millis, fail};
use reqwest::header::{AUTHORIZATION, CONTENT_ENCODING, CONTENT_TYPE, RETRY_AFTER};

use super::protocol::{Signer, Subscription};
use crate::{Result, Runtime, bug};

const TIMEOUT: Duration = Duration::from_secs(20);
/// Even in JSON's longest spelling, this fits in a message.
const SHOWN_CHARACTERS: usize = 500;
/// A push service takes a token of at most a day. Apple's wants a new one no more than once an hour.
const TOKEN_MS: Millis = 12 * HOUR;
/// Apple's service refuses a contact at a name that is not public, such as localhost.
const NO_CONTACT: &str = "mailto:abide@example.com";
/// How a link that lets its holder in goes on, up to its code.
const LINKS: [&str; 2] = ["/secret/", "/signin?code="];

pub(super) struct Sender {
    runtime: Arc<Runtime>,
    key: String,
    connections: models::Connections,
    /// With when it was made.
    token: Option<(String, Millis)>,
    /// How long the push service has last asked to be left alone.
    pub asked_pause: Duration,
}

impl Sender {
    pub fn new(runtime: Arc<Runtime>, key: String) -> Self {
        Self { runtime, key, connections: Default::default(), token: None, asked_pause: Duration::ZERO }
    }

    /// Records how it went. A device whose subscription has ended is dropped.
    pub async fn send(&mut self, news: News) -> Result<()> {
        let (sent, key) = (self.post(news).await, self.key.clone());
        let failure = sent.clone().err();
        let note = move |cx: &engine::Cx| match &failure {
            Some(gone) if gone.code == Code::NotFound => devices::remove(cx, Who::Host, &key).map(|()| false),
            _ => devices::note_failure(cx, &key, failure.as_ref().map(|it| it.message.as_str())),
        };
        if self.runtime.write(note).await? {
            self.runtime.health_changed();
        }
        sent
    }

    async fn post(&mut self, news: News) -> Result<()> {
        let (runtime, key) = (self.runtime.clone(), self.key.clone());
        let read = move |runtime: &Runtime, db: &store::Db| {
            let Device { sealed, .. } = devices::get(db, &key)?;
            let private = devices::signing_key(db)?.and_then(|(_, sealed)| runtime.vault.decrypt(&sealed));
            Ok((runtime.vault.decrypt(&sealed).zip(private), runtime.public_origin()?))
        };
        let (Some((device, private)), origin) = runtime.read(read).await? else {
            fail!(Failed, "It was added under another master key. Turn its notifications off and on again.")
        };
        let subscription = Subscription::of(&serde_json::from_slice(&device).map_err(bug)?)?;
        let (endpoint, now) = (&subscription.endpoint, runtime.now());
        let (token, made) = match self.token.take() {
            Some((token, made)) if (0..TOKEN_MS / 2).contains(&(now - made)) => (token, made),
            _ => {
                let contact = origin.as_deref().filter(|it| is_public(it)).unwrap_or(NO_CONTACT);
                (Signer::with(&private)?.authorization(endpoint, contact, now + TOKEN_MS)?, now)
            }
        };
        self.token = Some((token.clone(), made));
        let news = News { text: shown(&runtime.vault.scrubber().text(&news.text)), ..news };
        let service = endpoint.host_str().unwrap_or_default();
        // The endpoint's path is a secret, so no error may name it.
        let unreachable = |error: reqwest::Error| {
            let cause = kernel::failure::cause(&error.without_url());
            Failure::new(Code::Failed, format!("The push service {service} cannot be reached: {cause}."))
                .retryable()
        };
        let request = self.connections.to(endpoint).map_err(unreachable)?.post(endpoint.clone());
        let response = request
            .timeout(TIMEOUT)
            .header(AUTHORIZATION, token)
            .header(CONTENT_ENCODING, "aes128gcm")
            .header(CONTENT_TYPE, "application/octet-stream")
            .header("ttl", FRESH_MS / 1000)
            .header("urgency", "high")
            .body(subscription.encrypt(store::sql::json(&news).as_bytes())?)
            .send()
            .await
            .map_err(unreachable)?;
        let seconds = response.headers().get(RETRY_AFTER).and_then(|it| it.to_str().ok()?.parse().ok());
        self.asked_pause = Duration::from_secs(seconds.unwrap_or(0));
        let status = response.status();
        let refusal = Failure::new(Code::Failed, format!("The push service {service} answered {status}."));
        match status.as_u16() {
            200..300 => Ok(()),
            404 | 410 => {
                fail!(NotFound, "That device has ended its subscription. Turn notifications on there again.")
            }
            408 | 429 | 500.. => Err(refusal.retryable()),
            _ => Err(refusal),
        }
    }
}

fn is_public(origin: &str) -> bool {
    url::Url::parse(origin).is_ok_and(|url| url.scheme() == "https" && !models::is_near(&url))
}

/// The start of a text, without the links that let their holder in.
fn shown(text: &str) -> String {
    let words = text
        .split_whitespace()
        .map(|word| if LINKS.iter().any(|it| word.contains(it)) { "[link]" } else { word });
    let mut characters = words.flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let mut start: String = characters.by_ref().take(SHOWN_CHARACTERS).collect();
    start.extend(characters.next().map(|_| '…'));
    start
}
