//! Signal, through the JSON-RPC socket of `signal-cli`'s daemon.

mod daemon;
mod incoming;
mod journal;
mod listen;
mod outgoing;

use async_trait::async_trait;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kernel::{Code, Failure, fail};
use serde_json::json;

use self::daemon::Daemon;
use crate::http::{CALL_TIMEOUT, FILE_TIMEOUT};
use crate::text::Styled;
use crate::{Ability, Attachment, Fault, Form, Inbox, Kind, Limits, Link, Post, Service, Setting};

pub const KIND: Kind = Kind {
    name: "signal",
    title: "Signal",
    steps: &[
        "Install `signal-cli` from `https://github.com/AsamK/signal-cli`, and keep it up to date: Signal turns old \
         versions away.",
        "Register a number of the agent's own, not yours: `signal-cli -a +NUMBER register`, with `--captcha` if it asks \
         for one, and then `signal-cli -a +NUMBER verify CODE`.",
        "Give it a name: `signal-cli -a +NUMBER updateProfile --given-name Abide`.",
        "Keep this running, with a journal in a private folder outside the agent's workspace: \
         `signal-cli -o json daemon --tcp --receive-mode manual >> /path/to/signal.journal`. The journal holds a message \
         until Abide has stored it.",
        "Any program on the machine can use the daemon's port. If others share the machine, use `--socket PATH` in place \
         of `--tcp`, and give the channel that path.",
    ],
    to_paste: None,
    settings: &[
        Setting {
            name: "number",
            label: "The agent's number",
            about: "The number that signal-cli has registered, such as +15551234567.",
            form: Form::Text,
            required: true,
        },
        Setting {
            name: "journal",
            label: "The daemon's journal",
            about: "The full path of the file to which the daemon prints, as JSON.",
            form: Form::Text,
            required: true,
        },
        Setting {
            name: "socket",
            label: "The daemon's socket",
            about: "HOST:PORT or the full path of a Unix socket, if the daemon is not at localhost:7583.",
            form: Form::Text,
            required: false,
        },
    ],
    secrets: &[],
    // Signal's apps allow ten edits of a message, which is too few for a reply to stream.
    abilities: &[Ability::Listens, Ability::Typing, Ability::Voice],
    prefix: '/',
    limits: Limits { text: 2000, caption: 2000, file: 50 },
    account,
    open,
};

/// A UUID, or a phone number with its `+`.
fn account(id: &str) -> Option<String> {
    let is_uuid = id.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && id.bytes().all(|it| it == b'-' || it.is_ascii_hexdigit());
    let number = || Some(format!("+{}", crate::kind::phone(id.strip_prefix('+')?)?));
    if is_uuid { Some(id.to_lowercase()) } else { number() }
}

/// Before a group's id in an address.
const GROUP: &str = "group:";

struct Signal {
    daemon: Daemon,
    journal: String,
}

fn open(link: Link) -> Result<Box<dyn Service>, Failure> {
    let number = link.setting("number").unwrap_or_default();
    if !number.starts_with('+') || number.parse::<u64>().is_err() {
        fail!(Invalid, "Give the number with + and its country code, and no spaces, such as +15551234567.");
    }
    let daemon = Daemon::new(link.setting("socket").unwrap_or("localhost:7583"), number)?;
    let Some(journal) = link.setting("journal").filter(|path| path.starts_with('/')) else {
        fail!(Invalid, "Give `journal` as a full path, which starts with /.");
    };
    Ok(Box::new(Signal { daemon, journal: journal.into() }))
}

#[async_trait]
impl Service for Signal {
    async fn post(&self, post: &Post<'_>) -> Result<String, Fault> {
        outgoing::outcome(&self.daemon.call("send", outgoing::message(post)?, FILE_TIMEOUT).await?)
    }

    fn length(&self, text: &Styled) -> usize {
        text.text().len()
    }

    async fn show_typing(&self, address: &str) -> Result<(), Fault> {
        Ok(self.daemon.call("sendTyping", outgoing::to(address), CALL_TIMEOUT).await.map(drop)?)
    }

    async fn listen(&self, inbox: &dyn Inbox) -> Result<(), Fault> {
        self.receive(inbox).await
    }

    async fn download(&self, file: &Attachment) -> Result<Vec<u8>, Fault> {
        let (method, params) = match file.locator.split_once(' ') {
            Some((pack, number)) => {
                ("getSticker", json!({ "packId": pack, "stickerId": number.parse::<u32>().ok() }))
            }
            None => ("getAttachment", json!({ "id": file.locator })),
        };
        let answer = self.daemon.call(method, params, FILE_TIMEOUT).await;
        let answer = answer.map_err(|failure| Failure::new(Code::NotFetched, failure.message).retryable())?;
        let bytes = answer["result"]["data"].as_str().and_then(|data| STANDARD.decode(data).ok());
        bytes.ok_or_else(|| Failure::new(Code::NotFound, daemon::complaint(&answer)).into())
    }
}
