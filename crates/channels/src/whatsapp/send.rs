//! A send, from the window to its status. The API accepts a message first and may fail it afterwards.

use std::time::Duration;

use kernel::{Code, Failure, Millis};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use super::chat::{Attempt, Fate, Window};
use super::{WhatsApp, media, outgoing};
use crate::{Author, Fault, Post};

/// A status takes about a second.
const STATUS_PATIENCE: Duration = Duration::from_secs(10);
const KNOCK: &str = "A message is waiting for you. Reply to get it.";

fn no_status(code: Code) -> Fault {
    let why =
        "WhatsApp has not said whether the message was sent. Check that the app's webhook reaches this host.";
    Failure::new(code, why).into()
}

fn held() -> Fault {
    let why = "WhatsApp takes a message only within 24 hours of the person's last one. It is held until they write. \
               A short text can go at any time if the channel has a `template`.";
    Failure::new(Code::Blocked, why).retryable().into()
}

/// What comes back with each status of an attempt.
fn tag(address: &str, began: Millis) -> String {
    format!("{address} {began}")
}

pub fn read_tag(tag: &str) -> Option<(&str, Millis)> {
    let (address, began) = tag.split_once(' ')?;
    Some((address, began.parse().ok()?))
}

impl WhatsApp {
    pub(super) async fn send(&self, post: &Post<'_>) -> Result<String, Fault> {
        let chat = self.chats.read(post.address).await?;
        let (window, text) = (chat.window(), post.file.map_or(post.text.text(), |file| &file.name));
        if window != Window::Closed {
            let content = match post.file {
                Some(file) => media::upload(&self.api, file).await?,
                None => outgoing::text(post),
            };
            match self.attempt(post.address, &post.key, text, content, window).await {
                Err(fault) if fault.failure.code == Code::Blocked => {}
                other => return other,
            }
            // Unless they have written in the meantime.
            self.chats.change(post.address, |now| now.is_closed |= now.heard == chat.heard).await?;
        }
        let Some(name) = self.link.setting("template") else { return Err(held()) };
        let language = self.link.setting("template_language").unwrap_or("en_US");
        let template = |text: &str| outgoing::template(name, language, text);
        if let Some(line) = outgoing::one_line(post) {
            return self.attempt(post.address, &post.key, text, template(&line), Window::Closed).await;
        }
        // Templates cost money, so there is one knock for each silence.
        let knock = format!("knock-{}", chat.heard.as_ref().map_or(0, |(_, at)| *at));
        if chat.attempt(&knock).is_none_or(|it| it.fate == Fate::NotMade) {
            match self.attempt(post.address, &knock, KNOCK, template(KNOCK), Window::Closed).await {
                Err(fault) if fault.failure.code != Code::OutcomeUnknown => return Err(fault),
                _ => {}
            }
        }
        Err(held())
    }

    /// Only a status, or the note that no request was made, says what became of a post. Silence says nothing:
    /// Meta may take days to repeat a status that the host missed.
    pub(super) async fn look_up(&self, post: &Post<'_>) -> Result<bool, Fault> {
        match self.await_status(post.address, &post.key).await?.map(|it| it.fate) {
            Some(Fate::Sent | Fate::Delivered) => Ok(true),
            Some(Fate::NotMade | Fate::Failed(_)) => Ok(false),
            Some(Fate::Open) => Err(no_status(Code::NotFetched)),
            None if self.chats.read(post.address).await?.forgotten < Some(post.since) => Ok(false),
            None => {
                Err(Failure::new(Code::NotFound, "That message is too old to look up. Settle it by hand.")
                    .into())
            }
        }
    }

    async fn attempt(
        &self,
        address: &str,
        key: &str,
        text: &str,
        mut body: Value,
        window: Window,
    ) -> Result<String, Fault> {
        let began = self.chats.change(address, |chat| chat.begin(key)).await.map_err(Failure::retryable)?;
        body["recipient_type"] = json!("individual");
        body["biz_opaque_callback_data"] = json!(tag(address, began));
        // An account is a phone number, or an id such as `US.123` for someone who hides theirs.
        if address.contains('.') {
            body["recipient"] = json!(address);
        } else {
            body["to"] = json!(format!("+{}", address.trim_start_matches('+')));
        }
        let id = match self.api.send(body).await {
            Ok(id) => id,
            Err(fault) if fault.failure.code == Code::OutcomeUnknown => return Err(fault),
            Err(fault) => {
                self.chats.change(address, |chat| chat.settle(began, Fate::NotMade)).await?;
                return Err(fault);
            }
        };
        let doubt = |failure: Failure| Failure::new(Code::OutcomeUnknown, failure.message);
        self.chats.keep_words(address, &id, Author::Agent, text).await.map_err(doubt)?;
        let mut fate = self.await_status(address, key).await.map_err(doubt)?.map(|it| it.fate);
        if fate == Some(Fate::Open) && window == Window::Open {
            let count = self.chats.change(address, |chat| {
                chat.settle(began, Fate::Sent);
                chat.attempt(key).map(|it| it.fate.clone())
            });
            fate = count.await.map_err(doubt)?;
        }
        match fate {
            Some(Fate::Sent | Fate::Delivered) => Ok(id),
            Some(Fate::Failed(refusal)) => Err(refusal.fault()),
            _ => Err(no_status(Code::OutcomeUnknown)),
        }
    }

    async fn await_status(&self, address: &str, key: &str) -> Result<Option<Attempt>, Failure> {
        let (mut changes, deadline) = (self.chats.changes.subscribe(), Instant::now() + STATUS_PATIENCE);
        loop {
            let attempt = self.chats.read(address).await?.attempt(key).cloned();
            let is_open = attempt.as_ref().is_some_and(|it| it.fate == Fate::Open);
            if !is_open || timeout_at(deadline, changes.changed()).await.is_err() {
                return Ok(attempt);
            }
        }
    }
}
