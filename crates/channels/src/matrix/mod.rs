//! Matrix, as one device of an ordinary account, with end-to-end encryption.

mod api;
mod content;
mod event;
mod hear;
mod homes;
mod html;
mod invitations;
mod keys;
mod login;
mod media;
mod news;
mod room;
mod send;
mod store;
mod sync;

use std::collections::HashSet;
use std::sync::Arc;

use async_trait::async_trait;
use kernel::{Millis, fail};
use tokio::sync::Mutex;

use self::api::Api;
use self::store::Store;
use crate::text::Styled;
use crate::{
    Ability, Attachment, Fault, Form, Inbox, Kind, Limits, Link, Post, Repeats, Secret, Service, Setting,
    http,
};

pub const KIND: Kind = Kind {
    name: "matrix",
    title: "Matrix",
    steps: &[
        "Make an account for the agent, with a password. On your own Synapse, run `register_new_matrix_user -c homeserver.yaml`.",
        "If you can, do not sign in to that account with a chat app. The first to sign in takes its cross-signing keys, and some apps give no message keys to a device that those have not signed.",
        "Find the homeserver's address: it is the `base_url` at `https://SERVER/.well-known/matrix/client`, or else `https://SERVER`.",
        "Once the channel is added and the host runs, start a direct chat with the agent's account from your own. The agent joins it.",
    ],
    to_paste: None,
    settings: &[
        Setting {
            name: "url",
            label: "Homeserver",
            about: "The address of the homeserver, such as https://matrix.example.org.",
            form: Form::Url,
            required: true,
        },
        Setting {
            name: "user",
            label: "Account",
            about: "The agent's account, such as @agent:example.org.",
            form: Form::Text,
            required: true,
        },
    ],
    secrets: &[Secret { name: "key", label: "Password" }],
    abilities: &[Ability::Listens, Ability::Edits, Ability::Typing, Ability::Threads, Ability::Voice],
    prefix: '!',
    // An event has 65,536 bytes. An edit holds its text twice, and encryption adds a third.
    limits: Limits { text: 20_000, caption: 2_000, file: 50 },
    account,
    open: |link| {
        http::address(link.setting("url").unwrap_or_default(), [])?;
        if !link.setting("user").is_some_and(is_account) {
            fail!(Invalid, "Give `user` as a whole Matrix account, such as @agent:example.org.");
        }
        Ok(Box::new(Matrix { link, client: Mutex::default(), shared: Arc::default() }))
    },
};

fn account(id: &str) -> Option<String> {
    let (name, server) = id.strip_prefix('@')?.split_once(':')?;
    let is_plain = id.bytes().all(|it| it.is_ascii_graphic() && it != b'*');
    (is_plain && !name.is_empty() && !server.is_empty()).then(|| id.into())
}

struct Matrix {
    link: Link,
    client: Mutex<Option<Arc<Client>>>,
    shared: Arc<Shared>,
}

/// A device that is signed in.
struct Client {
    api: Api,
    store: Store,
    user: String,
    device: String,
    shared: Arc<Shared>,
}

/// What outlasts a new sign-in.
#[derive(Default)]
struct Shared {
    /// Held by whatever changes the device's keys or an Olm session.
    keys: Mutex<keys::Volatile>,
    /// Held by whatever changes the list of private rooms.
    homes: Mutex<()>,
    /// The rooms in which it has been shown as typing since its last reply.
    typing: Mutex<HashSet<String>>,
}

fn is_account(id: &str) -> bool {
    let parts = id.strip_prefix('@').and_then(|id| id.split_once(':'));
    parts.is_some_and(|(name, server)| !name.is_empty() && !server.is_empty()) && !id.contains(' ')
}

fn now() -> Millis {
    jiff::Timestamp::now().as_millisecond()
}

fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    bytes
}

fn random_name() -> String {
    format!("{:016X}", u64::from_le_bytes(random()))
}

impl Matrix {
    async fn client(&self) -> Result<Arc<Client>, Fault> {
        let mut held = self.client.lock().await;
        if let Some(client) = held.as_ref().filter(|client| !client.api.is_signed_out()) {
            return Ok(client.clone());
        }
        let client = login::sign_in(&self.link, self.shared.clone()).await?;
        Ok(held.insert(Arc::new(client)).clone())
    }
}

#[async_trait]
impl Service for Matrix {
    async fn post(&self, post: &Post<'_>) -> Result<String, Fault> {
        self.client().await?.post(post).await
    }

    fn length(&self, text: &Styled) -> usize {
        send::words(text).to_string().len()
    }

    fn repeats(&self) -> Repeats {
        Repeats::Dropped
    }

    async fn edit(&self, id: &str, post: &Post<'_>) -> Result<(), Fault> {
        self.client().await?.edit(id, post).await
    }

    async fn delete(&self, _address: &str, id: &str) -> Result<(), Fault> {
        self.client().await?.redact(id).await
    }

    async fn show_typing(&self, address: &str) -> Result<(), Fault> {
        self.client().await?.show_typing(address).await
    }

    async fn listen(&self, inbox: &dyn Inbox) -> Result<(), Fault> {
        self.client().await?.listen(inbox).await
    }

    async fn download(&self, file: &Attachment) -> Result<Vec<u8>, Fault> {
        self.client().await?.download(&file.locator).await
    }
}
