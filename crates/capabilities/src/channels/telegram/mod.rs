//! Telegram, through a bot. An address is a chat's id, then `:` and a topic's id if there is one.

mod api;
mod listen;
mod markdown;
mod send;
mod styled;
mod update;

use futures_util::future::BoxFuture;
use kernel::channel::Outgoing;
use kernel::{Failure, fail};
use serde_json::{Value, json};

use super::{Channel, File, Inbox, Link};
use api::Api;

pub struct Telegram;

impl Channel for Telegram {
    fn kind(&self) -> &'static str {
        "telegram"
    }

    fn check(&self, link: &Link, idempotent: bool) -> Result<(), Failure> {
        if idempotent || link.lookup_url.is_some() {
            fail!(
                Invalid,
                "Telegram neither drops a repeat nor looks a message up. Leave out --idempotent and --lookup-url."
            );
        }
        Api::new(link).map(drop)
    }

    fn send<'a>(
        &'a self,
        link: &'a Link,
        message: &'a Outgoing,
        file: Option<File>,
    ) -> BoxFuture<'a, Result<(), Failure>> {
        Box::pin(async move { send::send(&Api::new(link)?, message, file).await })
    }

    fn listens(&self) -> bool {
        true
    }

    fn listen<'a>(&'a self, link: &'a Link, inbox: Inbox) -> BoxFuture<'a, ()> {
        Box::pin(async move {
            match Api::new(link) {
                Ok(api) => listen::listen(&api, &inbox).await,
                Err(failure) => (inbox.health)(Err(failure)),
            }
        })
    }

    fn show_typing<'a>(&'a self, link: &'a Link, address: &'a str) -> BoxFuture<'a, ()> {
        Box::pin(async move {
            if let (Ok(api), Ok(mut fields)) = (Api::new(link), destination(address)) {
                fields["action"] = "typing".into();
                api.attempt("sendChatAction", &fields).await;
            }
        })
    }
}

/// The fields that aim a call at an address.
fn destination(address: &str) -> Result<Value, Failure> {
    match address.split(':').map(str::parse).collect::<Result<Vec<i64>, _>>().as_deref() {
        Ok([chat]) => Ok(json!({ "chat_id": chat })),
        Ok([chat, topic]) => Ok(json!({ "chat_id": chat, "message_thread_id": topic })),
        _ => fail!(Invalid, "There is no Telegram chat to send to. Pair one with `abide channel pair`."),
    }
}
