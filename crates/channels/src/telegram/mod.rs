//! Telegram, through a bot. A group's address is its id, then `:` and a topic's id if there is one. A topic of a
//! private chat is a thread.

mod api;
mod content;
mod listen;
mod moves;
mod update;

use async_trait::async_trait;
use kernel::{Failure, fail};
use reqwest::StatusCode;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::text::markup::HTML;
use crate::{Ability, Attachment, Fault, Form, Inbox, Kind, Limits, Link, Post, Secret, Service, Setting};
use api::Refusal;

pub const KIND: Kind = Kind {
    name: "telegram",
    title: "Telegram",
    steps: &[
        "In Telegram, send `/newbot` to @BotFather. It gives you the bot's token.",
        "For groups, also send it `/setprivacy` and choose Disable, before you add the bot to one.",
    ],
    to_paste: None,
    settings: &[Setting {
        name: "url",
        label: "Bot API server",
        about: "Another server of the Bot API.",
        form: Form::Url,
        required: false,
    }],
    secrets: &[Secret { name: "key", label: "Bot token" }],
    abilities: &[
        Ability::Listens,
        Ability::Buttons,
        Ability::Edits,
        Ability::Typing,
        Ability::Threads,
        Ability::Voice,
    ],
    prefix: '/',
    limits: Limits { text: 4096, caption: 1024, file: 50 },
    account: |id| crate::kind::digits(id, 1..=16),
    open: |link| {
        let is_token = link.secret("key").split_once(':').is_some_and(|(bot, key)| {
            let fits = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
            bot.parse::<u64>().is_ok() && !key.is_empty() && key.bytes().all(fits)
        });
        if !is_token {
            fail!(Invalid, "That is not a bot's token. @BotFather gives one that looks like 123456:ABC-def.");
        }
        Ok(Box::new(Telegram(link)))
    },
};

struct Telegram(Link);

#[derive(Deserialize)]
struct Posted {
    message_id: i64,
}

impl Telegram {
    /// The fields that aim a call at an address.
    async fn destination(&self, address: &str) -> Result<Value, Failure> {
        let (chat, topic) =
            match address.split([':', ' ']).map(str::parse).collect::<Result<Vec<i64>, _>>().as_deref() {
                Ok([chat]) => (*chat, None),
                Ok([chat, topic]) => (*chat, Some(*topic)),
                _ => fail!(
                    Invalid => kernel::Remedy::PairAccount { channel: None },
                    "There is no Telegram chat to send to."
                ),
            };
        let mut fields = json!({ "chat_id": self.present_id(chat).await? });
        if let Some(topic) = topic {
            fields["message_thread_id"] = topic.into();
        }
        Ok(fields)
    }

    async fn fields_of(&self, post: &Post<'_>) -> Result<Value, Failure> {
        let (mut fields, name) =
            (self.destination(post.address).await?, post.file.map_or("text", |_| "caption"));
        fields[name] = post.text.text().into();
        if post.text.is_styled() {
            (fields[name], fields["parse_mode"]) = (HTML.write(&post.text).into(), "HTML".into());
        }
        if post.file.is_none() {
            // A preview would have Telegram fetch any address that a model was led to write.
            fields["link_preview_options"] = json!({ "is_disabled": true });
        }
        if !post.choices.is_empty() {
            let rows = post.choices.iter().map(|it| json!([{ "text": it.label, "callback_data": it.data }]));
            fields["reply_markup"] = json!({ "inline_keyboard": rows.collect::<Value>() });
        }
        Ok(fields)
    }

    async fn about_message(&self, mut fields: Value, method: &str, id: &str) -> Result<(), Fault> {
        fields["message_id"] = id.parse::<i64>().unwrap_or_default().into();
        fields.as_object_mut().map(|fields| fields.remove("message_thread_id"));
        match self.call::<IgnoredAny>(method, &fields).await {
            Err(Refusal { fault, .. }) if !fault.failure.message.contains("message is not modified") => {
                Err(fault)
            }
            _ => Ok(()),
        }
    }
}

#[async_trait]
impl Service for Telegram {
    async fn post(&self, post: &Post<'_>) -> Result<String, Fault> {
        let mut fields = self.fields_of(post).await?;
        if post.is_draft {
            fields["disable_notification"] = true.into();
        }
        let posted: Result<Posted, _> = match post.file {
            Some(file) => self.send_file(&fields, file).await,
            None => self.call("sendMessage", &fields).await,
        };
        match posted {
            Ok(posted) => Ok(posted.message_id.to_string()),
            Err(Refusal { fault, moved_to: Some(new), .. }) => {
                self.has_moved(fields["chat_id"].as_i64().unwrap_or_default(), new).await?;
                Err(fault.failure.retryable().into())
            }
            // Telegram words a refusal of markup in many ways, all under this status.
            Err(Refusal { fault, status, .. }) => {
                Err(Fault { is_about_styles: status == Some(StatusCode::BAD_REQUEST), ..fault })
            }
        }
    }

    async fn edit(&self, id: &str, post: &Post<'_>) -> Result<(), Fault> {
        self.about_message(self.fields_of(post).await?, "editMessageText", id).await
    }

    async fn delete(&self, address: &str, id: &str) -> Result<(), Fault> {
        self.about_message(self.destination(address).await?, "deleteMessage", id).await
    }

    async fn show_typing(&self, address: &str) -> Result<(), Fault> {
        let mut fields = self.destination(address).await?;
        fields["action"] = "typing".into();
        Ok(self.call::<IgnoredAny>("sendChatAction", &fields).await.map(drop)?)
    }

    async fn listen(&self, inbox: &dyn Inbox) -> Result<(), Fault> {
        self.poll(inbox).await
    }

    async fn download(&self, file: &Attachment) -> Result<Vec<u8>, Fault> {
        self.fetch(&file.locator).await
    }
}
